package script

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"
	_ "time/tzdata" // named zones must work on a machine that has none

	starlarkjson "go.starlark.net/lib/json"
	starlarkmath "go.starlark.net/lib/math"
	starlarktime "go.starlark.net/lib/time"
	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"

	"github.com/triage/triage/native"
)

// addStandardLibrary adds the names that scripts have beyond the library's.
func (e *env) addStandardLibrary() {
	for _, k := range []*kind{kindOf[native.Frame](e), kindOf[native.Walk](e), kindOf[native.Dump](e)} {
		e.names[k.row.Name] = &constructor{kind: k}
	}
	maps.Copy(e.names, starlark.StringDict{
		"finding":   starlark.NewBuiltin("finding", e.newFinding),
		"replace":   starlark.NewBuiltin("replace", replaceFields),
		"reader":    starlark.NewBuiltin("reader", newReader),
		"read_file": starlark.NewBuiltin("read_file", readDataFile),
		"params":    e.wrap(e.Lib.Params(), nil),
		"json":      jsonModule(),
		"math":      starlarkmath.Module,
		"time":      timeModule(),
	})
}

var errNotLoading = errors.New("read_file works only while a file loads; call it at the top level, and keep the text in a global")

func readDataFile(thread *starlark.Thread, b *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var path string
	if err := starlark.UnpackArgs(b.Name(), args, kwargs, "path", &path); err != nil {
		return nil, err
	}
	r := runnerOf(thread)
	if r.readFile == nil {
		return nil, errNotLoading
	}
	text, err := r.readFile(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read %q: %w", path, err)
	}
	return sized(thread, starlark.String(text))
}

// An invocation calls a module's own function.
type invocation func(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error)

// around puts a wrapper in the place of a module's function.
func around(members starlark.StringDict, name string, wrapper func(*starlark.Thread, invocation, starlark.Tuple, []starlark.Tuple) (starlark.Value, error)) {
	own := members[name].(*starlark.Builtin)
	members[name] = starlark.NewBuiltin(own.Name(), func(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		return wrapper(thread, func(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
			return own.CallInternal(thread, args, kwargs)
		}, args, kwargs)
	})
}

// maxJSONDepth is that of package encoding/json.
const maxJSONDepth = 10_000

func jsonModule() *starlarkstruct.Module {
	members := maps.Clone(starlarkjson.Module.Members)
	for _, name := range []string{"encode", "encode_indent", "indent"} {
		around(members, name, func(thread *starlark.Thread, call invocation, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
			text, err := call(args, kwargs)
			if err != nil {
				return nil, err
			}
			return sized(thread, text)
		})
	}
	// Starlark's decoder recurses without a bound, and its text may come from a log.
	around(members, "decode", func(thread *starlark.Thread, call invocation, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		var text string
		var fallback starlark.Value
		if err := starlark.UnpackArgs("json.decode", args, kwargs, "x", &text, "default?", &fallback); err != nil {
			return nil, err
		}
		if strings.Count(text, "[")+strings.Count(text, "{") > maxJSONDepth {
			if err := json.Unmarshal([]byte(text), new(json.RawMessage)); err != nil && fallback == nil {
				return nil, fmt.Errorf("json.decode: %w", err)
			} else if err != nil {
				return fallback, nil
			}
		}
		if err := runnerOf(thread).build(len(text) + strings.Count(text, ",")*itemBytes); err != nil {
			return nil, err
		}
		return call(args, kwargs)
	})
	return &starlarkstruct.Module{Name: "json", Members: members}
}

// MarshalJSON gives json.encode a record's own fields. Its views, such as a walk's dump, would go round in a circle.
func (r *record) MarshalJSON() ([]byte, error) {
	fields := starlark.NewDict(len(r.kind.row.Fields))
	for _, f := range r.own() {
		_ = fields.SetKey(starlark.String(f.Name), r.kind.getters[f.Name](r)) // text is always a valid key
	}
	text, err := starlarkjson.Module.Members["encode"].(*starlark.Builtin).CallInternal(nil, starlark.Tuple{fields}, nil)
	encoded, _ := text.(starlark.String)
	return []byte(encoded), err
}

// MarshalJSON gives a member as its name.
func (m *member) MarshalJSON() ([]byte, error) { return json.Marshal(m.name) }

var errLocalZone = errors.New(`the zone "Local" depends on the machine; name one, such as "UTC" or "Europe/Paris"`)

// timeWithNoZone is the layout of a dump's time where the input names no zone.
const timeWithNoZone = "2006-01-02T15:04:05"

// timeModule is Starlark's, without the machine's clock and zone.
func timeModule() *starlarkstruct.Module {
	members := maps.Clone(starlarktime.Module.Members)
	delete(members, "now")
	around(members, "from_timestamp", func(_ *starlark.Thread, call invocation, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		v, err := call(args, kwargs)
		t, _ := v.(starlarktime.Time)
		return starlarktime.Time(time.Time(t).UTC()), err
	})
	around(members, "parse_time", func(_ *starlark.Thread, call invocation, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		var text, format, location string
		if err := starlark.UnpackArgs("parse_time", args, kwargs, "x", &text, "format?", &format, "location?", &location); err != nil {
			return nil, err
		}
		// With "UTC" the module looks up a zone's abbreviation in the machine's zone; with "", which also is UTC, it does not.
		if location == "UTC" {
			location = ""
		}
		if format == "" {
			format = time.RFC3339
			if _, err := time.Parse(timeWithNoZone, text); err == nil {
				format = timeWithNoZone
			}
		}
		return inFixedZone(call(starlark.Tuple{starlark.String(text), starlark.String(format), starlark.String(location)}, nil))
	})
	around(members, "time", func(_ *starlark.Thread, call invocation, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		return inFixedZone(call(args, kwargs))
	})
	return &starlarkstruct.Module{Name: "time", Members: members}
}

func inFixedZone(v starlark.Value, err error) (starlark.Value, error) {
	if t, ok := v.(starlarktime.Time); ok && time.Time(t).Location() == time.Local {
		return nil, errLocalZone
	}
	return v, err
}
