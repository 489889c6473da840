package report

import (
	"maps"
	"slices"
	"strings"

	"github.com/triage/triage/engine/internal/termtext"
	"github.com/triage/triage/native"
)

// What text shows of a log's record unless it is verbose.
const (
	maxLinesBefore = 3
	maxLogFields   = 8
)

func testName(t native.TestCase) string { return join(" > ", t.Suite, t.Name) }

// logRecord gives the record as a logger might print it.
func logRecord(l *native.LogRecord) string {
	return join(": ", join(" ", l.Level, around("[", l.Thread, "]"), l.Logger), l.Message)
}

func logFields(l *native.LogRecord) []string {
	return mapped(slices.Sorted(maps.Keys(l.Fields)), func(name string) string { return name + "=" + l.Fields[name] })
}

// context prints the test that failed, and the log around the trace.
func (p *printer) context(indent int, d *native.Dump) {
	if name := testName(d.Test); name != "" {
		p.field(indent, label("Test"), name)
	}
	brief := func(text string) string { return termtext.Cut(strings.TrimSpace(text), p.limit(maxNameChars)) }
	before := d.Log.Before[max(0, len(d.Log.Before)-p.limit(maxLinesBefore)):]
	p.field(indent, label("Log before"), mapped(before, brief)...)
	if record := logRecord(&d.Log); record != "" {
		p.message(indent, record, label("Log"))
	}
	if fields := logFields(&d.Log); len(fields) > 0 {
		p.field(indent, label("Log fields"), some(mapped(fields, brief), p.limit(maxLogFields)))
	}
}
