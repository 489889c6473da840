package engine

import (
	"fmt"
	"strings"
)

// A Problem is an input that could not be read, or a rule or script that failed to run.
type Problem struct {
	Source  string `json:"source,omitzero"`
	Line    int    `json:"line,omitzero"`
	Message string `json:"message"`
}

// Error returns the message after "source:line:", as far as those are known.
func (p Problem) Error() string {
	var text strings.Builder
	if p.Source != "" {
		text.WriteString(p.Source + ":")
		if p.Line > 0 {
			fmt.Fprintf(&text, "%d:", p.Line)
		}
		text.WriteByte(' ')
	}
	text.WriteString(p.Message)
	return text.String()
}
