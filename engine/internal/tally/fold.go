package tally

import (
	"iter"
	"slices"
	"time"

	"github.com/triage/triage/engine/internal/incident"
	"github.com/triage/triage/engine/internal/outcome"
)

// So that memory follows the number of groups, a large run stops making entries for more
// of the same. Such a finding is folded: it adds to the count of an entry of its kind,
// and what is particular to it goes to the spool, if anything will want it.

const (
	// keptFindings is how many findings are kept before any is folded. It is more than a SARIF report lists.
	keptFindings = 25_001
	// keptBytes is the same for a run whose messages are long. A brief report shows three of a rule's.
	keptBytes, briefBytes = 8 << 20, 256 << 10
	// keptOfGroup is how many entries any group may have, for a report to show.
	keptOfGroup = 8
)

type folding struct {
	// isOn says that findings may be folded, and spools that they are then written out.
	isOn, spools bool
	entryOf      map[kind]int32
	ofBug        map[int32]*folded
	spool        spool
	rows         stream
}

// folded sums up a bug's sightings that have no entry.
type folded struct {
	count  int
	shared factValues
	// earliest and latest are kept, for a report's span of time.
	earliest, latest timedSighting
	rows             stream
}

type timedSighting struct {
	outcome.Sighting
	incident int
	time     time.Time
}

func (t *Tally) isFull() bool {
	return t.folding.isOn && (len(t.entries) >= keptFindings || t.messageBytes >= keptBytes || t.options.Brief && t.messageBytes >= briefBytes)
}

// canFold is false for a dump that may yet join an incident, which would change its findings.
func (t *Tally) canFold(r *outcome.Record, kinds []kind) bool {
	return t.isFull() && r.Process == nil && !slices.ContainsFunc(kinds, func(k kind) bool {
		_, isKept := t.folding.entryOf[k]
		return !isKept
	})
}

// offerToFold lets the last entry stand for those of its kind that follow.
func (t *Tally) offerToFold(r *outcome.Record, k kind) {
	if t.isFull() && r.Process == nil && t.bug(k).entries >= keptOfGroup {
		t.folding.entryOf[k] = int32(len(t.entries) - 1)
	}
}

func (t *Tally) fold(r *outcome.Record, kinds []kind) {
	for i, k := range kinds {
		at := t.folding.entryOf[k]
		t.entries[at].folded++
		if !slices.ContainsFunc(kinds[:i], func(earlier kind) bool { return earlier.variant == k.variant }) {
			t.variants[k.variant].folded++
		}
		if !slices.ContainsFunc(kinds[:i], func(earlier kind) bool { return t.bugAt(earlier) == t.bugAt(k) }) {
			t.foldSighting(r, kinds, i)
		}
		if t.folding.spools {
			t.spoolFinding(r, i, at)
		}
	}
	t.findings += len(kinds)
	t.sightings++
}

// foldSighting takes the position in the record of the bug's first finding.
func (t *Tally) foldSighting(r *outcome.Record, kinds []kind, first int) {
	bug, values := t.bugAt(kinds[first]), r.Facts.Values()
	f := t.folding.ofBug[bug]
	if f == nil {
		f = &folded{shared: values}
		t.folding.ofBug[bug] = f
	}
	f.count++
	keepCommon(&f.shared, values)

	s := sighting{
		Sighting: outcome.Sighting{Source: r.Source, Line: r.Line, Time: r.Facts.Time, Version: r.Facts.Version},
		incident: t.sightings, identity: r.Identity, variant: kinds[first].variant,
	}
	for i := first; i < len(kinds) && s.Thread == ""; i++ {
		if t.bugAt(kinds[i]) == bug {
			s.Thread = r.Findings[i].Thread
		}
	}
	if at := incident.TimeOf(s.Time); !at.IsZero() {
		if f.earliest.time.IsZero() || at.Before(f.earliest.time) {
			f.earliest = timedSighting{s.Sighting, s.incident, at}
		}
		if f.latest.time.IsZero() || at.After(f.latest.time) {
			f.latest = timedSighting{s.Sighting, s.incident, at}
		}
	}
	if t.folding.spools {
		for i := first; i < len(kinds); i++ {
			if t.bugAt(kinds[i]) == bug {
				s.positions = append(s.positions, t.findings+i)
			}
		}
		s.put(&f.rows.tail)
		t.folding.spool.endRow(&f.rows)
	}
}

func (s *sighting) put(r *row) {
	for _, n := range [...]int{s.incident, int(s.identity >> 32), int(uint32(s.identity)), int(s.variant), s.Line, len(s.positions)} {
		r.putNumber(n)
	}
	for _, position := range s.positions {
		r.putNumber(position)
	}
	for _, text := range [...]string{s.Source, s.Thread, s.Time, s.Version} {
		r.putString(text)
	}
}

func (s *sighting) get(r *row) {
	s.incident = r.number()
	s.identity = uint64(r.number()) << 32
	s.identity |= uint64(uint32(r.number()))
	s.variant = int32(r.number())
	s.Line = r.number()
	s.positions = make([]int, r.number())
	for i := range s.positions {
		s.positions[i] = r.number()
	}
	for _, text := range [...]*string{&s.Source, &s.Thread, &s.Time, &s.Version} {
		*text = r.string()
	}
}

func (t *Tally) spoolFinding(r *outcome.Record, i int, entry int32) {
	rows := &t.folding.rows
	for _, n := range [...]int{t.findings + i, int(entry), r.Line} {
		rows.tail.putNumber(n)
	}
	for _, text := range [...]string{r.Source, r.Findings[i].Thread, r.Findings[i].Message} {
		rows.tail.putString(text)
	}
	t.folding.spool.endRow(rows)
}

// AllFindings yields the findings in input order, the spooled ones too.
func (t *Tally) AllFindings() iter.Seq[outcome.Finding] {
	return func(yield func(outcome.Finding) bool) {
		kept := t.entries
		yieldKept := func(before int) bool {
			for ; len(kept) > 0 && kept[0].position < before; kept = kept[1:] {
				if !yield(t.finding(&kept[0])) {
					return false
				}
			}
			return true
		}
		for r := range t.folding.spool.rows(&t.folding.rows) {
			position := r.number()
			f := t.finding(&t.entries[r.number()])
			f.Line = r.number()
			for _, text := range [...]*string{&f.Source, &f.Thread, &f.Message} {
				*text = r.string()
			}
			if !yieldKept(position) || !yield(f) {
				return
			}
		}
		yieldKept(t.findings)
	}
}

// allSightings yields a group's sightings in input order, the spooled ones too.
func (t *Tally) allSightings(r *rankedBug) iter.Seq[sighting] {
	return func(yield func(sighting) bool) {
		kept := slices.Collect(t.byIncident(r.members))
		yieldKept := func(before int) bool {
			for ; len(kept) > 0 && t.incidentOf(kept[0][0]) < before; kept = kept[1:] {
				if !yield(t.sighting(kept[0])) {
					return false
				}
			}
			return true
		}
		if f := t.folding.ofBug[r.bug]; f != nil {
			for row := range t.folding.spool.rows(&f.rows) {
				var s sighting
				s.get(row)
				if !yieldKept(s.incident) || !yield(s) {
					return
				}
			}
		}
		yieldKept(t.sightings)
	}
}

// AllSightings yields the sightings of the group at a place in [Tally.Groups], the spooled ones too.
func (t *Tally) AllSightings(group int) iter.Seq[outcome.Sighting] {
	return func(yield func(outcome.Sighting) bool) {
		for s := range t.allSightings(&t.ranked[group]) {
			if !yield(s.Sighting) {
				return
			}
		}
	}
}

// AllMembers yields the positions, in [Tally.AllFindings], of a group's findings.
func (t *Tally) AllMembers(group int) iter.Seq[int] {
	return func(yield func(int) bool) {
		kept := t.ranked[group].members
		yieldKept := func(before int) bool {
			for ; len(kept) > 0 && t.entries[kept[0]].position < before; kept = kept[1:] {
				if !yield(t.entries[kept[0]].position) {
					return false
				}
			}
			return true
		}
		for s := range t.allSightings(&t.ranked[group]) {
			for _, position := range s.positions {
				if !yieldKept(position) || !yield(position) {
					return
				}
			}
		}
		yieldKept(t.findings)
	}
}

// CloseSpool removes the spool, and returns its first error.
func (t *Tally) CloseSpool() error { return t.folding.spool.close() }
