package vmcore

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/assemble"
	"github.com/triage/triage/native/internal/core"
	"github.com/triage/triage/native/internal/core/unwind"
	"github.com/triage/triage/native/internal/hotspot/vmcore/stack"
	"github.com/triage/triage/native/internal/hotspot/vmcore/vmstructs"
)

// maxThreads is above what Linux lets one process have.
const maxThreads = 1 << 18

// A thread is what the locks need to know of a walk.
type thread struct {
	// java is the JavaThread that it runs on, with that one's stack. A carrier gives these up to its virtual thread.
	java, low, high Address
	// object is its java.lang.Thread, and number that one's id.
	object Address
	number int
}

type threadLayout struct {
	object, virtual, osThread, osID, state, base, size vmstructs.Field
	deoptimizing, name                                 vmstructs.Field
	inNative, inVM, inJava, blocked                    int
}

func newThreadLayout(vm *vmstructs.VM) threadLayout {
	vm.Field("ThreadsSMRSupport::_java_thread_list", "Threads::_thread_list")
	return threadLayout{
		object: vm.Field("JavaThread::_threadObj"), virtual: vm.Optional("JavaThread::_vthread"),
		osThread: vm.Field("JavaThread::_osthread"), osID: vm.Field("OSThread::_thread_id"), state: vm.Field("JavaThread::_thread_state"),
		base: vm.Field("JavaThread::_stack_base"), size: vm.Field("JavaThread::_stack_size"),
		deoptimizing: vm.Optional("JavaThread::_vframe_array_head"), name: vm.Optional("NamedThread::_name"),
		inNative: vm.Constant("_thread_in_native"), inVM: vm.Constant("_thread_in_vm"),
		inJava: vm.Constant("_thread_in_Java"), blocked: vm.Constant("_thread_blocked"),
	}
}

// javaThreads returns the addresses of the JavaThreads, oldest first.
func (r *reader) javaThreads() []Address {
	vm := r.vm
	var threads []Address
	listed := map[Address]bool{0: true}
	add := func(at Address) bool {
		if listed[at] || len(threads) == maxThreads {
			return false
		}
		listed[at], threads = true, append(threads, at)
		return true
	}
	if head := vm.Optional("ThreadsSMRSupport::_java_thread_list"); head.Exists() {
		list := vm.Follow(0, head)
		array, length := vm.Follow(list, vm.Optional("ThreadsList::_threads")), vm.Int(list, vm.Optional("ThreadsList::_length"))
		for i := range min(length, maxThreads) {
			if !add(vm.Pointer(array+Address(i)*word)) && !vm.Failed() {
				vm.Problem("the list of threads is damaged")
			}
		}
	} else {
		next := vm.Optional("JavaThread::_next")
		for at := vm.Follow(0, vm.Optional("Threads::_thread_list")); add(at); {
			at = vm.Follow(at, next)
		}
		slices.Reverse(threads)
	}
	vm.Report("the list of threads")
	return threads
}

func (r *reader) osIDOf(vmThread Address) int {
	// A thread that is being attached has no OSThread yet.
	if os := r.vm.Follow(vmThread, r.osThread); os != 0 {
		return r.vm.Int(os, r.osID)
	}
	return 0
}

// noteOf returns what the kernel recorded of one of the VM's threads. A core
// taken from outside a container has other ids, so the stack pointer decides first.
func (r *reader) noteOf(vmThread Address) (core.Thread, bool) {
	high := r.vm.Follow(vmThread, r.base)
	low := high - r.vm.Follow(vmThread, r.size)
	i, _ := slices.BinarySearchFunc(r.notes, low, func(t *core.Thread, sp Address) int { return cmp.Compare(t.SP, sp) })
	byID, found := r.vm.ThreadByID(r.osIDOf(vmThread))
	if i < len(r.notes) && r.notes[i].SP < high && (byID.SP < low || byID.SP >= high) {
		return *r.notes[i], true
	}
	return byID, found
}

// readThreads walks the Java threads, and then those that only the notes list.
func (r *reader) readThreads() {
	for i := range r.vm.Threads {
		r.notes = append(r.notes, &r.vm.Threads[i])
	}
	slices.SortFunc(r.notes, func(a, b *core.Thread) int { return cmp.Compare(a.SP, b.SP) })
	cause := r.findCause()
	javaThreads := r.javaThreads()
	r.dump.Walks = make([]native.Walk, 0, max(len(javaThreads), len(r.vm.Threads)))
	walked := make(map[int]bool, len(javaThreads))
	for _, at := range javaThreads {
		if r.ctx.Err() != nil {
			return
		}
		var start stack.Thread
		if t, found := r.noteOf(at); found && !walked[t.ID] {
			start, walked[t.ID] = startOf(t, cause), true
		}
		r.readJavaThread(at, start, cause)
	}
	for _, t := range r.vm.Threads {
		if !walked[t.ID] {
			r.readOtherThread(t, cause)
		}
	}
	r.blame(cause)
}

func startOf(t core.Thread, cause *cause) stack.Thread {
	if cause != nil && cause.osID == t.ID {
		return stack.Thread{Registers: &cause.Cursor, Failing: true}
	}
	return stack.Thread{Registers: new(unwind.At(t))}
}

// readJavaThread adds a thread's walk, after that of the virtual thread that it carries.
func (r *reader) readJavaThread(at Address, start stack.Thread, cause *cause) {
	vm := r.vm
	walk := native.Walk{ID: threadID(at), OSID: r.osIDOf(at)}
	state := vm.Int(at, r.state)
	start.Java, start.High = at, vm.Follow(at, r.base)
	start.Low = start.High - vm.Follow(at, r.size)
	// The state after each is the one in transition from it.
	start.InJava = state&^1 == r.inJava
	atRest := state&^1 == r.blocked || state&^1 == r.inNative
	start.Busy = start.InJava || vm.Follow(at, r.deoptimizing) != 0
	vm.Report("the thread at " + walk.ID)

	t := thread{java: at, low: start.Low, high: start.High}
	r.describe(&walk, &t, at)
	mounted, carries := r.mountedOn(at, t)
	start.Continuation = mounted.continuation
	// Only a carrier moves frames between the stack and the heap.
	start.Busy = start.Busy || carries && !atRest
	if start.Failing {
		cause.javaThread, cause.state = at, state
	}

	trace := r.walker.Walk(&start)
	walk.Failing = start.Failing
	if carries && (trace.Mounted > 0 || trace.Result != native.ResultNone && !start.Busy) {
		r.addMounted(mounted, walk, t, trace)
	} else {
		trace.Outcome = cmp.Or(trace.Outcome, trace.MountedOutcome)
		r.add(walk, t, trace.Frames, trace.Outcome)
	}
}

// threadID spells a thread's address as its hs_err file does.
func threadID(at Address) string { return fmt.Sprintf("0x%016x", uint64(at)) }

// describe reads what a platform thread's object says of it.
func (r *reader) describe(w *native.Walk, t *thread, at Address) {
	h := r.heap
	t.object = h.Root(at, r.object)
	w.Thread, t.number = h.String(h.Follow(t.object, "name")), h.Int(t.object, "tid", 8)
	holder := t.object
	if h.Has(holder, "holder") && !h.Has(holder, "threadStatus") {
		holder = h.Follow(holder, "holder")
	}
	w.State = stateName(h.Int(holder, "threadStatus", 4))
	if err := h.TakeError(); err != nil {
		t.object = 0
		r.vm.Problem("the name and state of the thread at %s cannot be read: %v", w.ID, err)
	}
}

// stateName reads JVMTI's bits of a thread's state.
func stateName(status int) string {
	switch {
	case status&0x400 != 0:
		return assemble.StateBlocked
	case status&0x20 != 0:
		return assemble.StateTimedWaiting
	case status&0x10 != 0:
		return assemble.StateWaiting
	case status&0x4 != 0:
		return assemble.StateRunnable
	case status&0x2 != 0:
		return "TERMINATED"
	}
	return ""
}

func (r *reader) add(w native.Walk, t thread, frames []native.Frame, o stack.Outcome) {
	w.Result, w.Reason, w.ResultSource = o.Result, o.Reason, native.SourceWalked
	w.Frames = r.supply.Keep(frames)
	r.dump.Walks, r.threads = append(r.dump.Walks, w), append(r.threads, t)
}

// readOtherThread adds a thread of the VM's own, or one that the VM does not know.
func (r *reader) readOtherThread(t core.Thread, cause *cause) {
	start := startOf(t, cause)
	trace := r.walker.Walk(&start)
	w := native.Walk{OSID: t.ID, Failing: start.Failing}
	if at := r.ownThread(t); at != 0 {
		w.ID, w.Thread = threadID(at), r.ownName(at, trace.Frames)
	}
	r.add(w, thread{}, trace.Frames, trace.Outcome)
}

// ownThread returns the VM's Thread for a thread that is no JavaThread, or 0. No table leads
// to those, but the function that a thread starts in has passed it on, and left it on the stack.
func (r *reader) ownThread(t core.Thread) Address {
	const deepest, reach = 1 << 10, 64 * word
	vm, at := r.vm, unwind.At(t)
	var outermost Address
	for range deepest {
		if vm.Library.IsCode(at.Lookup()) {
			outermost = at.SP()
		}
		if r.walker.Unwinder.Step(&at).Why != unwind.Stepped {
			break
		}
	}
	for slot := outermost - reach; outermost != 0 && slot < outermost+reach; slot += word {
		candidate := vm.Pointer(slot)
		if isIt := r.osIDOf(candidate) == t.ID; vm.TakeError() == nil && isIt {
			return candidate
		}
	}
	return 0
}

func (r *reader) ownName(at Address, frames []native.Frame) string {
	const longestName = 64
	// These two are no NamedThreads.
	for i := range frames {
		switch frames[i].Function {
		case "WatcherThread::run":
			return "VM Periodic Task Thread"
		case "AsyncLogWriter::run":
			return "AsyncLog Thread"
		}
	}
	name := r.vm.Text(r.vm.Follow(at, r.name), longestName)
	if r.vm.TakeError() != nil || strings.ContainsFunc(name, func(c rune) bool { return c > unicode.MaxASCII || !unicode.IsPrint(c) }) {
		return ""
	}
	return name
}
