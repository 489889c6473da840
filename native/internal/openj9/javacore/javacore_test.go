package javacore

import (
	"fmt"
	"strings"
	"testing"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/openj9/console"
	"github.com/triage/triage/native/internal/openj9/j9test"
	"github.com/triage/triage/native/internal/text"
)

func TestCrash(t *testing.T) {
	// The console reader is there to show that it is offered nothing of the environment.
	d := j9test.One(t, j9test.Fixture(t, "crash.txt"), Format(), console.Format())
	j9test.Has(t, d, `"line":1,"format":"javacore","runtime":"openj9","version":"0.49.0","os":"linux","arch":"arm64","pid":4242`,
		`"time":"2025-03-01T15:00:00.251+05:30","event":"crash"`,
		`"signal":"SIGBUS","signal_code":"BUS_ADRERR","fault_address":"0xffff00001000","module":"libtill.so"`,
		`"vm_state":"0x00040000","vm_component":"jni"`, `"exclusive_access":"false"`, `"gc_policy":"balanced"`,
		`"java_version":"21.0.6"`, `"options":"-Xgcpolicy:balanced -Xmx2g"`,
		`"problems":["only 4 of 5 live threads are listed"]`,
		`"id":"0x100","os_id":4243,"state":"RUNNABLE","cpu_ms":1500.25`, `"state":"TIMED_WAITING"`, `"lock":"[I@0x9000"`)
	d.Flags = nil // They are masked where they leave the program.
	j9test.Lacks(t, d, "hunter2", "truncated\"")
	j9test.Walks(t, d,
		`till "7" failing: (protectedBacktrace) (0xffff20000020) Till::open com.example.Till.open/TRANSITION_TO_UNMANAGED `+
			`com.example.Till.<clinit>:12/CLASS_INIT/compiled com.example.Main.main@16`,
		"Anonymous native thread: (libj9prt29.so) (libj9prt29.so) (libc.so.6) pthread_join",
		`worker STACK_CORRUPT <- till "7": com.example.Drawer.count:5`,
		`worker FRAME_NOT_FOUND <- till "7":`,
		"mounted virtual <- unmounted: com.example.Drawer.count:5",
		"carrier: jdk.internal.vm.Continuation.run:200",
		"unmounted virtual: com.example.Drawer.count:5")
}

func TestProcess(t *testing.T) {
	d := j9test.One(t, `1TISIGINFO     Dump Event "user" (00004000) received
2CIUSERARG               -Xmx1g
2CIUSERARG               -Dsun.java.command=shop.Main --token abc
2CIUSERARG               _org.apache.harmony.vmi.portlib (extra info: 0x1)
2CIUSERARG               -Xmx2M
3CICGRPINFO        Memory Limit : 1048576 bytes
3CICGRPINFO        Swap Limit : Not Set
3CICGRPINFO        Memory Usage : 4096 bytes
1MEMUSER       JRE: 2,100,000 bytes / 56 allocations
4MEMUSER       |  |  +--Java Heap: 2,099,000 bytes / 1 allocation
1STHEAPTOTAL   Total memory:                       8192 (0x0000000000002000)
1STHEAPINUSE   Total memory in use:                 512 (0x0000000000000200)
1STHEAPFREE    Total memory free:                  7680 (0x0000000000001E00)
3CLTEXTLIB   			/jdk/lib/zip
3CLTEXTLIB   			/jdk/lib/zip
`, Format())
	j9test.Has(t, d, `"flags":["-Xmx1g","-Xmx2M"],"libraries":["/jdk/lib/zip"]`,
		`"memory":{"heap_used":512,"heap_committed":8192,"heap_max":2097152,"native_used":1000,"container_used":4096,"container_limit":1048576}`)
}

func TestClassicCycleWithoutNotice(t *testing.T) {
	d := j9test.One(t, j9test.Fixture(t, "classic.txt"), Format())
	j9test.Has(t, d, `"version":"1.4.1","os":"aix"`, `"event":"snapshot"`, `"lock":"java.lang.Object@0xa0"`, `"os_id":2,"state":"BLOCKED"`)
	j9test.Walks(t, d,
		"idle: java.lang.Object.wait/TRANSITION_TO_UNMANAGED",
		"left deadlocked <- right: _cond_wait example.Left.run/compiled",
		"right deadlocked <- left:")
}

func TestLockOfUnattachedThread(t *testing.T) {
	d := j9test.One(t, `1LKMONPOOLDUMP Monitor Pool Dump
2LKREGMON  List lock (0x10): Flat locked by "[osthread]" (native thread ID:0x7), entry count 1
3LKWAITER  "a" (J9VMThread:0x100)
2LKREGMON  Table lock (0x20): Flat locked by "[osthread]" (native thread ID:0x8), entry count 1
3LKWAITER  "b" (J9VMThread:0x200)
3XMTHREADINFO "a" J9VMThread:0x100, state:B
3XMTHREADINFO "b" J9VMThread:0x200, state:B
3XMTHREADINFO Anonymous native thread
3XMTHREADINFO1 (native thread ID:0x8, native priority: 0x0)
`, Format())
	j9test.Has(t, d, `"lock":"List lock@0x10"`)
	j9test.Walks(t, d, "a:", "b <- Anonymous native thread:", "Anonymous native thread:")
}

func TestEvents(t *testing.T) {
	for title, want := range map[string]string{
		`Dump Event "abort" (00020000) received`:    `"signal":"SIGABRT"`,
		`Dump Event "user" (00004000) received`:     `"event":"snapshot"`,
		`Dump Requested By User (00100000) Through`: `"event":"snapshot"`,
		`signal 11 received`:                        `"event":"crash"`,
		`signal 21 received`:                        `"event":"snapshot"`,
		`OUTOFMEMORY received`:                      `"event":"oom"`,
		`Dump Event "systhrow" (00040000) Detail "java/lang/OutOfMemoryError" "Java-Heapspeicher" received`:                                `"event":"oom","message":"java.lang.OutOfMemoryError: Java-Heapspeicher"`,
		`Dump Event "uncaught" (00008000) Detail "a/B" "no "x"" received`:                                                                  `"exception":{"type":"a.B","message":"no \"x\""}`,
		"Dump Event \"traceassert\" (00080000) received\n3XEHSTTYPE 01:02:03:4 GMT j9mm.107 - * ** ASSERTION FAILED ** at a.cpp:7: ((ok))": `"assertion":"a.cpp:7: ((ok))"`,
	} {
		j9test.Has(t, j9test.One(t, "1TISIGINFO "+title, Format()), want)
	}
}

func TestExcerpts(t *testing.T) {
	for input, want := range map[string][]string{
		"4XESTACKTRACE at a/B.c(B.java:1)\n4XESTACKTRACE at a/B.d(B.ja":                                  {": a.B.c:1"},
		"3XMTHREADINFO \"select\n*\nfrom t\" J9VMThread:0x10, state:R\n4XESTACKTRACE at a/B.c(B.java:1)": {"select\n*\nfrom t: a.B.c:1"},
		`2LKDEADLOCKTHR Thread "a" (0x10)
3LKDEADLOCKOWN which is owned by:
2LKDEADLOCKTHR Thread "b" (0x20)
3LKDEADLOCKOWN which is owned by:
2LKDEADLOCKTHR Thread "a" (0x10)
2LKDEADLOCKTHR Thread "c" (0x30)
3LKDEADLOCKOWN which is owned by:
2LKDEADLOCKTHR Thread "b" (0x20)`: {"a deadlocked <- b:", "b deadlocked <- a:", "c <- b:"},
		`1TISIGINFO Dump Event "gpf" (00002000) received
1XMCURTHDINFO Current Thread Details
3XMTHREADINFO "main" TID:0x10, j9thread_t:0x20, state:R, prio=5
4XESTACKTRACE at a/B.c(B.java:1)
0SECTION Stack backtrace subcomponent dump routine
1BTSTACKENT /jre/libj9dyn24.so(readClass+0x40) [0x2a99]
1BTSTACKENT /jre/libj9vm24.so:0xD538 [0xD500 +0x38]
1BTSTACKENT walk:0x2B69 [0x2B60 +0x9]`: {"main failing: readClass libj9vm24.so walk a.B.c:1"},
	} {
		d := j9test.One(t, input, Format())
		j9test.Walks(t, d, want...)
		j9test.Has(t, d, `"truncated":true`)
	}
	if dumps := j9test.Read(t, "look for 3XMTHREADINFO3 in the 0SECTION below", Format()); len(dumps) != 0 {
		t.Errorf("prose gave %d dumps", len(dumps))
	}
}

func TestEveryCutThenAnotherDump(t *testing.T) {
	whole := j9test.Fixture(t, "classic.txt")
	lines := strings.SplitAfter(whole, "\n")
	for n := 2; n < len(lines)-1; n++ {
		dumps := j9test.Read(t, strings.Join(lines[:n], "")+whole, Format())
		if len(dumps) != 2 || !dumps[0].Truncated || dumps[1].Truncated || len(dumps[1].Walks) != 3 {
			t.Fatalf("cut after line %d: got %d dumps, want one truncated and one whole", n, len(dumps))
		}
	}
}

func TestAsSaved(t *testing.T) { j9test.SameAsSaved(t, j9test.Fixture(t, "crash.txt"), Format()) }

func FuzzRead(f *testing.F) { j9test.Fuzz(f, Format()) }

func BenchmarkCrowd(b *testing.B) {
	var dump strings.Builder
	for thread := range 2000 {
		fmt.Fprintf(&dump, "3XMTHREADINFO      \"worker-%d\" J9VMThread:0x%016X, state:P, prio=5\n", thread, thread+1)
		for depth := range 110 {
			fmt.Fprintf(&dump, "4XESTACKTRACE                at com/example/Step%d.run(Step.java:%d(Compiled Code))\n", depth%40, thread%7+1)
		}
	}
	data := []byte(dump.String())
	b.SetBytes(int64(len(data)))
	b.ReportAllocs()
	var dumps []*native.Dump
	for b.Loop() {
		dumps, _ = text.ReadAll(data, Format())
	}
	if len(dumps) != 1 || len(dumps[0].Walks) != 2000 {
		b.Fatal("the dump was not read")
	}
}
