package tally

import (
	"slices"

	"github.com/triage/triage/engine/internal/outcome"
	"github.com/triage/triage/engine/internal/signature"
)

// maxUnlike is how many unlike signatures are listed for one rule.
const maxUnlike = 5

// RuleUse is how one rule or script did.
type RuleUse struct {
	Hits, Groups int
	// Unlike holds signatures that a known-issue rule matched although they do not resemble each other.
	Unlike []string
}

// RuleUse returns an element for each origin.
func (t *Tally) RuleUse() []RuleUse {
	uses := make([]RuleUse, len(t.options.Origins))
	type pair struct{ origin, bug int32 }
	counted := map[pair]bool{}
	for _, e := range t.entries {
		if e.origin == outcome.NoOrigin {
			continue
		}
		use, key := &uses[e.origin], pair{e.origin, t.bugAt(e.kind)}
		use.Hits += 1 + e.folded
		if counted[key] {
			continue
		}
		counted[key] = true
		use.Groups++
		own := t.texts.get(t.bug(e.kind).signature)
		isNear := func(other string) bool { return signature.Near(own, other) }
		if t.issues.values[e.issue].ID != "" && len(use.Unlike) < maxUnlike && !slices.ContainsFunc(use.Unlike, isNear) {
			use.Unlike = append(use.Unlike, own)
		}
	}
	for i := range uses {
		if len(uses[i].Unlike) < 2 {
			uses[i].Unlike = nil
		}
	}
	return uses
}

// A Contest is a failure that the rules of several issues matched.
type Contest struct {
	Source string
	Line   int
	Thread string
	Issues []string
}

// Contests returns them in input order.
func (t *Tally) Contests() []Contest {
	var contests []Contest
	position := map[subject]int{}
	for _, e := range t.entries {
		issue, d := t.issues.values[e.issue].ID, &t.dumps[e.dump]
		if issue == "" {
			continue
		}
		key := subject{incident: d.incident, bug: t.bugAt(e.kind)}
		if _, known := position[key]; !known {
			position[key] = len(contests)
			contests = append(contests, Contest{Source: t.texts.get(d.source), Line: d.line, Thread: t.texts.get(e.thread)})
		}
		if c := &contests[position[key]]; !slices.Contains(c.Issues, issue) {
			c.Issues = append(c.Issues, issue)
		}
	}
	return slices.DeleteFunc(contests, func(c Contest) bool { return len(c.Issues) < 2 })
}
