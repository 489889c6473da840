package engine

import (
	"github.com/triage/triage/engine/internal/incident"
	"github.com/triage/triage/engine/internal/signature"
)

// An alias says that a fingerprint turned out, in one incident, to be a view of another.
type alias struct{ view, lead string }

// joinIncidents makes each process's reports count as one failure. The findings
// on their failing walks take the fingerprint of the most telling report, and a
// known issue that matched one of them covers all.
func (t *tally) joinIncidents() []alias {
	if len(t.processes) < 2 {
		return nil
	}
	firsts := incident.Join(t.processes)
	placeOf := make([]int32, len(t.processes))
	for i := range t.places {
		if p := &t.places[i]; p.process >= 0 {
			placeOf[p.process] = int32(i)
			p.incident = placeOf[firsts[p.process]]
		}
	}

	subjects := map[subject]*subjectState{}
	for i := t.streamed; i < len(t.marks); i++ {
		key, ok := t.subjectOf(i)
		if !ok {
			continue
		}
		s := subjects[key]
		if s == nil {
			s = &subjectState{lead: i}
			subjects[key] = s
		}
		if t.weight(i) > t.weight(s.lead) {
			s.lead = i
		}
		s.verdict = s.verdict.or(t.claims.value(t.marks[i].verdict))
		s.members = append(s.members, i)
	}

	var aliases []alias
	for _, s := range subjects {
		lead := &t.marks[s.lead]
		for _, i := range s.members {
			m := &t.marks[i]
			if m.bug != lead.bug {
				aliases = append(aliases, alias{t.fingerprint(m), t.fingerprint(lead)})
			}
			m.bug, m.verdict = lead.bug, t.claims.number(s.verdict)
		}
	}
	return aliases
}

// A subject is one thing that went wrong in an incident: its event, or one other walk.
type subject struct {
	incident int32
	oom      bool
	// bug is -1 for the event.
	bug int32
}

type subjectState struct {
	members []int
	lead    int
	verdict claim
}

func (t *tally) subjectOf(finding int) (subject, bool) {
	m := &t.marks[finding]
	p := t.places[m.place]
	switch {
	case p.process < 0 || m.role == roleBystander:
		return subject{}, false
	case m.role == roleEvent && (t.processes[p.process].Fatal || t.processes[p.process].OOM):
		// A process can run out of memory, or dump for an exception, live on, and then crash for another reason.
		return subject{incident: p.incident, oom: t.processes[p.process].OOM, bug: -1}, true
	}
	return subject{incident: p.incident, bug: m.bug}, true
}

// weight ranks a finding's fingerprint as the one to stand for its incident.
func (t *tally) weight(finding int) int {
	m := &t.marks[finding]
	switch {
	case m.regrouped:
		return incident.MaxDetail + 1
	case signature.IsOnce(t.fingerprint(m)):
		return 0
	}
	return t.processes[t.places[m.place].process].Detail
}
