package main

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/read"
)

// readDumps passes each dump at paths to use, as [read.Handler].Dump does, and
// prints what could not be read. If there was any such thing it returns
// exitIncomplete, after the rest has been used.
func readDumps(ctx context.Context, c *console, f *engineFlags, paths []string, use func(*native.Dump) func() error) error {
	ctx = f.outlastInterrupt(ctx, paths)
	e, err := f.newEngine(c)
	if err != nil {
		return err
	}
	if unmasked := use; f.masked {
		use = func(d *native.Dump) func() error { return unmasked(e.Mask(d)) }
	}
	var outcome error
	files, empty := 0, 0
	warnings, err := e.Read(ctx, paths, read.Handler{
		Dump: use,
		Error: func(problem *read.Error) error {
			c.complain(problem)
			outcome = exitIncomplete
			return nil
		},
		File: func(file read.File) error {
			if file.UnreadStacks > 0 {
				c.warn([]string{file.Warning()})
			}
			files++
			if file.Dumps == 0 {
				empty++
			}
			return nil
		},
	})
	if err != nil {
		return err
	}
	c.warn(warnings)
	if empty > 0 && outcome == nil {
		c.say(fmt.Sprintf("triage: %d of %d files held no dump", empty, files))
	}
	return outcome
}

// outlastInterrupt returns the context to read paths with. A pipe, as from "tail -f",
// may have no other end than Ctrl-C, so that ends only the pipes, and the report follows.
func (f *engineFlags) outlastInterrupt(ctx context.Context, paths []string) context.Context {
	if !slices.ContainsFunc(paths, isPipe) {
		return ctx
	}
	f.options.Interrupt = ctx.Done()
	return context.WithoutCancel(ctx)
}

func isPipe(path string) bool {
	info, err := os.Stat(path)
	return path == "-" || err == nil && info.Mode()&fs.ModeNamedPipe != 0
}
