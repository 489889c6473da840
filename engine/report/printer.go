package report

import (
	"bufio"
	"cmp"
	"io"
	"math"
	"strings"

	"github.com/triage/triage/engine/internal/termtext"
)

// What text shows of long values unless it is verbose.
const (
	maxPartChars    = 1000
	maxMessageLines = 5
)

const (
	defaultWidth = 100
	minProse     = 40
)

// A part is a piece of a line, in one style. Its text need not be clean.
type part struct {
	style termtext.Style
	text  string
}

func plain(s string) part { return part{termtext.Plain, s} }
func bold(s string) part  { return part{termtext.Bold, s} }
func dim(s string) part   { return part{termtext.Dim, s} }
func alert(s string) part { return part{termtext.Alert, s} }

// A printer is the only way by which text for people is written, so that no
// line escapes cleaning. The first write error is kept for flush.
type printer struct {
	out     *bufio.Writer
	palette termtext.Palette
	width   int
	verbose bool
	folder  stackFolder
	// started and gap put one blank line between paragraphs, and none at either end.
	started, gap bool
}

func newPrinter(w io.Writer, o Options) *printer {
	return &printer{
		out:     bufio.NewWriter(w),
		palette: termtext.Palette(o.Color),
		width:   min(cmp.Or(o.Width, defaultWidth), 120),
		verbose: o.Verbose,
		folder:  stackFolder{keepHidden: o.Hidden},
	}
}

// render returns what print prints, without colour, for use inside another format.
func render(print func(*printer)) string {
	var b strings.Builder
	p := newPrinter(&b, Options{})
	print(p)
	_ = p.flush() // a Builder cannot fail
	return b.String()
}

func (p *printer) flush() error { return p.out.Flush() }

// limit returns n, or no limit if the printer is verbose.
func (p *printer) limit(n int) int {
	if p.verbose {
		return math.MaxInt32
	}
	return n
}

func (p *printer) paragraph() { p.gap = p.started }

func (p *printer) heading(title string) {
	p.paragraph()
	p.line(0, bold(title))
}

func (p *printer) line(indent int, parts ...part) {
	var b strings.Builder
	b.WriteString(strings.Repeat(" ", indent))
	for _, part := range parts {
		b.WriteString(p.palette.Paint(part.style, termtext.Cut(part.text, p.limit(maxPartChars))))
	}
	// Two clean parts can still add up to a command.
	_, _ = p.out.WriteString(when(p.gap, "\n") + termtext.Defuse(strings.TrimRight(b.String(), " ")) + "\n")
	p.started, p.gap = true, false
}

// field prints lines beside a label, and nothing if there are none.
func (p *printer) field(indent int, label part, lines ...string) {
	for i, line := range lines {
		if i == 0 {
			p.line(indent, label, plain(line))
		} else {
			p.line(indent+len(label.text), plain(line))
		}
	}
}

// prose wraps text of any number of lines beside a label.
func (p *printer) prose(indent int, label part, text string) {
	var lines []string
	for _, line := range termtext.Lines(text) {
		lines = append(lines, termtext.Wrap(line, max(p.width-indent-len(label.text), minProse))...)
	}
	p.field(indent, label, lines...)
}

// message prints the start of a runtime's message after the lead, with its line breaks.
func (p *printer) message(indent int, text string, lead ...part) {
	lines, more := head(termtext.Lines(text), p.limit(maxMessageLines))
	if len(lines) > 0 {
		lead, lines = append(lead, plain(lines[0])), lines[1:]
	}
	p.line(indent, lead...)
	for _, line := range lines {
		p.line(indent+4, plain(line))
	}
	if more > 0 {
		p.line(indent+4, dim("... "+count(more, "more line")))
	}
}
