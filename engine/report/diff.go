package report

import (
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/triage/triage/engine"
	"github.com/triage/triage/engine/internal/termtext"
	"github.com/triage/triage/native"
)

const (
	diffFrames      = 15
	diffLabelWidth  = 18
	diffColumnChars = 200
)

// WriteDiff writes a comparison as [Text] or [JSON].
func WriteDiff(w io.Writer, format Format, c engine.Comparison, o Options) error {
	switch format {
	case JSON:
		return writeJSON(w, &c)
	case Text:
	default:
		return fmt.Errorf("a comparison cannot be written as %s", format)
	}
	p := newPrinter(w, o)
	p.line(0, bold(string(c.Verdict)), plain(": "+c.Reason))
	p.paragraph()
	for _, field := range c.Fields {
		p.fieldPair(field)
	}
	a, b := visibleFunctions(c.A), visibleFunctions(c.B)
	if rows := max(len(a), len(b)); rows > 0 {
		p.heading("Frames")
		p.sideBySide(a, b, min(rows, diffFrames))
		if rows > diffFrames {
			p.line(2, dim("... "+count(rows-diffFrames, "more frame")))
		}
	}
	return p.flush()
}

// fieldPair marks a field as equal (=), different (!) or missing on one side (?).
func (p *printer) fieldPair(field engine.FieldPair) {
	label := fmt.Sprintf(" %-*s", diffLabelWidth-2, field.Name)
	if field.A == field.B {
		p.line(0, dim("="), plain(label), plain(field.A))
		return
	}
	mark := alert("!")
	if field.A == "" || field.B == "" {
		mark = dim("?")
	}
	value := func(s string) part {
		if s == "" {
			return dim("(missing)")
		}
		return plain(s)
	}
	p.line(0, mark, plain(label), dim("A: "), value(field.A))
	p.line(diffLabelWidth, dim("B: "), value(field.B))
}

func visibleFunctions(w *native.Walk) []string {
	var names []string
	frames := w.RootCause().Frames
	for i := range frames {
		if f := &frames[i]; !f.Hidden && f.Kind != native.KindRuntime {
			names = append(names, termtext.Cut(termtext.Clean(frameName(f)), diffColumnChars))
		}
	}
	return names
}

func (p *printer) sideBySide(a, b []string, rows int) {
	left, right := make([]string, rows), make([]string, rows)
	copy(left, a)
	copy(right, b)
	width := 1
	for _, name := range left {
		width = max(width, utf8.RuneCountInString(name))
	}
	padded := func(s string) string { return s + strings.Repeat(" ", width+2-utf8.RuneCountInString(s)) }
	p.line(2, dim(padded("A")+"B"))
	for i := range rows {
		mark := alert("! ")
		if left[i] == right[i] {
			mark = dim("= ")
		}
		p.line(0, mark, plain(padded(left[i])), plain(right[i]))
	}
}
