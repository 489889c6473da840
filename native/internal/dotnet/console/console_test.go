package console

import (
	"fmt"
	"strings"
	"testing"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/dotnet/clr"
	"github.com/triage/triage/native/internal/dotnet/dlltest"
	"github.com/triage/triage/native/internal/text"
)

// sketch has a dump's event, symptom and signal, then its walks.
func sketch(input string) string {
	dumps, errs := text.ReadAll([]byte(input), Format())
	var lines []string
	for _, d := range dumps {
		line := strings.Join(strings.Fields(fmt.Sprintln(d.Event, d.Symptom, d.Signal)), " ")
		if d.Truncated {
			line += " truncated"
		}
		for _, w := range d.Walks {
			line += " | " + dlltest.SketchWalk(w)
		}
		lines = append(lines, line)
	}
	for _, err := range errs {
		lines = append(lines, err.Error())
	}
	return strings.Join(lines, "\n")
}

type example struct{ name, input, want string }

func examples() []example {
	return append(append(traces(), failures()...), eventLogs()...)
}

func traces() []example {
	return []example{
		{"inner exceptions", `Unhandled exception. Shop.PayException: declined
 ---> System.IO.IOException (0x80070070): disk full
Call Disk.Clean() first
   at Shop.Disk.Write(Byte[] data) in C:\Program Files (x86)\Disk.cs:line 9
--- End of stack trace from previous location ---
   at Shop.Cart.Items(Boolean all)+MoveNext() in /src/Cart.cs:line 4
   --- End of inner exception stack trace ---
   at Shop.Cart.Pay()
`, "exception unhandled | Shop.PayException: declined [Shop.Cart.Pay] <- System.IO.IOException: disk full\nCall Disk.Clean() first [Shop.Disk.Write:9 Shop.Cart.Items:4]"},
		{"nested aggregates", `System.AggregateException: outer
 ---> System.AggregateException: inner
 ---> A.FirstException: 1
   at A.One()
   --- End of inner exception stack trace ---
 ---> (Inner Exception #1) A.SecondException: 2<---

   --- End of inner exception stack trace ---
   at A.Wait()
 ---> (Inner Exception #1) A.ThirdException: 3
 ---> A.FourthException: 4
   at A.Four()
   --- End of inner exception stack trace ---
   at A.Three()<---
`, "exception | System.AggregateException: outer [A.Wait] <- System.AggregateException: inner [] <- A.FirstException: 1 [A.One]" +
			" + A.SecondException: 2 [] + A.ThirdException: 3 [A.Three] + A.FourthException: 4 [A.Four]"},
		{"German aggregate", `Unbehandelte Ausnahme: System.AggregateException: Fehler ---> A.FirstException: eins
   bei A.One() in C:\a.cs:Zeile 5.
--- Ende der Stapelüberwachung vom vorhergehenden Ort, an dem die Ausnahme ausgelöst wurde ---
   bei A.Run()
   --- Ende der internen Ausnahmestapelüberwachung ---
   bei A.Wait()
---> (Interne Ausnahme #0) A.FirstException: eins
   bei A.One() in C:\a.cs:Zeile 5.<---

---> (Interne Ausnahme #1) A.SecondException: zwei
   bei A.Two()<---
`, "exception unhandled | System.AggregateException: Fehler [A.Wait] <- A.FirstException: eins [A.One:5 A.Run] + A.SecondException: zwei [A.Two]"},
		{"French", "System.Exception: non\n   à A.B(Int32 n) dans C:\\a b\\A.cs:ligne 5\n", "exception | System.Exception: non [A.B:5]"},
		{"Russian", "System.Exception: нет\n   в A.B() в C:\\A.cs:строка 5\n", "exception | System.Exception: нет [A.B:5]"},
		{"Chinese", "System.Exception: 不\n   在 A.B() 位置 C:\\A.cs:行号 5\n", "exception | System.Exception: 不 [A.B:5]"},
		{"Korean", "System.Exception: 아니\n   위치: A.B() 파일 C:\\A.cs:줄 5\n", "exception | System.Exception: 아니 [A.B:5]"},
		{"Turkish", "System.Exception: yok\n   konum: A.B() C:\\A.cs içinde: satır 5\n", "exception | System.Exception: yok [A.B:5]"},
		{"Mono", "Unhandled Exception:\nSystem.Exception: no\n  at A.B (System.String s) [0x00012] in /src/A.cs:5 \n  at (wrapper managed-to-native) A.C()\n  at A.D () [0x0] in <1f2e>:0 \n",
			"exception unhandled | System.Exception: no [A.B:5 A.C A.D]"},
		{"native AOT", "Unhandled exception. System.Exception: no\n   at A.B(String) + 0x1c\n", "exception unhandled | System.Exception: no [A.B]"},
		{"rewritten as C#", "System.Exception: no\n   at async Task<int> A.B(int n) in /A.cs:line 5\n   at void A.C()\n", "exception | System.Exception: no [A.B:5 A.C]"},
		{"generic exception", "Svc.FaultException`1[[A.B, C]]: no\n   at A.B()\n", "exception | Svc.FaultException: no [A.B]"},
		{"a name that gives nothing away", "shop.Refused: no\n   at A.B()\n   at A.C() in /A.cs:line 5\n", "exception | shop.Refused: no [A.B A.C:5]"},
		{"such a name, translated", "Refused.Now: nein\n   bei A.B()\n   bei System.C.D()\n", "exception | Refused.Now: nein [A.B System.C.D]"},
		{"such a name, with an inner one", "Shop.Refused: no\n ---> System.Exception: why\n   at A.B()\n   --- End of inner exception stack trace ---\n   at A.C()\n",
			"exception | Shop.Refused: no [A.C] <- System.Exception: why [A.B]"},
		{"frames alone", "   at A.B() in /A.cs:line 5\n   --- End of inner exception stack trace ---\n   at A.C()\n", "exception | [A.C] <- [A.B:5]"},
		{"a logger's line", "fail: Shop.Host[0] Request failed: System.Exception: no\n   at A.B()\nSystem.Exception: next\n   at A.C()\n",
			"exception | System.Exception: no [A.B]\nexception | System.Exception: next [A.C]"},
		{"xUnit", `  Error Message:
   System.Exception : no
---- System.IO.IOException : why
  Stack Trace:
     at A.Test() in /A.cs:line 5
----- Inner Stack Trace -----
   at A.Read()
`, "exception | System.Exception: no [A.Test:5] <- System.IO.IOException: why [A.Read]"},
		{"two threads at once", "Unhandled exception. Unhandled exception. System.Exception: 1\n   at A.B()\nSystem.Exception: 2\n   at A.C()\n",
			"exception unhandled | System.Exception: 1 [A.B] | System.Exception: 2 [A.C]"},
		{"out of memory", "Unhandled exception. System.OutOfMemoryException: none\n   at A.B()\n", "oom unhandled | System.OutOfMemoryException: none [A.B]"},
	}
}

func failures() []example {
	const failFast = "   at System.Environment.FailFast(System.String)\n"
	return []example{
		{"FailFast in a filter", "Process terminated.\nno\n" + failFast + "   at A.B()\n   at System.Runtime.EH.FindFirstPassHandler()\n   at A.C()\nSystem.Exception: later\n   at A.D()\n",
			"crash fail-fast | [(System.Environment.FailFast) A.B=EXCEPTION_FILTER (System.Runtime.EH.FindFirstPassHandler) A.C]\nexception | System.Exception: later [A.D]"},
		{"FailFast with an exception", "Process terminated. no\n   at System.Environment.FailFast(System.String, System.Exception)\n   at A.B()\nSystem.Exception: why\n   at A.C() in /A.cs:line 5",
			"crash fail-fast | System.Exception: why [(System.Environment.FailFast) A.B] <- System.Exception: why [A.C:5]"},
		{"overflow", "Stack overflow.\n   at A.Top()\nRepeated 900 times:\n--------\n   at A.B()\n   at A.C()\n--------\n   at A.Main()\n",
			"crash stack-overflow | System.StackOverflowException [A.Top A.B×900 A.C×900 A.Main=PROCESS_START]"},
		{"overflow without frames", "Process is terminated due to StackOverflowException.\n", "crash stack-overflow | System.StackOverflowException []"},
		{"access violation", "Fatal error.\nSystem.AccessViolationException: no\n   at A.B()\n", "crash SIGSEGV | System.AccessViolationException: no [A.B]"},
		{"internal error", "Fatal error. Internal CLR error. (0x80131506)\n", "crash | []"},
		{"native crash", "[createdump] Gathering state for process 7 shop\n[createdump] Crashing thread 00000009 signal 0000000b\n", "crash SIGSEGV | []"},
	}
}

func eventLogs() []example {
	const english = "Application: Shop.exe\nFramework Version: v4.0.30319\nDescription: "
	const unhandled = english + "The process was terminated due to an unhandled exception.\n"
	return []example{
		{"root cause first", unhandled + "Exception Info: System.IO.IOException\n   at A.Read()\n\nException Info: A.Refused\n   at A+&lt;&gt;c.&lt;Go&gt;b__1_0()\n",
			"exception unhandled | A.Refused [A.Go$lambda$0] <- System.IO.IOException [A.Read]"},
		{".NET Framework 4.0", unhandled + "Exception Info: System.Exception\nStack:\n   at A.B()\n", "exception unhandled | System.Exception [A.B]"},
		{"no frames", unhandled + "Exception Info: System.Exception\n", "exception unhandled | System.Exception []"},
		{"native fault", unhandled + "Exception Info: exception code c0000005, exception address 00007FF000001000\nStack:\n   at A.B()\n", "crash SIGSEGV | [A.B]"},
		{"FailFast", english + "The application requested process termination through System.Environment.FailFast(string message).\nMessage: no\nStack:\n   at A.B()\n",
			"crash fail-fast | [A.B]"},
		{"internal error", english + "The process was terminated due to an internal error in the .NET Runtime at IP 71AF8579 (71AE0000) with exit code 80131506.\n", "crash | []"},
		{"overflow", english + "The process was terminated due to a stack overflow.\n", "crash stack-overflow | System.StackOverflowException []"},
		{"the description alone", "The process was terminated due to an internal error in the .NET Runtime at IP 72F215DA (72C70000) with exit code 800703e9.\n", "crash stack-overflow | []"},
		{"too long", unhandled + "Exception Info: System.Exception\n   at A.B()\n\nThe remainder of the message was truncated.\n", "exception unhandled truncated | System.Exception [A.B]"},
		{"Chinese", "应用程序: Shop.exe\nFramework 版本: v4.0.30319\n说明: 进程终止。\n异常信息: System.Exception\n   在 A.B()\n\n异常信息: A.OuterException\n   在 A.C()\n",
			"exception unhandled | A.OuterException [A.C] <- System.Exception [A.B]"},
		{"French", "Application : Shop.exe\nVersion du Framework : v4.0.30319\nDescription : arrêt.\nInformations sur l'exception : System.Exception\n   à A.B()\n",
			"exception unhandled | System.Exception [A.B]"},
		{"Japanese", "アプリケーション:Shop.exe\nフレームワークのバージョン:v4.0.30319\n説明: 中止\n例外情報:System.Exception\n   場所 A.B()\n",
			"exception unhandled | System.Exception [A.B]"},
		{"two entries", unhandled + "Exception Info: System.Exception\n   at A.B()\n" + unhandled + "Exception Info: System.Exception\n   at A.C()\n",
			"exception unhandled | System.Exception [A.B]\nexception unhandled | System.Exception [A.C]"},
	}
}

func TestExamples(t *testing.T) {
	for _, e := range examples() {
		lines := strings.Split(strings.TrimSuffix(e.input, "\n"), "\n")
		for form, input := range map[string]string{
			"as printed": e.input,
			"prefixed":   "2026-01-02T03:04:05.678Z [web-1] " + strings.Join(lines, "\r\n2026-01-02T03:04:06.001Z [web-1] "),
			"in a log":   "Starting up\n" + e.input + "\nShutting down\n",
		} {
			if got := sketch(input); got != e.want {
				t.Errorf("%s, %s:\n got %s\nwant %s", e.name, form, got, e.want)
			}
		}
	}
}

func TestMarksWithoutIndents(t *testing.T) {
	for _, e := range traces()[:3] {
		if got := sketch(strings.ReplaceAll(e.input, "\n   ", "\n")); got != e.want {
			t.Errorf("%s:\n got %s\nwant %s", e.name, got, e.want)
		}
	}
}

func TestOtherLinesBetweenFrames(t *testing.T) {
	got := sketch("System.Exception: no\n12:00:01 ping\n   at A.B()\nCalling Shop.Ping()\nINFO ready\n   at A.C()\n")
	if got != "exception | System.Exception: no [A.B A.C]" {
		t.Error(got)
	}
}

func TestCutShort(t *testing.T) {
	for _, input := range []string{
		"Unhandled exception. System.Exception: no\n   at A.B()\n   at A.C(Str",
		"System.Exception: no\n ---> System.Exception: why\n   at A.B()\n",
		"System.Exception: no\n   at A.B() in /src/Ca",
		"Unhandled exception. A.BException: no",
		"Stack overflow.\nRepeat 9 times:\n--------\n   at A.B()\n",
		"System.AggregateException: no\n   at A.B()\n ---> (Inner Exception #1) System.Exception: 2\n   at A.C()\n",
	} {
		if got := sketch(input); !strings.Contains(got, "truncated") || !strings.Contains(got, "A.B") {
			t.Errorf("%s: %s", input, got)
		}
	}
}

func TestNoDump(t *testing.T) {
	for _, input := range []string{
		"java.lang.IllegalStateException: no\n    at com.acme.Shop.hold(Shop.java:12)\n    at java.lang.Thread.sleep(Native Method)\n    at a.b(Unknown Source)\n    at a.c(Shop.kt)\n",
		"Acme.ShopException: no\n    at Acme.Shop.hold(Shop.java:12)\n",
		"Unhandled exception\nType=Segmentation error vmState=0x00000000\n",
		"TypeError: no\n    at Object.run (/app/a.js:3:7)\n    at Array.map (<anonymous>)\n",
		"System.TimeoutException: logged without frames\nINFO next\n",
		"Fatal error. Please try again\nProcess terminated.\nWe avoided a Stack overflow.\n",
		"Calling System.Console.WriteLine()\n    using System.Linq.Enumerable.Range()\n",
		"CLR version: v4.0.30319\nStatus: running\n",
		"Program.cs:12: warning CS0168\n",
		"[createdump] Gathering state for process 7 shop\n[createdump] Writing minidump to file /tmp/live\n",
	} {
		if got := sketch(input); got != "" {
			t.Errorf("%s gave %s", input, got)
		}
	}
}

func first(t *testing.T, input string) *native.Dump {
	t.Helper()
	dumps, _ := text.ReadAll([]byte(input), Format())
	if len(dumps) != 1 {
		t.Fatalf("%d dumps in %s", len(dumps), input)
	}
	return dumps[0]
}

func TestFields(t *testing.T) {
	d := first(t, `Process terminated. Assertion failed.
total >= 0
   at A.B() in /src/A.cs:line 5
   at A.C() in Shop.dll:token 0x6000002+0x1c
[createdump] Gathering state for process 6582 dotnet
[createdump] Crashing thread 19c1 signal 6 (0006)
[createdump] Writing crash report to file /dumps/my core.crashreport.json
[createdump] Writing minidump with heap to file /dumps/my core
`)
	w := d.Walks[0]
	if got := fmt.Sprintf("%s|%s|%d|%q|%s|%s|%d", d.Event, d.Assertion, d.PID, d.Files, w.Thread, d.Signal, w.Frames[1].PC); got !=
		`assertion|A.cs:5: total >= 0|6582|["/dumps/my core.crashreport.json" "/dumps/my core"]|0x19c1||28` {
		t.Error(got)
	}
	d = first(t, "\nApplication: Shop.exe\nCoreCLR Version: 8.0.1525.16413\nDescription: The process was terminated due to an internal error in the .NET Runtime at IP 00007FF0 with exit code 0x80131506.\n")
	if got := fmt.Sprintln(d.Line, d.OS, d.Version, d.Attrs["hresult"], d.Attrs["process_name"]); got != "2 windows 8.0.15 0x80131506 Shop.exe\n" {
		t.Error(got)
	}
	d = first(t, "Assert failure(PID 12 [0x0c], Thread: 34 [0x22]): Assertion failed 'n > 0' in 'A.B`1[int]:Run(int):this' during 'Lowering' (IL size 9)\n\n    File: /src/jit/lower.cpp:77\n")
	if got := fmt.Sprintln(d.PID, d.Assertion, d.Compiling, d.Attrs["jit_phase"]); got != "12 lower.cpp:77: n > 0 A.B.Run Lowering\n" {
		t.Error(got)
	}
}

func TestLimits(t *testing.T) {
	d := first(t, "System.Exception: "+strings.Repeat("é", clr.MaxMessage)+strings.Repeat(" ---> System.Exception: x", maxExceptions+5)+"\n   at A.B()\n")
	if w := d.Walks[0]; len(w.Exception.Message) != clr.MaxMessage || len(w.Causes) >= maxExceptions || !d.Truncated || len(d.Problems) != 1 {
		t.Errorf("message of %d bytes, %d causes, problems %q", len(w.Exception.Message), len(w.Causes), d.Problems)
	}
}

func FuzzRead(f *testing.F) {
	for _, e := range examples() {
		f.Add(e.input)
	}
	f.Fuzz(func(t *testing.T, input string) {
		dumps, _ := text.ReadAll([]byte(input), Format())
		for _, d := range dumps {
			if len(d.Walks) == 0 || !d.Walks[0].Failing || d.Event == "" {
				t.Errorf("%+v", d)
			}
		}
	})
}

func TestLostLineEnds(t *testing.T) {
	for _, trace := range []string{
		"Shop.PayException: no card at all ---> System.IO.IOException: full\n   at Shop.Disk.Write(Byte[] data) in C:\\a b\\Disk.cs:line 9\n" +
			"   --- End of inner exception stack trace ---\n   at Shop.Cart.Pay()\n--- End of stack trace from previous location ---\n   at Shop.Program.Main()",
		"Unhandled exception. System.Exception: x\n   at Shop.Cart.Pay()\n   at Shop.Program.Main()",
		"System.Exception: kaputt\n   bei Shop.Cart.Pay() in C:\\Cart.cs:Zeile 5.\n   bei Shop.Program.Main()",
		"   at Shop.Cart.Pay() in /src/Cart.cs:line 5\n   at Shop.Program.Main() in /src/Program.cs:line 7",
	} {
		want := sketch(trace + "\n")
		if got := sketch(strings.ReplaceAll(trace, "\n", " ") + "\n"); got != want || want == "" {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
	for _, prose := range []string{"System.Exception: failed at Shop.Cart.Pay()", "System.Exception: call Cart.Pay() or call Cart.Drop()"} {
		if got := sketch(prose + "\n"); got != "" {
			t.Errorf("%s: %s", prose, got)
		}
	}
}

func TestTranslatedEventLogEnds(t *testing.T) {
	dumps, _ := text.ReadAll([]byte(`Version du Framework : v4.0.30319
Description : le processus a été arrêté.
Informations sur l'exception : System.InvalidOperationException
Pile :
   à Shop.Program.Main()

Unbehandelte Ausnahme: System.Exception: kaputt
   bei Shop.Cart.Pay()
`), Format())
	if len(dumps) != 2 || dumps[0].Walks[0].Exception != (native.Exception{Type: "System.InvalidOperationException"}) {
		t.Errorf("%+v", dumps)
	}
}
