package coredump

import (
	"bytes"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/triage/triage/native"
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
func checkAnyCore(tb testing.TB, data []byte) *native.Dump {
	tb.Helper()
	d, _, err := tryRead(tb, data)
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

func TestCutCoreIsNeverCorruptNorHealthy(t *testing.T) {
	for _, release := range []int{8, 10} {
		data := busyCore(release)
		for size := 0; size < len(data); size += 997 {
			d := checkAnyCore(t, data[:size])
			if d == nil {
				continue
			}
			if !d.Truncated || d.Event == native.EventSnapshot || slices.ContainsFunc(d.Walks, func(w native.Walk) bool { return w.Result == corrupt }) {
				t.Fatalf(".NET %d, cut at %d: got %+v", release, size, d)
			}
		}
	}
}

// overwrite changes some of the words that are not zero, since most of a core is.
func overwrite(data []byte, random *rand.Rand, words []int, count int) {
	for range count {
		at := words[random.IntN(len(words))]
		switch random.IntN(3) {
		case 0:
			data[at+random.IntN(8)] ^= 1 << random.IntN(8)
		case 1:
			le.PutUint64(data[at:], []uint64{0, 1<<64 - 1, 1<<31 - 1, random.Uint64()}[random.IntN(4)])
		default:
			copy(data[at:at+8], data[words[random.IntN(len(words))]:])
		}
	}
}

func usedWords(data []byte) (words []int) {
	for at := 0; at+8 <= len(data); at += 8 {
		if le.Uint64(data[at:]) != 0 {
			words = append(words, at)
		}
	}
	return words
}

func TestOverwrittenCores(t *testing.T) {
	random := rand.New(rand.NewPCG(15, 1))
	for _, release := range []int{8, 9, 10} {
		sound := busyCore(release)
		words, read := usedWords(sound), 0
		const rounds = 300
		for range rounds {
			data := slices.Clone(sound)
			overwrite(data, random, words, 1+random.IntN(8))
			if checkAnyCore(t, data) != nil {
				read++
			}
		}
		if read < rounds*9/10 {
			t.Errorf(".NET %d: only %d of %d gave a dump", release, read, rounds)
		}
	}
}

// A spy notes the words of a core that are read.
type spy struct {
	data  []byte
	words map[int]bool
}

func (s spy) ReadAt(into []byte, offset int64) (int, error) {
	n, err := bytes.NewReader(s.data).ReadAt(into, offset)
	for _, at := range usedWords(into[:n]) {
		s.words[int(offset)+at] = true
	}
	return n, err
}

// wordsRead returns the places in a core of the words that the reader looks at, and that are not zero.
func wordsRead(tb testing.TB, data []byte) []int {
	tb.Helper()
	s := spy{data, map[int]bool{}}
	if _, _, err := readFile(tb, s, int64(len(data))); err != nil {
		tb.Fatal(err)
	}
	return slices.Sorted(maps.Keys(s.words))
}

// FuzzCore takes edits to a core, as a whole one is too large an input for the fuzzer to search.
// The cores are built ones, and the recorded ones that the pattern in TRIAGE_DOTNET_CORES matches.
func FuzzCore(f *testing.F) {
	const editSize = 12
	cores := [][]byte{busyCore(8), busyCore(9), busyCore(10)}
	paths, _ := filepath.Glob(os.Getenv("TRIAGE_DOTNET_CORES"))
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		cores = append(cores, data)
	}
	var words [][]int
	for i, data := range cores {
		words = append(words, wordsRead(f, data))
		edits := make([]byte, 50*editSize)
		_, _ = rand.NewChaCha8([32]byte{}).Read(edits) // It cannot fail.
		f.Add(uint8(i), edits)
	}
	f.Fuzz(func(t *testing.T, which uint8, edits []byte) {
		data, words := cores[int(which)%len(cores)], words[int(which)%len(cores)]
		// Making the edits again undoes them, which spares a copy of the core.
		flip := func() {
			for edit := range slices.Chunk(edits[:len(edits)/editSize*editSize], editSize) {
				word := data[words[le.Uint32(edit)%uint32(len(words))]:]
				le.PutUint64(word, le.Uint64(word)^le.Uint64(edit[4:]))
			}
		}
		flip()
		defer flip()
		checkAnyCore(t, data)
	})
}
