package rules

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/triage/triage/builtins"
	"github.com/triage/triage/native"
	"github.com/triage/triage/rules/internal/cond"
)

func sampleDump() *native.Dump {
	return &native.Dump{
		Source: "out.log", Format: native.FormatJavacore, Runtime: native.RuntimeOpenJ9, Version: "0.60.0",
		Event: native.EventCrash, Signal: "SIGSEGV", FaultAddress: "0xffffffffffffff00", VMState: "0x00040000",
		Problems: []string{"page missing"}, Attrs: map[string]string{"b": "2", "a": "1"},
		Walks: []native.Walk{
			{Thread: "idle", BlockedBy: "worker-1"},
			{
				Thread: "worker-1", Failing: true, Result: native.ResultStackCorrupt, CPUMillis: 12.5,
				Exception: native.Exception{Type: "java.lang.IllegalStateException", Message: "cart 17 is closed"},
				Causes:    []native.Cause{{Type: "java.io.IOException", Frames: []native.Frame{{Function: "Pipe.write"}}}},
				Frames: []native.Frame{
					{Function: "raise", Kind: native.KindNative, Hidden: true, Address: 0xffff800000000000},
					{Function: "com.acme.Cart.close", Class: "com.acme.Cart", Method: "close", File: "Cart.java", Line: 42, Type: native.FrameFinally, InApp: true},
					{Function: "com.acme.Shop.checkout", Class: "com.acme.Shop", Method: "checkout", Line: 88, InApp: true},
					{Function: "java.lang.Thread.run", Type: native.FrameThreadStart},
				},
			},
		},
	}
}

// bothWays loads sources with the index and lowering, and with neither.
func bothWays(t testing.TB, lib *builtins.Library, sources ...Source) (tuned, plain *Set) {
	t.Helper()
	tuned, problems := Load(lib, sources...)
	if len(problems) > 0 {
		t.Fatalf("%s: %v", sources[0].Text, problems)
	}
	compiler := cond.NewCompiler(lib)
	compiler.Plain = true
	plain, _ = load(compiler, sources)
	return tuned, plain
}

// outcomes has a letter for each walk: y for a match, n for none and e for an error.
func outcomes(s *Set, d *native.Dump) (letters string, err error) {
	all := []byte(strings.Repeat("n", len(d.Walks)))
	for _, hit := range s.Match(d, nil) {
		all[hit.Walk] = 'y'
		if hit.Err != nil {
			all[hit.Walk], err = 'e', hit.Err
		}
	}
	return string(all), err
}

// Each line of outcomes.txt has the outcomes on the sample's two walks, and a condition.
func TestConditions(t *testing.T) {
	lib := builtins.Standard().WithParams(map[string]string{"thread": "worker-1"})
	for line := range strings.Lines(string(readFile(t, "testdata/outcomes.txt"))) {
		want, condition, _ := strings.Cut(strings.TrimSpace(line), " ")
		t.Run(condition, func(t *testing.T) {
			tuned, plain := bothWays(t, lib, Inline("r", condition))
			for name, s := range map[string]*Set{"tuned": tuned, "plain": plain} {
				if got, err := outcomes(s, sampleDump()); got != want {
					t.Errorf("%s: got %s (%v), want %s", name, got, err, want)
				}
			}
		})
	}
}

func describe(hits []Hit) string {
	var lines []string
	for _, h := range hits {
		lines = append(lines, fmt.Sprintf("%s@%d|%s|%s|%s|%v", h.Rule.ID, h.Walk, h.Message, h.Advice, h.Group, h.Err))
	}
	return strings.Join(lines, "\n")
}

func TestHitsAndTheirOrder(t *testing.T) {
	set, _ := bothWays(t, builtins.Standard(), ruleFile(
		rule("texts", "failing", `message: '{{ thread }} {{ result }} {{ top }} {{ exception }} {{ map(frames, .type)[:2] }} {{ "}}" }}{{ first(suppressed)?.type }}'`+"\n",
			"advice: 'see {{ cpu_ms }}'\n", "group: '{{ dump.attrs }}'\n"),
		rule("bare", "thread != \"\" &&\n      // why\n      !failing"),
		rule("broken-text", "failing", "message: '{{ frames[9].line }}'\n"),
		rule("whole", `dump.event == "crash" && failing`, "scope: dump\n", "message: '{{ thread }}'\n"),
	))
	timing := make(Timing, 4)
	want := `whole@-1|worker-1|||<nil>
bare@0|matches thread != "" && !failing|||<nil>
texts@1|worker-1 STACK_CORRUPT com.acme.Cart.close (Cart.java:42) java.lang.IllegalStateException: cart 17 is closed UNRECOGNIZED, FINALLY }}|see 12.5|a: 1, b: 2|<nil>
broken-text@1|matches failing|||<nil>
broken-text@1||||in its message: frames has no item [9], since its length is 4; write ?.[9], or test len() first`
	if got := describe(set.Match(sampleDump(), timing)); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestAnEmbeddersFunctions(t *testing.T) {
	lib, err := builtins.Standard().With(
		builtins.Func{Name: "worst", Go: func(results ...native.StackWalkResult) native.StackWalkResult { return slices.Max(results) }},
		builtins.Func{Name: "crashes", Go: func([]native.Frame) bool { panic("boom") }},
		builtins.Func{Name: "refuses", Go: func(*native.Walk) (bool, error) { return false, errors.New("no") }},
	)
	if err != nil {
		t.Fatal(err)
	}
	for condition, want := range map[string]string{
		"worst(NONE, result) == STACK_CORRUPT": "ny", "crashes(frames)": "ee", "failing && refuses(dump.focus)": "ne",
	} {
		tuned, plain := bothWays(t, lib, Inline("r", condition))
		for _, s := range []*Set{tuned, plain} {
			if got, err := outcomes(s, sampleDump()); got != want {
				t.Errorf("%s: got %s (%v)", condition, got, err)
			}
		}
	}
}

func TestCostIsBounded(t *testing.T) {
	deep := &native.Dump{Message: strings.Repeat("x", 1<<20), Walks: []native.Walk{{Frames: make([]native.Frame, 250_000)}}}
	wide := &native.Dump{Walks: make([]native.Walk, 100_000)}
	for i := range deep.Walks[0].Frames {
		deep.Walks[0].Frames[i] = native.Frame{Function: "f", Method: "m", Line: i, Hidden: true}
	}
	for _, test := range []struct {
		dump            *native.Dump
		condition, want string
	}{
		{deep, `any(frames, .function == top.function)`, ""},
		{deep, `any(frames, .line > count(frames, .hidden))`, ""},
		{deep, `len(uniq(map(frames, .line))) == 0`, ""},
		{wide, `count(dump.walks, .failing) > 0 || dump.focus.failing`, ""},
		{deep, `any(frames, let f = #; any(frames, .line < 0 && .line == f.line))`, "too many steps"},
		{deep, `any(frames, has_frame(frames, .method))`, "too many steps"},
		{deep, `any(frames, dump.message contains .method)`, "too many steps"},
		{deep, `any(frames, -1 - .line in map(frames, .line))`, "too many steps"},
		{deep, `len(reduce(1..100, #acc + #acc, "ab")) == 0`, "too large"},
		{deep, `len(1..1000000000) == 0`, "too large"},
		{wide, `count(dump.walks, .blocked_by != thread) > 0`, "too many steps"},
	} {
		set, _ := bothWays(t, builtins.Standard(), Inline("r", test.condition))
		hits := set.Match(test.dump, nil)
		if test.want == "" && len(hits) > 0 || test.want != "" && (len(hits) != 1 || !strings.Contains(fmt.Sprint(hits[0].Err), test.want)) {
			t.Errorf("%s: %.300s", test.condition, describe(hits))
		}
	}
}

func TestExplainFindsTheNearestWalkAndThePartThatFailed(t *testing.T) {
	set, _ := bothWays(t, builtins.Standard(), Inline("r", `any(frames, .function == "com.acme.Shop.checkuot" && .line == 88) && !virtual`))
	d := sampleDump()
	d.Walks[0].Failing = true
	x := set.Rules()[0].Explain(d, "")
	var got []string
	for _, p := range x.Parts {
		got = append(got, fmt.Sprintf("%d %s = %s %v", p.Depth, p.Text, p.Value, p.Failed))
	}
	for _, want := range []string{
		`2 item 2, the nearest = com.acme.Shop.checkout false`,
		`4 .function == "com.acme.Shop.checkuot" = false true`,
		`5 .function = "com.acme.Shop.checkout" false`,
		`4 .line == 88 = true false`,
		`2 virtual = false false`,
	} {
		if !slices.Contains(got, want) {
			t.Errorf("no part %s in\n%s", want, strings.Join(got, "\n"))
		}
	}
	if x.Walk != 1 || x.Matched || set.Rules()[0].Explain(d, "nobody") != nil {
		t.Errorf("%+v", x)
	}
}

func TestMatchIsSafeForConcurrentUse(t *testing.T) {
	var all []string
	for line := range strings.Lines(string(readFile(t, "testdata/outcomes.txt"))) {
		all = append(all, rule(fmt.Sprint("r", len(all)), strings.TrimSpace(line[3:]), "message: '{{ top }}'\n"))
	}
	tuned, plain := bothWays(t, builtins.Standard(), ruleFile(all...))
	d, timing := sampleDump(), make(Timing, len(all))
	want := describe(plain.Match(d, nil))
	var workers sync.WaitGroup
	for range 4 {
		workers.Go(func() {
			if got := describe(tuned.Match(d, timing)); got != want {
				t.Errorf("got\n%s", got)
			}
			for _, r := range tuned.Rules() {
				explanationAgrees(t, r, d)
			}
		})
	}
	workers.Wait()
}
