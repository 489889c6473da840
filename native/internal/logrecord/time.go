package logrecord

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

// hasShape reports whether s starts as the shape does, in which 0 stands for any digit.
func hasShape(s, shape string) bool {
	if len(s) < len(shape) {
		return false
	}
	for i := range len(shape) {
		if shape[i] == '0' && !isDigit(s[i]) || shape[i] != '0' && s[i] != shape[i] {
			return false
		}
	}
	return true
}

// readTime reads the time at the start of s, and returns its size, or 0. It gives
// a stamp in RFC 3339 or, where there is no date, a clock.
func readTime(s string) (stamp, clock string, size int) {
	if !isDigit(firstByte(s)) {
		return "", "", 0
	}
	if size = clockSize(s); size > 0 {
		return "", s[:size], size
	}
	date, at := readDate(s)
	if at == 0 || at == len(s) || s[at] != 'T' && s[at] != ' ' {
		return "", "", 0
	}
	at++
	size = clockSize(s[at:])
	if size == 0 {
		return "", "", 0
	}
	clock = s[at : at+size]
	zone, zoneSize := readZone(s[at+size:])
	size += at + zoneSize
	const seconds = len("00:00:00")
	switch {
	case len(clock) > seconds && clock[seconds] != '.':
		clock = clock[:seconds] + "." + clock[seconds+1:]
	case s[4] == '-' && s[at-1] == 'T' && zoneSize == len(zone):
		return s[:size], "", size
	}
	return date + "T" + clock + zone, "", size
}

// Time returns the date and time that s starts with, spelt as a record's is, or "" if there is none.
func Time(s string) string {
	stamp, _, _ := readTime(s)
	return stamp
}

func firstByte(s string) byte {
	if s == "" {
		return 0
	}
	return s[0]
}

func clockSize(s string) int {
	const seconds = len("00:00:00")
	if !hasShape(s, "00:00:00") || s[:2] > "23" || s[3] > '5' || s[6] > '5' {
		return 0
	}
	if digits := digitsAt(s, seconds+1); digits > 0 && strings.IndexByte(".,:", s[seconds]) >= 0 {
		return seconds + 1 + digits
	}
	return seconds
}

// readDate leaves out forms such as 01/02/2026, which may have the day or the month first.
func readDate(s string) (date string, size int) {
	if hasShape(s, "0000-00-00") {
		if month, day := s[5:7], s[8:10]; month < "01" || month > "12" || day < "01" || day > "31" {
			return "", 0
		}
		return s[:len(time.DateOnly)], len(time.DateOnly)
	}
	for _, form := range [...]struct{ shape, layout string }{{"0000/", "2006/01/02"}, {"0000.", "2006.01.02"}, {"00-", "02-Jan-2006"}, {"00 ", "02 Jan 2006"}} {
		if size := len(form.layout); len(s) > size && hasShape(s, form.shape) {
			if t, err := time.Parse(form.layout, s[:size]); err == nil {
				return t.Format(time.DateOnly), size
			}
		}
	}
	return "", 0
}

func readZone(s string) (zone string, size int) {
	if firstByte(s) == 'Z' {
		return "Z", 1
	}
	rest := strings.TrimPrefix(s, " ")
	if sign := firstByte(rest); sign != '+' && sign != '-' {
		return "", 0
	}
	blank := len(s) - len(rest)
	switch {
	case hasShape(rest[1:], "00:00"):
		return rest[:6], blank + 6
	case digitsAt(rest, 1) == 4:
		return rest[:3] + ":" + rest[3:5], blank + 5
	}
	return "", 0
}

// fromEpoch reads seconds since 1970, or thousandths, millionths or billionths of them.
func fromEpoch(text string) string {
	const secondDigits, fractionDigits = 10, 9
	whole, fraction, _ := strings.Cut(text, ".")
	if len(whole) < secondDigits || (len(whole)-secondDigits)%3 != 0 || len(whole) > secondDigits+fractionDigits || !isNumber(whole+fraction) {
		return ""
	}
	// Both are digits, and few enough.
	seconds, _ := strconv.ParseInt(whole[:secondDigits], 10, 64)
	nanoseconds, _ := strconv.ParseInt((whole[secondDigits:] + fraction + "000000000")[:fractionDigits], 10, 64)
	return time.Unix(seconds, nanoseconds).UTC().Format(time.RFC3339Nano)
}

// Since Java 20 a narrow no-break space stands before AM and PM.
var julHeading = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`([A-Z][a-z]{2} \d\d?, \d{4} \d\d?:\d\d:\d\d)[ \x{202f}?]([AP]M) (\S+)`)
})

// AddHeading takes the time and the logger from the line that java.util.logging
// puts above a record's level and message. It reports whether the line is one.
func (r *Record) AddHeading(line string) bool {
	if r.Logger != "" || !strings.Contains(line, "M ") {
		return false
	}
	parts := julHeading().FindStringSubmatch(line[:min(len(line), maxHead)])
	if parts == nil {
		return false
	}
	t, err := time.Parse("Jan 2, 2006 3:04:05PM", parts[1]+parts[2])
	if err != nil {
		return false
	}
	r.Time, r.Logger = t.Format("2006-01-02T15:04:05"), parts[3]
	return true
}
