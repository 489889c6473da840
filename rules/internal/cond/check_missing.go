package cond

import (
	"reflect"

	"github.com/expr-lang/expr/ast"

	"github.com/triage/triage/builtins"
	"github.com/triage/triage/native"
)

// The model has empty values where a rule's author may expect nil. In the places
// where that is a fair guess, a test for nil is a test for the empty value.

// emptyFields gives each record that can be missing a field that no rule can name.
func emptyFields(lib *builtins.Library) map[*builtins.Type]*builtins.Field {
	rows := map[*builtins.Type]*builtins.Field{}
	for name, get := range map[string]any{
		"exception": isZero[native.Exception], "cause": isZero[native.Cause], "frame": isZero[native.Frame], "walk": isZero[native.Walk],
		"log_record": isZero[native.LogRecord], "test_case": isZero[native.TestCase], "memory_sizes": isZero[native.MemorySizes],
	} {
		rows[lib.Type(name)] = &builtins.Field{Name: "(empty)", Type: reflect.TypeFor[bool](), Get: get}
	}
	return rows
}

func isZero[R any](record *R) bool { return reflect.ValueOf(record).Elem().IsZero() }

// isOptionalText reports whether n is text that was looked up as if it could be
// missing: after a "?.", or by its key.
func isOptionalText(n *node, src ast.Node) bool {
	_, chained := src.(*ast.ChainNode)
	return n.typ.kind == textKind && !n.typ.nullable && (chained || n.op == opIndex && n.args[0].typ.kind == mapKind)
}

func comparedWithEmpty(src ast.Node, text *node, operator string) *node {
	empty := constant(&ast.StringNode{}, textType, "")
	return derived(&node{op: opBinary, name: operator, typ: boolType, args: []*node{text, empty}, src: src})
}

// nilTest checks "x == nil" or "x != nil" for an x that is empty where it is
// missing. It returns nil for any other comparison.
func (k *checker) nilTest(src *ast.BinaryNode, left, right *node) *node {
	subject, written, other := left, src.Left, right
	if left.typ.kind == nilKind {
		subject, written, other = right, src.Right, left
	}
	switch row := k.empty[subject.typ.def]; {
	case other.typ.kind != nilKind || subject.typ.nullable:
	case isOptionalText(subject, written):
		return comparedWithEmpty(src, subject, src.Operator)
	case subject.field.is("walk.top"):
		if src.Operator == "!=" {
			k.warn(other.src, "%s is never nil%s", subject.brief(), emptyHint(subject))
			return constant(src, boolType, true)
		}
	case row != nil && subject.typ.kind == recordKind:
		empty := k.fieldOf(&ast.BinaryNode{Operator: "==", Left: src.Left, Right: src.Right}, subject, row)
		if src.Operator == "!=" {
			return derived(&node{op: opNot, typ: boolType, args: []*node{empty}, src: src})
		}
		empty.src = src
		return empty
	}
	return nil
}

// textOr checks "x ?? y" for optional text.
func textOr(src ast.Node, text, fallback *node) *node {
	present := comparedWithEmpty(&ast.BinaryNode{Operator: "!=", Left: text.src, Right: &ast.NilNode{}}, text, "!=")
	t, _ := unify(text.typ, fallback.typ)
	return derived(&node{op: opIf, typ: t, args: []*node{present, text, fallback}, src: src})
}
