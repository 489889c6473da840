package tally

import (
	"github.com/triage/triage/engine/internal/incident"
	"github.com/triage/triage/engine/internal/outcome"
	"github.com/triage/triage/engine/internal/signature"
)

// An alias says that a bug turned out, in one incident, to be a view of another.
type alias struct{ view, lead *bug }

// A subject is one thing that went wrong in an incident: one of its failures, or one other walk.
type subject struct {
	incident int32
	failure  int
	// bug is nil for a failure.
	bug *bug
}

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
		t.dumpOf[i].incident = t.dumpOf[first].incident
	}
	subjects := map[subject][]*entry{}
	for i := t.streamed; i < len(t.entries); i++ {
		if e := &t.entries[i]; e.dump.process >= 0 && e.role != outcome.Bystander {
			key := subjectOf(e, failures[e.dump.process])
			subjects[key] = append(subjects[key], e)
		}
	}
	for _, members := range subjects {
		lead, issue := members[0], outcome.KnownIssue{}
		for _, e := range members {
			if t.weight(e) > t.weight(lead) {
				lead = e
			}
			issue = issue.Or(*e.knownAs)
		}
		for _, e := range members {
			if e.bug != lead.bug {
				t.aliases = append(t.aliases, alias{e.bug, lead.bug})
			}
			e.bug, e.knownAs = lead.bug, t.issues.intern(issue)
		}
	}
}

func subjectOf(e *entry, failure int) subject {
	if e.role == outcome.Event && failure >= 0 {
		return subject{incident: e.dump.incident, failure: failure}
	}
	return subject{incident: e.dump.incident, bug: e.bug}
}

// weight ranks a finding's fingerprint as the one to stand for its incident.
func (t *Tally) weight(e *entry) int {
	switch {
	case e.regrouped:
		return incident.MaxDetail + 1
	case signature.IsOnce(e.bug.fingerprint):
		return 0
	}
	return t.processes[e.dump.process].Detail
}
