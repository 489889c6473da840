package engine

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/triage/triage/builtins"
	"github.com/triage/triage/rules"
)

const (
	projectFileName    = ".triage.yaml"
	maxProjectFileSize = 1 << 20
)

// A Project is what a project file, .triage.yaml, sets. Its paths have been
// made usable from the current folder.
type Project struct {
	// Options has Rules, Disable, Severity, App, Skip and Symbols filled in.
	Options Options
	// Baseline is the baseline's path, if any.
	Baseline string
}

// FindProject returns the path of the project file in dir or the nearest folder
// above it, or "" if there is none. It does not look above a git checkout.
func FindProject(dir string) string {
	for {
		if path := filepath.Join(dir, projectFileName); exists(path) {
			return path
		}
		absolute, err := filepath.Abs(dir)
		if err != nil || absolute == filepath.Dir(absolute) || exists(filepath.Join(dir, ".git")) {
			return ""
		}
		dir = filepath.Join(dir, "..")
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// LoadProject reads a project file. Its error lists every mistake, one a line.
func LoadProject(path string) (Project, error) {
	text, err := readFileAtMost(path, maxProjectFileSize)
	if err != nil {
		return Project{}, err
	}
	return parseProject(path, text)
}

func readFileAtMost(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, pathProblem(path, err)
	}
	defer file.Close()
	text, err := readAtMost(file, limit)
	if err != nil {
		return nil, pathProblem(path, err)
	}
	return text, nil
}

type projectParser struct {
	path string
	errs []error
}

func parseProject(path string, text []byte) (Project, error) {
	var document yaml.Node
	if err := yaml.Unmarshal(text, &document); err != nil {
		var load *yaml.LoadError
		if errors.As(err, &load) {
			return Project{}, rules.Problem{File: path, Line: load.Mark.Line, Column: load.Mark.Column, Message: "not valid YAML: " + load.Message}
		}
		return Project{}, rules.Problem{File: path, Message: err.Error()}
	}
	if len(document.Content) == 0 || document.Content[0].Kind != yaml.MappingNode {
		return Project{}, rules.Problem{File: path, Line: 1, Message: `a project file is a mapping that starts with "version: 1"`}
	}
	p := projectParser{path: path}
	var project Project
	seen := map[string]bool{}
	for pairs := document.Content[0].Content; len(pairs) >= 2; pairs = pairs[2:] {
		if seen[pairs[0].Value] {
			p.fail(pairs[0], "%q is given twice", pairs[0].Value)
		}
		seen[pairs[0].Value] = true
		p.setting(&project, pairs[0], pairs[1])
	}
	if !seen["version"] {
		p.fail(document.Content[0], `"version: 1" is missing`)
	}
	return project, errors.Join(p.errs...)
}

func (p *projectParser) setting(project *Project, key, value *yaml.Node) {
	switch o := &project.Options; key.Value {
	case "version":
		if value.Value != "1" {
			p.fail(value, "this release reads version 1 of the project file, not %q", value.Value)
		}
	case "app":
		o.App = p.texts(value)
	case "skip":
		o.Skip = p.texts(value)
	case "disable":
		o.Disable = p.texts(value)
	case "mask":
		o.Mask = p.texts(value)
	case "rules":
		o.Rules = p.paths(value)
	case "symbols":
		o.Symbols = p.paths(value)
	case "baseline":
		if paths := p.paths(value); len(paths) > 1 {
			p.fail(value, "there can be only one baseline")
		} else if len(paths) == 1 {
			project.Baseline = paths[0]
		}
	case "severity":
		o.Severity = p.severities(value)
	default:
		known := []string{"version", "app", "skip", "rules", "symbols", "baseline", "disable", "severity", "mask"}
		if near := builtins.Suggest(key.Value, known); near != "" {
			p.fail(key, "unknown key %q; did you mean %q?", key.Value, near)
		} else {
			p.fail(key, "unknown key %q; the keys are %s", key.Value, strings.Join(known, ", "))
		}
	}
}

func (p *projectParser) fail(at *yaml.Node, format string, args ...any) {
	p.errs = append(p.errs, rules.Problem{File: p.path, Line: at.Line, Column: at.Column, Message: fmt.Sprintf(format, args...)})
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.Tag == "!!null" }

// texts takes a list, or one item alone.
func (p *projectParser) texts(node *yaml.Node) []string {
	if isNull(node) {
		return nil
	}
	items := []*yaml.Node{node}
	if node.Kind == yaml.SequenceNode {
		items = node.Content
	}
	var texts []string
	for _, item := range items {
		if item.Kind != yaml.ScalarNode || item.Value == "" {
			p.fail(item, "write a name, or a list of names as in [a, b]")
			continue
		}
		texts = append(texts, item.Value)
	}
	return texts
}

func (p *projectParser) paths(node *yaml.Node) []string {
	paths := p.texts(node)
	for i, path := range paths {
		if !filepath.IsAbs(path) {
			paths[i] = filepath.Join(filepath.Dir(p.path), path)
		}
	}
	return paths
}

func (p *projectParser) severities(node *yaml.Node) map[string]rules.Severity {
	if node.Kind != yaml.MappingNode {
		if !isNull(node) {
			p.fail(node, "write a mapping from rule ids, as in {my-rule: warning}")
		}
		return nil
	}
	severities := map[string]rules.Severity{}
	for pairs := node.Content; len(pairs) >= 2; pairs = pairs[2:] {
		var severity rules.Severity
		if err := severity.UnmarshalText([]byte(pairs[1].Value)); err != nil {
			p.fail(pairs[1], "%v; to turn a rule off, list it under disable", err)
		}
		severities[pairs[0].Value] = severity
	}
	return severities
}
