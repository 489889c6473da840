package builtins

import (
	"slices"
	"strings"
)

// HasFix reports whether a version has a fix. fixedIn is the first version with it or,
// for a fix that was backported, one for each release line, with commas between.
//
// The latest of them covers all that follows it. Any other covers the rest of its line,
// which is named by as many numbers as it takes to tell it from the next: with 11.0.10
// and 17.0.2, that is 11. Text that is no version has no fix.
func HasFix(text, fixedIn string) bool {
	v := parseVersion(text)
	if v == nil {
		return false
	}
	var reached, next *version
	for item := range strings.SplitSeq(fixedIn, ",") {
		switch fix := parseVersion(item); {
		case fix == nil:
		case v.compare(fix) >= 0:
			if reached == nil || fix.compare(reached) > 0 {
				reached = fix
			}
		case next == nil || fix.compare(next) < 0:
			next = fix
		}
	}
	if reached == nil || next == nil {
		return reached != nil
	}
	return reached.commonNumbers(v) > reached.commonNumbers(next)
}

// commonNumbers counts the leading numbers that are equal, in which missing ones are zeros.
func (v *version) commonNumbers(other *version) int {
	const depth = 8
	padded := func(of *version) []int {
		numbers := of.numbers
		if v.update || other.update {
			numbers = javaNumbers(numbers)
		}
		return slices.Concat(numbers, make([]int, depth))
	}
	a, b := padded(v), padded(other)
	n := 0
	for n < depth && a[n] == b[n] {
		n++
	}
	return n
}
