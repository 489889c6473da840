package console

import (
	"strings"
	"time"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/openj9"
)

const (
	// lookAhead is how far below a report's first line its time and process id are sought.
	lookAhead = 150
	// reportsAhead ends the search early in a log that is nothing but reports.
	reportsAhead = 8
	// doubledWithin is how many lines apart two threads that crash together begin their reports.
	doubledWithin = 3
	// Threads of one process fail within moments, but take turns to write their dumps.
	assertionWindow = time.Minute
	eventWindow     = 10 * time.Minute
)

// belongs decides whether a line continues this failure, or begins another's.
// Logs hold many failures, and excerpts lack their closing lines, so the
// reports that threads of one process print have to be told from those.
func (r *reader) belongs(kind head, line string) bool {
	a := &r.agents
	switch {
	case kind == messageHead:
		return true
	case kind == eventHead:
		return r.eventBelongs(line)
	case a.closed || r.dump.Event == native.EventOOM || r.dump.Event == native.EventSnapshot:
		return false
	}
	// Until it has asserted or printed a backtrace, a thread's report is unfinished.
	finished := a.began || r.vmAssertions > 0 || len(r.backtrace.stacks) > 0
	switch kind {
	case signalHead:
		return r.crash.open || r.crash.count > 1 || r.crash.count == 0 && !a.began
	case backtraceHead:
		return r.backtrace.titles < r.crash.count || len(r.backtrace.stacks) == 0 && !a.began
	case frameHead:
		return (r.backtrace.open() || len(r.backtrace.stacks) == 0 && !a.began) && !r.in.Foreign()
	case crashHead:
		doubled := r.crash.open && (line == r.crash.title || r.in.Number()-r.crash.line <= doubledWithin)
		return doubled || a.jitDump || !finished && r.crash.count == 0 || r.sameProcess()
	case jitAssertionHead:
		repeated := line[len(jitAssertionMark):] == r.dump.Assertion
		return repeated && (a.jitDump || r.crash.count == 0) || r.sameProcess()
	}
	return !finished && r.crash.count == 0 && !r.jit.seen || r.sameProcess()
}

func (r *reader) eventBelongs(line string) bool {
	event, _ := openj9.ParseEvent(line)
	switch kind, own := event.Kind(), r.dump.Event; {
	case own == "":
		return isFatal(kind)
	case isFatal(own) != isFatal(kind) || !isFatal(own) && own != kind:
		return false
	case !r.agents.began:
		return true
	}
	return (isFatal(r.dump.Event) || !r.agents.closed) && r.sameProcess()
}

func isFatal(event native.Event) bool {
	return event == native.EventCrash || event == native.EventAssertion
}

// sameProcess looks below the current line for the first evidence of whose report this is.
func (r *reader) sameProcess() bool {
	sameBuild, likely, reports := false, false, 0
	for _, line := range r.in.Ahead(lookAhead) {
		if _, target, ok := strings.Cut(line, "Target="); ok && r.dump.Attrs["vm_build"] != "" {
			sameBuild = strings.HasPrefix(target, r.dump.Attrs["vm_build"])
			if !sameBuild {
				return false
			}
		}
		kind, at := findHead(line)
		line = strings.TrimSpace(line[at:])
		if kind == vmAssertionHead || kind == eventHead || kind == crashHead {
			// Past this report's event, another report's evidence would be about that one.
			reports++
			if reports > reportsAhead || likely && kind != eventHead {
				break
			}
		}
		switch kind {
		case vmAssertionHead:
			if now, ok := clock(line); ok && r.firstClock.known {
				return now.near(r.firstClock)
			}
		case eventHead:
			if !r.agents.began {
				// A crash that had ended would have had an event of its own.
				return sameBuild
			}
			now, timed := openj9.FindTime(line)
			if !likely && timed && now.Sub(r.agents.time).Abs() > eventWindow && r.dump.Event != native.EventOOM {
				return false
			}
			likely = true
		case messageHead:
			id, message, _ := strings.Cut(line, " ")
			path := dumpPath(id, message)
			pid := openj9.PIDOfFile(path)
			if id != "JVMDUMP032I" {
				continue
			}
			if pid == 0 || r.dump.PID == 0 {
				return likely
			}
			// No process asks for one file twice, but containers reuse process ids.
			return pid == r.dump.PID && !r.agents.files[path]
		}
	}
	return likely
}

// A timeOfDay is a trace point's clock, which has no date.
type timeOfDay struct {
	time  time.Time
	known bool
}

func clock(s string) (timeOfDay, bool) {
	if len(s) < len(clockLayout) {
		return timeOfDay{}, false
	}
	t, err := time.Parse(clockLayout, s[:len(clockLayout)])
	return timeOfDay{t, err == nil}, err == nil
}

func (t timeOfDay) near(other timeOfDay) bool {
	apart := t.time.Sub(other.time).Abs()
	return min(apart, 24*time.Hour-apart) <= assertionWindow
}
