// Package console reads what a .NET process writes when it fails, on standard
// error, in a log or in the Windows Event Log: exception traces in any language,
// FailFast, assertions, stack overflows and createdump's progress.
//
// console.go chooses among the ways in: failure.go for the runtime's banners,
// eventlog.go, createdump.go, and a trace that nothing announced. All read traces
// through trace.go, whose lines header.go and frame.go parse; flat.go restores lost line ends.
package console

import (
	"strings"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/dotnet/clr"
	"github.com/triage/triage/native/internal/text"
)

// maxLinesAbove is how far above a frame the rest of its trace is looked for.
const maxLinesAbove = 100

// Format returns the reader.
func Format() text.Format {
	anchors := []string{
		"Exception", "  at ", " System.", ".cs:", ".vb:", ".fs:", "): at ", unityPlace,
		gathering, "CoreCLR Version", frameworkVersion, "Description: The ", internalError,
	}
	for _, b := range banners {
		if !strings.Contains(b.text, "Exception") {
			anchors = append(anchors, b.text)
		}
	}
	return text.Format{Name: native.FormatDotnetException, Anchors: anchors, Confirms: confirms, Begins: begins, Read: read, Burst: true}
}

// confirms refuses the header of a Java exception: its packages start in lower case.
func confirms(before, anchor, after string) bool {
	if anchor != "Exception" || !strings.HasPrefix(after, ": ") {
		return true
	}
	const longestName = 200
	before = before[max(0, len(before)-longestName):]
	start := len(before)
	for start > 0 && isTypeByte(before[start-1]) {
		start--
	}
	root, _, _ := strings.Cut(before[start:], ".")
	return root != "java" && root != "javax" && root != "com" && root != "org"
}

// mayAnnounce spares the line of each Java exception thirty searches.
var mayAnnounce = text.AnyOf(announcements()...)

func announcements() []string {
	all := []string{gathering, "CoreCLR Version", "Framework Version", frameworkVersion, "Description: The ", internalError, "Exception Info: "}
	for _, b := range banners {
		all = append(all, b.text)
	}
	return all
}

func findAnnouncement(line string) int {
	if !mayAnnounce(line) {
		return -1
	}
	if _, at := findBanner(line); at >= 0 {
		return at
	}
	if at := findEventLog(line); at >= 0 {
		return at
	}
	return findCreatedump(line)
}

func begins(line string) int {
	if at := findAnnouncement(line); at >= 0 {
		return at
	}
	if at := findFrame(line); at >= 0 {
		// An exception with a message before the frame is no log's prefix: the trace has lost its line ends.
		if before := strings.TrimSpace(line[:at]); strings.Contains(before, "Exception") {
			if h, start := findHeader(before, (*header).certain); start >= 0 && h.message != "" {
				return start
			}
		}
		// Whatever the type is called, if more frames follow.
		if start := text.FindType(line[:at]); start >= 0 && len(unflatten(line[at:])) > 1 {
			return start
		}
		return at
	}
	if !strings.Contains(line, "Exception") {
		return -1
	}
	at := findCertain(line)
	if before := strings.TrimRight(line[:max(at, 0)], " "); strings.HasSuffix(before, arrow) {
		// The outer exception's name did not give it away.
		_, outer := findHeader(before, func(h *header) bool { return h.likely() || h.qualified() })
		if outer < 0 {
			return len(before) - len(arrow)
		}
		return outer
	}
	return at
}

// trimLine drops a line's indent, and the project's path that MSBuild puts after each line of an error.
func trimLine(line string) string {
	line = strings.TrimSpace(line)
	if !strings.HasSuffix(line, "]") {
		return line
	}
	if at := strings.LastIndex(line, " ["); at >= 0 && (strings.HasSuffix(line, "proj]") || strings.Contains(line[at:], "proj::")) {
		return strings.TrimSpace(line[:at])
	}
	return line
}

type reader struct {
	in     *text.Lines
	dump   *native.Dump
	budget clr.FrameBudget
	// announced says that the runtime itself reported a failure, as against a logger.
	announced     bool
	inEventLog    bool
	headerMissing bool
}

func read(in *text.Lines) (*native.Dump, error) {
	r := &reader{in: in, dump: &native.Dump{Runtime: native.RuntimeDotnet}}
	line := trimLine(in.Text())
	var found bool
	if b, at := findBanner(line); at == 0 {
		r.announced = true
		found = r.readFailure(b.kind, strings.TrimSpace(line[len(b.text):])) && (!in.InRemark() || hasFrames(r.dump))
	} else if findEventLog(line) == 0 {
		found = r.readEventLog(line)
	} else if findCreatedump(line) == 0 {
		found = r.readNativeCrash(line)
	} else {
		found = r.readLogged(line)
	}
	if !found {
		return nil, nil
	}
	return r.dump, nil
}

// readLogged reads a trace that nothing announced, from its header or from one of its frames.
func (r *reader) readLogged(line string) bool {
	t := r.newTrace()
	h, isHeader := parseHeader(line)
	if _, isFrame := parseFrame(line); isHeader && !isFrame {
		t.setHeader(h)
	} else {
		t.readAbove()
		for _, part := range unflatten(line) {
			t.take(part, 0)
		}
	}
	t = r.readOrUnflatten(t, line)
	w := t.walk()
	// One line that looks like a frame, with nothing to vouch for it, is more likely prose.
	if !t.anyFrame || r.headerMissing && len(w.Causes) == 0 && len(w.Frames) == 1 && w.Frames[0].Line == 0 && t.word != "at" {
		return false
	}
	r.addException(w)
	return true
}

// readAbove takes in the lines above the one that gave the trace away.
func (t *trace) readAbove() {
	// top is the farthest line that is part of the trace's frames.
	top := 0
	for n := 1; n <= maxLinesAbove; n++ {
		above, ok := t.in.Before(n)
		if !ok {
			break
		}
		line := trimLine(above)
		if _, isFrame := parseFrame(line); isFrame || isMark(line) || strings.HasPrefix(line, arrow) {
			top = n
			continue
		}
		h, at := findHeader(line, (*header).likely)
		if direct, ok := parseHeader(line); at != 0 && ok && n == top+1 && (direct.qualified() || direct.message != "" && text.IsCamelCase(direct.name) && direct.name != "StackTrace") {
			h, at = direct, 0
		}
		if named := text.FindType(line); at < 0 && named >= 0 && (n == top+1 || named == 0) {
			h, ok = parseHeader(line[named:])
			if ok && (h.message != "" || n == top+1) {
				at = named
			}
		}
		if at >= 0 {
			t.setHeader(h)
			t.replay(n)
			return
		}
		if n-top > frameGap {
			break
		}
	}
	// A class with no namespace vouches for a type with none.
	above, _ := t.in.Before(top + 1)
	first, _ := parseFrame(trimLine(t.in.Text()))
	method, _ := clr.CutParameters(first.method)
	if h, ok := parseHeader(trimLine(above)); ok && h.plain() && strings.Count(method, ".") == 1 {
		t.setHeader(h)
		t.replay(top + 1)
		return
	}
	t.headerMissing = true
	t.replay(top + 1)
}

// replay reads the lines below the nth one above the first, and claims them.
func (t *trace) replay(n int) {
	for i := n - 1; i >= 1; i-- {
		above, _ := t.in.Before(i)
		if line := trimLine(above); !t.take(line, 0) && t.inMessage && !t.headerMissing && !text.IsLogRecord(line) {
			t.addPending(line)
		}
	}
	if t.headerMissing {
		n--
	}
	if n > 0 {
		t.in.ClaimBefore(n)
	}
}

// addException adds the walk of an exception. The first one decides the event.
func (r *reader) addException(w native.Walk) {
	d := r.dump
	d.Walks = append(d.Walks, w)
	if len(d.Walks) > 1 {
		return
	}
	clr.SetEvent(d, w.Exception.Type)
	if !r.announced && d.Event == native.EventCrash {
		// An exception that a program lived to log was no crash.
		d.Event, d.Signal = native.EventException, ""
	}
	if r.announced && d.Event != native.EventCrash {
		d.Symptom = native.SymptomUnhandled
	}
}

func hasFrames(d *native.Dump) bool {
	return len(d.Walks[0].Frames) > 0 || len(d.Walks[0].RootCause().Frames) > 0
}
