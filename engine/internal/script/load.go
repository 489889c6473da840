package script

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The limits make while and recursion safe to allow.
func dialect() *syntax.FileOptions {
	return &syntax.FileOptions{Set: true, While: true, Recursion: true, TopLevelControl: true}
}

func parse(display string, text []byte) (*syntax.File, error) {
	return dialect().Parse(display, bytes.TrimPrefix(text, []byte("\ufeff")), 0)
}

// A loader loads one script and the files that it loads, and gathers their errors.
type loader struct {
	ctx   context.Context
	env   *env
	print func(string)
	// vetted is the host's Vetted.
	vetted bool
	// testNames is what *_test.star files can use, if tests are being loaded.
	testNames starlark.StringDict
	// modules, by key, holds nil for a file that failed to load.
	modules map[string]starlark.StringDict
	loading []string
	// used holds the script's globals that some code uses.
	used map[string]bool
	// sums has a hash of each file but the first, and dataLines counts the lines that read_file gave.
	sums      []byte
	dataLines int
	errs      []error
}

func newLoader(ctx context.Context, e *env, print func(string)) *loader {
	return &loader{ctx: ctx, env: e, print: print, modules: map[string]starlark.StringDict{}, used: map[string]bool{}}
}

// loadMain does not confine the file itself, which the user named.
func (l *loader) loadMain(src source) starlark.StringDict {
	text, err := readFile(src.tree, src.name, maxFileBytes)
	if err != nil {
		l.errs = append(l.errs, &Error{File: src.display, Err: err})
		return nil
	}
	return l.loadText(src, text)
}

func (l *loader) loadText(src source, text []byte) starlark.StringDict {
	l.loading = append(l.loading, src.key())
	defer func() { l.loading = l.loading[:len(l.loading)-1] }()
	names := l.env.names
	if l.testNames != nil && IsTest(src.name) {
		names = l.testNames
	}
	loaded, ok := l.vet(src, text, names)
	if !ok {
		return nil
	}
	var globals starlark.StringDict
	r := newRunner()
	r.ctx, r.print, r.items = l.ctx, l.print, func() int { return l.dataLines }
	r.readFile = func(path string) (string, error) { return l.readData(src, path) }
	r.thread.Load = func(_ *starlark.Thread, module string) (starlark.StringDict, error) { return loaded[module], nil }
	err := r.run(func(thread *starlark.Thread) error {
		program, err := compile(src.display, text, names)
		if err == nil {
			globals, err = program.Init(thread, names)
		}
		if err != nil {
			return err
		}
		return freeze(globals)
	})
	if err != nil {
		l.errs = append(l.errs, err)
		return nil
	}
	return globals
}

// vet checks a file, and loads those that it names.
func (l *loader) vet(src source, text []byte, names starlark.StringDict) (loaded map[string]starlark.StringDict, ok bool) {
	if l.vetted {
		return nil, true
	}
	// The checks and the compiler each resolve a tree, which can be done only once.
	checked, err := parse(src.display, text)
	if err != nil {
		l.errs = append(l.errs, explainSyntax(err, text, 1))
		return nil, false
	}
	role := asLibrary
	if IsTest(src.name) {
		role = asTests
	} else if len(l.loading) == 1 {
		role = asScript
	}
	mistakes, _ := check(l.env, checked, names, role, l.used)
	l.errs = append(l.errs, mistakes...)
	loaded, complete := l.loadImports(src, checked)
	return loaded, len(mistakes) == 0 && complete
}

func compile(display string, text []byte, names starlark.StringDict) (*starlark.Program, error) {
	file, err := parse(display, text)
	if err != nil {
		return nil, err
	}
	rewrite(file.Stmts)
	return starlark.FileProgram(file, names.Has)
}

// loadImports loads what a file's load statements name, so that all their errors are found at once.
func (l *loader) loadImports(from source, file *syntax.File) (loaded map[string]starlark.StringDict, complete bool) {
	loaded, complete = map[string]starlark.StringDict{}, true
	for _, stmt := range file.Stmts {
		load, ok := stmt.(*syntax.LoadStmt)
		if !ok {
			continue
		}
		module := load.ModuleName()
		globals, err := l.loadModule(from, module)
		if err != nil {
			l.errs = append(l.errs, errorAt(load.Module.TokenPos, fmt.Errorf("cannot load %q: %w", module, err)))
		}
		loaded[module] = globals
		if globals == nil {
			complete = false
			continue
		}
		for _, name := range load.From {
			if !globals.Has(name.Name) {
				complete = false
				l.errs = append(l.errs, errorAt(name.NamePos, fmt.Errorf("%s does not define %s%s", module, name.Name, didYouMean(name.Name, globals.Keys()))))
			}
		}
	}
	return loaded, complete
}

// loadModule returns neither globals nor an error if the module's own errors have been noted.
func (l *loader) loadModule(from source, module string) (starlark.StringDict, error) {
	src, err := l.env.locate(from, module)
	if err != nil {
		return nil, err
	}
	if i := slices.Index(l.loading, src.key()); i >= 0 {
		return nil, fmt.Errorf("the loads form a cycle: %s -> %s", strings.Join(l.loading[i:], " -> "), src.key())
	}
	if globals, done := l.modules[src.key()]; done {
		return globals, nil
	}
	text, err := src.read(from, maxFileBytes)
	// Starlark's own tests load their assertions so.
	if errors.Is(err, fs.ErrNotExist) && module == "assert.star" && l.testNames != nil && IsTest(from.name) {
		return starlark.StringDict{"assert": l.testNames["assert"]}, nil
	}
	if err != nil {
		return nil, err
	}
	l.note(text)
	l.modules[src.key()] = l.loadText(src, text)
	return l.modules[src.key()], nil
}

// readData is read_file. It gives the same text whichever editor saved the file.
func (l *loader) readData(from source, written string) (string, error) {
	src, err := l.env.locate(from, written)
	var data []byte
	if err == nil {
		data, err = src.read(from, maxTextBytes)
	}
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	if err != nil {
		return "", err
	}
	l.note(data)
	l.dataLines += 1 + bytes.Count(data, []byte("\n"))
	return strings.ReplaceAll(string(data), "\r\n", "\n"), nil
}

func (l *loader) note(text []byte) {
	sum := sha256.Sum256(text)
	l.sums = append(l.sums, sum[:]...)
}

// digest stands for the files that have been noted, and is "" for none.
func (l *loader) digest() string {
	if l.sums == nil {
		return ""
	}
	sum := sha256.Sum256(l.sums)
	return hex.EncodeToString(sum[:16])
}
