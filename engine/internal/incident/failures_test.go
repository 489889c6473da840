package incident

import (
	"slices"
	"testing"

	"github.com/triage/triage/native"
)

type told struct {
	source string
	line   int
	dump   native.Dump
}

func exit(witness, signal string) native.Dump {
	return native.Dump{Format: native.FormatProcessExit, Event: native.EventCrash, Signal: signal, Attrs: map[string]string{"reported_by": witness}}
}

func hsErr(frame string, onConsole bool) native.Dump {
	d := native.Dump{Format: native.FormatHsErr, Runtime: native.RuntimeHotSpot, Event: native.EventCrash, Signal: "SIGSEGV", PID: 1,
		Attrs: map[string]string{"problematic_frame": frame}}
	if onConsole {
		d.Attrs["copy"], d.Files = "console", []string{"/w/hs_err_pid1.log"}
	}
	return d
}

func j9(format native.Format, event native.Event, signal, sequence, signature string) native.Dump {
	return native.Dump{Format: format, Runtime: native.RuntimeOpenJ9, Event: event, Signal: signal, PID: 7, Time: "2026-03-01T12:00:00",
		Files: []string{"x.20260301.120000.7." + sequence + ".txt"}, Walks: []native.Walk{{Signature: signature, Fingerprint: signature}}}
}

func TestFailures(t *testing.T) {
	const javacore, core, oom, crash = native.FormatJavacore, native.FormatJ9Core, native.EventOOM, native.EventCrash
	unhandled := native.Dump{Format: native.FormatDotnetException, Runtime: native.RuntimeDotnet, Event: native.EventException, Symptom: native.SymptomUnhandled}
	trace := native.Dump{Format: native.FormatJavaException, Runtime: native.RuntimeJVM, Event: oom}
	terminating, heapDump := exit("runtime", ""), exit("runtime", "")
	terminating.Event, heapDump.Event, heapDump.Attrs["outlived"] = oom, oom, "true"

	for name, test := range map[string]struct {
		reports []told
		want    []int
	}{
		"a console, its copy and its file": {
			[]told{{"a/out", 1, hsErr("f", true)}, {"a/tee", 1, hsErr("f", true)}, {"b/hs_err_pid1.log", 1, hsErr("f", false)}}, []int{0, 0, 0}},
		"a file that a later run wrote over": {
			[]told{{"out", 1, hsErr("f", true)}, {"out", 90, hsErr("g", true)}, {"hs_err_pid1.log", 1, hsErr("g", false)}}, []int{0, 1, 1}},
		"a crash, the shell and the runner": {
			[]told{{"out", 1, hsErr("f", true)}, {"out", 22, exit("shell", "SIGABRT")}, {"out", 900, exit("runner", "SIGABRT")}}, []int{0, 0, 0}},
		"a shell tells of each death once": {
			[]told{{"out", 1, unhandled}, {"out", 5, exit("shell", "SIGABRT")}, {"out", 7, exit("shell", "SIGABRT")}}, []int{0, 0, 2}},
		"a notice much later, or of another signal": {
			[]told{{"out", 1, unhandled}, {"out", 5, exit("shell", "SIGKILL")}, {"out", 500, exit("shell", "SIGABRT")}}, []int{0, 1, 2}},
		"a notice in another log": {
			[]told{{"a.log", 1, unhandled}, {"b.log", 5, exit("shell", "SIGABRT")}}, []int{0, 1}},
		"a runner and the one file below it": {
			[]told{{"a/mvn.log", 9, exit("runner", "SIGABRT")}, {"a/till/hs_err_pid1.log", 1, hsErr("f", false)}}, []int{1, 1}},
		"the shell of Surefire's fork": {
			[]told{{"a/target/surefire-reports/1.dumpstream", 2, exit("shell", "SIGABRT")}, {"a/hs_err_pid1.log", 1, hsErr("f", false)}}, []int{1, 1}},
		"two shells and one file": {
			[]told{{"a.log", 2, exit("shell", "SIGABRT")}, {"b.log", 2, exit("shell", "SIGABRT")}, {"hs_err_pid1.log", 1, hsErr("f", false)}}, []int{0, 1, 2}},
		"a runner whose fork was killed": {
			[]told{{"a/mvn.log", 9, exit("runner", "SIGKILL")}, {"a/till/hs_err_pid1.log", 1, hsErr("f", false)}}, []int{0, 1}},
		"a heap dump and the error's trace": {[]told{{"out", 1, heapDump}, {"out", 60, trace}}, []int{1, 1}},
		"an exit, and the next run's trace": {[]told{{"out", 1, terminating}, {"out", 6, trace}}, []int{0, 1}},
		"out of memory in two places": {
			[]told{{"c1", 0, j9(core, oom, "", "0001", "oom @ f")}, {"j1", 1, j9(javacore, oom, "", "0002", "oom @ f")},
				{"j2", 1, j9(javacore, oom, "", "0004", "oom @ f < g")}, {"j3", 1, j9(javacore, oom, "", "0006", "oom @ f")}}, []int{0, 0, 2, 0}},
		"out of memory, and createdump's note of the abort": {[]told{
			{"a.json", 1, native.Dump{Format: native.FormatDotnetCrashReport, Runtime: native.RuntimeDotnet, Event: oom, Walks: []native.Walk{{Signature: "oom @ f"}}}},
			{"a.txt", 2, native.Dump{Format: native.FormatDotnetException, Runtime: native.RuntimeDotnet, Event: crash, Signal: "SIGABRT"}}}, []int{0, 0}},
		"two crashes, and the abort that ends them": {
			[]told{{"j1", 1, j9(javacore, crash, "SIGSEGV", "0002", "SIGSEGV @ f")}, {"j2", 1, j9(javacore, crash, "SIGSEGV", "0004", "SIGSEGV @ g")},
				{"j3", 1, j9(javacore, crash, "SIGABRT", "0006", "SIGABRT @ h")}}, []int{0, 1, 0}},
	} {
		var reports []Report
		for _, r := range test.reports {
			r.dump.Line = r.line
			reports = append(reports, Describe(&r.dump).With(r.source, nil))
		}
		if got := Failures(reports, Join(reports)); !slices.Equal(got, test.want) {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}

func TestFailedTests(t *testing.T) {
	failed := func(kind, name, count string) native.Dump {
		return native.Dump{Format: native.FormatTestResult, Test: native.TestCase{Name: name}, Attrs: map[string]string{"test_report": kind, "failed_tests": count}}
	}
	counted := func(count string) native.Dump { return failed("gradle-console", "(unnamed)", count) }
	adds, pays := failed("junit", "adds", ""), failed("junit", "pays", "")
	starved := adds
	starved.Event, starved.Walks = native.EventOOM, []native.Walk{{Signature: "oom @ f", Fingerprint: "f"}}
	inSetUp := func(kind, name string) native.Dump {
		d := failed(kind, name, "")
		d.Test.Suite, d.Walks = "a.T", []native.Walk{{Signature: "E @ up", Fingerprint: "up", Frames: make([]native.Frame, 1)}}
		return d
	}

	for name, test := range map[string]struct {
		dumps []native.Dump
		want  []int
	}{
		"a count that the files explain": {[]native.Dump{counted("2"), adds, pays}, []int{0, 0, 2}},
		"a count that they do not":       {[]native.Dump{counted("3"), adds, pays}, []int{0, 1, 2}},
		"a count beside a named test":    {[]native.Dump{failed("gradle-console", "adds", ""), counted("1"), adds}, []int{0, 1, 0}},
		"a class and its test":           {[]native.Dump{inSetUp("junit-console", "a.T"), inSetUp("junit", "adds")}, []int{0, 0}},
		"a test and its javacore":        {[]native.Dump{j9(native.FormatJavacore, native.EventOOM, "", "0002", "oom @ f"), starved}, []int{0, 0}},
		"another place's javacore":       {[]native.Dump{j9(native.FormatJavacore, native.EventOOM, "", "0002", "oom @ g"), starved}, []int{0, 1}},
	} {
		var reports []Report
		for _, d := range test.dumps {
			reports = append(reports, Describe(&d).With("out", nil))
		}
		if got := Failures(reports, Join(reports)); !slices.Equal(got, test.want) {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}
