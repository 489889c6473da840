package cond

import (
	"errors"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/builtin"
	exprchecker "github.com/expr-lang/expr/checker"
	"github.com/expr-lang/expr/compiler"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/vm"
)

// A hook is Go code that expr's machine calls. It must not keep args.
type hook struct {
	run func(e *Env, args []any) (any, error)
}

// bridges returns the functions through which hooks are called. They differ only
// in the type that expr's checker sees. No rule can spell their names.
func bridges() conf.FunctionsTable {
	table := conf.FunctionsTable{}
	for name, signature := range map[string]reflect.Type{
		"(any)":   reflect.TypeFor[func(...any) any](),
		"(bool)":  reflect.TypeFor[func(...any) bool](),
		"(int)":   reflect.TypeFor[func(...any) int](),
		"(text)":  reflect.TypeFor[func(...any) string](),
		"(bytes)": reflect.TypeFor[func(...any) []byte](),
		"(list)":  reflect.TypeFor[func(...any) []any](),
	} {
		table[name] = &builtin.Function{Name: name, Types: []reflect.Type{signature}, Func: func(args ...any) (any, error) {
			return args[0].(*hook).run(args[1].(*Env), args[2:])
		}}
	}
	return table
}

func bridgeFor(t typ) string {
	switch {
	case t.nullable:
	case t.kind == boolKind:
		return "(bool)"
	case t.kind == intKind, t.kind == enumKind:
		return "(int)"
	case t.kind == textKind:
		return "(text)"
	case t.kind == bytesKind:
		return "(bytes)"
	case t.kind == listKind:
		return "(list)"
	}
	return "(any)"
}

func callHook(result typ, run func(*Env, []any) (any, error), args ...ast.Node) ast.Node {
	return &ast.CallNode{
		Callee:    &ast.IdentifierNode{Value: bridgeFor(result)},
		Arguments: append([]ast.Node{&ast.ConstantNode{Value: &hook{run}}, &ast.IdentifierNode{Value: "$env"}}, args...),
	}
}

// checked returns n as an expr tree that expr's checker has passed.
func (c *Compiler) checked(n *node) (*parser.Tree, *conf.Config, error) {
	config := &conf.Config{Functions: c.functions, ShortCircuit: true, Strict: true}
	tree := &parser.Tree{Node: (&emitter{}).emit(n)}
	_, err := exprchecker.Check(tree, config)
	return tree, config, err
}

// machine returns a function that runs n in expr's machine. Most rules never
// reach it, so the program is compiled when first needed.
func (c *Compiler) machine(n *node) func(*Env) any {
	compiled := sync.OnceValues(func() (*vm.Program, error) {
		tree, config, err := c.checked(n)
		if err != nil {
			return nil, err
		}
		return compiler.Compile(tree, config)
	})
	return func(e *Env) any {
		program, err := compiled()
		var value any
		if err == nil && e.spend(int(n.size)*machineStep) {
			e.machine.MemoryBudget = maxMachineMemory
			value, err = e.machine.Run(program, e)
		}
		if placed, ok := errors.AsType[*file.Error](err); ok {
			err = placed.Prev
			if err == nil || strings.HasPrefix(placed.Message, "runtime error: ") {
				err = errors.New(strings.TrimPrefix(placed.Message, "runtime error: "))
			}
			if strings.Contains(placed.Message, "memory budget exceeded") {
				err = errors.New("the rule builds lists or text that are too large")
			}
		}
		if err != nil {
			e.fail(err)
		}
		return value
	}
}

// machineAs is machine for a part whose value is a T, or else an error.
func machineAs[T any](c *Compiler, n *node) func(*Env) T {
	run := c.machine(n)
	return func(e *Env) T {
		value, _ := run(e).(T)
		return value
	}
}

// An emitter turns a typed tree into expr's.
type emitter struct {
	loops, variables int
}

func (m *emitter) emit(n *node) ast.Node {
	out := m.lifted(n)
	switch {
	case n.memo != 0:
		has := callHook(boolType, func(e *Env, _ []any) (any, error) { _, ok := e.recall(n); return ok, nil })
		old := callHook(n.typ, func(e *Env, _ []any) (any, error) { value, _ := e.recall(n); return value, nil })
		keep := callHook(n.typ, func(e *Env, args []any) (any, error) { e.remember(n, args[0]); return args[0], nil }, out)
		out = &ast.ConditionalNode{Cond: has, Exp1: old, Exp2: keep}
	case n.typ.nullable && n.op != opConst, n.typ.kind == floatKind, n.op == opIf, n.is(opLoop, "reduce", "sum"):
		// expr picks instructions by its own idea of the type, in which nothing is ever nil.
		out = callHook(n.typ, func(_ *Env, args []any) (any, error) { return args[0], nil }, out)
	}
	if n.src != nil {
		out.SetLocation(n.src.Location())
	}
	return out
}

// lifted guards an operation against its nil operands.
func (m *emitter) lifted(n *node) ast.Node {
	args := make([]ast.Node, len(n.args))
	var guards []*ast.VariableDeclaratorNode
	for i, arg := range n.args {
		isBody := n.op == opLoop && i == 1
		if isBody {
			m.loops++
		}
		args[i] = m.emit(arg)
		if isBody {
			m.loops--
		}
		if n.lifted && arg.typ.nullable && (n.op != opLoop || i == 0) {
			m.variables++
			name := strconv.Itoa(m.variables)
			guards = append(guards, &ast.VariableDeclaratorNode{Name: name, Value: args[i]})
			args[i] = &ast.IdentifierNode{Value: name}
		}
	}
	out := m.operation(n, args)
	for _, g := range slices.Backward(guards) {
		var absent ast.Node = &ast.NilNode{}
		if !n.typ.nullable {
			absent = &ast.BoolNode{}
		}
		isNil := &ast.BinaryNode{Operator: "==", Left: &ast.IdentifierNode{Value: g.Name}, Right: &ast.NilNode{}}
		g.Expr = &ast.ConditionalNode{Cond: isNil, Exp1: absent, Exp2: out}
		out = g
	}
	return out
}

func (m *emitter) operation(n *node, args []ast.Node) ast.Node {
	if run := hookFor(n, m.loops > 0); run != nil {
		return callHook(n.typ, run, args...)
	}
	switch n.op {
	case opConst:
		return constantNode(n.value)
	case opItem:
		return &ast.PointerNode{Name: n.name}
	case opVar:
		return &ast.IdentifierNode{Value: n.name}
	case opLet:
		return &ast.VariableDeclaratorNode{Name: n.name, Value: args[0], Expr: args[1]}
	case opNot:
		return &ast.UnaryNode{Operator: "!", Node: args[0]}
	case opMinus:
		return &ast.UnaryNode{Operator: "-", Node: args[0]}
	case opAnd, opOr:
		out := args[len(args)-1]
		for _, arg := range slices.Backward(args[:len(args)-1]) {
			out = &ast.BinaryNode{Operator: [...]string{"&&", "||"}[n.op-opAnd], Left: arg, Right: out}
		}
		return out
	case opBinary:
		if n.name != "??" && n.args[0].typ.kind != nilKind && n.args[1].typ.kind != nilKind {
			charge(n, args)
		}
		return &ast.BinaryNode{Operator: n.name, Left: args[0], Right: args[1]}
	case opBuiltin:
		if n.effort != trivial && !n.is(opBuiltin, "first", "last", "take") && (n.name != "len" || n.args[0].typ.elem == nil) {
			charge(n, args)
		}
		return &ast.BuiltinNode{Name: n.name, Arguments: args}
	case opLoop:
		weight := int(n.args[1].size) * machineStep
		args[0] = callHook(n.args[0].typ.present(), func(e *Env, args []any) (any, error) {
			all := items(args[0])
			e.spend(len(all) * weight)
			return all, e.err
		}, args[0])
		args[1] = &ast.PredicateNode{Node: args[1]}
		return &ast.BuiltinNode{Name: n.name, Arguments: args}
	case opSlice:
		return &ast.SliceNode{Node: args[0], From: args[1], To: args[2]}
	case opIf:
		return &ast.ConditionalNode{Cond: args[0], Exp1: args[1], Exp2: args[2]}
	case opList:
		return listLiteral(n, args)
	}
	pairs := make([]ast.Node, len(args)/2)
	for i := range pairs {
		pairs[i] = &ast.PairNode{Key: args[2*i], Value: args[2*i+1]}
	}
	return &ast.MapNode{Pairs: pairs}
}

// charge makes each operand that is a list or text pay for its size.
func charge(n *node, args []ast.Node) {
	for i, arg := range n.args {
		if arg.op != opConst && (arg.typ.kind == listKind || arg.typ.kind == textKind && !n.is(opBinary, "==", "!=", "in", "startsWith", "endsWith")) {
			weight := weightOf(n)
			args[i] = callHook(arg.typ.present(), func(e *Env, args []any) (any, error) {
				e.spend(e.stepsFor(args[0]) * weight)
				return args[0], e.err
			}, args[i])
		}
	}
}

func constantNode(value any) ast.Node {
	switch value := value.(type) {
	case nil:
		return &ast.NilNode{}
	case string:
		// expr compiles a regular expression ahead only if it is this kind of node.
		return &ast.StringNode{Value: value}
	}
	return &ast.ConstantNode{Value: value}
}

func listLiteral(n *node, args []ast.Node) ast.Node {
	if values, ok := constantItems(n); ok {
		return &ast.ConstantNode{Value: values}
	}
	return callHook(n.typ, func(_ *Env, args []any) (any, error) { return args[0], nil }, &ast.ArrayNode{Nodes: args})
}

func constantItems(list *node) ([]any, bool) {
	values := make([]any, len(list.args))
	for i, item := range list.args {
		values[i] = item.value
		if item.op != opConst {
			return nil, false
		}
	}
	return values, list.op == opList
}
