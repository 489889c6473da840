package signature

import "strings"

// nearDepth is how many equal frames make two kinds of failure possibly one bug.
const nearDepth = 3

// A Trait is something that a signature shares with those that are possibly the same bug.
type Trait struct{ head, frames string }

// Traits returns a signature's two traits: its kind with its innermost frame, and
// its first few frames whatever the kind. An assertion's are its text and its condition.
func Traits(signature string) [2]Trait {
	head, frames, found := strings.Cut(signature, headSeparator)
	if !found {
		condition := head
		if file, text, _ := strings.Cut(head, ": "); strings.HasPrefix(head, "assertion ") {
			text, _, _ = strings.Cut(text, ": ")
			condition = head[:min(len(head), len(file)+len(": ")+len(text))]
		}
		return [2]Trait{{head: head}, {head: condition}}
	}
	return [2]Trait{{head: head, frames: firstFrames(frames, 1)}, {frames: firstFrames(frames, nearDepth)}}
}

// Near reports whether two signatures share a trait.
func Near(a, b string) bool { return WhyNear(a, b) != "" }

// WhyNear says which trait two signatures share, or gives "".
func WhyNear(a, b string) string {
	switch x, y := Traits(a), Traits(b); {
	case x[0] == y[0]:
		return "the same kind of failure in the same function, reached from different callers"
	case x[1] == y[1] && x[1].frames == "":
		return "the same assertion, with different words"
	case x[1] == y[1]:
		return "different kinds of failure in the same frames"
	}
	return ""
}

func firstFrames(frames string, n int) string {
	rest := frames
	for range n {
		var found bool
		_, rest, found = strings.Cut(rest, frameSeparator)
		if !found {
			return frames
		}
	}
	return frames[:len(frames)-len(rest)-len(frameSeparator)]
}
