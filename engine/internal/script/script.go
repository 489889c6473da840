// Package script runs users' Starlark scripts, their tests and the prompt.
//
// A file goes through these stages:
//
//   - It is parsed, and checked for the mistakes that can be known without running
//     it (check*.go, habits.go), with what infer.go can tell of its values.
//   - Its operators are rewritten to go through guards (rewrite.go, guards.go, compare.go).
//   - It is initialised, with the files that it loads and reads (load.go, files.go).
//   - Its hooks are picked out (hooks.go), and called (script.go, reader.go).
//
// A script sees the library's rows as lazily converted values (env.go, record.go,
// enum.go), beside a standard library of its own (stdlib.go, construct.go,
// replace.go, finding.go) that manual.go describes. Every call runs under limits
// (limits.go, holdings.go).
package script

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync"

	"go.starlark.net/starlark"

	"github.com/triage/triage/builtins"
	"github.com/triage/triage/engine/internal/outcome"
	"github.com/triage/triage/native"
)

// ErrNoHook is wrapped by the only error of a script that loads but defines no
// hook. In a folder of rules such a file is a library for load().
var ErrNoHook = errors.New("the script defines no hook; write def triage(walk), def triage_dump(dump) or def summarize(batch), " +
	`or see "triage doc scripts" for the others`)

// A Host is what scripts are loaded against.
type Host struct {
	Lib *builtins.Library
	// Libraries has the folder that each @NAME of a load statement stands for.
	Libraries map[string]string
	// Vetted is for scripts that load no file, and that a test has checked. Checking the bundled ones takes a tenth of start-up.
	Vetted bool
}

// A Script is a loaded script. It is safe for concurrent use.
type Script struct {
	// Readers is the list triage_readers.
	Readers []*Reader
	// Warnings names the globals that look like hooks, but are none.
	Warnings []error
	// Loaded is a digest of the other files that the script has loaded and read, if any.
	Loaded string

	walk, dump, batch                            *kind
	onWalk, onDump, onBatch, onPrepare, onRender *starlark.Function
	runners                                      sync.Pool
}

// Load reads, checks and initialises the script at name in fsys, the folder
// tree that its load statements may reach; symbolic links that leave the tree
// are refused, so os.DirFS will do. imported has the names that other scripts
// take from this one. Errors are of type [*Error], and start "display:line:column:".
// With [ErrNoHook] there is a script too, for its warnings.
func Load(h Host, fsys fs.FS, name, display string, imported ...string) (*Script, []error) {
	l := newLoader(context.Background(), newEnv(h), nil)
	l.vetted = h.Vetted
	for _, name := range imported {
		l.used[name] = true
	}
	globals := l.loadMain(source{tree: fsys, name: name, display: display})
	if len(l.errs) > 0 {
		return nil, l.errs
	}
	s := &Script{Loaded: l.digest(), walk: kindOf[native.Walk](l.env), dump: kindOf[native.Dump](l.env), batch: kindOf[outcome.Batch](l.env)}
	s.runners.New = func() any { return newRunner() }
	errs := s.bindHooks(display, globals, l.used)
	if len(errs) > 0 && !errors.Is(errs[0], ErrNoHook) {
		return nil, errs
	}
	return s, errs
}

func (s *Script) borrow(ctx context.Context, print func(string), items func() int) *runner {
	r := s.runners.Get().(*runner)
	r.ctx, r.print, r.items = ctx, print, items
	r.printed, r.maxPrinted = 0, basePrinted
	return r
}

func (s *Script) giveBack(r *runner) {
	r.ctx, r.print, r.items = nil, nil, nil
	s.runners.Put(r)
}

// Run calls triage_dump, then triage on each walk. A call that fails adds an
// [*Error], and the others go on, up to [MaxOverruns]. If ctx ends, its error is the last. print may be nil.
func (s *Script) Run(ctx context.Context, d *native.Dump, print func(string)) (findings []outcome.Finding, errs []error) {
	if s.onDump == nil && s.onWalk == nil {
		return nil, nil
	}
	r := s.borrow(ctx, print, func() int { return dumpItems(d) })
	defer s.giveBack(r)
	var index walkIndex
	overruns := 0
	for i := -1; i < len(d.Walks); i++ {
		var found []*reported
		var err *Error
		switch {
		case i < 0 && s.onDump != nil:
			found, err = r.callHook(dumpHook, s.onDump, s.dump.wrap(d, d))
		case i >= 0 && s.onWalk != nil:
			found, err = r.callHook(walkHook, s.onWalk, s.walk.wrap(&d.Walks[i], d))
		default:
			continue
		}
		if ctx.Err() != nil {
			return findings, append(errs, ctx.Err())
		}
		for _, f := range found {
			finding := f.Finding
			finding.Walk = i
			if f.walk != nil && (i < 0 || f.walk != &d.Walks[i]) {
				finding.Walk = index.find(d, f.walk)
			}
			findings = append(findings, finding)
		}
		if err == nil {
			continue
		}
		err.Input = describeInput(d, i)
		errs = append(errs, err)
		overruns += Overruns(err)
		if overruns >= MaxOverruns {
			break
		}
	}
	return findings, errs
}

func (r *runner) callHook(name string, hook *starlark.Function, arg starlark.Value) ([]*reported, *Error) {
	result, err := r.call(hook, arg)
	if err != nil {
		return nil, placed(err, hook)
	}
	if result == starlark.None {
		return nil, nil
	}
	found, err := findingsOf(name, result)
	if err != nil {
		return nil, placed(err, hook)
	}
	if name != batchHook {
		for _, f := range found {
			if f.Source != "" || f.Line != 0 || f.Thread != "" {
				return nil, placed(fmt.Errorf("%s returned a finding with source, line or thread, which only summarize may give; write walk = to name a thread", name), hook)
			}
		}
	}
	return found, nil
}

func describeInput(d *native.Dump, walk int) string {
	text := d.Source
	if text == "" {
		text = "a dump"
	} else if d.Line > 0 {
		text += fmt.Sprint(":", d.Line)
	}
	switch {
	case walk < 0:
		return text
	case d.Walks[walk].Thread == "":
		return fmt.Sprintf("%s, walk %d", text, walk+1)
	}
	return fmt.Sprintf("%s, thread %.200q", text, d.Walks[walk].Thread)
}

// Summarizes reports whether the script defines summarize.
func (s *Script) Summarizes() bool { return s.onBatch != nil }

// Summarize calls summarize, if the script defines it.
func (s *Script) Summarize(ctx context.Context, b *outcome.Batch, print func(string)) ([]outcome.Finding, error) {
	if s.onBatch == nil {
		return nil, nil
	}
	r := s.borrow(ctx, print, func() int { return batchItems(b) })
	defer s.giveBack(r)
	found, err := r.callHook(batchHook, s.onBatch, s.batch.wrap(b, nil))
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		return nil, err
	}
	var findings []outcome.Finding
	for _, f := range found {
		findings = append(findings, f.place())
	}
	return findings, nil
}

// Prepares reports whether the script defines triage_prepare.
func (s *Script) Prepares() bool { return s.onPrepare != nil }

// Prepare calls triage_prepare. It returns the dump to use, which is d if the hook returns None or fails.
func (s *Script) Prepare(ctx context.Context, d *native.Dump, print func(string)) (*native.Dump, error) {
	r := s.borrow(ctx, print, func() int { return dumpItems(d) })
	defer s.giveBack(r)
	result, err := r.call(s.onPrepare, s.dump.wrap(d, d))
	var changed *native.Dump
	if err == nil {
		changed, err = ownDump(result)
		if err != nil {
			err = fmt.Errorf("%s returned %w; return None or a dump, such as replace(dump, walks = [...])", prepareHook, err)
		}
	}
	switch {
	case err != nil:
		failure := placed(err, s.onPrepare)
		failure.Input = describeInput(d, -1)
		return d, failure
	case changed == nil:
		return d, nil
	case changed.Source == "":
		changed.Source, changed.Line = d.Source, d.Line
	}
	return changed, nil
}

// Renders reports whether the script defines triage_render.
func (s *Script) Renders() bool { return s.onRender != nil }

// Render calls triage_render.
func (s *Script) Render(ctx context.Context, b *outcome.Batch, print func(string)) (string, error) {
	r := s.borrow(ctx, print, func() int { return batchItems(b) })
	defer s.giveBack(r)
	result, err := r.call(s.onRender, s.batch.wrap(b, nil))
	text, isText := result.(starlark.String)
	if err == nil && !isText {
		err = fmt.Errorf(`%s returned a %s; return text, such as json.encode(...), or "" for an empty report`, renderHook, result.Type())
	}
	if err != nil {
		return "", placed(err, s.onRender)
	}
	return string(text), nil
}
