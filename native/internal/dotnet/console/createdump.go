package console

import (
	"math"
	"strings"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/assemble"
	"github.com/triage/triage/native/internal/dotnet/clr"
	"github.com/triage/triage/native/internal/platform"
	"github.com/triage/triage/native/internal/text"
)

const (
	// createdumpTag starts each of createdump's lines since .NET 7.
	createdumpTag = "[createdump] "
	gathering     = "Gathering state for process "
	// maxFiles is far more than the dump and the report that createdump writes.
	maxFiles = 8
)

// findCreatedump returns where createdump's first line starts, or -1.
func findCreatedump(line string) int {
	at := strings.Index(line, gathering)
	if at >= 0 && strings.HasSuffix(line[:at], createdumpTag) {
		return at - len(createdumpTag)
	}
	return at
}

func isCreatedump(line string) bool {
	return strings.Contains(line, createdumpTag) || strings.Contains(line, gathering)
}

type createdumpProgress struct {
	started, crashed bool
	thread, signal   int
}

// readNativeCrash reads createdump's lines alone: for a fault or an abort in native code, the runtime prints nothing.
func (r *reader) readNativeCrash(line string) bool {
	var state createdumpProgress
	r.takeCreatedump(line, &state)
	r.dump.Event, r.dump.Walks = native.EventCrash, []native.Walk{{Failing: true, ResultSource: native.SourceInferred}}
	r.continueCreatedump(&state)
	// The text does not name the OS. The common signals' numbers, SIGBUS aside, are the same on all.
	if state.signal > 0 {
		r.dump.Signal = platform.Signal(state.signal, "linux")
	}
	return state.crashed && state.signal > 0
}

// readCreatedump reads the lines that follow a failure when dumps are on. Their
// signal is only the runtime's own abort.
func (r *reader) readCreatedump() { r.continueCreatedump(&createdumpProgress{}) }

func (r *reader) continueCreatedump(state *createdumpProgress) {
	r.in.SetGap(frameGap)
	for r.in.Next() {
		line := strings.TrimSpace(r.in.Text())
		if state.started && findCreatedump(line) >= 0 {
			break
		}
		if r.takeCreatedump(line, state) {
			r.in.Claim()
			if strings.Contains(line, "Dump successfully written") {
				break
			}
		} else if begins(line) >= 0 || r.in.Foreign() {
			break
		}
	}
	if w := &r.dump.Walks[0]; state.thread > 0 {
		w.OSID, w.Thread = state.thread, clr.ThreadName(state.thread)
	}
}

func (r *reader) takeCreatedump(line string, state *createdumpProgress) bool {
	d := r.dump
	_, message, tagged := strings.Cut(line, createdumpTag)
	if !tagged {
		message = line
	}
	if process, ok := strings.CutPrefix(message, gathering); ok {
		_, name, _ := strings.Cut(process, " ")
		d.PID, state.started = text.LeadingNumber(process), true
		assemble.Attr(d, "process_name", name)
		return true
	}
	if !tagged && !state.started {
		return false
	}
	if rest, ok := strings.CutPrefix(message, "Crashing thread "); ok {
		thread, signal, _ := strings.Cut(rest, " signal ")
		id, _ := platform.ParseHex(thread)
		state.crashed, state.thread, state.signal = true, int(id&math.MaxInt32), text.LeadingNumber(signal)
		// Before .NET 8 the number is eight hex digits, not "11 (000b)".
		if n, ok := platform.ParseHex(signal); ok && len(signal) == 8 {
			state.signal = int(n & math.MaxInt8)
		}
		return true
	}
	if _, path, ok := strings.Cut(message, " to file "); ok && strings.HasPrefix(message, "Writing ") {
		if len(d.Files) < maxFiles {
			d.Files = append(d.Files, r.in.Intern(path))
		}
		return true
	}
	return tagged
}
