package incident

import (
	"slices"
	"strings"

	"github.com/triage/triage/native"
)

// A death with no stack says little of which process it was, so it is joined by where it
// stands in the log. When in doubt it stays apart: a known crash must not excuse another.

const (
	// nearLines is how many lines, frames aside, a report may run to if the next line is to be about it.
	nearLines = 40
	// thrownWithin is how far below the VM's note of a heap dump the error's trace may come.
	thrownWithin = 200
)

func (r *Report) isExit() bool { return r.Format == native.FormatProcessExit }

// isNotice reports whether it is not the process that tells of its death, but one that ran it.
func (r *Report) isNotice() bool {
	return r.isExit() && !slices.Contains(r.Witnesses, "runtime") && !slices.Contains(r.Witnesses, "libc")
}

// endsProcess is false for an OutOfMemoryError that a program can catch.
func (r *Report) endsProcess() bool {
	return r.Fatal || r.OOM && (r.Format == native.FormatHsErr || r.Format == formatHsErrConsole || r.Runtime == native.RuntimeDotnet)
}

// tellsOf reports whether an exit may be the same death as another report shows.
func (r *Report) tellsOf(other *Report) bool {
	const abort = "SIGABRT"
	switch {
	case r.isNotice():
		// A runtime that has reported a crash ends by abort, whatever the signal was.
		return other.endsProcess() && (r.Signal == "" || r.Signal == other.Signal || r.Signal == abort && !other.isExit())
	case !r.isExit():
		return false
	case r.OOM && !r.Fatal:
		return other.OOM
	case r.Signal != abort || other.isExit():
		return false
	}
	return other.endsProcess() && r.OOM == other.OOM && (other.Signal == "" || other.Signal == abort)
}

// linkExits joins last words to the report that they lead up to, and a notice to the death above it.
func (j *joiner) linkExits() {
	for i := range j.reports {
		r := &j.reports[i]
		if r.isNotice() {
			j.linkNotice(i)
		} else if r.isExit() && i+1 < len(j.reports) {
			reach := nearLines
			if !r.Fatal {
				reach = thrownWithin
			}
			if next := &j.reports[i+1]; r.sameFile(next) && next.Line-r.Line <= reach && r.tellsOf(next) && j.agree(i, i+1) {
				j.union(i, i+1)
			}
		}
	}
}

func (j *joiner) linkNotice(notice int) {
	r := &j.reports[notice]
	// Runners and CI systems sum up at the end.
	speaksAtOnce := slices.Contains(r.Witnesses, "shell") || slices.Contains(r.Witnesses, "system")
	for i := notice - 1; i >= max(0, notice-lookBack) && r.sameFile(&j.reports[i]); i-- {
		above := &j.reports[i]
		if speaksAtOnce && r.Line > above.Line+above.Frames+nearLines {
			return
		}
		if r.tellsOf(above) && j.agree(i, notice) {
			j.union(i, notice)
			return
		}
	}
}

// linkSoleNotices joins a witness's notice to the crash report that the dead process left
// in its folder or below, if there is just one of each.
func (j *joiner) linkSoleNotices(witness string) {
	const several = -1
	notices, crashes := map[string]int{}, map[string]int{}
	note := func(sole map[string]int, folder string, i int) {
		if first, seen := sole[folder]; !seen {
			sole[folder] = i
		} else if first != several && j.root(first) != j.root(i) {
			sole[folder] = several
		}
	}
	for i := range j.reports {
		if r := &j.reports[i]; slices.Contains(r.Witnesses, witness) {
			note(notices, r.workFolder(), i)
		}
	}
	for i := range j.reports {
		if r := &j.reports[i]; len(notices) > 0 && (r.Format == native.FormatHsErr || r.Format == native.FormatDotnetCrashReport) {
			for folder := r.folder; folder != ""; folder, _ = Split(folder[:len(folder)-1]) {
				note(crashes, folder, i)
			}
			note(crashes, "", i)
		}
	}
	for i := range j.reports {
		r := &j.reports[i]
		notice, hasNotice := notices[r.workFolder()]
		crash, hasCrash := crashes[r.workFolder()]
		if !hasNotice || notice != i || !hasCrash || crash == several {
			continue
		}
		// A JVM's runner gives the exit status, and one that is no signal's may be System.exit's.
		if j.hasOnlyNotices(i) && (r.Signal != "" || r.Runtime == native.RuntimeDotnet) && j.agree(i, crash) {
			j.union(i, crash)
		}
	}
}

// workFolder is where the process ran. Surefire keeps what its fork's shell said among its reports.
func (r *Report) workFolder() string {
	folder := r.folder
	for _, below := range [...]string{"surefire-reports", "failsafe-reports", "target"} {
		if parent, name := Split(folder[:max(0, len(folder)-1)]); name == below {
			folder = parent
		}
	}
	return folder
}

// linkCores joins a core to the death that a log beside it tells of, if the folder has just one of each. HotSpot
// writes no hs_err file, and so no pid, when C code aborts or overflows its stack; .NET prints nothing for any crash there.
func (j *joiner) linkCores() {
	cores, exits := map[string][]int{}, map[string][]int{}
	for i := range j.reports {
		if r := &j.reports[i]; r.Format == native.FormatHotSpotCore || r.Format == native.FormatDotnetCore {
			cores[r.folder] = append(cores[r.folder], i)
		} else if r.isExit() {
			exits[r.folder] = append(exits[r.folder], i)
		}
	}
	for i := range j.reports {
		folder := j.reports[i].folder
		told := exits[folder]
		if len(cores[folder]) != 1 || cores[folder][0] != i || len(told) == 0 {
			continue
		}
		isOneDeath := !slices.ContainsFunc(told, func(exit int) bool { return j.root(exit) != j.root(told[0]) })
		hasStack := slices.ContainsFunc(j.views[j.root(told[0])], func(v view) bool { return v.witness == "" })
		if isOneDeath && !hasStack && j.agree(i, told[0]) {
			j.union(i, told[0])
		}
	}
}

func (j *joiner) hasOnlyNotices(i int) bool {
	return !slices.ContainsFunc(j.views[j.root(i)], func(v view) bool {
		return v.witness == "" || v.witness == "runtime" || v.witness == "libc"
	})
}

func (r *Report) sameFile(other *Report) bool {
	return r.folder == other.folder && r.name == other.name
}

// describeExit ranks the exit below every report that has a stack, or could have had one.
func (r *Report) describeExit(d *native.Dump) {
	r.Witnesses = strings.Fields(d.Attrs["reported_by"])
	r.Fatal = d.Attrs["outlived"] == ""
	switch {
	case !r.isNotice():
		r.Detail = -1
	case slices.Contains(r.Witnesses, "runner"):
		r.Detail = -2
	default:
		r.Detail = -3
	}
}
