package engine

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/triage/triage/engine/internal/baseline"
	"github.com/triage/triage/engine/internal/outcome"
	"github.com/triage/triage/engine/internal/shard"
	"github.com/triage/triage/native"
	"github.com/triage/triage/rules"
)

// baselineV1 is a file as users have stored it. It must open, whole, in every release.
const baselineV1 = `{
  "version": 1,
  "entries": [
    {
      "fingerprint": "v1:0000000000000000aaaa",
      "signature": "SIGBUS @ app.Gone.away",
      "rules": [
        "crash"
      ],
      "note": "seen once on the old runner",
      "owner": "storage"
    },
    {
      "fingerprint": "v1:2a72170ae80c25041858",
      "signature": "SIGSEGV @ app.A.x",
      "rules": [
        "crash"
      ],
      "note": "ticket 12"
    }
  ],
  "comment": "reviewed in March"
}
`

func TestBaselineVersion1(t *testing.T) {
	e := crashEngine(t)
	b := &Baseline{}
	if err := b.UnmarshalJSON([]byte(baselineV1)); err != nil {
		t.Fatal(err)
	}
	if data, err := b.MarshalJSON(); err != nil || string(data) != baselineV1 {
		t.Errorf("written back as\n%s\n%v", data, err)
	}
	dumps := []*native.Dump{crashIn("a/1", native.FormatJavacore, 1, "app.A.x"), crashIn("b/2", native.FormatJavacore, 2, "app.A.y")}
	r := runOn(t, e, RunOptions{Baseline: b}, dumps...)
	if got := statuses(r); got != "crash:known crash:new" || r.Groups[1].Note != "ticket 12" || len(r.Unseen) != 1 || b.Len() != 2 {
		t.Errorf("statuses %q, groups %+v, unseen %+v", got, r.Groups, r.Unseen)
	}
	r = runOn(t, e, RunOptions{Baseline: b, Accept: true, FailOn: rules.Info}, dumps...)
	if got := statuses(r); got != "crash:known crash:known" || b.Len() != 3 || r.Summary.Failing != 0 {
		t.Errorf("after accepting: statuses %q, %d entries", got, b.Len())
	}
}

func TestTheBaselineHidesNoRegression(t *testing.T) {
	e, b := crashEngine(t), &Baseline{}
	d := crashIn("a", native.FormatJavacore, 1, "app.A.one")
	b.set.Add(baseline.Failure{Fingerprint: runOn(t, e, RunOptions{}, d).Findings[0].Fingerprint, Signature: "", Rule: "crash"})
	d.Version = "0.61.0"
	if got := statuses(runOn(t, e, RunOptions{Baseline: b}, d)); got != "bug-1:regression crash:regression" {
		t.Errorf("got %q", got)
	}
}

func TestOnAHealthyStackEachRuleIsKnownApart(t *testing.T) {
	b := &Baseline{}
	d := &native.Dump{Walks: []native.Walk{{Frames: []native.Frame{{Function: "app.A.wait"}}}}}
	runOn(t, mustNew(t, Options{NoBundled: true, Conditions: []string{"true"}}), RunOptions{Baseline: b, Accept: true}, d)
	r := runOn(t, mustNew(t, Options{NoBundled: true, Conditions: []string{"true", "!failing"}}), RunOptions{Baseline: b}, d)
	if got := statuses(r); got != "expr:known expr-2:new" {
		t.Errorf("got %q", got)
	}
}

func TestBadBaselines(t *testing.T) {
	for text, want := range map[string]string{
		"{\n\"version\": 1,\n<<<<<<< HEAD\n":                                  "b.json:3: cannot be read as a baseline",
		`{"version": 2, "entries": 5}`:                                        "upgrade triage",
		`{"entries": []}`:                                                     `no "version"`,
		`{"version": 1, "entries": [null]}`:                                   `entry 1 has no "fingerprint"`,
		`{"version":1,"entries":[{"fingerprint":"a"}, {"fingerprint": "a"}]}`: "listed twice",
	} {
		inFolder(t, map[string]string{"b.json": text})
		if _, err := LoadBaseline("b.json"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestProjectFile(t *testing.T) {
	inFolder(t, map[string]string{
		".git/HEAD": "", "a/b/keep": "",
		".triage.yaml": "version: 1\napp: com.acme\nrules: [rules]\nbaseline: known.json\nskip:\nseverity: {x: info}\n",
	})
	path := FindProject("a/b")
	p, err := LoadProject(path)
	if err != nil || !slices.Equal(p.Options.App, []string{"com.acme"}) || p.Baseline != "known.json" || p.Options.Severity["x"] != rules.Info {
		t.Errorf("%s: %+v, %v", path, p, err)
	}
	if err := os.Mkdir(filepath.Join("a", ".git"), 0o700); err != nil || FindProject("a/b") != "" {
		t.Errorf("looked above a checkout: %v", err)
	}

	_, err = parseProject("p", []byte("apps: [a]\nskip: {a: b}\nseverity: {x: off}\ndisable: [!x ]\n"))
	for _, want := range []string{`p:1:1: a project file has no key "apps"; did you mean app?`, "p:2:7: write a name", "list it under disable", "has no version", "p:4:11: YAML reads a leading !"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTheProjectSchemaHasEveryKey(t *testing.T) {
	var schema struct {
		Properties map[string]any `json:"properties"`
	}
	if err := json.Unmarshal(starterFile("editors/project.schema.json"), &schema); err != nil {
		t.Fatal(err)
	}
	_, err := parseProject("p", []byte("version: 1\nzzzzzzzz: 1\n"))
	_, keys, _ := strings.Cut(err.Error(), "the keys are ")
	for key := range strings.SplitSeq(keys, ", ") {
		if schema.Properties[key] == nil {
			t.Errorf("project.schema.json lacks %q", key)
		}
	}
}

func FuzzProject(f *testing.F) {
	f.Add("version: 1\napp: &a [x]\nskip: *a\nseverity: {a: info}\n")
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := parseProject("p", []byte(text)); err != nil && !strings.HasPrefix(err.Error(), "p:") {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}

func FuzzBaseline(f *testing.F) {
	f.Add(baselineV1)
	f.Fuzz(func(t *testing.T, text string) {
		var b, again Baseline
		if b.UnmarshalJSON([]byte(text)) != nil {
			return
		}
		data, err := b.MarshalJSON()
		if err != nil || again.UnmarshalJSON(data) != nil || again.Len() != b.Len() {
			t.Errorf("cannot be written back: %s, %v", data, err)
		}
	})
}

// TestShardVersion1 merges a shard as users have stored it.
func TestShardVersion1(t *testing.T) {
	shards, err := LoadShards([]string{"testdata/shard-v1.json"})
	if err != nil {
		t.Fatal(err)
	}
	r, err := mustNew(t, Options{NoBundled: true}).Merge(t.Context(), shards, RunOptions{Threads: true})
	if err != nil || len(r.Groups) != 2 || len(r.Threads.Locks) != 1 || r.Groups[0].Example == nil || r.Threads.Flame.Walks != 2 {
		t.Errorf("got %+v, %v", r, err)
	}
}

func FuzzShard(f *testing.F) {
	seed, err := os.ReadFile("testdata/shard-v1.json")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(seed)
	e, err := New(Options{NoBundled: true})
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		s, err := shard.Decode(data)
		if err != nil || slices.ContainsFunc(s.Origins, outcome.Origin.NeedsFindings) {
			return
		}
		r, err := e.Merge(t.Context(), &Shards{[]*shard.Shard{s}}, RunOptions{Health: true, Threads: true})
		if err == nil && r.Summary.Findings != len(r.Findings) {
			t.Errorf("%d findings are counted as %d", len(r.Findings), r.Summary.Findings)
		}
	})
}
