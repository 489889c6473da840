package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/triage/triage/engine"
)

const pathHelp = `A PATH is a file, a folder, a glob with **, a zip or tar archive, or - for standard input.
Any of them may be gzip or zstd compressed.`

const statusHelp = `Exit status: 0 if nothing new is at or above --fail-on, 1 if something is, and 2 if the
job could not be done in full.`

func runCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run PATH...",
		Args:  takes(1, unlimited),
		Short: "Read dumps, apply rules and scripts, and report the findings by group",
		Long:  pathHelp + "\n\n" + statusHelp,
		Example: `  triage run crashes/
  triage run -r rules/ --symbols app.jar 'logs/**/*.txt'
  triage run --no-bundled -e 'result == STACK_CORRUPT && any(frames, .type == FINALLY)' core.dmp
  triage run --baseline known.json -o html=report.html -o sarif=triage.sarif results.zip`,
	}
	flags := cmd.Flags()
	f, out := ruleFlags(cmd), outputFlags(cmd)
	shard := flags.String("shard", "", "do only part `I/N` of the inputs, for merge; I counts from 1")
	cmd.RunE = interruptible(func(ctx context.Context, paths []string) error {
		index, count, err := parseShard(*shard)
		if err != nil {
			return err
		}
		ctx = f.outlastInterrupt(ctx, paths)
		e, err := f.newEngine(c)
		if err != nil {
			return err
		}
		out.live = slices.Contains(paths, "-")
		out.history = cmp.Or(out.history, f.history)
		return out.deliver(ctx, c, f.baseline, paths, func(o engine.RunOptions) (*engine.Report, error) {
			o.Shard, o.Shards = index, count
			return e.Run(ctx, paths, o)
		})
	})
	return cmd
}

func parseShard(text string) (index, count int, err error) {
	if text == "" {
		return 0, 0, nil
	}
	first, second, _ := strings.Cut(text, "/")
	index, indexErr := strconv.Atoi(first)
	count, countErr := strconv.Atoi(second)
	if indexErr != nil || countErr != nil || index < 1 || index > count {
		return 0, 0, usageError(fmt.Sprintf("--shard takes I/N with I from 1 to N, as in 2/4, not %q", text))
	}
	return index, count, nil
}
