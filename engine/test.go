package engine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/triage/triage/builtins"
	"github.com/triage/triage/engine/internal/judge"
	"github.com/triage/triage/engine/internal/script"
	"github.com/triage/triage/engine/internal/signature"
	"github.com/triage/triage/native"
	"github.com/triage/triage/native/read"
	"github.com/triage/triage/rules"
)

// A TestReport is the outcome of [Engine.Test].
type TestReport struct {
	Results []TestResult
}

// A TestOutcome says how a test ended.
type TestOutcome uint8

// The outcomes.
const (
	TestPassed TestOutcome = iota
	TestFailed
	// TestBroken is a test that could not be run, as when its input is missing.
	TestBroken
	// TestMissing stands for a rule or script that has no test.
	TestMissing
)

// A TestResult is one test of a rule, or one test function of a script.
type TestResult struct {
	// Subject is a rule's id, or a script's file name.
	Subject, Name string
	File          string
	Line          int
	Outcome       TestOutcome
	// Detail says what differed. Its first line is a summary.
	Detail string
}

// Count returns how many results have an outcome.
func (r *TestReport) Count(outcome TestOutcome) int {
	count := 0
	for _, result := range r.Results {
		if result.Outcome == outcome {
			count++
		}
	}
	return count
}

// Test runs the tests inside the rule files and in *_test.star. Inputs are
// signed as in a run, so rules see in_app and signature. The error is ctx's.
func (e *Engine) Test(ctx context.Context) (*TestReport, error) {
	report := &TestReport{}
	for _, p := range e.packs {
		t := tester{Engine: e, pack: p, signer: e.signer, report: report}
		if p.Bundled {
			// The bundled tests know nothing of the user's packages.
			t.signer = signature.Signer{}
		}
		for _, rule := range p.Rules.Rules() {
			t.rule(ctx, rule)
		}
		t.scripts(ctx)
	}
	return report, ctx.Err()
}

type tester struct {
	*Engine
	pack   *judge.Pack
	signer signature.Signer
	report *TestReport
}

func (t *tester) add(result TestResult) { t.report.Results = append(t.report.Results, result) }

func (t *tester) rule(ctx context.Context, rule *rules.Rule) {
	if len(rule.Tests) == 0 {
		t.add(TestResult{Subject: rule.ID, Name: "has tests", File: rule.File, Line: rule.Line, Outcome: TestMissing,
			Detail: `the rule has no tests; add "tests:" with a "- match:" and a "- no_match:"`})
	}
	for i, test := range rule.Tests {
		result := TestResult{Subject: rule.ID, Name: test.Name, File: rule.File, Line: test.Line}
		if result.Name == "" {
			result.Name = fmt.Sprintf("test %d (%s)", i+1, map[bool]string{true: "match", false: "no_match"}[test.Match])
		}
		if dumps, err := t.input(ctx, rule, test); err != nil {
			result.Outcome, result.Detail = TestBroken, err.Error()
		} else if difference := checkRuleTest(rule, test, dumps); difference != "" {
			result.Outcome, result.Detail = TestFailed, difference
		}
		t.add(result)
	}
}

func (t *tester) input(ctx context.Context, rule *rules.Rule, test rules.Test) ([]*native.Dump, error) {
	if test.File != "" {
		dumps, err := t.read(ctx, t.pack, rule.File, test.File, test.Symbols)
		if rule.Log != "" && errors.Is(err, errNoDump) {
			// Only a line that matches would have been one.
			return nil, nil
		}
		return dumps, err
	}
	d, err := read.DecodeJSON(test.JSON)
	if err != nil {
		return nil, fmt.Errorf("the test's input cannot be read: %w", err)
	}
	if rule.Log != "" && d.Format == native.FormatJSONL {
		d.Format = native.FormatLogLine
	}
	t.signer.Sign(d)
	return []*native.Dump{d}, nil
}

// besideFile resolves a path that was written, with slashes, in a file.
func besideFile(file, written string) string {
	if written = filepath.FromSlash(written); filepath.IsAbs(written) {
		return written
	}
	return filepath.Join(filepath.Dir(file), written)
}

func isGlob(path string) bool { return strings.ContainsAny(path, "*?[{") }

var errNoDump = errors.New("holds no dump")

// read returns the prepared and signed dumps at a path that a test in the file from wrote.
func (t *tester) read(ctx context.Context, hooks *judge.Pack, from, written string, symbols []string) ([]*native.Dump, error) {
	reading := Engine{
		signer: t.signer, packs: []*judge.Pack{hooks}, logRules: logRulesOf(hooks, nil),
		options: Options{Jobs: 1, Symbols: slices.Clone(t.options.Symbols), Print: t.options.Print},
	}
	for _, s := range symbols {
		reading.options.Symbols = append(reading.options.Symbols, besideFile(from, s))
	}
	target := besideFile(from, written)
	dumps, err := reading.readFile(ctx, target)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%w; write the path relative to %s", err, filepath.Base(from))
	case err == nil && len(dumps) == 0:
		// Otherwise a no_match would pass on any file at all.
		return nil, fmt.Errorf("%s %w", target, errNoDump)
	}
	return dumps, err
}

// checkRuleTest returns what differed, or "".
func checkRuleTest(rule *rules.Rule, test rules.Test, dumps []*native.Dump) string {
	var messages []string
	for _, d := range dumps {
		for _, hit := range rule.Match(d) {
			if test.Thread != "" && hit.Walk >= 0 && d.Walks[hit.Walk].Thread != test.Thread {
				continue
			}
			if hit.Err != nil {
				return "the rule failed to run: " + hit.Err.Error()
			}
			messages = append(messages, hit.Message)
		}
	}
	hasThread := slices.ContainsFunc(dumps, func(d *native.Dump) bool {
		return slices.ContainsFunc(d.Walks, func(w native.Walk) bool { return w.Thread == test.Thread })
	})
	switch matched := len(messages) > 0; {
	case test.Thread != "" && !hasThread:
		return fmt.Sprintf("the input has no thread named %q", test.Thread)
	case matched != test.Match:
	case matched && !slices.ContainsFunc(messages, func(m string) bool { return strings.Contains(m, test.Message) }):
		return fmt.Sprintf("the rule matched, but with another message\n  got:  %q\n  want: %q, or text that contains it", messages[0], test.Message)
	default:
		return ""
	}
	var search bestExplanation
	for _, d := range dumps {
		search.offer(d, rule.Explain(d, test.Thread))
	}
	summary := "expected no match, but the rule matched"
	if test.Match {
		summary = "expected a match, but the rule did not match"
	}
	if search.best == nil {
		return summary
	}
	if test.File != "" || len(search.dump.Walks) > 1 {
		summary += "\non " + describeWalk(search.dump, search.best.Walk) + ":"
	}
	return summary + "\n" + strings.Join(partLines(search.best.Parts, false), "\n")
}

func (t *tester) scripts(ctx context.Context) {
	var tests []judge.File
	for _, file := range t.pack.Files {
		if script.IsTest(file.Name) {
			tests = append(tests, file)
		}
	}
	for _, s := range t.pack.Scripts {
		// A script that was named alone brings the tests that lie beside it.
		own := s.File
		own.Name, own.Display = testNameOf(own.Name), testNameOf(own.Display)
		if !slices.ContainsFunc(tests, func(f judge.File) bool { return f.Display == own.Display }) && readRuleFile(&own) == nil {
			tests = append(tests, own)
		}
		if name := path.Base(s.File.Name); !slices.ContainsFunc(tests, func(f judge.File) bool { return strings.Contains(string(f.Text), name) }) {
			t.add(TestResult{Subject: name, Name: "has tests", File: s.File.Display, Line: 1, Outcome: TestMissing,
				Detail: "no test loads the script; write " + path.Base(own.Name)})
		}
	}
	for _, file := range tests {
		t.script(ctx, file)
	}
}

// withLoadedBy returns the pack with the scripts that a file of tests loads. Their
// readers apply to its inputs even if the tests were named alone.
func (t *tester) withLoadedBy(tests judge.File) *judge.Pack {
	var files []judge.File
	for _, i := range script.Imports(tests.Text) {
		file := tests.Sibling(i.Module)
		isKnown := slices.ContainsFunc(slices.Concat(t.pack.Files, files), func(f judge.File) bool { return absolutePath(f) == absolutePath(file) })
		if !isKnown && readRuleFile(&file) == nil && script.MayChangeInput(file.Text) {
			files = append(files, file)
		}
	}
	loaded, _ := judge.LoadPack(t.host, files, nil) // loading the tests reports these errors
	wider := *t.pack
	wider.Scripts = slices.Concat(wider.Scripts, loaded.Scripts)
	return &wider
}

func testNameOf(script string) string {
	ext := path.Ext(script)
	return strings.TrimSuffix(script, ext) + "_test" + ext
}

func (t *tester) script(ctx context.Context, file judge.File) {
	host := t.host
	if t.pack.Bundled {
		host = script.Host{Lib: builtins.Standard()}
	}
	hooks := t.withLoadedBy(file)
	results, errs := script.RunTests(ctx, host, file.Tree, file.Name, file.Display, script.TestOptions{
		Sign:  t.signer.Sign,
		Read:  func(written string) ([]*native.Dump, error) { return t.read(ctx, hooks, file.Display, written, nil) },
		Print: t.options.Print,
	})
	subject := path.Base(file.Name)
	if len(errs) > 0 {
		t.add(TestResult{Subject: subject, Name: "loads", File: file.Display, Line: 1, Outcome: TestBroken, Detail: errors.Join(errs...).Error()})
	}
	for _, r := range results {
		result := TestResult{Subject: subject, Name: r.Name, File: r.File, Line: r.Line, Detail: r.Failure}
		if r.Failure != "" {
			result.Outcome = TestFailed
		}
		t.add(result)
	}
}
