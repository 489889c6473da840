package report

import (
	"slices"

	"github.com/triage/triage/engine/internal/termtext"
	"github.com/triage/triage/native"
)

// maxChainIndent keeps a chain of thousands of threads from growing sideways.
const maxChainIndent = 24

func (s *show) deadlock(cycle []*lockNode) {
	s.heading("Deadlock of " + count(len(cycle), "thread"))
	s.paragraph()
	for _, n := range cycle {
		w := &s.dump.Walks[n.Walk]
		s.line(2, alert(threadName(w)), plain(" "+waiting(w)))
		s.waiters(4, n)
	}
	s.stacks(s.unprinted(cycle))
}

func (s *show) lockChain(root *lockNode) {
	name := threadName(&native.Walk{Thread: root.Name, ID: root.ID})
	s.heading("Lock chain: " + name + " blocks " + count(root.Blocks, "thread"))
	s.paragraph()
	var note string
	switch {
	case root.Walk < 0 && root.Namesakes == 0:
		note = ", not in this dump"
	case root.Walk < 0:
		note = ", one of " + count(root.Namesakes, "thread") + " with that name"
	case s.done[root.Walk]:
		note = ", shown above"
	}
	s.line(2, part{termtext.Yellow, name}, plain(" is the root blocker"+note))
	s.waiters(4, root)

	// The root's stack says why nothing moves, so it comes before any larger bunch.
	chain := descendants(nil, root)
	s.stacks(s.unprinted(chain[:1]))
	s.stacks(s.unprinted(chain[1:]))
}

// waiters prints the tree of threads behind a holder.
func (s *show) waiters(indent int, holder *lockNode) {
	walks := s.dump.Walks
	inner, queues := splitWaiters(walks, holder)
	for _, n := range inner {
		s.line(indent, dim("<- "), plain(threadName(&walks[n.Walk])), dim(" waits for "+awaited(&walks[n.Walk])))
		s.waiters(min(indent+3, maxChainIndent), n)
	}
	for _, q := range queues {
		names := some(q.names(walks), s.limit(maxThreads))
		s.line(indent, dim("<- "), plain(names), dim(" wait"+when(len(q.nodes) == 1, "s")+" for "+q.lock))
	}
}

// A queue is the threads that wait for one lock and block nobody.
type queue struct {
	lock  string
	nodes []*lockNode
}

func (q *queue) names(walks []native.Walk) []string {
	return mapped(q.nodes, func(n *lockNode) string { return threadName(&walks[n.Walk]) })
}

// splitWaiters returns the holder's waiters that block others, and the rest by lock.
func splitWaiters(walks []native.Walk, holder *lockNode) (inner []*lockNode, queues []*queue) {
	byLock := map[string]*queue{}
	for _, n := range holder.Waiters {
		if len(n.Waiters) > 0 {
			inner = append(inner, n)
			continue
		}
		lock := awaited(&walks[n.Walk])
		if byLock[lock] == nil {
			byLock[lock] = &queue{lock: lock}
			queues = append(queues, byLock[lock])
		}
		byLock[lock].nodes = append(byLock[lock].nodes, n)
	}
	return inner, queues
}

func descendants(nodes []*lockNode, n *lockNode) []*lockNode {
	nodes = append(nodes, n)
	for _, waiter := range n.Waiters {
		nodes = descendants(nodes, waiter)
	}
	return nodes
}

func (s *show) unprinted(nodes []*lockNode) []int {
	walks := mapped(nodes, func(n *lockNode) int { return n.Walk })
	return slices.DeleteFunc(walks, func(i int) bool { return i < 0 || s.done[i] })
}
