package clrvm

import "github.com/triage/triage/native/internal/dotnet/clr"

// The bits of a thread's state that are read.
const (
	stateHijacked      = 0x80
	stateDead          = 0x800
	stateInterruptible = 0x0200_0000
)

// A Thread is a thread that the runtime knows.
type Thread struct {
	// ID is the managed id, as Thread.ManagedThreadId gives it.
	ID, OSID int
	// Cooperative says that it is running managed code or the runtime's own, so its records may be half written.
	Cooperative bool
	// Waiting says that it is in a sleep, a join or a wait.
	Waiting bool

	vm                    *VM
	address               Address
	stackLimit, stackBase Address
	// hijackedSlot is where the collector has swapped a return address, which was hijackedAddress.
	hijackedSlot, hijackedAddress Address
}

// Threads returns the live threads, oldest first.
func (vm *VM) Threads() []*Thread { return vm.threads }

// isThreadStore reports whether a variable leads to a list of threads that the notes have too.
func (vm *VM) isThreadStore(variable Address) bool {
	// The first threads can have ended.
	const tries = 16
	defer vm.memory.ClearError()
	link := vm.follow(vm.follow(variable, 0), vm.storeFirst)
	for i := 0; i < tries && link != 0; i++ {
		id := vm.pointer(link - vm.threadNext + vm.threadOSID)
		if _, found := vm.memory.ThreadByID(int(id)); found && id != 0 {
			return true
		}
		link = vm.pointer(link)
	}
	return false
}

func (vm *VM) readThreads(variable Address) {
	seen := map[Address]bool{}
	// Each link points at the next thread's link.
	for link := vm.pointer(vm.pointer(variable) + vm.storeFirst); link != 0; link = vm.pointer(link) {
		if seen[link] || len(seen) == clr.MaxThreads {
			vm.memory.Problem("the runtime's list of threads has no end")
			return
		}
		seen[link] = true
		t := vm.readThread(link - vm.threadNext)
		if vm.memory.Failed() {
			break
		}
		if t != nil {
			vm.threads, vm.threadsAt[t.address] = append(vm.threads, t), t
		}
	}
	if err := vm.memory.TakeError(); err != nil {
		vm.memory.Problem("the runtime's list of threads breaks off after %d: %v", len(vm.threads), err)
		return
	}
	vm.HasAllThreads = true
}

// readThread returns nil for a thread that has ended or has yet to start.
func (vm *VM) readThread(at Address) *Thread {
	state := vm.u32(at + vm.threadState)
	t := &Thread{
		ID: int(vm.u32(at + vm.threadID)), OSID: int(vm.u32(at + vm.threadOSID)),
		Cooperative: vm.u32(at+vm.threadCooperative) != 0, Waiting: state&stateInterruptible != 0,
		vm: vm, address: at,
		stackLimit: vm.pointer(at + vm.threadStackLimit), stackBase: vm.pointer(at + vm.threadStackBase),
	}
	if t.OSID == 0 || state&stateDead != 0 {
		return nil
	}
	if state&stateHijacked != 0 {
		t.hijackedSlot, t.hijackedAddress = vm.pointer(at+vm.threadHijackedSlot), vm.pointer(at+vm.threadHijackedAddress)
	}
	return t
}

// OnStack reports whether an address lies in the thread's own stack, as against a signal handler's.
func (t *Thread) OnStack(at Address) bool { return t.stackLimit <= at && at <= t.stackBase }

// ReturnAddress returns what a slot of the stack held before the collector, to stop the thread, put its own there.
func (t *Thread) ReturnAddress(slot, held Address) Address {
	if slot == t.hijackedSlot && slot != 0 {
		return t.hijackedAddress
	}
	return held
}

// Name returns the name that the program gave the thread, or "".
func (t *Thread) Name() string {
	vm := t.vm
	defer vm.memory.ClearError()
	return vm.text(vm.reference(vm.fromHandle(t.address, vm.threadObject), "_name"))
}

// Exception returns the exception that the thread is throwing or handling, or 0.
func (t *Thread) Exception() Address {
	defer t.vm.memory.ClearError()
	return t.vm.fromHandle(t.vm.follow(t.address, t.vm.threadTracker), t.vm.trackerThrown)
}

// FaultAddress returns the address whose use the runtime turned into the exception in flight.
func (t *Thread) FaultAddress() (Address, bool) {
	// The signal is kept as a Windows EXCEPTION_RECORD.
	const accessViolation, addressField = 0xc0000005, 40
	vm := t.vm
	vm.memory.ClearError()
	record := vm.follow(vm.follow(t.address, vm.threadTracker), vm.trackerFault)
	code, at := vm.u32(record), vm.pointer(record+addressField)
	return at, vm.memory.TakeError() == nil && code == accessViolation
}

// LastThrown returns the exception by which the runtime marks a fatal error, or else the last one thrown, or 0.
func (t *Thread) LastThrown() Address {
	defer t.vm.memory.ClearError()
	return t.vm.fromHandle(t.address, t.vm.threadLastThrown)
}

func (vm *VM) fromHandle(structure, field Address) Address {
	return vm.follow(vm.follow(structure, field), 0)
}
