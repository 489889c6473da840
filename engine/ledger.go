package engine

import (
	"slices"
	"strings"

	"github.com/triage/triage/engine/internal/incident"
	"github.com/triage/triage/rules"
)

// A ledger holds a run's findings until the end. Its large tables have no
// pointers: reading makes the collector run often, and it would trace them each time.
type ledger struct {
	texts texts
	marks []mark
	// places has an entry for each dump with a finding or a process.
	places []place
	// processes holds the places that may belong to an incident.
	processes []incident.Report
	// bugs has an entry for each fingerprint.
	bugs  []bug
	bugAt map[fingerprintKey]int32

	facts  numbering[facts]
	claims numbering[claim]
	// lastWords has an entry for each origin, so that a rule that repeats itself is stored once.
	lastWords  []lastWords
	lastSource lastText
}

// A mark is a finding.
type mark struct {
	words
	thread             textRef
	place, origin, bug int32
	// claim is its own rule's, and verdict that of all rules on its walk or incident.
	claim, verdict int32
	severity       rules.Severity
	role           role
	regrouped      bool
}

type words struct{ rule, message, advice textRef }

type lastWords struct{ rule, message, advice lastText }

// A place is a dump.
type place struct {
	source textRef
	line   int
	facts  int32
	// process is the index in processes, or -1.
	process int32
	// incident is the first place of the same process.
	incident int32
}

// A bug is what is kept once for each fingerprint.
type bug struct {
	fingerprint, signature textRef
	// example is 1 + its position among the examples, or 0.
	example int32
	// severities has a bit for each that it has asked for an example with.
	severities uint8
}

// A fingerprintKey is long enough for any fingerprint.
type fingerprintKey [32]byte

func (l *ledger) addPlace(r *record) int32 {
	at := int32(len(l.places))
	p := place{source: l.texts.keepAs(&l.lastSource, r.Source), line: r.Line, facts: l.facts.number(r.Facts), process: -1, incident: at}
	if r.Process != nil {
		p.process = int32(len(l.processes))
		l.processes = append(l.processes, r.Process.With(r.Source, r.signatures()))
	}
	l.places = append(roomFor(l.places), p)
	return at
}

func (l *ledger) addMark(place int32, h *hit) *bug {
	var key fingerprintKey
	copy(key[:], h.Fingerprint)
	at, known := l.bugAt[key]
	if !known {
		at = int32(len(l.bugs))
		l.bugAt[key] = at
		l.bugs = append(roomFor(l.bugs), bug{fingerprint: l.texts.keep(h.Fingerprint), signature: l.texts.keep(h.Signature)})
	}
	last := &l.lastWords[h.Origin]
	l.marks = append(roomFor(l.marks), mark{
		words:  words{l.texts.keepAs(&last.rule, h.Rule), l.texts.keepAs(&last.message, h.Message), l.texts.keepAs(&last.advice, h.Advice)},
		thread: l.texts.keep(h.Thread), place: place, origin: int32(h.Origin), bug: at,
		claim: l.claims.number(h.Claim), verdict: l.claims.number(h.Verdict),
		severity: h.Severity, role: h.Role, regrouped: h.Regrouped,
	})
	return &l.bugs[at]
}

// finding returns a mark's finding, without its status.
func (l *ledger) finding(m *mark) Finding {
	p := &l.places[m.place]
	return Finding{
		Rule: l.texts.get(m.rule), Severity: m.severity, Message: l.texts.get(m.message),
		Source: l.texts.get(p.source), Line: p.line, Thread: l.texts.get(m.thread), Fingerprint: l.fingerprint(m),
	}
}

func (l *ledger) fingerprint(m *mark) string { return l.texts.get(l.bugs[m.bug].fingerprint) }

func (l *ledger) signature(m *mark) string { return l.texts.get(l.bugs[m.bug].signature) }

// roomFor doubles a full slice until it is large. Append alone would copy it five times over.
func roomFor[T any](s []T) []T {
	const large = 1 << 15
	if len(s) == cap(s) && len(s) < large {
		return slices.Grow(s, len(s))
	}
	return s
}

// A numbering gives equal values one number. The zero value's is 0.
type numbering[T comparable] struct {
	values  []T
	numbers map[T]int32
}

func (n *numbering[T]) number(value T) int32 {
	var zero T
	if value == zero {
		return 0
	}
	if n.numbers[value] == 0 {
		if n.numbers == nil {
			n.numbers = map[T]int32{}
		}
		n.values = append(n.values, value)
		n.numbers[value] = int32(len(n.values))
	}
	return n.numbers[value]
}

func (n *numbering[T]) value(number int32) (value T) {
	if number > 0 {
		return n.values[number-1]
	}
	return value
}

// texts copies strings into a few large ones, which also lets go of the readers' buffers.
type texts struct {
	full []string
	last strings.Builder
}

type textRef struct{ chunk, start, end uint32 }

func (t *texts) keep(text string) textRef {
	const chunkSize = 128 << 10
	if t.last.Len()+len(text) > t.last.Cap() {
		t.full = append(t.full, t.last.String())
		t.last.Reset()
		t.last.Grow(max(chunkSize, len(text)))
	}
	start := t.last.Len()
	t.last.WriteString(text)
	return textRef{uint32(len(t.full)), uint32(start), uint32(t.last.Len())}
}

// A lastText has the caller's own string, which compares equal to itself without being read.
type lastText struct {
	text string
	ref  textRef
}

// keepAs stores text unless it is the last one again.
func (t *texts) keepAs(last *lastText, text string) textRef {
	if last.text != text {
		*last = lastText{text, t.keep(text)}
	}
	return last.ref
}

func (t *texts) get(ref textRef) string {
	if int(ref.chunk) == len(t.full) {
		return t.last.String()[ref.start:ref.end]
	}
	return t.full[ref.chunk][ref.start:ref.end]
}
