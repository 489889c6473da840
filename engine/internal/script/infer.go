package script

import (
	"fmt"
	"reflect"
	"slices"

	starlarktime "go.starlark.net/lib/time"
	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"
	"go.starlark.net/syntax"

	"github.com/triage/triage/builtins"
)

// A fact is what is certain about an expression before it runs. The zero value is nothing.
type fact struct {
	goType reflect.Type
	// constant is the value of a literal or of a predeclared name.
	constant starlark.Value
	// field is set if the expression is that field's value.
	field *builtins.Field
	// of is set if that is a field of an enum's member.
	of *enum
	// items is set for a list, tuple or dict that is written out: its elements or keys.
	items []syntax.Expr
	// fixed says that the items cannot change, as in a tuple.
	fixed bool
}

// An inference works out facts from the hooks' parameters and the library's types.
type inference struct {
	env   *env
	names starlark.StringDict
	// definitions holds each way that a variable gets a value, by its first binding.
	definitions map[*syntax.Ident][]func() fact
	variables   map[*syntax.Ident]fact
	expressions map[syntax.Expr]fact
}

func infer(e *env, file *syntax.File, names starlark.StringDict, hooks map[string]*syntax.DefStmt) *inference {
	in := &inference{
		env: e, names: names, definitions: map[*syntax.Ident][]func() fact{},
		variables: map[*syntax.Ident]fact{}, expressions: map[syntax.Expr]fact{},
	}
	unknown := func() fact { return fact{} }
	defineParams := func(params []syntax.Expr, first reflect.Type) {
		for i, p := range params {
			if i == 0 && first != nil {
				in.define(p, func() fact { return fact{goType: first} })
			} else {
				in.define(p, unknown)
			}
		}
	}
	visit(file, func(node syntax.Node) {
		switch n := node.(type) {
		case *syntax.AssignStmt:
			if n.Op == syntax.EQ {
				in.define(n.LHS, func() fact { return in.of(n.RHS) })
			} else {
				in.define(n.LHS, unknown)
			}
		case *syntax.ForStmt:
			in.define(n.Vars, func() fact { return elementOf(in.of(n.X)) })
		case *syntax.ForClause:
			in.define(n.Vars, func() fact { return elementOf(in.of(n.X)) })
		case *syntax.DefStmt:
			in.define(n.Name, unknown)
			var first reflect.Type
			if hooks[n.Name.Name] == n {
				_, first = hookParameter(n.Name.Name)
			}
			defineParams(n.Params, first)
		case *syntax.LambdaExpr:
			defineParams(n.Params, nil)
		}
	})
	return in
}

func visit(root syntax.Node, each func(syntax.Node)) {
	syntax.Walk(root, func(node syntax.Node) bool {
		if node != nil {
			each(node)
		}
		return true
	})
}

func bindingOf(id *syntax.Ident) *resolve.Binding {
	if binding, ok := id.Binding.(*resolve.Binding); ok {
		return binding
	}
	return &resolve.Binding{}
}

// define notes a value of target. Nothing is known of the names inside a target that is not just a name.
func (in *inference) define(target syntax.Expr, value func() fact) {
	unknown := func(parts ...syntax.Expr) {
		for _, part := range parts {
			in.define(part, func() fact { return fact{} })
		}
	}
	switch t := target.(type) {
	case *syntax.Ident:
		if first := bindingOf(t).First; first != nil {
			in.definitions[first] = append(in.definitions[first], value)
		}
	case *syntax.ParenExpr:
		unknown(t.X)
	case *syntax.BinaryExpr:
		unknown(t.X)
	case *syntax.UnaryExpr:
		unknown(t.X)
	case *syntax.TupleExpr:
		unknown(t.List...)
	case *syntax.ListExpr:
		unknown(t.List...)
	}
}

func (in *inference) variable(first *syntax.Ident) fact {
	known, done := in.variables[first]
	if done {
		return known
	}
	in.variables[first] = fact{} // for a definition that uses the variable itself
	for i, definition := range in.definitions[first] {
		if f := definition(); i == 0 {
			known = f
		} else if known.goType == f.goType {
			known = fact{goType: f.goType}
		} else {
			return fact{}
		}
	}
	// A list can be changed after it is assigned.
	if !known.fixed {
		known.items = nil
	}
	in.variables[first] = known
	return known
}

func elementOf(list fact) fact {
	if list.goType == nil || list.goType.Kind() != reflect.Slice || list.goType == reflect.TypeFor[[]byte]() {
		return fact{}
	}
	element := list.goType.Elem()
	if element.Kind() == reflect.Struct {
		element = reflect.PointerTo(element)
	}
	return fact{goType: element}
}

func (in *inference) of(expr syntax.Expr) fact {
	f, done := in.expressions[expr]
	if !done {
		f = in.workOut(expr)
		in.expressions[expr] = f
	}
	return f
}

func (in *inference) workOut(expr syntax.Expr) fact {
	switch e := expr.(type) {
	case *syntax.Literal:
		return literalFact(e)
	case *syntax.Ident:
		switch binding := bindingOf(e); {
		case binding.Scope == resolve.Predeclared:
			return constantFact(in.names[e.Name])
		case binding.Scope == resolve.Universal:
			return constantFact(starlark.Universe[e.Name])
		case binding.First != nil:
			return in.variable(binding.First)
		}
	case *syntax.ParenExpr:
		return in.of(e.X)
	case *syntax.ListExpr:
		return fact{items: e.List}
	case *syntax.TupleExpr:
		return fact{items: e.List, fixed: true}
	case *syntax.DictExpr:
		var keys []syntax.Expr
		for _, entry := range e.List {
			keys = append(keys, entry.(*syntax.DictEntry).Key)
		}
		return fact{items: keys}
	case *syntax.IndexExpr:
		return elementOf(in.of(e.X))
	case *syntax.SliceExpr:
		return fact{goType: in.of(e.X).goType}
	case *syntax.DotExpr:
		f, _ := in.attribute(e) // the checker reports the error
		return f
	case *syntax.CallExpr:
		switch fn := in.of(e.Fn).constant.(type) {
		case *function:
			return fact{goType: fn.row.Result()}
		case *constructor:
			return fact{goType: fn.kind.row.Go}
		case *starlark.Builtin:
			if fn.Name() == "replace" && len(e.Args) > 0 {
				return fact{goType: in.of(e.Args[0]).goType}
			}
		}
	}
	return fact{}
}

func (in *inference) attribute(e *syntax.DotExpr) (fact, error) {
	owner, name := in.of(e.X), e.Name.Name
	if en, ok := owner.constant.(*enum); ok {
		v, err := en.Attr(name)
		return constantFact(v), err
	}
	if k := in.env.kinds[owner.goType]; k != nil {
		if f := k.row.Field(name); f != nil {
			return fact{goType: f.Type, field: f, of: in.env.enums[owner.goType]}, nil
		}
		if k.getters[name] == nil {
			return fact{}, k.noField(name)
		}
	}
	// A slice with a step is an ordinary list, and has a list's methods.
	if k := in.env.kinds[elementOf(owner).goType]; k != nil && k.getters[name] != nil {
		return fact{}, k.noListField(name)
	}
	if owner.goType == reflect.TypeFor[map[string]string]() && !isMethod(name) {
		return fact{}, fmt.Errorf("a dict has no field %s; write .get(%[1]q, \"\")", name)
	}
	if owner.goType == nil && owner.constant == nil {
		return in.fieldByName(name), nil
	}
	switch v := owner.constant.(type) {
	case *starlarkstruct.Module:
		if !v.Members.Has(name) {
			return fact{}, noMember(v, name)
		}
		if fn, ok := v.Members[name].(*starlark.Builtin); ok {
			return fact{constant: fn}, nil
		}
	case *constructor:
		return fact{}, fmt.Errorf("%s is the function %[1]s(...) here, since no parameter or variable has that name%s", v.Name(), v.pathHint())
	}
	return fact{}, nil
}

// fieldByName is what holds for a field whatever its owner, such as a helper's parameter.
// Scripts cannot make types, so that is a record, unless a time or a duration has such a field too.
func (in *inference) fieldByName(name string) fact {
	// A time's format is a method, so one that is compared is a dump's.
	if name != "format" && slices.Contains(append(starlarktime.Time{}.AttrNames(), starlarktime.Duration(0).AttrNames()...), name) {
		return fact{}
	}
	var merged *builtins.Field
	for _, k := range in.env.kinds {
		switch f := k.row.Field(name); {
		case f == nil:
		case merged == nil:
			merged = new(*f)
		case merged.Type != f.Type:
			return fact{}
		case merged.Form != f.Form:
			merged.Form, merged.Values = 0, nil
		case merged.Values == nil || f.Values == nil:
			merged.Values = nil
		default:
			merged.Values = slices.Compact(slices.Sorted(slices.Values(slices.Concat(merged.Values, f.Values))))
		}
	}
	if merged == nil {
		return fact{}
	}
	return fact{goType: merged.Type, field: merged}
}

// isMethod reports whether text, a list or a dict has a method of that name.
func isMethod(name string) bool {
	return slices.ContainsFunc([]starlark.HasAttrs{starlark.String(""), new(starlark.List), new(starlark.Dict)}, func(v starlark.HasAttrs) bool {
		method, _ := v.Attr(name) // a missing one is nil
		return method != nil
	})
}

func literalFact(e *syntax.Literal) fact {
	switch v := e.Value.(type) {
	case string:
		if e.Token == syntax.STRING {
			return fact{goType: reflect.TypeFor[string](), constant: starlark.String(v)}
		}
	case int64:
		return fact{goType: reflect.TypeFor[int](), constant: starlark.MakeInt64(v)}
	case float64:
		return fact{goType: reflect.TypeFor[float64](), constant: starlark.Float(v)}
	}
	return fact{}
}

func constantFact(v starlark.Value) fact {
	switch v := v.(type) {
	case *member:
		return fact{goType: v.enum.row.Go, constant: v}
	case starlark.Bool:
		return fact{goType: reflect.TypeFor[bool](), constant: v}
	case *starlark.Dict: // params
		return fact{goType: reflect.TypeFor[map[string]string]()}
	}
	return fact{constant: v}
}
