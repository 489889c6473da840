package script

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/triage/triage/builtins"
	"github.com/triage/triage/engine/internal/snapshot"
	"github.com/triage/triage/native"
)

// A kind is a type of the library, bound to Starlark.
type kind struct {
	env     *env
	row     *builtins.Type
	getters map[string]getter
	// settable has the place in the Go struct of each field that a constructor takes.
	settable func() map[*builtins.Field][]int
}

type getter func(*record) starlark.Value

// A record shows a Go value to a script. Fields are converted as they are read.
type record struct {
	kind  *kind
	value any
	// dump is the dump that the value is part of, if that is known.
	dump *native.Dump
	// built is the size of a record that the script made, in bytes.
	built int
}

func (k *kind) wrap(value any, d *native.Dump) *record {
	switch value := value.(type) {
	case *native.Dump:
		d = value
	case *snapshot.Streak:
		d = &native.Dump{Source: value.Source, Line: value.Line, Walks: []native.Walk{value.Walk}}
	case *snapshot.Unmoved:
		d = &native.Dump{Source: value.Source, Line: value.Line, Walks: []native.Walk{value.Walk}}
	}
	return &record{kind: k, value: value, dump: d}
}

func (k *kind) names() []string {
	var names []string
	for _, f := range k.row.Fields {
		names = append(names, f.ScriptName)
	}
	for _, m := range k.row.Methods {
		names = append(names, m.Name)
	}
	return names
}

func (k *kind) bindFields() {
	k.settable = sync.OnceValue(k.findSettable)
	k.getters = make(map[string]getter, len(k.row.Fields))
	for _, f := range k.row.Fields {
		get := k.env.newGetter(f)
		k.getters[f.Name], k.getters[f.ScriptName] = get, get
	}
	for _, m := range k.row.Methods {
		k.getters[m.Name] = func(r *record) starlark.Value { return k.env.newFunction(m, r) }
	}
}

func (e *env) newGetter(f *builtins.Field) getter {
	if f.Get == nil {
		return func(r *record) starlark.Value {
			if r.dump == nil {
				return e.wrap(&native.Dump{Walks: []native.Walk{*r.value.(*native.Walk)}}, nil)
			}
			return e.wrap(r.dump, nil)
		}
	}
	for _, typed := range [...]func(*env, any) getter{typedGetter[*native.Frame], typedGetter[*native.Walk], typedGetter[*native.Dump]} {
		if get := typed(e, f.Get); get != nil {
			return get
		}
	}
	get := reflect.ValueOf(f.Get)
	return func(r *record) starlark.Value {
		return e.wrap(get.Call([]reflect.Value{reflect.ValueOf(r.value)})[0].Interface(), r.dump)
	}
}

// typedGetter reads the fields that hot loops use without reflection. It returns nil for the rest.
func typedGetter[R any](e *env, get any) getter {
	switch get := get.(type) {
	case func(R) string:
		return func(r *record) starlark.Value { return starlark.String(get(r.value.(R))) }
	case func(R) int:
		return func(r *record) starlark.Value { return starlark.MakeInt(get(r.value.(R))) }
	case func(R) bool:
		return func(r *record) starlark.Value { return starlark.Bool(get(r.value.(R))) }
	case func(R) native.StackWalkResult:
		return memberGetter(e, get)
	case func(R) native.CLRDataDetailedFrameType:
		return memberGetter(e, get)
	case func(R) *native.Frame:
		return func(r *record) starlark.Value { return e.wrap(get(r.value.(R)), r.dump) }
	case func(R) []native.Frame:
		return func(r *record) starlark.Value { return e.wrap(get(r.value.(R)), r.dump) }
	}
	return nil
}

func memberGetter[R any, E ~uint8](e *env, get func(R) E) getter {
	var byCode []starlark.Value
	for value, m := range e.members {
		if code, ok := value.(E); ok {
			byCode = append(byCode, make([]starlark.Value, max(0, int(code)+1-len(byCode)))...)
			byCode[code] = m
		}
	}
	return func(r *record) starlark.Value {
		code := get(r.value.(R))
		if int(code) < len(byCode) && byCode[code] != nil {
			return byCode[code]
		}
		return e.wrap(code, nil)
	}
}

func (r *record) Type() string        { return r.kind.row.Name }
func (r *record) Freeze()             {}
func (r *record) AttrNames() []string { return r.kind.names() }

// Truth is false for an empty record, which stands in for one that is missing.
func (r *record) Truth() starlark.Bool {
	return starlark.Bool(!reflect.ValueOf(r.value).Elem().IsZero())
}

func (r *record) Attr(name string) (starlark.Value, error) {
	if get, ok := r.kind.getters[name]; ok {
		return get(r), nil
	}
	return nil, r.kind.noField(name)
}

func (k *kind) noField(name string) error {
	for _, f := range k.row.Fields {
		if inner := k.env.kinds[f.Type]; inner != nil && (f.Name == "dump" || f.Name == "focus" || f.Name == "top") && inner.getters[name] != nil {
			return fmt.Errorf("a %s has no field %s, but a %s has; did you mean .%s.%s?", k.row.Name, name, inner.row.Name, f.Name, name)
		}
	}
	return fmt.Errorf("a %s has no field %s%s", k.row.Name, name, oneOf(name, k.names()))
}

func (r *record) Hash() (uint32, error) {
	var hash uint32
	for _, f := range r.kind.row.Fields {
		if kind := f.Type.Kind(); kind == reflect.String || kind == reflect.Int {
			part, _ := r.kind.getters[f.Name](r).Hash() // text and numbers always have one
			hash = hash*31 + part
		}
	}
	return hash, nil
}

func (r *record) CompareSameType(op syntax.Token, y starlark.Value, _ int) (bool, error) {
	if op != syntax.EQL && op != syntax.NEQ {
		return false, fmt.Errorf("a %s has no order; compare one of its fields", r.Type())
	}
	other, ok := y.(*record)
	return (ok && reflect.DeepEqual(r.value, other.value)) == (op == syntax.EQL), nil
}

// own lists the fields that are not views of others, such as a walk's top or dump.
func (r *record) own() []*builtins.Field {
	return slices.DeleteFunc(slices.Clone(r.kind.row.Fields), func(f *builtins.Field) bool {
		return slices.Contains([]string{"dump", "focus", "top", "root_cause"}, f.Name)
	})
}

// String shows the fields that are set, and only the length of a list of records.
func (r *record) String() string {
	var parts []string
	for _, f := range r.own() {
		switch v := r.kind.getters[f.Name](r); {
		case !bool(v.Truth()):
		case v.Type() == recordListType:
			parts = append(parts, fmt.Sprintf("%s = [... %d]", f.ScriptName, starlark.Len(v)))
		default:
			parts = append(parts, f.ScriptName+" = "+v.String())
		}
	}
	return r.Type() + "(" + strings.Join(parts, ", ") + ")"
}

// A recordList shows a Go slice of records as a list that cannot be changed.
type recordList struct {
	kind  *kind
	slice reflect.Value
	dump  *native.Dump
}

const recordListType = "record_list"

func (l *recordList) Type() string          { return recordListType }
func (l *recordList) String() string        { return l.list().String() }
func (l *recordList) Freeze()               {}
func (l *recordList) Truth() starlark.Bool  { return l.Len() > 0 }
func (l *recordList) Hash() (uint32, error) { return 0, fmt.Errorf("unhashable type: %s", l.Type()) }
func (l *recordList) Len() int              { return l.slice.Len() }
func (l *recordList) AttrNames() []string   { return []string{"index"} }

func (l *recordList) Index(i int) starlark.Value {
	return l.kind.wrap(l.slice.Index(i).Addr().Interface(), l.dump)
}

func (l *recordList) Slice(start, end, step int) starlark.Value {
	if step == 1 {
		return &recordList{l.kind, l.slice.Slice(start, end), l.dump}
	}
	var items []starlark.Value
	for i := start; (end-i)*step > 0; i += step {
		items = append(items, l.Index(i))
	}
	return starlark.NewList(items)
}

func (l *recordList) list() *starlark.List {
	items := make([]starlark.Value, l.Len())
	for i := range items {
		items[i] = l.Index(i)
	}
	return starlark.NewList(items)
}

func (l *recordList) Attr(name string) (starlark.Value, error) {
	if name == "index" {
		return l.list().Attr(name)
	}
	return nil, l.kind.noListField(name)
}

func (k *kind) noListField(name string) error {
	if k.getters[name] != nil {
		return fmt.Errorf("a list of %s has no field %s; loop over it, as in [x.%[2]s for x in ...]", k.row.Name, name)
	}
	return fmt.Errorf("a list of %s has no field %s; to change it, copy it with list(...)", k.row.Name, name)
}

func (l *recordList) CompareSameType(op syntax.Token, y starlark.Value, depth int) (bool, error) {
	return starlark.CompareDepth(op, l.list(), plain(y), depth)
}

func (l *recordList) Binary(op syntax.Token, y starlark.Value, side starlark.Side) (starlark.Value, error) {
	if side == starlark.Left {
		return starlark.Binary(op, l.list(), plain(y))
	}
	return starlark.Binary(op, plain(y), l.list())
}

// plain turns a recordList into an ordinary list.
func plain(v starlark.Value) starlark.Value {
	if l, ok := v.(*recordList); ok {
		return l.list()
	}
	return v
}

func (l *recordList) Iterate() starlark.Iterator { return &recordIterator{list: l} }

type recordIterator struct {
	list *recordList
	next int
}

func (it *recordIterator) Next(into *starlark.Value) bool {
	if it.next == it.list.Len() {
		return false
	}
	*into = it.list.Index(it.next)
	it.next++
	return true
}

func (it *recordIterator) Done() {}
