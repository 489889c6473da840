package main

import (
	"context"
	"fmt"

	"github.com/spf13/pflag"

	"github.com/triage/triage/engine"
)

func checkVerb() verb {
	return verb{
		name: "check", args: "PATH...", maxArgs: unlimited,
		summary: "Load rules and scripts without running them, and list every error and warning",
		details: `A PATH is a .yaml, .yml or .star file, or a folder of them. With none, the project file's rules are
checked. Warnings name conditions that can never or always hold, duplicates, and rules that cannot
be indexed. The exit status is 2 for an error, and 0 for warnings alone.`,
		examples: []string{"triage check rules/", "triage check --strict rules/", `triage check -e 'top.function == "Cart.close"'`},
		declare: func(flags *pflag.FlagSet) action {
			strict := flags.Bool("strict", false, "exit 1 if there are warnings")
			conditions := flags.StringArrayP("expr", "e", nil, "check the condition `COND` (repeatable)")
			f := projectFlags(flags)
			return func(_ context.Context, c *console, args []string) error {
				o := engine.Options{Rules: args, Conditions: *conditions}
				if len(args)+len(*conditions) == 0 {
					project, err := f.loadProject()
					if err != nil {
						return err
					}
					if o.Rules = project.Options.Rules; o.Rules == nil {
						return usageError("needs PATH..., or a project file that lists rules")
					}
				}
				return reportChecked(c, engine.Check(o), *strict)
			}
		},
	}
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
