package text

import (
	"io"
	"strings"

	"github.com/triage/triage/native"
)

// The size of the largest dump. A larger one is refused.
const (
	MaxDumpLines = 10_000_000
	MaxDumpBytes = 1 << 30
)

const (
	defaultGap = 50
	// maxHidden is how many lines of other dumps in a row end a dump.
	maxHidden = 2000
	// maxInterned bounds the table behind Intern, which starts afresh when full.
	maxInterned     = 1 << 14
	longestInterned = 256
)

// Lines is a reader's view of the input, from the line that its format accepted.
type Lines struct {
	scanner *scanner
	format  *Format
	// formatBit is format as a mask.
	formatBit formatMask
	serial    uint32
	prefix    prefix
	writers

	// first is the line that was accepted, and top the dump's first.
	first, top cursor
	at         line
	// above holds the lines that Before has looked at, and lookedAt the last of them.
	above    []line
	lookedAt cursor

	gap, unclaimed int
	lines, bytes   int
	back, eof      bool
	tooLong        bool

	also    []*native.Dump
	ignored bool
	pending Pending
}

// A line is one line as a reader sees it.
type line struct {
	cursor
	content string
	writer  writer
}

func (s *scanner) newLines(bit formatMask, c cursor, prefixLen int) *Lines {
	s.readings++
	format := &s.set.formats[bit.first()]
	in := &s.lines
	in.scanner, in.format, in.formatBit, in.serial = s, format, bit, s.readings
	in.first, in.top, in.lookedAt, in.gap = c, c, c, defaultGap
	if format.Quotes {
		in.serial = quoted
	}
	in.prefix = learnPrefix(c.line()[:prefixLen], format.Heads != nil)
	in.at = in.view(c)
	in.at.content = c.line()[in.prefix.width:]
	in.own = in.at.writer
	in.Claim()
	return in
}

// finish makes in ready for the next reading. A cursor that was left would keep all later blocks alive.
func (in *Lines) finish() {
	clear(in.above)
	*in = Lines{above: in.above[:0]}
}

func (in *Lines) view(c cursor) line {
	if !in.format.Copies {
		c.buffer = nil
	}
	content, w := in.prefix.strip(c.line())
	return line{c, content, w}
}

// advance moves c to the next line, and reports whether there is one yet.
func (in *Lines) advance(c *cursor) bool {
	for !c.forward() {
		if c.next == nil && in.format.Burst && in.scanner.paused() {
			return false
		}
		b := in.scanner.after(c.block)
		if b == nil {
			return false
		}
		*c = b.beforeFirst()
	}
	return true
}

// Next moves to the next line that may be part of the dump. It is false at the
// end of the input, or once a gap's worth of lines in a row went unclaimed.
func (in *Lines) Next() bool {
	if in.back {
		in.back = false
		return true
	}
	if in.unclaimed >= in.gap || in.eof || in.tooLong {
		return false
	}
	c := in.at.cursor
	for range maxHidden {
		if !in.advance(&c) {
			in.eof = in.scanner.err != nil
			break
		}
		if c.mark().owner != 0 {
			continue
		}
		l := in.view(c)
		if l.writer != in.own && in.isRival(l) {
			continue
		}
		if in.isChatter(l) {
			in.unclaimed++
			if in.unclaimed >= in.gap {
				return false
			}
			continue
		}
		// Nobody needs a block of a huge dump again once all of it is claimed, so
		// the dump is not held twice. The first block stays for the lines above.
		if b := in.at.block; b != c.block && b != in.first.block && b.claimed == b.lines && len(b.asides) == 0 && in.bytes > lookBackBytes {
			b.text, b.marks = "", nil
		}
		in.at = l
		in.unclaimed++
		in.lines, in.bytes = in.lines+1, in.bytes+c.end-c.start
		in.tooLong = in.lines > MaxDumpLines || in.bytes > MaxDumpBytes
		return true
	}
	in.unclaimed = in.gap
	return false
}

// Text is the current line: valid UTF-8, with no line end, colour codes or log
// prefix. A part of it pins a large buffer, so keep one only through Intern.
func (in *Lines) Text() string { return in.at.content }

// Number is the current line's number, from 1.
func (in *Lines) Number() int { return in.at.lineNumber() }

// Claim makes the current line part of the dump. The lines that are not claimed
// are offered to the formats afterwards, so stopping one line late is free.
func (in *Lines) Claim() {
	in.claim(in.at)
	in.unclaimed = 0
}

// ClaimWhile claims the following lines for as long as accept takes them, at a
// fraction of the cost of Next and Claim. It is only a short cut: it may stop at
// any line, and Next goes on from there. accept must not use in, except to Intern.
func (in *Lines) ClaimWhile(accept func(text string) bool) {
	c := in.at.cursor
	if len(in.prefix.fields) > 0 || in.back || in.eof || in.tooLong || c.marks == nil {
		return
	}
	for next := c; next.forward() && c.marks[next.index].owner == 0 && accept(trimBlanks(next.line(), in.prefix.pad)); c = next {
		c.marks[next.index].owner = in.serial
	}
	if taken := c.index - in.at.index; taken > 0 {
		c.claimed += taken
		in.lines, in.bytes = in.lines+taken, in.bytes+c.end-in.at.end-taken
		in.at, in.unclaimed = in.view(c), 0
	}
}

func (in *Lines) claim(l line) {
	l.claim(in.serial)
	if l.writer == in.own {
		in.ownLines++
	} else if strings.TrimSpace(l.content) != "" {
		in.mixed = true
	}
}

// release takes back the claims of a reading that found no dump.
func (in *Lines) release() {
	for c := in.top; ; c = c.next.beforeFirst() {
		end := len(c.marks)
		if c.block == in.at.block {
			end = min(end, in.at.index+1)
		}
		for i := max(c.index, 0); i < end; i++ {
			if m := &c.marks[i]; m.owner == in.serial {
				m.owner, m.refused = 0, m.refused|in.formatBit
				c.claimed--
			}
		}
		if c.block == in.at.block {
			return
		}
	}
}

// Also adds a dump to what Read returns, for a reading that gives several.
func (in *Lines) Also(d *native.Dump) { in.also = append(in.also, d) }

// Defer sees to it that p is done before anyone looks at the frames of the dump that Read returns.
func (in *Lines) Defer(p Pending) {
	if in.scanner.Defers {
		in.pending = p
	} else {
		p.Fill()
	}
}

// Ignore keeps the claimed lines from other formats, even if they give no dump.
func (in *Lines) Ignore() { in.ignored = true }

// ReadText returns what is in a text that the dump held, such as a decoded string.
func (in *Lines) ReadText(text string) []Found {
	if in.scanner.nesting >= maxNesting {
		return nil
	}
	return in.scanner.readText(text)
}

// AlsoRead adds the dumps in what is left of a line that holds several.
func (in *Lines) AlsoRead(text string) {
	for _, f := range in.ReadText(text) {
		if f.Dump != nil {
			f.Dump.Line = in.Number()
			in.Also(f.Dump)
		}
	}
}

// Back makes the next Next yield the current line again.
func (in *Lines) Back() { in.back = !in.eof }

// SetGap sets how many unclaimed lines in a row end the dump.
func (in *Lines) SetGap(n int) { in.gap = n }

// AtEOF reports whether Next has met the end of the input.
func (in *Lines) AtEOF() bool { return in.eof }

// Foreign reports whether the current line would begin a dump of another format.
func (in *Lines) Foreign() bool {
	set := in.scanner.set
	begun := in.begun(in.at)
	for i := range set.formats {
		switch f := &set.formats[i]; {
		case f.Name == in.format.Name:
		case f.Heads != nil:
			if f.Heads(in.at.content) && in.soonBegins(f) {
				return true
			}
		case begun&(1<<i) != 0:
			return true
		}
	}
	return false
}

// begun returns the formats that would accept the line.
func (in *Lines) begun(l line) (begun formatMask) {
	set := in.scanner.set
	for m := set.anchors.all(l.withNewline(), 0); m != 0; m &= m - 1 {
		if set.formats[m.first()].Begins(l.line()) >= 0 {
			begun |= m & -m
		}
	}
	return begun
}

// soonBegins reports whether one of the next few lines gives away a dump of the format.
func (in *Lines) soonBegins(f *Format) bool {
	const reach = 4
	c := in.at.cursor
	for i := 0; i < reach && in.advance(&c); i++ {
		if f.Begins(c.line()) >= 0 {
			return true
		}
	}
	return false
}

// Intern returns a copy of s that may be kept. Equal strings often share one.
func (in *Lines) Intern(s string) string { return in.scanner.intern(s) }

func (m *memo) intern(s string) string {
	if len(s) > longestInterned || s == "" {
		return strings.Clone(s)
	}
	kept, ok := m.interned[s]
	if !ok {
		if n := len(m.interned); n == 0 || n == maxInterned {
			m.interned = map[string]string{}
		}
		kept = strings.Clone(s)
		m.interned[kept] = kept
	}
	return kept
}

// Scratch returns the one T that all readings of the input share, such as a cache.
func Scratch[T any](in *Lines) *T {
	for _, kept := range in.scanner.scratch {
		if own, ok := kept.(*T); ok {
			return own
		}
	}
	own := new(T)
	in.scanner.scratch = append(in.scanner.scratch, own)
	return own
}

// Rest returns the lines from the current one on. One Read gives at most one
// line, and claims it, so a JSON decoder takes no more than its document.
func (in *Lines) Rest() io.Reader { return &rest{in: in, text: in.Text()} }

type rest struct {
	in   *Lines
	text string
	// sent says that all of the current line has been read, with its newline.
	sent bool
}

func (r *rest) Read(p []byte) (int, error) {
	if r.sent {
		if !r.in.Next() {
			return 0, io.EOF
		}
		r.text, r.sent = r.in.Text(), false
	}
	r.in.Claim()
	n := copy(p, r.text)
	r.text = r.text[n:]
	if n < len(p) {
		p[n], r.sent = '\n', true
		n++
	}
	return n, nil
}
