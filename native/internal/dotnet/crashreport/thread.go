package crashreport

import (
	"cmp"
	"math"
	"strings"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/cframe"
	"github.com/triage/triage/native/internal/dotnet/clr"
	"github.com/triage/triage/native/internal/dotnet/symbols"
)

// A thread is what a walk's frames say about how the process ended.
type thread struct {
	hresult uint64
	// launchedDump says that the thread is waiting for createdump, so it is the one that crashed.
	launchedDump bool
	// signalled says that a signal handler is on the stack, and faultModule where the signal arose.
	signalled   bool
	faultModule string
	aborted     bool
	// failFast says that the symbols show a call of FailFast, which has no frame before .NET 9.
	failFast bool
}

func (rec *record) frame() native.Frame {
	var f native.Frame
	switch {
	case !rec.managed:
		f = cframe.New(rec.name, rec.module)
		offset := rec.imageOffset
		if offset == 0 && rec.base != 0 {
			offset = rec.address - rec.base
		}
		// The report never says how far into a named function an address is.
		if f.Function == "" && f.Module != "" && offset <= math.MaxInt32 {
			f.Offset = int(offset)
		}
	case rec.name == "" && rec.token&0xffffff == 0:
		f = native.Frame{Kind: native.KindRuntime, Type: native.FrameUnknownStub, Hidden: true}
	default:
		// A stub claims the DLL of the method that it serves, but is not in it.
		f = clr.Frame(rec.name)
		if f.Kind == native.KindManaged {
			f.Module = rec.module
			if rec.hasOffset && rec.offset <= math.MaxInt32 {
				f.PC, f.HasPC = int(rec.offset), true
			}
		}
	}
	f.Address = native.Address(rec.address)
	return f
}

func inSystemLibrary(f *native.Frame) bool {
	return f.Kind == native.KindNative && (f.Module == "" || cframe.IsSystemLibrary(f.Module))
}

// hideMachinery hides the frames that launch createdump and dispatch exceptions.
// The runtime's library is stripped, so they are known by their order: the C
// library, the runtime, and for a signal the C library's trampoline.
func (th *thread) hideMachinery(w *native.Walk) {
	frames := w.Frames
	runtime := ""
	if at := indexFrom(frames, 0, inSystemLibrary); w.Failing && at > 0 && at < len(frames) && frames[at].Kind == native.KindNative {
		// In a single-file application the runtime is part of the executable.
		if launcher := clr.LaunchesProcess(frames[:at]); launcher || isRuntimeLibrary(frames[at].Module) {
			runtime, th.launchedDump = frames[at].Module, launcher
			th.hideTop(w, indexFrom(frames, at, func(f *native.Frame) bool { return f.Kind == native.KindNative && f.Module == runtime }))
		}
	}
	if w.Failing {
		cframe.HideMachinery(frames)
	}
	// Nameless runtime frames above managed code only pass control on: to a handler, a class
	// constructor or FailFast. Those above a signal's trampoline are where it arose.
	passing := w.Failing && !th.signalled
	for i := range frames {
		f := &frames[i]
		if f.Kind == native.KindManaged {
			passing = true
		} else if passing && f.Function == "" && f.Module != "" && (f.Module == runtime || isRuntimeLibrary(f.Module)) {
			f.Hidden = true
		}
	}
}

// hideTop hides the frames before end, and the rest of a signal's delivery after them.
func (th *thread) hideTop(w *native.Walk, end int) {
	frames := w.Frames
	if library := indexFrom(frames, end, inSystemLibrary); library > end {
		th.signalled = true
		end++
		for i := end; i < library; i++ {
			switch frames[i].Function {
			case "abort":
				th.aborted, end = true, i+1
			case "raise", "gsignal", "pthread_kill", "__pthread_kill":
				end = i + 1
			}
		}
		switch {
		case end == len(frames):
		case frames[end].Kind == native.KindNative:
			th.faultModule = frames[end].Module
		case frames[end].Kind == native.KindManaged && isFailedDivision(w.Exception.Type):
			// The runtime made an exception of the signal, and dispatched it from within the handler.
			th.signalled = false
		}
	}
	for i := range end {
		frames[i].Hidden = true
	}
}

// isFailedDivision knows the exceptions for SIGFPE: a divisor of 0, or the least integer divided by -1.
func isFailedDivision(exceptionType string) bool {
	return exceptionType == "System.DivideByZeroException" || exceptionType == "System.OverflowException"
}

// indexFrom returns the index of the first frame from start on that is not one to pass over.
func indexFrom(frames []native.Frame, start int, passOver func(*native.Frame) bool) int {
	for start < len(frames) && passOver(&frames[start]) {
		start++
	}
	return start
}

func isRuntimeLibrary(module string) bool { return strings.HasPrefix(module, "libcoreclr.") }

// locate gives the managed frames their lines and types. Each site comes with
// its own method's name, as printed, in Callee.Name.
func (th *thread) locate(w *native.Walk, sites []symbols.Site, index *symbols.Index) {
	frames := w.Frames
	// inner is the nearest managed frame above the current one.
	inner := -1
	for i := range frames {
		f := &frames[i]
		if f.Kind != native.KindManaged {
			continue
		}
		if isParent(frames, sites, i) {
			// The funclet above it is the same call of the method.
			f.Hidden = true
		} else if index != nil {
			site := sites[i]
			site.Callee, site.InFinally = th.callee(w, sites, i, inner), isParent(frames, sites, i+1)
			place := index.Locate(site)
			f.File, f.Line, f.Type = place.File, place.Line, cmp.Or(place.Type, f.Type)
			th.failFast = th.failFast || inner < 0 && place.FailFast
		}
		inner = i
	}
	clr.TypeByPosition(frames)
}

// isParent reports whether frame i is the body of a method whose finally block runs directly above it.
func isParent(frames []native.Frame, sites []symbols.Site, i int) bool {
	return i > 0 && i < len(frames) && frames[i].Kind == native.KindManaged && sites[i].Offset == symbols.NoMapping &&
		sites[i].Token == sites[i-1].Token && frames[i].Function == frames[i-1].Function && frames[i].Repeat == 0
}

// callee says what frame i called, as far as the frames above it show.
func (th *thread) callee(w *native.Walk, sites []symbols.Site, i, inner int) symbols.Callee {
	if i == 0 {
		return symbols.Callee{}
	}
	above := &w.Frames[i-1]
	switch {
	case above.Kind == native.KindRuntime:
		return symbols.Callee{Kind: symbols.CalleeNative}
	case above.Kind == native.KindManaged && isHelper(above):
		return symbols.Callee{}
	case above.Kind == native.KindManaged && above.Class != "System.Runtime.EH":
		return symbols.Callee{Kind: symbols.CalleeManaged, Name: clr.MemberName(sites[i-1].Callee.Name)}
	case w.Exception.Type == "", raisedByRuntime(w.Exception.Type), inner < 0 && th.signalled,
		inner >= 0 && w.Frames[inner].Method == ".cctor":
		return symbols.Callee{}
	}
	return symbols.Callee{Kind: symbols.CalleeRuntime}
}

// isHelper reports whether the JIT, and not the IL, calls a method.
func isHelper(f *native.Frame) bool {
	switch strings.TrimPrefix(f.Class, "System.Runtime.CompilerServices.") {
	case "StaticsHelpers", "InitHelpers", "CastHelpers", "GenericsHelpers", "VirtualDispatchHelpers",
		"Internal.Runtime.CompilerHelpers.ThrowHelpers":
		return true
	}
	return false
}

// raisedByRuntime reports whether an exception of that type comes from an ordinary instruction, not from a throw.
func raisedByRuntime(exceptionType string) bool {
	switch exceptionType {
	case "System.NullReferenceException", "System.IndexOutOfRangeException", "System.DivideByZeroException",
		"System.OverflowException", "System.InvalidCastException", "System.ArrayTypeMismatchException",
		"System.TypeInitializationException", "System.OutOfMemoryException", clr.StackOverflow, clr.AccessViolation:
		return true
	}
	return false
}
