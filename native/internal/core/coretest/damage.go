package coretest

import (
	"encoding/binary"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// A Read hands a core to the reader under test.
type Read func(tb testing.TB, file io.ReaderAt, size int64)

// A Victim is a core to be damaged where it matters: in the words that a reader looks at, and that are not zero.
type Victim struct {
	file io.ReaderAt
	size int64
	// words is in the order of the file.
	words []word
}

type word struct {
	offset int64
	value  uint64
}

// NewVictim reads a sound core once, to learn its words.
func NewVictim(tb testing.TB, file io.ReaderAt, size int64, read Read) Victim {
	tb.Helper()
	s := spy{file, map[int64]uint64{}}
	read(tb, s, size)
	v := Victim{file: file, size: size}
	for _, offset := range slices.Sorted(maps.Keys(s.seen)) {
		v.words = append(v.words, word{offset, s.seen[offset]})
	}
	if len(v.words) == 0 {
		tb.Fatal("nothing of the core was read")
	}
	return v
}

// OpenVictims returns the cores whose paths match a pattern.
func OpenVictims(tb testing.TB, pattern string, read Read) (victims []Victim) {
	tb.Helper()
	paths, _ := filepath.Glob(pattern)
	for _, path := range paths {
		file, err := os.Open(path)
		if err != nil {
			tb.Fatal(err)
		}
		tb.Cleanup(func() { file.Close() })
		size, _ := file.Seek(0, io.SeekEnd)
		victims = append(victims, NewVictim(tb, file, size, read))
	}
	return victims
}

// Pointers narrows the damage to words that look like addresses, which are few among names and tables.
func (v Victim) Pointers() Victim {
	v.words = slices.DeleteFunc(slices.Clone(v.words), func(w word) bool { return w.value < 5<<44 || w.value >= 1<<47 })
	return v
}

// Damaged overwrites words with junk, with their near misses and with each other, which makes
// loops. The greatest share is one word in 200. Every eighth seed also cuts the file short.
func (v Victim) Damaged(seed uint64, share uint8) (io.ReaderAt, int64) {
	random := rand.New(rand.NewPCG(seed, 0))
	changes := map[int64]uint64{}
	for range 1 + len(v.words)*int(share)/50_000 {
		i := random.IntN(len(v.words))
		own, other := v.words[i].value, v.words[random.IntN(len(v.words))].value
		near := v.words[min(max(i+random.IntN(33)-16, 0), len(v.words)-1)].value
		choices := []uint64{0, 1<<64 - 1, 1<<31 - 1, random.Uint64(), own ^ 1<<random.IntN(64), own + 8, near, other}
		changes[v.words[i].offset] = choices[random.IntN(len(choices))]
	}
	if seed%8 == 0 {
		v.size = random.Int64N(v.size)
	}
	return overlay{v.file, changes}, v.size
}

// Fuzz searches for damage that read cannot bear. Its input is a seed, as a whole core is too large to search.
func Fuzz(f *testing.F, victims []Victim, read Read) {
	for seed := range 20 * len(victims) {
		f.Add(uint16(seed), uint64(seed/len(victims)), uint8(seed%7*40))
	}
	f.Fuzz(func(t *testing.T, which uint16, seed uint64, share uint8) {
		file, size := victims[int(which)%len(victims)].Damaged(seed, share)
		read(t, file, size)
	})
}

type spy struct {
	file io.ReaderAt
	seen map[int64]uint64
}

func (s spy) ReadAt(into []byte, offset int64) (int, error) {
	n, err := s.file.ReadAt(into, offset)
	for i := 0; i+8 <= n; i += 8 {
		if value := binary.LittleEndian.Uint64(into[i:]); value != 0 {
			s.seen[offset+int64(i)] = value
		}
	}
	return n, err
}

type overlay struct {
	file    io.ReaderAt
	changes map[int64]uint64
}

func (o overlay) ReadAt(into []byte, offset int64) (int, error) {
	n, err := o.file.ReadAt(into, offset)
	for at, value := range o.changes {
		if at >= offset && at+8 <= offset+int64(n) {
			binary.LittleEndian.PutUint64(into[at-offset:], value)
		}
	}
	return n, err
}
