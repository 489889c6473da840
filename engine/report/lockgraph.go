package report

import (
	"slices"

	"github.com/triage/triage/native"
)

// A lockNode is a thread that waits for a lock or holds one that is waited for.
type lockNode struct {
	Name, ID string
	// Walk indexes the dump's walks. It is -1 for a holder that is not listed, or not told from its namesakes.
	Walk int
	// Namesakes counts the walks with that name, where Walk is -1.
	Namesakes int
	// Holder is nil for a root blocker.
	Holder *lockNode
	// Waiters wait for this thread. Those in a cycle are left out.
	Waiters []*lockNode
	// Blocks counts the waiters, theirs, and so on.
	Blocks int

	visit   int
	inCycle bool
}

// A waitGraph is the waits of one dump.
type waitGraph struct {
	// Cycles holds the deadlocks. Each thread waits for the next, and the last for the first.
	Cycles [][]*lockNode
	// Roots holds the threads that block others and wait for none, the worst first.
	Roots []*lockNode
}

// waitGraphOf takes time linear in the number of walks.
func waitGraphOf(walks []native.Walk) waitGraph {
	nodes := linkedNodes(walks)
	var g waitGraph
	for i, start := range nodes {
		n := start
		for n != nil && n.visit == 0 {
			n.visit = i + 1
			n = n.Holder
		}
		if n == nil || n.visit != i+1 {
			continue
		}
		var cycle []*lockNode
		for ; !n.inCycle; n = n.Holder {
			n.inCycle = true
			cycle = append(cycle, n)
		}
		g.Cycles = append(g.Cycles, cycle)
	}
	for _, n := range nodes {
		if n.Holder == nil {
			g.Roots = append(g.Roots, n)
		} else if !n.inCycle {
			n.Holder.Waiters = append(n.Holder.Waiters, n)
		}
	}
	for _, n := range nodes {
		if n.Holder == nil || n.inCycle {
			n.count()
		}
	}
	slices.SortStableFunc(g.Roots, func(a, b *lockNode) int { return b.Blocks - a.Blocks })
	return g
}

func (n *lockNode) count() int {
	for _, w := range n.Waiters {
		n.Blocks += 1 + w.count()
	}
	return n.Blocks
}

// linkedNodes makes the nodes and sets Holder.
func linkedNodes(walks []native.Walk) []*lockNode {
	named := map[string]int{}
	for i := range walks {
		named[walks[i].Thread]++
	}
	type identity struct {
		walk     int
		name, id string
	}
	var nodes []*lockNode
	known := map[identity]*lockNode{}
	node := func(who identity) *lockNode {
		if who.walk >= 0 {
			who.name, who.id = walks[who.walk].Thread, walks[who.walk].ID
		}
		if known[who] == nil {
			known[who] = &lockNode{Name: who.name, ID: who.id, Walk: who.walk}
			nodes = append(nodes, known[who])
			if who.walk < 0 && who.id == "" && named[who.name] > 1 {
				known[who].Namesakes = named[who.name]
			}
		}
		return known[who]
	}
	for i, holder := range (&native.Dump{Walks: walks}).Holders() {
		if w := &walks[i]; w.IsBlocked() {
			waiter := node(identity{walk: i})
			waiter.Holder = node(identity{holder, w.BlockedBy, w.BlockedByID})
		}
	}
	return nodes
}
