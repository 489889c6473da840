package core

import (
	"slices"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/platform"
)

// A Signal is the start of Linux's siginfo_t.
type Signal struct {
	Number, Code int
	// Address has a meaning only if the kernel raised the signal, which a positive code shows.
	Address Address
}

// Name returns a name such as SIGSEGV, or "".
func (s Signal) Name() string { return platform.Signal(s.Number, "linux") }

// IsCrash tells a failure from a request for a dump, or a debugger's stop.
func (s Signal) IsCrash() bool {
	return s.IsLimit() || slices.Contains([]string{"SIGSEGV", "SIGBUS", "SIGILL", "SIGFPE", "SIGABRT", "SIGTRAP", "SIGSYS"}, s.Name())
}

// IsLimit reports whether the process passed its limit on processor time or on a file's size, which is no fault of the code that it was in.
func (s Signal) IsLimit() bool { return s.Name() == "SIGXCPU" || s.Name() == "SIGXFSZ" }

// IsSentAbort reports whether the signal is "kill -ABRT", which is how to ask for a core. Abort sends its own by tgkill.
func (s Signal) IsSentAbort() bool {
	const byKill = 0
	return s.Name() == "SIGABRT" && s.Code == byKill
}

// Apply makes d a crash by this signal.
func (s Signal) Apply(d *native.Dump) {
	d.Event, d.Signal = native.EventCrash, s.Name()
	d.SignalCode, d.FaultAddress = platform.SignalCode(d.Signal, s.Code, "linux"), ""
	if s.Code > 0 && !s.IsLimit() {
		d.FaultAddress = s.Address.String()
	}
}

// ParseSignal reads a siginfo_t. Too few bytes give the zero value.
func (c *Core) ParseSignal(info []byte) Signal {
	// Three ints come first, and then a union that is aligned as a word.
	address := 8 + c.WordSize
	if len(info) < address+c.WordSize {
		return Signal{}
	}
	return Signal{Number: int(c.Order.Uint32(info)), Code: int(int32(c.Order.Uint32(info[8:]))), Address: Address(c.word(info[address:], 0))}
}
