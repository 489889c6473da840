package vmcore_test

import (
	"bytes"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/core/coretest"
	"github.com/triage/triage/native/internal/hotspot/vmcore/vmtest"
)

func TestOverwrittenStacks(t *testing.T) {
	const wild, newer = 0x414141414140, "pthread_cond_wait close:22/finally add:10/compiled"
	type frames struct {
		// victim is the frame pointer of the third frame.
		victim uint64
		code   *vmtest.Code
	}
	// Each gives a slot, as a distance from the victim's frame pointer, and its new value.
	tests := map[string]struct {
		damage func(frames) (int64, uint64)
		frames string
	}{
		"is not a method":          {func(frames) (int64, uint64) { return -24, wild }, newer},
		"outside its method":       {func(frames) (int64, uint64) { return -64, wild }, newer},
		"not in the code cache":    {func(frames) (int64, uint64) { return 8, wild }, newer + " run:10"},
		"follows no call":          {func(f frames) (int64, uint64) { return 8, f.code.Call - 1 }, newer + " run:10"},
		"unused part of the code":  {func(f frames) (int64, uint64) { return 8, f.code.Call + 20000 }, newer + " run:10"},
		"outside the stack":        {func(frames) (int64, uint64) { return 0, wild }, newer + " run:10"},
		"not aligned":              {func(f frames) (int64, uint64) { return 0, f.victim + 65 }, newer + " run:10"},
		"the stack loops":          {func(f frames) (int64, uint64) { return 0, f.victim }, newer + " run:10"},
		"has lost its record":      {func(f frames) (int64, uint64) { return 0, f.victim + 64 }, newer + " run:10"},
		"which is not in any code": {func(frames) (int64, uint64) { return 136, wild }, newer + " run:10 StubRoutines::call_stub"},
	}
	for reason, test := range tests {
		vm := vmtest.New(vmtest.Options{})
		thread := vm.Thread(reason).Interpret(vm.Method("shop/Cart.run"), 0)
		f := frames{thread.FP, vm.Compile(vmtest.Scope{Method: vm.Method("shop/Cart.add")})}
		thread.Run(f.code).Interpret(withFinally(vm), 7).Rest()
		shop(vm).Rest()
		distance, value := test.damage(f)
		vm.Put(f.victim+uint64(distance), 8, value)
		d := dumpOf(t, vm)
		expect(t, &d.Walks[0], corrupt, strings.TrimPrefix(reason, "which "), test.frames)
		expect(t, &d.Walks[1], none, "", "pthread_cond_wait "+shopFrames)
	}
}

func TestALostHeapCostsNoWalk(t *testing.T) {
	for _, lose := range []func(*vmtest.VM){func(vm *vmtest.VM) { vm.Heap.Omitted = true }, func(vm *vmtest.VM) { clear(vm.Heap.Bytes) }} {
		vm := vmtest.New(vmtest.Options{})
		owner := shop(vm).Rest()
		vm.Thread("waiter").Interpret(vm.Method("shop/Cart.run"), 0).Contend(vm.Monitor(owner.Object, owner.Owner()))
		c := vm.Finish()
		lose(vm)
		d, err := readBytes(t, c.Bytes())
		if err != nil || len(d.Walks) != 2 || len(d.Problems) == 0 || d.Walks[1].BlockedByID != d.Walks[0].ID {
			t.Fatalf("got %+v, %v", d, err)
		}
		expect(t, &d.Walks[0], none, "", "pthread_cond_wait "+shopFrames)
	}
}

func TestAMissingStackIsNotCorrupt(t *testing.T) {
	vm := vmtest.New(vmtest.Options{})
	shop(vm).Rest()
	vm.Core.Segments[0].Omitted = true
	expect(t, &dumpOf(t, vm).Walks[0], notFound, "missing from the dump", "pthread_cond_wait open/compiled/native")
}

// everything is a core that takes the reader through all its parts.
func everything(o vmtest.Options) []byte {
	vm := vmtest.New(o)
	run := vm.Method("shop/Cart.run")
	failing := shop(vm).Fault(8)
	vm.Thread("waiter").Interpret(run, 0).Contend(vm.Monitor(failing.Object, failing.LockLightly(failing.Object)))
	vm.Thread("running").Interpret(run, 0)
	vm.Internal("VM Thread")
	if !o.Old {
		frames := func(t *vmtest.Thread) { t.Interpret(run, 0).Run(vm.Compile(vmtest.Scope{Method: run})) }
		vm.Virtual("parked").Freeze(frames).Contend(vm.Monitor(failing.Object, 1))
		vm.Thread("carrier").Mount(vm.Virtual("resumed").Freeze(frames)).Interpret(run, 0).Park(vm.Lock(failing.Object))
	}
	return vm.Finish().Bytes()
}

func TestACutCoreSaysSo(t *testing.T) {
	file := everything(vmtest.Options{})
	for size := 8 << 10; size < len(file); size += 3001 {
		d, err := readBytes(t, file[:size])
		if err != nil || !d.Truncated || d.Event != native.EventCrash || slices.ContainsFunc(d.Walks, func(w native.Walk) bool { return w.Result == corrupt }) {
			t.Fatalf("%d of %d bytes: %+v, %v", size, len(file), d, err)
		}
	}
}

// FuzzDamage takes built cores, and the recorded ones that the pattern in TRIAGE_HOTSPOT_CORES matches.
func FuzzDamage(f *testing.F) {
	readSound := func(tb testing.TB, file io.ReaderAt, size int64) {
		if _, err := readers.Read(tb.Context(), file, size); err != nil {
			tb.Fatal(err)
		}
	}
	victims := coretest.OpenVictims(f, os.Getenv("TRIAGE_HOTSPOT_CORES"), readSound)
	for _, o := range kinds {
		file := everything(o)
		victims = append(victims, coretest.NewVictim(f, bytes.NewReader(file), int64(len(file)), readSound))
	}
	coretest.Fuzz(f, victims, func(tb testing.TB, file io.ReaderAt, size int64) {
		d, err := readers.Read(tb.Context(), file, size)
		if err == nil && (len(d.Walks) == 0 || slices.ContainsFunc(d.Walks, func(w native.Walk) bool { return w.Result != none && w.Reason == "" })) {
			tb.Error("no walk, or a result with no reason")
		}
	})
}
