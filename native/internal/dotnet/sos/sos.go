// Package sos reads a transcript of the SOS debugger extension, from
// dotnet-dump, lldb or WinDbg: the stacks of clrstack and the exceptions of pe.
//
// sos.go follows the transcript, row.go reads one frame, result.go what SOS says
// about a walk, and exception.go the output of pe.
package sos

import (
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/assemble"
	"github.com/triage/triage/native/internal/dotnet/clr"
	"github.com/triage/triage/native/internal/platform"
	"github.com/triage/triage/native/internal/text"
)

const (
	threadLabel    = "OS Thread Id: "
	exceptionLabel = "Exception object: "
	stackHeader    = "Child SP "
	// transcriptGap is how many lines of other commands' output can come between two stacks.
	transcriptGap = 5000
	// maxRowsAbove is how many rows of a stack pasted without its header are found above the one that gives it away.
	maxRowsAbove = 100
)

// setUpFailures are the messages that mean that no walk was made, or that the list of threads broke off.
var setUpFailures = []string{
	"Failed to request ThreadStore", "Failed to request thread at ", "Failed to load data access ",
	"Failed to find runtime module", "No CLR runtime found.",
}

// Format returns the reader.
func Format() text.Format {
	return text.Format{
		Name:    native.FormatSOS,
		Anchors: append([]string{threadLabel, exceptionLabel, stackHeader, "Frame: ", "OBJ: "}, setUpFailures...),
		Begins:  begins,
		Read:    read,
	}
}

func begins(line string) int {
	if at := findUnquoted(line, threadLabel+"0x"); at >= 0 {
		return at
	}
	if at := strings.Index(line, exceptionLabel); at >= 0 {
		if _, rest, ok := cutAddress(line[at+len(exceptionLabel):]); ok && rest == "" {
			return at
		}
	}
	if at := findUnquoted(line, stackHeader); at >= 0 && strings.Contains(line, "Call Site") {
		return at
	}
	for _, failure := range setUpFailures {
		if at := findUnquoted(line, failure); at >= 0 {
			return at
		}
	}
	return findRecordRow(line)
}

// findUnquoted returns where words start in line, or -1. It passes over source code and prose that quote them.
func findUnquoted(line, words string) int {
	at := strings.Index(line, words)
	if at < 0 || strings.Contains(line[at:], `"`) || strings.HasSuffix(line[:at], "`") {
		return -1
	}
	return at
}

// findRecordRow returns where a row such as "SP IP [GCFrame: address]" starts, or -1.
func findRecordRow(line string) int {
	open := strings.LastIndexByte(line[:max(0, strings.Index(line, "Frame"))], '[')
	start := -1
	for end, n := open, 0; end > 0 && n < 2; n++ {
		end = strings.LastIndexAny(strings.TrimRight(line[:end], " \t"), " \t") + 1
		if _, _, ok := cutAddress(line[end:]); !ok {
			break
		}
		start = end
	}
	return start
}

// A section is the kind of output that the transcript is in.
type section uint8

const (
	elsewhere section = iota
	// afterThread is below "OS Thread Id", which other commands than clrstack print too.
	afterThread
	inStack
	inException
)

type reader struct {
	in      *text.Lines
	dump    *native.Dump
	budget  clr.FrameBudget
	section section
	// split is a row whose call site a warning pushed to a later line.
	split  *row
	lastSP uint64
	// inCommand says that a prompt has come since the last line that was read.
	inCommand bool
	// cutShort says that the last line that was read needs another after it.
	cutShort   bool
	exceptions []*exception
	nested     bool
}

func read(in *text.Lines) (*native.Dump, error) {
	r := &reader{in: in, dump: &native.Dump{Runtime: native.RuntimeDotnet, Event: native.EventSnapshot}}
	in.SetGap(transcriptGap)
	if _, ok := parseRow(strings.TrimSpace(in.Text())); ok {
		r.readRowsAbove()
	}
	for more := true; more; more = in.Next() && clr.RoomForThread(r.dump) {
		line := strings.TrimSpace(in.Text())
		if r.take(line) {
			in.Claim()
			r.inCommand = false
		} else if isPrompt(line) {
			r.endSection()
			r.inCommand = true
		} else if startsSession(line) || !r.inCommand && in.Foreign() {
			break
		}
	}
	d := r.dump
	d.Truncated = d.Truncated || in.AtEOF() && (r.cutShort || r.split != nil)
	r.endSection()
	d.Walks = withoutRepeats(d.Walks)
	r.addExceptions()
	for i := range d.Walks {
		clr.TypeByPosition(d.Walks[i].Frames)
	}
	switch {
	case len(d.Walks) > 0:
		return d, nil
	case len(d.Problems) > 0:
		return nil, errors.New("SOS walked no stack: " + d.Problems[0])
	}
	return nil, nil
}

func (r *reader) readRowsAbove() {
	r.startWalk(0, "")
	r.section = inStack
	var rows []row
	for n := 1; n <= maxRowsAbove; n++ {
		line, _ := r.in.Before(n)
		above, ok := parseRow(strings.TrimSpace(line))
		if !ok {
			break
		}
		rows = append(rows, above)
	}
	for _, above := range slices.Backward(rows) {
		r.addRow(above)
	}
	if len(rows) > 0 {
		r.in.ClaimBefore(len(rows))
	}
}

// isPrompt knows dotnet-dump's "> ", lldb's, and WinDbg's "0:000> " and "0:000:x86> ".
func isPrompt(line string) bool {
	word, _, _ := strings.Cut(line, " ")
	return word == ">" || word == "(lldb)" || strings.HasSuffix(word, ">") && strings.Contains(word, ":") && word[0] >= '0' && word[0] <= '9'
}

func startsSession(line string) bool {
	return strings.HasPrefix(line, "Loading core dump:") || strings.HasPrefix(line, "Loading Dump File ") ||
		strings.HasPrefix(line, "Core file '")
}

// take reports whether the line is SOS's.
func (r *reader) take(line string) bool {
	if rest, ok := strings.CutPrefix(line, threadLabel); ok {
		id, index, _ := strings.Cut(rest, " ")
		osID, _ := platform.ParseHex(id)
		r.startWalk(int(osID&math.MaxInt32), strings.Trim(index, "()"))
		r.section, r.cutShort = afterThread, true
		return true
	}
	if r.startException(line) || r.section == inException && r.takeException(line) {
		return true
	}
	if isStackHeader(line) && (r.section == afterThread || strings.HasPrefix(line, stackHeader)) {
		if r.section != afterThread {
			r.startWalk(0, "")
		}
		r.section, r.cutShort = inStack, false
		return true
	}
	for _, failure := range setUpFailures {
		if strings.HasPrefix(line, failure) {
			r.endSection()
			assemble.Problem(r.dump, line)
			return true
		}
	}
	if r.section == afterThread && (strings.Contains(line, "/REG ") || strings.HasPrefix(line, "Current frame:")) {
		// The rows of dso and dumpstack are what a scan of the stack's memory found, not frames.
		r.endSection()
		r.dump.Walks = r.dump.Walks[:len(r.dump.Walks)-1]
		return true
	}
	return (r.section == afterThread || r.section == inStack) && r.takeStackLine(line)
}

// isStackHeader also knows the headers of .NET Framework 2.
func isStackHeader(line string) bool {
	return strings.HasPrefix(line, "Child") && strings.HasSuffix(line, "Call Site") || strings.HasPrefix(line, "ESP ") && strings.HasSuffix(line, " EIP")
}

func (r *reader) startWalk(osID int, index string) {
	r.endSection()
	w := native.Walk{OSID: osID, ID: r.in.Intern(index), ResultSource: native.SourceInferred}
	if osID != 0 {
		w.Thread = clr.ThreadName(osID)
	} else if index != "" {
		w.Thread = "#" + index
	}
	r.dump.Walks = append(r.dump.Walks, w)
}

func (r *reader) walk() *native.Walk { return &r.dump.Walks[len(r.dump.Walks)-1] }

func (r *reader) endSection() {
	r.endSplit("<unknown>")
	r.section, r.cutShort = elsewhere, false
}

// endSplit gives a waiting row its call site.
func (r *reader) endSplit(site string) {
	if waiting := r.split; waiting != nil {
		r.split, waiting.site = nil, site
		r.addRow(*waiting)
	}
}

// takeRow reads a row of a stack or of an exception, or a part of one.
func (r *reader) takeRow(line string) bool {
	if next, ok := parseRow(line); ok {
		r.endSplit("<unknown>")
		if strings.HasPrefix(next.site, "*** ") {
			next.site = ""
			r.split = &next
		} else if next.sp != 0 || next.ip != 0 || next.site != "" && next.site != "<unknown>" {
			r.addRow(next)
			r.cutShort = strings.Count(next.site, "(") > strings.Count(next.site, ")")
		}
		return true
	}
	if r.split == nil || line == "" || isPrompt(line) || text.IsLogRecord(line) {
		return false
	}
	if !strings.HasPrefix(line, "*** ") {
		if !strings.ContainsAny(line, "(!") {
			return false
		}
		r.endSplit(line)
	}
	return true
}

func (r *reader) addRow(next row) {
	frame := siteFrame(next.site, r.in.Intern, r.section == inException)
	frame.Address = native.Address(next.ip)
	if r.section == inException {
		e := r.exceptions[len(r.exceptions)-1]
		e.Frames = r.budget.Append(r.dump, e.Frames, frame)
		return
	}
	w := r.walk()
	// SOS lists the Frame of a P/Invoke twice.
	if n := len(w.Frames); n > 0 && frame.Kind == native.KindRuntime && next.sp == r.lastSP && w.Frames[n-1].Function == frame.Function {
		frame.Hidden = true
	}
	w.Frames, r.lastSP, r.section = r.budget.Append(r.dump, w.Frames, frame), next.sp, inStack
}

// withoutRepeats keeps one walk of a thread whose stack was printed again, as
// with other options: the longer.
func withoutRepeats(walks []native.Walk) []native.Walk {
	type printed struct {
		osID      int
		functions string
	}
	places := map[printed]int{}
	kept := walks[:0]
	for _, w := range walks {
		key := printed{w.OSID, managedFunctions(&w)}
		if i, ok := places[key]; ok && w.OSID != 0 {
			if len(w.Frames) > len(kept[i].Frames) {
				kept[i] = w
			}
			continue
		}
		places[key] = len(kept)
		kept = append(kept, w)
	}
	return kept
}

func managedFunctions(w *native.Walk) string {
	var functions []string
	for i := range w.Frames {
		if w.Frames[i].Kind == native.KindManaged {
			functions = append(functions, w.Frames[i].Function)
		}
	}
	return strings.Join(functions, " ")
}
