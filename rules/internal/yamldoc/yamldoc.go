// Package yamldoc reads a YAML file as nodes, within limits, and collects the
// mistakes found in it with their places.
package yamldoc

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v4"
	"go.yaml.in/yaml/v4/plugin/loaderlimits"

	"github.com/triage/triage/builtins"
)

// A file past one of these limits is refused.
const (
	MaxBytes = 8 << 20
	MaxDepth = 64
	// MaxNodes counts values with aliases expanded.
	MaxNodes = 1_000_000
)

// MaxMistakes is how many mistakes of a file are worth describing.
const MaxMistakes = 1000

// A Place is a position in a file. Both numbers count from 1, Column in characters.
type Place struct{ Line, Column int }

// PlaceOf returns where a node starts.
func PlaceOf(n *yaml.Node) Place { return Place{n.Line, n.Column} }

// A Mistake is something wrong at a place.
type Mistake struct {
	Place
	Message string
}

// A Doc is a parsed file.
type Doc struct {
	// Root is nil if the file could not be parsed.
	Root     *yaml.Node
	Mistakes []Mistake

	text  []byte
	split sync.Once
	lines [][]byte
}

// Parse reads the one document in text.
func Parse(text []byte) *Doc {
	d := &Doc{text: bytes.TrimPrefix(text, []byte("\uFEFF"))}
	if len(text) > MaxBytes {
		d.FailAt(Place{}, "the file is larger than %d MiB; split it into several files in one folder", MaxBytes>>20)
		return d
	}
	// Nodes take a hundred times the room of their text, so count before parsing.
	if bytes.Count(text, []byte(","))+bytes.Count(text, []byte("\n"))+bytes.Count(text, []byte(":")) > MaxNodes {
		d.failTooMany(Place{})
		return d
	}
	first, second, err := parseStream(text)
	switch left := MaxNodes; {
	case err != nil:
		d.failSyntax(err)
	case first == nil:
		d.Root = &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null", Line: 1, Column: 1}
	case second != nil && !IsNull(second.Content[0]):
		d.Fail(second, "a file holds one YAML document; remove the \"---\" and join the lists, or use two files")
	case d.withinLimits(first, 0, &left):
		d.Root = first.Content[0]
	}
	return d
}

// parseStream returns the first document of text and a later one, which is empty
// only if all of them are. Either is nil if there is none.
func parseStream(text []byte) (first, second *yaml.Node, err error) {
	loader, err := yaml.NewLoader(bytes.NewReader(text), yaml.WithPlugin(loaderlimits.New(loaderlimits.DepthValue(MaxDepth))))
	for err == nil && (second == nil || IsNull(second.Content[0])) {
		next := new(yaml.Node)
		err = loader.Load(next)
		if err == nil && first == nil {
			first = next
		} else if err == nil {
			second = next
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return first, second, err
}

// withinLimits walks the tree with aliases expanded, so that nothing after it
// needs to fear an alias that loops or multiplies.
func (d *Doc) withinLimits(n *yaml.Node, depth int, left *int) bool {
	*left--
	if *left < 0 {
		d.failTooMany(PlaceOf(n))
		return false
	}
	if depth > MaxDepth {
		d.Fail(n, "values nest more than %d deep, or an alias refers to itself", MaxDepth)
		return false
	}
	if n.Kind == yaml.AliasNode {
		// A long text that is used again and again costs as much as many values.
		*left -= textSize(n.Alias) / 64
		return d.withinLimits(n.Alias, depth+1, left)
	}
	for _, child := range n.Content {
		if !d.withinLimits(child, depth+1, left) {
			return false
		}
	}
	return true
}

func textSize(n *yaml.Node) int {
	size := len(n.Value)
	for _, child := range n.Content {
		size += textSize(child)
	}
	return size
}

func (d *Doc) failTooMany(at Place) {
	d.FailAt(at, "the file has more than %d values, with aliases expanded; split it into several files in one folder", MaxNodes)
}

// Fail records a mistake at a node.
func (d *Doc) Fail(n *yaml.Node, format string, args ...any) { d.FailAt(PlaceOf(n), format, args...) }

// FailAt records a mistake at a place.
func (d *Doc) FailAt(at Place, format string, args ...any) {
	d.Mistakes = append(d.Mistakes, Mistake{at, fmt.Sprintf(format, args...)})
}

// Resolve returns the node that an alias stands for, or n itself.
func Resolve(n *yaml.Node) *yaml.Node {
	for n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	return n
}

// IsNull reports whether nothing, "~" or "null" was written.
func IsNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.Tag == "!!null" }

// A Pair is a key of a mapping and its value.
type Pair struct{ Key, Value *yaml.Node }

// Pairs returns a mapping's entries, with those merged in by "<<". A key given
// twice is a mistake, and only the first is returned.
func (d *Doc) Pairs(mapping *yaml.Node) []Pair {
	pairs := make([]Pair, 0, len(mapping.Content)/2)
	var merged []*yaml.Node
	var seen map[string]int
	if len(mapping.Content) > 32 {
		seen = make(map[string]int, cap(pairs))
	}
	find := func(key string) int {
		if seen != nil {
			return seen[key] - 1
		}
		return slices.IndexFunc(pairs, func(p Pair) bool { return p.Key.Value == key })
	}
	add := func(p Pair) {
		pairs = append(pairs, p)
		if seen != nil {
			seen[p.Key.Value] = len(pairs)
		}
	}
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		key, value := Resolve(mapping.Content[i]), mapping.Content[i+1]
		if key.Kind != yaml.ScalarNode {
			d.Fail(key, "a key must be a word")
		} else if key.Tag == "!!merge" {
			value = Resolve(value)
			if value.Kind == yaml.SequenceNode {
				merged = append(merged, value.Content...)
			} else {
				merged = append(merged, value)
			}
		} else if first := find(key.Value); first >= 0 {
			d.Fail(key, "the key %.60q is given twice; the first is on line %d", key.Value, pairs[first].Key.Line)
		} else {
			add(Pair{key, value})
		}
	}
	for _, other := range merged {
		other = Resolve(other)
		if other.Kind != yaml.MappingNode {
			d.Fail(other, "\"<<\" merges mappings only")
			continue
		}
		for _, p := range d.Pairs(other) {
			if find(p.Key.Value) < 0 {
				add(p)
			}
		}
	}
	return pairs
}

// Versioned checks the version of a file whose root is a mapping, and returns
// its other entries. Keys that start with "x-" hold anchors, and are left out.
// A file of another version is not readable, and gives no entries.
func (d *Doc) Versioned() (pairs []Pair, readable bool) {
	var version *yaml.Node
	for _, p := range d.Pairs(d.Root) {
		if p.Key.Value == "version" {
			version = Resolve(p.Value)
		} else if !strings.HasPrefix(p.Key.Value, "x-") {
			pairs = append(pairs, p)
		}
	}
	if version == nil {
		d.Fail(d.Root, `the file has no version; put "version: 1" on its first line`)
	} else if version.Value != "1" {
		d.Fail(version, `this triage reads "version: 1", not %s`, Describe(version))
		return nil, false
	}
	return pairs, true
}

// FailUnknownKey reports a key that is none of known. what names the mapping, as in "a rule".
func (d *Doc) FailUnknownKey(key *yaml.Node, what string, known []string) {
	if len(d.Mistakes) > MaxMistakes {
		d.Fail(key, "%s has no such key", what)
	} else if before, _, ok := strings.Cut(key.Value, ":"); ok && slices.Contains(known, before) {
		d.Fail(key, "put a space after the colon in %.60q", key.Value)
	} else if near := builtins.Suggest(key.Value, known); near != "" {
		d.Fail(key, "%s has no key %.60q; did you mean %s?", what, key.Value, near)
	} else {
		d.Fail(key, "%s has no key %.60q; the keys are %s", what, key.Value, strings.Join(known, ", "))
	}
}

// Text returns a scalar as it was written, so that 0.60 stays "0.60". It
// refuses what YAML would silently drop from it.
func (d *Doc) Text(p Pair) (string, bool) {
	key, n := p.Key.Value, Resolve(p.Value)
	switch {
	case n.Kind == yaml.MappingNode && strings.HasPrefix(d.from(PlaceOf(n), glance), "{{"):
		d.Fail(n, "YAML reads a value that starts with { as a mapping; put the %s in quotes", key)
	case n.Kind != yaml.ScalarNode:
		d.Fail(n, "%s must be text, not %s", key, Describe(n))
	case n.Value == "" && strings.HasPrefix(strings.TrimSpace(d.after(p.Key)), "#") && n.Style == 0:
		d.Fail(p.Key, "%s is empty, because YAML reads # as the start of a comment; write %s: %q", key, key, strings.TrimSpace(d.after(p.Key)))
	case HasTag(n) && n.Tag != "!!str":
		d.Fail(n, "YAML reads a leading ! as a tag and drops it; put the %s in quotes", key)
	case n.Style == 0 && len(n.LineComment) > 1 && n.LineComment[1] >= '0' && n.LineComment[1] <= '9':
		d.Fail(n, "YAML reads %.60q as a comment and drops it; put the %s in quotes", n.LineComment, key)
	case IsNull(n):
		return "", true
	default:
		return n.Value, true
	}
	return "", false
}

// Bool returns the value of true or false.
func (d *Doc) Bool(p Pair) bool {
	n := Resolve(p.Value)
	if n.Kind != yaml.ScalarNode || n.Tag != "!!bool" {
		d.Fail(n, "%s must be true or false, not %s", p.Key.Value, Describe(n))
		return false
	}
	return strings.EqualFold(n.Value, "true")
}

// HasTag reports whether the node was written with a tag, a lone "!" included.
func HasTag(n *yaml.Node) bool { return n.Style&yaml.TaggedStyle != 0 || n.Tag == "!" }

// Describe names what a node holds, for messages.
func Describe(n *yaml.Node) string {
	switch {
	case n.Kind == yaml.MappingNode:
		return "a mapping"
	case n.Kind == yaml.SequenceNode:
		return "a list"
	case IsNull(n):
		return "nothing"
	}
	return fmt.Sprintf("%.60q", n.Value)
}
