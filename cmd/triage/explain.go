package main

import (
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/read"
)

func explainCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain RULE PATH",
		Args:  takes(1, unlimited),
		Short: "Show each part of a rule's condition with its value, and how a signature was made",
		Long: `RULE is a rule's id. The walk shown is the first that matches or, for a miss, the one that came
nearest. Leave RULE out to explain the condition of -e or, without that, only the signature. Write
FILE:LINE for one dump of a log. The exit status is 0 whether or not the rule matches.`,
		Example: `  triage explain corrupt-in-finally javacore.txt
  triage explain -r rules/ --thread main cart-closed crashes/
  triage explain -e 'has_frame(frames, "*.Cart.close")' app.log
  triage explain app.log:120`,
	}
	flags := cmd.Flags()
	thread := flags.String("thread", "", "look only at the thread with this `NAME`")
	f := ruleFlags(cmd)
	cmd.RunE = interruptible(func(ctx context.Context, args []string) error {
		id, paths, err := ruleAndPaths(args, f.options.Conditions)
		if err != nil {
			return err
		}
		return explain(ctx, c, f, id, *thread, paths)
	})
	return cmd
}

func ruleAndPaths(args, conditions []string) (id string, paths []string, err error) {
	path, _ := splitLine(args[0])
	_, statErr := os.Stat(path)
	isPath := statErr == nil || path == "-"
	switch {
	case len(args) > 1 && (!isPath || len(conditions) == 0):
		return args[0], args[1:], nil
	case len(conditions) > 0:
		return "expr", args, nil
	case !isPath:
		return "", nil, usageError("needs RULE PATH, or a PATH that exists; there is no file " + args[0])
	}
	return "", args, nil
}

func explain(ctx context.Context, c *console, f *engineFlags, id, thread string, paths []string) error {
	e, err := f.newEngine(c)
	if err != nil {
		return err
	}
	explainer, err := e.Explainer(id, thread)
	if err != nil {
		return err
	}
	var unread error
	_, line := splitLine(paths[0])
	if len(paths) == 1 && line > 0 {
		var d *native.Dump
		if d, err = pickDump(ctx, c, f, paths[0]); err == nil {
			err = explainer.Add(d)()
		}
	} else {
		var warnings []string
		warnings, err = e.Read(ctx, paths, read.Handler{Dump: explainer.Add, Error: func(problem *read.Error) error {
			unread = errors.Join(unread, problem)
			return nil
		}})
		c.warn(warnings)
	}
	if err != nil {
		return err
	}
	if err := explainer.WriteText(c.out, c.color()); err != nil {
		return cmp.Or(unread, err)
	}
	return errors.Join(unread, explainer.Err())
}
