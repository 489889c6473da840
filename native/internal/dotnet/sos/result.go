package sos

import (
	"strings"

	"github.com/triage/triage/native"
)

// takeStackLine reads a line of clrstack's output: a row, or a message about the walk.
func (r *reader) takeStackLine(line string) bool {
	if r.takeMessage(line) {
		r.cutShort = false
		return true
	}
	return r.takeRow(line) || r.section == inStack && isDetail(line)
}

// isDetail knows the lines that -p, -l, -a, -r and -gc put under a row. They are
// claimed so that no other reader takes a variable's value for a dump.
func isDetail(line string) bool {
	return line == "PARAMETERS:" || line == "LOCALS:" || line == "<no data>" || strings.HasPrefix(line, "+ ") ||
		strings.Contains(line, " = 0x") || strings.HasSuffix(line, " = <no data>") || strings.Contains(line, " -> 0")
}

// takeMessage maps what SOS says about a walk to the nearest result. The
// results are OpenJ9's, so each is inferred, and the reason keeps SOS's words.
func (r *reader) takeMessage(line string) bool {
	w := r.walk()
	call, code, _ := strings.Cut(line, ": ")
	switch call {
	case "Failed to start stack walk", "GetFrameContext failed", "Failed to get native stack frames":
		const noFrames, invalidArgument, outOfMemory = "1", "80070057", "8007000e"
		w.Result, w.Reason = native.ResultBadStateBuffer, r.in.Intern(line)
		code = strings.ToLower(code)
		switch {
		case code == noFrames:
			w.Result, w.Reason = native.ResultFrameNotFound, "the thread has no managed frames ("+line+")"
		case code == invalidArgument && call == "Failed to start stack walk":
			w.Result, w.Reason = native.ResultFrameNotFound, notManaged+" ("+line+")"
		case code == outOfMemory:
			w.Result = native.ResultNoMemory
		}
		return true
	}
	switch {
	case strings.HasPrefix(line, "Unable to walk the managed stack"):
		w.Result, w.Reason = native.ResultFrameNotFound, notManaged
	case line == "<failed>", strings.HasPrefix(line, "Stack Walk failed."):
		w.Result, w.Reason = native.ResultStackCorrupt, "Stack Walk failed. Reported stack incomplete. Memory missing from the dump looks the same"
	case strings.HasPrefix(line, "Native stack walking is not supported"):
		w.Result, w.Reason = native.ResultNone, "incomplete: this debugger cannot walk past a native frame of this dump"
	case line == "SOS Error: Out of memory", line == "Out of memory":
		w.Result, w.Reason = native.ResultNoMemory, "the debugger ran out of memory"
	case line == "<interrupted>":
		r.dump.Truncated, w.Reason = true, "the user interrupted the walk"
	case line == "...", line == "…", line == "[...]":
		if w.Reason == "" {
			w.Reason = "incomplete: frames were left out of the transcript"
		}
	case line == "Stack walk complete.":
		r.endSection()
	default:
		return strings.HasPrefix(line, "managed thread. You can run") || line == "the process" ||
			strings.HasPrefix(line, "Stack walk will terminate")
	}
	return true
}

const notManaged = "the thread is not a managed one"
