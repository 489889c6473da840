package text

import (
	"slices"
	"strings"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/logrecord"
)

const (
	// linesBefore is how many lines above a record are kept, and maxLineBefore how much of each.
	linesBefore   = 5
	maxLineBefore = 500
	// messageLines is how many further lines a record's message may have above its trace.
	messageLines  = 12
	maxLogMessage = 4 << 10
)

// addContext gives a dump that starts at top the log record that it belongs to,
// and the lines above. p is the prefix of the dump's lines.
func (s *scanner) addContext(d *native.Dump, top cursor, p *prefix) {
	switch d.Format {
	case native.FormatJavaException, native.FormatDotnetException, native.FormatLogLine,
		native.FormatProcessExit, native.FormatTestResult, native.FormatScript:
	default:
		// The others are a runtime's own reports, which no logger wrote.
		return
	}
	r, start := logrecord.Record{LogRecord: d.Log, Time: d.Time}, top
	container := top.origin().record
	if r.Level == "" && (!container.isRead() || d.Format == native.FormatLogLine) {
		r, start = s.textRecord(d, top, p)
	}
	if container != nil {
		r, start = s.withContainer(r, d, top, start)
	}
	if d.Format == native.FormatLogLine && r.Message == "" {
		r.Message = strings.TrimSpace(d.Message[logrecord.HeadSize(d.Message):])
	}
	if r.Time == "" && r.Clock != "" {
		r.Fill(logrecord.Record{LogRecord: native.LogRecord{Fields: map[string]string{"time": strings.Clone(r.Clock)}}})
	}
	if d.Time == "" {
		d.Time = strings.Clone(r.Time)
	}
	d.Log = native.LogRecord{
		Level: r.Level, Logger: s.intern(r.Logger), Thread: s.intern(r.Thread),
		Message: strings.Clone(logrecord.Shorten(r.Message, maxLogMessage)), Fields: r.Fields, Before: linesAbove(start),
	}
}

// InLoggersJSON reports whether the first line came out of a JSON record with a level: a logger's, and not a shipper's.
func (in *Lines) InLoggersJSON() bool {
	container := in.first.origin().record
	return container != nil && in.scanner.splitter.FromJSON(container.json).Level != ""
}

// aboveTrace returns what a text says before it names the dump's exception.
func aboveTrace(text string, d *native.Dump) string {
	if len(d.Walks) > 0 && d.Walks[0].Exception.Type != "" {
		text, _, _ = strings.Cut(text, d.Walks[0].Exception.Type)
	}
	return text
}

// textRecord finds the record on the dump's first line or above it, and where it starts.
func (s *scanner) textRecord(d *native.Dump, top cursor, p *prefix) (logrecord.Record, cursor) {
	if r, ok := logrecord.FromLine(aboveTrace(top.line(), d)); ok {
		return withHeading(r, top)
	}
	reach := messageLines
	switch {
	case d.Format == native.FormatLogLine:
		reach = 0
	case d.Event != native.EventException && d.Event != native.EventOOM, d.Symptom == native.SymptomUnhandled, d.Format == native.FormatProcessExit:
		// The runtime printed it, whatever was logged last.
		return logrecord.Record{}, top
	}
	var below []string
	for c := top; len(below) <= reach && c.backward() && c.mark().owner == 0; {
		r, ok := logrecord.FromLine(c.line())
		if !ok {
			content, _ := p.strip(c.line())
			below = append(below, strings.TrimSpace(content))
			continue
		}
		if d.Format == native.FormatLogLine {
			if r.Message != "" {
				break
			}
			below = append(below, strings.TrimSpace(top.line()))
		}
		if len(below) > 0 {
			// Lines under a calm record are more likely another program's output than its message.
			if !r.IsAlarm() && r.Message != "" && strings.Join(below, "") != "" {
				break
			}
			// Microsoft's console logger puts scopes above the message.
			below = slices.DeleteFunc(below, func(line string) bool { return strings.HasPrefix(line, "=> ") })
			slices.Reverse(below)
			r.Message = strings.TrimSpace(r.Message + "\n" + strings.Join(below, "\n"))
		}
		return withHeading(r, c)
	}
	return logrecord.Record{}, top
}

func withHeading(r logrecord.Record, at cursor) (logrecord.Record, cursor) {
	if above := at; r.Logger == "" && above.backward() && r.AddHeading(above.line()) {
		return r, above
	}
	return r, at
}

// withContainer adds what the JSON records around top say to r, a record that was
// found in their text from start on.
func (s *scanner) withContainer(r logrecord.Record, d *native.Dump, top, start cursor) (logrecord.Record, cursor) {
	container := top.origin().record
	own := s.splitter.FromJSON(container.json)
	// A logger's own record, unlike a shipper's, does not continue the one before.
	if r.Level == "" || start.origin().record != container && own.Logger != "" {
		r, start = logrecord.Record{}, top
		r.Message = own.Message
		if !container.isRead() || strings.Contains(own.Message, "at ") && strings.Contains(own.Message, "\n") {
			r.Message = strings.TrimSpace(aboveTrace(own.Message, d))
		}
		for above := start; above.backward() && above.origin().record == container; {
			start = above
		}
	}
	r.Fill(own)
	for outer := container.outer; outer != nil; outer = outer.outer {
		r.Fill(s.splitter.FromJSON(outer.json))
	}
	return r, start
}

// linesAbove returns the last few lines above c that are not blank, back to another dump.
func linesAbove(c cursor) []string {
	var lines [linesBefore]string
	count, size := 0, 0
	for n := 0; n < 2*linesBefore && count < linesBefore && c.backward() && c.mark().owner == 0; n++ {
		if line := logrecord.Shorten(c.line(), maxLineBefore); skipBlanks(line, 0) < len(line) {
			count++
			lines[linesBefore-count], size = line, size+len(line)
		}
	}
	if count == 0 {
		return nil
	}
	// One copy serves them all.
	var all strings.Builder
	all.Grow(size)
	kept := slices.Clone(lines[linesBefore-count:])
	for i, line := range kept {
		all.WriteString(line)
		kept[i] = all.String()[all.Len()-len(line):]
	}
	return kept
}
