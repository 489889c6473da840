package engine

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/triage/triage/engine/internal/flame"
	"github.com/triage/triage/native"
	"github.com/triage/triage/rules"
)

const shardVersion = 1

// A Shard is the part of a run that one of several machines did. Its JSON form
// is for [Engine.Merge] alone.
type Shard struct{ state *shardState }

// MarshalJSON returns the shard's records.
func (s *Shard) MarshalJSON() ([]byte, error) {
	return json.Marshal(s.state, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
}

type shardState struct {
	Version int `json:"version"`
	Index   int `json:"index"`
	Count   int `json:"count"`
	// Inputs and Rules are digests, by which a merge sees that the shards are of one run.
	Inputs string `json:"inputs"`
	Rules  string `json:"rules"`

	// What a merge needs to finish as the run would have.
	Origins  []origin                  `json:"origins"`
	Disable  []string                  `json:"disable,omitempty"`
	Severity map[string]rules.Severity `json:"severity,omitempty"`
	App      []string                  `json:"app,omitempty"`
	Skip     []string                  `json:"skip,omitempty"`
	Baseline *Baseline                 `json:"baseline,omitzero"`

	Totals      Summary                   `json:"totals"`
	Warnings    []string                  `json:"warnings,omitempty"`
	Nanoseconds []int64                   `json:"time_ns,omitempty"`
	Records     []*record                 `json:"records"`
	Frames      map[uint64][]native.Frame `json:"frames,omitempty"`
	Stacks      flame.Table               `json:"stacks"`
}

func (r *run) newShard(files []string, o RunOptions) *shardState {
	return &shardState{
		Version: shardVersion, Index: o.Shard, Count: o.Shards,
		Inputs: digest([]byte(filepath.ToSlash(strings.Join(files, "\x00")))), Rules: r.rulesDigest(),
		Origins: r.origins.list, Disable: r.options.Disable, Severity: r.options.Severity,
		App: r.options.App, Skip: r.options.Skip, Baseline: o.Baseline,
	}
}

func (e *Engine) rulesDigest() string {
	o := e.options
	text := fmt.Appendf(nil, "%q %q %v %q %q %d", o.Conditions, o.Disable, o.Severity, o.App, o.Skip, len(o.Symbols))
	for _, p := range e.packs {
		for _, file := range p.files {
			text = fmt.Appendf(text, " %s", digest(file.text))
		}
	}
	return digest(text)
}

// keep stores a record that has been tallied, unless it says nothing.
func (s *shardState) keep(r *record) {
	if len(r.Hits) > 0 || r.Process != nil || r.Snapshot != nil || len(r.Waits) > 0 || len(r.Failures) > 0 || r.Blind {
		r.dump = nil
		s.Records = append(s.Records, r)
	}
}

func (s *shardState) takeTotals(t *tally) {
	s.Totals = Summary{Files: t.summary.Files, EmptyFiles: t.summary.EmptyFiles, Dumps: t.summary.Dumps, Walks: t.summary.Walks, FailOn: t.summary.FailOn}
	s.Warnings, s.Frames, s.Stacks = append([]string(nil), t.warnings...), t.snapshots.frames, t.stacks.Table()
	if t.options.Health {
		s.Nanoseconds = t.nanoseconds
	}
}
