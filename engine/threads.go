package engine

import (
	"slices"

	"github.com/triage/triage/engine/internal/flame"
	"github.com/triage/triage/native"
)

// maxLockGraphs is how many dumps' waits a report shows.
const maxLockGraphs = 200

func waitsOf(d *native.Dump) []Wait {
	var waits []Wait
	for i := range d.Walks {
		if w := &d.Walks[i]; w.BlockedBy != "" {
			waits = append(waits, Wait{w.Thread, w.Lock, w.BlockedBy, w.Deadlocked})
		}
	}
	return waits
}

// A view is what one dump shows of its process's threads.
type view struct {
	// place is -1 for a dump that is part of no incident.
	place  int32
	stacks []flame.Row
	locks  LockGraph
}

// addView comes before the record gets its place.
func (t *tally) addView(r *record) {
	if !t.options.Threads {
		return
	}
	v := view{place: -1, stacks: r.Stacks}
	if r.Process != nil {
		v.place = int32(len(t.places))
	}
	if len(r.Waits) > 0 {
		if t.lockDumps++; t.lockDumps <= maxLockGraphs {
			v.locks = LockGraph{Source: r.Source, Line: r.Line, Waits: r.Waits}
		}
	}
	if v.stacks != nil || v.locks.Waits != nil {
		t.views = append(t.views, v)
	}
}

// threads takes each incident from one of its formats, since its core and its javacore show the same threads.
func (t *tally) threads() *Threads {
	threads := &Threads{LocksLeftOut: max(0, t.lockDumps-maxLockGraphs)}
	for _, v := range t.fullestViews(func(v view) int { return len(v.locks.Waits) }) {
		threads.Locks = append(threads.Locks, v.locks)
	}
	for _, v := range t.fullestViews(view.walks) {
		t.stacks.Add(v.stacks)
	}
	threads.Flame = flameNode(t.stacks.Tree())
	return threads
}

func (v view) walks() (n int) {
	for _, row := range v.stacks {
		n += row.Walks
	}
	return n
}

// fullestViews keeps, of each incident, the views in the format whose sizes add up to the most.
func (t *tally) fullestViews(size func(view) int) []view {
	type angle struct {
		incident int32
		format   native.Format
	}
	angleOf := func(v view) angle {
		if v.place < 0 {
			return angle{incident: -1}
		}
		p := t.places[v.place]
		return angle{p.incident, t.processes[p.process].Format}
	}
	sizes, best := map[angle]int{}, map[int32]angle{}
	for _, v := range t.views {
		a := angleOf(v)
		sizes[a] += size(v)
		if rival, found := best[a.incident]; !found || sizes[a] > sizes[rival] {
			best[a.incident] = a
		}
	}
	return slices.DeleteFunc(slices.Clone(t.views), func(v view) bool {
		a := angleOf(v)
		return size(v) == 0 || best[a.incident] != a
	})
}

func flameNode(n flame.Node) FlameNode {
	node := FlameNode{Function: n.Function, Walks: n.Walks}
	for _, child := range n.Children {
		node.Children = append(node.Children, flameNode(child))
	}
	return node
}
