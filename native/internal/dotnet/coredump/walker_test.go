package coredump

import (
	"slices"
	"strings"
	"testing"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/core"
	"github.com/triage/triage/native/internal/core/coretest"
	"github.com/triage/triage/native/internal/core/unwind"
	"github.com/triage/triage/native/internal/dotnet/coredump/clrvm"
	"github.com/triage/triage/native/internal/dotnet/coredump/dumptest"
	"github.com/triage/triage/native/internal/dotnet/dlltest"
)

const (
	none, notFound, corrupt = native.ResultNone, native.ResultFrameNotFound, native.ResultStackCorrupt
	mainFrame               = "Shop.Till.Main=PROCESS_START"
)

func TestFrameTypesNeedNoSymbols(t *testing.T) {
	eachRelease(t, func(t *testing.T, s *shop) {
		sell, pay, jam := s.sell, s.pay.At(0), s.Exception(dumptest.Throw{Type: "System.IO.IOException", Message: "jammed"})
		s.inMain("try").Managed(sell.At(inTry), pay).Sleep()
		s.inMain("after").Managed(sell.At(afterAll), pay).Sleep()
		s.inMain("funclet").Managed(sell.Unmapped(), sell.In(finallyClause, afterAll), pay).Sleep()
		s.inMain("copied").Managed(sell.At(inFinally), pay).Sleep()
		s.inMain("filter").Managed(sell.At(inTry)).Throw(jam).Managed(sell.In(filterClause, afterAll), pay).Sleep()
		s.inMain("catch").Managed(sell.At(inTry)).Throw(jam).Managed(sell.In(catchClause, inCatch), pay).Sleep()
		s.module.LendType("Shop.Cart`1+Page", s.CoreLib)
		s.inMain("cctor").Prestub().Managed(s.module.Compile(".cctor").At(0)).Sleep()

		d := mustRead(t, s.Bytes())
		for thread, frames := range map[string]string{
			"try":     "Shop.Till.Pay Shop.Till.Sell",
			"after":   "Shop.Till.Pay Shop.Till.Sell",
			"funclet": "Shop.Till.Pay Shop.Till.Sell=FINALLY (Shop.Till.Sell)",
			"copied":  "Shop.Till.Pay Shop.Till.Sell=FINALLY",
			"filter":  "Shop.Till.Pay Shop.Till.Sell=EXCEPTION_FILTER Shop.Till.Sell",
			"catch":   "Shop.Till.Pay Shop.Till.Sell Shop.Till.Sell",
			"cctor":   "Shop.Cart.Page..cctor=CLASS_INIT",
		} {
			wantWalk(t, d, thread, none, frames+" "+mainFrame)
		}
		if got := walkOf(t, d, "catch").Exception; got != (native.Exception{Type: "System.IO.IOException", Message: "jammed"}) {
			t.Errorf("the exception being handled is %+v", got)
		}
		if d.Event != native.EventSnapshot || !strings.HasSuffix(d.Version, ".0.7") || d.PID != dumptest.PID || len(d.Problems) > 0 {
			t.Errorf("got event %s, version %s, pid %d, problems %q", d.Event, d.Version, d.PID, d.Problems)
		}
	})
}

func TestManagedAndCFramesAreOneList(t *testing.T) {
	eachRelease(t, func(t *testing.T, s *shop) {
		s.Thread("")
		s.inMain("größe").Managed(s.Dynamic("IL_STUB_PInvoke").At(0)).PInvoke(s.Plugin.Function("each", dumptest.CFrame)).
			Managed(s.module.Compile("Answer").At(0), s.Dynamic("lambda_method7").At(0), s.pay.At(0)).Prestub()

		d := mustRead(t, s.Bytes(), shopDLL().Write(t))
		want := "?libcoreclr.so ?libcoreclr.so (PrestubMethodFrame=INTERCEPTION) Shop.Till.Pay:30 lambda_method Shop.Till.Answer:50=TRANSITION_TO_MANAGED each " +
			"(InlinedCallFrame=TRANSITION_TO_UNMANAGED) ILStubClass.IL_STUB_PInvoke=TRANSITION_TO_UNMANAGED Shop.Till.Main:10=PROCESS_START " +
			"(DebuggerU2MCatchHandlerFrame=TRANSITION_TO_MANAGED) (?libcoreclr.so) ?libc.so.6 ?libc.so.6=THREAD_START"
		if w := walkOf(t, d, "größe"); dlltest.Sketch(w.Frames) != want || w.ID != "2" || w.OSID != dumptest.PID+1 || w.Result != none {
			t.Errorf("got %s %d %v\n\t%s\nwant\n\t%s", w.ID, w.OSID, w.Result, dlltest.Sketch(w.Frames), want)
		}
		wantWalk(t, d, "0x2bc", none, "")
	})
}

func TestPrecompiledCode(t *testing.T) {
	eachRelease(t, func(t *testing.T, s *shop) {
		sell := s.LoadPrecompiled(shopDLL(), "Sell")
		s.inMain("body").Managed(sell.At(afterAll)).Sleep()
		s.inMain("funclet").Managed(sell.Unmapped(), sell.In(finallyClause, inTry)).Sleep()
		s.inMain("filter").Managed(sell.In(filterClause, inTry)).Sleep()

		d := mustRead(t, s.Bytes(), shopDLL().Write(t))
		const main = " Shop.Till.Main:10=PROCESS_START"
		wantWalk(t, d, "body", none, "Shop.Till.Sell:24"+main)
		wantWalk(t, d, "funclet", none, "Shop.Till.Sell:20=FINALLY (Shop.Till.Sell)"+main)
		wantWalk(t, d, "filter", none, "Shop.Till.Sell:20=EXCEPTION_FILTER"+main)
	})
}

func TestRecordsCrossCCodeThatHasNoRules(t *testing.T) {
	eachRelease(t, func(t *testing.T, s *shop) {
		s.Libc.HeaderOnly = true
		s.inMain("asleep").Managed(s.pay.At(0)).Sleep()
		s.inMain("throwing").Managed(s.pay.At(0)).Throw(0).C(s.Libc.Function("malloc", dumptest.CFrame))

		d := mustRead(t, s.Bytes())
		wantWalk(t, d, "asleep", none, "Shop.Till.Pay "+mainFrame)
		wantWalk(t, d, "throwing", none, "Shop.Till.Pay "+mainFrame)
		if reason := walkOf(t, d, "asleep").Reason; !strings.Contains(reason, "libc.so.6") {
			t.Errorf("the reason does not name the library: %q", reason)
		}
	})
}

func TestDamageKeepsTheFramesAboveIt(t *testing.T) {
	eachRelease(t, func(t *testing.T, s *shop) {
		for thread, value := range map[string]uint64{
			"letters": 0x4141414141414141, "zeros": 0, "C code": s.Plugin.Function("f", 8) + 8, "data": s.Table, "stub": s.Stub(),
		} {
			victim := s.inMain(thread).Managed(s.sell.At(inFinally))
			s.Put(victim.ReturnSlot(), 8, value)
			victim.Managed(s.pay.At(0)).Sleep()
		}
		record := s.inMain("record").Managed(s.pay.At(0)).PInvoke(s.Plugin.Function("fill", dumptest.CFrame))
		s.Put(record.Record(), 8, 0x4141414141414141)
		s.Put(record.SP+dumptest.CFrame, 8, 0x4141414141414141)
		short := s.inMain("C frame").Managed(s.pay.At(0)).PInvoke(s.Plugin.Function("spill", dumptest.CFrame))
		s.Put(short.SP+dumptest.CFrame, 8, 0x4141414141414141)
		short.C(s.Libc.Function("pause", dumptest.CFrame))

		d := mustRead(t, s.Bytes())
		for _, thread := range []string{"letters", "zeros", "C code", "data", "stub"} {
			wantWalk(t, d, thread, corrupt, "Shop.Till.Pay Shop.Till.Sell=FINALLY")
		}
		wantWalk(t, d, "record", corrupt, "")
		wantWalk(t, d, "C frame", corrupt, "Shop.Till.Pay "+mainFrame)
	})
}

func TestRunningThreadsAreNeverCorrupt(t *testing.T) {
	eachRelease(t, func(t *testing.T, s *shop) {
		running := func(name string) *dumptest.Thread { return s.inMain(name).Cooperate() }
		running("entry").Leaf(s.pay.Start)
		running("prologue").Leaf(s.pay.Start + 1).SP -= 8
		running("body").Managed(s.pay.At(0))
		running("epilogue").Leaf(s.pay.Epilogue()).SP -= 8
		running("return").Leaf(s.pay.Epilogue() + 1)
		running("hijacked").Managed(s.pay.At(0)).Hijack()
		s.inMain("tripped").Managed(s.pay.At(0)).Trip()
		running("stub").Managed(s.pay.At(0)).Leaf(s.Stub())
		unlisted := &coretest.Segment{Start: 0x7e00_0000_0000, Bytes: []byte{0xc3}, Executable: true}
		s.Core.Segments = append(s.Core.Segments, unlisted)
		running("unlisted stub").Managed(s.pay.At(0)).Leaf(unlisted.Start)
		running("helper").Managed(s.pay.At(0)).Runtime()
		running("signal").Managed(s.pay.At(0)).Receive(34, 0).Signal = 0
		running("switching").Managed(s.pay.At(0)).Runtime().SP -= 8

		d := mustRead(t, s.Bytes())
		for _, thread := range []string{"entry", "prologue", "body", "epilogue", "return", "hijacked", "tripped", "stub", "unlisted stub", "helper", "signal"} {
			wantWalk(t, d, thread, none, "Shop.Till.Pay "+mainFrame)
		}
		wantWalk(t, d, "switching", notFound, "")
	})
}

func TestEpilogues(t *testing.T) {
	code := &clrvm.Code{Begin: 0x1000, End: 0x1100}
	for text, want := range map[string][]int{
		"\x5b\x41\x5f\x5d\xc3":     {core.RBX, core.R15, core.RBP},
		"\x5d\xe9\x00\x00\x00\x00": {core.RBP},
		"\x5d\x48\xff\xe0":         {core.RBP},
		"\xe9\x00\x10\x00\x00":     {},
		"\xff\x25\x00\x00\x00\x00": {},
		"\xe9\x10\x00\x00\x00":     nil, // a jump within the function
		"\xeb\xf0":                 nil,
		"\xff\xe0":                 nil, // a switch
		"\x41\xff\xe0":             nil,
		"\x48\x83\xc4\x10\x5d\xc3": nil, // the frame is still whole
		"\x41":                     nil,
	} {
		cursor := unwind.Resume(0x1080, 0, 0)
		if pops, found := epilogueAt([]byte(text), &cursor, code); found != (want != nil) || found && !slices.Equal(pops, want) {
			t.Errorf("% x: got %v %v, want %v", text, pops, found, want)
		}
	}
}

func TestFramePointerAndSavedRegisters(t *testing.T) {
	s := newShop(10)
	// push rbp; sub rsp, 0x20; mov [rsp+8], rbx; lea rbp, [rsp+0x10]; and then stackalloc.
	near := s.Data([]byte{1, 16, 5, 0x15, 16, 0x03, 12, 0x34, 1, 0, 5, 0x32, 1, 0x50})
	far := s.Data([]byte{1, 16, 9, 0xf5, 16, 0x0b, 1, 0, 0, 0, 12, 0x34, 1, 0, 5, 0x11, 0x20, 0, 0, 0, 1, 0x50})
	stack := s.Words(0, 0xb0, 0, 0, 0xf0, 0xca11)
	data := s.Bytes()
	c, err := core.Open(strings.NewReader(string(data)), int64(len(data)))
	if err != nil {
		t.Fatal(err)
	}
	m := core.NewMemory(c)
	for _, info := range []uint64{near, far} {
		registers := core.Registers{core.RSP: 64, core.RBP: core.Address(stack + 0x10)}
		readUnwindRules(m, &clrvm.Code{UnwindInfo: core.Address(info)}).undoPrologue(m, &registers, 100)
		if m.Pointer(registers[core.RSP]) != 0xca11 || registers[core.RBX] != 0xb0 || registers[core.RBP] != 0xf0 {
			t.Errorf("got %v", registers)
		}
	}
}
