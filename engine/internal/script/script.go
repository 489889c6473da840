// Package script runs users' Starlark scripts, their tests and the prompt.
//
// A file is parsed, checked for the mistakes that can be known without running
// it (check.go, habits.go, infer.go), rewritten so that operators go through guards
// (rewrite.go, guards.go, compare.go) and then initialised (load.go). It sees
// the library's rows as lazily converted values (env.go, record.go, enum.go),
// and every call runs under limits (limits.go).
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
var ErrNoHook = errors.New("the script defines no hook; write def triage(walk), def triage_dump(dump) or def summarize(batch)")

const (
	walkHook  = "triage"
	dumpHook  = "triage_dump"
	batchHook = "summarize"
)

// A Script is a loaded script. It is safe for concurrent use.
type Script struct {
	walk, dump, batch       *kind
	onWalk, onDump, onBatch *starlark.Function
	runners                 sync.Pool
}

// Load reads, checks and initialises the script at name in fsys, the folder
// tree that its load statements may reach; symbolic links that leave the tree
// are refused, so os.DirFS will do. Errors are of type [*Error], and start
// "display:line:column:".
func Load(lib *builtins.Library, fsys fs.FS, name, display string) (*Script, []error) {
	l := newLoader(context.Background(), newEnv(lib), fsys, nil)
	globals := l.loadMain(name, display)
	if len(l.errs) > 0 {
		return nil, l.errs
	}
	s := &Script{walk: kindOf[native.Walk](l.env), dump: kindOf[native.Dump](l.env), batch: kindOf[outcome.Batch](l.env)}
	s.runners.New = func() any { return newRunner() }
	hook := func(name string) *starlark.Function {
		fn, ok := globals[name].(*starlark.Function)
		if !ok && globals[name] != nil {
			l.errs = append(l.errs, &Error{File: display, Err: fmt.Errorf("%s is a %s; a hook is a function, so write def %[1]s(...)", name, globals[name].Type())})
		}
		return fn
	}
	s.onWalk, s.onDump, s.onBatch = hook(walkHook), hook(dumpHook), hook(batchHook)
	if len(l.errs) > 0 {
		return nil, l.errs
	}
	if s.onWalk == nil && s.onDump == nil && s.onBatch == nil {
		return nil, []error{&Error{File: display, Line: 1, Err: ErrNoHook}}
	}
	return s, nil
}

func (s *Script) borrow(ctx context.Context, print func(string), items func() int) *runner {
	r := s.runners.Get().(*runner)
	r.ctx, r.print, r.items = ctx, print, items
	return r
}

func (s *Script) giveBack(r *runner) {
	r.ctx, r.print, r.items = nil, nil, nil
	s.runners.Put(r)
}

// Run calls triage_dump, then triage on each walk. A call that fails adds an
// [*Error], and the others go on. If ctx ends, its error is the last. print may be nil.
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
		if _, over := errors.AsType[limitError](err); over {
			overruns++
			if overruns == maxOverruns && i+1 < len(d.Walks) {
				skipped := placed(fmt.Errorf("skipped the last %d walks, after %d calls passed a limit", len(d.Walks)-i-1, overruns), s.onWalk)
				skipped.Input = describeInput(d, -1)
				return findings, append(errs, skipped)
			}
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
