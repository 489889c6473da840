package builtins

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
)

// A Func is a function of both languages.
type Func struct {
	Name, Doc string
	// Args names the parameters, for the reference and for error messages. If it
	// is nil they are numbered.
	Args    []string
	Example Example
	// Go is a plain Go function of the types in the package comment. It may be
	// variadic, and returns one value, or a value and an error. It must be safe
	// for concurrent use, give the same result for the same arguments, and leave
	// them unchanged.
	Go any

	library *Library
	params  []Param
	// added marks an embedder's function.
	added bool
}

// A Param is one parameter of a [Func].
type Param struct {
	Name string
	// Type is what the Go function takes; for a variadic parameter, one element.
	Type reflect.Type
	// Prepare is set where the languages pass text and Type is something else,
	// such as a compiled pattern. It checks the text and returns a value of Type.
	// A binder calls it at load for a constant, so that a mistake is found there
	// and the work is done once. If Type is []byte, bytes may be passed too.
	Prepare func(text string) (any, error)
}

// Params returns the parameters of a function that belongs to a library.
func (f *Func) Params() []Param { return slices.Clone(f.params) }

// Variadic reports whether the last parameter takes any number of arguments.
func (f *Func) Variadic() bool { return reflect.TypeOf(f.Go).IsVariadic() }

// Result returns the type of the function's value.
func (f *Func) Result() reflect.Type { return reflect.TypeOf(f.Go).Out(0) }

// bind checks f's signature and works out its parameters.
func (l *Library) bind(f *Func) error {
	signature := reflect.TypeOf(f.Go)
	if signature == nil || signature.Kind() != reflect.Func || reflect.ValueOf(f.Go).IsNil() {
		return errors.New("its Go field must hold a function")
	}
	if n := signature.NumOut(); n == 0 || n > 2 || n == 2 && signature.Out(1) != reflect.TypeFor[error]() {
		return errors.New("it must return one value, or a value and an error")
	}
	if result := signature.Out(0); !l.isValue(result) {
		return fmt.Errorf("it returns %v; %s", result, allowedTypes)
	}
	if f.Args != nil && len(f.Args) != signature.NumIn() {
		return fmt.Errorf("it has %d parameters, but Args names %d", signature.NumIn(), len(f.Args))
	}
	f.library, f.params = l, make([]Param, signature.NumIn())
	for i := range f.params {
		p := Param{Name: fmt.Sprint("arg", i+1), Type: signature.In(i)}
		if f.Args != nil {
			p.Name = f.Args[i]
		}
		if signature.IsVariadic() && i == len(f.params)-1 {
			p.Type = p.Type.Elem()
		}
		p.Prepare = preparer(p.Type)
		if p.Prepare == nil && !l.isValue(p.Type) {
			return fmt.Errorf("it takes %v; %s", p.Type, allowedTypes)
		}
		f.params[i] = p
	}
	return nil
}

const allowedTypes = "use bool, int, float64, string, []byte, map[string]string, one of native's two enums, " +
	"a pointer to a record such as *native.Frame, or a slice such as []native.Frame"

func (l *Library) isValue(t reflect.Type) bool {
	if t.Kind() == reflect.Struct || preparer(t) != nil && t != reflect.TypeFor[[]byte]() {
		return false
	}
	if t.Kind() == reflect.Slice && preparer(t.Elem()) != nil {
		return false
	}
	return l.Describe(t) != ""
}

func basicName(t reflect.Type) string {
	switch t {
	case reflect.TypeFor[bool]():
		return "bool"
	case reflect.TypeFor[int]():
		return "int"
	case reflect.TypeFor[float64]():
		return "float"
	case reflect.TypeFor[string](), reflect.TypeFor[tableOption]():
		return "text"
	case reflect.TypeFor[[]byte]():
		return "bytes"
	case reflect.TypeFor[map[string]string]():
		return "map of text"
	case reflect.TypeFor[*Pattern]():
		return "pattern"
	case reflect.TypeFor[*regexp.Regexp]():
		return "regexp"
	case reflect.TypeFor[*version]():
		return "version"
	}
	return ""
}

// Call is the general way to call a function that belongs to a library; a hot
// path asserts Go to its type instead. Call prepares text, takes records by
// value or by pointer and lists as any slice, returns an empty record in place
// of nil, and turns a panic into an error. Errors start with the function's name.
func (f *Func) Call(args ...any) (result any, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			result, err = nil, fmt.Errorf("%s: panic: %v", f.Name, cause)
		}
	}()
	fixed, atLeast := len(f.params), ""
	if f.Variadic() {
		fixed, atLeast = fixed-1, "at least "
	}
	if len(args) < fixed || len(args) > fixed && !f.Variadic() {
		return nil, fmt.Errorf("%s: got %d arguments, want %s%d", f.Name, len(args), atLeast, fixed)
	}
	in := make([]reflect.Value, len(args))
	for i, arg := range args {
		p := &f.params[min(i, len(f.params)-1)]
		if text, ok := arg.(string); ok && p.Prepare != nil {
			if arg, err = p.Prepare(text); err != nil {
				return nil, fmt.Errorf("%s: %w", f.Name, err)
			}
		}
		var ok bool
		if in[i], ok = coerce(reflect.ValueOf(arg), p.Type); !ok {
			return nil, fmt.Errorf("%s: for %s, got %s, want %s", f.Name, p.Name, f.library.describeValue(arg), f.library.Describe(p.Type))
		}
	}
	out := reflect.ValueOf(f.Go).Call(in)
	if len(out) == 2 && !out[1].IsNil() {
		return nil, fmt.Errorf("%s: %w", f.Name, out[1].Interface().(error))
	}
	if out[0].Kind() == reflect.Pointer && out[0].IsNil() {
		return reflect.New(out[0].Type().Elem()).Interface(), nil
	}
	return out[0].Interface(), nil
}

func (l *Library) describeValue(v any) string {
	if v == nil {
		return "nothing"
	}
	t := reflect.TypeOf(v)
	if name := l.Describe(t); name != "" {
		return name
	}
	if t.Kind() == reflect.Slice {
		return "a list of something else"
	}
	return t.Kind().String()
}

// coerce converts v to want where that loses nothing.
func coerce(v reflect.Value, want reflect.Type) (reflect.Value, bool) {
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	switch {
	case !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil():
		return v, false
	case v.Type() == want:
		return v, true
	case v.Kind() == reflect.Int && want.Kind() == reflect.Float64:
		return v.Convert(want), true
	case v.Kind() == reflect.Pointer && v.Type().Elem() == want:
		return v.Elem(), true
	case want.Kind() == reflect.Pointer && want.Elem() == v.Type():
		pointer := reflect.New(v.Type())
		pointer.Elem().Set(v)
		return pointer, true
	case v.Kind() == reflect.Slice && want.Kind() == reflect.Slice:
		list := reflect.MakeSlice(want, v.Len(), v.Len())
		for i := range v.Len() {
			element, ok := coerce(v.Index(i), want.Elem())
			if !ok {
				return v, false
			}
			list.Index(i).Set(element)
		}
		return list, true
	}
	return v, false
}
