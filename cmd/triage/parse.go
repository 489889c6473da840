package main

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/read"
)

func parseVerb() verb {
	return verb{
		name: "parse", args: "PATH...", minArgs: 1, maxArgs: unlimited,
		summary: "Print each dump as one line of JSON",
		details: "The output is also an input format, and much smaller than the dumps.\n" + pathHelp,
		examples: []string{
			"triage parse crashes/ > dumps.jsonl",
			"triage parse --symbols app.jar javacore.txt | jq '.walks[] | select(.failing)'",
		},
		declare: func(flags *pflag.FlagSet) action {
			f := readFlags(flags)
			return func(ctx context.Context, c *console, paths []string) error {
				return readDumps(ctx, c, f, paths, func(d *native.Dump) func() error {
					line := append(read.AppendJSON(nil, d), '\n')
					return func() error {
						_, err := c.out.Write(line)
						return err
					}
				})
			}
		},
	}
}
