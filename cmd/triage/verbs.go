package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/pflag"

	"github.com/triage/triage/builtins"
)

// verbs is the command table, in the order of the overview.
func verbs() []verb {
	return []verb{
		runVerb(),

		showVerb(),

		parseVerb(),

		diffVerb(),

		mergeVerb(),

		linesVerb(),

		initVerb(),

		checkVerb(),

		testVerb(),

		explainVerb(),

		replVerb(),

		docVerb(),

		completionVerb(),

		versionVerb(),
	}
}

// An action does a verb's work. It returns an exitStatus to end with that
// status in silence; any other error is printed, and gives status 2.
type action func(ctx context.Context, c *console, args []string) error

// unlimited is a verb's maxArgs when it takes any number.
const unlimited = -1

type verb struct {
	name string
	// args is the synopsis after the flags, such as "PATH...".
	args             string
	minArgs, maxArgs int
	// summary is one line for the overview; details and examples are for --help.
	summary, details string
	examples         []string
	// ownsInterrupt leaves Ctrl-C to the action, instead of cancelling its context.
	ownsInterrupt bool
	// declare adds the verb's flags and returns the action that reads them.
	declare func(flags *pflag.FlagSet) action
}

func (v verb) flagSet() (*pflag.FlagSet, action) {
	flags := pflag.NewFlagSet(v.name, pflag.ContinueOnError)
	flags.SortFlags = false
	flags.SetOutput(io.Discard)
	flags.Usage = func() {}
	return flags, v.declare(flags)
}

func (v verb) checkCount(n int) error {
	switch {
	case n < v.minArgs:
		return usageError("needs " + v.args)
	case v.maxArgs == 0 && n > 0:
		return usageError("takes no arguments")
	case v.maxArgs != unlimited && n > v.maxArgs:
		return usageError("takes only " + v.args)
	}
	return nil
}

// resolveAlias maps the usual spellings of help and version to verbs.
func resolveAlias(name string, args []string) (string, []string) {
	switch name {
	case "--version", "-V":
		return "version", args
	case "help", "--help", "-h":
		if len(args) > 0 {
			return args[0], []string{"--help"}
		}
		return "help", nil
	}
	return name, args
}

func findVerb(name string) (verb, error) {
	var names []string
	for _, v := range verbs() {
		if v.name == name {
			return v, nil
		}
		names = append(names, v.name)
	}
	if near := builtins.Suggest(name, names); near != "" {
		return verb{}, usageError(fmt.Sprintf("no command %q; did you mean %q?", name, near))
	}
	return verb{}, usageError(fmt.Sprintf("no command %q; to triage a file, write \"triage run FILE\"", name))
}

func flagError(err error, flags *pflag.FlagSet) error {
	var unknown *pflag.NotExistError
	if errors.As(err, &unknown) {
		var names []string
		flags.VisitAll(func(f *pflag.Flag) { names = append(names, f.Name) })
		if near := builtins.Suggest(unknown.GetSpecifiedName(), names); near != "" {
			return usageError(fmt.Sprintf("%v; did you mean --%s?", err, near))
		}
	}
	return usageError(err.Error())
}

func printOverview(w io.Writer) {
	fmt.Fprint(w, "triage sorts crashes and hangs from OpenJ9, HotSpot and .NET into known and new.\n\n",
		"Usage: triage COMMAND [flags] [arguments]\n\nCommands:\n")
	for _, v := range verbs() {
		fmt.Fprintf(w, "  %-11s %s\n", v.name, v.summary)
	}
	fmt.Fprint(w, `
Examples:
  triage run crashes/
  triage show core.20260101.120000.4242.0001.dmp
  triage run -e 'result == STACK_CORRUPT && any(frames, .type == FINALLY)' crashes/

Run "triage COMMAND --help" for a command's flags and examples.
`)
}

func (v verb) printHelp(w io.Writer, flags *pflag.FlagSet) {
	synopsis := "triage " + v.name
	if flags.HasFlags() {
		synopsis += " [flags]"
	}
	fmt.Fprintf(w, "%s.\n\nUsage: %s\n", v.summary, strings.TrimSpace(synopsis+" "+v.args))
	if v.details != "" {
		fmt.Fprintf(w, "\n%s\n", strings.TrimSpace(v.details))
	}
	if flags.HasFlags() {
		fmt.Fprintf(w, "\nFlags:\n%s", flagHelp(flags))
	}
	fmt.Fprint(w, "\nExamples:\n")
	for _, example := range v.examples {
		fmt.Fprintf(w, "  %s\n", example)
	}
}

// flagHelp drops the optional value that pflag shows after each switch.
func flagHelp(flags *pflag.FlagSet) string {
	const switchValue = "[=true|false]"
	return strings.ReplaceAll(flags.FlagUsagesWrapped(100), switchValue, strings.Repeat(" ", len(switchValue)))
}
