package rules

import (
	"slices"

	"github.com/triage/triage/native"
)

// An Explanation shows how a rule's condition fares on one walk.
type Explanation struct {
	// Walk is an index into the dump's walks.
	Walk    int
	Matched bool
	// Err is set if the rule failed to run on the walk.
	Err error
	// Nearness is 1 for a match. Otherwise it grades from 0 how much of the
	// condition holds, for comparing one miss with another.
	Nearness float64
	// Parts has each part before the parts inside it.
	Parts []Part
}

// A Part is a piece of a condition, with its value.
type Part struct {
	// Depth is 0 for the whole condition, 1 for its operands, and so on.
	Depth       int
	Text, Value string
	// IsTest says that Value is "true" or "false", unless it is an error.
	IsTest bool
	// Failed marks the innermost tests that keep the rule from matching.
	Failed bool
}

// Explain picks the first walk that the rule fails to run on, or else matches, or else
// the one that comes nearest. A thread's name, if given, limits the choice; a
// dump-scope rule has none. Explain returns nil if there is no walk to pick.
func (r *Rule) Explain(d *native.Dump, thread string) *Explanation {
	var walks []int
	for i := range d.Walks {
		if r.DumpScope && i == d.Focus() || !r.DumpScope && (thread == "" || d.Walks[i].Thread == thread) {
			walks = append(walks, i)
		}
	}
	if walks == nil {
		return nil
	}
	if !r.isAbout(d) {
		return &Explanation{Walk: walks[0], Parts: []Part{{Text: "a log line matches " + r.Log, Value: "false", IsTest: true, Failed: true}}}
	}
	m := r.set.start(d)
	defer r.set.finish(m)
	// Among walks that are as near, the one that the dump is about is the most likely to be meant.
	x := &Explanation{Walk: walks[max(0, slices.Index(walks, d.Focus()))]}
	for _, i := range walks {
		m.env.SetWalk(&d.Walks[i])
		if holds, err := r.condition.Holds(m.env); err != nil {
			x = &Explanation{Walk: i, Err: err}
			break
		} else if holds && !x.Matched {
			x = &Explanation{Walk: i, Matched: true, Nearness: 1}
		}
	}
	explainer := r.condition.Explainer(m.env)
	if !x.Matched && x.Err == nil {
		for _, i := range walks {
			m.env.SetWalk(&d.Walks[i])
			if nearness := explainer.Nearness(); nearness > x.Nearness || nearness == x.Nearness && i == d.Focus() {
				x.Walk, x.Nearness = i, nearness
			}
		}
	}
	m.env.SetWalk(&d.Walks[x.Walk])
	if r.log != nil {
		x.Parts, x.Nearness = []Part{{Text: "a log line matches " + r.Log, Value: "true", IsTest: true}}, (1+x.Nearness)/2
		if r.when.Value == "" {
			return x
		}
	}
	for _, part := range explainer.Parts() {
		x.Parts = append(x.Parts, Part(part))
	}
	return x
}
