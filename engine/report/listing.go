package report

import (
	"iter"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/triage/triage/engine"
)

// isSample reports whether the report's lists leave findings out.
func isSample(r *engine.Report) bool { return len(r.Findings) < r.Summary.Findings }

// allFindings yields the findings in input order: all, unless the report is a sample with no listing.
func allFindings(r *engine.Report) iter.Seq[engine.Finding] {
	if r.Listing != nil {
		return r.Listing.Findings()
	}
	return slices.Values(r.Findings)
}

// allSightings is like allFindings, for the group at a position in the report.
func allSightings(r *engine.Report, group int) iter.Seq[engine.Sighting] {
	if r.Listing != nil {
		return r.Listing.Sightings(group)
	}
	return slices.Values(r.Groups[group].Sightings)
}

// fromListing has the encoder take the lists that are samples from the report's listing.
func fromListing(r *engine.Report) json.Options {
	if r.Listing == nil {
		return json.JoinOptions()
	}
	// The encoder comes to each group's sightings, and then to its findings, which are the only list of numbers.
	group := -1
	return json.WithMarshalers(json.JoinMarshalers(
		json.MarshalToFunc(func(e *jsontext.Encoder, _ []engine.Sighting) error {
			group++
			return encodeList(e, r.Listing.Sightings(group))
		}),
		json.MarshalToFunc(func(e *jsontext.Encoder, _ []int) error { return encodeList(e, r.Listing.Members(group)) }),
		json.MarshalToFunc(func(e *jsontext.Encoder, _ []engine.Finding) error { return encodeList(e, r.Listing.Findings()) }),
	))
}

func encodeList[T any](e *jsontext.Encoder, items iter.Seq[T]) error {
	if err := e.WriteToken(jsontext.BeginArray); err != nil {
		return err
	}
	for item := range items {
		if err := json.MarshalEncode(e, &item); err != nil {
			return err
		}
	}
	return e.WriteToken(jsontext.EndArray)
}
