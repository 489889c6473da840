package cond

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/triage/triage/builtins"
)

func (k *checker) identifier(src *ast.IdentifierNode) *node {
	if n := k.lookUp(src); n != nil {
		return n
	}
	return k.fail(src, "unknown name %s%s", cut(src.Value, 60), k.nameHint(src.Value))
}

// lookUp returns the variable, field or member that a name stands for, or nil.
func (k *checker) lookUp(src *ast.IdentifierNode) *node {
	for _, v := range slices.Backward(k.variables) {
		if v.name == src.Value {
			use := *v.value
			use.src = src
			return &use
		}
	}
	if row := k.walk.Field(src.Value); row != nil {
		return k.fieldOf(src, &node{op: opWalk, typ: typ{kind: recordKind, def: k.walk}, uses: usesWalk, size: 1, src: src}, row)
	}
	if src.Value == "params" {
		return derived(&node{op: opParams, typ: typeOf(k.lib, reflect.TypeFor[map[string]string]()), src: src})
	}
	for _, t := range k.lib.Types() {
		if n := memberOf(src, t, src.Value); n != nil {
			return n
		}
	}
	return nil
}

func memberOf(src ast.Node, enum *builtins.Type, name string) *node {
	for ordinal, member := range enum.Members {
		if member.Name == name {
			return constant(src, typ{kind: enumKind, def: enum}, ordinal)
		}
	}
	return nil
}

func (k *checker) enum(name string) *builtins.Type {
	if t := k.lib.Type(name); t != nil && t.Members != nil {
		return t
	}
	return nil
}

// enumNamed returns the enum that src is the name of, or nil.
func (k *checker) enumNamed(src ast.Node) *builtins.Type {
	if name, ok := src.(*ast.IdentifierNode); ok {
		return k.enum(name.Value)
	}
	return nil
}

func (k *checker) fieldOf(src ast.Node, owner *node, row *builtins.Field) *node {
	if row.Get == nil {
		return derived(&node{op: opDump, typ: typ{kind: recordKind, def: k.dump}, src: src})
	}
	f := k.field(owner.typ.def, row)
	if owner.op == opConst {
		return constant(src, typ{kind: f.typ.kind}, f.value(owner.value))
	}
	n := &node{op: opField, field: f, typ: f.typ, args: []*node{owner}, chained: owner.typ.nullable, src: src}
	if f.typ.kind == recordKind && f.name != "walk.exception" {
		n.effort = computed
	}
	return lift(n, 1)
}

func (k *checker) member(src *ast.MemberNode) *node {
	name, byName := src.Property.(*ast.StringNode)
	if enum := k.enumNamed(src.Node); enum != nil && byName {
		if n := memberOf(src, enum, name.Value); n != nil {
			return n
		}
		if findFunc(enum.Funcs, name.Value) != nil {
			return k.fail(src, "%s is a function; write %s.%[1]s(...)", name.Value, enum.Name)
		}
		return k.fail(src, "%s has no member %s%s", enum.Name, cut(name.Value, 60), orOneOf(name.Value, memberNames(enum)))
	}
	owner := k.owner(src.Node, src.Optional)
	switch {
	case owner.op == opInvalid:
		return owner
	case owner.typ.def != nil && byName:
		if row := owner.typ.def.Field(name.Value); row != nil {
			return k.fieldOf(src, owner, row)
		}
		return k.fail(src, "%s has no field %s%s", a(owner.typ), cut(name.Value, 60), k.fieldHint(owner, name.Value))
	case byName && owner.typ.kind != mapKind:
		return k.fail(src, "%s is %s, which has no field %s%s", owner.brief(), a(owner.typ), cut(name.Value, 60), k.fieldHint(owner, name.Value))
	}
	return k.index(src, owner, k.check(src.Property), src.Optional)
}

// owner checks what stands before a dot or a bracket.
func (k *checker) owner(src ast.Node, optional bool) *node {
	n := k.check(src)
	if !n.typ.nullable || optional || n.chained || n.typ.kind == nilKind {
		return n
	}
	must := &node{op: opMust, typ: n.typ.present(), args: []*node{n}, src: n.src}
	must.fallible = !k.isPresent(n)
	if must.fallible {
		k.warn(n.src, "the rule fails when %s finds nothing; write ?. after it", n.brief())
	}
	return derived(must)
}

func (k *checker) index(src ast.Node, owner, key *node, optional bool) *node {
	n := &node{op: opIndex, args: []*node{owner, key}, src: src}
	switch {
	case key.op == opInvalid:
		return key
	case owner.typ.kind == mapKind:
		if _, ok := unify(key.typ, *owner.typ.key); !ok {
			return k.fail(key.src, "each key of %s is %s, but %s is %s%s", owner.brief(), a(*owner.typ.key), key.brief(), a(key.typ), k.argumentHint(key, *owner.typ.key))
		}
		n.typ = *owner.typ.elem
		if owner.op == opParams {
			k.checkParam(key)
		}
	case owner.typ.kind == textKind:
		return k.fail(src, "%s is text; take a part of it with [from:to], or test it with startsWith", owner.brief())
	case owner.typ.kind != listKind:
		return k.fail(src, "%s is %s, not a list", owner.brief(), a(owner.typ))
	case key.typ.kind != intKind:
		return k.fail(key.src, "a position in a list must be an int, but %s is %s", key.brief(), a(key.typ))
	case optional:
		n.typ, n.name = owner.typ.elem.orNil(), "?."
	default:
		n.typ = *owner.typ.elem
		i, fixed := key.intConst()
		n.fallible = !fixed || !k.hasItems(owner, max(i+1, -i))
		if n.fallible && fixed && (owner.op == opField || owner.op == opCall) && owner.size > 1 {
			k.warn(src, "the rule fails when %s is too short for [%d]; write %[1]s?.[%[2]d], or test len(%[1]s) first", owner.brief(), i)
		}
	}
	n.chained = optional || owner.typ.nullable
	return lift(n, 2)
}

func (k *checker) slice(src *ast.SliceNode) *node {
	const end = 1 << 30
	args := []*node{k.owner(src.Node, src.Optional), constant(src, intType, 0), constant(src, intType, end)}
	for i, bound := range []ast.Node{src.From, src.To} {
		if bound == nil {
			continue
		}
		args[i+1] = k.check(bound)
		if valid(args[i+1]) && args[i+1].typ.kind != intKind {
			args[i+1] = k.fail(bound, "a position must be an int, but %s is %s", args[i+1].brief(), a(args[i+1].typ))
		}
	}
	t := args[0].typ.present()
	t.from = nil
	if valid(args[0]) && t.kind != listKind && t.kind != textKind {
		return k.fail(src, "%s is %s; only a list or text has parts", args[0].brief(), a(t))
	}
	return lift(&node{op: opSlice, typ: t, args: args, src: src}, 3)
}

func findFunc(fns []*builtins.Func, name string) *builtins.Func {
	if i := slices.IndexFunc(fns, func(f *builtins.Func) bool { return f.Name == name }); i >= 0 {
		return fns[i]
	}
	return nil
}

func funcNames(fns []*builtins.Func) []string {
	names := make([]string, len(fns))
	for i, f := range fns {
		names[i] = f.Name
	}
	return names
}

func fieldNames(t *builtins.Type) []string {
	names := make([]string, len(t.Fields))
	for i, f := range t.Fields {
		names[i] = f.Name
	}
	return names
}

// orOneOf suggests the nearest of the known names, or else lists them all.
func orOneOf(name string, known []string) string {
	if near := builtins.Suggest(name, known); near != "" {
		return "; did you mean " + near + "?"
	}
	return "; write one of " + strings.Join(known, ", ")
}

func (k *checker) nameHint(name string) string {
	var item *builtins.Type
	if len(k.loops) > 0 {
		item = k.loops[len(k.loops)-1].item.def
	}
	switch {
	case item != nil && item.Field(name) != nil:
		return "; the item's field is ." + name
	case k.dump.Field(name) != nil && k.frame.Field(name) != nil:
		return fmt.Sprintf("; write dump.%s, or top.%[1]s for the top frame's", name)
	case name == "result_code":
		return "; did you mean result.code?"
	case name == "message":
		return "; write exception.message or dump.message"
	case k.dump.Field(name) != nil:
		return "; did you mean dump." + name + "?"
	case k.frame.Field(name) != nil:
		return fmt.Sprintf("; it is a frame's field, so write top.%s or any(frames, .%[1]s ...)", name)
	case k.enum(name) != nil:
		return fmt.Sprintf(" here; write a member, as in %s.%s", name, k.enum(name).Members[0].Name)
	case k.lib.Func(name) != nil:
		return fmt.Sprintf(" here; it is a function, as in %s", usage(k.lib.Func(name)))
	case name == "walk":
		return "; a rule sees the walk's fields by their bare names, as in thread == \"main\""
	case item != nil && slices.Contains([]string{"frame", "f", "it", "item", "x"}, name):
		return "; name the item's field with a dot alone, as in ." + item.Fields[min(1, len(item.Fields)-1)].Name
	case name == "null" || name == "None":
		return "; did you mean nil?"
	}
	known := append(fieldNames(k.walk), "true", "false")
	for _, v := range k.variables {
		known = append(known, v.name)
	}
	for _, t := range k.lib.Types() {
		if t.Members != nil {
			known = append(append(known, t.Name), memberNames(t)...)
		}
	}
	if near := builtins.Suggest(name, known); near != "" {
		return "; did you mean " + near + "?"
	}
	if item != nil {
		if near := builtins.Suggest(name, fieldNames(item)); near != "" {
			return "; did you mean ." + near + "?"
		}
	}
	if near := builtins.Suggest(name, fieldNames(k.dump)); near != "" {
		return "; did you mean dump." + near + "?"
	}
	return fmt.Sprintf("; text goes in quotes, as in %.60q, and \"triage doc\" lists the fields", name)
}

func (k *checker) fieldHint(owner *node, name string) string {
	t := owner.typ
	switch {
	case slices.Contains([]string{"len", "length", "size", "count"}, name) && t.def == nil:
		return fmt.Sprintf("; write len(%s)", owner.brief())
	case t.kind == listKind && t.elem.def != nil:
		return fmt.Sprintf("; write any(%s, .%s ...) to look at each item", owner.brief(), cut(name, 60))
	case t.def == nil:
		return ""
	case findFunc(t.def.Methods, name) != nil:
		return "; it is a method, so write ." + name + "(...)"
	case t.def == k.frame && name == "name":
		return "; did you mean function?"
	case t.def == k.dump && k.walk.Field(name) != nil:
		return fmt.Sprintf("; it is a walk's field, so write %s or any(dump.walks, .%[1]s ...)", name)
	case owner.op == opItem && t.def != k.walk && k.walk.Field(name) != nil:
		return "; the walk's field is " + name + ", with no dot"
	}
	return orOneOf(name, fieldNames(t.def))
}
