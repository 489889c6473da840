package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/triage/triage/engine"
	"github.com/triage/triage/engine/internal/termtext"
	"github.com/triage/triage/native"
)

const maxNameChars = 200

// number writes n with a comma between thousands.
func number(n int) string {
	s := strconv.Itoa(n)
	for i := len(s) - 3; i > 0 && s[i-1] != '-'; i -= 3 {
		s = s[:i] + "," + s[i:]
	}
	return s
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return number(n) + " " + noun
}

// head returns the first items, and how many follow.
func head[T any](items []T, limit int) (first []T, more int) {
	n := min(len(items), limit)
	return items[:n], len(items) - n
}

// some joins the first items, and counts the rest.
func some(items []string, limit int) string {
	first, more := head(items, limit)
	if more > 0 {
		return strings.Join(first, ", ") + " and " + number(more) + " more"
	}
	return strings.Join(first, ", ")
}

// join joins the words that are not empty.
func join(separator string, words ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(words), func(s string) bool { return s == "" }), separator)
}

// around puts s between two affixes, unless it is empty.
func around(prefix, s, suffix string) string {
	if s == "" {
		return ""
	}
	return prefix + s + suffix
}

func when(condition bool, s string) string {
	if condition {
		return s
	}
	return ""
}

func place(source string, line int) string {
	return source + when(source != "" && line > 0, ":"+strconv.Itoa(line))
}

func quoted(thread string) string { return around(`"`, termtext.Cut(thread, maxNameChars), `"`) }

func threadName(w *native.Walk) string {
	return cmp.Or(quoted(w.Thread), around("thread ", w.ID, ""), when(w.OSID != 0, "thread "+strconv.Itoa(w.OSID)), "unnamed thread")
}

func frameName(f *native.Frame) string {
	switch {
	case f.Function != "":
		return f.Function
	case f.Module != "" && f.Offset != 0:
		return fmt.Sprintf("%s+%#x", f.Module, f.Offset)
	case f.Address != 0:
		return f.Address.String()
	}
	return "<" + f.Kind.String() + " frame>"
}

// frameWhere gives the file and line or, failing that, the module.
func frameWhere(f *native.Frame) string {
	if f.File != "" || f.Function == "" && f.Offset != 0 {
		return place(f.File, f.Line)
	}
	return join(", ", f.Module, when(f.Line > 0, "line "+strconv.Itoa(f.Line)))
}

func frameType(f *native.Frame) string {
	return when(f.Type != native.FrameUnrecognized, f.Type.String())
}

// frameMode says how the frame's code ran, where that is not plain managed code.
func frameMode(f *native.Frame) string {
	switch {
	case f.Kind != native.KindManaged:
		return f.Kind.String()
	case f.Inlined:
		return "inlined"
	}
	return when(f.Compiled, "compiled")
}

// isCleanup reports whether the frame runs code that an exception may have led to.
func isCleanup(f *native.Frame) bool {
	return f.Type == native.FrameFinally || f.Type == native.FrameExceptionFilter
}

func failed(w *native.Walk) bool { return w.Result != native.ResultNone }

// verdict says why a walk ended early, or nothing if it did not.
func verdict(w *native.Walk) string {
	if !failed(w) {
		return w.Reason
	}
	return w.Result.String() + around(" (", string(w.ResultSource), ")") + around(": ", w.Reason, "")
}

// waiting says what the thread waits for, or nothing.
func waiting(w *native.Walk) string {
	if !w.IsBlocked() {
		return around("waits for ", w.Lock, "")
	}
	return "waits for " + awaited(w) + ", held by " + threadName(&native.Walk{Thread: w.BlockedBy, ID: w.BlockedByID})
}

func awaited(w *native.Walk) string { return cmp.Or(w.Lock, "a lock") }

// origin names the kind of dump and the process that it is of.
func origin(d *native.Dump) string {
	return join(", ", string(d.Format), join(" ", string(d.Runtime), d.Version), join("/", d.OS, d.Arch),
		when(d.PID != 0, "pid "+strconv.Itoa(d.PID)), d.Time)
}

// dumpFacts lists what a dump says of its event, the message aside.
func dumpFacts(d *native.Dump) []engine.Fact {
	fault := join(" ", d.Signal, around("(", d.SignalCode, ")"), around("at ", d.FaultAddress, ""), around("in ", d.Module, ""))
	facts := []engine.Fact{
		{Name: "Event", Value: join(", ", string(d.Event), string(d.Symptom), fault)},
		{Name: "Assertion", Value: d.Assertion},
		{Name: "VM state", Value: join(" ", d.VMState, around("(", join(": ", d.VMComponent, d.VMPhase), ")"))},
		{Name: "Compiling", Value: d.Compiling},
		{Name: "In method", Value: around("", d.CompiledMethod, " (compiled)")},
		{Name: "Truncated", Value: when(d.Truncated, "the input was cut short; threads or frames may be missing")},
	}
	return withValues(facts)
}

func withValues(facts []engine.Fact) []engine.Fact {
	return slices.DeleteFunc(facts, func(f engine.Fact) bool { return f.Value == "" })
}

// ownMessage returns the dump's message, unless the walk's exception or the assertion repeats it.
func ownMessage(d *native.Dump, w *native.Walk) string {
	e := w.Exception
	return when(!strings.Contains(d.Assertion, d.Message) && d.Message != e.Message && d.Message != join(": ", e.Type, e.Message), d.Message)
}

func readSummary(s *engine.Summary) string {
	return fmt.Sprintf("Read %s with %s from %s%s.", count(s.Dumps, "dump"), count(s.Walks, "thread"), count(s.Files, "file"),
		when(s.EmptyFiles > 0, "; "+count(s.EmptyFiles, "file")+" held no dump")+
			when(s.UnreadStacks > 0, "; "+count(s.UnreadStacks, "stack")+" gave no dump"))
}

func unreadNotice(s *engine.Summary) string {
	return when(s.UnreadStacks > 0,
		"The text at "+s.FirstUnread+" looks like a stack, but was not read"+when(s.UnreadStacks > 1, "; the warnings name the others")+".")
}

func foundSummary(r *engine.Report) string {
	s := &r.Summary
	if len(r.Groups) == 0 {
		return "No findings."
	}
	return fmt.Sprintf("%s in %s: %s.", count(s.Failures, "sighting"), count(len(r.Groups)+r.Unlisted.Groups, "group"),
		join(", ", when(s.Regressions > 0, count(s.Regressions, "regression")), number(s.New)+" new", number(s.Known)+" known"))
}

// gateSummary says what the exit status will be, and why.
func gateSummary(r *engine.Report) string {
	s := &r.Summary
	switch {
	case len(r.Errors) > 0:
		return "Incomplete: " + count(len(r.Errors), "error") + " kept the job from being done in full."
	case s.Failing > 0:
		failing := r.Unlisted.Failing
		for i := range r.Groups {
			if fails(r, &r.Groups[i]) {
				failing++
			}
		}
		return fmt.Sprintf("Failed: %s with something new at or above %s.", count(failing, "group"), s.FailOn)
	case s.FailOn == 0:
		return "Passed: no severity is set to fail the run."
	}
	return fmt.Sprintf("Passed: nothing new at or above %s.", s.FailOn)
}

func passed(r *engine.Report) bool { return len(r.Errors) == 0 && r.Summary.Failing == 0 }
