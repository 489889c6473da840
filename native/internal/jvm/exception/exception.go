// Package exception reads Java exception traces out of any log.
//
// A trace is found by its first frame, since only frames have a shape of their
// own. The header is then looked for above it, and causes and suppressed
// exceptions are followed below.
//
// exception.go finds a trace and builds its dump. header.go parses the line that names
// an exception, above.go finds it above the first frame, and trace.go reads the lines
// below. quote.go, flat.go and garble.go deal with a trace inside a message, one whose
// line ends became blanks, and what threads mixed. known.go is the short cut for
// frames that have been seen before.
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
	// maxRecordsBetween is how many of a logger's records may come between a header and its frames.
	maxRecordsBetween = 3
)

// Format returns the reader of Java exception traces.
func Format() text.Format {
	return text.Format{
		Name:     native.FormatJavaException,
		Anchors:  []string{"\tat ", " at ", "\nat ", ".java:", ".kt:", ".scala:", ".groovy:", uncaught},
		Confirms: func(_, anchor, after string) bool { return anchor != " at " || mayBeFrame(after) },
		Begins:   begins,
		Heads:    heads,
		Read:     read,
		Burst:    true,
		Copies:   true,
	}
}

// begins returns where the line's frame starts, or its header if that is all there is to find it by.
func begins(line string) int {
	frame := findFrame(line)
	if frame < 0 {
		return strings.Index(line[:min(len(line), maxHeaderSearch)], uncaught)
	}
	if at := flatStart(line, frame); at >= 0 {
		return at
	}
	return frame
}

// findFrame returns where the line's first frame starts, or -1.
func findFrame(line string) int {
	const attempts = 8
	open := strings.IndexByte(line, '(')
	if open < 0 {
		return -1
	}
	for from, tried := 0, 0; tried < attempts; tried++ {
		i := strings.Index(line[from:], "at ")
		if i < 0 {
			break
		}
		at := from + i
		from = at + len("at ")
		if at > 0 && isNameByte(line[at-1]) || !mayBeFrame(line[from:]) {
			continue
		}
		if _, ok := jvm.ParseFrame(line[from:]); ok || strings.HasPrefix(line[from:], unnamedFrame) {
			return at
		}
	}
	// Without its "at", a frame must be indented or first, and end the line.
	at := strings.LastIndexAny(line[:open], " \t") + 1
	isIndented := at <= 1 || line[at-1] == '\t' || isBlank(line[at-2])
	if isIndented && jvm.FrameSize(line[at:]) == len(strings.TrimRight(line[at:], " \t")) && at < open {
		return at
	}
	return -1
}

// mayBeFrame refuses, at no cost, the prose that follows most of the word "at".
func mayBeFrame(s string) bool {
	const longestLoader = 100
	isDotted := false
	for i := range len(s) {
		if c := s[i]; c == '.' {
			isDotted = true
		} else if c == ' ' || c == '(' || c == '\n' {
			if isDotted {
				return true
			}
			break
		}
	}
	if strings.HasPrefix(s, unnamedFrame) {
		return true
	}
	loader, _, found := strings.Cut(s[:min(len(s), longestLoader)], "/")
	return found && !strings.Contains(loader, "\n") && !strings.Contains(loader, " at ") && !strings.ContainsAny(loader, ":,") && !strings.HasSuffix(loader, " ")
}

func heads(line string) bool {
	h, ok := parseHeader(line)
	return ok && h.role == roleTop
}

func read(in *text.Lines) (*native.Dump, error) {
	t := trace{in: in, known: text.Scratch[knownFrames](in), nodes: []*node{{parent: -1}}, result: &native.Dump{Runtime: native.RuntimeJVM, Event: native.EventException}}
	var found bool
	rest, isFrame := cutFrame(in.Text())
	switch {
	case isFrame:
		found = t.readFromFrame()
	case findFrame(rest) == 0:
		t.bare = true
		found = mayHeadBare(in) && t.readFromFrame()
	default:
		found = t.readFlat() || !in.InRemark() && t.readUncaught()
	}
	switch {
	case !found:
		return nil, nil
	case t.printed > assemble.MaxFrames:
		return nil, assemble.ErrTooManyFrames
	}
	return t.dump(), nil
}

// readFromFrame reads the trace whose first frame is the current line, and reports whether it is one.
func (t *trace) readFromFrame() bool {
	in, top := t.in, t.nodes[0]
	top.header, t.above = findHeader(in)
	if t.above >= 0 && isPointedAt(in) && (t.above > 0 || underFrame(in)) || t.bare && t.above <= 0 {
		return false
	}
	if before, isWrapped := cutWrappedAt(top.message); isWrapped && t.bare {
		top.message = before
	}
	if t.above > 0 {
		t.unindented = indentOf(in.Text()) <= top.indent
		in.ClaimBefore(t.above)
	}
	least := 1
	if t.above == 0 && !isIntroduced(in) {
		least = minHeadless
	}
	// Frames that are no exception's are read all the same, so that none of them begins a trace.
	t.read()
	garbled := t.garbled || slices.ContainsFunc(t.nodes, func(n *node) bool { return n.spliced || n.garbled && len(n.frames) > 0 })
	if garbled {
		t.salvage()
	}
	if garbled && top.class == "" {
		least = minHeadless
	}
	if t.above < 0 || len(t.nodes) == 1 && len(top.frames) < least || t.above == 0 && precedesJavacore(in) {
		return false
	}
	if t.above == 0 {
		assemble.Problem(t.result, assemble.NoExceptionLine)
	}
	return true
}

// isIntroduced reports whether the current frame stands, indented, under a line that tells of a failure.
func isIntroduced(in *text.Lines) bool {
	line, _ := in.Before(1)
	line = strings.TrimSpace(line)
	return (!in.Prefixed() || indentOf(in.Text()) > 1) && text.Introduces(line) && !isSpliced(line)
}

// mayHeadBare reports whether the lines above vouch for frames without "at". Lists of a
// thread's frames are often printed so, and may have an earlier exception somewhere above.
func mayHeadBare(in *text.Lines) bool {
	last, _ := in.Before(1)
	if _, isWrapped := cutWrappedAt(last); isWrapped {
		return !isSpliced(strings.TrimSpace(last) + " ")
	}
	return heads(last) && jvm.FrameSize(in.Below()) > 0 || arrowAbove(in) > 0
}

// arrowAbove returns how far above JUnit's console has marked the header, which a message of many lines may follow, or 0.
func arrowAbove(in *text.Lines) int {
	for n := 1; n <= frameGap; n++ {
		line, ok := in.Before(n)
		if !ok || findFrame(line) >= 0 {
			break
		}
		if strings.HasPrefix(strings.TrimSpace(line), "=> ") {
			return n
		}
	}
	return 0
}

// cutWrappedAt drops the "at" that a mail program left at the end of the line above its frame.
func cutWrappedAt(s string) (before string, ok bool) {
	before, ok = strings.CutSuffix(strings.TrimSpace(s), "at")
	trimmed := strings.TrimSpace(before)
	return trimmed, ok && (before == "" || len(trimmed) < len(before))
}

// underFrame reports whether a frame that no trace took is not far above.
func underFrame(in *text.Lines) bool {
	for n := 1; n <= frameGap; n++ {
		if line, _ := in.Before(n); findFrame(line) >= 0 {
			return true
		}
	}
	return false
}

// isPointedAt reports whether the current frame is in a message's line, such as
// "-> at a.B.c(B.java:1)": the trace's own frames follow, and lack the text before it.
func isPointedAt(in *text.Lines) bool {
	if !in.Prefixed() || indentOf(in.Text()) > 1 {
		return false
	}
	for i, line := range in.Ahead(messageGap) {
		if _, isFrame := cutFrame(line); i > 0 && isFrame && indentOf(line) > 1 {
			return true
		}
		if h, ok := parseHeader(line); ok && !h.embedded || text.IsLogRecord(line) {
			break
		}
	}
	return false
}

// readUncaught reads the report of an uncaught exception that has no frames of its own, as
// when the VM had no memory for them. One that has is found by the first of them.
func (t *trace) readUncaught() bool {
	in, top := t.in, t.nodes[0]
	top.header, _ = parseHeader(in.Text())
	if !top.unhandled || !strings.Contains(top.class, ".") && (top.class == "" || top.message == "") || isSpliced(strings.TrimSpace(in.Text())) {
		return false
	}
	in.SetGap(messageGap)
	for records := 0; records <= maxRecordsBetween && in.Next(); {
		line := in.Text()
		h, isHeader := parseHeader(line)
		isRecord := text.IsLogRecord(line)
		switch {
		case isHeader && h.role == roleCause && !h.embedded && records == 0:
			t.read()
			return true
		case isHeader && (isRecord || h.unhandled || !h.embedded && h.indent <= top.indent):
			return true
		case isRecord && text.FindType(line) >= 0, isThreadLine(line), in.Foreign():
			return true
		case findFrame(line) >= 0:
			return false
		case isRecord:
			records++
		}
	}
	return true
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
	// A message of one line, however long, is kept once: as the end of the dump's.
	message := top.joinedMessage()
	first, _, _ := strings.Cut(message, "\n")
	title := t.in.Intern(top.class)
	switch {
	case first != "" && title != "":
		title += ": " + first
	case first != "":
		title = strings.Clone(first)
	}
	if len(first) == len(message) {
		message = title[len(title)-len(first):]
	} else {
		message = strings.Clone(message)
	}
	walk := native.Walk{
		Thread:       t.in.Intern(t.nodes[0].thread),
		Failing:      true,
		ResultSource: native.SourceInferred,
		Exception:    native.Exception{Type: t.in.Intern(top.class), Message: message},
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
	d.Message, d.Truncated, d.Walks = title, t.truncated, []native.Walk{walk}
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
	nodes, frames := t.nodes, 0
	for _, n := range nodes {
		n.header = header{} // It would keep the input alive while the dump waits.
		frames += len(n.frames)
	}
	t.in.Defer(text.Pending{Frames: frames, Fill: func() { fill(&d.Walks[0], chain, nodes) }})
	return d
}

func (t *trace) cause(n *node) native.Cause {
	return native.Cause{Type: t.in.Intern(n.class), Message: n.fullMessage()}
}

// fill gives a walk and its causes copies of their frames. That is a fifth of the work on a
// log full of traces, and the only part that can leave the core that reads.
func fill(w *native.Walk, chain, nodes []*node) {
	w.Frames = chain[0].copyFrames()
	for i, n := range chain[1:] {
		w.Causes[i].Frames = n.copyFrames()
	}
	suppressed := w.Suppressed
	for _, n := range nodes {
		if n.suppressed {
			suppressed[0].Frames, suppressed = n.copyFrames(), suppressed[1:]
		}
	}
}

func (n *node) copyFrames() []native.Frame {
	if n.frames == nil {
		return nil
	}
	frames := make([]native.Frame, len(n.frames))
	for i, f := range n.frames {
		frames[i] = *f
	}
	return frames
}
