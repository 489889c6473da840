package tally

import (
	"slices"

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
	type pair struct {
		origin int
		bug    *bug
	}
	counted := map[pair]bool{}
	for _, e := range t.entries {
		use := &uses[e.Origin]
		use.Hits++
		if counted[pair{e.Origin, e.bug}] {
			continue
		}
		counted[pair{e.Origin, e.bug}] = true
		use.Groups++
		isNear := func(other string) bool { return signature.Near(e.bug.signature, other) }
		if e.Issue.ID != "" && len(use.Unlike) < maxUnlike && !slices.ContainsFunc(use.Unlike, isNear) {
			use.Unlike = append(use.Unlike, e.bug.signature)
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
		if e.Issue.ID == "" {
			continue
		}
		key := subject{incident: e.dump.incident, bug: e.bug}
		if _, known := position[key]; !known {
			position[key] = len(contests)
			contests = append(contests, Contest{Source: e.dump.source, Line: e.dump.line, Thread: e.thread})
		}
		if c := &contests[position[key]]; !slices.Contains(c.Issues, e.Issue.ID) {
			c.Issues = append(c.Issues, e.Issue.ID)
		}
	}
	return slices.DeleteFunc(contests, func(c Contest) bool { return len(c.Issues) < 2 })
}
