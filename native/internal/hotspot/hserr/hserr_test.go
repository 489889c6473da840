package hserr

import (
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/text"
)

func fixture(t testing.TB) string {
	t.Helper()
	data, err := os.ReadFile("testdata/jni.log")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func readAll(t *testing.T, log string, want int) []*native.Dump {
	t.Helper()
	dumps, errs := text.ReadAll([]byte(log), Format())
	if len(dumps) != want || len(errs) > 0 {
		t.Fatalf("%d dumps and the errors %v; want %d in:\n%s", len(dumps), errs, want, log)
	}
	return dumps
}

func functions(w native.Walk) string {
	var names []string
	for _, f := range w.Frames {
		if f.Hidden {
			f.Function = "(" + f.Function + ")"
		}
		names = append(names, f.Function)
	}
	return strings.Join(names, " ")
}

func TestWholeLog(t *testing.T) {
	d := readAll(t, fixture(t), 1)[0]
	frames := []native.Frame{
		{Kind: native.KindNative, Function: "Page::read", Class: "Page", Method: "read", Module: "libscan.so", Offset: 0x10, File: "page.cpp", Line: 44},
		{Kind: native.KindNative, Module: "libscan.so", Offset: 0x2000},
		{Function: "org.scan.Pages.read", Class: "org.scan.Pages", Method: "read", Descriptor: "(J)I", Type: native.FrameTransitionToUnmanaged},
		{Function: "org.scan.Main.loop", Class: "org.scan.Main", Method: "loop", Descriptor: "([I)V", Module: "scan", Compiled: true, Address: 0x7f1000b00010},
		{
			Function: "org.scan.Main$$Lambda/0x0000007001000a00.run", Class: "org.scan.Main$$Lambda/0x0000007001000a00", Method: "run",
			Descriptor: "()V", PC: 4, HasPC: true, Hidden: true,
		},
		{Kind: native.KindRuntime, Function: "StubRoutines::call_stub", Method: "StubRoutines::call_stub", Address: 0x7f1000c00000, Type: native.FrameTransitionToManaged},
		{Kind: native.KindNative, Function: "start_thread", Method: "start_thread", Module: "libc.so.6", Offset: 0x20, Type: native.FrameThreadStart},
	}
	want := &native.Dump{
		Line: 1, Format: native.FormatHsErr, Runtime: native.RuntimeHotSpot, Version: "21.0.3+9-LTS", OS: "linux", Arch: "arm64",
		PID: 410, Time: "2026-03-03T09:08:07+05:30", Event: native.EventCrash, Message: "SIGBUS (0x7) at pc=0x00007f10000011a0",
		Signal: "SIGBUS", SignalCode: "BUS_ADRERR", FaultAddress: "0x7f0f00001000", Module: "libscan.so", Files: []string{"/srv/scan/core.410"},
		Flags: []string{"-Ddb.password=hunter2"},
		Attrs: map[string]string{
			"vm": "OpenJDK 64-Bit Server VM", "gc": "g1", "thread_kind": "JavaThread", "thread_state": "_thread_in_native",
			"os_version": "Debian GNU/Linux 12 (bookworm)", "frame_kind": "C", "problematic_frame": "C  [libscan.so+0x11a0]  Page::read(int, char*) const+0x10",
		},
		Walks: []native.Walk{
			{Thread: `scan "A"`, ID: "0x00007f1000a00000", OSID: 412, State: "RUNNABLE", Failing: true, ResultSource: native.SourceInferred, Frames: frames},
			{Thread: "main", ID: "0x00007f1000900000", OSID: 411, ResultSource: native.SourceInferred},
			{Thread: "VM Thread", ID: "0x00007f1000800000", OSID: 413, ResultSource: native.SourceInferred},
		},
	}
	// Being equal to this, the dump holds neither the environment nor the program's arguments.
	if !reflect.DeepEqual(d, want) {
		t.Errorf("got  %+v\nwant %+v", d, want)
	}
}

func TestSameLogInOtherSurroundings(t *testing.T) {
	log := fixture(t)
	want := readAll(t, log, 1)[0].Walks
	for name, changed := range map[string]string{
		"prefix":        strings.ReplaceAll("\n"+log, "\n", "\n12:00:01 [java] "),
		"double-spaced": strings.ReplaceAll(log, "\n", "\n\n"),
		"interleaved":   strings.ReplaceAll(log, "\n", "\nserved /cart\n"),
		"banner twice":  "# " + fatalBanner + " the Java Runtime Environment:\n" + log,
	} {
		if d := readAll(t, changed, 1)[0]; !reflect.DeepEqual(d.Walks, want) || d.Truncated || d.Module != "libscan.so" {
			t.Errorf("%s: %+v", name, d)
		}
	}
	head, _, _ := strings.Cut(log, "siginfo")
	if dumps := readAll(t, head+log, 2); !dumps[0].Truncated || dumps[1].Truncated {
		t.Errorf("a cut log before a whole one: truncated is %v, %v", dumps[0].Truncated, dumps[1].Truncated)
	}
	readAll(t, "We saw 'A fatal error has been detected by the JVM' again.\nCurrent thread (0x1) is busy\n", 0)
}

func TestExcerptWithoutSectionTitles(t *testing.T) {
	head, _, _ := strings.Cut(fixture(t), "# Core dump")
	if d := readAll(t, head+"/proc/meminfo:\n"+strings.Repeat("Slab: 1 kB\n", 100)+"vm_info: VM\n", 1)[0]; d.Truncated {
		t.Errorf("%+v", d)
	}
}

func TestConsoleCopy(t *testing.T) {
	head, _, _ := strings.Cut(fixture(t), "# Core dump")
	d := readAll(t, head+"# An error report file with more information is saved as:\n# /srv/hs_err_pid410.log\n#\nAborted\n", 1)[0]
	if w := d.Walks[0]; !d.Truncated || d.Attrs["copy"] != "console" || fmt.Sprint(d.Files) != "[/srv/hs_err_pid410.log]" || functions(w) != "Page::read" || w.Reason == "" {
		t.Errorf("%+v", d)
	}
}

func TestCutAnywhere(t *testing.T) {
	log := fixture(t)
	for end := strings.Index(log, "SIGBUS"); end < strings.Index(log, "vm_info"); end++ {
		if d := readAll(t, log[:end], 1)[0]; !d.Truncated || !d.Walks[0].Failing {
			t.Fatalf("cut at %d: %+v", end, d)
		}
	}
}

const banner = "# A fatal error has been detected by the Java Runtime Environment:\n#\n"

var headers = []struct{ log, want string }{
	{
		banner + "#  Internal Error (/build/src/loop.cpp:12), pid=1, tid=0x00007f4d78ee6700\n#  guarantee(n) failed: no node\n#\n# JRE version: 6.0_24-b07\n" +
			"Current CompileTask:\nC2:147 34 %s!   4       a.B::run @ 28 (343 bytes)\n",
		"assertion version=6.0_24-b07 assertion=loop.cpp:12: guarantee(n) failed: no node compiling=a.B.run",
	},
	{banner + "Current CompileTask:\nC2:523  ! a.B.run(I)V (12 bytes)\n", "crash compiling=a.B.run"},
	{
		banner + "#  INVALID (0xe0000000) at pc=0x0, pid=1, tid=0x1c03\n#  fatal error: OutOfMemory encountered: Java heap space\n",
		"oom",
	},
	{
		"# " + memoryBanner + " to continue.\n# Native memory allocation (malloc) failed\n#  Out of Memory Error (os.cpp:3), pid=1, tid=2\n#\n" +
			"# JRE version:  (11.0.22+7) (build )\n[error occurred during error reporting (x), id 0xb, SIGSEGV (0xb) at pc=0x1]\n",
		"oom version=11.0.22+7 symptom=native-memory",
	},
	{
		"# An unexpected error has been detected by HotSpot Virtual Machine:\n#  EXCEPTION_ACCESS_VIOLATION (0xc0000005) at pc=0x6d, pid=1, tid=2\n#\n" +
			"# Java VM: Java HotSpot(TM) Client VM (1.5.0_11-b03 mixed mode windows-x86 )\n# Problematic frame:\n# J  a.B.run()V\n" +
			"siginfo: ExceptionCode=0xc0000005, writing address 0x00000008\n",
		"crash version=1.5.0_11-b03 os=windows signal=SIGSEGV address=0x8 compiled=a.B.run",
	},
	{
		banner + "#  SIGSEGV (0xb) at pc=0x1 (sent by kill), pid=1, tid=2\nsiginfo:si_signo=SIGSEGV: si_errno=0, si_code=1 (SEGV_MAPERR), si_addr=0x00\n",
		"crash signal=SIGSEGV code=SEGV_MAPERR address=0x0",
	},
}

func TestHeaders(t *testing.T) {
	for _, c := range headers {
		d := readAll(t, c.log, 1)[0]
		got := string(d.Event)
		for _, field := range [][2]string{
			{"version", d.Version}, {"os", d.OS}, {"symptom", string(d.Symptom)}, {"assertion", d.Assertion}, {"signal", d.Signal},
			{"code", d.SignalCode}, {"address", d.FaultAddress}, {"compiling", d.Compiling}, {"compiled", d.CompiledMethod},
		} {
			if field[1] != "" {
				got += fmt.Sprintf(" %s=%s", field[0], field[1])
			}
		}
		if got != c.want {
			t.Errorf("got %q, want %q for:\n%s", got, c.want, c.log)
		}
	}
}

const (
	nativeList = "Native frames: (J=compiled Java code)\n"
	javaList   = "Java frames: (J=compiled Java code)\n"
)

var stacks = []struct{ name, log, want, reason string }{
	{"only Java", javaList + "v  ~Blob (2)\nJ 602  a.B.c()V (0 bytes) @ 0x1 [0x1+0x0]\nJ 9 C2 a.B.d()V\n", "Blob (2) a.B.c a.B.d", ""},
	{"apart", nativeList + "V  [jvm.dll+0x1]  report_vm_error+0x1\nV  [jvm.dll+0x2]  f+0x1\n" + javaList + "j  a.B.c()V+1\n", "(report_vm_error) f a.B.c", ""},
	{"native list is higher", nativeList + "J 1 c1 a.B.top()V\nj  a.B.c()V+1\n" + javaList + "j  a.B.c()V+1\nj  a.B.d()V+1\n", "a.B.top a.B.c a.B.d", ""},
	{
		"missing frame recurs below",
		nativeList + "C  [x.so+0x1]  f+0x1\nj  a.B.c()V+1\nj  a.B.d()V+1\nj  a.B.n()V+0\n" + javaList + "j  a.B.n()V+0\nj  a.B.c()V+1\nj  a.B.d()V+1\nj  a.B.n()V+0\n",
		"f a.B.n a.B.c a.B.d a.B.n", "",
	},
	{"cut off", nativeList + "j  a.B.c()V+1\n...<more frames>...\n", "a.B.c", "only the top"},
	{
		"retried",
		nativeList + "j  a.B.c()V+1\n[error occurred during error reporting (printing native stack), id 0xb]\n" + nativeList + "j  a.B.c()V+1\nj  a.B.d()V+1\n",
		"a.B.c a.B.d", "",
	},
	{
		"an agent's handler is the fault",
		"# Problematic frame:\n# C  [agent.so+0x1]  signalHandler+0x1\n" + nativeList + "C  [agent.so+0x1]  signalHandler+0x1\nC  [libc.so.6+0x1]  _sigtramp+0x1\n",
		"signalHandler _sigtramp", "",
	},
	{"another thread's frames", nativeList + "V  [libjvm.so+0x1]  scan+0x1\nJavaThread 0x20 (nid = 3) was being processed\n" + javaList + "j  a.B.c()V+1\n", "scan", ""},
}

func TestStacks(t *testing.T) {
	for _, c := range stacks {
		w := readAll(t, c.log, 1)[0].Walks[0]
		if got := functions(w); got != c.want || !strings.Contains(w.Reason, c.reason) || c.reason == "" && w.Reason != "" {
			t.Errorf("%s: %q, reason %q; want %q", c.name, got, w.Reason, c.want)
		}
	}
	if w := readAll(t, stacks[len(stacks)-1].log, 1)[0].Walks[1]; w.ID != "0x20" || functions(w) != "a.B.c" {
		t.Errorf("the thread that was being processed: %+v", w)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(fixture(f))
	for _, c := range headers {
		f.Add(c.log)
	}
	for _, c := range stacks {
		f.Add(c.log)
	}
	f.Fuzz(func(t *testing.T, log string) {
		dumps, _ := text.ReadAll([]byte(log), Format())
		for _, d := range dumps {
			if !d.Walks[0].Failing {
				t.Errorf("no failing walk in %q", log)
			}
		}
	})
}
