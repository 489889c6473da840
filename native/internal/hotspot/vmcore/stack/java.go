package stack

import (
	"fmt"
	"strings"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/core"
	"github.com/triage/triage/native/internal/core/unwind"
	"github.com/triage/triage/native/internal/hotspot/vmcore/code"
)

// Slots of a frame, as distances below its frame pointer. The VM's tables lack most of them.
const (
	senderSlot  = 1 * word
	methodSlot  = 3 * word
	wrapperSlot = 6 * word
	localsSlot  = 7 * word
)

// A frame is the place of one machine frame. The zero value is the thread's base.
type frame struct {
	pc, sp, fp Address
	// own is the stack pointer as the frame left it, before an interpreted callee extended it.
	own Address
	// loose says that pc need not be a call that the compiler recorded.
	loose bool
	// bytecode is the interpreter's register, which can be newer than the frame's copy.
	bytecode Address
}

// anchor reads a JavaFrameAnchor. With no pc, the frame is that of the last call's return address.
func (c *cursor) anchor(at Address) frame {
	vm := c.vm
	f := frame{sp: vm.Follow(at, c.anchorSP), fp: vm.Follow(at, c.anchorFP), pc: vm.Follow(at, c.anchorPC), loose: true}
	f.own = f.sp
	if f.pc == 0 && c.holds(f.sp-word) {
		f.pc = vm.Pointer(f.sp - word)
	}
	return f
}

// holds reports whether an address is a slot of the thread's stack.
func (c *cursor) holds(at Address) bool { return at >= c.Low && at < c.High && at%word == 0 }

// java adds the frames from f to the thread's base.
func (c *cursor) java(f frame) error {
	for below := Address(0); ; c.steps++ {
		switch {
		case !c.holds(f.sp) || !c.holds(f.own):
			return c.misplaced(f.sp, f.own)
		case f.sp <= below:
			return fmt.Errorf("the stack loops: the frame at %v leads back to %v", below, f.sp)
		}
		if err := c.spend(); err != nil {
			return err
		}
		below = f.sp
		var err error
		switch {
		case f.pc == c.callStubReturn:
			f, err = c.callStub(f)
		case c.cache.Interprets(f.pc):
			f, err = c.interpreted(f)
		default:
			f, err = c.generated(f)
		}
		if c.vm.Failed() {
			return fmt.Errorf("the stack cannot be read: %w", c.vm.TakeError())
		}
		if err != nil || f == (frame{}) {
			return err
		}
	}
}

// misplaced is the error for the first of the addresses that is no slot of the stack.
func (c *cursor) misplaced(at, other Address) error {
	if c.holds(at) {
		at = other
	}
	if at >= c.Low && at < c.High {
		return fmt.Errorf("the next frame would be at %v, which is not aligned", at)
	}
	return fmt.Errorf("the next frame would be at %v, outside the stack, %v to %v", at, c.Low, c.High)
}

func (c *cursor) checkFramePointer(f frame) error {
	switch {
	case !c.holds(f.fp):
		return c.misplaced(f.fp, f.fp)
	case f.fp <= f.sp:
		return fmt.Errorf("the stack loops: the frame at %v leads back to %v", f.sp, f.fp)
	}
	return nil
}

func (c *cursor) interpreted(f frame) (frame, error) {
	if err := c.checkFramePointer(f); err != nil {
		return f, err
	}
	if err := c.addInterpreted(f.fp, f.bytecode); err != nil {
		return f, err
	}
	vm := c.vm
	return frame{pc: vm.Pointer(f.fp + word), fp: vm.Pointer(f.fp), sp: f.fp + 2*word, own: vm.Pointer(f.fp - senderSlot)}, nil
}

// A place is a method and a pointer into its bytecode.
type place struct{ method, bytecode Address }

func (c *cursor) addInterpreted(fp, register Address) error {
	p := place{c.vm.Pointer(fp - methodSlot), c.vm.Pointer(fp - c.bytecodeSlot)}
	if known := c.places[p]; known != nil && register == 0 {
		c.Frames = append(c.Frames, *known)
		return nil
	}
	m, err := c.methods.At(p.method)
	if err != nil {
		return err
	}
	if register-m.Code < Address(m.Size) {
		p.bytecode = register
	}
	pc := p.bytecode - m.Code
	if c.bytecodeSlot == localsSlot && p.bytecode < Address(m.Size) {
		// Such an old VM keeps an offset there during a full collection.
		pc = p.bytecode
	}
	if !m.Native && pc >= Address(m.Size) {
		return fmt.Errorf("the bytecode pointer %v is outside its method, %s", p.bytecode, m.Name())
	}
	f := m.Frame(int(pc))
	c.places[p], c.Frames = &f, append(c.Frames, f)
	return nil
}

// A site is an address in generated code other than the interpreter.
type site struct {
	*code.Blob
	frames []native.Frame
	// isCall says that a frame can rest here.
	isCall bool
}

func (w *Walker) site(pc Address) (*site, error) {
	if s := w.sites[pc]; s != nil {
		return s, nil
	}
	blob, err := w.cache.BlobAt(pc)
	if err != nil {
		return nil, err
	}
	s := &site{Blob: blob, frames: []native.Frame{w.stubFrame(blob, pc)}, isCall: true}
	if blob.Kind == code.Compiled {
		if s.frames, s.isCall, err = w.cache.Frames(blob, pc); err != nil {
			return nil, err
		}
	}
	w.sites[pc] = s
	return s, nil
}

func (w *Walker) stubFrame(b *code.Blob, pc Address) native.Frame {
	name := w.cache.StubName(b, pc)
	f := native.Frame{Function: name, Method: name, Address: pc, Kind: native.KindRuntime, Type: native.FrameUnknownStub}
	switch {
	case b.Kind == code.Upcall:
		f.Type = native.FrameTransitionToManaged
	case strings.Contains(b.Name, "invoker"):
		f.Type = native.FrameTransitionToUnmanaged
	}
	return f
}

// addGenerated adds the frames of a compiled method or a stub. It adds none for the barrier of a continuation.
func (c *cursor) addGenerated(f frame) (*site, error) {
	s, err := c.site(f.pc)
	if err == nil && s.Kind == code.Compiled && !s.Method.Native && s.Deoptimizes(f.pc) {
		deoptimized := s.Blob
		f.pc = c.vm.Pointer(f.own + s.OriginalPC)
		if s, err = c.site(f.pc); err == nil && s.Blob != deoptimized {
			err = fmt.Errorf("a deoptimized frame of %s has its pc, %v, in other code", deoptimized.Method.Name(), f.pc)
		}
	}
	switch {
	case err != nil || s.Kind == code.Continuations:
	case !s.isCall && !f.loose:
		err = fmt.Errorf("the return address %v follows no call in %s", f.pc, s.Method.Name())
	case s.FrameSize == 0 && s.Kind != code.Upcall:
		err = fmt.Errorf("the return address %v is in %q, which has no frame", f.pc, s.Name)
	default:
		c.Frames = append(c.Frames, s.frames...)
		c.allowance -= len(s.frames) - 1
	}
	return s, err
}

func (c *cursor) generated(f frame) (frame, error) {
	s, err := c.addGenerated(f)
	switch {
	case err != nil:
		return f, err
	case s.Kind == code.Continuations:
		return c.barrier(f)
	case s.Kind == code.Upcall:
		return c.leaveJava(f, f.own+c.cache.AnchorOffset(s.Blob), c.foreignCaller(f.fp))
	case s.Kind == code.Compiled && s.Method.Native && s.Method.Name() == enterSpecial:
		c.endContinuation()
	}
	caller := c.callerAt(f.own + s.FrameSize)
	// A compiler records no call to a stub that cannot stop the thread, nor the place where an exception was thrown.
	caller.loose = s.Kind != code.Compiled
	return caller, nil
}

// callerAt returns the frame whose stack pointer is sp, below which its callee has saved the return address and the frame pointer.
func (c *cursor) callerAt(sp Address) frame {
	if !c.holds(sp) {
		return frame{sp: sp, own: sp}
	}
	return frame{pc: c.vm.Pointer(sp - word), fp: c.vm.Pointer(sp - 2*word), sp: sp, own: sp}
}

// foreignCaller returns the C frame that called the stub whose frame pointer is fp.
func (c *cursor) foreignCaller(fp Address) unwind.Cursor {
	return unwind.Resume(c.vm.Pointer(fp+word), fp+2*word, c.vm.Pointer(fp))
}

// callStub passes the frame through which C code called Java.
func (c *cursor) callStub(f frame) (frame, error) {
	if err := c.checkFramePointer(f); err != nil {
		return f, err
	}
	vm := c.vm
	// The JavaCallWrapper lies in the C caller's frame, and names its thread four words before the anchor.
	anchor := vm.Pointer(f.fp-wrapperSlot) + c.wrapperAnchor
	if anchor <= f.fp || !c.holds(anchor) || vm.Pointer(anchor-4*word) != c.Java {
		return f, fmt.Errorf("the call stub's frame at %v has lost its record of the call", f.fp)
	}
	const name = "StubRoutines::call_stub"
	c.Frames = append(c.Frames, native.Frame{Function: name, Method: name, Address: f.pc, Kind: native.KindRuntime, Type: native.FrameTransitionToManaged})
	caller := c.foreignCaller(f.fp)
	for i, register := range [...]int{core.RBX, core.R12, core.R13, core.R14, core.R15} {
		caller.Registers[register] = vm.Pointer(f.fp - wrapperSlot - Address(i+1)*word)
	}
	return c.leaveJava(f, anchor, caller)
}

// leaveJava adds the C frames that called Java, and returns the Java frame before those, if there is one.
func (c *cursor) leaveJava(f frame, anchor Address, caller unwind.Cursor) (frame, error) {
	if err := c.checkFramePointer(f); err != nil || c.vm.Failed() {
		return f, err
	}
	c.foreign(&caller)
	if older := c.anchor(anchor); older.sp != 0 {
		return older, nil
	}
	return frame{}, nil
}
