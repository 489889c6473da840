package script

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"go.starlark.net/starlarkstruct"
	"go.starlark.net/syntax"
)

// The checks of this file say what to write in place of a habit from Python or Java.

// habitHint is for an undefined name. It returns "" for most.
func habitHint(name string) string {
	switch name {
	case "nil", "null":
		return "did you mean None?"
	case "RUNNABLE", "BLOCKED", "WAITING", "TIMED_WAITING", "SIGSEGV", "SIGBUS", "SIGILL", "SIGFPE", "SIGABRT":
		return fmt.Sprintf("states and signals are text, so write %q", name)
	case "sum":
		return "add up in a for loop, or count with len([... if ...])"
	case "exit", "quit":
		return "return ends a hook, and Ctrl-D leaves the prompt"
	case "re":
		return "write regexp_match(text, regexp) or regexp_find(text, regexp), or regexp_groups or regexp_replace"
	case "open":
		return "write read_file(path), at the top level"
	case "struct":
		return "write a dict or a tuple"
	case "map", "filter":
		return "write [... for x in ... if ...]"
	case "isinstance":
		return `write type(x) == "string", or another type's name`
	case "asserts", "assert_eq", "assert_equal", "assertEqual", "assert_ne", "assert_true", "assert_false":
		return "a test checks with assert.eq(got, want) or assert.true(condition)"
	}
	return ""
}

func moduleHint(module *starlarkstruct.Module) string {
	if module.Name == "assert" {
		return "write assert.true(condition) or assert.eq(got, want)"
	}
	return fmt.Sprintf(`write %s.NAME(...); "triage doc %[1]s" lists the names`, module.Name)
}

// checkList is for a place that needs a list.
func (c *checker) checkList(e syntax.Expr) {
	known := c.of(e)
	if en, ok := known.constant.(*enum); ok {
		c.report(e, fmt.Errorf("%s is no list; write %[1]s.values()", en))
	} else if known.field != nil && known.goType.Kind() == reflect.Int {
		c.report(e, fmt.Errorf("%s is a number, not a list; use it as it is", known.field.Name))
	} else if k := c.env.kinds[known.goType]; k != nil {
		var lists []string
		for _, f := range k.row.Fields {
			if f.Type.Kind() == reflect.Slice {
				lists = append(lists, "."+f.ScriptName)
			}
		}
		if lists != nil {
			c.report(e, fmt.Errorf("a %s is no list; write one of its lists: %s", k.row.Name, strings.Join(lists, ", ")))
		}
	}
}

func (c *checker) checkIndex(e *syntax.IndexExpr) {
	owner := c.of(e.X)
	if en, ok := owner.constant.(*enum); ok {
		c.report(e, fmt.Errorf("%s has no items; write %[1]s.value_of(name), or %[1]s.values()[ordinal]", en))
	} else if k := c.env.kinds[owner.goType]; k != nil {
		c.report(e, fmt.Errorf("a %s has fields, not items; write a dot and the name, as in .%s", k.row.Name, k.mainField()))
	}
}

func (c *checker) checkCallee(callee syntax.Expr, args []syntax.Expr) {
	known := c.of(callee)
	switch v := known.constant.(type) {
	case *enum:
		c.report(callee, fmt.Errorf("%s is no function; write %[1]s.value_of(name) or %[1]s.from_code(code)", v))
	case *starlarkstruct.Module:
		c.report(callee, fmt.Errorf("%s is no function; %s", v.Name, moduleHint(v)))
	}
	if dot, ok := callee.(*syntax.DotExpr); ok && known.field != nil && !isMethod(dot.Name.Name) {
		c.report(dot.Name, fmt.Errorf("%s is a field; write .%[1]s with no brackets", dot.Name.Name))
	}
	if len(args) != 1 {
		return
	}
	if en := c.env.enums[c.of(args[0]).goType]; en != nil && c.is(callee, "int") {
		c.report(args[0], fmt.Errorf("a %s is no number; write its .ordinal or .code", en))
	}
	if slices.ContainsFunc([]string{"len", "list", "set", "sorted", "enumerate"}, func(name string) bool { return c.is(callee, name) }) {
		c.checkList(args[0])
	}
}
