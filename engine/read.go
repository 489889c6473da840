package engine

import (
	"cmp"
	"context"
	"errors"

	"github.com/triage/triage/engine/internal/judge"
	"github.com/triage/triage/engine/internal/mask"
	"github.com/triage/triage/engine/internal/outcome"
	"github.com/triage/triage/native"
	"github.com/triage/triage/native/read"
)

// Read passes on the dumps at paths as rules would see them: after the scripts'
// readers and triage_prepare, with signatures and in_app marks. It applies no rule,
// and returns the warnings about symbols and hooks.
// Paths that give no file reach h.Error first.
func (e *Engine) Read(ctx context.Context, paths []string, h read.Handler) ([]string, error) {
	j := e.newJudge(RunOptions{})
	reader, err := e.reader(j.LineFormats(ctx))
	if err != nil {
		return nil, err
	}
	files, missing := read.Expand(paths)
	for _, problem := range missing {
		if h.Error != nil {
			if err := h.Error(problem); err != nil {
				return nil, err
			}
		}
	}
	hooked := h
	if h.Dump != nil {
		hooked.Dump = e.prepareFor(ctx, j, h)
	}
	hooked.Error = func(problem *read.Error) error {
		if record := j.ReaderRecord(problem); record != nil {
			return e.passOnNotes(record, h)
		}
		if h.Error == nil {
			return nil
		}
		// An error may quote its input.
		if masked := e.masker.Text(problem.Err.Error()); masked != problem.Err.Error() {
			problem.Err = errors.New(masked)
		}
		return h.Error(problem)
	}
	err = j.Each(ctx, reader, files, hooked)
	return append(e.hookWarnings(), reader.Warnings()...), err
}

// prepareFor returns h.Dump with triage_prepare and signing in front of it.
func (e *Engine) prepareFor(ctx context.Context, j *judge.Judge, h read.Handler) func(*native.Dump) func() error {
	return func(d *native.Dump) func() error {
		var inOrder func() error
		prepared := j.Ahead(func() *outcome.Record {
			record := j.Prepare(ctx, d)
			inOrder = h.Dump(record.Dump)
			return record
		})
		return func() error {
			record := prepared()
			if err := e.passOnNotes(record, h); err != nil || inOrder == nil {
				return err
			}
			return inOrder()
		}
	}
}

// passOnNotes delivers what hooks printed, and how they failed.
func (e *Engine) passOnNotes(record *outcome.Record, h read.Handler) error {
	for _, line := range record.Printed {
		if e.options.Print != nil {
			e.options.Print(e.masker.Text(line))
		}
	}
	for _, failure := range record.Errors {
		if h.Error == nil {
			break
		}
		problem := &read.Error{Source: cmp.Or(failure.Problem.Source, record.Source), Err: errors.New(e.masker.Text(failure.Problem.Message))}
		if failure.Problem.Source == "" {
			problem.Line = record.Line
		}
		if err := h.Error(problem); err != nil {
			return err
		}
	}
	return nil
}

// Mask returns a dump from [Engine.Read] with its secrets masked, for printing. It leaves d as it was.
func (e *Engine) Mask(d *native.Dump) *native.Dump { return mask.Value(e.masker, d) }

// readFile returns all the dumps at a path, or the first error. The path "-" is a
// file too, since standard input is not a test's or a statement's to read.
func (e *Engine) readFile(ctx context.Context, path string) (dumps []*native.Dump, err error) {
	if path == "-" {
		path = "./-"
	}
	_, err = e.Read(ctx, []string{path}, read.Handler{
		Dump:  func(d *native.Dump) func() error { return func() error { dumps = append(dumps, d); return nil } },
		Error: func(problem *read.Error) error { return problem },
	})
	return dumps, err
}
