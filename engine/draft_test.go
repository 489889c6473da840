package engine

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/triage/triage/engine/internal/signature"
	"github.com/triage/triage/native"
	"github.com/triage/triage/native/read"
	"github.com/triage/triage/rules"
)

// draftedRule checks what every draft promises, and returns its rule.
func draftedRule(t *testing.T, e *Engine, d *native.Dump) *rules.Rule {
	t.Helper()
	draft, err := e.Draft(d, DraftOptions{})
	if err != nil {
		t.Errorf("%v (%s)", err, d.Walks[subjectWalk(d)].Signature)
		return nil
	}
	set, problems := rules.Load(e.host.Lib, rules.Source{Name: "draft.yaml", Text: draft.Text})
	if len(problems) > 0 {
		t.Fatalf("%v\n%s", problems, draft.Text)
	}
	return set.Rules()[0]
}

func TestDraftsOfTheCorpusMatchTheirBugAlone(t *testing.T) {
	var paths []string
	for _, name := range []string{"reported", "planted", "hotspot", "dotnet/reports/net10-debug/*.stderr.txt", "openj9/oom/javacore.txt"} {
		paths = append(paths, filepath.Join("../../shared/corpus", name))
	}
	if _, err := os.Stat(paths[0]); err != nil {
		t.Skip("the corpus is absent")
	}
	e, err := New(Options{NoBundled: true})
	if err != nil {
		t.Fatal(err)
	}
	var failures []*native.Dump
	_, err = e.Read(t.Context(), paths, read.Handler{Dump: func(d *native.Dump) func() error {
		return func() error {
			if signature.IsFailure(&d.Walks[subjectWalk(d)]) {
				failures = append(failures, d)
			}
			return nil
		}
	}})
	if err != nil || len(failures) == 0 {
		t.Fatalf("read %d failures: %v", len(failures), err)
	}
	drafted := map[string]bool{}
	for _, d := range failures {
		own := &d.Walks[subjectWalk(d)]
		if drafted[own.Signature] {
			continue
		}
		drafted[own.Signature] = true
		rule := draftedRule(t, e, d)
		if rule == nil {
			continue
		}
		seen := map[string]bool{}
		for _, other := range failures {
			w := &other.Walks[subjectWalk(other)]
			matches := slices.ContainsFunc(rule.Match(other), func(h rules.Hit) bool { return &other.Walks[h.Walk] == w })
			if same := w.Fingerprint == own.Fingerprint; w.Fingerprint != "" && matches != same && !seen[w.Signature] {
				seen[w.Signature] = true
				t.Errorf("the rule from %s:%d (%s): matches is %v for %s:%d (%s)", d.Source, d.Line, own.Signature, matches, other.Source, other.Line, w.Signature)
			}
		}
	}
}

func TestADraftMatchesItsFailureAgainAndNoOther(t *testing.T) {
	testCase := func(name, body string) string {
		return `<testsuite><testcase classname="shop.CartTest" name="` + name + `"><failure type="java.lang.AssertionError" message="expected 1">` +
			body + `</failure></testcase></testsuite>`
	}
	const verdict = "java.lang.AssertionError: Expected exception\n\tat org.junit.internal.runners.statements.ExpectException.evaluate(ExpectException.java:32)\n"
	killed := func(program string) string {
		return "run.sh: line 3:  4242 Killed                  java -jar " + program + "\n"
	}
	thrown := func(function string) string {
		return "java.lang.IllegalStateException: closed\n\tat " + function + "(Cart.java:1)\n"
	}
	for name, c := range map[string]struct{ first, again, other string }{
		"a test with no trace": {testCase("adds", ""), testCase("adds", ""), testCase("pays", "")},
		"a runner's verdict":   {testCase("adds", verdict), testCase("adds", verdict), testCase("pays", verdict)},
		"a killed program":     {killed("till-1.2.jar"), killed("till-1.3.jar"), killed("stock-1.2.jar")},
		"an agent's method":    {thrown("shop.Cart.add$original$Ab3dEfgh"), thrown("shop.Cart.add$original$9zYxWvut"), thrown("shop.Cart.addAll")},
		"a woven method":       {thrown("shop.Cart.add_aroundBody4"), thrown("shop.Cart.add_aroundBody12"), thrown("shop.Cart.pay_aroundBody4")},
	} {
		t.Run(name, func(t *testing.T) {
			inFolder(t, map[string]string{"first": c.first, "again": c.again, "other": c.other})
			e := mustNew(t, Options{NoBundled: true})
			dumpIn := func(path string) *native.Dump {
				dumps, err := e.readFile(t.Context(), path)
				if err != nil || len(dumps) != 1 {
					t.Fatalf("%s gave %d dumps: %v", path, len(dumps), err)
				}
				return dumps[0]
			}
			rule := draftedRule(t, e, dumpIn("first"))
			if rule == nil {
				return
			}
			if again, other := rule.Match(dumpIn("again")), rule.Match(dumpIn("other")); len(again) != 1 || len(other) != 0 {
				t.Errorf("it has %d hits on the same failure, and %d on another", len(again), len(other))
			}
		})
	}
}

func FuzzDraftFitsAnyText(f *testing.F) {
	for _, text := range []string{`a.B.c`, `re:x`, `^x`, `a"b\c*?|`, "{{ x }}}", "a\nb: #c", "\xff\u2028\ufeff\x00", "null", "a.B$1.lambda$x$2", `C:\a\b.cpp:12: x == 0x1f`, "- a", "~", "true", "1e3"} {
		for kind := range uint8(5) {
			f.Add(text, kind)
		}
	}
	e, err := New(Options{NoBundled: true})
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text string, kind uint8) {
		stack := []native.Frame{{Function: text}, {Function: "shop.Cart.add"}}
		d := &[]native.Dump{
			{Walks: []native.Walk{{Failing: true, Exception: native.Exception{Type: text, Message: text}, Frames: stack}}},
			{Event: native.EventAssertion, Assertion: "broken " + text, Walks: []native.Walk{{Failing: true}}},
			{Event: native.EventCrash, Signal: "SIGSEGV", Module: text, CompiledMethod: text, Walks: []native.Walk{{Failing: true, Frames: stack}}},
			{Walks: []native.Walk{{Result: native.ResultStackCorrupt, Reason: text, Frames: stack}}},
			{Walks: []native.Walk{{Exception: native.Exception{Type: "Wrapper"}, Frames: stack, Causes: []native.Cause{{Type: "E" + text}}}}},
		}[kind%5]
		e.signer.Sign(d)
		draftedRule(t, e, d)
	})
}
