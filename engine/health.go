package engine

import (
	"slices"

	"github.com/triage/triage/engine/internal/signature"
)

// maxUnlike is how many unlike signatures are listed for one rule.
const maxUnlike = 5

func (t *tally) health() *Health {
	records := make([]RuleHealth, len(t.origins))
	type pair struct {
		origin      int32
		fingerprint string
	}
	counted := map[pair]bool{}
	for i, m := range t.marks {
		record, fingerprint := &records[m.origin], t.findings[i].Fingerprint
		record.Hits++
		if counted[pair{m.origin, fingerprint}] {
			continue
		}
		counted[pair{m.origin, fingerprint}] = true
		record.Groups++
		if m.claimed != nil && m.claimed.own.Issue != "" && len(record.Unlike) < maxUnlike {
			s := t.bugs[m.bug].signature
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
	type failure struct {
		incident    int32
		fingerprint string
	}
	var claimed []Contest
	position := map[failure]int{}
	for i, m := range t.marks {
		if m.claimed == nil || m.claimed.own.Issue == "" {
			continue
		}
		f := &t.findings[i]
		key := failure{t.places[m.place].incident, f.Fingerprint}
		if _, known := position[key]; !known {
			position[key] = len(claimed)
			claimed = append(claimed, Contest{Source: f.Source, Line: f.Line, Thread: f.Thread})
		}
		if c := &claimed[position[key]]; !slices.Contains(c.Issues, m.claimed.own.Issue) {
			c.Issues = append(c.Issues, m.claimed.own.Issue)
		}
	}
	return slices.DeleteFunc(claimed, func(c Contest) bool { return len(c.Issues) < 2 })
}
