package cond

import (
	"reflect"

	"github.com/triage/triage/builtins"
)

type kind uint8

const (
	// invalid is the type of a part whose mistake has been reported.
	invalid kind = iota
	nilKind
	boolKind
	intKind
	floatKind
	textKind
	bytesKind
	enumKind
	recordKind
	listKind
	mapKind
)

// A typ is the static type of a value.
type typ struct {
	kind     kind
	nullable bool
	def      *builtins.Type // of an enum or record
	elem     *typ           // of a list or map
	key      *typ           // of a map
	// from is the field that a text was read from, which may limit its values.
	from *field
}

var (
	boolType  = typ{kind: boolKind}
	intType   = typ{kind: intKind}
	floatType = typ{kind: floatKind}
	textType  = typ{kind: textKind}
)

func listOf(elem typ) typ { return typ{kind: listKind, elem: &elem} }

func (t typ) orNil() typ {
	t.nullable = true
	return t
}

func (t typ) present() typ {
	t.nullable = false
	return t
}

func (t typ) isNumber() bool { return t.kind == intKind || t.kind == floatKind }

func (t typ) isOrdered() bool { return t.isNumber() || t.kind == textKind || t.kind == enumKind }

func (t typ) isScalar() bool { return t.isOrdered() || t.kind == boolKind }

// isComparable reports whether == is defined for the type.
func (t typ) isComparable() bool {
	return t.isScalar() || t.kind == nilKind || t.kind == bytesKind || t.kind == listKind && t.elem.isComparable()
}

func (t typ) String() string {
	switch t.kind {
	case enumKind, recordKind:
		return t.def.Name
	case listKind:
		if t.elem.kind == nilKind {
			return "list"
		}
		return "list of " + t.elem.String()
	case mapKind:
		return "map of " + t.elem.String()
	}
	return [...]string{"invalid", "nil", "bool", "int", "float", "text", "bytes"}[t.kind]
}

// unify returns the type that holds the values of both a and b.
func unify(a, b typ) (typ, bool) {
	// The items of an empty list are of nilKind too, but not nullable.
	if b.kind == nilKind {
		a, b = b, a
	}
	b.nullable = a.nullable || b.nullable
	switch {
	case a.kind == nilKind:
		return b, true
	case a.isNumber() && b.isNumber():
		b.kind = max(a.kind, b.kind)
		return b, true
	case a.kind != b.kind || a.def != b.def || a.kind == mapKind && (a.key.kind != b.key.kind || a.key.def != b.key.def):
		return typ{}, false
	case a.elem != nil:
		elem, ok := unify(*a.elem, *b.elem)
		b.elem = &elem
		return b, ok
	case a.from != b.from:
		b.from = nil
	}
	return b, true
}

// fits reports whether a value of type t may be passed where want is declared.
func (t typ) fits(want typ) bool {
	switch {
	case t.kind == intKind && want.kind == floatKind:
		return true
	case t.kind != want.kind || t.def != want.def:
		return false
	case t.kind == mapKind:
		return t.key.kind == textKind && t.elem.kind == textKind && !t.elem.nullable
	case t.kind == listKind:
		return t.elem.kind == nilKind || t.elem.fits(*want.elem)
	}
	return true
}

// typeOf returns the static type of one of the table's Go types.
func typeOf(lib *builtins.Library, goType reflect.Type) typ {
	if def := lib.TypeOf(goType); def != nil {
		if def.Members != nil {
			return typ{kind: enumKind, def: def}
		}
		return typ{kind: recordKind, def: def}
	}
	switch goType.Kind() {
	case reflect.Bool:
		return boolType
	case reflect.Int:
		return intType
	case reflect.Float64:
		return floatType
	case reflect.Map:
		return typ{kind: mapKind, key: &textType, elem: &textType}
	case reflect.Slice:
		if goType == reflect.TypeFor[[]byte]() {
			return typ{kind: bytesKind}
		}
		return listOf(typeOf(lib, goType.Elem()))
	}
	return textType
}

// hasEnum reports whether values of the type need converting at the table's border.
func (t typ) hasEnum() bool { return t.kind == enumKind || t.kind == listKind && t.elem.hasEnum() }

// fromGo turns a value of the table into a condition's: members become ordinals.
func (t typ) fromGo(v any) any {
	switch {
	case t.kind == enumKind:
		for ordinal, member := range t.def.Members {
			if member.Value == v {
				return ordinal
			}
		}
		return -1
	case t.hasEnum():
		return mapItems(v, t.elem.fromGo)
	}
	return v
}

// toGo is the reverse of fromGo.
func (t typ) toGo(v any) any {
	switch {
	case v == nil:
		return nil
	case t.kind == enumKind:
		return t.def.Members[v.(int)].Value
	case t.hasEnum():
		return mapItems(v, t.elem.toGo)
	}
	return v
}

// items returns a list's items, with records by pointer. It may return list itself.
func items(list any) []any {
	if all, ok := list.([]any); ok || list == nil {
		return all
	}
	v := reflect.ValueOf(list)
	all := make([]any, v.Len())
	for i := range all {
		item := v.Index(i)
		if item.Kind() == reflect.Struct {
			item = item.Addr()
		}
		all[i] = item.Interface()
	}
	return all
}

func mapItems(list any, convert func(any) any) []any {
	all := items(list)
	converted := make([]any, len(all))
	for i, item := range all {
		converted[i] = convert(item)
	}
	return converted
}

func zeroOf(def *builtins.Type) any { return reflect.Zero(def.Go).Interface() }
