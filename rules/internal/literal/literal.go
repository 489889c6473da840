// Package literal finds which of many literals a text equals, starts with,
// ends with or contains, at a cost that hardly depends on how many there are.
package literal

import (
	"math"
	"math/bits"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// An Op is how a literal must occur in a text.
type Op uint8

// The ways to occur.
const (
	Equal Op = iota
	Prefix
	Suffix
	Contains
	// ContainsFolded is Contains in any letter case. The literal has been through fold.
	ContainsFolded
)

// A Literal is a text and how it must occur.
type Literal struct {
	Op   Op
	Text string
}

// In reports whether the literal occurs in text.
func (l Literal) In(text string) bool {
	switch l.Op {
	case Equal:
		return text == l.Text
	case Prefix:
		return strings.HasPrefix(text, l.Text)
	case Suffix:
		return strings.HasSuffix(text, l.Text)
	case ContainsFolded:
		text = fold(text)
	}
	return strings.Contains(text, l.Text)
}

// fold spells alike the letters that (?i) takes as equal.
func fold(text string) string {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return strings.Map(foldRune, text)
		}
	}
	return strings.ToLower(text)
}

func foldRune(r rune) rune {
	least := r
	for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
		least = min(least, other)
	}
	if least < utf8.RuneSelf {
		return unicode.ToLower(least)
	}
	return least
}

// An Entry is a literal and the number to report for it.
type Entry struct {
	Literal
	ID int32
}

// few is how many literals are quicker to try one by one than to look up.
const few = 3

// A Set is read-only once built.
type Set struct {
	direct []Entry
	whole  table
	// A text is probed at every nth byte with the n bytes found there. A literal is
	// filed under one run of n bytes for each offset modulo n, so some probe meets it.
	parts []table
	// folded holds the literals to look for in the folded text, if any.
	folded *Set
}

var gramSizes = [...]int{8, 4, 2}

// NewSet builds the set of the entries.
func NewSet(entries []Entry) *Set {
	s := &Set{}
	var exact, folded []Entry
	for _, e := range entries {
		if e.Op == ContainsFolded {
			folded = append(folded, Entry{Literal{Contains, e.Text}, e.ID})
		} else {
			exact = append(exact, e)
		}
	}
	if folded != nil {
		entries, s.folded = exact, NewSet(folded)
	}
	if len(entries) <= few {
		s.direct = entries
		return s
	}
	var tiers [len(gramSizes)][]*Entry
	for i := range entries {
		e := &entries[i]
		if e.Op == Equal {
			s.whole.slots = append(s.whole.slots, slot{key: sample(e.Text), entry: e})
		} else if tier := slices.IndexFunc(gramSizes[:], func(size int) bool { return len(e.Text) >= 2*size-1 }); tier >= 0 {
			tiers[tier] = append(tiers[tier], e)
		} else {
			s.direct = append(s.direct, *e)
		}
	}
	s.whole.build()
	for tier, size := range gramSizes {
		if tiers[tier] != nil {
			t := table{slots: rarestGrams(tiers[tier], size), size: size}
			t.build()
			s.parts = append(s.parts, t)
		}
	}
	return s
}

// rarestGrams picks the runs that the fewest literals share. What many share,
// such as a package's name, is common in the texts too.
func rarestGrams(entries []*Entry, size int) []slot {
	width := min(bits.Len(uint(len(entries)))+6, 20)
	counts := make([]uint16, 1<<width)
	count := func(text string, at int) *uint16 { return &counts[gram(text, at, size)*golden>>(64-width)] }
	for _, e := range entries {
		for at := 0; at+size <= len(e.Text); at++ {
			if c := count(e.Text, at); *c < math.MaxUint16 {
				*c++
			}
		}
	}
	slots := make([]slot, 0, len(entries)*size)
	for _, e := range entries {
		for first := range size {
			best := first
			for at := first; at+size <= len(e.Text); at += size {
				if *count(e.Text, at) <= *count(e.Text, best) {
					best = at
				}
			}
			slots = append(slots, slot{key: gram(e.Text, best, size), entry: e, offset: int32(best)})
		}
	}
	return slots
}

// Find sets the bit in found for the ID of each literal that occurs in text.
func (s *Set) Find(text string, found []uint64) {
	for i := range s.direct {
		if e := &s.direct[i]; e.In(text) {
			e.mark(found)
		}
	}
	if t := &s.whole; t.heads != nil {
		key := sample(text)
		for i := t.head(key); i != 0; i = t.slots[i-1].next {
			if slot := &t.slots[i-1]; slot.key == key && slot.entry.Text == text {
				slot.entry.mark(found)
			}
		}
	}
	for i := range s.parts {
		s.parts[i].findParts(text, found)
	}
	if s.folded != nil {
		s.folded.Find(fold(text), found)
	}
}

func (e *Entry) mark(found []uint64) { found[e.ID>>6] |= 1 << (e.ID & 63) }

// A table is a chained hash table. Most probes meet nothing, and they stop at
// a filter that is small enough to stay in the processor's cache.
type table struct {
	filter []uint64 // a word for each chain, with a bit set for each of its keys
	heads  []int32  // 1 + the index of a chain's first slot
	slots  []slot
	shift  uint8
	size   int // of a gram
}

type slot struct {
	key    uint64
	entry  *Entry
	offset int32 // of the gram in the literal
	next   int32
}

const golden = 0x9e3779b97f4a7c15

func (t *table) build() {
	if len(t.slots) == 0 {
		return
	}
	width := max(bits.Len(uint(len(t.slots)))-1, 3)
	t.filter, t.heads, t.shift = make([]uint64, 1<<width), make([]int32, 1<<width), uint8(64-width-6)
	for i := range t.slots {
		hash := t.slots[i].key * golden >> t.shift
		t.filter[hash>>6] |= 1 << (hash & 63)
		t.slots[i].next, t.heads[hash>>6] = t.heads[hash>>6], int32(i+1)
	}
}

func (t *table) head(key uint64) int32 {
	hash := key * golden >> (t.shift & 63)
	if t.filter[hash>>6]>>(hash&63)&1 == 0 {
		return 0
	}
	return t.heads[hash>>6]
}

func (t *table) findParts(text string, found []uint64) {
	size := t.size
	for at := 0; at+size <= len(text); at += size {
		key := gram(text, at, size)
		for i := t.head(key); i != 0; i = t.slots[i-1].next {
			slot := &t.slots[i-1]
			e, start := slot.entry, at-int(slot.offset)
			if slot.key != key || start < 0 || e.Op == Prefix && start > 0 || e.Op == Suffix && start+len(e.Text) != len(text) {
				continue
			}
			if strings.HasPrefix(text[start:], e.Text) {
				e.mark(found)
			}
		}
	}
}

// sample hashes a text's length and three words of it. Qualified names differ
// most at their ends, and a collision costs only a comparison.
func sample(text string) uint64 {
	n := len(text)
	if n < 8 {
		key := uint64(n)
		for i := range n {
			key = key<<8 | uint64(text[i])
		}
		return key
	}
	return (word(text[n-8:])*golden+word(text[max(n-16, 0):]))*golden + word(text[(n-8)/2:]) + uint64(n)
}

func gram(text string, at, size int) uint64 {
	s := text[at:]
	switch size {
	case 8:
		return word(s)
	case 4:
		return uint64(s[3])<<24 | uint64(s[2])<<16 | uint64(s[1])<<8 | uint64(s[0])
	}
	return uint64(s[1])<<8 | uint64(s[0])
}

func word(s string) uint64 {
	_ = s[7]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}
