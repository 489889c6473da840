package engine

import (
	"context"
	"errors"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/triage/triage/engine/internal/split"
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
	// Shard, from 1, and Shards make the run do one part of its inputs, for [Engine.Merge].
	Shard, Shards int
	// Ignore holds files that are not inputs even if a folder has them, such as the last run's reports.
	Ignore []string

	// Health and Threads ask for those parts of the [Report].
	Health, Threads bool
	// Stream receives each finding in input order, as soon as its status is certain.
	// Dumps from standard input are then not joined into incidents, which would hold them back.
	Stream func(Finding) error
	// StreamOnly lets the report do without its findings and groups, and so keeps memory flat.
	StreamOnly bool
	// Problem receives each of the report's errors as it happens.
	Problem func(Problem)
	// Progress is called at the start, and each time an input file is finished.
	Progress func(done, total int)
}

// A run feeds one tally.
type run struct {
	evaluator
	tally *tally
	// shard gathers the records, if this run is one.
	shard *shardState
}

func (e *Engine) newRun(o RunOptions) (*run, error) {
	switch {
	case o.Shards < 0 || o.Shards > 0 && (o.Shard < 1 || o.Shard > o.Shards):
		return nil, errors.New("the shard must be from 1 to the number of shards")
	case o.Shards > 0 && o.Accept:
		return nil, errors.New("one shard cannot update the baseline; do that in the merge")
	}
	r := &run{evaluator: evaluator{Engine: e, origins: e.listOrigins()}}
	if o.Health {
		r.clocks = make([]atomic.Int64, len(r.origins.list))
	}
	r.tally = newTally(o, r.origins.list)
	r.tally.warnings = e.unknownIDs(r.origins)
	return r, nil
}

// Run reads the dumps at paths and applies the rules and scripts. A path is a
// file, a folder, a glob, an archive or "-". What cannot be read goes into
// [Report].Errors and stops nothing; an error means that there is no report.
func (e *Engine) Run(ctx context.Context, paths []string, o RunOptions) (*Report, error) {
	r, err := e.newRun(o)
	if err != nil {
		return nil, err
	}
	reader, err := e.reader()
	if err != nil {
		return nil, err
	}
	all, missing := read.Expand(paths)
	all = without(all, o.Ignore)
	files, positions := all, []int(nil)
	if o.Shards > 0 {
		if slices.Contains(all, "-") {
			return nil, errors.New("standard input cannot be split into shards; save it to a file")
		}
		all = slices.DeleteFunc(all, isShardReport)
		r.shard = r.newShard(all, o)
		files, positions = split.Pick(all, o.Shard-1, o.Shards)
	}
	for _, err := range missing {
		if err := r.add(unreadable(err), -1); err != nil {
			return nil, err
		}
	}
	if o.Progress != nil {
		o.Progress(0, len(files))
	}
	if err := reader.Each(ctx, files, r.handler(ctx, files, positions)); err != nil {
		return nil, err
	}
	r.tally.warnings = append(r.tally.warnings, reader.Warnings()...)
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
		Dump: func(d *native.Dump) func() error {
			rec, printed := r.evaluate(ctx, d)
			return func() error {
				if files[done] == "-" && r.tally.options.Stream != nil {
					rec.Process = nil
				}
				r.print(printed)
				return r.add(rec, position())
			}
		},
		Error: func(err *read.Error) error { return r.add(unreadable(err), position()) },
		File: func(f read.File) error {
			if f.Dumps == 0 && isShardReport(f.Source) {
				return nil
			}
			r.tally.summary.Files++
			if f.Dumps == 0 {
				r.tally.summary.EmptyFiles++
			}
			return nil
		},
		Done: func(index int) error {
			done = index + 1
			if progress := r.tally.options.Progress; progress != nil {
				progress(done, len(files))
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
	r, err := e.newRun(o)
	if err != nil {
		return nil, err
	}
	for d := range dumps {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if d.Schema = native.SchemaVersion; len(d.Walks) == 0 {
			d.Walks = make([]native.Walk, 1)
		}
		rec, printed := r.evaluate(ctx, d)
		r.print(printed)
		if err := r.add(rec, 0); err != nil {
			return nil, err
		}
	}
	return r.finish(ctx)
}

func unreadable(err *read.Error) *record {
	return &record{Failures: []failure{{readProblem(err), err.Source}}}
}

func (e *Engine) print(lines []string) {
	for _, line := range lines {
		if e.options.Print != nil {
			e.options.Print(line)
		}
	}
}

func (r *run) add(rec *record, file int) error {
	rec.File = file
	t := r.tally
	if d := rec.dump; d != nil {
		t.summary.Dumps++
		t.summary.Walks += len(d.Walks)
		t.snapshots.keepStacks(rec.Snapshot, d)
		if t.options.Threads || r.shard != nil {
			if rec.Waits = waitsOf(d); rec.Process != nil {
				rec.Stacks = t.stacks.Rows(d)
			} else {
				t.stacks.AddDump(d)
			}
		}
	}
	err := t.add(rec)
	if r.shard != nil {
		r.shard.keep(rec)
	}
	return err
}

func (r *run) finish(ctx context.Context) (*Report, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	for i := range r.clocks {
		r.tally.nanoseconds[i] = r.clocks[i].Load()
	}
	if r.shard == nil {
		return r.tally.finish(ctx, r.Engine)
	}
	r.shard.takeTotals(r.tally)
	report, err := r.tally.finish(ctx, r.Engine)
	if err == nil {
		report.Shard = &Shard{r.shard}
	}
	return report, err
}
