package console

import (
	"html"
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/dotnet/clr"
	"github.com/triage/triage/native/internal/platform"
	"github.com/triage/triage/native/internal/text"
)

// maxWord is the most bytes in a translation of "at".
const maxWord = 24

// A frameLine is "at Method(args) in File:line 5", in any language. Its strings are parts of the line.
type frameLine struct {
	word, method, file string
	line               int
	// tail is all that follows the parameters.
	tail string
}

// parseFrame goes by shape: a word, then a method with parentheses. line has no indent.
func parseFrame(line string) (f frameLine, ok bool) {
	word, rest, _ := strings.Cut(line, " ")
	if !isWord(word) {
		return f, false
	}
	if strings.Contains(rest, "&lt;") { // from the Event Log's XML view
		rest = html.UnescapeString(rest)
	}
	if strings.HasPrefix(rest, "(wrapper ") { // Mono's marshalling stubs
		_, rest, _ = strings.Cut(rest, ") ")
	}
	name, parameters := clr.CutParameters(rest)
	end := strings.IndexByte(parameters, ')')
	// Java threads that print at once leave frames that only the file gives away.
	if end < 0 || !areParameters(parameters[1:end]) || strings.Contains(parameters[:end], ".java") {
		return f, false
	}
	f = frameLine{word: word, method: rest[:len(name)+end+1], tail: parameters[end+1:]}
	if trimmed, isMono := strings.CutSuffix(name, " "); isMono {
		if !strings.HasPrefix(f.tail, " [0x") && !strings.HasPrefix(f.tail, " <0x") {
			return f, false
		}
		name, f.method = trimmed, trimmed+parameters[:end+1]
	}
	// Some loggers rewrite frames as C#, with a return type first.
	if start := nameStart(name); word == "at" && start > 0 && strings.Contains(name[start:], ".") && isReturnType(name[:start]) {
		name, f.method = name[start:], f.method[start:]
	}
	if !isMethodName(name) {
		return f, false
	}
	f.file, f.line = parseLocation(f.tail)
	return f, true
}

func isWord(s string) bool {
	if s == "" || len(s) > maxWord {
		return false
	}
	for _, r := range strings.TrimSuffix(s, ":") {
		// A log in a legacy code page leaves question marks or stray symbols.
		if r < utf8.RuneSelf && !unicode.IsLetter(r) && r != '?' {
			return false
		}
	}
	return s != ":"
}

func isReturnType(s string) bool {
	first, _, _ := strings.Cut(s, " ")
	return nameStart(strings.TrimSpace(s)) == 0 || first == "async" || first == "static" || first == "new"
}

// nameStart returns the index after the last blank in s that is in no brackets.
func nameStart(s string) int {
	depth := 0
	for i := len(s) - 1; i >= 0; i-- {
		switch s[i] {
		case ']', '>':
			depth++
		case '[', '<':
			depth--
		case ' ', '\t':
			if depth <= 0 {
				return i + 1
			}
		}
	}
	return 0
}

func isMethodName(name string) bool {
	first, _ := utf8.DecodeRuneInString(name)
	if name == "" || !unicode.IsLetter(first) && !strings.ContainsRune("<_.", first) || nameStart(name) > 0 {
		return false
	}
	outside, _, _ := strings.Cut(name, "[")
	if strings.ContainsAny(outside, `/:="'`) && !strings.Contains(outside, "global::") {
		return false
	}
	// Only a dynamic method has no class.
	return strings.Contains(name, ".") || strings.HasPrefix(name, "lambda_method") || unicode.IsUpper(first)
}

// areParameters tells .NET's "(String name)" from the JVM's "(Shop.java:12)" and "(Native Method)".
func areParameters(s string) bool {
	switch s {
	case "Native Method", "Unknown Source", "Compiled Code", "SourceFile", "Missing Method", "<generated>", "Redefined":
		return false
	}
	if strings.ContainsAny(s, `:;/"'`) {
		return false
	}
	// A source file's extension, unlike a type's name, is in lower case.
	if dot := strings.LastIndexByte(s, '.'); dot >= 0 && !strings.ContainsAny(s, " ,") {
		switch s[dot+1:] {
		case "java", "kt", "kts", "scala", "groovy", "clj", "jsp", "gradle":
			return false
		}
	}
	return s == "" || !text.IsDigit(s[0])
}

// parseLocation reads " in C:\src\A.cs:line 5", whatever its two words are.
func parseLocation(tail string) (file string, line int) {
	tail = strings.TrimPrefix(tail, "+MoveNext()")
	if strings.HasPrefix(tail, " [0x") || strings.HasPrefix(tail, " <0x") { // Mono's offsets
		_, tail, _ = strings.Cut(tail, " in ")
		tail = " in " + tail
	}
	rest := strings.TrimRight(tail, " .")
	beforeNumber := strings.TrimRight(rest, "0123456789")
	line, err := strconv.Atoi(rest[len(beforeNumber):])
	colon := strings.LastIndexByte(beforeNumber, ':')
	if err != nil || line == 0 || line > math.MaxInt32 || colon < 0 {
		return "", 0
	}
	if word := strings.TrimSpace(beforeNumber[colon+1:]); word != "" && !isWord(word) {
		return "", 0
	}
	place := strings.TrimLeft(beforeNumber[:colon], " ")
	word, file, ok := strings.Cut(place, " ")
	if !ok {
		return "", 0
	}
	if !isWord(word) { // Turkish puts its word after the path
		file = place[:strings.LastIndexByte(place, ' ')]
	}
	return file, line
}

func (f *frameLine) frame(intern func(string) string) native.Frame {
	frame := clr.Frame(intern(f.method))
	frame.File, frame.Line = intern(f.file), f.line
	// With ShowILOffsets and no PDB: " in Orders.dll:token 0x6000001+0x1c".
	if place, token, ok := strings.Cut(f.tail, ":token 0x"); ok {
		_, offset, _ := strings.Cut(token, "+")
		if pc, ok := platform.ParseHex(offset); ok && pc <= math.MaxInt32 {
			frame.Module, frame.PC, frame.HasPC = intern(strings.TrimPrefix(place, " in ")), int(pc), true
		}
	}
	return frame
}

// findFrame returns where a frame starts in a line with a log's prefix, or -1.
// It has to be unmistakable, since nothing is known of the lines around it.
func findFrame(line string) int {
	// A prefix can have parentheses of its own.
	const maxTries = 4
	for tries, from := 0, 0; tries < maxTries; tries++ {
		open := strings.IndexByte(line[from:], '(')
		if open < 0 {
			break
		}
		open += from
		from = open + 1
		method := nameStart(strings.TrimSuffix(line[:open], " "))
		if method == 0 {
			continue
		}
		start := strings.LastIndexAny(line[:method-1], " \t") + 1
		f, ok := parseFrame(line[start:])
		indented := start >= 2 && strings.TrimSpace(line[start-2:start]) == ""
		if ok && (f.line > 0 || f.tail == "" && (f.word == "at" && followsPrefix(line[:start]) || indented)) {
			return start
		}
	}
	return -1
}
