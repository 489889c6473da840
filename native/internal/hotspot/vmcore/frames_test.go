package vmcore_test

import (
	"slices"
	"testing"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/assemble"
	"github.com/triage/triage/native/internal/hotspot/vmcore/vmtest"
)

const (
	none, corrupt, notFound = native.ResultNone, native.ResultStackCorrupt, native.ResultFrameNotFound
)

// withFinally is "try { a(); } finally { this.b.c(); }". The VM has run the first copy of the
// block, at 3, and rewritten it. The second, at 12, is still as it was loaded.
func withFinally(vm *vmtest.VM) *vmtest.Method {
	return vm.Add(vmtest.Method{
		Name:  "shop/Cart.close",
		Code:  []byte{184, 1, 0, 222, 203, 2, 0, 182, 3, 0, 177, 76, 42, 180, 2, 0, 182, 3, 0, 43, 191},
		Lines: []uint64{0, 20, 3, 22, 10, 23, 11, 22}, Handlers: []uint64{0, 3, 11, 0},
	})
}

// shop has a thread with every kind of frame.
func shop(vm *vmtest.VM) *vmtest.Thread {
	run, add, price := vm.Method("shop/Cart.run"), vm.Method("shop/Cart.add"), vm.Method("shop/Cart.price")
	closing := withFinally(vm)
	inlining := vm.Compile(vmtest.Scope{Method: add, PC: 60}, vmtest.Scope{Method: closing, PC: 7}, vmtest.Scope{Method: price, PC: 6})
	plain, wrapper := vm.Compile(vmtest.Scope{Method: price}), vm.Compile(vmtest.Scope{Method: vm.Add(vmtest.Method{Name: "shop/Till.open", Native: true})})
	return vm.Thread("caissière 注文").Interpret(run, 4).Interpret(closing, 0).Interpret(closing, 16).Run(inlining).
		Interpret(vm.Add(vmtest.Method{Name: "shop/Till.ring", Native: true}), 0).Leave().C(vm.JNI.Function("Java_shop_Till_ring", 8)).Enter().
		Run(plain).Deoptimize(plain).Interpret(run, 50).Run(wrapper)
}

const shopFrames = "open/compiled/native run:900 price:10/compiled StubRoutines::call_stub call_helper Java_shop_Till_ring ring/native " +
	"price:11/compiled/inlined close:22/compiled/inlined/finally add:900/compiled close:22/finally close:20 run:10"

func TestEveryKindOfFrame(t *testing.T) {
	onEach(t, func(t *testing.T, vm *vmtest.VM) {
		shop(vm).Rest()
		vm.Thread("é").Run(vm.Compile(vmtest.Scope{Method: vm.Method("shop/Cart$$Lambda+0x0000123.get")})).Run(vm.Stub("new_array", vmtest.FrameSize)).Rest()
		vm.Thread("foreign").Run(vm.Stub("nep_invoker_blob", vmtest.FrameSize)).Leave().C(vm.Libc.Function("qsort", 8)).Upcall().
			Interpret(vm.Method("shop/Cart.compare"), 0).Rest()
		vm.Internal("GC Thread#0")
		d := dumpOf(t, vm)
		w := find(t, d, "caissière 注文")
		expect(t, w, none, "", "pthread_cond_wait "+shopFrames)
		expect(t, find(t, d, "é"), none, "", "pthread_cond_wait new_array get:10/compiled/hidden")
		expect(t, find(t, d, "foreign"), none, "", "pthread_cond_wait compare:10 upcall_stub qsort nep_invoker_blob/native")
		expect(t, find(t, d, "GC Thread#0"), none, "", "pthread_cond_wait thread_native_entry clone")
		want := native.Frame{Function: "shop.Cart.run", Class: "shop.Cart", Method: "run", Descriptor: "()V", File: "Cart.java", Line: 900, PC: 50, HasPC: true}
		if w.Frames[2] != want || w.State != "RUNNABLE" || w.OSID != 4243 || w.ResultSource != native.SourceWalked {
			t.Errorf("got %+v of %s %d", w.Frames[2], w.State, w.OSID)
		}
		if d.Problems != nil || d.Event != native.EventSnapshot || d.Version != "25.0.9+1" || d.PID != 4242 ||
			!slices.Equal(d.Flags, []string{"-Xmx1g", "-ea"}) || !slices.Equal(d.Libraries, []string{vm.JVM.Path, vm.Libc.Path, vm.JNI.Path}) {
			d.Walks = nil
			t.Errorf("got %+v", d)
		}
	})
}

func TestRunningThreads(t *testing.T) {
	const caller = "add:10/compiled run:10"
	type parts struct {
		*vmtest.VM
		*vmtest.Thread
		price *vmtest.Method
		code  *vmtest.Code
	}
	tests := map[string]struct {
		stop   func(parts)
		result native.StackWalkResult
		frames string
	}{
		"compiled code": {func(p parts) { p.Run(p.code).PC -= 40 }, none, "price:11/compiled " + caller},
		"a prologue":    {func(p parts) { p.Push(p.PC).PC = p.code.Start }, none, "price/compiled " + caller},
		"an epilogue": {func(p parts) {
			p.Push(p.PC).PC = p.code.Call + 20
			p.Put(p.PC, 1, 0xC3)
		}, none, "price/compiled " + caller},
		"a pushed register": {func(p parts) { p.Run(p.code).Push(7).PC -= 40 }, none, "price:11/compiled " + caller},
		"a stub":            {func(p parts) { p.Push(p.PC, p.FP, 7).PC = p.Stub("arraycopy", 0).Call }, none, "arraycopy " + caller},
		"a call to C with no anchor": {func(p parts) {
			p.Run(p.code).PC -= 40
			p.C(p.Libc.Function("memmove", 8))
		}, none, "memmove price:11/compiled " + caller},
		"the interpreter": {func(p parts) { p.Interpret(p.price, 0).Signal.Registers[13] = p.price.Bytecode + 70 }, none, "price:900 " + caller},
		"a frame that is half built": {func(p parts) {
			p.Interpret(p.price, 0).SP = p.FP - 16
			p.Put(p.FP-24, 8, 0)
		}, none, caller},
		"nowhere that can be found": {func(p parts) {
			p.Run(p.code).PC -= 40
			p.SP -= 8 << 10
		}, notFound, "price:11/compiled"},
	}
	for name, test := range tests {
		vm := vmtest.New(vmtest.Options{})
		price := vm.Method("shop/Cart.price")
		thread := vm.Thread(name).Interpret(vm.Method("shop/Cart.run"), 0).Run(vm.Compile(vmtest.Scope{Method: vm.Method("shop/Cart.add")}))
		test.stop(parts{vm, thread, price, vm.Compile(vmtest.Scope{Method: price, PC: 5})})
		expect(t, find(t, dumpOf(t, vm), name), test.result, "", test.frames)
	}
}

func TestVirtualThreads(t *testing.T) {
	onEach(t, func(t *testing.T, vm *vmtest.VM) {
		if vm.Old {
			return
		}
		serve, closing := vm.Method("shop/Cart.serve"), withFinally(vm)
		compiled := vm.Compile(vmtest.Scope{Method: serve, PC: 50})
		older := func(t *vmtest.Thread) { t.Run(compiled).Interpret(closing, 7) }
		vm.Virtual("parked").Freeze(older).Freeze(func(t *vmtest.Thread) { t.Interpret(serve, 5).Run(compiled).Deoptimize(compiled) })
		vm.Virtual("not started")
		vm.Thread("carrier 1").Mount(vm.Virtual("pinned")).Interpret(serve, 0).Rest()
		vm.Thread("carrier 2").Mount(vm.Virtual("resumed").Freeze(older)).Run(compiled).Rest()
		d := dumpOf(t, vm)
		expect(t, find(t, d, "parked"), none, "", "serve:900/compiled serve:11 close:22/finally serve:900/compiled")
		expect(t, find(t, d, "pinned"), none, "", "pthread_cond_wait serve:10 enterSpecial/compiled/native/hidden")
		expect(t, find(t, d, "resumed"), none, "", "pthread_cond_wait serve:900/compiled close:22/finally serve:900/compiled enterSpecial/native/hidden")
		expect(t, find(t, d, "carrier 1"), none, "", "run:10")
		expect(t, find(t, d, "carrier 2"), none, "", "run:10")
		if w := find(t, d, "parked"); len(d.Walks) != 5 || d.Problems != nil || !w.Virtual || w.State != "WAITING" || w.ID != "100" {
			t.Errorf("%d walks, problems %q, and %+v", len(d.Walks), d.Problems, w)
		}
	})
}

func TestAMountedThreadPastTheLimitOnFrames(t *testing.T) {
	const inlined = 1000
	vm := vmtest.New(vmtest.Options{})
	recursion := vm.Compile(slices.Repeat([]vmtest.Scope{{Method: vm.Method("shop/Cart.dig")}}, inlined)...)
	deep := vm.Virtual("deep")
	for range assemble.MaxFrames/inlined + 2 {
		deep.Freeze(func(t *vmtest.Thread) { t.Run(recursion) })
	}
	vm.Thread("carrier").Mount(deep).Run(recursion).Rest()
	if w := find(t, dumpOf(t, vm), "deep"); w.Result != native.ResultNoMemory || len(w.Frames) != assemble.MaxFrames {
		t.Errorf("got %v (%s) with %d frames", w.Result, w.Reason, len(w.Frames))
	}
}
