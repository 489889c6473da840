package packs_test

import (
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/triage/triage/builtins"
	"github.com/triage/triage/rules"
	"github.com/triage/triage/rules/packs"
)

func sources(t *testing.T, pattern string) []rules.Source {
	t.Helper()
	names, _ := fs.Glob(packs.FS, pattern)
	var all []rules.Source
	for _, name := range names {
		text, err := fs.ReadFile(packs.FS, name)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, rules.Source{Name: name, Text: text})
	}
	return all
}

func load(t *testing.T) *rules.Set {
	t.Helper()
	set, problems := rules.Load(builtins.Standard(), sources(t, "*.yaml")...)
	problems = append(problems, set.Check()...)
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	return set
}

func TestRulesAdviseAndAreTestedBothWays(t *testing.T) {
	for _, file := range sources(t, "*.yaml") {
		if text := string(file.Text); strings.Count(text, "\n    advice: ") != strings.Count(text, "\n  - id: ") {
			t.Errorf("a rule in %s has no advice", file.Name)
		}
	}
	for _, rule := range load(t).Rules() {
		if rule.Issue != "" {
			t.Errorf("%s must not have an issue", rule.ID)
		}
		for _, match := range []bool{true, false} {
			if !slices.ContainsFunc(rule.Tests, func(test rules.Test) bool { return test.Match == match }) {
				t.Errorf("%s has no test with match = %t", rule.ID, match)
			}
		}
	}
}

func TestDocsListEveryRule(t *testing.T) {
	var ids, listed []string
	for _, rule := range load(t).Rules() {
		ids = append(ids, rule.ID)
	}
	for _, script := range sources(t, "*.star") {
		for _, call := range regexp.MustCompile(`finding\(\s*"([^"]+)"`).FindAllSubmatch(script.Text, -1) {
			ids = append(ids, string(call[1]))
		}
	}
	page, err := os.ReadFile("../../docs/bundled-rules.md")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(page)) {
		if row, ok := strings.CutPrefix(line, "| `"); ok {
			listed = append(listed, row[:strings.IndexByte(row, '`')])
		}
	}
	slices.Sort(ids)
	slices.Sort(listed)
	ids = slices.Compact(ids)
	if !slices.Equal(ids, listed) {
		t.Errorf("the packs have\n%v\nand the docs\n%v", ids, listed)
	}
}
