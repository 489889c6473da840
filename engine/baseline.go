package engine

import (
	"bytes"

	"github.com/triage/triage/engine/internal/baseline"
)

const maxBaselineSize = 256 << 20

// A Baseline is a set of failures to call known. The zero value is empty.
type Baseline struct{ set baseline.Baseline }

// A BaselineEntry is one failure that a baseline marks as known.
type BaselineEntry struct {
	Fingerprint string `json:"fingerprint"`
	Signature   string `json:"signature"`
	// Rules holds the ids of the rules that fired on it.
	Rules []string `json:"rules,omitempty"`
	// Variants holds those that are accepted; with none, all are.
	Variants []string `json:"variants,omitempty"`
	// Note is the users' own, and is never changed.
	Note string `json:"note"`
}

// LoadBaseline reads a file that holds what [Baseline.MarshalJSON] gave. An empty file is an empty baseline.
func LoadBaseline(path string) (*Baseline, error) {
	data, err := readFileAtMost(path, maxBaselineSize)
	if err != nil {
		return nil, err
	}
	b := &Baseline{}
	if data = bytes.TrimPrefix(data, []byte("\uFEFF")); len(bytes.TrimSpace(data)) == 0 {
		return b, nil
	}
	if err := b.UnmarshalJSON(data); err != nil {
		return nil, jsonProblem(path, data, "a baseline", err)
	}
	return b, nil
}

// UnmarshalJSON replaces the baseline with the one that data holds.
func (b *Baseline) UnmarshalJSON(data []byte) error { return b.set.UnmarshalJSON(data) }

// MarshalJSON returns the baseline's file: indented, and sorted by fingerprint so that it diffs and merges well.
func (b *Baseline) MarshalJSON() ([]byte, error) { return b.set.MarshalJSON() }

// Len returns the number of entries. A nil baseline has none.
func (b *Baseline) Len() int {
	if b == nil {
		return 0
	}
	return b.set.Len()
}

// Remove drops the entry with that fingerprint, if there is one.
func (b *Baseline) Remove(fingerprint string) { b.set.Remove(fingerprint) }

// Merge takes into b what theirs has changed since base, as git merges branches. It describes
// the users' own keys that both sides set differently, where b's value stands.
func (b *Baseline) Merge(base, theirs *Baseline) (conflicts []string) {
	return b.set.Merge(&base.set, &theirs.set)
}

func (b *Baseline) orNil() *baseline.Baseline {
	if b == nil {
		return nil
	}
	return &b.set
}
