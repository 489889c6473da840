package console

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/triage/triage/native/internal/text"
)

// arrow stands before an inner exception.
const arrow = "--->"

// A header is the line that names an exception. Its strings are parts of the line.
type header struct {
	// code is an HRESULT or error number that some types print after their name.
	name, code, message string
}

// parseHeader reads "Type: message", "Type (0x80004005): message" or a bare type.
func parseHeader(line string) (h header, ok bool) {
	end := typeEnd(line)
	first, _ := utf8.DecodeRuneInString(line)
	if end == 0 || !unicode.IsLetter(first) && first != '_' || line[end-1] == '.' {
		return h, false
	}
	h.name = line[:end]
	rest := line[end:]
	if inside, ok := strings.CutPrefix(rest, " ("); ok {
		const longestCode = 32
		code, _, closed := strings.Cut(inside[:min(len(inside), longestCode)], ")")
		if !closed || code == "" || !text.IsDigit(code[0]) && code[0] != '-' {
			return h, false
		}
		h.code, rest = code, inside[len(code)+1:]
	}
	rest = strings.TrimLeft(rest, " ") // test runners, and French, put a blank before the colon
	if message, ok := strings.CutPrefix(rest, ":"); ok {
		h.message = strings.TrimLeft(message, " ")
		return h, true
	}
	h.message = rest
	return h, rest == "" || strings.HasPrefix(rest, arrow)
}

// typeEnd returns the length of the type's name, with any type arguments, that starts s.
func typeEnd(s string) int {
	depth := 0
	for i := 0; i < len(s); i++ {
		switch c := s[i]; {
		case c == '[' && (depth > 0 || i > 0 && text.IsDigit(s[i-1])):
			depth++
		case c == ']' && depth > 0:
			depth--
		case depth == 0 && !isTypeByte(c):
			return i
		}
	}
	return len(s)
}

func isTypeByte(c byte) bool {
	return text.IsDigit(c) || (c|0x20) >= 'a' && (c|0x20) <= 'z' || c >= utf8.RuneSelf || c == '.' || c == '_' || c == '+' || c == '`'
}

func (h *header) qualified() bool { return strings.Contains(h.name, ".") }

func (h *header) namedException() bool {
	name, _, _ := strings.Cut(h.name, "`")
	return strings.HasSuffix(name, "Exception")
}

// printsNoMark knows the types with a ToString of their own, most of which print a code.
func (h *header) printsNoMark() bool {
	return h.code != "" || strings.HasSuffix(h.name, "SqlException") || h.name == "System.BadImageFormatException" ||
		h.name == "System.IO.FileNotFoundException" || h.name == "System.IO.FileLoadException"
}

// certain reports whether the name alone shows a .NET exception: Java's packages start in lower case.
func (h *header) certain() bool {
	return h.qualified() && h.namedException() && h.name[0] >= 'A' && h.name[0] <= 'Z'
}

// capitalised reports whether the name has a namespace, and each part starts as .NET's names do.
func (h *header) capitalised() bool {
	for part := range strings.SplitSeq(h.name, ".") {
		if part == "" || part[0] < 'A' || part[0] > 'Z' {
			return false
		}
	}
	return h.qualified()
}

// plain is a type of a program with no namespaces, or just a label.
func (h *header) plain() bool { return h.message != "" && h.name[0] >= 'A' && h.name[0] <= 'Z' }

// likely is enough for the line above a .NET frame.
func (h *header) likely() bool {
	return h.namedException() || strings.HasSuffix(h.name, "Error") && h.name != "Error" && h.message != ""
}

// findHeader returns the first header in line that passes the test, and where it starts, or -1.
func findHeader(line string, test func(*header) bool) (header, int) {
	// The bound keeps a line full of brackets linear.
	const maxTries = 64
	for at, tries := 0, 0; at < len(line) && tries < maxTries; {
		if !isTypeByte(line[at]) || line[at] >= utf8.RuneSelf {
			at++
			continue
		}
		if h, ok := parseHeader(line[at:]); ok && test(&h) {
			return h, at
		}
		for at < len(line) && isTypeByte(line[at]) {
			at++
		}
		if at < len(line) && line[at] == '[' {
			tries++
		}
	}
	return header{}, -1
}

// findCertain is findHeader for a certain one. It looks only at the words that have
// "Exception" in them, since the line may be a long message.
func findCertain(line string) int {
	const maxTries = 64
	for from, tries := 0, 0; tries < maxTries; tries++ {
		i := strings.Index(line[from:], "Exception")
		if i < 0 {
			break
		}
		at := from + i
		from = at + len("Exception")
		for at > 0 && isTypeByte(line[at-1]) {
			at--
		}
		for line[at] >= utf8.RuneSelf {
			at++
		}
		if h, ok := parseHeader(line[at:]); ok && h.certain() {
			return at
		}
	}
	return -1
}

// followsPrefix reports whether text could be a log's prefix, as against the first words of a sentence.
func followsPrefix(text string) bool {
	text = strings.TrimRight(text, " \t")
	last := text[strings.LastIndexAny(text, " \t")+1:]
	return last == strings.ToUpper(last) || strings.IndexFunc(last, func(r rune) bool { return !unicode.IsLetter(r) }) >= 0 ||
		last == "stderr" || last == "stdout"
}

// isMark reports whether line is "--- words ---": the end of an inner exception, or of a rethrown one's first part.
func isMark(line string) bool {
	return strings.HasPrefix(line, "--- ") && strings.HasSuffix(line, " ---") && len(line) > len("---  ---")
}

// marksRethrow knows a rethrow's mark by its word for "previous". It serves where indents are lost.
func marksRethrow(line string) bool {
	for _, stem := range [...]string{
		"previous", "vorhergehend", "précédent", "anterior", "precedente", "vorige", "föregående", "forrige",
		"poprzedni", "předchozí", "önceki", "предыдущ", "上一", "先前", "前の", "이전",
	} {
		if strings.Contains(line, stem) {
			return true
		}
	}
	return false
}
