package vmtest

import (
	"slices"

	"github.com/triage/triage/native/internal/core/coretest"
)

// Java's states of a thread, in JVMTI's bits.
const (
	statusRunnable = 0x5
	statusWaiting  = 0x191
	statusBlocked  = 0x401

	virtualParked, virtualBlocked = 4, 13
)

const (
	threadClass = "java/lang/Thread"
	stackSize   = 16 << 10
)

// A Thread is a thread whose stack is built from the base, a call at a time.
type Thread struct {
	vm *VM
	// Address is its JavaThread, Object its java.lang.Thread, and Number that one's id.
	Address, Object, Number uint64
	// SP, FP and PC are those of the newest frame.
	SP, FP, PC uint64
	State      uint64
	// Signal is what the notes say of it.
	Signal coretest.Thread

	osID   int
	base   uint64
	anchor values
	// frozen makes the frames those of a chunk, with counts of words for pointers.
	frozen bool
}

// Foreign adds a thread that the VM does not list.
func (vm *VM) Foreign() *Thread {
	stack := &coretest.Segment{Start: 0x7d00_0000_0000 + uint64(len(vm.Core.Segments))<<20, Bytes: make([]byte, stackSize)}
	t := &Thread{vm: vm, osID: vm.Core.PID + 1 + len(vm.threads), base: stack.Start + stackSize, PC: vm.clone + 8}
	t.SP, t.Number = t.base-16, uint64(10+len(vm.threads))
	vm.Core.Segments, vm.threads = append(vm.Core.Segments, stack), append(vm.threads, t)
	return t
}

// Internal adds a thread of the VM's own, such as a collector's.
func (vm *VM) Internal(name string) *Thread {
	t := vm.Foreign().C(vm.JVM.Function("thread_native_entry", 8))
	vm.Put(t.SP, 8, vm.make("NamedThread", values{"_name": vm.text(name), "_osthread": vm.make("OSThread", values{"_thread_id": uint64(t.osID)})}))
	return t.C(vm.wait)
}

// Thread adds a Java thread, which has called into Java.
func (vm *VM) Thread(name string) *Thread {
	t := vm.Foreign()
	t.Object, t.State = vm.threadObject("shop/Worker", name, t.Number), InJava
	t.Address = vm.make("JavaThread", values{"_threadObj": vm.handle(t.Object), "_stack_base": t.base, "_stack_size": stackSize})
	vm.set("Thread", t.Address, values{"_osthread": vm.make("OSThread", values{"_thread_id": uint64(t.osID)})})
	if !vm.Old {
		vm.set("JavaThread", t.Address, values{"_vthread": vm.handle(t.Object), "_monitor_owner_id": t.Number})
	}
	return t.status(statusRunnable).Enter()
}

func (vm *VM) threadObject(class, name string, number uint64) uint64 {
	object := vm.link(vm.Object(class), threadClass, "name", vm.string(name))
	vm.Put(vm.slot(object, threadClass, "tid"), 8, number)
	return object
}

func (t *Thread) status(status uint64) *Thread {
	const holderClass = "java/lang/Thread$FieldHolder"
	vm := t.vm
	if vm.Old {
		vm.Put(vm.slot(t.Object, threadClass, "threadStatus"), 4, status)
		return t
	}
	holder := vm.Object(holderClass)
	vm.Put(vm.slot(holder, holderClass, "threadStatus"), 4, status)
	vm.link(t.Object, threadClass, "holder", holder)
	return t
}

// Push puts words on the stack.
func (t *Thread) Push(words ...uint64) *Thread {
	for _, word := range words {
		t.SP -= 8
		t.vm.Put(t.SP, 8, word)
	}
	return t
}

func (t *Thread) call() {
	if t.Push(t.PC); t.frozen {
		t.Push(uint64(int64(t.FP-(t.SP-8)) / 8))
	} else {
		t.Push(t.FP)
	}
}

// C calls a function of a library, whose frame is 8 bytes, or the size given.
func (t *Thread) C(function uint64, size ...uint64) *Thread {
	t.Push(t.PC)
	t.SP, t.PC = t.SP-append(size, 8)[0], function+8
	return t
}

// Enter calls from C into Java.
func (t *Thread) Enter() *Thread {
	vm := t.vm
	wrapper := t.C(vm.callHelper, 64).SP
	vm.set("JavaCallWrapper", wrapper, values{"_thread": t.Address})
	vm.set("JavaFrameAnchor", wrapper+vm.member("JavaCallWrapper", "_anchor").offset, t.anchor)
	t.call()
	t.FP, t.PC, t.anchor, t.State = t.SP, vm.callStub, nil, InJava
	return t.Push(0, 0, 0, 0, 0, wrapper, 0, 0, 0, 0, 0, 0)
}

// Upcall calls from C into Java without JNI.
func (t *Thread) Upcall() *Thread {
	const anchorAt = 16
	vm := t.vm
	stub := vm.Stub("upcall_stub", 0)
	vm.Put(stub.Start-8, 4, anchorAt)
	t.call()
	t.FP, t.SP, t.PC = t.SP, t.SP-64, stub.Call
	vm.set("JavaFrameAnchor", t.SP+anchorAt, t.anchor)
	t.anchor, t.State = nil, InJava
	return t
}

// Interpret calls a method, which is then at an offset.
func (t *Thread) Interpret(m *Method, pc uint64) *Thread {
	sender := t.SP
	t.Push(0, 0).call()
	t.FP, t.PC = t.SP, t.vm.interpreter+16
	locals := (sender - 8 - t.FP) / 8
	if t.frozen {
		sender = (sender - t.FP) / 8
	}
	return t.Push(sender, 0, m.Address, 0, 0, 0, locals, m.Bytecode+pc, 0)
}

// Run calls a compiled method or a stub, which is then at its own call.
func (t *Thread) Run(c *Code) *Thread {
	t.call()
	t.SP, t.PC = t.SP-FrameSize+16, c.Call
	return t
}

// Deoptimize has the newest frame, of that code, return to its handler.
func (t *Thread) Deoptimize(c *Code) *Thread {
	t.vm.Put(t.SP+originalPC, 8, t.PC)
	t.PC = c.Deoptimizer
	return t
}

// Leave saves the anchor, as on the way to C code.
func (t *Thread) Leave() *Thread {
	t.anchor, t.State = values{"_last_Java_sp": t.SP, "_last_Java_fp": t.FP, "_last_Java_pc": t.PC}, InNative
	return t
}

// Rest leaves Java, and waits in the C library.
func (t *Thread) Rest() *Thread {
	t.Leave().State = Blocked
	return t.C(t.vm.wait)
}

// Park rests for a blocker.
func (t *Thread) Park(blocker uint64) *Thread {
	t.vm.link(t.Object, threadClass, "parkBlocker", blocker)
	return t.status(statusWaiting).Rest()
}

// Contend rests until it can enter a monitor.
func (t *Thread) Contend(monitor uint64) *Thread {
	t.vm.set("JavaThread", t.Address, values{"_current_pending_monitor": monitor})
	return t.status(statusBlocked).Rest()
}

// Wait rests in Object.wait.
func (t *Thread) Wait(monitor uint64) *Thread {
	t.vm.set("JavaThread", t.Address, values{"_current_waiting_monitor": monitor})
	return t.status(statusWaiting).Rest()
}

// AwaitClass rests until another thread has initialized a class.
func (t *Thread) AwaitClass(c *Class, initializer *Thread) *Thread {
	t.vm.set("InstanceKlass", c.Address, values{"_init_state": 3, "_init_thread": initializer.Address})
	t.vm.set("JavaThread", t.Address, values{"_initializing": c.Address})
	return t.Rest()
}

// Owner returns what names the thread in a monitor that it holds.
func (t *Thread) Owner() uint64 { return []uint64{t.Number, t.Address}[bit(t.vm.Old)] }

// LockLightly has the thread hold an object with no monitor, and returns what names it in one that is made later.
func (t *Thread) LockLightly(object uint64) uint64 {
	vm := t.vm
	if vm.Old {
		return t.SP
	}
	stack := vm.member("JavaThread", "_lock_stack").offset
	vm.set("LockStack", t.Address+stack, values{"_base[0]": object, "_top": stack + vm.member("LockStack", "_base[0]").offset + 8})
	return 1
}

// Fault has a SIGSEGV interrupt the newest frame, and the VM's handler abort.
func (t *Thread) Fault(address uint64) *Thread {
	vm := t.vm
	frame := coretest.SignalFrame([17]uint64{6: t.FP, 7: t.SP, 16: t.PC}, 11, 1, address)
	t.SP, t.PC = t.SP-128-uint64(len(frame)), vm.trampoline
	vm.write(t.SP, frame)
	t.C(vm.JVM.Function("JVM_handle_linux_signal", 8))
	return t.Report()
}

// Report has the thread write the VM's error report, and abort.
func (t *Thread) Report() *Thread {
	vm := t.vm
	vm.set("VMError", 0, values{"_thread": t.Address})
	t.Signal = coretest.Thread{Signal: 6, SignalCode: -6}
	return t.C(vm.JVM.Function("_ZN7VMError14report_and_dieEv", 8)).C(vm.Libc.Function("abort", 8))
}

// NoteError records an error of the VM's own, at line 12 of gc.cpp. Named gives the library the symbols that lead to it.
func (vm *VM) NoteError(id uint64, message, detail string, named bool) {
	file := vm.text("/src/gc.cpp")
	if vm.Old && named {
		vm.Put(dataStart, 8, vm.words(id, vm.text(message), vm.text(detail), 0, 0, 0, 0, file, 12))
		vm.JVM.Export("_ZN7VMError11first_errorE", dataStart)
		return
	}
	thread := vm.statics["VMError::_thread"]
	text := thread&^31 + 32
	vm.write(thread-48, little(8, 12, file))
	vm.write(text, []byte(detail))
	vm.write(text+1024, little(8, vm.text(message), id))
	for name, at := range map[string]uint64{"7_lineno": thread - 48, "9_filename": thread - 40, "11_detail_msg": text, "8_message": text + 1024, "3_id": text + 1032} {
		if named {
			vm.JVM.Export("_ZN7VMError"+name+"E", at)
		}
	}
}

// A Virtual is a virtual thread.
type Virtual struct {
	vm                   *VM
	Object, continuation uint64
	Number               uint64
	tail                 uint64
}

// Virtual adds a virtual thread that is parked.
func (vm *VM) Virtual(name string) *Virtual {
	const class = "java/lang/VirtualThread"
	v := &Virtual{vm: vm, Number: uint64(100 + len(vm.virtuals)), continuation: vm.Object("jdk/internal/vm/Continuation")}
	v.Object = vm.link(vm.threadObject(class, name, v.Number), class, "cont", v.continuation)
	vm.Put(vm.slot(v.Object, class, "state"), 4, virtualParked)
	vm.virtuals = append(vm.virtuals, v.Object)
	return v
}

// Freeze adds a chunk with the frames that calls makes.
func (v *Virtual) Freeze(calls func(*Thread)) *Virtual {
	const class, words = "jdk/internal/vm/StackChunk", 100
	vm := v.vm
	chunk := vm.link(vm.allocate(class, 8*words), class, "parent", v.tail)
	start := chunk + vm.classes[class].size
	t := &Thread{vm: vm, SP: start + 8*words, frozen: true}
	calls(t)
	vm.Put(vm.slot(chunk, class, "sp"), 4, (t.SP-start)/8)
	vm.Put(vm.slot(chunk, class, "bottom"), 4, words)
	t.call()
	v.tail = chunk
	vm.link(v.continuation, "jdk/internal/vm/Continuation", "tail", chunk)
	return v
}

// Contend has the unmounted thread wait to enter a monitor.
func (v *Virtual) Contend(monitor uint64) {
	const class = "java/lang/VirtualThread"
	vm := v.vm
	vm.Put(vm.slot(v.Object, class, "state"), 4, virtualBlocked)
	vm.Put(vm.slot(v.Object, class, "objectWaiter"), 8, vm.words(0, 0, 0, vm.handle(v.Object), monitor))
}

// Mount has the thread carry a virtual one. If that has chunks, the next frame returns to the barrier.
func (t *Thread) Mount(v *Virtual) *Thread {
	vm := t.vm
	vm.set("JavaThread", t.Address, values{"_vthread": vm.handle(v.Object), "_monitor_owner_id": v.Number})
	t.Interpret(vm.Method("jdk/internal/vm/Continuation.run"), 0).Run(vm.enterSpecial)
	if v.tail != 0 {
		t.Push(0, 0).PC = vm.barrier
	}
	return t
}

func (vm *VM) finishThreads() {
	var listed []uint64
	for _, t := range vm.threads {
		if t.Address != 0 {
			listed = append(listed, vm.set("JavaThread", t.Address, values{"_thread_state": t.State}))
			vm.set("JavaFrameAnchor", t.Address+vm.member("JavaThread", "_anchor").offset, t.anchor)
		}
		note := t.Signal
		note.ID, note.SP, note.PC, note.Registers[6] = t.osID, t.SP, t.PC, t.FP
		// The kernel lists the signalled thread first.
		vm.Core.Threads = slices.Insert(vm.Core.Threads, len(vm.Core.Threads)*int(bit(note.Signal == 0)), note)
	}
	list := vm.make("ThreadsList", values{"_length": uint64(len(listed)), "_threads": vm.words(listed...)})
	vm.set("ThreadsSMRSupport", 0, values{"_java_thread_list": list})
}
