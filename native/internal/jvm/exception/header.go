package exception

import (
	"strings"

	"github.com/triage/triage/native/internal/text"
)

// A role is an exception's place in a trace.
type role uint8

const (
	roleTop role = iota
	roleCause
	roleSuppressed
	// roleWrapper is the reverse of roleCause, where a logger prints the root cause first.
	roleWrapper
)

// A header is the line that names an exception. Its strings are parts of that line.
type header struct {
	role           role
	class, message string
	thread         string
	indent         int
	unhandled      bool
	// slashed marks a class written with slashes, as OpenJ9 does when memory is short.
	slashed bool
	// embedded says that other text comes first on the line.
	embedded bool
	// spliced says that another thread wrote into the line, and garbled that one wrote into the further lines of the message.
	spliced, garbled bool
}

// maxHeaderSearch is how far into a line the name of an exception is looked for.
const maxHeaderSearch = 1024

const uncaught = `Exception in thread "`

var captions = []struct {
	text string
	role role
}{{"Caused by:", roleCause}, {"Suppressed:", roleSuppressed}, {"Wrapped by:", roleWrapper}}

// parseHeader reads a line that may name an exception.
func parseHeader(line string) (header, bool) {
	h := header{indent: indentOf(line)}
	line = strings.TrimSpace(line)
	for _, c := range captions {
		if rest, ok := strings.CutPrefix(line, c.text); ok {
			h.role = c.role
			h.setText(rest)
			return h, true
		}
	}
	// Threads that die together leave several of these on one line. The last wrote the rest.
	if at := strings.LastIndex(line[:min(len(line), maxHeaderSearch)], uncaught); at >= 0 {
		thread, rest, _ := strings.Cut(line[at+len(uncaught):]+" ", `" `)
		h.thread, h.unhandled = thread, true
		h.setText(rest)
		return h, true
	}
	if h.setClass(line, false) {
		return h, true
	}
	h.embedded = true
	at := findEmbedded(line)
	return h, at >= 0 && h.setClass(line[at:], false)
}

// setText takes text that is known to describe an exception, even if it names no class.
func (h *header) setText(s string) {
	s = strings.TrimSpace(s)
	if !h.setClass(s, true) {
		h.message = s
	}
}

// setClass takes s if it is a class name, alone or before a colon and a message.
func (h *header) setClass(s string, expected bool) bool {
	end := 0
	for end < len(s) && isNameByte(s[end]) {
		end++
	}
	name, rest := s[:end], s[end:]
	// Some toString methods add details in brackets.
	if rest != "" && rest[0] != ':' && (!hasThrowableSuffix(name) || !strings.ContainsAny(rest[:1], "{[")) {
		return false
	}
	simple := name[strings.LastIndexAny(name, "./")+1:]
	qualified := len(simple) < len(name)
	switch {
	case simple == "" || qualified && !isLower(name[0]):
		return false
	case strings.Contains(name, "/") && !hasThrowableSuffix(name):
		return false // a path
	case hasThrowableSuffix(simple):
		// Alone, these are prose.
		if !qualified && !expected && (simple == "Error" || simple == "Exception") {
			return false
		}
	case qualified:
		// A class that an obfuscator renamed needs a caption to tell it from a file's name.
		if !expected && (!isUpper(simple[0]) || simple == strings.ToUpper(simple)) {
			return false
		}
	case !expected || !isUpper(simple[0]) || simple == strings.ToUpper(simple):
		return false
	}
	h.slashed = strings.Contains(name, "/")
	h.class, h.message = strings.ReplaceAll(name, "/", "."), strings.TrimSpace(strings.TrimPrefix(rest, ":"))
	return true
}

// findEmbedded returns where a line names an exception after other text, such as
// a logger's prefix, or -1. That takes a full name with one of the usual endings.
func findEmbedded(line string) int {
	for at, end := 0, min(len(line), maxHeaderSearch); at < end; at++ {
		start := at
		for at < len(line) && isNameByte(line[at]) {
			at++
		}
		if name := line[start:at]; (at == len(line) || line[at] == ':') && hasThrowableSuffix(name) && isLower(name[0]) && strings.Contains(name, ".") {
			// In JUnit's XML the message attribute, which may name it too, comes first.
			if next := strings.Index(line[at:], `">`+name); next >= 0 {
				return at + next + len(`">`)
			}
			return start
		}
	}
	return -1
}

func hasThrowableSuffix(name string) bool {
	return strings.HasSuffix(name, "Exception") || strings.HasSuffix(name, "Error") ||
		strings.HasSuffix(name, "Throwable") || strings.HasSuffix(name, "Failure")
}

func isLower(c byte) bool { return c >= 'a' && c <= 'z' }
func isUpper(c byte) bool { return c >= 'A' && c <= 'Z' }

func isNameByte(c byte) bool {
	return isLower(c) || isUpper(c) || text.IsDigit(c) || c == '.' || c == '$' || c == '_' || c == '/' || c >= 0x80
}

func indentOf(line string) int {
	const tabWidth = 4
	blanks := line[:len(line)-len(strings.TrimLeft(line, " \t"))]
	return len(blanks) + (tabWidth-1)*strings.Count(blanks, "\t")
}

// findHeader looks above a trace's first frame. It returns the header, with all
// of its message, and how many lines up it is: 0 if there is none, and -1 if the
// frames are no exception's.
func findHeader(in *text.Lines) (header, int) {
	first, _ := in.Before(1)
	if isThreadLine(first) || first == "Stacktrace:" && underHeading(in) {
		return header{}, -1
	}
	h, above := searchAbove(in, true)
	// Another writer's header directly above beats a far one: the writer may just have been renamed.
	if above == 0 || heads(first) && wroteBetween(in, above) {
		h, above = searchAbove(in, false)
	}
	if above == 0 {
		// A class with no package and an unusual name, or a toString of its own.
		if name, _, _ := strings.Cut(strings.TrimSpace(first), ":"); !isCamelCase(name) || !h.setClass(strings.TrimSpace(first), true) {
			if underThread(in) {
				return header{}, -1
			}
			return header{}, 0
		}
		h.indent, above = indentOf(first), 1
	}
	n := node{header: h}
	own, _ := in.Before(above)
	own = strings.TrimSpace(own)
	n.spliced = isSpliced(own) || strings.HasPrefix(own, "at ")
	sameWriter := in.SameWriter(above)
	for i := above - 1; i > 0; i-- {
		if line, _ := in.Before(i); (in.SameWriter(i) || !sameWriter) && !text.IsLogRecord(line) {
			n.continueMessage(line)
		}
	}
	n.message = n.fullMessage()
	return n.header, above
}

// underThread reports whether the frames are a thread's, in a dump of a form that is not read.
func underThread(in *text.Lines) bool {
	const reach = 4
	for n := 1; n <= reach; n++ {
		if line, _ := in.Before(n); isThreadLine(line) {
			return true
		}
	}
	return false
}

// underHeading recognises a section of a Minecraft crash report, such as
// "-- Head --". Those print parts of the report's one trace again.
func underHeading(in *text.Lines) bool {
	const reach = 100
	for n := 2; n <= reach; n++ {
		if line, _ := in.Before(n); isHeading(line) {
			return true
		}
	}
	return false
}

func isHeading(line string) bool {
	return strings.HasPrefix(line, "-- ") && strings.HasSuffix(line, " --")
}

// wroteBetween reports whether the frame's writer has a line between it and the nth above.
func wroteBetween(in *text.Lines, n int) bool {
	for n--; n > 0; n-- {
		if in.SameWriter(n) {
			return true
		}
	}
	return false
}

// searchAbove finds the header among the lines above, or only among those by the
// frame's own writer.
//
// Messages have lines of their own that name exceptions. Those are mostly
// indented or follow other text, so a plain header further up wins over them.
func searchAbove(in *text.Lines, sameWriter bool) (best header, above int) {
	const maxRecordsBetween = 3
	frameIndent, records := indentOf(in.Text()), 0
	for n := 1; n <= messageGap && records <= maxRecordsBetween; n++ {
		line, ok := in.Before(n)
		if !ok {
			break
		}
		if sameWriter && !in.SameWriter(n) {
			continue
		}
		if _, isFrame := cutFrame(line); isFrame && begins(line) >= 0 || isThreadLine(line) {
			break
		}
		h, ok := parseHeader(line)
		isRecord := text.IsLogRecord(line)
		switch {
		case isRecord && above > 0:
			return best, above
		case !ok && isRecord:
			records++
		case !ok:
		case isRecord || h.unhandled || !h.embedded && (h.indent < frameIndent || frameIndent <= 1):
			if above == 0 || h.indent <= best.indent {
				return uncaughtAbove(in, h, n)
			}
		case above == 0 || !h.embedded && h.indent < best.indent:
			best, above = h, n
		}
	}
	return best, above
}

// uncaughtAbove adds the thread from an "Exception in thread" that other output
// has left alone on the line above.
func uncaughtAbove(in *text.Lines, h header, n int) (header, int) {
	line, _ := in.Before(n + 1)
	if caption, ok := parseHeader(line); ok && caption.unhandled && caption.class == "" && caption.message == "" && !h.unhandled {
		h.thread, h.unhandled = caption.thread, true
	}
	return h, n
}

func isCamelCase(word string) bool {
	return len(word) > 2 && isUpper(word[0]) && isLower(word[1]) && strings.ToLower(word[1:]) != word[1:] && !strings.Contains(word, " ")
}

// isThreadLine recognises what a thread dump puts above and among a thread's frames.
func isThreadLine(line string) bool {
	line = strings.TrimSpace(line)
	switch {
	case strings.HasPrefix(line, "java.lang.Thread.State:"):
		return true
	case strings.HasPrefix(line, "- "):
		return strings.HasPrefix(line, "- locked ") || strings.HasPrefix(line, "- waiting ") || strings.HasPrefix(line, "- parking ")
	case strings.HasPrefix(line, `"`):
		return strings.Contains(line, " prio=") || strings.Contains(line, " prio: ") || strings.Contains(line, " tid=") || strings.Contains(line, `" Id=`)
	}
	return false
}
