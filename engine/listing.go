package engine

import (
	"iter"

	"github.com/triage/triage/engine/internal/mask"
)

// A Listing has all of what a [Report] has only a sample of. It reads from a
// temporary file, and is not safe for concurrent use.
type Listing struct{ run *run }

// Findings yields every finding in input order.
func (l *Listing) Findings() iter.Seq[Finding] {
	return func(yield func(Finding) bool) {
		for f := range l.run.tally.AllFindings() {
			if !yield(mask.Value(l.run.masker, publishFinding(&f))) {
				return
			}
		}
	}
}

// Sightings yields every sighting of the group at a position in [Report].Groups.
func (l *Listing) Sightings(group int) iter.Seq[Sighting] {
	return func(yield func(Sighting) bool) {
		for s := range l.run.tally.AllSightings(group) {
			if !yield(mask.Value(l.run.masker, Sighting(s))) {
				return
			}
		}
	}
}

// Members yields the positions, in [Listing.Findings], of a group's findings.
func (l *Listing) Members(group int) iter.Seq[int] { return l.run.tally.AllMembers(group) }

// Close removes the file. An error means that what was yielded was cut short. A nil listing has none.
func (l *Listing) Close() error {
	if l == nil {
		return nil
	}
	return l.run.tally.CloseSpool()
}
