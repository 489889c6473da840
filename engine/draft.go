package engine

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/triage/triage/engine/internal/draft"
	"github.com/triage/triage/engine/internal/signature"
	"github.com/triage/triage/native"
	"github.com/triage/triage/rules"
)

// DraftOptions says what to draft. Each member may be empty.
type DraftOptions struct {
	// ID is the rule's id, and Issue what it is known as.
	ID, Issue string
	// Thread picks the walk. The default is the failing one, or else one that is deadlocked or corrupt.
	Thread string
}

// A Draft is a rule file with one known-issue rule.
type Draft struct {
	ID   string
	Text []byte
	// Thin says that the failure gave too little to tell it from all unrelated ones.
	Thin bool
}

// Draft writes a known-issue rule for the failure in a dump from [Engine.Read].
// The rule matches that dump, and its tests pass.
func (e *Engine) Draft(d *native.Dump, o DraftOptions) (*Draft, error) {
	fail := func(format string, args ...any) (*Draft, error) {
		return nil, Problem{d.Source, d.Line, fmt.Sprintf(format, args...)}
	}
	index := pickWalk(d, o.Thread)
	if index < 0 {
		return fail("no thread is named %q; \"triage show\" lists them", o.Thread)
	}
	w := &d.Walks[index]
	if o.Thread == "" && !signature.IsFailure(w) {
		index = slices.IndexFunc(d.Walks, func(w native.Walk) bool { return signature.IsFailure(&w) })
		if index < 0 && len(d.Walks) > 1 {
			return fail("no thread is failing, deadlocked or corrupt; name the one that you mean with --thread")
		}
		index = max(index, 0)
		w = &d.Walks[index]
	}
	masked := e.Mask(d)
	failure := draft.Failure{Dump: masked, Walk: &masked.Walks[index], Signer: &e.signer}
	if o.ID == "" {
		o.ID = draft.ID(failure)
	}
	text, err := draft.Rule(failure, o.ID, o.Issue)
	if err != nil {
		return fail("%v", err)
	}
	set, problems := rules.Load(e.host.Lib, rules.Source{Name: "draft", Text: text})
	if len(problems) > 0 {
		return fail("cannot draft a rule: %s", problems[0].Message)
	}
	rule := set.Rules()[0]
	t := tester{Engine: e, signer: e.signer, report: &TestReport{}}
	t.rule(context.Background(), rule)
	if t.report.Count(TestPassed) < len(rule.Tests) || !slices.ContainsFunc(rule.Match(d), func(h rules.Hit) bool { return h.Walk == index && h.Err == nil }) {
		return fail("cannot draft a rule that fits this failure; \"triage explain\" shows the frames that identify it")
	}
	return &Draft{ID: o.ID, Text: text, Thin: w.Fingerprint == ""}, nil
}

// Save writes the draft among the rules of the project that dir is in, or starts
// a project in dir. It returns the paths written, the draft's last.
func (d *Draft) Save(dir string) ([]string, error) {
	folder, files := filepath.Join(dir, starterFolder), newProject(dir)
	if path := FindProject(dir); path != "" {
		project, err := LoadProject(path)
		if err != nil {
			return nil, err
		}
		isFolder := func(path string) bool {
			info, err := os.Stat(path)
			return err == nil && info.IsDir()
		}
		dir, files = filepath.Dir(path), nil
		if i := slices.IndexFunc(project.Options.Rules, isFolder); i >= 0 {
			folder = project.Options.Rules[i]
		}
	}
	name := strings.NewReplacer("/", "-", ":", "-").Replace(strings.TrimLeft(d.ID, ".")) + ".yaml"
	text := append(schemaLine(dir, folder, files != nil), d.Text...)
	return createAll(append(files, newFile{filepath.Join(folder, name), text}), "if this is another bug, give it another --id")
}
