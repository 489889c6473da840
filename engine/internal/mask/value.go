package mask

import (
	"reflect"
	"strings"
	"sync"

	"github.com/triage/triage/native"
)

// Value returns v with all the text in it masked, however deep, so that a new field
// cannot be forgotten. It copies what it changes, and leaves v as it was.
func Value[T any](m *Masker, v T) T {
	if m == nil {
		return v
	}
	if masked, changed := m.value(reflect.ValueOf(&v).Elem()); changed {
		return masked.Interface().(T)
	}
	return v
}

// identifiers names the fields that say which thing or where, and that programs
// match on. A pattern of the users' for long numbers must not break a fingerprint.
var identifiers = map[string]bool{
	"Source": true, "Also": true, "Fingerprint": true, "Similar": true, "Rule": true, "ID": true, "BlockedByID": true,
	"Time": true, "Owner": true, "Note": true, "FirstUnread": true, "FirstSeen": true, "LastSeen": true, "Day": true, "Releases": true,
	// A merge joins one process's reports by these.
	"DumpFiles": true, "Crashed": true, "OldestThread": true,
	// A variant is made from masked text.
	"Variant": true,
}

var (
	stringType = reflect.TypeFor[string]()
	framesType = reflect.TypeFor[[]native.Frame]()
)

func (m *Masker) value(v reflect.Value) (masked reflect.Value, changed bool) {
	switch v.Kind() {
	case reflect.String:
		if text := m.Text(v.String()); text != v.String() {
			return reflect.ValueOf(text), true
		}
	case reflect.Pointer:
		if v.IsNil() {
			break
		}
		if target, changed := m.value(v.Elem()); changed {
			masked = reflect.New(target.Type())
			masked.Elem().Set(target)
		}
	case reflect.Struct:
		masked = m.structure(v)
	case reflect.Slice:
		// Frames are most of a dump, and their names hold no built-in kind of secret.
		if v.Len() > 0 && hasText(v.Type()) && (v.Type() != framesType || m.own != nil) {
			masked = m.slice(v)
		}
	case reflect.Map:
		if v.Len() > 0 && v.Type() == reflect.TypeFor[map[string]string]() {
			masked = m.pairs(v.Interface().(map[string]string))
		}
	}
	return masked, masked.IsValid()
}

func (m *Masker) structure(v reflect.Value) (masked reflect.Value) {
	for _, i := range textFields(v.Type()) {
		if field, changed := m.value(v.Field(i)); changed {
			if !masked.IsValid() {
				masked = reflect.New(v.Type()).Elem()
				masked.Set(v)
			}
			masked.Field(i).Set(field)
		}
	}
	return masked
}

func (m *Masker) slice(v reflect.Value) (masked reflect.Value) {
	for i := range v.Len() {
		if item, changed := m.value(v.Index(i)); changed {
			if !masked.IsValid() {
				masked = reflect.MakeSlice(v.Type(), v.Len(), v.Len())
				reflect.Copy(masked, v)
			}
			masked.Index(i).Set(item)
		}
	}
	return masked
}

// pairs also hides a value whose key names a secret, as a log record's "password" does.
func (m *Masker) pairs(pairs map[string]string) reflect.Value {
	masked, changed := make(map[string]string, len(pairs)), false
	for key, value := range pairs {
		masked[key] = m.Text(value)
		if pair := key + "=" + value; Text(pair) != key+"="+Text(value) && strings.TrimSpace(value) != "" {
			masked[key] = hidden
		}
		changed = changed || masked[key] != value
	}
	if !changed {
		return reflect.Value{}
	}
	return reflect.ValueOf(masked)
}

// hasText is false for a named string type, which is an enum.
func hasText(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice:
		return hasText(t.Elem())
	case reflect.Struct, reflect.Map:
		return true
	}
	return t == stringType
}

var fieldsByType sync.Map

func textFields(t reflect.Type) []int {
	if known, ok := fieldsByType.Load(t); ok {
		return known.([]int)
	}
	var indexes []int
	for field := range t.Fields() {
		if field.IsExported() && !identifiers[field.Name] && hasText(field.Type) {
			indexes = append(indexes, field.Index[0])
		}
	}
	fieldsByType.Store(t, indexes)
	return indexes
}
