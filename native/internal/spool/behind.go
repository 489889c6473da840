package spool

import (
	"sync"
	"sync/atomic"
)

// buffersBehind is how far the writing may lag.
const buffersBehind = 8

// An Appender writes to a [File] on a goroutine of its own, while its caller
// unpacks the next piece. The file's size counts what is still on its way.
type Appender struct {
	file    *File
	free    chan []byte
	full    chan piece
	pending sync.WaitGroup
	err     atomic.Pointer[error]
	// spare held only zeros, so it was not passed on and is still in the processor's cache.
	spare []byte
}

type piece struct {
	data   []byte
	offset int64
}

// Behind returns an appender with buffers of that size. It must be closed.
func (f *File) Behind(size int) *Appender {
	a := &Appender{file: f, free: make(chan []byte, buffersBehind), full: make(chan piece, buffersBehind)}
	for range buffersBehind {
		a.free <- make([]byte, size)
	}
	go func() {
		for p := range a.full {
			if err := f.writeAt(p.data, p.offset); err != nil {
				a.err.CompareAndSwap(nil, &err)
			}
			a.free <- p.data[:size]
			a.pending.Done()
		}
	}()
	return a
}

// Buffer returns a buffer to fill, and to give to Append.
func (a *Appender) Buffer() []byte {
	if a.spare == nil {
		a.spare = <-a.free
	}
	return a.spare
}

// Append takes over the buffer, of which data is the start. Its error is that of an earlier write.
func (a *Appender) Append(data []byte) error {
	if run(data, true) < len(data) {
		a.pending.Add(1)
		a.full <- piece{data, a.file.size}
		a.spare = nil
	}
	a.file.size += int64(len(data))
	return a.failure()
}

// Wait returns once the file can be read to its end.
func (a *Appender) Wait() { a.pending.Wait() }

// Close waits, and returns the first failure.
func (a *Appender) Close() error {
	close(a.full)
	a.Wait()
	return a.failure()
}

func (a *Appender) failure() error {
	if err := a.err.Load(); err != nil {
		return *err
	}
	return nil
}
