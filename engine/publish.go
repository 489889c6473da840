package engine

import (
	"slices"

	"github.com/triage/triage/engine/internal/baseline"
	"github.com/triage/triage/engine/internal/mask"
	"github.com/triage/triage/engine/internal/outcome"
	"github.com/triage/triage/engine/internal/signature"
	"github.com/triage/triage/engine/internal/snapshot"
	"github.com/triage/triage/engine/internal/tally"
)

// This file copies the tally's results into the exported types. They cannot be
// aliases of internal ones: a type's package is part of what a release promises.

// publish completes the report of a closed tally, and masks its secrets.
func (r *run) publish(totals outcome.Totals, unmoved []snapshot.Unmoved) *Report {
	report, summary := r.report, &r.report.Summary
	summary.Files, summary.EmptyFiles, summary.Dumps, summary.Walks = totals.Files, totals.EmptyFiles, totals.Dumps, totals.Walks
	summary.UnreadStacks, summary.FirstUnread = totals.Unread, totals.FirstUnread
	report.Unmoved, report.Warnings = publishUnmoved(unmoved), r.tally.Warnings()
	if r.tally.HasFindings() {
		report.Groups = r.publishGroups()
		report.Findings = r.publishFindings()
		if r.options.Spool && r.tally.HasFolded() {
			report.Listing = &Listing{r}
		}
	}
	if r.options.Shards == 0 {
		report.Unseen = mapped(r.tally.Unseen(), func(e *baseline.Entry) BaselineEntry {
			return BaselineEntry{Fingerprint: e.Fingerprint, Signature: e.Signature, Rules: e.Rules, Variants: e.Variants, Note: e.Note}
		})
	}
	if r.options.Health {
		report.Health = r.publishHealth()
	}
	if r.options.Threads {
		report.Threads = r.publishThreads()
	}
	return mask.Value(r.masker, report)
}

func (r *run) publishProblem(p outcome.Problem) {
	p = mask.Value(r.masker, p)
	r.report.Errors = append(r.report.Errors, Problem(p))
	if r.options.Problem != nil {
		r.options.Problem(Problem(p))
	}
}

func publishFinding(f *outcome.Finding) Finding {
	return Finding{
		Rule: f.Rule, Severity: f.Severity, Message: f.Message, Source: f.Source, Line: f.Line,
		Thread: f.Thread, Fingerprint: f.Fingerprint, Status: Status(f.Status), Issue: f.KnownAs.ID, Owner: f.Owner, Tags: f.Tags,
		Variant: f.Variant,
	}
}

func (r *run) streamFinding(f outcome.Finding) error {
	published := publishFinding(&f)
	r.report.Summary.countFinding(&published, 1)
	return r.options.Stream(mask.Value(r.masker, published))
}

// publishFindings follows publishGroups. Where groups are unlisted, it leaves their findings out and renumbers the rest.
func (r *run) publishFindings() []Finding {
	report := r.report
	if r.options.Stream == nil {
		for i := range r.tally.Kept() {
			f, times := r.tally.Finding(i)
			report.Summary.countFinding(new(publishFinding(&f)), times)
		}
	}
	var listed []int
	for i := range report.Groups {
		listed = append(listed, report.Groups[i].Findings...)
	}
	slices.Sort(listed)
	all := make([]Finding, len(listed))
	for i, member := range listed {
		f, _ := r.tally.Finding(member)
		all[i] = publishFinding(&f)
	}
	if report.Unlisted.Groups > 0 {
		for _, g := range report.Groups {
			for i, member := range g.Findings {
				g.Findings[i], _ = slices.BinarySearch(listed, member)
			}
		}
	}
	return all
}

func (r *run) countUnlisted(g *outcome.Group) {
	unlisted := &r.report.Unlisted
	unlisted.Groups++
	if g.Status == outcome.Known {
		unlisted.Known++
	}
	fails := func(member int) bool {
		f, _ := r.tally.Finding(member)
		return new(publishFinding(&f)).Fails(r.options.FailOn)
	}
	if slices.ContainsFunc(g.Findings, fails) {
		unlisted.Failing++
	}
}

func (r *run) publishGroups() []Group {
	listed, groups := r.tally.Groups()
	all := make([]Group, 0, listed)
	for g := range groups {
		r.report.Summary.countGroup(Status(g.Status), g.Count)
		if len(all) == listed {
			r.countUnlisted(&g)
			continue
		}
		past, trend := publishHistory(&g.Past)
		all = append(all, Group{
			Fingerprint: g.Fingerprint, Signature: g.Signature, Thin: signature.IsOnce(g.Fingerprint),
			Status: Status(g.Status), Severity: g.Severity, Count: g.Count, Issues: g.Issues, Note: g.Note, Owner: g.Owner, Tags: g.Tags,
			Rules:     mapped(g.Rules, func(rule outcome.GroupRule) GroupRule { return GroupRule(rule) }),
			Shared:    mapped(g.Shared, func(f outcome.Fact) Fact { return Fact(f) }),
			Sightings: mapped(g.Sightings, func(s outcome.Sighting) Sighting { return Sighting(s) }),
			Similar:   g.Similar, Example: g.Example, Findings: g.Findings,
			Variants: mapped(g.Variants, publishVariant), History: past, Trend: trend,
		})
	}
	return all
}

func publishUnmoved(unmoved []snapshot.Unmoved) []Unmoved {
	return mapped(unmoved, func(u snapshot.Unmoved) Unmoved { return Unmoved(u) })
}

func (r *run) publishHealth() *Health {
	health := &Health{Contested: mapped(r.tally.Contests(), func(c tally.Contest) Contest { return Contest(c) })}
	nanoseconds := r.judge.Nanoseconds()
	for _, ofShard := range r.shardNanoseconds {
		for i, n := range ofShard {
			nanoseconds[i] += n
		}
	}
	for i, use := range r.tally.RuleUse() {
		if o := r.judge.Origins()[i]; !o.Off {
			health.Rules = append(health.Rules, RuleHealth{
				ID: o.ID, Bundled: o.Bundled, Issue: o.Issue, Hits: use.Hits, Groups: use.Groups, Nanoseconds: nanoseconds[i], Unlike: use.Unlike,
			})
		}
	}
	return health
}

func (r *run) publishThreads() *Threads {
	graphs, leftOut := r.tally.LockGraphs()
	flame, cutShort := r.tally.Flame()
	return &Threads{Flame: publishFlame(flame), FlameLeftOut: cutShort, LocksLeftOut: leftOut, Locks: mapped(graphs, func(g tally.LockGraph) LockGraph {
		return LockGraph{Source: g.Source, Line: g.Line, Waits: mapped(g.Waits, func(w outcome.Wait) Wait { return Wait(w) })}
	})}
}

func publishFlame(n tally.FlameNode) FlameNode {
	return FlameNode{Function: n.Function, Walks: n.Walks, Children: mapped(n.Children, publishFlame)}
}

// mapped returns nil for no items.
func mapped[From, To any](items []From, convert func(From) To) []To {
	if len(items) == 0 {
		return nil
	}
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}
