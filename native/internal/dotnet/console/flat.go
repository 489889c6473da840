package console

import (
	"strings"

	"github.com/triage/triage/native/internal/text"
)

// The longest line that is taken apart, and the longest frame in it.
const (
	maxFlatLine  = 256 << 10
	maxFlatFrame = 2 << 10
)

// unflatten cuts a line into those of the trace that it was before a logger, a
// table or a web page put blanks for its line ends. Any other line stays whole.
func unflatten(line string) []string {
	if len(line) > maxFlatLine {
		return []string{line}
	}
	line = text.BlankLineEnds(line)
	var lines []string
	start, frameWord, inFrames := 0, "at", false
	for at := 1; at < len(line); at++ {
		if line[at-1] != ' ' || line[at] == ' ' {
			continue
		}
		rest := line[at:min(len(line), at+maxFlatFrame)]
		word, after, _ := strings.Cut(rest, " ")
		switch {
		case word == "---":
			if inMark := strings.HasPrefix(line[start:], "--- ") && !isMark(strings.TrimSpace(line[start:at])); inMark {
				continue
			}
		case inFrames && isTypeLabel(word):
			inFrames = false
		case word == arrow && strings.HasPrefix(after, "("):
			inFrames = false
		case strings.HasSuffix(line[:at], "): "):
			continue // The frame's place comes before it.
		case startsFrame(rest, after) && (word == frameWord || strings.HasSuffix(line[:at], "  ") || strings.Contains(after, " "+word+" ")):
			frameWord, inFrames = word, true
		default:
			continue
		}
		lines, start = append(lines, strings.TrimSpace(line[start:at])), at
	}
	return append(lines, line[start:])
}

// isTypeLabel reports whether a word is a type's name and a colon, as at the start of a trace.
func isTypeLabel(word string) bool { return strings.HasSuffix(word, ":") && text.FindType(word) == 0 }

// readNextOnLine reads the parts of a line from the one that starts another trace, and returns those before it.
func (r *reader) readNextOnLine(parts []string) []string {
	for i, part := range parts {
		if i == 0 || !isTypeLabel(text.FirstWord(part)) {
			continue
		}
		for _, f := range r.in.ReadText(strings.Join(parts[i:], "\n   ")) {
			if f.Dump != nil {
				f.Dump.Line = 0
				r.in.Also(f.Dump)
			}
		}
		return parts[:i]
	}
	return parts
}

// startsFrame is stricter than parseFrame, since no line end vouches for the place.
func startsFrame(s, afterWord string) bool {
	if end := strings.IndexAny(afterWord, " ("); end < 0 || !strings.Contains(afterWord[:end], ".") {
		return false
	}
	_, ok := parseFrame(s)
	return ok
}

// readOrUnflatten reads the lines below. If they have no frame, the trace may be all in its first line.
func (r *reader) readOrUnflatten(below *trace, line string) *trace {
	below.read()
	if below.anyFrame {
		return below
	}
	lines := unflatten(line)
	if len(lines) == 1 {
		return below
	}
	lines = r.readNextOnLine(lines)
	t := r.newTrace()
	if h, ok := parseHeader(lines[0]); ok {
		t.setHeader(h)
		lines = lines[1:]
	}
	frames := 0
	for _, part := range lines {
		if _, isFrame := parseFrame(part); t.take(part, 0) && isFrame {
			frames++
		}
	}
	// A message can name one method, but not with the runtime's indent.
	if frames == 0 || frames == 1 && !strings.Contains(line, "   "+t.word+" ") {
		return below
	}
	return t
}
