package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"
)

const (
	// progressDelay keeps the bar out of short runs.
	progressDelay    = 500 * time.Millisecond
	progressInterval = 100 * time.Millisecond
	progressWidth    = 20
	// progressColumns is room for the bar and its words, as a line that wraps cannot be erased.
	progressColumns = 64
)

// A progressBar shows how much of the files has been read, and a clock.
type progressBar struct {
	// mutex guards the terminal too.
	mutex            sync.Mutex
	w                io.Writer
	done, total      int64
	showing, stopped bool
}

// startProgress draws a bar if standard error is a terminal, and erases it before
// anything else is written to the console. After stop, the console is as it was.
func (c *console) startProgress() (update func(done, total int64), stop func()) {
	if terminalWidth(c.err) < progressColumns || os.Getenv("TERM") == "dumb" {
		return nil, func() {}
	}
	bar, before := &progressBar{w: c.err}, *c
	c.err = erasingWriter{bar, c.err}
	if terminalWidth(c.out) > 0 {
		c.out = erasingWriter{bar, c.out}
	}
	go func() {
		start := time.Now()
		time.Sleep(progressDelay)
		for bar.draw(time.Since(start)) {
			time.Sleep(progressInterval)
		}
	}()
	return bar.update, func() { bar.stop(); *c = before }
}

func (b *progressBar) update(done, total int64) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.done, b.total = max(b.done, done), total
}

// draw reports whether to go on.
func (b *progressBar) draw(elapsed time.Duration) bool {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if !b.stopped && b.total > 0 {
		const mebibyte = 1 << 20
		filled := int(progressWidth * min(b.done, b.total) / b.total)
		fmt.Fprintf(b.w, "\r[%-*s] %.1f of %.1f MiB, %s\x1b[K", progressWidth, strings.Repeat("#", filled),
			float64(b.done)/mebibyte, float64(b.total)/mebibyte, elapsed.Truncate(time.Second))
		b.showing = true
	}
	return !b.stopped
}

func (b *progressBar) stop() {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.stopped = true
	b.erase()
}

func (b *progressBar) erase() {
	if b.showing {
		b.showing = false
		fmt.Fprint(b.w, "\r\x1b[K")
	}
}

type erasingWriter struct {
	bar *progressBar
	w   io.Writer
}

func (e erasingWriter) Write(data []byte) (int, error) {
	e.bar.mutex.Lock()
	defer e.bar.mutex.Unlock()
	e.bar.erase()
	return e.w.Write(data)
}
