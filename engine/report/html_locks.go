package report

import (
	"slices"

	"github.com/triage/triage/engine"
	"github.com/triage/triage/native"
)

// maxGraphNodes bounds one drawing. Threads past it are counted.
const maxGraphNodes = 300

// A pageGraph is a lock graph on a grid. Root blockers and deadlocked threads
// are in the first column, and each waiter is one column right of its holder.
type pageGraph struct {
	Place     string     `json:"place,omitzero"`
	Deadlocks int        `json:"deadlocks"`
	Waiting   int        `json:"waiting"`
	LeftOut   int        `json:"leftOut,omitzero"`
	Nodes     []pageNode `json:"nodes"`

	walks []native.Walk
	rows  int
}

type pageNode struct {
	Label  string `json:"label"`
	Detail string `json:"detail"`
	// Names lists the threads of a node that stands for several.
	Names      string `json:"names,omitzero"`
	Deadlocked bool   `json:"deadlocked,omitzero"`
	Column     int    `json:"column"`
	Row        int    `json:"row"`
	// Holder indexes the nodes, and is -1 for a root blocker.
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
	for _, cycle := range graph.Cycles {
		var placed []int
		for _, n := range cycle {
			g.Waiting += 1 + n.Blocks
			if at := g.place(n, 0, -1); at >= 0 {
				placed = append(placed, at)
			}
		}
		for i, at := range placed {
			g.Nodes[at].Deadlocked = true
			if i+1 < len(placed) || len(placed) == len(cycle) {
				g.Nodes[at].Holder = placed[(i+1)%len(placed)]
			}
		}
	}
	for _, root := range graph.Roots {
		g.Waiting += root.Blocks
		g.place(root, 0, -1)
	}
	return g
}

// place adds a thread and those behind it. It returns the node's index, or -1 if the drawing is full.
func (g *pageGraph) place(n *lockNode, column, holder int) int {
	detail := "root blocker"
	if n.Holder != nil {
		detail = "waits for " + awaited(&g.walks[n.Walk])
	}
	at := g.add(pageNode{Label: pageLine(n.Name), Detail: pageLine(detail), Column: column, Holder: holder}, 1+n.Blocks)
	if at < 0 {
		return -1
	}
	row := g.rows
	inner, queues := splitWaiters(g.walks, n)
	for _, waiter := range inner {
		g.place(waiter, column+1, at)
	}
	for _, q := range queues {
		if len(q.nodes) <= 2 {
			for _, waiter := range q.nodes {
				g.place(waiter, column+1, at)
			}
			continue
		}
		node := pageNode{
			Label: count(len(q.nodes), "thread"), Detail: pageLine("wait for " + q.lock),
			Names: pageLine(some(q.names(g.walks), maxPageMessages)), Column: column + 1, Holder: at,
		}
		if g.add(node, len(q.nodes)) >= 0 {
			g.rows++
		}
	}
	g.rows = max(g.rows, row+1)
	return at
}

func (g *pageGraph) add(node pageNode, threads int) int {
	if len(g.Nodes) == maxGraphNodes {
		g.LeftOut += threads
		return -1
	}
	node.Row = g.rows
	g.Nodes = append(g.Nodes, node)
	return len(g.Nodes) - 1
}
