package cond

import (
	"github.com/triage/triage/builtins"
	"github.com/triage/triage/native"
)

// record lowers a part to a pointer to its record, which is nil after an error.
func (c *Compiler) record(n *node) func(*Env) any {
	value := lowered(c, n, c.lowerRecord)
	if n.op == opField && n.memo == 0 {
		return value
	}
	return func(e *Env) any { return addressed(value(e)) }
}

func (c *Compiler) lowerRecord(n *node) func(*Env) any {
	switch n.op {
	case opField:
		return read(c, n, n.field.value)
	case opIndex:
		list := c.lowerList(n.args[0])
		if list == nil {
			return nil
		}
		index := c.integer(n.args[1])
		return func(e *Env) any {
			l := list(e)
			at := index(e)
			if i, ok := position(at, l.len()); ok {
				return l.at(i)
			}
			e.fail(outOfRange(n, at, l.len()))
			return nil
		}
	case opCall:
		find := lowerSearch[*native.Frame](c, n)
		if find == nil {
			return nil
		}
		return func(e *Env) any {
			if frame := find(e); frame != nil {
				return frame
			}
			return new(native.Frame)
		}
	}
	return nil
}

// lowerList returns nil unless n is one of the model's lists, or frames that a function picks.
func (c *Compiler) lowerList(n *node) func(*Env) modelList {
	switch {
	case n.typ.nullable:
	case n.op == opField:
		return read(c, n, n.field.list)
	case n.op == opCall:
		if pick := lowerSearch[[]native.Frame](c, n); pick != nil {
			frames := remembering(n, pick)
			return func(e *Env) modelList { return modelList{frames: frames(e)} }
		}
	}
	return nil
}

func (c *Compiler) lowerQuantifier(n *node) func(*Env) bool {
	// Each is a count of the items that pass or fail, which stops once the answer is clear.
	passing, stop, want := true, 1, 0
	switch n.name {
	case "any":
		want = 1
	case "one":
		stop, want = -1, 1
	case "all":
		passing = false
	case "none":
	default:
		return nil
	}
	count := c.counting(n, passing, stop)
	if count == nil {
		return nil
	}
	return func(e *Env) bool { return count(e) == want }
}

// counting lowers a count of the items whose test gives passing, up to stop.
func (c *Compiler) counting(n *node, passing bool, stop int) func(*Env) int {
	list := c.lowerList(n.args[0])
	if list == nil {
		return nil
	}
	test, weight := c.test(n.args[1]), int(n.args[1].size)
	return func(e *Env) int {
		l, outer, count := list(e), e.item, 0
		length := l.len()
		if !e.spend(length * weight) {
			return 0
		}
		for i := 0; i < length && count != stop && e.err == nil; i++ {
			e.item = l.at(i)
			if test(e) == passing {
				count++
			}
		}
		e.item = outer
		return count
	}
}

func (c *Compiler) lowerTestCall(n *node) func(*Env) bool {
	if fn, ok := n.fn.Go.(func(string) bool); ok {
		return searching(n, c.text(n.args[0]), fn)
	}
	if n.is(opCall, "glob", "regexp_match") && n.args[1].prepared != nil {
		return searching(n, c.text(n.args[0]), matcher(n.args[1].prepared))
	}
	return lowerSearch[bool](c, n)
}

// lowerSearch lowers a call that takes frames and constants.
func lowerSearch[T any](c *Compiler, n *node) func(*Env) T {
	if len(n.args) == 0 {
		return nil
	}
	var patterns []*builtins.Pattern
	for _, arg := range n.args[1:] {
		if p, ok := arg.prepared.(*builtins.Pattern); ok {
			patterns = append(patterns, p)
		} else if _, ok := arg.intConst(); !ok {
			return nil
		}
	}
	var search func([]native.Frame) T
	switch fn := n.fn.Go.(type) {
	case func([]native.Frame) T:
		search = fn
	case func([]native.Frame, int) T:
		search = func(frames []native.Frame) T { return fn(frames, n.args[1].value.(int)) }
	case func([]native.Frame, *builtins.Pattern) T:
		search = func(frames []native.Frame) T { return fn(frames, patterns[0]) }
	case func([]native.Frame, *builtins.Pattern, *builtins.Pattern) T:
		search = func(frames []native.Frame) T { return fn(frames, patterns[0], patterns[1]) }
	case func([]native.Frame, *builtins.Pattern, ...*builtins.Pattern) T:
		search = func(frames []native.Frame) T { return fn(frames, patterns[0], patterns[1:]...) }
	default:
		return nil
	}
	list := c.lowerList(n.args[0])
	if list == nil {
		return nil
	}
	weight := weightOf(n)
	return func(e *Env) (zero T) {
		if frames := list(e).frames; e.spend(len(frames) * weight) {
			return search(frames)
		}
		return zero
	}
}
