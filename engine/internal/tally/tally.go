// Package tally gathers a run's records, in input order, into what its report says.
//
// [Tally.Add] keeps little of each record (ledger.go, examples.go, threads.go), as
// there may be millions. After the last, [Tally.EndInput] joins each process's
// reports (incidents.go) and [Tally.Close] applies the baseline. The results are
// then read off as findings, groups (groups.go, similar.go), rule health (health.go)
// and graphs (threads.go, flame.go). part.go stores and restores a shard's tally.
package tally

import (
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/triage/triage/engine/internal/baseline"
	"github.com/triage/triage/engine/internal/mask"
	"github.com/triage/triage/engine/internal/outcome"
	"github.com/triage/triage/engine/internal/snapshot"
	"github.com/triage/triage/rules"
)

// maxErrorsEach is how many errors of one rule, script or input are listed; the rest are counted.
const maxErrorsEach = 100

const finallyHint = "a rule looks for FINALLY frames, which text and crash reports show only with the program's own code: " +
	"pass --symbols with its jars, class folders or DLLs"

// Options is the tally's part of the engine's RunOptions, which describes it.
type Options struct {
	Origins         []outcome.Origin
	Baseline        *baseline.Baseline
	Accept          bool
	IsShard         bool
	Health, Threads bool
	Stream          func(outcome.Finding) error
	StreamOnly      bool
	Problem         func(outcome.Problem)
	// Masker is for what the tally itself stores.
	Masker *mask.Masker
}

// A Tally serves one run or merge.
type Tally struct {
	options Options
	totals  outcome.Totals

	ledger
	// streamed counts the entries that Stream has had, and holdsBack says that the rest must wait for the end.
	streamed  int
	holdsBack bool
	// forgets says that a finding can be dropped once it has been streamed.
	forgets bool
	aliases []alias
	// seen holds the fingerprints of the baseline that the run has met.
	seen map[string]bool

	// exampleCount counts the fingerprints that asked for an example, by severity.
	exampleCount [rules.Error + 1]int
	snapshots    snapshot.Series
	stacks       stacks
	views        []view
	// lockDumps counts the dumps with waits.
	lockDumps int
	// records is kept by a shard.
	records []*outcome.Record

	errorCount   map[string]int
	warnings     []string
	needsSymbols bool
}

// New returns an empty tally.
func New(o Options) *Tally {
	needsAll := o.Accept || o.Health || o.IsShard || slices.ContainsFunc(o.Origins, outcome.Origin.NeedsFindings)
	return &Tally{
		options: o, ledger: newLedger(len(o.Origins)), seen: map[string]bool{}, errorCount: map[string]int{},
		holdsBack: o.Accept || o.Stream == nil, forgets: o.StreamOnly && o.Stream != nil && !needsAll,
	}
}

// AddFile counts a file that has been read.
func (t *Tally) AddFile(dumps int) {
	t.totals.Files++
	if dumps == 0 {
		t.totals.EmptyFiles++
	}
}

// Warn adds warnings to the report.
func (t *Tally) Warn(warnings ...string) { t.warnings = append(t.warnings, warnings...) }

// Add takes the next record. Its error is Stream's.
func (t *Tally) Add(r *outcome.Record) error {
	if d := r.Dump; d != nil {
		t.totals.Dumps++
		t.totals.Walks += len(d.Walks)
		t.snapshots.KeepStacks(r.Snapshot, d)
		t.takeThreads(r)
	}
	for _, e := range r.Errors {
		t.errorCount[e.Culprit]++
		if t.errorCount[e.Culprit] <= maxErrorsEach {
			t.options.Problem(e.Problem)
		}
	}
	t.needsSymbols = t.needsSymbols || r.NeedsSymbols
	t.snapshots.Add(r.Source, r.Line, r.Snapshot)
	// Whether a failure is known may hang on a file of its incident that is still to come.
	t.holdsBack = t.holdsBack || r.Process != nil
	if t.forgets && !t.holdsBack {
		return t.streamAndForget(r)
	}
	t.addView(r, t.keep(r))
	if t.options.IsShard && !r.IsEmpty() {
		r.Dump = nil
		t.records = append(t.records, r)
	}
	if t.holdsBack {
		return nil
	}
	return t.stream()
}

// keep enters a record's findings in the ledger. It returns nil if the dump has no place there.
func (t *Tally) keep(r *outcome.Record) *dump {
	if len(r.Findings) == 0 && r.Process == nil {
		return nil
	}
	d := t.addDump(r)
	for i := range r.Findings {
		b := t.addEntry(d, &r.Findings[i])
		if !t.forgets {
			t.offerExample(b, r, &r.Findings[i])
		}
	}
	return d
}

func (t *Tally) streamAndForget(r *outcome.Record) error {
	t.addView(r, nil)
	for _, f := range r.Findings {
		f.Source, f.Line, f.Status = r.Source, r.Line, t.status(f.Fingerprint, f.Rule, f.Role, f.KnownAs)
		if err := t.options.Stream(f); err != nil {
			return err
		}
	}
	return nil
}

// stream passes on the findings that are waiting.
func (t *Tally) stream() error {
	for ; t.streamed < len(t.entries); t.streamed++ {
		e := &t.entries[t.streamed]
		t.setStatus(e)
		if err := t.options.Stream(e.finding()); err != nil {
			return err
		}
	}
	return nil
}

// status lets no baseline excuse a regression.
func (t *Tally) status(fingerprint, rule string, role outcome.Role, issue outcome.KnownIssue) outcome.Status {
	accepted := t.options.Baseline.Entry(fingerprint)
	if accepted != nil {
		t.seen[fingerprint] = true
	}
	switch {
	case issue.Regression:
		return outcome.Regression
	// On a healthy stack, what one rule sees has nothing to do with what another saw.
	case issue.ID != "", accepted != nil && (role != outcome.Bystander || slices.Contains(accepted.Rules, rule)):
		return outcome.Known
	}
	return outcome.New
}

func (t *Tally) setStatus(e *entry) {
	e.status = t.status(e.bug.fingerprint, e.Rule, e.role, *e.knownAs)
}

func (t *Tally) setStatuses() {
	for i := range t.entries {
		t.setStatus(&t.entries[i])
	}
}

// EndInput joins the incidents, and returns the batch for summarize, whose findings may still be added.
func (t *Tally) EndInput() *outcome.Batch {
	t.holdsBack = true
	t.joinIncidents()
	batch := &outcome.Batch{Totals: t.totals, Unmoved: t.snapshots.Unmoved(), Busy: t.snapshots.Busy(), Crowds: t.snapshots.Crowds()}
	if !t.options.IsShard && slices.ContainsFunc(t.options.Origins, outcome.Origin.NeedsFindings) {
		t.setStatuses()
		_, findings := t.Findings()
		_, groups := t.Groups()
		batch.Findings, batch.Groups = slices.Collect(findings), slices.Collect(groups)
	}
	return batch
}

// Close settles every finding's status, and streams those that were held back.
func (t *Tally) Close() error {
	for _, culprit := range slices.Sorted(maps.Keys(t.errorCount)) {
		if more := t.errorCount[culprit] - maxErrorsEach; more > 0 {
			t.options.Problem(outcome.Problem{Source: culprit, Message: fmt.Sprintf("%d more errors like those above", more)})
		}
	}
	t.bugOf = nil
	t.setStatuses()
	if t.options.Accept && len(t.errorCount) == 0 {
		for i := range t.entries {
			if e := &t.entries[i]; e.status == outcome.New {
				t.options.Baseline.Add(e.bug.fingerprint, t.options.Masker.Text(e.bug.signature), e.Rule)
			}
		}
		t.setStatuses()
	}
	if t.options.Stream == nil {
		return nil
	}
	return t.stream()
}

// HasFindings is false if the findings were only streamed, so that there are none, and no groups, to ask for.
func (t *Tally) HasFindings() bool { return !t.forgets }

// Findings returns their number, and the findings in input order.
func (t *Tally) Findings() (int, iter.Seq[outcome.Finding]) {
	return len(t.entries), func(yield func(outcome.Finding) bool) {
		for i := range t.entries {
			if !yield(t.entries[i].finding()) {
				return
			}
		}
	}
}

// Unseen lists the baseline's entries that the run did not meet.
func (t *Tally) Unseen() []*baseline.Entry {
	return slices.DeleteFunc(t.options.Baseline.Entries(), func(e *baseline.Entry) bool { return t.seen[e.Fingerprint] })
}

// Warnings returns each warning once.
func (t *Tally) Warnings() []string {
	warnings := slices.Compact(slices.Sorted(slices.Values(t.warnings)))
	if t.needsSymbols {
		warnings = append(warnings, finallyHint)
	}
	return warnings
}
