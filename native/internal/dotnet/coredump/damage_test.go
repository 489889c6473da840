package coredump

import (
	"bytes"
	"io"
	"os"
	"slices"
	"testing"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/core/coretest"
	"github.com/triage/triage/native/internal/dotnet/coredump/dumptest"
)

// busyCore has something of everything, and a thread that crashed.
func busyCore(release int) []byte {
	s := newShop(release)
	if release == 10 {
		s.Describe()
	}
	sell := s.LoadPrecompiled(shopDLL(), "Sell")
	inner := s.Exception(dumptest.Throw{Type: "System.FormatException", Message: "bad", Trace: []dumptest.Step{{Method: sell, At: sell.At(0)}}})
	thrown := s.Exception(dumptest.Throw{Type: "System.AggregateException", Inner: []uint64{inner, inner}})
	main := s.inMain("main").Managed(sell.In(filterClause, inFilter), s.Dynamic("IL_STUB_PInvoke").At(0), s.sell.In(finallyClause, inFinally)).Throw(thrown)
	main.Die(thrown)
	s.inMain("waiter").Prestub().Managed(s.pay.At(0)).Sleep().Await(s.Monitor(s.module.Type("Shop.Till"), main), true)
	return s.Bytes()
}

// checkAnyCore holds the reader to what it promises of whatever it is given.
func checkAnyCore(tb testing.TB, file io.ReaderAt, size int64) *native.Dump {
	tb.Helper()
	d, _, err := readFile(tb, file, size)
	if err != nil {
		return nil
	}
	if len(d.Walks) == 0 {
		tb.Fatal("a dump has no walk")
	}
	for _, w := range d.Walks {
		if w.Result != none && w.Reason == "" {
			tb.Fatalf("%s is %v for no reason", w.Thread, w.Result)
		}
	}
	return d
}

func readAnyCore(tb testing.TB, file io.ReaderAt, size int64) { checkAnyCore(tb, file, size) }

func TestCutCoreIsNeverCorruptNorHealthy(t *testing.T) {
	for _, release := range []int{8, 10} {
		data := busyCore(release)
		for size := 0; size < len(data); size += 997 {
			d := checkAnyCore(t, bytes.NewReader(data), int64(size))
			if d == nil {
				continue
			}
			if !d.Truncated || d.Event == native.EventSnapshot || slices.ContainsFunc(d.Walks, func(w native.Walk) bool { return w.Result == corrupt }) {
				t.Fatalf(".NET %d, cut at %d: got %+v", release, size, d)
			}
		}
	}
}

// builtVictims has a core of each release.
func builtVictims(tb testing.TB) (victims []coretest.Victim) {
	tb.Helper()
	for _, release := range []int{8, 9, 10} {
		data := busyCore(release)
		victims = append(victims, coretest.NewVictim(tb, bytes.NewReader(data), int64(len(data)), readAnyCore))
	}
	return victims
}

func TestOverwrittenCores(t *testing.T) {
	const rounds = 300
	for i, victim := range builtVictims(t) {
		read := 0
		for seed := range uint64(rounds) {
			if file, size := victim.Damaged(seed, uint8(seed)); checkAnyCore(t, file, size) != nil {
				read++
			}
		}
		if read < rounds*9/10 {
			t.Errorf("core %d: only %d of %d gave a dump", i, read, rounds)
		}
	}
}

// FuzzCore takes built cores, and the recorded ones that the pattern in TRIAGE_DOTNET_CORES matches.
func FuzzCore(f *testing.F) {
	victims := append(builtVictims(f), coretest.OpenVictims(f, os.Getenv("TRIAGE_DOTNET_CORES"), readAnyCore)...)
	for _, victim := range victims {
		victims = append(victims, victim.Pointers())
	}
	coretest.Fuzz(f, victims, readAnyCore)
}
