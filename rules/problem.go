package rules

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/triage/triage/rules/internal/yamldoc"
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

// problemsOf returns a file's mistakes in the order of their places.
func problemsOf(name string, doc *yamldoc.Doc) (problems []Problem) {
	slices.SortStableFunc(doc.Mistakes, func(a, b yamldoc.Mistake) int { return cmp.Or(a.Line-b.Line, a.Column-b.Column) })
	// An alias brings the same mistake up more than once.
	for _, m := range slices.Compact(doc.Mistakes[:min(len(doc.Mistakes), yamldoc.MaxMistakes)]) {
		problems = append(problems, Problem{File: name, Line: m.Line, Column: m.Column, Message: m.Message})
	}
	if len(doc.Mistakes) > yamldoc.MaxMistakes {
		problems = append(problems, Problem{File: name, Message: "the file has more mistakes; correct these first"})
	}
	return problems
}
