// Package termtext makes users' text safe to print on a terminal or in a CI
// log, and colours and fits it.
package termtext

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Clean returns s as one line that a terminal or a CI runner can only display.
// Control characters, direction overrides and invalid bytes become visible
// escapes such as \n and \x1b, and a backslash breaks up what a runner would
// take for a command. Cleaning twice changes nothing more.
func Clean(s string) string { return Defuse(Visible(s)) }

// Visible is the half of [Clean] that escapes characters, for formats that have
// no commands to defuse.
func Visible(s string) string {
	if isPlainASCII(s) {
		return s
	}
	var b strings.Builder
	b.Grow(len(s) + 8)
	for i := 0; i < len(s); {
		r, size := utf8.DecodeRuneInString(s[i:])
		switch {
		case r == '\n':
			b.WriteString(`\n`)
		case r == '\r':
			b.WriteString(`\r`)
		case r == '\t':
			b.WriteString(`\t`)
		case size == 1 && (r < ' ' || r >= 0x7f):
			fmt.Fprintf(&b, `\x%02x`, s[i])
		case isInvisible(r):
			fmt.Fprintf(&b, `\u%04x`, r)
		default:
			b.WriteString(s[i : i+size])
		}
		i += size
	}
	return b.String()
}

// Lines splits text that may hold several lines, and cleans each. Tabs become
// spaces, and blank lines at the end are dropped.
func Lines(s string) []string {
	s = strings.TrimRight(s, "\r\n")
	if s == "" {
		return nil
	}
	lines := strings.Split(s, "\n")
	for i, line := range lines {
		lines[i] = Clean(strings.ReplaceAll(strings.TrimSuffix(line, "\r"), "\t", "    "))
	}
	return lines
}

// Defuse is the half of [Clean] that breaks up CI commands. It leaves colour
// alone, so it suits a line put together from cleaned parts.
//
// GitHub's runner obeys "::" at the start of a line, after any indent, and
// "##[" anywhere in it. Azure's "##vso[" and TeamCity's "##teamcity[" are alike.
func Defuse(line string) string {
	if rest := strings.TrimLeftFunc(line, unicode.IsSpace); strings.HasPrefix(rest, "::") {
		line = line[:len(line)-len(rest)] + `:\` + rest[1:]
	}
	if !strings.Contains(line, "##") {
		return line
	}
	var b strings.Builder
	hashes, armed := 0, false
	for i := range len(line) {
		c := line[i]
		switch {
		case c == '#':
			hashes++
			armed = hashes >= 2
		case c == '[' && armed:
			b.WriteByte('\\')
			hashes, armed = 0, false
		default:
			hashes = 0
			armed = armed && 'a' <= c|0x20 && c|0x20 <= 'z'
		}
		b.WriteByte(c)
	}
	return b.String()
}

func isPlainASCII(s string) bool {
	for i := range len(s) {
		if s[i] < ' ' || s[i] >= 0x7f {
			return false
		}
	}
	return true
}

// isInvisible reports whether r moves, reorders or hides text. The joiners
// U+200C and U+200D are left alone: Persian and emoji need them.
func isInvisible(r rune) bool {
	switch r {
	case '\u00ad', '\u200b', '\u2028', '\u2029', '\u2060', '\ufeff', '\ufffe', '\uffff':
		return true
	}
	return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
}
