package rules

import (
	"regexp"
	"strings"
	"testing"

	"github.com/triage/triage/builtins"
)

func TestTheManualsExamples(t *testing.T) {
	manual, lib := string(readFile(t, "../docs/rules.md")), builtins.Standard()
	_, example, _ := strings.Cut(manual, "```yaml\n")
	example, _, _ = strings.Cut(example, "```")
	bothWays(t, lib, Source{Name: "rules.md", Text: []byte(example)})

	_, table, _ := strings.Cut(manual, "| To match | Write |\n|---|---|\n")
	table, _, _ = strings.Cut(table, "\n\n")
	conditions := regexp.MustCompile("(?m)\\| (?:`` (.*) ``|`([^`]*)`) \\|$").FindAllStringSubmatch(table, -1)
	if len(conditions) != strings.Count(table, "\n")+1 {
		t.Fatalf("found %d conditions in\n%s", len(conditions), table)
	}
	for _, c := range conditions {
		if set, _ := bothWays(t, lib, Inline("r", c[1]+c[2])); set.Check() != nil {
			t.Error(set.Check())
		}
	}
}
