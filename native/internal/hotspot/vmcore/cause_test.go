package vmcore_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/core/coretest"
	"github.com/triage/triage/native/internal/hotspot/vmcore/vmtest"
)

const reporting = "abort/hidden report_and_die/hidden collect run:10"

func TestCauses(t *testing.T) {
	const abort, segv, stop, cpuLimit = 6, 11, 19, 24
	inJNI := func(vm *vmtest.VM, t *vmtest.Thread) *vmtest.Thread {
		return t.Leave().C(vm.JNI.Function("receipt_free", 8))
	}
	tests := map[string]struct {
		fail          func(*vmtest.VM, *vmtest.Thread)
		facts, frames string
	}{
		"a fault in a library": {func(vm *vmtest.VM, t *vmtest.Thread) { inJNI(vm, t).Fault(8) }, "crash SIGSEGV 0x8 libshop.so", "receipt_free run:10"},
		"a second fault in the report": {func(vm *vmtest.VM, t *vmtest.Thread) { inJNI(vm, t).Fault(8).Fault(16) },
			"crash SIGSEGV 0x8 libshop.so", "receipt_free run:10"},
		"gcore run by OnError": {func(vm *vmtest.VM, t *vmtest.Thread) { inJNI(vm, t).Fault(8).Signal = coretest.Thread{} },
			"crash SIGSEGV 0x8 libshop.so", "receipt_free run:10"},
		"a fault in compiled code": {func(vm *vmtest.VM, t *vmtest.Thread) {
			t.Run(vm.Compile(vmtest.Scope{Method: vm.Method("shop/Cart.fill")}, vmtest.Scope{Method: vm.Method("shop/Cart.put")})).Fault(8)
		}, "crash SIGSEGV 0x8 shop.Cart.fill", "put:10/compiled/inlined fill:10/compiled run:10"},
		"a call through a bad pointer": {func(vm *vmtest.VM, t *vmtest.Thread) { inJNI(vm, t).C(0x1000, 0).Fault(0x1008) },
			"crash SIGSEGV 0x1008 libshop.so", " receipt_free run:10"},
		"a fault in a stub that C called": {func(vm *vmtest.VM, t *vmtest.Thread) {
			inJNI(vm, t)
			t.Push(t.PC, t.FP)
			t.FP, t.PC = t.SP, vm.Stub("arraycopy", 0).Call
			t.Fault(8)
		}, "crash SIGSEGV 0x8", "arraycopy receipt_free run:10"},
		"a fault in one of a blob's routines": {func(vm *vmtest.VM, t *vmtest.Thread) {
			t.Push(t.PC, t.FP)
			t.FP, t.PC = t.SP, vm.Routines("fill", "copy", "hash")[1]
			t.Fault(8)
		}, "crash SIGSEGV 0x8", "StubRoutines::copy run:10"},
		"no stack for the handler": {func(vm *vmtest.VM, t *vmtest.Thread) {
			inJNI(vm, t).Signal = coretest.Thread{Signal: segv, SignalCode: 0x80}
		}, "crash SIGSEGV libshop.so stack-overflow", "receipt_free run:10"},
		"a fault at the stack's end": {func(vm *vmtest.VM, t *vmtest.Thread) {
			inJNI(vm, t).Signal = coretest.Thread{Signal: segv, SignalCode: 2, FaultAddress: 0x7d0000103000}
		}, "crash SIGSEGV 0x7d0000103000 libshop.so stack-overflow", "receipt_free run:10"},
		"abort in a library": {func(vm *vmtest.VM, t *vmtest.Thread) {
			inJNI(vm, t).C(vm.Libc.Function("abort", 8)).Signal = coretest.Thread{Signal: abort, SignalCode: -6}
		}, "crash SIGABRT libshop.so", "abort/hidden receipt_free run:10"},
		"an error that left no record": {func(vm *vmtest.VM, t *vmtest.Thread) { t.Leave().C(vm.JVM.Function("collect", 8)).Report() },
			"assertion", reporting},
		"kill -ABRT": {func(_ *vmtest.VM, t *vmtest.Thread) { t.Rest().Signal.Signal = abort }, "snapshot", ""},
		"gcore":      {func(_ *vmtest.VM, t *vmtest.Thread) { t.Rest().Signal.Signal = stop }, "snapshot", ""},
		"a null check that a debugger has caught": {func(vm *vmtest.VM, t *vmtest.Thread) {
			t.Signal = coretest.Thread{Signal: segv, SignalCode: 1, FaultAddress: 8}
			vm.Core.ByDebugger = true
		}, "snapshot", ""},
		"a null check after a library took the VM's handler away": {func(_ *vmtest.VM, t *vmtest.Thread) {
			t.Signal = coretest.Thread{Signal: segv, SignalCode: 1, FaultAddress: 8}
		}, "crash SIGSEGV 0x8", "run:10"},
		"the limit on processor time": {func(vm *vmtest.VM, t *vmtest.Thread) {
			inJNI(vm, t).Signal = coretest.Thread{Signal: cpuLimit, SignalCode: 0x80}
		}, "crash SIGXCPU", "receipt_free run:10"},
	}
	for name, test := range tests {
		vm := vmtest.New(vmtest.Options{})
		run := vm.Method("shop/Cart.run")
		vm.Thread("bystander").Interpret(run, 0).Rest()
		test.fail(vm, vm.Thread(name).Interpret(run, 0))
		d := dumpOf(t, vm)
		w := &d.Walks[d.Focus()]
		if facts := factsOf(d); facts != test.facts || w.Failing != (w.Thread == name) || w.Failing != (test.frames != "") {
			t.Errorf("%s: got %q in %q, want %q", name, facts, w.Thread, test.facts)
		} else if w.Failing {
			expect(t, w, none, "", test.frames)
		}
	}
}

func factsOf(d *native.Dump) string {
	return strings.Join(strings.Fields(fmt.Sprintln(d.Event, d.Signal, d.FaultAddress, d.Module, d.CompiledMethod, d.Symptom, d.Assertion)), " ")
}

func TestErrorsOfTheVMNeedNoSymbols(t *testing.T) {
	for _, test := range []struct {
		id                     uint64
		message, detail, facts string
	}{
		{0xE0000000, "guarantee(ok) failed", "bad region", "assertion libjvm.so gc.cpp:12: guarantee(ok) failed: bad region"},
		{0xE0000004, "fatal error", "OutOfMemory encountered: Java heap space", "oom"},
		{0xE0000001, "", "Chunk::new", "oom native-memory"},
	} {
		for _, kind := range []struct{ old, named bool }{{false, true}, {true, true}, {false, false}} {
			vm := vmtest.New(vmtest.Options{Old: kind.old})
			vm.NoteError(test.id, test.message, test.detail, kind.named)
			vm.Thread("main").Interpret(vm.Method("shop/Cart.run"), 0).Leave().C(vm.JVM.Function("collect", 8)).Report()
			d := dumpOf(t, vm)
			if got := factsOf(d); got != test.facts || len(d.Problems) > 0 {
				t.Errorf("%+v: got %q with problems %q, want %q", kind, got, d.Problems, test.facts)
			}
			expect(t, &d.Walks[0], none, "", reporting)
		}
	}
}

func TestAThreadThatTheVMDoesNotKnowCanFail(t *testing.T) {
	for _, byGcore := range []bool{false, true} {
		vm := vmtest.New(vmtest.Options{})
		vm.Thread("main").Interpret(vm.Method("shop/Cart.run"), 0).Rest()
		foreign := vm.Foreign().C(vm.JNI.Function("poll_till", 8)).Fault(8)
		if byGcore {
			foreign.Signal = coretest.Thread{Registers: [17]uint64{0: 1<<64 - 512}}
		}
		d := dumpOf(t, vm)
		if expect(t, &d.Walks[d.Focus()], none, "", "poll_till clone"); d.Event != native.EventCrash || d.Signal != "SIGSEGV" {
			t.Errorf("got %s %s", d.Event, d.Signal)
		}
	}
}

func TestALeanCoreNeedsTheVMsLibrary(t *testing.T) {
	vm := vmtest.New(vmtest.Options{})
	vm.JVM.HeaderOnly = true
	shop(vm).Leave().C(vm.JNI.Function("receipt_free", 8)).Fault(8)
	file, folder := vm.Finish().Bytes(), t.TempDir()
	d, err := readBytes(t, file)
	if err != nil || d.Event != native.EventCrash || d.Walks[0].Result != notFound || !strings.Contains(d.Problems[0], "--symbols") {
		t.Fatalf("without it: %+v, %v", d, err)
	}
	if err := os.WriteFile(filepath.Join(folder, "libjvm.so"), vm.JVM.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	if d, err = readBytes(t, file, folder); err != nil {
		t.Fatal(err)
	}
	expect(t, &d.Walks[0], none, "", "receipt_free "+shopFrames)
}

func TestRefusals(t *testing.T) {
	_, err := readBytes(t, vmtest.New(vmtest.Options{Without: "nmethod::_orig_pc_offset"}).Finish().Bytes())
	for _, part := range []string{"HotSpot 25.0.9+1", "nmethod::_orig_pc_offset", "hs_err"} {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("an unknown layout: %v lacks %q", err, part)
		}
	}
	other := coretest.Core{BigEndian: true, Files: []coretest.File{{Start: 4096, End: 8192, Path: "/lib/libjvm.so"}}}
	if _, err := readBytes(t, other.Bytes()); err == nil || !strings.Contains(err.Error(), "x86-64") {
		t.Errorf("another processor: %v", err)
	}
}

func TestACoreFromOutsideAContainer(t *testing.T) {
	vm := vmtest.New(vmtest.Options{})
	shop(vm).Leave().C(vm.JNI.Function("receipt_free", 8)).Fault(8)
	c := vm.Finish()
	c.Threads[0].ID += 90000
	d, err := readBytes(t, c.Bytes())
	if err != nil || len(d.Walks) != 1 || !d.Walks[0].Failing {
		t.Fatalf("got %+v, %v", d, err)
	}
	expect(t, &d.Walks[0], none, "", "receipt_free "+shopFrames)
}
