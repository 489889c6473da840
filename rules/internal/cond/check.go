package cond

import (
	"slices"

	"github.com/expr-lang/expr/ast"
)

// A checker turns one of expr's trees into a typed one.
type checker struct {
	*Compiler
	mistakes, warnings []Note

	loops     []loop
	variables []variable
	guards    []guard
	tooLarge  bool
}

// A loop is what "#" and its kin stand for inside a predicate.
type loop struct {
	name      string
	item, acc typ
}

type variable struct {
	name  string
	value *node
}

func (k *checker) fail(at ast.Node, format string, args ...any) *node {
	if n := note(at, format, args...); !slices.Contains(k.mistakes, n) {
		k.mistakes = append(k.mistakes, n)
	}
	return &node{src: at}
}

func (k *checker) warn(at ast.Node, format string, args ...any) {
	k.warnings = append(k.warnings, note(at, format, args...))
}

func (k *checker) check(src ast.Node) *node {
	if k.tooLarge || len(k.mistakes) >= maxMistakes {
		return &node{src: src}
	}
	n := k.dispatch(src)
	if !k.tooLarge && (n.size > maxNodes || n.depth > maxDepth) {
		k.tooLarge = true
		return k.fail(src, "%s", tooLarge())
	}
	return n
}

func (k *checker) checkAll(sources []ast.Node) (nodes []*node, ok bool) {
	nodes = make([]*node, len(sources))
	for i, src := range sources {
		nodes[i] = k.check(src)
	}
	return nodes, valid(nodes...)
}

func valid(nodes ...*node) bool {
	return !slices.ContainsFunc(nodes, func(n *node) bool { return n.op == opInvalid })
}

func (k *checker) dispatch(src ast.Node) *node {
	switch src := src.(type) {
	case *ast.NilNode:
		return constant(src, typ{kind: nilKind, nullable: true}, nil)
	case *ast.BoolNode:
		return constant(src, boolType, src.Value)
	case *ast.IntegerNode:
		return constant(src, intType, src.Value)
	case *ast.FloatNode:
		return constant(src, floatType, src.Value)
	case *ast.StringNode:
		return constant(src, textType, src.Value)
	case *ast.BytesNode:
		return constant(src, typ{kind: bytesKind}, src.Value)
	case *ast.IdentifierNode:
		return k.identifier(src)
	case *ast.PointerNode:
		return k.pointer(src)
	case *ast.ChainNode:
		return k.check(src.Node)
	case *ast.PredicateNode:
		return k.check(src.Node)
	case *ast.MemberNode:
		return k.member(src)
	case *ast.SliceNode:
		return k.slice(src)
	case *ast.UnaryNode:
		return k.unary(src)
	case *ast.BinaryNode:
		return k.binary(src)
	case *ast.CallNode:
		return k.call(src)
	case *ast.BuiltinNode:
		return k.builtin(src)
	case *ast.ConditionalNode:
		return k.conditional(src)
	case *ast.VariableDeclaratorNode:
		return k.let(src)
	case *ast.ArrayNode:
		return k.list(src)
	case *ast.MapNode:
		return k.mapping(src)
	}
	return k.fail(src, "only what follows the last ; would count; join tests with && or ||")
}

// asTest requires a bool. A nil one is false.
func (k *checker) asTest(n *node, what string) *node {
	switch {
	case n.op == opInvalid:
		return n
	case n.typ.kind != boolKind:
		return k.fail(n.src, "%s must be true or false, but %s is %s%s", what, n.brief(), a(n.typ), testHint(n))
	case n.typ.nullable:
		return derived(&node{op: opBinary, name: "==", typ: boolType, args: []*node{n, constant(&ast.BoolNode{Value: true}, boolType, true)}, src: n.src})
	}
	return n
}

func (k *checker) pointer(src *ast.PointerNode) *node {
	if len(k.loops) == 0 {
		return k.fail(src, "# is the item only inside any(), filter() and the like")
	}
	in := k.loops[len(k.loops)-1]
	n := &node{op: opItem, name: src.Name, uses: usesItem, src: src}
	switch {
	case src.Name == "":
		n.typ = in.item
	case src.Name == "index":
		n.typ = intType
		if in.name != "map" && in.name != "reduce" {
			return k.fail(src, "#index is known only in map() and reduce(); findIndex() gives an item's position")
		}
	case src.Name == "acc" && in.name == "reduce":
		n.typ = in.acc
	default:
		return k.fail(src, "there is no #%s here; a field of the item is .%[1]s", src.Name)
	}
	if n.typ.kind == invalid {
		return &node{src: src}
	}
	return derived(n)
}

// let puts a value that depends on no item in the place of its variable, so
// that later stages see through it. It is worked out when first needed.
func (k *checker) let(src *ast.VariableDeclaratorNode) *node {
	inUse := k.lookUp(&ast.IdentifierNode{Value: src.Name}) != nil || k.lib.Func(src.Name) != nil || k.enum(src.Name) != nil
	if inUse && k.lib.Reserves(src.Name) || slices.ContainsFunc(k.variables, func(v variable) bool { return v.name == src.Name }) {
		k.fail(src, "the name %s is taken; choose another", src.Name)
	}
	value := k.check(src.Value)
	use := value
	if !value.closed() {
		use = derived(&node{op: opVar, name: "$" + src.Name, typ: value.typ, uses: usesVar})
	} else if value.effort > trivial && value.memo == 0 && !k.Plain {
		k.memos++
		value.memo, value.inLoop = k.memos, true
	}
	k.variables = append(k.variables, variable{src.Name, use})
	body := k.check(src.Expr)
	k.variables = k.variables[:len(k.variables)-1]
	if use == value {
		return body
	}
	n := derived(&node{op: opLet, name: use.name, typ: body.typ, args: []*node{value, body}, src: src})
	if !slices.ContainsFunc(k.variables, func(v variable) bool { return !v.value.closed() }) {
		n.uses &^= usesVar
	}
	return n
}

func (k *checker) conditional(src *ast.ConditionalNode) *node {
	test := k.asTest(k.check(src.Cond), "the test of a choice")
	k.guards = append(k.guards, guard{test, true})
	then := k.check(src.Exp1)
	k.guards[len(k.guards)-1].holds = false
	otherwise := k.check(src.Exp2)
	k.guards = k.guards[:len(k.guards)-1]
	t, ok := unify(then.typ, otherwise.typ)
	if !ok && valid(then, otherwise) {
		return k.fail(src.Exp2, "both sides of a choice must have one type, but %s is %s and %s is %s", then.brief(), a(then.typ), otherwise.brief(), a(otherwise.typ))
	}
	return derived(&node{op: opIf, typ: t, args: []*node{test, then, otherwise}, src: src})
}

func (k *checker) list(src *ast.ArrayNode) *node {
	elements, ok := k.checkAll(src.Nodes)
	if !ok {
		return &node{src: src}
	}
	return k.listOf(src, elements)
}

func (k *checker) listOf(src ast.Node, elements []*node) *node {
	t, ok := k.common(elements, "the items of a list")
	if !ok {
		return &node{src: src}
	}
	return derived(&node{op: opList, typ: listOf(t), args: elements, src: src})
}

// common returns the one type of several parts.
func (k *checker) common(parts []*node, what string) (typ, bool) {
	t := typ{kind: nilKind}
	for _, part := range parts {
		wider, ok := unify(t, part.typ)
		if !ok {
			k.fail(part.src, "%s must have one type, but %s is %s and what comes before it is %s", what, part.brief(), a(part.typ), a(t))
			return t, false
		}
		t = wider
	}
	return t, true
}

func (k *checker) mapping(src *ast.MapNode) *node {
	var args, values []*node
	for _, pair := range src.Pairs {
		key, value := k.check(pair.(*ast.PairNode).Key), k.check(pair.(*ast.PairNode).Value)
		if valid(key) && (key.typ.kind != textKind || key.typ.nullable) {
			key = k.fail(key.src, "a map's key must be text, but %s is %s", key.brief(), a(key.typ))
		}
		args, values = append(args, key, value), append(values, value)
	}
	if valid(args...) {
		if t, ok := k.common(values, "the values of a map"); ok {
			return derived(&node{op: opMap, typ: typ{kind: mapKind, key: &textType, elem: new(t.orNil())}, args: args, src: src})
		}
	}
	return &node{src: src}
}

// A guard is a test whose value is known in the part being checked.
type guard struct {
	test  *node
	holds bool
}

// known reports whether some guard, or a test that it implies, satisfies proves.
func (k *checker) known(proves func(guard) bool) bool {
	var search func(guard) bool
	search = func(g guard) bool {
		switch {
		case g.test.op == opNot:
			return search(guard{g.test.args[0], !g.holds})
		case g.test.op == opAnd && g.holds, g.test.op == opOr && !g.holds:
			return slices.ContainsFunc(g.test.args, func(part *node) bool { return search(guard{part, g.holds}) })
		}
		return proves(g)
	}
	return slices.ContainsFunc(k.guards, search)
}

// hasItems reports whether the guards show that a list has at least count items.
func (k *checker) hasItems(list *node, count int) bool {
	if list.op == opList {
		return len(list.args) >= count
	}
	return count == 1 && list.op == opField && list.field.name == "dump.walks" || k.known(func(g guard) bool {
		if c, ok := g.test.comparison(g.holds); ok {
			return c.subject.is(opBuiltin, "len") && c.atLeast() >= count && same(c.subject.args[0], list)
		}
		return count == 1 && g.holds && (g.test.is(opLoop, "any", "one") || g.test.is(opCall, "has_frame", "in_order", "calls")) && same(g.test.args[0], list)
	})
}

// isPresent reports whether the guards show that a lookup finds something.
func (k *checker) isPresent(n *node) bool {
	return n.is(opBuiltin, "first", "last") && !n.lifted && !n.args[0].typ.elem.nullable && k.hasItems(n.args[0], 1) || k.known(func(g guard) bool {
		if c, ok := g.test.comparison(g.holds); ok {
			return c.operator == "!=" && c.constant.typ.kind == nilKind && same(c.subject, n)
		}
		return g.holds && g.test.is(opLoop, "any", "one") && n.is(opLoop, "find", "findLast") && !n.args[0].typ.elem.nullable &&
			same(g.test.args[0], n.args[0]) && same(g.test.args[1], n.args[1])
	})
}
