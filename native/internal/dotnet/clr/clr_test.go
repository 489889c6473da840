package clr

import (
	"strings"
	"testing"

	"github.com/triage/triage/native"
)

func TestOneFunctionForEverySpelling(t *testing.T) {
	const canon = "[[System.__Canon, System.Private.CoreLib, Version=10.0.0.0, Culture=neutral]]"
	for want, spellings := range map[string][]string{
		"Shop.Cart.Page.Map": {
			"Shop.Cart`1.Page.Map[TOut](Func`2 map)", "Shop.Cart`1+Page" + canon + ".Map" + canon + "(System.Func`2<!0,!!0>)",
			"Shop.Cart`1+Page[System.__Canon].Map(class System.Func`2<!0,!!0>)", "Shop.Cart<T>.Page.Map<TOut>(Func<T, TOut> map)",
		},
		"Shop.Cart.Pay": {
			"Shop.Cart.Pay(Int32 n)", "Shop.Cart+<Pay>d__9.MoveNext()", "Shop.Cart.<Pay>d__12.MoveNext()",
			"Shop.Cart+<Pay>d__9`1" + canon + ".MoveNext()", "Shop.Cart+VB$StateMachine_3_Pay.MoveNext()",
			"Shop.Cart+<Pay>c__async0.MoveNext()", "Shop.Cart+<Pay>d__9.<>m__Finally2()", "Shop.<Cart>F9A0B__Cart.Pay()",
		},
		"Shop.Cart.Pay$lambda$1": {
			"Shop.Cart+<>c.<Pay>b__5_1()", "Shop.Cart.<>c__DisplayClass7_0.<Pay>b__1(String s)", "Shop.Cart.<Pay>b__6_1()",
			"Shop.Cart+<>c+<<Pay>b__5_1>d.MoveNext()", "Shop.Cart+<>c__5`1" + canon + ".<Pay>b__5_1(!0)",
		},
		"Shop.Cart.Pay$Round": {
			"Shop.Cart.<Pay>g__Round|5_0(Decimal)", "Shop.Cart+<>c__DisplayClass5_0.<Pay>g__Round|1()", "Shop.Cart+<<Pay>g__Round|5_0>d.MoveNext()",
		},
		"Program.Main":             {"Program.<Main>$(String[] args)", "Program.<Main>(String[])", "Program+<<Main>$>d__0.MoveNext()", "<Program>$.<Main>$(String[])"},
		"Program.Main$lambda$0":    {"Program+<>c.<<Main>$>b__0_0()"},
		"Shop.Cart..ctor":          {"Shop.Cart..ctor()", "Shop.Cart`1" + canon + "..ctor(Int32)"},
		"Shop.Cart..ctor$lambda$0": {"Shop.Cart+<>c.<.ctor>b__1_0(Object)"},
		"Shop.Cart.System.IAsyncDisposable.DisposeAsync": {
			"Shop.Cart.System.IAsyncDisposable.DisposeAsync()", "Shop.Cart+<System-IAsyncDisposable-DisposeAsync>d__4.MoveNext()",
		},
		"Shop.Cart.IList.Add":         {"Shop.Cart.IList<System.Int32>.Add(Int32)", "Shop.Cart.IList<(A,B)>.Add(ValueTuple`2 item)"},
		"lambda_method":               {"lambda_method12(Closure, Object)", "dynamicClass.lambda_method1(pMT: 7F)", "DynamicClass.lambda_method(Closure)"},
		"ILStubClass.IL_STUB_PInvoke": {"DomainNeutralILStubClass.IL_STUB_PInvoke(IntPtr)", "ILStubClass.IL_STUB_PInvoke()"},
		"Read":                        {".Read(Conn*)", "<Module>.Read(Conn*)"},
	} {
		for _, spelling := range spellings {
			if got := Frame(spelling).Function; got != want {
				t.Errorf("%s: got %s, want %s", spelling, got, want)
			}
		}
	}
}

func TestFrameParts(t *testing.T) {
	got := Frame("Shop.Cart+Tax..cctor()")
	want := native.Frame{Function: "Shop.Cart.Tax..cctor", Class: "Shop.Cart.Tax", Method: ".cctor", Descriptor: "()", Type: native.FrameClassInit}
	if got != want {
		t.Errorf("got %+v", got)
	}
	for text, want := range map[string]string{
		"A.B+<M>d__0.System.IDisposable.Dispose()": "Dispose", "A.B.M[[System.Int32, System.Private.CoreLib]](Int32)": "M",
		"A.B..ctor()": ".ctor", "A.B+<M>d__0.<>m__Finally1()": "<>m__Finally1",
	} {
		if got := MemberName(text); got != want {
			t.Errorf("MemberName(%s) = %s", text, got)
		}
	}
}

func TestTypesByName(t *testing.T) {
	for text, want := range map[string]native.CLRDataDetailedFrameType{
		"ILStubClass.IL_STUB_UnboxingStub()":                               native.FrameUnknownStub,
		"ILStubClass.IL_STUB_ReversePInvoke()":                             native.FrameTransitionToManaged,
		"DomainBoundILStubClass.IL_STUB_PInvoke()":                         native.FrameTransitionToUnmanaged,
		"ILStubClass.IL_STUB_CLRtoCOM()":                                   native.FrameCOMInteropStub,
		"System.Security.CodeAccessSecurityEngine.Check()":                 native.FrameSecurity,
		"System.Security.Cryptography.Aes.Create()":                        native.FrameUnrecognized,
		"System.Runtime.Remoting.Contexts.Context.DoCallBack()":            native.FrameContextPolicy,
		"System.Threading.PortableThreadPool+GateThread.GateThreadStart()": native.FrameThreadStart,
		"System.Threading.ExecutionContext.RunInternal()":                  native.FrameUnrecognized,
		"A.B+<M>d__0.<>m__Finally1()":                                      native.FrameFinally,
		"A.B+<>c.<.cctor>b__3_0()":                                         native.FrameUnrecognized,
	} {
		if got := Frame(text).Type; got != want {
			t.Errorf("%s: got %v, want %v", text, got, want)
		}
	}
}

func TestRelease(t *testing.T) {
	for text, want := range map[string]string{
		"10.0.1226.42308 @Commit: abc ": "10.0.12", "8.0.23.53103": "8.0.0", "6,0,121,56705 @Commit": "6.0.1",
		"9.0.3": "9.0.3", "4.700.22.55902": "", "42.42.42.42424": "", "": "", "a.b.c": "",
	} {
		if got := Release(text); got != want {
			t.Errorf("Release(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestFrameBudget(t *testing.T) {
	var d native.Dump
	b := FrameBudget{used: MaxFrames - 1}
	var frames []native.Frame
	for range 3 {
		frames = b.Append(&d, frames, native.Frame{})
	}
	if len(frames) != 1 || !d.Truncated || len(d.Problems) != 1 {
		t.Errorf("%d frames, dump %+v", len(frames), d)
	}
}

func TestRoomForThread(t *testing.T) {
	d := native.Dump{Walks: make([]native.Walk, MaxThreads-1, MaxThreads)}
	if !RoomForThread(&d) || d.Truncated {
		t.Error("refused below the limit")
	}
	if d.Walks = d.Walks[:MaxThreads]; RoomForThread(&d) || !d.Truncated || len(d.Problems) != 1 {
		t.Error("not refused at the limit")
	}
}

func FuzzFrame(f *testing.F) {
	f.Add("A`1+<<M>g__L|5_0>d[[B, C]].MoveNext(Int32)")
	f.Add("A.IList<(A,B)>..ctor<")
	f.Fuzz(func(t *testing.T, text string) {
		frame := Frame(text)
		if !strings.HasSuffix(frame.Function, frame.Method) || !strings.HasPrefix(frame.Function, frame.Class) {
			t.Errorf("%+v", frame)
		}
		MemberName(text)
	})
}
