package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/triage/triage/engine"
)

func mergeBaselineCommand(c *console) *cobra.Command {
	return &cobra.Command{
		Use:   "merge-baseline BASE OURS THEIRS",
		Args:  takes(3, 3),
		Short: "Merge two branches' baselines into OURS, as a merge driver for git",
		Long: `Both sides' additions, removals and notes are kept. The exit status is 1, a conflict to git,
only if both sides gave one of your own keys different values; OURS then has its own.`,
		Example: `  git config merge.triage.driver 'triage merge-baseline %O %A %B'`,
		RunE: func(_ *cobra.Command, paths []string) error {
			var sides [3]*engine.Baseline
			for i, path := range paths {
				var err error
				if sides[i], err = engine.LoadBaseline(path); err != nil {
					return err
				}
			}
			base, ours, theirs := sides[0], sides[1], sides[2]
			conflicts := ours.Merge(base, theirs)
			if err := writeFile(paths[1], func(w io.Writer) error { return encodeBaseline(w, ours) }); err != nil {
				return err
			}
			for _, conflict := range conflicts {
				c.say(fmt.Sprintf("triage: both sides changed %s; ours is kept", conflict))
			}
			if len(conflicts) > 0 {
				return exitFound
			}
			return nil
		},
	}
}
