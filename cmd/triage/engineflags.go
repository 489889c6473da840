package main

import (
	"cmp"
	"fmt"
	"maps"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/triage/triage/engine"
	"github.com/triage/triage/rules"
)

// engineFlags gathers an engine's options from the command line and the project file.
type engineFlags struct {
	options    engine.Options
	severities []string
	params     []string
	project    string
	noProject  bool
	withRules  bool
	// masked says that the verb prints the dumps that it reads.
	masked bool
	// baseline and history are the project file's, once load has run.
	baseline, history string
}

// projectFlags declares the flags of every verb that heeds the project file.
func projectFlags(flags *pflag.FlagSet) *engineFlags {
	f := &engineFlags{}
	flags.StringVar(&f.project, "project", "", "use this project `FILE` (default: the nearest .triage.yaml)")
	flags.BoolVar(&f.noProject, "no-project", false, "use no project file")
	flags.StringArrayVar(&f.params, "param", nil, "give rules and scripts a parameter, as `NAME=VALUE` (repeatable)")
	flags.BoolVar(&f.options.NoMask, "no-mask", false, "print passwords, tokens and keys as they are")
	return f
}

// readFlags declares the flags of every verb that reads dumps.
func readFlags(flags *pflag.FlagSet) *engineFlags {
	f := projectFlags(flags)
	flags.StringArrayVar(&f.options.Symbols, "symbols", nil, "take lines and FINALLY from the jars, class folders or DLLs at `PATH` (repeatable)")
	flags.StringArrayVar(&f.options.Exclude, "exclude", nil, "leave out the files and archive members that match `GLOB` (repeatable)")
	flags.StringVar(&f.options.Encoding, "encoding", "", "read text in the encoding `NAME`, such as Shift_JIS or IBM1047")
	flags.IntVarP(&f.options.Jobs, "jobs", "j", 0, "use `N` workers (default: one a core)")
	return f
}

// hookFlags declares the flags of every verb that reads dumps and applies no rule.
func hookFlags(flags *pflag.FlagSet) *engineFlags {
	f := readFlags(flags)
	flags.StringArrayVarP(&f.options.Rules, "rules", "r", nil, "apply the readers and triage_prepare of the script, or folder of them, at `PATH` (repeatable)")
	return f
}

// ruleFlags declares the flags of every verb that applies rules to dumps.
func ruleFlags(cmd *cobra.Command) *engineFlags {
	flags := cmd.Flags()
	own := pflag.NewFlagSet("", pflag.ContinueOnError)
	own.SortFlags = false
	f := readFlags(own)
	f.withRules = true
	flags.StringArrayVarP(&f.options.Rules, "rules", "r", nil, "load the .yaml, .yml or .star file, or the folder of them, at `PATH` (repeatable)")
	flags.StringArrayVarP(&f.options.Conditions, "expr", "e", nil, "report walks for which the condition `COND` holds, as errors (repeatable)")
	flags.BoolVar(&f.options.NoBundled, "no-bundled", false, "leave out the bundled rules")
	flags.StringSliceVar(&f.options.Disable, "disable", nil, "turn off the rule `ID` (repeatable)")
	flags.StringSliceVar(&f.severities, "severity", nil, "change a rule's severity, as `ID=LEVEL` (repeatable)")
	flags.AddFlagSet(own)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("severity", completeSeverity))
	return f
}

func completeSeverity(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	id, _, hasID := strings.Cut(typed, "=")
	if !hasID {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return []string{id + "=info", id + "=warning", id + "=error"}, cobra.ShellCompDirectiveNoFileComp
}

// load returns the options. Those of the command line add to the project file's, and win over them.
func (f *engineFlags) load(c *console) (engine.Options, error) {
	if f.options.Jobs < 0 {
		return engine.Options{}, usageError("--jobs must be at least 1")
	}
	project, err := f.loadProject()
	if err != nil {
		return engine.Options{}, err
	}
	f.baseline, f.history = project.Baseline, project.History
	o, shared := f.options, project.Options
	o.App, o.Skip, o.Mask = shared.App, shared.Skip, shared.Mask
	o.Owners = shared.Owners
	o.Symbols = append(shared.Symbols, o.Symbols...)
	o.Exclude, o.Encoding = append(shared.Exclude, o.Exclude...), cmp.Or(o.Encoding, shared.Encoding)
	o.Rules = append(shared.Rules, o.Rules...)
	o.Disable = append(shared.Disable, o.Disable...)
	o.Severity = map[string]rules.Severity{}
	maps.Copy(o.Severity, shared.Severity)
	for _, setting := range f.severities {
		id, level, _ := strings.Cut(setting, "=")
		var severity rules.Severity
		if err := severity.UnmarshalText([]byte(level)); err != nil {
			return engine.Options{}, usageError(fmt.Sprintf("--severity takes ID=LEVEL: %v", err))
		}
		o.Severity[id] = severity
	}
	o.Libraries = shared.Libraries
	if o.Params, err = f.paramsOver(shared.Params); err != nil {
		return engine.Options{}, err
	}
	o.Stdin, o.Print = c.in, c.say
	return o, nil
}

// paramsOver returns the given parameters with those of the command line.
func (f *engineFlags) paramsOver(given map[string]string) (map[string]string, error) {
	params := map[string]string{}
	maps.Copy(params, given)
	for _, setting := range f.params {
		name, value, found := strings.Cut(setting, "=")
		if !found || name == "" {
			return nil, usageError(fmt.Sprintf("--param takes NAME=VALUE, not %q", setting))
		}
		params[name] = value
	}
	return params, nil
}

func (f *engineFlags) loadProject() (engine.Project, error) {
	path := f.project
	if path == "" {
		path = engine.FindProject(".")
	}
	if f.noProject || path == "" {
		return engine.Project{}, nil
	}
	return engine.LoadProject(path)
}

// newEngine loads the project's rules only for a verb that has the rule flags, so that a broken one does not stop the others.
func (f *engineFlags) newEngine(c *console) (*engine.Engine, error) {
	o, err := f.load(c)
	if err != nil {
		return nil, err
	}
	if !f.withRules {
		ofProject := o.Rules[:len(o.Rules)-len(f.options.Rules)]
		o.InputHooks, o.Rules, o.NoBundled, o.Owners = ofProject, f.options.Rules, true, ""
	}
	return engine.New(o)
}
