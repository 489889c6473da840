package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"
)

const (
	// progressDelay keeps the bar out of short runs.
	progressDelay    = 500 * time.Millisecond
	progressInterval = 100 * time.Millisecond
	progressWidth    = 30
)

// A progressBar shows on a terminal how many files are done, and elsewhere nothing.
type progressBar struct {
	w       io.Writer
	next    time.Time
	showing bool
}

func newProgressBar(w io.Writer) *progressBar {
	if terminalWidth(w) < 2*progressWidth || os.Getenv("TERM") == "dumb" {
		return &progressBar{}
	}
	return &progressBar{w: w, next: time.Now().Add(progressDelay)}
}

func (b *progressBar) update(done, total int) {
	if b.w == nil || time.Now().Before(b.next) {
		return
	}
	b.next, b.showing = time.Now().Add(progressInterval), true
	filled := progressWidth * done / total
	fmt.Fprintf(b.w, "\r[%s%s] %d of %d files", strings.Repeat("#", filled), strings.Repeat(" ", progressWidth-filled), done, total)
}

func (b *progressBar) clear() {
	if b.showing {
		b.showing = false
		fmt.Fprint(b.w, "\r\x1b[K")
	}
}
