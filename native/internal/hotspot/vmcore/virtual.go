package vmcore

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/assemble"
	"github.com/triage/triage/native/internal/hotspot/vmcore/heap"
	"github.com/triage/triage/native/internal/hotspot/vmcore/stack"
)

const virtualClass = "java.lang.VirtualThread"

// A virtual is a virtual thread's object, and what that says of it.
type virtual struct {
	object, continuation Address
	number               int
	name                 string
}

func (r *reader) readVirtual(object Address) virtual {
	h := r.heap
	return virtual{object: object, continuation: h.Follow(object, heap.Own+"cont"), number: h.Int(object, "tid", 8), name: h.String(h.Follow(object, "name"))}
}

func (v virtual) walk() native.Walk {
	w := native.Walk{Thread: v.name, Virtual: true}
	if v.number != 0 {
		w.ID = strconv.Itoa(v.number)
	}
	return w
}

// mountedOn returns the virtual thread that a JavaThread carries, which is zero if its object cannot be read.
func (r *reader) mountedOn(javaThread Address, carrier thread) (v virtual, carries bool) {
	h := r.heap
	object := h.Root(javaThread, r.virtual)
	if object == 0 || object == h.Root(javaThread, r.object) {
		_ = h.TakeError() // It was reported with the thread's name.
		return virtual{}, false
	}
	// During a collection, the two references can be to different copies of the carrier's object.
	if carries = h.Int(object, "tid", 8) != carrier.number || carrier.number == 0; carries {
		v = r.readVirtual(object)
	}
	if err := h.TakeError(); err != nil {
		r.vm.Problem("the virtual thread on the thread at %s cannot be read: %v", threadID(javaThread), err)
		return virtual{}, true
	}
	return v, carries
}

// addMounted makes two walks of a carrier's stack. The virtual thread has what the OS thread is doing.
func (r *reader) addMounted(v virtual, carrier native.Walk, t thread, trace stack.Trace) {
	if trace.Mounted == 0 {
		trace.Mounted, trace.MountedOutcome = len(trace.Frames), trace.Outcome
		trace.Outcome = stack.Outcome{Result: native.ResultFrameNotFound, Reason: "the walk of the virtual thread that it carries ended early"}
	}
	w := v.walk()
	w.OSID, w.State, w.Failing = carrier.OSID, carrier.State, carrier.Failing
	r.add(w, thread{java: t.java, low: t.low, high: t.high, object: v.object, number: v.number}, trace.Frames[:trace.Mounted], trace.MountedOutcome)
	carrier.State, carrier.Failing = assemble.StateWaiting, false
	r.add(carrier, thread{object: t.object, number: t.number}, trace.Frames[trace.Mounted:], trace.Outcome)
}

// readUnmounted adds the virtual threads whose frames are all in the heap, by their ids.
func (r *reader) readUnmounted() {
	if !r.virtual.Exists() {
		return
	}
	threads := r.findUnmounted()
	slices.SortFunc(threads, func(a, b virtual) int { return cmp.Compare(a.number, b.number) })
	states := r.virtualStates()
	for _, v := range threads {
		w := v.walk()
		// A bit of the next byte marks one that a debugger has suspended.
		w.State = cmp.Or(states[r.heap.Int(v.object, "state", 1)], assemble.StateRunnable)
		if trace := r.walker.Unmounted(v.continuation); len(trace.Frames) > 0 || trace.Result != native.ResultNone {
			r.add(w, thread{object: v.object, number: v.number}, trace.Frames, trace.Outcome)
		}
	}
}

// virtualStates maps the numbers of VirtualThread's own states, which change between releases, to those of Thread.State.
func (r *reader) virtualStates() map[int]string {
	states := map[int]string{}
	class := r.heap.BootClass(virtualClass)
	for name, state := range map[string]string{
		"PARKED": assemble.StateWaiting, "WAIT": assemble.StateWaiting, "TIMED_PARKED": assemble.StateTimedWaiting, "TIMED_WAIT": assemble.StateTimedWaiting, "BLOCKED": assemble.StateBlocked,
	} {
		if number, found := r.heap.StaticInt(class, name); found {
			states[number] = state
		}
	}
	return states
}

// findUnmounted looks where the JDK's own thread dump does: in the root container,
// in those of executors, which are registered, and in the scopes that threads have open.
func (r *reader) findUnmounted() []virtual {
	h := r.heap
	var found []virtual
	seen := make(map[int]bool, len(r.threads))
	var scopeOwners []Address
	for _, t := range r.threads {
		seen[t.number], scopeOwners = true, append(scopeOwners, t.object)
	}
	report := func() {
		if err := h.TakeError(); err != nil {
			r.vm.Problem("some virtual threads cannot be listed: %v", err)
		}
	}
	addSet := func(set Address) {
		members := h.SetElements(set)
		report()
		for _, object := range members {
			if h.ClassOf(object).Extends(virtualClass) && !seen[h.Int(object, "tid", 8)] {
				v := r.readVirtual(object)
				seen[v.number], found, scopeOwners = true, append(found, v), append(scopeOwners, object)
			}
			report()
		}
	}
	addContainer := func(container Address) {
		if h.Has(container, "flock") {
			container = h.Follow(container, "flock")
		}
		for _, set := range [...]string{"threads", "virtualThreads"} {
			if h.Has(container, set) {
				addSet(h.Follow(container, set))
			}
		}
	}

	const containers = "jdk.internal.vm.ThreadContainers"
	addSet(h.Static(h.BootClass(containers+"$RootContainer$TrackingRootContainer"), "VTHREADS"))
	for _, reference := range h.SetElements(h.Static(h.BootClass(containers), "CONTAINER_REGISTRY")) {
		addContainer(h.Follow(reference, "referent"))
	}
	scopes := map[Address]bool{0: true}
	for i := 0; i < len(scopeOwners) && r.ctx.Err() == nil; i++ {
		for scope := h.Follow(scopeOwners[i], "headStackableScopes"); !scopes[scope]; scope = h.Follow(scope, "previous") {
			scopes[scope] = true
			addContainer(scope)
		}
		report()
	}
	report()
	return found
}
