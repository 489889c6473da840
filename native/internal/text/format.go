// Package text is the one front end of all text readers. It finds the lines
// that give a dump away, and hands the format's reader clean lines from there
// on, whatever encoding, line ends, colour codes and log prefix they came with.
package text

import "github.com/triage/triage/native"

// A Format is one kind of text dump.
type Format struct {
	Name native.Format
	// Anchors are literals of four bytes or more. A line is offered to Begins
	// only if it holds one, so they should be rare in ordinary logs.
	Anchors []string
	// Begins returns where the format's own text starts, its indent aside, in a
	// line that gives a dump away, or else -1. What is before is the log's prefix.
	Begins func(line string) int
	// Read reads the dump. The line that Begins accepted is current, and already
	// claimed. It may return a dump, an error, both, or neither if there is no
	// dump after all.
	Read func(in *Lines) (*native.Dump, error)
}
