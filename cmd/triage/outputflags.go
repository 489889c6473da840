package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/triage/triage/engine"
	"github.com/triage/triage/engine/report"
	"github.com/triage/triage/native"
	"github.com/triage/triage/native/read"
	"github.com/triage/triage/rules"
)

// outputs is what run and merge do with a report.
type outputs struct {
	format           string
	files            []string
	failOn           gate
	baseline         string
	update, prune    bool
	history, release string
	health           bool
	verbose          bool
	// live says that each finding must be flushed at once, for a reader down a pipeline.
	live bool
}

func outputFlags(cmd *cobra.Command) *outputs {
	flags := cmd.Flags()
	o := &outputs{failOn: gate(rules.Error)}
	flags.StringVarP(&o.format, "format", "f", "", "write the report as `FORMAT`: text (the default), json, jsonl, sarif, junit, github, markdown, html or script")
	flags.StringArrayVarP(&o.files, "output", "o", nil, "write the report to `[FORMAT=]FILE`; with FORMAT=, besides the one on standard output (repeatable)")
	flags.Var(&o.failOn, "fail-on", "exit 1 for a new finding of `LEVEL` or above: info, warning, error or never")
	flags.StringVar(&o.baseline, "baseline", "", "call the failures listed in `FILE` known")
	flags.BoolVar(&o.update, "update-baseline", false, "add the new failures to the baseline, creating it if need be")
	flags.BoolVar(&o.prune, "prune-baseline", false, "with --update-baseline, also drop the entries that were not seen")
	flags.StringVar(&o.history, "history", "", "record the sightings in the SQLite `FILE`, and report each group's past")
	flags.StringVar(&o.release, "release", "", "the `NAME` of the application's release, for the history and fixed_in_release")
	flags.BoolVar(&o.health, "health", false, "report each rule's hits and time, and rules that look too wide or unused")
	flags.BoolVarP(&o.verbose, "verbose", "v", false, "leave nothing out of the text report")
	offer(cmd, "format", append(report.Formats(), report.Script)...)
	offer(cmd, "fail-on", "info", "warning", "error", "never")
	return o
}

// A gate is a severity, or 0 for never.
type gate rules.Severity

func (g *gate) Type() string { return "LEVEL" }

func (g *gate) String() string {
	if *g == 0 {
		return "never"
	}
	return rules.Severity(*g).String()
}

func (g *gate) Set(text string) error {
	var severity rules.Severity
	if text != "never" && severity.UnmarshalText([]byte(text)) != nil {
		return errors.New("write info, warning, error or never")
	}
	*g = gate(severity)
	return nil
}

// A target is one report to write.
type target struct {
	format report.Format
	// path is "-" for standard output.
	path string
}

// targets gives standard output the main format, unless a plain -o FILE or another format took it.
func (o *outputs) targets() ([]target, error) {
	main, err := report.ParseFormat(cmp.Or(o.format, string(report.Text)))
	if err != nil {
		return nil, usageError("--format: " + err.Error())
	}
	var targets []target
	var taken []string
	redirected := false
	for _, spec := range o.files {
		t := target{main, spec}
		if name, path, found := strings.Cut(spec, "="); found && !strings.ContainsAny(name, `/\.`) {
			if t.format, err = report.ParseFormat(name); err != nil {
				return nil, usageError(fmt.Sprintf("--output: %v; for a file of that name write ./%s", err, spec))
			}
			t.path = path
		} else {
			redirected = true
			if o.format == "" {
				t.format = formatOfName(spec)
			}
		}
		if t.path == "" || isAmong(t.path, taken) {
			return nil, usageError(fmt.Sprintf("--output %s: each report needs a file of its own", spec))
		}
		taken = append(taken, t.path)
		targets = append(targets, t)
	}
	if !redirected && !slices.Contains(taken, "-") {
		targets = append(targets, target{main, "-"})
	}
	return targets, nil
}

func formatOfName(path string) report.Format {
	switch ext := strings.ToLower(strings.TrimPrefix(filepath.Ext(path), ".")); ext {
	case "json", "jsonl", "sarif", "html":
		return report.Format(ext)
	case "xml":
		return report.JUnit
	case "md":
		return report.Markdown
	}
	return report.Text
}

// isAmong sees through the spellings of a path, though its file is yet to be made.
func isAmong(path string, others []string) bool {
	resolved := func(path string) string {
		absolute, _ := filepath.Abs(path)
		if isDirect(path) {
			return absolute
		}
		return targetOf(absolute)
	}
	file := resolved(path)
	return slices.ContainsFunc(others, func(other string) bool { return resolved(other) == file })
}

// checkTargets finds out before a long run that its report could not be saved, or would replace an input.
func checkTargets(paths, inputs []string) error {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			for _, input := range inputs {
				if other, err := os.Stat(input); err == nil && os.SameFile(info, other) {
					return usageError(path + " is an input, and would be overwritten")
				}
			}
		}
		if err := checkWritable(path); err != nil {
			return err
		}
	}
	return nil
}

// checkHoldNoDump catches "-o *.log", which a shell turns into one output and many inputs.
func checkHoldNoDump(ctx context.Context, paths []string) error {
	paths = slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		_, err := os.Stat(path)
		return err != nil || isDirect(path)
	})
	reader, err := read.New(read.Options{})
	if err != nil {
		return err
	}
	return reader.Each(ctx, paths, read.Handler{Dump: func(d *native.Dump) func() error {
		return func() error {
			return usageError(d.Source + " holds a dump, and would be overwritten by a report; name another file, or remove it")
		}
	}})
}

// limitMemory asks for no more of a large run's findings than the reports list.
func (o *outputs) limitMemory(options *engine.RunOptions, targets []target) {
	options.Brief, options.Spool = true, false
	for _, t := range targets {
		switch {
		case t.format == report.Text && !o.verbose, t.format == report.Markdown:
		case slices.Contains([]report.Format{report.JSON, report.JSONL, report.SARIF, report.JUnit, report.GitHub, report.HTML}, t.format):
			options.Brief, options.Spool = false, true
		default:
			options.Brief, options.Spool = false, false
			return
		}
	}
}
