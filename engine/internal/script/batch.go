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
	for i := range b.Unmoved {
		n += 1 + len(b.Unmoved[i].Walk.Frames)
	}
	return n
}

func dumpItems(d *native.Dump) int {
	n := len(d.Walks)
	for i := range d.Walks {
		n += len(d.Walks[i].Frames)
		for _, cause := range d.Walks[i].Causes {
			n += 1 + len(cause.Frames)
		}
	}
	return n
}
