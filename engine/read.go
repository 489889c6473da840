package engine

import (
	"context"

	"github.com/triage/triage/engine/internal/mask"
	"github.com/triage/triage/native"
	"github.com/triage/triage/native/read"
)

// Read passes on the dumps at paths as rules would see them, with signatures
// and in_app marks, and applies no rule. It returns the warnings about symbols.
// Paths that give no file reach h.Error first.
func (e *Engine) Read(ctx context.Context, paths []string, h read.Handler) ([]string, error) {
	reader, err := e.reader()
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
	if use := h.Dump; use != nil {
		h.Dump = func(d *native.Dump) func() error {
			e.signer.Sign(d)
			return use(d)
		}
	}
	err = reader.Each(ctx, files, h)
	return reader.Warnings(), err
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
