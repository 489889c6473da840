package clrvm

import (
	"cmp"
	"slices"
)

// The kinds of wait that have an owner. A thread in Monitor.Wait has given its lock up.
const (
	waitForMonitor = 0
	waitForLock    = 2
)

// A Wait is a thread's wait for something that another thread holds.
type Wait struct {
	// Lock is "class@address".
	Lock string
	// OwnerOSID is 0 if nobody holds the lock, or the dump does not tell.
	OwnerOSID int
}

// Wait returns what the thread is blocked on: a monitor, a System.Threading.Lock, or
// another thread's work on a static constructor. The zero Wait is none.
func (t *Thread) Wait() Wait {
	vm := t.vm
	defer vm.memory.ClearError()
	if work := vm.follow(t.address, vm.threadAwaitedWork); work != 0 {
		// The runtime guards the compilation of a method in the same way.
		if owner := vm.threadsAt[vm.pointer(work)]; owner != nil {
			return Wait{Lock: "initialization@" + work.String(), OwnerOSID: owner.OSID}
		}
	}
	holder := t.address
	if vm.threadLocals != none {
		holder = vm.follow(t.address, vm.threadLocals)
	}
	// A true wait lies on the thread's own stack.
	wait := vm.follow(holder, vm.threadWait)
	if wait == 0 || !t.OnStack(wait) {
		return Wait{}
	}
	switch subject := vm.pointer(wait); vm.u32(wait + vm.waitKind) {
	case waitForMonitor:
		return vm.monitorWait(subject)
	case waitForLock:
		return vm.lockWait(vm.follow(subject, 0))
	}
	return Wait{}
}

func (vm *VM) monitorWait(monitor Address) Wait {
	if monitor == 0 {
		return Wait{}
	}
	w := Wait{Lock: "monitor@" + monitor.String(), OwnerOSID: int(vm.u32(monitor + vm.monitorOwner))}
	if object := vm.lockedObject(monitor); object != 0 {
		w.Lock = cmp.Or(vm.typeNameOf(object), "object") + "@" + object.String()
	}
	return w
}

// lockedObject looks a monitor up in the table of pairs of a monitor and its object. The
// table is whichever global has that monitor in the place that the monitor names.
func (vm *VM) lockedObject(monitor Address) Address {
	const entrySize, indexMask = 16, 1<<26 - 1
	place := Address(vm.u32(monitor+vm.monitorIndex)&indexMask) * entrySize
	lists := func(variable Address) bool { return vm.follow(vm.follow(variable, 0), place) == monitor }
	if !lists(vm.syncTable) {
		found := slices.IndexFunc(vm.table, lists)
		if found < 0 {
			return 0
		}
		vm.syncTable = vm.table[found]
	}
	return vm.pointer(vm.pointer(vm.syncTable) + place + wordSize)
}

func (vm *VM) lockWait(lock Address) Wait {
	if lock == 0 {
		return Wait{}
	}
	w := Wait{Lock: "System.Threading.Lock@" + lock.String()}
	if owner := vm.field(lock, "_owningThreadId"); owner != 0 {
		w.OwnerOSID = int(vm.u32(owner))
	}
	return w
}
