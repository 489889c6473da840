package text

import (
	"bytes"
	"strings"
	"unsafe"
)

const escape = 0x1b

// softBreak stands, while a block is cleaned, for a line end that editors do
// not count: a progress bar's carriage return.
const softBreak = '\r'

// clean turns raw, which is whole lines after one newline, into a block. Each
// step first looks for its trigger in all the lines at once, which is all that
// most blocks need. It overwrites raw.
func (s *source) clean(raw []byte) *block {
	raw = dropZeros(raw)
	raw = s.unifyLineEnds(raw)
	raw = Repair(raw)
	raw = dropEscapes(raw)
	raw = dropInvisibles(raw)

	b := &block{number: s.number, lines: bytes.Count(raw, newline) - 1}
	s.number += b.lines
	if bytes.IndexByte(raw, softBreak) >= 0 {
		b.splitAtSoftBreaks(raw)
	}
	if &raw[0] == &s.pooled[0] && len(raw) > blockSize/2 {
		// Nothing writes to the buffer again until recycle. With a copy, a large log takes
		// a quarter longer and six times the memory.
		b.text, b.buffer = unsafe.String(&raw[0], len(raw)), s.pooled
		s.pooled = readBuffers.Get().(*[blockSize]byte)
	} else {
		b.text = string(raw)
	}
	return b
}

func (b *block) splitAtSoftBreaks(raw []byte) {
	number := b.number
	for i := 1; i < len(raw); i++ {
		switch raw[i] {
		case '\n':
			b.origins = append(b.origins, origin{number: number})
			number++
		case softBreak:
			b.origins = append(b.origins, origin{number: number})
			raw[i] = '\n'
		}
	}
	b.lines = len(b.origins)
}

var newline = []byte{'\n'}

// rewrite edits b in place wherever the trigger byte occurs. Given b from there
// on, edit returns how many bytes to drop, and a replacement that is no longer.
func rewrite(b []byte, trigger byte, edit func(rest []byte) (int, string)) []byte {
	next := bytes.IndexByte(b, trigger)
	if next < 0 {
		return b
	}
	out, rest := b[:next], b[next:]
	for len(rest) > 0 {
		drop, put := edit(rest)
		out, rest = append(out, put...), rest[drop:]
		next = bytes.IndexByte(rest, trigger)
		if next < 0 {
			next = len(rest)
		}
		out, rest = append(out, rest[:next]...), rest[next:]
	}
	return out
}

func run(b []byte, c byte) int {
	n := 0
	for n < len(b) && b[n] == c {
		n++
	}
	return n
}

// dropZeros closes the holes that rotation leaves in a log. It also makes sense
// of UTF-16 that PowerShell appended to other text.
func dropZeros(b []byte) []byte {
	return rewrite(b, 0, func(rest []byte) (int, string) { return run(rest, 0), "" })
}

func (s *source) unifyLineEnds(b []byte) []byte {
	bare := "\n"
	if s.hasLineFeeds {
		bare = string(softBreak)
	}
	return rewrite(b, '\r', func(rest []byte) (int, string) {
		n := run(rest, '\r')
		switch {
		case n == len(rest):
			return n, strings.Repeat("\n", n)
		case rest[n] == '\n':
			return n, ""
		}
		return n, strings.Repeat(bare, n)
	})
}

// dropInvisibles removes the byte order marks of files that were joined, and
// turns the no-break spaces of text copied from a web page back into an indent.
func dropInvisibles(b []byte) []byte {
	const noBreakSpace = "\u00a0"
	b = rewrite(b, byteOrderMark[0], func(rest []byte) (int, string) {
		if bytes.HasPrefix(rest, []byte(byteOrderMark)) {
			return len(byteOrderMark), ""
		}
		return 1, byteOrderMark[:1]
	})
	// U+2000 to U+200A are spaces of various widths.
	b = rewrite(b, 0xe2, func(rest []byte) (int, string) {
		if len(rest) >= 3 && rest[1] == 0x80 && rest[2] <= 0x8a {
			return 3, " "
		}
		return 1, "\xe2"
	})
	return rewrite(b, noBreakSpace[0], func(rest []byte) (int, string) {
		if bytes.HasPrefix(rest, []byte(noBreakSpace)) {
			return len(noBreakSpace), " "
		}
		return 1, noBreakSpace[:1]
	})
}

// WithoutColours returns a copy of b with no terminal escape sequences.
func WithoutColours(b []byte) []byte { return dropEscapes(bytes.Clone(b)) }

func dropEscapes(b []byte) []byte {
	return rewrite(b, escape, func(rest []byte) (int, string) { return escapeSize(rest), "" })
}

// escapeSize returns the length of the terminal escape sequence at the start of
// b. It never takes in a line end.
func escapeSize(b []byte) int {
	// Jenkins hides its annotations in concealed text.
	const jenkinsNote = "\x1b[8mha:"
	switch {
	case bytes.HasPrefix(b, []byte(jenkinsNote)):
		return skipRange(b, len(jenkinsNote), '!', '~')
	case bytes.HasPrefix(b, []byte("\x1b]")):
		end := skipRange(b, 2, ' ', 0xff)
		if end < len(b) && b[end] == '\a' {
			end++
		}
		return end
	}
	end := skipRange(b, 1, ' ', '/')
	if bytes.HasPrefix(b, []byte("\x1b[")) {
		end = skipRange(b, 2, ' ', '?')
	}
	if end < len(b) && b[end] >= '0' && b[end] <= '~' {
		end++
	}
	return end
}

func skipRange(b []byte, at int, low, high byte) int {
	for at < len(b) && b[at] >= low && b[at] <= high {
		at++
	}
	return at
}
