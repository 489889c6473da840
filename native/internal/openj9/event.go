package openj9

import (
	"strconv"
	"strings"
	"time"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/platform"
)

// An Event is what made the VM write dumps.
type Event struct {
	// Name is the VM's, such as "gpf" or "systhrow".
	Name string
	// Detail is the exception's class, for events that have one, and Message is its message.
	Detail, Message string
}

// ParseEvent reads an event from the quoted parts of a line, whose other words may
// be in any language: name, detail and message, as far as they are there.
func ParseEvent(line string) (Event, bool) {
	parts := strings.SplitN(line, `"`, 6)
	if len(parts) < 3 {
		return Event{}, false
	}
	e := Event{Name: parts[1]}
	if len(parts) > 4 {
		e.Detail = parts[3]
	}
	if len(parts) > 5 {
		e.Message, _, _ = strings.Cut(parts[5], `" Nested Exception: `)
		if end := strings.LastIndexByte(e.Message, '"'); end >= 0 && len(e.Message) == len(parts[5]) {
			e.Message = e.Message[:end]
		}
	}
	return Event{strings.Clone(e.Name), strings.Clone(e.Detail), strings.Clone(e.Message)}, true
}

// Kind returns the model's name for the event.
func (e Event) Kind() native.Event {
	switch e.Name {
	case "gpf", "abort":
		return native.EventCrash
	case "traceassert":
		return native.EventAssertion
	case "systhrow", "throw", "catch", "uncaught":
		if strings.Contains(e.Detail, "OutOfMemoryError") {
			return native.EventOOM
		}
		return native.EventException
	}
	return native.EventSnapshot
}

// Exception returns what was thrown, if the event is about an exception.
func (e Event) Exception() native.Exception {
	if kind := e.Kind(); kind != native.EventOOM && kind != native.EventException {
		return native.Exception{}
	}
	// A throw or catch event names the place after "#".
	class, _, _ := strings.Cut(e.Detail, "#")
	return native.Exception{Type: strings.ReplaceAll(class, "/", "."), Message: e.Message}
}

// Apply records the event in d, whose Attrs must exist. What d already says stands.
func (e Event) Apply(d *native.Dump) {
	d.Attrs["dump_event"] = e.Name
	if d.Event != "" {
		return
	}
	d.Event = e.Kind()
	switch thrown := e.Exception(); {
	case e.Name == "abort" && d.Signal == "":
		d.Signal = "SIGABRT"
	case thrown.Message != "":
		d.Message = thrown.Type + ": " + thrown.Message
	case thrown.Type != "":
		d.Message = thrown.Type
	}
	if e.Name == "uncaught" {
		d.Symptom = native.SymptomUnhandled
	}
}

// FindTime finds "2021/03/04 01:22:48" or "2021/03/04 at 01:22:48:615" in line. The
// VM prints no zone, so the result is the wall clock's reading, as if in UTC.
func FindTime(line string) (time.Time, bool) {
	const date, clock = "2006/01/02", "15:04:05"
	// The last, since an exception's message may hold a date too.
	for end := len(line); ; {
		slash := strings.LastIndexByte(line[:end], '/')
		start := slash - len("2006/01")
		if start < 0 {
			return time.Time{}, false
		}
		end = slash
		if line[start+len("2006")] != '/' || start+len(date) > len(line) {
			continue
		}
		rest := strings.TrimPrefix(strings.TrimLeft(line[start+len(date):], " "), "at ")
		if len(rest) < len(clock) {
			continue
		}
		t, err := time.Parse(date+clock, line[start:start+len(date)]+rest[:len(clock)])
		if err != nil {
			continue
		}
		if rest = rest[len(clock):]; len(rest) >= 4 && rest[0] == ':' {
			millis, _ := strconv.ParseUint(rest[1:4], 10, 16)
			t = t.Add(time.Duration(millis) * time.Millisecond)
		}
		return t, true
	}
}

// LocalLayout formats a time whose zone is unknown.
const LocalLayout = "2006-01-02T15:04:05.999"

// PIDOfFile returns the process id in a default dump name, "core.DATE.TIME.PID.SEQ.dmp", or 0.
func PIDOfFile(path string) int {
	parts := strings.Split(platform.BaseName(path), ".")
	if len(parts) < 5 || len(parts[1]) != len("20060102") || len(parts[2]) != len("150405") {
		return 0
	}
	pid, err := strconv.ParseInt(parts[3], 10, 32)
	if err != nil || pid < 0 {
		return 0
	}
	return int(pid)
}
