package report

import (
	"cmp"
	"slices"

	"github.com/triage/triage/engine"
	"github.com/triage/triage/native"
)

// maxGraphNodes bounds one drawing. Threads past it are counted.
const maxGraphNodes = 300

// A pageGraph is a lock graph, with each waiter after its holder.
type pageGraph struct {
	Place     string     `json:"place,omitzero"`
	Deadlocks int        `json:"deadlocks"`
	Waiting   int        `json:"waiting"`
	LeftOut   int        `json:"leftOut,omitzero"`
	Nodes     []pageNode `json:"nodes"`

	walks []native.Walk
}

type pageNode struct {
	Label string `json:"label"`
	// Edge leads up to Lock, or says what a root blocker does.
	Edge   string `json:"edge"`
	Lock   string `json:"lock,omitzero"`
	HeldBy string `json:"heldBy,omitzero"`
	// Names lists the threads of a node that stands for several.
	Names string `json:"names,omitzero"`
	// Cycle numbers the deadlock that the thread is in, from 1.
	Cycle int `json:"cycle,omitzero"`
	// Holder indexes the nodes. It is -1 for a root blocker, and in a cycle.
	Holder int `json:"holder"`
}

// lockGraphs lays out each dump's graph, those with a deadlock first.
func lockGraphs(graphs []engine.LockGraph) []pageGraph {
	var out []pageGraph
	for _, g := range graphs {
		var walks []native.Walk
		for _, wait := range g.Waits {
			walks = append(walks, native.Walk{
				Thread: wait.Thread, ID: wait.ID, Lock: wait.Lock, BlockedBy: wait.BlockedBy, BlockedByID: wait.BlockedByID, Deadlocked: wait.Deadlocked,
			})
		}
		graph := layOut(walks)
		graph.Place = pageLine(place(g.Source, g.Line))
		out = append(out, *graph)
	}
	slices.SortStableFunc(out, func(a, b pageGraph) int { return min(b.Deadlocks, 1) - min(a.Deadlocks, 1) })
	return out
}

func layOut(walks []native.Walk) *pageGraph {
	graph := waitGraphOf(walks)
	g := &pageGraph{Deadlocks: len(graph.Cycles), walks: walks}
	for i, cycle := range graph.Cycles {
		for _, n := range cycle {
			g.Waiting += 1 + n.Blocks
			g.place(n, pageNode{Cycle: i + 1, Holder: -1})
		}
	}
	for _, root := range graph.Roots {
		g.Waiting += root.Blocks
		g.place(root, pageNode{Holder: -1})
	}
	return g
}

// place completes a thread's node, and adds it with those behind it.
func (g *pageGraph) place(n *lockNode, node pageNode) {
	node.Label, node.Edge = nodeLabel(n), "root blocker: holds up "+count(n.Blocks, "thread")
	if n.Holder != nil {
		node.Edge, node.Lock, node.HeldBy = "waits for", pageLine(awaited(&g.walks[n.Walk])), nodeLabel(n.Holder)
	}
	at := len(g.Nodes)
	if !g.add(node, 1+n.Blocks) {
		return
	}
	inner, queues := splitWaiters(g.walks, n)
	for _, waiter := range inner {
		g.place(waiter, pageNode{Holder: at})
	}
	for _, q := range queues {
		if len(q.nodes) <= 2 {
			for _, waiter := range q.nodes {
				g.place(waiter, pageNode{Holder: at})
			}
			continue
		}
		g.add(pageNode{
			Label: count(len(q.nodes), "thread"), Edge: "wait for", Lock: pageLine(q.lock), HeldBy: node.Label,
			Names: pageLine(some(q.names(g.walks), maxPageMessages)), Holder: at,
		}, len(q.nodes))
	}
}

func nodeLabel(n *lockNode) string {
	return pageLine(cmp.Or(n.Name, threadName(&native.Walk{ID: n.ID})))
}

// add counts the threads instead, if the drawing is full.
func (g *pageGraph) add(node pageNode, threads int) bool {
	if len(g.Nodes) == maxGraphNodes {
		g.LeftOut += threads
		return false
	}
	g.Nodes = append(g.Nodes, node)
	return true
}
