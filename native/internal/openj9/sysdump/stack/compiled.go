package stack

import (
	"errors"
	"fmt"

	"github.com/triage/triage/native/internal/core"
	"github.com/triage/triage/native/internal/openj9/sysdump/j9vm"
	"github.com/triage/triage/native/internal/openj9/sysdump/jit"
)

// A caller is the compiled frame that a walk comes to next.
type caller struct {
	// sp is the low end of the frame, and pcAt the slot that holds the address in its code.
	sp, pcAt j9vm.Address
	// args counts the slots that it pushed for the frame before.
	args   j9vm.Address
	effect resolveEffect
}

// compiledFrames walks from a frame that compiled code called, whose flags are
// given, down to the interpreted frame that called that code.
func (c *cursor) compiledFrames(flags uint64) error {
	next, err := c.transition(flags)
	for err == nil {
		var site *jit.Site
		var pc j9vm.Address
		if site, pc, err = c.siteOf(next); err != nil {
			break
		}
		if site == nil {
			return c.resumeInterpreter(pc, next)
		}
		next, err = c.compiledFrame(site, next)
	}
	return err
}

// transition finds the compiled caller of the frame at bp.
func (c *cursor) transition(flags uint64) (caller, error) {
	vm := c.vm
	next := caller{sp: vm.Pointer(c.bp) &^ c.tags, pcAt: c.bp + c.savedLiterals}
	switch {
	case flags&c.isResolve != 0:
		kind, known := c.resolveKinds[flags&c.resolveKindMask]
		if !known {
			return next, errors.Join(fmt.Errorf("the resolve frame at %v has the unknown flags %#x", c.bp, flags), c.stackError())
		}
		c.frames = append(c.frames, kind.frame)
		next.pcAt, next.effect = c.bp+c.resolveReturn, kind.effect
		next.sp += kind.pushed * vm.Slot
		if c.helpersUseStack {
			next.sp += vm.Pointer(c.bp+c.resolveParameters) * vm.Slot
		}
		if kind.effect == pendingCall && c.calleePopsArguments {
			return next, errors.Join(errUnsupported, c.stackError())
		}
	case flags&c.isCallOut != 0:
		next.sp = c.bp + vm.Slot
	case flags&c.isJ2I != 0:
		next.pcAt = c.bp + c.j2iReturn
		c.i2j, c.j2iFrame = c.bp+c.j2iState, vm.Pointer(c.bp+c.j2iPrevious)
	case c.calleePopsArguments:
		next.sp = c.a0 + vm.Slot
	}
	return next, c.stackError()
}

// siteOf returns the caller's return address and, if that is in compiled code, its site.
func (c *cursor) siteOf(next caller) (*jit.Site, j9vm.Address, error) {
	vm := c.vm
	pc := vm.Pointer(next.pcAt)
	if err := c.stackError(); err != nil {
		return nil, 0, err
	}
	site, err := c.lookUp(pc, next.effect)
	if site != nil || err != nil || c.record == 0 {
		return site, pc, err
	}
	// A frame that is to be decompiled returns to the decompiler, and a record keeps the true address.
	if vm.Follow(c.record, c.recordPCAddress) == next.pcAt {
		pc, c.record = vm.Follow(c.record, c.recordPC), vm.Follow(c.record, c.nextRecord)
	}
	if err := vm.TakeError(); err != nil {
		return nil, 0, fmt.Errorf("a decompilation record cannot be read: %w", err)
	}
	site, err = c.lookUp(pc, next.effect)
	return site, pc, err
}

func (c *cursor) lookUp(pc j9vm.Address, effect resolveEffect) (*jit.Site, error) {
	if effect == atHandler {
		pc++
	}
	if c.vm.Arch == "s390" {
		// The top bit is the addressing mode.
		pc &= 1<<31 - 1
	}
	return c.jit.Site(pc)
}

func (c *cursor) compiledFrame(site *jit.Site, this caller) (caller, error) {
	slot := c.vm.Slot
	bp := this.sp
	if this.effect != unbuiltFrame {
		bp += site.FrameSlots * slot
	}
	if err := c.claim(bp, 0); err != nil {
		return this, err
	}
	if this.effect != unbuiltFrame && this.effect != unenteredFrame {
		for i := range site.Frames {
			c.frames = append(c.frames, &site.Frames[i])
		}
		c.allowance -= len(site.Frames) - 1
	}
	if c.calleePopsArguments {
		return caller{sp: bp + (1+site.ArgSlots)*slot, pcAt: bp}, nil
	}
	return caller{sp: bp + slot, pcAt: bp, args: site.ArgSlots}, nil
}

// resumeInterpreter goes on from the state that the interpreter saved when it called compiled code.
func (c *cursor) resumeInterpreter(returnAddress j9vm.Address, last caller) error {
	vm := c.vm
	returns, tableErr := c.jit.ReturnsToInterpreter(returnAddress)
	if tableErr == nil && !returns {
		// The VM's own walker would go on from the saved state, and lose frames without a word.
		c.badJITReturn = true
		return fmt.Errorf("Invalid JIT return address %v in the stack slot at %v", returnAddress, last.pcAt) //nolint:staticcheck // The VM's own words.
	}
	if c.i2j == 0 {
		if c.entryErr != nil {
			return fmt.Errorf("the interpreter's saved state cannot be found: %w", c.entryErr)
		}
		return fmt.Errorf("the compiled frame at %v returns to an interpreter that never called it", c.bp)
	}
	c.sp, c.a0 = vm.Follow(c.i2j, c.returnSP)&^c.tags, vm.Follow(c.i2j, c.returnA0)
	c.literals, c.pc = vm.Follow(c.i2j, c.returnMethod), vm.Follow(c.i2j, c.returnPC)
	if err := vm.TakeError(); err != nil {
		return fmt.Errorf("the interpreter's saved state cannot be read: %w", err)
	}
	// With the table missing, it is proof enough that the two frames meet, give or take a slot of alignment.
	if meet := c.sp-(last.sp+last.args*vm.Slot) <= vm.Slot; meet && core.IsMissing(tableErr) {
		return nil
	}
	return tableErr
}
