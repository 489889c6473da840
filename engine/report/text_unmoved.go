package report

import (
	"fmt"
	"io"
	"slices"

	"github.com/triage/triage/engine"
	"github.com/triage/triage/engine/internal/termtext"
	"github.com/triage/triage/native"
)

const maxUnmovedStacks = 6

// An unmovedStack is the unmoved threads of one process that have one stack.
type unmovedStack struct {
	*engine.Unmoved // the first of them
	names           []string
	cpuMillis       float64
}

// unmovedStacks joins unmoved threads with equal stacks. Most threads of a healthy
// process sit idle, so those that are blocked, busy or in the application come first.
func unmovedStacks(folder *stackFolder, threads []engine.Unmoved) []*unmovedStack {
	var all []*unmovedStack
	byKey := map[string]*unmovedStack{}
	for i := range threads {
		u := &threads[i]
		key := fmt.Appendf(nil, "%q %d %d %q %q %q", u.Source, u.Line, u.Snapshots, u.Walk.State, u.Walk.BlockedBy, u.Walk.BlockedByID)
		key = folder.appendShape(key, u.Walk.Frames, folder.walkSpans(&u.Walk))
		s := byKey[string(key)]
		if s == nil {
			s = &unmovedStack{Unmoved: u}
			byKey[string(key)] = s
			all = append(all, s)
		}
		s.names = append(s.names, threadName(&u.Walk))
		s.cpuMillis += u.CPUGrowthMillis
	}
	slices.SortStableFunc(all, func(a, b *unmovedStack) int { return b.interest() - a.interest() })
	return all
}

// busyMillis is more processor time than an idle thread uses between snapshots.
const busyMillis = 100

func (s *unmovedStack) interest() int {
	switch {
	case s.cpuMillis >= busyMillis:
		return 3
	case s.Walk.IsBlocked():
		return 2
	case slices.ContainsFunc(s.Walk.Frames, func(f native.Frame) bool { return f.InApp }):
		return 1
	}
	return 0
}

func (s *unmovedStack) evidence() string {
	return join(", ", s.Walk.State, "the same in "+count(s.Snapshots, "snapshot")+around(" from ", place(s.Source, s.Line), ""),
		when(s.cpuMillis >= 1, "used "+number(int(s.cpuMillis))+" ms of CPU"))
}

// ShowUnmoved prints the threads that stayed put over several snapshots, as the text report does.
func ShowUnmoved(w io.Writer, threads []engine.Unmoved, o Options) error {
	p := newPrinter(w, o)
	p.unmoved(slices.DeleteFunc(slices.Clone(threads), func(u engine.Unmoved) bool { return o.Pick != nil && !o.Pick(&u.Walk) }))
	return p.flush()
}

func (p *printer) unmoved(threads []engine.Unmoved) {
	if len(threads) == 0 {
		return
	}
	p.heading("Threads that did not move (" + number(len(threads)) + ")")
	shown, _ := head(unmovedStacks(&p.folder, threads), p.limit(maxUnmovedStacks))
	left := len(threads)
	for _, s := range shown {
		left -= len(s.names)
		p.paragraph()
		p.names(2, s.names, maxThreads)
		p.line(4, dim(s.evidence()))
		if s.Walk.IsBlocked() {
			p.line(4, part{termtext.Yellow, waiting(&s.Walk)})
		}
		p.stack(4, p.fold(&s.Walk), p.limit(outerRows))
	}
	p.paragraph()
	p.more(2, left)
}
