package coredump

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/core"
	"github.com/triage/triage/native/internal/core/unwind"
	"github.com/triage/triage/native/internal/dotnet/clr"
	"github.com/triage/triage/native/internal/dotnet/coredump/clrvm"
)

// A walker walks one stack. Managed frames are left by their unwind codes. C frames are
// listed by their own rules, but wherever the runtime has made a record of the way out of
// managed code, the walk goes on from that: it needs no library, and is right where a
// signal's handler has changed stacks.
type walker struct {
	*process
	walk *native.Walk
	// thread is nil if the runtime does not know it.
	thread *clrvm.Thread
	cursor unwind.Cursor
	// records holds those that are yet to be passed, and recordsErr why there are no more.
	records    []clrvm.Record
	recordsErr error
	// unsettled says that the thread was caught where neither its stack nor its records
	// need be in order, so what looks like damage is no sign of any.
	unsettled bool
	// inner is the managed code that the last step came from, or nil.
	inner *site
	// outermost indexes the last managed frame, or is -1.
	outermost int
}

func (p *process) walk(into *native.Walk, t core.Thread, managed *clrvm.Thread) {
	w := walker{process: p, walk: into, thread: managed, cursor: unwind.At(t), outermost: -1}
	if managed != nil {
		w.records, w.recordsErr = managed.Records()
		w.unsettled = managed.Cooperative && !into.Failing && w.site().Kind != clrvm.Managed
	}
	for more := true; more; {
		if s := w.site(); s.Kind == clrvm.Managed {
			more = w.leaveManaged(s)
		} else {
			more = w.leaveNative()
		}
	}
	if w.outermost >= 0 {
		clr.TypeByPosition(p.frames[w.outermost:])
	}
	into.Frames = p.keepFrames()
}

func (w *walker) site() *site { return w.siteAt(w.cursor.Lookup()) }

// lost and damaged give the walk its result. The first damage stands. They return false, for "no more frames".
func (w *walker) lost(format string, args ...any) bool {
	if w.walk.Result == native.ResultNone {
		w.walk.Result, w.walk.Reason = native.ResultFrameNotFound, fmt.Sprintf(format, args...)
	}
	return false
}

func (w *walker) damaged(format string, args ...any) bool {
	if w.unsettled {
		return w.lost("the thread was running, at a point from which its stack cannot be walked")
	}
	if w.walk.Result != native.ResultStackCorrupt {
		w.walk.Result, w.walk.Reason = native.ResultStackCorrupt, fmt.Sprintf(format, args...)
	}
	return false
}

func (w *walker) add(f native.Frame) bool {
	return w.addFrame(f) || w.lost("the dump has more than %d frames, the limit", clr.MaxFrames)
}

// leaveManaged lists the frame at the cursor, and moves to its caller.
func (w *walker) leaveManaged(s *site) bool {
	f := s.frame
	f.Address = w.cursor.PC()
	if w.inner != nil && w.inner.IsFunclet() && w.inner.Start == s.Start {
		// The finally block above it is the same call of the method.
		f.Hidden, f.Type = true, native.FrameUnrecognized
	} else if !f.HasPC && w.inner != nil {
		w.placeByCallee(&f, s, w.inner)
	}
	if !w.add(f) {
		return false
	}
	if f.Kind == native.KindManaged {
		w.outermost = len(w.frames) - 1
	}
	if s.rules.err != nil {
		return w.lost("the frame of %s cannot be left: %v", s, s.rules.err)
	}

	caller := w.unwindManaged(s)
	if err := w.memory.TakeError(); err != nil {
		if read, _ := errors.AsType[*core.ReadError](err); core.IsMissing(err) || w.thread == nil || w.thread.OnStack(read.Address) {
			return w.lost("the stack is not in the dump past %s: %v", s, err)
		}
		return w.damaged("the frame of %s leads off the stack: %v", s, err)
	}
	if caller.SP() <= w.cursor.SP() {
		return w.damaged("the frame of %s puts its caller at %v, which is not above it on the stack", s, caller.SP())
	}
	w.cursor, w.inner = caller, s
	for len(w.records) > 0 && w.records[0].Address < caller.SP() {
		w.records = w.records[1:]
	}
	return w.checkReturn(s)
}

func (w *walker) unwindManaged(s *site) unwind.Cursor {
	registers := w.cursor.Registers
	var pops []int
	inEpilogue := false
	if w.cursor.Exact {
		text := w.memory.Bytes(w.cursor.PC(), int(min(maxEpilogue, s.End-w.cursor.PC())))
		w.unsettled = w.memory.TakeError() != nil || w.unsettled
		pops, inEpilogue = epilogueAt(text, &w.cursor, &s.Code)
	}
	if inEpilogue {
		for _, register := range pops {
			pop(w.memory, &registers, register)
		}
	} else {
		s.rules.undoPrologue(w.memory, &registers, w.cursor.PC()-s.Begin)
	}
	slot := registers[core.RSP]
	pop(w.memory, &registers, core.RIP)
	if w.thread != nil {
		registers[core.RIP] = w.thread.ReturnAddress(slot, registers[core.RIP])
	}
	return unwind.Cursor{Registers: registers}
}

// checkReturn reports whether the cursor is in code that could have called a managed method.
func (w *walker) checkReturn(from *site) bool {
	switch to, pc := w.site(), w.cursor.PC(); {
	case to.Kind == clrvm.Managed, to.library != nil && to.library == w.vm.Library:
		return true
	case to.err != nil && !from.method.CalledFromC:
		return w.lost("%s returns to %v, which cannot be looked up: %v", from, pc, to.err)
	case from.method.CalledFromC && isPossible(pc):
		return true
	case to.library != nil:
		return w.damaged("%s returns to %v in %s, which cannot have called it", from, pc, to.library.Name)
	default:
		return w.damaged("%s returns to %v, which is in no method", from, pc)
	}
}

// leaveNative lists the C frames and stubs from the cursor on, and moves to the managed frame past them.
func (w *walker) leaveNative() bool {
	fromManaged := w.inner != nil
	w.inner = nil
	// The records of a call into managed code are listed right below it.
	for fromManaged && len(w.records) > 0 && !w.records[0].Resumes {
		w.takeRecord()
	}
	stop := w.walkC()
	for len(w.records) > 0 && (stop.Why != unwind.Managed || !w.isOlder(w.records[0])) {
		r := w.takeRecord()
		if !r.Resumes {
			continue
		}
		switch to := w.siteAt(r.Cursor.Lookup()); {
		case to.Kind == clrvm.Managed:
			return w.resume(r, stop)
		case to.err != nil:
			return w.lost("the caller at %v cannot be looked up: %v", r.Cursor.PC(), to.err)
		case to.library == nil && !r.Cursor.Exact:
			return w.damaged("the runtime's %s returns to %v, which is in no method", r.Name, r.Cursor.PC())
		case isThrough(stop):
			continue
		case w.cursor.SP() <= r.Cursor.SP():
			// The record is of C code that the C frames did not reach.
			w.cursor = r.Cursor
			stop = w.walkC()
		}
		if !isThrough(stop) {
			return w.lost("%s", stop.Reason)
		}
	}
	return stop.Why == unwind.Managed || w.finish(stop, fromManaged)
}

// isThrough reports whether C frames were followed to their end.
func isThrough(stop unwind.Stop) bool { return stop.Why == unwind.Managed || stop.Why == unwind.End }

// isOlder reports whether a record is for a call further out than the managed frame at the cursor, which has made none.
func (w *walker) isOlder(r clrvm.Record) bool {
	if !r.Resumes {
		return r.Address >= w.cursor.SP()
	}
	return r.Address >= w.cursor.SP() && r.Cursor.SP() > w.cursor.SP() && r.Cursor.PC() != w.cursor.PC()
}

func (w *walker) resume(r clrvm.Record, stop unwind.Stop) bool {
	if w.unsettled && w.outermost < 0 && stop.Why != unwind.Managed && r.Name != "HijackFrame" {
		w.lost("the thread was running in the runtime, so its newest frames may be missing")
	}
	w.cursor = r.Cursor
	return true
}

// takeRecord lists the next record, unless it belongs to a method that is making no call.
func (w *walker) takeRecord() clrvm.Record {
	r := w.records[0]
	w.records = w.records[1:]
	if r.Resumes || r.Name != "InlinedCallFrame" {
		w.add(native.Frame{Kind: native.KindRuntime, Function: r.Name, Method: r.Name, Type: clr.RecordType(r.Name), Hidden: true})
	}
	return r
}

// walkC stops with Managed only at a managed method.
func (w *walker) walkC() unwind.Stop {
	for first := len(w.frames); ; {
		// The unwinder has a limit of its own on frames.
		var stop unwind.Stop
		w.frames, stop = w.unwinder.Walk(w.frames, &w.cursor)
		w.hidePassing(first)
		s := w.site()
		switch {
		case stop.Why == unwind.End:
			w.markStart(first)
		case stop.Why == unwind.Corrupt && w.isDamage(first):
			w.damaged("%s", stop.Reason)
		case stop.Why == unwind.Managed && s.Kind != clrvm.Managed:
			if w.cursor.Exact && w.leaveStub(s) {
				continue
			}
			stop = unwind.Stop{Why: unwind.NoRules, Reason: fmt.Sprintf("the frames end at %v, in code that is no method's or library's", w.cursor.PC())}
			if s.err != nil {
				stop = unwind.Stop{Why: unwind.Missing, Reason: fmt.Sprintf("the code at %v cannot be looked up: %v", w.cursor.PC(), s.err)}
			}
		}
		return stop
	}
}

// hidePassing hides the runtime's nameless frames below managed code. They only pass control on: to a handler or a class constructor.
func (w *walker) hidePassing(first int) {
	for i := first; i < len(w.frames) && w.outermost >= 0; i++ {
		if f := &w.frames[i]; f.Function == "" && w.inRuntime(f) {
			f.Hidden = true
		}
	}
}

// isDamage reports whether C frames that lead nowhere are to be believed. Hand-written code, the
// runtime's among it, can lack true rules, so they are only of a thread that has crashed or is at rest.
func (w *walker) isDamage(first int) bool {
	if w.site().library == w.vm.Library && w.vm.Library != nil {
		return false
	}
	// The runtime handles an overflow on a stack of its own, and its frames lead to the faulting one with that stack's pointer.
	if last := len(w.frames) - 1; last > first && w.inRuntime(&w.frames[last-1]) && w.thread != nil && !w.thread.OnStack(w.cursor.SP()) {
		return false
	}
	if w.walk.Failing || w.outermost >= 0 {
		return true
	}
	return len(w.frames) > first+1 && inSystemLibrary(&w.frames[0]) && w.thread != nil && !w.thread.Cooperative
}

// leaveStub steps out of code that has no frame: a stub, the collector's write barrier, or whatever
// a bad pointer led to. A stub may have pushed a word or two, so what is found is only a guess.
func (w *walker) leaveStub(s *site) bool {
	const mostPushed = 2
	f := native.Frame{Kind: native.KindRuntime, Type: native.FrameUnknownStub, Hidden: true, Address: w.cursor.PC()}
	if s.Kind != clrvm.Stub && w.walk.Failing {
		f = native.Frame{Kind: native.KindNative, Address: w.cursor.PC()}
	}
	w.add(f)
	for pushed := range core.Address(mostPushed + 1) {
		caller := unwind.Cursor{Registers: w.cursor.Registers}
		caller.Registers[core.RSP] += pushed * wordSize
		pop(w.memory, &caller.Registers, core.RIP)
		w.memory.ClearError()
		if to := w.siteAt(caller.Lookup()); to.Kind == clrvm.Managed || to.library != nil && pushed == 0 {
			w.cursor, w.unsettled = caller, w.unsettled || !w.walk.Failing
			return true
		}
	}
	return false
}

// markStart types the frame that has no caller, which a stripped C library leaves nameless.
func (w *walker) markStart(first int) {
	if len(w.frames) == first {
		return
	}
	start := native.FrameThreadStart
	if w.walk.OSID == w.memory.PID {
		start = native.FrameProcessStart
	}
	f := &w.frames[len(w.frames)-1]
	f.Type = cmp.Or(f.Type, start)
}

// finish gives the result of a walk whose last C frames ended so, with no record left.
func (w *walker) finish(stop unwind.Stop, fromManaged bool) bool {
	damage, isDamage := errors.AsType[*clrvm.DamageError](w.recordsErr)
	switch {
	case stop.Why == unwind.End:
	case isDamage:
		w.damaged("%v", damage)
	case w.recordsErr != nil:
		w.lost("%s, and %v", stop.Reason, w.recordsErr)
	case stop.Why != unwind.Missing && w.hasAllManagedFrames(fromManaged):
		w.walk.Reason = cmp.Or(w.walk.Reason, stop.Reason)
	default:
		w.lost("%s", stop.Reason)
	}
	return false
}

// hasAllManagedFrames reports whether C frames that cannot be followed, with no record left, hide only more C frames.
// Every call out of managed code leaves a record, save the runtime's short ones, which keep the thread cooperative.
func (w *walker) hasAllManagedFrames(fromManaged bool) bool {
	if fromManaged {
		return w.thread != nil
	}
	return !w.walk.Failing && w.vm.HasAllThreads && (w.thread == nil || !w.thread.Cooperative)
}

// String names a managed site in a walk's reason.
func (s *site) String() string { return cmp.Or(s.frame.Function, "the method at "+s.Start.String()) }
