package baseline

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Merge takes into b what theirs changed since base. It returns the users' own
// keys that both sides set differently, where b's value stands.
func (b *Baseline) Merge(base, theirs *Baseline) (conflicts []string) {
	if b.entries == nil {
		b.entries = map[string]*Entry{}
	}
	b.extra, conflicts = mergeExtra(base.extra, b.extra, theirs.extra)
	for _, fingerprint := range keysOf(b.entries, theirs.entries) {
		entry, keys := mergeEntry(base.entries[fingerprint], b.entries[fingerprint], theirs.entries[fingerprint])
		for _, key := range keys {
			conflicts = append(conflicts, fmt.Sprintf("%s of %s", key, fingerprint))
		}
		b.entries[fingerprint] = entry
		if entry == nil {
			b.Remove(fingerprint)
		}
	}
	return conflicts
}

func keysOf[V any](a, b map[string]V) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}

// mergeEntry takes nil for an entry that a side lacks.
func mergeEntry(base, ours, theirs *Entry) (merged *Entry, conflicts []string) {
	switch {
	case isSame(base, theirs):
		return ours, nil
	case isSame(base, ours):
		return theirs, nil
	case ours == nil:
		return despiteRemoval(base, theirs), nil
	case theirs == nil:
		return despiteRemoval(base, ours), nil
	}
	variants, acceptsAny := mergeVariants(base, ours, theirs)
	if !acceptsAny {
		return nil, nil
	}
	base = cmp.Or(base, &Entry{})
	merged = &Entry{
		Fingerprint: ours.Fingerprint, Signature: ours.Signature, Rules: mergeSet(base.Rules, ours.Rules, theirs.Rules),
		Variants: variants, Widened: len(variants) == 0 && (ours.Widened || theirs.Widened), Note: mergeNote(base.Note, ours.Note, theirs.Note),
	}
	merged.Extra, conflicts = mergeExtra(base.Extra, ours.Extra, theirs.Extra)
	return merged, conflicts
}

func isSame(a, b *Entry) bool {
	if a == nil || b == nil {
		return a == b
	}
	x, y := *a, *b
	x.Extra, y.Extra = canonical(x.Extra), canonical(y.Extra)
	return reflect.DeepEqual(x, y)
}

// despiteRemoval keeps an entry that one side changed and the other removed. If the
// change added variants, the old ones are still removed.
func despiteRemoval(base, changed *Entry) *Entry {
	kept := *changed
	if added := mergeSet(base.Variants, changed.Variants, nil); len(added) > 0 {
		kept.Variants = added
	}
	return &kept
}

// mergeVariants gives no variants to accept all, and false if each side removed what the other left.
func mergeVariants(base, ours, theirs *Entry) (variants []string, acceptsAny bool) {
	var before []string
	if base != nil {
		before = base.Variants
	}
	switch {
	case base != nil && slices.Equal(before, theirs.Variants):
		return ours.Variants, true
	case base != nil && slices.Equal(before, ours.Variants):
		return theirs.Variants, true
	case len(ours.Variants) == 0 || len(theirs.Variants) == 0:
		return nil, true
	}
	variants = mergeSet(before, ours.Variants, theirs.Variants)
	return variants, len(variants) > 0
}

// mergeSet keeps what either side added, and what neither removed.
func mergeSet(base, ours, theirs []string) (merged []string) {
	for _, item := range slices.Concat(ours, theirs) {
		if !slices.Contains(base, item) || slices.Contains(ours, item) && slices.Contains(theirs, item) {
			merged = with(merged, item)
		}
	}
	return merged
}

func mergeNote(base, ours, theirs string) string {
	switch {
	case theirs == base:
		return ours
	case ours == base, strings.Contains(theirs, ours):
		return theirs
	case strings.Contains(ours, theirs):
		return ours
	}
	return ours + "\n" + theirs
}

// mergeExtra merges the keys that users added, each as a whole.
func mergeExtra(base, ours, theirs jsontext.Value) (merged jsontext.Value, conflicts []string) {
	isEqual := func(a, b jsontext.Value) bool { return bytes.Equal(canonical(a), canonical(b)) }
	switch {
	case isEqual(base, theirs):
		return ours, nil
	case isEqual(base, ours):
		return theirs, nil
	}
	before, own, others := membersOf(base), membersOf(ours), membersOf(theirs)
	members := map[string]jsontext.Value{}
	for _, key := range keysOf(own, others) {
		value := own[key]
		if isEqual(before[key], value) {
			value = others[key]
		} else if !isEqual(before[key], others[key]) && !isEqual(value, others[key]) {
			conflicts = append(conflicts, fmt.Sprintf("%q", key))
		}
		if value != nil {
			members[key] = value
		}
	}
	// Values that were parsed can be written.
	merged, _ = json.Marshal(members, json.Deterministic(true))
	return merged, conflicts
}

func membersOf(object jsontext.Value) (members map[string]jsontext.Value) {
	// The only value that is no object is the empty one, for no keys.
	_ = json.Unmarshal(object, &members)
	return members
}

// canonical makes layout and the order of keys irrelevant. It leaves an empty value empty.
func canonical(value jsontext.Value) jsontext.Value {
	value = value.Clone()
	_ = value.Format(jsontext.ReorderRawObjects(true))
	return value
}
