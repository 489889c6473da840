package tally

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"iter"
	"time"

	"github.com/triage/triage/engine/internal/history"
	"github.com/triage/triage/engine/internal/incident"
	"github.com/triage/triage/engine/internal/outcome"
)

// remember records the run's sightings in the history, takes each group's past from it, and warns of trends.
func (t *Tally) remember() error {
	ranked := t.rankBugs()
	pasts, err := t.options.History.Record(t.options.Release, time.Now(), func(yield func(history.Group) bool) {
		for i := range ranked {
			b := &t.bugs[ranked[i].bug]
			g := history.Group{
				Fingerprint: t.texts.get(b.fingerprint), Signature: t.options.Masker.Text(t.texts.get(b.signature)), Sightings: t.toRemember(&ranked[i]),
			}
			if !yield(g) {
				return
			}
		}
	})
	if err != nil {
		return err
	}
	t.pasts = make(map[int32]*outcome.Past, len(pasts))
	for i, past := range pasts {
		t.pasts[ranked[i].bug] = past
		if statement, isOn := t.options.TrendStatement(past); isOn {
			// It goes with the last sighting, so as not to count as one.
			last := t.entries[ranked[i].members[len(ranked[i].members)-1]]
			f := outcome.Finding{Statement: statement, Thread: t.texts.get(last.thread), Role: outcome.Trending}
			t.addEntry(last.dump, t.kindOf(&f, last.variant), &f)
		}
	}
	return nil
}

func (t *Tally) toRemember(r *rankedBug) iter.Seq[history.Sighting] {
	return func(yield func(history.Sighting) bool) {
		var variant int32
		stack := func() []string {
			if t.variants[variant].failure == notIndexed {
				return nil
			}
			frames := t.likeness.Stack(t.variants[variant].failure)
			for i, frame := range frames {
				frames[i] = t.options.Masker.Text(frame)
			}
			return frames
		}
		for s := range t.allSightings(r) {
			variant = s.variant
			if s.identity == 0 {
				// The shards of the first release have none.
				sum := sha256.Sum256(fmt.Appendf(nil, "%q %d %q", s.Source, s.Line, s.Time))
				s.identity = binary.BigEndian.Uint64(sum[:])
			}
			if !yield(history.Sighting{Identity: s.identity, Time: incident.TimeOf(s.Time), Source: s.Source, Line: s.Line, Variant: t.shape(variant), Stack: stack}) {
				return
			}
		}
	}
}
