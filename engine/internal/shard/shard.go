// Package shard splits a run over machines: which files each takes (pick.go), and
// what it stores for the merge (shard.go).
package shard

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/triage/triage/engine/internal/baseline"
	"github.com/triage/triage/engine/internal/judge"
	"github.com/triage/triage/engine/internal/outcome"
	"github.com/triage/triage/engine/internal/tally"
)

// Version is that of the stored form.
const Version = 1

// A Shard is what one machine stores of its part of a run.
type Shard struct {
	Version int `json:"version"`
	Index   int `json:"index"`
	Count   int `json:"count"`
	// Inputs and Rules are digests, by which a merge sees that the shards are of one run.
	Inputs string `json:"inputs"`
	Rules  string `json:"rules"`

	// What a merge needs to finish as the run would have.
	Origins []outcome.Origin `json:"origins"`
	judge.Settings
	Release     string             `json:"release,omitzero"`
	Baseline    *baseline.Baseline `json:"baseline,omitzero"`
	Nanoseconds []int64            `json:"time_ns,omitempty"`
	tally.Part
}

// Encode returns the shard as JSON.
func (s *Shard) Encode() ([]byte, error) {
	return json.Marshal(s, json.Deterministic(true), jsontext.AllowInvalidUTF8(true), json.WithMarshalers(json.MarshalToFunc(marshalRawText)))
}

// Decode returns the shard in a JSON report.
func Decode(data []byte) (*Shard, error) {
	var report struct {
		Shard *Shard `json:"shard"`
	}
	err := json.Unmarshal(data, &report, json.WithUnmarshalers(json.UnmarshalFromFunc(unmarshalRawText)))
	s := report.Shard
	switch {
	case s != nil && s.Version > Version:
		return nil, fmt.Errorf("its version is %d, and this release reads up to %d; upgrade triage", s.Version, Version)
	case err != nil:
		return nil, err
	case s == nil:
		return nil, errors.New(`write it with "triage run --shard I/N --format json"`)
	case s.Index < 1 || s.Index > s.Count || len(s.Nanoseconds) > len(s.Origins) || slices.ContainsFunc(s.Records, s.isDamaged):
		return nil, errors.New("its records are damaged")
	}
	return s, nil
}

func (s *Shard) isDamaged(r *outcome.Record) bool {
	return r == nil || slices.ContainsFunc(r.Findings, func(f outcome.Finding) bool {
		return f.Origin < 0 || f.Origin >= len(s.Origins) || f.Severity == 0 || f.Role > outcome.Event || f.Example != nil && len(f.Example.Walks) == 0
	})
}

// rawPrefix starts a string that is stored as base64. JSON cannot hold bytes that
// are not UTF-8, as a file's name may be, and a merge must print what a run would.
const rawPrefix = "\x00raw:"

func marshalRawText(e *jsontext.Encoder, text string) error {
	if !utf8.ValidString(text) || strings.HasPrefix(text, rawPrefix) {
		text = rawPrefix + base64.StdEncoding.EncodeToString([]byte(text))
	}
	return e.WriteToken(jsontext.String(text))
}

func unmarshalRawText(d *jsontext.Decoder, text *string) error {
	token, err := d.ReadToken()
	if err != nil || token.Kind() != '"' {
		return cmp.Or(err, errors.New("a string is expected here"))
	}
	*text = token.String()
	if encoded, isRaw := strings.CutPrefix(*text, rawPrefix); isRaw {
		raw, err := base64.StdEncoding.DecodeString(encoded)
		*text = string(raw)
		return err
	}
	return nil
}

// IsReport reports whether a file is the report of a shard. One shard's must not change the inputs of the next.
func IsReport(path string) bool {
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
