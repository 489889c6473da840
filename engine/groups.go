package engine

import (
	"cmp"
	"runtime"
	"slices"
	"sync"

	"github.com/triage/triage/engine/internal/signature"
	"github.com/triage/triage/rules"
)

// A grouper has a tally's findings, by the positions of their marks.
type grouper struct {
	*tally
	findings []Finding
	jobs     int
}

const groupsWorthAWorker = 1000

func (e *Engine) group(t *tally, findings []Finding) []Group {
	return grouper{t, findings, cmp.Or(max(e.options.Jobs, 0), runtime.GOMAXPROCS(0))}.groups()
}

// groups gathers the findings by fingerprint.
func (t grouper) groups() []Group {
	// All groups' members share one array, which a counting sort fills.
	ends := make([]int, len(t.bugs)+1)
	for i := range t.marks {
		ends[t.marks[i].bug+1]++
	}
	for i := range t.bugs {
		ends[i+1] += ends[i]
	}
	order := make([]int, len(t.marks))
	for i := range t.marks {
		end := &ends[t.marks[i].bug]
		order[*end] = i
		*end++
	}

	ranks := make([]rank, 0, len(t.bugs))
	start := 0
	for _, end := range ends[:len(t.bugs)] {
		if end > start {
			ranks = append(ranks, t.rank(order[start:end:end]))
		}
		start = end
	}
	slices.SortFunc(ranks, func(a, b rank) int { return cmp.Or(b.urgency-a.urgency, b.count-a.count, a.first-b.first) })
	groups := make([]Group, len(ranks))
	var workers sync.WaitGroup
	share := max(len(ranks)/t.jobs+1, groupsWorthAWorker)
	for start := 0; start < len(ranks); start += share {
		workers.Go(func() {
			for i := start; i < min(start+share, len(ranks)); i++ {
				t.fillGroup(&groups[i], ranks[i].members)
			}
		})
	}
	workers.Wait()
	return groups
}

// A rank is what a group is sorted by, known before the group is built.
type rank struct {
	urgency, count, first int
	members               []int
}

func (t grouper) rank(members []int) rank {
	status, severity := t.worst(members)
	r := rank{urgency: status.urgency()<<8 | int(severity), first: members[0], members: members}
	last := int32(-1)
	for _, i := range t.byIncident(members) {
		if incident := t.incidentOf(i); incident != last {
			r.count, last = r.count+1, incident
		}
	}
	return r
}

func (t grouper) worst(members []int) (Status, rules.Severity) {
	status, severity := StatusKnown, rules.Severity(0)
	for _, i := range members {
		f := &t.findings[i]
		if severity = max(severity, f.Severity); f.Status.urgency() > status.urgency() {
			status = f.Status
		}
	}
	return status, severity
}

func (t grouper) incidentOf(finding int) int32 { return t.places[t.marks[finding].place].incident }

// byIncident returns members with each incident's together, copying only if need be.
func (t grouper) byIncident(members []int) []int {
	compare := func(a, b int) int { return cmp.Compare(t.incidentOf(a), t.incidentOf(b)) }
	if !slices.IsSortedFunc(members, compare) {
		members = slices.Clone(members)
		slices.SortStableFunc(members, compare)
	}
	return members
}

func (s Status) urgency() int {
	switch s {
	case StatusRegression:
		return 2
	case StatusNew:
		return 1
	}
	return 0
}

func (t grouper) fillGroup(g *Group, members []int) {
	b := t.bugs[t.marks[members[0]].bug]
	g.Fingerprint, g.Signature, g.Findings = t.findings[members[0]].Fingerprint, t.texts.get(b.signature), members
	g.Thin, g.Rules = signature.IsOnce(g.Fingerprint), t.groupRules(members)
	g.Status, g.Severity = t.worst(members)
	if b.example != 0 {
		g.Example = t.examples[b.example-1].dump
	}
	if entry := t.options.Baseline.entries[g.Fingerprint]; entry != nil {
		g.Note = entry.Note
	}
	for _, i := range members {
		if issue := t.findings[i].Issue; issue != "" && !slices.Contains(g.Issues, issue) {
			g.Issues = append(g.Issues, issue)
		}
	}
	g.Sightings, g.Shared = t.sightings(t.byIncident(members))
	g.Count = len(g.Sightings)
}

func (t grouper) groupRules(members []int) []GroupRule {
	byRule := members
	if len(members) > 1 {
		byRule = slices.Clone(members)
		slices.SortStableFunc(byRule, func(a, b int) int {
			x, y := &t.findings[a], &t.findings[b]
			return cmp.Or(cmp.Compare(y.Severity, x.Severity), cmp.Compare(t.marks[a].origin, t.marks[b].origin), cmp.Compare(x.Rule, y.Rule))
		})
	}
	fired := make([]GroupRule, 0, min(len(members), 4))
	for _, i := range byRule {
		f := &t.findings[i]
		if n := len(fired); n == 0 || fired[n-1].ID != f.Rule || fired[n-1].Severity != f.Severity {
			fired = append(fired, GroupRule{ID: f.Rule, Severity: f.Severity, Message: f.Message, Advice: t.texts.get(t.marks[i].advice)})
		}
		fired[len(fired)-1].Hits++
	}
	return fired
}

// sightings counts each incident once, and finds what they all share. A fact
// holds for an incident if any of its reports states it.
func (t grouper) sightings(members []int) ([]Sighting, []Fact) {
	var sightings []Sighting
	var shared [len(factNames)]string
	for len(members) > 0 {
		first := &t.findings[members[0]]
		s := Sighting{Source: first.Source, Line: first.Line}
		var values [len(factNames)]string
		for incident := t.incidentOf(members[0]); len(members) > 0 && t.incidentOf(members[0]) == incident; members = members[1:] {
			f, number := &t.findings[members[0]], t.places[t.marks[members[0]].place].facts
			s.Thread = cmp.Or(s.Thread, f.Thread)
			if n := len(s.Also); f.Source != s.Source && (n == 0 || s.Also[n-1] != f.Source) {
				s.Also = append(s.Also, f.Source)
			}
			if number == 0 {
				continue
			}
			facts := t.facts.value(number)
			s.Time, s.Version = cmp.Or(s.Time, facts.Time), cmp.Or(s.Version, facts.Version)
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
