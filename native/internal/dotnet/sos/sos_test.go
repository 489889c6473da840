package sos

import (
	"os"
	"strings"
	"testing"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/dotnet/console"
	"github.com/triage/triage/native/internal/dotnet/dlltest"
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

// readOne has the console reader beside it, which must find nothing of its own in a transcript.
func readOne(t *testing.T, input string) *native.Dump {
	t.Helper()
	dumps, errs := text.ReadAll([]byte(input), Format(), console.Format())
	if len(dumps) != 1 || len(errs) > 0 {
		t.Fatalf("%d dumps, errors %v, from\n%s", len(dumps), errs, input)
	}
	return dumps[0]
}

func checkWalks(t *testing.T, d *native.Dump, want ...string) {
	t.Helper()
	var got []string
	for _, w := range d.Walks {
		got = append(got, strings.TrimSpace(w.Thread+" "+dlltest.SketchWalk(w)))
	}
	if g, w := strings.Join(got, "\n"), strings.Join(want, "\n"); g != w {
		t.Errorf("got\n%s\nwant\n%s", g, w)
	}
}

func TestOptions(t *testing.T) {
	d := readOne(t, fixture(t, "options.txt"))
	checkWalks(t, d,
		"0x47 [poll ? Shop.Net.poll=TRANSITION_TO_UNMANAGED (Shop.Net.poll=TRANSITION_TO_UNMANAGED) Shop.Cart.Pay:17 Shop.Program.Main:5=PROCESS_START"+
			" CallDescrWorkerInternal=TRANSITION_TO_MANAGED RunMain:1400=PROCESS_START]",
		"0x48 [Shop.Cart.Pay$lambda$0 ? (DebuggerU2MCatchHandlerFrame=TRANSITION_TO_MANAGED)]",
		"[(NativeStackFrame=TRANSITION_TO_UNMANAGED) Shop.Till.Open (IL Stub or LCG=UNKNOWN_STUB)]")
	f := d.Walks[0].Frames
	if d.Event != native.EventSnapshot || d.Truncated || f[0].Kind != native.KindNative || f[0].Offset != 79 || f[2].Kind != native.KindRuntime ||
		f[4].File != "/src/my shop/Cart.cs" || f[4].Module != "Shop.dll" || f[4].Address != 0x7f0000000100 {
		t.Errorf("%+v", d)
	}
}

func TestExceptions(t *testing.T) {
	const causes = " <- System.IO.IOException: disk full [Shop.Disk.Write] <- System.ComponentModel.Win32Exception [] + System.TimeoutException []"
	const thrown = "Shop.Cart.PayException: cannot pay\nSystem.IO.IOException: see below "
	transcript := fixture(t, "exceptions.txt")
	d := readOne(t, transcript)
	checkWalks(t, d, "0x10 [Shop.Timer.Tick]", "0x14 "+thrown+"[(HelperMethodFrame=TRANSITION_TO_UNMANAGED) Shop.Cart.Pay]"+causes)
	if d.Event != native.EventException || d.Focus() != 1 || d.Attrs["hresult"] != "0x80131500" {
		t.Errorf("%+v", d)
	}
	withoutThreads, _, _ := strings.Cut(transcript, "0:003> ~*e")
	checkWalks(t, readOne(t, withoutThreads), thrown+"[Shop.Cart.Pay:17 Shop.Program.Main=PROCESS_START]"+causes)
}

func TestResults(t *testing.T) {
	const header, row = "Child SP IP Call Site\n", "0012f648 00f702d7 Shop.Cart.Pay()\n"
	const failed = header + row + "<failed>\nStack Walk failed. Reported stack incomplete.\n"
	for body, want := range map[string]native.StackWalkResult{
		header:       native.ResultNone,
		header + row: native.ResultNone,
		"Unable to walk the managed stack. The current thread is likely not a \nmanaged thread. You can run clrthreads to get a list of managed threads in\nthe process\n" +
			"Failed to start stack walk: 80070057\n": native.ResultFrameNotFound,
		header + "GetFrameContext failed: 1\n00000000 00000000 <unknown>\n": native.ResultFrameNotFound,
		failed: native.ResultStackCorrupt,
		failed + "Native stack walking is not supported on this target.\nStack walk will terminate at the first native frame.\n": native.ResultNone,
		"Failed to start stack walk: 8000ffff\n":            native.ResultBadStateBuffer,
		header + row + "GetFrameContext failed: 80004005\n": native.ResultBadStateBuffer,
		"Failed to get native stack frames: 8007000e\n":     native.ResultNoMemory,
		header + "SOS Error: Out of memory\n":               native.ResultNoMemory,
	} {
		d := readOne(t, "OS Thread Id: 0x1 (0)\n"+body)
		w := d.Walks[0]
		if w.Result != want || w.ResultSource != native.SourceInferred || len(w.Frames) != strings.Count(body, row) ||
			(w.Reason != "") != (len(body) > len(header+row) || want != native.ResultNone) || d.Truncated {
			t.Errorf("%s: %+v", body, d)
		}
	}
}

func TestTruncated(t *testing.T) {
	const start = "OS Thread Id: 0x1 (0)\nChild SP IP Call Site\n0012f648 00f702d7 Shop.Cart.Pay("
	for _, input := range []string{start, start + ")\n<interrupted>\n", start + ")\nOS Thread Id: 0x2 (1)\n", "Exception object: 033610cc\nException type: A.B\n"} {
		if d := readOne(t, input); !d.Truncated {
			t.Errorf("%s: not truncated", input)
		}
	}
}

func TestRowsWithoutHeader(t *testing.T) {
	checkWalks(t, readOne(t, "0012f648 00f702d7 Shop.Cart.Pay()\n0012f660 00f702f0 [ContextTransitionFrame: 0012f660]\n0012f680 00f70300 Shop.Host.Run()\n"),
		"[Shop.Cart.Pay (ContextTransitionFrame=CONTEXT_SWITCH) Shop.Host.Run]")
}

func TestQuotedMessagesAreNoDump(t *testing.T) {
	const input = "ExtOut(\"OS Thread Id: 0x%x\", id);\nExtErr(\"Failed to request ThreadStore\");\nIf you see `No CLR runtime found.`, retry.\n"
	if dumps, errs := text.ReadAll([]byte(input), Format()); len(dumps)+len(errs) > 0 {
		t.Errorf("%v, %v", dumps, errs)
	}
}

func TestSetUpFailure(t *testing.T) {
	const failure = "Failed to load data access module, 0x80004002\n"
	if dumps, errs := text.ReadAll([]byte("> clrstack\n"+failure), Format()); len(dumps) != 0 || len(errs) != 1 || !strings.Contains(errs[0].Error(), "0x80004002") {
		t.Errorf("%v, %v", dumps, errs)
	}
	if d := readOne(t, failure+fixture(t, "exceptions.txt")); len(d.Problems) != 1 || len(d.Walks) != 2 {
		t.Errorf("%+v", d)
	}
}

// With those that symbols give, these are all 16 types.
func TestEveryFrameType(t *testing.T) {
	for i, site := range []string{
		"[GCFrame: 0]", "[StubDispatchFrame: 0]", "[DebuggerClassInitMarkFrame: 0]", "[ExceptionFilterFrame: 0]",
		"[DebuggerSecurityCodeMarkFrame: 0]", "[TPMethodFrame: 0]", "[PrestubMethodFrame: 0] A.B()", "coreclr!RunMain + 5",
		"ntdll!RtlUserThreadStart + 33", "ILStubClass.IL_STUB_ReversePInvoke()", "[HelperMethodFrame_1OBJ: 0]", "[CLRToCOMMethodFrame: 0]",
		"libcoreclr.so!FuncEvalHijack + 4", "[ContextTransitionFrame: 0]", "[FuncEvalFrame: 0]", "A.B+<M>d__0.<>m__Finally1()",
	} {
		if got := siteFrame(site, strings.Clone, false).Type; got.Ordinal() != i {
			t.Errorf("%s is %v", site, got)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(fixture(f, "options.txt"))
	f.Add(fixture(f, "exceptions.txt"))
	f.Add("OS Thread Id: 0x1 (0)\n0012f648 00f702d7 *** WARNING\nSP/REG Object Name\n")
	f.Fuzz(func(t *testing.T, input string) {
		dumps, _ := text.ReadAll([]byte(input), Format())
		for _, d := range dumps {
			if len(d.Walks) == 0 {
				t.Error("a dump without a walk")
			}
		}
	})
}
