package incident

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/triage/triage/engine/internal/signature"
	"github.com/triage/triage/native"
)

// One run tells of a failed test on its console and in its result files. Two reports of
// the same kind are of two runs, so an incident has each kind once.

// A Test is what the reports of one failed test can be matched by.
type Test struct {
	native.TestCase
	// Kind is the kind of console or file, and Thrown the type of the exception.
	Kind   string `json:"kind"`
	Thrown string `json:"thrown,omitzero"`
	// Count is how many failures an unnamed one stands for.
	Count int `json:"count,omitzero"`
	// OOM says that the test ran out of memory, for which its VM may have written a dump.
	OOM bool `json:"oom,omitzero"`
}

func (t *Test) isOnConsole() bool { return strings.HasSuffix(t.Kind, "-console") }

func describeTest(d *native.Dump) *Report {
	r := &Report{Format: native.FormatTestResult, Line: d.Line, Detail: 1, Test: &Test{TestCase: d.Test, Kind: d.Attrs["test_report"]}}
	r.Test.Count, _ = strconv.Atoi(d.Attrs["failed_tests"])
	r.Test.OOM = d.Event == native.EventOOM
	if len(d.Walks) > 0 {
		w := &d.Walks[d.Focus()]
		r.describeFailure(w)
		r.Test.Thrown = w.Exception.Type
	}
	// Frames say most, and a file has the test's full name.
	if r.Frames > 0 {
		r.Detail += 2
	}
	if !r.Test.isOnConsole() {
		r.Detail++
	}
	return r
}

// linkTests joins the reports of each failed test, the surest first.
func (j *joiner) linkTests() {
	// Runners differ on how they show a test's arguments.
	j.pairTests(func(r *Report) string {
		return r.Test.Name[:strings.IndexAny(r.Test.Name+"(", "([{")] + "\n" + r.Signature
	}, func(x, _ *Report) bool { return x.Frames > 0 })
	j.pairTests(func(r *Report) string { return strings.TrimSuffix(r.Test.Name, "()") }, func(x, y *Report) bool {
		sameType := x.Test.Thrown == y.Test.Thrown || x.Test.Thrown == "" || y.Test.Thrown == ""
		// Two stacks that differ are two failures, and a known one must not excuse the other.
		return sameType && (x.Frames == 0 || y.Frames == 0 || signature.Near(x.Signature, y.Signature) && (x.Test.isOnConsole() || y.Test.isOnConsole())) &&
			mayBeSameSuite(x.Test.Suite, y.Test.Suite)
	})
	// A console may blame the class for a failed set-up, where a file blames each of its tests.
	j.pairTests(func(r *Report) string { return r.Signature }, func(x, y *Report) bool {
		return x.Frames > 0 && x.Test.Suite == y.Test.Suite && (x.Test.Name == x.Test.Suite || y.Test.Name == y.Test.Suite)
	})
	j.linkUnnamed()
	j.linkTestsToDumps()
}

// linkUnnamed joins a console's bare count to the failures that only the files name, as long as there are enough of those.
func (j *joiner) linkUnnamed() {
	const fileView, consoleView = 1, 2
	seenIn := map[int]int{}
	for i := range j.reports {
		switch t := j.reports[i].Test; {
		case t == nil || t.Name == signature.UnnamedTest:
		case t.isOnConsole() && t.Kind != "surefire-console" && t.Kind != "ant-plain-console": // Those may be text files.
			seenIn[j.root(i)] |= consoleView
		case !t.isOnConsole():
			seenIn[j.root(i)] |= fileView
		}
	}
	spare := slices.DeleteFunc(slices.Sorted(maps.Keys(seenIn)), func(root int) bool { return seenIn[root] != fileView })
	for i := range j.reports {
		if t := j.reports[i].Test; t != nil && t.Name == signature.UnnamedTest && t.isOnConsole() && max(t.Count, 1) <= len(spare) {
			j.union(spare[0], i)
			spare = spare[max(t.Count, 1):]
		}
	}
}

// linkTestsToDumps joins a test that ran out of memory to the dump that its VM wrote at the same place.
func (j *joiner) linkTestsToDumps() {
	dumps := map[string][]int{}
	for i := range j.reports {
		if r := &j.reports[i]; r.OOM && !r.isTrace() && r.Signature != "" {
			dumps[r.Signature] = append(dumps[r.Signature], i)
		}
	}
	for i := range j.reports {
		r := &j.reports[i]
		if r.Test == nil || !r.Test.OOM {
			continue
		}
		waiting := dumps[r.Signature]
		if at := slices.IndexFunc(waiting[:min(len(waiting), lookBack)], func(dump int) bool { return j.complement(dump, i) }); at >= 0 {
			j.union(waiting[at], i)
		}
	}
}

// pairTests joins each test to the first earlier one that has the same key, passes the check, and lacks its kind of report.
func (j *joiner) pairTests(keyOf func(*Report) string, same func(x, y *Report) bool) {
	// The earlier reports, by key and then by kind.
	earlier := map[string]map[string][]int{}
	for b := range j.reports {
		r := &j.reports[b]
		if r.Test == nil || r.Test.Name == signature.UnnamedTest {
			continue
		}
		k := keyOf(r)
		if earlier[k] == nil {
			earlier[k] = map[string][]int{}
		}
		for _, kind := range slices.Sorted(maps.Keys(earlier[k])) {
			waiting := earlier[k][kind]
			if kind == r.Test.Kind {
				continue
			}
			if at := slices.IndexFunc(waiting[:min(len(waiting), maxSameName)], func(a int) bool { return j.complement(a, b) && same(&j.reports[a], r) }); at >= 0 {
				j.union(waiting[at], b)
			}
		}
		earlier[k][r.Test.Kind] = append(earlier[k][r.Test.Kind], b)
	}
}

// maxSameName bounds the tests of one name that a report is compared with.
const maxSameName = 2000

// mayBeSameSuite compares classes by their last part. A console may leave the class out, or give a phrase for it.
func mayBeSameSuite(a, b string) bool {
	last := func(suite string) string { return strings.TrimSpace(suite[strings.LastIndexAny(suite, ".$+>")+1:]) }
	if strings.Contains(a, ".") && strings.Contains(b, ".") && !strings.ContainsAny(a+b, " $+") {
		return strings.HasSuffix("."+a, "."+b) || strings.HasSuffix("."+b, "."+a)
	}
	return a == "" || b == "" || last(a) == last(b) || strings.Contains(last(a), " ") != strings.Contains(last(b), " ")
}
