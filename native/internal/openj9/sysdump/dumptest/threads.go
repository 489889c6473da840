package dumptest

import (
	"slices"
	"strings"
)

// A Thread is a J9VMThread.
type Thread struct {
	Struct
	// Object is its java.lang.Thread.
	Object uint64
	OSID   int

	omr, osThread, buffer Struct
}

// Thread adds a platform thread that is in native code.
func (d *Dump) Thread(name string, s *Stack) *Thread {
	t := &Thread{Struct: d.allocAligned("J9VMThread", 256), OSID: 5000 + len(d.threads), Object: d.threadObject("java/lang/Thread", name)}
	t.buffer, t.osThread = d.alloc("MM_ContinuationObjectBuffer"), d.alloc("J9Thread").Set("tid", uint64(t.OSID))
	environment := d.alloc("MM_EnvironmentBase")
	environment.inner("_delegate").inner("_gcEnv").Set("_continuationObjectBuffer", t.buffer.At)
	t.omr = d.alloc("OMR_VMThread").Set("threadName", d.text(name)).Set("_gcOmrVMThreadExtensions", environment.At)
	t.Set("javaVM", d.vm.At).Set("omrVMThread", t.omr.At).Set("osThread", t.osThread.At)
	t.Set("threadObject", t.Object).Set("carrierThreadObject", t.Object)
	t.Set("publicFlags", d.constant("J9_PUBLIC_FLAGS_VM_ACCESS")).Set("inNative", 1)
	if d.reference < d.word {
		t.Set("compressObjectReferences", 1)
	}
	s.saveTo(t.Struct)
	d.threads = append(d.threads, t)
	return t
}

func (d *Dump) threadObject(class, name string) uint64 {
	object := d.Object(class)
	d.setReference(object+d.fieldOffset("JAVALANGTHREAD_NAME"), d.javaString(name))
	return object
}

func (d *Dump) linkThreads() {
	for i, t := range d.threads {
		next := d.threads[(i+1)%len(d.threads)]
		t.Set("linkNext", next.At)
		next.Set("linkPrevious", t.At)
		d.vm.Set("mainThread", d.threads[0].At).Set("totalThreadCount", uint64(len(d.threads)))
	}
}

// Await makes the thread wait for an object, which may be 0. States are
// J9_PUBLIC_FLAGS_THREAD_ constants less that prefix, with spaces between.
func (t *Thread) Await(states string, object uint64) *Thread {
	var flags uint64
	for state := range strings.FieldsSeq(states) {
		flags |= t.dump.constant("J9_PUBLIC_FLAGS_THREAD_" + state)
	}
	t.Set("publicFlags", flags).Set("blockingEnterObject", object)
	return t
}

// Notify wakes a thread in Object.wait, which then has to take the monitor again.
func (t *Thread) Notify() { t.osThread.Set("flags", t.dump.constant("J9THREAD_FLAG_BLOCKED")) }

// SetVMState sets the thread's vmState word.
func (t *Thread) SetVMState(state uint64) *Thread {
	t.omr.Set("vmState", state)
	return t
}

// A Virtual is a virtual thread.
type Virtual struct {
	// Object is its java.lang.VirtualThread, and Continuation the Java object that holds its stack.
	Object, Continuation uint64
	saved                Struct
}

const virtualStates = "NEW RUNNING PARKED TIMED_PARKED YIELDED BLOCKED"

// Virtual adds an unmounted virtual thread, which is on no list yet. The state is one of VirtualThread's constants.
func (d *Dump) Virtual(name, state string, s *Stack) *Virtual {
	const class = "java/lang/VirtualThread"
	if d.classes[class] == nil {
		d.addVirtualStates(d.class(class).rom)
	}
	v := &Virtual{
		Object:       d.threadObject(class, name),
		Continuation: d.Object(class+"$VThreadContinuation", "jdk/internal/vm/Continuation"),
		saved:        d.alloc("J9VMContinuation"),
	}
	s.saveTo(v.saved)
	const suspended = 0x100
	d.setField(v.Object, "JAVALANGVIRTUALTHREAD_STATE", 4, suspended|uint64(slices.Index(strings.Fields(virtualStates), state)))
	d.setReference(v.Object+d.fieldOffset("JAVALANGVIRTUALTHREAD_CONT"), v.Continuation)
	d.setReference(v.Continuation+d.fieldOffset("JDKINTERNALVMCONTINUATION_VTHREAD"), v.Object)
	d.setField(v.Continuation, "JDKINTERNALVMCONTINUATION_VMREF", 8, v.saved.At)
	return v
}

func (d *Dump) addVirtualStates(rom Struct) {
	var names []uint64
	for state := range strings.FieldsSeq(virtualStates) {
		names = append(names, d.utf8(state))
	}
	// First comes a field with all the optional parts.
	first := d.alloc("J9ROMFieldShape").Set("modifiers", 0xF)
	d.extend(slices.Concat(make([]byte, 8+4), d.encode(4, 1), []byte{'@'}))
	for value, name := range names {
		d.allocAligned("J9ROMFieldShape", 4).Set("modifiers", d.constant("J9FieldFlagConstant")).inner("nameAndSignature").point("name", name)
		d.extend(d.encode(4, uint64(value)))
	}
	rom.point("romFields", first.At).Set("romFieldCount", uint64(1+len(names)))
}

// Park sets the object that a virtual thread is parked for.
func (v *Virtual) Park(blocker uint64) *Virtual {
	d := v.saved.dump
	d.setReference(v.Object+d.fieldOffset("JAVALANGTHREAD_PARKBLOCKER"), blocker)
	return v
}

// Hold makes an unmounted thread the owner of an object's monitor, and others wait for it, as from Java 24 on.
func (v *Virtual) Hold(object uint64, waiters ...*Virtual) {
	const detached = 1
	d := v.saved.dump
	monitor := d.monitor(object, detached).Set("ownerContinuation", v.saved.At)
	d.write(object+lockOffset, d.encode(d.reference, monitor.At|1))
	for _, waiter := range waiters {
		waiter.saved.Set("objectWaitMonitor", monitor.At)
	}
}

// Mount swaps stacks, so that the thread runs top while the continuation keeps the carrier's.
func (t *Thread) Mount(v *Virtual, top, carrier *Stack) *Thread {
	top.saveTo(t.Struct)
	carrier.saveTo(v.saved)
	t.Set("currentContinuation", v.saved.At).Set("threadObject", v.Object)
	return t
}

func (d *Dump) chain(threads []*Virtual) (head uint64) {
	for _, v := range slices.Backward(threads) {
		v.Link(head)
		head = v.Continuation
	}
	return head
}

// Buffer puts virtual threads in the buffer of the thread that made them.
func (t *Thread) Buffer(threads ...*Virtual) { t.buffer.Set("_head", t.dump.chain(threads)) }

// List puts virtual threads on the collector's list, at its "_head" or "_priorHead".
func (d *Dump) List(head string, threads ...*Virtual) { d.continuations.Set(head, d.chain(threads)) }

// Link makes another object follow the thread's continuation on the collector's list.
func (v *Virtual) Link(next uint64) { v.saved.dump.setReference(v.Continuation+linkOffset, next) }
