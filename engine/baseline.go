package engine

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	baselineVersion = 1
	maxBaselineSize = 256 << 20
)

// A Baseline is a set of failures to call known. The zero value is empty.
type Baseline struct {
	entries map[string]*storedEntry
	extra   jsontext.Value
}

// A BaselineEntry is one failure that a baseline marks as known.
type BaselineEntry struct {
	Fingerprint string `json:"fingerprint"`
	Signature   string `json:"signature"`
	// Rules holds the ids of the rules that fired on it.
	Rules []string `json:"rules,omitempty"`
	// Note is the users' own, and is never changed.
	Note string `json:"note"`
}

// The stored forms keep any keys that users add, such as an owner.
type (
	storedBaseline struct {
		Version int            `json:"version"`
		Extra   jsontext.Value `json:",embed"`
		Entries []*storedEntry `json:"entries"`
	}
	storedEntry struct {
		BaselineEntry
		Extra jsontext.Value `json:",embed"`
	}
)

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
func (b *Baseline) UnmarshalJSON(data []byte) error {
	var stored storedBaseline
	err := json.Unmarshal(data, &stored)
	switch {
	case stored.Version > baselineVersion:
		return fmt.Errorf("its version is %d, and this release reads up to %d; upgrade triage", stored.Version, baselineVersion)
	case err != nil:
		return err
	case stored.Version < 1:
		return errors.New(`it has no "version"`)
	}
	*b = Baseline{entries: map[string]*storedEntry{}, extra: stored.Extra}
	for i, entry := range stored.Entries {
		switch {
		case entry == nil || entry.Fingerprint == "":
			return fmt.Errorf(`entry %d has no "fingerprint"`, i+1)
		case b.entries[entry.Fingerprint] != nil:
			return fmt.Errorf("%s is listed twice; keep one entry, with the notes of both", entry.Fingerprint)
		}
		b.entries[entry.Fingerprint] = entry
	}
	return nil
}

// MarshalJSON returns the baseline's file: indented, and sorted by fingerprint so that it diffs and merges well.
func (b *Baseline) MarshalJSON() ([]byte, error) {
	stored := storedBaseline{Version: baselineVersion, Extra: b.extra}
	for _, fingerprint := range slices.Sorted(maps.Keys(b.entries)) {
		stored.Entries = append(stored.Entries, b.entries[fingerprint])
	}
	data, err := json.Marshal(stored, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
	return append(data, '\n'), err
}

// Len returns the number of entries. A nil baseline has none.
func (b *Baseline) Len() int {
	if b == nil {
		return 0
	}
	return len(b.entries)
}

// Remove drops the entry with that fingerprint, if there is one.
func (b *Baseline) Remove(fingerprint string) { delete(b.entries, fingerprint) }

func (b *Baseline) add(fingerprint, signature, rule string) {
	if b.entries == nil {
		b.entries = map[string]*storedEntry{}
	}
	entry := b.entries[fingerprint]
	if entry == nil {
		entry = &storedEntry{BaselineEntry: BaselineEntry{Fingerprint: fingerprint, Signature: signature}}
		b.entries[fingerprint] = entry
	}
	if !slices.Contains(entry.Rules, rule) {
		entry.Rules = append(entry.Rules, rule)
		slices.Sort(entry.Rules)
	}
}

func (b *Baseline) except(seen map[string]bool) []BaselineEntry {
	var unseen []BaselineEntry
	for fingerprint, entry := range b.entries {
		if !seen[fingerprint] {
			unseen = append(unseen, entry.BaselineEntry)
		}
	}
	slices.SortFunc(unseen, func(a, b BaselineEntry) int { return strings.Compare(a.Fingerprint, b.Fingerprint) })
	return unseen
}
