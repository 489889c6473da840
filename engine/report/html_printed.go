package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/triage/triage/native"
)

// maxPrintedFrames is where the JVM ends a trace too.
const maxPrintedFrames = 1024

// asPrinted gives a walk's lines as its runtime prints them, for a ticket or an IDE.
func asPrinted(w *native.Walk, runtime native.Runtime) []string {
	lines := printedByJVM(w)
	if runtime == native.RuntimeDotnet {
		lines = printedByDotnet(w)
	}
	if failed(w) {
		lines = append(lines, pageLine(verdict(w)))
	}
	return lines
}

func printedException(lead, typeName, message string) []string {
	return strings.Split(pageLines(lead+join(": ", typeName, message)), "\n")
}

func printedByJVM(w *native.Walk) (lines []string) {
	if w.Exception.Type != "" {
		lines = printedException(around("Exception in thread ", quoted(w.Thread), " "), w.Exception.Type, w.Exception.Message)
	} else if w.Thread+w.ID != "" {
		lines = append(lines, pageLine(threadName(w)))
		if w.State != "" {
			lines = append(lines, pageLine("   java.lang.Thread.State: "+w.State))
		}
	}
	lines = append(lines, printedFrames(w.Frames, "\t", jvmFrame)...)
	suppressed, _ := head(w.Suppressed, maxPageCauses)
	for _, cause := range suppressed {
		header := printedException("Suppressed: ", cause.Type, cause.Message)
		header[0] = "\t" + header[0]
		lines = slices.Concat(lines, header, printedFrames(cause.Frames, "\t\t", jvmFrame))
	}
	for _, cause := range w.Causes[max(len(w.Causes)-maxPageCauses, 0):] {
		lines = slices.Concat(lines, printedException("Caused by: ", cause.Type, cause.Message), printedFrames(cause.Frames, "\t", jvmFrame))
	}
	return lines
}

// printedByDotnet nests the causes: all the messages come first, and then the stacks from the root cause out.
func printedByDotnet(w *native.Walk) []string {
	const indent = "   "
	lines := printedException(when(w.Exception.Type == "", threadName(w)), w.Exception.Type, w.Exception.Message)
	causes := w.Causes[max(len(w.Causes)-maxPageCauses, 0):]
	for _, cause := range causes {
		lines = append(lines, printedException(" ---> ", cause.Type, cause.Message)...)
	}
	for _, cause := range slices.Backward(causes) {
		lines = append(lines, printedFrames(cause.Frames, indent, dotnetFrame)...)
		lines = append(lines, indent+"--- End of inner exception stack trace ---")
	}
	lines = append(lines, printedFrames(w.Frames, indent, dotnetFrame)...)
	suppressed, _ := head(w.Suppressed, maxPageCauses)
	for i, cause := range suppressed {
		header := printedException(fmt.Sprintf(" ---> (Inner Exception #%d) ", i+1), cause.Type, cause.Message)
		lines = slices.Concat(lines, header, printedFrames(cause.Frames, indent, dotnetFrame))
		lines[len(lines)-1] += "<---"
	}
	return lines
}

// printedFrames leaves out what no runtime prints: hidden frames and stubs.
func printedFrames(frames []native.Frame, indent string, managed func(*native.Frame) string) (lines []string) {
	frames, more := head(frames, maxPrintedFrames)
	for i := range frames {
		f := &frames[i]
		switch {
		case f.Hidden || f.Kind == native.KindRuntime:
			continue
		case f.Kind == native.KindNative:
			lines = append(lines, indent+pageLine(join("  ", "C", around("[", f.Module, "]"), frameName(f))))
		default:
			lines = append(lines, indent+pageLine(managed(f)))
		}
		if endsCycle := i+1 == len(frames) || frames[i+1].Repeat != f.Repeat; f.Repeat > 1 && endsCycle {
			lines = append(lines, indent+"... repeated "+number(f.Repeat)+" times")
		}
	}
	if more > 0 {
		lines = append(lines, indent+"... "+count(more, "frame")+" left out")
	}
	return lines
}

func jvmFrame(f *native.Frame) string {
	isNative := f.Type == native.FrameTransitionToUnmanaged && f.Line == 0
	return "at " + frameName(f) + "(" + cmp.Or(when(isNative, "Native Method"), place(f.File, f.Line), "Unknown Source") + ")"
}

func dotnetFrame(f *native.Frame) string {
	return "at " + frameName(f) + cmp.Or(f.Descriptor, "()") + around(" in ", f.File, when(f.Line > 0, ":line "+strconv.Itoa(f.Line)))
}
