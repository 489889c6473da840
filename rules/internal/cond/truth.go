package cond

import "slices"

// maxRows bounds the work on one formula. Past it the formula has no verdict.
const maxRows = 1 << 14

// A truthTable tries a formula of &&, || and ! with every value that could
// matter for each of its unknowns.
type truthTable struct {
	// settled holds the verdicts of the formula's parts.
	settled  map[*node]verdict
	unknowns map[string]*unknown
	order    []*unknown
	parts    int
}

// An unknown is a value that is compared with constants, or a test that is not understood.
type unknown struct {
	values  []any
	current any
}

// anyOther stands for each text that equals none of the constants.
type anyOther struct{}

func (t *truthTable) unknown(n *node, values ...any) *unknown {
	key := n.key()
	u := t.unknowns[key]
	if u == nil {
		u = &unknown{}
		t.unknowns[key], t.order = u, append(t.order, u)
	}
	for _, v := range values {
		if len(u.values) <= maxRows && !slices.Contains(u.values, v) {
			u.values = append(u.values, v)
		}
	}
	return u
}

// formula returns n as a function of the unknowns.
func (t *truthTable) formula(n *node) func() bool {
	t.parts++
	if t.settled[n] != open {
		return func() bool { return t.settled[n] == ever }
	}
	switch n.op {
	case opNot:
		operand := t.formula(n.args[0])
		return func() bool { return !operand() }
	case opAnd, opOr:
		parts := make([]func() bool, len(n.args))
		for i, arg := range n.args {
			parts[i] = t.formula(arg)
		}
		decisive := n.op == opOr
		return func() bool {
			return slices.ContainsFunc(parts, func(part func() bool) bool { return part() == decisive }) == decisive
		}
	}
	return t.test(n)
}

func (t *truthTable) test(n *node) func() bool {
	if c, ok := n.comparison(true); ok {
		ordersText := c.subject.typ.kind == textKind && c.operator != "==" && c.operator != "!="
		if u := t.subject(c.subject, []any{c.constant.value}, ordersText); u != nil {
			return func() bool {
				if u.current == (anyOther{}) {
					return c.operator == "!="
				}
				return passes(c.operator, compareScalars(u.current, c.constant.value))
			}
		}
	}
	if n.is(opBinary, "in") {
		if constants, ok := constantItems(n.args[1]); ok {
			if u := t.subject(n.args[0], constants, false); u != nil {
				return func() bool { return slices.Contains(constants, u.current) }
			}
		}
	}
	own := t.unknown(n, false, true)
	if n.is(opBinary, "startsWith", "endsWith", "contains") && n.args[1].op == opConst {
		if u := t.subject(n.args[0], nil, false); u != nil {
			test := textTests(n.name, n.args[1].value.(string))
			return func() bool {
				if text, ok := u.current.(string); ok {
					return test(text)
				}
				return own.current == true
			}
		}
	}
	if n.is(opLoop, "none") && !n.lifted {
		found := *n
		found.name = "any"
		u := t.unknown(&found, false, true)
		return func() bool { return u.current == false }
	}
	return func() bool { return own.current == true }
}

// subject returns the unknown for a value that meets the constants, or nil if its values cannot be listed.
func (t *truthTable) subject(n *node, constants []any, ordersText bool) *unknown {
	var values []any
	switch {
	case n.typ.nullable || n.op == opConst || ordersText:
		return nil
	case n.typ.kind == boolKind:
		values = []any{false, true}
	case n.typ.kind == enumKind:
		for ordinal := range n.typ.def.Members {
			values = append(values, ordinal)
		}
	case n.typ.kind == textKind:
		values = append([]any{anyOther{}}, constants...)
	case n.typ.kind == intKind:
		counts := n.is(opBuiltin, "len") || n.is(opLoop, "count") || n.is(opCall, "count_frames")
		values = []any{0}
		for _, c := range constants {
			i, ok := c.(int)
			if !ok {
				return nil
			}
			for _, near := range [...]int{i - 1, i, i + 1} {
				if near >= 0 || !counts {
					values = append(values, near)
				}
			}
		}
	default:
		return nil
	}
	return t.unknown(n, values...)
}

func (t *truthTable) verdict(evaluate func() bool) verdict {
	rows := 1
	for _, u := range t.order {
		rows *= len(u.values)
		if rows > maxRows || rows*t.parts > 64*maxRows {
			return open
		}
	}
	var first bool
	for row := range rows {
		rest := row
		for _, u := range t.order {
			u.current, rest = u.values[rest%len(u.values)], rest/len(u.values)
		}
		if holds := evaluate(); row == 0 {
			first = holds
		} else if holds != first {
			return open
		}
	}
	return verdictOf(first)
}
