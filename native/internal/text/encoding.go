package text

import (
	"bytes"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
)

// sniffBytes is how much of an input's start decides its encoding.
const sniffBytes = 4096

const byteOrderMark = "\ufeff"

// IsUTF16 reports whether an input that starts with head is UTF-16.
func IsUTF16(head []byte) bool {
	_, ok := utf16Order(head)
	return ok
}

// utf16Order tells UTF-16 by its byte order mark or, since dumps are mostly
// ASCII, by zeros on one side of each pair of bytes.
func utf16Order(head []byte) (unicode.Endianness, bool) {
	switch {
	case bytes.HasPrefix(head, []byte("\xff\xfe")):
		return unicode.LittleEndian, true
	case bytes.HasPrefix(head, []byte("\xfe\xff")):
		return unicode.BigEndian, true
	}
	head = head[:min(len(head), sniffBytes)]
	if bytes.IndexByte(head, 0) < 0 {
		return unicode.BigEndian, false
	}
	var zeros [2]int
	for i, c := range head {
		if c == 0 {
			zeros[i%2]++
		}
	}
	many, few := max(zeros[0], zeros[1]), min(zeros[0], zeros[1])
	return unicode.Endianness(zeros[1] > zeros[0]), many >= len(head)/8 && few <= many/8
}

// Decode returns r, which starts with head, as UTF-8 if it is UTF-16, and as it
// is otherwise.
func Decode(r io.Reader, head []byte) io.Reader {
	if order, ok := utf16Order(head); ok {
		return unicode.UTF16(order, unicode.UseBOM).NewDecoder().Reader(r)
	}
	return r
}

// DecodeAs returns r as UTF-8, given its encoding.
func DecodeAs(r io.Reader, e encoding.Encoding) io.Reader {
	// EBCDIC's line end decodes as U+0085.
	lineEnds := runes.Map(func(c rune) rune {
		if c == '\u0085' {
			return '\n'
		}
		return c
	})
	return transform.NewReader(r, transform.Chain(unicode.BOMOverride(e.NewDecoder()), lineEnds))
}

// IsBinary reports whether head, the start of an input after [Decode], is too
// full of control codes to be text. A run of zeros counts once: a log that was
// rotated under its writer has such holes.
func IsBinary(head []byte) bool {
	head = head[:min(len(head), sniffBytes)]
	// Gradle's binary test results start with small numbers, and go on with whole traces.
	// Docker's raw stream starts with a small number too, and three zeros.
	if start := bytes.TrimPrefix(head, []byte{0}); len(start) > 0 && start[0] > 0 && start[0] < '\a' && !bytes.HasPrefix(start[1:], []byte{0, 0, 0}) {
		return true
	}
	controls, others := 0, 0
	for i, c := range head {
		switch {
		case c >= ' ', c >= '\a' && c <= '\r', c == escape:
			others++
		case c != 0 || i == 0 || head[i-1] != 0:
			controls++
		}
	}
	return controls > 2 && controls*32 > others
}

// Repair returns b as valid UTF-8. Modified UTF-8 is decoded, and any other
// stray byte is taken as Latin-1, with the additions that Windows made to it.
func Repair(b []byte) []byte {
	if utf8.Valid(b) {
		return b
	}
	out := make([]byte, 0, len(b)+len(b)/16)
	kept := 0
	for i := 0; i < len(b); {
		if b[i] < utf8.RuneSelf {
			i++
			continue
		}
		if _, size := utf8.DecodeRune(b[i:]); size > 1 {
			i += size
			continue
		}
		out = append(out, b[kept:i]...)
		if size := modifiedSize(b[i:]); size > 0 {
			out = append(out, ModifiedUTF8(b[i:i+size])...)
			i += size
		} else {
			out = utf8.AppendRune(out, charmap.Windows1252.DecodeByte(b[i]))
			i++
		}
		kept = i
	}
	return append(out, b[kept:]...)
}

// modifiedSize returns the length of the NUL or surrogate pair, in modified
// UTF-8, at the start of b, or 0.
func modifiedSize(b []byte) int {
	switch {
	case len(b) >= 2 && b[0] == 0xc0 && b[1] == 0x80:
		return 2
	case len(b) >= 6 && b[0] == 0xed && b[1]&0xf0 == 0xa0 && b[3] == 0xed && b[4]&0xf0 == 0xb0:
		return 6
	}
	return 0
}
