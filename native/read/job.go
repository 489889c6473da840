package read

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"syscall"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/assemble"
	"github.com/triage/triage/native/internal/text"
)

// frameWeight is about how many bytes of memory a frame takes.
const frameWeight = 200

// A job is the reading of one path, with all that is nested in it.
type job struct {
	*Reader
	ctx     context.Context
	handler *Handler
	queue   queue
	budget  *budget
}

// A tally is a [File] in the making. Only steps touch it, so it needs no lock.
type tally struct {
	source              string
	dumps               int
	unread, firstUnread int
}

func (j *job) inOrder(s step) { j.queue.add(0, func(emit func(step)) { emit(s) }) }

func (j *job) errorStep(source string, line int, err error) step {
	return func() error {
		if j.handler.Error == nil {
			return nil
		}
		return j.handler.Error(&Error{Source: source, Line: line, Err: withoutPath(err)})
	}
}

// fail does not let an error wait for its batch to fill.
func (j *job) fail(source string, line int, err error) {
	j.inOrder(j.errorStep(source, line, err))
	j.queue.flush()
}

func (j *job) readPath(path string) {
	if j.exclude.has(path) {
		if info, err := os.Stat(path); err == nil && j.handler.Bytes != nil {
			j.handler.Bytes(info.Size())
		}
		return
	}
	in := input{source: path}
	open := func() (io.ReadCloser, error) { return io.NopCloser(j.stdin), nil }
	if path != stdinPath {
		info, err := os.Stat(path)
		if err != nil {
			j.fail(path, 0, err)
			return
		}
		if info.Mode().IsRegular() {
			j.readFile(path, info.Size())
			return
		}
		open = func() (io.ReadCloser, error) { return os.Open(path) }
	}
	// A pipe may block for good, and must not hold a core that an earlier file needs.
	j.queue.awaitTurn()
	if j.ctx.Err() != nil {
		return
	}
	in.live = newLiveStream(j.ctx, j.interrupt, open, j.queue.flush)
	defer in.live.close()
	in.Reader, in.stored = in.live, func() int64 { return in.live.total }
	j.budget = &budget{stored: in.stored}
	j.readInput(in)
}

func (j *job) readFile(path string, size int64) {
	// A plain file ignores the flag, but without it package os spends four calls to set and clear it.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		j.fail(path, 0, err)
		return
	}
	defer file.Close()
	reader := &fileReader{file: file, size: size, progress: j.handler.Bytes}
	defer reader.count(size)
	in := input{Reader: &cancellable{j.ctx, reader}, source: path, at: reader, stored: func() int64 { return size }}
	j.budget = &budget{stored: in.stored}
	j.readInput(in)
}

// cancellable ends a long read when the context does.
type cancellable struct {
	ctx context.Context
	r   io.Reader
}

func (c *cancellable) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.r.Read(p)
}

// A fileReader notices a file that shrinks, as a log does when it is rotated, and tells of progress.
type fileReader struct {
	file *os.File
	// size is the file's size when it was opened, and offset how much has been read.
	size, offset int64
	progress     func(n int64)
	counted      atomic.Int64
}

// count tells of n more bytes, up to the file's size: an archive's or a core's may be read twice.
func (f *fileReader) count(n int64) {
	if f.progress == nil {
		return
	}
	after := f.counted.Add(n)
	if news := min(after, f.size) - (after - n); news > 0 {
		f.progress(news)
	}
}

func (f *fileReader) ReadAt(p []byte, offset int64) (int, error) {
	n, err := f.file.ReadAt(p, offset)
	f.count(int64(n))
	return n, err
}

func (f *fileReader) Read(p []byte) (int, error) {
	n, err := f.file.Read(p)
	f.offset += int64(n)
	f.count(int64(n))
	if errors.Is(err, io.EOF) && f.offset < f.size {
		// A file of the kernel's may end early, and keeps its size.
		if info, statErr := f.file.Stat(); statErr == nil && info.Size() != f.size {
			return n, fmt.Errorf("the file shrank from %d bytes while it was read, and ended after %d; run again on a copy", f.size, f.offset)
		}
	}
	return n, err
}

// found queues a dump that a reader returned.
func (j *job) found(t *tally, d *native.Dump, line int, pending text.Pending) {
	frames, fill := pending.Frames, pending.Fill
	for i := range d.Walks {
		n := countFrames(&d.Walks[i])
		if n > assemble.MaxFrames {
			j.fail(t.source, line, assemble.ErrTooManyFrames)
			return
		}
		frames += n + 2
	}
	j.queue.add(frames*frameWeight, func(emit func(step)) {
		if fill != nil {
			fill()
		}
		j.deliver(t, d, line, emit)
	})
}

func countFrames(w *native.Walk) int {
	n := len(w.Frames)
	for _, causes := range [][]native.Cause{w.Causes, w.Suppressed} {
		for _, c := range causes {
			n += len(c.Frames)
		}
	}
	return n
}

// deliver completes a dump and hands it to the handler. It is part of a task.
func (j *job) deliver(t *tally, d *native.Dump, line int, emit func(step)) {
	d.Schema = native.SchemaVersion
	// A dump that comes as JSON with a source of its own keeps that place.
	if d.Source == "" {
		d.Source = t.source
		if d.Line == 0 {
			d.Line = line
		}
	}
	if len(d.Walks) == 0 {
		d.Walks = []native.Walk{{ResultSource: native.SourceInferred}}
	}
	if j.jvmSymbols != nil {
		if err := contain(func() error { j.jvmSymbols.Apply(d); return nil }); err != nil {
			emit(j.errorStep(t.source, line, err))
		}
	}
	var then step
	if j.handler.Dump != nil {
		then = j.handler.Dump(d)
	}
	emit(func() error {
		t.dumps++
		if then == nil {
			return nil
		}
		return then()
	})
}

// contain turns a panic in a reader into an error, so that the batch goes on.
func contain(read func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error, please report it with this input: %v", cause)
		}
	}()
	return read()
}

// guarded makes a panic in a text reader cost one dump, not the rest of the file.
func guarded(formats []text.Format) []text.Format {
	for i, format := range formats {
		formats[i].Read = func(in *text.Lines) (d *native.Dump, err error) {
			err = contain(func() (err error) {
				d, err = format.Read(in)
				return err
			})
			return d, err
		}
	}
	return formats
}
