package core

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/triage/triage/native"
)

// A Reader reads the cores of one runtime.
type Reader struct {
	// Owns reports whether a core is this runtime's. It is also asked about the
	// first part of a stream, so that a refusal need not wait for the rest.
	Owns func(*Core) bool
	// Read gives what is there of a core that is cut short or lacks memory. It
	// returns [ErrForeign] if it finds no runtime after all.
	Read func(context.Context, *Core) (*native.Dump, error)
	// Refusal, in place of Read, says what to give for a runtime whose cores are not read.
	Refusal error
}

// Readers is a list of readers. The first that owns a core has it.
type Readers []Reader

// WithSymbols returns the same readers, for cores whose files may be among s.
func (rs Readers) WithSymbols(s *Symbols) Readers {
	with := slices.Clone(rs)
	for i, r := range rs {
		with[i].Read = func(ctx context.Context, c *Core) (*native.Dump, error) {
			c.Symbols = s
			return r.Read(ctx, c)
		}
	}
	return with
}

// Read reads an uncompressed core. One that is cut short is no error: its dump
// says so in Truncated and Problems.
func (rs Readers) Read(ctx context.Context, file io.ReaderAt, size int64) (*native.Dump, error) {
	c, err := Open(file, size)
	if err != nil {
		return nil, err
	}
	defer c.Close()
	owner := rs.owner(c)
	if owner.Refusal != nil {
		return nil, owner.Refusal
	}
	d, err := owner.Read(ctx, c)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(err, ErrForeign):
		return nil, refuseProgram(c)
	case err != nil:
		return nil, err
	}
	c.addProblems(d)
	return d, nil
}

func (rs Readers) owner(c *Core) Reader {
	for _, r := range rs {
		if r.Owns(c) {
			return r
		}
	}
	return Reader{Read: func(context.Context, *Core) (*native.Dump, error) { return nil, ErrForeign }}
}
