package main

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/triage/triage/engine"
	"github.com/triage/triage/native/read"
)

func mergeCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "merge SHARD...",
		Args:  takes(1, unlimited),
		Short: "Join the JSON reports of a run's shards into the report of the whole",
		Long: `Each SHARD is the output of "triage run --shard I/N --format json", or a glob for several.
A shard that is missing, doubled or of another run is an error. The shards' baseline,
--fail-on and parameters hold unless given here.

` + statusHelp,
		Example: `  triage merge shard-*.json
  triage merge --baseline known.json --update-baseline -o html=report.html shard-*.json`,
	}
	flags := cmd.Flags()
	out, f := outputFlags(cmd), projectFlags(flags)
	cmd.RunE = interruptible(func(ctx context.Context, paths []string) error {
		e, err := mergingEngine(c, f)
		if err != nil {
			return err
		}
		paths = shardFiles(paths)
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
		out.history = cmp.Or(out.history, f.history)
		return out.deliver(ctx, c, baseline, paths, func(o engine.RunOptions) (*engine.Report, error) {
			return e.Merge(ctx, shards, o)
		})
	})
	return cmd
}

// mergingEngine has no rules, and not the project file's parameters: the shards have those, or what overrode them.
func mergingEngine(c *console, f *engineFlags) (*engine.Engine, error) {
	o, err := f.load(c)
	if err == nil {
		o.Params, err = f.paramsOver(nil)
	}
	if err != nil {
		return nil, err
	}
	o.Rules, o.NoBundled, o.Owners = nil, true, ""
	return engine.New(o)
}

// shardFiles expands the globs that a shell has not, each apart, so that a shard given twice still shows.
func shardFiles(paths []string) []string {
	var all []string
	for _, path := range paths {
		files, errs := read.Expand([]string{path})
		if len(files) == 0 || len(errs) > 0 {
			files = []string{path}
		}
		all = append(all, files...)
	}
	return all
}
