package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/read"
	"github.com/triage/triage/rules"
)

// inFolder makes a scratch folder with those files the current one.
func inFolder(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, text := range files {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
}

func mustNew(t *testing.T, o Options) *Engine {
	t.Helper()
	e, err := New(o)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func runOn(t *testing.T, e *Engine, o RunOptions, dumps ...*native.Dump) *Report {
	t.Helper()
	report, err := e.RunDumps(t.Context(), slices.Values(dumps), o)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func crashIn(source string, format native.Format, pid int, functions ...string) *native.Dump {
	w := native.Walk{Thread: "main", Failing: true}
	for _, function := range functions {
		w.Frames = append(w.Frames, native.Frame{Function: function})
	}
	return &native.Dump{
		Schema: 1, Source: source, Line: 1, Format: format, Runtime: native.RuntimeOpenJ9, Version: "0.50.0", OS: "linux",
		PID: pid, Time: "2026-03-01T12:00:00", Event: native.EventCrash, Signal: "SIGSEGV", Walks: []native.Walk{w},
	}
}

func statuses(r *Report) string {
	var words []string
	for _, f := range r.Findings {
		words = append(words, f.Rule+":"+string(f.Status))
	}
	return strings.Join(words, " ")
}

const crashRules = `version: 1
rules:
  - {id: bug-1, severity: warning, when: 'top.function == "app.A.one"', issue: BUG-1, fixed_in: 0.60.0}
  - {id: said, severity: error, when: 'dump.message == "known words"', issue: BUG-2}
  - {id: explained, severity: error, when: 'top.function == "app.A.explained"'}
  - {id: moved, severity: info, when: 'top.function startsWith "app.Moved."', group: the mover}
  - {id: crash, severity: error, when: failing, fallback: true}
`

func crashEngine(t *testing.T) *Engine {
	inFolder(t, map[string]string{"rules.yaml": crashRules})
	return mustNew(t, Options{Rules: []string{"rules.yaml"}, NoBundled: true})
}

func TestKnownIssuesRegressionsAndFallbacks(t *testing.T) {
	e := crashEngine(t)
	for _, test := range []struct {
		function, version, want string
		failing                 int
	}{
		{"app.A.one", "0.59.0", "bug-1:known crash:known", 0},
		{"app.A.one", "", "bug-1:known crash:known", 0},
		{"app.A.one", "0.60.0", "bug-1:regression crash:regression", 1},
		{"app.A.explained", "0.59.0", "explained:new", 1},
		{"app.A.other", "0.59.0", "crash:new", 1},
	} {
		d := crashIn("a", native.FormatJavacore, 1, test.function)
		d.Version = test.version
		r := runOn(t, e, RunOptions{FailOn: rules.Error}, d)
		if got := statuses(r); got != test.want || r.Summary.Failing != test.failing {
			t.Errorf("%s on %q: got %q with %d failing, want %q", test.function, test.version, got, r.Summary.Failing, test.want)
		}
	}
}

func TestAnIncidentCountsOnceAndSharesItsIssue(t *testing.T) {
	console := crashIn("job1/console.txt", native.FormatJ9Console, 7)
	console.Message = "known words"
	var streamed []Finding
	r := runOn(t, crashEngine(t), RunOptions{Stream: func(f Finding) error { streamed = append(streamed, f); return nil }},
		crashIn("job1/core.dmp", native.FormatJ9Core, 7, "app.A.x"), console,
		crashIn("job1/javacore.txt", native.FormatJavacore, 7, "app.A.y", "app.A.x"),
		crashIn("job2/javacore.txt", native.FormatJavacore, 8, "app.A.y", "app.A.x"))
	if got, want := statuses(r), "crash:known said:known crash:known crash:new"; got != want || !slices.Equal(streamed, r.Findings) {
		t.Errorf("got %q, want %q; streamed %v", got, want, streamed)
	}
	if len(r.Groups) != 1 {
		t.Fatalf("%d groups", len(r.Groups))
	}
	g := r.Groups[0]
	if g.Count != 2 || g.Status != StatusNew || g.Signature != "SIGSEGV @ app.A.y < app.A.x" || len(g.Sightings[0].Also) != 2 || !slices.Contains(g.Shared, Fact{"os", "linux"}) {
		t.Errorf("group: %+v", g)
	}
}

func TestWhatAProcessOutlivedIsNotItsCrash(t *testing.T) {
	thrown := crashIn("javacore1.txt", native.FormatJavacore, 7, "app.A.x")
	thrown.Event, thrown.Signal = native.EventException, ""
	e := mustNew(t, Options{Conditions: []string{"failing"}, NoBundled: true})
	if r := runOn(t, e, RunOptions{}, thrown, crashIn("javacore2.txt", native.FormatJavacore, 7, "app.A.y")); len(r.Groups) != 2 {
		t.Errorf("groups: %+v", r.Groups)
	}
}

func TestThinReportsStayApartAndRulesRegroup(t *testing.T) {
	r := runOn(t, crashEngine(t), RunOptions{},
		crashIn("a/1", native.FormatJ9Console, 1), crashIn("b/2", native.FormatJ9Console, 1),
		crashIn("c/3", native.FormatJavacore, 3, "app.Moved.x"), crashIn("d/4", native.FormatJavacore, 4, "app.Moved.y"),
		crashIn("e/5", native.FormatJavacore, 5, "app.A.x", "app.A.p"), crashIn("f/6", native.FormatJavacore, 6, "app.A.x", "app.A.q"))
	var got []string
	for _, g := range r.Groups {
		got = append(got, fmt.Sprint(g.Count, " ", g.Signature, " ", g.Thin, " ", len(g.Similar)))
	}
	want := []string{"2 group: the mover false 0", "1 SIGSEGV true 0", "1 SIGSEGV true 0",
		"1 SIGSEGV @ app.A.x < app.A.p false 1", "1 SIGSEGV @ app.A.x < app.A.q false 1"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestHealth(t *testing.T) {
	both, other := crashIn("a/1", native.FormatJavacore, 1, "app.A.one"), crashIn("b/2", native.FormatJavacore, 2, "app.B.two")
	both.Message, other.Message = "known words", "known words"
	h := runOn(t, crashEngine(t), RunOptions{Health: true}, both, other).Health
	if said := h.Rules[1]; said.Hits != 2 || said.Groups != 2 || len(said.Unlike) != 2 || h.Rules[2].Hits != 0 || h.Rules[0].Unlike != nil {
		t.Errorf("rules: %+v", h.Rules)
	}
	if want := []Contest{{"a/1", 1, "main", []string{"BUG-1", "BUG-2"}}}; !reflect.DeepEqual(h.Contested, want) {
		t.Errorf("contested: %+v", h.Contested)
	}
}

func snapshotAt(source, time string, cpu float64, movingIn string) *native.Dump {
	return &native.Dump{Schema: 1, Source: source, Line: 1, Format: native.FormatJstack, Event: native.EventSnapshot, Time: time, Walks: []native.Walk{
		{Thread: "spin", OSID: 10, State: "RUNNABLE", CPUMillis: cpu, Frames: []native.Frame{{Function: "app.A.loop", Line: int(cpu)}}},
		{Thread: "work", OSID: 11, State: "BLOCKED", BlockedBy: "spin", Frames: []native.Frame{{Function: movingIn}}},
	}}
}

func TestUnmovedThreads(t *testing.T) {
	e := mustNew(t, Options{NoBundled: true})
	first := func() *native.Dump { return snapshotAt("t1", "2026-03-01T12:00:00", 100, "app.A.x") }
	r := runOn(t, e, RunOptions{}, first(), snapshotAt("t2", "2026-03-01T12:00:10", 9100, "app.A.y"))
	if u := r.Unmoved; len(u) != 1 || u[0].Walk.Thread != "spin" || u[0].Snapshots != 2 || u[0].CPUGrowthMillis != 9000 {
		t.Errorf("unmoved: %+v", u)
	}
	if line := r.Unmoved[0].Walk.Frames[0].Line; line != 0 {
		t.Errorf("a loop is said to stay on line %d", line)
	}
	if r := runOn(t, e, RunOptions{}, first(), snapshotAt("t2", "2026-03-01T12:00:10", 100, "app.A.y")); r.Unmoved[0].Walk.Frames[0].Line != 100 {
		t.Errorf("the line is lost: %+v", r.Unmoved)
	}
	if r := runOn(t, e, RunOptions{}, first(), first()); r.Unmoved != nil {
		t.Errorf("a copy counted as a second snapshot: %+v", r.Unmoved)
	}
}

func TestGraphsCountAnIncidentsThreadsOnce(t *testing.T) {
	var dumps []*native.Dump
	for i, format := range []native.Format{native.FormatJ9Core, native.FormatJavacore, native.FormatJavacore} {
		d := crashIn(fmt.Sprint("dump", i), format, 7+i/2, "app.A.x")
		d.Walks[0].BlockedBy = "other"
		dumps = append(dumps, d)
	}
	if got := runOn(t, crashEngine(t), RunOptions{Threads: true}, dumps...).Threads; got.Flame.Walks != 2 || len(got.Locks) != 2 {
		t.Errorf("got %+v", got)
	}
}

func TestTheLockGraphHasAHolderWithNoName(t *testing.T) {
	d := crashIn("dump", native.FormatJavacore, 7, "app.A.x")
	d.Walks[0].BlockedByID = "31"
	if got := runOn(t, crashEngine(t), RunOptions{Threads: true}, d).Threads; len(got.Locks) != 1 || got.Locks[0].Waits[0].BlockedByID != "31" {
		t.Errorf("got %+v", got)
	}
}

// The limits that docs/limits.md states.
const maxErrorsEach, maxExamples = 100, 300

func TestAFloodOfErrorsIsCounted(t *testing.T) {
	inFolder(t, map[string]string{"bad.star": "def triage(walk):\n    return walk.frames[5]\n"})
	var dumps []*native.Dump
	for range maxErrorsEach + 7 {
		dumps = append(dumps, &native.Dump{})
	}
	baseline := &Baseline{}
	e := mustNew(t, Options{Rules: []string{"bad.star"}, Conditions: []string{"true"}, NoBundled: true})
	r := runOn(t, e, RunOptions{Baseline: baseline, Accept: true}, dumps...)
	if n := len(r.Errors); n != maxErrorsEach+1 || !strings.Contains(r.Errors[n-1].Message, "7 more") || len(r.Findings) != len(dumps) || baseline.Len() != 0 {
		t.Errorf("%d errors, %d findings, %d baseline entries", n, len(r.Findings), baseline.Len())
	}
}

func TestACancelledRunGivesNoReport(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if r, err := mustNew(t, Options{}).Run(ctx, []string{"../testdata/demo"}, RunOptions{}); r != nil || !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, %v", r, err)
	}
}

// pile has incidents and snapshots whose files no split can keep together, and a bad input.
func pile() map[string]string {
	files := map[string]string{
		"rules.yaml":     crashRules,
		"count.star":     "def summarize(batch):\n    return finding(\"count\", \"%d in %d\" % (len(batch.findings), len(batch.groups)))\n",
		"in/bad.jsonl":   `{"thread": "a", "result": 3, "frames": []}` + "\n",
		"in/nothing.txt": "no dump here\n",
	}
	add := func(d *native.Dump) { files[d.Source] = string(read.AppendJSON(nil, d)) + "\n" }
	for i := range 20 {
		add(crashIn(fmt.Sprintf("in/a%d.jsonl", i), native.FormatJavacore, 100+i, fmt.Sprintf("app.A.m%d", i%4), "app.A.main"))
		add(crashIn(fmt.Sprintf("in/b%d.jsonl", i), native.FormatJ9Console, 100+i+i%2*50))
		add(snapshotAt(fmt.Sprintf("in/s%d.jsonl", i), fmt.Sprintf("2026-03-01T12:00:%02d", i), float64(i), fmt.Sprint("app.A.w", i)))
	}
	// Past the limit on examples, a better one for an early group turns up in another shard.
	for file := range 6 {
		name := fmt.Sprintf("in/many%d.jsonl", file)
		for i := range maxExamples + 2 {
			if file > 0 {
				i = maxExamples + 1 - i
			}
			d := crashIn(name, native.FormatJSONL, 0, fmt.Sprint("app.B.m", i))
			d.Walks[0].Frames[0].Line = file
			files[name] += string(read.AppendJSON(nil, d)) + "\n"
		}
	}
	return files
}

func TestMergedShardsEqualOneRun(t *testing.T) {
	inFolder(t, pile())
	paths := []string{"in", "missing"}
	asJSON := func(r *Report, err error) []byte {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		data, err := json.Marshal(struct {
			*Report
			Threads *Threads
		}{r, r.Threads}, json.Deterministic(true))
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	e := mustNew(t, Options{Rules: []string{"rules.yaml", "count.star"}})
	whole := RunOptions{FailOn: rules.Error, Threads: true}
	want := asJSON(e.Run(t.Context(), paths, whole))
	for _, count := range []int{1, 3, 20} {
		var files []string
		for i := count; i >= 1; i-- {
			files = append(files, fmt.Sprintf("shard%d.json", i))
			data := asJSON(e.Run(t.Context(), paths, RunOptions{Shard: i, Shards: count}))
			if err := os.WriteFile(files[len(files)-1], data, 0o600); err != nil {
				t.Fatal(err)
			}
		}
		shards, err := LoadShards(files)
		if err != nil {
			t.Fatal(err)
		}
		if got := asJSON(mustNew(t, Options{NoBundled: true}).Merge(t.Context(), shards, whole)); string(got) != string(want) {
			t.Errorf("%d shards give %d bytes, unlike the %d of one run", count, len(got), len(want))
		}
	}
}
