package cond

import (
	"reflect"
	"slices"

	"github.com/triage/triage/builtins"
	"github.com/triage/triage/native"
)

// A field is a row of the table, bound for conditions.
type field struct {
	name string // as in "frame.function"
	typ  typ
	row  *builtins.Field

	// value takes the owner, by pointer or by value. The others take it by
	// pointer and allocate nothing; at most one is set.
	value   func(owner any) any
	text    func(owner any) string
	integer func(owner any) int
	boolean func(owner any) bool
	list    func(owner any) modelList
}

// A modelList is one of the model's lists, held without boxing it.
type modelList struct {
	frames []native.Frame
	walks  []native.Walk
	causes []native.Cause
	texts  []string
}

func (l *modelList) len() int { return len(l.frames) + len(l.walks) + len(l.causes) + len(l.texts) }

// at returns a pointer to an item.
func (l *modelList) at(i int) any {
	switch {
	case l.frames != nil:
		return &l.frames[i]
	case l.walks != nil:
		return &l.walks[i]
	case l.causes != nil:
		return &l.causes[i]
	}
	return &l.texts[i]
}

func (c *Compiler) field(owner *builtins.Type, row *builtins.Field) *field {
	if f := c.fields[row]; f != nil {
		return f
	}
	f := &field{name: owner.Name + "." + row.Name, typ: typeOf(c.lib, row.Type), row: row}
	c.fields[row] = f
	if f.typ.kind == textKind {
		f.typ.from = f
	}
	if !bind[native.Frame](f, row.Get) && !bind[native.Walk](f, row.Get) && !bind[native.Dump](f, row.Get) &&
		!bind[native.Exception](f, row.Get) && !bind[native.Cause](f, row.Get) &&
		!bind[native.LogRecord](f, row.Get) && !bind[native.TestCase](f, row.Get) && !bind[native.MemorySizes](f, row.Get) {
		f.value = reflected(typeOf(c.lib, owner.Go), f.typ, row.Get)
	}
	return f
}

func memberNames(enum *builtins.Type) []string {
	names := make([]string, len(enum.Members))
	for i, member := range enum.Members {
		names[i] = member.Name
	}
	return names
}

// bind fills f's getters if get reads a common type of field from an R.
func bind[R any](f *field, get any) bool {
	switch get := get.(type) {
	case func(*R) string:
		f.value, f.text = boxed(get), func(owner any) string { return get(owner.(*R)) }
	case func(*R) int:
		f.value, f.integer = boxed(get), func(owner any) int { return get(owner.(*R)) }
	case func(*R) bool:
		f.value, f.boolean = boxed(get), func(owner any) bool { return get(owner.(*R)) }
	case func(*R) native.StackWalkResult:
		bindEnum(f, get)
	case func(*R) native.CLRDataDetailedFrameType:
		bindEnum(f, get)
	case func(*R) []native.Frame:
		f.value, f.list = boxed(get), func(owner any) modelList { return modelList{frames: get(owner.(*R))} }
	case func(*R) []native.Walk:
		f.value, f.list = boxed(get), func(owner any) modelList { return modelList{walks: get(owner.(*R))} }
	case func(*R) []native.Cause:
		f.value, f.list = boxed(get), func(owner any) modelList { return modelList{causes: get(owner.(*R))} }
	case func(*R) []string:
		f.value, f.list = boxed(get), func(owner any) modelList { return modelList{texts: get(owner.(*R))} }
	case func(*R) *native.Frame:
		f.value = boxed(get)
	case func(*R) *native.Walk:
		f.value = boxed(get)
	case func(*R) *native.Exception:
		f.value = boxed(get)
	case func(*R) *native.Cause:
		f.value = boxed(get)
	case func(*R) *native.LogRecord:
		f.value = boxed(get)
	case func(*R) *native.TestCase:
		f.value = boxed(get)
	case func(*R) *native.MemorySizes:
		f.value = boxed(get)
	case func(*R) map[string]string:
		f.value = boxed(get)
	case func(*R) float64:
		f.value = boxed(get)
	}
	return f.value != nil
}

func bindEnum[R any, E ~uint8](f *field, get func(*R) E) {
	// A value that is no member gets the ordinal -1.
	var positions [256]uint8
	for ordinal, member := range f.typ.def.Members {
		positions[member.Value.(E)] = uint8(ordinal + 1)
	}
	f.integer = func(owner any) int { return int(positions[get(owner.(*R))]) - 1 }
	f.value = func(owner any) any { return int(positions[get(pointerTo[R](owner))]) - 1 }
}

func boxed[R, T any](get func(*R) T) func(any) any {
	return func(owner any) any { return get(pointerTo[R](owner)) }
}

// pointerTo accepts a copy too, since expr dereferences what passes through it.
func pointerTo[R any](record any) *R {
	if p, ok := record.(*R); ok {
		return p
	}
	return new(record.(R))
}

// addressed is pointerTo for a record of any type.
func addressed(record any) any {
	v := reflect.ValueOf(record)
	if v.Kind() != reflect.Struct {
		return record
	}
	p := reflect.New(v.Type())
	p.Elem().Set(v)
	return p.Interface()
}

func reflected(owner, result typ, get any) func(any) any {
	call := reflect.ValueOf(get).Call
	return func(v any) any {
		return result.fromGo(call([]reflect.Value{reflect.ValueOf(addressed(owner.toGo(v)))})[0].Interface())
	}
}

func (f *field) is(names ...string) bool { return f != nil && slices.Contains(names, f.name) }

// form is that of any text if f is nil.
func (f *field) form() builtins.Form {
	if f == nil {
		return 0
	}
	return f.row.Form
}
