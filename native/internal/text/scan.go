package text

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/logrecord"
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
	// LogLines, if set, finds the lines that are dumps by themselves.
	LogLines LineSearch
	// Defers says that the caller will run each [Found].Pending itself.
	Defers bool
}

// Found is a dump, an error, both, or an unread stack.
type Found struct {
	Dump *native.Dump
	Line int
	Err  error
	// Cut says that the input broke off, with an error, inside Dump.
	Cut bool
	// Unread says that the text at Line looks like a stack, and gave no dump.
	Unread bool
	// Pending is set only if the input Defers.
	Pending Pending
}

// Pending is the work on a dump that needs no more of the input, and so can be left to another core.
type Pending struct {
	// Fill, if set, adds that many Frames to the dump.
	Fill   func()
	Frames int
}

// A scanner is the state of one Scan.
type scanner struct {
	*source
	*memo
	set      *Set
	found    func(Found) error
	layers   [maxLayers]layer
	splitter logrecord.Splitter
	readings uint32
	// lines serves each reading in turn.
	lines Lines
	// nesting counts the containers around the text.
	nesting int
	// last is the latest reading that gave a dump, and what that threw.
	last struct {
		serial    uint32
		exception native.Exception
	}
	// lastUnread is the last line of a stack that gave no dump.
	lastUnread int
}

// A memo is what the scans of one input, and of the texts inside it, remember.
type memo struct {
	interned    map[string]string
	firstFrames map[firstFrame]int
	// scratch holds a pointer for each type that Scratch was asked for.
	scratch []any
}

// Scan calls found for each dump in the input, in order. It returns the error
// of found, or the one that ended the input early.
func (set *Set) Scan(in Input, found func(Found) error) error {
	return (&scanner{source: newSource(in), memo: new(memo), set: set, found: found}).scan()
}

// ReadText returns what is in a text that a container held.
func (set *Set) ReadText(text string) []Found {
	return (&scanner{memo: new(memo), set: set}).readText(text)
}

func (s *scanner) readText(text string) (all []Found) {
	inner := scanner{source: newSource(Input{Reader: strings.NewReader(text)}), memo: s.memo, set: s.set, nesting: s.nesting + 1}
	inner.found = func(f Found) error {
		all = append(all, f)
		return nil
	}
	_ = inner.scan() // Neither the reader nor the callback can fail.
	return all
}

func (s *scanner) scan() error {
	defer s.close()
	for i := range s.layers {
		s.layers[i].scanner = s
	}
	b := s.nextBlock()
	oldest, lines, size := b, 0, 0
	for ; b != nil; b = s.after(b) {
		for oldest != b && (lines-oldest.lines >= lookBackLines || size-len(oldest.text) >= lookBackBytes) {
			if err := s.reportUnread(oldest); err != nil {
				return err
			}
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
	for ; oldest != nil; oldest = oldest.next {
		if err := s.reportUnread(oldest); err != nil {
			return err
		}
	}
	if err := s.reportLongLines(s.number); err != nil {
		return err
	}
	return s.failed()
}

// after returns the block that follows b, or nil at the end of the input.
func (s *scanner) after(b *block) *block {
	if b.next == nil {
		b.next = s.nextBlock()
		if b.next != nil {
			b.next.prev = b
		}
	}
	return b.next
}

func (s *scanner) nextBlock() *block {
	b := s.unfolded(len(s.layers))
	if b != nil {
		s.setAside(b)
	}
	return b
}

// unfolded returns the next block that has passed that many layers, or nil at the end.
func (s *scanner) unfolded(layers int) *block {
	if layers == 0 {
		return s.read()
	}
	l := &s.layers[layers-1]
	for {
		in := s.unfolded(layers - 1)
		if in != nil && in.isBare && l.held == nil {
			return in
		}
		if out := l.unfold(in); out != nil || in == nil {
			return out
		}
	}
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
	sweep := s.set.anchors.newSweep()
	for c := b.beforeFirst(); b.claimed < b.lines; {
		for b.marks != nil && c.index+1 < b.lines && b.marks[c.index+1].owner != 0 {
			c.forward()
		}
		formats := sweep.nextLine(&c)
		if formats == 0 {
			break
		}
		if c.mark().owner != 0 {
			continue
		}
		if err := s.deliverAsides(b, c.index); err != nil {
			return err
		}
		if err := s.offer(c, formats&^c.mark().refused); err != nil {
			return err
		}
		if b.text != "" && c.mark().owner == 0 && countFrames(c.line()) > 0 {
			b.suspects = append(b.suspects, c)
		}
	}
	return s.deliverAsides(b, b.lines)
}

func (s *scanner) offer(c cursor, formats formatMask) error {
	for ; formats != 0; formats &= formats - 1 {
		at := s.begins(&s.set.formats[formats.first()], c.line())
		if at < 0 {
			continue
		}
		if taken, err := s.readWith(s.newLines(formats&-formats, c, min(at, len(c.line())))); taken || err != nil {
			return err
		}
	}
	return nil
}

// readWith runs one reading, and reports whether it keeps its lines.
func (s *scanner) readWith(in *Lines) (taken bool, err error) {
	defer in.finish()
	dump, err := in.format.Read(in)
	switch {
	case in.tooLong:
		dump, err = nil, fmt.Errorf("the %s dump is longer than %d lines or %d MiB, the limit", in.format.Name, MaxDumpLines, MaxDumpBytes>>20)
	case dump == nil && err == nil && len(in.also) == 0 && !in.ignored:
		in.release()
		return false, nil
	case in.format.Name == native.FormatScript && len(in.also) == 0:
		// A user's reader that fails must not cost the dump that another format finds here.
		in.release()
		return false, s.deliver(in, nil, err)
	}
	return true, s.deliver(in, dump, err)
}

// begins remembers the answers of a format that is given away by its frames, as those recur.
func (m *memo) begins(f *Format, line string) int {
	if f.Heads == nil || len(line) > longestInterned {
		return f.Begins(line)
	}
	at, ok := m.firstFrames[firstFrame{f, line}]
	if ok {
		return at
	}
	at = f.Begins(line)
	if at >= 0 {
		if n := len(m.firstFrames); n == 0 || n == maxInterned {
			m.firstFrames = map[firstFrame]int{}
		}
		m.firstFrames[firstFrame{f, strings.Clone(line)}] = at
	}
	return at
}

type firstFrame struct {
	format *Format
	line   string
}

// deliver completes and passes on what a reading gave.
func (s *scanner) deliver(in *Lines, dump *native.Dump, err error) error {
	f := Found{Dump: dump, Line: in.top.lineNumber(), Err: err, Cut: in.eof && s.failed() != nil, Pending: in.pending}
	for i := 0; ; i++ {
		if d := f.Dump; d != nil {
			d.Line, d.Format = cmp.Or(d.Line, f.Line), cmp.Or(d.Format, in.format.Name)
			s.addContext(d, in.top, &in.prefix)
			if len(d.Walks) > 0 {
				s.last.serial, s.last.exception = in.serial, d.Walks[0].Exception
			}
		}
		if f.Dump != nil || f.Err != nil {
			if err := s.found(f); err != nil {
				return err
			}
		}
		if i == len(in.also) || in.tooLong {
			return nil
		}
		f.Dump, f.Err, f.Pending = in.also[i], nil, Pending{}
	}
}
