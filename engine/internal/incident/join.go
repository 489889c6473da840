package incident

import (
	"slices"
	"strings"
	"time"

	"github.com/triage/triage/engine/internal/signature"
	"github.com/triage/triage/native"
)

const (
	// A dying process can take minutes to write a large core. Across folders
	// there is less to go by, since in containers every process has the same pid.
	sameFolderWindow  = 10 * time.Minute
	otherFolderWindow = time.Minute
	// lookBack bounds the earlier reports with the same key that one is compared with.
	lookBack = 64
)

// A key brings together reports that may be of one process.
type key struct {
	folder, name string
	pid          int
}

// A view is one way in which a failure is told. An incident has each only once, copies aside.
type view struct {
	format  native.Format
	witness string
}

func (r *Report) views() []view {
	if r.Test != nil {
		return []view{{r.Format, r.Test.Kind}}
	}
	if len(r.Witnesses) == 0 {
		return []view{{format: r.Format}}
	}
	var views []view
	for _, witness := range r.Witnesses {
		views = append(views, view{r.Format, witness})
	}
	return views
}

type joiner struct {
	reports []Report
	// parent is a union-find forest whose roots are each incident's first report.
	parent []int
	// views holds, at a root, those of its incident.
	views [][]view
	// lastWords holds, at a root, the first report of each format that its process wrote as it died.
	lastWords [][]int
	// order lists the reports by time, so that each meets its neighbours in time first.
	order []int
}

// Join returns, for each report, the index of the first report of its incident.
// Evidence from within a folder is tried first, so that copies do not cross.
func Join(reports []Report) []int {
	j := newJoiner(reports)
	j.link(func(r *Report) []key { return crashKey(r.folder, r) }, j.complement)
	j.link(func(r *Report) []key { return fileKeys(r.folder, r) }, j.namesTheOther)
	j.linkExits()
	// A container that keeps crashing has the same pid each time, so the nearest are joined first.
	for _, window := range [...]time.Duration{5 * time.Second, sameFolderWindow} {
		j.link(func(r *Report) []key { return pidKey(r.folder, r) }, func(a, b int) bool {
			return j.closeInTime(a, b, window) || window == sameFolderWindow && j.lacksTime(a, b) && j.complement(a, b)
		})
	}
	j.link(func(r *Report) []key { return []key{{folder: r.folder, name: Stem(r.name)}} }, func(a, b int) bool {
		// In one log, only the trace of an OutOfMemoryError repeats what the VM has said.
		x, y := &reports[a], &reports[b]
		return (x.name != y.name || x.OOM && y.OOM && !x.isExit() && !y.isExit()) && j.complement(a, b) && j.lacksPID(a, b)
	})
	j.link(func(r *Report) []key { return crashKey("", r) }, j.complement)
	j.link(func(r *Report) []key { return fileKeys("", r) }, j.namesTheOther)
	j.link(func(r *Report) []key { return pidKey("", r) }, func(a, b int) bool {
		return j.complement(a, b) && j.closeInTime(a, b, otherFolderWindow)
	})
	j.linkSoleReports()
	j.linkSoleNotices("runner")
	j.linkSoleNotices("shell")
	j.linkCores()
	j.linkTests()
	for i := range reports {
		j.parent[i] = j.root(i)
	}
	return j.parent
}

func newJoiner(reports []Report) *joiner {
	j := &joiner{reports: reports, lastWords: make([][]int, len(reports))}
	for i := range reports {
		r := &reports[i]
		j.parent, j.order = append(j.parent, i), append(j.order, i)
		j.views = append(j.views, r.views())
		if r.isLastWord() {
			j.lastWords[i] = []int{i}
		}
	}
	slices.SortStableFunc(j.order, func(a, b int) int { return reports[a].moment.Compare(reports[b].moment.Time) })
	return j
}

func pidKey(folder string, r *Report) []key {
	if r.PID == 0 && r.OldestThread == "" {
		return nil
	}
	return []key{{folder: folder, name: r.OldestThread, pid: r.PID}}
}

func crashKey(folder string, r *Report) []key {
	if !strings.Contains(r.Crashed, "0x") {
		return nil
	}
	return []key{{folder: folder, name: r.Crashed, pid: r.PID}}
}

func fileKeys(folder string, r *Report) []key {
	keys := []key{{folder: folder, name: r.name}}
	for _, name := range r.DumpFiles {
		keys = append(keys, key{folder: folder, name: name})
	}
	return keys
}

// link joins each report to the nearest earlier one that shares a key and passes the test.
func (j *joiner) link(keysOf func(*Report) []key, same func(a, b int) bool) {
	earlier := map[key][]int{}
	for _, b := range j.order {
		for _, k := range keysOf(&j.reports[b]) {
			candidates := earlier[k]
			for _, a := range slices.Backward(candidates[max(0, len(candidates)-lookBack):]) {
				if j.root(a) != j.root(b) && j.agree(a, b) && same(a, b) && !j.diesTwice(a, b) {
					j.union(a, b)
				}
			}
			earlier[k] = append(candidates, b)
		}
	}
}

// linkSoleReports joins a report that names no process to one with the same
// failure, if each is the only one of its format in their folder.
func (j *joiner) linkSoleReports() {
	type slot struct {
		folder string
		format native.Format
	}
	counts := map[slot]int{}
	for _, r := range j.reports {
		counts[slot{r.folder, r.Format}]++
	}
	j.link(func(r *Report) []key {
		if counts[slot{r.folder, r.Format}] > 1 {
			return nil
		}
		return []key{{folder: r.folder}}
	}, func(a, b int) bool {
		return j.lacksPID(a, b) && j.complement(a, b) && shareTrait(j.reports[a].signatures, j.reports[b].signatures)
	})
}

func shareTrait(a, b []string) bool {
	traits := map[signature.Trait]bool{}
	for _, s := range a {
		for _, trait := range signature.Traits(s) {
			traits[trait] = true
		}
	}
	return slices.ContainsFunc(b, func(s string) bool {
		both := signature.Traits(s)
		return traits[both[0]] || traits[both[1]]
	})
}

// agree reports whether nothing rules out that two reports are of one process.
func (j *joiner) agree(a, b int) bool {
	x, y := &j.reports[a], &j.reports[b]
	isJava := func(r *Report) bool { return r.Runtime != native.RuntimeDotnet }
	sameRuntime := x.Runtime == y.Runtime || isJava(x) && isJava(y) && (x.Runtime == native.RuntimeJVM || y.Runtime == native.RuntimeJVM)
	if x.isExit() || y.isExit() {
		// A shell does not know the runtime.
		sameRuntime = x.Runtime == "" || y.Runtime == "" || sameRuntime
		if !j.complement(a, b) || !x.tellsOf(y) && !y.tellsOf(x) {
			return false
		}
	}
	sameFault := x.Fault == y.Fault || x.Fault == "" || y.Fault == ""
	return x.Test == nil && y.Test == nil && sameRuntime && sameFault && (x.PID == y.PID || j.lacksPID(a, b))
}

// diesTwice reports whether two incidents each have a death of their own. One death is told
// twice in a format only by a copy, or by the numbered dumps of threads that failed together.
func (j *joiner) diesTwice(a, b int) bool {
	for _, m := range j.lastWords[j.root(a)] {
		for _, n := range j.lastWords[j.root(b)] {
			x, y := &j.reports[m], &j.reports[n]
			isCopy := x.Time == y.Time && slices.Equal(x.signatures, y.signatures) && (x.Format != formatHsErrConsole || !x.sameFile(y))
			isNext := x.sequence() != "" && y.sequence() != "" && x.sequence() != y.sequence() && j.closeInTime(m, n, sameFolderWindow)
			isOtherThread := !strings.HasPrefix(x.Crashed, y.Crashed) && !strings.HasPrefix(y.Crashed, x.Crashed)
			if x.Format == y.Format && !isCopy && !isNext || isOtherThread {
				return true
			}
		}
	}
	return false
}

func (j *joiner) lacksPID(a, b int) bool { return j.reports[a].PID == 0 || j.reports[b].PID == 0 }

func (j *joiner) lacksTime(a, b int) bool { return j.reports[a].Time == "" || j.reports[b].Time == "" }

// complement reports whether two incidents so far have no view in common.
func (j *joiner) complement(a, b int) bool {
	others := j.views[j.root(b)]
	return !slices.ContainsFunc(j.views[j.root(a)], func(v view) bool { return slices.Contains(others, v) })
}

// namesTheOther reports whether one report says that it wrote the other's file.
// A fixed name is written again by each run, so a second report of a format needs the pid too.
func (j *joiner) namesTheOther(a, b int) bool {
	x, y := &j.reports[a], &j.reports[b]
	named := x.Format != y.Format && (slices.Contains(x.DumpFiles, y.name) || slices.Contains(y.DumpFiles, x.name))
	sameRun := x.folder == y.folder && !j.lacksTime(a, b) || x.Fault != "" && x.Fault == y.Fault
	return named && (j.complement(a, b) || sameRun && !j.lacksPID(a, b))
}

func (j *joiner) closeInTime(a, b int, window time.Duration) bool {
	return j.reports[a].moment.near(j.reports[b].moment, window)
}

func (j *joiner) root(i int) int {
	for j.parent[i] != i {
		j.parent[i] = j.parent[j.parent[i]]
		i = j.parent[i]
	}
	return i
}

func (j *joiner) union(a, b int) {
	first, second := min(j.root(a), j.root(b)), max(j.root(a), j.root(b))
	j.parent[second] = first
	for _, n := range j.lastWords[second] {
		if !slices.ContainsFunc(j.lastWords[first], func(m int) bool { return j.reports[m].Format == j.reports[n].Format }) {
			j.lastWords[first] = append(j.lastWords[first], n)
		}
	}
	for _, v := range j.views[second] {
		if !slices.Contains(j.views[first], v) {
			j.views[first] = append(j.views[first], v)
		}
	}
}
