package sysdump_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/openj9/sysdump/dumptest"
)

func stackOf(d *dumptest.Dump, method string) *dumptest.Stack {
	return d.NewStack().CallIn().Interpret(plain(d, "p/C."+method+"()V", 1), 0)
}

// waitsOf writes a line for each walk: its state, its lock's class, and the holder.
func waitsOf(d *native.Dump) string {
	var lines []string
	for _, w := range d.Walks {
		lock, _, _ := strings.Cut(w.Lock, "@0x")
		parts := []string{w.Thread + ":", w.State, lock, w.BlockedBy}
		if w.Virtual {
			parts = append(parts, "(virtual)")
		}
		if w.Deadlocked {
			parts = append(parts, "(deadlocked)")
		}
		lines = append(lines, strings.Join(strings.Fields(strings.Join(parts, " ")), " "))
	}
	return strings.Join(append(lines, d.Problems...), "\n")
}

func TestLocks(t *testing.T) {
	onEveryPlatform(t, func(t *testing.T, o dumptest.Options) {
		d := dumptest.New(o)
		thread := func(name string) *dumptest.Thread { return d.Thread(name, d.NewStack()) }
		flat, inflated, array, mirror := d.Object("p/Flat"), d.Object("p/Inflated"), d.Array("p/Item"), d.Mirror("p/Static")
		owner := thread("owner").Lock(flat).LockInflated(inflated, false).LockInflated(array, true).Await("SLEEPING", 0)
		a, b := thread("a"), thread("b").Lock(mirror)
		a.Await("BLOCKED", mirror)
		b.Await("PARKED TIMED", d.OwnSynchronizer("p/ReadWrite$Sync", a.Object))
		thread("behind").Await("BLOCKED", mirror)
		thread("flat").Await("BLOCKED", flat)
		thread("inflated").Await("BLOCKED", inflated)
		thread("array").Await("BLOCKED", array)
		thread("waiting").Await("WAITING", inflated)
		thread("notified").Await("WAITING TIMED", inflated).Notify()
		thread("read lock").Await("PARKED", d.OwnSynchronizer("p/ReadWrite$Sync", 0))
		thread("condition").Await("PARKED", flat)
		thread("class").Await("WAITING", owner.Initialize("p/Slow"))
		d.Forward(flat)

		equal(t, "waits", waitsOf(read(t, d.Bytes())), `owner: TIMED_WAITING
a: BLOCKED p.Static b (deadlocked)
b: TIMED_WAITING p.ReadWrite$Sync a (deadlocked)
behind: BLOCKED p.Static b
flat: BLOCKED p.Flat owner
inflated: BLOCKED p.Inflated owner
array: BLOCKED [Lp.Item; owner
waiting: WAITING p.Inflated
notified: BLOCKED p.Inflated owner
read lock: WAITING p.ReadWrite$Sync
condition: WAITING p.Flat
class: WAITING java.lang.J9VMInternals$ClassInitializationLock owner`)
	})
}

func TestVirtualThreads(t *testing.T) {
	onEveryPlatform(t, func(t *testing.T, o dumptest.Options) {
		d := dumptest.New(o)
		main := d.Thread("main", d.NewStack())
		pinned, top, carrier := d.Virtual("注文 🛒", "RUNNING", d.NewStack()), stackOf(d, "pinned"), stackOf(d, "carry")
		cart := d.Object("p/Cart")
		d.Thread("carrier", carrier).Mount(pinned, top, carrier).Lock(cart).Await("PARKED", 0)
		main.Await("BLOCKED", cart)

		compiled := stackOf(d, "below").Run(compile(d, plain(d, "p/C.above()V", 2))).Native(nativeMethod(d, "p/C.yield()V"))
		fresh := d.Virtual("Größe", "PARKED", compiled).Park(d.OwnSynchronizer("p/Sync", pinned.Object))
		holder, entrant := d.Virtual("holder", "TIMED_PARKED", stackOf(d, "hold")), d.Virtual("entrant", "BLOCKED", stackOf(d, "enter"))
		holder.Hold(d.Object("p/Stock"), entrant)
		main.Buffer(pinned, fresh)
		d.List("_head", holder, entrant)
		d.List("_priorHead", d.Virtual("", "YIELDED", stackOf(d, "spin")))
		// A loop in the list must not list a thread twice.
		entrant.Link(holder.Continuation)

		dump := read(t, d.Bytes())
		equal(t, "waits", waitsOf(dump), `main: BLOCKED p.Cart 注文 🛒
注文 🛒: WAITING (virtual)
carrier: WAITING
holder: TIMED_WAITING (virtual)
entrant: BLOCKED p.Stock holder (virtual)
: RUNNABLE (virtual)
Größe: WAITING p.Sync 注文 🛒 (virtual)`)
		for thread, want := range map[string]string{"注文 🛒": "pinned:1", "carrier": "carry:1", "Größe": "yield, above:2 compiled, below:1"} {
			w := walkOf(t, dump, thread)
			equal(t, thread, sketch(w)+w.Reason, want+", [JNI call-in frame]")
		}
	})
}

func TestEvents(t *testing.T) {
	long := "((" + strings.Repeat("a && ", 70) + "b))"
	for name, c := range map[string]struct {
		cause func(*dumptest.Dump, *dumptest.Thread)
		// want has the event, the failing thread, and whatever else is set.
		want string
	}{
		"SIGQUIT":  {func(d *dumptest.Dump, _ *dumptest.Thread) { d.Trigger("USER_SIGNAL", nil) }, "snapshot"},
		"debugger": {func(*dumptest.Dump, *dumptest.Thread) {}, "snapshot"},
		"abort":    {func(d *dumptest.Dump, t *dumptest.Thread) { d.Trigger("ABORT_SIGNAL", t) }, "crash clerk SIGABRT 0x00000000"},
		"kernel": {
			func(d *dumptest.Dump, t *dumptest.Thread) { d.Kill(t.OSID, 7, dumptest.FileAddress(1)+9, 0x28) },
			"crash clerk SIGBUS 0x28 libj9vm29.so 0x00000000",
		},
		"foreign thread": {func(d *dumptest.Dump, _ *dumptest.Thread) { d.Kill(77, 11, 0, 0) }, "crash #77 SIGSEGV 0x0"},
		"compiler": {
			func(d *dumptest.Dump, t *dumptest.Thread) {
				t.SetVMState(0x5ffff).Set("jitMethodToBeCompiled", plain(d, "p/C.hot()V", 1).At)
				t.Crash("Signal_Number=00000005\nModule=/lib/libj9jit29.so\n")
			},
			"crash clerk SIGTRAP libj9jit29.so 0x0005ffff p.C.hot",
		},
		"assertion": {
			func(_ *dumptest.Dump, t *dumptest.Thread) { t.SetVMState(0x2000f).Assert("gc/Scavenger.cpp", 99, long) },
			"assertion clerk 0x0002000f gc/Scavenger.cpp:99: " + long,
		},
		"out of memory": {
			func(_ *dumptest.Dump, t *dumptest.Thread) { t.Throw("java/lang/OutOfMemoryError", "Java heap space") },
			"oom clerk java.lang.OutOfMemoryError Java heap space",
		},
		"exception": {func(_ *dumptest.Dump, t *dumptest.Thread) { t.Throw("p/Declined", "no") }, "exception clerk p.Declined no"},
		"out of memory, by the thread's flag": {
			func(d *dumptest.Dump, t *dumptest.Thread) {
				t.Throw("java/lang/OutOfMemoryError", "lost")
				t.Set("privateFlags", 1)
				d.NativeStack().Omitted = true
			},
			"oom clerk java.lang.OutOfMemoryError (problems)",
		},
		"unknown": {
			func(d *dumptest.Dump, t *dumptest.Thread) {
				t.Assert("a.c", 1, "x")
				d.NativeStack().Omitted = true
			},
			"(problems)",
		},
	} {
		t.Run(name, func(t *testing.T) {
			onEveryPlatform(t, func(t *testing.T, o dumptest.Options) {
				built := dumptest.New(o)
				built.Thread("main", stackOf(built, "main"))
				c.cause(built, built.Thread("clerk", stackOf(built, "serve")))
				d := read(t, built.Bytes())

				var failing, problems string
				w := d.Walks[d.Focus()]
				if w.Failing && w.Thread == "" {
					failing = fmt.Sprint("#", w.OSID)
				} else if w.Failing {
					failing = w.Thread
				}
				if len(d.Problems) > 0 {
					problems = "(problems)"
				}
				got := fmt.Sprintln(d.Event, failing, d.Signal, d.FaultAddress, d.Module, d.VMState, d.Compiling, d.Assertion, w.Exception.Type, w.Exception.Message, problems)
				equal(t, "event", strings.Join(strings.Fields(got), " "), c.want)
			})
		})
	}
}

func TestAFaultInTheVMLeavesStaleState(t *testing.T) {
	for _, c := range []struct {
		facts    string
		inNative uint64
		want     native.StackWalkResult
	}{
		{"Module=/j/libj9vm29.so\nSymbol=bytecodeLoopCompressed", 0, native.ResultFrameNotFound},
		{"Module=/j/libj9jit29.so", 0, native.ResultFrameNotFound},
		{"Compiled_method=unknown (In JIT code segment but no method found)", 0, native.ResultFrameNotFound},
		{"Compiled_method=p/C.serve()V", 0, native.ResultStackCorrupt},
		{"Module=/j/libj9vm29.so\nSymbol=walkStackFrames", 0, native.ResultStackCorrupt},
		{"Module=/srv/libtill.so", 1, native.ResultStackCorrupt},
	} {
		d := dumptest.New(dumptest.Options{})
		clerk := d.Thread("clerk", stackOf(d, "serve"))
		clerk.Set("inNative", c.inNative).Set("arg0EA", 0x10)
		clerk.Crash(c.facts)
		if w := read(t, d.Bytes()).Walks[0]; w.Result != c.want {
			t.Errorf("%q: %v: %s", c.facts, w.Result, w.Reason)
		}
	}
}

func TestJava8Strings(t *testing.T) {
	onEveryPlatform(t, func(t *testing.T, o dumptest.Options) {
		for _, o.Strings = range []dumptest.Strings{dumptest.Java8, dumptest.Java8Compact} {
			for _, message := range []string{"Größe 3", "注文 🛒", ""} {
				d := dumptest.New(o)
				d.Thread("main", stackOf(d, "main")).Throw("p/Declined", message)
				equal(t, "message", read(t, d.Bytes()).Walks[0].Exception.Message, message)
			}
		}
	})
}
