package cond

import (
	"cmp"
	"slices"

	"github.com/triage/triage/rules/internal/literal"
)

// Warnings returns what is probably wrong with the condition.
func (c *Condition) Warnings() []Note {
	l := linter{root: c.root, settled: map[*node]verdict{}, notes: slices.Clone(c.warnings)}
	l.judge(c.root)
	if l.settled[c.root] == open {
		if search := unguardedSearch(c.root); search != nil && c.needs() == nil {
			l.notes = append(l.notes, note(search.src, "the rule cannot be indexed, so %s runs on every walk; require a literal, "+
				"as in has_frame(frames, \"com.acme.*\"), or put a cheap test first, as in failing && ...", search.brief()))
		} else if c.root.is(opBinary, "matches") && c.root.args[1].prepared != nil && !areTelling(literalsOf(c.root.args[1].prepared)) {
			l.notes = append(l.notes, note(c.root.src, "the rule cannot be indexed, since its regular expression requires no literal text of two bytes or more; "+
				"add some of the words to look for, or put a cheap test first, as in failing && ..."))
		}
	}
	slices.SortStableFunc(l.notes, func(a, b Note) int { return a.Offset - b.Offset })
	return slices.Compact(l.notes)
}

// areTelling is false for literals that nearly any text has.
func areTelling(literals []literal.Literal) bool {
	return literals != nil && !slices.ContainsFunc(literals, func(l literal.Literal) bool { return len(l.Text) < 2 })
}

// unguardedSearch returns a search of a list that no cheap test comes before, or nil.
func unguardedSearch(n *node) *node {
	switch {
	case n.effort != scans:
		return nil
	case n.op == opAnd:
		return unguardedSearch(n.args[0])
	case n.op == opOr:
		for _, part := range n.args {
			if search := unguardedSearch(part); search != nil {
				return search
			}
		}
		return nil
	}
	// The other lists are short, or nearly always empty.
	var long bool
	n.each(func(part *node) {
		long = long || part.field.is("walk.frames", "cause.frames")
	})
	if !long {
		return nil
	}
	return n
}

// A verdict is what can be said of a test without running it.
type verdict uint8

const (
	open verdict = iota
	never
	ever
)

func verdictOf(holds bool) verdict {
	if holds {
		return ever
	}
	return never
}

type linter struct {
	root    *node
	settled map[*node]verdict
	notes   []Note
}

// judge settles each test in n, from the inside out, and warns of the innermost
// ones that have a verdict.
func (l *linter) judge(n *node) {
	before := len(l.notes)
	for _, arg := range n.args {
		l.judge(arg)
	}
	if n.typ.kind != boolKind || n.typ.nullable {
		return
	}
	l.settled[n] = cmp.Or(plainVerdict(n), l.loopVerdict(n))
	if l.settled[n] == open {
		t := truthTable{settled: l.settled, unknowns: map[string]*unknown{}}
		l.settled[n] = t.verdict(t.formula(n))
	}
	// A bare true or false inside a condition is there on purpose.
	if l.settled[n] == open || len(l.notes) > before || n.op == opConst && n != l.root {
		return
	}
	what, at := n.brief(), n
	if n == l.root {
		what = "the condition"
	}
	for at.op == opAnd || at.op == opOr || at.op == opBinary || at.op == opField {
		at = at.args[0]
	}
	finding := "always holds; narrow it, or drop it"
	switch {
	case l.settled[n] == never && n.op == opAnd:
		finding = "can never hold, as its tests contradict each other; did you mean ||?"
	case l.settled[n] == never:
		finding = "can never hold; no value passes it"
	case n.op == opOr:
		finding = "always holds, as one of its tests always does; did you mean &&?"
	}
	l.notes = append(l.notes, note(at.src, "%s %s", what, finding))
}

func (l *linter) loopVerdict(n *node) verdict {
	if n.op != opLoop || n.lifted {
		return open
	}
	switch body := l.settled[n.args[1]]; {
	case body == never && n.is(opLoop, "any", "one"):
		return never
	case body == never && n.name == "none", body == ever && n.name == "all":
		return ever
	}
	return open
}

// plainVerdict knows the tests that say nothing, such as x == x and x contains "".
func plainVerdict(n *node) verdict {
	if n.op == opConst {
		return verdictOf(n.value == true)
	}
	if n.lifted || len(n.args) != 2 {
		return open
	}
	left, right := n.args[0], n.args[1]
	switch {
	case n.op == opBinary && mirrored(n.name) != "" && left.op == opConst && right.op == opConst && left.typ.isScalar():
		return verdictOf(passes(n.name, compareScalars(left.value, right.value)))
	case n.op == opBinary && mirrored(n.name) != "" && same(left, right):
		return verdictOf(passes(n.name, 0))
	case n.is(opBinary, "contains", "startsWith", "endsWith", "matches") && right.value == "",
		(n.is(opBinary, "matches") || n.is(opCall, "regexp_match")) && (right.value == ".*" || right.value == "^"),
		n.is(opCall, "glob") && (right.value == "*" || right.value == "**"):
		return ever
	}
	return open
}
