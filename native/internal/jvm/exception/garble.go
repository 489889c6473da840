package exception

import (
	"slices"
	"strings"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/assemble"
)

// Threads that share a stream can write into each other's lines, down to single
// characters. What they leave cannot be taken apart again, so a trace with such
// a line keeps only the names that are whole.

const garbledProblem = "threads wrote into each other's lines; garbled text was left out, and frames may be another thread's"

// isSpliced reports whether a trimmed line holds the start of another line of a trace.
func isSpliced(line string) bool {
	if strings.Contains(line, "\tat ") || strings.Count(line, uncaught) > 1 && !strings.Contains(line, `" `+uncaught) {
		return true
	}
	if strings.HasPrefix(line, "at ") && (strings.Contains(line, uncaught) || strings.Contains(line, "Caused by: ")) {
		return true
	}
	return gluedAt(line) > 0
}

// gluedAt returns where the name of a class of the JDK is the last to run into other text, or -1.
func gluedAt(s string) int {
	// A search from the front is many times quicker, and a long message seldom has one.
	if len(s) < 2 || !strings.Contains(s[1:], "java.") {
		return -1
	}
	for end := len(s); ; {
		at := strings.LastIndex(s[:end], "java.")
		if at <= 0 {
			return -1
		}
		end = at
		pkg, _, _ := strings.Cut(s[at+len("java."):min(len(s), at+len("java.lang."))], ".")
		if pkg != "lang" && pkg != "util" && pkg != "io" {
			continue
		}
		// A package may end in "java", and a descriptor puts an L before a class.
		const longestWord = 64
		start := at
		for start > max(0, at-longestWord) && (isLower(s[start-1]) || isUpper(s[start-1])) {
			start--
		}
		if word := s[start:at]; word == "j" || word == "java" || len(word) > 1 && isUpper(word[0]) && isLower(word[len(word)-1]) {
			return at
		}
	}
}

// isGarbled reports whether threads have been seen to write into the trace's lines so far.
func (t *trace) isGarbled() bool {
	return t.garbled || t.strayGarbled || t.nodes[0].spliced || t.nodes[0].garbled
}

// salvage drops what is not whole from a garbled trace.
func (t *trace) salvage() {
	for _, n := range t.nodes {
		glued := gluedAt(n.class)
		n.class = n.class[max(0, glued):]
		if !hasThrowableSuffix(n.class) && n.class != "java.lang.ThreadDeath" || !isWholeClass(n.class) {
			n.class = ""
		}
		n.message, _, _ = strings.Cut(n.message, "\n")
		n.message, _, _ = strings.Cut(n.message, "\tat ")
		n.message = strings.TrimLeft(n.message, ": ")
		n.more = nil
		if glued > 0 || n.class == "" || isSpliced("\t"+n.message) || strings.Contains(n.message, uncaught) {
			n.message = ""
		}
		n.frames = slices.DeleteFunc(n.frames, func(f *native.Frame) bool { return !isWholeFrame(f) })
	}
	assemble.Problem(t.result, garbledProblem)
}

// isWholeClass refuses a name with another class's in the place of a package.
func isWholeClass(name string) bool {
	packages := name[:max(0, strings.LastIndexByte(name, '.'))]
	for part := range strings.SplitSeq(packages, ".") {
		if len(part) > 1 && isUpper(part[0]) && isLower(part[1]) {
			return false
		}
	}
	return true
}

// isWholeFrame holds a frame's class against its file.
func isWholeFrame(f *native.Frame) bool {
	// Other languages name their files freely.
	stem := ""
	if name, _, isJava := strings.Cut(f.File, ".java"); isJava {
		stem = name
	}
	return isWholeClass(f.Class) && strings.HasPrefix(f.Class[strings.LastIndexByte(f.Class, '.')+1:], stem)
}
