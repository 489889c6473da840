package script

import (
	"cmp"
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"github.com/triage/triage/builtins"
	"github.com/triage/triage/engine/internal/outcome"
	"github.com/triage/triage/native"
	"github.com/triage/triage/native/read"
	"github.com/triage/triage/rules"
)

// A constructor makes a record from keyword arguments.
type constructor struct {
	kind *kind
	// test is set in tests and at the prompt, where a dump is made as a run would show it to a hook.
	test *TestOptions
}

func (c *constructor) Name() string          { return c.kind.row.Name }
func (c *constructor) String() string        { return "<built-in function " + c.Name() + ">" }
func (c *constructor) Type() string          { return "builtin" }
func (c *constructor) Freeze()               {}
func (c *constructor) Truth() starlark.Bool  { return true }
func (c *constructor) Hash() (uint32, error) { return starlark.String(c.Name()).Hash() }

func (c *constructor) CallInternal(thread *starlark.Thread, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	v, err := c.construct(args, kwargs)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.Name(), err)
	}
	return built(thread, v)
}

// checkPositional lets only a frame's function go without its name.
func (c *constructor) checkPositional(count int) error {
	if count == 0 || count == 1 && c.Name() == "frame" {
		return nil
	}
	return fmt.Errorf("name each argument, as in %s(%s = ...)", c.Name(), c.kind.mainField())
}

// takesDump reports whether an argument is the dump around a walk.
func (c *constructor) takesDump(name string) bool { return name == "dump" && c.Name() == "walk" }

// pathHint is for a script that takes the constructor's name for a variable.
func (c *constructor) pathHint() string {
	return map[string]string{"dump": "; a walk's dump is walk.dump", "frame": "; a walk's first frame is walk.top"}[c.Name()]
}

func (c *constructor) construct(args starlark.Tuple, kwargs []starlark.Tuple) (*record, error) {
	e, target := c.kind.env, reflect.New(c.kind.row.Go.Elem())
	if err := c.checkPositional(len(args)); err != nil {
		return nil, err
	}
	if len(args) == 1 {
		kwargs = append([]starlark.Tuple{{starlark.String("function"), args[0]}}, kwargs...)
	}
	around := new(native.Dump)
	if i := slices.IndexFunc(kwargs, func(pair starlark.Tuple) bool { return c.takesDump(string(pair[0].(starlark.String))) }); i >= 0 {
		if err := e.fill(reflect.ValueOf(around).Elem(), kwargs[i][1]); err != nil {
			return nil, fmt.Errorf("dump: %w", err)
		}
		kwargs = slices.Delete(slices.Clone(kwargs), i, i+1)
	}
	if err := c.kind.fillAnew(target.Elem(), kwargs); err != nil {
		return nil, err
	}
	var err error
	switch value := target.Interface().(type) {
	case *native.Walk:
		// A dump made with no walks has an empty one, which is not a sibling.
		siblings := slices.DeleteFunc(slices.Clone(around.Walks), func(w native.Walk) bool { return w.Thread == "" && len(w.Frames) == 0 })
		around.Walks = append([]native.Walk{*value}, siblings...)
		if around, err = c.complete(around); err == nil {
			return c.kind.wrap(&around.Walks[0], around), nil
		}
	case *native.Dump:
		if value, err = c.complete(value); err == nil {
			return c.kind.wrap(value, nil), nil
		}
	default:
		return c.kind.wrap(value, nil), nil
	}
	return nil, err
}

// complete returns a copy of d as a run would see it, had it come as JSON.
func (c *constructor) complete(d *native.Dump) (*native.Dump, error) {
	if c.test == nil && d.Format == "" {
		d.Format = native.FormatScript
	}
	d, err := read.DecodeJSON(read.AppendJSON(nil, d))
	if err == nil && c.test != nil && c.test.Sign != nil {
		c.test.Sign(d)
	}
	return d, err
}

// findSettable goes by the struct's JSON names.
func (k *kind) findSettable() map[*builtins.Field][]int {
	places := map[*builtins.Field][]int{}
	for _, field := range reflect.VisibleFields(k.row.Go.Elem()) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if f := k.row.Field(name); f != nil {
			places[f] = field.Index
		}
	}
	return places
}

func (k *kind) noFieldToSet(name string) error {
	var names []string
	for _, f := range k.row.Fields {
		if k.settable()[f] != nil {
			names = append(names, f.ScriptName)
		}
	}
	return fmt.Errorf("a %s has no field %s to set%s", k.row.Name, name, oneOf(name, names))
}

// fillAnew is fillFields for a record that keeps nothing.
func (k *kind) fillAnew(target reflect.Value, pairs []starlark.Tuple) error {
	target.SetZero()
	err := k.fillFields(target, pairs)
	if frame, ok := target.Addr().Interface().(*native.Frame); ok {
		frame.CompleteName()
	}
	return err
}

// fillFields sets fields of a struct of k's type.
func (k *kind) fillFields(target reflect.Value, pairs []starlark.Tuple) error {
	for _, pair := range pairs {
		name, _ := starlark.AsString(pair[0])
		f := k.row.Field(name)
		place := k.settable()[f]
		if place == nil {
			return k.noFieldToSet(name)
		}
		text, _ := starlark.AsString(pair[1])
		if mistake := f.CheckEqual(text); mistake.Certain && f.Values != nil {
			return errors.New(mistake.Message)
		}
		if err := k.env.fill(target.FieldByIndex(place), pair[1]); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	switch value := target.Addr().Interface().(type) {
	case *native.Frame:
		value.Line, value.Repeat = max(value.Line, 0), max(value.Repeat, 0)
		value.HasPC = value.HasPC || slices.ContainsFunc(pairs, func(pair starlark.Tuple) bool { return pair[0] == starlark.String("pc") })
	case *reported:
		value.Severity = cmp.Or(value.Severity, rules.Warning)
	case *outcome.Finding:
		value.Severity = max(value.Severity, rules.Info)
	case *outcome.Group:
		value.Severity = max(value.Severity, rules.Info)
	}
	return nil
}

// fill sets target from v. A record may be given as a dict, and a frame as its function.
func (e *env) fill(target reflect.Value, v starlark.Value) error {
	text, isText := v.(starlark.String)
	if v == starlark.None {
		target.SetZero()
		return nil
	}
	if target.Kind() == reflect.Pointer {
		target.Set(reflect.New(target.Type().Elem()))
		return e.fill(target.Elem(), v)
	}
	if named, ok := target.Addr().Interface().(encoding.TextUnmarshaler); ok && isText {
		return named.UnmarshalText([]byte(text))
	}
	if tags, ok := target.Addr().Interface().(*rules.Tags); ok {
		return (*tagList)(tags).Unpack(v)
	}
	if k := e.kinds[target.Addr().Type()]; k != nil {
		if _, isFrame := target.Addr().Interface().(*native.Frame); isFrame && isText {
			return k.fillAnew(target, []starlark.Tuple{{starlark.String("function"), text}})
		}
		if dict, ok := v.(*starlark.Dict); ok {
			return k.fillAnew(target, dict.Items())
		}
	}
	if list, ok := v.(starlark.Indexable); ok && !isText && target.Kind() == reflect.Slice {
		target.Set(reflect.MakeSlice(target.Type(), list.Len(), list.Len()))
		for i := range list.Len() {
			if err := e.fill(target.Index(i), list.Index(i)); err != nil {
				return fmt.Errorf("item %d: %w", i, err)
			}
		}
		return nil
	}
	if value, ok := unwrap(v, new(*native.Dump), 0); ok {
		given := reflect.Indirect(reflect.ValueOf(value))
		if given.Type() == target.Type() || given.Kind() == reflect.String && target.Kind() == reflect.String || given.Kind() == reflect.Int && (target.CanFloat() || target.Kind() == reflect.Int64) {
			target.Set(given.Convert(target.Type()))
			return nil
		}
	}
	want := Describe(e.Lib, target.Type())
	if k := e.kinds[target.Addr().Type()]; k != nil {
		want = fmt.Sprintf("%s, such as {%q: ...}", k.row.Name, k.mainField())
	} else if want == "" {
		want = "text"
	}
	return errors.New("got " + v.Type() + ", want " + want)
}
