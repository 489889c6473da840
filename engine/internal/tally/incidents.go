package tally

import (
	"github.com/triage/triage/engine/internal/incident"
	"github.com/triage/triage/engine/internal/outcome"
	"github.com/triage/triage/engine/internal/signature"
)

// An alias says that a bug turned out, in one incident, to be a view of another.
type alias struct{ view, lead int32 }

// A subject is one thing that went wrong in an incident: one of its failures, or one other walk.
type subject struct {
	incident int
	failure  int
	// bug is noBug for a failure.
	bug int32
}

const noBug = -1

// joinIncidents makes each process's reports count as one failure. The findings
// on their failing walks take the fingerprint of the most telling report, and a
// known issue that matched one of them covers all.
func (t *Tally) joinIncidents() {
	if len(t.processes) < 2 {
		return
	}
	firsts := incident.Join(t.processes)
	failures := incident.Failures(t.processes, firsts)
	for i, first := range firsts {
		t.dumps[t.dumpOf[i]].incident = t.dumps[t.dumpOf[first]].incident
	}
	subjects := map[subject][]*entry{}
	for i := range t.entries {
		if e := &t.entries[i]; t.dumps[e.dump].process >= 0 && e.role != outcome.Bystander {
			key := t.subjectOf(e, failures[t.dumps[e.dump].process])
			subjects[key] = append(subjects[key], e)
		}
	}
	for _, members := range subjects {
		lead, issue := t.leadOf(members), outcome.KnownIssue{}
		for _, e := range members {
			issue = issue.Or(t.issues.values[e.knownAs])
		}
		for _, e := range members {
			isView := t.bugAt(e.kind) != t.bugAt(lead.kind)
			if isView {
				t.aliases = append(t.aliases, alias{t.bugAt(e.kind), t.bugAt(lead.kind)})
			}
			if isView || !e.hasVariant {
				e.variant, e.hasVariant = lead.variant, lead.hasVariant
			}
			e.knownAs = t.issues.number(issue)
		}
	}
}

// leadOf returns the finding with the most telling fingerprint: one that shows the message, if any does.
func (t *Tally) leadOf(members []*entry) *entry {
	lead := members[0]
	for _, e := range members {
		if t.weight(e) > t.weight(lead) {
			lead = e
		}
	}
	for _, e := range members {
		if !lead.hasVariant && e.hasVariant && t.bugAt(e.kind) == t.bugAt(lead.kind) {
			return e
		}
	}
	return lead
}

func (t *Tally) subjectOf(e *entry, failure int) subject {
	d := &t.dumps[e.dump]
	if e.role == outcome.Event && failure >= 0 {
		return subject{incident: d.incident, failure: failure, bug: noBug}
	}
	return subject{incident: d.incident, bug: t.bugAt(e.kind)}
}

// weight ranks a finding's fingerprint as the one to stand for its incident.
func (t *Tally) weight(e *entry) int {
	switch {
	case e.regrouped:
		return incident.MaxDetail + 1
	case signature.IsOnce(t.texts.get(t.bug(e.kind).fingerprint)):
		return 0
	}
	return t.processes[t.dumps[e.dump].process].Detail
}
