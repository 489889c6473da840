package tally

import (
	"fmt"
	"slices"

	"github.com/triage/triage/engine/internal/baseline"
	"github.com/triage/triage/engine/internal/outcome"
)

// status lets no baseline excuse a regression or a trend.
func (t *Tally) status(f *outcome.Finding) outcome.Status {
	accepted := t.options.Baseline.Entry(f.Fingerprint)
	if accepted != nil {
		t.seen[accepted.Fingerprint] = true
	}
	switch {
	case f.KnownAs.Regression:
		return outcome.Regression
	case f.KnownAs.ID != "":
		return outcome.Known
	case f.Role == outcome.Trending, accepted == nil, f.HasVariant && !accepted.Accepts(f.Variant):
		return outcome.New
	case f.Role == outcome.Bystander && !slices.Contains(accepted.Rules, f.Rule):
		// On a healthy stack, what one rule sees has nothing to do with what another saw.
		return outcome.New
	}
	return outcome.Known
}

func (t *Tally) setStatuses() {
	for i := range t.entries {
		f := t.finding(&t.entries[i])
		t.entries[i].urgency = uint8(t.status(&f).Urgency())
	}
}

// accept adds the new failures to the baseline.
func (t *Tally) accept() {
	for i := range t.entries {
		f := t.finding(&t.entries[i])
		if f.Status != outcome.New || f.Role == outcome.Trending {
			continue
		}
		failure := baseline.Failure{
			Fingerprint: f.Fingerprint, Signature: t.options.Masker.Text(f.Signature), Rule: f.Rule,
			// The variants of a finding of summarize say what it is about.
			Variant: f.Variant, HasVariant: f.HasVariant, Exact: f.Role == outcome.Bystander,
		}
		if widened := t.options.Baseline.Add(failure); widened {
			t.Warn(fmt.Sprintf("the messages of %s have more than %d shapes, so its entry in the baseline is widened to accept every variant (%s)",
				f.Fingerprint, baseline.MaxVariants, failure.Signature))
		}
	}
	t.setStatuses()
}

// Unseen lists the baseline's entries that the run did not meet.
func (t *Tally) Unseen() []*baseline.Entry {
	return slices.DeleteFunc(t.options.Baseline.Entries(), func(e *baseline.Entry) bool { return t.seen[e.Fingerprint] })
}
