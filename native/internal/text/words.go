package text

import (
	"strconv"
	"strings"
)

// IsDigit reports whether c is a decimal digit.
func IsDigit(c byte) bool { return c-'0' <= 9 }

// StartsWithDigit reports whether s starts with a decimal digit.
func StartsWithDigit(s string) bool { return s != "" && IsDigit(s[0]) }

// LeadingNumber returns the decimal number that starts s, or 0 if there is none that fits 31 bits.
func LeadingNumber(s string) int {
	n, err := strconv.ParseUint(s[:len(s)-len(strings.TrimLeft(s, "0123456789"))], 10, 31)
	if err != nil {
		return 0
	}
	return int(n)
}

// FirstWord returns what is before the first space.
func FirstWord(s string) string {
	word, _, _ := strings.Cut(s, " ")
	return word
}

// HasExtension reports whether a name ends as a source file's does, in a dot and small letters.
func HasExtension(file string) bool {
	dot := strings.LastIndexByte(file, '.')
	return dot > 0 && dot+1 < len(file) && strings.Trim(file[dot+1:], "abcdefghijklmnopqrstuvwxyz") == ""
}
