package script

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// The limits make while and recursion safe to allow.
func dialect() *syntax.FileOptions {
	return &syntax.FileOptions{Set: true, While: true, Recursion: true, TopLevelControl: true}
}

// A loader loads one script and the files that it loads, and gathers their errors.
type loader struct {
	ctx   context.Context
	env   *env
	fsys  fs.FS
	print func(string)
	// testNames is what *_test.star files can use, if tests are being loaded.
	testNames starlark.StringDict
	// modules holds nil for a file that failed to load.
	modules map[string]starlark.StringDict
	loading []source
	errs    []error
}

// A source is a file's name in the tree, and in messages.
type source struct{ name, display string }

func newLoader(ctx context.Context, e *env, fsys fs.FS, print func(string)) *loader {
	return &loader{ctx: ctx, env: e, fsys: fsys, print: print, modules: map[string]starlark.StringDict{}}
}

// loadMain does not confine the file itself, which the user named.
func (l *loader) loadMain(name, display string) starlark.StringDict {
	text, err := readFile(l.fsys, name)
	if err != nil {
		l.errs = append(l.errs, &Error{File: display, Err: err})
		return nil
	}
	return l.loadText(source{name, display}, text)
}

func (l *loader) loadText(src source, text []byte) starlark.StringDict {
	l.loading = append(l.loading, src)
	defer func() { l.loading = l.loading[:len(l.loading)-1] }()
	names := l.env.names
	if l.testNames != nil && IsTest(src.name) {
		names = l.testNames
	}
	// The checks and the compiler each resolve a tree, which can be done only once.
	checked, err := dialect().Parse(src.display, text, 0)
	if err != nil {
		l.errs = append(l.errs, explainSyntax(err, text, 1))
		return nil
	}
	role := asLibrary
	if len(l.loading) == 1 && !IsTest(src.name) {
		role = asScript
	}
	mistakes, _ := check(l.env, checked, names, role)
	l.errs = append(l.errs, mistakes...)
	loaded, complete := l.loadImports(src, checked)
	if len(mistakes) > 0 || !complete {
		return nil
	}
	var globals starlark.StringDict
	r := newRunner()
	r.ctx, r.print = l.ctx, l.print
	r.thread.Load = func(_ *starlark.Thread, module string) (starlark.StringDict, error) { return loaded[module], nil }
	err = r.run(func(thread *starlark.Thread) error {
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

func compile(display string, text []byte, names starlark.StringDict) (*starlark.Program, error) {
	file, err := dialect().Parse(display, text, 0)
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

var errOutside = errors.New("it is outside the script's folder tree; keep shared code in that folder or below it")

// loadModule returns neither globals nor an error if the module's own errors have been noted.
func (l *loader) loadModule(from source, module string) (starlark.StringDict, error) {
	name := path.Join(path.Dir(from.name), module)
	if path.IsAbs(module) || filepath.IsAbs(module) || !fs.ValidPath(name) {
		return nil, errOutside
	}
	if strings.Contains(module, `\`) {
		return nil, errors.New("write the path with /")
	}
	src := source{name, path.Join(path.Dir(filepath.ToSlash(from.display)), module)}
	if i := slices.IndexFunc(l.loading, func(s source) bool { return s.name == name }); i >= 0 {
		var cycle []string
		for _, s := range l.loading[i:] {
			cycle = append(cycle, s.name)
		}
		return nil, fmt.Errorf("the loads form a cycle: %s -> %s", strings.Join(cycle, " -> "), name)
	}
	if globals, done := l.modules[name]; done {
		return globals, nil
	}
	target, err := followLinks(l.fsys, name)
	var text []byte
	if err == nil {
		text, err = readFile(l.fsys, target)
	}
	if errors.Is(err, fs.ErrNotExist) {
		// Starlark's own tests load their assertions so.
		if module == "assert.star" && l.testNames != nil && IsTest(from.name) {
			return starlark.StringDict{"assert": l.testNames["assert"]}, nil
		}
		siblings, _ := fs.Glob(l.fsys, path.Join(path.Dir(name), "*.star")) // only for the hint
		for i, sibling := range siblings {
			siblings[i] = path.Base(sibling)
		}
		siblings = slices.DeleteFunc(siblings, func(s string) bool { return s == path.Base(from.name) })
		return nil, errors.New("there is no file " + src.display + didYouMean(path.Base(name), siblings))
	}
	if err != nil {
		return nil, err
	}
	l.modules[name] = l.loadText(src, text)
	return l.modules[name], nil
}

const byteOrderMark = "\ufeff"

const maxLinks = 40

// followLinks resolves the symbolic links in a path, and fails if one leaves the tree.
func followLinks(fsys fs.FS, name string) (string, error) {
	resolved, rest := ".", strings.Split(name, "/")
	for links := 0; len(rest) > 0; {
		next := path.Join(resolved, rest[0])
		rest = rest[1:]
		if !fs.ValidPath(next) {
			return "", errOutside
		}
		info, err := fs.Lstat(fsys, next)
		if err != nil {
			return "", withoutPath(err)
		}
		if info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) == 0 {
			resolved = next
			continue
		}
		links++
		if links > maxLinks {
			return "", errors.New("its symbolic links form a loop")
		}
		target, err := fs.ReadLink(fsys, next)
		if err != nil {
			return "", withoutPath(err)
		}
		if filepath.IsAbs(target) || path.IsAbs(filepath.ToSlash(target)) {
			return "", fmt.Errorf("%s is a link to an absolute path, which counts as outside the script's folder tree", next)
		}
		rest = append(strings.Split(filepath.ToSlash(target), "/"), rest...)
	}
	return resolved, nil
}

func readFile(fsys fs.FS, name string) ([]byte, error) {
	// Opening a pipe would block.
	info, err := fs.Stat(fsys, name)
	if err != nil {
		return nil, withoutPath(err)
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	file, err := fsys.Open(name)
	if err != nil {
		return nil, withoutPath(err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if len(text) > maxFileBytes {
		return nil, fmt.Errorf("the file is over the limit of %d MiB for a script", maxFileBytes>>20)
	}
	return bytes.TrimPrefix(text, []byte(byteOrderMark)), withoutPath(err)
}

func withoutPath(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e.Err
	}
	return err
}
