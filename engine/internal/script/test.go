package script

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"github.com/triage/triage/engine/internal/outcome"
	"github.com/triage/triage/native"
)

// IsScript reports whether a file name is that of Starlark.
func IsScript(name string) bool { return strings.EqualFold(path.Ext(name), ".star") }

// IsTest reports whether a file name is that of a script's tests.
func IsTest(name string) bool { return strings.HasSuffix(strings.ToLower(name), "_test.star") }

// TestOptions is what [RunTests] needs from its caller. Any member may be nil.
type TestOptions struct {
	// Sign gives a dump that a test has made its signatures and in_app marks.
	Sign func(*native.Dump)
	// Read returns the dumps in a file, as a run would judge them. The path is as the test wrote it, with
	// slashes: relative to the test's own folder, unless it is absolute.
	Read func(path string) ([]*native.Dump, error)
	// Print receives what the tests print.
	Print func(string)
}

// A TestResult is the outcome of one test_* function.
type TestResult struct {
	Name, File string
	Line       int
	// Failure is empty if the test passed. Otherwise it starts "file:line:" and may have many lines.
	Failure string
}

// RunTests loads a *_test.star file as [Load] does, and calls its test_*
// functions in the order of the file. The errors are those of loading; a file
// with no test is one.
func RunTests(ctx context.Context, h Host, fsys fs.FS, name, display string, o TestOptions) ([]TestResult, []error) {
	host := &testHost{env: newEnv(h), TestOptions: o}
	tests, errs := host.load(ctx, fsys, name, display)
	r := newRunner()
	r.ctx, r.print, r.items = ctx, o.Print, func() int { return host.items }
	var results []TestResult
	for _, t := range tests {
		r.printed = 0
		returned, err := r.call(t.fn)
		if ctx.Err() != nil {
			return results, []error{ctx.Err()}
		}
		if err == nil && returned != starlark.None {
			err = fmt.Errorf("the test returned %s, which checks nothing; write assert.true(...) or assert.eq(got, want)", show(returned))
		}
		result := TestResult{Name: t.name, File: display, Line: int(t.fn.Position().Line)}
		if err != nil {
			failure := placed(err, t.fn)
			if len(failure.Backtrace) == 1 {
				failure.Backtrace = nil
			}
			result.Failure = failure.Error()
		}
		results = append(results, result)
	}
	return results, errs
}

// CheckTests returns the errors of loading a *_test.star file, and runs no
// test. It reads no dump, so loading ends quietly where the file first does.
func CheckTests(h Host, fsys fs.FS, name, display string) []error {
	host := &testHost{env: newEnv(h)}
	_, errs := host.load(context.Background(), fsys, name, display)
	return slices.DeleteFunc(errs, func(err error) bool { return errors.Is(err, errNoReader) })
}

// A testHost supplies the names that only tests and the prompt have.
type testHost struct {
	TestOptions
	env *env
	// items counts the frames and walks that have been read, for the step limit.
	items int
}

var testOnlyNames = [...]string{"assert", "batch", "read_dump", "read_dumps"}

func (h *testHost) names() starlark.StringDict {
	names := maps.Clone(h.env.names)
	for _, k := range []*kind{kindOf[native.Frame](h.env), kindOf[native.Walk](h.env), kindOf[native.Dump](h.env), kindOf[outcome.Batch](h.env)} {
		names[k.row.Name] = &constructor{k, &h.TestOptions}
	}
	names["assert"] = assertModule()
	for _, name := range []string{"read_dump", "read_dumps"} {
		names[name] = starlark.NewBuiltin(name, h.read)
	}
	return names
}

var errNoReader = errors.New("files cannot be read here")

func (h *testHost) read(_ *starlark.Thread, b *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var path string
	if err := starlark.UnpackArgs(b.Name(), args, kwargs, "path", &path); err != nil {
		return nil, err
	}
	if h.Read == nil {
		return nil, fmt.Errorf("%s: %w", b.Name(), errNoReader)
	}
	dumps, err := h.Read(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", b.Name(), err)
	}
	for _, d := range dumps {
		h.items += dumpItems(d)
	}
	switch {
	case b.Name() == "read_dumps":
		return h.env.dumpList(dumps), nil
	case len(dumps) == 0:
		return nil, fmt.Errorf("read_dump: %s holds no dump", path)
	case len(dumps) > 1:
		return nil, fmt.Errorf("read_dump: %s holds %d dumps; write read_dumps(%[1]q)[0]", path, len(dumps))
	}
	return h.env.wrap(dumps[0], nil), nil
}

func (e *env) dumpList(dumps []*native.Dump) *starlark.List {
	values := make([]starlark.Value, len(dumps))
	for i, d := range dumps {
		values[i] = e.wrap(d, nil)
	}
	return starlark.NewList(values)
}

type test struct {
	name string
	fn   *starlark.Function
}

func (h *testHost) load(ctx context.Context, fsys fs.FS, name, display string) ([]test, []error) {
	l := newLoader(ctx, h.env, h.Print)
	l.testNames = h.names()
	globals := l.loadMain(source{tree: fsys, name: name, display: display})
	if len(l.errs) > 0 {
		return nil, l.errs
	}
	var tests []test
	for _, name := range globals.Keys() {
		if fn, ok := globals[name].(*starlark.Function); ok && strings.HasPrefix(name, "test_") {
			tests = append(tests, test{name, fn})
		}
	}
	if len(tests) == 0 {
		return nil, []error{&Error{File: display, Line: 1, Err: errors.New("the file defines no test; write def test_something()")}}
	}
	slices.SortStableFunc(tests, func(a, b test) int { return int(a.fn.Position().Line - b.fn.Position().Line) })
	return tests, nil
}
