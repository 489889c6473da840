package logrecord

import (
	"errors"
	"iter"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// The bounds of one JSON value.
const (
	maxDepth = 200
	maxNodes = 2 << 20
)

var errTooLarge = errors.New("the JSON is too deep, or has too many values")

// A tree is one JSON value, as a list of nodes in the order of the text.
type tree struct {
	nodes   []node
	text    string
	reader  strings.Reader
	decoder jsontext.Decoder
}

type node struct {
	// key is "" for an item of a list.
	key string
	// raw is the value as written.
	raw string
	// size counts the node and all below it.
	size int
}

// A value is a node, followed by all below it. It is empty where a value is missing.
type value []node

// parse reads the value at the start of text, and returns how far it got.
func (t *tree) parse(text string) (value, int, error) {
	t.nodes, t.text = t.nodes[:0], text
	t.reader.Reset(text)
	t.decoder.Reset(&t.reader, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	err := t.add("", 0)
	return t.nodes, t.offset(), err
}

func (t *tree) offset() int { return int(t.decoder.InputOffset()) }

func (t *tree) scalar() (string, error) {
	raw, err := t.decoder.ReadValue()
	return t.text[t.offset()-len(raw) : t.offset()], err
}

func (t *tree) add(key string, depth int) error {
	if depth > maxDepth || len(t.nodes) == maxNodes {
		return errTooLarge
	}
	kind := t.decoder.PeekKind()
	if kind != '{' && kind != '[' {
		raw, err := t.scalar()
		t.nodes = append(t.nodes, node{key, raw, 1})
		return err
	}
	if _, err := t.decoder.ReadToken(); err != nil {
		return err
	}
	index, start := len(t.nodes), t.offset()-1
	t.nodes = append(t.nodes, node{key: key})
	for next := t.decoder.PeekKind(); next != '}' && next != ']'; next = t.decoder.PeekKind() {
		name := ""
		if kind == '{' {
			raw, err := t.scalar()
			if err != nil {
				return err
			}
			name = unquote(raw)
		}
		if err := t.add(name, depth+1); err != nil {
			return err
		}
	}
	_, err := t.decoder.ReadToken()
	t.nodes[index].raw, t.nodes[index].size = t.text[start:t.offset()], len(t.nodes)-index
	return err
}

func unquote(raw string) string {
	if strings.IndexByte(raw, '\\') < 0 {
		return raw[1 : len(raw)-1]
	}
	// The decoder has checked the syntax, and half a surrogate pair becomes U+FFFD.
	text, _ := jsontext.AppendUnquote(make([]byte, 0, len(raw)), raw)
	return string(text)
}

func (v value) is(first byte) bool { return len(v) > 0 && v[0].raw[0] == first }
func (v value) isObject() bool     { return v.is('{') }
func (v value) isList() bool       { return v.is('[') }
func (v value) isString() bool     { return v.is('"') }
func (v value) key() string        { return v[0].key }
func (v value) same(w value) bool  { return len(v) > 0 && len(w) > 0 && &v[0] == &w[0] }

// text returns a string's content, a number or truth value as written, and otherwise "".
func (v value) text() string {
	switch {
	case v.isString():
		return unquote(v[0].raw)
	case len(v) == 0 || v.isObject() || v.isList() || v.is('n'):
		return ""
	}
	return v[0].raw
}

// children yields an object's members or a list's items.
func (v value) children() iter.Seq[value] {
	return func(yield func(value) bool) {
		for at := 1; at < len(v); at += v[at].size {
			if !yield(v[at : at+v[at].size]) {
				return
			}
		}
	}
}

// first returns the first member or item.
func (v value) first() value {
	if len(v) < 2 {
		return nil
	}
	return v[1 : 1+v[1].size]
}

// member returns the value of the first of the names that v has, null aside.
// The names are in lower case, and have no underscores.
func (v value) member(names ...string) value { return v.memberUnder("", names...) }

// memberUnder is member for keys that all start with prefix, as in "error.type".
func (v value) memberUnder(prefix string, names ...string) value {
	for _, name := range names {
		for child := range v.children() {
			if key, ok := strings.CutPrefix(child.key(), prefix); ok && isNamed(key, name) && !child.is('n') {
				return child
			}
		}
	}
	return nil
}

// isNamed compares a key with a name, whatever its letter case and underscores.
func isNamed(key, name string) bool {
	at := 0
	for i := range len(key) {
		c := key[i]
		if c == '_' {
			continue
		}
		if isUpper(c) {
			c += 'a' - 'A'
		}
		if at == len(name) || name[at] != c {
			return false
		}
		at++
	}
	return at == len(name)
}
