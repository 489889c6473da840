// Package j9test holds what the tests of OpenJ9's text readers share.
package j9test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/text"
)

// Fixture returns a file in the package's testdata.
func Fixture(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// Read returns the dumps in input.
func Read(t testing.TB, input string, formats ...text.Format) []*native.Dump {
	t.Helper()
	dumps, errs := text.ReadAll([]byte(input), formats...)
	if len(errs) > 0 {
		t.Fatal(errs)
	}
	return dumps
}

// One returns the only dump in input.
func One(t testing.TB, input string, formats ...text.Format) *native.Dump {
	t.Helper()
	dumps := Read(t, input, formats...)
	if len(dumps) != 1 {
		t.Fatalf("got %d dumps, want 1, from:\n%s", len(dumps), input)
	}
	return dumps[0]
}

func encode(t testing.TB, d *native.Dump) string {
	t.Helper()
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(d); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// Has checks that the dump's JSON holds each of parts.
func Has(t testing.TB, d *native.Dump, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if got := encode(t, d); !strings.Contains(got, part) {
			t.Errorf("no %s in\n%s", part, got)
		}
	}
}

// Lacks checks that the dump's JSON holds none of parts.
func Lacks(t testing.TB, d *native.Dump, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if got := encode(t, d); strings.Contains(got, part) {
			t.Errorf("%s is in\n%s", part, got)
		}
	}
}

// Walks compares each walk with a line such as "main failing <- owner: (hidden) a.B.c:12/CLASS_INIT a.B.d@16".
func Walks(t testing.TB, d *native.Dump, want ...string) {
	t.Helper()
	var got []string
	for _, w := range d.Walks {
		line := w.Thread + when(w.Failing, " failing") + when(w.Virtual, " virtual") + when(w.Deadlocked, " deadlocked") +
			when(w.Result != native.ResultNone, " "+w.Result.String()) + when(w.BlockedBy != "", " <- "+w.BlockedBy) + ":"
		for _, f := range w.Frames {
			name := cmp.Or(f.Function, f.Module, f.Address.String()) +
				when(f.Line > 0, fmt.Sprint(":", f.Line)) + when(f.HasPC, fmt.Sprint("@", f.PC)) +
				when(f.Type != native.FrameUnrecognized, "/"+f.Type.String()) + when(f.Compiled, "/compiled") + when(f.Inlined, "/inlined")
			line += " " + when(f.Hidden, "(") + name + when(f.Hidden, ")")
		}
		got = append(got, line)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got walks\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func when(condition bool, s string) string {
	if condition {
		return s
	}
	return ""
}

// SameAsSaved checks that input gives the same walks in the forms that logs and reports give it.
func SameAsSaved(t *testing.T, input string, format text.Format) {
	want := One(t, input, format)
	for name, change := range map[string]func(line string) string{
		"prefix":      func(line string) string { return "[2025-03-01T09:30:00.250Z] LT  stderr " + line },
		"indent":      func(line string) string { return "    " + strings.ReplaceAll(line, "\t", "    ") },
		"no indent":   func(line string) string { return strings.TrimLeft(line, " \t") },
		"blank lines": func(line string) string { return line + "\n" },
	} {
		t.Run(name, func(t *testing.T) {
			var saved strings.Builder
			for line := range strings.Lines(input) {
				saved.WriteString(change(line))
			}
			got := One(t, saved.String(), format)
			if !reflect.DeepEqual(got.Walks, want.Walks) || got.Message != want.Message || got.Truncated != want.Truncated {
				t.Errorf("got\n%swant\n%s", encode(t, got), encode(t, want))
			}
		})
	}
}

// Fuzz checks that any input gives well-formed dumps. Its seeds are the package's fixtures.
func Fuzz(f *testing.F, format text.Format) {
	names, _ := filepath.Glob("testdata/*.txt")
	for _, name := range names {
		f.Add(Fixture(f, filepath.Base(name)))
	}
	f.Fuzz(func(t *testing.T, input string) {
		for _, d := range Read(t, input, format) {
			if len(d.Walks) == 0 || d.Event == "" || slices.ContainsFunc(d.Walks, func(w native.Walk) bool { return w.ResultSource == "" }) {
				t.Errorf("ill-formed: %s", encode(t, d))
			}
			Lacks(t, d, `"pid":-`, `"line":-`)
		}
	})
}
