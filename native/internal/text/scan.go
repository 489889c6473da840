package text

import (
	"fmt"
	"io"
	"strings"

	"github.com/triage/triage/native"
)

// How much text above the line in hand is kept for [Lines.Before].
const (
	lookBackLines = 1000
	lookBackBytes = 4 << 20
)

// An Input is text in UTF-8 or any other superset of ASCII.
type Input struct {
	io.Reader
	// Paused is set for a live stream. It waits briefly for more to read, and
	// reports whether none came.
	Paused func() bool
}

// Found is a dump, an error, or both.
type Found struct {
	Dump *native.Dump
	Line int
	Err  error
	// Cut says that the input broke off, with an error, inside Dump.
	Cut bool
}

// A scanner is the state of one Scan.
type scanner struct {
	*source
	found    func(Found) error
	readings uint32
	interned map[string]string
}

// Scan calls found for each dump in the input, in order. It returns the error
// of found, or the one that ended the input early.
func (set *Set) Scan(in Input, found func(Found) error) error {
	s := &scanner{source: newSource(in, set), found: found}
	defer s.close()
	b := s.read()
	oldest, lines, size := b, 0, 0
	for ; b != nil; b = s.after(b) {
		for oldest != b && (lines-oldest.lines >= lookBackLines || size-len(oldest.text) >= lookBackBytes) {
			lines, size = lines-oldest.lines, size-len(oldest.text)
			oldest.recycle()
			oldest = oldest.next
			oldest.prev = nil
		}
		if err := s.search(b); err != nil {
			return err
		}
		lines, size = lines+b.lines, size+len(b.text)
	}
	if err := s.reportLongLines(s.number); err != nil {
		return err
	}
	return s.failed()
}

// reportLongLines reports those up to the given line.
func (s *scanner) reportLongLines(upTo int) error {
	for ; len(s.longLines) > 0 && s.longLines[0] <= upTo; s.longLines = s.longLines[1:] {
		if err := s.found(Found{Line: s.longLines[0], Err: errLongLine}); err != nil {
			return err
		}
	}
	return nil
}

// search offers each unclaimed line that holds an anchor to its formats.
func (s *scanner) search(b *block) error {
	if err := s.reportLongLines(b.number); err != nil {
		return err
	}
	for c := b.beforeFirst(); b.claimed < b.lines; {
		for b.marks != nil && c.index+1 < b.lines && b.marks[c.index+1].owner != 0 {
			c.forward()
		}
		at, formats := s.set.anchors.next(b.text, c.end)
		if formats == 0 {
			break
		}
		c.start = c.end + lastNewline(b.text[c.end:at+1]) + 1
		c.index += strings.Count(b.text[c.end:c.start], "\n")
		c.end = c.start + strings.IndexByte(b.text[c.start:], '\n')
		if m := c.mark(); m.owner == 0 {
			formats |= s.set.anchors.all(b.text[:c.end], at+1)
			if err := s.offer(c, formats&^m.refused); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *scanner) offer(c cursor, formats formatMask) error {
	for ; formats != 0; formats &= formats - 1 {
		format := &s.set.formats[formats.first()]
		at := format.Begins(c.line())
		if at < 0 {
			continue
		}
		in := s.newLines(formats&-formats, c, min(at, len(c.line())))
		dump, err := format.Read(in)
		switch {
		case in.tooLong:
			dump, err = nil, fmt.Errorf("the %s dump is longer than %d lines or %d MiB, the limit", format.Name, MaxDumpLines, MaxDumpBytes>>20)
		case dump == nil && err == nil:
			in.release()
			continue
		}
		f := Found{Dump: dump, Line: in.top.lineNumber(), Err: err, Cut: in.eof && s.failed() != nil}
		if dump != nil {
			if dump.Line == 0 {
				dump.Line = f.Line
			}
			if dump.Format == "" {
				dump.Format = format.Name
			}
		}
		if err := s.found(f); err != nil {
			return err
		}
		return s.reread(in)
	}
	return nil
}
