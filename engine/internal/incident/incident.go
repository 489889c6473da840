// Package incident tells which dumps are reports of one process's failure, such
// as its console text, javacore and system dump.
//
// [Describe] reduces a dump to a [Report]. join.go gathers the reports of each process, with
// exits.go for the deaths that left no stack and tests.go for failed tests. failures.go tells one process's failures apart.
package incident

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/triage/triage/native"
)

// MaxDetail is the greatest [Report].Detail.
const MaxDetail = 4

// maxFiles bounds the written files that one report is joined by.
const maxFiles = 32

// formatHsErrConsole is the head of an hs_err file as HotSpot prints it to the console: another view of the same crash.
const formatHsErrConsole native.Format = "hs_err console"

// A Report is what identifies the process behind a dump.
type Report struct {
	Format  native.Format  `json:"format"`
	Runtime native.Runtime `json:"runtime,omitzero"`
	PID     int            `json:"pid,omitzero"`
	Time    string         `json:"time,omitzero"`
	// OldestThread stands in for the pid of a snapshot that has none.
	OldestThread string `json:"thread,omitzero"`
	// DumpFiles holds the base names of the dump files that the process wrote.
	DumpFiles []string `json:"files,omitempty"`
	OOM       bool     `json:"oom,omitzero"`
	// Fatal says that the failure ended the process.
	Fatal bool `json:"fatal,omitzero"`
	// Detail ranks how much the report's signature can tell of a failure: from 1, or below 0 for a death with no stack.
	Detail int `json:"detail"`
	// Signature is that of the failure, unless it is too thin to compare.
	Signature string `json:"signature,omitzero"`
	Signal    string `json:"signal,omitzero"`
	// Fault is the place that an hs_err file and its copy on the console both name.
	Fault string `json:"fault,omitzero"`
	// Crashed is the OS id of HotSpot's failing thread and, but on the console, its address. A core
	// has no time, but addresses differ from run to run, even in containers that reuse their ids.
	Crashed string `json:"crashed,omitzero"`
	// Witnesses says who told of a death with no stack, such as "shell".
	Witnesses []string `json:"witnesses,omitempty"`
	// Line is where the report starts in its file, and Frames is a measure of its length.
	Line   int `json:"line,omitzero"`
	Frames int `json:"frames,omitzero"`
	// Test is set for a failed test, which tests.go alone joins to other reports.
	Test *Test `json:"test,omitzero"`

	folder, name string
	signatures   []string
	moment       moment
}

// Describe returns nil for a dump that stands alone: a bare walk, or an exception that a process logged and outlived.
func Describe(d *native.Dump) *Report {
	if d.Test.Name != "" {
		return describeTest(d)
	}
	switch d.Format {
	case "", native.FormatJSONL:
		return nil
	case native.FormatJavaException:
		// The VM dumps for an OutOfMemoryError, and then prints it.
		if d.Event != native.EventOOM {
			return nil
		}
	case native.FormatProcessExit:
		if d.Event == native.EventException {
			return nil
		}
	case native.FormatDotnetException:
		if d.Event == native.EventException && d.Symptom == "" {
			return nil
		}
	}
	r := &Report{
		Format: d.Format, Runtime: d.Runtime, PID: d.PID, Time: d.Time, Detail: detail(d),
		OOM: d.Event == native.EventOOM, Signal: d.Signal, Line: d.Line,
	}
	r.Fatal = d.Event == native.EventCrash || d.Event == native.EventAssertion ||
		d.Runtime == native.RuntimeDotnet && d.Event == native.EventException
	if len(d.Walks) > 0 && (r.Fatal || r.OOM) {
		r.describeFailure(&d.Walks[d.Focus()])
	}
	switch d.Format {
	case native.FormatProcessExit:
		r.describeExit(d)
	case native.FormatHotSpotCore:
		r.Crashed = crashedThread(d)
	case native.FormatHsErr:
		r.Crashed = crashedThread(d)
		r.Fault = strings.Join(strings.Fields(d.Attrs["problematic_frame"]+" "+d.Assertion), " ")
		if d.Attrs["copy"] == "console" {
			r.Format, r.Detail = formatHsErrConsole, 1
		}
	}
	if d.PID == 0 && d.Event == native.EventSnapshot {
		r.OldestThread = OldestThread(d)
	}
	for _, file := range d.Files[:min(len(d.Files), maxFiles)] {
		_, name := Split(file)
		r.DumpFiles = append(r.DumpFiles, name)
	}
	return r
}

func (r *Report) describeFailure(w *native.Walk) {
	// A trace with no frames may be of any failure that the VM has dumped for.
	if w.Fingerprint != "" && (!r.isTrace() || len(w.Frames)+len(w.Causes) > 0) {
		r.Signature = w.Signature
	}
	r.Frames = len(w.Frames)
	for _, cause := range slices.Concat(w.Causes, w.Suppressed) {
		r.Frames += len(cause.Frames)
	}
}

func crashedThread(d *native.Dump) string {
	if len(d.Walks) == 0 {
		return ""
	}
	failing := &d.Walks[d.Focus()]
	if !failing.Failing || failing.OSID == 0 {
		return ""
	}
	// A virtual thread's carrier follows it.
	if next := d.Focus() + 1; failing.Virtual && next < len(d.Walks) {
		failing = &d.Walks[next]
	}
	return strconv.Itoa(failing.OSID) + " " + failing.ID
}

// isTrace reports whether the program printed the report, as against its VM.
func (r *Report) isTrace() bool { return r.Format == native.FormatJavaException }

// OldestThread returns the ids of the thread that the OS numbered first, or "".
// They tell a process by its thread dumps, which often state no pid.
func OldestThread(d *native.Dump) string {
	var oldest *native.Walk
	for i := range d.Walks {
		if w := &d.Walks[i]; w.OSID != 0 && (oldest == nil || w.OSID < oldest.OSID) {
			oldest = w
		}
	}
	if oldest == nil {
		return ""
	}
	return strconv.Itoa(oldest.OSID) + " " + oldest.ID
}

func detail(d *native.Dump) int {
	switch {
	case d.Symptom == native.SymptomBadStackSlot || d.Symptom == native.SymptomMissingStackMap:
		// Only the console names the method at fault.
		return MaxDetail
	case slices.Contains([]native.Format{native.FormatJavacore, native.FormatHsErr, native.FormatDotnetException}, d.Format):
		// These have native and managed frames both, or an exception's origin.
		return 3
	case d.Format == native.FormatJ9Core || d.Format == native.FormatHotSpotCore || d.Format == native.FormatDotnetCrashReport:
		return 2
	}
	return 1
}

// isLastWord reports whether the process wrote the report as it died, or ran out of memory. A debugger can print any number.
func (r *Report) isLastWord() bool {
	if r.OOM {
		return r.Format == native.FormatHsErr || r.Format == formatHsErrConsole || r.Format == native.FormatHotSpotCore || r.sequence() != ""
	}
	return r.Fatal && !r.isExit() && r.Format != native.FormatJdmpview && r.Format != native.FormatSOS
}

// sequence returns the last number of a name such as javacore.DATE.TIME.PID.0002.txt, or "".
// OpenJ9 counts the dumps of each process from 1.
func (r *Report) sequence() string {
	if r.Format != native.FormatJavacore && r.Format != native.FormatJ9Core || len(r.DumpFiles) == 0 {
		return ""
	}
	if parts := strings.Split(r.DumpFiles[0], "."); len(parts) == 6 {
		return parts[4]
	}
	return ""
}

// With adds where the report was read from, and the signatures of what failed in it.
func (r Report) With(source string, signatures []string) Report {
	r.folder, r.name = Split(source)
	r.signatures, r.moment = signatures, parseTime(r.Time)
	return r
}

// Split returns the folder or archive that a file is in, and its name before compression.
func Split(source string) (folder, name string) {
	cut := strings.LastIndexAny(source, `/\!`) + 1
	folder, name = source[:cut], source[cut:]
	if ext := path.Ext(name); ext == ".gz" || ext == ".zst" {
		name = strings.TrimSuffix(name, ext)
	}
	return folder, name
}

// Stem drops the endings that say only what kind of file it is, so that
// a.crashreport.json and a.stderr.txt have one stem.
func Stem(name string) string {
	kinds := []string{".json", ".crashreport", ".txt", ".log", ".out", ".err", ".stderr", ".stdout", ".console", ".dmp", ".sos"}
	for slices.Contains(kinds, path.Ext(name)) {
		name = strings.TrimSuffix(name, path.Ext(name))
	}
	return name
}
