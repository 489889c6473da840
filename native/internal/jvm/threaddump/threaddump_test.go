package threaddump

import (
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/jvm/exception"
	"github.com/triage/triage/native/internal/text"
)

func fixture(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// readAll reads with the exception reader beside, as both see lines that start with "at".
func readAll(t testing.TB, input string) []*native.Dump {
	t.Helper()
	dumps, errs := text.ReadAll([]byte(input), append(Formats(), exception.Format())...)
	if len(errs) > 0 {
		t.Fatalf("%v in:\n%s", errs, input)
	}
	return dumps
}

// outline gives each walk as name:STATE:frames, then ">" and its blocker, and "!" if it is deadlocked.
func outline(dumps []*native.Dump) string {
	var parts []string
	for _, d := range dumps {
		var walks []string
		for _, w := range d.Walks {
			s := fmt.Sprintf("%s:%s:%d", w.Thread, w.State, len(w.Frames))
			if w.Virtual {
				s += ":virtual"
			}
			if w.BlockedBy != "" {
				s += ">" + w.BlockedBy
			}
			if w.Deadlocked {
				s += "!"
			}
			walks = append(walks, s)
		}
		if d.Format != native.FormatJstack {
			walks = []string{string(d.Format)}
		} else if d.Truncated {
			walks = append(walks, "truncated")
		}
		parts = append(parts, strings.Join(walks, " "))
	}
	return strings.Join(parts, " | ")
}

func TestFields(t *testing.T) {
	d := readAll(t, fixture(t, "hotspot.txt"))[0]
	if got := fmt.Sprintln(d.Line, d.Runtime, d.Version, d.PID, d.Time, d.Event); got != "1 hotspot 25.0.1+8-LTS 4242 2026-03-03T09:08:07 snapshot\n" {
		t.Errorf("dump: %s", got)
	}
	first := d.Walks[0]
	first.Frames = nil
	want := native.Walk{
		Thread: `say "hi" #1 now`, ID: "3", OSID: 77, State: "BLOCKED", CPUMillis: 12.5, ResultSource: native.SourceInferred,
		Lock: "java.lang.Object@0x000000a1", BlockedBy: "#40", BlockedByID: "40", Deadlocked: true,
	}
	if !reflect.DeepEqual(first, want) {
		t.Errorf("got  %+v\nwant %+v", first, want)
	}
	if vm := d.Walks[3]; vm.ID != "0x00007f03" || vm.OSID != 0x4f {
		t.Errorf("the VM's thread: %+v", vm)
	}

	for input, want := range map[string]string{
		fixture(t, "jcmd.json"):                                                                "jvm 25.0.1+8 4242 2026-03-03T09:08:07.5Z",
		"7\n2026-03-03T09:08:07Z\n21+35\n\n#1 \"main\"\n":                                      "jvm 21+35 7 2026-03-03T09:08:07Z",
		"Full thread dump Java HotSpot(TM) Server VM (25.144-b01 mixed mode):\n":               "hotspot 1.8.0_144 0 ",
		"Full thread dump [Thu \xe4 2006] (Java HotSpot(TM) Server VM 1.5.0.03 mixed mode):\n": "hotspot 1.5.0.03 0 ",
		"Virtual machine: 9 JVM information:\nJCL      - 4a based on jdk-21.0.2+8\n":           "openj9 21.0.2 9 ",
		"JRE 17 Linux amd64\nOpenJ9   - 39\n\n\"a\" prio=5 Id=2 WAITING\n at a.B.c(B.java:1)":  "openj9 17 0 ",
	} {
		d := readAll(t, input)[0]
		if got := fmt.Sprintf("%s %s %d %s", d.Runtime, d.Version, d.PID, d.Time); got != want {
			t.Errorf("got %q, want %q for:\n%s", got, want, input)
		}
	}
}

// vm returns a thread in HotSpot's own form.
func vm(name, state string, lines ...string) string {
	return fmt.Sprintf("\"%s\" prio=5 tid=0x%x nid=0x1 runnable\n   %s%s\n\t%s\n\n", name, name+strings.Join(lines, ""), stateLabel, state, strings.Join(lines, "\n\t"))
}

const (
	frame   = "at a.B.c(B.java:1)"
	wait    = "at java.lang.Object.wait(Native Method)"
	park    = "at sun.misc.Unsafe.park(Native Method)"
	java5   = "Full thread dump Java HotSpot(TM) Client VM (1.5.0_11-b03 mixed mode):\n\n"
	vmOwn   = "\"VM Thread\" prio=10 tid=00a1 nid=2 lwp_id=31 runnable\n\n"
	report  = summaryBanner + ":\n=====\n"
	failure = "java.lang.IllegalStateException: no\n\tat a.B.x(B.java:7)\n\tat a.B.y(B.java:8)\n"
)

var cases = []struct{ name, input, want string }{
	{
		"a waiting thread does not hold its monitor",
		vm("idle", "WAITING", wait, "- waiting on <0x1> (a L)", frame, "- locked <0x1> (a L)") +
			vm("lost", "WAITING", wait, "- waiting on <no object reference available>", frame, "- locked <0x1> (a L)") +
			vm("jdk11", "WAITING", wait, "- waiting on <0x1> (a L)", frame, "- waiting to re-lock in wait() <0x1> (a L)") +
			vm("owner", "RUNNABLE", frame, "- locked <0x1> (a L)") + vm("next", "BLOCKED", frame, "- waiting to lock <0x1> (a L)") +
			vm("last", "WAITING", wait, "- waiting on <0x1> (a L)", frame, "- locked <0x1> (a L)"),
		"idle:WAITING:2 lost:WAITING:2 jdk11:WAITING:2 owner:RUNNABLE:1 next:BLOCKED:1>owner last:WAITING:2",
	},
	{
		"locking again after a wait",
		vm("a", "BLOCKED", wait, "- waiting on <0x1> (a L)", frame, "- locked <0x1> (a L)", "- locked <0x2> (a L)") +
			vm("b", "BLOCKED", frame, "- waiting to lock <0x2> (a L)", "- locked <0x1> (a L)"),
		"a:BLOCKED:2>b! b:BLOCKED:1>a!",
	},
	{
		"locked is printed for a monitor not yet entered",
		vm("a", "BLOCKED", frame, "- locked <0x1> (a L)") + vm("b", "RUNNABLE", frame, "- locked <0x1> (a L)"),
		"a:BLOCKED:1>b b:RUNNABLE:1",
	},
	{
		"a monitor is not the synchronizer at its address",
		vm("a", "WAITING", park, "- parking to wait for  <0x1> (a L)") + vm("b", "RUNNABLE", frame, "- locked <0x1> (a L)"),
		"a:WAITING:1 b:RUNNABLE:1",
	},
	{
		"class initialisation",
		vm("a", "RUNNABLE", "at a.A.<clinit>(A.java:1)", "- waiting on the "+classInitMonitor+"a.B") +
			vm("b", "RUNNABLE", "at a.B.<clinit>(B.java:1)", "- waiting on the "+classInitMonitor+"a.A"),
		"a:RUNNABLE:1>b! b:RUNNABLE:1>a!",
	},
	{
		"only the report names the owners, and names repeat",
		vm("t", "WAITING", park, "- parking to wait for  <0x1> (a L)") + vm("t", "WAITING", park, "- parking to wait for  <0x2> (a L)") +
			vm("t", "RUNNABLE", frame) + "JNI global refs: 1\n\n" + report +
			"\"t\":\n waiting for ownable synchronizer 0x1, (a L),\n which is held by \"t\"\n" +
			"\"t\":\n waiting for ownable synchronizer 0x2, (a L),\n which is held by \"t\"\n\n" +
			"Java stack information for the threads listed above:\n====\n\"t\":\n\t" + park + "\n\t" + frame + "\n\nFound 1 deadlock.\n",
		"t:WAITING:1>t! t:WAITING:1>t! t:RUNNABLE:1",
	},
	{
		"a report alone",
		report + "Java stack information for the threads listed above:\n" +
			"\"a\":\n" + frame + "\n- waiting to lock <0x1> (a L)\n- locked <0x2> (a L)\n\"b\":\n" + frame + "\n- waiting to lock <0x2> (a L)\n- locked <0x1> (a L)\n",
		"a::1>b! b::1>a!",
	},
	{
		"Java 5 has no states and no last line",
		java5 + "\"a\" prio=5 tid=0x1 nid=0x1 waiting for monitor entry [0x1..0x2]\n\t" + frame + "\n" + vmOwn + failure + "Stack trace:\n\ta.B.z(B.java:9)\n" + java5 + vmOwn,
		"a:BLOCKED:1 VM Thread:RUNNABLE:0 | java-exception | VM Thread:RUNNABLE:0",
	},
	{"an exception right after a stack", "\"a\" Id=1 RUNNABLE\n\t" + frame + "\n" + failure, "a:RUNNABLE:1 | java-exception"},
	{
		"ThreadInfo",
		"WARN stuck: \"a\" daemon prio=5 Id=1 WAITING on L@1 owned by \"b \"2\"\" Id=2\n\t" + park + "\n\t-  waiting on L@1\n\t...\n\n" +
			"\"b \"2\"\" Id=2 Group=main BLOCKED on L@2 owned by \"a\" Id=1 (suspended)\n\t" + frame + "\n\n\tNumber of locked synchronizers = 1\n\t- L@1\n\n" +
			"\"c\" Id=3 WAITING on L@2 owned by \"a\" Id=1\n\t" + wait + "\n\n\"d\" Id=4 BLOCKED on L@9 owned by \"gone\" Id=9\n\t" + frame + "\n",
		`a:WAITING:1>b "2"! b "2":BLOCKED:1>a! c:WAITING:1 d:BLOCKED:1>gone`,
	},
	{"one thread printed twice", strings.Repeat("\"a\" Id=1 RUNNABLE\n\t"+frame+"\n\n", 2), "a:RUNNABLE:1 | a:RUNNABLE:1"},
	{
		"VisualVM, and a header that is only a name",
		"\"a\"\n " + stateLabel + "RUNNABLE\n" + frame + "\n- locked <1f> (a L)\n\n" +
			"\"b\" - Thread t@2\n " + stateLabel + "BLOCKED\n" + frame + "\n- waiting to lock <1f> (a L) owned by \"a\" t@1\n\n\"c\"\n " + stateLabel + "NEW\n",
		"a:RUNNABLE:1 b:BLOCKED:1>a c:NEW:0",
	},
	{
		"jcmd's plain form in JDK 21",
		"7\n2026-03-03T09:08:07Z\n21+35\n\n#1 \"main\"\n      java.base/a.B.c(B.java:1)\n\n#16 \"\" virtual\n      a.B.c(B.java:1)\n      a.B.d(B.ja",
		"main::1 #16::1:virtual truncated",
	},
	{
		"the actuator's JSON",
		"HTTP/1.1 200\n\n" + `{"threads":[{"threadName":"a","threadId":1,"blockedCount":0,"lockName":"L@ff","lockOwnerId":-1,"threadState":"BLOCKED",` +
			`"stackTrace":[{"className":"a.B","methodName":"threadDump","lineNumber":-2,"nativeMethod":true}]},` +
			`{"threadName":"b","threadId":2,"lockName":null,"threadState":"RUNNABLE","stackTrace":[],"lockedMonitors":[{"className":"L","identityHashCode":255}]}]}`,
		"a:BLOCKED:1>b b:RUNNABLE:0",
	},
	{
		"the actuator's JSON, indented and cut short",
		"[ {\n \"threadName\" : \"a\",\n \"threadId\" : 1,\n \"blockedCount\" : 0,\n \"stackTrace\" : [ {\n \"className\" : \"a.B\",\n \"methodName\" : \"c\"\n }, {\n \"className\" : \"a.",
		"a::1 truncated",
	},
	{
		"what only looks like a dump",
		"Full thread dump of the VM (attached)\n\n" + strings.Repeat("ok\n", 60) + "job \"x\" prio=5 done\n#1 \"main\"\n{\"blockedCount\":1,\"threadId\":2}\n" +
			"2XMFULLTHDDUMP Full thread dump Classic VM (J2RE 1.4.2):\n",
		"",
	},
}

func TestForms(t *testing.T) {
	for _, c := range cases {
		if got := outline(readAll(t, c.input)); got != c.want {
			t.Errorf("%s:\ngot  %s\nwant %s", c.name, got, c.want)
		}
	}
}

func TestSameDumpInOtherSurroundings(t *testing.T) {
	for name, want := range map[string]string{
		"hotspot.txt": `say "hi" #1 now:BLOCKED:2>#40! carrier:WAITING:1 #40::2:virtual>say "hi" #1 now! VM Thread:RUNNABLE:0`,
		"jcmd.json":   "main:BLOCKED:1>#40! #40::2:virtual>main!",
	} {
		dump := fixture(t, name)
		for _, input := range []string{
			dump,
			strings.ReplaceAll("\n"+dump, "\n", "\n12:00:01 [java] "),
			strings.ReplaceAll(dump, "\n", "\n\n"),
			strings.ReplaceAll(dump, "\n", "\n[INFO] served /cart\n"),
			strings.ReplaceAll(strings.ReplaceAll(dump, "\n\n", "\n"), "\t", ""),
		} {
			if got := outline(readAll(t, input+"\n"+input)); got != want+" | "+want {
				t.Errorf("got %s\nfor two of:\n%s", got, input)
			}
		}
	}
}

func TestCutAnywhere(t *testing.T) {
	for name, part := range map[string][2]string{"hotspot.txt": {"Threads class", "JNI global"}, "jcmd.json": {`"time"`, "\n  }\n}"}} {
		dump := fixture(t, name)
		for end := strings.Index(dump, part[0]); end < strings.Index(dump, part[1]); end++ {
			if dumps := readAll(t, dump[:end]); len(dumps) != 1 || !dumps[0].Truncated {
				t.Fatalf("%s cut at %d: %s", name, end, outline(dumps))
			}
		}
	}
}

func TestDamagedJSON(t *testing.T) {
	damaged := strings.Replace(fixture(t, "jcmd.json"), `"tid": 40,`, `"tid": 40,,`, 1)
	dumps, errs := text.ReadAll([]byte(damaged), Formats()...)
	if len(errs) != 1 || !strings.Contains(errs[0].Error(), "line 21") || !strings.HasPrefix(outline(dumps), "main:BLOCKED:1") {
		t.Errorf("%s, %v", outline(dumps), errs)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(fixture(f, "hotspot.txt"))
	f.Add(fixture(f, "jcmd.json"))
	for _, d := range dialects {
		f.Add(d.input)
	}
	for _, c := range cases {
		f.Add(c.input)
	}
	f.Fuzz(func(t *testing.T, input string) {
		dumps, _ := text.ReadAll([]byte(input), Formats()...)
		for _, d := range dumps {
			for _, w := range d.Walks {
				if w.Failing || w.ResultSource == "" {
					t.Errorf("%+v in %q", w, input)
				}
			}
		}
	})
}

func BenchmarkRead(b *testing.B) {
	var dump strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&dump, "\"worker-%d\" #%[1]d prio=5 tid=0x1 nid=0x1 runnable\n%s\n", i, strings.Repeat("\tat com.acme.shop.Shop.descend(Shop.java:175)\n", 100))
	}
	b.SetBytes(int64(dump.Len()))
	for b.Loop() {
		readAll(b, dump.String())
	}
}

func TestDumpWithoutThreadsIsWhole(t *testing.T) {
	dumps, _ := text.ReadAll([]byte("Full thread dump OpenJDK 64-Bit Server VM (21.0.5+11 mixed mode):\n\nJNI global refs: 9\n"), Formats()...)
	if len(dumps) != 1 || dumps[0].Truncated {
		t.Errorf("%+v", dumps)
	}
}
