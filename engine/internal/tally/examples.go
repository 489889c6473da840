package tally

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/triage/triage/engine/internal/incident"
	"github.com/triage/triage/engine/internal/outcome"
	"github.com/triage/triage/native"
	"github.com/triage/triage/rules"
)

const (
	// maxExamples is how many groups of each severity get an example.
	maxExamples = 300
	// maxExampleKinds is how many of a rule's variants in a group get one.
	maxExampleKinds = 12
	// maxExamplePeers bounds the search for the other findings on a walk.
	maxExamplePeers = 16
	// maxExampleFrames bounds each of an example's stacks, and maxExampleWalks its chain of waits.
	maxExampleFrames = 300
	maxExampleWalks  = 16
	maxExampleCauses = 32
)

// examples holds the most telling dump for each kind of finding. Which of a group's is shown
// can be decided only at the end, as it follows from the incidents and the baseline.
type examples struct {
	kept []example
	// ofKind gives 1 + the position in kept.
	ofKind map[kind]int32
	// bugs counts those that asked for an example, by severity, and kinds does so for each rule of a bug.
	bugs  [rules.Error + 1]int
	kinds map[ruleOfBug]int
}

type ruleOfBug struct{ bug, label int32 }

type example struct {
	dump *native.Dump
	bug  int32
	// rules counts those that fired on the walk.
	rules, detail int
}

func (e *example) compare(other *example) int {
	return cmp.Or(e.rules-other.rules, e.detail-other.detail)
}

// offerExample takes a record's finding by its position.
func (t *Tally) offerExample(k kind, r *outcome.Record, position int) {
	f, peers, x := &r.Findings[position], onSameWalk(r.Findings, position), &t.examples
	if !t.hasRoomForExample(t.bug(k), peers) {
		return
	}
	offer := example{dump: f.Example, bug: t.bugAt(k), rules: len(peers)}
	if r.Process != nil {
		offer.detail = r.Process.Detail
	}
	if f.HasLines {
		offer.detail += incident.MaxDetail
	}
	at, rule := x.ofKind[k], ruleOfBug{offer.bug, k.label}
	if at > 0 && offer.compare(&x.kept[at-1]) <= 0 {
		return
	}
	if x.ofKind == nil {
		x.ofKind, x.kinds = map[kind]int32{}, map[ruleOfBug]int{}
	}
	if at == 0 {
		x.kinds[rule]++
	}
	if x.kinds[rule] > maxExampleKinds {
		return
	}
	// The findings on a walk share one copy, in a shard too.
	for i := range peers {
		offer.dump = cmp.Or(offer.dump, peers[i].Example)
	}
	if offer.dump == nil && r.Dump != nil {
		f.Example = exampleOf(r.Dump, f.Walk)
		offer.dump = f.Example
	}
	switch {
	case offer.dump == nil:
	case at > 0:
		x.kept[at-1] = offer
	default:
		x.kept = append(x.kept, offer)
		x.ofKind[k] = int32(len(x.kept))
	}
}

// onSameWalk returns a finding with its neighbours on the same walk.
func onSameWalk(findings []outcome.Finding, position int) []outcome.Finding {
	start, end, walk := position, position+1, findings[position].Walk
	for start > max(0, position-maxExamplePeers) && findings[start-1].Walk == walk {
		start--
	}
	for end < min(len(findings), position+maxExamplePeers) && findings[end].Walk == walk {
		end++
	}
	return findings[start:end]
}

// exampleFor returns a dump on which the group's most urgent rule fired, or nil.
func (t *Tally) exampleFor(r *rankedBug) *native.Dump {
	var lead *entry
	var best *example
	for _, i := range r.members {
		e := &t.entries[i]
		if e.example == 0 {
			continue
		}
		x, d := &t.examples.kept[e.example-1], &t.dumps[e.dump]
		// A finding that its incident brought to this group vouches only for its own dump.
		if x.bug != r.bug && (x.dump.Line != d.line || x.dump.Source != t.texts.get(d.source)) {
			continue
		}
		if lead == nil || cmp.Or(
			cmp.Compare(e.urgency, lead.urgency), cmp.Compare(e.severity, lead.severity), trueFirst(hasFrames(x.dump), hasFrames(best.dump)),
			cmp.Compare(lead.origin, e.origin), x.rules-best.rules, trueFirst(x.bug == r.bug, best.bug == r.bug), x.detail-best.detail,
		) > 0 {
			lead, best = e, x
		}
	}
	if best == nil {
		return nil
	}
	return best.dump
}

func hasFrames(d *native.Dump) bool {
	return len(d.Walks) > 0 && len(d.Walks[0].Frames)+len(d.Walks[0].RootCause().Frames) > 0
}

// trueFirst is positive if only a holds, and negative if only b does.
func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

// hasRoomForExample keeps a flood of warnings from using up the examples of errors.
// Once full it refuses better examples too: a shard fills up no sooner than the whole
// run, and so has kept each one that the merge will want.
func (t *Tally) hasRoomForExample(b *bug, onWalk []outcome.Finding) bool {
	var severity rules.Severity
	for i := range onWalk {
		severity = max(severity, onWalk[i].Severity)
	}
	if bit := uint8(1) << severity; b.severities&bit == 0 {
		b.severities |= bit
		t.examples.bugs[severity]++
	}
	return t.examples.bugs[severity] <= maxExamples
}

// exampleOf cuts a dump down to one walk and those that it waits for.
func exampleOf(d *native.Dump, walk int) *native.Dump {
	short := *d
	short.Problems, short.Walks = slices.Clip(d.Problems), nil
	var taken []int
	holders := d.Holders()
	for walk >= 0 && len(taken) < maxExampleWalks && !slices.Contains(taken, walk) {
		taken = append(taken, walk)
		w := d.Walks[walk]
		if len(w.Frames) > maxExampleFrames {
			short.Problems = append(short.Problems, fmt.Sprintf("the example has the first %d of %d frames", maxExampleFrames, len(w.Frames)))
		}
		w.Frames = detach(w.Frames)
		w.Causes, w.Suppressed = shortCauses(w.Causes), shortCauses(w.Suppressed)
		short.Walks = append(short.Walks, w)
		walk = holders[walk]
	}
	return &short
}

// shortCauses keeps the end of a long chain, where the root cause is.
func shortCauses(causes []native.Cause) []native.Cause {
	causes = slices.Clone(causes[max(0, len(causes)-maxExampleCauses):])
	for i := range causes {
		causes[i].Frames = detach(causes[i].Frames)
	}
	return causes
}

// detach copies the innermost frames with their text, which may be slices of a
// whole input record. The rest of a dump's text is its own.
func detach(frames []native.Frame) []native.Frame {
	frames = slices.Clone(frames[:min(len(frames), maxExampleFrames)])
	for i := range frames {
		f := &frames[i]
		all := strings.Clone(f.Function + f.Class + f.Method + f.Descriptor + f.Module + f.File)
		for _, text := range [...]*string{&f.Function, &f.Class, &f.Method, &f.Descriptor, &f.Module, &f.File} {
			*text, all = all[:len(*text)], all[len(*text):]
		}
	}
	return frames
}
