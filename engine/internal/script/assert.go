package script

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"
	"go.starlark.net/syntax"
)

// maxShown is how many characters of a value a failure shows.
const maxShown = 500

func show(v starlark.Value) string {
	text := []rune(v.String())
	if len(text) > maxShown {
		return string(text[:maxShown]) + "..."
	}
	return string(text)
}

// An assertion returns what went wrong, or "" if it holds.
type assertion func(thread *starlark.Thread, args starlark.Tuple) (string, error)

func assertModule() *starlarkstruct.Module {
	members := starlark.StringDict{}
	add := func(name string, test assertion, params ...string) {
		members[name] = starlark.NewBuiltin("assert."+name, func(thread *starlark.Thread, b *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
			values, pairs, note := make(starlark.Tuple, len(params)), []any{}, ""
			for i, param := range params {
				pairs = append(pairs, param, &values[i])
			}
			if err := starlark.UnpackArgs(b.Name(), args, kwargs, append(pairs, "message?", &note)...); err != nil {
				return nil, err
			}
			failure, err := test(thread, values)
			if err != nil || failure == "" {
				return starlark.None, err
			}
			if note != "" {
				note += ": "
			}
			return nil, errors.New(b.Name() + ": " + note + failure)
		})
	}
	add("eq", assertEqual, "got", "want")
	add("ne", comparing(syntax.NEQ, "both are %[1]s%.0[2]s"), "got", "unwanted")
	add("lt", comparing(syntax.LT, "%s is not less than %s"), "got", "limit")
	add("contains", func(thread *starlark.Thread, args starlark.Tuple) (string, error) {
		return comparing(syntax.IN, "%s is not in %s")(thread, starlark.Tuple{args[1], args[0]})
	}, "container", "item")
	add("true", truth(true), "condition")
	add("false", truth(false), "condition")
	add("fails", assertFails, "function", "regexp")
	return &starlarkstruct.Module{Name: "assert", Members: members}
}

func comparing(op syntax.Token, format string) assertion {
	return func(_ *starlark.Thread, args starlark.Tuple) (string, error) {
		if holds, err := compare(op, args[0], args[1]); holds || err != nil {
			return "", err
		}
		return fmt.Sprintf(format, show(args[0]), show(args[1])), nil
	}
}

func truth(want starlark.Bool) assertion {
	return func(_ *starlark.Thread, args starlark.Tuple) (string, error) {
		if args[0].Truth() == want {
			return "", nil
		}
		return "got " + show(args[0]), nil
	}
}

func assertEqual(_ *starlark.Thread, args starlark.Tuple) (string, error) {
	got, want := args[0], args[1]
	if equal, err := compare(syntax.EQL, got, want); equal || err != nil {
		return "", err
	}
	path, got, want := firstDifference(got, want)
	heading := "the values differ"
	if path != "" {
		heading += " at " + path
	}
	if got.Type() != want.Type() {
		heading += fmt.Sprintf(" (%s and %s)", got.Type(), want.Type())
	} else if a, b := starlark.Len(got), starlark.Len(want); a != b {
		heading += fmt.Sprintf(" (lengths %d and %d)", a, b)
	}
	return fmt.Sprintf("%s\n    got:  %s\n    want: %s", heading, show(got), show(want)), nil
}

// firstDifference narrows two unequal values to their first parts that differ.
func firstDifference(got, want starlark.Value) (path string, _, _ starlark.Value) {
	for range starlark.CompareLimit {
		got, want = plain(got), plain(want)
		steps, gotParts := parts(got)
		wantSteps, wantParts := parts(want)
		if got.Type() != want.Type() || !slices.Equal(steps, wantSteps) {
			break
		}
		i := 0
		for ; i < len(steps); i++ {
			if equal, err := compare(syntax.EQL, gotParts[i], wantParts[i]); !equal || err != nil {
				break
			}
		}
		if i == len(steps) {
			break
		}
		path, got, want = path+steps[i], gotParts[i], wantParts[i]
	}
	return path, got, want
}

// parts lists the values inside v, each with the step that leads to it.
func parts(v starlark.Value) (steps []string, values []starlark.Value) {
	switch v := v.(type) {
	case *record:
		for _, f := range v.own() {
			steps, values = append(steps, "."+f.ScriptName), append(values, v.kind.getters[f.Name](v))
		}
	case *starlark.Dict:
		for key, value := range v.Entries() {
			steps, values = append(steps, "["+show(key)+"]"), append(values, value)
		}
	case *starlark.List, starlark.Tuple:
		for value := range starlark.Elements(v.(starlark.Iterable)) {
			steps, values = append(steps, fmt.Sprintf("[%d]", len(steps))), append(values, value)
		}
	}
	return steps, values
}

func assertFails(thread *starlark.Thread, args starlark.Tuple) (string, error) {
	fn, callable := args[0].(starlark.Callable)
	pattern, isText := starlark.AsString(args[1])
	if !callable || !isText {
		return "", errors.New(`assert.fails: write assert.fails(lambda: ..., "regular expression")`)
	}
	expected, err := regexp.Compile(pattern)
	if err != nil {
		return "", fmt.Errorf("assert.fails: %w", err)
	}
	result, err := starlark.Call(thread, fn, nil, nil)
	switch {
	case runnerOf(thread).stopped != nil:
		return "", err
	case err == nil:
		return "the call did not fail; it returned " + show(result), nil
	case !expected.MatchString(err.Error()):
		return fmt.Sprintf("the error does not match\n    got:  %s\n    want: %s", err, pattern), nil
	}
	return "", nil
}
