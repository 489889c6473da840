package rules

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/triage/triage/builtins"
	"github.com/triage/triage/native"
)

// A grammar gives the ways to spell each <SYMBOL>. The first way of each leads to an end.
var grammar = map[string][]string{
	"TEST": {
		"<TEXTTEST>", "<TEXTTEST>", "<TEST> && <TEST>", "<TEST> && <TEST>", "(<TEST> || <TEST>)", "!(<TEST>)", "failing", "result <ORDER> <RESULT>",
		"<QUANTIFIER>(<FRAMES>, <ITEMTEST>)", "any(<FRAMES>, <ITEMTEST>)", "<INT> <ORDER> <N>", "<N> <ORDER> <INT>", "<INT> in [<N>, <N>]",
		"has_frame(<FRAMES>, <PATTERN>)", "in_order(<FRAMES>, <PATTERN>, <PATTERN>)", "calls(<FRAMES>, <PATTERN>, <PATTERN>)",
		"find(<FRAMES>, <ITEMTEST>) <EQ> nil", "<WORD> in map(<FRAMES>, .function)", "<WORD> in dump.problems", "any(dump.problems, # <TEXTOP> <WORD>)",
		"<QUANTIFIER>(causes, .type == <WORD> || has_frame(.frames, <PATTERN>))", "<QUANTIFIER>(dump.walks, .thread == <WORD> && any(.frames, <ITEMTEST>))",
		"(len(frames) <ORDER> <N> && frames[<N>].function == <WORD>)", "<FRAME>?.hidden", "<FRAME>?.kind == \"managed\"", "<FRAME>?.type <EQ> FINALLY",
		"(<TEST> ? <TEST> : <TEST>)", "(let v = <TEXT>; v == <WORD> || v == <WORD>)", "<QUANTIFIER>(first(causes)?.frames, <ITEMTEST>)",
	},
	"TEXTTEST": {"<TEXT> == <WORD>", "<WORD> <EQ> <TEXT>", "<TEXT> <TEXTOP> <WORD>", "<TEXT> in [<WORD>, <WORD>]", "<TEXT> not in [<WORD>]",
		"<TEXT> matches <REGEXP>", "glob(<TEXT>, <PATTERN>)", "regexp_match(<TEXT>, <REGEXP>)", "<TEXT> <ORDER> <TEXT>"},
	"ITEMTEST": {".function == <WORD>", ".function <EQ> <WORD>", ".function <TEXTOP> <WORD>", ".function in [<WORD>, <WORD>]", ".function matches <REGEXP>",
		"glob(.function, <PATTERN>)", ".type == FINALLY", ".line <ORDER> <N>", ".hidden", "<ITEMTEST> && <ITEMTEST>", "(<ITEMTEST> || <ITEMTEST>)", "!(<ITEMTEST>)",
		"(<TEST>)", ".function == <TEXT>", "upper(.function) == \"A\"", "5 % .line == 0"},
	"TEXT": {"thread", "top.function", "exception.type", "root_cause.type", "dump.message", "dump.attrs.k", "dump.focus.thread", "<FRAME>?.function", "<FRAME>.function", "(<TEST> ? thread : <WORD>)"},
	"INT":  {"len(frames)", "<FRAME>?.line", "count(<FRAMES>, <ITEMTEST>)", "count_frames(<FRAMES>, <PATTERN>)", "len(filter(<FRAMES>, <ITEMTEST>))", "findIndex(<FRAMES>, <ITEMTEST>)", "(<INT> + 1)"},
	"FRAME": {"top", "find(<FRAMES>, <ITEMTEST>)", "find_frame(<FRAMES>, <PATTERN>)", "caller(<FRAMES>, <PATTERN>)", "callee(<FRAMES>, <PATTERN>)",
		"first_app_frame(<FRAMES>)", "last(<FRAMES>)", "frames[<N>]", "get(frames, <N>)"},
	"FRAMES":     {"frames", "frames", "frames", "root_cause.frames", "top_frames(<FRAMES>, 2)", "filter(<FRAMES>, <ITEMTEST>)", "reverse(<FRAMES>)", "frames[1:]", "dump.focus.frames", "recursion(frames)"},
	"QUANTIFIER": {"any", "all", "none", "one"},
	"ORDER":      {"==", "!=", "<", "<=", ">", ">="},
	"EQ":         {"==", "!="},
	"TEXTOP":     {"contains", "startsWith", "endsWith", "not contains"},
	"RESULT":     {"NONE", "STACK_CORRUPT", "FRAME_NOT_FOUND"},
	"N":          {"0", "1", "2", "-1"},
	"WORD":       {`"a"`, `""`, `"com.acme.Cart.close"`, `"com.acme.Cart"`, `"Cart.close"`, `"com.acme.Shop.open"`, `"open"`},
	"PATTERN":    {`"a"`, `"*"`, `"com.acme.Cart.close"`, `"*.close"`, `"com.acme.*|a"`, `"*Sho?.open"`, `"re:(Cart|Shop)[.]c"`, `"a|"`},
	"REGEXP":     {`"^a$"`, `"acme.*open"`, `"(?i)CART"`, `"Cart|^$"`, `"(close|open)$"`},
}

func spell(r *rand.Rand, symbol string, depth int) string {
	ways := grammar[symbol]
	way := ways[r.IntN(len(ways))]
	if depth <= 0 && strings.Contains(way, "<"+"TEST>") || depth < -2 && len(ways[0]) > 3 {
		way = ways[0]
	}
	var b strings.Builder
	for {
		before, after, _ := strings.Cut(way, "<")
		inner, rest, _ := strings.Cut(after, ">")
		if grammar[inner] == nil {
			return b.String() + way
		}
		b.WriteString(before + spell(r, inner, depth-1))
		way = rest
	}
}

func randomDump(r *rand.Rand) *native.Dump {
	word := func() string {
		text, _ := strconv.Unquote(spell(r, "WORD", 1))
		return text
	}
	frames := func() (all []native.Frame) {
		for range r.IntN(5) {
			all = append(all, native.Frame{Function: word(), Line: r.IntN(3), Hidden: r.IntN(4) == 0, InApp: r.IntN(2) == 0, Type: native.FrameFinally * native.CLRDataDetailedFrameType(r.IntN(2))})
		}
		return all
	}
	d := &native.Dump{Message: word(), Attrs: map[string]string{"k": word()}, Problems: []string{word()}[:r.IntN(2)]}
	for range 1 + r.IntN(3) {
		d.Walks = append(d.Walks, native.Walk{
			Thread: word(), Failing: r.IntN(2) == 0, Result: native.ResultValues()[r.IntN(5)], Frames: frames(),
			Exception: native.Exception{Type: word()}, Causes: []native.Cause{{Type: word(), Frames: frames()}}[:r.IntN(2)],
		})
	}
	return d
}

func TestIndexAndLoweringChangeNoHit(t *testing.T) {
	lib := builtins.Standard()
	matches, failures := 0, 0
	for seed := range uint64(12) {
		r := rand.New(rand.NewPCG(seed, 0))
		var all []string
		for len(all) < 100 {
			condition := spell(r, "TEST", 3)
			if _, problems := Load(lib, Inline("r", condition)); problems != nil && !strings.Contains(problems[0].Message, "loops nest") {
				t.Fatalf("%s: %v", condition, problems)
			} else if problems == nil {
				all = append(all, rule(fmt.Sprint("r", len(all)), condition, "message: m\n", "scope: "+[]string{"walk", "walk", "dump"}[r.IntN(3)]+"\n"))
			}
		}
		tuned, plain := bothWays(t, lib, ruleFile(all...))
		for range 20 {
			d := randomDump(r)
			hits := tuned.Match(d, nil)
			sameHits(t, hits, plain.Match(d, nil))
			for _, hit := range hits {
				matches++
				if hit.Err != nil {
					failures++
				}
			}
		}
		d := randomDump(r)
		for _, rule := range tuned.Rules() {
			explanationAgrees(t, rule, d)
		}
		verdictsHold(t, tuned, d)
	}
	if failures == 0 || matches < 5*failures {
		t.Errorf("%d hits, of which %d are errors, try too little", matches, failures)
	}
}

func sameHits(t *testing.T, got, want []Hit) {
	t.Helper()
	for i := range max(len(got), len(want)) {
		a, b := got[min(i, len(got)):min(i+1, len(got))], want[min(i, len(want)):min(i+1, len(want))]
		if describe(a) != describe(b) {
			var conditions string
			for _, hit := range append(a[:len(a):len(a)], b...) {
				conditions += "\n" + hit.Rule.ID + ": " + hit.Rule.when.Value
			}
			t.Fatalf("tuned: %s\nplain: %s%s", describe(a), describe(b), conditions)
		}
	}
}

func explanationAgrees(t *testing.T, r *Rule, d *native.Dump) {
	t.Helper()
	x := r.Explain(d, "")
	if x.Err == nil && (x.Matched != (len(r.Match(d)) > 0) || x.Parts[0].Value != strconv.FormatBool(x.Matched)) {
		t.Errorf("%s: %+v", r.when.Value, x)
	}
}

// verdictsHold tries the warnings that a whole condition never or always holds.
func verdictsHold(t *testing.T, s *Set, d *native.Dump) {
	t.Helper()
	for _, r := range s.Rules() {
		for _, note := range r.condition.Warnings() {
			x := r.Explain(d, "")
			if strings.HasPrefix(note.Message, "the condition can never") && x.Matched || strings.HasPrefix(note.Message, "the condition always") && !x.Matched && x.Err == nil {
				t.Errorf("%s: %s", r.when.Value, note.Message)
			}
		}
	}
}

// FuzzCondition holds that whatever loads runs alike both ways, and fails only for a reason that it can give.
func FuzzCondition(f *testing.F) {
	for _, path := range []string{"testdata/outcomes.txt", "testdata/conditions.txt"} {
		for line := range strings.Lines(string(readFile(f, path))) {
			if before, condition, _ := strings.Cut(line, " "); before != "" {
				f.Add(condition)
			}
		}
	}
	lib := builtins.Standard()
	f.Fuzz(func(t *testing.T, condition string) {
		if _, problems := Load(lib, Inline("r", condition)); problems != nil {
			return
		}
		tuned, plain := bothWays(t, lib, Inline("r", condition))
		tuned.Check()
		hits := tuned.Match(sampleDump(), nil)
		if text := describe(hits); strings.Contains(text, "|||panic") || strings.Contains(text, "interface conversion") {
			t.Fatal(text)
		} else if !strings.Contains(text, "too many steps") && !strings.Contains(text, "too large") {
			sameHits(t, hits, plain.Match(sampleDump(), nil))
			explanationAgrees(t, tuned.Rules()[0], sampleDump())
		}
	})
}

func TestWhatIsIndexed(t *testing.T) {
	for _, condition := range []string{
		`any(frames, .function == "a")`, `any(frames, .line > 0 && .class in ["a", "b"])`, `!none(frames, .file endsWith ".kt")`,
		`any(frames, .function matches "^gc_(heap|mark)") || has_frame(frames, "a*|*b")`, `in_order(top_frames(frames, 3), "*", "re:ab+")`,
		`count(frames, .module == "a") >= 2`, `count_frames(frames, "a.*") > 9`, `len(filter(frames, .method startsWith "a")) != 0`,
		`find(frames, .function contains "a")?.line == 3`, `find_frame(frames, "a").line == 3`, `first_app_frame(root_cause.frames).class == "a"`,
		`"a" in map(frames, .function)`, `any(causes, any(.frames, glob(.function, "a*")))`, `let f = frames; any(f, .function == "a")`,
		`any(frames, .hidden) && exception.message contains "a"`, `any(frames, .hidden) && dump.attrs.k == "a"`, `any(frames, .hidden) && top.function == "a"`,
	} {
		set, _ := bothWays(t, builtins.Standard(), Inline("r", condition))
		m := set.start(sampleDump())
		m.env.SetWalk(&native.Walk{Frames: []native.Frame{{Function: "z"}}})
		found := set.walkIndex.ForDump(m.env, nil)
		set.walkIndex.ForWalk(m.env, found)
		if found[0] != 0 || set.Check() != nil {
			t.Errorf("%s is not indexed: %v", condition, set.Check())
		}
	}
}
