package termtext

import (
	"strings"
	"unicode/utf8"
)

// Cut returns s or, if it has more than limit characters, its start and "...".
func Cut(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	n := 0
	for i := range s {
		if n == limit {
			return s[:i] + "..."
		}
		n++
	}
	return s
}

// Wrap breaks a line at spaces into lines of at most width characters, each
// with the line's own indent. A longer word, such as a URL, stays whole.
func Wrap(line string, width int) []string {
	if utf8.RuneCountInString(line) <= width {
		return []string{line}
	}
	indent := line[:min(len(line)-len(strings.TrimLeft(line, " ")), max(width/2, 0))]
	var lines []string
	var b strings.Builder
	used := 0
	for word := range strings.FieldsSeq(line) {
		n := utf8.RuneCountInString(word)
		if used > 0 && used+1+n > width {
			lines = append(lines, Defuse(b.String()))
			b.Reset()
			used = 0
		}
		if used == 0 {
			b.WriteString(indent)
			used = len(indent)
		} else {
			b.WriteByte(' ')
			used++
		}
		b.WriteString(word)
		used += n
	}
	return append(lines, Defuse(b.String()))
}
