package main

import (
	"errors"
	"io"
	"syscall"
)

// A lenientPipe lets a run finish its other outputs after its reader has gone, as "| head" does.
type lenientPipe struct{ io.Writer }

func (p lenientPipe) Write(data []byte) (int, error) {
	n, err := p.Writer.Write(data)
	if errors.Is(err, syscall.EPIPE) {
		return len(data), nil
	}
	return n, err
}
