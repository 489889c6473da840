package console

import (
	"strings"

	"github.com/triage/triage/native/internal/openj9"
	"github.com/triage/triage/native/internal/platform"
)

// A head is a kind of line that only OpenJ9 prints, and that can be found behind any prefix.
type head uint8

const (
	noHead head = iota
	crashHead
	signalHead
	backtraceHead
	frameHead
	vmAssertionHead
	jitAssertionHead
	invalidReturnHead
	stackMapHead
	slotHead
	eventHead
	// A messageHead is any other message of the dump agents. It begins no dump.
	messageHead
)

const (
	vmAssertionMark  = "** ASSERTION FAILED ** at "
	jitAssertionMark = "Assertion failed at "
	invalidReturn    = "Invalid JIT return address"
	// clockLayout is how a trace point starts.
	clockLayout = "15:04:05.000"
)

func anchors() []string {
	return []string{
		" vmState=0x", "J9Generic_Signal", "- Stack Backtrace -", " [libj9", " [j9vm", " [j9jit", " [j9gc", " [j9prt", " [J9THR",
		vmAssertionMark, jitAssertionMark, invalidReturn, "JVMCDRT00", "JVMJ9VM022E", "O-Slot=",
		"JVMDUMP006I", "JVMDUMP039I", "JVMDUMP055I",
	}
}

// findHead returns what a line is, and where OpenJ9's part of it starts.
func findHead(line string) (head, int) {
	if at := strings.Index(line, "JVM"); at >= 0 {
		if kind, at := findMessage(line, at); kind != noHead {
			return kind, at
		}
	}
	if state := strings.Index(line, " vmState=0x"); state >= 0 {
		if at := strings.LastIndex(line[:state], "Type="); at >= 0 {
			return crashHead, len(strings.TrimSuffix(line[:at], "Unhandled exception "))
		}
	}
	for _, first := range [...]string{"Windows_ExceptionCode=", "J9Generic_Signal_Number="} {
		if at := strings.Index(line, first); at >= 0 {
			return signalHead, at
		}
	}
	if at := strings.Index(line, "- Stack Backtrace -"); at >= 0 {
		return backtraceHead, len(strings.TrimRight(line[:at], "-"))
	}
	if at := strings.Index(line, vmAssertionMark); at >= 0 {
		return vmAssertionHead, tracePointStart(line[:at])
	}
	if at := strings.Index(line, jitAssertionMark); at >= 0 && isCompilerSource(line[at+len(jitAssertionMark):]) {
		return jitAssertionHead, at
	}
	// Without its addresses this is a title, or jdmpview's exception.
	if at := strings.Index(line, invalidReturn+" "); at >= 0 {
		if address, _, ok := strings.Cut(line[at+len(invalidReturn)+1:], " in "); ok && isAddress(address) {
			return invalidReturnHead, len(strings.TrimSuffix(line[:at], "*** "))
		}
	}
	if at := strings.Index(line, "O-Slot="); at >= 0 {
		if start, ok := threadColumn(line[:at]); ok {
			return slotHead, start
		}
	}
	if at := frameStart(line); at >= 0 {
		return frameHead, at
	}
	return noHead, 0
}

func findMessage(line string, from int) (head, int) {
	for _, family := range [...]string{"JVMDUMP0", "JVMPORT0", "JVMCDRT00", "JVMJ9VM022"} {
		at := strings.Index(line[from:], family)
		at += from
		if at < from || len(line) < at+len("JVMDUMP039I ") || line[at+len("JVMDUMP039I")] != ' ' {
			continue
		}
		switch line[at : at+len("JVMDUMP039I")] {
		case "JVMDUMP006I", "JVMDUMP039I", "JVMDUMP055I":
			return eventHead, at
		case "JVMCDRT000E", "JVMCDRT001E", "JVMCDRT002E", "JVMJ9VM022E":
			return stackMapHead, at
		}
		return messageHead, at
	}
	return noHead, 0
}

// tracePointStart finds the clock in "07:47:19.210 0x6a2400  j9vm.249  *  ", or else gives the end of s.
func tracePointStart(s string) int {
	at := strings.LastIndex(s, "0x") - len(clockLayout) - 1
	if at >= 0 {
		if _, ok := clock(s[at:]); ok {
			return at
		}
	}
	return len(s)
}

func isCompilerSource(place string) bool {
	file, _, _ := strings.Cut(place, ": ")
	return strings.Contains(file, "compiler") && (strings.Contains(file, "pp:") || strings.Contains(file, ".h:"))
}

func isAddress(s string) bool {
	_, ok := platform.ParseHex(s)
	return ok && len(s) >= 8
}

// threadColumn finds the "000000000061C900:" that ends s, and starts each line of a slot report.
func threadColumn(s string) (start int, ok bool) {
	s, ok = strings.CutSuffix(strings.TrimRight(s, " \t"), ":")
	start = len(strings.TrimRight(s, "0123456789ABCDEFabcdef"))
	return start, ok && len(s)-start >= 8
}

// frameStart finds a frame with a library behind a prefix. A name with spaces cannot be told from that prefix.
func frameStart(line string) int {
	line = strings.TrimRight(line, " \t")
	open := strings.LastIndexByte(line, '(')
	if open < 0 || !strings.HasSuffix(line, "])") {
		return -1
	}
	before := strings.TrimRight(line[:open], " ")
	at := strings.LastIndexAny(before, " \t") + 1
	if !strings.Contains(before[at:], "+0x") {
		at = open
	}
	if _, ok := openj9.ParseNativeFrame(line[at:]); !ok {
		return -1
	}
	return at
}
