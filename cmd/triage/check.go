package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/triage/triage/engine"
)

func checkCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check PATH...",
		Args:  takes(0, unlimited),
		Short: "Load rules and scripts without running them, and list every error and warning",
		Long: `A PATH is a .yaml, .yml or .star file, or a folder of them. With none, the project file's rules are
checked. Warnings name conditions that can never or always hold, duplicates, and rules that cannot
be indexed. The exit status is 2 for an error, and 0 for warnings alone.`,
		Example: `  triage check rules/
  triage check --strict rules/
  triage check -e 'top.function == "Cart.close"'`,
	}
	flags := cmd.Flags()
	strict := flags.Bool("strict", false, "exit 1 if there are warnings")
	conditions := flags.StringArrayP("expr", "e", nil, "check the condition `COND` (repeatable)")
	f := projectFlags(flags)
	cmd.RunE = interruptible(func(_ context.Context, args []string) error {
		project, err := f.loadProject()
		if len(args)+len(*conditions) > 0 {
			// A project file that is broken, or is itself being checked, must not stop this.
			project.Options.Rules, err = args, nil
		}
		o := engine.Options{Rules: project.Options.Rules, Conditions: *conditions, Libraries: project.Options.Libraries}
		if err == nil {
			o.Params, err = f.paramsOver(project.Options.Params)
		}
		if err != nil {
			return err
		}
		if len(o.Rules)+len(o.Conditions) == 0 {
			return usageError("needs PATH..., or a project file that lists rules")
		}
		return reportChecked(c, engine.Check(o), *strict)
	})
	return cmd
}

func reportChecked(c *console, checked engine.Checked, strict bool) error {
	for _, problem := range append(checked.Errors, checked.Warnings...) {
		c.complain(problem)
	}
	_, err := fmt.Fprintf(c.out, "%s and %s loaded; %s, %s\n", counted(checked.Rules, "rule"), counted(checked.Scripts, "script"),
		counted(len(checked.Errors), "error"), counted(len(checked.Warnings), "warning"))
	switch {
	case err != nil:
		return err
	case len(checked.Errors) > 0:
		return exitIncomplete
	case strict && len(checked.Warnings) > 0:
		return exitFound
	}
	return nil
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
