package engine

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/triage/triage/engine/internal/junit"
	"github.com/triage/triage/engine/internal/script"
	"github.com/triage/triage/engine/internal/termtext"
)

// WriteText writes each test that did not pass, with what differed, and then the
// totals. If verbose is set it lists the others too. Broken tests are left to
// [TestReport.Err].
func (r *TestReport) WriteText(w io.Writer, color, verbose bool) error {
	palette := termtext.Palette(color)
	var b strings.Builder
	for _, result := range r.Results {
		place := fmt.Sprintf("%s:%d: %s", result.File, result.Line, result.Subject)
		switch result.Outcome {
		case TestPassed:
			if verbose {
				fmt.Fprintf(&b, "%s   %s\n", palette.Paint(termtext.Green, "ok"), termtext.Clean(place+": "+result.Name))
			}
		case TestMissing:
			fmt.Fprintf(&b, "%s %s\n", palette.Paint(termtext.Yellow, "NONE"), termtext.Clean(place+": "+result.Detail))
		case TestFailed:
			fmt.Fprintf(&b, "%s %s\n", palette.Paint(termtext.Alert, "FAIL"), termtext.Clean(place+": "+result.Name))
			for _, line := range termtext.Lines(result.Detail) {
				b.WriteString("     " + line + "\n")
			}
			b.WriteByte('\n')
		}
	}
	fmt.Fprintf(&b, "%d passed, %d failed", r.Count(TestPassed), r.Count(TestFailed))
	if n := r.Count(TestBroken); n > 0 {
		fmt.Fprintf(&b, ", %d could not run", n)
	}
	if n := r.Count(TestMissing); n > 0 {
		fmt.Fprintf(&b, "; rules and scripts with no tests: %d", n)
	}
	_, err := io.WriteString(w, b.String()+"\n")
	return err
}

// Err lists the tests that could not be run, one a line, or is nil.
func (r *TestReport) Err() error {
	var errs []error
	for _, result := range r.Results {
		switch {
		case result.Outcome != TestBroken:
		case script.IsScript(result.File):
			errs = append(errs, Problem{Message: result.Detail})
		default:
			errs = append(errs, Problem{result.File, result.Line, result.Subject + ": " + result.Detail})
		}
	}
	return errors.Join(errs...)
}

// WriteJUnit writes a suite for each file. What has no tests is a skipped case
// or, if requireTests is set, a failed one.
func (r *TestReport) WriteJUnit(w io.Writer, requireTests bool) error {
	outcomes := [...]junit.Outcome{TestPassed: junit.Passed, TestFailed: junit.Failed, TestBroken: junit.Errored, TestMissing: junit.Skipped}
	if requireTests {
		outcomes[TestMissing] = junit.Failed
	}
	var suites []junit.Suite
	for _, result := range r.Results {
		i := slices.IndexFunc(suites, func(s junit.Suite) bool { return s.Name == result.File })
		if i < 0 {
			i, suites = len(suites), append(suites, junit.Suite{Name: result.File})
		}
		summary, _, _ := strings.Cut(result.Detail, "\n")
		suites[i].Cases = append(suites[i].Cases, junit.Case{
			Class: result.Subject, Name: result.Name, File: result.File, Line: result.Line,
			Outcome: outcomes[result.Outcome], Message: summary, Detail: result.Detail,
		})
	}
	return junit.Write(w, "triage test", suites...)
}
