package rules

import (
	"iter"
	"maps"
	"slices"

	"go.yaml.in/yaml/v4"

	"github.com/triage/triage/rules/internal/yamldoc"
)

// A Setting is a key's value in a project file.
type Setting struct {
	doc  *yamldoc.Doc
	node *yaml.Node
}

// ReadSettings reads a project file as rule files are read, with the same limits
// and messages. It hands each value to the function for its key, and returns every mistake.
func ReadSettings(source Source, keys map[string]func(Setting)) []Problem {
	doc := yamldoc.Parse(source.Text)
	switch {
	case doc.Root == nil:
	case doc.Root.Kind != yaml.MappingNode:
		doc.Fail(doc.Root, `a project file is a mapping that starts with "version: 1"`)
	default:
		pairs, _ := doc.Versioned()
		for _, p := range pairs {
			if read := keys[p.Key.Value]; read != nil {
				read(Setting{doc, yamldoc.Resolve(p.Value)})
			} else {
				doc.FailUnknownKey(p.Key, "a project file", append(slices.Sorted(maps.Keys(keys)), "version"))
			}
		}
	}
	return problemsOf(source.Name, doc)
}

// Fail records a mistake at the value.
func (s Setting) Fail(format string, args ...any) { s.doc.Fail(s.node, format, args...) }

// Text returns a single value as it was written, or "" if there is none.
func (s Setting) Text() string {
	switch n := s.node; {
	case n.Kind != yaml.ScalarNode:
		s.Fail("write one value here, not %s", yamldoc.Describe(n))
	case n.Value == "" && yamldoc.HasTag(n):
		s.Fail("YAML reads a leading ! as a tag and drops it; put the text in quotes")
	case !yamldoc.IsNull(n):
		return n.Value
	}
	return ""
}

// Texts returns the items of a list, or one item alone. An empty item is a mistake.
func (s Setting) Texts() []string {
	items := []*yaml.Node{s.node}
	if s.node.Kind == yaml.SequenceNode || yamldoc.IsNull(s.node) {
		items = s.node.Content
	}
	var texts []string
	for _, n := range items {
		item := Setting{s.doc, yamldoc.Resolve(n)}
		if item.node.Value == "" && !yamldoc.HasTag(item.node) {
			item.Fail("write a name, or a list of names as in [a, b]")
		} else if text := item.Text(); text != "" {
			texts = append(texts, text)
		}
	}
	return texts
}

// Entries yields the keys and values of a mapping. example shows one, for a value that is no mapping.
func (s Setting) Entries(example string) iter.Seq2[string, Setting] {
	return func(yield func(string, Setting) bool) {
		if s.node.Kind != yaml.MappingNode {
			if !yamldoc.IsNull(s.node) {
				s.Fail("write a mapping, as in %s", example)
			}
			return
		}
		for _, p := range s.doc.Pairs(s.node) {
			if !yield(p.Key.Value, Setting{s.doc, yamldoc.Resolve(p.Value)}) {
				return
			}
		}
	}
}
