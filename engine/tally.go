package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/triage/triage/engine/internal/flame"
	"github.com/triage/triage/rules"
)

// maxFailuresEach is how many errors of one rule, script or input are listed; the rest are counted.
const maxFailuresEach = 100

const finallyHint = "a rule looks for FINALLY frames, which text and crash reports show only with the program's own code: " +
	"pass --symbols with its jars, class folders or DLLs"

// A tally turns records into a report. It keeps little of each, as there may be millions.
type tally struct {
	options RunOptions
	origins []origin
	summary Summary
	// forgets says that a finding can be dropped once it has been streamed.
	forgets bool

	ledger
	// streamed counts the marks that Stream has had.
	streamed int

	examples []example
	// exampleCount counts the fingerprints that asked for an example, by severity.
	exampleCount [rules.Error + 1]int
	seen         map[string]bool
	snapshots    snapshots
	stacks       flame.Stacks
	views        []view
	// lockDumps counts the dumps with waits.
	lockDumps int

	errors       []Problem
	failureCount map[string]int
	warnings     []string
	blind        bool
	nanoseconds  []int64
}

func newTally(o RunOptions, origins []origin) *tally {
	if o.Baseline == nil {
		o.Baseline = &Baseline{}
	}
	needsAll := o.Accept || o.Health || o.Shards > 0 || slices.ContainsFunc(origins, origin.isOwnSummarizer)
	return &tally{
		options: o, origins: origins, forgets: o.StreamOnly && o.Stream != nil && !needsAll,
		summary: Summary{FailOn: o.FailOn},
		ledger:  ledger{bugAt: map[fingerprintKey]int32{}, lastWords: make([]lastWords, len(origins))},
		seen:    map[string]bool{}, failureCount: map[string]int{}, nanoseconds: make([]int64, len(origins)),
	}
}

func (t *tally) add(r *record) error {
	for _, f := range r.Failures {
		t.fail(f)
	}
	t.blind = t.blind || r.Blind
	t.snapshots.add(r)
	t.addView(r)
	if len(r.Hits) == 0 && r.Process == nil {
		return nil
	}
	// Whether a failure is known may hang on a file of its incident that is still to come.
	mustWait := r.Process != nil || len(t.processes) > 0 || t.options.Accept || t.options.Stream == nil
	if !mustWait && t.forgets {
		return t.passOn(r)
	}
	if t.addHits(r); mustWait {
		return nil
	}
	return t.stream()
}

func (t *tally) fail(f failure) {
	if t.failureCount[f.Culprit]++; t.failureCount[f.Culprit] <= maxFailuresEach {
		t.addError(f.Problem)
	}
}

func (t *tally) addError(p Problem) {
	t.errors = append(t.errors, p)
	if t.options.Problem != nil {
		t.options.Problem(p)
	}
}

func (t *tally) addHits(r *record) {
	place := t.addPlace(r)
	for i := range r.Hits {
		b := t.addMark(place, &r.Hits[i])
		if !t.forgets {
			t.offerExample(b, r, &r.Hits[i])
		}
	}
}

// passOn streams a record's findings and keeps nothing.
func (t *tally) passOn(r *record) error {
	for _, h := range r.Hits {
		f := Finding{Rule: h.Rule, Severity: h.Severity, Message: h.Message, Source: r.Source, Line: r.Line, Thread: h.Thread, Fingerprint: h.Fingerprint}
		if err := t.emit(t.withStatus(f, h.Role, h.Verdict)); err != nil {
			return err
		}
	}
	return nil
}

// stream passes on the findings that are waiting.
func (t *tally) stream() error {
	for ; t.streamed < len(t.marks); t.streamed++ {
		if err := t.emit(t.settled(&t.marks[t.streamed])); err != nil {
			return err
		}
	}
	return nil
}

func (t *tally) emit(f Finding) error {
	t.summary.count(&f)
	return t.options.Stream(f)
}

func (t *tally) settled(m *mark) Finding {
	return t.withStatus(t.finding(m), m.role, t.claims.value(m.verdict))
}

// findings returns them all, with their statuses as things stand.
func (t *tally) findings() []Finding {
	findings := make([]Finding, len(t.marks))
	for i := range findings {
		findings[i] = t.settled(&t.marks[i])
	}
	return findings
}

// withStatus lets no baseline excuse a regression.
func (t *tally) withStatus(f Finding, r role, verdict claim) Finding {
	entry := t.options.Baseline.entries[f.Fingerprint]
	if entry != nil {
		t.seen[f.Fingerprint] = true
	}
	f.Issue = verdict.Issue
	switch {
	case verdict.Regression:
		f.Status = StatusRegression
	// On a healthy stack, what one rule sees has nothing to do with what another saw.
	case verdict.Issue != "", entry != nil && (r != roleBystander || slices.Contains(entry.Rules, f.Rule)):
		f.Status = StatusKnown
	default:
		f.Status = StatusNew
	}
	return f
}

func (t *tally) finish(ctx context.Context, e *Engine) (*Report, error) {
	aliases := t.joinIncidents()
	report := &Report{Schema: reportVersion, Unmoved: t.snapshots.unmoved()}
	if t.options.Shards == 0 {
		t.summarize(ctx, e, report.Unmoved)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	for _, culprit := range slices.Sorted(maps.Keys(t.failureCount)) {
		if more := t.failureCount[culprit] - maxFailuresEach; more > 0 {
			t.addError(Problem{Source: culprit, Message: fmt.Sprintf("%d more errors like those above", more)})
		}
	}
	if t.options.Accept && len(t.errors) == 0 {
		t.accept()
	}
	t.bugAt = nil
	if !t.forgets {
		report.Findings = t.findings()
		report.Groups = e.group(t, report.Findings)
		linkSimilar(report.Groups, aliases)
	}
	if t.options.Stream == nil {
		for i := range report.Findings {
			t.summary.count(&report.Findings[i])
		}
	} else if err := t.stream(); err != nil {
		return nil, err
	}
	if t.options.Health {
		report.Health = t.health()
	}
	if t.options.Threads {
		report.Threads = t.threads()
	}
	if t.options.Shards == 0 {
		report.Unseen = t.options.Baseline.except(t.seen)
	}
	slices.Sort(t.warnings)
	report.Errors, report.Warnings = t.errors, slices.Compact(t.warnings)
	if t.blind {
		report.Warnings = append(report.Warnings, finallyHint)
	}
	report.Summary = t.summary
	report.Summary.countGroups(report.Groups)
	return report, nil
}

// accept adds the new findings to the baseline.
func (t *tally) accept() {
	for i, f := range t.findings() {
		if f.Status == StatusNew {
			t.options.Baseline.add(f.Fingerprint, t.signature(&t.marks[i]), f.Rule)
		}
	}
}

func (s *Summary) count(f *Finding) {
	if s.Findings++; f.Fails(s.FailOn) {
		s.Failing++
	}
}

func (s *Summary) countGroups(groups []Group) {
	for i := range groups {
		s.Failures += groups[i].Count
		switch groups[i].Status {
		case StatusNew:
			s.New++
		case StatusKnown:
			s.Known++
		case StatusRegression:
			s.Regressions++
		}
	}
}
