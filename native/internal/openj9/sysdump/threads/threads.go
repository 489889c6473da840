// Package threads lists the platform and virtual threads in an OpenJ9 dump,
// each with its name, state, stack and the lock that it waits for.
package threads

import (
	"context"
	"fmt"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/assemble"
	"github.com/triage/triage/native/internal/openj9/sysdump/blob"
	"github.com/triage/triage/native/internal/openj9/sysdump/heap"
	"github.com/triage/triage/native/internal/openj9/sysdump/j9vm"
	"github.com/triage/triage/native/internal/openj9/sysdump/methods"
	"github.com/triage/triage/native/internal/openj9/sysdump/stack"
)

// MaxThreads is how many threads of one dump are read, platform and virtual together.
const MaxThreads = 2 << 20

// A List is the threads of a dump: platform threads in the VM's order, a
// carrier after the virtual thread that is mounted on it, and last the unmounted ones.
type List struct {
	Walks []native.Walk
	// Threads has the J9VMThread that each walk is running on, or 0.
	Threads []j9vm.Address
	// BadJITReturn says that some walk ended at an invalid JIT return address.
	BadJITReturn bool
	// Incomplete counts the walks that stopped at memory which the dump lacks.
	Incomplete int
}

// A Dumper identifies the thread that caused the dump, by whichever is known.
type Dumper struct {
	Thread j9vm.Address
	OSID   int
	// Stopped says that the thread was caught at an arbitrary instruction, like all the others.
	Stopped bool
}

type thread struct {
	walk  native.Walk
	trace stack.Trace
	// Each of these is 0 where the thread has none. A carrier's stack is not on its J9VMThread.
	vmThread, osThread, continuation, object j9vm.Address
	// awaited is the object of a wait of that kind.
	awaited j9vm.Address
	wait    waitKind
}

type reader struct {
	ctx     context.Context
	vm      *j9vm.VM
	walker  *stack.Walker
	dumper  Dumper
	threads []thread
	// heap is nil if objects cannot be read.
	heap *heap.Heap

	javaVM, next, previous                       blob.Field
	omrThread, name, osThread, osID              blob.Field
	object, carrier, continuation, awaitedObject blob.Field
	states                                       stateLayout
	javaName, parkBlocker                        heap.Field
}

// Read reads all threads. It fails only if none can be read, or once ctx is done.
func Read(ctx context.Context, vm *j9vm.VM, table *methods.Table, dumper Dumper) (*List, error) {
	walker, err := stack.NewWalker(ctx, vm, table)
	if err != nil {
		return nil, err
	}
	l := vm.Blob.Layout()
	t := l.Struct("J9VMThread")
	r := &reader{
		ctx: ctx, vm: vm, walker: walker, dumper: dumper, states: newStateLayout(l),
		javaVM: t.Field("javaVM"), next: t.Field("linkNext"), previous: t.Field("linkPrevious"),
		omrThread: t.Field("omrVMThread"), name: l.Struct("OMR_VMThread").Field("threadName"),
		osThread: t.Field("osThread"), osID: l.Struct("J9Thread").Field("tid"),
		object: t.Field("threadObject"), awaitedObject: t.Field("blockingEnterObject"),
		carrier: t.Optional("carrierThreadObject"), continuation: t.Optional("currentContinuation"),
	}
	first := vm.Follow(vm.JavaVM, l.Struct("J9JavaVM").Field("mainThread"))
	count := vm.Get(vm.JavaVM, l.Struct("J9JavaVM").Optional("totalThreadCount"))
	if err := vm.Check(l); err != nil {
		return nil, err
	}
	platform, err := r.list(first, count)
	if err != nil {
		return nil, err
	}

	r.openHeap(platform[0])
	r.threads = make([]thread, 0, len(platform)+len(platform)/8)
	for _, at := range platform {
		if ctx.Err() != nil {
			break
		}
		r.readPlatform(at)
	}
	if r.heap != nil && r.continuation.Exists() {
		r.readUnmounted(platform)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return r.finish(), nil
}

func (r *reader) openHeap(thread j9vm.Address) {
	h, err := heap.New(r.vm, thread)
	if err == nil {
		r.javaName, r.parkBlocker = h.Field("JAVALANGTHREAD_NAME"), h.Field("JAVALANGTHREAD_PARKBLOCKER")
		err = r.vm.TakeError()
	}
	if err != nil {
		r.vm.Problem("locks and virtual threads cannot be read: %v", err)
		return
	}
	r.heap = h
}

func (r *reader) readPlatform(at j9vm.Address) {
	vm := r.vm
	t := thread{vmThread: at, osThread: vm.Follow(at, r.osThread), object: vm.Follow(at, r.object), continuation: vm.Follow(at, r.continuation)}
	carrierObject, omrThread := vm.Follow(at, r.carrier), vm.Follow(at, r.omrThread)
	t.walk.ID = at.String()
	r.report(&t, "description")

	// Mounting swaps the stacks: the J9VMThread runs the virtual thread's, and the continuation keeps the carrier's.
	mounted := t.continuation != 0
	t.walk.Virtual = mounted && carrierObject != t.object
	if t.walk.Virtual {
		r.readName(&t, 0)
	} else {
		r.readName(&t, omrThread)
	}
	running := r.readState(&t, omrThread)
	t.trace = r.walker.Thread(at)
	isDumper := at == r.dumper.Thread || t.walk.OSID == r.dumper.OSID && t.walk.OSID != 0
	if running && (!isDumper || r.dumper.Stopped) {
		excuse(&t.trace)
	}
	r.threads = append(r.threads, t)

	if mounted {
		carrier := thread{object: carrierObject, walk: native.Walk{ID: t.continuation.String(), OSID: t.walk.OSID, State: assemble.StateWaiting}}
		r.readName(&carrier, omrThread)
		carrier.trace = r.walker.Continuation(t.continuation)
		r.threads = append(r.threads, carrier)
	}
}

// excuse marks the walk of a thread that was running Java code. Such a thread
// keeps its state in registers, so what it last saved proves no corruption.
func excuse(t *stack.Trace) {
	const why = "the thread was running when the dump was taken, so its saved state may be out of date"
	switch t.Result {
	case native.ResultStackCorrupt:
		t.Result, t.Reason, t.BadJITReturn = native.ResultFrameNotFound, why, false
	case native.ResultNone:
		t.Reason = why
	}
}

// readName prefers the copy of the name in a platform thread's OMR_VMThread, which needs no heap.
func (r *reader) readName(t *thread, omrThread j9vm.Address) {
	vm := r.vm
	var err error
	if omrThread != 0 {
		t.walk.Thread = vm.Text(vm.Follow(omrThread, r.name))
		err = vm.TakeError()
	}
	if (t.walk.Thread == "" || err != nil) && r.heap != nil && t.object != 0 {
		t.walk.Thread = r.heap.String(r.heap.Reference(t.object, r.javaName))
		err = vm.TakeError()
	}
	if err != nil {
		t.walk.Thread = ""
		r.problem(t, "name", err)
	}
}

func (r *reader) report(t *thread, what string) {
	if err := r.vm.TakeError(); err != nil {
		r.problem(t, what, err)
	}
}

func (r *reader) problem(t *thread, what string, err error) {
	who := t.walk.ID
	if t.walk.Thread != "" {
		who = fmt.Sprintf("%.100q", t.walk.Thread)
	}
	r.vm.Problem("the %s of thread %s cannot be read: %v", what, who, err)
}

func (r *reader) finish() *List {
	var holders map[int]int
	if r.heap != nil {
		holders = r.readLocks()
	}
	total := 0
	for i := range r.threads {
		total += len(r.threads[i].trace.Frames)
	}
	// One block for all frames spares the collector a pass over them for each doubling.
	frames := assemble.FrameBlock(total)
	list := &List{Walks: make([]native.Walk, len(r.threads)), Threads: make([]j9vm.Address, len(r.threads))}
	for i := range r.threads {
		t, w := &r.threads[i], &list.Walks[i]
		*w, list.Threads[i] = t.walk, t.vmThread
		w.Result, w.ResultSource, w.Reason = t.trace.Result, native.SourceWalked, t.trace.Reason
		list.BadJITReturn = list.BadJITReturn || t.trace.BadJITReturn
		if t.trace.Missing {
			list.Incomplete++
		}
		if n := len(t.trace.Frames); n > 0 {
			w.Frames, frames = frames[:n:n], frames[n:]
			for j, f := range t.trace.Frames {
				w.Frames[j] = *f
			}
		}
	}
	assemble.LinkWaits(list.Walks, holders)
	return list
}
