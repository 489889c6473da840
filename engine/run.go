package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/triage/triage/engine/internal/baseline"
	"github.com/triage/triage/engine/internal/history"
	"github.com/triage/triage/engine/internal/judge"
	"github.com/triage/triage/engine/internal/mask"
	"github.com/triage/triage/engine/internal/outcome"
	"github.com/triage/triage/engine/internal/shard"
	"github.com/triage/triage/engine/internal/tally"
	"github.com/triage/triage/native"
	"github.com/triage/triage/native/read"
	"github.com/triage/triage/rules"
)

// RunOptions says what a run or a merge should do besides finding things.
type RunOptions struct {
	// FailOn is the severity from which a finding that is not known counts in
	// [Summary].Failing; 0 is never.
	FailOn rules.Severity
	// Baseline holds the failures to call known.
	Baseline *Baseline
	// Accept adds the run's new failures to Baseline, which makes them known,
	// unless the run had errors.
	Accept bool
	// History is the path of a SQLite file in which to record the sightings. It is made if
	// need be. A shard leaves that to the merge.
	History string
	// Release names the application's release, for the history and for fixed_in_release.
	Release string
	// Shard, from 1, and Shards make the run do one part of its inputs, for [Engine.Merge].
	Shard, Shards int
	// Ignore holds files that are not inputs even if a folder has them, such as the last run's reports.
	Ignore []string

	// Health and Threads ask for those parts of the [Report].
	Health, Threads bool
	// Render asks for [Report].Rendered. It takes exactly one script that defines triage_render.
	Render bool
	// Stream receives each finding in input order, as soon as its status is certain.
	// Dumps from standard input are then not joined into incidents, which would hold them back.
	Stream func(Finding) error
	// StreamOnly lets the report do without its findings and groups, and so keeps memory flat.
	StreamOnly bool
	// Brief and Spool make memory follow the number of groups. In a large run, the report's
	// Findings and its groups' Sightings and Findings are then a sample; all counts are whole.
	// With Spool, the rest is in [Report].Listing. Brief lists only 200 groups, and gives only the
	// first 25 their Sightings, Shared, Similar and Variants. A shard, summarize and Render need all.
	Brief, Spool bool
	// Problem receives each of the report's errors as it happens.
	Problem func(Problem)
	// Progress is called at the start, and each time an input file is finished.
	Progress func(done, total int)
	// ProgressBytes is Progress by the size of the files, called as they are read. Calls may overlap.
	ProgressBytes func(done, total int64)
}

// A run takes dumps through the stages: read, sign and judge, tally, publish.
type run struct {
	options RunOptions
	judge   *judge.Judge
	tally   *tally.Tally
	history *history.File
	masker  *mask.Masker
	print   func(line string)
	report  *Report
	// renderer is set if the run is to render, and rendered once it has.
	renderer func(context.Context, *outcome.Batch) (string, *outcome.Record)
	rendered *string
	// shardNanoseconds is each shard's time by origin, in a merge.
	shardNanoseconds [][]int64
}

// newRun uses the fallback baseline, if any, where o has none. The run must be closed.
func (e *Engine) newRun(ctx context.Context, j *judge.Judge, o RunOptions, fallback *baseline.Baseline) (*run, error) {
	r := &run{options: o, judge: j, masker: e.masker, print: e.options.Print, report: &Report{Schema: reportVersion, Summary: Summary{FailOn: o.FailOn}}}
	var err error
	if o.Render {
		if r.renderer, err = j.Renderer(); err != nil {
			return nil, err
		}
	}
	if o.History != "" && o.Shards == 0 {
		if r.history, err = history.OpenOrCreate(ctx, o.History); err != nil {
			return nil, err
		}
	}
	settings := tally.Options{
		Origins: j.Origins(), Baseline: cmp.Or(o.Baseline.orNil(), fallback, &baseline.Baseline{}), Accept: o.Accept,
		IsShard: o.Shards > 0, Health: o.Health, Threads: o.Threads, StreamOnly: o.StreamOnly && !o.Render, Problem: r.publishProblem,
		Masker: e.masker, Brief: o.Brief && !o.Render, Spool: o.Spool && !o.Render,
		History: r.history, Release: o.Release, TrendStatement: j.TrendStatement,
	}
	if o.Stream != nil {
		settings.Stream = r.streamFinding
	}
	r.tally = tally.New(settings)
	r.tally.Warn(j.UnknownIDs()...)
	r.tally.Warn(e.hookWarnings()...)
	r.tally.Warn(j.ReleaseWarnings()...)
	return r, nil
}

func (e *Engine) hookWarnings() []string {
	return mapped(e.packs[0].Warnings, func(warning error) string { return strings.Replace(warning.Error(), ": warning", "", 1) })
}

// close leaves open the spool of a report's listing. What was recorded is committed by now, so errors say nothing new.
func (r *run) close() {
	if r.history != nil {
		_ = r.history.Close()
	}
	if r.report.Listing == nil {
		_ = r.tally.CloseSpool()
	}
}

func (e *Engine) newJudge(o RunOptions) *judge.Judge {
	return judge.New(e.packs, judge.Options{
		Settings: e.options.settings(), Signer: e.signer, HasSymbols: len(e.options.Symbols) > 0, Owners: e.owners, Timed: o.Health,
		Release: o.Release, Identifies: o.History != "" || o.Shards > 0,
	})
}

// Run reads the dumps at paths and applies the rules and scripts. A path is a
// file, a folder, a glob, an archive or "-". What cannot be read goes into
// [Report].Errors and stops nothing; an error means that there is no report.
func (e *Engine) Run(ctx context.Context, paths []string, o RunOptions) (*Report, error) {
	switch {
	case o.Shards < 0 || o.Shards > 0 && (o.Shard < 1 || o.Shard > o.Shards):
		return nil, errors.New("the shard must be from 1 to the number of shards")
	case o.Shards > 0 && o.Accept:
		return nil, errors.New("one shard cannot update the baseline; do that in the merge")
	}
	j := e.newJudge(o)
	reader, err := e.reader(j.LineFormats(ctx))
	if err != nil {
		return nil, err
	}
	all, missing := read.Expand(paths)
	all = without(all, o.Ignore)
	if o.History != "" {
		all = without(all, []string{o.History, o.History + "-journal"})
	}
	files, positions := all, []int(nil)
	if o.Shards > 0 {
		if slices.Contains(all, "-") {
			return nil, errors.New("standard input cannot be split into shards; save it to a file")
		}
		all = slices.DeleteFunc(all, shard.IsReport)
		files, positions = shard.Pick(all, o.Shard-1, o.Shards)
	}
	r, err := e.newRun(ctx, j, o, nil)
	if err != nil {
		return nil, err
	}
	defer r.close()
	for _, err := range missing {
		if err := r.add(unreadable(err), -1); err != nil {
			return nil, err
		}
	}
	if o.Progress != nil {
		o.Progress(0, len(files))
	}
	if err := j.Each(ctx, reader, files, r.handler(ctx, files, positions)); err != nil {
		return nil, err
	}
	r.tally.Warn(reader.Warnings()...)
	r.tally.Warn(r.judge.Rivalries()...)
	if o.Shards > 0 {
		r.report.Shard = e.shardOf(r, all)
	}
	return r.finish(ctx)
}

func without(files, ignored []string) []string {
	for _, path := range ignored {
		info, err := os.Stat(path)
		if err != nil {
			continue
		}
		files = slices.DeleteFunc(files, func(file string) bool {
			if filepath.Base(file) != filepath.Base(path) {
				return false
			}
			other, err := os.Stat(file)
			return err == nil && os.SameFile(info, other)
		})
	}
	return files
}

func byteCounter(files []string, progress func(done, total int64)) func(n int64) {
	if progress == nil {
		return nil
	}
	var total int64
	for _, file := range files {
		if info, err := os.Stat(file); err == nil {
			total += info.Size()
		}
	}
	var done atomic.Int64
	return func(n int64) { progress(min(done.Add(n), total), total) }
}

// handler takes the positions of files in the whole run's list, if they are only a part of it.
func (r *run) handler(ctx context.Context, files []string, positions []int) read.Handler {
	done := 0
	position := func() int {
		if positions != nil {
			return positions[done]
		}
		return done
	}
	return read.Handler{
		Bytes: byteCounter(files, r.options.ProgressBytes),
		Dump: func(d *native.Dump) func() error {
			judged := r.judge.Ahead(func() *outcome.Record { return r.judge.Dump(ctx, d) })
			return func() error {
				record := judged()
				if files[done] == "-" && r.options.Stream != nil {
					record.Process = nil
				}
				return r.add(record, position())
			}
		},
		Error: func(err *read.Error) error {
			return r.add(cmp.Or(r.judge.ReaderRecord(err), unreadable(err)), position())
		},
		File: func(f read.File) error {
			if f.UnreadStacks > 0 {
				r.tally.Warn(f.Warning())
				r.tally.AddUnread(f.UnreadStacks, fmt.Sprintf("%s:%d", f.Source, f.FirstUnread))
			}
			if f.Dumps > 0 || !shard.IsReport(f.Source) {
				r.tally.AddFile(f.Dumps)
			}
			return nil
		},
		Done: func(index int) error {
			done = index + 1
			if r.options.Progress != nil {
				r.options.Progress(done, len(files))
			}
			return nil
		},
	}
}

// RunDumps is [Engine.Run] for dumps in memory, taken one at a time. It sets
// their signatures and in_app marks, and gives one that has no walk an empty one.
func (e *Engine) RunDumps(ctx context.Context, dumps iter.Seq[*native.Dump], o RunOptions) (*Report, error) {
	if o.Shards != 0 {
		return nil, errors.New("only files can be split into shards")
	}
	r, err := e.newRun(ctx, e.newJudge(o), o, nil)
	if err != nil {
		return nil, err
	}
	defer r.close()
	for d := range dumps {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		d.Schema = native.SchemaVersion
		if len(d.Walks) == 0 {
			d.Walks = make([]native.Walk, 1)
		}
		judged := r.judge.Ahead(func() *outcome.Record { return r.judge.Dump(ctx, d) })
		if err := r.add(judged(), 0); err != nil {
			return nil, err
		}
	}
	r.tally.Warn(r.judge.Rivalries()...)
	return r.finish(ctx)
}

func unreadable(err *read.Error) *outcome.Record {
	problem := outcome.Problem{Source: err.Source, Line: err.Line, Message: err.Err.Error()}
	return &outcome.Record{Errors: []outcome.Error{{Problem: problem, Culprit: err.Source}}}
}

func (r *run) printFrom(record *outcome.Record) {
	for _, line := range record.Printed {
		if r.print != nil {
			r.print(r.masker.Text(line))
		}
	}
}

func (r *run) add(record *outcome.Record, file int) error {
	r.printFrom(record)
	record.File, record.Printed = file, nil
	return r.tally.Add(record)
}

func (r *run) finish(ctx context.Context) (*Report, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	batch := r.tally.EndInput()
	batch.Errors = r.errorTexts()
	if r.options.Shards == 0 {
		for _, record := range r.judge.Summarize(ctx, batch) {
			if err := cmp.Or(ctx.Err(), r.add(record, 0)); err != nil {
				return nil, err
			}
		}
	}
	if err := cmp.Or(r.tally.Close(), ctx.Err()); err != nil {
		return nil, err
	}
	if r.renderer != nil {
		r.render(ctx, *batch)
	}
	report := r.publish(batch.Totals, batch.Unmoved)
	report.Rendered = r.rendered
	return report, nil
}

// shardOf returns what a run over its part of all files leaves for the merge.
func (e *Engine) shardOf(r *run, all []string) *Shard {
	o := e.options
	settings := fmt.Appendf(nil, "%q %q %v %q %q %d", o.Conditions, o.Disable, o.Severity, o.App, o.Skip, len(o.Symbols))
	if o.Encoding != "" {
		settings = fmt.Appendf(settings, " %q", o.Encoding)
	}
	if len(o.Exclude) > 0 {
		settings = fmt.Appendf(settings, " %q", o.Exclude)
	}
	for _, p := range e.packs {
		for _, file := range p.Files {
			settings = fmt.Appendf(settings, " %s", judge.Digest(file.Text))
		}
		for _, s := range p.Scripts {
			settings = append(settings, s.Loaded...)
		}
	}
	stored := o.settings()
	stored.Params = mask.Value(e.masker, stored.Params)
	settings = fmt.Appendf(settings, "%q", stored.Params)
	return &Shard{&shard.Shard{
		Version: shard.Version, Index: r.options.Shard, Count: r.options.Shards,
		Inputs: judge.Digest([]byte(filepath.ToSlash(strings.Join(all, "\x00")))), Rules: judge.Digest(settings),
		Origins: r.judge.Origins(), Settings: stored, Release: r.options.Release, Baseline: r.options.Baseline.orNil(),
		Nanoseconds: r.judge.Nanoseconds(), Part: mask.Value(e.masker, r.tally.Part(r.options.FailOn)),
	}}
}
