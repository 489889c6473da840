package snapshot

import (
	"slices"
	"strings"
	"time"

	"github.com/triage/triage/engine/internal/incident"
	"github.com/triage/triage/native"
)

// A Streak is something that went on through the snapshots of a process, though stacks changed.
// The JSON keys are the names that batch() takes in scripts' tests.
type Streak struct {
	Source    string `json:"source"`
	Line      int    `json:"line"`
	Snapshots int    `json:"snapshots"`
	// Seconds is from the earliest snapshot to the latest, or 0 if they state no time.
	Seconds         float64 `json:"seconds"`
	CPUGrowthMillis float64 `json:"cpu_growth_ms"`
	// Threads is the fewest that took part in any snapshot.
	Threads int         `json:"threads"`
	Walk    native.Walk `json:"walk"`
}

// A span is the times of some snapshots, which need not come in order.
type span struct{ earliest, latest time.Time }

func spanOf(text string) span {
	t := incident.TimeOf(text)
	return span{t, t}
}

func (s *span) add(other span) {
	if other.earliest.Before(s.earliest) {
		s.earliest = other.earliest
	}
	if other.latest.After(s.latest) {
		s.latest = other.latest
	}
}

func (s span) seconds() float64 {
	if s.earliest.IsZero() {
		return 0
	}
	return s.latest.Sub(s.earliest).Seconds()
}

// A worker is a thread that has used processor time.
type worker struct {
	first             thread
	snapshots         int
	span              span
	leastCPU, mostCPU float64
	// left has a bit for each of the first stack's frames whose function a later stack lacked.
	left uint32
}

// followWorkers also takes up the threads that start after the first snapshot.
func (s *Series) followWorkers(p *process, shot *Snapshot, at span) {
	for _, th := range shot.Threads {
		if th.CPUMillis == 0 || th.ID == "" {
			continue
		}
		identity := threadIdentity{name: th.Name, id: th.ID}
		w := p.workerOf[identity]
		if w == nil {
			w = &worker{first: th, span: at, leastCPU: th.CPUMillis}
			p.workerOf[identity], p.workers = w, append(p.workers, w)
		}
		w.snapshots++
		w.span.add(at)
		w.leastCPU, w.mostCPU = min(w.leastCPU, th.CPUMillis), max(w.mostCPU, th.CPUMillis)
		if th.Stack == w.first.Stack {
			continue
		}
		later := s.frames[th.Top]
		for i, f := range s.frames[w.first.Top] {
			if w.left&(1<<i) == 0 && !slices.ContainsFunc(later, func(other native.Frame) bool { return other.Function == f.Function }) {
				w.left |= 1 << i
			}
		}
	}
}

// Busy returns the threads that used processor time between snapshots, each with the functions that it was in every time.
func (s *Series) Busy() []Streak {
	var all []Streak
	for _, p := range s.order {
		for _, w := range p.workers {
			if w.mostCPU == w.leastCPU {
				continue
			}
			walk := native.Walk{Thread: w.first.Name, ID: w.first.ID, CPUMillis: w.mostCPU}
			for i, f := range s.frames[w.first.Top] {
				if w.left&(1<<i) == 0 {
					walk.Frames = append(walk.Frames, native.Frame{Function: f.Function, File: f.File, Hidden: f.Hidden, InApp: f.InApp})
				}
			}
			all = append(all, Streak{
				Source: p.source, Line: p.line, Snapshots: w.snapshots, Seconds: w.span.seconds(),
				CPUGrowthMillis: w.mostCPU - w.leastCPU, Threads: 1, Walk: walk,
			})
		}
	}
	return all
}

// A crowd is threads that wait for one lock, or in one function. Both are needed: some pools give each waiter
// a lock of its own, and a collector moves locks. Its members may change, as waiters time out and others come.
type crowd struct {
	first  thread
	site   string
	fewest int
}

// siteOf returns the function that called the runtime to wait, or "" for a thread that runs, or is wholly the runtime's.
func (s *Series) siteOf(th thread) string {
	if th.State == "RUNNABLE" {
		return ""
	}
	for _, f := range s.frames[th.Top] {
		if root, _, _ := strings.Cut(f.Function, "."); !f.Hidden && root != "java" && root != "jdk" && root != "sun" && root != "System" {
			return f.Function
		}
	}
	return ""
}

// crowdsIn returns a snapshot's crowds, and the size of the one at each site.
func (s *Series) crowdsIn(shot *Snapshot) (crowds []crowd, sizeAt map[string]int) {
	var waiters []crowd
	atSite, onLock := map[string]int{}, map[string]int{}
	for _, th := range shot.Threads {
		if site := s.siteOf(th); site != "" {
			waiters = append(waiters, crowd{first: th, site: site})
			atSite[site]++
			onLock[th.Lock]++
		}
	}
	delete(onLock, "")
	sizeAt = map[string]int{}
	listed := map[string]bool{}
	for _, c := range waiters {
		c.fewest = max(atSite[c.site], onLock[c.first.Lock])
		if c.fewest > 1 && sizeAt[c.site] == 0 && !listed[c.first.Lock] {
			crowds = append(crowds, c)
		}
		sizeAt[c.site], listed[c.first.Lock] = max(sizeAt[c.site], c.fewest), c.first.Lock != ""
	}
	return crowds, sizeAt
}

func (s *Series) followCrowds(p *process, shot *Snapshot) {
	isFirst := p.snapshots == 1
	if !isFirst && len(p.crowds) == 0 {
		return
	}
	crowds, sizeAt := s.crowdsIn(shot)
	if isFirst {
		p.crowds = crowds
		return
	}
	for i := range p.crowds {
		c := &p.crowds[i]
		c.fewest = min(c.fewest, sizeAt[c.site])
	}
	p.crowds = slices.DeleteFunc(p.crowds, func(c crowd) bool { return c.fewest < 2 })
}

// Crowds returns the places where two threads or more waited in every snapshot of their process, each with one of the threads.
func (s *Series) Crowds() []Streak {
	var all []Streak
	for _, p := range s.order {
		if p.snapshots < 2 {
			continue
		}
		for _, c := range p.crowds {
			all = append(all, Streak{
				Source: p.source, Line: p.line, Snapshots: p.snapshots, Seconds: p.span.seconds(),
				Threads: c.fewest, Walk: c.first.asWalk(s.frames[c.first.Top]),
			})
		}
	}
	return all
}
