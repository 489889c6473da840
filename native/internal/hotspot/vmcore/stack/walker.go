// Package stack walks the stacks of a HotSpot VM on x86-64. It trusts nothing that it reads, and says why a walk ended.
//
// walker.go joins a thread's C and Java frames, java.go steps through the latter, running.go finds
// the first of them for a thread that was in Java code, and chunk.go reads those that are in the heap.
package stack

import (
	"context"
	"slices"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/assemble"
	"github.com/triage/triage/native/internal/core"
	"github.com/triage/triage/native/internal/core/unwind"
	"github.com/triage/triage/native/internal/hotspot/vmcore/code"
	"github.com/triage/triage/native/internal/hotspot/vmcore/heap"
	"github.com/triage/triage/native/internal/hotspot/vmcore/vmstructs"
)

// An Address is a place in the dumped process.
type Address = vmstructs.Address

const word = vmstructs.Word

// A Thread says where to walk. The zero value of a field is "not known".
type Thread struct {
	// Registers is where the thread stopped, or faulted.
	Registers *unwind.Cursor
	// Java is its JavaThread, whose stack goes from Low up to High.
	Java, Low, High Address
	// InJava says that its state is that of running Java code, and Busy that it may have been changing its frames.
	InJava, Busy bool
	Failing      bool
	// Continuation is the object that holds the older frames of a mounted virtual thread.
	Continuation Address
}

// An Outcome is how a walk ended.
type Outcome struct {
	Result native.StackWalkResult
	Reason string
}

// note keeps the worst outcome, and of equal ones the first.
func (o *Outcome) note(result native.StackWalkResult, reason string) {
	severity := []native.StackWalkResult{native.ResultNone, native.ResultFrameNotFound, native.ResultNoMemory, native.ResultStackCorrupt}
	if o.Reason == "" || slices.Index(severity, result) > slices.Index(severity, o.Result) {
		*o = Outcome{result, reason}
	}
}

// A Trace is one walk. Its frames last until the next.
type Trace struct {
	Frames []native.Frame
	Outcome
	// Mounted is how many of the frames are a continuation's, and MountedOutcome how that part ended.
	Mounted        int
	MountedOutcome Outcome
}

// A Walker walks the stacks of one VM.
type Walker struct {
	// Unwinder knows this VM's generated code.
	Unwinder *unwind.Unwinder

	ctx     context.Context
	vm      *vmstructs.VM
	heap    *heap.Heap
	methods *code.Methods
	cache   *code.Cache

	threadAnchor, wrapperAnchor  Address
	anchorSP, anchorPC, anchorFP vmstructs.Field
	callStubReturn               Address
	// bytecodeSlot is how far below its frame pointer an interpreted frame has its bytecode pointer.
	bytecodeSlot Address

	places map[place]*native.Frame
	sites  map[Address]*site
	// frames backs all traces.
	frames    []native.Frame
	allowance int
}

// NewWalker returns a walker that gives up, leaving traces unfinished, once ctx is done.
func NewWalker(ctx context.Context, vm *vmstructs.VM, objects *heap.Heap, methods *code.Methods) *Walker {
	w := &Walker{
		ctx: ctx, vm: vm, heap: objects, methods: methods, cache: code.NewCache(vm, methods),
		threadAnchor: vm.Field("JavaThread::_anchor").Offset, wrapperAnchor: vm.Field("JavaCallWrapper::_anchor").Offset,
		anchorSP: vm.Field("JavaFrameAnchor::_last_Java_sp"), anchorPC: vm.Field("JavaFrameAnchor::_last_Java_pc"),
		anchorFP:       vm.Field("JavaFrameAnchor::_last_Java_fp"),
		callStubReturn: vm.Follow(0, vm.Field("StubRoutines::_call_stub_return_address")),
		bytecodeSlot:   8 * word,
		places:         map[place]*native.Frame{}, sites: map[Address]*site{}, allowance: assemble.MaxWalkedFrames,
	}
	// The slot for the class's mirror came with the segmented code cache.
	if vm.Has("CodeCache::_heap") {
		w.bytecodeSlot = 7 * word
	}
	w.Unwinder = unwind.Beside(vm.Memory, w.cache.Contains)
	return w
}

// IsGenerated reports whether an address is in code that the VM made.
func (w *Walker) IsGenerated(pc Address) bool { return w.cache.Contains(pc) }

// A cursor is a walk under way.
type cursor struct {
	*Walker
	*Thread
	Trace
	// steps counts the Java frames that have been passed on the stack.
	steps int
}

func (w *Walker) begin(t *Thread) cursor {
	return cursor{Walker: w, Thread: t, Trace: Trace{Frames: w.frames[:0]}}
}

// finish drops what the last machine frame has inlined past the limit.
func (c *cursor) finish() Trace {
	c.frames = c.Frames
	c.Frames = c.Frames[:min(len(c.Frames), assemble.MaxFrames)]
	c.Mounted = min(c.Mounted, len(c.Frames))
	return c.Trace
}

// Walk follows a thread's stack from its registers to its base.
func (w *Walker) Walk(t *Thread) Trace {
	c := w.begin(t)
	var top unwind.Cursor
	var stop unwind.Stop
	if t.Registers != nil {
		top = *t.Registers
		stop = c.foreign(&top)
	}
	var anchor frame
	if t.Java != 0 {
		anchor = c.anchor(t.Java + w.threadAnchor)
	}
	switch err := w.vm.TakeError(); {
	case err != nil:
		c.note(native.ResultFrameNotFound, "the thread cannot be read: "+err.Error())
	case anchor.sp != 0:
		if stop.Why == unwind.Managed && top.Exact && top.SP() < anchor.sp {
			c.passStub(top)
		}
		c.fromAnchor(anchor, &top)
	case t.Java != 0 && t.Registers != nil && (stop.Why == unwind.Managed || t.InJava && stop.Why != unwind.End):
		c.fromRegisters(&top)
	case t.InJava && t.Registers == nil:
		c.note(native.ResultFrameNotFound, "the thread was running, and its registers are not in the core")
	case stop.Why == unwind.Managed:
		c.note(native.ResultFrameNotFound, "the thread is in Java code, but not in the VM's list of threads")
	}
	return c.finish()
}

// foreign adds C frames. Where they meet a limit or have no rules, the Java frames are still whole, so only the reason says so.
func (c *cursor) foreign(at *unwind.Cursor) unwind.Stop {
	if err := c.spend(); err != nil {
		c.end(err)
		return unwind.Stop{Why: unwind.Missing}
	}
	before := len(c.Frames)
	var stop unwind.Stop
	c.Frames, stop = c.Unwinder.Walk(c.Frames, at)
	c.allowance -= len(c.Frames) - before
	switch {
	case stop.Why == unwind.Corrupt && at.Exact && !c.Failing:
		// Hand-written assembly often has rules that are right only at its calls.
		c.note(native.ResultNone, "the thread was running, and its C frames cannot be followed: "+stop.Reason)
	case stop.Why == unwind.NoRules, stop.Why == unwind.Missing && c.Java != 0 && c.isStored(at.SP()):
		c.note(native.ResultNone, stop.Reason)
	case stop.Reason != "":
		c.note(stop.Result(), stop.Reason)
	}
	return stop
}

// passStub adds a stub that C code has called, such as one that copies memory, and those C frames.
func (c *cursor) passStub(top unwind.Cursor) {
	s, err := c.site(top.PC())
	if err != nil || s.FrameSize != 0 || c.cache.Interprets(top.PC()) {
		return
	}
	c.Frames = append(c.Frames, s.frames...)
	if fp := top.FP(); c.holds(fp) {
		caller := top
		caller.Exact = false
		caller.Registers[core.RIP], caller.Registers[core.RSP], caller.Registers[core.RBP] = c.vm.Pointer(fp+word), fp+2*word, c.vm.Pointer(fp)
		// The stub may not have made its frame yet, so a wrong turn here is no damage.
		if frames, stop := c.Unwinder.Walk(c.Frames, &caller); c.vm.TakeError() == nil && stop.Why == unwind.Managed {
			c.Frames = frames
		}
	}
}

func (c *cursor) isStored(at Address) bool {
	c.vm.Pointer(at)
	return c.vm.TakeError() == nil
}

// fromAnchor walks from the frame that the thread saved as it left Java code.
func (c *cursor) fromAnchor(anchor frame, top *unwind.Cursor) {
	start := c.Trace
	err := c.java(anchor)
	switch {
	case err == nil || !c.Busy || c.Failing && !c.InJava || !isDamage(err):
		c.end(err)
	case c.InJava && c.Registers != nil && c.cache.Contains(top.PC()):
		// The anchor is set some instructions before it is good.
		c.Trace = start
		c.fromRegisters(top)
	default:
		c.note(native.ResultFrameNotFound, "the thread was running in the VM, which may have been changing its frames: "+err.Error())
	}
}

// end notes the error at which a walk stopped, if any.
func (c *cursor) end(err error) {
	switch {
	case err == nil:
	case isDamage(err):
		c.note(native.ResultStackCorrupt, err.Error())
	case core.IsMissing(err):
		c.note(native.ResultFrameNotFound, err.Error())
	default:
		c.note(native.ResultNoMemory, err.Error())
	}
}

func isDamage(err error) bool {
	return !core.IsMissing(err) && !assemble.IsFrameLimit(err)
}

// spend allows one more machine frame.
func (c *cursor) spend() error {
	if c.allowance--; c.allowance%1024 == 0 && c.ctx.Err() != nil {
		c.allowance = -1
	}
	switch {
	case c.allowance < 0:
		return assemble.ErrTooManyWalked
	case len(c.Frames) >= assemble.MaxFrames:
		return assemble.ErrTooManyFrames
	}
	return nil
}
