package dotnet

import (
	"math"
	"strings"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/dotnet/clr"
	"github.com/triage/triage/native/internal/platform"
	"github.com/triage/triage/native/internal/text"
)

const threadStart = "Thread (0x"

// stackReportFormat reads the output of "dotnet-stack report".
func stackReportFormat() text.Format {
	return text.Format{Name: native.FormatDotnetStack, Anchors: []string{threadStart}, Begins: beginsStackReport, Read: readStackReport}
}

func beginsStackReport(line string) int {
	at := strings.LastIndex(line, threadStart)
	if _, ok := parseThread(strings.TrimSpace(line[max(at, 0):])); !ok {
		return -1
	}
	return at
}

func parseThread(line string) (id int, ok bool) {
	rest, isThread := strings.CutPrefix(line, threadStart)
	digits, closed := strings.CutSuffix(rest, "):")
	if !isThread || !closed {
		return 0, false
	}
	n, ok := platform.ParseHex(digits)
	return int(n & math.MaxInt32), ok
}

func readStackReport(in *text.Lines) (*native.Dump, error) {
	d := &native.Dump{Runtime: native.RuntimeDotnet, Event: native.EventSnapshot}
	var budget clr.FrameBudget
	seen := map[int]bool{}
	anyFrame, cutShort := false, false
	for more := true; more; more = in.Next() {
		line := strings.TrimSpace(in.Text())
		if id, ok := parseThread(line); ok {
			// A report has each thread once, so this is the next report.
			if seen[id] || !clr.RoomForThread(d) {
				break
			}
			seen[id], cutShort = true, true
			d.Walks = append(d.Walks, native.Walk{Thread: clr.ThreadName(id), OSID: id, ResultSource: native.SourceInferred})
			in.Claim()
		} else if frame, ok := parseFrame(line, in.Intern); ok && len(d.Walks) > 0 {
			w := &d.Walks[len(d.Walks)-1]
			w.Frames, anyFrame = budget.Append(d, w.Frames, frame), true
			cutShort = frame.Descriptor != "" && !strings.HasSuffix(line, ")")
			in.Claim()
		} else if in.Foreign() {
			break
		}
	}
	if !anyFrame {
		return nil, nil
	}
	d.Truncated = d.Truncated || cutShort && in.AtEOF()
	for i := range d.Walks {
		clr.TypeByPosition(d.Walks[i].Frames)
	}
	return d, nil
}

// parseFrame reads "Module!Type.Method(int32)", "[Native Frames]" or "?!?".
func parseFrame(line string, intern func(string) string) (native.Frame, bool) {
	if line == "[Native Frames]" || line == "UNMANAGED_CODE_TIME" {
		return native.Frame{Function: "[Native Frames]", Kind: native.KindRuntime, Type: native.FrameTransitionToUnmanaged, Hidden: true}, true
	}
	module, method, ok := strings.Cut(line, "!")
	name, parameters := clr.CutParameters(method)
	if !ok || method != "?" && (parameters == "" || name == "" || name[0] == ' ' || strings.Contains(module, ":")) {
		return native.Frame{}, false
	}
	var frame native.Frame
	if method != "?" {
		frame = clr.Frame(intern(method))
	}
	if module != "?" {
		// The tool calls a precompiled assembly's IL "Name.il".
		frame.Module = intern(strings.TrimSuffix(module, ".il"))
	}
	return frame, true
}
