// Package builtins is the vocabulary of rules and scripts: every field, enum
// and function, each declared once and bound to both languages.
//
// An embedder needs only [Func], to declare a function of its own for the
// engine's options, and [Pattern] if that function takes one.
//
// [Standard] returns the table, and [Library.With] adds functions to it. The
// rest of the package is read access to the table, for the packages that bind it
// to a language and that generate the reference from it.
//
// The rows are in records.go, enums.go and functions.go. values.go says what text
// a field can hold, and func.go and prepare.go check and call a function. The
// other files implement the functions, one subject each.
//
// # Values
//
// A row's types are Go types. A value is one of:
//
//   - bool, int, float64, string or []byte;
//   - a member of one of the two enums of package native;
//   - a record, never nil: *native.Dump, *native.Walk, *native.Frame,
//     *native.Exception, *native.Cause, *native.LogRecord, *native.TestCase,
//     *native.MemorySizes or *native.LineTable;
//   - a slice of any of these. A slice holds records by value, as in
//     []native.Frame;
//   - map[string]string.
//
// A parameter may also be a [*Pattern] or a *regexp.Regexp, which both
// languages pass as text: see [Param].
package builtins

import (
	"errors"
	"fmt"
	"go/token"
	"maps"
	"reflect"
	"slices"
)

// A Library is a table of types and functions. It and its rows never change
// once made, so they are safe for concurrent use.
type Library struct {
	types  []*Type
	funcs  []*Func
	params map[string]string
}

// A Type is a record, such as a frame, or an enum.
type Type struct {
	Name, Doc string
	// Go is a pointer type for a record, and the named integer type for an enum.
	Go     reflect.Type
	Fields []*Field
	// Methods are called on a value, which is their first parameter.
	Methods []*Func
	// Members is set for an enum, in declaration order.
	Members []Member
	// Funcs are called on an enum's name, as in StackWalkResult.values().
	Funcs []*Func
}

// A Member is one value of an enum. Its index in [Type.Members] is its ordinal.
type Member struct {
	Name, Doc string
	// Value has the enum's Go type.
	Value any
}

// A Field is a named part of a record or of an enum's member.
type Field struct {
	Name, Doc string
	// ScriptName is Name, unless that is a reserved word in Starlark.
	ScriptName string
	Type       reflect.Type
	// Get is a func(R) T, for the owner's Go type R and the field's type T, such
	// as func(*native.Frame) string. It is nil for a walk's "dump" alone: a walk
	// does not point to its dump, so the binder supplies it.
	Get any
	// Values lists all that a closed text field can hold, besides "".
	Values []string
	// Form is set for some of the other text fields.
	Form    Form
	Example Example
}

// An Example shows a row in use, as a true condition in each language.
type Example struct {
	Rule, Script string
}

// Standard returns triage's own library.
func Standard() *Library {
	l := &Library{types: append(records(), enums()...)}
	for _, t := range l.types {
		for _, f := range slices.Concat(t.Methods, t.Funcs) {
			l.mustBind(f)
		}
	}
	l.funcs = functions()
	for _, f := range l.funcs {
		l.mustBind(f)
	}
	return l
}

func (l *Library) mustBind(f *Func) {
	if err := l.bind(f); err != nil {
		panic(fmt.Sprintf("builtin %s: %v", f.Name, err))
	}
}

// With returns a library that has fns as well. It reports every function whose
// name is taken or whose signature uses a type that the languages lack.
func (l *Library) With(fns ...Func) (*Library, error) {
	wider := &Library{types: l.types, funcs: slices.Clone(l.funcs), params: l.params}
	var errs []error
	for _, f := range fns {
		err := wider.checkName(f.Name)
		if err == nil {
			err = wider.bind(&f)
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("builtin %q: %w", f.Name, err))
			continue
		}
		f.added = true
		wider.funcs = append(slices.DeleteFunc(wider.funcs, func(old *Func) bool { return old.Name == f.Name }), &f)
	}
	if len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	return wider, nil
}

// WithParams returns a library in which the name "params" has these values.
func (l *Library) WithParams(params map[string]string) *Library {
	return &Library{types: l.types, funcs: l.funcs, params: maps.Clone(params)}
}

// Params returns the values of "params".
func (l *Library) Params() map[string]string { return maps.Clone(l.params) }

func (l *Library) checkName(name string) error {
	if !token.IsIdentifier(name) && !token.IsKeyword(name) {
		return errors.New("a name is letters, digits and underscores, and does not start with a digit")
	}
	if f := l.Func(name); f != nil && f.added || l.Reserves(name) {
		return errors.New("the name is taken in rules or in scripts; choose another")
	}
	return nil
}

// Types returns the records and then the enums.
func (l *Library) Types() []*Type { return slices.Clone(l.types) }

// Type returns the type of that name, such as "walk" or "StackWalkResult", or nil.
func (l *Library) Type(name string) *Type {
	return find(l.types, func(t *Type) bool { return t.Name == name })
}

// TypeOf returns the record or enum that a Go type stands for, or nil. It takes
// a record by pointer or by value.
func (l *Library) TypeOf(goType reflect.Type) *Type {
	return find(l.types, func(t *Type) bool {
		return t.Go == goType || t.Go.Kind() == reflect.Pointer && t.Go.Elem() == goType
	})
}

// Funcs returns the functions that are called by a bare name.
func (l *Library) Funcs() []*Func { return slices.Clone(l.funcs) }

// Func returns the function of that name, or nil.
func (l *Library) Func(name string) *Func {
	return find(l.funcs, func(f *Func) bool { return f.Name == name })
}

// Field returns the field with that Name or ScriptName, or nil.
func (t *Type) Field(name string) *Field {
	return find(t.Fields, func(f *Field) bool { return f.Name == name || f.ScriptName == name })
}

// Describe names a Go type as the reference and error messages do, such as
// "text" or "list of frame". It returns "" for a type that the languages lack.
func (l *Library) Describe(goType reflect.Type) string {
	if t := l.TypeOf(goType); t != nil {
		return t.Name
	}
	if name := basicName(goType); name != "" {
		return name
	}
	if goType.Kind() == reflect.Slice && goType.Name() == "" && goType.Elem().Kind() != reflect.Pointer {
		if element := l.Describe(goType.Elem()); element != "" {
			return "list of " + element
		}
	}
	return ""
}

func find[T any](rows []*T, wanted func(*T) bool) *T {
	if i := slices.IndexFunc(rows, wanted); i >= 0 {
		return rows[i]
	}
	return nil
}
