package assemble

import (
	"slices"
	"strings"

	"github.com/triage/triage/native"
)

const (
	// maxProblems is the most problems that one dump lists.
	maxProblems = 100
	// maxProblem is the length at which the text of a problem is cut.
	maxProblem = 8 << 10
)

// NoExceptionLine is the problem of a trace that has only frames.
const NoExceptionLine = "the line that names the exception is missing"

// Attr sets an attribute, unless the value is blank.
func Attr(d *native.Dump, key, value string) {
	value = strings.TrimSpace(value)
	if value == "" {
		return
	}
	if d.Attrs == nil {
		d.Attrs = map[string]string{}
	}
	d.Attrs[key] = strings.Clone(value)
}

// FirstAttr is [Attr], but an earlier value stands.
func FirstAttr(d *native.Dump, key, value string) {
	if d.Attrs[key] == "" {
		Attr(d, key, value)
	}
}

// Problem records, once, something that could not be read.
func Problem(d *native.Dump, problem string) {
	if len(problem) > maxProblem {
		problem = strings.ToValidUTF8(problem[:maxProblem], "")
	}
	if len(d.Problems) < maxProblems && !slices.Contains(d.Problems, problem) {
		d.Problems = append(d.Problems, strings.Clone(problem))
	}
}
