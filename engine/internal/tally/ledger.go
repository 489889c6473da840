package tally

import (
	"slices"
	"strings"

	"github.com/triage/triage/engine/internal/incident"
	"github.com/triage/triage/engine/internal/outcome"
	"github.com/triage/triage/engine/internal/signature"
)

// A ledger holds a run's findings until the end. What findings have in common, it holds once.
type ledger struct {
	entries []entry
	// processes describes the dumps that may belong to an incident, and dumpOf is those dumps.
	processes []incident.Report
	dumpOf    []*dump
	dumps     int32
	bugs      []*bug
	bugOf     map[string]*bug

	facts  interned[outcome.Facts]
	issues interned[outcome.KnownIssue]
	// lastStatement is by origin: a rule with no template says the same each time.
	lastStatement []*outcome.Statement
}

// An entry is a finding, as its parts.
type entry struct {
	*outcome.Statement
	dump      *dump
	bug       *bug
	knownAs   *outcome.KnownIssue
	thread    string
	status    outcome.Status
	role      outcome.Role
	regrouped bool
}

// A dump is what is kept of one that has a finding or a process.
type dump struct {
	source string
	line   int
	facts  *outcome.Facts
	// process is the index in processes, or -1.
	process int32
	// incident is the number, in input order, of the first dump of the same process.
	incident int32
}

// A bug is what is kept once for each fingerprint.
type bug struct {
	fingerprint, signature string
	example                *example
	// index is the position in bugs.
	index int32
	// severities has a bit for each that it has asked for an example with.
	severities uint8
}

func newLedger(origins int) ledger {
	return ledger{
		bugOf: map[string]*bug{}, facts: interned[outcome.Facts]{}, issues: interned[outcome.KnownIssue]{},
		lastStatement: make([]*outcome.Statement, origins),
	}
}

func (l *ledger) addDump(r *outcome.Record) *dump {
	d := &dump{source: r.Source, line: r.Line, facts: l.facts.intern(r.Facts), process: -1, incident: l.dumps}
	l.dumps++
	if r.Process != nil {
		d.process = int32(len(l.processes))
		l.processes, l.dumpOf = append(l.processes, r.Process.With(r.Source, evidence(r))), append(l.dumpOf, d)
	}
	return d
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

func (l *ledger) addEntry(d *dump, f *outcome.Finding) *bug {
	b := l.bugOf[f.Fingerprint]
	if b == nil {
		b = &bug{fingerprint: f.Fingerprint, signature: f.Signature, index: int32(len(l.bugs))}
		l.bugOf[f.Fingerprint], l.bugs = b, append(l.bugs, b)
	}
	statement := l.lastStatement[f.Origin]
	if statement == nil || *statement != f.Statement {
		statement = new(f.Statement)
		// A template can give a frame's own text, which would pin the reader's buffer.
		for _, text := range [...]*string{&statement.Message, &statement.Advice, &statement.Group} {
			*text = strings.Clone(*text)
		}
		l.lastStatement[f.Origin] = statement
	}
	l.entries = append(l.entries, entry{
		Statement: statement, dump: d, bug: b, knownAs: l.issues.intern(f.KnownAs), thread: f.Thread, role: f.Role, regrouped: f.Regrouped,
	})
	return b
}

func (e *entry) finding() outcome.Finding {
	return outcome.Finding{
		Statement: *e.Statement, Thread: e.thread, Signature: e.bug.signature, Fingerprint: e.bug.fingerprint,
		KnownAs: *e.knownAs, Source: e.dump.source, Line: e.dump.line, Status: e.status,
	}
}

// interned gives equal values one copy.
type interned[T comparable] map[T]*T

func (in interned[T]) intern(value T) *T {
	kept := in[value]
	if kept == nil {
		kept = new(value)
		in[value] = kept
	}
	return kept
}
