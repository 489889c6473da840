// Package judge applies rules and scripts: one dump in, one record out.
//
// pack.go loads the rules and scripts, and origins.go numbers them. For each dump,
// judge.go signs it and gathers what they say, and settle.go works out what those
// findings mean for one another. summarize.go does the same for a whole batch.
package judge

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/triage/triage/engine/internal/incident"
	"github.com/triage/triage/engine/internal/outcome"
	"github.com/triage/triage/engine/internal/script"
	"github.com/triage/triage/engine/internal/signature"
	"github.com/triage/triage/engine/internal/snapshot"
	"github.com/triage/triage/engine/internal/source"
	"github.com/triage/triage/native"
	"github.com/triage/triage/rules"
)

// Settings are the users' changes to rules and signatures. A shard stores them for the merge.
type Settings struct {
	Disable  []string                  `json:"disable,omitempty"`
	Severity map[string]rules.Severity `json:"severity,omitempty"`
	App      []string                  `json:"app,omitempty"`
	Skip     []string                  `json:"skip,omitempty"`
}

// Options describes the run that a [Judge] serves.
type Options struct {
	Settings
	// Signer follows App and Skip.
	Signer     signature.Signer
	HasSymbols bool
	Owners     *source.Owners
	// Timed asks for [Judge.Nanoseconds].
	Timed bool
}

// A Judge serves one run. Its Dump may be called on any worker.
type Judge struct {
	options Options
	signer  signature.Signer
	packs   []*Pack

	origins []outcome.Origin
	// ownIDs holds the ids of the users' rules, which take the place of bundled ones.
	ownIDs map[string]bool
	// summarizers and clocks are by origin. clocks is nil unless the run is timed.
	summarizers map[int]*script.Script
	clocks      []atomic.Int64

	ownNeedFinally, bundledNeedFinally bool
	// rivals holds each pair of rules that gave one walk different groups, the winner first.
	rivals sync.Map
}

// Dump signs a dump and applies the rules and scripts to it.
func (j *Judge) Dump(ctx context.Context, d *native.Dump) *outcome.Record {
	j.signer.Sign(d)
	r := &outcome.Record{Source: d.Source, Line: d.Line, Dump: d}
	origin := 0
	for _, p := range j.packs {
		j.matchRules(r, p.Rules, origin)
		origin += len(p.Rules.Rules())
		for _, s := range p.Scripts {
			j.runScript(ctx, r, s.Script, origin)
			origin++
		}
	}
	r.Findings = j.settle(d, r.Findings)
	r.Process = incident.Describe(d)
	if r.Process != nil || len(r.Findings) > 0 {
		r.Facts = outcome.FactsOf(d)
	}
	r.Snapshot = snapshot.Of(d)
	r.NeedsSymbols = j.needsSymbols(d)
	return r
}

func (j *Judge) matchRules(r *outcome.Record, set *rules.Set, firstOrigin int) {
	var timing rules.Timing
	if j.clocks != nil {
		timing = j.clocks[firstOrigin:][:len(set.Rules())]
	}
	for _, hit := range set.Match(r.Dump, timing) {
		rule := hit.Rule
		switch origin := firstOrigin + rule.Index(); {
		case j.origins[origin].Off:
		case hit.Err != nil:
			message := fmt.Sprintf("rule %s failed on %s: %v", rule.ID, DescribeWalk(r.Dump, hit.Walk), hit.Err)
			r.Errors = append(r.Errors, outcome.Error{Problem: outcome.Problem{Source: rule.File, Line: rule.Line, Message: message}, Culprit: "rule " + rule.ID})
		default:
			r.Findings = append(r.Findings, outcome.Finding{Walk: hit.Walk, Statement: outcome.Statement{
				Rule: rule.ID, Severity: rule.Severity, Message: hit.Message, Advice: hit.Advice, Origin: origin,
				Issue: outcome.KnownIssue{ID: rule.Issue}, FixedIn: rule.FixedIn, Group: hit.Group, Fallback: rule.Fallback,
				Owner: rule.Owner, Tags: rule.Tags,
			}})
		}
	}
}

func (j *Judge) runScript(ctx context.Context, r *outcome.Record, s *script.Script, origin int) {
	if j.clocks != nil {
		defer j.charge(origin, time.Now())
	}
	findings, errs := s.Run(ctx, r.Dump, func(line string) { r.Printed = append(r.Printed, line) })
	j.addFromScript(r, origin, findings, errs...)
}

func (j *Judge) charge(origin int, start time.Time) { j.clocks[origin].Add(int64(time.Since(start))) }

func (j *Judge) addFromScript(r *outcome.Record, origin int, findings []outcome.Finding, errs ...error) {
	from := &j.origins[origin]
	for _, err := range errs {
		if err != nil {
			r.Errors = append(r.Errors, outcome.Error{Problem: outcome.Problem{Message: err.Error()}, Culprit: from.ID})
		}
	}
	for _, f := range findings {
		if !j.isOff(f.Rule, from.Bundled) {
			f.Origin = origin
			r.Findings = append(r.Findings, f)
		}
	}
}

// Nanoseconds returns the time spent in each origin, if the run is timed.
func (j *Judge) Nanoseconds() []int64 {
	var all []int64
	for i := range j.clocks {
		all = append(all, j.clocks[i].Load())
	}
	return all
}

// DescribeWalk names a walk's source, line and thread, as far as it has them.
func DescribeWalk(d *native.Dump, walk int) string {
	text := d.Source
	if d.Line > 0 {
		text += ":" + strconv.Itoa(d.Line)
	}
	if walk != outcome.WholeDump && d.Walks[walk].Thread != "" {
		text += fmt.Sprintf(", thread %q", d.Walks[walk].Thread)
	}
	return text
}

// ShowsFinally reports whether a format can have FINALLY frames with no symbols.
func ShowsFinally(format native.Format) bool {
	return format == native.FormatJ9Core || format == native.FormatJSONL || format == ""
}

// needsSymbols reports whether a rule that looks for FINALLY had no chance on this
// dump. The bundled ones look for it only on a corrupt walk.
func (j *Judge) needsSymbols(d *native.Dump) bool {
	if j.options.HasSymbols || ShowsFinally(d.Format) {
		return false
	}
	return slices.ContainsFunc(d.Walks, func(w native.Walk) bool {
		wanted := j.ownNeedFinally || j.bundledNeedFinally && w.Result == native.ResultStackCorrupt
		return wanted && slices.ContainsFunc(w.Frames, func(f native.Frame) bool { return f.Kind == native.KindManaged }) &&
			!slices.ContainsFunc(w.Frames, func(f native.Frame) bool { return f.Type == native.FrameFinally })
	})
}
