package main

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/triage/triage/engine"
	"github.com/triage/triage/engine/report"
	"github.com/triage/triage/native"
)

func diffCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff A B",
		Args:  takes(2, 2),
		Short: "Say whether two dumps show the same bug, with the fields behind the verdict",
		Long: `The verdict is "same bug", "possibly the same", "different" or "too little evidence"; the exit
status is 0 for all four. Of a file with several dumps the first is taken; write FILE:LINE for
the one at that line.`,
		Example: `  triage diff monday/javacore.txt friday/javacore.txt
  triage diff -f json app.log:120 app.log:4410`,
	}
	flags := cmd.Flags()
	format := flags.StringP("format", "f", "text", "write the verdict as `FORMAT`: text or json")
	offer(cmd, "format", report.Text, report.JSON)
	f := hookFlags(flags)
	f.masked = true
	cmd.RunE = interruptible(func(ctx context.Context, args []string) error {
		if *format != string(report.Text) && *format != string(report.JSON) {
			return usageError("--format takes text or json")
		}
		a, err := pickDump(ctx, c, f, args[0])
		if err != nil {
			return err
		}
		b, err := pickDump(ctx, c, f, args[1])
		if err != nil {
			return err
		}
		options := report.Options{Color: c.color(), Width: terminalWidth(c.out)}
		return report.WriteDiff(c.out, report.Format(*format), engine.Diff(a, b), options)
	})
	return cmd
}

// pickDump reads the first dump of PATH, or for PATH:LINE the last that starts at or before that line.
func pickDump(ctx context.Context, c *console, f *engineFlags, arg string) (*native.Dump, error) {
	path, line := splitLine(arg)
	var picked *native.Dump
	count := 0
	err := readDumps(ctx, c, f, []string{path}, func(d *native.Dump) func() error {
		return func() error {
			count++
			if line == 0 && picked == nil || line > 0 && d.Line <= line {
				picked = d
			}
			return nil
		}
	})
	switch {
	case err != nil:
		return nil, err
	case picked == nil:
		return nil, fmt.Errorf("%s: there is no dump there", arg)
	case count > 1 && line == 0:
		c.say(fmt.Sprintf("triage: %s holds %d dumps; taking the first. Write FILE:LINE for another", path, count))
	}
	return picked, nil
}

func splitLine(arg string) (path string, line int) {
	colon := strings.LastIndexByte(arg, ':')
	if _, err := os.Stat(arg); err == nil || colon < 0 {
		return arg, 0
	}
	line, err := strconv.Atoi(arg[colon+1:])
	if err != nil || line < 1 {
		return arg, 0
	}
	return arg[:colon], line
}
