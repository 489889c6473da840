package engine

import (
	"crypto/sha256"
	"encoding/binary"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/triage/triage/engine/internal/incident"
	"github.com/triage/triage/native"
)

// comparedFrames is how much of a stack, besides its depth, must stay the same for its thread not to have moved.
const comparedFrames = 32

// A snapshot is a thread dump, reduced to what shows whether its threads move.
type snapshot struct {
	// Process is the same for snapshots of one process in one format.
	Process string   `json:"process"`
	Time    string   `json:"time,omitzero"`
	Threads []thread `json:"threads"`
}

type thread struct {
	Name      string  `json:"name,omitzero"`
	ID        string  `json:"id,omitzero"`
	State     string  `json:"state,omitzero"`
	Lock      string  `json:"lock,omitzero"`
	BlockedBy string  `json:"blocked_by,omitzero"`
	CPUMillis float64 `json:"cpu_ms,omitzero"`
	// Stack is a hash of the methods and depth, and Top the key of its frames, lines included.
	Stack uint64 `json:"stack,string"`
	Top   uint64 `json:"top,string"`

	walk int
}

func snapshotOf(d *native.Dump) *snapshot {
	if d.Event != native.EventSnapshot || d.Format == native.FormatJSONL {
		return nil
	}
	s := &snapshot{Process: string(d.Format) + " " + processOf(d), Time: d.Time}
	var text []byte
	for i := range d.Walks {
		w := &d.Walks[i]
		// Lines do not count, as a loop moves among them; nor native frames, which show the dump being taken.
		text = text[:0]
		depth, top := 0, uint64(0)
		for j := range w.Frames {
			if f := &w.Frames[j]; f.Kind == native.KindManaged {
				if depth++; depth <= comparedFrames {
					text = append(append(text, f.Function...), 0)
					top = mixPlace(top, f)
				}
			}
		}
		if depth > 0 {
			text = strconv.AppendInt(text, int64(depth), 10)
			sum := sha256.Sum256(text)
			stack := binary.BigEndian.Uint64(sum[:])
			s.Threads = append(s.Threads, thread{
				Name: w.Thread, ID: w.ID, State: w.State,
				Lock: w.Lock, BlockedBy: w.BlockedBy,
				CPUMillis: w.CPUMillis, Stack: stack, Top: stack ^ top, walk: i,
			})
		}
	}
	return s
}

// mixPlace hashes what can differ between two frames of one method.
func mixPlace(hash uint64, f *native.Frame) uint64 {
	const prime = 0x9e3779b97f4a7c15
	place := uint64(f.Line)<<32 | uint64(len(f.File))<<16 | uint64(f.Type)<<8
	if f.Hidden {
		place |= 1
	}
	return bits.RotateLeft64((hash^place)*prime, 29) + 1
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

// Snapshots finds the threads that did not move, as a run does for [Report].Unmoved. The zero value is ready.
type Snapshots struct{ seen snapshots }

// Add takes the next dump from [Engine.Read], and ignores one that is no snapshot.
func (s *Snapshots) Add(d *native.Dump) {
	shot := snapshotOf(d)
	s.seen.keepStacks(shot, d)
	s.seen.add(&record{Source: d.Source, Line: d.Line, Snapshot: shot})
}

// Unmoved returns the threads with the same frames in every snapshot of their process.
func (s *Snapshots) Unmoved() []Unmoved { return s.seen.unmoved() }

// snapshots follows each process through its thread dumps.
type snapshots struct {
	processes map[string]*history
	order     []*history
	// frames holds the top of each distinct stack.
	frames map[uint64][]native.Frame
}

type history struct {
	source string
	line   int
	times  []string
	// still holds the threads that have not moved so far, as first seen.
	still []stillThread
}

type stillThread struct {
	thread
	leastCPU, mostCPU float64
	// shifted has a bit for each of the top frames whose line has changed.
	shifted uint32
}

func (s *snapshots) keepStacks(shot *snapshot, d *native.Dump) {
	if shot == nil {
		return
	}
	if s.frames == nil {
		s.frames = map[uint64][]native.Frame{}
	}
	for _, th := range shot.Threads {
		if s.frames[th.Top] != nil {
			continue
		}
		var top []native.Frame
		for _, f := range d.Walks[th.walk].Frames {
			// Only what the stack's hash covers is kept, so it does not matter which thread comes first.
			if f.Kind == native.KindManaged {
				top = append(top, native.Frame{
					Function: strings.Clone(f.Function), File: strings.Clone(f.File), Line: f.Line, Type: f.Type, Hidden: f.Hidden, InApp: f.InApp,
				})
			}
			if len(top) == comparedFrames {
				break
			}
		}
		s.frames[th.Top] = top
	}
}

// shifts returns a bit for each frame that is on another line in a later snapshot.
func (s *snapshots) shifts(first, later thread) (shifted uint32) {
	before, after := s.frames[first.Top], s.frames[later.Top]
	for i := range min(len(before), len(after), comparedFrames) {
		if before[i].Line != after[i].Line {
			shifted |= 1 << i
		}
	}
	return shifted
}

// steadyFrames drops what depends on the place in a method, where that changed.
func (s *snapshots) steadyFrames(th stillThread) []native.Frame {
	frames := s.frames[th.Top]
	if th.shifted != 0 {
		frames = slices.Clone(frames)
	}
	for i := range frames {
		if f := &frames[i]; th.shifted&(1<<i) != 0 {
			if f.Line = 0; f.Type == native.FrameFinally || f.Type == native.FrameExceptionFilter {
				f.Type = native.FrameUnrecognized
			}
		}
	}
	return frames
}

func (s *snapshots) add(r *record) {
	shot := r.Snapshot
	if shot == nil {
		return
	}
	h := s.processes[shot.Process]
	if h == nil {
		h = &history{source: r.Source, line: r.Line, times: []string{shot.Time}}
		for _, th := range shot.Threads {
			h.still = append(h.still, stillThread{thread: th, leastCPU: th.CPUMillis, mostCPU: th.CPUMillis})
		}
		if s.processes == nil {
			s.processes = map[string]*history{}
		}
		s.processes[shot.Process], s.order = h, append(s.order, h)
		return
	}
	if shot.Time != "" && h.times[len(h.times)-1] == shot.Time && !h.usedCPU(shot) {
		// A copy shows nothing.
		return
	}
	h.times = append(h.times, shot.Time)
	now := byIdentity(shot)
	kept := h.still[:0]
	for _, th := range h.still {
		if later, found := now[th.identity()]; found {
			th.leastCPU, th.mostCPU = min(th.leastCPU, later.CPUMillis), max(th.mostCPU, later.CPUMillis)
			th.shifted |= s.shifts(th.thread, later)
			if later.BlockedBy != th.BlockedBy || later.State != th.State {
				th.Lock, th.BlockedBy = "", ""
			}
			if later.State != th.State {
				th.State = ""
			}
			kept = append(kept, th)
		}
	}
	h.still = kept
}

type threadIdentity struct {
	name, id string
	stack    uint64
}

func (th thread) identity() threadIdentity { return threadIdentity{th.Name, th.ID, th.Stack} }

func byIdentity(shot *snapshot) map[threadIdentity]thread {
	threads := make(map[threadIdentity]thread, len(shot.Threads))
	for _, th := range shot.Threads {
		threads[th.identity()] = th
	}
	return threads
}

func (h *history) usedCPU(shot *snapshot) bool {
	now := byIdentity(shot)
	return slices.ContainsFunc(h.still, func(th stillThread) bool { return now[th.identity()].CPUMillis > th.mostCPU })
}

func (s *snapshots) unmoved() []Unmoved {
	var all []Unmoved
	for _, h := range s.order {
		if len(h.times) < 2 {
			continue
		}
		for _, th := range h.still {
			all = append(all, Unmoved{
				Source: h.source, Line: h.line, Snapshots: len(h.times), CPUGrowthMillis: th.mostCPU - th.leastCPU,
				Walk: native.Walk{
					Thread: th.Name, ID: th.ID, State: th.State, Lock: th.Lock, BlockedBy: th.BlockedBy,
					CPUMillis: th.mostCPU, Frames: s.steadyFrames(th),
				},
			})
		}
	}
	return all
}
