package threads

import (
	"github.com/triage/triage/native/internal/assemble"
	"github.com/triage/triage/native/internal/openj9/sysdump/blob"
	"github.com/triage/triage/native/internal/openj9/sysdump/j9vm"
)

type waitKind uint8

const (
	noWait waitKind = iota
	// entering waits for a monitor's owner.
	entering
	// notifiable is in Object.wait, which any thread may end.
	notifiable
	parked
)

// A stateLayout reads the flags of a J9VMThread and of the OS thread under it.
type stateLayout struct {
	component, collector                              uint64
	flags, inNative, osFlags, activity                blob.Field
	blocked, waiting, parked, sleeping, timed, access uint64
	osBlocked, osParked, osSleeping, osTimed          uint64
}

func newStateLayout(l *blob.Layout) stateLayout {
	return stateLayout{
		flags:      l.Struct("J9VMThread").Field("publicFlags"),
		inNative:   l.Struct("J9VMThread").Optional("inNative"),
		activity:   l.Struct("OMR_VMThread").Field("vmState"),
		component:  l.Optional("J9VMSTATE_MAJOR"),
		collector:  l.Optional("J9VMSTATE_GC"),
		osFlags:    l.Struct("J9Thread").Optional("flags"),
		blocked:    l.Constant("J9_PUBLIC_FLAGS_THREAD_BLOCKED"),
		waiting:    l.Constant("J9_PUBLIC_FLAGS_THREAD_WAITING"),
		parked:     l.Constant("J9_PUBLIC_FLAGS_THREAD_PARKED"),
		sleeping:   l.Constant("J9_PUBLIC_FLAGS_THREAD_SLEEPING"),
		timed:      l.Constant("J9_PUBLIC_FLAGS_THREAD_TIMED"),
		access:     l.Constant("J9_PUBLIC_FLAGS_VM_ACCESS"),
		osBlocked:  l.Optional("J9THREAD_FLAG_BLOCKED"),
		osParked:   l.Optional("J9THREAD_FLAG_PARKED"),
		osSleeping: l.Optional("J9THREAD_FLAG_SLEEPING"),
		osTimed:    l.Optional("J9THREAD_FLAG_TIMER_SET"),
	}
}

// readState sets a platform thread's OS id, its state and what it waits for. It reports
// whether the thread was running Java code.
func (r *reader) readState(t *thread, omrThread j9vm.Address) (running bool) {
	vm, s := r.vm, &r.states
	var osFlags uint64
	if t.osThread != 0 {
		osFlags, t.walk.OSID = vm.Get(t.osThread, s.osFlags), int(vm.Get(t.osThread, r.osID))
		r.report(t, "OS thread")
	}
	flags, inNative, awaited := vm.Get(t.vmThread, s.flags), vm.Get(t.vmThread, s.inNative), vm.Follow(t.vmThread, r.awaitedObject)
	if vm.Failed() {
		r.report(t, "state")
		return false
	}

	t.walk.State = assemble.StateWaiting
	if flags&s.timed != 0 || osFlags&s.osTimed != 0 {
		t.walk.State = assemble.StateTimedWaiting
	}
	switch {
	// A thread that was notified has to take the monitor again.
	case flags&s.blocked != 0 || flags&s.waiting != 0 && osFlags&s.osBlocked != 0:
		t.walk.State, t.wait = assemble.StateBlocked, entering
	case flags&s.waiting != 0:
		t.wait = notifiable
	case flags&s.parked != 0:
		t.wait = parked
	case flags&s.sleeping != 0 || osFlags&s.osSleeping != 0:
		t.walk.State = assemble.StateTimedWaiting
	case osFlags&s.osParked == 0:
		t.walk.State = assemble.StateRunnable
		// A thread that has gone into the collector keeps its access, but has saved its state.
		running = flags&s.access != 0 && inNative == 0 && vm.Get(omrThread, s.activity)&s.component != s.collector
		r.report(t, "state")
	}
	if t.wait != noWait {
		t.awaited = awaited
	}
	return running
}

// virtualState maps the name of one of VirtualThread's own states, whose numbers change between releases.
func virtualState(name string) (string, waitKind) {
	switch name {
	case "PARKED", "PINNED":
		return assemble.StateWaiting, parked
	case "TIMED_PARKED", "TIMED_PINNED":
		return assemble.StateTimedWaiting, parked
	case "WAIT":
		return assemble.StateWaiting, notifiable
	case "TIMED_WAIT":
		return assemble.StateTimedWaiting, notifiable
	case "BLOCKED":
		return assemble.StateBlocked, entering
	case "":
		return "", parked
	}
	return assemble.StateRunnable, noWait
}
