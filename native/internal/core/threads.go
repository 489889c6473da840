package core

import (
	"cmp"
	"encoding/binary"
)

// The registers of x86-64, by their DWARF numbers.
const (
	RAX = iota
	RDX
	RCX
	RBX
	RSI
	RDI
	RBP
	RSP
	R8
	R9
	R10
	R11
	R12
	R13
	R14
	R15
	RIP
)

// Registers holds the general registers of x86-64, from [RAX] to [RIP].
type Registers [RIP + 1]Address

// statusOrder is how NT_PRSTATUS lists the registers.
var statusOrder = [len(Registers{})]int{
	R15: 0, R14: 1, R13: 2, R12: 3, RBP: 4, RBX: 5, R11: 6, R10: 7, R9: 8, R8: 9, RAX: 10, RCX: 11, RDX: 12, RSI: 13, RDI: 14, RIP: 16, RSP: 19,
}

// A Thread is what the kernel recorded of one thread.
type Thread struct {
	ID int
	// SP and PC are 0 on an unknown processor, and Registers on any but x86-64.
	SP, PC    Address
	Registers Registers
	// Signal has the same number in every thread of a kernel's core. See [Core.Signalled].
	Signal Signal
}

// Signalled returns the thread that the fatal signal went to: the one that the
// first NT_SIGINFO follows, or else the first.
func (c *Core) Signalled() Thread {
	if len(c.Threads) == 0 {
		return Thread{}
	}
	return c.Threads[c.signalled]
}

// ByDebugger reports whether gcore wrote the core, so that its signal need not have ended
// the process. It gives every thread an NT_SIGINFO, and the kernel only the signalled one.
func (c *Core) ByDebugger() bool { return c.signalNotes > 1 }

// ThreadByID returns the thread that the system knew by that number.
func (c *Core) ThreadByID(id int) (Thread, bool) {
	i, found := c.threadIndex[id]
	if !found {
		return Thread{}, false
	}
	return c.Threads[i], true
}

// A machine gives a processor's name and the positions of two of its registers in NT_PRSTATUS.
type machine struct {
	arch   string
	sp, pc int
}

func findMachine(number uint16, wordSize int, order binary.ByteOrder) machine {
	switch {
	case number == 3:
		return machine{"386", 15, 12}
	case number == 20:
		return machine{"ppc", 1, 32}
	case number == 21 && order == binary.LittleEndian:
		return machine{"ppc64le", 1, 32}
	case number == 21:
		return machine{"ppc64", 1, 32}
	case number == 22 && wordSize == 4:
		return machine{"s390", 17, 1}
	case number == 22:
		return machine{"s390x", 17, 1}
	case number == 40:
		return machine{"arm", 13, 15}
	case number == 62:
		return machine{"amd64", 19, 16}
	case number == 183:
		return machine{"arm64", 31, 32}
	case number == 243:
		return machine{"riscv64", 2, 0}
	}
	return machine{}
}

func (c *Core) readStatus(note []byte, m machine) {
	// Before the registers lie the signal, two masks, four process ids and four times.
	ids := 16 + 2*c.WordSize
	start := ids + 16 + 8*c.WordSize
	if len(note) < start+(max(m.sp, m.pc)+1)*c.WordSize {
		return
	}
	register := func(position int) Address { return Address(c.word(note[start:], position)) }
	t := Thread{ID: int(c.Order.Uint32(note[ids:])), Signal: Signal{Number: int(c.Order.Uint16(note[12:]))}}
	if m.arch != "" {
		t.SP, t.PC = register(m.sp), register(m.pc)
	}
	if m.arch == "amd64" {
		for i, position := range statusOrder {
			t.Registers[i] = register(position)
		}
	}
	c.threadIndex[t.ID] = len(c.Threads)
	c.Threads = append(c.Threads, t)
}

// readSignal adds to the thread whose status came last.
func (c *Core) readSignal(note []byte) {
	last := len(c.Threads) - 1
	if last < 0 {
		return
	}
	info, s := c.ParseSignal(note), &c.Threads[last].Signal
	s.Number, s.Code, s.Address = cmp.Or(s.Number, info.Number), info.Code, info.Address
	if c.signalNotes == 0 {
		c.signalled = last
	}
	c.signalNotes++
}
