package engine

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"

	"github.com/triage/triage/rules"
)

const (
	projectFileName    = ".triage.yaml"
	maxProjectFileSize = 1 << 20
)

// A Project is what a project file, .triage.yaml, sets. Its paths have been
// made usable from the current folder.
type Project struct {
	// Options has the members filled in that the file has keys for.
	Options Options
	// Baseline is the baseline's path, if any.
	Baseline string
	// History is the history's.
	History string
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

func parseProject(path string, text []byte) (Project, error) {
	var project Project
	o, dir := &project.Options, filepath.Dir(path)
	problems := rules.ReadSettings(rules.Source{Name: path, Text: text}, map[string]func(rules.Setting){
		"app":      func(s rules.Setting) { o.App = s.Texts() },
		"skip":     func(s rules.Setting) { o.Skip = s.Texts() },
		"disable":  func(s rules.Setting) { o.Disable = s.Texts() },
		"mask":     func(s rules.Setting) { o.Mask = s.Texts() },
		"exclude":  func(s rules.Setting) { o.Exclude = s.Texts() },
		"encoding": func(s rules.Setting) { o.Encoding = s.Text() },
		"params":   func(s rules.Setting) { o.Params = textsByName(s, "{stage: prod}", rules.Setting.Text) },
		"libraries": func(s rules.Setting) {
			o.Libraries = textsByName(s, "{common: platform/lib}", func(s rules.Setting) string { return cmp.Or(pathSetting(dir, s), dir) })
		},
		"rules":    func(s rules.Setting) { o.Rules = pathsSetting(dir, s) },
		"symbols":  func(s rules.Setting) { o.Symbols = pathsSetting(dir, s) },
		"owners":   func(s rules.Setting) { o.Owners = pathSetting(dir, s) },
		"baseline": func(s rules.Setting) { project.Baseline = pathSetting(dir, s) },
		"history":  func(s rules.Setting) { project.History = pathSetting(dir, s) },
		"severity": func(s rules.Setting) { o.Severity = severitySetting(s) },
	})
	var errs []error
	for _, problem := range problems {
		errs = append(errs, problem)
	}
	return project, errors.Join(errs...)
}

// pathsSetting takes relative paths from dir, the project file's folder.
func pathsSetting(dir string, s rules.Setting) []string {
	paths := s.Texts()
	for i, path := range paths {
		if !filepath.IsAbs(path) {
			paths[i] = filepath.Join(dir, path)
		}
	}
	return paths
}

func pathSetting(dir string, s rules.Setting) string {
	paths := pathsSetting(dir, s)
	if len(paths) == 0 {
		return ""
	}
	if len(paths) > 1 {
		s.Fail("there can be only one path here")
	}
	return paths[0]
}

func textsByName(s rules.Setting, example string, read func(rules.Setting) string) map[string]string {
	texts := map[string]string{}
	for name, value := range s.Entries(example) {
		texts[name] = read(value)
	}
	return texts
}

func severitySetting(s rules.Setting) map[string]rules.Severity {
	severities := map[string]rules.Severity{}
	for id, value := range s.Entries("{my-rule: warning}") {
		var severity rules.Severity
		if err := severity.UnmarshalText([]byte(value.Text())); err != nil {
			value.Fail("%v; to turn a rule off, list it under disable", err)
		}
		severities[id] = severity
	}
	return severities
}
