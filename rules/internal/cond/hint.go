package cond

import (
	"fmt"
	"strings"

	"github.com/triage/triage/builtins"
)

// The functions of this file say what to write in place of a mistake. Each
// returns text that starts with "; ", or "".

func (k *checker) mismatchHint(subject, other *node, otherType typ) string {
	t := subject.typ
	text, isText := other.textConst()
	number, isNumber := other.intConst()
	isNumber = isNumber && otherType.kind == intKind
	switch {
	case t.kind == enumKind && isText:
		if near := builtins.Suggest(text+" ", memberNames(t.def)); near != "" {
			return "; write " + near + ", with no quotes"
		}
		return "; write a member with no quotes: " + strings.Join(memberNames(t.def), ", ")
	case t.kind == enumKind && otherType.kind == textKind:
		return fmt.Sprintf("; write %s.name, or use members with no quotes", subject.brief())
	case t.kind == enumKind && otherType.isNumber():
		return fmt.Sprintf("; write a member's name, or compare %s.code or %[1]s.ordinal", subject.brief())
	case t.kind == enumKind && otherType.kind == enumKind && subject.op == opConst:
		return "; write one of " + strings.Join(memberNames(otherType.def), ", ")
	case t.kind == enumKind && otherType.kind == enumKind:
		return "; write one of " + strings.Join(memberNames(t.def), ", ")
	case t.from.form().Hex(0) != "" && isNumber:
		hint := fmt.Sprintf("; it is hex text, so compare it with %q", t.from.form().Hex(uint64(number)))
		if t.from.form() == builtins.AddressForm {
			hint += fmt.Sprintf(", or write address_below(%s, %d)", subject.brief(), number)
		}
		return hint
	case t.from.form() == builtins.VersionForm:
		return orderHint(subject)
	case t.kind == textKind && otherType.kind == enumKind:
		return "; write a member with no quotes, or compare text with its .name"
	case t.isNumber() && otherType.kind == enumKind:
		return "; write a member's name, or compare numbers with its .code or .ordinal"
	case t.from.is("dump.signal") && isNumber:
		return `; a signal goes by its POSIX name, such as "SIGSEGV"`
	case t.kind == textKind && other.op == opConst:
		return "; text goes in quotes"
	case isText && (t.isNumber() || t.kind == boolKind):
		return "; drop the quotes"
	case otherType.kind == listKind && t.kind != listKind:
		return "; write in to look through a list"
	case t.kind == listKind && otherType.isNumber():
		return fmt.Sprintf("; write len(%s)", subject.brief())
	case t.kind == listKind && otherType.kind != listKind:
		return fmt.Sprintf("; write any(%s, ...) to look at each item", subject.brief())
	case t.kind == recordKind:
		return fmt.Sprintf("; write %s.%s", subject.brief(), k.likelyField(t, otherType))
	}
	return ""
}

// likelyField returns the first open field of a record that has a type.
func (k *checker) likelyField(record, want typ) string {
	for _, row := range record.def.Fields {
		if t := typeOf(k.lib, row.Type); t.kind == want.kind && t.def == want.def && row.Values == nil {
			return row.Name
		}
	}
	return record.def.Fields[0].Name
}

func (k *checker) textHint(n *node) string {
	switch {
	case n.typ.kind == enumKind:
		return fmt.Sprintf("; write %s.name", n.brief())
	case n.typ.kind == recordKind:
		return fmt.Sprintf("; write %s.%s", n.brief(), k.likelyField(n.typ, textType))
	case n.typ.isScalar():
		return fmt.Sprintf("; write string(%s)", n.brief())
	}
	return ""
}

func orderHint(n *node) string {
	if n.typ.from.form() == builtins.AddressForm {
		return fmt.Sprintf("; write address_below(%s, 4096)", n.brief())
	}
	return fmt.Sprintf("; write version_at_least(%s, \"0.60.0\") or version_before(%[1]s, \"0.60.0\")", n.brief())
}

func numberHint(n *node) string {
	switch {
	case n.typ.kind == enumKind:
		return fmt.Sprintf("; write %s.ordinal or %[1]s.code", n.brief())
	case n.typ.from.form() == builtins.AddressForm:
		return orderHint(n)
	case n.typ.kind == listKind:
		return fmt.Sprintf("; write len(%s), or concat() to join lists", n.brief())
	}
	return ""
}

// presence returns the operand and the constant that tell an empty value from another.
func presence(n *node) (operand, empty string) {
	switch t := n.typ; {
	case t.kind == textKind:
		return n.brief(), `""`
	case t.isNumber():
		return n.brief(), "0"
	case t.kind == listKind || t.kind == mapKind:
		return "len(" + n.brief() + ")", "0"
	case t.kind == enumKind:
		if ordinal, ok := t.fromGo(zeroOf(t.def)).(int); ok && ordinal >= 0 {
			return n.brief(), t.def.Members[ordinal].Name
		}
	case t.kind == recordKind:
		for _, name := range []string{"function", "thread", "type"} {
			if t.def.Field(name) != nil {
				return n.brief() + "." + name, `""`
			}
		}
	}
	return "", ""
}

func emptyHint(n *node) string {
	if operand, empty := presence(n); operand != "" {
		return fmt.Sprintf("; write %s == %s or %[1]s != %[2]s", operand, empty)
	}
	return ""
}

func testHint(n *node) string {
	operand, empty := presence(n)
	switch {
	case n.op == opConst && n.typ.kind == textKind:
		return "; drop the quotes if it is a test, or write x in [a, b] for one of several values"
	case n.op == opConst:
		return "; compare a field with it, and write x in [a, b] for one of several values"
	case n.typ.nullable:
		return fmt.Sprintf("; write %s != nil", n.brief())
	case operand != "":
		return fmt.Sprintf("; compare it, as in %s != %s", operand, empty)
	}
	return ""
}
