package script

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/triage/triage/builtins"
	"github.com/triage/triage/engine/internal/outcome"
	"github.com/triage/triage/engine/internal/snapshot"
	"github.com/triage/triage/native"
	"github.com/triage/triage/rules"
)

const corruptScript = `
def triage(walk):
    if walk.result != StackWalkResult.STACK_CORRUPT:
        return None
    for frame in walk.frames:
        if frame.type == CLRDataDetailedFrameType.FINALLY:
            return finding("corrupt", "below %s (%s:%d)" % (frame.function, frame.file, frame.line), severity = "error")
`

func tree(namesAndTexts ...string) fstest.MapFS {
	fsys := fstest.MapFS{}
	for i := 0; i < len(namesAndTexts); i += 2 {
		fsys[namesAndTexts[i]] = &fstest.MapFile{Data: []byte(namesAndTexts[i+1])}
	}
	return fsys
}

func loadText(text string) (*Script, []error) {
	return Load(standard(), tree("a.star", text), "a.star", "r/a.star")
}

func mustLoad(t testing.TB, text string) *Script {
	t.Helper()
	s, errs := loadText(text)
	if errs != nil {
		t.Fatal(errors.Join(errs...))
	}
	return s
}

func wantErrors(t *testing.T, errs []error, parts ...string) {
	t.Helper()
	if len(errs) != len(parts) {
		t.Fatalf("got %d errors, want %d:\n%v", len(errs), len(parts), errors.Join(errs...))
	}
	for i, part := range parts {
		if !strings.Contains(errs[i].Error(), part) {
			t.Errorf("got  %v\nwant %s", errs[i], part)
		}
	}
}

func sampleDump() *native.Dump {
	return &native.Dump{Source: "x.log", Line: 3, Event: native.EventCrash, Walks: []native.Walk{
		{Thread: "idle", Frames: []native.Frame{{Function: "A.run", Type: native.FrameFinally}}},
		{Thread: "victim", BlockedBy: "idle", Result: native.ResultStackCorrupt, Frames: []native.Frame{
			{Function: "Cart.close", File: "Cart.java", Line: 7, Type: native.FrameFinally},
		}},
	}}
}

func TestHooksReportInOrder(t *testing.T) {
	s := mustLoad(t, corruptScript+`
def triage_dump(dump):
    print("at", dump.source)
    return [
        finding("whole", "m", advice = "a", issue = "BUG-1", fixed_in = "0.61", group = "g"),
        None,
        finding("original", "m", "info", walk = dump.walks[0]),
        finding("copy", "m", walk = waiters(dump, "idle")[0]),
        finding("absent", "m", walk = root_blocker(dump, "idle")),
    ]
`)
	var printed []string
	got, errs := s.Run(t.Context(), sampleDump(), func(line string) { printed = append(printed, line) })
	wantErrors(t, errs)
	want := []outcome.Finding{
		{Statement: outcome.Statement{Rule: "whole", Message: "m", Advice: "a", Issue: outcome.KnownIssue{ID: "BUG-1"}, FixedIn: "0.61", Group: "g", Severity: rules.Warning}, Walk: -1},
		{Statement: outcome.Statement{Rule: "original", Message: "m", Severity: rules.Info}, Walk: 0},
		{Statement: outcome.Statement{Rule: "copy", Message: "m", Severity: rules.Warning}, Walk: 1},
		{Statement: outcome.Statement{Rule: "absent", Message: "m", Severity: rules.Warning}, Walk: -1},
		{Statement: outcome.Statement{Rule: "corrupt", Message: "below Cart.close (Cart.java:7)", Severity: rules.Error}, Walk: 1},
	}
	if !reflect.DeepEqual(got, want) || !reflect.DeepEqual(printed, []string{"at x.log"}) {
		t.Errorf("got %+v and printed %q", got, printed)
	}
}

func TestSummarizePlacesFindings(t *testing.T) {
	s := mustLoad(t, `
def summarize(batch):
    u, g = batch.unmoved[0], batch.groups[0]
    return [
        finding("stuck", "%s %d" % (u.walk.top.function, u.snapshots), walk = u.walk),
        finding("many", "%s %s %d" % (g.severity, g.rules, batch.files), source = batch.findings[0].source, line = 2),
    ]
`)
	got, err := s.Summarize(t.Context(), &outcome.Batch{
		Totals:   outcome.Totals{Files: 4},
		Findings: []outcome.Finding{{Source: "y.log"}},
		Groups:   []outcome.Group{{Severity: rules.Error, Rules: []outcome.GroupRule{{ID: "r"}}}},
		Unmoved:  []snapshot.Unmoved{{Source: "x.log", Line: 9, Snapshots: 3, Walk: sampleDump().Walks[0]}},
	}, nil)
	want := []outcome.Finding{
		{Statement: outcome.Statement{Rule: "stuck", Message: "A.run 3", Severity: rules.Warning}, Source: "x.log", Line: 9, Thread: "idle"},
		{Statement: outcome.Statement{Rule: "many", Message: `error ["r"] 4`, Severity: rules.Warning}, Source: "y.log", Line: 2},
	}
	if err != nil || !s.Summarizes() || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestFailureHasBacktraceAndTheRestGoesOn(t *testing.T) {
	s := mustLoad(t, `def inner(w):
    return 1 // len(w.blocked_by)
def triage(walk):
    return finding("ok", str(inner(walk)))
`)
	got, errs := s.Run(t.Context(), sampleDump(), nil)
	wantErrors(t, errs, `r/a.star:2:14: floored division by zero
    in inner at r/a.star:2:14
    in triage at r/a.star:4:35
    on x.log:3, thread "idle"`)
	if len(got) != 1 || got[0].Walk != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestRunTimeMistakes(t *testing.T) {
	for body, want := range map[string]string{
		`return "found"`:                           "r/a.star:2:1: triage returned a string; return None, finding",
		`return [True]`:                            "returned a list that holds a bool",
		`return finding("a", "b", thread = "t")`:   "only summarize may give",
		`return finding("a", "b", walk = 1)`:       "for walk, got int, want walk",
		`return finding("a", "b", "err" + "")`:     "is no severity",
		`return finding("a", "b", fixed_in="1")`:   "fixed_in needs issue",
		`SEEN.append(1)`:                           "frozen",
		`walk.thread = "x"`:                        "can't assign",
		`return [walk][0].thraed`:                  "a walk has no field thraed; did you mean thread?",
		`return has_frame([1], "x")`:               "has_frame: for frames, got a list of something else, want list of frame",
		`return has_frame(None, "x")`:              "has_frame: for frames, got NoneType, want list of frame",
		`return has_frame(walk.frames, "re:"+"(")`: "has_frame: bad regular expression",
	} {
		t.Run(body, func(t *testing.T) {
			_, errs := mustLoad(t, "SEEN = []\ndef triage(walk):\n    "+body).Run(t.Context(), sampleDump(), nil)
			wantErrors(t, errs, want, want)
		})
	}
}

func TestRunIsSafeForConcurrentUse(t *testing.T) {
	s := mustLoad(t, corruptScript)
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			for range 200 {
				if got, errs := s.Run(t.Context(), sampleDump(), nil); len(got) != 1 || errs != nil {
					t.Errorf("got %v, %v", got, errs)
				}
			}
		})
	}
	wg.Wait()
}

func TestCancellingStopsALoop(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	s := mustLoad(t, "def triage(walk):\n    print(1)\n    while True:\n        pass")
	if _, errs := s.Run(ctx, sampleDump(), func(string) { cancel() }); len(errs) != 1 || !errors.Is(errs[0], context.Canceled) {
		t.Errorf("got %v", errs)
	}
}

func TestEmbeddersFunction(t *testing.T) {
	lib, err := builtins.Standard().With(builtins.Func{Name: "label", Args: []string{"walk", "type"},
		Go: func(w *native.Walk, typ native.CLRDataDetailedFrameType) string {
			return fmt.Sprint(w.Thread, "/", typ)
		}})
	if err != nil {
		t.Fatal(err)
	}
	s, errs := Load(Host{Lib: lib}, tree("a.star", `def triage(walk): return finding("x", label(walk, type = FINALLY))`), "a.star", "a.star")
	wantErrors(t, errs)
	if got, errs := s.Run(t.Context(), sampleDump(), nil); errs != nil || got[1].Message != "victim/FINALLY" {
		t.Errorf("got %v, %v", got, errs)
	}
}

func BenchmarkHook(b *testing.B) {
	s := mustLoad(b, corruptScript)
	for _, result := range []native.StackWalkResult{native.ResultNone, native.ResultStackCorrupt} {
		d := &native.Dump{Walks: []native.Walk{{Result: result, Frames: make([]native.Frame, 40)}}}
		b.Run(result.String(), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				s.Run(b.Context(), d, nil)
			}
		})
	}
}

func BenchmarkLoad(b *testing.B) {
	lib, fsys := standard(), tree("a.star", corruptScript)
	for b.Loop() {
		Load(lib, fsys, "a.star", "a.star")
	}
}

func standard() Host { return Host{Lib: builtins.Standard()} }
