package coredump

import (
	"encoding/binary"
	"fmt"

	"github.com/triage/triage/native/internal/core"
	"github.com/triage/triage/native/internal/core/unwind"
	"github.com/triage/triage/native/internal/dotnet/coredump/clrvm"
)

// The runtime describes a managed function's prologue by the unwind codes of Windows x64, on Linux too.
// A code takes one slot of two bytes, and its operand the slots after it.
const (
	opPush, opAllocateLarge, opAllocateSmall, opSetFrame = 0, 1, 2, 3
	opSave, opSaveFar, opSaveVector, opSaveVectorFar     = 4, 5, 8, 9
	// opSetFrameFar is the runtime's own.
	opSetFrameFar = 11

	unwindHeadSize = 4
	wordSize       = 8
)

var le = binary.LittleEndian

// unwindRules is a function's prologue, last instruction first.
type unwindRules struct {
	steps []unwindStep
	// err says why the rules cannot be read.
	err error
}

// An unwindStep undoes one instruction.
type unwindStep struct {
	// end is the offset of the next instruction.
	end      core.Address
	op       byte
	register int
	amount   core.Address
}

func readUnwindRules(m *core.Memory, code *clrvm.Code) *unwindRules {
	var head [unwindHeadSize]byte
	m.Read(code.UnwindInfo, head[:])
	slots := m.Bytes(code.UnwindInfo+unwindHeadSize, 2*int(head[2]))
	r := &unwindRules{err: m.TakeError()}
	frameRegister, frameOffset := clrvm.WindowsRegisters[head[3]&0xf], 16*core.Address(head[3]>>4)
	// operand takes the next slots, as one number.
	operand := func(count int) core.Address {
		var number [wordSize]byte
		slots = slots[copy(number[:2*count], slots):]
		return core.Address(le.Uint64(number[:]))
	}
	for len(slots) > 0 && r.err == nil {
		slot := operand(1)
		detail := slot >> 12
		s := unwindStep{end: slot & 0xff, op: byte(slot >> 8 & 0xf), register: clrvm.WindowsRegisters[detail]}
		switch {
		case s.op == opPush:
		case s.op == opAllocateSmall:
			s.amount = (detail + 1) * wordSize
		case s.op == opSave, s.op == opSaveVector, s.op == opAllocateLarge && detail == 0:
			s.amount = operand(1) * wordSize
		case s.op == opSaveFar, s.op == opSaveVectorFar, s.op == opAllocateLarge:
			s.amount = operand(2)
		case s.op == opSetFrame:
			s.register, s.amount = frameRegister, frameOffset
		case s.op == opSetFrameFar:
			s.register, s.amount = frameRegister, 16*operand(2)
		default:
			r.err = fmt.Errorf("it has the unknown unwind code %d", s.op)
		}
		r.steps = append(r.steps, s)
	}
	return r
}

// undoPrologue leaves the stack pointer at the return address. Only the instructions before offset have run.
func (r *unwindRules) undoPrologue(m *core.Memory, registers *core.Registers, offset core.Address) {
	sp := &registers[core.RSP]
	for _, s := range r.steps {
		if s.end > offset {
			continue
		}
		switch s.op {
		case opPush:
			pop(m, registers, s.register)
		case opAllocateSmall, opAllocateLarge:
			*sp += s.amount
		case opSetFrame, opSetFrameFar:
			*sp = registers[s.register] - s.amount
		case opSave, opSaveFar:
			registers[s.register] = m.Pointer(*sp + s.amount)
		}
	}
}

func pop(m *core.Memory, registers *core.Registers, register int) {
	at := registers[core.RSP]
	registers[core.RSP] += wordSize
	registers[register] = m.Pointer(at)
}

// maxEpilogue has room for the pop of every register, and a jump.
const maxEpilogue = 32

// epilogueAt reports whether machine code is the rest of an epilogue that has already freed the
// frame, and which registers it has yet to pop. No unwind code describes that state.
func epilogueAt(text []byte, c *unwind.Cursor, code *clrvm.Code) (pops []int, found bool) {
	const firstPop, highRegisters = 0x58, 0x41
	for {
		high := 0
		if len(text) > 0 && text[0] == highRegisters {
			high = 1
		}
		if len(text) <= high || text[high]&^7 != firstPop {
			break
		}
		pops, text = append(pops, clrvm.WindowsRegisters[8*high+int(text[high]&7)]), text[high+1:]
	}
	var next [5]byte
	copy(next[:], text)
	// A jump is a tail call if it follows a pop, or leaves the function.
	leaves := func(target core.Address) bool { return len(pops) > 0 || target <= code.Begin || target >= code.End }
	switch {
	case next[0] == 0xc3: // ret
		return pops, true
	case next[0] == 0xeb: // jmp rel8
		return pops, leaves(c.PC() + 2 + core.Address(int8(next[1])))
	case next[0] == 0xe9: // jmp rel32
		return pops, leaves(c.PC() + 5 + core.Address(int32(le.Uint32(next[1:]))))
	case next[0] == 0xff && next[1] == 0x25: // jmp [rip+offset]
		return pops, true
	}
	// An indirect jump has the REX.W prefix only as a tail call, to tell it from a switch.
	return pops, next[0]&0xf8 == 0x48 && next[1] == 0xff && next[2]&0x38 == 0x20
}
