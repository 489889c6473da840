package text

import (
	"slices"
	"strings"
)

// A writer identifies who wrote a line. It is a hash of the line's prefix, less
// its times and log levels, and so covers whatever thread id or name is there.
type writer uint64

// noWriter is the writer of a line with no prefix.
const noWriter writer = 0

const (
	// rivalReach is how many lines up and down are searched for signs of interleaving.
	rivalReach = 200
	maxRivals  = 1000
)

// writers tells a dump's own lines from those of a rival: another thread that is
// writing a dump of the same kind at the same time.
//
// A different prefix alone proves nothing, since prefixes also hold counters. A
// rival must have been seen to start a dump of its own.
type writers struct {
	own    writer
	rivals []writer
	// ownLines counts the claimed lines that own wrote.
	ownLines int
	// mixed says that the dump's own lines differ in writer, so writers mean nothing here.
	mixed       bool
	lookedAbove bool
}

// isRival reports whether l, whose writer is not the dump's own, is to be hidden.
func (in *Lines) isRival(l line) bool {
	if !in.lookedAbove && !in.mixed {
		in.lookedAbove = true
		// Only a format with a head above its anchor can have begun there and
		// not been read yet.
		for n := 1; in.format.Heads != nil && n <= rivalReach && in.reach(n); n++ {
			if a := in.above[n-1]; a.writer != in.own && a.writer != noWriter && a.mark().owner == 0 && in.format.Heads(a.content) {
				in.rivals = append(in.rivals, a.writer)
			}
		}
	}
	if slices.Contains(in.rivals, l.writer) {
		return true
	}
	if in.mixed || len(in.rivals) == maxRivals || !in.opens(l) || !in.writesAgain(l.cursor) {
		return false
	}
	in.rivals = append(in.rivals, l.writer)
	return true
}

// opens reports whether l could be the first line of a dump of this format.
func (in *Lines) opens(l line) bool {
	if in.format.Heads != nil {
		return in.format.Heads(l.content)
	}
	// Many lines in the middle of a dump could begin one. They count only once the
	// dump's own writer has proved steady, or if they start as its first line did,
	// frames and numbered messages aside.
	const steadyLines, likeness = 3, 7
	first, other := strings.TrimSpace(in.view(in.first).content), strings.TrimSpace(l.content)
	alike := len(first) >= likeness && strings.HasPrefix(other, first[:likeness]) && !strings.HasPrefix(first, "at ") &&
		!strings.ContainsAny(first[:min(len(first), likeness+1)], "0123456789")
	return (in.ownLines >= steadyLines || alike) && in.begun(l)&in.formatBit != 0
}

// isChatter reports whether l is a logger's own line, which no format has a use
// for. Hiding those keeps together what readers expect on adjacent lines.
func (in *Lines) isChatter(l line) bool {
	level := levelAfterTime(l.content)
	if level == noLevel || in.begun(l) != 0 || level == failureLevel && FindType(l.content) >= 0 {
		return false
	}
	for _, heads := range in.scanner.set.heads {
		if heads(l.content) {
			return false
		}
	}
	return true
}

// writesAgain reports whether the dump's own writer has another line soon after c.
func (in *Lines) writesAgain(c cursor) bool {
	for i := 0; i < rivalReach && in.advance(&c); i++ {
		if in.view(c).writer == in.own {
			return true
		}
	}
	return false
}

// Stray reports whether the current line's prefix names another writer than all
// the lines claimed so far.
func (in *Lines) Stray() bool {
	return !in.mixed && in.at.writer != in.own && in.at.writer != noWriter
}
