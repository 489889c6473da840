package engine

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"time"

	"github.com/triage/triage/engine/internal/script"
	"github.com/triage/triage/engine/internal/signature"
	"github.com/triage/triage/native"
)

// A summarizer is a script that defines summarize. That hook needs the whole
// batch, so a shard only notes where the script is, and the merge runs it.
type summarizer struct {
	Root   string `json:"root,omitzero"`
	Name   string `json:"name"`
	Digest string `json:"digest"`

	script *script.Script
}

func summarizerOf(s loadedScript) *summarizer {
	if !s.Summarizes() {
		return nil
	}
	return &summarizer{Root: s.file.root, Name: s.file.name, Digest: digest(s.file.text), script: s.Script}
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:16])
}

// summarize runs the summarize hooks, each over the same batch, and adds their findings.
func (t *tally) summarize(ctx context.Context, e *Engine, unmoved []Unmoved) {
	batch := &script.Batch{Files: t.summary.Files, Dumps: t.summary.Dumps, Walks: t.summary.Walks}
	for _, u := range unmoved {
		batch.Unmoved = append(batch.Unmoved, script.Unmoved(u))
	}
	if slices.ContainsFunc(t.origins, origin.isOwnSummarizer) {
		t.describeFindings(e, batch)
	}
	for i, o := range t.origins {
		if o.Summarizer == nil {
			continue
		}
		start := time.Now()
		findings, err := o.Summarizer.script.Summarize(ctx, batch, func(line string) { e.print([]string{line}) })
		t.nanoseconds[i] += int64(time.Since(start))
		if err != nil {
			t.fail(failure{Problem{Message: err.Error()}, o.ID})
		}
		for _, f := range findings {
			replaced := o.Bundled && slices.ContainsFunc(t.origins, func(own origin) bool { return !own.Bundled && own.ID == f.ID })
			if !replaced && !slices.Contains(e.options.Disable, f.ID) {
				t.addHits(&record{Source: f.Source, Line: f.Line, Hits: []hit{e.batchHit(f, i, unmoved)}})
			}
		}
	}
}

// isOwnSummarizer tells the hooks that need all findings from the bundled ones, which read only the unmoved threads.
func (o origin) isOwnSummarizer() bool { return o.Summarizer != nil && !o.Bundled }

func (t *tally) describeFindings(e *Engine, batch *script.Batch) {
	findings := t.findings()
	for _, f := range findings {
		batch.Findings = append(batch.Findings, script.BatchFinding{
			Rule: f.Rule, Severity: f.Severity, Message: f.Message, Source: f.Source, Line: f.Line,
			Thread: f.Thread, Fingerprint: f.Fingerprint, Status: string(f.Status),
		})
	}
	for _, g := range e.group(t, findings) {
		group := script.BatchGroup{Fingerprint: g.Fingerprint, Signature: g.Signature, Status: string(g.Status), Severity: g.Severity, Count: g.Count}
		for _, rule := range g.Rules {
			group.Rules = append(group.Rules, rule.ID)
		}
		batch.Groups = append(batch.Groups, group)
	}
}

// batchHit groups a finding of summarize by its group, or the stack of the
// unmoved thread that it names, or else by its id.
func (e *Engine) batchHit(f script.Finding, origin int, unmoved []Unmoved) hit {
	h := hit{
		Rule: f.ID, Severity: cmp.Or(e.options.Severity[f.ID], f.Severity), Message: f.Message, Advice: f.Advice,
		Origin: origin, Thread: f.Thread, Claim: claimOf(f, ""), Verdict: claimOf(f, ""), Signature: "batch: " + f.ID,
	}
	at := slices.IndexFunc(unmoved, func(u Unmoved) bool { return u.Source == f.Source && u.Line == f.Line && u.Walk.Thread == f.Thread })
	if at >= 0 {
		h.Example = &native.Dump{Schema: native.SchemaVersion, Source: f.Source, Line: f.Line, Event: native.EventSnapshot, Walks: []native.Walk{unmoved[at].Walk}}
		e.signer.Sign(h.Example)
		h.Signature = h.Example.Walks[0].Signature
	}
	if h.Fingerprint = signature.Fingerprint(h.Signature); f.Group != "" {
		h.regroup(f.Group)
	}
	return h
}
