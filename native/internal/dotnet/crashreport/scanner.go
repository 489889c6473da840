package crashreport

import (
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/triage/triage/native/internal/text"
)

// A scanner splits a report into JSON tokens, a line at a time. A JSON library
// would refuse reports that have to be read: createdump does not escape the
// backslashes in generic names, and a log puts other lines among a report's.
type scanner struct {
	in *text.Lines
	// rest is what is left of the current line.
	rest string
	done bool
}

type tokenKind uint8

const (
	tokenEnd tokenKind = iota
	// tokenScalar is a string, number or literal.
	tokenScalar
	tokenOpen
	tokenClose
)

// A token is a value or a bracket, with the key before it if there is one. Its
// strings are parts of the line.
type token struct {
	kind       tokenKind
	key, value string
}

func (s *scanner) next() token {
	var t token
	for {
		line := skipSeparators(s.rest)
		if line == "" {
			line = s.nextLine()
			if line == "" {
				return token{kind: tokenEnd}
			}
			if key, value, ok := cutMember(line); ok {
				return token{tokenScalar, key, value}
			}
			s.rest = line
			continue
		}
		switch line[0] {
		case '{', '[':
			t.kind, s.rest = tokenOpen, line[1:]
			return t
		case '}', ']':
			t.kind, s.rest = tokenClose, line[1:]
			return t
		case '"':
			value, after, ok := cutString(line[1:])
			s.rest = skipSpace(after)
			if !ok {
				continue
			}
			if strings.HasPrefix(s.rest, ":") {
				t.key, s.rest = value, s.rest[1:]
				continue
			}
			t.kind, t.value = tokenScalar, value
			return t
		}
		end := strings.IndexAny(line, ",}] \t\"")
		if end < 0 {
			end = len(line)
		}
		t.kind, t.value, s.rest = tokenScalar, line[:end], line[end:]
		return t
	}
}

// nextLine returns the next line that can be part of this report, or "" at its end.
func (s *scanner) nextLine() string {
	s.rest = ""
	for !s.done && s.in.Next() {
		line := skipSpace(s.in.Text())
		if opensReport(line) {
			s.in.Back()
			break
		}
		if isReportLine(line) {
			s.in.Claim()
			return line
		}
	}
	s.done = true
	return ""
}

func opensReport(line string) bool {
	return strings.HasPrefix(strings.TrimPrefix(line, "{"), payloadKey)
}

// isReportLine tells a report's lines from a log's, which may be JSON too.
func isReportLine(line string) bool {
	for i := 0; i < len(line); i++ {
		switch line[i] {
		case '{', '}', '[', ']', ',', ' ', '\t':
		case '"':
			if line[0] != '{' {
				return true
			}
			key, _, _ := cutString(line[i+1:])
			return key == "is_managed" || key == "repeated" || key == "crashed"
		default:
			return false
		}
	}
	return line != ""
}

// cutMember reads a line that is one member as createdump writes it: `"key": "value",`.
func cutMember(line string) (key, value string, ok bool) {
	end := len(line) - 1
	if end > 0 && line[end] == ',' {
		end--
	}
	if end < 1 || line[0] != '"' || line[end] != '"' {
		return "", "", false
	}
	at := 1 + strings.IndexByte(line[1:], '"')
	value, ok = strings.CutPrefix(line[at:end], `": "`)
	if !ok {
		value, ok = strings.CutPrefix(line[at:end], `" : "`)
	}
	return line[1:at], value, ok && strings.IndexByte(value, '"') < 0
}

func skipSpace(s string) string {
	i := 0
	for i < len(s) && s[i] <= ' ' {
		i++
	}
	return s[i:]
}

func skipSeparators(s string) string {
	i := 0
	for i < len(s) && (s[i] <= ' ' || s[i] == ',') {
		i++
	}
	return s[i:]
}

// cutString splits s at the quote that ends a string. Escapes are left for unescape.
func cutString(s string) (value, after string, ok bool) {
	for from := 0; ; {
		i := strings.IndexByte(s[from:], '"')
		if i < 0 {
			return "", "", false
		}
		i += from
		run := i
		for run > from && s[run-1] == '\\' {
			run--
		}
		if (i-run)%2 == 0 {
			return s[:i], s[i+1:], true
		}
		from = i + 1
	}
}

// unescape undoes what a tool that rewrote the report may have escaped. Any other backslash stays.
func unescape(s string) string {
	if strings.IndexByte(s, '\\') < 0 {
		return s
	}
	var out strings.Builder
	for s != "" {
		if r, ok := codeUnit(s); ok {
			s = s[6:]
			if low, ok := codeUnit(s); ok && utf16.IsSurrogate(r) {
				r, s = utf16.DecodeRune(r, low), s[6:]
			}
			out.WriteRune(r)
			continue
		}
		if len(s) > 1 && s[0] == '\\' && strings.IndexByte(`"\/`, s[1]) >= 0 {
			s = s[1:]
		}
		out.WriteByte(s[0])
		s = s[1:]
	}
	return out.String()
}

func codeUnit(s string) (rune, bool) {
	if len(s) < 6 || !strings.HasPrefix(s, `\u`) {
		return 0, false
	}
	n, err := strconv.ParseUint(s[2:6], 16, 16)
	return rune(n), err == nil
}

// member returns the next member of the open object or array, and false at its end or the input's.
func (s *scanner) member() (token, bool) {
	t := s.next()
	return t, t.kind == tokenScalar || t.kind == tokenOpen
}

// skip passes over the value that t starts.
func (s *scanner) skip(t token) {
	for depth := 1; t.kind == tokenOpen && depth > 0 && !s.done; {
		switch s.next().kind {
		case tokenOpen:
			depth++
		case tokenClose:
			depth--
		}
	}
}
