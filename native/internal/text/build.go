package text

import (
	"bytes"
	"slices"
	"strings"
)

// An origin says where a line came from, in a block whose lines are not the input's own.
type origin struct {
	number int
	// record is the JSON record that held the line, if any.
	record *record
}

func (o origin) isRead() bool { return o.record.isRead() }

// A blockBuilder makes a block out of the lines of others and of decoded text.
type blockBuilder struct {
	text    []byte
	origins []origin
	// joinNext says that the next text continues the last line.
	joinNext bool
}

func (w *blockBuilder) start(size int) {
	if w.text == nil {
		w.text = append(make([]byte, 0, 1+size), '\n')
	}
}

// addLines adds the lines of a block that are below c and above the given index.
func (w *blockBuilder) addLines(c cursor, end int) {
	w.start(len(c.text))
	if w.origins == nil {
		w.origins = make([]origin, 0, c.lines)
	}
	from := c.end + 1
	for c.index+1 < end && c.forward() {
		w.origins, w.joinNext = append(w.origins, c.origin()), false
	}
	w.text = append(w.text, c.text[from:c.end+1]...)
}

// add cleans decoded text, and adds its lines.
func (w *blockBuilder) add(text string, from origin) {
	w.start(0)
	at := len(w.text)
	w.text = append(w.text, text...)
	added := bytes.TrimSuffix(cleanDecoded(w.text[at:]), newline)
	lines := 1 + bytes.Count(added, newline)
	if w.joinNext {
		at, lines, w.joinNext = at-1, lines-1, false
	}
	w.text = append(append(w.text[:at], added...), '\n')
	for range lines {
		w.origins = append(w.origins, from)
	}
}

// cleanDecoded does in place what [source.clean] does for the input itself.
func cleanDecoded(b []byte) []byte {
	if !slices.ContainsFunc(b, func(c byte) bool { return c-' ' > '~'-' ' && c != '\n' && c != '\t' }) {
		return b
	}
	b = rewrite(dropZeros(b), '\r', func(rest []byte) (int, string) {
		if n := run(rest, '\r'); n == len(rest) || rest[n] == '\n' {
			return n, ""
		}
		return 1, "\n"
	})
	return dropInvisibles(dropEscapes(b))
}

// block returns nil if there are no lines.
func (w *blockBuilder) block() *block {
	if len(w.origins) == 0 {
		return nil
	}
	return &block{text: string(w.text), lines: len(w.origins), number: w.origins[0].number, origins: w.origins}
}

// from returns a block of c's line and those below it.
func (b *block) from(c cursor) *block {
	rest := &block{text: strings.Clone(b.text[c.start-1:]), lines: b.lines - c.index, number: c.lineNumber()}
	if b.origins != nil {
		rest.origins = b.origins[c.index:]
	}
	return rest
}

// join returns a block of the lines of both, either of which may be nil.
func join(a, b *block) *block {
	switch {
	case a == nil:
		return b
	case b == nil:
		return a
	case a.origins == nil && b.origins == nil:
		return &block{text: a.text + b.text[1:], lines: a.lines + b.lines, number: a.number}
	}
	var w blockBuilder
	w.addLines(a.beforeFirst(), a.lines)
	w.addLines(b.beforeFirst(), b.lines)
	return w.block()
}
