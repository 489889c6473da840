package engine

import (
	"path/filepath"
	"regexp"
	"slices"

	"github.com/triage/triage/builtins"
	"github.com/triage/triage/engine/internal/judge"
	"github.com/triage/triage/engine/internal/script"
	"github.com/triage/triage/native/read"
	"github.com/triage/triage/rules"
)

// Checked is what [Check] found.
type Checked struct {
	// Rules and Scripts count those that loaded.
	Rules, Scripts int
	// Each error and warning starts "file:line:column:", as far as those are known.
	Errors, Warnings []error
}

// Check loads o's own rules, scripts and scripts' tests without running them. A
// project file among the paths is checked as one.
func Check(o Options) Checked {
	lib, err := builtins.Standard().With(o.Builtins...)
	if err != nil {
		return Checked{Errors: []error{err}}
	}
	host := o.settings().Host(lib)
	var c Checked
	paths := slices.DeleteFunc(slices.Clone(o.Rules), func(path string) bool {
		if filepath.Base(path) != projectFileName {
			return false
		}
		if _, err := LoadProject(path); err != nil {
			c.Errors = append(c.Errors, err)
		}
		return true
	})
	files, findErrs := findRuleFiles(paths)
	p, loadErrs := judge.LoadPack(host, files, inlineRules(o.Conditions))
	c.Rules, c.Scripts, c.Errors = len(p.Rules.Rules()), len(p.Scripts), slices.Concat(c.Errors, findErrs, loadErrs)
	for _, file := range files {
		if script.IsScript(file.Name) {
			c.Warnings = append(c.Warnings, script.Warnings(host, file.Name, file.Display, file.Text)...)
		}
		if script.IsTest(file.Name) {
			c.Errors = append(c.Errors, script.CheckTests(host, file.Tree, file.Name, file.Display)...)
		}
	}
	// A broken script is reported again through each test that loads it.
	seen := map[string]bool{}
	c.Errors = slices.DeleteFunc(c.Errors, func(err error) bool {
		isRepeat := seen[err.Error()]
		seen[err.Error()] = true
		return isRepeat
	})
	for _, warning := range p.Warnings {
		if !slices.Contains(c.Errors, warning) {
			c.Warnings = append(c.Warnings, warning)
		}
	}
	for _, warning := range p.Rules.Check() {
		c.Warnings = append(c.Warnings, warning)
	}
	c.Warnings = append(c.Warnings, slowPatterns(p)...)
	for _, rule := range p.Rules.Rules() {
		for _, test := range rule.Tests {
			if path := besideFile(rule.File, test.File); test.File != "" && !isGlob(test.File) && !exists(path) {
				c.Warnings = append(c.Warnings, rules.Problem{File: rule.File, Line: test.Line, Warning: true,
					Message: rule.ID + ": the test's file " + path + " does not exist; write its path relative to the rule file"})
			}
		}
	}
	return c
}

// slowPatterns returns a warning for each log rule and reader that would slow the reading.
func slowPatterns(p *judge.Pack) (warnings []error) {
	ask := func(o read.Options, file string, line int, name string) {
		reader, _ := read.New(o) // Patterns cannot make it fail.
		for _, advice := range reader.Warnings() {
			warnings = append(warnings, rules.Problem{File: file, Line: line, Column: 1, Warning: true, Message: name + ": " + advice})
		}
	}
	for _, rule := range p.Rules.Rules() {
		if rule.Log != "" {
			ask(read.Options{LogLines: []*regexp.Regexp{logPattern(rule)}}, rule.File, rule.Line, rule.ID)
		}
	}
	for _, s := range p.Scripts {
		for _, reader := range s.Readers {
			ask(read.Options{LineFormats: []read.LineFormat{{Start: reader.Start}}}, reader.Place.Filename(), int(reader.Place.Line), "reader")
		}
	}
	return warnings
}
