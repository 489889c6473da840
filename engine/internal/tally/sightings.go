package tally

import (
	"cmp"
	"slices"

	"github.com/triage/triage/engine/internal/outcome"
)

// A sighting has, beside what a report says, what the history and the spool need.
type sighting struct {
	outcome.Sighting
	incident int
	identity uint64
	variant  int32
	// positions are those of a spooled sighting's findings.
	positions []int
}

// sighting describes one incident. It has the identity of its most telling report, so that it stays the same as others are added.
func (t *Tally) sighting(members []int) sighting {
	first := &t.dumps[t.entries[members[0]].dump]
	s := sighting{
		Sighting: outcome.Sighting{Source: t.texts.get(first.source), Line: first.line},
		incident: first.incident, variant: t.entries[members[0]].variant,
	}
	lead := first
	for _, i := range members {
		d := &t.dumps[t.entries[i].dump]
		if source, n := t.texts.get(d.source), len(s.Also); source != s.Source && (n == 0 || s.Also[n-1] != source) {
			s.Also = append(s.Also, source)
		}
		s.Thread, s.Time = cmp.Or(s.Thread, t.texts.get(t.entries[i].thread)), cmp.Or(s.Time, t.texts.get(d.time))
		s.Version = cmp.Or(s.Version, t.facts.values[d.facts].Version)
		if d != lead && t.processes[d.process].Detail > t.processes[lead.process].Detail {
			lead = d
		}
	}
	s.identity = lead.identity
	return s
}

// keptSightings counts each incident once. Of those that were folded, it has the earliest and the latest.
func (t *Tally) keptSightings(r *rankedBug) []outcome.Sighting {
	var ends []timedSighting
	if f := t.folding.ofBug[r.bug]; f != nil && !f.earliest.time.IsZero() {
		ends = []timedSighting{f.earliest, f.latest}
		slices.SortFunc(ends, func(a, b timedSighting) int { return cmp.Compare(a.incident, b.incident) })
		ends = slices.CompactFunc(ends, func(a, b timedSighting) bool { return a.incident == b.incident })
	}
	sightings := make([]outcome.Sighting, 0, min(r.count, len(r.members)+len(ends)))
	addEnds := func(before int) {
		for ; len(ends) > 0 && ends[0].incident < before; ends = ends[1:] {
			sightings = append(sightings, ends[0].Sighting)
		}
	}
	for members := range t.byIncident(r.members) {
		addEnds(t.incidentOf(members[0]))
		sightings = append(sightings, t.sighting(members).Sighting)
	}
	addEnds(t.sightings)
	return sightings
}

type factValues = [len(outcome.FactNames)]string

// shared finds what two or more sightings all have. A fact holds for an incident if any of its reports states it.
func (t *Tally) shared(r *rankedBug) []outcome.Fact {
	if r.count < 2 {
		return nil
	}
	var common *factValues
	for members := range t.byIncident(r.members) {
		var values factValues
		for _, i := range members {
			for j, value := range t.facts.values[t.dumps[t.entries[i].dump].facts].Values() {
				values[j] = cmp.Or(values[j], value)
			}
		}
		if common == nil {
			common = new(values)
		}
		keepCommon(common, values)
	}
	if f := t.folding.ofBug[r.bug]; f != nil {
		keepCommon(common, f.shared)
	}
	var facts []outcome.Fact
	for i, value := range common {
		if value != "" {
			facts = append(facts, outcome.Fact{Name: outcome.FactNames[i], Value: value})
		}
	}
	return facts
}

func keepCommon(common *factValues, values factValues) {
	for i, value := range values {
		if common[i] != value {
			common[i] = ""
		}
	}
}
