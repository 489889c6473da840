package cond

import (
	"slices"

	"github.com/triage/triage/builtins"
	"github.com/triage/triage/rules/internal/literal"
)

// An Index picks the conditions that can hold on a walk, by the literals that
// they need. It marks them in a bit set, by their place in the list it was made from.
type Index struct {
	always []uint64
	// proven is set for the conditions that hold whenever they are picked.
	proven         []bool
	ofDump, ofWalk []lookup
}

type lookup struct {
	steps    []step
	literals *literal.Set
}

// NewIndex files each condition under the need that promises the least work. It
// passes over nil conditions, and gives nil if there are no others.
func NewIndex(conditions []*Condition) *Index {
	if !slices.ContainsFunc(conditions, func(c *Condition) bool { return c != nil }) {
		return nil
	}
	x := &Index{always: make([]uint64, (len(conditions)+63)/64), proven: make([]bool, len(conditions))}
	all := make([][]need, len(conditions))
	choices := 0
	for i, c := range conditions {
		if c != nil && !c.compiler.Plain {
			all[i] = c.needs()
			choices = max(choices, len(all[i]))
		}
	}
	sharers := map[atom]int{}
	for i := 0; choices > 1 && i < len(all); i++ {
		for _, n := range all[i] {
			for _, a := range n {
				sharers[a]++
			}
		}
	}
	var slots []*slot
	entries := map[*slot][]literal.Entry{}
	for i, needs := range all {
		if len(needs) == 0 {
			if conditions[i] != nil {
				x.always[i/64] |= 1 << (i % 64)
			}
			continue
		}
		x.proven[i] = isOnlyItsNeed(conditions[i].root, false)
		for _, a := range slices.MinFunc(needs, func(a, b need) int { return a.cost(sharers) - b.cost(sharers) }) {
			if entries[a.slot] == nil {
				slots = append(slots, a.slot)
			}
			entries[a.slot] = append(entries[a.slot], literal.Entry{Literal: a.Literal, ID: int32(i)})
		}
	}
	for _, s := range slots {
		if l := (lookup{s.steps, literal.NewSet(entries[s])}); s.ofDump {
			x.ofDump = append(x.ofDump, l)
		} else {
			x.ofWalk = append(x.ofWalk, l)
		}
	}
	return x
}

// Proves reports whether to pick condition i is to show that it holds.
func (x *Index) Proves(i int) bool { return x.proven[i] }

// isOnlyItsNeed reports whether a test that has a need asks for nothing more. Most
// known issues do not: they name a frame. ofItem says whose fields it must test.
func isOnlyItsNeed(n *node, ofItem bool) bool {
	var isPath func(*node) bool
	isPath = func(n *node) bool {
		return n.op == opField && isPath(n.args[0]) || ofItem && n.op == opItem || !ofItem && (n.op == opWalk || n.op == opDump)
	}
	switch {
	case n.op == opOr:
		return !slices.ContainsFunc(n.args, func(part *node) bool { return !isOnlyItsNeed(part, ofItem) })
	case n.is(opLoop, "any"):
		return isPath(n.args[0]) && isOnlyItsNeed(n.args[1], true)
	case n.is(opCall, "has_frame", "glob"):
		pattern, ok := n.args[1].prepared.(*builtins.Pattern)
		if ok {
			_, ok = pattern.Literals()
		}
		return ok && isPath(n.args[0])
	}
	return n.is(opBinary, "==", "in", "startsWith", "endsWith", "contains") && isPath(n.args[0])
}

func (c *Condition) needs() []need { return c.compiler.needs(c.root, true, nil) }

// cost weighs how many rules a need would let through against the work of
// looking. A few rules are best filed under their cheap tests, so that no list
// is searched for their sake; many are best told apart by their frames.
func (n need) cost(sharers map[atom]int) int {
	const searchOfList, shortLiteral = 16, 4
	cost := 0
	for _, a := range n {
		own := sharers[a]
		if a.slot.many || a.slot.isMessage() && a.Op >= literal.Contains {
			own += searchOfList
		}
		if a.Op != literal.Equal && len(a.Text) < 8 {
			own += shortLiteral
		}
		cost = max(cost, own)
	}
	return cost
}

// isMessage reports whether the slot's text can be a whole document, and so as slow to search as a list.
func (s *slot) isMessage() bool {
	return len(s.steps) > 0 && s.steps[len(s.steps)-1].field.is("dump.message", "exception.message", "cause.message")
}

// ForDump sets found to what e's dump lets through, whatever the walk.
func (x *Index) ForDump(e *Env, found []uint64) []uint64 {
	found = append(found[:0], x.always...)
	for _, l := range x.ofDump {
		search(e.dump, l.steps, l.literals, found)
	}
	return found
}

// ForWalk adds to found what e's walk lets through.
func (x *Index) ForWalk(e *Env, found []uint64) {
	for _, l := range x.ofWalk {
		search(e.walk, l.steps, l.literals, found)
	}
}

// search follows steps from owner, and looks up each text that they lead to.
func search(owner any, steps []step, literals *literal.Set, found []uint64) {
	text := ""
	switch {
	case len(steps) == 0:
		text = *owner.(*string)
	case steps[0].field == nil:
		text = owner.(map[string]string)[steps[0].key]
	case steps[0].field.text != nil:
		text = steps[0].field.text(owner)
	case steps[0].field.list == nil:
		search(steps[0].field.value(owner), steps[1:], literals, found)
	default:
		list := steps[0].field.list(owner)
		if len(steps) == 2 && list.frames != nil && steps[1].field.text != nil {
			get := steps[1].field.text
			for i := range list.frames {
				literals.Find(get(&list.frames[i]), found)
			}
			return
		}
		for i := range list.len() {
			search(list.at(i), steps[1:], literals, found)
		}
	}
	if text != "" {
		literals.Find(text, found)
	}
}
