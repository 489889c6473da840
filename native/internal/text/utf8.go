package text

import (
	"unicode/utf16"
	"unicode/utf8"
)

// ModifiedUTF8 decodes the JVM's form of UTF-8, in which NUL takes two bytes
// and a character beyond U+FFFF is two three-byte surrogates. Plain UTF-8
// passes through, and what is neither becomes U+FFFD.
func ModifiedUTF8(b []byte) string {
	if utf8.Valid(b) {
		return string(b)
	}
	out := make([]byte, 0, len(b))
	for len(b) > 0 {
		r, size := utf8.DecodeRune(b)
		if first, ok := surrogate(b); ok {
			size = 3
			if second, ok := surrogate(b[3:]); ok {
				r = utf16.DecodeRune(first, second)
				if r != utf8.RuneError {
					size = 6
				}
			}
		} else if len(b) >= 2 && b[0] == 0xC0 && b[1] == 0x80 {
			r, size = 0, 2
		}
		out = utf8.AppendRune(out, r)
		b = b[size:]
	}
	return string(out)
}

func surrogate(b []byte) (rune, bool) {
	if len(b) < 3 || b[0] != 0xED || b[1]&0xE0 != 0xA0 || b[2]&0xC0 != 0x80 {
		return 0, false
	}
	return 0xD000 | rune(b[1]&0x3F)<<6 | rune(b[2]&0x3F), true
}
