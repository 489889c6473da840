package main

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/triage/triage/engine"
)

func mergeVerb() verb {
	return verb{
		name: "merge", args: "SHARD...", minArgs: 1, maxArgs: unlimited,
		summary: "Join the JSON reports of a run's shards into the report of the whole",
		details: `Each SHARD is the output of "triage run --shard I/N --format json". A shard that is missing,
doubled or of another run is an error. The shards' baseline and --fail-on hold unless given here.

` + statusHelp,
		examples: []string{
			"triage merge shard-*.json",
			"triage merge --baseline known.json --update-baseline -o html=report.html shard-*.json",
		},
		declare: func(flags *pflag.FlagSet) action {
			out, f := outputFlags(flags), projectFlags(flags)
			return func(ctx context.Context, c *console, paths []string) error {
				e, err := f.newEngine(c)
				if err != nil {
					return err
				}
				shards, err := engine.LoadShards(paths)
				if err != nil {
					return err
				}
				if !flags.Changed("fail-on") {
					out.failOn = gate(shards.FailOn())
				}
				// The shards carry their baseline; the project's is needed only to write to.
				baseline := ""
				if out.update {
					baseline = f.baseline
				}
				return out.deliver(ctx, c, baseline, paths, func(o engine.RunOptions) (*engine.Report, error) {
					return e.Merge(ctx, shards, o)
				})
			}
		},
	}
}
