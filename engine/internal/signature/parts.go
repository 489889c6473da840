package signature

import (
	"iter"
	"strings"
)

// Split takes a signature apart into its kind of failure and its frames.
func Split(signature string) (head string, frames iter.Seq[string]) {
	head, rest, _ := strings.Cut(signature, headSeparator)
	return head, func(yield func(string) bool) {
		for frame := range strings.SplitSeq(rest, frameSeparator) {
			if frame == "" || !yield(frame) {
				return
			}
		}
	}
}

// SteadyName returns a function's name without what changes from build to build, or "" for a generated one.
func SteadyName(function string) string {
	if isGenerated(function) {
		return ""
	}
	return managedName(function)
}
