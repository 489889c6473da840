// Package read turns paths into dumps.
package read

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/text"
)

// Options configures a [Reader].
type Options struct {
	Symbols []string
	Jobs    int
	Stdin   io.Reader
}

// A Reader reads dumps.
type Reader struct{ options Options }

// A Handler receives what [Reader.Each] reads. Any member may be nil.
type Handler struct {
	Dump  func(d *native.Dump) (inOrder func() error)
	File  func(f File) error
	Error func(e *Error) error
	Done  func(index int) error
}

// A File is an input or an archive member that has been read.
type File struct {
	Source string
	Dumps  int
	Bytes  int64
}

// An Error is an input, or part of one, that could not be read.
type Error struct {
	Source string
	Line   int
	Err    error
}

func (e *Error) Error() string {
	if e.Line > 0 {
		return fmt.Sprintf("%s:%d: %v", e.Source, e.Line, e.Err)
	}
	return fmt.Sprintf("%s: %v", e.Source, e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

// New returns a Reader.
func New(o Options) (*Reader, error) { return &Reader{o}, nil }

// Warnings returns what was wrong with the symbols.
func (r *Reader) Warnings() []string { return nil }

// Expand turns folders into files.
func Expand(paths []string) (files []string, errs []*Error) {
	for _, path := range paths {
		if path == "-" {
			files = append(files, path)
			continue
		}
		_ = filepath.WalkDir(path, func(p string, e fs.DirEntry, err error) error {
			if err != nil {
				errs = append(errs, &Error{Source: p, Err: err})
			} else if !e.IsDir() {
				files = append(files, p)
			}
			return nil
		})
	}
	return files, errs
}

// DecodeJSON decodes one dump or bare walk.
func DecodeJSON(data []byte) (*native.Dump, error) {
	d := &native.Dump{Schema: native.SchemaVersion, Format: native.FormatJSONL}
	if err := json.Unmarshal(data, d); err != nil || d.Walks != nil {
		return d, err
	}
	d.Walks = make([]native.Walk, 1)
	return d, json.Unmarshal(data, &d.Walks[0])
}

// AppendJSON appends the dump as one line of JSON, without the newline.
func AppendJSON(dst []byte, d *native.Dump) []byte {
	line, _ := json.Marshal(d, json.Deterministic(true))
	return append(dst, line...)
}

// Each reads the files in order.
func (r *Reader) Each(ctx context.Context, files []string, h Handler) error {
	for i, file := range files {
		data, err := os.ReadFile(file)
		if file == "-" {
			data, err = io.ReadAll(r.options.Stdin)
		}
		dumps, errs := text.ReadAll(data, r.textFormats()...)
		if len(dumps) == 0 && bytes.HasPrefix(data, []byte("{")) {
			for line := range bytes.Lines(data) {
				if d, err := DecodeJSON(line); err != nil {
					errs = append(errs, err)
				} else {
					dumps = append(dumps, d)
				}
			}
		}
		if err != nil {
			errs = append(errs, err)
		}
		var steps []func() error
		for _, d := range dumps {
			d.Schema, d.Source = native.SchemaVersion, file
			if len(d.Walks) == 0 {
				d.Walks = make([]native.Walk, 1)
			}
			if h.Dump != nil {
				steps = append(steps, h.Dump(d))
			}
		}
		for _, err := range errs {
			if h.Error != nil {
				steps = append(steps, func() error { return h.Error(&Error{Source: file, Err: err}) })
			}
		}
		if h.File != nil {
			steps = append(steps, func() error { return h.File(File{file, len(dumps), int64(len(data))}) })
		}
		if h.Done != nil {
			steps = append(steps, func() error { return h.Done(i) })
		}
		for _, step := range append(steps, ctx.Err) {
			if step == nil {
				continue
			}
			if err := step(); err != nil {
				return err
			}
		}
	}
	return nil
}
