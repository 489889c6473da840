package tally

import (
	"fmt"
	"slices"
	"strings"

	"github.com/triage/triage/engine/internal/incident"
	"github.com/triage/triage/engine/internal/outcome"
	"github.com/triage/triage/native"
)

const (
	// maxExamples is how many groups of each severity get an example.
	maxExamples = 300
	// maxExampleFrames bounds each of an example's stacks, and maxExampleWalks its chain of waits.
	maxExampleFrames = 300
	maxExampleWalks  = 16
	maxExampleCauses = 32
)

// offerExample keeps a fingerprint's first example with lines, from the most telling kind of report.
func (t *Tally) offerExample(b *bug, r *outcome.Record, f *outcome.Finding) {
	if !t.hasRoomForExample(b, r, f) {
		return
	}
	detail := 0
	if r.Process != nil {
		detail = r.Process.Detail
	}
	if f.HasLines {
		detail += incident.MaxDetail
	}
	if r.Dump == nil && f.Example == nil || b.example > 0 && detail <= t.examples[b.example-1].detail {
		return
	}
	if r.Dump != nil {
		f.Example = exampleOf(r.Dump, f.Walk)
	}
	if b.example == 0 {
		t.examples = append(t.examples, example{})
		b.example = int32(len(t.examples))
	}
	t.examples[b.example-1] = example{f.Example, detail}
}

// hasRoomForExample keeps a flood of warnings from using up the examples of errors.
// Once full it refuses better examples too: a shard fills up no sooner than the whole
// run, and so has kept each one that the merge will want.
func (t *Tally) hasRoomForExample(b *bug, r *outcome.Record, f *outcome.Finding) bool {
	severity := f.Severity
	for _, other := range r.Findings[:min(len(r.Findings), maxExampleWalks)] {
		if other.Walk == f.Walk {
			severity = max(severity, other.Severity)
		}
	}
	if bit := uint8(1) << severity; b.severities&bit == 0 {
		b.severities |= bit
		t.exampleCount[severity]++
	}
	return t.exampleCount[severity] <= maxExamples
}

type example struct {
	dump   *native.Dump
	detail int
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
