package judge

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/triage/triage/engine/internal/outcome"
	"github.com/triage/triage/engine/internal/script"
	"github.com/triage/triage/native"
)

// A runningScript is a script in one run.
type runningScript struct {
	Script
	*standing
	origin int
}

// printTo returns what gathers a script's print in a record.
func printTo(r *outcome.Record) func(string) {
	return func(line string) { r.Printed = append(r.Printed, line) }
}

func (s runningScript) fail(r *outcome.Record, errs ...error) {
	for _, err := range errs {
		if err != nil {
			overruns := script.Overruns(err)
			s.seen.Add(int32(overruns))
			r.Errors = append(r.Errors, outcome.Error{Problem: outcome.Problem{Message: err.Error()}, Culprit: s.File.Display, Overruns: overruns})
		}
	}
}

// Prepare starts a dump's record. Its Dump has been through each triage_prepare in turn, and is signed.
func (j *Judge) Prepare(ctx context.Context, d *native.Dump) *outcome.Record {
	r := &outcome.Record{Dump: d}
	for _, s := range j.scripts {
		if s.Prepares() && !s.dropped.Load() {
			j.prepareBy(ctx, r, s)
		}
	}
	j.options.Signer.Sign(r.Dump)
	r.Source, r.Line = r.Dump.Source, r.Dump.Line
	return r
}

func (j *Judge) prepareBy(ctx context.Context, r *outcome.Record, s runningScript) {
	if j.clocks != nil {
		defer j.charge(s.origin, time.Now())
	}
	var err error
	r.Dump, err = s.Prepare(ctx, r.Dump, printTo(r))
	s.fail(r, err)
}

// Renderer returns the one script's triage_render. Its record has what the hook printed, or how it failed.
func (j *Judge) Renderer() (func(context.Context, *outcome.Batch) (string, *outcome.Record), error) {
	var found []runningScript
	for _, s := range j.scripts {
		if s.Renders() {
			found = append(found, s)
		}
	}
	switch {
	case len(found) == 0:
		return nil, errors.New("the script format needs a script that defines triage_render(batch), and calls it nowhere itself; load one with -r or the project's rules")
	case len(found) > 1:
		return nil, fmt.Errorf("both %s and %s define triage_render; load one, or have one choose by params", found[0].File.Display, found[1].File.Display)
	}
	return func(ctx context.Context, batch *outcome.Batch) (string, *outcome.Record) {
		r := &outcome.Record{}
		text, err := found[0].Render(ctx, batch, printTo(r))
		found[0].fail(r, err)
		return text, r
	}, nil
}
