package script

import (
	"bytes"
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
	// found has errors and warnings.
	found []*Error
}

// A role is what a file is for.
type role uint8

const (
	// asLibrary is a file that is only loaded by another, or that holds tests.
	asLibrary role = iota
	asScript
	asPrompt
)

// check resolves file. A name whose value is nil is defined, but unknown.
func check(e *env, file *syntax.File, names starlark.StringDict, role role) (errs, warnings []error) {
	c := &checker{role: role}
	if mistakes, ok := errors.AsType[resolve.ErrorList](resolve.File(file, names.Has, starlark.Universe.Has)); ok {
		c.found = explainResolve(mistakes, file, names)
	}
	hooks := map[string]*syntax.DefStmt{}
	if role == asScript {
		hooks = c.checkHooks(file)
	}
	c.inference = infer(e, file, names, hooks)
	visit(file, c.checkNode)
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
func Warnings(lib *builtins.Library, name, display string, text []byte) []error {
	file, err := dialect().Parse(display, bytes.TrimPrefix(text, []byte(byteOrderMark)), 0)
	if err != nil {
		return nil // loading reports it
	}
	host := &testHost{env: newEnv(lib)}
	names, role := host.env.names, asScript
	if IsTest(name) {
		names, role = host.names(), asLibrary
	}
	_, warnings := check(host.env, file, names, role)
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

func (c *checker) checkHooks(file *syntax.File) map[string]*syntax.DefStmt {
	defs, uses := map[string]*syntax.DefStmt{}, map[string]int{}
	for _, stmt := range file.Stmts {
		if def, ok := stmt.(*syntax.DefStmt); ok {
			defs[def.Name.Name] = def
		}
	}
	visit(file, func(node syntax.Node) {
		if id, ok := node.(*syntax.Ident); ok {
			uses[id.Name]++
		}
	})
	hooks := map[string]*syntax.DefStmt{}
	for _, name := range slices.Sorted(maps.Keys(defs)) {
		def := defs[name]
		if param, _ := hookParameter(name); param != "" {
			hooks[name] = def
			if !takesOneArgument(def) {
				c.report(def.Name, fmt.Errorf("%s is called with one argument; write def %[1]s(%s)", name, param))
			}
		} else if hook := intendedHook(name); hook != "" && uses[name] == 1 && defs[hook] == nil {
			c.report(def.Name, fmt.Errorf("%s is no hook and is never called; did you mean %s?", name, hook))
		}
	}
	return hooks
}

func takesOneArgument(def *syntax.DefStmt) bool {
	required := 0
	for _, p := range def.Params {
		if _, plain := p.(*syntax.Ident); plain {
			required++
		}
	}
	return len(def.Params) > 0 && required <= 1
}

// intendedHook is stricter than Suggest, since a library may well export summarize_frames.
func intendedHook(name string) string {
	switch name {
	case "triage_walk", "triage_thread":
		return walkHook
	case "triage_batch", "summarize_batch":
		return batchHook
	}
	hook := builtins.Suggest(name, []string{walkHook, dumpHook, batchHook})
	if extra := len(name) - len(hook); strings.HasPrefix(name, "_") || extra > 1 || extra < -2 {
		return ""
	}
	return hook
}

// is reports whether e is the predeclared function of that name.
func (c *checker) is(e syntax.Expr, name string) bool {
	fn, ok := c.of(e).constant.(*starlark.Builtin)
	return ok && fn.Name() == name
}

func (c *checker) checkNode(node syntax.Node) {
	switch n := node.(type) {
	case *syntax.DotExpr:
		_, err := c.attribute(n)
		c.report(n.Name, err)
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
	if len(positional) == 1 && c.env.lib.Func(fn.Name()) != fn.row {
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
		return fn.wrongType(i, Describe(c.env.lib, arg.goType))
	}
	return nil
}

func (c *checker) checkFinding(call *syntax.CallExpr, positional []syntax.Expr, named []*syntax.BinaryExpr) {
	args := map[string]syntax.Expr{}
	for i, arg := range positional[:min(len(positional), len(findingParams))] {
		args[findingParams[i]] = arg
	}
	misspelt := false
	for _, pair := range named {
		name := pair.X.(*syntax.Ident).Name
		args[name] = pair.Y
		if !slices.Contains(findingParams[:], name) {
			misspelt = true
			c.report(pair, fmt.Errorf("finding has no parameter %s%s", name, oneOf(name, findingParams[:])))
		}
	}
	if !misspelt && (args["id"] == nil || args["message"] == nil) {
		c.report(call, errors.New("finding needs an id and a message; write finding(\"some-id\", \"what was found\")"))
	}
	for name, valid := range map[string]func(string) error{
		"id":       checkID,
		"fixed_in": checkFixedIn,
		"severity": func(text string) error { return new(rules.Severity).UnmarshalText([]byte(text)) },
	} {
		if text, ok := c.of(args[name]).constant.(starlark.String); ok {
			c.report(args[name], valid(string(text)))
		}
	}
}
