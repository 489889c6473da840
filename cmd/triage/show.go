package main

import (
	"bytes"
	"context"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/triage/triage/engine"
	"github.com/triage/triage/engine/report"
	"github.com/triage/triage/native"
)

func showCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "show PATH...",
		Args:  takes(1, unlimited),
		Short: "Print stacks for a person",
		Long: `The failing thread comes first, then failed walks, deadlocks, lock chains and the other
threads. Equal stacks and recursion are folded. After several snapshots of one process come the
threads that did not move.

` + pathHelp,
		Example: `  triage show core.20260101.120000.4242.0001.dmp
  triage show --thread main --thread 'pool-*' --hidden javacore.txt
  jstack 4242 | triage show -`,
	}
	flags := cmd.Flags()
	var options report.Options
	threads := flags.StringArrayP("thread", "t", nil, "show only threads whose name or id fits `PATTERN`, with * and ? as wildcards (repeatable)")
	flags.BoolVar(&options.Hidden, "hidden", false, "also print the dump machinery and the frames that the VM hides")
	flags.BoolVarP(&options.Verbose, "verbose", "v", false, "name every thread, and print long messages whole")
	f := hookFlags(flags)
	f.masked = true
	cmd.RunE = interruptible(func(ctx context.Context, paths []string) error {
		options.Color, options.Width = c.color(), terminalWidth(c.out)
		options.Pick = threadPicker(*threads)
		return showDumps(ctx, c, f, paths, options)
	})
	return cmd
}

func showDumps(ctx context.Context, c *console, f *engineFlags, paths []string, options report.Options) error {
	shown := 0
	var watch engine.Snapshots
	err := readDumps(ctx, c, f, paths, func(d *native.Dump) func() error {
		if options.Pick != nil && !slices.ContainsFunc(d.Walks, func(w native.Walk) bool { return options.Pick(&w) }) {
			return func() error { watch.Add(d); return nil }
		}
		text := bytes.NewBufferString("\n")
		err := report.Show(text, d, options)
		return func() error {
			watch.Add(d)
			shown++
			if shown == 1 {
				text.Next(1) // the blank line goes between dumps
			}
			_, writeErr := text.WriteTo(c.out)
			return errors.Join(err, writeErr)
		}
	})
	if err == nil || errors.Is(err, exitIncomplete) {
		text := bytes.NewBufferString("\n")
		if err := report.ShowUnmoved(text, watch.Unmoved(), options); err != nil {
			return err
		}
		if text.Len() > 1 {
			if _, err := text.WriteTo(c.out); err != nil {
				return err
			}
		}
	}
	if err == nil && shown == 0 && options.Pick != nil {
		return usageError(`no thread fits --thread; a pattern must fit the whole name, so write '*part*' for a part`)
	}
	return err
}

// threadPicker returns nil if there is no pattern. Only * and ? are special,
// since thread names have brackets and slashes in them.
func threadPicker(patterns []string) func(*native.Walk) bool {
	if len(patterns) == 0 {
		return nil
	}
	wildcards := strings.NewReplacer(`\\`, `\\`, `\*`, ".*", `\?`, ".")
	var alternatives []string
	for _, pattern := range patterns {
		alternatives = append(alternatives, wildcards.Replace(regexp.QuoteMeta(strings.ToValidUTF8(pattern, "?"))))
	}
	fits := regexp.MustCompile("(?is)^(?:" + strings.Join(alternatives, "|") + ")$").MatchString
	return func(w *native.Walk) bool {
		return fits(w.Thread) || w.ID != "" && fits(w.ID) || w.OSID != 0 && fits(strconv.Itoa(w.OSID))
	}
}
