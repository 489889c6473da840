package tally

import (
	"slices"

	"github.com/triage/triage/engine/internal/outcome"
	"github.com/triage/triage/native"
)

// maxLockGraphs is how many dumps' waits a report shows.
const maxLockGraphs = 200

// A LockGraph holds the waits of one dump.
type LockGraph struct {
	Source string
	Line   int
	Waits  []outcome.Wait
}

// A view is what one dump shows of its process's threads.
type view struct {
	// dump is noDump for one that is part of no incident.
	dump   int32
	stacks []outcome.StackCount
	locks  LockGraph
}

// takeThreads notes in a record what the graphs need of its dump. A shard cannot know whether the merge will want them.
func (t *Tally) takeThreads(r *outcome.Record) {
	if !t.options.Threads && !t.options.IsShard {
		return
	}
	for i := range r.Dump.Walks {
		if w := &r.Dump.Walks[i]; w.IsBlocked() {
			r.Waits = append(r.Waits, outcome.Wait{
				Thread: w.Thread, Lock: w.Lock, BlockedBy: w.BlockedBy, Deadlocked: w.Deadlocked, ID: w.ID, BlockedByID: w.BlockedByID,
			})
		}
	}
	if r.Process != nil {
		r.Stacks = t.stacks.rows(r.Dump)
	} else {
		t.stacks.addDump(r.Dump)
	}
}

func (t *Tally) addView(r *outcome.Record, d int32) {
	if !t.options.Threads {
		return
	}
	v := view{dump: noDump, stacks: r.Stacks}
	if r.Process != nil {
		v.dump = d
	}
	if len(r.Waits) > 0 {
		t.lockDumps++
		if t.lockDumps <= maxLockGraphs {
			v.locks = LockGraph{Source: r.Source, Line: r.Line, Waits: r.Waits}
		}
	}
	if v.stacks != nil || v.locks.Waits != nil {
		t.views = append(t.views, v)
	}
}

// LockGraphs returns the graphs, and how many were past the limit.
func (t *Tally) LockGraphs() (graphs []LockGraph, leftOut int) {
	for _, v := range t.fullestViews(func(v view) int { return len(v.locks.Waits) }) {
		graphs = append(graphs, v.locks)
	}
	return graphs, max(0, t.lockDumps-maxLockGraphs)
}

// Flame returns the root of the flame graph, and how many walks are cut short in it. It can be called once.
func (t *Tally) Flame() (root FlameNode, leftOut int) {
	for _, v := range t.fullestViews(view.walks) {
		t.stacks.add(v.stacks)
	}
	return t.stacks.tree()
}

func (v view) walks() (n int) {
	for _, row := range v.stacks {
		n += row.Walks
	}
	return n
}

// fullestViews takes each incident from the one format whose views' sizes add up
// to the most, since its core and its javacore show the same threads.
func (t *Tally) fullestViews(size func(view) int) []view {
	type incidentFormat struct {
		incident int
		format   native.Format
	}
	keyOf := func(v view) incidentFormat {
		if v.dump == noDump {
			return incidentFormat{incident: -1}
		}
		d := &t.dumps[v.dump]
		return incidentFormat{d.incident, t.processes[d.process].Format}
	}
	sizes, best := map[incidentFormat]int{}, map[int]incidentFormat{}
	for _, v := range t.views {
		key := keyOf(v)
		sizes[key] += size(v)
		if rival, found := best[key.incident]; !found || sizes[key] > sizes[rival] {
			best[key.incident] = key
		}
	}
	return slices.DeleteFunc(slices.Clone(t.views), func(v view) bool {
		key := keyOf(v)
		return size(v) == 0 || best[key.incident] != key
	})
}
