package jsonl

import (
	"math/bits"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// tokens reads plain JSON values from one string, which the strings that it
// returns are parts of. On anything unusual it gives up for good, and from then
// on every loop over it ends.
type tokens struct {
	s      string
	at     int
	gaveUp bool
}

func (t *tokens) giveUp() { t.at, t.gaveUp = len(t.s), true }

// peek skips blanks, and returns the next byte, or 0 at the end.
func (t *tokens) peek() byte {
	for ; t.at < len(t.s); t.at++ {
		if c := t.s[t.at]; c > ' ' || c != ' ' && c != '\n' && c != '\r' && c != '\t' {
			return c
		}
	}
	return 0
}

// open reads the start of an object or a list, and reports whether it has a member.
func (t *tokens) open(opener, closer byte) bool {
	if t.peek() != opener {
		t.giveUp()
		return false
	}
	t.at++
	if t.peek() == closer {
		t.at++
		return false
	}
	return true
}

// more reads what follows a member, and reports whether there is another.
func (t *tokens) more(closer byte) bool {
	c := t.peek()
	t.at++
	if c != ',' && c != closer {
		t.giveUp()
	}
	return c == ','
}

// key reads a key and its colon.
func (t *tokens) key() string {
	key := t.text()
	if t.peek() != ':' {
		t.giveUp()
		return ""
	}
	t.at++
	return key
}

// A keySet holds the keys that an object has had, by number.
type keySet uint64

// once gives up on a key's second occurrence.
func (t *tokens) once(seen *keySet, key uint) {
	if *seen&(1<<key) != 0 {
		t.giveUp()
	}
	*seen |= 1 << key
}

func word(s string) uint64 {
	_ = s[7]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}

// text reads a string. It looks at eight bytes at a time for the first that is
// a quote, a backslash, a control code or not ASCII.
func (t *tokens) text() string {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	if t.peek() != '"' {
		t.giveUp()
		return ""
	}
	s, start := t.s, t.at+1
	for at := start; at+8 <= len(s); at += 8 {
		w := word(s[at : at+8])
		if special := (((w ^ '"'*ones) - ones) | ((w ^ '\\'*ones) - ones) | (w - ' '*ones) | w) & highs; special != 0 {
			at += bits.TrailingZeros64(special) / 8
			if s[at] == '"' {
				t.at = at + 1
				return s[start:at]
			}
			break
		}
	}
	return t.unusualText()
}

func (t *tokens) unusualText() string {
	end := t.at + 1
	for ; end < len(t.s) && t.s[end] != '"'; end++ {
		if t.s[end] == '\\' {
			end++
		}
	}
	var room [64]byte
	unquoted, err := jsontext.AppendUnquote(room[:0], t.s[t.at:min(end+1, len(t.s))])
	if err != nil {
		t.giveUp()
		return ""
	}
	t.at = end + 1
	return string(unquoted)
}

// ownText reads a string that does not keep the rest of the record in memory.
func (t *tokens) ownText() string { return strings.Clone(t.text()) }

// count reads a number that is not negative, and short enough to be sure to fit an int.
func (t *tokens) count() int {
	const maxDigits = 9 * strconv.IntSize / 32
	t.peek()
	s, start, n := t.s, t.at, 0
	at := start
	for ; at < len(s) && s[at]-'0' <= 9; at++ {
		n = n*10 + int(s[at]-'0')
	}
	t.at = at
	if digits := at - start; digits == 0 || digits > maxDigits || digits > 1 && s[start] == '0' {
		t.giveUp()
	}
	return n
}

// decimal reads a count that may have a fraction.
func (t *tokens) decimal() float64 {
	t.peek()
	start := t.at
	t.count()
	if strings.HasPrefix(t.s[t.at:], ".") {
		t.at = len(t.s) - len(strings.TrimLeft(t.s[t.at+1:], "0123456789"))
	}
	n, err := strconv.ParseFloat(t.s[start:t.at], 64)
	if err != nil || t.s[t.at-1] == '.' {
		t.giveUp()
	}
	return n
}

func (t *tokens) flag() bool {
	t.peek()
	switch rest := t.s[t.at:]; {
	case strings.HasPrefix(rest, "true"):
		t.at += len("true")
		return true
	case strings.HasPrefix(rest, "false"):
		t.at += len("false")
	default:
		t.giveUp()
	}
	return false
}

func (t *tokens) textList() []string {
	list := []string{}
	for ok := t.open('[', ']'); ok; ok = t.more(']') {
		list = append(list, t.ownText())
	}
	return list
}

func (t *tokens) textMap() map[string]string {
	m := map[string]string{}
	for ok := t.open('{', '}'); ok; ok = t.more('}') {
		key := strings.Clone(t.key())
		if _, twice := m[key]; twice {
			t.giveUp()
		}
		m[key] = t.ownText()
	}
	return m
}

// check gives up on a value that its type refused.
func (t *tokens) check(err error) {
	if err != nil {
		t.giveUp()
	}
}
