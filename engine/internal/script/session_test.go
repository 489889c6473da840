package script

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/triage/triage/native"
)

func typedSession(print func(string)) *Session {
	return NewSession(standard(), []*native.Dump{sampleDump()}, SessionOptions{Interactive: true, TestOptions: TestOptions{Print: print}})
}

func TestTypedStatementsRunWhenFinished(t *testing.T) {
	var shown []string
	s := typedSession(func(text string) { shown = append(shown, text) })
	for _, step := range []struct {
		line    string
		pending bool
	}{
		{"if False:", true}, {"    x = 1", true}, {"else:", true}, {"    x = (2,", true}, {"", true}, {"3)", true}, {"", false},
		{`t = """a`, true}, {"", true}, {`b"""`, false}, {"# nothing", false}, {"x, t", false},
	} {
		if err := s.Enter(t.Context(), step.line); err != nil || s.Pending() != step.pending {
			t.Fatalf("after %q: pending is %v, and the error %v", step.line, s.Pending(), err)
		}
	}
	if want := []string{`((2, 3), "a\n\nb")`}; !slices.Equal(shown, want) {
		t.Errorf("got %q", shown)
	}
	if err := s.Enter(t.Context(), "list(range(1000))"); err != nil || !strings.Contains(shown[1], "... 800 more") {
		t.Errorf("got %v, %q", err, shown[1:])
	}
}

func TestInterruptStopsOnlyTheStatement(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	last := ""
	s := typedSession(func(text string) { last = text; interrupt() })
	err := errors.Join(s.Enter(ctx, "kept = 7"), s.Enter(ctx, "while True: print(1)"), s.Enter(ctx, ""))
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if err := s.Enter(t.Context(), "kept"); err != nil || last != "7" {
		t.Errorf("got %v, %q", err, last)
	}
}

func TestThePromptChecksAsLoadingDoes(t *testing.T) {
	s := typedSession(func(string) {})
	for _, step := range [][2]string{
		{`[d for d in dumps if d.event == "crsh"]`, "did you mean \"crash\"?"},
		{`assert.equal(1, 1)`, "assert has no function equal"},
		{`exit()`, "Ctrl-D leaves the prompt"},
		{`assert(True)`, "write assert.true(condition)"},
		{`finding("shown", "not dropped")`, ""},
		{`NONE = (1, 2)`, ""},
		{`NONE == "a variable now"`, ""},
	} {
		err := s.Enter(t.Context(), step[0])
		if (err == nil) != (step[1] == "") || err != nil && !strings.Contains(err.Error(), step[1]) {
			t.Errorf("%s: got %v, want %q", step[0], err, step[1])
		}
	}
}

func TestComplete(t *testing.T) {
	s := typedSession(nil)
	for text, want := range map[string]string{
		"len(dum":                       "dump dumps",
		"x = dumps[0].walks[-1].top.cl": "class_name",
		"StackWalkResult.NO":            "NONE NO_MEMORY",
		"dumps[0].source.starts":        "startswith",
		"dumps[9].":                     "",
		"fail().":                       "",
		"rang":                          "range",
	} {
		if _, names := s.Complete(text); strings.Join(names, " ") != want {
			t.Errorf("%q: got %q", text, names)
		}
	}
}
