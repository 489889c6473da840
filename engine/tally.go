package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/triage/triage/engine/internal/flame"
	"github.com/triage/triage/engine/internal/incident"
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

	findings []Finding
	// marks has an entry for each finding, and places one for each dump with a finding or a process.
	marks  []mark
	places []place
	// processes holds the places that may belong to an incident.
	processes []incident.Report
	// lastWords has an entry for each origin.
	lastWords []words
	// streamed counts the findings that Stream has had.
	streamed int

	// bugs has an entry for each fingerprint, and bugAt its position.
	bugs  []bug
	bugAt map[string]int32
	// examples counts the fingerprints that asked for an example, by severity.
	examples  [rules.Error + 1]int
	factSets  map[facts]*facts
	seen      map[string]bool
	snapshots snapshots
	stacks    flame.Stacks
	locks     []LockGraph
	lockDumps int

	errors       []Problem
	failureCount map[string]int
	warnings     []string
	blind        bool
	nanoseconds  []int64
}

// A mark is the rest of what is known of a finding.
type mark struct {
	advice        string
	claimed       *claims
	place, origin int32
	bug           int32
	role          role
	regrouped     bool
}

type words struct{ message, advice string }

type claims struct{ own, verdict claim }

func (m *mark) verdict() claim {
	if m.claimed == nil {
		return claim{}
	}
	return m.claimed.verdict
}

// A place is a dump.
type place struct {
	// facts is nil if there are none.
	facts *facts
	// process is the index in processes, or -1.
	process int32
	// incident is the first place of the same process.
	incident int32
}

// A bug is what is kept once for each fingerprint.
type bug struct {
	signature string
	example   *example
}

func newTally(o RunOptions, origins []origin) *tally {
	if o.Baseline == nil {
		o.Baseline = &Baseline{}
	}
	needsAll := o.Accept || o.Health || o.Shards > 0 || slices.ContainsFunc(origins, origin.isOwnSummarizer)
	return &tally{
		options: o, origins: origins, forgets: o.StreamOnly && o.Stream != nil && !needsAll,
		summary: Summary{FailOn: o.FailOn},
		bugAt:   map[string]int32{}, factSets: map[facts]*facts{}, seen: map[string]bool{}, failureCount: map[string]int{},
		nanoseconds: make([]int64, len(origins)), lastWords: make([]words, len(origins)),
	}
}

func (t *tally) add(r *record) error {
	for _, f := range r.Failures {
		t.fail(f)
	}
	t.blind = t.blind || r.Blind
	t.snapshots.add(r)
	t.addWaits(r)
	if len(r.Hits) == 0 && r.Process == nil {
		return nil
	}
	t.addHits(r)
	// Whether a failure is known may hang on a file of its incident that is still to come.
	if len(t.processes) > 0 || t.options.Accept || t.options.Stream == nil {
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
	index := int32(len(t.places))
	p := place{facts: t.keepFacts(r.Facts), process: -1, incident: index}
	if r.Process != nil {
		p.process = int32(len(t.processes))
		t.processes = append(t.processes, r.Process.With(r.Source, r.signatures()))
	}
	t.places = append(roomFor(t.places), p)
	for i := range r.Hits {
		h := &r.Hits[i]
		last := &t.lastWords[h.Origin]
		h.Message, h.Advice = keepText(&last.message, h.Message), keepText(&last.advice, h.Advice)
		m := mark{advice: h.Advice, place: index, origin: int32(h.Origin), role: h.Role, regrouped: h.Regrouped}
		if h.Verdict.Issue != "" {
			m.claimed = &claims{h.Claim, h.Verdict}
		}
		if !t.forgets {
			m.bug = t.keepBug(r, h)
		}
		t.marks = append(roomFor(t.marks), m)
		t.findings = append(roomFor(t.findings), Finding{
			Rule: h.Rule, Severity: h.Severity, Message: h.Message,
			Source: r.Source, Line: r.Line, Thread: h.Thread, Fingerprint: h.Fingerprint,
		})
	}
}

// roomFor doubles a full slice until it is large. Append alone would copy it five times over.
func roomFor[T any](s []T) []T {
	const large = 1 << 15
	if len(s) == cap(s) && len(s) < large {
		return slices.Grow(s, len(s))
	}
	return s
}

// keepText shares one copy among the findings of a rule that repeats itself.
// It must be a copy, as the text may be a slice of a reader's buffer.
func keepText(last *string, text string) string {
	if text != *last {
		*last = strings.Clone(text)
	}
	return *last
}

func (t *tally) keepFacts(f facts) *facts {
	if t.forgets || f == (facts{}) {
		return nil
	}
	kept := t.factSets[f]
	if kept == nil {
		kept = new(f)
		t.factSets[f] = kept
	}
	return kept
}

// stream gives the waiting findings their status and passes them on.
func (t *tally) stream() error {
	for ; t.streamed < len(t.findings); t.streamed++ {
		f := &t.findings[t.streamed]
		t.settle(f, &t.marks[t.streamed])
		t.summary.Findings++
		if f.Fails(t.options.FailOn) {
			t.summary.Failing++
		}
		if t.options.Stream != nil {
			if err := t.options.Stream(*f); err != nil {
				return err
			}
		}
	}
	if t.forgets {
		t.findings, t.marks, t.places, t.streamed = t.findings[:0], t.marks[:0], t.places[:0], 0
	}
	return nil
}

// settle sets a finding's status. The baseline cannot excuse a regression.
func (t *tally) settle(f *Finding, m *mark) {
	verdict := m.verdict()
	entry := t.options.Baseline.entries[f.Fingerprint]
	if entry != nil {
		t.seen[f.Fingerprint] = true
	}
	f.Issue = verdict.Issue
	switch {
	case verdict.Regression:
		f.Status = StatusRegression
	// On a healthy stack, what one rule sees has nothing to do with what another saw.
	case verdict.Issue != "", entry != nil && (m.role != roleBystander || slices.Contains(entry.Rules, f.Rule)):
		f.Status = StatusKnown
	default:
		f.Status = StatusNew
	}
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
	if err := t.stream(); err != nil {
		return nil, err
	}

	t.bugAt = nil
	if !t.forgets {
		report.Findings, report.Groups = t.findings, t.groups()
		linkSimilar(report.Groups, aliases)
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
	for i := range t.findings {
		t.settle(&t.findings[i], &t.marks[i])
	}
	for i, f := range t.findings {
		if f.Status == StatusNew {
			t.options.Baseline.add(f.Fingerprint, t.bugs[t.marks[i].bug].signature, f.Rule)
		}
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
