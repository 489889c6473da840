package engine

import (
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

func (t *tally) addWaits(r *record) {
	if len(r.Waits) == 0 {
		return
	}
	if t.lockDumps++; t.lockDumps <= maxLockGraphs {
		t.locks = append(t.locks, LockGraph{Source: r.Source, Line: r.Line, Waits: r.Waits})
	}
}

func (t *tally) threads() *Threads {
	return &Threads{Flame: flameNode(t.stacks.Tree()), Locks: t.locks, LocksLeftOut: t.lockDumps - len(t.locks)}
}

func flameNode(n flame.Node) FlameNode {
	node := FlameNode{Function: n.Function, Walks: n.Walks}
	for _, child := range n.Children {
		node.Children = append(node.Children, flameNode(child))
	}
	return node
}
