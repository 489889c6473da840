package tally

import (
	"slices"

	"github.com/triage/triage/engine/internal/nearest"
	"github.com/triage/triage/engine/internal/outcome"
	"github.com/triage/triage/engine/internal/signature"
)

const (
	maxNearest = 5
	// maxFramesApart and maxWordsApart bound what is listed of each side's difference.
	maxFramesApart = 3
	maxWordsApart  = 12
)

// A likeness is the index of the run's variants, and then of those that only the history or the baseline has.
type likeness struct {
	nearest.Index
	// whose is by failure: a variant's position, or the complement of a stranger's.
	whose     []int32
	strangers []stranger
}

// A stranger is a failure that the run did not meet.
type stranger struct {
	fingerprint, signature, shape text
	inHistory                     bool
}

// index masks the signature's words, as a report lists them singly, without the name that marks a secret as one.
func (t *Tally) index(f nearest.Failure, whose int32) int32 {
	head, _ := signature.Split(f.Signature)
	if masked := t.options.Masker.Text(head); masked != head {
		f.Signature = masked + f.Signature[len(head):]
	}
	t.likeness.whose = append(t.likeness.whose, whose)
	return t.likeness.Add(f)
}

// completeIndex does nothing unless some variant will be looked up.
func (t *Tally) completeIndex() error {
	if !slices.ContainsFunc(t.entries, func(e entry) bool { return e.groupUrgency() > 0 }) {
		return nil
	}
	for i := range t.variants {
		if v := &t.variants[i]; v.failure == notIndexed {
			v.failure = t.index(nearest.Failure{Signature: t.texts.get(t.bugs[v.bug].signature), Variant: t.texts.get(v.shape)}, int32(i))
		}
	}
	return t.addStrangers()
}

func (t *Tally) addStrangers() error {
	type failure struct{ fingerprint, shape string }
	remembered := map[failure]bool{}
	add := func(fingerprint string, f nearest.Failure, inHistory bool) {
		if bug, isMet := t.bugOf[keyOf(fingerprint)]; isMet {
			if _, isMet = t.findVariant(bug, f.Variant); isMet {
				return
			}
		}
		t.index(f, ^int32(len(t.likeness.strangers)))
		t.likeness.strangers = append(t.likeness.strangers, stranger{t.texts.keep(fingerprint), t.texts.keep(f.Signature), t.texts.keep(f.Variant), inHistory})
	}
	if t.options.History != nil {
		err := t.options.History.EachVariant(func(fingerprint, signature, shape string, stack []string) {
			add(fingerprint, nearest.Failure{Signature: signature, Variant: shape, Stack: stack}, true)
			if accepted := t.options.Baseline.Entry(fingerprint); accepted != nil {
				if len(accepted.Variants) == 0 {
					shape = ""
				}
				remembered[failure{accepted.Fingerprint, shape}] = true
			}
		})
		if err != nil {
			return err
		}
	}
	for _, accepted := range t.options.Baseline.Entries() {
		shapes := accepted.Variants
		if len(shapes) == 0 && !t.seen[accepted.Fingerprint] {
			shapes = []string{""}
		}
		for _, shape := range shapes {
			if !remembered[failure{accepted.Fingerprint, shape}] {
				add(accepted.Fingerprint, nearest.Failure{Signature: accepted.Signature, Variant: shape}, false)
			}
		}
	}
	return nil
}

// variantStatuses returns the status of each variant, or "" if an incident's lead took all its findings.
func (t *Tally) variantStatuses() []outcome.Status {
	all := make([]outcome.Status, len(t.variants))
	for i := range t.entries {
		if e := &t.entries[i]; int(e.groupUrgency()) >= all[e.variant].Urgency() {
			all[e.variant] = statuses[e.groupUrgency()]
		}
	}
	return all
}

// nearestTo returns the failures most like a variant. New ones do not crowd out the best known one.
func (t *Tally) nearestTo(variant int32, variantStatuses []outcome.Status) []outcome.Neighbor {
	x, own := &t.likeness, t.variants[variant].failure
	var neighbors []outcome.Neighbor
	for _, match := range x.Search(own) {
		n, exists := t.neighbor(match, variantStatuses)
		if !exists {
			continue
		}
		if len(neighbors) == maxNearest {
			if !n.Known || slices.ContainsFunc(neighbors, func(n outcome.Neighbor) bool { return n.Known }) {
				continue
			}
			neighbors = neighbors[:maxNearest-1]
		}
		n.Added, n.Removed = x.difference(own, match.Failure), x.difference(match.Failure, own)
		if t.options.Threads {
			n.Frames = x.Frames(match.Failure)
		}
		neighbors = append(neighbors, n)
	}
	return neighbors
}

func (l *likeness) difference(failure, other int32) outcome.Difference {
	return outcome.Difference{Frames: l.FramesOnlyIn(failure, other, maxFramesApart), Words: l.WordsOnlyIn(failure, other, maxWordsApart)}
}

func (t *Tally) neighbor(match nearest.Match, variantStatuses []outcome.Status) (n outcome.Neighbor, exists bool) {
	whose := t.likeness.whose[match.Failure]
	if whose >= 0 {
		b := &t.bugs[t.variants[whose].bug]
		return outcome.Neighbor{
			Fingerprint: t.texts.get(b.fingerprint), Signature: t.texts.get(b.signature), Variant: t.shape(whose),
			Score: match.Score, From: "run", Known: variantStatuses[whose] == outcome.Known,
		}, variantStatuses[whose] != ""
	}
	s := &t.likeness.strangers[^whose]
	n = outcome.Neighbor{Fingerprint: t.texts.get(s.fingerprint), Signature: t.texts.get(s.signature), Variant: t.texts.get(s.shape), Score: match.Score, From: "baseline"}
	if s.inHistory {
		n.From = "history"
	}
	accepted := t.options.Baseline.Entry(n.Fingerprint)
	n.Known = accepted != nil && accepted.Accepts(n.Variant)
	return n, true
}
