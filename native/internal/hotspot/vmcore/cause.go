package vmcore

import (
	"cmp"
	"slices"
	"strings"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/assemble"
	"github.com/triage/triage/native/internal/cframe"
	"github.com/triage/triage/native/internal/core"
	"github.com/triage/triage/native/internal/core/unwind"
)

// A cause is the failure that a core was written for.
type cause struct {
	unwind.Fault
	osID int
	// javaThread and its state are set as the thread is walked.
	javaThread Address
	state      int
}

// faultOf returns the failure of the thread that the core's signal went to. The VM
// aborts when it has written its log, so the true signal is in a frame of the stack.
func faultOf(t core.Thread, unwinder *unwind.Unwinder) (f unwind.Fault, failed bool) {
	if !t.Signal.IsCrash() {
		return f, false
	}
	if f, found := unwinder.Fault(unwind.At(t)); found && !t.Signal.IsSentAbort() {
		return f, true
	}
	return unwind.Fault{Signal: t.Signal, Cursor: unwind.At(t)}, !t.Signal.IsSentAbort()
}

// findCause returns nil if no thread had failed.
func (r *reader) findCause() *cause {
	vm, unwinder := r.vm, r.walker.Unwinder
	signalled := vm.Signalled()
	if t, found := r.reporter(); found {
		f, faulted := unwinder.Fault(unwind.At(t))
		if !faulted {
			f = r.recordedFault(t)
		}
		return &cause{Fault: f, osID: t.ID}
	}
	f, failed := faultOf(signalled, unwinder)
	// Java code faults as a matter of course, and a debugger can catch it at that.
	isRoutine := vm.ByDebugger() && f.Cursor == unwind.At(signalled) && r.walker.IsGenerated(signalled.PC) && !r.hasOverflowed(f)
	if failed && !isRoutine {
		return &cause{Fault: f, osID: signalled.ID}
	}
	if signalled.Signal.IsSentAbort() {
		r.dump.Message = "the process was sent SIGABRT"
	}
	return nil
}

// reporter returns the thread that was writing the VM's error report.
func (r *reader) reporter() (core.Thread, bool) {
	vm := r.vm
	if at := vm.Follow(0, vm.Optional("VMError::_thread")); at != 0 {
		t, found := r.noteOf(at)
		vm.Report("the thread that reported the error")
		return t, found
	}
	if vm.Signalled().Signal.IsCrash() {
		return core.Thread{}, false
	}
	// That is null for a thread that the VM does not know. If OnError has run gcore,
	// the thread waits for it, which none does in a fault that the VM can handle.
	for _, t := range vm.Threads {
		if isWaiting(t) {
			if _, faulted := r.walker.Unwinder.Fault(unwind.At(t)); faulted {
				return t, true
			}
		}
	}
	return core.Thread{}, false
}

// isWaiting reports whether a thread was in a system call that the kernel would restart.
func isWaiting(t core.Thread) bool {
	const firstRestart, lastRestart = -516, -512
	result := int64(t.Registers[core.RAX])
	return result >= firstRestart && result <= lastRestart
}

// hasOverflowed reports whether a thread's stack ran out.
func (r *reader) hasOverflowed(f unwind.Fault) bool {
	const largestFrame, page = 128 << 10, 4 << 10
	s, sp := f.Signal, f.Cursor.SP()
	if r.wasUndeliverable(f) {
		_, mapped := r.vm.SegmentAt(sp)
		return mapped
	}
	return s.Name() == "SIGSEGV" && s.Code > 0 && s.Address != f.Cursor.PC() && s.Address+largestFrame > sp && s.Address < sp+page
}

// wasUndeliverable reports whether the kernel found no room on the stack for the
// VM's handler. It then kills the process with a SIGSEGV of its own, with no address.
func (r *reader) wasUndeliverable(f unwind.Fault) bool {
	const byKernel = 0x80
	return f.Signal.Name() == "SIGSEGV" && f.Signal.Code == byKernel && f.Cursor == unwind.At(r.vm.Signalled())
}

// blame describes the failure, once its thread has been walked.
func (r *reader) blame(c *cause) {
	d := r.dump
	if c == nil {
		return
	}
	w := &d.Walks[d.Focus()]
	switch {
	case r.readInternalError():
		hideReport(w.Frames)
	case c.Signal.Number == 0 && w.Reason != "":
		// The walk may have stopped short of a signal frame.
		d.Event = native.EventCrash
		hideReport(w.Frames)
	case c.Signal.Number == 0:
		d.Event, d.Message = native.EventAssertion, "the VM stopped at an error of its own; give its JDK with --symbols to see which"
		hideReport(w.Frames)
	default:
		r.describeFault(c, w)
	}
	if c.javaThread != 0 {
		states := map[int]string{r.inNative: "in_native", r.inVM: "in_vm", r.inJava: "in_Java", r.blocked: "blocked"}
		if name := states[c.state]; name != "" {
			assemble.Attr(d, "thread_state", "_thread_"+name)
		}
		r.readCompileTask(c.javaThread, w.Thread)
	}
}

func (r *reader) describeFault(c *cause, w *native.Walk) {
	d := r.dump
	c.Signal.Apply(d)
	if r.wasUndeliverable(c.Fault) {
		d.FaultAddress = ""
	}
	if r.hasOverflowed(c.Fault) {
		d.Symptom = native.SymptomStackOverflow
	}
	if len(w.Frames) == 0 || c.Signal.IsLimit() {
		return
	}
	// After a fault the stack starts where it happened, be that in an agent's own signal handler.
	if cframe.IsSystemLibrary(w.Frames[0].Module) {
		cframe.HideMachinery(w.Frames)
	}
	if top := cmp.Or(w.Top(), &w.Frames[0]); top.Kind == native.KindNative {
		d.Module = top.Module
		// A call through a bad pointer is its caller's fault.
		if top.Module == "" && len(w.Frames) > 1 {
			d.Module = w.Frames[1].Module
		}
	} else if w.Frames[0].Compiled {
		d.CompiledMethod = w.Frames[slices.IndexFunc(w.Frames, func(f native.Frame) bool { return !f.Inlined })].Function
	}
}

// hideReport hides the frames that wrote the error report, in which the VM may have faulted again.
func hideReport(frames []native.Frame) {
	last := 0
	for i := 0; i < len(frames) && frames[i].Kind == native.KindNative; i++ {
		if strings.HasPrefix(frames[i].Function, "VMError::") {
			last = i
		}
	}
	for i := range last {
		frames[i].Hidden = true
	}
	cframe.HideMachinery(frames[last:])
}

// readCompileTask names the method that a compiler's thread was at work on.
func (r *reader) readCompileTask(javaThread Address, name string) {
	vm := r.vm
	compiler, _, isCompiler := strings.Cut(name, " CompilerThread")
	if !isCompiler {
		return
	}
	at := javaThread
	for _, field := range [...]string{"CompilerThread::_env", "ciEnv::_task", "CompileTask::_method"} {
		if at = vm.Follow(at, vm.Optional(field)); at == 0 {
			vm.Report("the compiler's task")
			return
		}
	}
	m, err := r.methods.At(at)
	if err != nil {
		vm.Problem("the compiler's task cannot be read: %v", err)
		return
	}
	r.dump.Compiling = m.Name()
	assemble.Attr(r.dump, "compiler", strings.ToLower(compiler))
}
