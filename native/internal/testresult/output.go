package testresult

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/logrecord"
	"github.com/triage/triage/native/internal/text"
)

// isOutcome knows the elements that explain how a test ended. Their traces have been read as
// its failure, or else are those of a skip, of an expected exception, or of a try that was repeated.
func isOutcome(e *element) bool {
	switch e.name {
	case "skipped", "reason", "exception", "ErrorInfo", "assertions", "flakyFailure", "flakyError", "rerunFailure", "rerunError", "rerun":
		return e.parent.role != otherRole || e.name != "exception"
	}
	return isVerdict(e) && e.role == detailRole
}

// readOutput reads the dumps in the text of an element and its children. They are no test's
// failure. own is the dump of the test that printed them, if it failed.
func (d *document) readOutput(e *element, own *native.Dump) {
	if d.isOwn {
		return
	}
	d.eachText(e, func(f text.Found) {
		if f.Dump == nil || d.isOutput(f.Dump) && (own == nil || !isSameTrace(own, f.Dump)) {
			d.deliver(heldDump{Found: f})
		}
	})
}

// isOutput reports whether to keep a dump that a test printed, and makes it no test's own.
func (d *document) isOutput(dump *native.Dump) bool {
	if dump.Test.Name == "" {
		return true
	}
	// It is the runner's console, or that of a build which a test ran.
	isRepeat := d.failed[dump.Test.Name]
	if !d.isResults {
		return noticeOf(dump) == ""
	}
	dump.Test = native.TestCase{}
	delete(dump.Attrs, "test_report")
	return !isRepeat && dump.Format != native.FormatTestResult
}

func (d *document) eachText(e *element, found func(text.Found)) {
	read := func(s string, line int) {
		// The shortest dump is a shell's word that a process died.
		if len(s) < len("Killed") {
			return
		}
		for _, f := range d.readText(s) {
			// A reference to a line end starts no line of the file.
			f.Line = min(line+max(f.Line, 1)-1, d.in.line)
			if f.Dump != nil {
				f.Dump.Line = f.Line
			}
			found(f)
		}
	}
	for _, a := range e.attrs {
		if strings.Contains(a.Value, "\n") || strings.Contains(a.Value, " at ") {
			read(a.Value, e.line)
		}
	}
	read(string(bytes.TrimRight(e.text, " \t\r\n")), e.textLine)
	for _, c := range e.children {
		if !d.isResults || !isOutcome(c) {
			d.eachText(c, found)
		}
	}
}

func isSameTrace(a, b *native.Dump) bool {
	x, y := &a.Walks[0], &b.Walks[0]
	sameFunction := func(f, g native.Frame) bool { return f.Function == g.Function && f.Line == g.Line }
	// A runner may have trimmed its copy.
	shared := min(len(x.Frames), len(y.Frames))
	// Below the test's own method is the runner, which takes another way for a retry.
	if own := slices.IndexFunc(x.Frames, func(f native.Frame) bool { return f.Class == a.Test.Suite }); own >= 0 {
		shared = min(shared, own+1)
	} else if a.Test.Name != "" && a.Test == b.Test && x.Exception == y.Exception {
		shared = min(shared, 1)
	}
	return x.Exception.Type == y.Exception.Type && shared > 0 && slices.EqualFunc(x.Frames[:shared], y.Frames[:shared], sameFunction) &&
		x.RootCause().Type == y.RootCause().Type
}

// readRecord reads one entry of Log4j's or java.util.logging's XML layout, or of the Event Log.
func (d *document) readRecord(e *element) {
	for _, c := range e.children {
		if c.name == "exception" && c.child("frame").name != "" || c.name == "Thrown" {
			var trace bytes.Buffer
			writeThrown(&trace, c, "")
			c.text, c.attrs, c.children = trace.Bytes(), nil, nil
		}
	}
	d.eachText(e, func(f text.Found) {
		if f.Dump != nil && !d.isOutput(f.Dump) {
			return
		}
		if f.Dump != nil && isTrace(f.Dump) {
			addRecord(f.Dump, e)
		}
		d.emit(f)
	})
}

// writeThrown prints an exception that is kept as elements as Java does.
func writeThrown(b *bytes.Buffer, e *element, caption string) {
	// java.util.logging has the class in the message.
	b.WriteString(caption + strings.Trim(e.attr("name")+": "+e.value("message"), ": ") + "\n")
	for _, frame := range slices.Concat(e.children, e.child("ExtendedStackTrace").children) {
		if frame.name != "frame" && frame.name != "ExtendedStackTraceItem" {
			continue
		}
		place := cmp.Or(frame.value("file"), "Unknown Source")
		if line := frame.value("line"); line != "" {
			place += ":" + line
		}
		fmt.Fprintf(b, "\tat %s.%s(%s)\n", frame.value("class"), frame.value("method"), place)
	}
	if common := e.attr("commonElementCount"); text.LeadingNumber(common) > 0 {
		fmt.Fprintf(b, "\t... %s more\n", common)
	}
	if cause := e.child("Cause"); cause.name != "" {
		writeThrown(b, cause, "Caused by: ")
	}
}

// addRecord gives a dump its log record. As JSON, the levels and times are read as any other logger's.
func addRecord(dump *native.Dump, e *element) {
	message := e.value("message", "Message")
	if strings.Contains(message, "at ") && strings.Contains(message, "\n") {
		message = firstLines(message, 1)
	}
	fields, err := json.Marshal(map[string]string{
		"level": e.value("level"), "logger": e.value("logger", "loggerName"), "thread": e.value("thread"), "message": clip(message),
		"timestamp": cmp.Or(e.value("timestamp", "timeMillis", "date"), e.child("Instant").attr("epochSecond"),
			e.child("System").child("TimeCreated").attr("SystemTime")),
	}, json.Deterministic(true))
	if err != nil {
		return
	}
	record := new(logrecord.Splitter).FromJSON(string(fields))
	record.Fields = nil
	dump.Log, dump.Time = record.LogRecord, cmp.Or(dump.Time, record.Time)
}
