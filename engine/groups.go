package engine

import (
	"cmp"
	"slices"

	"github.com/triage/triage/engine/internal/signature"
)

// maxSimilar is how many groups are offered as possibly the same as one.
const maxSimilar = 5

// groups gathers the findings by fingerprint. Their statuses must be settled.
func (t *tally) groups() []Group {
	// Sorting positions takes far less memory than a map of slices would.
	order := make([]int, len(t.findings))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int {
		if c := cmp.Compare(t.findings[a].Fingerprint, t.findings[b].Fingerprint); c != 0 {
			return c
		}
		return a - b
	})
	groups := make([]Group, 0, len(t.bugs))
	for len(order) > 0 {
		n := 1
		for n < len(order) && t.findings[order[n]].Fingerprint == t.findings[order[0]].Fingerprint {
			n++
		}
		groups = append(groups, t.group(order[:n:n]))
		order = order[n:]
	}
	sortGroups(groups)
	return groups
}

// sortGroups sorts small keys and then moves each large group once.
func sortGroups(groups []Group) {
	type rank struct{ urgency, count, first, from int }
	ranks := make([]rank, len(groups))
	for i := range groups {
		g := &groups[i]
		ranks[i] = rank{g.Status.urgency()<<8 | int(g.Severity), g.Count, g.Findings[0], i}
	}
	slices.SortFunc(ranks, func(a, b rank) int { return cmp.Or(b.urgency-a.urgency, b.count-a.count, a.first-b.first) })
	for start := range ranks {
		held, at := groups[start], start
		for ranks[at].from != start {
			next := ranks[at].from
			groups[at], ranks[at].from = groups[next], at
			at = next
		}
		groups[at], ranks[at].from = held, at
	}
}

func (s Status) urgency() int {
	return slices.Index([]Status{StatusKnown, StatusNew, StatusRegression}, s)
}

func (t *tally) group(members []int) Group {
	fingerprint := t.findings[members[0]].Fingerprint
	b := t.bugs[fingerprint]
	g := Group{
		Fingerprint: fingerprint, Signature: b.signature, Thin: signature.IsOnce(fingerprint),
		Status: StatusKnown, Findings: members, Rules: t.groupRules(members),
	}
	if b.example != nil {
		g.Example = b.example.dump
	}
	if entry := t.options.Baseline.entries[fingerprint]; entry != nil {
		g.Note = entry.Note
	}
	for _, i := range members {
		f := &t.findings[i]
		g.Severity = max(g.Severity, f.Severity)
		if f.Status.urgency() > g.Status.urgency() {
			g.Status = f.Status
		}
		if f.Issue != "" && !slices.Contains(g.Issues, f.Issue) {
			g.Issues = append(g.Issues, f.Issue)
		}
	}
	g.Sightings, g.Shared = t.sightings(members)
	g.Count = len(g.Sightings)
	return g
}

func (t *tally) groupRules(members []int) []GroupRule {
	byRule := members
	if len(members) > 1 {
		byRule = slices.Clone(members)
		slices.SortStableFunc(byRule, func(a, b int) int {
			x, y := &t.findings[a], &t.findings[b]
			return cmp.Or(cmp.Compare(y.Severity, x.Severity), cmp.Compare(t.marks[a].origin, t.marks[b].origin), cmp.Compare(x.Rule, y.Rule))
		})
	}
	var fired []GroupRule
	for _, i := range byRule {
		f := &t.findings[i]
		if n := len(fired); n == 0 || fired[n-1].ID != f.Rule || fired[n-1].Severity != f.Severity {
			fired = append(fired, GroupRule{ID: f.Rule, Severity: f.Severity, Message: f.Message, Advice: t.marks[i].advice})
		}
		fired[len(fired)-1].Hits++
	}
	return fired
}

// sightings counts each incident once, and finds what they all share. A fact
// holds for an incident if any of its reports states it.
func (t *tally) sightings(members []int) ([]Sighting, []Fact) {
	incidentOf := func(finding int) int32 { return t.places[t.marks[finding].place].incident }
	byIncident := func(a, b int) int { return cmp.Compare(incidentOf(a), incidentOf(b)) }
	if !slices.IsSortedFunc(members, byIncident) {
		members = slices.Clone(members)
		slices.SortStableFunc(members, byIncident)
	}
	var sightings []Sighting
	var shared [len(factNames)]string
	for len(members) > 0 {
		first := &t.findings[members[0]]
		s := Sighting{Source: first.Source, Line: first.Line}
		var values [len(factNames)]string
		for incident := incidentOf(members[0]); len(members) > 0 && incidentOf(members[0]) == incident; members = members[1:] {
			f, facts := &t.findings[members[0]], t.places[t.marks[members[0]].place].facts
			s.Thread, s.Time, s.Version = cmp.Or(s.Thread, f.Thread), cmp.Or(s.Time, facts.Time), cmp.Or(s.Version, facts.Version)
			if n := len(s.Also); f.Source != s.Source && (n == 0 || s.Also[n-1] != f.Source) {
				s.Also = append(s.Also, f.Source)
			}
			for i, value := range facts.values() {
				values[i] = cmp.Or(values[i], value)
			}
		}
		for i, value := range values {
			if sightings == nil {
				shared[i] = value
			} else if shared[i] != value {
				shared[i] = ""
			}
		}
		sightings = append(sightings, s)
	}
	var common []Fact
	for i, value := range shared {
		if value != "" && len(sightings) > 1 {
			common = append(common, Fact{factNames[i], value})
		}
	}
	return sightings, common
}

// maxCompared bounds the groups that are compared with each other. They are the first, which are the ones read.
const maxCompared = 2000

// linkSimilar offers near matches, and groups that one incident showed to be two views of a failure.
func linkSimilar(groups []Group, aliases []alias) {
	groups = groups[:min(len(groups), maxCompared)]
	byTrait := map[signature.Trait][]int{}
	position := map[string]int{}
	for i := range groups {
		if g := &groups[i]; !g.Thin {
			position[g.Fingerprint] = i
			for _, trait := range signature.Traits(g.Signature) {
				if len(byTrait[trait]) <= maxSimilar {
					byTrait[trait] = append(byTrait[trait], i)
				}
			}
		}
	}
	similar := make([][]int, len(groups))
	for _, a := range aliases {
		view, hasView := position[a.view]
		if lead, hasLead := position[a.lead]; hasView && hasLead {
			similar[view], similar[lead] = append(similar[view], lead), append(similar[lead], view)
		}
	}
	for _, i := range position {
		for _, trait := range signature.Traits(groups[i].Signature) {
			similar[i] = append(similar[i], byTrait[trait]...)
		}
		slices.Sort(similar[i])
		for _, other := range slices.Compact(similar[i]) {
			if other != i && len(groups[i].Similar) < maxSimilar {
				groups[i].Similar = append(groups[i].Similar, groups[other].Fingerprint)
			}
		}
	}
}
