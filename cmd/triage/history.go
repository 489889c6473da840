package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/triage/triage/engine"
	"github.com/triage/triage/engine/report"
)

func historyCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "history [FINGERPRINT]",
		Args:  takes(0, 1),
		Short: "List the groups in a history, show one over time, or drop old sightings",
		Long: `"triage run --history FILE" records the sightings. FINGERPRINT may be the start of one.
A DAY is a date in UTC, such as 2026-10-01, or a number of days ago, such as 90d.`,
		Example: `  triage history --history triage.db --since 7d
  triage history --new-in 2.4.0 -f json
  triage history v1:e6885d4c
  triage history --drop-before 180d`,
	}
	var query engine.HistoryQuery
	var dropBefore time.Time
	flags := cmd.Flags()
	path := flags.String("history", "", "read the history in `FILE` (default: the project's)")
	format := flags.StringP("format", "f", "text", "write the groups as `FORMAT`: text or json")
	flags.StringVar(&query.Text, "match", "", "only groups with `TEXT` in the signature or a variant")
	flags.Var(dayFlag{&query.Since}, "since", "only groups seen on `DAY` or later")
	flags.Var(dayFlag{&query.NewSince}, "new-since", "only groups first seen on `DAY` or later")
	flags.StringVar(&query.Release, "release", "", "only groups seen in the release `NAME`")
	flags.StringVar(&query.NewIn, "new-in", "", "only groups whose first release is `NAME`")
	flags.StringVar((*string)(&query.Trend), "trend", "", "only groups with `TREND` on the history's last two days: rising or returned")
	flags.Var(dayFlag{&dropBefore}, "drop-before", "forget the sightings before `DAY`, of all groups")
	verbose := flags.BoolP("verbose", "v", false, "leave nothing out of the text")
	offer(cmd, "format", report.Text, report.JSON)
	offer(cmd, "trend", engine.TrendRising, engine.TrendReturned)
	f := projectFlags(flags)
	cmd.RunE = interruptible(func(ctx context.Context, args []string) error {
		if _, err := f.load(c); err != nil {
			return err
		}
		if len(args) > 0 {
			query.Fingerprint = "v1:" + strings.TrimPrefix(args[0], "v1:")
		}
		file := cmp.Or(*path, f.history)
		switch {
		case file == "":
			return usageError("needs --history FILE, or a history in the project file")
		case *format != string(report.Text) && *format != string(report.JSON):
			return usageError("--format takes text or json")
		case query.Trend != "" && query.Trend != engine.TrendRising && query.Trend != engine.TrendReturned:
			return usageError("--trend takes rising or returned")
		case flags.Changed("drop-before") && query != engine.HistoryQuery{}:
			return usageError("--drop-before is for all groups, and takes no filter or fingerprint")
		case flags.Changed("drop-before"):
			return dropSightings(ctx, c, file, dropBefore)
		}
		found, err := engine.QueryHistory(ctx, file, query)
		if err != nil {
			return err
		}
		if len(found.Groups) == 0 && query.Fingerprint != "" {
			return fmt.Errorf("%s: no group matches %s", file, args[0])
		}
		return report.WriteHistory(c.out, report.Format(*format), found, report.Options{Color: c.color(), Width: terminalWidth(c.out), Verbose: *verbose})
	})
	return cmd
}

func dropSightings(ctx context.Context, c *console, file string, before time.Time) error {
	dropped, err := engine.DropHistory(ctx, file, before)
	if err == nil {
		c.say(fmt.Sprintf("triage: sightings dropped from before %s: %d", before.Format(time.DateOnly), dropped))
	}
	return err
}

// A dayFlag sets a time to the start of a day in UTC.
type dayFlag struct{ day *time.Time }

func (f dayFlag) Type() string { return "DAY" }

func (f dayFlag) String() string { return "" }

func (f dayFlag) Set(text string) (err error) {
	if number, isAge := strings.CutSuffix(text, "d"); isAge {
		var days uint64
		days, err = strconv.ParseUint(number, 10, 16)
		*f.day = time.Now().UTC().Truncate(24*time.Hour).AddDate(0, 0, -int(days))
	} else {
		*f.day, err = time.Parse(time.DateOnly, text)
	}
	if err != nil {
		return errors.New("write a date such as 2026-10-01, or a number of days ago such as 90d")
	}
	return nil
}
