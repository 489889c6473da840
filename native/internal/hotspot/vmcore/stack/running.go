package stack

import (
	"bytes"
	"cmp"
	"errors"
	"iter"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/core"
	"github.com/triage/triage/native/internal/core/unwind"
	"github.com/triage/triage/native/internal/hotspot/vmcore/code"
)

const (
	// searchDepth reaches past the vector registers that a collector's barrier saves.
	searchDepth = 512 * word
	maxGuesses  = 64
	// sureSteps is how many frames a wrong guess does not pass by chance.
	sureSteps = 4
)

// A guess is where the walk of a running thread might go on.
type guess struct {
	frame
	// plain marks the guess that is right unless the thread was between two frames.
	plain bool
}

// fromRegisters walks a thread that was in generated code, which has no unwind rules. It
// may have been building or removing a frame, so a guess stands only if it leads to the base.
func (c *cursor) fromRegisters(top *unwind.Cursor) {
	guesses := c.inInterpreter(top)
	if !c.cache.Interprets(top.PC()) {
		guesses = c.inBlob(top, c.addTop(top))
	}
	start, tried := c.Trace, 0
	attempt := func(g guess) error {
		c.Trace, c.steps = start, 0
		g.loose = true
		return c.java(g.frame)
	}
	var plain *guess
	for g := range guesses {
		if !c.cache.Contains(g.pc) || !c.holds(g.own) {
			continue
		}
		err := attempt(g)
		if err == nil || !isDamage(err) && (g.plain || !core.IsMissing(err)) {
			c.end(err)
			if !g.plain {
				c.note(native.ResultNone, "the thread was running, and between two frames, so its top is approximate")
			}
			return
		}
		if g.plain {
			plain = &g
		}
		// Going on could find a frame beyond the damage, and hide it.
		if tried++; tried == maxGuesses || g.plain && c.Failing && c.steps >= sureSteps {
			break
		}
	}

	c.Trace, c.steps = start, 0
	err := errors.New("no return address leads to the stack's base")
	if plain != nil {
		err = attempt(*plain)
	}
	err = cmp.Or(c.vm.TakeError(), err)
	if err == nil || c.steps >= sureSteps {
		c.end(err)
	} else {
		c.note(native.ResultFrameNotFound, "the thread was running, and its frames cannot be found from its registers: "+err.Error())
	}
}

// addTop adds the frames of the code that the thread was in, and returns its blob if it has one.
func (c *cursor) addTop(top *unwind.Cursor) *code.Blob {
	s, err := c.site(top.PC())
	if err != nil {
		return nil
	}
	if s.Kind == code.Compiled && (top.PC() < s.Complete || s.Deoptimizes(top.PC())) {
		f := s.Method.Frame(-1)
		f.Compiled, f.Address = true, top.PC()
		c.Frames = append(c.Frames, f)
		return s.Blob
	}
	c.Frames = append(c.Frames, s.frames...)
	if !s.isCall {
		c.note(native.ResultNone, "the thread was running compiled code, so the line and the inlined methods at its top are approximate")
	}
	return s.Blob
}

func (c *cursor) inInterpreter(top *unwind.Cursor) iter.Seq[guess] {
	return func(yield func(guess) bool) {
		sp, fp := top.SP(), top.FP()
		plain := guess{frame{pc: top.PC(), sp: sp, own: sp, fp: fp, bytecode: top.Registers[core.R13]}, true}
		// While a method's frame is not there, the frame pointer can be that of a much older one.
		_ = c.inRegisters(top, yield) && c.search(top, sp, min(fp, sp+searchDepth), yield) &&
			yield(plain) && c.search(top, max(fp, sp), sp+searchDepth, yield)
	}
}

func (c *cursor) inBlob(top *unwind.Cursor, b *code.Blob) iter.Seq[guess] {
	return func(yield func(guess) bool) {
		sp := top.SP()
		if b == nil || b.Kind != code.Compiled {
			inCallStub := b != nil && b.Start < c.callStubReturn && top.PC() < c.callStubReturn+searchDepth
			_ = c.inRegisters(top, yield) &&
				(!inCallStub || yield(guess{frame: frame{pc: c.callStubReturn, sp: sp, own: sp, fp: top.FP()}})) &&
				c.search(top, sp, sp+searchDepth, yield)
			return
		}
		if top.Exact && (top.PC() < b.Complete || c.isReturning(top.PC())) || b.FrameSize == 0 {
			c.search(top, sp, sp+searchDepth, yield)
			return
		}
		// An intrinsic or a barrier may have pushed registers. Return addresses within the frame are mostly stale.
		end := sp + b.FrameSize
		_ = yield(guess{c.callerAt(end), true}) && c.search(top, end, end+searchDepth, yield) && c.search(top, sp, end, yield)
	}
}

// isReturning reports whether a compiled method has given up its frame: pc is at
// its "pop rbp", or between that and the "ret", where it polls for a safepoint.
func (c *cursor) isReturning(pc Address) bool {
	const pop, ret, longestPoll = 0x5D, 0xC3, 13
	var around [2*longestPoll + 2]byte
	c.vm.Read(pc-longestPoll-1, around[:])
	before, after := around[:longestPoll+1], around[longestPoll+1:]
	return c.vm.TakeError() == nil && (after[0] == pop || after[0] == ret ||
		bytes.IndexByte(before, pop) >= 0 && bytes.IndexByte(after, ret) >= 0 && isPoll(after))
}

// isPoll knows the instructions of a poll: "cmp rsp, [r15+n]" and "ja", or a load from r15 and a "test".
func isPoll(code []byte) bool {
	for _, start := range [...]string{"\x49\x3b", "\x0f\x87", "\x4d\x8b", "\x41\x85", "\x85\x05"} {
		if bytes.HasPrefix(code, []byte(start)) {
			return true
		}
	}
	return false
}

// inRegisters guesses for the interpreter and its adapters, which hold the return address
// in rax as a method begins and in r13 as it ends. It reports whether to go on.
func (c *cursor) inRegisters(top *unwind.Cursor, yield func(guess) bool) bool {
	r, sp := &top.Registers, top.SP()
	for _, f := range [...]frame{{pc: r[core.RAX], own: r[core.R13]}, {pc: r[core.R13], own: r[core.RBX]}} {
		f.sp, f.fp = min(sp, f.own), top.FP()
		if top.Exact && f.own+searchDepth > sp && f.own < sp+searchDepth && !yield(guess{frame: f}) {
			return false
		}
	}
	return true
}

// search takes each word of a part of the stack for the return address. It reports whether to go on.
func (c *cursor) search(top *unwind.Cursor, from, to Address, yield func(guess) bool) bool {
	vm := c.vm
	for at := from &^ (word - 1); at < to && c.holds(at); at += word {
		pc := vm.Pointer(at)
		if vm.Failed() {
			return false
		}
		if !c.cache.Contains(pc) {
			continue
		}
		// The callee may have saved the frame pointer, and an interpreted one may have extended its caller's frame.
		sp, saved, extended := at+word, vm.Pointer(at-word), top.Registers[core.R13]
		if at == top.FP()+word && at-2*word >= top.SP() && c.cache.Interprets(top.PC()) {
			extended = vm.Pointer(at - 2*word)
		}
		for _, f := range [...]frame{{own: extended, fp: top.FP()}, {own: sp, fp: saved}, {own: sp, fp: top.FP()}} {
			f.pc, f.sp = pc, sp
			isPossible := f.own >= sp && f.own < sp+searchDepth && (f.fp == top.FP() || at > top.SP())
			if isPossible && !yield(guess{frame: f}) {
				return false
			}
		}
	}
	return true
}
