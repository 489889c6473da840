package logrecord

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A thrown is an exception that a logger keeps as an object, with its type and
// message apart from its frames.
type thrown struct {
	class, message    string
	stack             value
	cause, suppressed value
	// common is how many frames it shares with the exception that it caused.
	common string
	// parts holds the members that the trace is made of.
	parts []value
}

var stackKeys = []string{"stacktrace", "extendedstacktrace", "steparray", "frames", "stacktracestring", "stack", "stackframes", "parsedstack", "rawstack"}

// stackOf returns the member of an object that holds frames. Its key may have a prefix, as "error.stack_trace" has.
func stackOf(v value) value {
	for child := range v.children() {
		name := child.key()[strings.LastIndexByte(child.key(), '.')+1:]
		if len(name) >= len("stack") && (child.isString() || child.isList()) &&
			slices.ContainsFunc(stackKeys, func(key string) bool { return isNamed(name, key) }) {
			return child
		}
	}
	return nil
}

// thrownOf reports whether v is an exception whose stack does not name it.
func thrownOf(v value) (thrown, bool) {
	stack := stackOf(v)
	if stack == nil || hasHeader(stack) {
		return thrown{}, false
	}
	e := readThrown(v, stack)
	return e, e.class != "" || e.message != ""
}

// hasHeader reports whether a stack is text that starts with more than a frame.
func hasHeader(stack value) bool {
	if stack.isList() {
		line := stack.first()
		return line.isString() && !startsAsFrame(line.text()) && isLines(stack)
	}
	text := strings.TrimSpace(stack.text())
	first, _, _ := strings.Cut(text, "\n")
	name, _, isCall := strings.Cut(first, "(")
	return text != "" && !startsAsFrame(text) && (!isCall || strings.ContainsAny(name, " :"))
}

func readThrown(v, stack value) thrown {
	prefix := ""
	if stack != nil {
		prefix = stack.key()[:strings.LastIndexByte(stack.key(), '.')+1]
	}
	class := v.memberUnder(prefix, "exceptiontype", "errortype", "typename", "exceptionclass", "exception", "exceptionname")
	// In a record itself, the plainer words are about the record.
	if !class.isString() && (prefix != "" || v.member(levelKeys...) == nil) {
		class = v.memberUnder(prefix, "classname", "type", "class", "name", "kind", "@class")
	}
	message := v.memberUnder(prefix, "errormessage", "exceptionmessage", "message", "msg", "localizedmessage")
	e := thrown{
		message: message.text(), stack: stack,
		cause:      v.memberUnder(prefix, "cause", "causedby", "innerexception"),
		suppressed: v.memberUnder(prefix, "suppressed"),
		common:     v.member("commonelementcount", "commonframescount").text(),
	}
	if name := class.text(); class.isString() && !strings.ContainsAny(name, " \n") {
		e.class = name
	}
	e.parts = []value{stack, message, e.cause, e.suppressed}
	return e
}

// inner reads a cause or a suppressed exception, which need have no frames.
func inner(v value) (thrown, bool) {
	if wrapped := v.member("exception"); wrapped.isObject() {
		v = wrapped // Quarkus
	}
	if !v.isObject() {
		return thrown{}, false
	}
	e := readThrown(v, stackOf(v))
	return e, e.class != "" || e.message != ""
}

func (e *thrown) header() string {
	if e.class == "" || e.message == "" {
		return e.class + e.message
	}
	return e.class + ": " + e.message
}

// trace returns the exception as its runtime prints it.
func (e *thrown) trace() string {
	var b strings.Builder
	// Java's packages are in lower case, and .NET's loggers keep frames as text.
	if e.class != "" && isUpper(e.class[0]) && (startsAsFrame(e.stack.text()) || startsAsFrame(e.stack.first().text()) || isDotnetFrame(e.stack.first())) {
		e.writeDotnet(&b)
	} else {
		e.writeJava(&b, "", "")
	}
	return b.String()
}

func (e *thrown) writeJava(b *strings.Builder, indent, caption string) {
	fmt.Fprintf(b, "%s%s%s\n", indent, caption, e.header())
	lines := e.lines()
	for _, line := range lines {
		if !startsAsFrame(line) && strings.HasSuffix(line, ")") && !strings.Contains(line, ": ") {
			line = "at " + line
		}
		fmt.Fprintf(b, "%s\t%s\n", indent, line)
	}
	if caption != "" && isNumber(e.common) && e.common != "0" {
		fmt.Fprintf(b, "%s\t... %s more\n", indent, e.common)
	}
	for item := range e.suppressed.children() {
		if other, ok := inner(item); ok {
			other.writeJava(b, indent+"\t", "Suppressed: ")
		}
	}
	if cause, ok := inner(e.cause); ok {
		cause.writeJava(b, indent, "Caused by: ")
	}
}

func (e *thrown) writeDotnet(b *strings.Builder) {
	fmt.Fprintf(b, "%s\n", e.header())
	if cause, ok := inner(e.cause); ok {
		b.WriteString(" ---> ")
		cause.writeDotnet(b)
		b.WriteString("   --- End of inner exception stack trace ---\n")
	}
	for _, line := range e.lines() {
		fmt.Fprintf(b, "   %s\n", line)
	}
}

// lines returns the stack's lines, with no indent.
func (e *thrown) lines() (lines []string) {
	add := func(text string) {
		for line := range strings.Lines(text) {
			if line = strings.TrimSpace(line); line != "" {
				lines = append(lines, line)
			}
		}
	}
	add(e.stack.text())
	for item := range e.stack.children() {
		switch {
		case isDotnetFrame(item):
			add(dotnetFrame(item))
		case item.isObject():
			add(javaFrame(item))
		default:
			add(item.text())
		}
	}
	return lines
}

// isDotnetFrame knows a frame as Application Insights keeps it.
func isDotnetFrame(v value) bool {
	return v.isObject() && v.member("assembly") != nil && v.member("method") != nil
}

func dotnetFrame(v value) string {
	frame := "at " + v.member("method").text() + "()"
	if file := v.member("filename").text(); file != "" {
		frame += " in " + file + ":line " + cmp.Or(v.member("line").text(), "0")
	}
	return frame
}

// javaFrame writes a StackTraceElement that was kept as an object.
func javaFrame(v value) string {
	class, method := v.member("class", "classname", "declaringclass").text(), v.member("method", "methodname").text()
	if class == "" || method == "" {
		return ""
	}
	file, line := v.member("file", "filename").text(), v.member("line", "linenumber").text()
	place := cmp.Or(file, "Unknown Source")
	switch {
	case line == "-2":
		place = "Native Method"
	case isNumber(line):
		place += ":" + line
	}
	return "at " + class + "." + method + "(" + place + ")"
}
