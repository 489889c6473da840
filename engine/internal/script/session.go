package script

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"
	"go.starlark.net/syntax"

	"github.com/triage/triage/native"
)

// SessionOptions configures a [Session]. Print also receives the values of expressions.
type SessionOptions struct {
	TestOptions
	// Tree is what load statements can reach.
	Tree fs.FS
	// Interactive lets a blank line end a block, lifts the step and time limits,
	// and shortens long lists.
	Interactive bool
	// Help returns the reference for a name.
	Help func(name string) (string, error)
}

// A Session runs statements as their lines arrive.
type Session struct {
	options SessionOptions
	host    *testHost
	// predeclared is what globals started as.
	globals, predeclared starlark.StringDict
	runner               *runner
	// pending holds the lines of an unfinished statement; lines counts all so far.
	pending []string
	lines   int
}

const sessionFile = "<stdin>"

// NewSession returns a session that has all that a test has, and dumps.
func NewSession(h Host, dumps []*native.Dump, o SessionOptions) *Session {
	s := &Session{options: o, host: &testHost{env: newEnv(h), TestOptions: o.TestOptions}, runner: newRunner()}
	for _, d := range dumps {
		s.host.items += dumpItems(d)
	}
	s.predeclared = s.host.names()
	s.globals = maps.Clone(s.predeclared)
	s.globals["dumps"] = s.host.env.dumpList(dumps)
	s.globals["help"] = starlark.NewBuiltin("help", s.help)
	s.runner.print, s.runner.untimed, s.runner.items = o.Print, o.Interactive, func() int { return s.host.items }
	s.runner.printFreely()
	return s
}

func sessionDialect() *syntax.FileOptions {
	options := dialect()
	options.GlobalReassign, options.LoadBindsGlobally = true, true
	return options
}

// Enter takes one line, and runs any statement that it completes.
func (s *Session) Enter(ctx context.Context, line string) error {
	var earlier error
	if s.Pending() && startsStatement(line) && !s.wantsMore(true) {
		earlier = s.Flush(ctx)
	}
	s.lines++
	if !s.Pending() && isBlank(line) {
		return earlier
	}
	s.pending = append(s.pending, line)
	if !s.options.Interactive && len(s.pending) > 1 && !startsStatement(line) {
		return earlier
	}
	if s.wantsMore(s.options.Interactive && strings.TrimSpace(line) == "") {
		return earlier
	}
	return errors.Join(earlier, s.Flush(ctx))
}

func isBlank(line string) bool {
	line = strings.TrimSpace(line)
	return line == "" || line[0] == '#'
}

func startsStatement(line string) bool {
	word := line[:len(line)-len(strings.TrimLeft(line, nameCharacters))]
	return !isBlank(line) && line[0] != ' ' && line[0] != '\t' && word != "else" && word != "elif"
}

// wantsMore asks the parser whether the pending lines are unfinished, with or without a blank line to end a block.
func (s *Session) wantsMore(ended bool) (more bool) {
	lines := slices.DeleteFunc(slices.Clone(s.pending), isBlank)
	if ended {
		lines = append(lines, "")
	}
	// A syntax error finishes the statement, and Flush reports it.
	_, _ = sessionDialect().ParseCompoundStmt(sessionFile, func() ([]byte, error) {
		more = len(lines) == 0
		if more {
			return nil, io.EOF
		}
		line := lines[0]
		lines = lines[1:]
		return []byte(line + "\n"), nil
	})
	return more
}

// Pending reports whether a statement is unfinished.
func (s *Session) Pending() bool { return len(s.pending) > 0 }

// Discard drops an unfinished statement.
func (s *Session) Discard() { s.pending = nil }

// Flush runs the pending lines, at the end of the input.
func (s *Session) Flush(ctx context.Context) error {
	text, first := []byte(strings.Join(s.pending, "\n")+"\n"), s.lines-len(s.pending)+1
	s.Discard()
	portion := syntax.FilePortion{Content: text, FirstLine: int32(first), FirstCol: 1}
	file, err := sessionDialect().Parse(sessionFile, portion, 0)
	if err != nil {
		return explainSyntax(err, text, first)
	}
	if errs := s.check(portion); len(errs) > 0 {
		return errors.Join(errs...)
	}
	// A new loader each time reads a file again after it has been edited.
	l := newLoader(ctx, s.host.env, s.options.Print)
	typed := source{tree: s.options.Tree, name: sessionFile, display: sessionFile}
	loaded, _ := l.loadImports(typed, file)
	if len(l.errs) > 0 {
		return errors.Join(l.errs...)
	}
	rewrite(file.Stmts)
	s.runner.ctx = ctx
	s.runner.readFile = func(path string) (string, error) { return l.readData(typed, path) }
	s.runner.thread.Load = func(_ *starlark.Thread, module string) (starlark.StringDict, error) { return loaded[module], nil }
	err = s.runner.run(func(thread *starlark.Thread) error { return s.execute(thread, file) })
	if mistakes, ok := errors.AsType[resolve.ErrorList](err); ok {
		return explainResolve(mistakes, file, s.globals)[0]
	}
	return err
}

// check finds the mistakes that loading a file would. It takes no variable's
// value for certain, since the statement may assign another.
func (s *Session) check(portion syntax.FilePortion) []error {
	file, err := sessionDialect().Parse(sessionFile, portion, 0)
	if err != nil {
		return []error{err}
	}
	names := make(starlark.StringDict, len(s.globals))
	for name, value := range s.globals {
		names[name] = nil
		if s.predeclared[name] == value {
			names[name] = value
		}
	}
	errs, _ := check(s.host.env, file, names, asPrompt, nil)
	return errs
}

func (s *Session) execute(thread *starlark.Thread, file *syntax.File) error {
	if len(file.Stmts) == 0 {
		return nil
	}
	last, shown := file.Stmts[len(file.Stmts)-1].(*syntax.ExprStmt)
	if shown {
		file.Stmts = file.Stmts[:len(file.Stmts)-1]
	}
	if err := starlark.ExecREPLChunk(file, thread, s.globals); err != nil || !shown {
		return err
	}
	value, err := starlark.EvalExprOptions(file.Options, thread, last.X, s.globals)
	if err == nil && value != starlark.None {
		s.globals["_"] = value
		thread.Print(thread, s.format(value))
	}
	return err
}

const (
	// A list that is wider than this is shown an item a line.
	maxListWidth = 100
	// maxListed is how many of those lines a person is shown.
	maxListed = 200
)

func (s *Session) format(v starlark.Value) string {
	switch v.(type) {
	case *starlark.List, *recordList:
	default:
		return v.String()
	}
	list := v.(starlark.Indexable)
	var items []string
	for i := range list.Len() {
		if s.options.Interactive && i == maxListed {
			items = append(items, fmt.Sprintf("... %d more; print(_) shows all", list.Len()-i))
			break
		}
		items = append(items, list.Index(i).String())
	}
	if line := "[" + strings.Join(items, ", ") + "]"; len(line) <= maxListWidth {
		return line
	}
	return "[\n    " + strings.Join(items, ",\n    ") + "\n]"
}

func (s *Session) help(thread *starlark.Thread, b *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var topic starlark.Value = starlark.String("")
	if err := starlark.UnpackArgs(b.Name(), args, kwargs, "name?", &topic); err != nil {
		return nil, err
	}
	name := topic.Type()
	switch topic := topic.(type) {
	case starlark.String:
		name = string(topic)
	case starlark.Callable:
		name = topic.Name()
	case *starlarkstruct.Module:
		name = topic.Name
	case *enum, *member:
		name = topic.String()
	}
	text, err := s.options.Help(name)
	if err == nil {
		thread.Print(thread, text)
	}
	return starlark.None, err
}

const nameCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

// Complete returns the unfinished name that text ends with, and the names that
// it could become. It follows fields and indexes, and never calls a function.
func (s *Session) Complete(text string) (prefix string, names []string) {
	before := strings.TrimRight(text, nameCharacters)
	prefix, names = text[len(before):], spellable(s.globals)
	if owner, dotted := strings.CutSuffix(before, "."); dotted {
		path := regexp.MustCompile(`[A-Za-z_]\w*(\.\w+|\[-?\d+\])*$`).FindString(owner)
		value, err := starlark.EvalOptions(dialect(), &starlark.Thread{}, sessionFile, path, s.globals)
		fields, ok := value.(starlark.HasAttrs)
		if err != nil || !ok {
			return prefix, nil
		}
		names = fields.AttrNames()
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, prefix) })
	slices.Sort(names)
	return prefix, slices.Compact(names)
}
