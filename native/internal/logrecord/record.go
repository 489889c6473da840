// Package logrecord reads the records of logs.
//
// A [Splitter] parses JSON (tree.go) and finds the records in it, with the text
// that each holds (entries.go). An exception that is kept as an object is written
// out as its runtime prints it (thrown.go), so that one grammar reads all traces.
// [FromJSON] (fields.go) and [FromLine] (layout.go) say who wrote a record, at
// what level, and when (time.go).
package logrecord

import (
	"cmp"
	"strings"

	"github.com/triage/triage/native"
)

// A Record is what a log says of one entry. Its strings may be parts of the input.
type Record struct {
	native.LogRecord
	// Time is RFC 3339. Clock is the time of day, where the log gives no date.
	Time, Clock string
}

// Fill takes what r lacks from the record of its container.
func (r *Record) Fill(outer Record) {
	r.Level, r.Logger, r.Thread = cmp.Or(r.Level, outer.Level), cmp.Or(r.Logger, outer.Logger), cmp.Or(r.Thread, outer.Thread)
	r.Time = cmp.Or(r.Time, outer.Time)
	for key, value := range outer.Fields {
		r.setField(key, value)
	}
}

// The bounds of a record's fields.
const (
	maxFields     = 200
	maxFieldBytes = 2 << 10
)

// setField keeps the first value of each key.
func (r *Record) setField(key, value string) {
	if r.Fields == nil {
		r.Fields = map[string]string{}
	}
	if _, taken := r.Fields[key]; !taken {
		r.Fields[key] = value
	}
}

// IsAlarm reports whether the record's level is WARN or above.
func (r *Record) IsAlarm() bool {
	return r.Level == "WARN" || r.Level == "ERROR" || r.Level == "FATAL"
}

// levelOf returns the model's name for a level in capitals, or "".
func levelOf(word string) string {
	switch word {
	case "ERROR", "ERR", "SEVERE", "FAIL":
		return "ERROR"
	case "WARN", "WARNING", "WRN":
		return "WARN"
	case "INFO", "INFORMATION", "INF", "NOTICE", "CONFIG":
		return "INFO"
	case "DEBUG", "DBG", "DBUG", "FINE":
		return "DEBUG"
	case "TRACE", "TRC", "TRCE", "VERBOSE", "VRB", "FINER", "FINEST":
		return "TRACE"
	case "FATAL", "FTL", "CRITICAL", "CRIT", "ALERT", "EMERGENCY":
		return "FATAL"
	}
	return ""
}

// Shorten returns at most about n bytes of s, and marks a cut.
func Shorten(s string, n int) string {
	if len(s) <= n {
		return s
	}
	return strings.ToValidUTF8(s[:n], "") + "…"
}

func isDigit(c byte) bool { return c-'0' <= 9 }
func isUpper(c byte) bool { return c-'A' < 26 }

func digitsAt(s string, at int) (n int) {
	for at+n < len(s) && isDigit(s[at+n]) {
		n++
	}
	return n
}

func isNumber(s string) bool { return s != "" && digitsAt(s, 0) == len(s) }
