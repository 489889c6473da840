package text

import "strings"

// An atom is the smallest part of a prefix: a word, a number, a time or one
// other character.
type atom struct {
	text string
	kind atomKind
	// spaced says that blanks came before it.
	spaced bool
	// dated marks a number beside a month's name, which says nothing of the writer.
	dated bool
}

type atomKind uint8

const (
	otherAtom atomKind = iota
	wordAtom
	// numberAtom is decimal or hex, and shorter than a 64-bit address.
	numberAtom
	// clockAtom is a date or a time in figures.
	clockAtom
	// levelAtom is a log level or a stream's name.
	levelAtom
	// calendarAtom is a month, a weekday or a half of the day.
	calendarAtom
)

func (a *atom) opens() bool  { return a.text == "[" || a.text == "(" || a.text == "<" }
func (a *atom) closes() bool { return a.text == "]" || a.text == ")" || a.text == ">" }

// fits reports whether got could stand in a's place on another line.
func (a *atom) fits(got atom) bool {
	switch {
	case a.kind != got.kind:
		return false
	case a.kind == otherAtom:
		return a.text == got.text
	case a.kind == wordAtom:
		return a.text == got.text || sameLetters(a.text, got.text)
	}
	return true
}

// sameLetters reports whether the words differ only in their numbers.
func sameLetters(a, b string) bool {
	for a != "" && b != "" {
		switch {
		case IsDigit(a[0]) && IsDigit(b[0]):
			a, b = a[skipDigits(a, 0):], b[skipDigits(b, 0):]
		case a[0] == b[0]:
			a, b = a[1:], b[1:]
		default:
			return false
		}
	}
	return a == b
}

// nextAtom returns the atom that starts at s[at].
func nextAtom(s string, at int) atom {
	a := atom{text: s[at : at+1], spaced: at > 0 && isBlank(s[at-1])}
	if !isWordByte(s[at]) {
		return a
	}
	if end := clockEnd(s, at); end > at {
		a.text, a.kind = s[at:end], clockAtom
		return a
	}
	const longestNumber = 13 // milliseconds since 1970
	end, digits, hex := at, 0, 0
	for ; end < len(s) && isWordByte(s[end]); end++ {
		if IsDigit(s[end]) {
			digits++
		} else if c := s[end] | 0x20; c >= 'a' && c <= 'f' {
			hex++
		}
	}
	a.text = s[at:end]
	if digits > 0 && digits+hex == len(a.text) && len(a.text) <= longestNumber {
		a.kind = numberAtom
	} else {
		a.kind = wordKind(a.text)
	}
	return a
}

// clockEnd returns the end of the date or time that starts at s[at], or at.
func clockEnd(s string, at int) int {
	end := skipDigits(s, at)
	marks, dashes := 0, 0
	for end > at && end+1 < len(s) && IsDigit(s[end+1]) && isClockMark(s[end]) {
		if s[end] == '-' {
			dashes++
		} else {
			marks++
		}
		end = skipDigits(s, end+1)
	}
	// One dash alone is more likely part of a thread's name.
	if marks == 0 && dashes < 2 {
		return at
	}
	return end
}

func isClockMark(c byte) bool { return c >= '+' && c <= '/' || c == ':' || c == 'T' }

func wordKind(word string) atomKind {
	if len(word) == 1 && strings.IndexByte("VDIWEFAOR", word[0]) >= 0 {
		return levelAtom // as logcat, klog and WebSphere abbreviate them
	}
	var lower [len("information")]byte
	if len(word) > len(lower) {
		return wordAtom
	}
	for i := range len(word) {
		lower[i] = word[i] | 0x20
	}
	switch string(lower[:len(word)]) {
	case "trace", "debug", "info", "information", "notice", "warn", "warning", "error", "severe", "fatal", "critical", "crit",
		"fail", "audit", "config", "fine", "finer", "finest", "verbose", "vrb", "trc", "dbg", "inf", "wrn", "err", "ftl",
		"out", "stdout", "stderr":
		return levelAtom
	case "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec",
		"mon", "tue", "wed", "thu", "fri", "sat", "sun", "am", "pm":
		return calendarAtom
	}
	return wordAtom
}

// IsLogRecord reports whether a line starts as a logger's own lines do, with a
// time or a level.
func IsLogRecord(line string) bool {
	line = strings.TrimLeft(line, " [")
	if line == "" {
		return false
	}
	a := nextAtom(line, 0)
	switch a.kind {
	case clockAtom:
		return len(a.text) >= len("00:00:00")
	case levelAtom:
		return len(a.text) > 2 && a.text == strings.ToUpper(a.text)
	}
	return false
}

// levelAfterTime returns the gravity of the log level that soon follows the time at the start of a line.
func levelAfterTime(line string) gravity {
	at := 0
	if strings.HasPrefix(line, "[") {
		at++
	}
	end := clockEnd(line, at)
	if end-at < len("00:00:00") {
		return noLevel
	}
	return levelFrom(line, end)
}

func isWordByte(c byte) bool { return IsDigit(c) || (c|0x20)-'a' < 26 || c >= 0x80 }

func skipDigits(s string, at int) int {
	for at < len(s) && IsDigit(s[at]) {
		at++
	}
	return at
}
