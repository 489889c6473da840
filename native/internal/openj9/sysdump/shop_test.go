package sysdump_test

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/core"
	"github.com/triage/triage/native/internal/openj9/sysdump"
	"github.com/triage/triage/native/internal/openj9/sysdump/dumptest"
)

var update = flag.Bool("update", false, "write the README's demo dump anew")

const demoPath = "../../../../testdata/demo/core.dmp.zst"

// A shop is an invented program that crashed in its JNI library, with one stack overwritten.
type shop struct {
	*dumptest.Dump
	threads map[string]*dumptest.Thread
	stacks  map[string]*dumptest.Stack
}

func plain(d *dumptest.Dump, name string, line int) *dumptest.Method {
	return d.Define(dumptest.Method{Name: name, Lines: [][2]int{{0, line}}})
}

func nativeMethod(d *dumptest.Dump, name string) *dumptest.Method {
	return d.Define(dumptest.Method{Name: name, Modifiers: []string{"J9AccNative"}})
}

// guarded has its try block on one line, and its finally block two lines down.
func guarded(d *dumptest.Dump, name string, line int) *dumptest.Method {
	return d.Define(dumptest.Method{Name: name, Finally: true, Lines: [][2]int{{0, line}, {3, line + 2}, {6, line + 3}, {9, line + 2}, {13, line + 3}}})
}

func newShop(o dumptest.Options) shop {
	d := dumptest.New(o)
	s := shop{d, map[string]*dumptest.Thread{}, map[string]*dumptest.Stack{}}
	add := func(name string, stack *dumptest.Stack) *dumptest.Thread {
		s.stacks[name], s.threads[name] = stack, d.Thread(name, stack)
		return s.threads[name]
	}
	const own = "com/acme/shop/"
	run, work := plain(d, "java/lang/Thread.run()V", 1600), plain(d, own+"Worker.run()V", 31)
	worker := func() *dumptest.Stack { return d.NewStack().CallIn().Interpret(run, 0).Interpret(work, 0) }
	support, park := plain(d, "java/util/concurrent/locks/LockSupport.park()V", 371), nativeMethod(d, "jdk/internal/misc/Unsafe.park(ZJ)V")
	parked := func(s *dumptest.Stack) *dumptest.Stack { return s.Interpret(support, 0).Native(park) }

	main := d.NewStack().CallIn().Interpret(plain(d, own+"Shop.main([Ljava/lang/String;)V", 24), 0).
		Interpret(plain(d, own+"Till.closeDay()V", 58), 0).Native(nativeMethod(d, own+"Printer.freeReceipt(J)V"))
	add("main", main).SetVMState(0x40000).Crash("Signal_Number=0000000b Signal_Code=00000001\nInaccessibleAddress=0000000000000008\n" +
		"RIP=000000007003119B\nModule=/srv/shop/libprinter.so\nModule_base_address=0000000070030000 Symbol=receipt_free\n")
	d.Files = append(d.Files, "/srv/shop/libprinter.so")

	pay := d.Compile(dumptest.Body{Calls: []dumptest.Call{
		{Method: plain(d, own+"Stock.release(I)V", 88)},
		{Method: guarded(d, own+"Checkout.pay(Lcom/acme/shop/Cart;)V", 45), PC: dumptest.InFinallyOnThrow},
	}})
	checkout := parked(worker().Run(pay))
	add("checkout-1", checkout).Await("PARKED", 0)
	// The compiled frame's return address is the fifth frame's last slot.
	d.Put(checkout.Bases[4], 0x41414140)

	add("refund-1", parked(worker().Interpret(guarded(d, own+"Refund.issue(J)V", 17), dumptest.InFinallyOnReturn).
		Interpret(plain(d, own+"Ledger.flush()V", 112), 0))).Await("PARKED", 0)
	take := plain(d, own+"OrderQueue.take()Lcom/acme/shop/Order;", 40)
	add("worker-1", parked(worker().Interpret(take, 0))).Await("PARKED", 0)
	add("worker-2", parked(worker().Interpret(take, 0))).Await("PARKED", 0)
	return s
}

func read(t testing.TB, file []byte) *native.Dump {
	t.Helper()
	d, err := readers.Read(t.Context(), bytes.NewReader(file), int64(len(file)))
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func walkOf(t testing.TB, d *native.Dump, thread string) *native.Walk {
	t.Helper()
	for i := range d.Walks {
		if d.Walks[i].Thread == thread {
			return &d.Walks[i]
		}
	}
	t.Fatalf("no thread %q; problems: %q", thread, d.Problems)
	return nil
}

// sketch writes a walk's frames in short, as "pay:47 FINALLY compiled, run:31".
func sketch(w *native.Walk) string {
	var frames []string
	for _, f := range w.Frames {
		text := f.Method
		if f.Kind != native.KindManaged {
			text = "[" + f.Function + "]"
		}
		if f.Line != 0 {
			text += fmt.Sprint(":", f.Line)
		}
		if f.Type == native.FrameFinally || f.Type == native.FrameClassInit {
			text += " " + f.Type.String()
		}
		if f.Inlined && f.Compiled {
			text += " inlined"
		} else if f.Compiled {
			text += " compiled"
		}
		frames = append(frames, text)
	}
	return strings.Join(frames, ", ")
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func mentions(t testing.TB, what, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("%s is %q, want it to hold %q", what, got, want)
	}
}

// onEveryPlatform runs a test with each word size, byte order and kind of reference.
func onEveryPlatform(t *testing.T, test func(*testing.T, dumptest.Options)) {
	for name, o := range map[string]dumptest.Options{
		"amd64": {}, "amd64 full references": {FullReferences: true}, "386": {Narrow: true},
		"s390x": {BigEndian: true}, "ppc": {BigEndian: true, Narrow: true},
		"oddities": {PlainLines: true, ExtendedCount: true, BuriedRAS: true},
	} {
		t.Run(name, func(t *testing.T) { test(t, o) })
	}
}

func TestShop(t *testing.T) {
	onEveryPlatform(t, func(t *testing.T, o dumptest.Options) {
		d := read(t, newShop(o).Bytes())
		equal(t, "process", fmt.Sprint(d.Format, " ", d.Version, " ", d.OS, " ", d.PID, " ", d.Time, " ", d.Files),
			"j9-core 0.60.0 linux 4242 2026-03-14T09:26:53.589Z [/srv/shop/core.20260314.092653.4242.0001.dmp]")
		equal(t, "crash", fmt.Sprintln(d.Event, d.Signal, d.FaultAddress, d.Module, d.VMState), "crash SIGSEGV 0x8 libprinter.so 0x00040000\n")
		equal(t, "damage", fmt.Sprint(d.Truncated, d.Problems), "false []")
		if all := fmt.Sprint(d); strings.Contains(all, "hunter2") {
			t.Errorf("a property's value is in the dump: %s", all)
		}

		var got []string
		for i := range d.Walks {
			w := &d.Walks[i]
			got = append(got, fmt.Sprint(w.Thread, " ", w.State, " ", w.Failing, " ", w.Result, ": ", sketch(w)))
		}
		const bottom = ", run:31, run:1600, [JNI call-in frame]\n"
		equal(t, "walks", strings.Join(got, "\n")+"\n",
			"main RUNNABLE true NONE: [receipt_free], freeReceipt, closeDay:58, main:24, [JNI call-in frame]\n"+
				"checkout-1 WAITING false STACK_CORRUPT: park, park:371, release:88 inlined, pay:47 FINALLY compiled\n"+
				"refund-1 WAITING false NONE: park, park:371, flush:112, issue:19 FINALLY"+bottom+
				"worker-1 WAITING false NONE: park, park:371, take:40"+bottom+
				"worker-2 WAITING false NONE: park, park:371, take:40"+bottom)
		equal(t, "frame", walkOf(t, d, "refund-1").Frames[3], native.Frame{
			Function: "com.acme.shop.Refund.issue", Class: "com.acme.shop.Refund", Method: "issue", Descriptor: "(J)V",
			File: "Refund.java", Line: 19, PC: 3, HasPC: true, Type: native.FrameFinally,
		})
		mentions(t, "reason", walkOf(t, d, "checkout-1").Reason, "Invalid JIT return address 0x41414140")
	})
}

func TestDemoIsCurrent(t *testing.T) {
	want := newShop(dumptest.Options{}).Bytes()
	if *update {
		if err := os.WriteFile(demoPath, compress(t, want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	packed, err := os.ReadFile(demoPath)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := zstd.DecodeTo(nil, packed); err != nil || !bytes.Equal(got, want) {
		t.Errorf("%s is stale (%v); run this test with -update", demoPath, err)
	}
}

func compress(t testing.TB, data []byte) []byte {
	t.Helper()
	w, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedBestCompression))
	if err != nil {
		t.Fatal(err)
	}
	return w.EncodeAll(data, nil)
}

var readers = core.Readers{sysdump.Reader(), sysdump.LastResort()}
