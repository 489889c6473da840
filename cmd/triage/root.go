package main

import (
	"errors"
	"fmt"
	"math"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/triage/triage/builtins"
)

// rootCommand holds the table of commands, in the order of the overview.
func rootCommand(c *console) *cobra.Command {
	root := &cobra.Command{
		Use:   "triage COMMAND [flags] [arguments]",
		Short: "triage sorts crashes, hangs and failed tests from OpenJ9, HotSpot and .NET into known and new",
		Example: `  triage run crashes/
  triage show core.20260101.120000.4242.0001.dmp
  triage run -e 'result == STACK_CORRUPT && any(frames, .type == FINALLY)' crashes/`,
		Args:               cobra.ArbitraryArgs,
		DisableFlagParsing: true,
		SilenceErrors:      true,
		SilenceUsage:       true,
		// A closed pipe then fails the write, so that unfinished files are cleaned up.
		PersistentPreRun: func(*cobra.Command, []string) { signal.Ignore(syscall.SIGPIPE) },
		RunE: func(root *cobra.Command, args []string) error {
			if len(args) > 0 {
				return unknownCommand(root, args[0])
			}
			root.SetOut(c.err)
			root.HelpFunc()(root, nil)
			return exitIncomplete
		},
	}
	root.AddCommand(
		runCommand(c),
		showCommand(c),
		parseCommand(c),
		diffCommand(c),
		historyCommand(c),
		mergeCommand(c),
		mergeBaselineCommand(c),
		linesCommand(c),
		initCommand(c),
		checkCommand(c),
		testCommand(c),
		explainCommand(c),
		replCommand(c),
		docCommand(c),
		completionCommand(c),
		versionCommand(c),
	)
	root.SetOut(c.out)
	root.SetErr(c.err)
	root.SetFlagErrorFunc(flagError)
	addHelp(root)
	return root
}

// commandFirst maps the usual spellings of help and version to commands. Any other
// flag in first place is left alone, to be refused, as cobra would look past it for a command.
func commandFirst(args []string) []string {
	switch {
	case len(args) == 0:
		return args
	case args[0] == "--version", args[0] == "-V":
		return append([]string{"version"}, args[1:]...)
	case args[0] == "--help", args[0] == "-h":
		return append([]string{"help"}, args[1:]...)
	case args[0] == "", args[0][0] == '-':
		return args[:1]
	}
	return args
}

const unlimited = math.MaxInt

// takes checks the number of arguments, and names them as the command's synopsis does.
func takes(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		_, synopsis, _ := strings.Cut(cmd.Use, " ")
		switch {
		case len(args) < least:
			return usageError("needs " + synopsis)
		case len(args) <= most:
			return nil
		case most == 0:
			return usageError("takes no arguments")
		}
		return usageError("takes only " + synopsis)
	}
}

func commandNames(root *cobra.Command) []string {
	var names []string
	for _, cmd := range root.Commands() {
		if cmd.IsAvailableCommand() {
			names = append(names, cmd.Name())
		}
	}
	return names
}

func unknownCommand(root *cobra.Command, name string) error {
	if near := builtins.Suggest(name, commandNames(root)); near != "" {
		return usageError(fmt.Sprintf("no command %q; did you mean %q?", name, near))
	}
	return usageError(fmt.Sprintf("no command %q; to triage a file, write \"triage run FILE\"", name))
}

func flagError(cmd *cobra.Command, err error) error {
	if cmd.Flags().Changed("help") {
		return pflag.ErrHelp
	}
	var unknown *pflag.NotExistError
	if errors.As(err, &unknown) {
		var names []string
		cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, f.Name) })
		if near := builtins.Suggest(unknown.GetSpecifiedName(), names); near != "" {
			return usageError(fmt.Sprintf("%v; did you mean --%s?", err, near))
		}
	}
	return usageError(err.Error())
}
