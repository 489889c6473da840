package script

import (
	"slices"

	"github.com/triage/triage/engine/internal/outcome"
	"github.com/triage/triage/native"
)

func batchItems(b *outcome.Batch) int {
	n := len(b.Findings) + len(b.Groups)
	for _, streak := range slices.Concat(b.Busy, b.Crowds) {
		n += 1 + len(streak.Walk.Frames)
	}
	for i := range b.Groups {
		if example := b.Groups[i].Example; example != nil {
			n += dumpItems(example)
		}
	}
	for i := range b.Unmoved {
		n += 1 + len(b.Unmoved[i].Walk.Frames)
	}
	return n
}

func dumpItems(d *native.Dump) int {
	n := 0
	for i := range d.Walks {
		n += walkItems(&d.Walks[i])
	}
	return n
}

func walkItems(w *native.Walk) int {
	n := 1 + len(w.Frames)
	for _, cause := range w.Causes {
		n += 1 + len(cause.Frames)
	}
	return n
}
