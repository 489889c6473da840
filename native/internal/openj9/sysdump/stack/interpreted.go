package stack

import (
	"fmt"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/openj9/sysdump/j9vm"
	"github.com/triage/triage/native/internal/openj9/sysdump/methods"
)

// step walks one of the interpreter's frames, and any compiled frames that called it.
func (c *cursor) step() error {
	var flags uint64
	var err error
	switch {
	case c.pc <= c.maxSpecial:
		flags, err = c.specialFrame()
	case isAt(c.pc, c.callInPC):
		flags, err = c.callInStep()
	default:
		flags, err = c.bytecodeFrame()
	}
	if err != nil {
		return err
	}
	if flags&c.fromCompiled != 0 {
		return c.compiledFrames(flags)
	}
	c.sp = c.a0 + c.vm.Slot
	c.literals, c.pc, c.a0 = c.vm.Pointer(c.bp+c.savedLiterals), c.vm.Pointer(c.bp+c.savedPC), c.vm.Pointer(c.bp)&^c.tags
	return c.stackError()
}

// isAt reports whether pc is at one of the VM's own scraps of bytecode, before or after its call.
func isAt(pc, scrap j9vm.Address) bool {
	const callLength = 3
	return scrap != 0 && (pc == scrap || pc == scrap+callLength)
}

// open claims a frame that has flags, and returns them.
func (c *cursor) open(bp j9vm.Address, shape frameShape) (uint64, error) {
	if err := c.claim(bp, shape.toBP); err != nil {
		return 0, err
	}
	flags := uint64(c.vm.Pointer(bp + shape.flags))
	return flags, c.stackError()
}

// show lists the frame at bp, unless the VM has tagged it as not there: a method
// that has not begun, or a native method that also has a compiled frame.
func (c *cursor) show(f *native.Frame) {
	if c.vm.Pointer(c.bp)&c.invisibleTag == 0 {
		c.frames = append(c.frames, f)
	}
}

func (c *cursor) specialFrame() (uint64, error) {
	start := c.sp + c.literals
	switch c.pc {
	case c.generic:
		return c.open(start+c.special.toBP, c.special)
	case c.jitResolve:
		return c.open(start+c.resolve.toBP, c.resolve)
	case c.methodType:
		flags, err := c.open(start+c.ofType.toBP, c.ofType)
		if err == nil {
			c.frames = append(c.frames, c.methodTypeFrame)
		}
		return flags, err
	case c.method, c.nativeMethod, c.jniMethod, c.jitCallOut:
		return c.methodFrame(start + c.ofMethod.toBP)
	}
	return 0, fmt.Errorf("the frame at %v is of the unknown kind %d", c.sp, c.pc)
}

func (c *cursor) methodFrame(bp j9vm.Address) (uint64, error) {
	flags, err := c.open(bp, c.ofMethod)
	if err != nil {
		return 0, err
	}
	// The frames at the bottom of a stack and around the VM's callbacks have no method.
	method := c.vm.Pointer(bp + c.frameMethod)
	if err := c.stackError(); err != nil || method == 0 {
		return flags, err
	}
	r, err := c.residentOf(place{method: method})
	if err != nil {
		return 0, err
	}
	c.show(&r.frame)
	return flags, c.stackError()
}

func (c *cursor) callInStep() (uint64, error) {
	flags, err := c.open(c.a0, c.callIn)
	if err != nil {
		return 0, err
	}
	c.frames = append(c.frames, c.callInFrame)
	if c.entryLink != 0 {
		c.enter(c.entryLink)
	}
	return flags, nil
}

func (c *cursor) bytecodeFrame() (uint64, error) {
	if c.literals == 0 {
		// Compiled code that calls a method handle leaves a frame with no method.
		if c.a0 != c.j2iFrame {
			return 0, fmt.Errorf("the frame at %v has the pc %v, but no method", c.sp, c.pc)
		}
		return c.open(c.a0, c.j2i)
	}
	r, err := c.residentOf(place{c.literals, c.pc})
	if err != nil {
		return 0, err
	}
	var flags uint64
	bp, before := c.a0-r.method.LocalSlots*c.vm.Slot, c.bp
	if bp == c.j2iFrame {
		flags, err = c.open(bp, c.j2i)
	} else {
		err = c.claim(bp, c.plain.toBP)
	}
	if c.bp == before {
		return 0, err
	}
	c.show(&r.frame)
	if err != nil {
		return 0, err
	}
	return flags, c.stackError()
}

func (c *cursor) residentOf(p place) (*resident, error) {
	if r := c.places[p]; r != nil {
		return r, nil
	}
	m, err := c.methods.Method(p.method)
	if err != nil {
		return nil, err
	}
	offset := methods.NoPC
	switch {
	case p.pc == 0 || isAt(p.pc, c.placeholderPC):
	case p.pc-m.Code > m.CodeSize:
		return nil, fmt.Errorf("the pc %v is outside its method, %s", p.pc, m.Name())
	default:
		offset = int(p.pc - m.Code)
	}
	r := &resident{frame: c.methods.Frame(m, offset), method: m}
	c.places[p] = r
	return r, nil
}
