package reference

import (
	"flag"
	"os"
	"strings"
	"testing"

	"go.starlark.net/lib/json"
	"go.starlark.net/lib/math"
	"go.starlark.net/lib/time"
	"go.starlark.net/starlarkstruct"

	"github.com/triage/triage/builtins"
)

var update = flag.Bool("update", false, "rewrite docs/reference.md")

func TestDocsAreCurrent(t *testing.T) {
	const path = "../../../docs/reference.md"
	want := Markdown(builtins.Standard())
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("docs/reference.md is stale (%v); run: go test ./engine/internal/reference -update", err)
	}
}

func TestEveryEntryIsDocumentedAndCanBeLookedUp(t *testing.T) {
	lib := builtins.Standard()
	for _, s := range sections(lib) {
		for _, e := range s.entries {
			text, err := Text(lib, e.qualified(e.name))
			if !strings.HasSuffix(e.doc, ".") || err != nil || !strings.Contains(text, e.usage) {
				t.Errorf("%s has the doc %q, and looking it up gives %q, %v", e.usage, e.doc, text, err)
			}
		}
	}
}

func TestLookup(t *testing.T) {
	for name, want := range map[string]string{
		"has_frame()":   "has_frame(frames: list of frame, pattern): bool\n    Whether any",
		"line":          "frame.line: int",
		"walk.top.line": "frame.line: int",
		"class_name":    "frame.class: text",
		"FINALLY":       "CLRDataDetailedFrameType.FINALLY: ordinal 15, code 15",
		"walk":          "walk(field = value, ...)",
		"assert":        "assert.eq(got, want, message)",
		"":              "# Functions of tests",
		"has_fram":      "did you mean has_frame?",
		"zzz":           "try walk, dump",
	} {
		got, err := Text(builtins.Standard(), name)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q gives\n%s\nwant %s", name, got, want)
		}
	}
}

func TestEveryMemberOfAModuleIsListed(t *testing.T) {
	for _, module := range []*starlarkstruct.Module{json.Module, math.Module, time.Module} {
		for name := range module.Members {
			if _, err := Text(builtins.Standard(), module.Name+"."+name); err != nil && name != "now" {
				t.Error(err)
			}
		}
	}
}
