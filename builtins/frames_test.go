package builtins

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/triage/triage/native"
)

// stack has a frame for each letter. A capital is hidden.
func stack(letters string) (frames []native.Frame) {
	for _, letter := range strings.Split(letters, "") {
		name := strings.ToLower(letter)
		frames = append(frames, native.Frame{Function: name, Hidden: name != letter})
	}
	return frames
}

func letters(frames ...native.Frame) (text string) {
	for _, f := range frames {
		text += f.Function
	}
	return text
}

func TestFrameHelpers(t *testing.T) {
	p := func(text string) *Pattern { return mustPattern(t, text) }
	s := stack("HabbXcad")
	for i, c := range []struct{ got, want any }{
		{hasFrame(s, p("h")), true},
		{findFrame(s, p("z")).Function, ""},
		{countFrames(append(stack("ab"), native.Frame{Function: "a", Repeat: 9}), p("a")), 10},
		{inOrder(s, p("c"), p("a"), p("d")), true},
		{inOrder(s, p("c"), p("b")), false},
		{inOrder(s, p("d"), p("d")), false},
		{calls(s, p("c"), p("b")), true},
		{calls(s, p("d"), p("a")), true},
		{calls(s, p("b"), p("c")), false},
		{calls(s, p("c"), p("a")), false},
		{callerOf(s, p("b")).Function, "c"},
		{callerOf(s, p("d")).Function, ""},
		{callerOf(s, p("z")).Function, ""},
		{calleeOf(s, p("c")).Function, "b"},
		{calleeOf(s, p("a")).Function, ""},
		{calleeOf(s, p("z")).Function, ""},
		{letters(topFrames(s, 4)...), "abbc"},
		{letters(topFrames(s, -1)...), ""},
		{topFrame(&native.Walk{Frames: stack("H")}).Function, ""},
		{firstAppFrame([]native.Frame{{Function: "h", InApp: true, Hidden: true}, {Function: "l"}, {Function: "m", InApp: true}}).Function, "m"},
	} {
		if c.got != c.want {
			t.Errorf("case %d: got %v, want %v", i, c.got, c.want)
		}
	}
}

func TestRecursion(t *testing.T) {
	for text, want := range map[string]string{
		"": "", "aabb": "", "xaaay": "a", "xyabababz": "ab", "abacabacabac": "abac",
		"x" + strings.Repeat("aaab", 9): "aaab", "ccc" + strings.Repeat("ab", 9): "ab",
	} {
		if got := letters(recursion(stack(text))...); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
	folded := stack("xxxaby")
	folded[3].Repeat, folded[4].Repeat = 900, 900
	if got := letters(recursion(folded)...); got != "ab" {
		t.Errorf("folded: got %q", got)
	}
}

func TestRecursionFindsAnyCycle(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		text := rapid.StringMatching(`[ab]{0,24}`).Draw(r, "stack")
		exists := false
		for from := range text {
			for to := from + 1; to <= len(text); to++ {
				exists = exists || strings.Contains(text, strings.Repeat(text[from:to], minRounds))
			}
		}
		if got := letters(recursion(stack(text))...); (got != "") != exists || !strings.Contains(text, strings.Repeat(got, minRounds)) {
			r.Fatalf("got %q", got)
		}
	})
}

func TestLocks(t *testing.T) {
	d := &native.Dump{Walks: []native.Walk{
		{Thread: "a", BlockedBy: "b", BlockedByID: "0x2", Lock: "L"}, {Thread: "b", ID: "0x1"}, {Thread: "b", ID: "0x2", BlockedBy: "gone"},
		{Thread: "c", BlockedBy: "b", BlockedByID: "0x1", Lock: "L"},
		{Thread: "x", BlockedBy: "y"}, {Thread: "y", BlockedBy: "x"}, {},
	}}
	for i := range 20 {
		d.Walks = append(d.Walks, native.Walk{Thread: fmt.Sprint(i), BlockedBy: fmt.Sprint(i + 1)})
	}
	threads := func(walks []native.Walk) (text string) {
		for _, w := range walks {
			text += w.Thread + " "
		}
		return text
	}
	for i, c := range []struct{ got, want string }{
		{threads(waiters(d, "L")), "a c "},
		{threads(waiters(d, "b")), "a c "},
		{threads(waiters(d, "")), ""},
		{threads(lockChain(d, "a")), "a b gone "},
		{threads(lockChain(d, "x")), "x y "},
		{rootBlocker(d, "a").Thread, "gone"},
		{rootBlocker(d, "c").ID, "0x1"},
		{rootBlocker(d, "0x2").Thread, "gone"},
		{threads(waiters(d, "0x2")), "a "},
		{rootBlocker(d, "0").Thread, "20"},
		{rootBlocker(d, "x").Thread, ""},
		{rootBlocker(d, "gone").Thread, ""},
		{topBlocker(d).Thread, "b"},
		{topBlocker(&native.Dump{Walks: []native.Walk{{Lock: "L"}}}).Lock, ""},
	} {
		if c.got != c.want {
			t.Errorf("case %d: got %q, want %q", i, c.got, c.want)
		}
	}
}

func BenchmarkRecursion(b *testing.B) {
	distinct := make([]native.Frame, 250_000)
	for i := range distinct {
		distinct[i].Function = fmt.Sprint("com.acme.Shop.method", i)
	}
	var runs []native.Frame
	for i := range 100 {
		runs = append(runs, slices.Repeat(distinct[i:i+1], 2500)...)
	}
	for name, frames := range map[string][]native.Frame{"none": distinct, "one": slices.Repeat(distinct[:5], 50_000), "many": runs} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				recursion(frames)
			}
		})
	}
}
