package exception

import (
	"slices"
	"strings"

	"github.com/triage/triage/native/internal/jvm"
	"github.com/triage/triage/native/internal/text"
)

// The longest line that is taken apart, and the longest frame in it.
const (
	maxFlatLine  = 1 << 20
	maxFlatFrame = 1 << 10
)

// unflatten cuts a line into those of the trace that it was before a logger, a
// table or a web page put blanks for its line ends. It returns nil for any other line.
func unflatten(line string) []string {
	if len(line) > maxFlatLine {
		return nil
	}
	line = text.BlankLineEnds(line)
	var lines []string
	start, parts := 0, 0
	cut := func(at int) {
		if part := strings.Trim(line[start:at], " \t|"); part != "" {
			lines = append(lines, part)
		}
		start = at
	}
	for at := 0; at < len(line); at++ {
		if at > 0 && !isBlank(line[at-1]) {
			continue
		}
		rest := line[at:min(len(line), at+maxFlatFrame)]
		if size := partSize(rest); size > 0 {
			cut(at)
			cut(at + size)
			at, parts = start-1, parts+1
		} else if role, _, ok := cutCaption(rest); ok && parts > 0 && role != roleTop {
			cut(at)
		}
	}
	cut(len(line))
	// Threads that write at once also leave a frame or two in a line, among scraps.
	const sure = 3
	if parts == 0 || len(lines) < 2 || parts < sure && (strings.Contains(line, ")\tat ") || hasScraps(lines[1:], parts)) {
		return nil
	}
	return lines
}

// hasScraps allows for the rest of a table's row after two frames.
func hasScraps(lines []string, frames int) bool {
	if last := lines[len(lines)-1]; frames > 1 && strings.IndexByte(`"',;`, last[0]) >= 0 {
		lines = lines[:len(lines)-1]
	}
	return slices.ContainsFunc(lines, isScrap)
}

func isScrap(part string) bool {
	_, _, isCaption := cutCaption(part)
	return isSpliced(part) || !isCaption && partSize(part) == 0 && part != "at"
}

// partSize returns the length of the frame or elision that starts s, or 0.
func partSize(s string) int {
	if _, rest, ok := cutElision(s); ok {
		return len(s) - len(rest)
	}
	frame, ok := strings.CutPrefix(s, "at ")
	if !ok || !mayBeFrame(frame) {
		return 0
	}
	if size := jvm.FrameSize(frame); size > 0 {
		return len("at ") + size
	}
	return 0
}

// goesOn reports whether the text after a frame holds more of a trace.
func goesOn(after string) bool {
	return len(after) > len(" at ") && (isBlank(after[0]) || after[0] == '~') &&
		(strings.Contains(after, "at ") || strings.Contains(after, ": ") || strings.Contains(after, "... "))
}

// flatStart returns where a trace starts that is all in one line, given where its
// first frame does, or -1 if the text before the frame is a log's prefix.
func flatStart(line string, frame int) int {
	before := strings.TrimRight(line[:frame], " \t|")
	if !strings.Contains(before, ".") || isSpliced(before) {
		return -1
	}
	if at := strings.Index(before, uncaught); at >= 0 && findEmbedded(before) > at {
		return at
	}
	// A logger's name can look like an exception's, and be on every line.
	if at := findEmbedded(before); at >= 0 && before[len(before)-1] != ':' {
		return at
	}
	after := line[frame+partSize(line[frame:min(len(line), frame+maxFlatFrame)]):]
	if !goesOn(after) {
		return -1
	}
	if at := findEmbedded(before); at >= 0 {
		return at
	}
	return text.FindType(before)
}

// readFlat reads a trace whose header has frames on its own line, and reports whether it is one.
func (t *trace) readFlat() bool {
	lines := unflatten(t.in.Text())
	if lines == nil {
		return false
	}
	h, ok := parseHeader(lines[0])
	if !ok {
		return false
	}
	// Frames on the lines below show that these are only quoted. So does a lone one, unless it kept its indent.
	for i, below := range t.in.Ahead(2) {
		if rest, isFrame := cutFrame(below); i > 0 && isFrame && h.message != "" && !strings.Contains(rest, " at ") {
			return false
		}
	}
	_, isSecondFrame := cutFrame(lines[min(2, len(lines)-1)])
	isLone := len(lines) == 2 || !isSecondFrame && !strings.Contains(lines[2], ":")
	isIndented := strings.Contains(t.in.Text(), "\tat ") || strings.Contains(t.in.Text(), "  at ")
	if isLone && !isIndented && !h.unhandled && (h.message != "" || len(lines) > 2) {
		return false
	}
	t.nodes[0].header, t.unindented = h, true
	if t.takeAll(lines[1:]) && t.in.Next() {
		t.read()
	}
	return true
}

// takeAll reads the parts of one line, and reports whether the trace may go on.
func (t *trace) takeAll(lines []string) bool {
	t.flat = true
	defer func() { t.flat = false }()
	for i, line := range lines {
		n := t.nodes[t.current]
		_, _, isCaption := cutCaption(line)
		_, isFrame := cutFrame(line)
		isText := !isFrame && !isCaption && partSize(line) == 0 && len(n.frames) > 0 && !closesQuote(line)
		if isText && (n.end == text.StackEnded || text.Introduces(line)) || !t.take(line) {
			t.in.AlsoRead(strings.Join(lines[i:], "\n"))
			return false
		}
	}
	return true
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' }
