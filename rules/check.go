package rules

import (
	"fmt"

	"github.com/triage/triage/rules/internal/cond"
	"github.com/triage/triage/rules/internal/yamldoc"
)

// Check returns warnings about rules that load but are probably wrong or
// needlessly slow, in the order of the rules.
func (s *Set) Check() []Problem {
	type meaning struct {
		dumpScope      bool
		log, condition string
	}
	var warnings []Problem
	firsts := map[meaning]*Rule{}
	for _, r := range s.rules {
		var notes []cond.Note
		source := r.when
		if source.Value == "" {
			source = r.logSource
		} else {
			notes = r.condition.Warnings()
		}
		m := meaning{r.DumpScope, r.Log, r.condition.Key()}
		if first := firsts[m]; first != nil {
			notes = append(notes, cond.Note{Message: fmt.Sprintf("the condition is the same as that of %s at %s:%d; keep one, or tell them apart", first.ID, first.File, first.Line)})
		} else {
			firsts[m] = r
		}
		warnings = r.appendWarnings(warnings, source, notes)
		for _, t := range [...]template{r.message, r.advice, r.group} {
			warnings = r.appendWarnings(warnings, t.source, t.Warnings())
		}
	}
	return warnings
}

func (r *Rule) appendWarnings(warnings []Problem, in yamldoc.Scalar, notes []cond.Note) []Problem {
	for _, n := range notes {
		at := r.file.PlaceIn(in, n.Offset)
		warnings = append(warnings, Problem{File: r.File, Line: at.Line, Column: at.Column, Message: r.ID + ": " + n.Message, Warning: true})
	}
	return warnings
}
