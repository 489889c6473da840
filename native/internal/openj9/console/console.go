// Package console reads what a failing OpenJ9 writes to standard error: crashes,
// assertions of the VM and the JIT, the stack walker's and the collector's
// complaints, and the dump agents' messages.
//
// One process's failure is one dump, however many threads report it. heads.go knows the
// lines that give a failure away, and process.go whether one belongs to the failure in hand.
// console.go hands each to assertions.go, backtrace.go or agents.go.
package console

import (
	"slices"
	"strconv"
	"strings"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/assemble"
	"github.com/triage/triage/native/internal/openj9"
	"github.com/triage/triage/native/internal/text"
)

// How many lines of other output may come between two lines of one failure.
const (
	// Other threads go on logging while a system dump is written.
	reportGap = 200
	// Nothing marks the end of a backtrace that was pasted without its title.
	excerptGap = 5
)

// Format returns the reader.
func Format() text.Format {
	return text.Format{Name: native.FormatJ9Console, Anchors: anchors(), Begins: begins, Read: read}
}

func begins(line string) int {
	switch kind, at := findHead(line); kind {
	case noHead, messageHead:
		return -1
	case eventHead:
		// Agents can be attached to anything, such as every class load.
		event, _ := openj9.ParseEvent(line[at:])
		if kind := event.Kind(); kind == native.EventException || kind == native.EventSnapshot && event.Name != "user" {
			return -1
		}
		return at
	default:
		return at
	}
}

type reader struct {
	in   *text.Lines
	dump *native.Dump
	// walk is the first thread to report, and others are those that followed.
	walk   native.Walk
	others []native.Walk

	crash     crashReport
	backtrace backtrace
	jit       jitAssertion
	slots     slotReports
	agents    agents
	// vmAssertions counts the failed trace points, and firstClock is the time of day of the first.
	vmAssertions int
	firstClock   timeOfDay
	// previous is the last line that was not blank.
	previous string
}

// A crashReport follows the "Unhandled exception" blocks.
type crashReport struct {
	count int
	// title is the first block's type and state, and line is where the latest block began.
	title string
	line  int
	// open is set between a block's first line and its backtrace.
	open bool
}

func read(in *text.Lines) (*native.Dump, error) {
	r := &reader{in: in, dump: &native.Dump{Runtime: native.RuntimeOpenJ9, Attrs: map[string]string{}}}
	in.SetGap(reportGap)
	r.readAbove()
	for first := true; r.line(in.Text(), first) && in.Next(); first = false {
	}
	return r.finish(), nil
}

// readAbove takes the lines before the one that gave the failure away.
func (r *reader) readAbove() {
	kind, _ := findHead(r.in.Text())
	if kind == frameHead {
		r.in.SetGap(excerptGap)
		r.backtrace.beginExcerpt()
	}
	var frames []native.Frame
	for n, others := 1, 0; others < excerptGap; n++ {
		line, _ := r.in.Before(n)
		line = strings.TrimSpace(line)
		switch frame, isFrame := openj9.ParseNativeFrame(line); {
		case kind == frameHead && isFrame:
			frames = assemble.AppendFrame(frames, frame)
		case kind == slotHead && r.slots.noteTitle(line):
		case kind == crashHead && (line == "Unhandled exception" || isJITFrame(line)):
		default:
			others++
			continue
		}
		others = 0
		r.in.ClaimBefore(n)
	}
	for _, frame := range slices.Backward(frames) {
		r.backtrace.add(frame)
	}
}

// line reads one line, and reports whether the failure may go on.
func (r *reader) line(line string, first bool) bool {
	kind, at := findHead(line)
	own := strings.TrimSpace(line[at:])
	if !first && kind != noHead && !r.belongs(kind, own) {
		return false
	}
	claimed := true
	switch kind {
	case crashHead, signalHead:
		r.readCrash(kind, own)
	case backtraceHead:
		r.crash.open = false
		r.backtrace.begin()
	case frameHead:
		// A name with spaces is whole only if the prefix is already gone.
		if !r.backtrace.open() {
			r.backtrace.beginExcerpt()
		}
		if first || !r.backtrace.line(strings.TrimSpace(line), r.previous) {
			r.backtrace.line(own, r.previous)
		}
	case vmAssertionHead:
		r.readVMAssertion(own)
	case jitAssertionHead:
		r.readJITAssertion(own)
	case invalidReturnHead:
		r.readInvalidReturn(own)
	case stackMapHead:
		r.readStackMap(own)
	case slotHead:
		r.beginSlot(own)
	case eventHead, messageHead:
		r.readAgent(kind, own)
	case noHead:
		claimed = r.readPlain(line, own)
	}
	if claimed {
		r.in.Claim()
	}
	if own != "" {
		r.previous = own
	}
	return true
}

// readPlain reads a line that means something only inside a report.
func (r *reader) readPlain(line, trimmed string) bool {
	switch {
	case trimmed == "" || r.agents.closed:
		return false
	case r.backtrace.open() && r.backtrace.line(trimmed, r.previous):
		return true
	case (r.crash.open || r.backtrace.open() && r.crash.count > 1) && openj9.ReadCrashFacts(r.dump, trimmed):
		return true
	case strings.Contains(trimmed, `"Enable full CORE dump"`):
		assemble.FirstAttr(r.dump, "core_warning", trimmed)
		return true
	}
	return r.readSlot(trimmed) || r.readJITDetail(line, trimmed)
}

func (r *reader) readCrash(kind head, line string) {
	line = strings.TrimPrefix(line, "Unhandled exception ")
	if kind == crashHead || r.crash.count == 0 {
		r.crash.count++
		r.crash.line = r.in.Number()
	}
	if r.crash.title == "" {
		r.crash.title = r.in.Intern(line)
	}
	r.crash.open = true
	if r.dump.Event == "" {
		r.dump.Event = native.EventCrash
	}
	openj9.ReadCrashFacts(r.dump, line)
}

func (r *reader) finish() *native.Dump {
	d := r.dump
	r.jit.finish(d)
	stacks := r.backtrace.finish()
	if len(stacks) > 0 {
		r.walk.Frames = append(stacks[0], r.walk.Frames...)
		for _, frames := range stacks[1:] {
			openj9.HideAboveFault(d, frames)
			r.others = append(r.others, native.Walk{Frames: frames})
		}
	}
	if len(r.walk.Frames) == 0 && d.Attrs["symbol"] != "" {
		// On macOS the backtrace is empty.
		r.walk.Frames = []native.Frame{openj9.FaultFrame(d)}
	}
	openj9.HideAboveFault(d, r.walk.Frames)
	if d.Event == "" {
		if len(r.walk.Frames) == 0 {
			return nil
		}
		d.Event = native.EventCrash
	}
	if r.backtrace.mixed {
		d.Problems = append(d.Problems, "threads printed different backtraces at once, and their frames could not be told apart")
	}
	if reports := max(r.crash.count, r.vmAssertions); reports > 1 {
		d.Attrs["reports"] = strconv.Itoa(reports)
	}
	d.Truncated = !r.agents.began && (r.backtrace.unclosed > 0 || r.crash.open && d.Attrs["vm_build"] == "")

	r.walk.Failing = d.Event != native.EventSnapshot
	d.Walks = append([]native.Walk{r.walk}, r.others...)
	for i := range d.Walks {
		d.Walks[i].ResultSource = native.SourceInferred
	}
	return d
}
