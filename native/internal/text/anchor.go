package text

import (
	"fmt"
	"strings"
	"sync"
)

const (
	gramSize  = 4
	hashBits  = 13
	sieveBits = 16
)

// A matcher finds many literals in one pass, by the gram of each: its rarest
// four bytes. A coarse sieve passes over most of the text, and what is left is
// hashed at every position.
type matcher struct {
	// sieve is 1 for the first three and the last three bytes of each gram.
	sieve [1 << sieveBits]uint8
	// slots holds 0, or an index into buckets.
	slots   [1 << hashBits]uint16
	buckets [][]anchor
	// probes are for a sweep: next and all know nothing of them.
	probes []probe
}

type anchor struct {
	literal  string
	gramAt   int
	format   formatMask
	confirms func(before, anchor, after string) bool
}

func newMatcher(formats []Format) *matcher {
	m := &matcher{buckets: make([][]anchor, 1)}
	for i, f := range formats {
		for _, p := range f.probes {
			p.format = 1 << i
			m.probes = append(m.probes, p)
		}
		for _, literal := range f.Anchors {
			if len(literal) < gramSize {
				panic(fmt.Sprintf("text: the anchor %q of %s is too short", literal, f.Name))
			}
			a := anchor{literal, rarestGram(literal), 1 << i, f.Confirms}
			padded := literal[a.gramAt:] + " "
			m.sieve[hashThree(padded)], m.sieve[hashThree(padded[1:])] = 1, 1
			slot := &m.slots[hashGram(literal[a.gramAt:])]
			if *slot == 0 {
				*slot = uint16(len(m.buckets))
				m.buckets = append(m.buckets, nil)
			}
			m.buckets[*slot] = append(m.buckets[*slot], a)
		}
	}
	return m
}

// AnyOf returns a test of whether a line holds one of many literals, in one pass. Each has four bytes or more.
func AnyOf(literals ...string) func(line string) bool {
	m := sync.OnceValue(func() *matcher { return newMatcher([]Format{{Anchors: literals}}) })
	return func(line string) bool {
		_, found := m().next(line, 0)
		return found != 0
	}
}

// rarestGram guesses which four bytes of the literal occur least in logs.
func rarestGram(literal string) int {
	const mostCommonLast = "zqjxkwvybfghmpucdl-:./sr0123456789inoate "
	const everyday = " the thread Thread request response System Exception exception Object object stack block locked expect " +
		"Process process failed Failed Error error module main userId= java.lang. .class that with from ing tion ment "
	best, bestScore := 0, -1
	for at := 0; at+gramSize <= len(literal); at++ {
		score := 0
		for _, c := range []byte(literal[at : at+gramSize]) {
			score += 1 + strings.IndexByte(mostCommonLast, c)
		}
		for _, three := range []string{literal[at : at+3], literal[at+1 : at+gramSize]} {
			if strings.Contains(everyday, three) {
				score += 2 * len(mostCommonLast)
			}
		}
		if bestScore < 0 || score < bestScore {
			best, bestScore = at, score
		}
	}
	return best
}

func gram(s string) uint32 {
	_ = s[3]
	return uint32(s[0]) | uint32(s[1])<<8 | uint32(s[2])<<16 | uint32(s[3])<<24
}

func hashGram(s string) uint32 { return gram(s) * 0x9e3779b1 >> (32 - hashBits) }

// hashThree hashes the first three of four bytes: the fourth is multiplied out of the word.
func hashThree(s string) uint32 { return gram(s) * 0x9e377900 >> (32 - sieveBits) }

// next returns the first position, at or after from, of an anchor's gram, and
// the formats whose anchors are there. The mask is 0 if there is none.
func (m *matcher) next(s string, from int) (int, formatMask) {
	const stride = 16
	// The sieve is tried at the odd positions, so a gram shows by its head or its tail.
	t := &m.sieve
	for at := from; at+gramSize <= len(s); {
		rest := s[at:]
		for len(rest) >= stride+gramSize &&
			t[hashThree(rest[1:5])]|t[hashThree(rest[3:7])]|t[hashThree(rest[5:9])]|t[hashThree(rest[7:11])]|
				t[hashThree(rest[9:13])]|t[hashThree(rest[11:15])]|t[hashThree(rest[13:17])]|t[hashThree(rest[15:19])] == 0 {
			rest = rest[stride:]
		}
		at = len(s) - len(rest)
		for end := min(at+stride, len(s)-gramSize+1); at < end; at++ {
			if slot := m.slots[hashGram(s[at:at+gramSize])]; slot != 0 {
				if found := m.confirm(s, at, slot); found != 0 {
					return at, found
				}
			}
		}
	}
	return len(s), 0
}

func (m *matcher) confirm(s string, at int, slot uint16) (found formatMask) {
	for i := range m.buckets[slot] {
		a := &m.buckets[slot][i]
		if at < a.gramAt {
			continue
		}
		if after, ok := strings.CutPrefix(s[at-a.gramAt:], a.literal); ok && (a.confirms == nil || a.confirms(s[:at-a.gramAt], a.literal, after)) {
			found |= a.format
		}
	}
	return found
}

// all returns the formats with an anchor whose gram is at or after from.
func (m *matcher) all(s string, from int) (found formatMask) {
	for {
		at, here := m.next(s, from)
		if here == 0 {
			return found
		}
		found, from = found|here, at+1
	}
}
