package script

import (
	"context"
	"errors"
	"fmt"
	"regexp"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/triage/triage/native"
)

// A Reader is a format of the user's: the value of reader().
type Reader struct {
	// More is nil if a record is one line.
	Start, More *regexp.Regexp
	// Place is that of the call of reader().
	Place  syntax.Position
	read   *starlark.Function
	script *Script
}

var readerParams = []string{"start", "more", "read"}

func newReader(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var start, more string
	var read starlark.Value
	if err := starlark.UnpackArgs("reader", args, kwargs, "start", &start, "more??", &more, "read?", &read); err != nil {
		return nil, err
	}
	if !acceptsOneArgument(read) {
		return nil, errors.New("reader: read must be a function of one argument, the lines; write read = my_function, with no brackets")
	}
	r := &Reader{Place: thread.CallFrame(1).Pos, read: read.(*starlark.Function)}
	var err error
	r.Start, err = compileLinePattern("start", start)
	if err == nil && more != "" {
		r.More, err = compileLinePattern("more", more)
	}
	return r, err
}

func compileLinePattern(param, text string) (*regexp.Regexp, error) {
	if param == "start" && text == "" {
		return nil, errors.New("reader: start is empty; write a regular expression for a record's first line")
	}
	expression, err := regexp.Compile(text)
	if err != nil {
		return nil, fmt.Errorf("reader: %s: %w", param, err)
	}
	return expression, nil
}

// readersOf returns the readers in the value of triage_readers, and an error if it has anything else.
func (s *Script) readersOf(v starlark.Value) (readers []*Reader, err error) {
	for _, item := range itemsOf(v) {
		r, ok := item.(*Reader)
		if !ok {
			err = fmt.Errorf("%s holds a %s; write %[1]s = [reader(start = ..., more = ..., read = ...)]", readersHook, item.Type())
			continue
		}
		bound := *r
		bound.script = s
		readers = append(readers, &bound)
	}
	return readers, err
}

// Read calls the reader's function on the lines of one record. print may be nil.
func (r *Reader) Read(ctx context.Context, lines []string, print func(string)) ([]*native.Dump, error) {
	list := make([]starlark.Value, len(lines))
	for i, line := range lines {
		list[i] = starlark.String(line)
	}
	runner := r.script.borrow(ctx, print, func() int { return len(lines) })
	defer r.script.giveBack(runner)
	result, err := runner.call(r.read, starlark.NewList(list))
	if err != nil {
		return nil, placed(err, r.read)
	}
	var dumps []*native.Dump
	for _, item := range itemsOf(result) {
		d, err := ownDump(item)
		if err != nil {
			return nil, placed(fmt.Errorf("%s returned %w; return None, dump(walks = [...]) or a list of dumps", r.read.Name(), err), r.read)
		}
		if d != nil {
			dumps = append(dumps, d)
		}
	}
	return dumps, nil
}

// String and the methods below make a Reader a Starlark value.
func (r *Reader) String() string        { return fmt.Sprintf("reader(start = %q)", r.Start) }
func (r *Reader) Type() string          { return "reader" }
func (r *Reader) Freeze()               { r.read.Freeze() }
func (r *Reader) Truth() starlark.Bool  { return true }
func (r *Reader) Hash() (uint32, error) { return r.read.Hash() }
func (r *Reader) AttrNames() []string   { return readerParams }

// Attr lets a test try the parts one by one.
func (r *Reader) Attr(name string) (starlark.Value, error) {
	switch {
	case name == "start":
		return starlark.String(r.Start.String()), nil
	case name == "more" && r.More != nil:
		return starlark.String(r.More.String()), nil
	case name == "more":
		return starlark.None, nil
	case name == "read":
		return r.read, nil
	}
	return nil, nil
}
