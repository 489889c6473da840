package threads

import (
	"cmp"
	"fmt"

	"github.com/triage/triage/native/internal/openj9/sysdump/blob"
	"github.com/triage/triage/native/internal/openj9/sysdump/heap"
	"github.com/triage/triage/native/internal/openj9/sysdump/j9vm"
)

// A virtualReader finds unmounted virtual threads. The VM lists them nowhere,
// but the collector chains their continuation objects together.
type virtualReader struct {
	*reader
	link, vmContinuation, virtualThread, state heap.Field
	// A thread can wait for a monitor while unmounted from Java 24 on.
	waitMonitor, omrMonitor, monitorObject blob.Field
	// stateNames is nil until the first thread is read.
	stateNames map[int32]string
	seen       map[j9vm.Address]bool
}

func (r *reader) readUnmounted(platform []j9vm.Address) {
	vm, h := r.vm, r.heap
	l := vm.Blob.Layout()
	extensions := l.Struct("MM_GCExtensions")
	collector := vm.Follow(vm.JavaVM, l.Struct("J9JavaVM").Field("gcExtensions"))
	barrier := vm.Follow(collector, extensions.Field("accessBarrier"))
	v := &virtualReader{
		reader: r, seen: map[j9vm.Address]bool{},
		link:           heap.Field(vm.Get(barrier, l.Struct("MM_ObjectAccessBarrier").Field("_continuationLinkOffset"))),
		vmContinuation: h.Field("JDKINTERNALVMCONTINUATION_VMREF"),
		virtualThread:  h.Field("JDKINTERNALVMCONTINUATION_VTHREAD"),
		state:          h.Field("JAVALANGVIRTUALTHREAD_STATE"),
		waitMonitor:    l.Struct("J9VMContinuation").Optional("objectWaitMonitor"),
		omrMonitor:     l.Struct("J9ObjectMonitor").Optional("monitor"),
		monitorObject:  l.Struct("J9ThreadAbstractMonitor").Optional("userData"),
	}
	list := l.Struct("MM_ContinuationObjectList")
	head, priorHead, nextList := list.Field("_head"), list.Optional("_priorHead"), list.Field("_nextList")
	firstList := vm.Follow(collector, extensions.Field("continuationObjectLists"))
	environment := l.Struct("OMR_VMThread").Field("_gcOmrVMThreadExtensions")
	buffer := l.Struct("GC_Environment").Field("_continuationObjectBuffer")
	buffer.Offset += l.Struct("MM_EnvironmentBase").Field("_delegate").Offset + l.Struct("MM_EnvironmentDelegate").Field("_gcEnv").Offset
	bufferHead := l.Struct("MM_ContinuationObjectBuffer").Field("_head")
	if err := vm.Check(l); err != nil {
		v.fail(err)
		return
	}
	for i := range r.threads {
		v.seen[r.threads[i].continuation] = true
	}
	v.seen[0] = true

	// A collection under way has moved each list's objects to its prior head.
	for at := firstList; !v.seen[at] && len(v.seen) < 3*MaxThreads; {
		v.seen[at] = true
		current, prior, next := vm.Follow(at, head), vm.Follow(at, priorHead), vm.Follow(at, nextList)
		v.fail(vm.TakeError())
		v.readChain(current, false)
		v.readChain(prior, true)
		at = next
	}
	// Objects made since the last collection are still in their makers' buffers.
	for _, thread := range platform {
		at := vm.Follow(thread, r.omrThread)
		for _, f := range [...]blob.Field{environment, buffer, bufferHead} {
			if at != 0 {
				at = vm.Follow(at, f)
			}
		}
		v.fail(vm.TakeError())
		v.readChain(at, false)
	}
}

func (v *virtualReader) fail(err error) {
	if err != nil {
		v.vm.Problem("some unmounted virtual threads may be left out: %v", err)
	}
}

// readChain reads continuation objects up to null or one that was seen. After a
// collection a stale chain leads to memory that has been reused, which is no damage.
func (v *virtualReader) readChain(object j9vm.Address, mayBeStale bool) {
	h := v.heap
	for !v.seen[object] && v.ctx.Err() == nil {
		if len(v.threads) >= MaxThreads || len(v.seen) >= 3*MaxThreads {
			v.fail(fmt.Errorf("there are more than %d threads, which is the limit", MaxThreads))
			return
		}
		class, err := h.ClassOf(object)
		if err == nil && class.Base != "jdk.internal.vm.Continuation" {
			err = fmt.Errorf("%v is not a continuation", object)
		}
		t := thread{continuation: j9vm.Address(h.Uint(object, v.vmContinuation, 8)), object: h.Reference(object, v.virtualThread)}
		next := h.Reference(object, v.link)
		if err := cmp.Or(err, v.vm.TakeError()); err != nil {
			if !mayBeStale {
				v.fail(err)
			}
			return
		}
		v.seen[object] = true
		// One that has not started or has finished has no J9VMContinuation.
		if !v.seen[t.continuation] && t.object != 0 && (!mayBeStale || v.owns(t.object, object)) {
			v.seen[t.continuation] = true
			v.readThread(t)
		}
		object = next
	}
}

// owns reports whether a virtual thread points back to a continuation object, as it does not to a stale copy.
func (v *virtualReader) owns(thread, continuation j9vm.Address) bool {
	own := v.heap.Reference(thread, v.heap.Field("JAVALANGVIRTUALTHREAD_CONT"))
	return v.vm.TakeError() == nil && own == continuation
}

func (v *virtualReader) readThread(t thread) {
	t.walk.ID, t.walk.Virtual = t.continuation.String(), true
	v.readName(&t, 0)
	t.trace = v.walker.Continuation(t.continuation)

	if v.stateNames == nil {
		class, err := v.heap.ClassOf(t.object)
		if err == nil {
			v.stateNames, err = v.vm.IntConstants(class.ROM)
		}
		if err != nil {
			v.problem(&t, "state", err)
		}
	}
	// Higher bits mark a suspended thread.
	t.walk.State, t.wait = virtualState(v.stateNames[int32(uint8(v.heap.Uint(t.object, v.state, 4)))])
	if monitor := v.vm.Follow(t.continuation, v.waitMonitor); monitor != 0 && t.wait != parked {
		t.awaited = v.vm.Follow(v.vm.Follow(monitor, v.omrMonitor), v.monitorObject)
	}
	v.report(&t, "state")
	v.threads = append(v.threads, t)
}
