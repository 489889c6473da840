package unwind

import (
	"slices"

	"github.com/triage/triage/native/internal/core"
)

// When a handler returns, the stack pointer is at the kernel's ucontext_t, and siginfo_t follows that.
const (
	contextRegisters = 40
	contextSize      = 304
)

// contextRow restores the registers from a ucontext_t at the stack pointer.
var contextRow = func() *row {
	r := &row{cfa: rule{register: core.RSP}, signal: true}
	for i, register := range []uint64{
		core.R8, core.R9, core.R10, core.R11, core.R12, core.R13, core.R14, core.R15,
		core.RDI, core.RSI, core.RBP, core.RBX, core.RDX, core.RAX, core.RCX, core.RSP, core.RIP,
	} {
		r.saved = append(r.saved, savedRegister{register, rule{how: atOffset, offset: int64(contextRegisters + 8*i)}})
	}
	return r
}()

// isSignalReturn knows the trampoline by its code, "mov $15, %rax; syscall": musl's has no rules.
func (u *Unwinder) isSignalReturn(pc core.Address) bool {
	code := [...]byte{0x48, 0xC7, 0xC0, 0x0F, 0, 0, 0, 0x0F, 0x05}
	return slices.Equal(u.memory.Bytes(pc, len(code)), code[:])
}

// Context returns the frame that a ucontext_t describes.
func (u *Unwinder) Context(ucontext core.Address) (Cursor, bool) {
	c, err := contextRow.apply(u.memory, &core.Registers{core.RSP: ucontext})
	return c, err == nil
}

// A Fault is a signal that means a crash, and the frame that it interrupted.
type Fault struct {
	Signal core.Signal
	Cursor Cursor
}

// Fault finds the crash that a thread is handling. Of several it takes the
// oldest: the others happened while that one was being reported.
func (u *Unwinder) Fault(c Cursor) (fault Fault, found bool) {
	for {
		r, sp := u.site(&c).row, c.SP()
		if u.Step(&c).Why != Stepped {
			return fault, found
		}
		if r == nil || !r.signal {
			continue
		}
		if signal := u.memory.ParseSignal(u.memory.Bytes(sp+contextSize, 24)); signal.IsCrash() {
			fault, found = Fault{signal, c}, true
		}
	}
}
