package logrecord

import (
	"regexp"
	"strings"
	"sync"
)

// maxHead is how far into a line its time, level, thread and logger are looked for.
const maxHead = 512

// A head is the state of reading the start of a line.
//
// There is no list of layouts. A record is a line with a level near its start,
// after nothing but times, numbers and names; the parts around the level are
// told by their punctuation.
type head struct {
	Record
	rest string
	// words counts the bare words since the last time or bar, and word is the last of them.
	words int
	word  string
}

// FromLine reads a line that starts a record in a text log.
func FromLine(line string) (Record, bool) {
	h := head{rest: line}
	if !h.findLevel() {
		return Record{}, false
	}
	return h.Record, true
}

var syslogHeader = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[A-Z][a-z]{2} [ \d]\d \d\d:\d\d:\d\d \S+ [^\s:]+: `)
})

// HeadSize returns the length of the times, level and names that a log has put at
// the start of a line, with the blank after them.
func HeadSize(line string) int {
	h := head{rest: line}
	if h.findLevel() {
		return len(strings.TrimRight(line, " \t")) - len(h.Message)
	}
	if header := syslogHeader().FindString(line[:min(len(line), maxHead)]); header != "" {
		return len(header)
	}
	h = head{rest: line}
	size := 0
	for h.takeTime() || h.takeBracketedTime() {
		size = len(line) - len(h.rest)
		h.skipBlanks()
	}
	return min(size+min(size, 1), len(line)-len(h.rest))
}

func (h *head) skipBlanks() {
	for h.rest != "" && (h.rest[0] == ' ' || h.rest[0] == '\t') {
		h.rest = h.rest[1:]
	}
}

// takeTime prefers a later time, the logger's own, to a CI system's stamp before it.
func (h *head) takeTime() bool {
	stamp, clock, size := readTime(h.rest)
	if stamp != "" {
		h.Time = stamp
	}
	if size > 0 {
		h.Clock, h.rest, h.words = clock, h.rest[size:], 0
	}
	return size > 0
}

func (h *head) takeBracketedTime() bool {
	before := h.rest
	if inside, ok := h.takeBracket('[', ']'); ok {
		after := h.rest
		h.rest = inside
		if h.takeTime() && h.rest == "" {
			h.rest = after
			return true
		}
	}
	h.rest = before
	return false
}

// takeBracket takes a part such as "[main]". Brackets may nest in it, as in Tomcat's loggers.
func (h *head) takeBracket(open, closing byte) (string, bool) {
	if firstByte(h.rest) != open {
		return "", false
	}
	depth := 0
	for i := range min(len(h.rest), maxHead) {
		switch h.rest[i] {
		case open:
			depth++
		case closing:
			depth--
		}
		if depth == 0 {
			inside := strings.TrimSpace(h.rest[1:i])
			h.rest = h.rest[i+1:]
			return inside, true
		}
	}
	return "", false
}

// peekWord returns what is before the next blank or bar.
func (h *head) peekWord() string {
	end := 0
	for end < min(len(h.rest), maxHead) && h.rest[end] != ' ' && h.rest[end] != '\t' && h.rest[end] != '|' {
		end++
	}
	return h.rest[:end]
}

func (h *head) findLevel() bool {
	const maxParts, maxWords = 16, 3
	for range maxParts {
		h.skipBlanks()
		if h.takeTime() || h.takeBracketedTime() {
			continue
		}
		if inside, ok := h.takeBracket('[', ']'); ok {
			if h.bracketedLevel(inside) {
				return true
			}
			h.Thread, h.words = inside, 0
			continue
		}
		word := h.peekWord()
		h.rest = h.rest[len(word):]
		switch {
		case word == "" && h.rest == "":
			return false
		case word == "":
			h.rest, h.words = h.rest[1:], 0 // a bar
		case h.bareLevel(word):
			return true
		case word == "-" || isNumber(word):
		case h.words == maxWords:
			return false
		default:
			h.word, h.words = word, h.words+1
		}
	}
	return false
}

// followsProse reports whether words stand before the level that are not one name after a time.
func (h *head) followsProse() bool {
	return h.words > 1 || h.words == 1 && h.Time == "" && h.Clock == ""
}

// bracketedLevel reads "[ERROR]", Serilog's "[10:00:00 ERR]" and "[main/ERROR]:".
func (h *head) bracketedLevel(inside string) bool {
	stamp, clock, size := readTime(inside)
	name := strings.TrimSpace(inside[size:])
	if slash := strings.LastIndexByte(name, '/'); slash > 0 && levelOf(name[slash+1:]) != "" {
		h.Thread, name, h.rest = name[:slash], name[slash+1:], strings.TrimPrefix(h.rest, ":")
	}
	if len(name) > len("information") || h.followsProse() {
		return false
	}
	h.Level = levelOf(strings.ToUpper(name))
	if h.Level == "" {
		return false
	}
	if size > 0 {
		h.Fill(Record{Time: stamp})
		h.Clock = clock
	}
	// Serilog's levels have three letters, and its message follows at once.
	if len(name) > 3 {
		h.readNames()
	}
	h.Message = strings.TrimSpace(h.rest)
	return true
}

func (h *head) bareLevel(word string) bool {
	name, hasColon := strings.CutSuffix(word, ":")
	if hasColon && len(name) == len("fail") && !isUpper(name[0]) {
		return h.readMicrosoft(name)
	}
	// Test runners say FAIL, and no logger does.
	if h.Level = levelOf(name); h.Level == "" || name == "FAIL" || h.followsProse() {
		h.Level = ""
		return false
	}
	if h.words == 1 && strings.Contains(h.word, ".") {
		h.Logger = h.word
	}
	if firstByte(h.rest) == '|' {
		h.readBarred()
	} else if !hasColon {
		h.readNames()
	}
	h.Message = strings.TrimSpace(h.rest)
	return true
}

// readMicrosoft reads "fail: Shop.Api[17]". The message is on the next line, or else after it.
func (h *head) readMicrosoft(level string) bool {
	category, message, _ := strings.Cut(strings.TrimSpace(h.rest), " ")
	name, id, _ := strings.Cut(category, "[")
	if name == "" || !strings.HasSuffix(id, "]") {
		return false
	}
	h.Level, h.Logger, h.Message = levelOf(strings.ToUpper(level)), name, strings.TrimSpace(message)
	return h.Level != ""
}

// readBarred reads NLog's "|Shop.Api|message".
func (h *head) readBarred() {
	h.rest = h.rest[1:]
	if name := h.peekWord(); strings.HasPrefix(h.rest[len(name):], "|") {
		h.Logger, h.rest = name, h.rest[len(name)+1:]
	}
}

// readNames reads the thread and the logger, between the level and the message.
func (h *head) readNames() {
	h.skipBlanks()
	h.takeTime()
	h.skipBlanks()
	// Spring's tracing once put "[application,trace id,span id]" here.
	if ids, rest, _ := strings.Cut(h.rest[:min(len(h.rest), maxHead)], "] "); firstByte(ids) == '[' && strings.Contains(ids, ",") && strings.Contains(rest, " --- [") {
		h.rest = h.rest[len(ids)+len("] "):]
	}
	if rest, isSpring := strings.CutPrefix(strings.TrimLeft(h.rest[digitsAt(h.rest, 0):], " "), "--- "); isSpring {
		h.rest = rest
		h.readSpring()
		return
	}
	const maxBrackets = 4
	for range maxBrackets {
		inside, ok := h.takeBracket('[', ']')
		if !ok {
			break
		}
		h.skipBlanks()
		if thread, ok := h.takeBracket('(', ')'); ok {
			h.Logger, h.Thread = inside, thread // WildFly and Quarkus
			return
		}
		if isQualified(inside) && h.Logger == "" {
			h.Logger = inside
		} else if h.Thread == "" {
			h.Thread = inside
		}
	}
	h.readLogger()
}

// readSpring reads "[application] [thread] [trace id] logger : ", of which the first and the third may be missing.
func (h *head) readSpring() {
	const traceIDSize = 32 + len("-") + 16
	for {
		h.skipBlanks()
		inside, ok := h.takeBracket('[', ']')
		if !ok {
			break
		}
		if inside != "" && len(inside) != traceIDSize {
			h.Thread = inside
		}
	}
	h.readLogger()
}

func (h *head) readLogger() {
	word := h.peekWord()
	after := head{rest: h.rest[len(word):]}
	after.skipBlanks()
	// log4net and Log4j put a context, often empty, before the dash.
	if _, ok := after.takeBracket('[', ']'); ok {
		after.skipBlanks()
	}
	name, _, hasColon := strings.Cut(word, ":")
	switch separator := after.peekWord(); {
	case isSeparator(word):
		h.rest = h.rest[len(word):]
	case isSeparator(separator):
		h.Logger, h.rest = name, after.rest[len(separator):]
	case h.Logger != "" || !isQualified(name) || strings.HasSuffix(name, "Exception") || strings.HasSuffix(name, "Error"):
	case hasColon || h.Thread != "":
		h.Logger, h.rest = name, h.rest[len(word):]
	}
}

func isSeparator(word string) bool { return word == "-" || word == "--" || word == ":" }

// isQualified reports whether s reads as a class's full name.
func isQualified(s string) bool {
	return strings.IndexByte(s, '.') > 0 && !isDigit(s[0]) && s[len(s)-1] != '.' && !strings.ContainsAny(s, " -=,(")
}
