package text

import (
	"regexp"
	"strings"
	"sync"
)

// betweenFrames matches what stands for a line end between two frames on one line, such as "%0A", "|n" or "<br>".
var betweenFrames = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:\)|\]|:line \d+)([^\w\s.,:~()\[\]][^\s()]{0,11})(?:\t| {2,})at `)
})

// BlankLineEnds takes a trace that was folded into one line, and puts a blank for whatever
// was put for its line ends. The same must stand before two frames, or it may be another thread's text.
func BlankLineEnds(line string) string {
	if !hasFrameAfterText(line) {
		return line
	}
	match := betweenFrames().FindStringSubmatch(line)
	if match == nil || strings.Count(line, match[1]+"\tat ")+strings.Count(line, match[1]+"  ") < 2 {
		return line
	}
	return strings.ReplaceAll(line, match[1], " ")
}

func hasFrameAfterText(line string) bool {
	line = strings.TrimLeft(line, " \t")
	return strings.Contains(line, "\tat ") || strings.Contains(line, "  at ")
}
