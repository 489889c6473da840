package jsonl

import (
	"reflect"
	"strings"
	"sync"

	"github.com/triage/triage/native"
)

// A key is what a field's struct tag says.
type key struct {
	name string
	// always says that the key is written even for an empty value.
	always bool
}

func keyOf(field reflect.StructField) key {
	name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
	return key{name, options == ""}
}

// structKeys holds the keys of a struct's fields in order, and each one's place by name.
type structKeys struct {
	list  []key
	index map[string]int
}

// keysOfStructs covers each struct in a dump.
var keysOfStructs = sync.OnceValue(func() map[reflect.Type]structKeys {
	structs := map[reflect.Type]structKeys{}
	var add func(reflect.Type)
	add = func(t reflect.Type) {
		switch t.Kind() {
		case reflect.Slice:
			add(t.Elem())
		case reflect.Struct:
			keys := structKeys{index: map[string]int{}}
			for field := range t.Fields() {
				keys.index[keyOf(field).name] = len(keys.list)
				keys.list = append(keys.list, keyOf(field))
				add(field.Type)
			}
			structs[t] = keys
		}
	}
	add(reflect.TypeFor[native.Dump]())
	return structs
})
