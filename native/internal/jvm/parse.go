package jvm

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/text"
)

const (
	// maxFrameText bounds the search for a frame in a long line. Class-file
	// names can be longer in theory; generated ones reach a few hundred bytes.
	maxFrameText = 16 << 10
	// maxRemembered bounds the memory of a Frames.
	maxRemembered = 1 << 16
	// nativeLine is the line number of a native method in a StackTraceElement.
	nativeLine = -2
)

// ParseFrame reads a frame as Java prints it, without the leading "at ":
//
//	app//com.acme.Shop.hold(Shop.java:12) ~[shop.jar:1.0]
//	java.lang.Thread.run(java.base@21/Thread.java:1583)
//	com/acme/Shop$$Lambda/0x0000000800c01000.run(Bytecode PC:4(Compiled Code))
//
// It refuses prose, and the frames of .NET and JavaScript. The frame shares no
// memory with s.
func ParseFrame(s string) (native.Frame, bool) {
	s = strings.TrimSpace(s[:min(len(s), maxFrameText)])
	if strings.Contains(s, "&lt;") {
		s = strings.ReplaceAll(strings.ReplaceAll(s, "&lt;", "<"), "&gt;", ">")
	}
	c, ok := parseCall(s)
	// Threads that print at once leave junk behind a frame; only what no other runtime prints survives that.
	if !ok || !c.onlyJava && !isPackagingNote(c.after) {
		return native.Frame{}, false
	}
	f := Frame(c.class, c.method)
	f.Module, f.File, f.Line = strings.Clone(c.module), strings.Clone(c.file), c.line
	f.PC, f.HasPC = c.pc, c.hasPC
	f.Compiled, f.Inlined = c.compiled, c.inlined
	if c.native {
		f.Type = native.FrameTransitionToUnmanaged
	}
	return f, true
}

// FrameSize returns the length of the frame that starts s, with any note that a logger added, or 0.
func FrameSize(s string) int {
	c, ok := parseCall(s)
	// A web page may have taken "<init>" for a tag.
	if !ok && (c.method != "" || c.line == 0 || !isIdentifier(c.class)) {
		return 0
	}
	after := c.after
	for isPackagingNote(after) {
		end := strings.IndexAny(after, "]}")
		if end < 0 {
			break
		}
		after = after[end+1:]
	}
	return len(s) - len(after)
}

// A call is the parts of a frame's text.
type call struct {
	location
	class, method string
	// after is what follows the location.
	after string
}

// parseCall takes the first brackets that hold a location. A name can have
// brackets of its own, as those of tests in Kotlin do.
func parseCall(s string) (c call, ok bool) {
	const maxBrackets = 4
	c.after = s
	for range maxBrackets {
		var inside string
		if _, inside, c.after, ok = cutBrackets(c.after); !ok {
			break
		}
		if c.location, ok = parseLocation(inside); ok && (c.onlyJava || !strings.HasPrefix(c.after, "(")) {
			return c, c.setName(strings.TrimRight(s[:len(s)-len(c.after)-len(inside)-len("()")], " "))
		}
	}
	return c, false
}

func (c *call) setName(name string) bool {
	dot := strings.LastIndexByte(name, '.')
	if dot < 0 {
		return false
	}
	module, class := cutModule(name[:dot])
	c.module, c.class, c.method = cmp.Or(module, c.module), class, name[dot+1:]
	// A class loader's name may be a phrase, but holds no other frame.
	return isName(c.class, c.method, c.allowsFreeNames()) && !strings.Contains(name, "\tat ")
}

// Frames is a [ParseFrame] that remembers, so that the many equal frames of a
// big dump are parsed once and share their strings. The zero value is ready.
// It is not safe for concurrent use.
type Frames struct {
	seen map[string]*native.Frame
}

// Parse is [ParseFrame].
func (p *Frames) Parse(s string) (native.Frame, bool) {
	if f := p.seen[s]; f != nil {
		return *f, true
	}
	f, ok := ParseFrame(s)
	if ok && len(s) <= maxFrameText {
		if p.seen == nil || len(p.seen) >= maxRemembered {
			p.seen = make(map[string]*native.Frame)
		}
		p.seen[strings.Clone(s)] = new(f)
	}
	return f, ok
}

// cutBrackets cuts s around its first bracket and the one that matches it.
func cutBrackets(s string) (before, inside, after string, ok bool) {
	open := strings.IndexByte(s, '(')
	if open < 0 {
		return "", "", "", false
	}
	depth := 0
	for i := open; i < len(s); i++ {
		switch s[i] {
		case '(':
			depth++
		case ')':
			depth--
			if depth == 0 {
				return s[:open], s[open+1 : i], s[i+1:], true
			}
		}
	}
	return "", "", "", false
}

// isPackagingNote recognises nothing, or what loggers add: "~[x.jar:1.0]", "{re:classloading}".
func isPackagingNote(s string) bool {
	s = strings.TrimLeft(s, " \t~")
	return s == "" || s[0] == '[' || s[0] == '{'
}

// cutModule splits "loader/module@version/class". The class itself may be
// written with slashes, and may end in a hidden class's number.
func cutModule(s string) (module, class string) {
	name, _ := cutHiddenSuffix(s)
	end := strings.LastIndexByte(name, '/')
	if end < 0 {
		return "", s
	}
	if !strings.Contains(name[end:], ".") {
		// Slashes, or no package: the prefix ends with the last part that cannot be a package.
		mark := max(strings.LastIndexAny(name[:end], "@."), strings.LastIndex(name, "//"))
		if mark < 0 {
			return "", s
		}
		end = mark + 1 + strings.IndexByte(name[mark+1:], '/')
		if end+1 < len(name) && name[end+1] == '/' {
			end++
		}
	}
	return moduleName(s[:end]), s[end+1:]
}

// moduleName takes the module from "loader/module@version"; "loader/" has none.
func moduleName(prefix string) string {
	module, _, _ := strings.Cut(prefix[strings.LastIndexByte(prefix, '/')+1:], "@")
	return module
}

// isName says whether a class and a method look like names and not like prose.
// With free set, all but the start of the class may be a phrase, as in tests
// written in Kotlin or Cucumber.
func isName(class, method string, free bool) bool {
	if class == "" || method == "" || text.IsDigit(class[0]) || class[len(class)-1] == '.' {
		return false
	}
	if free {
		if end := strings.IndexAny(class, ".$"); end >= 0 {
			class = class[:end]
		}
		return isIdentifier(class)
	}
	return isIdentifier(class) && (isIdentifier(method) || method == "<init>" || method == "<clinit>")
}

func isIdentifier(s string) bool {
	for i := range len(s) {
		switch s[i] {
		case ' ', ':', ';', ',', '"', '\'', '`', '<', '>', '[', ']', '(', ')', '{', '}', '\\', '|':
			return false
		}
		if s[i] < ' ' {
			return false
		}
	}
	return s != "" && s[0] != '.'
}

// A location is what the brackets of a frame say.
type location struct {
	module, file              string
	line, pc                  int
	hasPC                     bool
	native, compiled, inlined bool
	onlyJava                  bool
}

func (l *location) allowsFreeNames() bool {
	return l.line > 0 && text.HasExtension(l.file) && !strings.HasSuffix(l.file, ".java")
}

func parseLocation(s string) (l location, ok bool) {
	if rest, found := strings.CutSuffix(s, "(Inlined Compiled Code)"); found {
		s, l.compiled, l.inlined = rest, true, true
	} else if rest, found := strings.CutSuffix(s, "(Compiled Code)"); found {
		s, l.compiled = rest, true
	} else if rest, found := strings.CutSuffix(s, "Compiled Code"); found {
		s, l.compiled = strings.TrimRight(rest, ", "), true
	}
	number, numbered := 0, false
	if colon := strings.LastIndexByte(s, ':'); colon >= 0 {
		n, err := strconv.ParseInt(s[colon+1:], 10, 32)
		if err != nil {
			return l, false
		}
		s, number, numbered = s[:colon], int(n), true
	}
	if slash := strings.LastIndexByte(s, '/'); slash > 0 && isModulePrefix(s[:slash], s[slash+1:]) {
		l.module, s = moduleName(s[:slash]), s[slash+1:]
	}

	l.onlyJava = true
	l.native = number == nativeLine
	switch s {
	case "Native Method", "Native method":
		l.native = true
		return l, true
	case "Bytecode PC":
		l.pc, l.hasPC = max(number, 0), numbered && number >= 0
		return l, numbered
	case "Unknown Source", "Unknown source", "Redefined":
		l.line = max(number, 0)
		return l, true
	case "", "null":
		l.line = max(number, 0)
		return l, numbered || l.compiled
	}
	l.file, l.line, l.onlyJava = s, max(number, 0), numbered || l.compiled
	// Only the path of a script has brackets.
	if strings.ContainsAny(s, "\t\n") || strings.ContainsAny(s, "()") && (!numbered || !text.HasExtension(s) || strings.Count(s, ".java") > 1) {
		return l, false
	}
	if l.onlyJava {
		// JavaScript prints a column too.
		rest := strings.TrimRight(s, "0123456789")
		return l, !strings.HasSuffix(rest, ":") && (text.HasExtension(s) || !strings.Contains(s, " "))
	}
	// With no line, only a file's name sets this apart from a .NET parameter list.
	return l, !strings.ContainsAny(s, " ,") &&
		(text.HasExtension(s) || strings.Contains(s, "$") || s == "<generated>" || s == "SourceFile" || l.module != "")
}

// isModulePrefix tells "java.base@21/Thread.java" from the path of a script.
func isModulePrefix(prefix, rest string) bool {
	if strings.ContainsAny(prefix, `:\`) || prefix[0] == '/' || prefix[0] == '.' {
		return false
	}
	return strings.Contains(prefix, "@") || strings.HasSuffix(prefix, "/") ||
		!strings.Contains(prefix, "/") &&
			(strings.Contains(prefix, ".") || strings.HasSuffix(rest, ".java") || rest == "Native Method" || rest == "Unknown Source")
}
