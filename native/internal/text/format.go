// Package text is the one front end of all text readers. It finds the lines
// that give a dump away, and hands the format's reader clean lines from there
// on, whatever encoding, line ends, colour codes and log prefix they came with.
//
// The input passes through these stages:
//
//   - [Decode] turns UTF-16 into UTF-8.
//   - A source cuts it into blocks of whole lines, and cleans each block at once.
//   - Layers put the text of JSON log records in their place (unfold.go, entry.go).
//   - [Set.Scan] searches each block for all formats' anchors in one pass, so
//     lines that belong to no dump are never looked at singly.
//   - [Lines] takes a reader on from a line that its format accepted, removing the
//     log's prefix and hiding what other threads wrote in between.
//   - Each dump gets the log record that it belongs to (context.go), and stacks that
//     gave no dump are reported (unread.go).
package text

import (
	"bytes"
	"fmt"
	"math/bits"

	"github.com/triage/triage/native"
)

// A Format is one kind of text dump.
type Format struct {
	Name native.Format
	// Anchors are literals of four bytes or more. A line is offered to Begins
	// only if it holds one, so they should be rare in ordinary logs. One that
	// starts with a newline matches at the start of a line.
	Anchors []string
	// Confirms, if set, sees the text around an anchor, which may go on past the line. It can
	// refuse a common word at far less cost than Begins.
	Confirms func(before, anchor, after string) bool
	// Begins returns where the format's own text starts, its indent aside, in a
	// line that gives a dump away, or else -1. What is before is the log's prefix.
	// It must keep no part of the line, and go by nothing else.
	Begins func(line string) int
	// Read reads the dump. The line that Begins accepted is current, and already
	// claimed. It may return a dump, an error, both, or neither if there is no
	// dump after all.
	Read func(in *Lines) (*native.Dump, error)

	// Heads is for a format that is given away by indented lines below its first,
	// as an exception is by its frames. It reports whether a line, without its
	// prefix, could be that first line.
	Heads func(text string) bool
	// Burst says that the runtime writes the dump in one go, so that a pause in a
	// live stream ends it.
	Burst bool
	// Copies says that Read leaves no part of a line in its results, so that the input's memory can be used again.
	Copies bool
	// JSON says that the format reads a JSON document, which is then no log record.
	JSON bool
	// Quotes says that the format's lines only repeat what was logged, so that no log pattern is to match them.
	Quotes bool
	// probes stand in for Anchors where a user's pattern has no literal that long.
	probes []probe
}

// A formatMask has a bit for each of a Set's formats.
type formatMask uint32

const maxFormats = 32

// first returns the index of the lowest format in the mask.
func (m formatMask) first() int { return bits.TrailingZeros32(uint32(m)) }

// A Set is formats made ready for scanning. It is safe for concurrent use.
type Set struct {
	formats []Format
	anchors *matcher
	// documentAnchors has those of the JSON formats alone.
	documentAnchors *matcher
	// heads has the Heads of those that have one.
	heads []func(text string) bool
}

// NewSet returns the set of up to 32 formats. Where two would begin at one
// line, the earlier is asked first.
func NewSet(formats ...Format) *Set {
	if len(formats) > maxFormats {
		panic(fmt.Sprintf("text: %d formats do not fit a formatMask", len(formats)))
	}
	set := &Set{formats: formats, anchors: newMatcher(formats)}
	documents := make([]Format, len(formats))
	for i, f := range formats {
		if f.JSON {
			documents[i] = f
		}
		if f.Heads != nil {
			set.heads = append(set.heads, f.Heads)
		}
	}
	set.documentAnchors = newMatcher(documents)
	return set
}

// ReadAll reads every dump in data. It is for readers' tests and fuzzers.
func ReadAll(data []byte, formats ...Format) (dumps []*native.Dump, errs []error) {
	input := Input{Reader: Decode(bytes.NewReader(data), data)}
	// Neither the reader nor the callback can fail.
	_ = NewSet(formats...).Scan(input, func(f Found) error {
		if f.Dump != nil {
			dumps = append(dumps, f.Dump)
		}
		if f.Err != nil {
			errs = append(errs, f.Err)
		}
		return nil
	})
	return dumps, errs
}
