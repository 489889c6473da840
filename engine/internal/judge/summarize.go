package judge

import (
	"context"
	"time"

	"github.com/triage/triage/engine/internal/outcome"
	"github.com/triage/triage/engine/internal/signature"
	"github.com/triage/triage/engine/internal/snapshot"
	"github.com/triage/triage/engine/internal/variant"
	"github.com/triage/triage/native"
)

// Summarize runs the summarize hooks, each over the same batch. It gives a record
// for what each printed and how it failed, and one for each of its findings.
func (j *Judge) Summarize(ctx context.Context, batch *outcome.Batch) []*outcome.Record {
	var records []*outcome.Record
	for _, s := range j.scripts {
		if !s.Summarizes() || s.dropped.Load() {
			continue
		}
		r, start := &outcome.Record{}, time.Now()
		findings, err := s.Summarize(ctx, batch, printTo(r))
		if j.clocks != nil {
			j.charge(s.origin, start)
		}
		j.addFromScript(r, s, findings, err)
		records = append(records, r)
		for _, f := range r.Findings {
			j.settleOfBatch(&f, batch)
			records = append(records, &outcome.Record{Source: f.Source, Line: f.Line, Findings: []outcome.Finding{f}})
		}
		r.Findings = nil
	}
	return records
}

// settleOfBatch groups a finding of summarize by its group, or the stack of the
// followed thread that it names, or else by its id. The shape of its message then says what it is about.
func (j *Judge) settleOfBatch(f *outcome.Finding, batch *outcome.Batch) {
	f.Issue.Regression = j.isRegression(&f.Statement, "")
	f.Severity, f.KnownAs, f.Signature = j.severity(&f.Statement), f.Issue, "batch: "+f.Rule
	w := followedWalk(batch, f)
	if w != nil {
		f.Example = &native.Dump{Schema: native.SchemaVersion, Source: f.Source, Line: f.Line, Event: native.EventSnapshot, Walks: []native.Walk{*w}}
		j.options.Signer.Sign(f.Example)
		f.Signature = f.Example.Walks[0].Signature
	}
	f.Fingerprint = signature.Fingerprint(f.Signature)
	if f.Group != "" {
		regroup(f, f.Group)
	} else if w == nil {
		f.Variant, f.HasVariant = variant.OfFinding(f.Message, j.options.Signer.Secrets), true
	}
}

// followedWalk returns what the snapshots show of the thread that a finding names, or nil.
func followedWalk(batch *outcome.Batch, f *outcome.Finding) *native.Walk {
	for i := range batch.Unmoved {
		if u := &batch.Unmoved[i]; u.Source == f.Source && u.Line == f.Line && u.Walk.Thread == f.Thread {
			return &u.Walk
		}
	}
	for _, streaks := range [...][]snapshot.Streak{batch.Crowds, batch.Busy} {
		for i := range streaks {
			if s := &streaks[i]; s.Source == f.Source && s.Line == f.Line && s.Walk.Thread == f.Thread {
				return &s.Walk
			}
		}
	}
	return nil
}
