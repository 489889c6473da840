package hserr

import (
	"slices"
	"strconv"
	"strings"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/assemble"
	"github.com/triage/triage/native/internal/cframe"
)

// A stack is one printed list of frames.
type stack struct {
	frames []native.Frame
	// cutOff says why the list ends early, if it does.
	cutOff string
}

// threads collects the failing thread with its stacks, and the list of the others.
type threads struct {
	current    native.Walk
	hasCurrent bool
	others     []native.Walk

	// The VM prints the native list again if it fails in the first attempt.
	firstAttempt, mixed, java stack
	// A collector that fails in a thread's stack prints that thread's Java frames.
	processedID string
	processed   stack
	// open is the list that is being read.
	open *stack
}

func (t *threads) openStack(java bool) {
	switch {
	case !java:
		if len(t.mixed.frames) > len(t.firstAttempt.frames) {
			t.firstAttempt = t.mixed
		}
		t.open = &t.mixed
	case t.processedID != "":
		t.open = &t.processed
	default:
		t.open = &t.java
	}
	*t.open = stack{}
}

func (t *threads) setProcessed(id string) { t.processedID = strings.Clone(id) }

func (r *reader) stackLine(line string) bool {
	s := r.threads.open
	if f, ok := parseFrame(line); ok {
		s.frames = assemble.AppendFrame(s.frames, f)
		return true
	}
	switch {
	case strings.Contains(line, "<more frames>"):
		s.cutOff = "the VM printed only the top of the stack"
	case strings.HasPrefix(line, "[error occurred during error reporting") && strings.Contains(line, "stack"):
		s.cutOff = "the VM failed again while it printed the stack"
		assemble.FirstAttr(r.dump, "secondary_error", strings.Trim(line, "[]"))
	default:
		return false
	}
	return true
}

// setCurrent reads "Current thread (0x7f00):  JavaThread …" or "Current thread is native thread".
func (t *threads) setCurrent(line string, d *native.Dump) bool {
	kind := "native"
	if rest, ok := strings.CutPrefix(line, "Current thread ("); ok {
		id, description, _ := strings.Cut(rest, "):")
		var state string
		t.current, kind, state = describedThread(id, description)
		if state != "" {
			d.Attrs["thread_state"] = state
		}
	} else if line != "Current thread is native thread" {
		return false
	}
	t.hasCurrent, d.Attrs["thread_kind"] = true, kind
	return true
}

// list reads a row of the list of threads. An arrow marks the current one.
func (t *threads) list(line string) bool {
	line, isCurrent := strings.CutPrefix(line, "=>")
	id, description, _ := strings.Cut(line, " ")
	if !strings.HasPrefix(id, "0x") || !strings.Contains(description, "id=") {
		return false
	}
	if !isCurrent && id != t.current.ID {
		walk, _, _ := describedThread(id, description)
		t.others = append(t.others, walk)
	}
	return true
}

// describedThread reads `JavaThread "main" daemon [_thread_in_vm, id=12, stack(…)]`.
// A thread of the VM's own may have no name; its kind stands in.
func describedThread(id, s string) (w native.Walk, kind, state string) {
	s = strings.Clone(strings.TrimSpace(strings.TrimPrefix(s, "(exited)")))
	kind, facts, _ := strings.Cut(s, " ")
	w = native.Walk{Thread: kind, ID: strings.Clone(id), ResultSource: native.SourceInferred}
	if open, end := strings.IndexByte(s, '"'), strings.LastIndexByte(s, '"'); open < end {
		w.Thread, facts = s[open+1:end], s[end+1:]
	}
	for _, word := range strings.FieldsFunc(facts, func(c rune) bool { return strings.ContainsRune(" \t[],", c) }) {
		if number, ok := strings.CutPrefix(word, "id="); ok {
			w.OSID, _ = strconv.Atoi(number)
		} else if strings.HasPrefix(word, "_thread_") {
			state = word
		}
	}
	// "_thread_blocked" covers all three ways to wait.
	if strings.HasPrefix(state, "_thread_in_") {
		w.State = assemble.StateRunnable
	}
	return w, kind, state
}

// walks returns the failing thread and then the others. The header's frame
// stands in for a native list that is missing.
func (t *threads) walks(problematic *native.Frame) []native.Walk {
	mixed := t.mixed
	if len(t.firstAttempt.frames) > len(mixed.frames) {
		mixed = t.firstAttempt
	}
	if len(mixed.frames) == 0 && problematic != nil {
		mixed.frames = []native.Frame{*problematic}
	}
	w := t.current
	w.Failing, w.ResultSource = true, native.SourceInferred
	w.Frames, w.Reason = merge(mixed.frames, t.java.frames), t.java.cutOff
	if len(t.java.frames) == 0 && w.Reason == "" {
		w.Reason = mixed.cutOff
	}
	markNativeMethods(w.Frames)
	// After a fault the stack starts where it happened, be that in an agent's own signal handler.
	if problematic == nil || cframe.IsSystemLibrary(problematic.Module) || native.LibraryName(problematic.Module) == "jvm" {
		cframe.HideMachinery(w.Frames)
	}

	if t.processedID != "" {
		i := slices.IndexFunc(t.others, func(other native.Walk) bool { return other.ID == t.processedID })
		if i < 0 {
			i, t.others = len(t.others), append(t.others, native.Walk{ID: t.processedID, ResultSource: native.SourceInferred})
		}
		t.others[i].Frames, t.others[i].Reason = t.processed.frames, t.processed.cutOff
	}
	return append([]native.Walk{w}, t.others...)
}
