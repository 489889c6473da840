package engine

import (
	"fmt"
	"slices"

	"github.com/triage/triage/engine/internal/incident"
	"github.com/triage/triage/native"
	"github.com/triage/triage/native/read"
)

const (
	// maxExamples is how many groups of each severity get an example.
	maxExamples = 500
	// maxExampleFrames bounds each of an example's stacks, and maxExampleWalks its chain of waits.
	maxExampleFrames = 300
	maxExampleWalks  = 16
	maxExampleCauses = 32
)

// keepBug notes a fingerprint's signature, and its first example with lines, from the most telling kind of report.
func (t *tally) keepBug(r *record, h *hit) {
	b, known := t.bugs[h.Fingerprint]
	if !known {
		b.signature = h.Signature
	}
	detail := 0
	if r.Process != nil {
		detail = r.Process.Detail
	}
	if h.HasLines {
		detail += incident.MaxDetail
	}
	if !known && t.hasRoomForExample(r, h) || b.example != nil && detail > b.example.detail {
		if r.dump != nil {
			h.Example = exampleOf(r.dump, h.Walk)
		}
		b.example = &example{h.Example, detail}
	} else if known {
		return
	}
	t.bugs[h.Fingerprint] = b
}

// hasRoomForExample keeps a flood of warnings from using up the examples of errors.
func (t *tally) hasRoomForExample(r *record, h *hit) bool {
	severity := h.Severity
	for _, other := range r.Hits[:min(len(r.Hits), maxExampleWalks)] {
		if other.Walk == h.Walk {
			severity = max(severity, other.Severity)
		}
	}
	t.examples[severity]++
	return t.examples[severity] <= maxExamples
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
	for walk >= 0 && len(taken) < maxExampleWalks && !slices.Contains(taken, walk) {
		taken = append(taken, walk)
		w := d.Walks[walk]
		if len(w.Frames) > maxExampleFrames {
			short.Problems = append(short.Problems, fmt.Sprintf("the example has the first %d of %d frames", maxExampleFrames, len(w.Frames)))
		}
		w.Frames = w.Frames[:min(len(w.Frames), maxExampleFrames)]
		w.Causes, w.Suppressed = shortCauses(w.Causes), shortCauses(w.Suppressed)
		short.Walks = append(short.Walks, w)
		walk = -1
		if w.BlockedBy != "" {
			walk = slices.IndexFunc(d.Walks, func(holder native.Walk) bool { return holder.Thread == w.BlockedBy })
		}
	}
	return detach(&short)
}

// shortCauses keeps the end of a long chain, where the root cause is.
func shortCauses(causes []native.Cause) []native.Cause {
	causes = slices.Clone(causes[max(0, len(causes)-maxExampleCauses):])
	for i := range causes {
		causes[i].Frames = causes[i].Frames[:min(len(causes[i].Frames), maxExampleFrames)]
	}
	return causes
}

// detach copies a dump by way of its JSON. The copy pins none of the reader's
// buffers, and is just what a merge would read from a shard.
func detach(d *native.Dump) *native.Dump {
	copied, err := read.DecodeJSON(read.AppendJSON(nil, d))
	if err != nil {
		// Only a dump built in memory can be outside the model's JSON.
		return d
	}
	for i := range copied.Walks {
		copied.Walks[i].Signature, copied.Walks[i].Fingerprint = d.Walks[i].Signature, d.Walks[i].Fingerprint
	}
	return copied
}
