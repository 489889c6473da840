package tally

import (
	"cmp"
	"iter"
	"slices"

	"github.com/triage/triage/engine/internal/outcome"
	"github.com/triage/triage/rules"
)

// A rankedBug is what a group is sorted by, known before the group is built.
type rankedBug struct {
	*bug
	status   outcome.Status
	severity rules.Severity
	count    int
	// members indexes the entries.
	members []int
}

// Groups returns their number, and the groups: regressions, then new failures,
// then known ones; within each, the most severe and then the most frequent first.
func (t *Tally) Groups() (int, iter.Seq[outcome.Group]) {
	ranked := t.rankBugs()
	similar := similarBugs(ranked, t.aliases)
	return len(ranked), func(yield func(outcome.Group) bool) {
		for i := range ranked {
			g := t.group(&ranked[i])
			g.Similar = similar[ranked[i].bug]
			if !yield(g) {
				return
			}
		}
	}
}

func (t *Tally) rankBugs() []rankedBug {
	ranked := make([]rankedBug, len(t.bugs))
	for i := range t.entries {
		e := &t.entries[i]
		r := &ranked[e.bug.index]
		if r.bug == nil || e.status.Urgency() > r.status.Urgency() {
			r.status = e.status
		}
		r.bug, r.severity, r.members = e.bug, max(r.severity, e.Severity), append(r.members, i)
	}
	// An incident's lead may have taken all of a bug's findings.
	ranked = slices.DeleteFunc(ranked, func(r rankedBug) bool { return r.bug == nil })
	for i := range ranked {
		for range t.byIncident(ranked[i].members) {
			ranked[i].count++
		}
	}
	slices.SortFunc(ranked, func(a, b rankedBug) int {
		return cmp.Or(b.status.Urgency()-a.status.Urgency(), cmp.Compare(b.severity, a.severity), b.count-a.count, a.members[0]-b.members[0])
	})
	return ranked
}

// byIncident yields the members of each incident in turn.
func (t *Tally) byIncident(members []int) iter.Seq[[]int] {
	compare := func(a, b int) int { return cmp.Compare(t.entries[a].dump.incident, t.entries[b].dump.incident) }
	return func(yield func([]int) bool) {
		rest := members
		if !slices.IsSortedFunc(rest, compare) {
			rest = slices.SortedStableFunc(slices.Values(rest), compare)
		}
		for n := 0; len(rest) > 0; rest = rest[n:] {
			for n = 1; n < len(rest) && compare(rest[0], rest[n]) == 0; {
				n++
			}
			if !yield(rest[:n]) {
				return
			}
		}
	}
}

func (t *Tally) group(r *rankedBug) outcome.Group {
	g := outcome.Group{
		Fingerprint: r.fingerprint, Signature: r.signature, Status: r.status, Severity: r.severity,
		Count: r.count, Rules: t.groupRules(r.members), Findings: r.members,
	}
	if r.example != nil {
		g.Example = r.example.dump
	}
	if accepted := t.options.Baseline.Entry(g.Fingerprint); accepted != nil {
		g.Note = accepted.Note
	}
	for _, i := range r.members {
		if issue := t.entries[i].knownAs.ID; issue != "" && !slices.Contains(g.Issues, issue) {
			g.Issues = append(g.Issues, issue)
		}
	}
	g.Owner, g.Tags = t.ownerAndTags(r.members)
	g.Sightings, g.Shared = t.sightings(r)
	return g
}

// ownerAndTags prefers the owner that the most severe rule names to any of a source file.
func (t *Tally) ownerAndTags(members []int) (owner string, tags rules.Tags) {
	var named rules.Severity
	for _, i := range members {
		s := t.entries[i].Statement
		tags = tags.Union(s.Tags)
		if s.OwnsFile {
			owner = cmp.Or(owner, s.Owner)
		} else if s.Owner != "" && s.Severity > named {
			owner, named = s.Owner, s.Severity
		}
	}
	return owner, tags
}

func (t *Tally) groupRules(members []int) []outcome.GroupRule {
	byRule := slices.Clone(members)
	slices.SortStableFunc(byRule, func(a, b int) int {
		x, y := &t.entries[a], &t.entries[b]
		return cmp.Or(cmp.Compare(y.Severity, x.Severity), cmp.Compare(x.Origin, y.Origin), cmp.Compare(x.Rule, y.Rule))
	})
	var fired []outcome.GroupRule
	for _, i := range byRule {
		e := &t.entries[i]
		if n := len(fired); n == 0 || fired[n-1].ID != e.Rule || fired[n-1].Severity != e.Severity {
			fired = append(fired, outcome.GroupRule{ID: e.Rule, Severity: e.Severity, Message: e.Message, Advice: e.Advice})
		}
		fired[len(fired)-1].Hits++
	}
	return fired
}

type factValues = [len(outcome.FactNames)]string

// sightings counts each incident once, and finds what two or more all share.
func (t *Tally) sightings(r *rankedBug) ([]outcome.Sighting, []outcome.Fact) {
	sightings := make([]outcome.Sighting, 0, r.count)
	var shared factValues
	for members := range t.byIncident(r.members) {
		s, values := t.sighting(members)
		for i, value := range values {
			if len(sightings) == 0 {
				shared[i] = value
			} else if shared[i] != value {
				shared[i] = ""
			}
		}
		sightings = append(sightings, s)
	}
	var common []outcome.Fact
	for i, value := range shared {
		if value != "" && len(sightings) > 1 {
			common = append(common, outcome.Fact{Name: outcome.FactNames[i], Value: value})
		}
	}
	return sightings, common
}

// sighting describes one incident. A fact holds for it if any of its reports states it.
func (t *Tally) sighting(members []int) (s outcome.Sighting, values factValues) {
	first := t.entries[members[0]].dump
	s.Source, s.Line = first.source, first.line
	for _, i := range members {
		d := t.entries[i].dump
		if n := len(s.Also); d.source != s.Source && (n == 0 || s.Also[n-1] != d.source) {
			s.Also = append(s.Also, d.source)
		}
		s.Thread, s.Time, s.Version = cmp.Or(s.Thread, t.entries[i].thread), cmp.Or(s.Time, d.facts.Time), cmp.Or(s.Version, d.facts.Version)
		for j, value := range d.facts.Values() {
			values[j] = cmp.Or(values[j], value)
		}
	}
	return s, values
}
