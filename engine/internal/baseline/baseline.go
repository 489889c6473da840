// Package baseline holds the failures that users have accepted, and their file.
package baseline

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const version = 1

// A Baseline is a set of failures to call known. The zero value is empty.
type Baseline struct {
	entries map[string]*Entry
	extra   jsontext.Value
}

type file struct {
	Version int            `json:"version"`
	Extra   jsontext.Value `json:",embed"`
	Entries []*Entry       `json:"entries"`
}

// UnmarshalJSON replaces the baseline with the one that data holds.
func (b *Baseline) UnmarshalJSON(data []byte) error {
	var stored file
	err := json.Unmarshal(data, &stored)
	switch {
	case stored.Version > version:
		return fmt.Errorf("its version is %d, and this release reads up to %d; upgrade triage", stored.Version, version)
	case err != nil:
		return err
	case stored.Version < 1:
		return errors.New(`it has no "version"`)
	}
	*b = Baseline{entries: map[string]*Entry{}, extra: stored.Extra}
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

// MarshalJSON returns the baseline's file.
func (b *Baseline) MarshalJSON() ([]byte, error) {
	stored := file{Version: version, Extra: b.extra, Entries: b.Entries()}
	data, err := json.Marshal(stored, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
	return append(data, '\n'), err
}

// Len returns the number of entries.
func (b *Baseline) Len() int { return len(b.entries) }

// Entry returns the entry with that fingerprint, or nil.
func (b *Baseline) Entry(fingerprint string) *Entry { return b.entries[fingerprint] }

// Entries returns all entries, sorted by fingerprint.
func (b *Baseline) Entries() []*Entry {
	return slices.SortedFunc(maps.Values(b.entries), func(x, y *Entry) int { return cmp.Compare(x.Fingerprint, y.Fingerprint) })
}

// Remove drops the entry with that fingerprint, if there is one.
func (b *Baseline) Remove(fingerprint string) { delete(b.entries, fingerprint) }
