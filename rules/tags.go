package rules

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"
)

// Tags is a set of words that label a finding. It is no slice, so that findings
// can be compared with ==. In JSON it is a sorted list. The zero value is empty.
type Tags struct{ words string }

// NewTags fails for a tag that is not one word.
func NewTags(tags ...string) (Tags, error) {
	for _, tag := range tags {
		if tag == "" || strings.ContainsFunc(tag, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) || r == ',' }) {
			return Tags{}, fmt.Errorf("%.60q is no tag; write a list of single words, as in [\"infra\", \"needs-owner\"]", tag)
		}
	}
	return tagsOf(tags), nil
}

func tagsOf(tags []string) Tags {
	return Tags{strings.Join(slices.Compact(slices.Sorted(slices.Values(tags))), " ")}
}

// Union returns the tags of both.
func (t Tags) Union(other Tags) Tags {
	if other == t || other.words == "" {
		return t
	}
	return tagsOf(append(t.List(), other.List()...))
}

// List returns the tags, sorted.
func (t Tags) List() []string { return strings.Fields(t.words) }

// MarshalJSON returns the list.
func (t Tags) MarshalJSON() ([]byte, error) { return json.Marshal(t.List()) }

// UnmarshalJSON takes a list.
func (t *Tags) UnmarshalJSON(data []byte) error {
	var tags []string
	err := json.Unmarshal(data, &tags)
	if err == nil {
		*t, err = NewTags(tags...)
	}
	return err
}
