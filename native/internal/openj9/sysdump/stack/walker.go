// Package stack walks the Java stacks in an OpenJ9 dump: interpreted, native,
// call-in and compiled frames. It trusts nothing that it reads, and says why a walk ended.
package stack

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/assemble"
	"github.com/triage/triage/native/internal/core"
	"github.com/triage/triage/native/internal/openj9/sysdump/blob"
	"github.com/triage/triage/native/internal/openj9/sysdump/j9vm"
	"github.com/triage/triage/native/internal/openj9/sysdump/jit"
	"github.com/triage/triage/native/internal/openj9/sysdump/methods"
)

// frameRoom keeps a walk within assemble.MaxFrames, whatever its last machine frame has inlined.
const frameRoom = 2 * jit.MaxInlineDepth

var errUnsupported = errors.New("a call that compiled code has yet to resolve cannot be walked on this processor")

// A Trace is the outcome of one walk.
type Trace struct {
	// Frames is innermost first. Equal frames are shared, and must not be changed.
	Frames []*native.Frame
	Result native.StackWalkResult
	Reason string
	// BadJITReturn says that a return address led neither to compiled code nor to the interpreter.
	BadJITReturn bool
	// Missing says that the walk stopped at memory that the dump lacks.
	Missing bool
}

// A Walker walks the stacks of one VM.
type Walker struct {
	layout
	ctx     context.Context
	vm      *j9vm.VM
	methods *methods.Table
	jit     *jit.Index

	thread, continuation                     source
	threadEntry, ownState, continuationEntry blob.Field
	callInPC, placeholderPC                  j9vm.Address
	callInFrame, methodTypeFrame             *native.Frame

	places map[place]*resident
	// frames backs all traces, so that a walk allocates next to nothing.
	frames    []*native.Frame
	allowance int
}

// A place is a method and a pc; that is 0 for a native method.
type place struct{ method, pc j9vm.Address }

type resident struct {
	frame  native.Frame
	method *methods.Method
}

// NewWalker returns a walker that gives up, leaving traces unfinished, once ctx is done.
func NewWalker(ctx context.Context, vm *j9vm.VM, table *methods.Table) (*Walker, error) {
	l := vm.Blob.Layout()
	javaVM, thread, continuation := l.Struct("J9JavaVM"), l.Struct("J9VMThread"), l.Struct("J9VMContinuation")
	w := &Walker{
		layout: newLayout(vm, l), ctx: ctx, vm: vm, methods: table, jit: jit.NewIndex(vm, table),
		thread:            newSource(thread.Field, thread),
		threadEntry:       thread.Field("entryLocalStorage"),
		continuation:      newSource(continuation.Optional, continuation),
		ownState:          continuation.Optional("i2jState"),
		continuationEntry: continuation.Optional("oldEntryLocalStorage"),
		callInFrame:       &native.Frame{Function: "JNI call-in frame", Kind: native.KindRuntime, Type: native.FrameTransitionToManaged},
		methodTypeFrame:   stub("MethodType frame"),
		places:            map[place]*resident{},
		allowance:         assemble.MaxWalkedFrames,
	}
	w.callInPC = vm.Follow(vm.JavaVM, javaVM.Field("callInReturnPC"))
	w.placeholderPC = vm.Follow(vm.JavaVM, javaVM.Optional("impdep1PC"))
	return w, vm.Check(l)
}

// A cursor is a walk under way.
type cursor struct {
	*Walker
	// The interpreter's registers. In a special frame pc is its kind, and literals counts pushed bytes.
	sp, pc, literals, a0 j9vm.Address
	// j2iFrame is the bp of the next frame that compiled code called.
	j2iFrame j9vm.Address
	// i2j is the J9I2JState at which the next run of compiled frames ends.
	// entryLink holds the address of the entry that the next call-in goes back to.
	i2j, entryLink j9vm.Address
	// entryErr says why i2j is not known. Interpreted frames can do without it.
	entryErr error
	// record is the next decompilation record.
	record j9vm.Address
	// Frames lie between floor and end, and bp is that of the frame before.
	floor, end, bp j9vm.Address
	badJITReturn   bool
}

// Thread walks the stack that the J9VMThread at an address is running on.
func (w *Walker) Thread(at j9vm.Address) Trace {
	c := cursor{Walker: w}
	c.enter(at + w.threadEntry.Offset)
	return c.walk(at, &w.thread)
}

// Continuation walks the stack that the J9VMContinuation at an address holds.
func (w *Walker) Continuation(at j9vm.Address) Trace {
	c := cursor{Walker: w, i2j: at + w.ownState.Offset, entryLink: at + w.continuationEntry.Offset}
	return c.walk(at, &w.continuation)
}

// enter moves on to the J9VMEntryLocalStorage that link points to.
func (c *cursor) enter(link j9vm.Address) {
	entry := c.vm.Pointer(link)
	c.i2j, c.entryLink = 0, 0
	if c.entryErr = c.vm.TakeError(); entry != 0 {
		c.i2j, c.entryLink = entry+c.entryState.Offset, entry+c.olderEntry.Offset
	}
}

func (c *cursor) walk(at j9vm.Address, from *source) Trace {
	// A new block costs less than the copying that growth would bring.
	const block = 16 << 10
	if c.frames = c.frames[len(c.frames):]; cap(c.frames) < block/16 {
		c.frames = make([]*native.Frame, 0, block)
	}
	err := c.start(at, from)
	for err == nil && c.pc != c.endOfStack {
		err = c.step()
	}
	if err == nil && c.sp != c.end {
		err = fmt.Errorf("the frames stop at %v, but the stack ends at %v", c.sp, c.end)
	}

	t := Trace{Frames: c.frames, BadJITReturn: c.badJITReturn, Missing: core.IsMissing(err)}
	switch {
	case err == nil:
		return t
	case assemble.IsFrameLimit(err):
		t.Result, t.Reason = native.ResultNoMemory, err.Error()
	case t.Missing || errors.Is(err, errUnsupported) || errors.Is(err, blob.ErrUndescribed):
		t.Result, t.Reason = native.ResultFrameNotFound, err.Error()
	case c.inBlankPage():
		t.Result, t.Reason = native.ResultStackCorrupt, err.Error()+"; a whole page of the stack is zeros, so it may instead be missing from the dump"
	default:
		t.Result, t.Reason = native.ResultStackCorrupt, err.Error()
	}
	return t
}

func (c *cursor) start(at j9vm.Address, from *source) error {
	vm := c.vm
	c.sp, c.pc, c.literals, c.a0 = vm.Follow(at, from.sp), vm.Follow(at, from.pc), vm.Follow(at, from.literals), vm.Follow(at, from.a0)
	c.j2iFrame, c.record = vm.Follow(at, from.j2i), vm.Follow(at, from.records)
	stack := vm.Follow(at, from.stack)
	if err := vm.TakeError(); err != nil || stack == 0 && c.pc == c.endOfStack {
		c.end = c.sp
		return err
	}
	// The stack's size leaves out a reserve that sound threads do run in, so the floor is the header.
	c.floor, c.end = stack+c.stackHeader, vm.Follow(stack, c.stackEnd)
	if err := vm.TakeError(); err != nil {
		// Two pointers that agree are not wild.
		const nearby = 1 << 30
		if stack != 0 && c.sp-stack < nearby {
			err = asMissing(err)
		}
		return fmt.Errorf("the stack at %v cannot be read: %w", stack, err)
	}
	if c.sp < c.floor || c.sp > c.end {
		return fmt.Errorf("the stack pointer %v is outside the stack, %v to %v", c.sp, c.floor, c.end)
	}
	return nil
}

// asMissing restates a failed read of an address that is known to be good.
func asMissing(err error) error {
	if read, ok := errors.AsType[*core.ReadError](err); ok && read.Cause == core.Unmapped {
		read.Cause = core.Omitted
	}
	return err
}

// stackError returns the failure of any read of the stack since the last check.
func (c *cursor) stackError() error {
	if !c.vm.Failed() {
		return nil
	}
	return fmt.Errorf("the stack cannot be read: %w", asMissing(c.vm.TakeError()))
}

// inBlankPage reports whether the walk broke down in a page of zeros, which is
// how some tools write a page that they could not read.
func (c *cursor) inBlankPage() bool {
	var page [core.PageSize]byte
	for _, at := range [...]j9vm.Address{c.bp, c.bp - 2*c.vm.Slot} {
		c.vm.Read(at&^(core.PageSize-1), page[:])
		if c.vm.TakeError() == nil && c.bp != 0 && bytes.Count(page[:], []byte{0}) == len(page) {
			return true
		}
	}
	return false
}

// claim takes bp as the next frame's, if a frame with room below it can lie there.
func (c *cursor) claim(bp, room j9vm.Address) error {
	switch {
	case bp < c.floor+room || bp >= c.end:
		return fmt.Errorf("the next frame would be at %v, outside the stack, %v to %v", bp, c.floor, c.end)
	case bp&(c.vm.Slot-1) != 0:
		return fmt.Errorf("the next frame would be at %v, which is not aligned", bp)
	case bp <= c.bp:
		return fmt.Errorf("the stack loops: the frame at %v leads back to %v", c.bp, bp)
	case c.allowance <= 0:
		return assemble.ErrTooManyWalked
	case len(c.frames) >= assemble.MaxFrames-frameRoom:
		return assemble.ErrTooManyFrames
	}
	c.bp = bp
	if c.allowance--; c.allowance%1024 == 0 {
		return c.ctx.Err()
	}
	return nil
}
