package script

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.starlark.net/starlarkstruct"
	"go.starlark.net/syntax"

	"github.com/triage/triage/builtins"
)

// The checks of this file say what to write in place of a habit from Python or Java.

// habitCure is for an undefined name. It returns "" for most.
func habitCure(name string) string {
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
		return "write regexp_match(text, regexp) or regexp_find(text, regexp)"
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
		c.report(callee, errors.New("assert is no function; write assert.true(condition) or assert.eq(got, want)"))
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

// checkText refuses to compare a field with text that it never equals or, if
// the comparison is not for equality, to order what has no order as text.
func checkText(f *builtins.Field, text string, equality bool) error {
	address := f.Name == "address" || f.Name == "fault_address"
	switch {
	case !equality && address:
		return fmt.Errorf("%s would be ordered letter by letter; write address_below(x.%[1]s, 4096)", f.Name)
	case !equality && (f.Name == "version" || f.Name == "fixed_in"):
		return fmt.Errorf("%s would be ordered letter by letter; write version_at_least(x.%[1]s, %.60[2]q) or version_before(x.%[1]s, %.60[2]q)", f.Name, text)
	case !equality:
	case f.Values != nil && !slices.Contains(f.Values, text):
		return fmt.Errorf("%s is never %.60q%s", f.Name, text, oneOf(text, f.Values))
	case address || f.Name == "vm_state":
		format := "0x%08x"
		if address {
			format = "0x%x"
		}
		number, err := strconv.ParseUint(strings.TrimPrefix(strings.ToLower(text), "0x"), 16, 64)
		if err != nil {
			return fmt.Errorf("%s is never %.60q; it is hex text, such as %q", f.Name, text, fmt.Sprintf(format, 0x40000))
		}
		if want := fmt.Sprintf(format, number); text != want {
			return fmt.Errorf("%s is never %.60q; write %q", f.Name, text, want)
		}
	}
	return nil
}
