package cond

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/triage/triage/builtins"
)

type op uint8

const (
	opInvalid op = iota
	opConst
	opWalk
	opDump
	opParams
	opItem  // #, or with a name #index or #acc
	opVar   // a variable that depends on an item; others are replaced by their value
	opLet   // value, body
	opField // owner
	opCall  // a function of the table
	opNot
	opAnd // two or more operands
	opOr
	opMinus
	opBinary
	opInRange // number, least, greatest
	opBuiltin // a function of expr
	opLoop    // list, body, and perhaps one more
	opIndex   // list or map, key
	opSlice   // list or text, from, to
	opIf
	opList
	opMap  // key, value, key, value...
	opMust // fails if its operand is nil
)

// uses says what a node's value depends on, besides the dump.
type uses uint8

const (
	usesWalk uses = 1 << iota
	usesItem
	usesVar
)

// effort grades how long a node takes.
type effort uint8

const (
	trivial effort = iota
	computed
	scans // a list
)

// A node is a part of a typed tree.
type node struct {
	op       op
	uses     uses
	effort   effort
	fallible bool
	// lifted is set if a nil operand makes the value nil or, for a test, false.
	lifted bool
	// chained is set on a lookup that follows a "?.".
	chained bool
	// inLoop is set on a remembered node that may be needed many times for one walk.
	inLoop bool
	// memo is 1 + the slot that remembers the value, or 0.
	memo        int32
	size, depth int32

	typ   typ
	name  string // of an operator, function or variable
	args  []*node
	value any // of a constant
	// prepared is a constant argument in the form that the function takes.
	prepared any
	field    *field
	fn       *builtins.Func
	src      ast.Node
}

// derived fills in what follows from a node's operands.
func derived(n *node) *node {
	n.size = 1
	for i, arg := range n.args {
		if arg.op == opInvalid {
			return arg
		}
		own := arg.uses
		if n.op == opLoop && i == 1 {
			own &^= usesItem
		}
		n.uses |= own
		n.effort = max(n.effort, arg.effort)
		n.fallible = n.fallible || arg.fallible
		n.size = min(n.size+arg.size, maxNodes+1)
		n.depth = max(n.depth, arg.depth+1)
	}
	return n
}

// lift lets the first count operands be nil.
func lift(n *node, count int) *node {
	n = derived(n)
	if slices.ContainsFunc(n.args[:min(count, len(n.args))], func(arg *node) bool { return arg.typ.nullable }) {
		n.lifted = true
		n.typ.nullable = n.typ.nullable || n.typ.kind != boolKind || n.op == opField || n.op == opIndex
	}
	return n
}

func constant(src ast.Node, t typ, value any) *node {
	return &node{op: opConst, typ: t, value: value, size: 1, src: src}
}

// closed reports whether the value is the same for every item of the loops around it.
func (n *node) closed() bool { return n.uses&(usesItem|usesVar) == 0 }

func (n *node) is(op op, names ...string) bool { return n.op == op && slices.Contains(names, n.name) }

func (n *node) textConst() (string, bool) {
	s, ok := n.value.(string)
	return s, ok
}

// intConst returns the value of a whole number or the ordinal of a member.
func (n *node) intConst() (int, bool) {
	i, ok := n.value.(int)
	return i, ok
}

func (n *node) each(visit func(*node)) {
	visit(n)
	for _, arg := range n.args {
		arg.each(visit)
	}
}

// String returns the part as the user would write it.
func (n *node) String() string { return n.src.String() }

// brief is String, cut to a length that suits a message.
func (n *node) brief() string { return cut(n.String(), 80) }

func cut(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return strings.ToValidUTF8(s[:limit], "") + "..."
}

// key is equal for parts that differ only in spelling, or in the order of && and ||.
func (n *node) key() string { return string(n.appendKey(nil, false)) }

// appendKey leaves out the constants' values if shape is set.
func (n *node) appendKey(b []byte, shape bool) []byte {
	b = append(append(b, 'A'+byte(n.op), 'a'+byte(n.typ.kind)), n.name...)
	if n.field != nil {
		b = append(b, n.field.name...)
	}
	if n.op == opConst && !shape {
		b = strconv.AppendQuote(b, fmt.Sprint(n.value))
	}
	b = append(b, '(')
	if !shape && (n.op == opAnd || n.op == opOr || n.is(opBinary, "==", "!=")) {
		keys := make([]string, len(n.args))
		for i, arg := range n.args {
			keys[i] = arg.key()
		}
		slices.Sort(keys)
		return append(append(b, strings.Join(keys, "")...), ')')
	}
	for _, arg := range n.args {
		b = arg.appendKey(b, shape)
	}
	return append(b, ')')
}

func same(a, b *node) bool { return a.op == b.op && a.size == b.size && a.key() == b.key() }

// A comparison is "subject operator constant", whichever way round it was written.
type comparison struct {
	subject  *node
	operator string
	constant *node
}

// comparison returns what is known of n's operands if n has the value holds.
func (n *node) comparison(holds bool) (comparison, bool) {
	if n.op != opBinary || mirrored(n.name) == "" {
		return comparison{}, false
	}
	c := comparison{n.args[0], n.name, n.args[1]}
	if c.constant.op != opConst {
		c = comparison{c.constant, mirrored(n.name), c.subject}
	}
	if !holds {
		c.operator = opposite(c.operator)
	}
	// A lifted test is also false for nil, which says nothing about its opposite.
	return c, c.constant.op == opConst && (holds || !n.lifted)
}

// atLeast returns the least value that a count which passes the comparison can have.
func (c comparison) atLeast() int {
	limit, ok := c.constant.intConst()
	switch {
	case !ok:
	case c.operator == ">":
		return limit + 1
	case c.operator == ">=", c.operator == "==":
		return limit
	case c.operator == "!=" && limit == 0 && !c.subject.typ.nullable:
		return 1
	}
	return 0
}

var comparisons = [...]string{"==", "!=", "<", ">=", ">", "<="}

func opposite(operator string) string { return comparisons[slices.Index(comparisons[:], operator)^1] }

// mirrored returns the operator for swapped operands, or "" for no comparison.
func mirrored(operator string) string {
	if i := slices.Index(comparisons[:], operator); i >= 0 {
		return comparisons[[...]int{0, 1, 4, 5, 2, 3}[i]]
	}
	return ""
}

// passes reports whether an order, as from cmp.Compare, passes a comparison.
func passes(operator string, order int) bool {
	switch operator {
	case "==":
		return order == 0
	case "!=":
		return order != 0
	case "<":
		return order < 0
	case "<=":
		return order <= 0
	case ">":
		return order > 0
	}
	return order >= 0
}
