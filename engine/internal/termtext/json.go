package termtext

import (
	"fmt"
	"unicode/utf8"
)

// DefuseJSON returns JSON text of the same value in which nothing acts on a
// terminal or a CI runner. JSON itself escapes only the first 32 controls.
// The result is data itself where there is nothing to change.
func DefuseJSON(data []byte) []byte {
	var out []byte
	copied := 0
	for i := 0; i < len(data); {
		r, size := rune(data[i]), 1
		if r >= utf8.RuneSelf {
			r, size = utf8.DecodeRune(data[i:])
		}
		if r >= 0x7f && isInvisible(r) || r == '#' && i > 0 && data[i-1] == '#' {
			out = fmt.Appendf(append(out, data[copied:i]...), `\u%04x`, r)
			copied = i + size
		}
		i += size
	}
	if out == nil {
		return data
	}
	return append(out, data[copied:]...)
}
