// Package snapshot compares the thread dumps of a process over time. [Of] reduces
// one dump, on any worker, and a [Series] takes the results in input order. It finds the
// threads that do not move (series.go), and those that work or wait throughout (streaks.go).
package snapshot

import (
	"crypto/sha256"
	"encoding/binary"
	"math/bits"
	"strconv"

	"github.com/triage/triage/engine/internal/incident"
	"github.com/triage/triage/native"
)

// comparedFrames is how much of a stack, besides its depth, must stay the same for its thread not to have moved.
const comparedFrames = 32

// A Snapshot is a thread dump, reduced to what shows whether its threads move.
type Snapshot struct {
	// ID is the same for snapshots of one process in one format.
	ID      string   `json:"process"`
	Time    string   `json:"time,omitzero"`
	Threads []thread `json:"threads"`
}

type thread struct {
	Name        string  `json:"name,omitzero"`
	ID          string  `json:"id,omitzero"`
	State       string  `json:"state,omitzero"`
	Lock        string  `json:"lock,omitzero"`
	BlockedBy   string  `json:"blocked_by,omitzero"`
	BlockedByID string  `json:"blocked_by_id,omitzero"`
	CPUMillis   float64 `json:"cpu_ms,omitzero"`
	// Stack is a hash of the methods and depth, and Top the key of its frames, lines included.
	Stack uint64 `json:"stack,string"`
	Top   uint64 `json:"top,string"`

	walk int
}

func (th thread) asWalk(frames []native.Frame) native.Walk {
	return native.Walk{
		Thread: th.Name, ID: th.ID, State: th.State, Lock: th.Lock, BlockedBy: th.BlockedBy, BlockedByID: th.BlockedByID,
		CPUMillis: th.CPUMillis, Frames: frames,
	}
}

// Of returns nil for a dump that is no snapshot.
func Of(d *native.Dump) *Snapshot {
	if d.Event != native.EventSnapshot || d.Format == native.FormatJSONL {
		return nil
	}
	s := &Snapshot{ID: string(d.Format) + " " + processOf(d), Time: d.Time}
	var text []byte
	for i := range d.Walks {
		w := &d.Walks[i]
		// Lines do not count, as a loop moves among them; nor native frames, which show the dump being taken.
		text = text[:0]
		depth, top := 0, uint64(0)
		for j := range w.Frames {
			if f := &w.Frames[j]; f.Kind == native.KindManaged {
				depth++
				if depth <= comparedFrames {
					text = append(append(text, f.Function...), 0)
					top = mixPosition(top, f)
				}
			}
		}
		if depth > 0 {
			text = strconv.AppendInt(text, int64(depth), 10)
			sum := sha256.Sum256(text)
			stack := binary.BigEndian.Uint64(sum[:])
			s.Threads = append(s.Threads, thread{
				Name: w.Thread, ID: w.ID, State: w.State,
				Lock: w.Lock, BlockedBy: w.BlockedBy, BlockedByID: w.BlockedByID,
				CPUMillis: w.CPUMillis, Stack: stack, Top: stack ^ top, walk: i,
			})
		}
	}
	return s
}

// mixPosition hashes what can differ between two frames of one method.
func mixPosition(hash uint64, f *native.Frame) uint64 {
	const prime = 0x9e3779b97f4a7c15
	position := uint64(f.Line)<<32 | uint64(len(f.File))<<16 | uint64(f.Type)<<8
	if f.Hidden {
		position |= 1
	}
	return bits.RotateLeft64((hash^position)*prime, 29) + 1
}

// processOf goes by the pid or else by the oldest thread, and failing both by the file.
func processOf(d *native.Dump) string {
	folder, _ := incident.Split(d.Source)
	if d.PID != 0 {
		return folder + strconv.Itoa(d.PID)
	}
	if oldest := incident.OldestThread(d); oldest != "" {
		return folder + oldest
	}
	return d.Source
}
