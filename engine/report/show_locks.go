package report

import (
	"cmp"
	"slices"

	"github.com/triage/triage/engine/internal/locks"
	"github.com/triage/triage/engine/internal/termtext"
)

// maxChainIndent keeps a chain of thousands of threads from growing sideways.
const maxChainIndent = 24

func (s *show) deadlock(cycle []*locks.Node) {
	s.heading("Deadlock of " + count(len(cycle), "thread"))
	s.paragraph()
	for _, n := range cycle {
		w := &s.dump.Walks[n.Walk]
		s.line(2, alert(threadName(w)), plain(" "+waiting(w)))
		s.waiters(4, n)
	}
	s.stacks(s.unprinted(cycle))
}

func (s *show) lockChain(root *locks.Node) {
	s.heading("Lock chain: " + quoted(root.Name) + " blocks " + count(root.Blocks, "thread"))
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
	s.line(2, part{termtext.Yellow, quoted(root.Name)}, plain(" is the root blocker"+note))
	s.waiters(4, root)

	// The root's stack says why nothing moves, so it comes before any larger bunch.
	chain := descendants(nil, root)
	s.stacks(s.unprinted(chain[:1]))
	s.stacks(s.unprinted(chain[1:]))
}

// waiters prints the tree of threads behind a holder. Those that block nobody share a row for each lock.
func (s *show) waiters(indent int, holder *locks.Node) {
	var order []string
	leaves := map[string][]string{}
	for _, n := range holder.Waiters {
		w := &s.dump.Walks[n.Walk]
		lock := cmp.Or(w.Lock, "a lock")
		if len(n.Waiters) == 0 {
			if leaves[lock] == nil {
				order = append(order, lock)
			}
			leaves[lock] = append(leaves[lock], threadName(w))
			continue
		}
		s.line(indent, dim("<- "), plain(threadName(w)), dim(" waits for "+lock))
		s.waiters(min(indent+3, maxChainIndent), n)
	}
	for _, lock := range order {
		names := leaves[lock]
		if len(names) == 1 {
			s.line(indent, dim("<- "), plain(names[0]), dim(" waits for "+lock))
		} else {
			s.line(indent, dim("<- "), plain(some(names, s.limit(maxNames/2))), dim(" wait for "+lock))
		}
	}
}

func descendants(nodes []*locks.Node, n *locks.Node) []*locks.Node {
	nodes = append(nodes, n)
	for _, waiter := range n.Waiters {
		nodes = descendants(nodes, waiter)
	}
	return nodes
}

func (s *show) unprinted(nodes []*locks.Node) []int {
	var walks []int
	for _, n := range nodes {
		walks = append(walks, n.Walk)
	}
	return slices.DeleteFunc(walks, func(i int) bool { return i < 0 || s.done[i] })
}
