package testresult

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"sync"

	"github.com/triage/triage/native/internal/text"
)

// maxText is the most bytes in one tag, or in the text of one element. The decoder holds each whole.
const maxText = 256 << 20

var errLongText = fmt.Errorf("the text of one XML element is longer than %d MiB, the limit; the rest of the file was not read", maxText>>20)

// A legible reader drops what XML forbids and runners write all the same: colour codes,
// control characters and stray bytes. The decoder reads single bytes from it, so it knows the line.
type legible struct {
	r    *bufio.Reader
	rest []byte
	// err is why there is no more: io.EOF, or what went wrong.
	err  error
	line int
	// tokenSize counts the bytes since the decoder last gave a token.
	tokenSize int
}

func (l *legible) ReadByte() (byte, error) {
	for len(l.rest) == 0 {
		if l.err != nil {
			return 0, l.err
		}
		l.fill()
	}
	c := l.rest[0]
	l.rest = l.rest[1:]
	if c == '\n' {
		l.line++
	}
	return c, nil
}

// Read is there for the decoder's signature, which uses ReadByte.
func (l *legible) Read(p []byte) (n int, err error) {
	if len(p) == 0 {
		return 0, nil
	}
	if p[0], err = l.ReadByte(); err != nil {
		return 0, err
	}
	return 1, nil
}

// fill reads up to the next '>', which is inside no character, reference or colour code.
func (l *legible) fill() {
	piece, err := l.r.ReadSlice('>')
	if errors.Is(err, bufio.ErrBufferFull) {
		piece = bytes.Clone(piece)
	}
	for errors.Is(err, bufio.ErrBufferFull) && len(piece) <= maxText {
		var more []byte
		more, err = l.r.ReadSlice('>')
		piece = append(piece, more...)
	}
	l.tokenSize += len(piece)
	if l.tokenSize > maxText {
		l.err = errLongText
		return
	}
	l.rest, l.err = withoutControls(piece), err
}

var controlReference = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`&#(?:x0*1?[0-9a-fA-F]|0*[12]?\d|0*3[01]|x[fF]{3}[eEfF]);`)
})

func withoutControls(b []byte) []byte {
	if bytes.Contains(b, []byte("&#")) {
		b = controlReference().ReplaceAllFunc(b, func(reference []byte) []byte {
			digits, isHex := bytes.CutPrefix(reference[len("&#"):len(reference)-1], []byte("x"))
			base := 10
			if isHex {
				base = 16
			}
			c, _ := strconv.ParseInt(string(digits), base, 32) // The pattern lets only numbers through.
			if !isForbidden(rune(c)) {
				return reference
			}
			return []byte(string(rune(c)))
		})
	}
	b = text.Repair(b)
	if !bytes.ContainsFunc(b, isForbidden) {
		return b
	}
	return bytes.Map(func(r rune) rune {
		if isForbidden(r) {
			return -1
		}
		return r
	}, text.WithoutColours(b))
}

func isForbidden(r rune) bool {
	return r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xfffe || r == 0xffff
}
