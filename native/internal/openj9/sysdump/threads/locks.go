package threads

import (
	"cmp"

	"github.com/triage/triage/native/internal/openj9/sysdump/blob"
	"github.com/triage/triage/native/internal/openj9/sysdump/heap"
	"github.com/triage/triage/native/internal/openj9/sysdump/j9vm"
)

// maxMonitors bounds the entries and buckets of the VM's monitor tables, which
// are read only when a thread waits for an object that has no lock word.
const maxMonitors = 32 << 20

// maxMonitorTables is above any number of collector threads, each of which has a table.
const maxMonitorTables = 1 << 14

type lockReader struct {
	*reader
	tags, inflated, reserved, recursion j9vm.Address

	omrMonitor, spareWord, ownerContinuation, owner, monitorObject blob.Field
	tables, tableCount, initializer                                blob.Field
	exclusiveOwner, initializedClass                               heap.Field
	// monitors maps objects to their J9ObjectMonitors. It is nil until needed.
	monitors map[j9vm.Address]j9vm.Address
}

// readLocks names the lock that each thread waits for, and maps waiters to holders by index.
func (r *reader) readLocks() map[int]int {
	l := r.vm.Blob.Layout()
	monitor, omr, javaVM := l.Struct("J9ObjectMonitor"), l.Struct("J9ThreadAbstractMonitor"), l.Struct("J9JavaVM")
	k := &lockReader{
		reader:     r,
		tags:       j9vm.Address(l.Constant("OBJECT_HEADER_LOCK_BITS_MASK")),
		inflated:   j9vm.Address(l.Constant("OBJECT_HEADER_LOCK_INFLATED")),
		reserved:   j9vm.Address(l.Optional("OBJECT_HEADER_LOCK_RESERVED")),
		recursion:  j9vm.Address(l.Optional("OBJECT_HEADER_LOCK_RECURSION_MASK")),
		omrMonitor: monitor.Field("monitor"), spareWord: monitor.Field("alternateLockword"),
		ownerContinuation: monitor.Optional("ownerContinuation"),
		owner:             omr.Field("owner"), monitorObject: omr.Field("userData"),
		tables: javaVM.Field("monitorTables"), tableCount: javaVM.Field("monitorTableCount"),
		initializer:      l.Struct("J9Class").Field("initializeStatus"),
		exclusiveOwner:   r.heap.Field("JAVAUTILCONCURRENTLOCKSABSTRACTOWNABLESYNCHRONIZER_EXCLUSIVEOWNERTHREAD"),
		initializedClass: r.heap.Field("JAVALANGJ9VMINTERNALSCLASSINITIALIZATIONLOCK_THECLASS"),
	}
	if err := r.vm.Check(l); err != nil {
		r.vm.Problem("locks cannot be read: %v", err)
		return nil
	}

	// A lock may name its holder by any of a thread's four addresses.
	byAddress := make(map[j9vm.Address]int, 3*len(r.threads))
	for i := range r.threads {
		t := &r.threads[i]
		byAddress[t.vmThread], byAddress[t.osThread], byAddress[t.continuation], byAddress[t.object] = i, i, i, i
	}
	holders := map[int]int{}
	for i := range r.threads {
		t := &r.threads[i]
		holder, err := k.holderFor(t)
		if err := cmp.Or(err, r.vm.TakeError()); err != nil {
			r.problem(t, "lock", err)
		} else if index, found := byAddress[holder]; found && holder != 0 {
			holders[i] = index
		}
	}
	return holders
}

// holderFor sets a thread's Lock, and returns an address of the thread that holds it, or 0.
func (k *lockReader) holderFor(t *thread) (j9vm.Address, error) {
	h := k.heap
	object := h.Current(t.awaited)
	if object == 0 && t.wait == parked {
		object = h.Reference(t.object, k.parkBlocker)
	}
	if object == 0 {
		return 0, nil
	}
	class, err := h.ClassOf(object)
	if err != nil {
		return 0, err
	}
	if t.walk.Lock, err = h.Describe(object); err != nil {
		return 0, err
	}
	switch {
	case t.wait == entering:
		return k.monitorOwner(object, class), nil
	case t.wait == parked && class.Base == "java.util.concurrent.locks.AbstractOwnableSynchronizer":
		return h.Reference(object, k.exclusiveOwner), nil
	case t.wait == notifiable && class.Name == "java.lang.J9VMInternals$ClassInitializationLock":
		// While a class is initialized, its status is the thread at work, with the stage in the low bits.
		return k.vm.Follow(h.Mirrored(h.Reference(object, k.initializedClass)), k.initializer) &^ k.tags, nil
	}
	return 0, nil
}

func (k *lockReader) monitorOwner(object j9vm.Address, class *heap.Class) j9vm.Address {
	word, inObject := k.heap.LockWord(object, class)
	if !inObject && !k.vm.Failed() {
		if monitor := k.monitorOf(object); monitor != 0 {
			word = k.heap.LockWordAt(monitor + k.spareWord.Offset)
		}
	}
	switch {
	case word&k.inflated != 0:
		monitor := word &^ k.inflated
		// A virtual thread that unmounts with a monitor leaves this in place of an OS thread.
		const detached = 1
		if owner := k.vm.Follow(k.vm.Follow(monitor, k.omrMonitor), k.owner); owner != detached {
			return owner
		}
		return k.vm.Follow(monitor, k.ownerContinuation)
	case word&k.reserved != 0 && word&k.recursion == 0:
		// The lock is set aside for a thread that does not hold it now.
		return 0
	}
	return word &^ k.tags
}

func (k *lockReader) monitorOf(object j9vm.Address) j9vm.Address {
	if k.monitors != nil {
		return k.monitors[object]
	}
	vm := k.vm
	k.monitors = map[j9vm.Address]j9vm.Address{}
	tables, allowance := vm.Follow(vm.JavaVM, k.tables), maxMonitors
	for i := range min(vm.Follow(vm.JavaVM, k.tableCount), maxMonitorTables) {
		entries, err := vm.HashEntries(vm.Pointer(tables+i*vm.Slot), &allowance)
		for _, monitor := range entries {
			k.monitors[vm.Follow(vm.Follow(monitor, k.omrMonitor), k.monitorObject)] = monitor
		}
		if vm.Report("a monitor") && err != nil {
			vm.Problem("a monitor table cannot be read: %v", err)
		}
	}
	return k.monitors[object]
}
