package text

import (
	"errors"
	"io"
	"strings"

	"github.com/triage/triage/native/internal/logrecord"
)

const (
	// maxLayers allows for an application's JSON log inside a container's, inside a shipper's.
	// JSON in a value other than the message may nest up to maxNesting.
	maxLayers  = 4
	maxNesting = 8
	// maxSpread is the size of the largest record over several lines. Larger JSON is
	// taken for a list of records, which are then read one by one.
	maxSpread = 1 << 20
	// dockerChunk is the size at which Docker cuts a line into several records.
	dockerChunk = 16 << 10
)

// A record is a JSON log record that was replaced by its text.
type record struct {
	json  string
	outer *record
	// found holds the dumps in values other than the message, as in "stack_trace".
	// Such a record is complete in itself, and its lines are kept from the readers.
	found []Found
}

// A layer takes one container off the lines of a block: it puts the text of each
// JSON record in its place, and restores line ends that were written as escapes.
// Records that hold a line each thereby join up into the text that was logged.
type layer struct {
	scanner *scanner
	// held is the end of the last block, where a record was not yet complete.
	held *block
	// skipIndent is 1 + the indent of a document that a format reads itself, while inside it.
	skipIndent int
}

// An unfolding is the work of a layer on one block.
type unfolding struct {
	*layer
	in  *block
	out blockBuilder
	// kept is the last line that out has taken care of.
	kept cursor
	last bool
	// allowance bounds the bytes that are parsed in vain, as each line of broken JSON may open more.
	allowance int
	// documentAt is where the next anchor of a JSON format is.
	documentAt int
	// records is room for the block's records.
	records []record
}

// unfold returns the block, a new one, or nil if all is held back. At the end of
// the input b is nil.
func (l *layer) unfold(b *block) *block {
	u := unfolding{layer: l, in: join(l.held, b), last: b == nil}
	l.held = nil
	if b = u.in; b == nil {
		return nil
	}
	if !u.last && len(b.text) < maxSpread && isDockerChunk(b.text[lastNewline(b.text[:len(b.text)-1])+1:]) {
		l.held = b
		return nil
	}
	u.kept, u.allowance = b.beforeFirst(), 8*len(b.text)
	triggers := [...]finder{{text: "{"}, {text: `\n`}, {text: "#012"}}
	for c := b.beforeFirst(); l.skipDocument(&c); {
		at := len(b.text)
		for i := range triggers {
			at = min(at, triggers[i].next(b.text, c.end))
		}
		if at == len(b.text) {
			break
		}
		c.moveTo(at)
		if c.origin().isRead() {
			continue
		}
		if !u.line(&c) {
			u.keepAbove(c)
			l.held = b.from(c)
			return u.out.block()
		}
	}
	if u.kept.index < 0 {
		b.isBare = true
		return b
	}
	u.out.addLines(u.kept, b.lines)
	return u.out.block()
}

// A finder remembers where a text next occurs.
type finder struct {
	text string
	at   int
}

func (f *finder) next(s string, from int) int {
	if f.at <= from {
		f.at = len(s)
		if i := strings.Index(s[from:], f.text); i >= 0 {
			f.at = from + i
		}
	}
	return f.at
}

// skipDocument moves c past a format's own document, and reports whether that ends in the block.
func (l *layer) skipDocument(c *cursor) bool {
	for l.skipIndent > 0 {
		if !c.forward() {
			return false
		}
		line := c.line()
		if indent := line[:min(l.skipIndent, len(line))]; skipBlanks(indent, 0) < len(indent) {
			l.skipIndent = 0
		}
	}
	return true
}

func (u *unfolding) keepAbove(c cursor) { u.out.addLines(u.kept, c.index) }

// line unfolds what starts on c's line, and moves c to where that ends. It reports
// false if it must see more of the input first.
func (u *unfolding) line(c *cursor) bool {
	const attempts = 4
	line := c.line()
	if isPartial(line) {
		return u.joinPartials(c)
	}
	for from, tried := 0, 0; tried < attempts && u.allowance > 0; tried++ {
		open := jsonStart(line, from)
		if open < 0 {
			break
		}
		if u.isDocument(*c, !strings.HasSuffix(strings.TrimRight(line, " \t,]"), "}")) {
			return true
		}
		text := c.text[c.start+open : min(len(c.text), max(c.end, c.start+open+maxSpread))]
		entries, size, err := u.scanner.splitter.Split(text, len(line)-open)
		if err == nil {
			u.replace(c, open, size, entries)
			return true
		}
		if errors.Is(err, io.ErrUnexpectedEOF) && c.start+open+len(text) == len(c.text) && len(text) < maxSpread && !u.last {
			return false
		}
		u.allowance -= size
		from = open + max(1, min(size, len(line)-open))
	}
	if lines, ok := unescape(line); ok {
		u.keepAbove(*c)
		u.out.add(lines, c.origin())
		u.kept = *c
	}
	return true
}

// jsonStart returns where an object starts in the line, or the list that it is the first item of, or -1.
func jsonStart(line string, from int) int {
	for at := from; ; at++ {
		i := strings.IndexByte(line[at:], '{')
		if i < 0 {
			return -1
		}
		at += i
		if next := skipBlanks(line, at+1); next < len(line) && line[next] != '"' {
			continue
		}
		before := strings.TrimRight(line[from:at], " ")
		if strings.HasSuffix(before, "[") && strings.HasSuffix(strings.TrimRight(line, " \t,"), "]") {
			return from + len(before) - 1
		}
		return at
	}
}

// isDocument reports whether a format reads the JSON at c itself. If that goes on
// over further lines, the first few tell, and the rest are passed over.
func (u *unfolding) isDocument(c cursor, spread bool) bool {
	const tellingLines = 16
	set, indent := u.scanner.set, skipBlanks(c.line(), 0)
	if u.documentAt < c.start {
		u.documentAt, _ = set.documentAnchors.next(c.text, c.start-1)
	}
	if !spread && u.documentAt > c.end {
		return false
	}
	for n := range tellingLines {
		line := c.line()
		for m := set.documentAnchors.all(c.withNewline(), 0); m != 0; m &= m - 1 {
			if at := set.formats[m.first()].Begins(line); at >= 0 && (n > 0 || at <= strings.IndexByte(line, '{')+1) {
				if spread {
					u.skipIndent = indent + 1
				}
				return true
			}
		}
		if !spread || !c.forward() || skipBlanks(c.line(), 0) <= indent {
			break
		}
	}
	return false
}

// replace puts the text of the entries in the place of their JSON, which starts at
// c.line()[open]. JSON that holds no text of a log stays as it is.
func (u *unfolding) replace(c *cursor, open, size int, entries []logrecord.Entry) {
	first, start := *c, c.start+open
	if start+size > c.end {
		c.moveTo(start + size - 1)
	}
	if isAboveFrames(*c) {
		return
	}
	if len(u.records) < len(entries) {
		u.records = make([]record, max(len(entries), min(c.lines-c.index, 256)))
	}
	records, isLog := u.records, false
	for i, e := range entries {
		records[i] = record{json: e.JSON, outer: first.origin().record, found: u.scanner.readEntry(e)}
		isLog = isLog || e.HasMessage || records[i].isRead()
	}
	if !isLog {
		return
	}
	u.keepAbove(first)
	u.records = records[len(entries):]
	u.kept, u.in.buffer = *c, nil // The records keep parts of the text.
	prefix, suffix := first.line()[:open], c.text[start+size:c.end]
	if prefix == "" || strings.Trim(prefix, " \t,[]}") == "" || strings.HasPrefix(strings.TrimSpace(prefix), `"`) {
		prefix = ""
	}
	at := first
	for i, e := range entries {
		if start+e.Offset > at.end {
			at.moveTo(start + e.Offset)
		}
		from := origin{at.lineNumber(), &records[i]}
		switch {
		case records[i].isRead():
			u.out.add(prefix+e.Message, from)
			for _, text := range e.Texts {
				u.out.add(text, from)
			}
		case e.HasMessage:
			u.out.add(prefix+e.Message, from)
			u.out.joinNext = isDockerChunk(e.JSON)
		default:
			u.out.add(e.JSON, origin{from.number, first.origin().record})
		}
	}
	if suffix != "" && strings.Trim(suffix, " \t,]") != "" {
		u.out.add(strings.TrimLeft(suffix, " \t,"), c.origin())
	}
}

// isAboveFrames reports whether JSON that ends on c's line is part of an exception's message.
func isAboveFrames(c cursor) bool {
	for c.forward() {
		if line := c.line(); line != "" {
			return line[0] != '{' && (strings.Contains(line, "\tat ") || strings.Contains(line, "   at ")) && !strings.Contains(line, `{"`)
		}
	}
	return false
}

func isDockerChunk(line string) bool {
	return len(line) > dockerChunk && strings.HasPrefix(line, `{"log":"`) &&
		strings.Contains(line, `","stream":`) && !strings.Contains(line, `\n","stream":`)
}

var (
	backslashEscapes = strings.NewReplacer(`\r\n`, "\n", `\n`, "\n", `\t`, "\t", `\"`, `"`)
	syslogEscapes    = strings.NewReplacer("#015#012", "\n", "#012", "\n", "#011", "\t")
)

// unescape restores a trace whose line ends a logger or syslog wrote as escapes.
func unescape(line string) (string, bool) {
	switch {
	case strings.Contains(line, `\n\tat `) || strings.Contains(line, `\n   at `):
		return backslashEscapes.Replace(line), true
	case strings.Contains(line, "#012#011") || strings.Contains(line, "#012   "):
		return syslogEscapes.Replace(line), true
	}
	return "", false
}
