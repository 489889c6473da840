package console

import (
	"html"
	"math"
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
	// marked says that it has something that prose does not, although no line.
	marked bool
}

// parseFrame goes by shape: a word, then a method with parentheses, and perhaps a place
// before or after them. line has no indent.
func parseFrame(line string) (f frameLine, ok bool) {
	if file, number, rest, found := cutLeadingPlace(line); found {
		f, ok = parseCall(rest)
		f.file, f.line = file, number
		return f, ok
	}
	if call, place, found := strings.Cut(line, unityPlace); found && !strings.HasPrefix(call, "at ") {
		// Unity's own frames have a colon before the method.
		call = strings.Replace(strings.Replace(call, " (", "(", 1), ":", ".", 1)
		f, ok = parseCall("at " + call + ")")
		f.file, f.line = parseLocation(" in " + place)
		return f, ok && strings.HasSuffix(place, ")")
	}
	return parseCall(line)
}

// unityPlace follows the parameters of a frame that Unity has rewritten, which has no "at" before it.
const unityPlace = ") (at "

// cutLeadingPlace reads the "Oven.cs(9,0): " that xUnit puts first, for editors to jump to.
func cutLeadingPlace(line string) (file string, number int, rest string, ok bool) {
	place, rest, ok := strings.Cut(line, "): ")
	open := strings.LastIndexByte(place, '(')
	if !ok || open <= 0 || strings.Trim(place[open+1:], "0123456789,") != "" || !strings.Contains(place[:open], ".") {
		return "", 0, "", false
	}
	return place[:open], text.LeadingNumber(place[open+1:]), rest, true
}

func parseCall(line string) (f frameLine, ok bool) {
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
	if word == "at" {
		rest = withoutReturnType(rest)
	}
	name, parameters := clr.CutParameters(rest)
	end := strings.IndexByte(parameters, ')')
	if end < 0 {
		return f, false
	}
	inside, tail := parameters[1:end], parameters[end+1:]
	name, isSpaced := strings.CutSuffix(name, " ")
	f = frameLine{word: word, method: rest[:len(rest)-len(tail)], tail: tail}
	switch {
	case isSpaced && strings.Contains(inside, ", Version="):
		// Application Insights puts the assembly, and then the place, where the parameters were.
		f.method, f.tail, f.marked = name, "", true
		_, place, _ := strings.Cut(parameters, ": ")
		// Its portal repeats the assembly between the file and the line.
		assembly, _, _ := strings.Cut(inside, ", Version=")
		if file, _, isRepeated := strings.Cut(place, assembly+", Version="); isRepeated {
			place = file + place[max(0, strings.LastIndexByte(place, ':')):]
		}
		f.file, f.line = parseLocation(" in " + place)
		return f, isMethodName(name)
	case !areParameters(inside) || strings.Contains(inside, ".java"):
		// Java threads that print at once leave frames that only the file gives away.
		return f, false
	case isSpaced:
		f.method, f.marked = name+parameters[:end+1], hasMonoOffset(tail)
		if !f.marked {
			return f, false
		}
	}
	f.file, f.line = parseLocation(tail)
	// F# allows a phrase for a name.
	return f, isMethodName(name) || word == "at" && strings.HasSuffix(f.file, ".fs") && isMethodName(text.FirstWord(name))
}

func hasMonoOffset(tail string) bool {
	return strings.HasPrefix(tail, " [0x") || strings.HasPrefix(tail, " <0x")
}

// withoutReturnType drops what loggers that rewrite frames as C# put before the name.
func withoutReturnType(s string) string {
	depth := 0
	for i := range len(s) {
		switch c := s[i]; {
		case c == '(' && depth == 0 && i > 0 && s[i-1] != ' ':
			if start := nameStart(s[:i]); start > 0 && strings.Contains(s[start:i], ".") && isReturnType(s[:start]) {
				return s[start:]
			}
			return s
		case c == '(' || c == '<' || c == '[':
			depth++
		case c == ')' || c == '>' || c == ']':
			depth--
		}
	}
	return s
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
	return nameStart(strings.TrimSpace(s)) == 0 || s[0] == '(' || first == "async" || first == "static" || first == "new"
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
	case "Native Method", "Native method", "Unknown Source", "Unknown source", "Compiled Code", "SourceFile", "Missing Method", "<generated>", "Redefined":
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

// parseLocation finds " in C:\src\A.cs:line 5", whatever its two words are and whatever is around it.
func parseLocation(tail string) (file string, line int) {
	// Offsets, the rest of a tuple, or the signature of a lambda can come first.
	if at := strings.Index(tail, " in "); at > 0 && !isWord(text.FirstWord(tail[1:])) || at > 0 && tail[0] != ' ' {
		tail = tail[at:]
	}
	for colon := 0; ; {
		i := strings.IndexByte(tail[colon:], ':')
		if i < 0 {
			return "", 0
		}
		colon += i + 1
		line, isLast := lineNumber(tail[colon:])
		if line == 0 {
			continue
		}
		place := strings.TrimLeft(tail[:colon-1], " ")
		word, file, ok := strings.Cut(place, " ")
		if !ok {
			return "", 0
		}
		if !isWord(word) { // Turkish puts its word after the path
			file = place[:strings.LastIndexByte(place, ' ')]
		}
		// Prose has colons and numbers too, so text may follow only the name of a file.
		if isLast || text.HasExtension(file) {
			return file, line
		}
	}
}

// lineNumber reads the "line 5" or "5" at the start of s, or returns 0. It also reports whether that is all of s.
func lineNumber(s string) (line int, isAll bool) {
	s = strings.TrimLeft(s, " ")
	if word, rest, _ := strings.Cut(s, " "); isWord(word) {
		s = rest
	}
	return text.LeadingNumber(s), strings.TrimRight(strings.TrimLeft(s, "0123456789"), " .") == ""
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
	if at := findPlaced(line); at >= 0 {
		return at
	}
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
		if ok && (f.line > 0 || f.marked || f.tail == "" && (f.word == "at" && followsPrefix(line[:start]) || indented)) {
			return start
		}
	}
	return -1
}

// findPlaced is findFrame for the forms that do not start with a word.
func findPlaced(line string) int {
	end := strings.Index(line, "): at ")
	if end < 0 {
		if end = strings.Index(line, unityPlace); end < 0 {
			return -1
		}
		end = max(0, strings.Index(line[:end], " ("))
	}
	// A path can hold single blanks.
	start := strings.LastIndex(line[:end], "  ")
	if start < 0 && (strings.Contains(line[end:], unityPlace) || text.IsLogRecord(line)) {
		start = strings.LastIndexByte(line[:end], ' ')
	}
	start = len(line) - len(strings.TrimLeft(line[max(start, 0):], " \t"))
	if _, ok := parseFrame(line[start:]); !ok {
		return -1
	}
	return start
}
