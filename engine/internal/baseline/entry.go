package baseline

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// MaxVariants is how many variants an entry lists. More show that its messages have no steady shape.
const MaxVariants = 5

// An Entry is one accepted failure. Like the file, it keeps any keys that users add, such as an owner.
type Entry struct {
	Fingerprint string   `json:"fingerprint"`
	Signature   string   `json:"signature"`
	Rules       []string `json:"rules,omitempty"`
	// Variants lists those that are accepted. With none, all are; Widened says that it had too many.
	Variants []string       `json:"variants,omitempty"`
	Widened  bool           `json:"widened,omitzero"`
	Note     string         `json:"note"`
	Extra    jsontext.Value `json:",embed"`
}

// Accepts reports whether the entry covers a variant.
func (e *Entry) Accepts(variant string) bool {
	return len(e.Variants) == 0 || slices.Contains(e.Variants, variant)
}

// A Failure is something to accept.
type Failure struct {
	Fingerprint, Signature, Rule, Variant string
	// HasVariant is false if the input could not show one. A new entry then accepts all.
	HasVariant bool
	// Exact keeps the entry from being widened.
	Exact bool
}

// Add accepts a failure, and reports whether that widened its entry.
func (b *Baseline) Add(f Failure) (widened bool) {
	if b.entries == nil {
		b.entries = map[string]*Entry{}
	}
	entry := b.entries[f.Fingerprint]
	if entry == nil {
		entry = &Entry{Fingerprint: f.Fingerprint, Signature: f.Signature}
		b.entries[f.Fingerprint] = entry
		if f.HasVariant {
			entry.Variants = []string{f.Variant}
		}
	}
	entry.Rules = with(entry.Rules, f.Rule)
	if !f.HasVariant || entry.Accepts(f.Variant) {
		return false
	}
	entry.Variants = with(entry.Variants, f.Variant)
	if len(entry.Variants) > MaxVariants && !f.Exact {
		entry.Variants, entry.Widened = nil, true
		return true
	}
	return false
}

// with adds to a sorted set.
func with(set []string, item string) []string {
	if !slices.Contains(set, item) {
		set = append(set, item)
		slices.Sort(set)
	}
	return set
}
