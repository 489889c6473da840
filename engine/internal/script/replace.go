package script

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"go.starlark.net/starlark"

	"github.com/triage/triage/native"
)

var errReplaceUsage = errors.New("write replace(record, field = value, ...); for text, write text.replace(old, new)")

// replaceFields copies a record. The copy shares the parts that stay, which no script can change.
func replaceFields(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var original *record
	if len(args) == 1 {
		original, _ = args[0].(*record)
	}
	if original == nil {
		return nil, errReplaceUsage
	}
	changed := reflect.New(original.kind.row.Go.Elem())
	changed.Elem().Set(reflect.ValueOf(original.value).Elem())
	if err := original.kind.fillFields(changed.Elem(), kwargs); err != nil {
		return nil, fmt.Errorf("replace: %w", err)
	}
	switch value := changed.Interface().(type) {
	case *native.Frame:
		rename(value, original.value.(*native.Frame))
	case *native.Dump:
		if len(value.Walks) == 0 {
			value.Walks = make([]native.Walk, 1)
		}
	}
	return built(thread, original.kind.wrap(changed.Interface(), original.dump))
}

// rename keeps a frame's function in step with its class and method, where only one side was changed.
func rename(f, old *native.Frame) {
	newFunction, newParts := f.Function != old.Function, f.Class != old.Class || f.Method != old.Method
	switch {
	case newFunction && !newParts:
		f.Class, f.Method = "", ""
		f.CompleteName()
	case newParts && !newFunction && f.Method != "":
		f.Function = f.Method
		if f.Class != "" {
			f.Function = f.Class + "." + f.Method
		}
	}
}

// built charges a record that a script has made to its call.
func built(thread *starlark.Thread, r *record) (starlark.Value, error) {
	items := 1
	switch value := r.value.(type) {
	case *native.Walk:
		items = walkItems(value)
	case *native.Dump:
		items = dumpItems(value)
	}
	r.built = items * frameBytes
	return r, runnerOf(thread).build(r.built)
}

// ownDump returns a copy of the dump that a hook returned, or nil for None. A run
// signs the copy in place, while the original may share its parts with a global.
func ownDump(v starlark.Value) (*native.Dump, error) {
	if v == starlark.None {
		return nil, nil
	}
	if r, ok := v.(*record); ok {
		if d, ok := r.value.(*native.Dump); ok {
			return deepCopy(d), nil
		}
	}
	return nil, errors.New("a " + v.Type())
}

func deepCopy(d *native.Dump) *native.Dump {
	copyCauses := func(causes []native.Cause) []native.Cause {
		causes = slices.Clone(causes)
		for i := range causes {
			causes[i].Frames = slices.Clone(causes[i].Frames)
		}
		return causes
	}
	own := *d
	own.Walks, own.Problems, own.Attrs = slices.Clone(d.Walks), slices.Clip(d.Problems), maps.Clone(d.Attrs)
	for i := range own.Walks {
		w := &own.Walks[i]
		w.Frames, w.Causes, w.Suppressed = slices.Clone(w.Frames), copyCauses(w.Causes), copyCauses(w.Suppressed)
	}
	return &own
}
