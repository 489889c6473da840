package rules

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/triage/triage/rules/internal/fixture"
	"github.com/triage/triage/rules/internal/yamldoc"
)

const testShape = `a test is "- match: {frames: [{function: Cart.close}]}" or "- no_match: ..."`

func (l *loader) tests(list *yaml.Node) []Test {
	if list.Kind != yaml.SequenceNode {
		if !yamldoc.IsNull(list) {
			l.file.Fail(list, "tests must be a list; %s", testShape)
		}
		return nil
	}
	tests := make([]Test, len(list.Content))
	for i, n := range list.Content {
		tests[i] = l.test(yamldoc.Resolve(n))
	}
	return tests
}

func (l *loader) test(n *yaml.Node) Test {
	doc, t := l.file, Test{Line: n.Line}
	if n.Kind != yaml.MappingNode {
		doc.Fail(n, "%s", testShape)
		return t
	}
	before, inputs := len(doc.Mistakes), 0
	for _, p := range doc.Pairs(n) {
		switch p.Key.Value {
		case "match", "no_match":
			inputs++
			if inputs > 1 {
				doc.Fail(p.Key, "a test has match or no_match, not both; start the second with \"- \"")
			}
			t.Match = p.Key.Value == "match"
			l.input(&t, p)
		case "name":
			t.Name = l.requiredText(p)
		case "message":
			t.Message = l.requiredText(p)
		case "thread":
			t.Thread = l.requiredText(p)
		case "symbols":
			t.Symbols = l.paths(p)
		default:
			doc.FailUnknownKey(p.Key, "a test", []string{"match", "no_match", "name", "message", "thread", "symbols"})
		}
	}
	switch {
	case len(doc.Mistakes) > before:
	case inputs == 0:
		doc.Fail(n, "the test has no input; %s", testShape)
	case t.Message != "" && !t.Match:
		doc.Fail(n, "a rule that does not match has no message; drop message, or write match")
	case t.Symbols != nil && t.File == "":
		doc.Fail(n, "symbols apply only to a file, as in match: {file: dumps/javacore.txt}")
	}
	return t
}

// input reads a path, {file: path}, a walk or a dump.
func (l *loader) input(t *Test, p yamldoc.Pair) {
	doc, n := l.file, yamldoc.Resolve(p.Value)
	if n.Kind == yaml.ScalarNode && !yamldoc.IsNull(n) {
		t.File = l.requiredText(p)
		return
	}
	if n.Kind != yaml.MappingNode {
		doc.Fail(p.Key, "%s takes a walk, a dump or a file's path, not %s; %s", p.Key.Value, yamldoc.Describe(n), testShape)
		return
	}
	pairs := doc.Pairs(n)
	if !slices.ContainsFunc(pairs, func(p yamldoc.Pair) bool { return p.Key.Value == "file" }) {
		t.JSON = fixture.JSON(doc.Doc, pairs)
		return
	}
	for _, p := range pairs {
		switch p.Key.Value {
		case "file":
			t.File = l.requiredText(p)
		case "symbols":
			t.Symbols = l.paths(p)
		default:
			doc.Fail(p.Key, "an input with a file has no %.60q; a frame's source file goes in frames: [{file: Cart.java}]", strings.TrimSpace(p.Key.Value))
		}
	}
}

// paths reads one path or a list of them.
func (l *loader) paths(p yamldoc.Pair) []string {
	var paths []string
	for _, item := range itemsOf(p) {
		paths = append(paths, l.requiredText(item))
	}
	return paths
}
