package rules

import (
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/triage/triage/builtins"
	"github.com/triage/triage/rules/internal/yamldoc"
)

// fixes reads a version or a list of them, in the form that [builtins.HasFix] takes.
func (l *loader) fixes(p yamldoc.Pair, hint string) string {
	items := []*yaml.Node{p.Value}
	if list := yamldoc.Resolve(p.Value); list.Kind == yaml.SequenceNode {
		items = list.Content
	}
	if len(items) == 0 {
		l.file.Fail(p.Key, "%s is empty", p.Key.Value)
	}
	var versions []string
	for _, item := range items {
		version := l.requiredText(yamldoc.Pair{Key: p.Key, Value: item})
		if _, ok := builtins.CompareVersions(version, version); !ok && version != "" {
			l.file.Fail(item, "%.60q is no version; write %s", version, hint)
		}
		versions = append(versions, version)
	}
	return strings.Join(versions, ", ")
}
