package script

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"go.starlark.net/starlark"

	"github.com/triage/triage/builtins"
	"github.com/triage/triage/native"
)

// An env is a library bound to Starlark.
type env struct {
	Host
	// kinds is by a record's pointer type, or an enum's type.
	kinds   map[reflect.Type]*kind
	enums   map[reflect.Type]*enum
	members map[any]*member
	// names is what every script can use.
	names starlark.StringDict
}

func newEnv(h Host) *env {
	lib := h.Lib
	e := &env{
		Host:    h,
		kinds:   map[reflect.Type]*kind{},
		enums:   map[reflect.Type]*enum{},
		members: map[any]*member{},
		names:   guards(),
	}
	for _, row := range append(lib.Types(), Types()...) {
		k := &kind{env: e, row: row}
		e.kinds[row.Go] = k
		if row.Members != nil {
			en := e.newEnum(k)
			e.enums[row.Go], e.names[row.Name] = en, en
			for _, m := range en.members {
				e.names[m.name] = m
			}
		}
	}
	for _, k := range e.kinds {
		k.bindFields()
	}
	e.addStandardLibrary()
	// An embedder's function may be older than the name in the standard library, and so wins.
	for _, f := range lib.Funcs() {
		e.names[f.Name] = e.newFunction(f, nil)
	}
	return e
}

func kindOf[R any](e *env) *kind { return e.kinds[reflect.TypeFor[*R]()] }

// wrap converts a value of one of the library's types, which is part of d.
func (e *env) wrap(value any, d *native.Dump) starlark.Value {
	switch value := value.(type) {
	case bool:
		return starlark.Bool(value)
	case int:
		return starlark.MakeInt(value)
	case float64:
		return starlark.Float(value)
	case string:
		return starlark.String(value)
	case []byte:
		return starlark.Bytes(value)
	case map[string]string:
		dict := starlark.NewDict(len(value))
		for _, key := range slices.Sorted(maps.Keys(value)) {
			_ = dict.SetKey(starlark.String(key), starlark.String(value[key])) // text is always a valid key
		}
		dict.Freeze()
		return dict
	}
	v := reflect.ValueOf(value)
	switch v.Kind() {
	case reflect.Pointer:
		return e.kinds[v.Type()].wrap(value, d)
	case reflect.Slice:
		return e.wrapSlice(v, d)
	}
	if m := e.members[value]; m != nil {
		return m
	}
	// Only an embedder's dump can hold a number that is no member. Comparing its name then fails aloud.
	return starlark.String(fmt.Sprint(value))
}

func (e *env) wrapSlice(slice reflect.Value, d *native.Dump) starlark.Value {
	element := slice.Type().Elem()
	if element.Kind() == reflect.Struct {
		return &recordList{e.kinds[reflect.PointerTo(element)], slice, d}
	}
	items := make([]starlark.Value, slice.Len())
	for i := range items {
		items[i] = e.wrap(slice.Index(i).Interface(), d)
	}
	list := starlark.NewList(items)
	list.Freeze()
	return list
}

// maxArgumentDepth ends the conversion of a list that contains itself.
const maxArgumentDepth = 4

// unwrap converts an argument for [builtins.Func.Call], and notes in d the dump that it is part of.
func unwrap(v starlark.Value, d **native.Dump, depth int) (any, bool) {
	switch v := v.(type) {
	case starlark.Bool:
		return bool(v), true
	case starlark.Int:
		var n int
		err := starlark.AsInt(v, &n)
		return n, err == nil
	case starlark.Float:
		return float64(v), true
	case starlark.String:
		return string(v), true
	case starlark.Bytes:
		return []byte(v), true
	case *member:
		return v.value, true
	case *record:
		if *d == nil {
			*d = v.dump
		}
		return v.value, true
	case *recordList:
		if *d == nil {
			*d = v.dump
		}
		return v.slice.Interface(), true
	case *starlark.Dict:
		texts := make(map[string]string, v.Len())
		for key, value := range v.Entries() {
			k, keyIsText := key.(starlark.String)
			text, isText := value.(starlark.String)
			if !keyIsText || !isText {
				return nil, false
			}
			texts[string(k)] = string(text)
		}
		return texts, true
	case starlark.Indexable:
		items := make([]any, v.Len())
		for i := range items {
			var ok bool
			if depth < maxArgumentDepth {
				items[i], ok = unwrap(v.Index(i), d, depth+1)
			}
			if !ok {
				return nil, false
			}
		}
		return items, true
	}
	return nil, false
}

// A function is a function of the library, or a method with its receiver.
type function struct {
	env      *env
	row      *builtins.Func
	params   []builtins.Param
	receiver *record
}

func (e *env) newFunction(row *builtins.Func, receiver *record) *function {
	return &function{env: e, row: row, params: row.Params(), receiver: receiver}
}

func (f *function) Name() string          { return f.row.Name }
func (f *function) String() string        { return "<built-in function " + f.Name() + ">" }
func (f *function) Type() string          { return "builtin" }
func (f *function) Freeze()               {}
func (f *function) Truth() starlark.Bool  { return true }
func (f *function) Hash() (uint32, error) { return starlark.String(f.Name()).Hash() }

func (f *function) CallInternal(thread *starlark.Thread, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	if f.receiver != nil {
		args = append(starlark.Tuple{f.receiver}, args...)
	}
	if len(kwargs) > 0 {
		named, pairs := make(starlark.Tuple, f.required()), []any{}
		for i := range named {
			pairs = append(pairs, f.params[i].Name, &named[i])
		}
		if err := starlark.UnpackArgs(f.Name(), args, kwargs, pairs...); err != nil {
			return nil, err
		}
		args = named
	}
	if err := f.checkCount(len(args)); err != nil {
		return nil, err
	}
	var d *native.Dump
	values := make([]any, len(args))
	for i, arg := range args {
		var ok bool
		if values[i], ok = unwrap(arg, &d, 0); !ok {
			return nil, f.wrongType(i, arg.Type())
		}
	}
	result, err := f.row.Call(values...)
	if err != nil {
		return nil, err
	}
	switch result := result.(type) {
	case []string:
		if result == nil && f.row.Name == "regexp_groups" {
			return noMatch, nil
		}
	case string:
		if f.row.Name == "regexp_replace" {
			return sized(thread, starlark.String(result))
		}
	}
	return f.env.wrap(result, d), nil
}

func (f *function) required() int {
	if f.row.Variadic() {
		return len(f.params) - 1
	}
	return len(f.params)
}

func (f *function) param(i int) builtins.Param { return f.params[min(i, len(f.params)-1)] }

func (f *function) checkCount(n int) error {
	if want := f.required(); n < want || n > want && !f.row.Variadic() {
		return fmt.Errorf("%s: wrong number of arguments; write %s", f.Name(), Signature(f.env.Lib, f.row, f.receiver != nil))
	}
	return nil
}

func (f *function) wrongType(i int, got string) error {
	p := f.param(i)
	return fmt.Errorf("%s: for %s, got %s, want %s", f.Name(), p.Name, got, f.env.Lib.Describe(p.Type))
}

// Signature shows how a function is called. A method's receiver is left out.
func Signature(lib *builtins.Library, f *builtins.Func, method bool) string {
	params := f.Params()
	if method {
		params = params[1:]
	}
	text := f.Name + "("
	for i, p := range params {
		if i > 0 {
			text += ", "
		}
		text += p.Name
		if i == len(params)-1 && f.Variadic() {
			text += "..."
		}
		if typeName := lib.Describe(p.Type); typeName != p.Name {
			text += ": " + typeName
		}
	}
	return text + ")"
}
