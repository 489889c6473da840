package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/read"
)

func parseCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "parse PATH...",
		Args:  takes(1, unlimited),
		Short: "Print each dump as one line of JSON",
		Long:  "The output is also an input format, and much smaller than the dumps.\n" + pathHelp,
		Example: `  triage parse crashes/ > dumps.jsonl
  triage parse --symbols app.jar javacore.txt | jq '.walks[] | select(.failing)'`,
	}
	f := hookFlags(cmd.Flags())
	f.masked = true
	cmd.RunE = interruptible(func(ctx context.Context, paths []string) error {
		return readDumps(ctx, c, f, paths, func(d *native.Dump) func() error {
			line := append(read.AppendJSON(nil, d), '\n')
			return func() error {
				_, err := c.out.Write(line)
				return err
			}
		})
	})
	return cmd
}
