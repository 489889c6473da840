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
	for i := t.streamed; i < len(t.findings); i++ {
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
		s.verdict = s.verdict.or(t.marks[i].verdict())
		s.members = append(s.members, i)
	}

	var aliases []alias
	for _, s := range subjects {
		lead := t.findings[s.lead].Fingerprint
		for _, i := range s.members {
			if f := &t.findings[i]; f.Fingerprint != lead {
				aliases = append(aliases, alias{f.Fingerprint, lead})
				f.Fingerprint, t.marks[i].bug = lead, t.marks[s.lead].bug
			}
			if m := &t.marks[i]; m.claimed != nil {
				m.claimed.verdict = s.verdict
			} else if s.verdict.Issue != "" {
				m.claimed = &claims{verdict: s.verdict}
			}
		}
	}
	return aliases
}

// A subject is one thing that went wrong in an incident: its event, or one other walk.
type subject struct {
	incident    int32
	oom         bool
	fingerprint string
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
	case m.role == roleEvent:
		// A process can run out of memory, live on, and then crash for another reason.
		return subject{incident: p.incident, oom: t.processes[p.process].OOM}, true
	}
	return subject{incident: p.incident, fingerprint: t.findings[finding].Fingerprint}, true
}

// weight ranks a finding's fingerprint as the one to stand for its incident.
func (t *tally) weight(finding int) int {
	m := &t.marks[finding]
	switch {
	case m.regrouped:
		return incident.MaxDetail + 1
	case signature.IsOnce(t.findings[finding].Fingerprint):
		return 0
	}
	return t.processes[t.places[m.place].process].Detail
}
