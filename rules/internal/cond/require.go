package cond

import (
	"regexp"
	"slices"
	"strings"

	"github.com/triage/triage/builtins"
	"github.com/triage/triage/native"
	"github.com/triage/triage/rules/internal/literal"
)

// A slot is a place in the model, such as the function of any frame of a walk.
// The slot of a list stands for each of its items.
type slot struct {
	steps []step
	// ofDump is set if the path starts at the dump, and many if it passes a list.
	ofDump, many bool
}

// A step reads a field or, if that is nil, a key of a map. The two roots have neither parent nor field.
type step struct {
	parent *slot
	field  *field
	key    string
}

func (c *Compiler) slot(s step) *slot {
	found := c.slots[s]
	if found == nil {
		found = &slot{ofDump: s.key == "dump"}
		if s.parent != nil {
			found.steps = append(slices.Clip(s.parent.steps), s)
			found.ofDump, found.many = s.parent.ofDump, s.parent.many || s.field != nil && s.field.list != nil
		}
		c.slots[s] = found
	}
	return found
}

// An atom says that a literal occurs in a slot.
type atom struct {
	slot *slot
	literal.Literal
}

// A need is a list of atoms. Unless one of them holds, the part that has the
// need cannot have the wanted value, and cannot fail either.
type need []atom

// origin returns the slot that n's value, or each of its items, is taken from.
// The value may also be nil or empty. item is the slot of "#".
func (c *Compiler) origin(n *node, item *slot) *slot {
	switch {
	case n.op == opWalk:
		return c.slot(step{key: "walk"})
	case n.op == opDump:
		return c.slot(step{key: "dump"})
	case n.op == opItem && n.name == "":
		return item
	case n.op == opField:
		// An empty frame has a kind, though it is in no slot.
		if owner := c.origin(n.args[0], item); owner != nil && n.args[0].typ.kind == recordKind && !n.field.is("frame.kind") {
			return c.slot(step{parent: owner, field: n.field})
		}
	case n.op == opIndex && n.args[0].typ.kind == mapKind:
		if key, ok := n.args[1].textConst(); ok && n.args[0].op == opField {
			if owner := c.origin(n.args[0], item); owner != nil {
				return c.slot(step{parent: owner, key: key})
			}
		}
	case n.is(opLoop, "map"):
		return c.origin(n.args[1], c.origin(n.args[0], item))
	case n.op == opIndex, n.op == opMust, n.op == opSlice && n.typ.kind == listKind,
		n.is(opLoop, "filter", "find", "findLast", "sortBy"), n.is(opBuiltin, "first", "last", "take", "reverse"),
		n.is(opCall, "find_frame", "caller", "callee", "first_app_frame", "top_frames", "recursion"):
		return c.origin(n.args[0], item)
	}
	return nil
}

// needs lists what n needs in order to have the value want. Any one will do for an index.
func (c *Compiler) needs(n *node, want bool, item *slot) []need {
	switch {
	case n.op == opNot:
		return c.needs(n.args[0], !want, item)
	case n.op == opAnd && want, n.op == opOr && !want:
		var all []need
		for _, part := range n.args {
			// To skip the rule for a later part would hide this one's error.
			all = append(all, c.needs(part, want, item)...)
			if part.fallible {
				break
			}
		}
		return all
	case n.op == opAnd, n.op == opOr:
		var either need
		for _, part := range n.args {
			own := c.needs(part, want, item)
			if own == nil {
				return nil
			}
			either = append(either, slices.MaxFunc(own, func(a, b need) int { return a.strength() - b.strength() })...)
		}
		return []need{either}
	case n.op == opLoop && !n.args[0].fallible:
		if want && n.is(opLoop, "any", "one") || !want && !n.lifted && n.is(opLoop, "none", "all") {
			return c.needs(n.args[1], n.name != "all", c.origin(n.args[0], item))
		}
	case n.fallible:
	case n.op == opCall && want:
		return c.callNeeds(n, item)
	case n.op == opBinary:
		return c.binaryNeeds(n, want, item)
	}
	return nil
}

// strength guesses how rarely the need is met.
func (n need) strength() int {
	weakest := 1 << 10
	for _, a := range n {
		weakest = min(weakest, len(a.Text))
	}
	return weakest
}

func needOf(s *slot, literals ...literal.Literal) []need {
	if s == nil || len(literals) == 0 {
		return nil
	}
	n := make(need, len(literals))
	for i, l := range literals {
		n[i] = atom{s, l}
		if l.Text == "" {
			return nil
		}
	}
	return []need{n}
}

func (c *Compiler) binaryNeeds(n *node, want bool, item *slot) []need {
	if compared, ok := n.comparison(want); ok {
		all := c.foundNeeds(compared, item)
		if text, ok := compared.constant.textConst(); ok && compared.operator == "==" {
			all = append(all, needOf(c.origin(compared.subject, item), literal.Literal{Op: literal.Equal, Text: text})...)
		}
		return all
	}
	left, right := n.args[0], n.args[1]
	if !want {
		return nil
	}
	if text, ok := left.textConst(); ok && n.name == "in" && right.typ.kind == listKind {
		return needOf(c.origin(right, item), literal.Literal{Op: literal.Equal, Text: text})
	}
	var literals []literal.Literal
	text, fixed := right.textConst()
	switch {
	case n.name == "in" && right.op == opList:
		for _, element := range right.args {
			text, _ := element.textConst()
			literals = append(literals, literal.Literal{Op: literal.Equal, Text: text})
		}
	case !fixed:
	case n.name == "startsWith":
		literals = []literal.Literal{{Op: literal.Prefix, Text: text}}
	case n.name == "endsWith":
		literals = []literal.Literal{{Op: literal.Suffix, Text: text}}
	case n.name == "contains":
		literals = []literal.Literal{{Op: literal.Contains, Text: text}}
	case n.name == "matches":
		literals = literalsOf(right.prepared)
	}
	return needOf(c.origin(left, item), literals...)
}

// foundNeeds handles a comparison that passes only if a search finds something.
func (c *Compiler) foundNeeds(compared comparison, item *slot) []need {
	search := compared.subject
	switch {
	case search.op == opField && search.args[0].is(opCall, "find_frame", "caller", "callee"):
		if search.field.is("frame.kind") || compared.constant.value == nil || compared.constant.typ.kind == floatKind {
			return nil
		}
		onEmpty := search.field.value(new(native.Frame))
		if passes(compared.operator, compareScalars(onEmpty, compared.constant.value)) {
			return nil
		}
		search = search.args[0]
	case search.op == opField && search.args[0].is(opLoop, "find", "findLast"):
		return c.foundNeeds(comparison{search.args[0], compared.operator, compared.constant}, item)
	case search.is(opLoop, "find", "findLast", "findIndex", "findLastIndex"):
		if compared.operator == "!=" != (compared.constant.value == nil) {
			return nil
		}
	case compared.atLeast() < 1:
		return nil
	case search.is(opBuiltin, "len") && search.args[0].is(opLoop, "filter"):
		search = search.args[0]
	case !search.is(opLoop, "count") && !search.is(opCall, "count_frames"):
		return nil
	}
	if search.op == opLoop {
		return c.needs(search.args[1], true, c.origin(search.args[0], item))
	}
	return c.patternNeeds(search, item)
}

func (c *Compiler) callNeeds(n *node, item *slot) []need {
	switch n.name {
	case "glob", "regexp_match":
		return needOf(c.origin(n.args[0], item), literalsOf(n.args[1].prepared)...)
	case "has_frame", "in_order", "calls":
		return c.patternNeeds(n, item)
	}
	return nil
}

// patternNeeds handles a call that needs a frame for each of its patterns.
func (c *Compiler) patternNeeds(call *node, item *slot) []need {
	frames := c.origin(call.args[0], item)
	if frames == nil {
		return nil
	}
	functions := c.slot(step{parent: frames, field: c.field(c.frame, c.frame.Field("function"))})
	var all []need
	for _, pattern := range call.args[1:] {
		all = append(all, needOf(functions, literalsOf(pattern.prepared)...)...)
	}
	return all
}

func literalsOf(pattern any) []literal.Literal {
	switch p := pattern.(type) {
	case *regexp.Regexp:
		return literal.OfRegexp(p.String())
	case *builtins.Pattern:
		if expression, ok := strings.CutPrefix(p.String(), "re:"); ok {
			return literal.OfRegexp(expression)
		}
		texts, exact := p.Literals()
		literals := make([]literal.Literal, len(texts))
		for i, text := range texts {
			literals[i] = literal.Literal{Op: literal.Contains, Text: text}
			if exact {
				literals[i].Op = literal.Equal
			}
		}
		return literals
	}
	return nil
}
