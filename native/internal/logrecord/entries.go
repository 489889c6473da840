package logrecord

import (
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"
)

// An Entry is one record of a JSON log, taken apart.
type Entry struct {
	// JSON is the record as written, and Offset its place in the text that was split.
	JSON   string
	Offset int
	// Message is the line or lines that the record stands for, if HasMessage.
	Message    string
	HasMessage bool
	// Texts holds the record's other values that may hold a trace.
	Texts []string
}

// A Splitter finds the records in JSON. The zero value is ready for use.
type Splitter struct {
	tree
	entries []Entry
}

// Split reads the JSON value at the start of text: a record, or any nest of lists
// and objects around records. It returns them, until the next call, and how many
// bytes it read. If text ends too soon, the error is [io.ErrUnexpectedEOF].
//
// Most values end with the first line, and no more of text is then copied.
func (s *Splitter) Split(text string, firstLine int) ([]Entry, int, error) {
	v, size, err := s.parse(text[:firstLine])
	if errors.Is(err, io.ErrUnexpectedEOF) {
		v, size, err = s.parse(text)
	}
	if err != nil {
		return nil, size, err
	}
	s.entries = s.entries[:0]
	s.split(v)
	at := 0
	for i := range s.entries {
		// Entries are in the order of the text, but for a list that was reversed.
		if found := strings.Index(text[at:size], s.entries[i].JSON); found >= 0 {
			at += found
		} else {
			at = size
		}
		s.entries[i].Offset = min(at, size-1)
		if i+1 < len(s.entries) && s.entries[i+1].JSON == s.entries[i].JSON {
			at = min(at+1, size)
		}
	}
	return s.entries, size, nil
}

func (s *Splitter) split(v value) {
	if v.isList() && !isLines(v) && lokiLine(v) == nil {
		items := slices.Collect(v.children())
		if last := items[max(len(items)-1, 0):]; len(last) > 0 && lokiLine(last[0]) != nil && last[0].first().text() < v.first().first().text() {
			slices.Reverse(items) // Loki answers with the newest line first.
		}
		for _, item := range items {
			s.split(item)
		}
		return
	}
	message := messageOf(v)
	c := collector{message: message}
	c.collect(v)
	if message != nil || len(c.texts) > 0 || len(c.lists) == 0 {
		s.entries = append(s.entries, Entry{JSON: v[0].raw, Message: messageText(message), HasMessage: message != nil, Texts: c.texts})
	}
	for _, list := range c.lists {
		s.split(list)
	}
}

// lokiLine returns the line of a pair such as ["1741083072001000000", "line"].
func lokiLine(v value) value {
	const nanosecondDigits = 19
	if !v.isList() || len(v) < 3 || len(v[1].raw) != nanosecondDigits+len(`""`) || !isNumber(v.first().text()) || !v[2:].isString() {
		return nil
	}
	return v[2:3]
}

// messageRank orders the keys that hold a record's text, best first. It is 0 for any other.
func messageRank(key string) int {
	switch key {
	case "formattedMessage", "RenderedMessage", "@m", "full_message":
		return 1
	case "message", "Message", "MESSAGE", "msg", "Msg", "@message", "short_message":
		return 2
	case "log", "Log", "textPayload", "_raw", "@mt", "MessageTemplate":
		return 3
	case "line", "body", "Body", "content", "text", "event":
		return 4
	}
	return 0
}

// messageOf finds a record's text, also in an inner object such as "jsonPayload".
func messageOf(v value) (message value) {
	if !v.isObject() {
		return lokiLine(v)
	}
	best := 0
	for child := range v.children() {
		rank := messageRank(child.key())
		if rank > 0 && child.isObject() {
			child = child.member("stringvalue") // OpenTelemetry
		}
		isText := child.isString() || rank > 0 && child.isList() && child.key() == "MESSAGE"
		if rank > 0 && isText && (best == 0 || rank < best) {
			message, best = child, rank
		}
	}
	for child := range v.children() {
		if message == nil && child.isObject() && stackOf(child) == nil {
			message = messageOf(child)
		}
	}
	return message
}

func messageText(message value) string {
	if !message.isList() {
		return message.text()
	}
	// journald gives a line that has control codes, such as colours, as its bytes.
	var text []byte
	for item := range message.children() {
		if b, err := strconv.ParseUint(item.text(), 10, 8); err == nil {
			text = append(text, byte(b))
		}
	}
	return strings.ToValidUTF8(string(text), "\ufffd")
}

// A collector gathers the values of one record that may hold a trace.
type collector struct {
	message value
	texts   []string
	// lists holds the lists in an object with no message, whose items may be records.
	lists []value
}

func (c *collector) collect(v value) {
	switch {
	case v.same(c.message):
	case v.isString():
		if mayHoldTrace(v[0].raw) {
			c.texts = append(c.texts, v.text())
		}
	case v.isList() && isLines(v):
		c.texts = append(c.texts, joinLines(v))
	case v.isList() && c.message == nil && (v.first().isObject() || v.first().isList()):
		c.lists = append(c.lists, v)
	case len(v) > 1:
		var written []value
		if e, ok := thrownOf(v); ok {
			c.texts, written = append(c.texts, e.trace()), e.parts
		}
		for child := range v.children() {
			if !slices.ContainsFunc(written, child.same) {
				c.collect(child)
			}
		}
	}
}

// mayHoldTrace reports whether a string, as written, has several lines, frames, or more JSON.
func mayHoldTrace(raw string) bool {
	const shortest = len(`"at a.b(C)"`)
	if len(raw) < shortest {
		return false
	}
	return strings.IndexByte(raw, '(') >= 0 && strings.Contains(raw, "at ") ||
		strings.IndexByte(raw, '\\') >= 0 && (strings.Contains(raw, `\n`) || strings.Contains(raw, `\u000`) || strings.Contains(raw, `{\`))
}

// isLines reports whether a list is a trace, with a string for each line.
func isLines(list value) bool {
	hasFrame := false
	for item := range list.children() {
		if !item.isString() {
			return false
		}
		hasFrame = hasFrame || startsAsFrame(item.text())
	}
	return hasFrame && lokiLine(list) == nil
}

func startsAsFrame(line string) bool {
	return strings.HasPrefix(strings.TrimLeft(line, " \t\r\n"), "at ")
}

func joinLines(list value) string {
	var b strings.Builder
	for item := range list.children() {
		b.WriteString(strings.TrimRight(item.text(), "\r\n"))
		b.WriteByte('\n')
	}
	return b.String()
}
