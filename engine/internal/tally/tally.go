// Package tally gathers a run's records, in input order, into what its report says.
//
// [Tally.Add] keeps little of each record (ledger.go, variants.go, examples.go,
// threads.go), as there may be millions, and past a point only counts it (fold.go,
// spool.go). After the last, [Tally.EndInput] joins each process's reports (incidents.go)
// and records them in the history (remember.go), and [Tally.Close] applies the baseline
// (status.go). The results are then read off as findings, groups (groups.go, sightings.go,
// similar.go, nearest.go), rule health (health.go) and graphs (threads.go, flame.go).
// part.go stores and restores a shard's tally.
package tally

import (
	"fmt"
	"maps"
	"slices"

	"github.com/triage/triage/engine/internal/baseline"
	"github.com/triage/triage/engine/internal/history"
	"github.com/triage/triage/engine/internal/mask"
	"github.com/triage/triage/engine/internal/outcome"
	"github.com/triage/triage/engine/internal/snapshot"
)

// maxErrorsEach is how many errors of one rule, script or input are listed; the rest are counted.
const maxErrorsEach = 100

const finallyHint = "a rule looks for FINALLY frames, which text and crash reports show only with the program's own code: " +
	"pass --symbols with its jars, class folders or DLLs"

// Options is the tally's part of the engine's RunOptions, which describes it.
type Options struct {
	Origins                  []outcome.Origin
	Baseline                 *baseline.Baseline
	Accept                   bool
	IsShard                  bool
	Health, Threads          bool
	Stream                   func(outcome.Finding) error
	StreamOnly, Brief, Spool bool
	Problem                  func(outcome.Problem)
	// Masker is for what the tally itself stores.
	Masker *mask.Masker
	// History may be nil. TrendStatement words the warning about a group's past, if it needs one.
	History        *history.File
	Release        string
	TrendStatement func(*outcome.Past) (outcome.Statement, bool)
}

// A Tally serves one run or merge.
type Tally struct {
	options Options
	totals  outcome.Totals

	ledger
	folding  folding
	likeness likeness
	// kinds and stack serve one record at a time.
	kinds []kind
	stack []string
	// streamed counts the findings that Stream has had, and holdsBack says that the rest must wait for the end.
	streamed  int
	holdsBack bool
	// forgets says that a finding can be dropped once it has been streamed.
	forgets bool
	aliases []alias
	// seen holds the fingerprints of the baseline that the run has met.
	seen map[string]bool
	// pasts is by bug, and ranked is in the order of the last call of Groups.
	pasts    map[int32]*outcome.Past
	ranked   []rankedBug
	isClosed bool

	examples  examples
	snapshots snapshot.Series
	stacks    stacks
	views     []view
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
	keepsEach := o.IsShard || slices.ContainsFunc(o.Origins, outcome.Origin.NeedsFindings)
	needsGroups := keepsEach || o.Accept || o.Health || o.History != nil
	// Summarize sees every group in full.
	o.Brief = o.Brief && !keepsEach
	return &Tally{
		options: o, ledger: newLedger(len(o.Origins)), seen: map[string]bool{}, errorCount: map[string]int{},
		holdsBack: o.Accept || o.Stream == nil, forgets: o.StreamOnly && o.Stream != nil && !needsGroups,
		folding: folding{
			isOn: (o.Brief || o.Spool) && !keepsEach, spools: o.Spool || o.Stream != nil || o.History != nil,
			entryOf: map[kind]int32{}, ofBug: map[int32]*folded{},
		},
	}
}

// AddFile counts a file that has been read.
func (t *Tally) AddFile(dumps int) {
	t.totals.Files++
	if dumps == 0 {
		t.totals.EmptyFiles++
	}
}

// AddUnread notes a file's stacks that gave no dump, and where the first is.
func (t *Tally) AddUnread(count int, first string) { t.totals.AddUnread(count, first) }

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
	if !t.holdsBack {
		if err := t.stream(r); err != nil {
			return err
		}
	}
	if t.forgets && !t.holdsBack {
		t.addView(r, noDump)
		return nil
	}
	t.addView(r, t.keep(r))
	if !t.holdsBack {
		t.streamed = t.findings
	}
	if t.options.IsShard && !r.IsEmpty() {
		r.Dump = nil
		t.records = append(t.records, r)
	}
	return t.folding.spool.err
}

func (t *Tally) stream(r *outcome.Record) error {
	for _, f := range r.Findings {
		f.Source, f.Line, f.Status = r.Source, r.Line, t.status(&f)
		if err := t.options.Stream(f); err != nil {
			return err
		}
	}
	return nil
}

// keep enters a record's findings in the ledger, and returns the dump's position there.
func (t *Tally) keep(r *outcome.Record) int32 {
	if len(r.Findings) == 0 && r.Process == nil {
		return noDump
	}
	t.kinds = t.kinds[:0]
	for i := range r.Findings {
		f := &r.Findings[i]
		k := t.kindOf(f, t.variantFor(r, f))
		t.kinds = append(t.kinds, k)
		if !t.forgets {
			t.offerExample(k, r, i)
		}
	}
	if t.canFold(r, t.kinds) {
		t.fold(r, t.kinds)
		return noDump
	}
	d := t.addDump(r)
	for i, k := range t.kinds {
		t.addEntry(d, k, &r.Findings[i])
		t.entries[len(t.entries)-1].example = t.examples.ofKind[k]
		t.offerToFold(r, k)
	}
	return d
}

// EndInput joins the incidents and records them in the history. It returns the
// batch for summarize, whose findings may still be added.
func (t *Tally) EndInput() *outcome.Batch {
	t.holdsBack, t.folding.isOn = true, false
	t.joinIncidents()
	t.setStatuses()
	if t.options.History != nil {
		t.failOfHistory(t.remember())
		t.setStatuses()
	}
	batch := &outcome.Batch{Totals: t.totals, Unmoved: t.snapshots.Unmoved(), Busy: t.snapshots.Busy(), Crowds: t.snapshots.Crowds()}
	if !t.options.IsShard && slices.ContainsFunc(t.options.Origins, outcome.Origin.NeedsFindings) {
		batch.Findings = slices.Collect(t.AllFindings())
		_, groups := t.Groups()
		batch.Groups = slices.Collect(groups)
	}
	return batch
}

// failOfHistory lets the run go on to its report, as one that was not done in full.
func (t *Tally) failOfHistory(err error) {
	if err != nil {
		t.errorCount["history"]++
		t.options.Problem(outcome.Problem{Message: err.Error()})
		t.options.History = nil
	}
}

// Close settles every finding's status, and streams those that were held back.
func (t *Tally) Close() error {
	for _, culprit := range slices.Sorted(maps.Keys(t.errorCount)) {
		if more := t.errorCount[culprit] - maxErrorsEach; more > 0 {
			t.options.Problem(outcome.Problem{Source: culprit, Message: fmt.Sprintf("%d more errors like those above", more)})
		}
	}
	t.setStatuses()
	if t.options.Accept && len(t.errorCount) == 0 {
		t.accept()
	}
	if !t.forgets {
		t.failOfHistory(t.completeIndex())
	}
	t.bugOf, t.isClosed = nil, true
	if t.options.Stream == nil || t.streamed == t.findings {
		return t.folding.spool.err
	}
	for f := range t.AllFindings() {
		if t.streamed > 0 {
			t.streamed--
		} else if err := t.options.Stream(f); err != nil {
			return err
		}
	}
	return t.folding.spool.err
}

// HasFindings is false if the findings were only streamed, so that there are none, and no groups, to ask for.
func (t *Tally) HasFindings() bool { return !t.forgets }

// HasFolded reports whether [Tally.Finding] and [Tally.Groups] give only a sample.
func (t *Tally) HasFolded() bool { return t.findings > len(t.entries) }

// Kept returns the number of findings that were not folded.
func (t *Tally) Kept() int { return len(t.entries) }

// Finding returns one of those, by its place in input order, and how many it stands for.
func (t *Tally) Finding(i int) (f outcome.Finding, times int) {
	return t.finding(&t.entries[i]), 1 + t.entries[i].folded
}

// Warnings returns each warning once.
func (t *Tally) Warnings() []string {
	warnings := slices.Compact(slices.Sorted(slices.Values(t.warnings)))
	if t.needsSymbols {
		warnings = append(warnings, finallyHint)
	}
	return warnings
}
