package tally

import (
	"cmp"
	"iter"
	"slices"

	"github.com/triage/triage/engine/internal/outcome"
	"github.com/triage/triage/rules"
)

// A brief report lists as many groups, and describes as many in full, as the text format shows.
const briefListed, briefDetailed = 200, 25

// A rankedBug is what a group is sorted by, known before the group is built.
type rankedBug struct {
	bug      int32
	urgency  uint8
	trending bool
	severity rules.Severity
	count    int
	// members indexes the entries.
	members []int
}

// Groups returns how many are listed, and the groups: regressions, then new failures, then known ones
// with a trend, then the rest; within each, the most severe and then the most frequent first.
// Those that are not listed have only their status, count and findings.
func (t *Tally) Groups() (listed int, all iter.Seq[outcome.Group]) {
	t.ranked = t.rankBugs()
	listed, detailed := len(t.ranked), len(t.ranked)
	if t.options.Brief {
		listed, detailed = min(listed, briefListed), min(detailed, briefDetailed)
	}
	similar, variantStatuses := t.similarBugs(detailed, listed), t.variantStatuses()
	return listed, func(yield func(outcome.Group) bool) {
		for i := range t.ranked {
			r := &t.ranked[i]
			g := outcome.Group{Status: statuses[r.urgency], Count: r.count, Findings: r.members}
			if i < listed {
				t.name(&g, r)
			}
			if i < detailed {
				t.describe(&g, r, variantStatuses)
				g.Similar = similar[i]
			}
			if !yield(g) {
				return
			}
		}
	}
}

// groupUrgency leaves a known failure known, though its trend is a new finding.
func (e *entry) groupUrgency() uint8 {
	if e.role == outcome.Trending {
		return 0
	}
	return e.urgency
}

func (t *Tally) rankBugs() []rankedBug {
	ranked := make([]rankedBug, len(t.bugs))
	for i := range t.entries {
		e := &t.entries[i]
		r := &ranked[t.bugAt(e.kind)]
		r.bug, r.members = t.bugAt(e.kind), append(r.members, i)
		r.urgency, r.severity = max(r.urgency, e.groupUrgency()), max(r.severity, e.severity)
		r.trending = r.trending || e.role == outcome.Trending
	}
	// An incident's lead may have taken all of a bug's findings.
	ranked = slices.DeleteFunc(ranked, func(r rankedBug) bool { return r.members == nil })
	for i := range ranked {
		r := &ranked[i]
		for range t.byIncident(r.members) {
			r.count++
		}
		if f := t.folding.ofBug[r.bug]; f != nil {
			r.count += f.count
		}
	}
	slices.SortFunc(ranked, func(a, b rankedBug) int {
		return cmp.Or(b.rank()-a.rank(), cmp.Compare(b.severity, a.severity), b.count-a.count, a.members[0]-b.members[0])
	})
	return ranked
}

func (r *rankedBug) rank() int {
	if r.urgency == 0 && r.trending {
		return 1
	}
	return 2 * int(r.urgency)
}

func (t *Tally) incidentOf(entry int) int { return t.dumps[t.entries[entry].dump].incident }

// byIncident yields the members of each incident in turn.
func (t *Tally) byIncident(members []int) iter.Seq[[]int] {
	compare := func(a, b int) int { return cmp.Compare(t.incidentOf(a), t.incidentOf(b)) }
	return func(yield func([]int) bool) {
		rest := members
		if !slices.IsSortedFunc(rest, compare) {
			rest = slices.SortedStableFunc(slices.Values(rest), compare)
		}
		for n := 0; len(rest) > 0; rest = rest[n:] {
			for n = 1; n < len(rest) && compare(rest[0], rest[n]) == 0; {
				n++
			}
			if !yield(rest[:n]) {
				return
			}
		}
	}
}

// name adds what a line in a list of groups needs.
func (t *Tally) name(g *outcome.Group, r *rankedBug) {
	b := &t.bugs[r.bug]
	g.Fingerprint, g.Signature, g.Severity, g.Rules = t.texts.get(b.fingerprint), t.texts.get(b.signature), r.severity, t.groupRules(r.members)
	if past := t.pasts[r.bug]; past != nil {
		g.Past = *past
	}
	g.Example = t.exampleFor(r)
	if accepted := t.options.Baseline.Entry(g.Fingerprint); accepted != nil {
		g.Note = accepted.Note
	}
	for _, i := range r.members {
		if issue := t.issues.values[t.entries[i].knownAs].ID; issue != "" && !slices.Contains(g.Issues, issue) {
			g.Issues = append(g.Issues, issue)
		}
	}
	g.Owner, g.Tags = t.ownerAndTags(r.members)
}

// ownerAndTags prefers the owner that the most severe rule names to any of a source file.
func (t *Tally) ownerAndTags(members []int) (owner string, tags rules.Tags) {
	var named rules.Severity
	for _, i := range members {
		e := &t.entries[i]
		l := t.label(e.kind)
		tags = tags.Union(l.tags)
		if l.ownsFile {
			owner = cmp.Or(owner, l.owner)
		} else if l.owner != "" && e.severity > named {
			owner, named = l.owner, e.severity
		}
	}
	return owner, tags
}

func (t *Tally) describe(g *outcome.Group, r *rankedBug, variantStatuses []outcome.Status) {
	g.Sightings, g.Shared = t.keptSightings(r), t.shared(r)
	for _, c := range t.countVariants(r.members) {
		v := outcome.Variant{Variant: t.shape(c.variant), Count: c.count, Status: statuses[c.urgency]}
		if t.isClosed && v.Status != outcome.Known {
			v.Nearest = t.nearestTo(c.variant, variantStatuses)
		}
		if t.options.Threads && v.Nearest != nil {
			v.Frames = t.likeness.Frames(t.variants[c.variant].failure)
		}
		g.Variants = append(g.Variants, v)
	}
}

func (t *Tally) groupRules(members []int) []outcome.GroupRule {
	byRule := slices.Clone(members)
	slices.SortStableFunc(byRule, func(a, b int) int {
		x, y := &t.entries[a], &t.entries[b]
		// As unsigned, the origin of a trend comes last.
		return cmp.Or(cmp.Compare(y.severity, x.severity), cmp.Compare(uint32(x.origin), uint32(y.origin)), cmp.Compare(t.label(x.kind).rule, t.label(y.kind).rule))
	})
	var fired []outcome.GroupRule
	for _, i := range byRule {
		e := &t.entries[i]
		if n, id := len(fired), t.label(e.kind).rule; n == 0 || fired[n-1].ID != id || fired[n-1].Severity != e.severity {
			fired = append(fired, outcome.GroupRule{ID: id, Severity: e.severity, Message: t.texts.get(e.message), Advice: t.texts.get(e.advice)})
		}
		fired[len(fired)-1].Hits += 1 + e.folded
	}
	return fired
}
