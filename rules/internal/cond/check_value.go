package cond

import (
	"maps"
	"slices"
	"strings"

	"github.com/triage/triage/builtins"
)

// constantsIn lists the constants that a value or its items are drawn from.
func constantsIn(n *node, visit func(*node)) {
	switch {
	case n.op == opConst:
		visit(n)
	case n.op == opIf:
		constantsIn(n.args[1], visit)
		constantsIn(n.args[2], visit)
	case n.is(opLoop, "map") && n.args[1].op != opItem:
		constantsIn(n.args[1], visit)
	case n.op == opList, n.is(opBuiltin, "concat"):
		for _, arg := range n.args {
			constantsIn(arg, visit)
		}
	case n.op == opSlice, n.is(opBuiltin, "reverse", "uniq", "sort", "take", "flatten"), n.is(opLoop, "map", "sortBy"):
		constantsIn(n.args[0], visit)
	}
}

// checkValues refuses the texts in other that a value of type t never equals.
func (k *checker) checkValues(t typ, other *node) {
	for t.kind == listKind {
		t = *t.elem
	}
	if t.from == nil {
		return
	}
	constantsIn(other, func(c *node) {
		text, _ := c.textConst()
		k.reportValue(t.from, c, t.from.row.CheckEqual(text))
	})
}

func (k *checker) reportValue(f *field, c *node, m builtins.Mistake) {
	owner := strings.TrimSuffix(f.name, f.row.Name)
	if m.Certain {
		k.fail(c.src, "%s%s", owner, m.Message)
	} else if m.Message != "" {
		k.warn(c.src, "%s%s", owner, m.Message)
	}
}

// checkNumber warns of a number that no member has, as when a code is taken for an ordinal.
func (k *checker) checkNumber(subject, other *node) {
	if subject.op != opField || subject.args[0].typ.kind != enumKind || other.op != opConst || other.typ.kind != intKind {
		return
	}
	enum := subject.args[0].typ.def
	for ordinal := range enum.Members {
		if subject.field.value(ordinal) == other.value {
			return
		}
	}
	k.warn(other.src, "%s is never %s; compare %s with a member: %s", subject.brief(), other.brief(), subject.args[0].brief(), strings.Join(memberNames(enum), ", "))
}

// checkParam warns only of a name that is close to one that is given, since a run may give any other.
func (k *checker) checkParam(key *node) {
	name, _ := key.textConst()
	given := slices.Sorted(maps.Keys(k.lib.Params()))
	if near := builtins.Suggest(name, given); name != "" && near != "" && !slices.Contains(given, name) {
		k.warn(key.src, "no parameter is named %.60q; did you mean %q?", name, near)
	}
}
