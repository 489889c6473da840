package console

import (
	"strings"
	"time"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/assemble"
	"github.com/triage/triage/native/internal/openj9"
)

// agents follows the JVMDUMP messages.
type agents struct {
	// closed is set by the closing message of an event that the process does not go on from.
	began, closed bool
	// pending counts the events that have begun and not ended.
	pending int
	time    time.Time
	files   map[string]bool
	// jitDump is set once the JIT repeats a compilation, which is meant to crash again.
	jitDump bool
}

func (r *reader) readAgent(kind head, line string) {
	d, a := r.dump, &r.agents
	id, message, _ := strings.Cut(line, " ")
	if kind == eventHead {
		a.pending++
		if a.began {
			return
		}
		a.began, r.crash.open = true, false
		r.in.SetGap(reportGap)
		if event, ok := openj9.ParseEvent(message); ok {
			event.Apply(d)
			r.walk.Exception = event.Exception()
		}
		if t, ok := openj9.FindTime(message); ok {
			a.time, d.Time = t, t.Format(openj9.LocalLayout)
		}
		return
	}
	switch id {
	case "JVMDUMP007I", "JVMDUMP010I", "JVMDUMP032I":
		r.addFile(dumpPath(id, message))
		a.jitDump = a.jitDump || strings.Contains(message, "jitdump")
	case "JVMDUMP013I", "JVMDUMP056I":
		// The same process may well run out of memory again.
		a.pending--
		if d.Event != native.EventOOM && (a.pending <= 0 || d.Event != native.EventSnapshot) {
			a.closed = true
			r.in.SetGap(excerptGap)
		}
	case "JVMDUMP051I":
		if r.walk.Thread == "" {
			r.walk.Thread = strings.Clone(quoted(message))
		}
	case "JVMDUMP012E":
		if strings.Contains(message, "System") {
			assemble.FirstAttr(r.dump, "core_warning", line)
		}
	case "JVMPORT030W", "JVMPORT049I":
		assemble.FirstAttr(r.dump, "core_warning", line)
	}
}

func (r *reader) addFile(path string) {
	if path == "" || r.agents.files[path] {
		return
	}
	if r.agents.files == nil {
		r.agents.files = map[string]bool{}
	}
	path = strings.Clone(path)
	r.agents.files[path] = true
	r.dump.Files = append(r.dump.Files, path)
	if r.dump.PID == 0 {
		r.dump.PID = openj9.PIDOfFile(path)
	}
}

// dumpPath returns the file that a message names. Only a request quotes it, so
// the other message is read in English alone.
func dumpPath(id, message string) string {
	if id != "JVMDUMP010I" {
		return quoted(message)
	}
	_, path, _ := strings.Cut(message, " written to ")
	if strings.HasPrefix(path, "{") {
		return "" // "{nothing to snap}"
	}
	return path
}

func quoted(s string) string {
	_, s, _ = strings.Cut(s, "'")
	return s[:max(0, strings.LastIndexByte(s, '\''))]
}
