package report

import (
	"io"
	"strings"

	"github.com/triage/triage/engine"
	"github.com/triage/triage/engine/internal/junit"
	"github.com/triage/triage/engine/internal/termtext"
)

func writeJUnit(w io.Writer, r *engine.Report) error {
	c := newCatalog(r)
	suite := junit.Suite{Name: "triage"}
	for i := range r.Groups {
		suite.Cases = append(suite.Cases, c.junitCase(&r.Groups[i]))
	}
	for _, problem := range r.Errors {
		suite.Cases = append(suite.Cases, junit.Case{
			Class: "triage.errors", Name: join(": ", place(problem.Source, problem.Line), firstLine(problem.Message)),
			File: problem.Source, Line: problem.Line,
			Outcome: junit.Errored, Message: firstLine(problem.Message), Detail: problem.Error(),
		})
	}
	// Jenkins fails a build whose report has no case.
	if len(suite.Cases) == 0 {
		suite.Cases = []junit.Case{{Class: "triage", Name: "no findings", Detail: readSummary(&r.Summary)}}
	}
	return junit.Write(w, "triage", suite)
}

func (c *catalog) junitCase(g *engine.Group) junit.Case {
	// The fingerprint keeps names unique, and lets a CI server follow a bug across builds.
	out := junit.Case{
		Class: "triage." + mostSevereRule(g).ID, Name: termtext.Cut(title(g), maxNameChars) + " [" + g.Fingerprint + "]",
		Type: g.Severity.String(), Detail: c.describe(g),
	}
	if sightings := c.sightings(g); len(sightings) > 0 {
		out.File, out.Line = sightings[0].Source, sightings[0].Line
	}
	switch failure := worstFailure(c.Report, g); {
	case failure != nil:
		out.Outcome = junit.Failed
		out.Message = standing(g) + ", " + count(g.Count, "sighting") + around(": ", firstLine(failure.Message), "")
	case g.Status == engine.StatusKnown:
		out.Outcome = junit.Skipped
		out.Message = knownReason(g)
	}
	return out
}

func knownReason(g *engine.Group) string {
	return "known" + around(": ", join("; ", strings.Join(g.Issues, ", "), firstLine(g.Note)), "")
}

func firstLine(s string) string {
	line, _, _ := strings.Cut(s, "\n")
	return termtext.Cut(strings.TrimSuffix(line, "\r"), maxPartChars)
}
