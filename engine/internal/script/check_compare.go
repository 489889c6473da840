package script

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/triage/triage/builtins"
)

func (c *checker) checkBinary(e *syntax.BinaryExpr) {
	switch {
	case e.Op == syntax.IN || e.Op == syntax.NOT_IN:
		c.checkList(e.Y)
		c.checkPart(e.Y, e.X)
		container := c.of(e.Y)
		for _, item := range container.items {
			c.report(item, c.incomparable(c.of(e.X), c.of(item), true))
		}
		if element := elementOf(container); element.goType != nil {
			c.report(e.X, c.incomparable(element, c.of(e.X), true))
		}
	case slices.Contains(comparisons[:], e.Op):
		c.report(e.Y, c.incomparable(c.of(e.X), c.of(e.Y), e.Op == syntax.EQL || e.Op == syntax.NEQ))
	}
}

func (c *checker) incomparable(x, y fact, equality bool) error {
	if x.constant != nil && y.constant == nil {
		x, y = y, x
	}
	if en := c.env.enums[x.goType]; en != nil {
		if y.constant == starlark.None {
			return fmt.Errorf("a %s is never None; %s", en, en.listMembers())
		}
		if y.constant != nil {
			return en.mismatch(y.constant)
		}
	}
	if m, ok := y.constant.(*member); ok {
		if k := c.env.kinds[x.goType]; k != nil && k.row.Members == nil {
			return m.enum.mismatch(&record{kind: k})
		}
		if x.constant != nil {
			return m.enum.mismatch(x.constant)
		}
	}
	text, isText := y.constant.(starlark.String)
	if k := c.env.kinds[x.goType]; k != nil && isText {
		return mismatch(&record{kind: k}, text)
	}
	if x.field != nil && isText && text != "" {
		if err := checkText(x.field, string(text), equality); err != nil {
			return err
		}
	}
	if x.field != nil && equality {
		if err := checkMemberNumber(x, y.constant); err != nil {
			return err
		}
	}
	if x.field != nil && y.constant == starlark.None && x.goType.Kind() != reflect.Pointer {
		return fmt.Errorf("%s is never None, but empty or 0 where it is unknown; test it with if or not", x.field.Name)
	}
	if a, b := c.family(x), c.family(y); a != "" && b != "" && a != b {
		hint := ""
		if c.env.enums[x.goType] != nil || c.env.enums[y.goType] != nil {
			hint = "; compare the member's .name or .code"
		}
		return fmt.Errorf("cannot compare %s with %s%s", a, b, hint)
	}
	return nil
}

// family names the types whose values can be equal, or is empty if that is not known.
func (c *checker) family(f fact) string {
	switch {
	case f.goType == nil:
	case f.goType.Kind() == reflect.Int || f.goType.Kind() == reflect.Float64:
		return "a number"
	case f.goType.Kind() == reflect.String:
		return "text"
	case f.goType.Kind() == reflect.Bool:
		return "a bool"
	case c.env.kinds[f.goType] != nil:
		return "a " + c.env.kinds[f.goType].row.Name
	}
	return ""
}

// checkText refuses to compare a field with text that it never equals or, if
// the comparison is not for equality, to order what has no order as text.
func checkText(f *builtins.Field, text string, equality bool) error {
	switch {
	case equality:
		return asError(f.CheckEqual(text))
	case f.Form == builtins.AddressForm:
		return fmt.Errorf("%s would be ordered letter by letter; write address_below(x.%[1]s, 4096)", f.Name)
	case f.Form == builtins.VersionForm:
		return fmt.Errorf("%s would be ordered letter by letter; write version_at_least(x.%[1]s, %.60[2]q) or version_before(x.%[1]s, %.60[2]q)", f.Name, text)
	}
	return nil
}

func asError(m builtins.Mistake) error {
	switch {
	case m.Certain:
		return errors.New(m.Message)
	case m.Message != "":
		return warning{errors.New(m.Message)}
	}
	return nil
}

// checkPart is for text that is looked for in a field.
func (c *checker) checkPart(whole, part syntax.Expr) {
	f := c.of(whole).field
	text, isText := c.of(part).constant.(starlark.String)
	if f == nil || !isText {
		return
	}
	c.report(part, asError(f.CheckPart(string(text))))
	if f.Values != nil && !slices.ContainsFunc(f.Values, func(v string) bool { return strings.Contains(v, string(text)) }) {
		c.report(part, warning{fmt.Errorf("%s never has %s in it; its values are %s", f.Name, text, strings.Join(f.Values, ", "))})
	}
}

// checkMemberNumber warns of a number that no member has, as when a code is taken for an ordinal.
func checkMemberNumber(x fact, constant starlark.Value) error {
	number, isNumber := constant.(starlark.Int)
	if x.of == nil || !isNumber || x.goType.Kind() != reflect.Int {
		return nil
	}
	for _, m := range x.of.members {
		own, _ := m.Attr(x.field.Name) // the field is the enum's own
		if equal, _ := starlark.Equal(own, number); equal {
			return nil
		}
	}
	return warning{fmt.Errorf("%s is never %s; %s", x.field.Name, number, x.of.listMembers())}
}
