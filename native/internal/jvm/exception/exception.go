// Package exception reads Java exception traces out of any log.
//
// A trace is found by its first frame, since only frames have a shape of their
// own. The header is then looked for above it, and causes and suppressed
// exceptions are followed below.
//
// exception.go finds a trace and builds its dump, header.go reads the lines above
// the first frame, trace.go those below, and garble.go mends what threads mixed.
package exception

import (
	"slices"
	"strings"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/assemble"
	"github.com/triage/triage/native/internal/jvm"
	"github.com/triage/triage/native/internal/text"
)

const (
	// frameGap is how many other lines may stand between two frames, and
	// messageGap how many a message may have.
	frameGap   = 30
	messageGap = 400
	// minHeadless is how many frames make a trace without its header.
	minHeadless = 3
)

// Format returns the reader of Java exception traces.
func Format() text.Format {
	return text.Format{
		Name:    native.FormatJavaException,
		Anchors: []string{"\tat ", " at ", "\nat "},
		Begins:  begins,
		Heads:   heads,
		Read:    read,
		Burst:   true,
	}
}

// begins returns where the line's frame starts.
func begins(line string) int {
	const longestPrefix, attempts = 512, 4
	if strings.IndexByte(line, ')') < 0 {
		return -1
	}
	for from, tried := 0, 0; tried < attempts; tried++ {
		i := strings.Index(line[from:min(len(line), longestPrefix)], "at ")
		if i < 0 {
			break
		}
		at := from + i
		from = at + len("at ")
		if at > 0 && line[at-1] != ' ' && line[at-1] != '\t' {
			continue
		}
		// Most lines that say "at" are prose, and are refused here at no cost.
		rest := line[from:]
		if strings.HasPrefix(rest, unnamedFrame) {
			return at
		}
		if end := strings.IndexAny(rest, " ("); end < 0 || !strings.Contains(rest[:end], ".") {
			continue
		}
		if _, ok := jvm.ParseFrame(rest); ok && !endsInMessage(line[:at]) {
			return at
		}
	}
	return -1
}

// endsInMessage tells the start of a header, whose message quotes a frame, from a log's prefix.
func endsInMessage(before string) bool {
	if !strings.Contains(before, "Exception: ") && !strings.Contains(before, "Error: ") {
		return false
	}
	h, ok := parseHeader(before)
	return ok && h.role == roleTop && hasThrowableSuffix(h.class) && h.message != ""
}

func heads(line string) bool {
	h, ok := parseHeader(line)
	return ok && h.role == roleTop
}

func read(in *text.Lines) (*native.Dump, error) {
	h, above := findHeader(in)
	t := trace{in: in, nodes: []*node{{header: h, parent: -1}}, result: &native.Dump{Runtime: native.RuntimeJVM, Event: native.EventException}}
	if above > 0 {
		t.unindented = indentOf(in.Text()) <= h.indent
		in.ClaimBefore(above)
	}
	t.read()
	garbled := t.garbled || slices.ContainsFunc(t.nodes, func(n *node) bool { return n.spliced || n.garbled && len(n.frames) > 0 })
	if garbled {
		t.salvage()
	}
	top := t.nodes[0]
	nameless := above == 0 || garbled && top.class == ""
	switch {
	case above < 0:
		// They were read all the same, so that none of them begins a trace.
		return nil, nil
	case t.printed > assemble.MaxFrames:
		return nil, assemble.ErrTooManyFrames
	case len(t.nodes) == 1 && (nameless && len(top.frames) < minHeadless || len(top.frames) == 0), above == 0 && precedesJavacore(in):
		return nil, nil
	case above == 0:
		assemble.Problem(t.result, "the line that names the exception is missing")
	}
	return t.dump(), nil
}

// precedesJavacore reports whether frames without a header are in the summary
// that some tools put above a javacore.
func precedesJavacore(in *text.Lines) bool {
	const longestSummary = 300
	in.SetGap(longestSummary)
	for more := true; more; more = in.Next() {
		if line := in.Text(); strings.HasPrefix(line, "0SECTION") && strings.Contains(line, "TITLE") {
			return true
		}
	}
	return false
}

// dump turns the trace into the model.
func (t *trace) dump() *native.Dump {
	chain := t.chain()
	t.restoreElided(chain)
	top, root := chain[0], chain[len(chain)-1]
	walk := native.Walk{
		Thread:       t.in.Intern(t.nodes[0].thread),
		Failing:      true,
		ResultSource: native.SourceInferred,
		Exception:    native.Exception{Type: t.in.Intern(top.class), Message: top.fullMessage()},
		Frames:       top.frames,
	}
	for _, n := range chain[1:] {
		walk.Causes = append(walk.Causes, t.cause(n))
	}
	for _, n := range t.nodes {
		if n.suppressed {
			walk.Suppressed = append(walk.Suppressed, t.cause(n))
		}
	}

	d := t.result
	d.Message, d.Truncated, d.Walks = walk.Exception.Type, t.truncated, []native.Walk{walk}
	if first, _, _ := strings.Cut(walk.Exception.Message, "\n"); first != "" {
		d.Message = strings.TrimPrefix(d.Message+": "+first, ": ")
	}
	if t.nodes[0].slashed {
		d.Runtime = native.RuntimeOpenJ9
	}
	is := func(name string) bool {
		return strings.HasSuffix(top.class, name) || strings.HasSuffix(root.class, name)
	}
	if is("OutOfMemoryError") {
		d.Event = native.EventOOM
	}
	switch {
	case is("java.lang.StackOverflowError"):
		d.Symptom = native.SymptomStackOverflow
	case t.nodes[0].unhandled:
		d.Symptom = native.SymptomUnhandled
	}
	return d
}

func (t *trace) cause(n *node) native.Cause {
	return native.Cause{Type: t.in.Intern(n.class), Message: n.fullMessage(), Frames: n.frames}
}
