package script

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.starlark.net/starlark"

	"github.com/triage/triage/engine/internal/outcome"
	"github.com/triage/triage/native"
)

func TestAnOlderScriptKeepsItsOwnNames(t *testing.T) {
	s := mustLoad(t, `
json, params, time = "j", ["p"], {"t": 1}
triage_readers = ["ann", "bob"]
def frame(f): return f.function
def replace(text, old, new): return text.replace(old, new)
def triage_prepare(frames): return frames[0].line
def triage_render(walk): return walk.thread
def triage(walk):
    dump = walk.dump
    for reader in triage_readers:
        return finding("x", replace(json + params[0], "j", reader) + frame(walk.top) + triage_render(walk) + str(triage_prepare(walk.frames)) + dump.source)
`)
	got, errs := s.Run(t.Context(), &native.Dump{Source: "s", Walks: []native.Walk{{Thread: "t", Frames: []native.Frame{{Function: "f", Line: 2}}}}}, nil)
	if errs != nil || got[0].Message != "annpft2s" || s.Prepares() || s.Renders() || s.Readers != nil || s.Warnings != nil {
		t.Errorf("got %+v, %v from %+v", got, errs, s)
	}
	_, errs = Load(standard(), tree("a.star", "def triage_render(walk): return walk.thread"), "a.star", "a.star", "triage_render")
	wantErrors(t, errs, "defines no hook")
}

func TestWhatLooksLikeALaterHookGetsAWarning(t *testing.T) {
	for text, want := range map[string]string{
		"def triage_prepare(a, b): pass":  "a.star:1:1: warning: triage_prepare is called with one argument",
		"def triage_prepar(dump): pass":   "did you mean triage_prepare?",
		"triage_render = 1":               "triage_render is called with one argument",
		"triage_reader = []":              "did you mean triage_readers?",
		"def triage_readers(lines): pass": "triage_readers holds a function",
	} {
		wantErrors(t, mustLoad(t, text+"\ndef triage(walk): pass").Warnings, want)
	}
	_, errs := loadText(`triage_readers = [reader(start = "a", read = lambda lines: None), "b"]`)
	wantErrors(t, errs, "holds a string")
}

func TestPrepare(t *testing.T) {
	const top = "W = walk(frames = ['a.b'])\ndef triage_prepare(dump):\n    return "
	d := sampleDump()
	for body, want := range map[string]string{"None": "", "dump.walks": "returned a record_list", "1 // 0": "in triage_prepare at r/a.star:3:14\n    on x.log"} {
		got, err := mustLoad(t, top+body).Prepare(t.Context(), d, nil)
		if got != d || (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %p, %v", body, got, err)
		}
	}
	s := mustLoad(t, top+"replace(dump, walks = [W])")
	first, _ := s.Prepare(t.Context(), d, nil)
	first.Walks[0].Frames[0].InApp = true
	second, err := s.Prepare(t.Context(), d, nil)
	if err != nil || second.Source != d.Source || second.Walks[0].Frames[0].InApp || len(d.Walks) != len(sampleDump().Walks) {
		t.Errorf("got %+v, %v", second, err)
	}
}

func TestReaders(t *testing.T) {
	for result, want := range map[string]int{"None": 0, "dump()": 1, "[dump(), None, dump()]": 2, "walk()": -1, "lines[9]": -1} {
		s := mustLoad(t, "triage_readers = [reader(start = 'a', read = lambda lines: "+result+")]")
		dumps, err := s.Readers[0].Read(t.Context(), []string{"a"}, nil)
		if (err != nil) != (want < 0) || len(dumps) != max(want, 0) || want > 0 && dumps[0].Format != native.FormatScript {
			t.Errorf("%s: got %v, %v", result, dumps, err)
		}
	}
}

func TestRender(t *testing.T) {
	s := mustLoad(t, "def triage_render(batch):\n    if batch.groups:\n        return ','.join([g.example.source for g in batch.groups])")
	if text, err := s.Render(t.Context(), &outcome.Batch{Groups: []outcome.Group{{Example: sampleDump()}, {}}}, nil); text != "x.log," {
		t.Errorf("got %q, %v", text, err)
	}
	_, err := s.Render(t.Context(), &outcome.Batch{}, nil)
	wantErrors(t, []error{err}, "triage_render returned a NoneType")
}

func TestLibrariesAndDataFiles(t *testing.T) {
	root := t.TempDir()
	for name, text := range map[string]string{
		"lib/sub/a.star": "load('../b.star', 'B')\nA = B + read_file('data.txt')\ndef late(): return read_file('data.txt')",
		"lib/b.star":     "B = 'b'", "lib/sub/data.txt": "\ufeff1\r\n2", "lib/wide.txt": "\xff\xfe1\x00\r\x00\n\x00", "secret.txt": "s",
	} {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil || os.WriteFile(path, []byte(text), 0o600) != nil {
			t.Fatal(err)
		}
	}
	host := standard()
	host.Libraries = map[string]string{"common": filepath.Join(root, "lib")}
	for text, want := range map[string]string{
		`load("@common//sub/a.star", "A"); X = A`:               `"b1\n2"`,
		`load("@common//sub:a.star", "A"); X = A`:               `"b1\n2"`,
		`load("b.star", "B"); X = B`:                            `"own"`,
		`X = read_file("@common//wide.txt")`:                    `"1\n"`,
		`load("@comon//b.star", "B")`:                           "did you mean common?",
		`load("@common//c.star", "B")`:                          "there is no file " + filepath.ToSlash(root) + "/lib/c.star",
		`X = read_file("@common//../secret.txt")`:               "outside the script's folder tree",
		`X = read_file("../secret.txt")`:                        "outside the script's folder tree",
		`X = read_file("` + filepath.ToSlash(root) + `/b.txt")`: "outside the script's folder tree",
	} {
		l := newLoader(t.Context(), newEnv(host), nil)
		globals := l.loadMain(source{tree: tree("a.star", text, "b.star", "B = 'own'"), name: "a.star", display: "a.star"})
		if got, ok := globals["X"].(starlark.String); !ok {
			wantErrors(t, l.errs, want)
		} else if got.String() != want || l.digest() == "" {
			t.Errorf("%s: got %s", text, got)
		}
	}
	s, errs := Load(host, tree("a.star", "load('@common//sub/a.star', 'late')\ndef triage(walk): late()"), "a.star", "a.star")
	wantErrors(t, errs)
	_, errs = s.Run(t.Context(), oneWalk(), nil)
	wantErrors(t, errs, "only while a file loads")
}
