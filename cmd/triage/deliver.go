package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/triage/triage/engine"
	"github.com/triage/triage/engine/report"
	"github.com/triage/triage/rules"
)

// A delivery is the writing of one run's reports and baseline: all of them, or none.
type delivery struct {
	*outputs
	console *console
	stdout  io.Writer
	// baselineBefore is what the run began with, if it is to update that.
	baselineBefore *engine.Baseline
	// pending holds the files that are written but not yet in place.
	pending []*pendingFile
}

// deliver has produce make the report, writes it, and returns the exit status.
func (o *outputs) deliver(ctx context.Context, c *console, projectBaseline string, inputs []string, produce func(engine.RunOptions) (*engine.Report, error)) error {
	o.baseline = cmp.Or(o.baseline, projectBaseline)
	targets, err := o.targets()
	if err != nil {
		return err
	}
	options, err := o.runOptions(ctx, targets, inputs)
	if err != nil {
		return err
	}
	d := &delivery{outputs: o, console: c, stdout: c.out}
	if len(targets) > 1 || o.update || o.history != "" {
		d.stdout = lenientPipe{c.out}
	}
	defer d.discard()

	options.Problem = func(p engine.Problem) { c.complain(p) }
	flush := func() error { return nil }
	if len(targets) == 1 && targets[0].format == report.JSONL {
		flush, targets = d.stream(&options, targets[0]), nil
	}
	if o.update {
		if d.baselineBefore, err = copyOf(options.Baseline); err != nil {
			return err
		}
	}
	stopProgress := func() {}
	if !o.live {
		// In a pipeline the terminal is shared, and there is no end to measure against.
		options.ProgressBytes, stopProgress = c.startProgress()
	}
	r, err := produce(options)
	stopProgress()
	if err != nil {
		return err
	}
	defer r.Listing.Close()
	if err := flush(); err != nil {
		return err
	}
	c.warn(r.Warnings)
	if o.prune && r.Summary.Dumps == 0 {
		c.warn([]string{"the run read no dump, so nothing is pruned from " + o.baseline + "; check the paths"})
		o.prune = false
	}
	if err := d.writeAll(ctx, r, targets, options.Baseline); err != nil {
		return err
	}
	switch {
	case len(r.Errors) > 0 && o.update:
		c.say("triage: the run had errors, so " + o.baseline + " is left as it was")
	case o.update:
		c.say(fmt.Sprintf("triage: %s had %d entries, and now has %d", o.baseline, d.baselineBefore.Len(), options.Baseline.Len()))
	}
	return statusOf(r)
}

func statusOf(r *engine.Report) exitStatus {
	switch {
	case len(r.Errors) > 0:
		return exitIncomplete
	case r.Summary.Failing > 0:
		return exitFound
	}
	return exitOK
}

func (o *outputs) runOptions(ctx context.Context, targets []target, inputs []string) (engine.RunOptions, error) {
	options := engine.RunOptions{FailOn: rules.Severity(o.failOn), Accept: o.update, Health: o.health, History: o.history, Release: o.release}
	o.limitMemory(&options, targets)
	options.Threads = slices.ContainsFunc(targets, func(t target) bool { return t.format == report.HTML })
	options.Render = slices.ContainsFunc(targets, func(t target) bool { return t.format == report.Script })
	switch {
	case o.update && o.baseline == "":
		return options, usageError("--update-baseline needs --baseline FILE, or a baseline in the project file")
	case o.prune && !o.update:
		return options, usageError("--prune-baseline goes with --update-baseline")
	}
	var written []string
	for _, t := range targets {
		if t.path != "-" {
			written = append(written, t.path)
		}
	}
	if o.history != "" && isAmong(o.history, append(written, o.baseline)) {
		return options, usageError(o.history + " is the history, and would be overwritten")
	}
	if o.baseline != "" {
		if isAmong(o.baseline, written) {
			return options, usageError(o.baseline + " is the baseline, and would be overwritten by a report")
		}
		var err error
		if options.Baseline, err = o.loadBaseline(); err != nil {
			return options, err
		}
		options.Ignore = []string{o.baseline, lockPath(o.baseline)}
	}
	if err := checkHoldNoDump(ctx, written); err != nil {
		return options, err
	}
	options.Ignore = append(options.Ignore, written...)
	if o.update {
		written = append(written, o.baseline)
	}
	return options, checkTargets(written, inputs)
}

// stream writes findings as they come, and returns what ends the stream. The
// file is opened late, so that it is not among the inputs.
func (d *delivery) stream(options *engine.RunOptions, t target) (flush func() error) {
	var w *bufio.Writer
	open := func() (err error) {
		if w == nil {
			w, err = d.open(t.path)
		}
		return err
	}
	atOnce := d.live || terminalWidth(d.console.out) > 0
	options.StreamOnly = true
	options.Stream = func(f engine.Finding) error {
		if err := open(); err != nil {
			return err
		}
		if err := report.WriteFinding(w, &f); err != nil || !atOnce {
			return err
		}
		return w.Flush()
	}
	return func() error {
		if err := open(); err != nil {
			return err
		}
		return w.Flush()
	}
}

func (d *delivery) open(path string) (*bufio.Writer, error) {
	out := d.stdout
	if path != "-" {
		file, err := createPending(path)
		if err != nil {
			return nil, err
		}
		d.pending, out = append(d.pending, file), file
	}
	return bufio.NewWriterSize(out, 64<<10), nil
}

func (d *delivery) write(path string, fill func(io.Writer) error) error {
	w, err := d.open(path)
	if err != nil {
		return err
	}
	if err := fill(w); err != nil {
		return err
	}
	return w.Flush()
}

func (d *delivery) writeAll(ctx context.Context, r *engine.Report, targets []target, baseline *engine.Baseline) error {
	for _, t := range targets {
		if t.format == report.Script && r.Rendered == nil {
			continue // the hook's failure is among the report's errors
		}
		options := report.Options{Verbose: d.verbose, Version: version(), Sources: os.DirFS(".")}
		if t.path == "-" {
			options.Color, options.Width = d.console.color(), terminalWidth(d.console.out)
		}
		if err := d.write(t.path, func(w io.Writer) error { return report.Write(w, t.format, r, options) }); err != nil {
			return err
		}
	}
	if err := r.Listing.Close(); err != nil {
		return err
	}
	if d.update && len(r.Errors) == 0 {
		unlock, err := lockBaseline(ctx, d.baseline)
		if err != nil {
			return err
		}
		defer unlock()
		if err := d.write(d.baseline, func(w io.Writer) error { return d.writeBaseline(w, baseline, r.Unseen) }); err != nil {
			return err
		}
	}
	for _, file := range d.pending {
		if err := file.close(); err != nil {
			return err
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	// The baseline is last, so that it never moves on without the reports.
	for _, file := range d.pending {
		if err := file.commit(); err != nil {
			return err
		}
	}
	return nil
}

func (d *delivery) discard() {
	for _, file := range d.pending {
		file.discard()
	}
}
