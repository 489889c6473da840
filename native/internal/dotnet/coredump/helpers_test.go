package coredump

import (
	"bytes"
	"io"
	"slices"
	"testing"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/core"
	"github.com/triage/triage/native/internal/dotnet/coredump/dumptest"
	"github.com/triage/triage/native/internal/dotnet/dlltest"
	"github.com/triage/triage/native/internal/dotnet/symbols"
)

// The instructions and the clauses of Shop.Till.Sell.
const (
	inTry, inFinally, inFilter, inCatch, afterAll = 0, 1, 2, 3, 4
	finallyClause, filterClause, catchClause      = 0, 1, 2
)

func shopDLL() dlltest.Module {
	simple := func(class, name string, line int, callee string) dlltest.Method {
		return dlltest.Method{Type: class, Name: name, File: "/src/Shop.cs", Code: []dlltest.Op{{Line: line, Call: callee}}}
	}
	answer := simple("Shop.Till", "Answer", 50, "Pay")
	answer.Attribute = "UnmanagedCallersOnlyAttribute"
	return dlltest.Module{Name: "Shop", MVID: "5a000000000000000000000000000001", Methods: []dlltest.Method{
		simple("Shop.Till", "Main", 10, "Sell"),
		{
			Type: "Shop.Till", Name: "Sell", File: "/src/Shop.cs",
			Code: []dlltest.Op{{Line: 20, Call: "Pay"}, {Line: 21, Call: "Pay"}, {Line: 22, Call: "Pay"}, {Line: 23, Call: "Pay"}, {Line: 24, Call: "Pay"}},
			Clauses: []dlltest.Clause{
				{Flags: 2, TryEnd: 1, Handler: 1, HandlerEnd: 2},
				{Flags: 1, TryEnd: 2, Filter: 2, Handler: 3, HandlerEnd: 4},
				{Flags: 0, TryEnd: 2, Handler: 3, HandlerEnd: 4},
			},
		},
		simple("Shop.Till", "Pay", 30, "Sleep"),
		simple("Shop.Till", "GiveUp", 40, "FailFast"),
		answer,
		simple("Shop.Cart`1+Page", ".cctor", 60, "Pay"),
	}}
}

// A shop is a process that has compiled Shop.dll.
type shop struct {
	*dumptest.Process
	module          *dumptest.Module
	main, sell, pay *dumptest.Method
}

func newShop(release int) *shop {
	s := &shop{Process: dumptest.New(release)}
	s.module = s.Load(shopDLL())
	s.main, s.sell, s.pay = s.module.Compile("Main"), s.module.Compile("Sell"), s.module.Compile("Pay")
	return s
}

// inMain starts a thread that has got as far as Main.
func (s *shop) inMain(name string) *dumptest.Thread { return s.Thread(name).Managed(s.main.At(0)) }

func eachRelease(t *testing.T, test func(t *testing.T, s *shop)) {
	t.Helper()
	for name, release := range map[string]int{"8": 8, "9": 9, "10": 10} {
		t.Run(name, func(t *testing.T) { test(t, newShop(release)) })
	}
}

func tryRead(tb testing.TB, data []byte, folders ...string) (*native.Dump, []string, error) {
	tb.Helper()
	return readFile(tb, bytes.NewReader(data), int64(len(data)), folders...)
}

// readFile also returns the warnings about the symbols.
func readFile(tb testing.TB, file io.ReaderAt, size int64, folders ...string) (*native.Dump, []string, error) {
	tb.Helper()
	index, err := symbols.Open(folders)
	if err != nil {
		tb.Fatal(err)
	}
	files := core.NewSymbols(folders)
	other := core.Reader{Owns: func(*core.Core) bool { return true }, Refusal: core.ErrForeign}
	d, err := core.Readers{Reader(index), other}.WithSymbols(files).Read(tb.Context(), file, size)
	return d, slices.Concat(index.Warnings(), files.Warnings()), err
}

func mustRead(tb testing.TB, data []byte, folders ...string) *native.Dump {
	tb.Helper()
	d, _, err := tryRead(tb, data, folders...)
	if err != nil {
		tb.Fatal(err)
	}
	return d
}

func walkOf(tb testing.TB, d *native.Dump, thread string) native.Walk {
	tb.Helper()
	i := slices.IndexFunc(d.Walks, func(w native.Walk) bool { return w.Thread == thread })
	if i < 0 {
		tb.Fatalf("there is no thread %q; problems: %q", thread, d.Problems)
	}
	return d.Walks[i]
}

func managedOnly(frames []native.Frame) []native.Frame {
	return slices.DeleteFunc(slices.Clone(frames), func(f native.Frame) bool { return f.Kind != native.KindManaged })
}

// wantWalk compares a thread's result and its managed frames.
func wantWalk(t *testing.T, d *native.Dump, thread string, result native.StackWalkResult, frames string) {
	t.Helper()
	w := walkOf(t, d, thread)
	if got := dlltest.Sketch(managedOnly(w.Frames)); got != frames || w.Result != result {
		t.Errorf("%s: got %v (%s)\n\t%s\nwant %v\n\t%s", thread, w.Result, w.Reason, got, result, frames)
	}
	if result != native.ResultNone && w.Reason == "" {
		t.Errorf("%s: %v has no reason", thread, result)
	}
}
