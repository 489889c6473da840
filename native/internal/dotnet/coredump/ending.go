package coredump

import (
	"cmp"
	"slices"
	"strings"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/cframe"
	"github.com/triage/triage/native/internal/core"
	"github.com/triage/triage/native/internal/core/unwind"
	"github.com/triage/triage/native/internal/dotnet/clr"
	"github.com/triage/triage/native/internal/dotnet/coredump/clrvm"
)

// hasFailed is false for createdump's snapshots, which have no signal. A debugger stops
// at any signal, such as the one by which the collector halts a thread.
func hasFailed(c *core.Core) bool {
	s := c.Signalled().Signal
	return s.IsCrash() || s.Number != 0 && !c.ByDebugger()
}

// readFailingThread also says what happened to the process.
func (p *process) readFailingThread(t core.Thread, managed *clrvm.Thread) native.Walk {
	w := p.readThread(t, managed, true)
	signal, at := p.findSignal(t, w.Frames)
	ending := clr.Ending{Signalled: signal.Number != 0}
	p.hideMachinery(w.Frames, at)
	if top := w.Top(); ending.Signalled && at >= 0 && top != nil && top.Kind == native.KindNative {
		ending.FaultModule = top.Module
	}
	// In .NET 8 FailFast is one of the runtime's own functions, called through a record.
	if i := countWhile(w.Frames, func(f *native.Frame) bool { return f.Hidden }); i > 0 && i < len(w.Frames) {
		ending.FailFast = strings.HasPrefix(w.Frames[i-1].Function, "HelperMethodFrame") && p.siteAt(w.Frames[i].Address-1).callsFailFast()
	}

	var thrown clrvm.Exception
	var object core.Address
	if managed != nil {
		object = managed.Exception()
		// An exception that was handled lingers, but the runtime replaces it before it ends the process.
		if last := managed.LastThrown(); last != 0 && (!ending.Signalled || p.vm.ReadException(last).Type == clr.StackOverflow) {
			object = cmp.Or(object, last)
		}
	}
	if object != 0 {
		thrown = p.readException(&w, object)
		clr.SetHResult(p.dump, uint64(thrown.HResult))
	}

	d := p.dump
	clr.SetFailure(d, &w, ending)
	switch {
	case d.Symptom == native.SymptomUnhandled:
		p.addOrigin(&w, object, thrown)
	case d.Symptom == native.SymptomStackOverflow:
	case ending.Signalled:
		signal.Apply(d)
	case thrown.Type == clr.AccessViolation:
		if at, known := managed.FaultAddress(); known {
			d.FaultAddress = at.String()
		}
	case thrown.Type == "" && d.Event == native.EventCrash && d.Symptom == "":
		t.Signal.Apply(d)
	}
	return w
}

// findSignal returns the signal that began the end, and the index of the frame that it interrupted
// or -1. It returns no signal if the runtime ended the process itself, which it does by abort.
func (p *process) findSignal(t core.Thread, frames []native.Frame) (core.Signal, int) {
	if fault, found := p.unwinder.Fault(unwind.At(t)); found {
		at := slices.IndexFunc(frames, func(f native.Frame) bool { return f.Address == fault.Cursor.PC() })
		// A failed division in managed code becomes an exception, which is dispatched from within the signal's handler.
		thrown := fault.Signal.Name() == "SIGFPE" && p.siteAt(fault.Cursor.Lookup()).Kind == clrvm.Managed
		// A signal from outside finds a waiting thread in the runtime too.
		aborted := fault.Signal.Name() == "SIGABRT" && !fault.Signal.IsSentAbort()
		if thrown || aborted && at >= 0 && p.isRuntimeAbort(frames[at:]) {
			return core.Signal{}, -1
		}
		return fault.Signal, at
	}
	// With no handler on the stack, this is the kernel's core, or the frames of one are lost.
	library := frames[:countWhile(frames, inSystemLibrary)]
	switch {
	case t.Signal.Name() == "SIGABRT" && p.isRuntimeAbort(frames):
		return core.Signal{}, -1
	case clr.LaunchesProcess(library):
		return t.Signal, -1
	}
	return t.Signal, 0
}

// isRuntimeAbort reports whether the C library was called by the runtime, or by code that the frames do not show.
func (p *process) isRuntimeAbort(frames []native.Frame) bool {
	at := countWhile(frames, inSystemLibrary)
	if at == len(frames) || p.inRuntime(&frames[at]) {
		return true
	}
	// A P/Invoke of abort itself is not the runtime's doing, but there the C frames lead right to the record.
	return frames[at].Kind != native.KindNative && !slices.ContainsFunc(frames[:at], func(f native.Frame) bool { return f.Function == "abort" })
}

// hideMachinery hides what lies above the frame that a signal interrupted or, with none, the runtime's
// frames at the top. The runtime's library is stripped, so names cannot tell them.
func (p *process) hideMachinery(frames []native.Frame, interrupted int) {
	end := interrupted
	if interrupted < 0 {
		end = countWhile(frames, func(f *native.Frame) bool { return f.Hidden || inSystemLibrary(f) || p.inRuntime(f) })
	}
	for i := range frames[:end] {
		frames[i].Hidden = true
	}
	cframe.HideMachinery(frames[end:])
}

func (p *process) inRuntime(f *native.Frame) bool {
	return f.Kind == native.KindNative && p.vm.Library != nil && f.Module == p.vm.Library.Name
}

func inSystemLibrary(f *native.Frame) bool {
	return f.Kind == native.KindNative && cframe.IsSystemLibrary(f.Module)
}

func countWhile(frames []native.Frame, holds func(*native.Frame) bool) int {
	n := 0
	for n < len(frames) && holds(&frames[n]) {
		n++
	}
	return n
}
