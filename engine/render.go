package engine

import (
	"context"
	"slices"

	"github.com/triage/triage/engine/internal/mask"
	"github.com/triage/triage/engine/internal/outcome"
)

// render calls triage_render on a closed tally, so that it sees what the other
// reports show. It masks the batch and not the text, whose syntax is unknown and
// which may hold a token of the script's own on purpose.
func (r *run) render(ctx context.Context, batch outcome.Batch) {
	_, groups := r.tally.Groups()
	batch.Findings, batch.Groups, batch.Errors = slices.Collect(r.tally.AllFindings()), slices.Collect(groups), r.errorTexts()
	text, record := r.renderer(ctx, mask.Value(r.masker, &batch))
	r.printFrom(record)
	for _, e := range record.Errors {
		r.publishProblem(e.Problem)
	}
	if len(record.Errors) == 0 {
		r.rendered = &text
	}
}

func (r *run) errorTexts() []string { return mapped(r.report.Errors, Problem.Error) }
