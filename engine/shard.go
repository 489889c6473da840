package engine

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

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
	return json.Marshal(s.state, json.Deterministic(true), jsontext.AllowInvalidUTF8(true), json.WithMarshalers(json.MarshalToFunc(marshalRawText)))
}

// rawMark starts a string that is stored as base64. JSON cannot hold bytes that
// are not UTF-8, as a file's name may be, and a merge must print what a run would.
const rawMark = "\x00raw:"

func marshalRawText(e *jsontext.Encoder, text string) error {
	if !utf8.ValidString(text) || strings.HasPrefix(text, rawMark) {
		text = rawMark + base64.StdEncoding.EncodeToString([]byte(text))
	}
	return e.WriteToken(jsontext.String(text))
}

func unmarshalRawText(d *jsontext.Decoder, text *string) error {
	token, err := d.ReadToken()
	if err != nil || token.Kind() != '"' {
		return cmp.Or(err, errors.New("a string is expected here"))
	}
	*text = token.String()
	if encoded, isRaw := strings.CutPrefix(*text, rawMark); isRaw {
		raw, err := base64.StdEncoding.DecodeString(encoded)
		*text = string(raw)
		return err
	}
	return nil
}

// isShardReport reports whether a file is the report of a shard. One shard's must not change the inputs of the next.
func isShardReport(path string) bool {
	if name := filepath.Base(path); strings.HasPrefix(name, ".triage-") && strings.HasSuffix(name, ".tmp") {
		// The command is still writing it.
		return true
	}
	if filepath.Ext(path) != ".json" {
		return false
	}
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	head := make([]byte, 64)
	n, _ := io.ReadFull(file, head)
	return strings.HasPrefix(strings.Join(strings.Fields(string(head[:n])), ""), `{"schema":1,"shard":{"version":`)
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
