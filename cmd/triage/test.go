package main

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/triage/triage/engine"
)

func testCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "test [PATH...]",
		Args:  takes(0, unlimited),
		Short: "Run the tests inside rule files and in *_test.star",
		Long: `A PATH is a .yaml, .yml or .star file, or a folder of them. With none, the bundled rules are tested,
and the project file's. The exit status is 1 if a test fails, and 2 if one cannot be loaded or run.`,
		Example: `  triage test
  triage test rules/
  triage test --require-tests --junit tests.xml rules/`,
	}
	flags := cmd.Flags()
	var t testFlags
	flags.BoolVar(&t.requireTests, "require-tests", false, "exit 1 if a rule or script has no test")
	flags.StringVar(&t.junit, "junit", "", "also write JUnit XML to `FILE`; with - it replaces the text")
	flags.BoolVarP(&t.verbose, "verbose", "v", false, "list the tests that pass too")
	f := projectFlags(flags)
	flags.StringArrayVar(&f.options.Symbols, "symbols", nil, "read tests' files with the jars, class folders or DLLs at `PATH` (repeatable)")
	cmd.RunE = interruptible(func(ctx context.Context, args []string) error {
		o, err := f.load(c)
		if err != nil {
			return err
		}
		if len(args) > 0 {
			o.Rules, o.NoBundled = args, true
		}
		e, err := engine.New(o)
		if err != nil {
			return err
		}
		report, err := e.Test(ctx)
		if err != nil {
			return err
		}
		return t.deliver(c, report)
	})
	return cmd
}

type testFlags struct {
	requireTests, verbose bool
	junit                 string
}

func (t testFlags) deliver(c *console, report *engine.TestReport) error {
	var err error
	if t.junit == "-" {
		err = report.WriteJUnit(c.out, t.requireTests)
	} else {
		err = report.WriteText(c.out, c.color(), t.verbose)
		if err == nil && t.junit != "" {
			err = writeFile(t.junit, func(w io.Writer) error { return report.WriteJUnit(w, t.requireTests) })
		}
	}
	switch {
	case err != nil:
		return err
	case report.Err() != nil:
		return report.Err()
	case report.Count(engine.TestFailed) > 0, t.requireTests && report.Count(engine.TestMissing) > 0:
		return exitFound
	}
	return nil
}
