package engine

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/triage/triage/native"
)

func TestAScriptIsDroppedAtTheSamePlaceWithAnyJobs(t *testing.T) {
	files := map[string]string{"a.star": `
def triage(walk):
    if walk.thread.endswith("7"):
        range(1 << 30)
    return finding("seen", "m", severity = "error", issue = "BUG-1")
`}
	for i := range 400 {
		files[fmt.Sprintf("in/%02d.jsonl", i/10)] += fmt.Sprintf(`{"event":"crash","walks":[{"thread":"t%d","failing":true}]}`+"\n", i)
	}
	inFolder(t, files)
	var first *Report
	for _, jobs := range []int{1, 8, 3} {
		e, err := New(Options{Rules: []string{"a.star"}, Jobs: jobs})
		if err != nil {
			t.Fatal(err)
		}
		r, err := e.Run(t.Context(), []string{"in"}, RunOptions{})
		if err != nil {
			t.Fatal(err)
		}
		if first == nil {
			first = r
		} else if !reflect.DeepEqual(r, first) {
			t.Errorf("%d jobs give another report than one: %+v", jobs, r.Summary)
		}
	}
	seen := slices.DeleteFunc(slices.Clone(first.Findings), func(f Finding) bool { return f.Rule != "seen" })
	if len(seen) != 25 || len(first.Findings) != 400 || len(first.Errors) != 4 || !strings.Contains(first.Errors[3].Message, "dropped for the rest of the run") {
		t.Errorf("got %d of %d findings, and %v", len(seen), len(first.Findings), first.Errors)
	}
}

func TestADroppedReaderLeavesTheSameLinesToOtherFormatsWithAnyJobs(t *testing.T) {
	for hook, wantScripted := range map[string]int{"read": 25, "triage": 30} {
		t.Run(hook, func(t *testing.T) {
			files := map[string]string{"a.star": `
def work(hook, text):
    if hook == params["hook"] and text.endswith("7"):
        range(1 << 30)

def read(lines):
    work("read", lines[0])
    return dump(event = "crash", message = lines[0])

def triage(walk):
    work("triage", walk.dump.message)

triage_readers = [reader(start = "^Exception in", more = r"^\s+at ", read = read)]
`}
			for i := range 400 {
				files[fmt.Sprintf("in/%02d.log", i/10)] += fmt.Sprintf("Exception in thread \"main\" a.BadException: n%d\n\tat a.B.c(B.java:1)\n", i)
			}
			inFolder(t, files)
			for _, jobs := range []int{1, 8, 3} {
				e, err := New(Options{Rules: []string{"a.star"}, Jobs: jobs, Params: map[string]string{"hook": hook}})
				if err != nil {
					t.Fatal(err)
				}
				r, err := e.Run(t.Context(), []string{"in"}, RunOptions{})
				if err != nil {
					t.Fatal(err)
				}
				scripted := slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool { return f.Rule != "crash" })
				if len(scripted) != wantScripted || len(r.Findings) != 400 || len(r.Errors) != 4 {
					t.Errorf("%d jobs: the reader gave %d of %d findings, with %v", jobs, len(scripted), len(r.Findings), r.Errors)
				}
			}
		})
	}
}

func TestCheckNamesSlowPatterns(t *testing.T) {
	inFolder(t, map[string]string{
		"a.star": "triage_readers = [\n  reader(start = r'^E\\d{4} ', read = lambda l: None),\n  reader(start = r'^\\d+ ', read = lambda l: None),\n]\n",
		"a.yaml": "rules:\n- {id: quick, severity: error, log: '^E\\d{4} '}\n- {id: slow, severity: error, log: '\\w+ \\d+$'}\n",
	})
	c := Check(Options{Rules: []string{"a.star", "a.yaml"}})
	if len(c.Warnings) != 2 || !strings.HasPrefix(c.Warnings[0].Error(), "a.yaml:3:") || !strings.HasPrefix(c.Warnings[1].Error(), "a.star:3:") {
		t.Errorf("got %v and %v", c.Errors, c.Warnings)
	}
}

func TestHooksServeAnEmbedder(t *testing.T) {
	inFolder(t, map[string]string{"a.star": `
def triage_prepare(dump):
    return replace(dump, event = "crash")

def triage_render(batch):
    return "%s: %s" % (params["stage"], batch.groups[0].rules)
`})
	e, err := New(Options{Rules: []string{"a.star"}, Params: map[string]string{"stage": "prod"}})
	if err != nil {
		t.Fatal(err)
	}
	r, err := e.RunDumps(t.Context(), slices.Values([]*native.Dump{{}}), RunOptions{Render: true})
	if err != nil || r.Rendered == nil || *r.Rendered != `prod: ["crash"]` {
		t.Errorf("got %+v, %v", r, err)
	}
}
