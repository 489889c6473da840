package snapshot

import (
	"maps"
	"slices"
	"strings"

	"github.com/triage/triage/native"
)

// A Series follows each process through its thread dumps. The zero value is ready.
type Series struct {
	processes map[string]*process
	order     []*process
	frames    Frames
}

// Frames holds the top of each distinct stack, by its key.
type Frames map[uint64][]native.Frame

// Frames returns the stacks kept so far, for a shard to store.
func (s *Series) Frames() Frames { return s.frames }

// AddFrames takes a shard's stacks.
func (s *Series) AddFrames(frames Frames) {
	if s.frames == nil {
		s.frames = Frames{}
	}
	maps.Copy(s.frames, frames)
}

// An Unmoved is a thread whose frames were the same in every snapshot of its process.
// The JSON keys are the names that batch() takes in scripts' tests.
type Unmoved struct {
	Source          string      `json:"source"`
	Line            int         `json:"line"`
	Snapshots       int         `json:"snapshots"`
	CPUGrowthMillis float64     `json:"cpu_growth_ms"`
	Walk            native.Walk `json:"walk"`
}

type process struct {
	source    string
	line      int
	snapshots int
	lastTime  string
	// still holds the threads that have not moved so far, as first seen.
	still    []stillThread
	span     span
	workers  []*worker
	workerOf map[threadIdentity]*worker
	crowds   []crowd
}

type stillThread struct {
	thread
	leastCPU, mostCPU float64
	// shifted has a bit for each of the top frames whose line has changed.
	shifted uint32
}

// KeepStacks takes from a dump the stacks that its snapshot, if any, refers to.
func (s *Series) KeepStacks(shot *Snapshot, d *native.Dump) {
	if shot == nil {
		return
	}
	if s.frames == nil {
		s.frames = Frames{}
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
func (s *Series) shifts(first, later thread) (shifted uint32) {
	before, after := s.frames[first.Top], s.frames[later.Top]
	for i := range min(len(before), len(after), comparedFrames) {
		if before[i].Line != after[i].Line {
			shifted |= 1 << i
		}
	}
	return shifted
}

// steadyFrames drops what depends on the place in a method, where that changed.
func (s *Series) steadyFrames(th stillThread) []native.Frame {
	frames := s.frames[th.Top]
	if th.shifted != 0 {
		frames = slices.Clone(frames)
	}
	for i := range frames {
		if f := &frames[i]; th.shifted&(1<<i) != 0 {
			f.Line = 0
			if f.Type == native.FrameFinally || f.Type == native.FrameExceptionFilter {
				f.Type = native.FrameUnrecognized
			}
		}
	}
	return frames
}

// Add takes the next snapshot, or nil, after its stacks.
func (s *Series) Add(source string, line int, shot *Snapshot) {
	if shot == nil {
		return
	}
	p, at := s.processes[shot.ID], spanOf(shot.Time)
	switch {
	case p == nil:
		p = s.addProcess(source, line, shot, at)
	case shot.Time != "" && p.lastTime == shot.Time && !p.usedCPU(shot):
		// A copy shows nothing.
		return
	default:
		s.followStill(p, shot)
	}
	p.snapshots++
	p.lastTime = shot.Time
	p.span.add(at)
	s.followWorkers(p, shot, at)
	s.followCrowds(p, shot)
}

func (s *Series) addProcess(source string, line int, shot *Snapshot, at span) *process {
	p := &process{source: source, line: line, span: at, workerOf: map[threadIdentity]*worker{}}
	for _, th := range shot.Threads {
		p.still = append(p.still, stillThread{thread: th, leastCPU: th.CPUMillis, mostCPU: th.CPUMillis})
	}
	if s.processes == nil {
		s.processes = map[string]*process{}
	}
	s.processes[shot.ID], s.order = p, append(s.order, p)
	return p
}

func (s *Series) followStill(p *process, shot *Snapshot) {
	now := byIdentity(shot)
	kept := p.still[:0]
	for _, th := range p.still {
		if later, found := now[th.identity()]; found {
			th.leastCPU, th.mostCPU = min(th.leastCPU, later.CPUMillis), max(th.mostCPU, later.CPUMillis)
			th.shifted |= s.shifts(th.thread, later)
			if later.BlockedBy != th.BlockedBy || later.BlockedByID != th.BlockedByID || later.State != th.State {
				th.Lock, th.BlockedBy, th.BlockedByID = "", "", ""
			}
			if later.State != th.State {
				th.State = ""
			}
			kept = append(kept, th)
		}
	}
	p.still = kept
}

type threadIdentity struct {
	name, id string
	stack    uint64
}

func (th thread) identity() threadIdentity { return threadIdentity{th.Name, th.ID, th.Stack} }

func byIdentity(shot *Snapshot) map[threadIdentity]thread {
	threads := make(map[threadIdentity]thread, len(shot.Threads))
	for _, th := range shot.Threads {
		threads[th.identity()] = th
	}
	return threads
}

func (p *process) usedCPU(shot *Snapshot) bool {
	now := byIdentity(shot)
	return slices.ContainsFunc(p.still, func(th stillThread) bool { return now[th.identity()].CPUMillis > th.mostCPU })
}

// Unmoved returns the threads with the same frames in every snapshot of their process.
func (s *Series) Unmoved() []Unmoved {
	var all []Unmoved
	for _, p := range s.order {
		if p.snapshots < 2 {
			continue
		}
		for _, th := range p.still {
			walk := th.asWalk(s.steadyFrames(th))
			walk.CPUMillis = th.mostCPU
			all = append(all, Unmoved{
				Source: p.source, Line: p.line, Snapshots: p.snapshots, CPUGrowthMillis: th.mostCPU - th.leastCPU,
				Walk: walk,
			})
		}
	}
	return all
}
