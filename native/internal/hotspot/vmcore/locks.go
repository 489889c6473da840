package vmcore

import (
	"cmp"
	"slices"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/assemble"
	"github.com/triage/triage/native/internal/hotspot/vmcore/heap"
	"github.com/triage/triage/native/internal/hotspot/vmcore/vmstructs"
)

// anonymousOwner is in a monitor whose owner took the lock before there was a monitor, and has yet to notice.
const anonymousOwner = 1

type lockReader struct {
	*reader
	pending, waiting, monitorObject, owner, stackLocker vmstructs.Field
	lockStack, lockTop, lockBase                        vmstructs.Field
	initializer, classState                             vmstructs.Field
	// ownerIsNumber says that a monitor names its owner by the thread's id, not by an address.
	ownerIsNumber bool

	// These lead to the indexes of walks.
	byJavaThread map[Address]int
	byNumber     map[int]int
	// byLocked is nil until needed.
	byLocked map[Address]int
}

// readLocks names the lock that each thread waits for, and maps waiters to holders by index.
func (r *reader) readLocks() map[int]int {
	vm := r.vm
	ownerID := vm.Optional("JavaThread::_monitor_owner_id")
	k := &lockReader{
		reader:  r,
		pending: vm.Field("JavaThread::_current_pending_monitor"), waiting: vm.Field("JavaThread::_current_waiting_monitor"),
		monitorObject: vm.Field("ObjectMonitor::_object"), owner: vm.Field("ObjectMonitor::_owner"),
		stackLocker: vm.Optional("ObjectMonitor::_stack_locker"), lockStack: vm.Optional("JavaThread::_lock_stack"),
		lockTop: vm.Optional("LockStack::_top"), lockBase: vm.Optional("LockStack::_base[0]"),
		initializer: vm.Field("InstanceKlass::_init_thread"), classState: vm.Field("InstanceKlass::_init_state"),
		ownerIsNumber: ownerID.Exists(), byJavaThread: map[Address]int{}, byNumber: map[int]int{},
	}
	// The tables give no type for it. It became a handle when a thread's object did.
	k.monitorObject.Handle = r.object.Handle
	if err := vm.Lacking(); err != nil {
		vm.Problem("locks cannot be read: %v", err)
		return nil
	}
	for i, t := range r.threads {
		k.byJavaThread[t.java], k.byNumber[t.number] = i, i
		if t.number == 0 && t.java != 0 {
			k.byNumber[vm.Int(t.java, ownerID)] = i
		}
	}
	delete(k.byJavaThread, 0)
	delete(k.byNumber, 0)

	holders := map[int]int{}
	for i := range r.threads {
		w := &r.dump.Walks[i]
		if holder := k.holderFor(w, &r.threads[i]); holder >= 0 {
			holders[i] = holder
		}
		if err := r.heap.TakeError(); err != nil {
			vm.Problem("the lock of thread %q cannot be read: %v", cmp.Or(w.Thread, w.ID), err)
		}
	}
	return holders
}

func indexOr[K comparable](indexes map[K]int, key K) int {
	if i, found := indexes[key]; found {
		return i
	}
	return -1
}

// holderFor sets a walk's Lock, and returns the index of the walk that holds it, or -1.
func (k *lockReader) holderFor(w *native.Walk, t *thread) int {
	h, vm := k.heap, k.vm
	var monitor Address
	entering := w.State == assemble.StateBlocked
	switch {
	case t.java != 0:
		if holder := k.classInitializer(w, t); holder >= 0 {
			return holder
		}
		// A thread that was notified, and has to take the monitor again, has only the second.
		monitor = vm.Follow(t.java, k.pending)
		entering = entering || monitor != 0
		monitor = cmp.Or(monitor, vm.Follow(t.java, k.waiting))
	case w.Virtual:
		monitor = k.monitorOfUnmounted(t.object)
	default:
		return -1
	}
	if monitor != 0 {
		object := h.Root(monitor, k.monitorObject)
		w.Lock = h.Describe(object)
		if entering {
			return k.ownerOf(monitor, object)
		}
		return -1
	}
	if w.State != assemble.StateWaiting && w.State != assemble.StateTimedWaiting {
		return -1
	}
	blocker := h.Follow(t.object, "parkBlocker")
	w.Lock = h.Describe(blocker)
	if !h.ClassOf(blocker).Extends("java.util.concurrent.locks.AbstractOwnableSynchronizer") {
		return -1
	}
	return indexOr(k.byNumber, h.Int(h.Follow(blocker, "exclusiveOwnerThread"), "tid", 8))
}

// monitorOfUnmounted reads the record by which a virtual thread waits in a monitor's queue. The
// tables do not describe it, but it has a handle to the thread, and after that the monitor.
func (k *lockReader) monitorOfUnmounted(object Address) Address {
	const waiterWords = 8
	h := k.heap
	if !h.Has(object, "objectWaiter") {
		return 0
	}
	waiter := Address(h.Int(object, "objectWaiter", word))
	for at := waiter; waiter != 0 && at < waiter+waiterWords*word; at += word {
		if isHandle := h.Root(at-k.object.Offset, k.object) == object; h.TakeError() == nil && isHandle {
			return k.vm.Pointer(at + word)
		}
	}
	return 0
}

func (k *lockReader) ownerOf(monitor, object Address) int {
	owner := k.vm.Follow(monitor, k.owner)
	switch {
	case owner == anonymousOwner:
		// Where locks live in the stack's frames, the monitor has kept that place.
		if owner = k.vm.Follow(monitor, k.stackLocker); owner == 0 {
			return k.lockerOf(object)
		}
	case k.ownerIsNumber:
		return indexOr(k.byNumber, int(owner))
	}
	if i, found := k.byJavaThread[owner]; found {
		return i
	}
	return slices.IndexFunc(k.threads, func(t thread) bool { return owner >= t.low && owner < t.high })
}

// lockerOf returns the index of the thread that has locked an object without a monitor, or -1.
func (k *lockReader) lockerOf(object Address) int {
	if k.byLocked == nil {
		k.byLocked = map[Address]int{}
		ranks := map[Address]int{0: -1}
		for i, t := range k.threads {
			first, end := k.lockStackOf(t)
			for at := first; at < end; at += word {
				for rank, locked := range k.heap.Readings(k.vm.Pointer(at)) {
					if best, found := ranks[locked]; !found || rank < best {
						k.byLocked[locked], ranks[locked] = i, rank
					}
				}
			}
			// One thread's trouble, or a wrong reading, must not cost the others their locks.
			_ = k.heap.TakeError()
		}
	}
	return indexOr(k.byLocked, object)
}

// lockStackOf returns where a thread lists its locked objects. An unmounted one has them at the start of its newest chunk.
func (k *lockReader) lockStackOf(t thread) (first, end Address) {
	const capacity = 8
	h := k.heap
	if t.java != 0 {
		// The top is counted in bytes from the thread.
		stack := t.java + k.lockStack.Offset
		first, end = stack+k.lockBase.Offset, t.java+k.vm.Follow(stack, k.lockTop)
	} else if h.Has(t.object, "objectWaiter") {
		chunk := h.Follow(t.object, heap.Own+"cont", "tail")
		first = h.End(chunk)
		end = first + Address(h.Int(chunk, "lockStackSize", 1))*word
	}
	return first, min(end, first+capacity*word)
}

// classInitializer finds the thread whose <clinit> this one waits for. Such a thread is blocked in
// the VM yet RUNNABLE, and names the class in a field of its JavaThread that the tables leave out.
func (k *lockReader) classInitializer(w *native.Walk, t *thread) int {
	vm := k.vm
	isJava := func(f native.Frame) bool { return f.Kind == native.KindManaged }
	if w.State != assemble.StateRunnable || vm.Int(t.java, k.state) != k.blocked || !slices.ContainsFunc(w.Frames, isJava) {
		return -1
	}
	const largestThread = 8 << 10
	underWay := vm.Constant("InstanceKlass::being_initialized")
	for at := t.java; at < t.java+min(vm.Size("JavaThread"), largestThread); at += word {
		candidate := vm.Pointer(at)
		initializer := vm.Follow(candidate, k.initializer)
		if holder, found := k.byJavaThread[initializer]; found && initializer != t.java && vm.Int(candidate, k.classState) == underWay {
			if class := k.heap.ClassAt(candidate); class != nil {
				w.Lock = "Class initialization monitor for " + class.Name
				return holder
			}
		}
		// Most words are no class.
		_ = k.heap.TakeError()
	}
	return -1
}
