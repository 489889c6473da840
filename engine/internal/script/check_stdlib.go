package script

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"
	"go.starlark.net/syntax"
)

// checkStandardCall checks a call of a function of stdlib.go.
func (c *checker) checkStandardCall(call *syntax.CallExpr, positional []syntax.Expr, named []*syntax.BinaryExpr) {
	if made, ok := c.of(call.Fn).constant.(*constructor); ok {
		if err := made.checkPositional(len(positional)); err != nil {
			c.report(call, err)
		}
		c.checkFields(made.kind, slices.DeleteFunc(named, func(pair *syntax.BinaryExpr) bool { return made.takesDump(nameOf(pair)) }))
	}
	switch {
	case c.is(call.Fn, "replace") && (len(positional) != 1 || c.env.kinds[c.of(positional[0]).goType] == nil && c.of(positional[0]).goType != nil):
		c.report(call, errReplaceUsage)
	case c.is(call.Fn, "replace"):
		c.checkFields(c.env.kinds[c.of(positional[0]).goType], named)
	case c.is(call.Fn, "reader"):
		c.checkReader(call, positional, named)
	}
	if dot, ok := call.Fn.(*syntax.DotExpr); ok {
		if _, inModule := c.of(dot.X).constant.(*starlarkstruct.Module); inModule {
			c.tryCall(call, positional, named)
		}
	}
}

func nameOf(argument *syntax.BinaryExpr) string { return argument.X.(*syntax.Ident).Name }

// checkFields sets each field on a record that is thrown away. None stands in for a value that is not known.
func (c *checker) checkFields(k *kind, named []*syntax.BinaryExpr) {
	if k == nil || k.row.Members != nil {
		return
	}
	for _, pair := range named {
		value := c.of(pair.Y).constant
		if value == nil {
			value = starlark.None
		}
		c.report(pair, k.fillFields(reflect.New(k.row.Go.Elem()).Elem(), []starlark.Tuple{{starlark.String(nameOf(pair)), value}}))
	}
}

func (c *checker) checkReader(call *syntax.CallExpr, positional []syntax.Expr, named []*syntax.BinaryExpr) {
	args, spelt := c.bindArguments("reader", readerParams, positional, named)
	if spelt && (args["start"] == nil || args["read"] == nil) {
		c.report(call, errors.New("reader needs start and read; write reader(start = ..., more = ..., read = ...)"))
	}
	for _, name := range []string{"start", "more"} {
		if text, ok := c.of(args[name]).constant.(starlark.String); ok {
			_, err := compileLinePattern(name, string(text))
			c.report(args[name], err)
		}
	}
}

// tryCall runs a module's function if all its arguments are constants. Each is pure.
func (c *checker) tryCall(call *syntax.CallExpr, positional []syntax.Expr, named []*syntax.BinaryExpr) {
	fn := c.of(call.Fn).constant
	known := fn != nil
	var args starlark.Tuple
	var kwargs []starlark.Tuple
	for _, arg := range positional {
		args = append(args, c.of(arg).constant)
		known = known && c.of(arg).constant != nil
	}
	for _, pair := range named {
		kwargs = append(kwargs, starlark.Tuple{starlark.String(nameOf(pair)), c.of(pair.Y).constant})
		known = known && c.of(pair.Y).constant != nil
	}
	if known {
		c.report(call, newRunner().run(func(thread *starlark.Thread) error {
			_, err := starlark.Call(thread, fn, args, kwargs)
			return err
		}))
	}
}

// checkHookBody finds what can be done only while the file loads.
func (c *checker) checkHookBody(def *syntax.DefStmt) {
	for _, stmt := range def.Body {
		visit(stmt, func(node syntax.Node) {
			if call, ok := node.(*syntax.CallExpr); ok && c.is(call.Fn, "read_file") {
				c.report(call, errNotLoading)
			}
		})
	}
}

func noMember(module *starlarkstruct.Module, name string) error {
	hint := oneOf(name, module.Members.Keys())
	switch module.Name + "." + name {
	case "time.now":
		hint = "; a run has no clock, so pass the time with --param, or use a dump's time"
	case "json.loads", "json.load":
		hint = "; did you mean decode?"
	case "json.dumps", "json.dump":
		hint = "; did you mean encode?"
	}
	return fmt.Errorf("%s has no function %s%s", module.Name, name, hint)
}
