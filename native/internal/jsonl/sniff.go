package jsonl

import (
	"bytes"
	"io"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/text"
)

// A Layout is how a file holds records.
type Layout uint8

// The layouts.
const (
	// NoRecords is text, or JSON that is about something else.
	NoRecords Layout = iota
	// OnePerLine is JSON lines proper, for [Chunks].
	OnePerLine
	// Spread is records over several lines each, or a list of them, for [Documents].
	Spread
)

const (
	byteOrderMark = "\ufeff"
	blanks        = " \t\r\n"
	// sniffLines is how many lines vote on a file that does not start with a record.
	sniffLines = 16
)

// Sniff tells the layout of the file that starts with head.
func Sniff(head []byte) Layout {
	head = bytes.TrimLeft(bytes.TrimPrefix(head, []byte(byteOrderMark)), blanks)
	if rest, isList := bytes.CutPrefix(head, []byte("[")); isList && isRecord(bytes.TrimLeft(rest, blanks)) {
		return Spread
	}
	if isRecord(head) {
		if spansLines(head) {
			return Spread
		}
		return OnePerLine
	}
	records, others, seen := 0, 0, 0
	for line := range bytes.Lines(head) {
		seen++
		if seen > sniffLines {
			break
		}
		switch {
		case isRecord(line):
			records++
		case len(bytes.Trim(line, blanks)) > 0 && (line[0] != '{' || jsontext.Value(line).IsValid()):
			others++
		}
	}
	if records > 0 && records >= others {
		return OnePerLine
	}
	return NoRecords
}

// spansLines tells a first record that goes on over the next lines from one
// that is cut short, and followed by others.
func spansLines(head []byte) bool {
	end := bytes.IndexAny(head, "\r\n")
	if end < 0 || bytes.HasSuffix(bytes.TrimRight(head[:end], blanks), []byte("}")) && jsontext.Value(head[:end]).IsValid() {
		return false
	}
	if _, err := newDecoder(bytes.NewBuffer(head)).ReadValue(); err == nil {
		return true
	}
	for line := range bytes.Lines(head[end:]) {
		if isRecord(line) && jsontext.Value(line).IsValid() {
			return false
		}
	}
	return len(bytes.TrimLeft(head[end:], blanks)) > 0
}

var knownKeys = sync.OnceValue(func() []string { return keysOf(reflect.TypeFor[wireRecord]()) })

// isRecord reports whether the object at the start of b, which may be cut short
// or wrong, was meant as a dump or a walk. An application's own JSON shares keys
// with the model, such as "thread" and "message", but has others too.
func isRecord(b []byte) bool {
	const enoughTokens = 200
	if len(b) == 0 || b[0] != '{' {
		return false
	}
	var (
		known, unknown, loggers          int
		hasStack, hasWalkKey, hasOwnWord bool
		hasFunction, inAList             bool
		key                              string
	)
	dec := newDecoder(bytes.NewBuffer(b))
	for range enoughTokens {
		token, err := dec.ReadToken()
		depth := dec.StackDepth()
		if err != nil || depth == 0 {
			break
		}
		container, length := dec.StackIndex(depth)
		isKey := container == '{' && length%2 == 1
		switch {
		case depth == 1 && isKey:
			key, inAList = token.String(), false
			if key == "payload" && length == 1 {
				return false // a .NET crash report, of which there can be thousands
			}
			if _, found := slices.BinarySearch(knownKeys(), key); found {
				known++
			} else {
				unknown++
			}
			hasWalkKey = hasWalkKey || key == "thread" || key == "result" || key == "result_code" || key == "schema"
			hasOwnWord = hasOwnWord || slices.Contains(ownKeys, key)
		case depth == 1 && key == "result" && new(native.StackWalkResult).UnmarshalText([]byte(token.String())) == nil:
			hasStack = hasStack || !strings.EqualFold(token.String(), "none")
		case depth == 1 && key == "log" && token.Kind() == '"':
			known, unknown = known-1, unknown+1 // a container's line, not the model's record
		case depth == 1 && (key == "message" || key == "exception") && token.Kind() == '"':
			loggers++
		case depth == 1 && key == "frames" && token.Kind() == 'n':
			hasWalkKey = true
		case depth == 1 && key == "schema" && token.Kind() == '0':
			hasOwnWord = true
		case depth == 1 && token.Kind() == '"':
			hasOwnWord = hasOwnWord || isOwnValue(key, token.String())
		case depth == 2 && key == "exception" && isKey && token.String() == "type":
			hasWalkKey = true
		case depth == 2 && token.Kind() == '[':
			inAList = true
			hasStack = hasStack || key == "walks" || key == "frames"
		case depth == 3 && inAList && isKey && token.String() == "function":
			if key == "frames" {
				return true
			}
			hasFunction = true
		}
	}
	return (hasStack || hasFunction) && known >= unknown+loggers || unknown == 0 && (hasOwnWord || hasWalkKey && loggers == 0)
}

// ownKeys are keys of the model that a logger would hardly use.
var ownKeys = []string{"walks", "failing", "blocked_by", "deadlocked", "result_source", "vm_state", "fault_address"}

// isOwnValue reports whether a dump's key has one of the model's fixed values.
func isOwnValue(key, value string) bool {
	switch key {
	case "format":
		return value != string(native.FormatJSONL) && slices.Contains(native.FormatValues(), native.Format(value))
	case "runtime":
		return value == string(native.RuntimeOpenJ9) || value == string(native.RuntimeHotSpot)
	case "event":
		return slices.Contains(native.EventValues(), native.Event(value))
	}
	return false
}

// newDecoder returns a decoder that leaves all but syntax to [Decode].
func newDecoder(r io.Reader) *jsontext.Decoder {
	return jsontext.NewDecoder(r, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
}

// Format reads records that stand among other text, one to a line.
func Format() text.Format {
	return text.Format{
		Name:    native.FormatJSONL,
		JSON:    true,
		Anchors: []string{`"frames":`, `"walks":`},
		Begins: func(line string) int {
			const enough = 4096
			at := strings.Index(line, `{"`)
			if at < 0 || !strings.HasSuffix(strings.TrimRight(line, blanks), "}") || !isRecord([]byte(line[at:min(len(line), at+enough)])) {
				return -1
			}
			return at
		},
		Read: func(in *text.Lines) (*native.Dump, error) { return Decode([]byte(in.Text())) },
	}
}
