package tally

import (
	"cmp"
	"slices"

	"github.com/triage/triage/engine/internal/nearest"
	"github.com/triage/triage/engine/internal/outcome"
)

const (
	// maxVariants bounds a group's variants, since messages that are all different would each make one.
	maxVariants = 200
	// otherVariants stands for those past the limit. No message has this shape.
	otherVariants = "..."
)

// A variant is what is kept once for each shape of a bug's messages.
type variant struct {
	shape text
	bug   int32
	// failure is its number in the index of likeness, or notIndexed.
	failure int32
	// folded counts its sightings that have no entry.
	folded int
}

const notIndexed = -1

type variantKey struct {
	bug   int32
	shape string
}

func (l *ledger) shape(variant int32) string { return l.texts.get(l.variants[variant].shape) }

func (l *ledger) findVariant(bug int32, shape string) (int32, bool) {
	if b := &l.bugs[bug]; b.variants > 0 && l.shape(b.firstVariant) == shape {
		return b.firstVariant, true
	}
	at, known := l.laterVariants[variantKey{bug, shape}]
	return at, known
}

// variantFor enters a finding's bug and variant, if they are new.
func (t *Tally) variantFor(r *outcome.Record, f *outcome.Finding) int32 {
	bug, shape := t.bugFor(f), f.Variant
	at, known := t.findVariant(bug, shape)
	if !known && t.bugs[bug].variants >= maxVariants && !t.isSpeltOut(f) {
		shape = otherVariants
		at, known = t.findVariant(bug, shape)
	}
	if known {
		return at
	}
	at = int32(len(t.variants))
	t.variants = append(t.variants, variant{shape: t.texts.keep(shape), bug: bug, failure: t.addToIndex(r, f, at)})
	if b := &t.bugs[bug]; b.variants == 0 {
		b.firstVariant = at
	} else {
		t.laterVariants[variantKey{bug, t.shape(at)}] = at
	}
	t.bugs[bug].variants++
	return at
}

// isSpeltOut reports whether a baseline lists the finding's variant, or would if it accepted it.
func (t *Tally) isSpeltOut(f *outcome.Finding) bool {
	accepted := t.options.Baseline.Entry(f.Fingerprint)
	return f.Role == outcome.Bystander || accepted != nil && slices.Contains(accepted.Variants, f.Variant)
}

// addToIndex takes a variant's stack from its first finding, where a shard leaves it for the merge.
// A healthy stack is compared by its signature alone, which can wait: rules may match a great many.
func (t *Tally) addToIndex(r *outcome.Record, f *outcome.Finding, variant int32) int32 {
	if f.Role == outcome.Bystander {
		return notIndexed
	}
	stack := f.Stack
	if r.Dump != nil {
		t.stack = nearest.AppendStack(t.stack[:0], &r.Dump.Walks[f.Walk])
		stack = t.stack
	}
	failure := t.index(nearest.Failure{Signature: f.Signature, Variant: f.Variant, Stack: stack}, variant)
	if t.options.IsShard {
		f.Stack = t.likeness.Stack(failure)
	}
	return failure
}

// A variantCount is a variant's part in a group.
type variantCount struct {
	variant int32
	count   int
	urgency uint8
	// incident is the last that was counted.
	incident int
}

// countVariants returns the most urgent first, and then the most frequent.
func (t *Tally) countVariants(members []int) []variantCount {
	var counts []variantCount
	place := map[int32]int{}
	for ofIncident := range t.byIncident(members) {
		for _, i := range ofIncident {
			e := &t.entries[i]
			at, known := place[e.variant]
			if !known {
				at, place[e.variant] = len(counts), len(counts)
				counts = append(counts, variantCount{variant: e.variant, count: t.variants[e.variant].folded, incident: -1})
			}
			c := &counts[at]
			if incident := t.dumps[e.dump].incident; c.incident != incident {
				c.count, c.incident = c.count+1, incident
			}
			c.urgency = max(c.urgency, e.groupUrgency())
		}
	}
	slices.SortStableFunc(counts, func(a, b variantCount) int { return cmp.Or(cmp.Compare(b.urgency, a.urgency), b.count-a.count) })
	return counts
}
