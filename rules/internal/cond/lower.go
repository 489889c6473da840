package cond

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// Lowering turns a part into a Go closure of its own type. Whatever it does not
// know, nil included, it leaves to expr's machine, so it never fails. A closure
// that meets an error records it in the Env and returns a zero value.

// lowered applies lower, which returns nil for a part that it does not know.
func lowered[T any](c *Compiler, n *node, lower func(*node) func(*Env) T) func(*Env) T {
	var own func(*Env) T
	if !n.lifted && !n.typ.nullable {
		own = lower(n)
	}
	if own == nil {
		return machineAs[T](c, n)
	}
	return remembering(n, own)
}

func remembering[T any](n *node, own func(*Env) T) func(*Env) T {
	if n.memo == 0 {
		return own
	}
	return func(e *Env) T {
		if !n.inLoop && len(e.dump.Walks) == 1 {
			return own(e)
		}
		if old, ok := e.recall(n); ok {
			value, _ := old.(T)
			return value
		}
		value := own(e)
		e.remember(n, value)
		return value
	}
}

func (c *Compiler) test(n *node) func(*Env) bool   { return lowered(c, n, c.lowerTest) }
func (c *Compiler) text(n *node) func(*Env) string { return lowered(c, n, c.lowerText) }
func (c *Compiler) integer(n *node) func(*Env) int { return lowered(c, n, c.lowerInteger) }

func always[T any](value T) func(*Env) T { return func(*Env) T { return value } }

// read lowers a field, with the usual owners spelt out to save a call.
func read[T any](c *Compiler, n *node, get func(any) T) func(*Env) T {
	if get == nil {
		return nil
	}
	switch n.args[0].op {
	case opItem:
		return func(e *Env) T { return get(e.item) }
	case opWalk:
		return func(e *Env) T { return get(e.walk) }
	case opDump:
		return func(e *Env) T { return get(e.dump) }
	}
	owner := c.record(n.args[0])
	return func(e *Env) (zero T) {
		if record := owner(e); record != nil {
			return get(record)
		}
		return zero
	}
}

func (c *Compiler) lowerTest(n *node) func(*Env) bool {
	switch n.op {
	case opConst:
		return always(n.value.(bool))
	case opField:
		return read(c, n, n.field.boolean)
	case opNot:
		operand := c.test(n.args[0])
		return func(e *Env) bool { return !operand(e) }
	case opAnd, opOr:
		parts := make([]func(*Env) bool, len(n.args))
		for i, arg := range n.args {
			parts[i] = c.test(arg)
		}
		decisive := n.op == opOr
		return func(e *Env) bool {
			for _, part := range parts {
				if part(e) == decisive {
					return decisive
				}
			}
			return !decisive
		}
	case opBinary:
		if !n.args[0].typ.nullable && !n.args[1].typ.nullable {
			return c.lowerBinary(n)
		}
	case opInRange:
		if n.args[0].typ.kind == intKind {
			subject, least, greatest := c.integer(n.args[0]), c.integer(n.args[1]), c.integer(n.args[2])
			return func(e *Env) bool {
				number := subject(e)
				return least(e) <= number && number <= greatest(e)
			}
		}
	case opLoop:
		return c.lowerQuantifier(n)
	case opCall:
		return c.lowerTestCall(n)
	}
	return nil
}

func (c *Compiler) lowerBinary(n *node) func(*Env) bool {
	left, right := n.args[0], n.args[1]
	isInteger := func(t typ) bool { return t.kind == intKind || t.kind == enumKind }
	switch {
	case n.name == "in" && right.op != opList:
		return nil
	case n.name == "in" && left.typ.kind == textKind:
		return lowerIn(c.text(left), right)
	case n.name == "in" && isInteger(left.typ):
		return lowerIn(c.integer(left), right)
	case mirrored(n.name) != "" && isInteger(left.typ) && isInteger(right.typ):
		return lowerComparison(n, c.integer)
	case left.typ.kind != textKind || right.typ.kind != textKind:
		return nil
	case mirrored(n.name) != "":
		return lowerComparison(n, c.text)
	case right.op != opConst:
		return nil
	}
	subject, text := c.text(left), right.value.(string)
	switch n.name {
	case "startsWith":
		return func(e *Env) bool { return strings.HasPrefix(subject(e), text) }
	case "endsWith":
		return func(e *Env) bool { return strings.HasSuffix(subject(e), text) }
	case "contains":
		return searching(n, subject, textTests(n.name, text))
	}
	return searching(n, subject, right.prepared.(*regexp.Regexp).MatchString)
}

// searching lowers a test whose cost grows with its text.
func searching(n *node, subject func(*Env) string, test func(string) bool) func(*Env) bool {
	weight := weightOf(n)
	return func(e *Env) bool {
		text := subject(e)
		return e.spend(textSteps(text)*weight) && test(text)
	}
}

func lowerComparison[T cmp.Ordered](n *node, lower func(*node) func(*Env) T) func(*Env) bool {
	if c, ok := n.comparison(true); ok && (c.operator == "==" || c.operator == "!=") {
		subject, value, equal := lower(c.subject), c.constant.value.(T), c.operator == "=="
		return func(e *Env) bool { return subject(e) == value == equal }
	}
	left, right := lower(n.args[0]), lower(n.args[1])
	verdicts := [...]bool{passes(n.name, -1), passes(n.name, 0), passes(n.name, 1)}
	return func(e *Env) bool { return verdicts[1+cmp.Compare(left(e), right(e))] }
}

func lowerIn[T comparable](subject func(*Env) T, list *node) func(*Env) bool {
	constants, ok := constantItems(list)
	values := make([]T, len(constants))
	for i := 0; ok && i < len(values); i++ {
		values[i], ok = constants[i].(T)
	}
	if !ok {
		return nil
	}
	const scanned = 8
	if len(values) <= scanned {
		return func(e *Env) bool { return slices.Contains(values, subject(e)) }
	}
	set := make(map[T]bool, len(values))
	for _, value := range values {
		set[value] = true
	}
	return func(e *Env) bool { return set[subject(e)] }
}

func (c *Compiler) lowerText(n *node) func(*Env) string {
	switch {
	case n.op == opConst:
		return always(n.value.(string))
	case n.op == opField:
		return read(c, n, n.field.text)
	case n.op == opItem:
		return func(e *Env) string { return *e.item.(*string) }
	case n.op == opIndex && n.args[0].op == opField && n.args[0].typ.kind == mapKind:
		attrs, key := read(c, n.args[0], n.args[0].field.value), c.text(n.args[1])
		return func(e *Env) string {
			all, _ := attrs(e).(map[string]string)
			return all[key(e)]
		}
	case n.op == opIf:
		test, then, otherwise := c.test(n.args[0]), c.text(n.args[1]), c.text(n.args[2])
		return func(e *Env) string {
			if test(e) {
				return then(e)
			}
			return otherwise(e)
		}
	}
	return nil
}

func (c *Compiler) lowerInteger(n *node) func(*Env) int {
	switch {
	case n.op == opConst:
		return always(n.value.(int))
	case n.op == opField:
		return read(c, n, n.field.integer)
	case n.is(opBuiltin, "len"):
		if list := c.lowerList(n.args[0]); list != nil {
			return func(e *Env) int {
				l := list(e)
				return l.len()
			}
		}
	case n.is(opLoop, "count"):
		return c.counting(n, true, -1)
	case n.op == opCall:
		return lowerSearch[int](c, n)
	}
	return nil
}
