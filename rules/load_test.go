package rules

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/triage/triage/builtins"
	"github.com/triage/triage/native"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func golden(t *testing.T, path, got string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want := strings.SplitAfter(string(readFile(t, path)), "\n")
	for i, line := range strings.SplitAfter(got, "\n") {
		if i >= len(want) || line != want[i] {
			t.Fatalf("%s:%d differs; got\n%s", path, i+1, line)
		}
	}
}

func readFile(t testing.TB, path string) []byte {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func ruleFile(rules ...string) Source {
	return Source{Name: "r.yaml", Text: []byte("version: 1\nrules:\n" + strings.Join(rules, ""))}
}

func rule(id, when string, more ...string) string {
	return fmt.Sprintf("  - id: %s\n    severity: error\n    when: |\n      %s\n", id, when) + strings.Join(append([]string{""}, more...), "    ")
}

// In conditions.txt each condition, after "> ", is followed by its errors or warnings.
func TestNoMistakeInAConditionIsSilent(t *testing.T) {
	const path = "testdata/conditions.txt"
	lib := builtins.Standard().WithParams(map[string]string{"stage": "prod"})
	var got strings.Builder
	for line := range strings.Lines(string(readFile(t, path))) {
		condition, ok := strings.CutPrefix(strings.TrimSpace(line), "> ")
		if !ok {
			continue
		}
		set, problems := Load(lib, Inline("r", condition))
		problems = append(problems, set.Check()...)
		if len(problems) == 0 {
			t.Errorf("%s passes in silence", condition)
		}
		got.WriteString(line)
		for _, p := range problems {
			got.WriteString("    " + strings.TrimPrefix(p.Error(), "-e:1:") + "\n")
		}
	}
	golden(t, path, got.String())
}

func TestEveryMistakeInAFileIsReportedAtItsPlace(t *testing.T) {
	text := string(readFile(t, "testdata/mistakes.yaml"))
	for _, variant := range []string{text, "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n")} {
		set, problems := Load(builtins.Standard(), Source{Name: "mistakes.yaml", Text: []byte(variant)})
		var got strings.Builder
		for _, p := range problems {
			got.WriteString(p.Error() + "\n")
		}
		golden(t, "testdata/mistakes.golden", got.String())
		if all := set.Rules(); len(all) != 1 || all[0].FixedIn != "0.60" || all[0].Issue != "17" ||
			string(all[0].Tests[0].JSON) != `{"version":"0.60","vm_state":"0x00040000","walks":[{"frames":[{"function":"a"}]}]}` {
			t.Errorf("the rules that loaded: %+v", all)
		}
	}
}

func TestFilesThatAreRefusedWhole(t *testing.T) {
	laughs := "a0: &a0 [x, x, x, x, x, x, x, x]\n"
	for i := range 12 {
		laughs += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 8))
	}
	start := "version: 1\nrules:\n  - id: a\n"
	for text, want := range map[string]string{
		"":                              `1:1: a rule file starts with "version: 1"`,
		"- id: a":                       `1:1: a rule file starts with`,
		"id: a\nwhen: true":             `1:1: id belongs to a rule`,
		"rules: []":                     `put "version: 1"`,
		"version: 2\nrules: []":         `1:10: this triage reads "version: 1", not "2"`,
		"version: 1":                    `the file has no rules`,
		"version: 1\nrules: {id: a}":    `rules must be a list`,
		"version: 1\n---\nrules: []":    `one YAML document`,
		"version: 1\nrules:\n\t- id: a": `3:1: not valid YAML: found character that cannot start any token; indent with spaces`,
		start + "    when: !any(frames, .hidden)": `write "when: |"`,
		start + `    when: "a" in dump.files`:     `write "when: |"`,
		start + `    when: a ? b : c`:             `write "when: |"`,
		start + "    message: {{ thread }} died":  `put the message in quotes`,
		start + "   when: true":                   `indented like`,
		"a: &a [*a]":                              `an alias refers to itself`,
		laughs:                                    `more than 1000000 values`,
		"a: " + strings.Repeat("[", 100000):       `nest more than 64 deep`,
		"a: [" + strings.Repeat("a,", 2_000_000):  `more than 1000000 values`,
		strings.Repeat("#", 9<<20):                `larger than 8 MiB`,
		"a: \xff":                                 `not valid YAML`,
	} {
		_, problems := Load(builtins.Standard(), Source{Name: "f", Text: []byte(text)})
		if len(problems) != 1 || !strings.Contains(problems[0].Error(), want) {
			t.Errorf("%.60q: got %v, want %s", text, problems, want)
		}
	}
}

func TestOversizedConditionsAreRefused(t *testing.T) {
	doubling := "let a0 = top.line;"
	for i := range 60 {
		doubling += fmt.Sprintf("let a%d = a%d + a%[2]d;", i+1, i)
	}
	for _, condition := range []string{
		doubling + "a60 > 0",
		strings.Repeat("!", 200) + "failing",
		strings.Repeat("(", 20000),
		strings.Repeat("failing && ", 20000) + "failing",
	} {
		if _, problems := Load(builtins.Standard(), Inline("r", condition)); len(problems) != 1 || !strings.Contains(problems[0].Message, "split it") {
			t.Errorf("%.40s: %.200v", condition, problems)
		}
	}
}

func TestCheck(t *testing.T) {
	set, _ := bothWays(t, builtins.Standard(), ruleFile(
		rule("a", `failing && thread == "x"`, "message: '{thread} died'\n"),
		rule("b", `"x" == thread and failing`),
		rule("c", `failing && thread == "x"`, "scope: dump\n"),
		rule("d", `result == STACK_CORRUPT && any(frames, .type == FINALLY)`),
		rule("e", `len(frames) > 1 && frames[1].function == "x"`, "message: '{{ frames[0].line }}'\n"),
		rule("f", `let f = find(frames, .function == "x"); f != nil && f.line > 0`),
	))
	var got []string
	for _, p := range set.Check() {
		got = append(got, p.Error())
	}
	want := "r.yaml:7:15: warning: a: single braces are printed as they are; write {{ thread }}\n" +
		"r.yaml:11:7: warning: b: the condition is the same as that of a at r.yaml:3; keep one, or tell them apart"
	if strings.Join(got, "\n") != want {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
	for _, r := range set.Rules() {
		if r.UsesFinally != (r.ID == "d") {
			t.Errorf("%s: UsesFinally is %v", r.ID, r.UsesFinally)
		}
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(readFile(f, "testdata/mistakes.yaml"))
	f.Add(ruleFile(rule("a", "failing", "message: '{{ top }} {{ {a: 1}.a }}'\n", "tests: [{match: {<<: {failing: true}}}]\n")).Text)
	lib := builtins.Standard()
	f.Fuzz(func(t *testing.T, text []byte) {
		set, problems := Load(lib, Source{Name: "f", Text: text})
		for _, p := range append(problems, set.Check()...) {
			if p.File != "f" || p.Message == "" {
				t.Errorf("%+v", p)
			}
		}
		set.Match(sampleDump(), nil)
		set.Match(&native.Dump{}, nil)
	})
}
