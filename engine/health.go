package engine

import (
	"slices"

	"github.com/triage/triage/engine/internal/signature"
)

// maxUnlike is how many unlike signatures are listed for one rule.
const maxUnlike = 5

func (t *tally) health() *Health {
	records := make([]RuleHealth, len(t.origins))
	type pair struct{ origin, bug int32 }
	counted := map[pair]bool{}
	for _, m := range t.marks {
		record := &records[m.origin]
		record.Hits++
		if counted[pair{m.origin, m.bug}] {
			continue
		}
		counted[pair{m.origin, m.bug}] = true
		record.Groups++
		if m.claim != 0 && len(record.Unlike) < maxUnlike {
			s := t.signature(&m)
			if !slices.ContainsFunc(record.Unlike, func(other string) bool { return signature.Near(s, other) }) {
				record.Unlike = append(record.Unlike, s)
			}
		}
	}
	health := &Health{Contested: t.contests()}
	for i, o := range t.origins {
		record := records[i]
		record.ID, record.Bundled, record.Issue, record.Nanoseconds = o.ID, o.Bundled, o.Issue, t.nanoseconds[i]
		if len(record.Unlike) < 2 {
			record.Unlike = nil
		}
		if !o.Off {
			health.Rules = append(health.Rules, record)
		}
	}
	return health
}

// contests finds the failures that the rules of several issues matched.
func (t *tally) contests() []Contest {
	type occurrence struct{ incident, bug int32 }
	var claimed []Contest
	position := map[occurrence]int{}
	for _, m := range t.marks {
		if m.claim == 0 {
			continue
		}
		key := occurrence{t.places[m.place].incident, m.bug}
		if _, known := position[key]; !known {
			f := t.finding(&m)
			position[key] = len(claimed)
			claimed = append(claimed, Contest{Source: f.Source, Line: f.Line, Thread: f.Thread})
		}
		if c, issue := &claimed[position[key]], t.claims.value(m.claim).Issue; !slices.Contains(c.Issues, issue) {
			c.Issues = append(c.Issues, issue)
		}
	}
	return slices.DeleteFunc(claimed, func(c Contest) bool { return len(c.Issues) < 2 })
}
