package clr

import (
	"slices"
	"strconv"
	"strings"

	"github.com/triage/triage/native"
)

// firstWithFailFastFrame is the first release whose stacks are sure to show Environment.FailFast.
const firstWithFailFastFrame = 10

// An Ending is what a crash report or a core shows of a process's end, beside the failing thread's frames.
type Ending struct {
	// Signalled says that a signal, and not the runtime, began it, and FaultModule where that arose.
	Signalled   bool
	FaultModule string
	// FailFast says that the IL shows a call of FailFast, which has no frame before .NET 9.
	FailFast bool
}

// SetFailure says what happened to a process, from the walk of the thread that ended it.
func SetFailure(d *native.Dump, w *native.Walk, e Ending) {
	d.Event = native.EventCrash
	exception := w.Exception.Type
	switch {
	case exception == StackOverflow:
		d.Symptom = native.SymptomStackOverflow
	case e.Signalled:
		d.Module = e.FaultModule
	case hasHidden(w, DebugFail):
		d.Event = native.EventAssertion
	case e.FailFast, hasHidden(w, FailFast), exception == ExecutionEngine && hidesFailFast(d.Version):
		d.Symptom = native.SymptomFailFast
	case exception != "":
		SetEvent(d, exception)
		if d.Event != native.EventCrash {
			d.Symptom = native.SymptomUnhandled
		}
	}
}

// hasHidden reports whether function is among the machinery at the top of a walk.
func hasHidden(w *native.Walk, function string) bool {
	for i := 0; i < len(w.Frames) && w.Frames[i].Hidden; i++ {
		if w.Frames[i].Function == function {
			return true
		}
	}
	return false
}

func hidesFailFast(version string) bool {
	major, _, _ := strings.Cut(version, ".")
	n, err := strconv.Atoi(major)
	return err == nil && n < firstWithFailFastFrame
}

// LaunchesProcess reports whether frames of the C library show the runtime starting createdump, or waiting for it.
func LaunchesProcess(frames []native.Frame) bool {
	return slices.ContainsFunc(frames, func(f native.Frame) bool {
		switch strings.TrimPrefix(strings.TrimLeft(f.Function, "_"), "libc_") {
		case "wait4", "waitpid", "fork", "Fork", "write", "read":
			return true
		}
		return false
	})
}
