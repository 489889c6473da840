package cond

import (
	"regexp"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/triage/triage/builtins"
)

func (k *checker) unary(src *ast.UnaryNode) *node {
	operand := k.check(src.Node)
	switch {
	case operand.op == opInvalid:
		return operand
	case src.Operator == "!" || src.Operator == "not":
		return derived(&node{op: opNot, typ: boolType, args: []*node{k.asTest(operand, "what follows "+src.Operator)}, src: src})
	case !operand.typ.isNumber():
		return k.fail(src, "%s needs a number, but %s is %s", src.Operator, operand.brief(), a(operand.typ))
	case src.Operator == "+":
		return operand
	}
	if i, ok := operand.intConst(); ok {
		return constant(src, intType, -i)
	}
	return lift(&node{op: opMinus, typ: operand.typ, args: []*node{operand}, src: src}, 1)
}

func logicOp(operator string) op {
	switch operator {
	case "&&", "and":
		return opAnd
	case "||", "or":
		return opOr
	}
	return opInvalid
}

func (k *checker) logic(src *ast.BinaryNode) *node {
	n := &node{op: logicOp(src.Operator), typ: boolType, src: src}
	outer := len(k.guards)
	var add func(ast.Node)
	add = func(part ast.Node) {
		if b, ok := part.(*ast.BinaryNode); ok && logicOp(b.Operator) == n.op {
			add(b.Left)
			add(b.Right)
			return
		}
		test := k.asTest(k.check(part), "each side of "+src.Operator)
		n.args, k.guards = append(n.args, test), append(k.guards, guard{test, n.op == opAnd})
	}
	add(src)
	k.guards = k.guards[:outer]
	return derived(n)
}

func (k *checker) binary(src *ast.BinaryNode) *node {
	if logicOp(src.Operator) != opInvalid {
		return k.logic(src)
	}
	if not, ok := src.Left.(*ast.UnaryNode); ok && (not.Operator == "!" || not.Operator == "not") && k.isNoTest(not.Node) {
		return k.fail(not, "%s applies only to %s; write %[1]s (%[2]s %s %s)", not.Operator, cut(not.Node.String(), 80), src.Operator, cut(src.Right.String(), 80))
	}
	left := k.check(src.Left)
	if list, ok := src.Right.(*ast.ArrayNode); ok && src.Operator == "in" {
		return k.inList(src, left, list)
	}
	right := k.check(src.Right)
	if !valid(left, right) {
		return &node{src: src}
	}
	n := &node{op: opBinary, name: src.Operator, typ: boolType, args: []*node{left, right}, src: src}
	switch src.Operator {
	case "==", "!=":
		if test := k.nilTest(src, left, right); test != nil {
			return test
		}
		if !k.canEqual(left, right, right.typ) {
			return &node{src: src}
		}
		if left.typ.kind == listKind {
			n.effort = scans
		}
		return derived(n)
	case "<", "<=", ">", ">=":
		return k.order(n)
	case "in":
		return k.in(n)
	case "contains", "startsWith", "endsWith", "matches":
		return k.textTest(n)
	case "??":
		if isOptionalText(left, src.Left) && right.typ.kind == textKind {
			return textOr(src, left, right)
		}
		return k.coalesce(n)
	}
	return k.arithmetic(n)
}

// isNoTest reports whether src is a plain name or field of some type other than bool.
func (k *checker) isNoTest(src ast.Node) bool {
	for part := src; ; {
		switch p := part.(type) {
		case *ast.MemberNode:
			if _, ok := p.Property.(*ast.StringNode); !ok {
				return false
			}
			part = p.Node
		case *ast.IdentifierNode, *ast.PointerNode:
			n := k.check(src)
			return valid(n) && n.typ.kind != boolKind
		default:
			return false
		}
	}
}

// canEqual reports whether left can equal a value of type t, which is right or one of its items.
func (k *checker) canEqual(left, right *node, t typ) bool {
	before := len(k.mistakes)
	_, ok := unify(left.typ, t)
	switch {
	case t.kind == nilKind && t.nullable && !left.typ.nullable:
		k.fail(right.src, "%s is never nil%s", left.brief(), emptyHint(left))
	case left.typ.kind == nilKind && !t.nullable:
		k.fail(left.src, "%s is never nil%s", right.brief(), emptyHint(right))
	case left.typ.kind == nilKind || t.kind == nilKind:
	case !ok:
		k.mismatch(left, right, t)
	case t.kind == listKind && (t.elem.kind == nilKind || left.typ.elem.kind == nilKind):
	case !t.isComparable():
		k.fail(right.src, "%s cannot be compared as a whole; compare its fields", a(t))
	default:
		k.checkValues(left.typ, right)
		k.checkValues(t, left)
		k.checkNumber(left, right)
	}
	return len(k.mistakes) == before
}

func (k *checker) mismatch(left, right *node, t typ) *node {
	subject, other, otherType := left, right, t
	if left.op == opConst && right.op != opConst && t.kind == right.typ.kind {
		subject, other, otherType = right, left, left.typ
	}
	verb := "is"
	if otherType.kind != other.typ.kind {
		verb = "holds"
	}
	return k.fail(other.src, "%s is %s, but %s %s %s%s", subject.brief(), a(subject.typ), other.brief(), verb, a(otherType), k.mismatchHint(subject, other, otherType))
}

func (k *checker) inList(src *ast.BinaryNode, left *node, list *ast.ArrayNode) *node {
	elements, ok := k.checkAll(list.Nodes)
	for _, element := range elements {
		ok = valid(left, element) && k.canEqual(left, element, element.typ) && ok
	}
	if !ok {
		return &node{src: src}
	}
	return derived(&node{op: opBinary, name: "in", typ: boolType, args: []*node{left, k.listOf(list, elements)}, src: src})
}

func (k *checker) in(n *node) *node {
	left, right := n.args[0], n.args[1]
	var item typ
	switch right.typ.kind {
	case listKind:
		item, n.effort = *right.typ.elem, scans
	case mapKind:
		item = *right.typ.key
	case textKind:
		return k.fail(n.src, "in needs a list, but %s is text; write %[1]s contains %s, or put it in square brackets", right.brief(), left.brief())
	default:
		return k.fail(n.src, "in needs a list, but %s is %s; write a list in square brackets", right.brief(), a(right.typ))
	}
	if item.def == k.frame && left.typ.kind != recordKind && left.typ.kind != nilKind {
		return k.fail(n.src, "%s holds frames; write any(%[1]s, .%s == %s)", right.brief(), k.likelyField(item, left.typ), left.brief())
	}
	if !k.canEqual(left, right, item) {
		return &node{src: n.src}
	}
	if right.is(opBinary, "..") && left.typ.isNumber() {
		if left.typ.kind == floatKind {
			k.warn(n.src, "a range holds only whole numbers, and %s need not be one; compare it with >= and <=", left.brief())
		}
		return lift(&node{op: opInRange, typ: boolType, args: []*node{left, right.args[0], right.args[1]}, src: n.src}, 3)
	}
	if right.typ.kind == mapKind || right.typ.nullable {
		return lift(n, 2)
	}
	return derived(n)
}

func (k *checker) order(n *node) *node {
	left, right := n.args[0], n.args[1]
	t, ok := unify(left.typ, right.typ)
	switch {
	case !ok:
		return k.mismatch(left, right, right.typ)
	case !left.typ.isOrdered() || !right.typ.isOrdered():
		if left.typ.isOrdered() {
			t = right.typ
		}
		return k.fail(n.src, "%s has no order; %s needs numbers, text or members of an enum", a(t), n.name)
	}
	for _, side := range n.args {
		if form := side.typ.from.form(); form == builtins.AddressForm || form == builtins.VersionForm {
			return k.fail(n.src, "%s would order %s letter by letter%s", n.name, side.brief(), orderHint(side))
		}
	}
	return lift(n, 2)
}

func (k *checker) textTest(n *node) *node {
	left, right := n.args[0], n.args[1]
	switch {
	case left.typ.kind == listKind && left.typ.elem.kind == recordKind:
		return k.fail(n.src, "%s is %s, not text; write any(%[1]s, .%[3]s %s %s)", left.brief(), a(left.typ), k.likelyField(*left.typ.elem, textType), n.name, right.brief())
	case left.typ.kind == listKind:
		return k.fail(n.src, "%s is %s, not text; write %s in %[1]s, or any(%[1]s, # %[4]s %[3]s)", left.brief(), a(left.typ), right.brief(), n.name)
	}
	for _, side := range n.args {
		if side.typ.kind != textKind {
			return k.fail(side.src, "%s needs text, but %s is %s%s", n.name, side.brief(), a(side.typ), k.textHint(side))
		}
	}
	text, fixed := right.textConst()
	test := textTests(n.name, text)
	if n.name == "matches" {
		n.fallible = !fixed
		if fixed {
			re, err := regexp.Compile(text)
			if err != nil {
				return k.fail(right.src, "bad regular expression: %s; for a glob, write glob(%s, %s)", strings.TrimPrefix(err.Error(), "error parsing regexp: "), left.brief(), right.brief())
			}
			right.prepared, test = re, re.MatchString
		}
	} else if f := left.typ.from; fixed && f != nil {
		k.reportValue(f, right, f.row.CheckPart(text))
	}
	if fixed && !k.someValuePasses(left, right, test) {
		return &node{src: n.src}
	}
	if n.name == "matches" || n.name == "contains" {
		n.effort = computed
	}
	return lift(n, 2)
}

func textTests(operator, text string) func(string) bool {
	switch operator {
	case "startsWith":
		return func(s string) bool { return strings.HasPrefix(s, text) }
	case "endsWith":
		return func(s string) bool { return strings.HasSuffix(s, text) }
	}
	return func(s string) bool { return strings.Contains(s, text) }
}

// someValuePasses refuses a test that no value of a closed field can pass.
func (k *checker) someValuePasses(subject, pattern *node, test func(string) bool) bool {
	if f := subject.typ.from; f != nil && f.row.Values != nil && !test("") && !slices.ContainsFunc(f.row.Values, test) {
		k.fail(pattern.src, "%s never fits %s; its values are %s", subject.brief(), pattern.brief(), strings.Join(f.row.Values, ", "))
		return false
	}
	return true
}

func (k *checker) coalesce(n *node) *node {
	left, right := n.args[0], n.args[1]
	t, ok := unify(left.typ.present(), right.typ)
	switch {
	case !left.typ.nullable && left.typ.kind == textKind:
		return k.fail(n.src, "%s is never nil, so ?? does nothing; write %[1]s != \"\" ? %[1]s : %s", left.brief(), right.brief())
	case !left.typ.nullable:
		return k.fail(n.src, "%s is never nil, so ?? does nothing%s", left.brief(), emptyHint(left))
	case !ok:
		return k.mismatch(left, right, right.typ)
	}
	n.typ = t
	return derived(n)
}

func (k *checker) arithmetic(n *node) *node {
	left, right := n.args[0], n.args[1]
	if n.name == "+" && (left.typ.kind == textKind || right.typ.kind == textKind) {
		for _, side := range n.args {
			if side.typ.kind != textKind {
				return k.fail(side.src, "+ joins text to text, but %s is %s; write string(%[1]s)", side.brief(), a(side.typ))
			}
		}
		n.typ, n.effort, n.fallible = textType, computed, true
		return lift(n, 2)
	}
	whole := n.name == "%" || n.name == ".."
	for _, side := range n.args {
		if side.typ.kind != intKind && (whole || side.typ.kind != floatKind) {
			return k.fail(side.src, "%s needs %s, but %s is %s%s", n.name, map[bool]string{true: "ints", false: "numbers"}[whole], side.brief(), a(side.typ), numberHint(side))
		}
	}
	switch n.name {
	case "..":
		n.typ, n.effort, n.fallible = listOf(intType), computed, true
	case "%":
		divisor, fixed := right.intConst()
		if fixed && divisor == 0 {
			return k.fail(right.src, "division by zero")
		}
		n.typ, n.fallible = intType, !fixed
	case "+", "-", "*":
		n.typ = typ{kind: max(left.typ.kind, right.typ.kind)}
	default:
		n.typ = floatType
	}
	return lift(n, 2)
}

// a names a type with its article.
func a(t typ) string {
	name := t.String()
	switch {
	case t.kind == textKind || t.kind == bytesKind || t.kind == nilKind:
		return name
	case strings.ContainsRune("aeiou", rune(name[0])):
		return "an " + name
	}
	return "a " + name
}
