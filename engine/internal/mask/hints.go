package mask

import (
	"encoding/binary"
	"math/bits"
	"strings"
)

// candidates returns a bit for each pattern that may match. Nearly all text has no
// secret, and a regular expression would take far longer to say so.
func candidates(text string) (which uint) {
	window := uint32(' ') // The text starts a word.
	for at := range len(text) {
		window = window<<8 | uint32(text[at]|caseBit)
		var hinted uint
		if hintSlots[slotOf(window)] {
			hinted = patternsOfHint[window]
		}
		if text[at] == '@' {
			hinted |= patternsOfHint[0]
		}
		for hinted &^= which; hinted != 0; hinted &= hinted - 1 {
			if i := bits.TrailingZeros(hinted); patterns[i].fits == nil || patterns[i].fits(text, at) {
				which |= 1 << i
			}
		}
	}
	return which
}

const caseBit = 0x20

func slotOf(window uint32) uint32 { return window * 2654435761 >> 20 }

var hintSlots, patternsOfHint = indexHints()

// indexHints keeps the hint "@", which has no room for four letters, under 0.
func indexHints() (slots [1 << 12]bool, byHint map[uint32]uint) {
	byHint = map[uint32]uint{}
	for i := range patterns {
		for _, hint := range patterns[i].hints {
			var window uint32
			if hint != "@" {
				window = binary.BigEndian.Uint32([]byte(hint)) | caseBit*0x01010101
			}
			slots[slotOf(window)] = true
			byHint[window] |= 1 << i
		}
	}
	return slots, byHint
}

// reach is how far a name or a URL's credentials are followed from their hint.
const reach = 256

// followedBy asks that the hint's word be followed by one of the separators, quotes and blanks aside.
func followedBy(separators string) func(text string, at int) bool {
	return func(text string, at int) bool {
		rest := strings.TrimLeftFunc(text[at:min(len(text), at+reach)], isInName)
		rest = strings.TrimLeft(strings.TrimPrefix(rest, "&quot;"), "\\\"' \t")
		return rest != "" && strings.IndexByte(separators, rest[0]) >= 0
	}
}

func isInName(r rune) bool {
	return 'a' <= r|caseBit && r|caseBit <= 'z' || '0' <= r && r <= '9' || r == '_'
}

// ahead is as much of the text after a hint as a few words of a sentence take.
func ahead(text string, at int) string {
	return text[at:min(len(text), at+len("y provided: '")+longWord+1)]
}

// longWord is the length from which a word in a sentence may be a secret.
const longWord = 20

func isBeforeQuote(text string, at int) bool { return strings.ContainsAny(ahead(text, at), `"'`) }

func isBeforeLongWord(text string, at int) bool {
	for word := range strings.FieldsSeq(ahead(text, at)) {
		if len(word) >= longWord {
			return true
		}
	}
	return false
}

// wordBefore returns what lies between the last blank or quote and text[at].
func wordBefore(text string, at int) string {
	before := text[max(0, at-reach):at]
	return before[strings.LastIndexAny(before, " \t\r\n\"")+1:]
}

func isInFlag(text string, at int) bool { return strings.Contains(wordBefore(text, at), "-") }

func endsCredentials(text string, at int) bool {
	word := wordBefore(text, at)
	return len(word) == reach || strings.Contains(word, ":") && strings.Contains(word, "/")
}
