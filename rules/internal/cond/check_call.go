package cond

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/triage/triage/builtins"
)

func (k *checker) call(src *ast.CallNode) *node {
	args, ok := k.checkAll(src.Arguments)
	var fn *builtins.Func
	switch callee := src.Callee.(type) {
	case *ast.IdentifierNode:
		fn = k.lib.Func(callee.Value)
		if fn == nil {
			return k.fail(callee, "unknown function %s%s", cut(callee.Value, 60), k.funcHint(callee.Value))
		}
	case *ast.MemberNode:
		name := callee.Property.(*ast.StringNode).Value
		if enum := k.enumNamed(callee.Node); enum != nil {
			fn = findFunc(enum.Funcs, name)
			if fn == nil {
				return k.fail(callee, "%s has no function %s%s", enum.Name, cut(name, 60), orOneOf(name, funcNames(enum.Funcs)))
			}
			if ok {
				return k.fold(k.apply(src, fn, args))
			}
			break
		}
		receiver := k.owner(callee.Node, callee.Optional)
		if !valid(receiver) {
			return receiver
		}
		if receiver.typ.def != nil {
			fn = findFunc(receiver.typ.def.Methods, name)
		}
		if fn == nil {
			return k.fail(callee, "%s has no method %s%s", a(receiver.typ), cut(name, 60), k.methodHint(receiver, name, args))
		}
		args = append([]*node{receiver}, args...)
	}
	if !ok {
		return &node{src: src}
	}
	return k.apply(src, fn, args)
}

func usage(fn *builtins.Func) string {
	var names []string
	for _, p := range fn.Params() {
		names = append(names, p.Name)
	}
	if fn.Variadic() {
		names[len(names)-1] += "..."
	}
	return fn.Name + "(" + strings.Join(names, ", ") + ")"
}

func (k *checker) apply(src ast.Node, fn *builtins.Func, args []*node) *node {
	params := fn.Params()
	if len(args) != len(params) && (!fn.Variadic() || len(args) < len(params)-1) {
		return k.fail(src, "wrong number of arguments; write %s", usage(fn))
	}
	n := &node{op: opCall, name: fn.Name, fn: fn, typ: typeOf(k.lib, fn.Result()), args: args, effort: computed, src: src}
	n.fallible = reflect.TypeOf(fn.Go).NumOut() == 2
	for i, arg := range args {
		p := params[min(i, len(params)-1)]
		want := typeOf(k.lib, p.Type)
		text, fixed := arg.textConst()
		switch {
		case p.Prepare != nil && fixed:
			prepared, err := p.Prepare(text)
			arg.prepared = prepared
			if err != nil {
				args[i] = k.fail(arg.src, "%v", err)
			} else if pattern, ok := prepared.(*builtins.Pattern); ok && fn.PatternWarning(pattern) != "" {
				k.warn(arg.src, "%s", fn.PatternWarning(pattern))
			}
		case p.Prepare != nil && arg.typ.kind == textKind:
			n.fallible = true
		case !arg.typ.fits(want):
			args[i] = k.fail(arg.src, "%s needs %s for %s, but %s is %s%s", usage(fn), a(want), p.Name, arg.brief(), a(arg.typ), k.argumentHint(arg, want))
		case want.kind == listKind:
			n.effort, n.fallible = scans, n.fallible || arg.typ.elem.nullable
		case want.kind == mapKind:
			n.fallible = n.fallible || arg.op != opField
		case want.def == k.dump:
			n.effort = scans
		}
	}
	if !valid(args...) {
		return &node{src: src}
	}
	if n.is(opCall, "glob", "regexp_match") && args[1].prepared != nil && !k.someValuePasses(args[0], args[1], matcher(args[1].prepared)) {
		return &node{src: src}
	}
	return lift(n, len(args))
}

// matcher returns the test of a prepared pattern or regular expression.
func matcher(prepared any) func(string) bool {
	if p, ok := prepared.(*builtins.Pattern); ok {
		return p.Match
	}
	return prepared.(interface{ MatchString(string) bool }).MatchString
}

// fold works out an enum's function at load, so that a wrong name is found there.
func (k *checker) fold(n *node) *node {
	if n.op != opCall {
		return n
	}
	if slices.ContainsFunc(n.args, func(arg *node) bool { return arg.op != opConst }) {
		n.name = n.typ.String() + "." + n.name
		return n
	}
	args := make([]any, len(n.args))
	for i, arg := range n.args {
		args[i] = arg.value
	}
	value, err := n.fn.Call(args...)
	if err != nil {
		return k.fail(n.src, "%v", err)
	}
	if n.typ.kind != listKind {
		return constant(n.src, n.typ, n.typ.fromGo(value))
	}
	var members []*node
	for _, member := range items(n.typ.fromGo(value)) {
		members = append(members, constant(n.src, *n.typ.elem, member))
	}
	return derived(&node{op: opList, typ: n.typ, args: members, src: n.src})
}

func (k *checker) argumentHint(arg *node, want typ) string {
	switch {
	case want.kind == textKind && arg.op == opConst:
		return "; text and versions go in quotes"
	case want.kind == textKind:
		return k.textHint(arg)
	case want.kind == listKind && want.elem.def == k.frame && arg.typ.def != nil && arg.typ.def.Field("frames") != nil:
		return fmt.Sprintf("; write %s.frames", arg.brief())
	case want.isNumber():
		return numberHint(arg)
	}
	return ""
}

func (k *checker) funcHint(name string) string {
	switch {
	case k.walk.Field(name) != nil:
		return "; it is a field, so drop the brackets"
	case name == "str":
		return "; did you mean string?"
	case name == "size" || name == "length":
		return "; did you mean len?"
	}
	if near := builtins.Suggest(name, append(funcNames(k.lib.Funcs()), allowedBuiltins()...)); near != "" {
		return "; did you mean " + near + "?"
	}
	return "; \"triage doc\" lists the functions"
}

func (k *checker) methodHint(receiver *node, name string, args []*node) string {
	rest := "..."
	if len(args) == 1 && valid(args[0]) {
		rest = args[0].brief()
	}
	if def := receiver.typ.def; def != nil {
		if near := builtins.Suggest(name+" ", fieldNames(def)); near != "" {
			return fmt.Sprintf("; write %s.%s, with no brackets", receiver.brief(), near)
		}
		if def.Methods != nil {
			return orOneOf(name, funcNames(def.Methods))
		}
		return "; its fields are " + strings.Join(fieldNames(def), ", ")
	}
	if operator := builtins.Suggest(name+" ", []string{"startsWith", "endsWith", "contains", "matches"}); operator != "" {
		return fmt.Sprintf("; write %s %s %s", receiver.brief(), operator, rest)
	}
	if near := builtins.Suggest(name+" ", allowedBuiltins()); near != "" {
		return fmt.Sprintf("; write %s(%s, ...)", near, receiver.brief())
	}
	return ""
}
