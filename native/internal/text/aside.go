package text

import (
	"iter"
	"slices"
	"strings"

	"github.com/triage/triage/native"
)

// A LineSearch finds the lines that match any of some patterns, in a text that starts and ends with a
// newline. It yields the offset of the one before each, in order, with the number of each pattern that it matches.
type LineSearch func(text string) iter.Seq2[int, int]

// An aside is a dump that no format finds, and that is delivered when the scan
// reaches its line: one from a JSON record's values, or a line that a rule matched.
type aside struct {
	at cursor
	Found
}

// The owners of lines that are not those of one reading.
const (
	// preclaimed is for the lines of a record that has been read.
	preclaimed = ^uint32(0) - iota
	// quoted is for those of a format that Quotes.
	quoted
)

// setAside finds a new block's asides.
func (s *scanner) setAside(b *block) {
	var last *record
	for c := b.beforeFirst(); b.origins != nil && c.forward(); {
		r := c.origin().record
		if r.isRead() {
			c.claim(preclaimed)
			for i := 0; r != last && i < len(r.found); i++ {
				b.asides = append(b.asides, aside{c, r.found[i]})
			}
		}
		last = r
	}
	if s.LogLines != nil {
		s.findLogLines(b)
		slices.SortStableFunc(b.asides, func(x, y aside) int { return x.at.index - y.at.index })
	}
}

// findLogLines makes a dump of each line that a pattern matches. A JSON record's lines
// are its decoded text. A pattern that matches none of them is tried on the JSON too.
func (s *scanner) findLogLines(b *block) {
	matched := map[*record][]int{}
	c := b.beforeFirst()
	for at, pattern := range s.LogLines(b.text) {
		if at+1 > c.end {
			c.moveTo(at) // the newline before it
			b.asides = append(b.asides, logLine(c, strings.Clone(c.line())))
		}
		if r := c.origin().record; r != nil {
			matched[r] = append(matched[r], pattern)
		}
	}
	var last *record
	for c := b.beforeFirst(); b.origins != nil && c.forward(); last = c.origin().record {
		r := c.origin().record
		if r == nil || r == last {
			continue
		}
		line := strings.ReplaceAll(r.json, "\n", " ")
		for _, pattern := range s.LogLines("\n" + line + "\n") {
			if !slices.Contains(matched[r], pattern) {
				b.asides = append(b.asides, logLine(c, strings.Clone(line)))
				break
			}
		}
	}
}

func logLine(c cursor, line string) aside {
	return aside{c, Found{Dump: &native.Dump{Format: native.FormatLogLine, Message: line}}}
}

// repeatsTraceAbove knows the JSON that a text layout prints directly below a trace, with the exception in it again.
func (s *scanner) repeatsTraceAbove(a aside) bool {
	above := a.at
	return a.Dump != nil && len(a.Dump.Walks) == 1 && above.backward() && above.mark().owner == s.last.serial &&
		s.last.exception == a.Dump.Walks[0].Exception && s.last.exception.Type != ""
}

// deliverAsides delivers those of the block above the line with that index.
func (s *scanner) deliverAsides(b *block, index int) error {
	for ; len(b.asides) > 0 && b.asides[0].at.index < index; b.asides = b.asides[1:] {
		a := b.asides[0]
		if a.at.mark().owner == quoted || s.repeatsTraceAbove(a) {
			continue
		}
		a.Line = a.at.lineNumber()
		if a.Dump != nil {
			a.Dump.Line = a.Line
			s.addContext(a.Dump, a.at, &prefix{})
		}
		if err := s.found(a.Found); err != nil {
			return err
		}
	}
	return nil
}
