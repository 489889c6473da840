package exception

import (
	"slices"
	"strings"
	"unicode"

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
	// roleSibling is a cause after the first, of an exception that has several.
	roleSibling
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

// cutCaption reads the words that tie an exception to the one above. Other tools
// than the VM have words of their own, which count only before a class.
func cutCaption(line string) (r role, rest string, ok bool) {
	if line == "" || !strings.ContainsRune("CcSWNR", rune(line[0])) {
		return roleTop, "", false
	}
	const longest = len("Nested exception:")
	words, _, found := strings.Cut(line[:min(len(line), longest)], ":")
	rest = line[min(len(line), len(words)+1):]
	if unpunctuated, is := strings.CutPrefix(line, "Caused by "); is && !strings.HasPrefix(unpunctuated, ":") {
		words, rest, found = "cause", unpunctuated, true
	}
	if !found {
		return roleTop, "", false
	}
	switch words {
	case "Caused by":
		return roleCause, rest, true
	case "Suppressed":
		return roleSuppressed, rest, true
	case "Wrapped by":
		return roleWrapper, rest, true
	}
	switch words = strings.ToLower(strings.TrimSpace(words)); {
	case words == "caused":
		r = roleWrapper
	case slices.Contains([]string{"caused by", "cause", "cause 1", "root cause", "nested exception"}, words):
		r = roleCause
	case strings.HasPrefix(words, "cause ") && text.LeadingNumber(words[len("cause "):]) > 1:
		r = roleSibling
	default:
		return roleTop, "", false
	}
	return r, rest, new(header).setClass(strings.TrimSpace(rest), false)
}

// parseHeader reads a line that may name an exception.
func parseHeader(line string) (header, bool) {
	h := header{indent: indentOf(line)}
	line = strings.TrimSpace(line)
	if role, rest, ok := cutCaption(line); ok {
		h.role, h.embedded = role, !strings.HasSuffix(line[:len(line)-len(rest)], " by:") && role != roleSuppressed
		h.setText(rest)
		return h, true
	}
	// Threads that die together leave several of these on one line. The last wrote the rest.
	if start := line[:min(len(line), maxHeaderSearch)]; strings.IndexByte(start, '"') >= 0 && strings.Contains(start, uncaught) {
		at := strings.LastIndex(start, uncaught)
		thread, rest, _ := strings.Cut(line[at+len(uncaught):]+" ", `" `)
		h.thread, h.unhandled = thread, true
		h.setText(rest)
		return h, true
	}
	// The arrow is that of JUnit's launcher.
	if h.setClass(strings.TrimPrefix(line, "=> "), false) {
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
	end, lastSeparator := 0, -1
	for ; end < len(s) && isNameByte(s[end]); end++ {
		if s[end] == '.' || s[end] == '/' {
			lastSeparator = end
		}
	}
	name, rest := s[:end], s[end:]
	if inner, after, ok := cutInnerClass(rest); ok {
		rest = ": " + inner + after
	}
	// Some toString methods add details in their own way.
	if rest != "" && rest[0] != ':' && (!hasThrowableSuffix(name) || !startsDetails(rest) && (rest[0] != ';' || findEmbedded(rest) >= 0)) {
		return false
	}
	simple, slashed := name[lastSeparator+1:], strings.Contains(name, "/")
	qualified := len(simple) < len(name)
	switch {
	case simple == "" || qualified && !isLower(name[0]):
		return false
	case slashed && !hasThrowableSuffix(name):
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
	case expected && isObfuscated(simple):
	case !expected || !isUpper(simple[0]) || simple == strings.ToUpper(simple):
		return false
	}
	if rest != "" && (rest[0] == ':' || rest[0] == ';') {
		rest = rest[1:]
	}
	h.class, h.message, h.slashed = name, strings.TrimSpace(rest), slashed
	if h.slashed {
		h.class = strings.ReplaceAll(name, "/", ".")
	}
	return true
}

// startsDetails knows a list of fields, Thrift's "(message:" and JNDI's cause.
func startsDetails(s string) bool {
	if field, ok := strings.CutPrefix(s, "("); ok {
		after := strings.TrimLeftFunc(field, unicode.IsLetter)
		return after != field && after != "" && isLower(field[0]) && (after[0] == ':' || after[0] == '=')
	}
	return s[0] == '{' || s[0] == '[' || strings.HasPrefix(s, " [Root exception is ")
}

// cutInnerClass reads the "(a.B)" with which a remote call's exception names the server's.
func cutInnerClass(s string) (class, after string, ok bool) {
	if s == "" || s[0] != '(' {
		return "", "", false
	}
	end := 1
	for end < len(s) && isNameByte(s[end]) {
		end++
	}
	after, ok = strings.CutPrefix(s[end:], ")")
	return s[1:end], after, ok && strings.Contains(s[:end], ".") && (after == "" || after[0] == ':')
}

// isObfuscated knows the few letters that are left of a class's name in an Android app.
func isObfuscated(name string) bool {
	outer, _, _ := strings.Cut(name, "$")
	return outer != "" && len(outer) <= 3 && isLower(name[0])
}

// findEmbedded returns where a line names an exception after other text, such as
// a logger's prefix, or -1. That takes a full name with one of the usual endings.
func findEmbedded(line string) int {
	if !mayNameThrowable(line[:min(len(line), 2*maxHeaderSearch)]) {
		return -1
	}
	for at, end := 0, min(len(line), maxHeaderSearch); at < end; at++ {
		start := at
		for at < len(line) && isNameByte(line[at]) {
			at++
		}
		name := line[start:at]
		if !hasThrowableSuffix(name) || !isLower(name[0]) || !strings.Contains(name, ".") {
			continue
		}
		if _, _, wraps := cutInnerClass(line[at:]); wraps || at == len(line) || line[at] == ':' {
			// In JUnit's XML the message attribute, which may name it too, comes first.
			if next := strings.Index(line[at:], `">`+name); next >= 0 {
				return at + next + len(`">`)
			}
			return start
		}
	}
	return -1
}

// mayNameThrowable is a quick look for the endings that hasThrowableSuffix knows.
func mayNameThrowable(s string) bool {
	return strings.Contains(s, "Exception") || strings.Contains(s, "Error") || strings.Contains(s, "Throwable") || strings.Contains(s, "Failure")
}

func hasThrowableSuffix(name string) bool {
	return strings.HasSuffix(name, "Exception") || strings.HasSuffix(name, "Error") ||
		strings.HasSuffix(name, "Throwable") || strings.HasSuffix(name, "Failure")
}

func isLower(c byte) bool { return c >= 'a' && c <= 'z' }
func isUpper(c byte) bool { return c >= 'A' && c <= 'Z' }

func isNameByte(c byte) bool { return nameBytes[c] }

var nameBytes = func() (is [256]bool) {
	for i := range is {
		c := byte(i)
		is[c] = isLower(c) || isUpper(c) || text.IsDigit(c) || c == '.' || c == '$' || c == '_' || c == '/' || c >= 0x80
	}
	return is
}()

const tabWidth = 4

func indentOf(line string) int {
	indent := 0
	for i := 0; i < len(line) && isBlank(line[i]); i++ {
		indent++
		if line[i] == '\t' {
			indent += tabWidth - 1
		}
	}
	return indent
}
