// Package judge applies rules and scripts: one dump in, one record out.
//
// pack.go loads the rules and scripts, and origins.go numbers them. For each dump,
// judge.go signs it and gathers what they say, and settle.go works out what those
// findings mean for one another. summarize.go does the same for a whole batch.
// hooks.go and readers.go call the scripts' other hooks, and overruns.go drops a script
// that keeps passing its limits.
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
	"github.com/triage/triage/engine/internal/signature"
	"github.com/triage/triage/engine/internal/snapshot"
	"github.com/triage/triage/engine/internal/source"
	"github.com/triage/triage/native"
	"github.com/triage/triage/rules"
)

// Settings are the users' changes to rules and signatures. A shard stores them for the merge.
type Settings struct {
	Disable   []string                  `json:"disable,omitempty"`
	Severity  map[string]rules.Severity `json:"severity,omitempty"`
	App       []string                  `json:"app,omitempty"`
	Skip      []string                  `json:"skip,omitempty"`
	Params    map[string]string         `json:"params,omitempty"`
	Libraries map[string]string         `json:"libraries,omitempty"`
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
	// Release is the application's.
	Release string
	// Identifies asks for the records' identities.
	Identifies bool
}

// A Judge serves one run. Its Dump may be called on any worker.
type Judge struct {
	options Options
	packs   []*Pack

	origins []outcome.Origin
	// ownIDs holds the ids of the users' rules, which take the place of bundled ones.
	ownIDs  map[string]bool
	scripts []runningScript
	// drops counts the scripts that have been dropped.
	drops atomic.Int32
	// clocks is by origin, and nil unless the run is timed.
	clocks []atomic.Int64

	ownNeedFinally, bundledNeedFinally bool
	// rivals holds each pair of rules that gave one walk different groups, the winner first.
	rivals sync.Map
}

// Dump prepares and signs a dump, and applies the rules and scripts to it.
func (j *Judge) Dump(ctx context.Context, d *native.Dump) *outcome.Record {
	r := j.Prepare(ctx, d)
	d = r.Dump
	origin, scripts := 0, j.scripts
	for _, p := range j.packs {
		j.matchRules(r, p.Rules, origin)
		origin += len(p.Rules.Rules())
		for range p.Scripts {
			j.runScript(ctx, r, scripts[0])
			origin, scripts = origin+1, scripts[1:]
		}
	}
	r.Findings = j.settle(d, r.Findings)
	r.Process = incident.Describe(d)
	if r.Process != nil || len(r.Findings) > 0 {
		r.Facts = outcome.FactsOf(d)
	}
	if j.options.Identifies && len(r.Findings) > 0 {
		r.Identity = identity(d)
	}
	setVariants(r)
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
				Owner: rule.Owner, Tags: rule.Tags, FixedInRelease: rule.FixedInRelease,
			}})
		}
	}
}

// isLoneStack reports whether a dump is of no interest to the bundled scripts, which compare threads,
// and judge a single one only from jdmpview or .NET. Calling them takes a sixth of the time of a log full of traces.
func isLoneStack(d *native.Dump) bool {
	isDotnetThread := d.Runtime == native.RuntimeDotnet && d.Format != native.FormatDotnetException
	return len(d.Walks) == 1 && d.Format != native.FormatJdmpview && !isDotnetThread
}

func (j *Judge) runScript(ctx context.Context, r *outcome.Record, s runningScript) {
	if s.dropped.Load() || j.origins[s.origin].Bundled && isLoneStack(r.Dump) {
		return
	}
	if j.clocks != nil {
		defer j.charge(s.origin, time.Now())
	}
	findings, errs := s.Run(ctx, r.Dump, printTo(r))
	j.addFromScript(r, s, findings, errs...)
}

func (j *Judge) charge(origin int, start time.Time) { j.clocks[origin].Add(int64(time.Since(start))) }

func (j *Judge) addFromScript(r *outcome.Record, s runningScript, findings []outcome.Finding, errs ...error) {
	s.fail(r, errs...)
	for _, f := range findings {
		if !j.isOff(f.Rule, j.origins[s.origin].Bundled) {
			f.Origin = s.origin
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
	text := place(d.Source, d.Line)
	if walk != outcome.WholeDump && d.Walks[walk].Thread != "" {
		text += fmt.Sprintf(", thread %q", d.Walks[walk].Thread)
	}
	return text
}

func place(source string, line int) string {
	if line > 0 {
		return source + ":" + strconv.Itoa(line)
	}
	return source
}

// ShowsFinally reports whether a format can have FINALLY frames with no symbols.
func ShowsFinally(format native.Format) bool {
	return format == native.FormatJ9Core || format == native.FormatHotSpotCore || format == native.FormatDotnetCore ||
		format == native.FormatJSONL || format == native.FormatScript || format == ""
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
