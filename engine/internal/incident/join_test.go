package incident

import (
	"slices"
	"testing"

	"github.com/triage/triage/native"
)

type file struct {
	source    string
	format    native.Format
	pid       int
	time      string
	wrote     string
	signature string
}

func TestJoin(t *testing.T) {
	const (
		console, javacore, core = native.FormatJ9Console, native.FormatJavacore, native.FormatJ9Core
		report, stderr          = native.FormatDotnetCrashReport, native.FormatDotnetException
		noon, soon, later       = "2026-03-01T12:00:00", "2026-03-01T12:00:20", "2026-03-01T15:07:00"
	)
	tests := map[string]struct {
		files []file
		want  []int
	}{
		"one process": {
			[]file{{"a/out", console, 7, noon, "", ""}, {"a/c", core, 7, soon + "Z", "", ""}, {"a/j", javacore, 7, soon, "", ""}}, []int{0, 0, 0}},
		"a local time beside UTC": {
			[]file{{"a/c", core, 7, "2026-03-01T06:30:05Z", "", ""}, {"a/j", javacore, 7, noon, "", ""}}, []int{0, 0}},
		"a pid used again": {
			[]file{{"a/j1", javacore, 1, noon, "", ""}, {"a/j2", javacore, 1, later, "", ""}}, []int{0, 1}},
		"a container that keeps crashing": {
			[]file{{"a/c1", core, 1, noon, "", ""}, {"a/c2", core, 1, soon, "", ""}, {"a/j1", javacore, 1, noon, "", ""}, {"a/j2", javacore, 1, soon, "", ""}},
			[]int{0, 1, 0, 1}},
		"a copy, and another bug at the same moment": {
			[]file{{"a/j", javacore, 1, noon, "", "E @ f"}, {"a/copy", javacore, 1, noon, "", "E @ f"}, {"a/k", javacore, 1, noon, "", "E @ g"}}, []int{0, 0, 2}},
		"two threads that fail together": {
			[]file{{"a/j1", javacore, 1, noon, "javacore.20260301.120000.1.0002.txt", "E @ f"}, {"a/j2", javacore, 1, soon, "javacore.20260301.120020.1.0004.txt", "E @ g"}},
			[]int{0, 0}},
		"containers that fail together": {
			[]file{{"a/out", console, 1, noon, "", ""}, {"a/j", javacore, 1, noon, "", ""}, {"b/out", console, 1, noon, "", ""}, {"b/j", javacore, 1, noon, "", ""}},
			[]int{0, 0, 2, 2}},
		"logs and dumps apart": {
			[]file{{"dumps/x.dmp.zst", core, 0, "", "", ""}, {"logs/out", console, 7, noon, `C:\run\x.dmp`, ""}, {"logs/other", console, 8, noon, "", ""}}, []int{0, 0, 2}},
		"one stem": {
			[]file{{"z.zip!a.crashreport.json", report, 0, "", "", ""}, {"z.zip!b.crashreport.json", report, 0, "", "", ""}, {"z.zip!a.stderr.txt", stderr, 0, "", "", ""}},
			[]int{0, 1, 0}},
		"alone in a folder, and alike": {
			[]file{{"a/r", report, 0, "", "", "E @ f < g"}, {"a/s", stderr, 0, "", "", "E @ f < h"}}, []int{0, 0}},
		"alone in a folder, but unlike": {
			[]file{{"a/r", report, 0, "", "", "E @ f"}, {"a/s", stderr, 0, "", "", "F @ g"}}, []int{0, 1}},
		"two formats in one log, with nothing to tie them": {
			[]file{{"a/log", console, 0, "", "", ""}, {"a/log", javacore, 0, "", "", ""}}, []int{0, 1}},
		"two failures in one log": {
			[]file{{"a/log", stderr, 0, "", "", "E @ f"}, {"a/log", stderr, 0, "", "", "E @ f"}}, []int{0, 1}},
	}
	for name, test := range tests {
		var reports []Report
		for _, f := range test.files {
			d := &native.Dump{Format: f.format, PID: f.pid, Time: f.time, Event: native.EventCrash}
			if f.wrote != "" {
				d.Files = []string{f.wrote}
			}
			var signatures []string
			if f.signature != "" {
				signatures = []string{f.signature}
			}
			reports = append(reports, Describe(d).With(f.source, signatures))
		}
		if got := Join(reports); !slices.Equal(got, test.want) {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}

func TestJoinHotSpotCores(t *testing.T) {
	crash := func(source string, format native.Format, thread string) Report {
		d := &native.Dump{Format: format, PID: 1, Event: native.EventCrash, Files: []string{"core"}, Walks: []native.Walk{{Failing: true, OSID: 7, ID: thread}}}
		if thread == "" {
			d.Attrs = map[string]string{"copy": "console"}
		}
		return Describe(d).With(source, nil)
	}
	abort := func(source string, format native.Format, witness string) Report {
		return Describe(&native.Dump{Format: format, Event: native.EventCrash, Signal: "SIGABRT", Attrs: map[string]string{"reported_by": witness}}).With(source, nil)
	}
	const exit = native.FormatProcessExit
	const log, core = native.FormatHsErr, native.FormatHotSpotCore
	tests := map[string]struct {
		reports []Report
		want    []int
	}{
		"one folder":  {[]Report{crash("a/core", core, "0x1"), crash("a/hs_err", log, "0x1"), crash("a/out", log, "")}, []int{0, 0, 0}},
		"two folders": {[]Report{crash("cores/java.1", core, "0x2"), crash("cores/java.2", core, "0x1"), crash("logs/hs_err", log, "0x1")}, []int{0, 1, 1}},
		"an abort":    {[]Report{abort("a/core", core, ""), abort("a/out", exit, "libc")}, []int{0, 0}},
		"one of .NET": {[]Report{abort("a/core", native.FormatDotnetCore, ""), abort("a/out", exit, "libc")}, []int{0, 0}},
		"two aborts":  {[]Report{abort("a/core", core, ""), abort("a/one", exit, "libc"), abort("a/two", exit, "libc")}, []int{0, 1, 2}},
		"another run": {[]Report{crash("a/core", core, "0x2"), crash("a/hs_err", log, "0x1")}, []int{0, 1}},
	}
	for name, test := range tests {
		if got := Join(test.reports); !slices.Equal(got, test.want) {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}
