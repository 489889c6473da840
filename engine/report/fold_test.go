package report

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/triage/triage/native"
)

// letterFrames makes a frame of each letter. A dot is a hidden frame.
func letterFrames(letters string) []native.Frame {
	var frames []native.Frame
	for _, c := range letters {
		frames = append(frames, native.Frame{Function: string(c), Hidden: c == '.'})
	}
	return frames
}

func letters(frames []native.Frame, span frameSpan) string {
	var b strings.Builder
	for _, f := range frames[span.Start : span.Start+span.Len] {
		b.WriteString(f.Function)
	}
	return b.String()
}

func foldedLetters(f *stackFolder, frames []native.Frame) string {
	var b strings.Builder
	for _, span := range f.spans(frames) {
		switch {
		case span.Hidden:
			fmt.Fprintf(&b, "<%d>", span.Len)
		case span.Times > 1:
			fmt.Fprintf(&b, "(%s)%d", letters(frames, span), span.Times)
		default:
			b.WriteString(letters(frames, span))
		}
	}
	return b.String()
}

func TestSpans(t *testing.T) {
	for in, want := range map[string]string{
		"":                 "",
		"aab":              "aab",
		"xaaaay":           "x(a)4y",
		"xabcabcabcaby":    "x(abc)3aby",
		"aabaabaab":        "(aab)3",
		"aaabaaabaaabaaab": "(aaab)4",
		"...ab.c":          "<3>ab<1>c",
		"a.ba.ba.b":        "(a.b)3",
	} {
		if got := foldedLetters(&stackFolder{}, letterFrames(in)); got != want {
			t.Errorf("%q folds to %q, want %q", in, got, want)
		}
	}
	if got := foldedLetters(&stackFolder{keepHidden: true}, letterFrames("..a")); got != "..a" {
		t.Errorf("with hidden frames kept: %q", got)
	}
}

func TestInputsOwnFoldsAreKept(t *testing.T) {
	frames := letterFrames("aaabcd")
	frames[2].Repeat, frames[3].Repeat, frames[4].Repeat = 500, 500, 7
	if got := foldedLetters(&stackFolder{}, frames); got != "aa(ab)500(c)7d" {
		t.Errorf("got %q", got)
	}
}

func TestUnfoldingGivesTheStackBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		in := make([]byte, random.IntN(40))
		for i := range in {
			in[i] = "aab."[random.IntN(4)]
		}
		frames, got := letterFrames(string(in)), ""
		for _, span := range new(stackFolder).spans(frames) {
			got += strings.Repeat(letters(frames, span), span.Times)
		}
		if got != string(in) {
			t.Fatalf("%q unfolds to %q", in, got)
		}
	}
}

func TestShapeIgnoresDepth(t *testing.T) {
	var f stackFolder
	shape := func(s string) string { return string(f.appendShape(nil, letterFrames(s), f.spans(letterFrames(s)))) }
	if shape("xaaay") != shape("xaaaaaay") || shape("xaaay") == shape("xay") || shape("xaaay") == shape("xbbby") {
		t.Error("shapes must be equal for two depths of one recursion, and for nothing else")
	}
}

func TestOnlyAWaitingThreadsNativeTopIsFolded(t *testing.T) {
	frames := letterFrames(".nopab")
	for i := range 4 {
		frames[i].Kind = native.KindNative
	}
	for _, c := range []struct {
		walk native.Walk
		want int
	}{
		{native.Walk{State: "WAITING", Frames: frames}, 3},
		{native.Walk{State: "WAITING", Frames: frames[:4]}, 4},
		{native.Walk{State: "WAITING", Frames: frames, Failing: true}, 6},
		{native.Walk{State: "RUNNABLE", Frames: frames}, 6},
	} {
		spans := new(stackFolder).walkSpans(&c.walk)
		if last := spans[len(spans)-1]; len(spans) != c.want || last.Start != len(c.walk.Frames)-1 {
			t.Errorf("%+v gives %+v, want %d spans", c.walk, spans, c.want)
		}
	}
}
