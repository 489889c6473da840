package rules

import (
	"strconv"
	"strings"
)

// A Problem is a mistake in a rule file. Line and Column count from 1, and are
// 0 where the mistake has no place.
type Problem struct {
	File         string
	Line, Column int
	Message      string
	// Warning marks a rule that loads but is probably wrong.
	Warning bool
}

// Error returns "file:line:column: message".
func (p Problem) Error() string {
	var b strings.Builder
	b.WriteString(p.File)
	if p.Line > 0 {
		b.WriteString(":" + strconv.Itoa(p.Line))
		if p.Column > 0 {
			b.WriteString(":" + strconv.Itoa(p.Column))
		}
	}
	b.WriteString(": ")
	if p.Warning {
		b.WriteString("warning: ")
	}
	b.WriteString(p.Message)
	return b.String()
}
