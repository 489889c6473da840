package dumptest

import (
	"github.com/triage/triage/native/internal/core/coretest"
)

// CFrame is the stack that every C function takes, below its return address.
const CFrame = 0x600

const stackSize = 1 << 15

// A Thread is a stack, built from its oldest frame on.
type Thread struct {
	ID int
	// SP and PC are the newest frame's. Address is the runtime's structure.
	SP, PC, Address uint64
	Stack           *coretest.Segment
	// Signal is what the core's notes say of the thread.
	Signal int

	p *Process
}

// Thread starts a thread, which is in the runtime and about to call managed code. The name may be empty.
func (p *Process) Thread(name string) *Thread {
	t := &Thread{ID: PID + len(p.threads), Address: p.New(1500), Stack: p.segment(), p: p}
	p.threads = append(p.threads, t)
	t.Stack.Bytes = make([]byte, stackSize)
	t.SP, t.PC = t.Stack.Start+stackSize-8, p.clone+8
	t.set(p.by(32, 16, 16), uint64(len(p.threads)))
	t.set(p.osID, uint64(t.ID))
	t.set(p.by(248, 120, 120), t.Stack.Start+stackSize)
	t.set(p.by(256, 128, 128), t.Stack.Start)
	t.set(p.by(16, 8, 8), 1<<64-1)
	if name != "" {
		t.set(p.by(432, 304, 304), p.Words(p.Words(p.CoreLib.Type("System.Threading.Thread"), 0, p.String(name))))
	}
	p.Put(p.lastLink, 8, t.Address+p.by(232, 112, 112))
	p.lastLink = t.Address + p.by(232, 112, 112)

	t.C(p.start).C(p.callManaged).record("base")
	return t
}

func (t *Thread) set(field, value uint64) { t.p.Put(t.Address+field, 8, value) }

func (t *Thread) enter(pc, frame uint64) *Thread {
	t.p.Put(t.SP-8, 8, t.PC)
	t.SP, t.PC = t.SP-8-frame, pc
	return t
}

// Managed calls managed functions in turn, each of which gets as far as an address.
func (t *Thread) Managed(addresses ...uint64) *Thread {
	for _, at := range addresses {
		t.enter(at, ManagedFrame)
	}
	return t
}

// C calls a function whose frame is [CFrame].
func (t *Thread) C(function uint64) *Thread { return t.enter(function+8, CFrame) }

// Leaf calls code that has yet to make a frame.
func (t *Thread) Leaf(at uint64) *Thread { return t.enter(at, 0) }

// Runtime calls a function of the runtime.
func (t *Thread) Runtime() *Thread { return t.C(t.p.helper) }

// ReturnSlot returns where the newest frame, a managed one, has its return address.
func (t *Thread) ReturnSlot() uint64 { return t.SP + ManagedFrame }

// Record returns the newest record.
func (t *Thread) Record() uint64 { return t.p.get(t.Address + t.p.by(16, 8, 8)) }

// record links a record in the newest frame.
func (t *Thread) record(kind string) uint64 {
	at := t.SP + 16
	copy(t.p.at(at), little(8, t.p.recordKind(kind), t.Record()))
	t.set(t.p.by(16, 8, 8), at)
	return at
}

// PInvoke has the newest frame, a managed one, make a record and call C.
func (t *Thread) PInvoke(function uint64) *Thread {
	copy(t.p.at(t.record("call")+t.p.by(32, 24, 24)), little(8, t.SP, t.PC))
	return t.C(function)
}

// Sleep is a P/Invoke of the C library, by way of the runtime.
func (t *Thread) Sleep() *Thread { return t.PInvoke(t.p.helper).C(t.p.start) }

func (t *Thread) context(at, sp, pc uint64) {
	t.p.Put(at+0x98, 8, sp)
	t.p.Put(at+0xf8, 8, pc)
}

// Throw has the newest frame, a managed one, throw an exception object, and leaves the thread in the runtime.
func (t *Thread) Throw(exception uint64) *Thread {
	sp, pc := t.SP, t.PC
	t.Runtime().track(exception)
	if t.p.release >= 10 {
		t.context(t.record("throw")+288, sp, pc)
	} else {
		copy(t.p.at(t.record("helper")+216), little(8, t.PC, t.SP))
	}
	return t.Runtime()
}

func (t *Thread) track(exception uint64) uint64 {
	tracker := t.p.New(128)
	t.p.Put(tracker+t.p.by(64, 8, 8), 8, t.p.Words(exception))
	t.set(t.p.by(480, 352, 352), tracker)
	return tracker
}

// Fault has the newest frame, a managed one, fault at an address, which becomes an exception unless that is 0.
// As after a stack overflow, the C frames lead back to it with a wrong stack pointer.
func (t *Thread) Fault(exception, address uint64) *Thread {
	sp, pc := t.SP, t.PC
	t.SP -= 64
	t.context(t.Runtime().record("fault")+32, sp, pc)
	if exception != 0 {
		t.p.Put(t.track(exception)+t.p.by(40, 16, 16), 8, t.p.Words(0xc0000005, 0, 0, 2, 0, address))
	}
	return t
}

// Prestub has the newest frame call a method that is being compiled.
func (t *Thread) Prestub() *Thread {
	block := t.SP - 104
	t.p.Put(t.Runtime().record("prestub")+16, 8, block)
	return t.Runtime()
}

// Hijack swaps the return address of the newest frame, a managed one, as the collector does.
func (t *Thread) Hijack() *Thread {
	t.p.Put(t.Address+t.p.by(8, 0, 0), 4, 0x80)
	t.set(t.p.by(280, 152, 152), t.p.get(t.ReturnSlot()))
	t.set(t.p.by(288, 160, 160), t.ReturnSlot())
	t.p.Put(t.ReturnSlot(), 8, t.p.handler+8)
	return t
}

// Trip has a hijacked callee return, into the runtime's stub, whose unwind rules are wrong.
func (t *Thread) Trip() *Thread {
	sp, pc := t.SP, t.PC
	t.PC = 0x1234
	copy(t.p.at(t.Runtime().record("hijack")+16), little(8, pc, 0, sp-t.p.by(72, 72, 80)))
	return t.C(t.p.start)
}

// Cooperate marks the thread as running managed code, or the runtime's.
func (t *Thread) Cooperate() *Thread {
	t.p.Put(t.Address+t.p.by(12, 4, 4), 4, 1)
	return t
}

// Receive interrupts the newest frame with a signal, whose handler is the runtime's.
func (t *Thread) Receive(signal int, address uint64) *Thread { return t.interrupt(signal, 1, address) }

// Kill is Receive for a signal that another process has sent.
func (t *Thread) Kill(signal int) *Thread { return t.interrupt(signal, 0, 0) }

func (t *Thread) interrupt(signal, code int, address uint64) *Thread {
	frame := coretest.SignalFrame([17]uint64{7: t.SP, 16: t.PC}, signal, code, address)
	t.SP, t.PC, t.Signal = t.SP-1024, t.p.restorer, signal
	copy(t.p.at(t.SP), frame)
	return t.C(t.p.handler)
}

// SwitchStack goes on in the runtime on an empty stack, as after an overflow.
func (t *Thread) SwitchStack() *Thread {
	spare := t.p.segment()
	spare.Bytes = make([]byte, stackSize)
	t.SP = spare.Start + stackSize/2
	return t.Runtime()
}

// Handle has a signal's handler turn it into an exception.
func (t *Thread) Handle(exception uint64) *Thread {
	t.Signal = 0
	t.track(exception)
	return t
}

// Die has the runtime wait for createdump. The exception object, unless 0, is the one that it blames.
func (t *Thread) Die(lastThrown uint64) {
	const abort = 6
	if t.Signal == 0 {
		t.Signal = abort
	}
	t.set(t.p.by(464, 336, 336), t.p.Words(lastThrown))
	t.Runtime().C(t.p.wait)
}

// Await has a sleeping thread wait for a monitor or, if it is a System.Threading.Lock, for that.
func (t *Thread) Await(lock uint64, isMonitor bool) {
	p, wait := t.p, t.SP+64
	if !isMonitor {
		lock = p.Words(lock)
		p.Put(wait+p.by(16, 8, 8), 4, 2)
	}
	p.Put(wait, 8, lock)
	if p.release == 8 {
		t.set(1192, wait)
	} else {
		t.set(p.by(0, 928, 568), p.Words(0, 0, 0, 0, 0, wait))
	}
}

// AwaitInitializer has the thread wait for a static constructor that another runs.
func (t *Thread) AwaitInitializer(runner *Thread) {
	t.set(t.p.by(80, 24, 24), t.p.Words(runner.Address))
}

func (t *Thread) finish() {
	t.p.Core.Threads = append(t.p.Core.Threads, coretest.Thread{ID: t.ID, SP: t.SP, PC: t.PC, Signal: t.Signal})
}
