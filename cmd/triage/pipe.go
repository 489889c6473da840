package main

import (
	"errors"
	"io"
	"os/signal"
	"syscall"
)

// outliveReader lets a run finish its other outputs after the reader of w has gone, as "| head" does.
func outliveReader(w io.Writer) io.Writer {
	signal.Ignore(syscall.SIGPIPE)
	return lenientPipe{w}
}

type lenientPipe struct{ io.Writer }

func (p lenientPipe) Write(data []byte) (int, error) {
	n, err := p.Writer.Write(data)
	if errors.Is(err, syscall.EPIPE) {
		return len(data), nil
	}
	return n, err
}
