package main

import (
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/triage/triage/engine/report"
)

// A console is the process's three standard streams.
type console struct {
	in       io.Reader
	out, err io.Writer
}

// complain prints an error to standard error. Errors quote users' files, so
// control characters are made harmless.
func (c *console) complain(err error) {
	for line := range strings.SplitSeq(strings.TrimRight(err.Error(), "\n"), "\n") {
		c.say(strings.ReplaceAll(line, "\t", "    "))
	}
}

// say prints one line to standard error.
func (c *console) say(line string) { fmt.Fprintln(c.err, report.CleanLine(line)) }

func (c *console) warn(warnings []string) {
	for _, warning := range warnings {
		c.say("warning: " + warning)
	}
}

// color reports whether standard output is a terminal that wants colour.
func (c *console) color() bool {
	return terminalWidth(c.out) > 0 && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}

// terminalWidth returns the number of columns, or 0 if w is not a terminal.
func terminalWidth(w io.Writer) int {
	file, ok := w.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) {
		return 0
	}
	if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
		return width
	}
	return 80
}
