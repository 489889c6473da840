package jsonl

import (
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/triage/triage/native"
)

// Append appends the dump as one line of JSON, without the newline.
//
// The model's struct tags say what is written, here as in reports and shards.
// Package json would follow them too, but takes four times as long once it must
// tell a pc of 0 from none.
func Append(dst []byte, d *native.Dump) []byte {
	current := *d
	current.Schema = native.SchemaVersion
	return appendValue(dst, reflect.ValueOf(&current).Elem())
}

func appendValue(b []byte, v reflect.Value) []byte {
	switch v.Kind() {
	case reflect.String:
		return appendText(b, v.String())
	case reflect.Int, reflect.Int64:
		return strconv.AppendInt(b, v.Int(), 10)
	case reflect.Float64:
		return strconv.AppendFloat(b, v.Float(), 'f', -1, 64)
	case reflect.Bool:
		return strconv.AppendBool(b, v.Bool())
	case reflect.Struct:
		return appendObject(b, v)
	case reflect.Slice:
		b = append(b, '[')
		for i := range v.Len() {
			b = appendValue(appendComma(b), v.Index(i))
		}
		return append(b, ']')
	case reflect.Map:
		b = append(b, '{')
		texts := v.Interface().(map[string]string)
		for _, key := range slices.Sorted(maps.Keys(texts)) {
			b = appendText(append(appendText(appendComma(b), key), ':'), texts[key])
		}
		return append(b, '}')
	}
	return appendText(b, v.Addr().Interface().(fmt.Stringer).String())
}

func appendObject(b []byte, v reflect.Value) []byte {
	hasPC := false
	if f, isFrame := v.Addr().Interface().(*native.Frame); isFrame {
		v, hasPC = reflect.ValueOf(asDecoded(f)).Elem(), f.HasPC
	}
	b = append(b, '{')
	for i, key := range keysOfStructs()[v.Type()].list {
		if field := v.Field(i); key.name != "-" && (key.always || !isEmpty(field) || hasPC && key.name == "pc") {
			b = append(append(append(appendComma(b), '"'), key.name...), '"', ':')
			b = appendValue(b, field)
		}
	}
	return append(b, '}')
}

// asDecoded returns f as decoding would leave it, so that reading the output changes nothing.
func asDecoded(f *native.Frame) *native.Frame {
	if f.Method == "" || f.Function == "" || f.Line < 0 || f.Repeat < 0 || f.Repeat > maxRepeat {
		f = new(*f)
		f.CompleteName()
		f.Line, f.Repeat = max(f.Line, 0), min(max(f.Repeat, 0), maxRepeat)
	}
	return f
}

// isEmpty also holds for a number that JSON cannot write.
func isEmpty(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.String, reflect.Slice, reflect.Map:
		return v.Len() == 0
	case reflect.Float64:
		return v.Float() == 0 || math.IsNaN(v.Float()) || math.IsInf(v.Float(), 0)
	case reflect.Struct:
		for i := range v.NumField() {
			if !isEmpty(v.Field(i)) {
				return false
			}
		}
		return true
	}
	return v.IsZero()
}

func appendComma(b []byte) []byte {
	if last := b[len(b)-1]; last == '{' || last == '[' {
		return b
	}
	return append(b, ',')
}

func appendText(b []byte, s string) []byte {
	// Invalid UTF-8 is the only error, and is written as U+FFFD.
	b, _ = jsontext.AppendQuote(b, s)
	return b
}
