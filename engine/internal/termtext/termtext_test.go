package termtext

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

var cleanCases = map[string]string{
	"pool-1-thread-2":      "pool-1-thread-2",
	`C:\work\a.log`:        `C:\work\a.log`,
	"OMR::Optimizer::run":  "OMR::Optimizer::run",
	"ワーカー é":               "ワーカー é",
	"a\r\nb\tc":            `a\r\nb\tc`,
	"\x1b[2J\x00\x7f":      `\x1b[2J\x00\x7f`,
	"\u009b31m\xff":        `\u009b31m\xff`,
	"a\u202eb\u2028":       `a\u202eb\u2028`,
	"::error::x":           `:\:error::x`,
	" \u00a0::stop::x":     " \u00a0" + `:\:stop::x`,
	"x ###[error]y":        `x ###\[error]y`,
	"##vso[task.complete]": `##vso\[task.complete]`,
	"## a[1] #b[2]":        "## a[1] #b[2]",
}

func TestClean(t *testing.T) {
	for in, want := range cleanCases {
		if got := Clean(in); got != want {
			t.Errorf("Clean(%q) = %q, want %q", in, got, want)
		}
	}
}

func FuzzClean(f *testing.F) {
	for in := range cleanCases {
		f.Add(in)
	}
	command := regexp.MustCompile(`^\s*::|##[a-zA-Z]*\[`)
	f.Fuzz(func(t *testing.T, in string) {
		got := Clean(in)
		if Clean(got) != got {
			t.Errorf("cleaning %q again gives %q", got, Clean(got))
		}
		for _, line := range append(Wrap(got, 8), got) {
			if !utf8.ValidString(line) || strings.ContainsFunc(line, unicode.IsControl) || command.MatchString(line) {
				t.Errorf("%q gives the unsafe line %q", in, line)
			}
		}
	})
}

func TestLines(t *testing.T) {
	if got, want := Lines("a\r\n\tb\n::c\n\n"), []string{"a", "    b", `:\:c`}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestPaint(t *testing.T) {
	if got := Palette(true).Paint(Red, "a\x1b"); got != "\x1b[31ma\\x1b\x1b[0m" {
		t.Errorf("with colour: %q", got)
	}
	if got := Palette(false).Paint(Red, "a"); got != "a" {
		t.Errorf("without colour: %q", got)
	}
}

func TestCut(t *testing.T) {
	if got := Cut("ééé", 3) + " " + Cut("éééé", 3); got != "ééé ééé..." {
		t.Errorf("got %q", got)
	}
}

func TestWrap(t *testing.T) {
	got := Wrap("  one two three ::error::x unbreakable-word", 12)
	if want := []string{"  one two", "  three", `  :\:error::x`, "  unbreakable-word"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestDefuseJSON(t *testing.T) {
	got := string(DefuseJSON([]byte("[\n\"é #1 ##[error] \u202e\u009b\"]")))
	if want := "[\n" + `"é #1 #\u0023[error] \u202e\u009b"]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
