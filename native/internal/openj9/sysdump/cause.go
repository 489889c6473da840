package sysdump

import (
	"slices"
	"strings"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/openj9"
	"github.com/triage/triage/native/internal/openj9/sysdump/j9vm"
	"github.com/triage/triage/native/internal/openj9/sysdump/methods"
	"github.com/triage/triage/native/internal/openj9/sysdump/threads"
	"github.com/triage/triage/native/internal/openj9/vmstate"
)

// A cause is why the dump was taken, and by which thread.
type cause struct {
	vm     *j9vm.VM
	event  openj9.Event
	dumper threads.Dumper
	// crashed says that the VM's crash handler ran, and crashText is what it noted.
	crashed   bool
	crashText string
	// signalled says that the core's notes are of the signal itself.
	signalled bool
}

// readCause sets the dump's event from the best evidence that there is: the
// crash handler's record, the dump agent's, or the kernel's.
func readCause(vm *j9vm.VM, d *native.Dump) *cause {
	ras := vm.Blob.Layout().Struct("J9RAS")
	c := &cause{vm: vm}
	// The VM sets tid only while it writes a dump.
	c.dumper.OSID = int(vm.Get(vm.RAS, ras.Optional("tid")))
	crash := vm.Follow(vm.RAS, ras.Optional("crashInfo"))
	vm.Report("the cause of the dump")

	if c.dumper.OSID != 0 {
		var file string
		c.event, c.dumper.Thread, file = readTrigger(vm)
		if file != "" {
			d.Files = []string{file}
		}
	}
	switch {
	case crash != 0:
		c.readCrash(d, crash)
	case c.event.Name != "":
		c.event.Apply(d)
	case c.dumper.OSID == 0:
		c.readSignal(d)
	default:
		vm.Problem("the event that caused the dump is not known: the dumping thread's native stack is missing from the dump, or holds no record of it")
	}
	c.dumper.Stopped = c.signalled || d.Event == native.EventCrash && !savesState(d)
	return c
}

// savesState reports whether a thread that crashed in the middle of Java code had
// saved its state. The crash handler does that for a compiled method, and a thread
// does before it walks a stack; the interpreter and the JIT's helpers keep it in registers.
func savesState(d *native.Dump) bool {
	symbol := strings.ToLower(d.Attrs["symbol"])
	return d.CompiledMethod != "" && d.CompiledMethod != "unknown" ||
		strings.Contains(symbol, "walk") && strings.Contains(symbol, "frame")
}

func (c *cause) readCrash(d *native.Dump, crash j9vm.Address) {
	vm := c.vm
	info := vm.Blob.Layout().Struct("J9RASCrashInfo")
	c.event = openj9.Event{Name: "gpf"}
	c.event.Apply(d)
	// With no J9VMThread, the crash was on a thread that the VM does not know.
	failing := threads.Dumper{Thread: vm.Follow(crash, info.Optional("failingThread")), OSID: int(vm.Get(crash, info.Optional("failingThreadID")))}
	// The record lies on the failing thread's C stack. If that is lost, the thread that wrote the dump stands.
	if !vm.Failed() {
		c.dumper = failing
	}
	c.crashed, c.crashText = true, vm.Text(vm.Follow(crash, info.Optional("gpInfo")))
	for line := range strings.Lines(c.crashText) {
		openj9.ReadCrashFacts(d, line)
	}
	vm.Report("the crash's description")
}

// readSignal reads a core that the kernel or a debugger wrote. Only here do the
// notes tell the truth: the VM's own dumps are of a forked copy that kills itself.
func (c *cause) readSignal(d *native.Dump) {
	t := c.vm.Signalled()
	d.Event = native.EventSnapshot
	if !t.Signal.IsCrash() {
		return
	}
	t.Signal.Apply(d)
	if path := c.vm.FileAt(t.PC); path != "" && !t.Signal.IsLimit() {
		openj9.SetCrashFact(d, "Module", path)
		openj9.SetCrashFact(d, "PC", t.PC.String())
	}
	c.dumper, c.signalled = threads.Dumper{OSID: t.ID}, true
}

// blame marks the failing walk, and reads what only its thread can tell.
func (c *cause) blame(d *native.Dump, list *threads.List, table *methods.Table) {
	if d.Event == native.EventSnapshot {
		return
	}
	i := slices.Index(list.Threads, c.dumper.Thread)
	if c.dumper.Thread == 0 || i < 0 {
		i = slices.IndexFunc(d.Walks, func(w native.Walk) bool { return w.OSID == c.dumper.OSID && w.OSID != 0 })
	}
	var thread j9vm.Address
	if i >= 0 {
		thread = list.Threads[i]
	}
	if d.Event == "" && !c.isOutOfMemory(d, thread) {
		return
	}
	if i < 0 {
		i = len(d.Walks)
		d.Walks = append(d.Walks, native.Walk{
			OSID: c.dumper.OSID, ResultSource: native.SourceWalked, Reason: "the failing thread is not among the VM's threads",
		})
	}
	w := &d.Walks[i]
	w.Failing, w.Exception = true, c.event.Exception()
	if d.Module != "" {
		w.Frames = slices.Insert(w.Frames, 0, openj9.FaultFrame(d))
	}
	if thread == 0 || d.Event != native.EventCrash && d.Event != native.EventAssertion {
		return
	}
	c.readActivity(d, thread, table)
	if d.Event == native.EventAssertion {
		d.Assertion = readAssertion(c.vm, thread)
		switch {
		case list.BadJITReturn && strings.Contains(d.Assertion, "/swalk.c:"):
			d.Symptom = native.SymptomInvalidJITReturn
		case strings.Contains(d.Assertion, "MM_StackSlotValidator"):
			d.Symptom = native.SymptomBadStackSlot
		}
	}
}

// isOutOfMemory is the fallback for an unknown event: the VM flags a thread while it builds the error.
func (c *cause) isOutOfMemory(d *native.Dump, thread j9vm.Address) bool {
	if thread == 0 {
		return false
	}
	flags := c.vm.Get(thread, c.vm.Blob.Layout().Struct("J9VMThread").Optional("privateFlags"))
	if !c.vm.Report("the dumping thread's flags") || flags&c.vm.Blob.Optional("J9_PRIVATE_FLAGS_OUT_OF_MEMORY") == 0 {
		return false
	}
	c.event = openj9.Event{Name: "systhrow", Detail: "java/lang/OutOfMemoryError"}
	c.event.Apply(d)
	return true
}

// readActivity reads what the failing thread was doing inside the VM.
func (c *cause) readActivity(d *native.Dump, thread j9vm.Address, table *methods.Table) {
	vm := c.vm
	l := vm.Blob.Layout()
	state := vm.Get(vm.Follow(thread, l.Struct("J9VMThread").Field("omrVMThread")), l.Struct("OMR_VMThread").Field("vmState"))
	method := vm.Follow(thread, l.Struct("J9VMThread").Optional("jitMethodToBeCompiled"))
	if err := vm.Check(l); err != nil {
		vm.Problem("the failing thread's vm_state cannot be read: %v", err)
		return
	}
	vmstate.Set(d, uint32(state))
	if method == 0 || d.Compiling != "" || state&l.Optional("J9VMSTATE_MAJOR") != l.Optional("J9VMSTATE_JIT") {
		return
	}
	m, err := table.Method(method)
	if err != nil {
		vm.Problem("the method being compiled cannot be read: %v", err)
		return
	}
	f := table.Frame(m, methods.NoPC)
	openj9.SetCrashFact(d, "Method_being_compiled", strings.ReplaceAll(f.Class, ".", "/")+"."+f.Method+f.Descriptor)
}
