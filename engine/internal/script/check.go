package script

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/triage/triage/builtins"
	"github.com/triage/triage/rules"
)

// A checker finds the mistakes in a file that are certain without running it,
// and that might otherwise lie unseen in a branch that few dumps take.
type checker struct {
	*inference
	role role
	// optional holds the names that the file asks hasattr about.
	optional map[string]bool
	// found has errors and warnings.
	found []*Error
}

// A role is what a file is for.
type role uint8

const (
	// asLibrary is a file that is only loaded by another.
	asLibrary role = iota
	asTests
	asScript
	asPrompt
)

// check resolves file. A name whose value is nil is defined, but unknown. For a
// script, it adds to used the globals that the file uses.
func check(e *env, file *syntax.File, names starlark.StringDict, role role, used map[string]bool) (errs, warnings []error) {
	c := &checker{role: role, optional: optionalFields(file)}
	if mistakes, ok := errors.AsType[resolve.ErrorList](resolve.File(file, names.Has, starlark.Universe.Has)); ok {
		c.found = explainResolve(mistakes, file, names)
	}
	hooks := map[string]*syntax.DefStmt{}
	if role == asScript {
		maps.Copy(used, usedGlobals(file))
		hooks = c.checkHooks(file, used)
	}
	c.inference = infer(e, file, names, hooks)
	visit(file, c.checkNode)
	for _, def := range hooks {
		c.checkHookBody(def)
	}
	slices.SortStableFunc(c.found, func(a, b *Error) int { return cmp.Or(a.Line-b.Line, a.Column-b.Column) })
	for _, e := range c.found {
		if e.warning {
			warnings = append(warnings, e)
		} else {
			errs = append(errs, e)
		}
	}
	return errs, warnings
}

// Warnings returns what is probably wrong in a script, a library or a file of tests. It runs nothing.
func Warnings(h Host, name, display string, text []byte) []error {
	file, err := parse(display, text)
	if err != nil {
		return nil // loading reports it
	}
	host := &testHost{env: newEnv(h)}
	names, role := host.env.names, asScript
	if IsTest(name) {
		names, role = host.names(), asTests
	}
	_, warnings := check(host.env, file, names, role, map[string]bool{})
	return warnings
}

// A warning is reported like a mistake, but lets the file load.
type warning struct{ error }

func (c *checker) report(at syntax.Node, err error) {
	if err != nil {
		e := errorAt(syntax.Start(at), err)
		_, e.warning = errors.AsType[warning](err)
		c.found = append(c.found, e)
	}
}

// explainResolve gives its own hints, since the resolver cannot suggest a predeclared name.
func explainResolve(mistakes resolve.ErrorList, file *syntax.File, names starlark.StringDict) []*Error {
	bound := starlark.StringDict{}
	visit(file, func(node syntax.Node) {
		if id, ok := node.(*syntax.Ident); ok && bindingOf(id).First != nil {
			bound[id.Name] = nil
		}
	})
	known := append(bound.Keys(), spellable(names)...)
	var errs []*Error
	for _, mistake := range mistakes {
		message := mistake.Msg
		if name, ok := strings.CutPrefix(message, "undefined: "); ok {
			name, _, _ = strings.Cut(name, " ")
			hint := didYouMean(name, known)
			switch {
			case habitHint(name) != "":
				hint = "; " + habitHint(name)
			case new(rules.Severity).UnmarshalText([]byte(strings.ToLower(name))) == nil:
				hint = fmt.Sprintf("; a severity is text, so write %q", strings.ToLower(name))
			case slices.Contains(testOnlyNames[:], name) && !bound.Has(name):
				hint = "; outside *_test.star files, only a parameter or variable can have that name"
			}
			message = "undefined: " + name + hint
		}
		errs = append(errs, errorAt(mistake.Pos, errors.New(message)))
	}
	return errs
}

// spellable returns the names that a script can write: those given and Starlark's own, but no guard's.
func spellable(names starlark.StringDict) []string {
	return slices.DeleteFunc(append(names.Keys(), starlark.Universe.Keys()...), func(name string) bool { return name[0] == '$' })
}

// optionalFields returns the names that a script tests with hasattr, as it must to serve several releases.
func optionalFields(file *syntax.File) map[string]bool {
	names := map[string]bool{}
	visit(file, func(node syntax.Node) {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) == 2 {
			fn, isName := call.Fn.(*syntax.Ident)
			if name, isLiteral := call.Args[1].(*syntax.Literal); isName && isLiteral && fn.Name == "hasattr" {
				names[fmt.Sprint(name.Value)] = true
			}
		}
	})
	return names
}

// is reports whether e is the predeclared function of that name.
func (c *checker) is(e syntax.Expr, name string) bool {
	fn, ok := c.of(e).constant.(*starlark.Builtin)
	return ok && fn.Name() == name
}

func (c *checker) checkNode(node syntax.Node) {
	switch n := node.(type) {
	case *syntax.DotExpr:
		if _, err := c.attribute(n); !c.optional[n.Name.Name] {
			c.report(n.Name, err)
		}
	case *syntax.CallExpr:
		c.checkCall(n)
	case *syntax.ExprStmt:
		if call, ok := n.X.(*syntax.CallExpr); ok && c.role != asPrompt && c.is(call.Fn, "finding") {
			c.report(n, errors.New("this finding is dropped; write return before it, or append it to a list that the hook returns"))
		}
	case *syntax.IndexExpr:
		c.checkIndex(n)
	case *syntax.ForStmt:
		c.checkList(n.X)
	case *syntax.ForClause:
		c.checkList(n.X)
	case *syntax.WhileStmt:
		c.checkCondition(n.Cond)
	case *syntax.IfStmt:
		c.checkCondition(n.Cond)
	case *syntax.IfClause:
		c.checkCondition(n.Cond)
	case *syntax.CondExpr:
		c.checkCondition(n.Cond)
	case *syntax.UnaryExpr:
		if n.Op == syntax.NOT {
			c.checkCondition(n.X)
		}
	case *syntax.BinaryExpr:
		c.checkBinary(n)
	}
}

func (c *checker) checkCondition(e syntax.Expr) {
	if both, ok := e.(*syntax.BinaryExpr); ok && (both.Op == syntax.AND || both.Op == syntax.OR) {
		c.checkCondition(both.X)
		c.checkCondition(both.Y)
	} else if en := c.env.enums[c.of(e).goType]; en != nil {
		c.report(e, fmt.Errorf("a %s is always true; compare it with == or !=, or write in (A, B) for several", en))
	}
}

// arguments splits a call's arguments. It reports false if * or ** hides some.
func arguments(call *syntax.CallExpr) (positional []syntax.Expr, named []*syntax.BinaryExpr, ok bool) {
	for _, arg := range call.Args {
		if spread, ok := arg.(*syntax.UnaryExpr); ok && (spread.Op == syntax.STAR || spread.Op == syntax.STARSTAR) {
			return nil, nil, false
		}
		if pair, ok := arg.(*syntax.BinaryExpr); ok && pair.Op == syntax.EQ {
			named = append(named, pair)
		} else {
			positional = append(positional, arg)
		}
	}
	return positional, named, true
}

func (c *checker) checkCall(call *syntax.CallExpr) {
	positional, named, ok := arguments(call)
	if !ok {
		return
	}
	if c.is(call.Fn, "finding") {
		c.checkFinding(call, positional, named)
	}
	c.checkCallee(call.Fn, positional)
	// A test may make these mistakes on purpose, under assert.fails.
	if c.role != asTests {
		c.checkStandardCall(call, positional, named)
	}
	if dot, ok := call.Fn.(*syntax.DotExpr); ok && len(positional) == 1 && (dot.Name.Name == "startswith" || dot.Name.Name == "endswith") {
		c.checkPart(dot.X, positional[0])
	}
	fn, ok := c.of(call.Fn).constant.(*function)
	if !ok || len(named) > 0 {
		return
	}
	if err := fn.checkCount(len(positional)); err != nil {
		c.report(call, err)
		return
	}
	for i, arg := range positional {
		c.report(arg, c.checkArgument(fn, i, c.of(arg)))
	}
	// An enum's own functions are cheap and fail on a constant that names no member.
	if len(positional) == 1 && c.env.Lib.Func(fn.Name()) != fn.row {
		if arg := c.of(positional[0]); arg.constant != nil && arg.goType == fn.param(0).Type {
			_, err := fn.CallInternal(nil, starlark.Tuple{arg.constant}, nil)
			c.report(positional[0], err)
		}
	}
}

func (c *checker) checkArgument(fn *function, i int, arg fact) error {
	p := fn.param(i)
	if text, ok := arg.constant.(starlark.String); ok && p.Prepare != nil {
		prepared, err := p.Prepare(string(text))
		if err != nil {
			return fmt.Errorf("%s: %w", fn.Name(), err)
		}
		if pattern, ok := prepared.(*builtins.Pattern); ok && fn.row.PatternWarning(pattern) != "" {
			return warning{errors.New(fn.row.PatternWarning(pattern))}
		}
	}
	switch {
	case arg.goType == nil, arg.goType == p.Type:
	case arg.goType.Kind() == reflect.String && p.Prepare != nil:
	case arg.goType.Kind() == reflect.Int && p.Type.Kind() == reflect.Float64:
	case arg.goType.Kind() == reflect.Slice && p.Type.Kind() == reflect.Slice:
	default:
		return fn.wrongType(i, Describe(c.env.Lib, arg.goType))
	}
	return nil
}

// bindArguments returns a call's arguments by their parameters, and whether each name is one of those.
func (c *checker) bindArguments(function string, params []string, positional []syntax.Expr, named []*syntax.BinaryExpr) (args map[string]syntax.Expr, spelt bool) {
	args, spelt = map[string]syntax.Expr{}, true
	for i, arg := range positional[:min(len(positional), len(params))] {
		args[params[i]] = arg
	}
	for _, pair := range named {
		name := nameOf(pair)
		args[name] = pair.Y
		if !slices.Contains(params, name) {
			spelt = false
			c.report(pair, fmt.Errorf("%s has no parameter %s%s", function, name, oneOf(name, params)))
		}
	}
	return args, spelt
}

func (c *checker) checkFinding(call *syntax.CallExpr, positional []syntax.Expr, named []*syntax.BinaryExpr) {
	args, spelt := c.bindArguments("finding", findingParams[:], positional, named)
	if spelt && (args["id"] == nil || args["message"] == nil) {
		c.report(call, errors.New("finding needs an id and a message; write finding(\"some-id\", \"what was found\")"))
	}
	for name, valid := range map[string]func(string) error{
		"id":               checkID,
		"fixed_in":         checkFixedIn,
		"fixed_in_release": checkFixedIn,
		"severity":         func(text string) error { return new(rules.Severity).UnmarshalText([]byte(text)) },
	} {
		if text, ok := c.of(args[name]).constant.(starlark.String); ok {
			c.report(args[name], valid(string(text)))
		}
	}
}
