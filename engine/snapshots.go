package engine

import (
	"github.com/triage/triage/engine/internal/snapshot"
	"github.com/triage/triage/native"
)

// Snapshots finds the threads that did not move, as a run does for [Report].Unmoved. The zero value is ready.
type Snapshots struct{ series snapshot.Series }

// Add takes the next dump from [Engine.Read], and ignores one that is no snapshot.
func (s *Snapshots) Add(d *native.Dump) {
	shot := snapshot.Of(d)
	s.series.KeepStacks(shot, d)
	s.series.Add(d.Source, d.Line, shot)
}

// Unmoved returns the threads with the same frames in every snapshot of their process.
func (s *Snapshots) Unmoved() []Unmoved { return publishUnmoved(s.series.Unmoved()) }
