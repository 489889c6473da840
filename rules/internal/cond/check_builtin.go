package cond

import (
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
)

// A signature describes one of expr's functions of text and numbers. A letter of
// params is t for text, i for an int, n for a number, and T or N for a list of
// those. The last optional ones may be left out.
type signature struct {
	names    string
	params   string
	optional int
	result   typ
}

// Only what is listed here or named below is allowed. The rest of expr's
// functions read the clock, depend on a map's order, or give untyped values.
var signatures = [...]signature{
	{"upper lower toBase64 fromBase64", "t", 0, textType},
	{"trim trimPrefix trimSuffix", "tt", 1, textType},
	{"split splitAfter", "tti", 1, typ{kind: listKind, elem: &textType}},
	{"replace", "ttti", 1, textType},
	{"repeat", "ti", 0, textType},
	{"join", "Tt", 1, textType},
	{"indexOf lastIndexOf", "tt", 0, intType},
	{"hasPrefix hasSuffix", "tt", 0, boolType},
	{"ceil floor round", "n", 0, floatType},
	{"mean median", "N", 0, floatType},
	{"bitand bitor bitxor bitnand bitshl bitshr bitushr", "ii", 0, intType},
	{"bitnot", "i", 0, intType},
}

const (
	loopNames    = "all any none one count filter map find findLast findIndex findLastIndex sum groupBy sortBy reduce"
	genericNames = "len first last get take reverse uniq concat flatten sort min max keys values abs int float string"
)

func allowedBuiltins() []string {
	names := strings.Fields(loopNames + " " + genericNames)
	for _, s := range signatures {
		names = append(names, strings.Fields(s.names)...)
	}
	return names
}

func among(name, names string) bool {
	for known := range strings.SplitSeq(names, " ") {
		if known == name {
			return true
		}
	}
	return false
}

func (k *checker) builtin(src *ast.BuiltinNode) *node {
	if among(src.Name, loopNames) {
		return k.loop(src)
	}
	args, ok := k.checkAll(src.Arguments)
	n := &node{op: opBuiltin, name: src.Name, args: args, effort: computed, fallible: true, src: src}
	listed := slices.IndexFunc(signatures[:], func(s signature) bool { return among(src.Name, s.names) })
	switch {
	case listed < 0 && !among(src.Name, genericNames):
		return k.fail(src, "%s() is not available, because a rule must be typed and give the same answer on every run%s", src.Name, refusalHint(src.Name))
	case !ok:
		return &node{src: src}
	case len(args) == 0 && src.Name == "values":
		return k.fail(src, "values needs a map; for an enum's members, write StackWalkResult.values() or CLRDataDetailedFrameType.values()")
	case len(args) == 0:
		return k.fail(src, "%s needs an argument", src.Name)
	case listed >= 0:
		n = k.plainBuiltin(n, signatures[listed])
	default:
		n = k.genericBuiltin(n)
	}
	if n.op != opBuiltin {
		return n
	}
	if n.name == "string" {
		return derived(n)
	}
	if n.effort != trivial && slices.ContainsFunc(args, func(arg *node) bool { return arg.typ.elem != nil }) {
		n.effort = scans
	}
	return lift(n, len(args))
}

func refusalHint(name string) string {
	switch name {
	case "now", "date", "duration", "timezone":
		return `; dump.time is text that orders by time, as in dump.time >= "2026-03-01"`
	case "type":
		return "; a frame's type is .type"
	}
	return "; a script can do more"
}

func (k *checker) arity(n *node, least, most int) bool {
	switch {
	case len(n.args) < least:
		k.fail(n.src, "%s needs %d arguments", n.name, least)
	case len(n.args) > most:
		k.fail(n.args[most].src, "too many arguments; %s takes at most %d", n.name, most)
	default:
		return true
	}
	return false
}

// takes requires the type of n's argument i.
func (k *checker) takes(n *node, i int, want typ) bool {
	arg := n.args[i]
	if !arg.typ.fits(want) {
		k.fail(arg.src, "%s needs %s here, but %s is %s%s", n.name, a(want), arg.brief(), a(arg.typ), k.argumentHint(arg, want))
	}
	return arg.typ.fits(want)
}

func (k *checker) plainBuiltin(n *node, s signature) *node {
	if !k.arity(n, len(s.params)-s.optional, len(s.params)) {
		return &node{src: n.src}
	}
	for i := range n.args {
		want := [...]typ{textType, intType, floatType, listOf(textType), listOf(floatType)}[strings.IndexByte("tinTN", s.params[i])]
		if !k.takes(n, i, want) {
			return &node{src: n.src}
		}
	}
	n.typ = s.result
	switch n.name {
	case "hasPrefix":
		n.op, n.name, n.fallible = opBinary, "startsWith", false
		return k.textTest(n)
	case "hasSuffix":
		n.op, n.name, n.fallible = opBinary, "endsWith", false
		return k.textTest(n)
	}
	n.fallible = !among(n.name, "upper lower trim trimPrefix trimSuffix indexOf lastIndexOf")
	return n
}

func (k *checker) genericBuiltin(n *node) *node {
	first, bad := n.args[0], &node{src: n.src}
	t := first.typ.present()
	refuse := func(what, hint string) *node {
		return k.fail(first.src, "%s needs %s, but %s is %s%s", n.name, what, first.brief(), a(t), hint)
	}
	switch n.name {
	case "get":
		if !k.arity(n, 2, 2) {
			return bad
		}
		return k.index(n.src, first, n.args[1], true)
	case "min", "max":
		return k.extreme(n)
	case "concat", "take", "sort":
		return k.listBuiltin(n)
	}
	if !k.arity(n, 1, 1) {
		return bad
	}
	switch n.name {
	case "string":
		n.typ, n.fallible = textType, false
		if first.typ.kind == enumKind && !first.typ.nullable {
			n.typ = k.field(t.def, t.def.Field("name")).typ
		}
	case "len":
		n.typ, n.fallible = intType, false
		if t.elem == nil && t.kind != textKind && t.kind != bytesKind {
			return refuse("a list, a map or text", "")
		}
		if t.elem != nil {
			n.effort = trivial
		}
	case "abs":
		n.typ, n.fallible = t, false
		if !t.isNumber() {
			return refuse("a number", numberHint(first))
		}
	case "int", "float":
		n.typ = floatType
		if n.name == "int" {
			n.typ = intType
		}
		if !t.isNumber() && t.kind != textKind || t.from.form().Hex(0) != "" {
			return refuse("a number or decimal text", numberHint(first))
		}
	case "keys", "values":
		if t.kind != mapKind {
			return refuse("a map", "")
		}
		n.typ = listOf(*t.key)
		if n.name == "values" {
			n.typ = listOf(*t.elem)
		}
	default:
		return k.listBuiltin(n)
	}
	return n
}

func (k *checker) listBuiltin(n *node) *node {
	first, bad := n.args[0], &node{src: n.src}
	if first.typ.kind != listKind {
		return k.fail(first.src, "%s needs a list, but %s is %s", n.name, first.brief(), a(first.typ))
	}
	item := *first.typ.elem
	n.typ = first.typ.present()
	switch n.name {
	case "first", "last":
		n.typ, n.effort, n.fallible = item.orNil(), trivial, false
	case "reverse":
		n.fallible = false
	case "take":
		if !k.arity(n, 2, 2) || !k.takes(n, 1, intType) {
			return bad
		}
		count, fixed := n.args[1].intConst()
		n.effort, n.fallible = trivial, !fixed || count < 0
	case "concat":
		t, ok := k.common(n.args, "the lists of concat")
		n.typ = t.present()
		if !ok {
			return bad
		}
	case "flatten":
		for n.typ.elem.kind == listKind {
			n.typ = n.typ.elem.present()
		}
	case "uniq", "sort":
		if n.name == "uniq" && !k.arity(n, 1, 1) || !k.arity(n, 1, 2) || len(n.args) == 2 && !k.direction(n.args[1]) {
			return bad
		}
		if !item.isOrdered() && item.kind != nilKind && (n.name == "sort" || item.kind != boolKind) {
			return k.fail(first.src, "%s needs a list of numbers, text or members, but %s is %s; pick a field with map()", n.name, first.brief(), a(first.typ))
		}
	}
	return n
}

func (k *checker) direction(n *node) bool {
	text, _ := n.textConst()
	if text != "asc" && text != "desc" {
		k.fail(n.src, `the order must be "asc" or "desc"`)
		return false
	}
	return true
}

func (k *checker) extreme(n *node) *node {
	t, ok := k.common(n.args, "the arguments of "+n.name)
	if !ok {
		return &node{src: n.src}
	}
	n.typ = t.present()
	if t.kind == listKind {
		n.typ = t.elem.orNil()
	}
	if !n.typ.isNumber() && n.typ.kind != enumKind {
		return k.fail(n.args[0].src, "%s needs numbers or members, but %s is %s", n.name, n.args[0].brief(), a(t))
	}
	return n
}

func (k *checker) loop(src *ast.BuiltinNode) *node {
	list := k.check(src.Arguments[0])
	if valid(list) && list.typ.kind != listKind {
		hint := ""
		if list.typ.kind == mapKind {
			hint = "; look through its keys() or values()"
		}
		list = k.fail(list.src, "%s needs a list, but %s is %s%s", src.Name, list.brief(), a(list.typ), hint)
	}
	if valid(list) && src.Name == "count" && len(src.Arguments) == 1 && list.typ.elem.kind != boolKind {
		return k.fail(src, "count() counts the items that pass a test; write len(%s) for all of them", list.brief())
	}
	if len(k.loops) == maxLoopDepth {
		return k.fail(src, "loops nest more than %d deep; a script can do this", maxLoopDepth)
	}
	in := loop{name: src.Name}
	if valid(list) {
		in.item, in.acc = *list.typ.elem, *list.typ.elem
	}
	n := &node{op: opLoop, name: src.Name, args: []*node{list, nil}, effort: scans, src: src}
	if len(src.Arguments) == 3 {
		n.args = append(n.args, k.check(src.Arguments[2]))
		in.acc = n.args[2].typ
	}
	in.acc.from = nil
	var body ast.Node = &ast.PointerNode{}
	body.SetLocation(src.Location())
	if len(src.Arguments) > 1 {
		body = src.Arguments[1]
	}
	// What is known of the outer item says nothing of the inner one, though both are "#".
	outer := k.guards
	k.guards = slices.DeleteFunc(slices.Clone(outer), func(g guard) bool { return g.test.uses&usesItem != 0 })
	k.loops = append(k.loops, in)
	n.args[1] = k.check(body)
	if among(n.name, "all any none one count filter find findLast findIndex findLastIndex") {
		n.args[1] = k.asTest(n.args[1], "the test in "+n.name+"()")
	}
	k.loops, k.guards = k.loops[:len(k.loops)-1], outer
	if !valid(n.args...) {
		return &node{src: src}
	}
	if n.args[1].uses&usesItem == 0 && n.args[1].op != opConst {
		k.warn(n.args[1].src, "%s never looks at the items of %s; start an item's field with a dot", n.args[1].brief(), list.brief())
	}
	return k.loopResult(n, in)
}

func (k *checker) loopResult(n *node, in loop) *node {
	body := n.args[1]
	refuse := func(what string) *node {
		return k.fail(body.src, "%s needs %s, but %s is %s", n.name, what, body.brief(), a(body.typ))
	}
	switch n.name {
	case "all", "any", "none", "one":
		n.typ = boolType
	case "count":
		n.typ = intType
	case "findIndex", "findLastIndex":
		n.typ = intType.orNil()
	case "find", "findLast":
		n.typ = in.item.orNil()
	case "filter":
		n.typ = listOf(in.item)
	case "map":
		n.typ = listOf(body.typ)
	case "sum":
		n.typ, n.fallible = body.typ.present(), body.typ.nullable
		if !body.typ.isNumber() {
			return refuse("numbers")
		}
	case "groupBy":
		n.typ = typ{kind: mapKind, key: new(body.typ), elem: new(listOf(in.item))}
		if !body.typ.isScalar() {
			return refuse("a key such as text or a number")
		}
	case "sortBy":
		n.typ, n.fallible = listOf(in.item), body.typ.nullable
		if !body.typ.isOrdered() {
			return refuse("numbers, text or members to order by")
		}
		if len(n.args) == 3 && !k.direction(n.args[2]) {
			return &node{src: n.src}
		}
	case "reduce":
		// The body was checked for the first round, so later rounds must have that type too.
		t, ok := unify(in.acc, body.typ)
		n.typ, n.fallible = t, true
		if !ok || !body.typ.fits(in.acc) || t.nullable != in.acc.nullable || t.elem != nil && !in.acc.fits(t) {
			return refuse(a(in.acc) + " like its first value")
		}
	}
	return lift(n, 1)
}
