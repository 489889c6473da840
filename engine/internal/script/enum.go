package script

import (
	"fmt"
	"slices"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/triage/triage/builtins"
)

// An enum is the value of a name such as StackWalkResult.
type enum struct {
	*kind
	members []*member
	// statics holds the members and the enum's functions.
	statics starlark.StringDict
}

// A member is one value of an enum. Each exists once in an environment.
type member struct {
	record
	enum    *enum
	name    string
	ordinal int
}

func (e *env) newEnum(k *kind) *enum {
	en := &enum{kind: k, statics: starlark.StringDict{}}
	for i, row := range k.row.Members {
		m := &member{record: record{kind: k, value: row.Value}, enum: en, name: row.Name, ordinal: i}
		en.members, en.statics[m.name], e.members[row.Value] = append(en.members, m), m, m
	}
	for _, f := range k.row.Funcs {
		en.statics[f.Name] = e.newFunction(f, nil)
	}
	return en
}

func (e *enum) String() string        { return e.row.Name }
func (e *enum) Type() string          { return "enum" }
func (e *enum) Freeze()               {}
func (e *enum) Truth() starlark.Bool  { return true }
func (e *enum) Hash() (uint32, error) { return starlark.String(e.row.Name).Hash() }
func (e *enum) AttrNames() []string   { return e.statics.Keys() }

func (e *enum) Attr(name string) (starlark.Value, error) {
	if v, ok := e.statics[name]; ok {
		return v, nil
	}
	return nil, fmt.Errorf("%s has no member %s%s", e, name, oneOf(name, e.AttrNames()))
}

// named returns the member that text most likely stands for, or nil.
func (e *enum) named(text string) *member {
	if names := e.memberNames(); !slices.Contains(names, text) {
		text = builtins.Suggest(strings.TrimSpace(text), names)
	}
	m, _ := e.statics[text].(*member)
	return m
}

func (m *member) String() string        { return m.name }
func (m *member) Truth() starlark.Bool  { return true }
func (m *member) Hash() (uint32, error) { return starlark.String(m.enum.row.Name + m.name).Hash() }

// CompareSameType is also reached for members of two enums, since they share a Go type.
func (m *member) CompareSameType(op syntax.Token, y starlark.Value, depth int) (bool, error) {
	other := y.(*member)
	if other.enum != m.enum {
		return false, m.enum.mismatch(other)
	}
	return starlark.CompareDepth(op, starlark.MakeInt(m.ordinal), starlark.MakeInt(other.ordinal), depth)
}

func (m *member) Binary(op syntax.Token, y starlark.Value, _ starlark.Side) (starlark.Value, error) {
	if _, text := y.(starlark.String); text && op == syntax.PLUS {
		return nil, fmt.Errorf("cannot add a %s to text; write its .name", m.enum)
	}
	return nil, nil
}

// mismatch returns the error of comparing one of e's members with v, or nil if
// that is a fair question.
func (e *enum) mismatch(v starlark.Value) error {
	switch v := v.(type) {
	case *member:
		if v.enum != e {
			return fmt.Errorf("cannot compare a %s with %s, which is a %s; %s", e, v, v.enum, e.listMembers())
		}
	case starlark.String:
		if m := e.named(string(v)); m != nil {
			return fmt.Errorf("cannot compare a %s with the text %.60s; write %s without quotes, or compare its .name", e, v.String(), m)
		}
		return fmt.Errorf("cannot compare a %s with the text %.60s; compare its .name, or %s", e, v.String(), e.listMembers())
	case starlark.Int, starlark.Float:
		return fmt.Errorf("cannot compare a %s with the number %.60s; compare its .code or .ordinal, or %s", e, v.String(), e.listMembers())
	case *record:
		for _, f := range v.kind.row.Fields {
			if f.Type == e.row.Go {
				return fmt.Errorf("cannot compare a %s with a %s; compare its .%s", e, v.Type(), f.Name)
			}
		}
		return fmt.Errorf("cannot compare a %s with a %s; %s", e, v.Type(), e.listMembers())
	case *starlark.List, starlark.Tuple, *starlark.Set, *recordList:
		return fmt.Errorf("cannot compare a %s with a %s; write in to look through it", e, v.Type())
	case starlark.Bool, starlark.Bytes, *enum:
		return fmt.Errorf("cannot compare a %s with %.60s; %s", e, v.String(), e.listMembers())
	}
	return nil
}

func (e *enum) memberNames() []string {
	names := make([]string, len(e.members))
	for i, m := range e.members {
		names[i] = m.name
	}
	return names
}

func (e *enum) listMembers() string { return "write one of " + strings.Join(e.memberNames(), ", ") }
