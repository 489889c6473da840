package tally

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/triage/triage/engine/internal/outcome"
	"github.com/triage/triage/engine/internal/snapshot"
	"github.com/triage/triage/rules"
)

// A Part is a shard's tally, as it is stored.
type Part struct {
	Totals   PartTotals        `json:"totals"`
	Warnings []string          `json:"warnings,omitempty"`
	Records  []*outcome.Record `json:"records"`
	Frames   snapshot.Frames   `json:"frames,omitempty"`
	Stacks   stackTable        `json:"stacks"`
}

// PartTotals has, beside the totals, the gate that the shard was run with.
type PartTotals struct {
	outcome.Totals
	FailOn rules.Severity `json:"fail_on,omitzero"`
}

// Part returns what a shard has tallied. It comes before [Tally.EndInput].
func (t *Tally) Part(failOn rules.Severity) Part {
	return Part{PartTotals{t.totals, failOn}, t.warnings, t.records, t.snapshots.Frames(), t.stacks.table()}
}

// Merge adds the parts of all shards, as if one run had read their inputs.
func (t *Tally) Merge(parts []*Part) error {
	var records []*outcome.Record
	for i, p := range parts {
		t.totals.Files += p.Totals.Files
		t.totals.EmptyFiles += p.Totals.EmptyFiles
		t.totals.AddUnread(p.Totals.Unread, p.Totals.FirstUnread)
		t.totals.Dumps += p.Totals.Dumps
		t.totals.Walks += p.Totals.Walks
		t.Warn(p.Warnings...)
		t.snapshots.AddFrames(p.Frames)
		intact := true
		renumbered := func(rows []outcome.StackCount) []outcome.StackCount {
			if !t.options.Threads {
				return nil
			}
			rows, ok := t.stacks.adopt(stackTable{Names: p.Stacks.Names, Stacks: rows})
			intact = intact && ok
			return rows
		}
		t.stacks.add(renumbered(p.Stacks.Stacks))
		for _, stored := range p.Records {
			// Every shard reports a path that gave no files.
			if r := *stored; r.File >= 0 || i == 0 {
				r.Stacks = renumbered(r.Stacks)
				records = append(records, &r)
			}
		}
		if !intact {
			return fmt.Errorf("the stacks of shard %d/%d are damaged", i+1, len(parts))
		}
	}
	slices.SortStableFunc(records, func(a, b *outcome.Record) int { return cmp.Compare(a.File, b.File) })
	for _, r := range records {
		if err := t.Add(r); err != nil {
			return err
		}
	}
	return nil
}
