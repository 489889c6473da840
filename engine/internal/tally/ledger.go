package tally

import (
	"slices"

	"github.com/triage/triage/engine/internal/incident"
	"github.com/triage/triage/engine/internal/outcome"
	"github.com/triage/triage/engine/internal/signature"
	"github.com/triage/triage/rules"
)

// A ledger holds a run's findings until the end. Its large tables refer to each other
// by position and have no pointers: reading makes the collector run often, and following
// them each time took two fifths of the CPU time of a run with 118,000 groups.
type ledger struct {
	texts    texts
	entries  []entry
	dumps    []dump
	bugs     []bug
	variants []variant
	// findings and sightings count, beside the entries and dumps, those that were folded.
	findings, sightings int
	// messageBytes is the size of the entries' messages.
	messageBytes int

	// processes describes the dumps that may belong to an incident, and dumpOf is those dumps.
	processes []incident.Report
	dumpOf    []int32

	bugOf map[fingerprintKey]int32
	// laterVariants holds all but each bug's first.
	laterVariants map[variantKey]int32

	facts  numbering[outcome.Facts]
	issues numbering[outcome.KnownIssue]
	labels numbering[label]
	// lastSaid is by origin, after one for no origin: a rule with no template says the same each time.
	lastSaid   []said
	lastSource text
}

// An entry is a finding, as its parts.
type entry struct {
	kind
	words
	thread text
	dump   int32
	// position is the finding's among all, and folded counts the later ones of its kind that it stands for.
	position, folded int
	urgency          uint8
	// example is 1 + the position of that for the kind that it began with, or 0.
	example int32
}

// A kind is all that a finding's group and status follow from.
type kind struct {
	variant, origin, label int32
	// issue is its own rule's, and knownAs that of all rules on its walk or incident.
	issue, knownAs        int32
	severity              rules.Severity
	role                  outcome.Role
	regrouped, hasVariant bool
}

// A label is the part of a statement that seldom differs among a rule's.
type label struct {
	rule, owner string
	ownsFile    bool
	tags        rules.Tags
}

type words struct{ message, advice text }

type said struct {
	words
	label int32
}

// A dump is what is kept of one that has a finding or a process.
type dump struct {
	source, time text
	facts        int32
	// process is the index in processes, or -1.
	process  int32
	line     int
	identity uint64
	// incident is the number, in input order, of the first dump of the same process.
	incident int
}

// noDump is the position of a dump that the ledger does not keep.
const noDump = -1

// A bug is what is kept once for each fingerprint.
type bug struct {
	fingerprint, signature text
	firstVariant           int32
	variants, entries      int32
	// severities has a bit for each that it has asked for an example with.
	severities uint8
}

// A fingerprintKey is long enough for any fingerprint.
type fingerprintKey [32]byte

func keyOf(fingerprint string) (key fingerprintKey) {
	copy(key[:], fingerprint)
	return key
}

func newLedger(origins int) ledger {
	return ledger{bugOf: map[fingerprintKey]int32{}, laterVariants: map[variantKey]int32{}, lastSaid: make([]said, 1+origins)}
}

func (l *ledger) addDump(r *outcome.Record) int32 {
	at, facts := int32(len(l.dumps)), r.Facts
	facts.Time = ""
	d := dump{
		source: l.texts.keepAgain(&l.lastSource, r.Source), line: r.Line, time: l.texts.keep(r.Facts.Time),
		facts: l.facts.number(facts), identity: r.Identity, process: -1, incident: l.sightings,
	}
	if r.Process != nil {
		d.process = int32(len(l.processes))
		l.processes, l.dumpOf = append(l.processes, r.Process.With(r.Source, evidence(r))), append(l.dumpOf, at)
	}
	l.dumps = append(l.dumps, d)
	l.sightings++
	return at
}

// evidence lists the signatures by which a record's failure can be recognised in another report.
func evidence(r *outcome.Record) []string {
	var signatures []string
	for i := range r.Findings {
		if f := &r.Findings[i]; f.Role != outcome.Bystander && !signature.IsOnce(f.Fingerprint) {
			signatures = append(signatures, f.Signature)
		}
	}
	return slices.Compact(signatures)
}

func (l *ledger) bugFor(f *outcome.Finding) int32 {
	at, known := l.bugOf[keyOf(f.Fingerprint)]
	if !known {
		at = int32(len(l.bugs))
		l.bugOf[keyOf(f.Fingerprint)] = at
		l.bugs = append(l.bugs, bug{fingerprint: l.texts.keep(f.Fingerprint), signature: l.texts.keep(f.Signature)})
	}
	return at
}

func (l *ledger) kindOf(f *outcome.Finding, variant int32) kind {
	last := &l.lastSaid[1+f.Origin]
	return kind{
		variant: variant, origin: int32(f.Origin), label: l.labels.numberAgain(&last.label, label{f.Rule, f.Owner, f.OwnsFile, f.Tags}),
		issue: l.issues.number(f.Issue), knownAs: l.issues.number(f.KnownAs),
		severity: f.Severity, role: f.Role, regrouped: f.Regrouped, hasVariant: f.HasVariant,
	}
}

func (l *ledger) addEntry(dump int32, k kind, f *outcome.Finding) {
	last := &l.lastSaid[1+k.origin]
	l.entries = append(l.entries, entry{
		kind: k, words: words{l.texts.keepAgain(&last.message, f.Message), l.texts.keepAgain(&last.advice, f.Advice)},
		thread: l.texts.keep(f.Thread), dump: dump, position: l.findings,
	})
	l.bug(k).entries++
	l.findings++
	l.messageBytes += len(f.Message)
}

func (l *ledger) bugAt(k kind) int32 { return l.variants[k.variant].bug }

func (l *ledger) bug(k kind) *bug { return &l.bugs[l.bugAt(k)] }

func (l *ledger) label(k kind) *label { return &l.labels.values[k.label] }

func (l *ledger) finding(e *entry) outcome.Finding {
	d, b, label := &l.dumps[e.dump], l.bug(e.kind), l.label(e.kind)
	return outcome.Finding{
		Statement: outcome.Statement{
			Rule: label.rule, Severity: e.severity, Message: l.texts.get(e.message), Advice: l.texts.get(e.advice),
			Origin: int(e.origin), Issue: l.issues.values[e.issue], Owner: label.owner, OwnsFile: label.ownsFile, Tags: label.tags,
		},
		Thread: l.texts.get(e.thread), Signature: l.texts.get(b.signature), Fingerprint: l.texts.get(b.fingerprint),
		Variant: l.shape(e.variant), HasVariant: e.hasVariant, Role: e.role,
		KnownAs: l.issues.values[e.knownAs], Source: l.texts.get(d.source), Line: d.line, Status: statuses[e.urgency],
	}
}

// statuses is by urgency.
var statuses = [...]outcome.Status{outcome.Known, outcome.New, outcome.Regression}
