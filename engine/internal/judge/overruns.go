package judge

import (
	"fmt"
	"sync/atomic"

	"github.com/triage/triage/engine/internal/outcome"
	"github.com/triage/triage/engine/internal/script"
)

// A script that keeps passing its limits is dropped for the rest of the run. Where
// that happens must not depend on the workers, so it is decided in input order, and
// what a worker did ahead of that point is done again.

// A standing is one script's overruns in a run.
type standing struct {
	// seen counts them as the workers meet them, and counted in input order.
	seen    atomic.Int32
	counted int
	dropped atomic.Bool
	// retired says that its readers have stopped too: see readers.go.
	retired atomic.Bool
}

// Ahead does the work for one dump now, on any worker. The function that it returns
// gives the record, and is called in input order. It may do the work again.
func (j *Judge) Ahead(work func() *outcome.Record) (inOrder func() *outcome.Record) {
	var r *outcome.Record
	drops := j.drops.Load()
	if !j.isAboutToDrop() {
		r = work()
	}
	return func() *outcome.Record {
		if r == nil || drops != j.drops.Load() {
			r = work()
		}
		j.countOverruns(r)
		return r
	}
}

// isAboutToDrop keeps a worker from spending a script's whole limit on each dump that it has in hand.
func (j *Judge) isAboutToDrop() bool {
	for i := range j.scripts {
		if s := j.scripts[i].standing; s.seen.Load() >= script.MaxOverruns && !s.dropped.Load() {
			return true
		}
	}
	return false
}

func (j *Judge) countOverruns(r *outcome.Record) {
	for _, e := range r.Errors {
		if e.Overruns == 0 {
			continue
		}
		for _, s := range j.scripts {
			if s.File.Display != e.Culprit || s.dropped.Load() {
				continue
			}
			s.counted += e.Overruns
			if s.counted >= script.MaxOverruns {
				s.dropped.Store(true)
				j.drops.Add(1)
				r.Errors = append(r.Errors, outcome.Error{Culprit: e.Culprit + ", dropped", Problem: outcome.Problem{
					Source: e.Culprit, Message: fmt.Sprintf("the script keeps passing its limits, so it is dropped for the rest of the run, after %s", place(r.Source, r.Line)),
				}})
			}
		}
	}
}
