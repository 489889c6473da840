package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/triage/triage/builtins"
	"github.com/triage/triage/engine/internal/incident"
	"github.com/triage/triage/engine/internal/script"
	"github.com/triage/triage/engine/internal/signature"
	"github.com/triage/triage/native"
	"github.com/triage/triage/rules"
)

// An evaluator applies an engine's rules and scripts to the dumps of one run, on any worker.
type evaluator struct {
	*Engine
	origins origins
	// clocks holds each origin's nanoseconds, if the run is timed.
	clocks []atomic.Int64
}

// A match is what a rule or script reported, in one form.
type match struct {
	script.Finding
	origin   int
	fallback bool
}

// evaluate also returns what the scripts printed.
func (e *evaluator) evaluate(ctx context.Context, d *native.Dump) (*record, []string) {
	e.signer.Sign(d)
	r := &record{Source: d.Source, Line: d.Line, dump: d}
	var printed []string
	var matches []match
	first := 0
	for _, p := range e.packs {
		matches = e.matchRules(matches, p, first, r)
		first += len(p.set.Rules())
		for _, s := range p.scripts {
			matches = e.runScript(ctx, matches, p, s, first, r, func(line string) { printed = append(printed, line) })
			first++
		}
	}
	r.Hits = e.hits(d, matches)
	if r.Process = incident.Describe(d); r.Process != nil || len(r.Hits) > 0 {
		r.Facts = factsOf(d)
	}
	r.Snapshot = snapshotOf(d)
	r.Blind = e.blindToFinally(d)
	return r, printed
}

func (e *evaluator) matchRules(matches []match, p *pack, first int, r *record) []match {
	var timing rules.Timing
	if e.clocks != nil {
		timing = e.clocks[first : first+len(p.set.Rules())]
	}
	for _, h := range p.set.Match(r.dump, timing) {
		rule := h.Rule
		switch {
		case e.isOff(p, rule.ID):
		case h.Err != nil:
			message := fmt.Sprintf("rule %s failed on %s: %v", rule.ID, describePlace(r.dump, h.Walk), h.Err)
			r.Failures = append(r.Failures, failure{Problem{rule.File, rule.Line, message}, "rule " + rule.ID})
		default:
			matches = append(matches, match{origin: first + rule.Index(), fallback: rule.Fallback, Finding: script.Finding{
				ID: rule.ID, Severity: rule.Severity, Message: h.Message, Advice: h.Advice,
				Issue: rule.Issue, FixedIn: rule.FixedIn, Group: h.Group, Walk: h.Walk,
			}})
		}
	}
	return matches
}

func (e *evaluator) runScript(ctx context.Context, matches []match, p *pack, s loadedScript, origin int, r *record, print func(string)) []match {
	if e.clocks != nil {
		defer func(start time.Time) { e.clocks[origin].Add(int64(time.Since(start))) }(time.Now())
	}
	findings, errs := s.Run(ctx, r.dump, print)
	for _, err := range errs {
		r.Failures = append(r.Failures, failure{Problem{Message: err.Error()}, s.file.display})
	}
	for _, f := range findings {
		if !e.isOff(p, f.ID) {
			matches = append(matches, match{Finding: f, origin: origin})
		}
	}
	return matches
}

func (e *Engine) isOff(p *pack, id string) bool {
	return p.replaced[id] || slices.Contains(e.options.Disable, id)
}

func describePlace(d *native.Dump, walk int) string {
	place := d.Source
	if d.Line > 0 {
		place += ":" + strconv.Itoa(d.Line)
	}
	if walk >= 0 && d.Walks[walk].Thread != "" {
		place += fmt.Sprintf(", thread %q", d.Walks[walk].Thread)
	}
	return place
}

// hits settles what the matches on each walk mean for one another.
func (e *evaluator) hits(d *native.Dump, matches []match) []hit {
	if len(matches) == 0 {
		return nil
	}
	focus := d.Focus()
	walkOf := func(m match) int {
		if m.Walk < 0 {
			return focus
		}
		return m.Walk
	}
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(walkOf(a), walkOf(b)) })
	var wholeDump claim
	for _, m := range matches {
		if m.Walk < 0 {
			wholeDump = wholeDump.or(claimOf(m.Finding, d.Version))
		}
	}
	hits := make([]hit, 0, len(matches))
	for len(matches) > 0 {
		walk, n := walkOf(matches[0]), 1
		for n < len(matches) && walkOf(matches[n]) == walk {
			n++
		}
		hits = e.appendWalkHits(hits, d, walk, walk == focus, matches[:n], wholeDump)
		matches = matches[n:]
	}
	return hits
}

func (e *evaluator) appendWalkHits(hits []hit, d *native.Dump, walk int, isFocus bool, matches []match, wholeDump claim) []hit {
	w := &d.Walks[walk]
	common := hit{Walk: walk, Thread: w.Thread, Signature: w.Signature, Fingerprint: w.Fingerprint}
	common.HasLines = slices.ContainsFunc(w.Frames, func(f native.Frame) bool { return f.Line > 0 })
	if isFocus && w.Failing || signature.StandsIn(d, w) {
		common.Role = roleEvent
	} else if signature.IsFailure(w) {
		common.Role = roleFailure
	}
	var explained rules.Severity
	for _, m := range matches {
		common.Verdict = common.Verdict.or(claimOf(m.Finding, d.Version))
		if !m.fallback {
			explained = max(explained, m.Severity)
		}
		if m.Group != "" && !common.Regrouped {
			common.regroup(m.Group)
		}
	}
	common.Verdict = common.Verdict.or(wholeDump)
	if common.Fingerprint == "" {
		common.Fingerprint = signature.Once(d.Source, strconv.Itoa(d.Line), strconv.Itoa(d.PID), d.Time, d.Message,
			d.FaultAddress, d.VMState, strconv.Itoa(walk), w.Thread, w.Reason, w.Exception.Message, w.Signature)
	}
	for _, m := range matches {
		if m.fallback && explained >= m.Severity {
			continue
		}
		h := common
		h.Rule, h.Origin, h.Claim = m.ID, m.origin, claimOf(m.Finding, d.Version)
		h.Severity = cmp.Or(e.options.Severity[m.ID], m.Severity)
		h.Message, h.Advice = m.Message, m.Advice
		if m.Walk < 0 && !w.Failing {
			h.Thread = ""
		}
		hits = append(hits, h)
	}
	return hits
}

func (h *hit) regroup(group string) {
	h.Signature = "group: " + group
	h.Fingerprint, h.Regrouped = signature.Fingerprint(h.Signature), true
}

// claimOf calls a failure on a version that cannot be compared known, as nothing shows that it has the fix.
func claimOf(f script.Finding, version string) claim {
	if f.Issue == "" {
		return claim{}
	}
	order, ok := builtins.CompareVersions(version, f.FixedIn)
	return claim{Issue: f.Issue, Regression: ok && order >= 0}
}

// blindToFinally reports whether a rule that needs FINALLY had no chance on this
// dump. The bundled ones need it only on a corrupt walk.
func (e *evaluator) blindToFinally(d *native.Dump) bool {
	if len(e.options.Symbols) > 0 || d.Format == native.FormatJ9Core || d.Format == native.FormatJSONL || d.Format == "" {
		return false
	}
	return slices.ContainsFunc(d.Walks, func(w native.Walk) bool {
		wanted := e.origins.ownNeedFinally || e.origins.bundledNeedFinally && w.Result == native.ResultStackCorrupt
		return wanted && slices.ContainsFunc(w.Frames, func(f native.Frame) bool { return f.Kind == native.KindManaged }) &&
			!slices.ContainsFunc(w.Frames, func(f native.Frame) bool { return f.Type == native.FrameFinally })
	})
}
