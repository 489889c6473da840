package nearest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/triage/triage/native"
)

func failure(variant string, frames ...string) Failure {
	return Failure{Signature: "Oops @ " + strings.Join(frames[:min(len(frames), 6)], " < "), Variant: variant, Stack: frames}
}

func order(matches []Match) (failures []int32) {
	for _, m := range matches {
		failures = append(failures, m.Failure)
	}
	return failures
}

func TestRareFramesCountForMoreThanAFrameworksDo(t *testing.T) {
	var x Index
	for i := range 50 {
		x.Add(failure("", "test.Assert.fail", "test.Assert.that", fmt.Sprintf("app.Other%c%c.run", 'A'+i/26, 'A'+i%26)))
	}
	sameClass := x.Add(failure("", "test.Assert.equal", "app.Cart.remove"))
	sameMethod := x.Add(failure("", "test.Assert.equal", "app.Cart.add"))
	got := order(x.Search(x.Add(failure("", "test.Assert.fail", "test.Assert.that", "app.Cart.add"))))
	if got[0] != sameMethod || !slices.Contains(got, sameClass) {
		t.Errorf("got %v, want %d first and %d among them", got, sameMethod, sameClass)
	}
}

func TestWordsDecideBetweenEqualStacks(t *testing.T) {
	var x Index
	x.Add(failure("too many tags", "app.Post.check"))
	want := x.Add(failure("post has no title", "app.Post.check"))
	x.Add(Failure{Signature: "Other @ lib.Far.away"})
	query := x.Add(failure("post has no body", "app.Post.check"))
	if got := order(x.Search(query)); !slices.Equal(got, []int32{want, 0}) {
		t.Errorf("got %v", got)
	}
	if got := x.WordsOnlyIn(query, want, 9); !slices.Equal(got, []string{"body"}) {
		t.Errorf("the words that differ are %q", got)
	}
}

func TestAFailureWithNoStackIsFoundByItsSignatureAmongMany(t *testing.T) {
	var x Index
	for i := range 3 * maxVisits {
		x.Add(Failure{Signature: fmt.Sprintf("Oops @ app.C%d.run < app.Api.post", i)})
	}
	query := x.Add(failure("", "app.C5999.run", "app.Metrics.timed", "app.Api.post"))
	if got := x.Search(query); got[0].Failure != 5999 || got[0].Score <= 2*got[len(got)-1].Score && len(got) > 1 {
		t.Errorf("got %v", got)
	}
	if got := x.FramesOnlyIn(query, 5999, 9); !slices.Equal(got, []string{"app.Metrics.timed"}) {
		t.Errorf("the frames that differ are %q", got)
	}
}

func TestAStackStartsAtTheRootCauseAndHasSteadyNames(t *testing.T) {
	w := native.Walk{
		Frames: []native.Frame{{Function: "a.Api.post"}, {Function: "a.Hidden.run", Hidden: true}, {Function: "a.Api$$Lambda.run"}},
		Causes: []native.Cause{{Frames: []native.Frame{{Function: "a.Cart.lambda$add$3"}, {Function: "a.Cart.add"}, {Function: "a.Cart.add"}}}},
	}
	var x Index
	got := x.Stack(x.Add(Failure{Stack: AppendStack(nil, &w)}))
	if want := []string{"a.Cart.lambda$add$", "a.Cart.add", "a.Api.post"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
