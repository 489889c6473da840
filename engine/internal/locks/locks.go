// Package locks rebuilds a dump's graph of who waits for whom, for display.
package locks

import (
	"slices"

	"github.com/triage/triage/native"
)

// A Node is a thread that waits for a lock or holds one that is waited for.
type Node struct {
	Name string
	// Walk indexes the dump's walks. It is -1 for a holder that no walk, or more than one, is named for.
	Walk int
	// Namesakes counts the walks with that name, where Walk is -1.
	Namesakes int
	// Holder is nil for a root blocker.
	Holder *Node
	// Waiters wait for this thread. Those in a cycle are left out.
	Waiters []*Node
	// Blocks counts the waiters, theirs, and so on.
	Blocks int

	visit   int
	inCycle bool
}

// A Graph is the waits of one dump.
type Graph struct {
	// Cycles holds the deadlocks. Each thread waits for the next, and the last for the first.
	Cycles [][]*Node
	// Roots holds the threads that block others and wait for none, the worst first.
	Roots []*Node
}

// Build links the walks by BlockedBy, in time linear in their number.
func Build(walks []native.Walk) Graph {
	nodes := link(walks)
	var g Graph
	for i, start := range nodes {
		n := start
		for n != nil && n.visit == 0 {
			n.visit = i + 1
			n = n.Holder
		}
		if n == nil || n.visit != i+1 {
			continue
		}
		var cycle []*Node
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
	slices.SortStableFunc(g.Roots, func(a, b *Node) int { return b.Blocks - a.Blocks })
	return g
}

func (n *Node) count() int {
	for _, w := range n.Waiters {
		n.Blocks += 1 + w.count()
	}
	return n.Blocks
}

// link makes the nodes and sets Holder. Names are not unique, and a holder is
// only guessed among namesakes where the deadlocked marks leave one choice.
func link(walks []native.Walk) []*Node {
	named, deadlocked := map[string][]int{}, map[string][]int{}
	for i := range walks {
		w := &walks[i]
		named[w.Thread] = append(named[w.Thread], i)
		if w.Deadlocked {
			deadlocked[w.Thread] = append(deadlocked[w.Thread], i)
		}
	}
	type identity struct {
		walk int
		name string
	}
	var nodes []*Node
	known := map[identity]*Node{}
	node := func(walk int, name string) *Node {
		n := known[identity{walk, name}]
		if n == nil {
			n = &Node{Name: name, Walk: walk}
			if walk < 0 {
				n.Namesakes = len(named[name])
			}
			known[identity{walk, name}] = n
			nodes = append(nodes, n)
		}
		return n
	}
	for i := range walks {
		w := &walks[i]
		if w.BlockedBy == "" {
			continue
		}
		holder := soleOther(named[w.BlockedBy], i)
		if holder < 0 && w.Deadlocked {
			holder = soleOther(deadlocked[w.BlockedBy], i)
		}
		waiter := node(i, w.Thread)
		waiter.Holder = node(holder, w.BlockedBy)
	}
	return nodes
}

// soleOther returns the only candidate, or the only one that is not self, or -1.
func soleOther(candidates []int, self int) int {
	switch {
	case len(candidates) == 1, len(candidates) == 2 && candidates[1] == self:
		return candidates[0]
	case len(candidates) == 2 && candidates[0] == self:
		return candidates[1]
	}
	return -1
}
