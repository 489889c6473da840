package exception

import (
	"strings"

	"github.com/triage/triage/native/internal/jvm"
	"github.com/triage/triage/native/internal/text"
)

// findHeader looks above a trace's first frame. It returns the header, with all
// of its message, and how many lines up it is: 0 if there is none, and -1 if the
// frames are no exception's.
func findHeader(in *text.Lines) (header, int) {
	first, _ := in.Before(1)
	if isThreadLine(first) || first == "Stacktrace:" && underHeading(in) {
		return header{}, -1
	}
	from := 1
	if _, hasAt := cutFrame(in.Text()); !hasAt {
		from = max(1, arrowAbove(in))
	}
	h, above := searchAbove(in, from, true)
	// Another writer's header directly above beats a far one: the writer may just have been renamed.
	if above == 0 || from == 1 && wroteBetween(in, above) && heads(first) {
		h, above = searchAbove(in, 1, false)
	}
	if above == 0 || above > 1 && text.IsLogRecord(first) {
		if unusual, n := unusualAbove(in); n > 0 && (above == 0 || n == 1 && text.FindType(first) >= 0) {
			h, above = unusual, n
		}
	}
	switch {
	case above > 0:
		h, above = assertionAbove(in, h, above)
		return withMessage(in, uncaughtAbove(in, h, above), above), above
	case underThread(in):
		return header{}, -1
	}
	return header{}, 0
}

// assertionAbove passes over the classes that a failed assertion's message sets off, each under a line with a colon.
func assertionAbove(in *text.Lines, h header, above int) (header, int) {
	for inner, n := h, above; inner.indent > 0 && !inner.unhandled; {
		if line, _ := in.Before(n + 1); !strings.HasSuffix(strings.TrimSpace(line), ":") || text.IsLogRecord(line) {
			break
		}
		if inner, n = searchAbove(in, n+1, true); inner.indent < h.indent && strings.Contains(inner.class, "Assertion") {
			return inner, n
		}
	}
	return h, above
}

// unusualAbove finds a class whose name does not give it away: one with no package,
// one that was obfuscated, or one after other text. Only the frames below vouch for it.
func unusualAbove(in *text.Lines) (header, int) {
	const reach = 20
	for n := 1; n <= reach; n++ {
		line, ok := in.Before(n)
		if _, isFrame := cutFrame(line); !ok || isFrame {
			break
		}
		h := header{indent: indentOf(line)}
		line = strings.TrimSpace(line)
		name, _, _ := strings.Cut(line, ":")
		isRenamed := isObfuscated(name[strings.LastIndexByte(name, '.')+1:]) &&
			(strings.Contains(name, ".") && !isFileName(name) || isFrameObfuscated(in.Text()))
		// A program with no packages has exceptions with none.
		isLocal := !strings.HasSuffix(line, ":") && !strings.Contains(frameClass(in.Text()), ".")
		if (n == 1 && (text.IsCamelCase(name) || isRenamed || isLocal) || androidThread(in, n) != "" && !strings.HasPrefix(line, "Process: ")) && h.setClass(line, true) {
			return h, n
		}
		if at := text.FindType(line); at >= 0 && h.setClass(line[at:], true) {
			h.embedded = true
			// Before an exception's name, this one is the logger's.
			h.setClass(h.message, false)
			return h, n
		}
		if text.IsLogRecord(line) {
			break
		}
	}
	return header{}, 0
}

func frameClass(line string) string {
	rest, _ := cutFrame(line)
	f, _ := jvm.ParseFrame(rest)
	return f.Class
}

func isFrameObfuscated(line string) bool {
	class := frameClass(line)
	return isObfuscated(class[strings.LastIndexByte(class, '.')+1:])
}

// isFileName tells "build.xml" from "a.b.c", whose last part is short or mixed.
func isFileName(name string) bool {
	stem, extension, _ := strings.Cut(name, ".")
	return len(stem) > 3 && len(extension) > 2 && !strings.Contains(extension, ".")
}

// withMessage adds the lines between a header, the nth above, and the first frame.
func withMessage(in *text.Lines, h header, above int) header {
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
	if len(n.more) > 0 {
		n.message = n.fullMessage()
	}
	return n.header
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

// searchAbove finds the header from the given line above on, or only among those by the
// frame's own writer.
//
// Messages have lines of their own that name exceptions. Those are mostly
// indented or follow other text, so a plain header further up wins over them.
func searchAbove(in *text.Lines, from int, sameWriter bool) (best header, above int) {
	frameIndent, records := indentOf(in.Text()), 0
	for n := from; n <= messageGap && records <= maxRecordsBetween; n++ {
		line, ok := in.Before(n)
		if !ok {
			break
		}
		if sameWriter && !in.SameWriter(n) {
			continue
		}
		if _, isFrame := cutFrame(line); isFrame && findFrame(line) >= 0 || isThreadLine(line) {
			break
		}
		h, ok := parseHeader(line)
		isRecord := text.IsLogRecord(line)
		switch {
		case isRecord && above > 0:
			return best, above
		case !ok && isRecord:
			records++
		case !ok, isNested(in, n):
		case isRecord || h.unhandled || !h.embedded && (h.indent < frameIndent || frameIndent <= 1):
			if above == 0 || h.indent <= best.indent {
				return h, n
			}
		case above == 0 || !h.embedded && h.indent < best.indent:
			best, above = h, n
		}
	}
	return best, above
}

// isNested reports whether the nth line above is part of a message: a cause that JavaMail or RMI
// has put there, or one of the test classes that Surefire lists.
func isNested(in *text.Lines, n int) bool {
	for i := n + 1; i <= n+frameGap; i++ {
		above, _ := in.Before(i)
		if above = strings.TrimSpace(above); above == "" || strings.Contains(above, " ") {
			return above == "nested exception is:" && i == n+1 || above == "Crashed tests:" && !hasThrowableSuffix(classAbove(in, n))
		}
	}
	return false
}

func classAbove(in *text.Lines, n int) string {
	line, _ := in.Before(n)
	class, _, _ := strings.Cut(line, ":")
	return class
}

// uncaughtAbove adds the thread from an "Exception in thread" that other output
// has left alone on the line above.
func uncaughtAbove(in *text.Lines, h header, n int) header {
	line, _ := in.Before(n + 1)
	if caption, ok := parseHeader(line); ok && caption.unhandled && caption.class == "" && caption.message == "" && !h.unhandled {
		h.thread, h.unhandled = caption.thread, true
	}
	if thread := androidThread(in, n); thread != "" {
		h.thread, h.unhandled = thread, true
	}
	return h
}

// androidThread returns the thread that Android's report of an uncaught exception names above the nth line.
func androidThread(in *text.Lines, n int) string {
	line, _ := in.Before(n + 1)
	if strings.Contains(line, "Process: ") {
		line, _ = in.Before(n + 2)
	}
	_, thread, _ := strings.Cut(line, "FATAL EXCEPTION: ")
	return thread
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
