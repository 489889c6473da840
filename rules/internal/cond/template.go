package cond

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

// A Template is text with expressions in {{ }}.
type Template struct {
	// texts has one item more than values, and they alternate.
	texts    []string
	values   []func(*Env) string
	account  int32
	warnings []Note
}

// Template compiles source, for a rule whose condition is when. That may be nil.
// It returns nil and every mistake if there are any.
func (c *Compiler) Template(source string, when *Condition) (*Template, []Note) {
	t := &Template{}
	var mistakes []Note
	for offset, rest := 0, source; ; {
		text, after, more := strings.Cut(rest, "{{")
		t.texts = append(t.texts, text)
		t.warnings = append(t.warnings, c.singleBraces(text, offset)...)
		offset += utf8.RuneCountInString(text)
		if !more || len(mistakes) >= maxMistakes {
			break
		}
		end := closingBraces(after)
		if end < 0 {
			return nil, append(mistakes, Note{offset, `this {{ is never closed; end it with }}, or write {{ "{{" }} for the braces themselves`})
		}
		k := checker{Compiler: c}
		if when != nil {
			k.guards = []guard{{when.root, true}}
		}
		if strings.TrimSpace(after[:end]) == "" {
			k.mistakes = []Note{{0, "write an expression between the braces, as in {{ thread }}"}}
		} else if root := k.compile(after[:end], false); len(k.mistakes) == 0 {
			t.values = append(t.values, c.formatted(root))
		}
		offset += len("{{")
		mistakes, t.warnings = append(mistakes, shifted(k.mistakes, offset)...), append(t.warnings, shifted(k.warnings, offset)...)
		offset, rest = offset+utf8.RuneCountInString(after[:end])+len("}}"), after[end+len("}}"):]
	}
	if len(mistakes) > 0 {
		return nil, mistakes
	}
	if len(t.values) > 0 {
		t.account = c.newAccount()
	}
	return t, nil
}

func (c *Compiler) formatted(n *node) func(*Env) string {
	lower := sync.OnceValue(func() func(*Env) string {
		if n.typ.kind == textKind && !c.Plain {
			return c.text(n)
		}
		value := c.machine(n)
		if n.typ.kind == recordKind && n.op == opField && !c.Plain {
			value = c.record(n)
		}
		return func(e *Env) string { return format(n.typ, value(e)) }
	})
	return func(e *Env) string { return lower()(e) }
}

func shifted(notes []Note, by int) []Note {
	for i := range notes {
		notes[i].Offset += by
	}
	return notes
}

// closingBraces returns the index of the }} that ends an expression, or -1.
func closingBraces(s string) int {
	var quote byte
	for i, depth := 0, 0; i < len(s); i++ {
		switch c := s[i]; {
		case quote != 0 && c == '\\' && quote != '`':
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '"' || c == '\'' || c == '`':
			quote = c
		case c == '{':
			depth++
		case c == '}' && depth > 0:
			depth--
		case strings.HasPrefix(s[i:], "}}"):
			return i
		}
	}
	return strings.Index(s, "}}")
}

// singleBraces warns of {thread} and ${thread}, which stay as they are.
func (c *Compiler) singleBraces(text string, offset int) []Note {
	before, after, _ := strings.Cut(text, "{")
	inside, _, closed := strings.Cut(after, "}")
	inside = strings.TrimSpace(inside)
	if name, _, _ := strings.Cut(inside, "."); closed && c.walk.Field(name) != nil {
		return []Note{{offset + utf8.RuneCountInString(before), fmt.Sprintf("single braces are printed as they are; write {{ %s }}", cut(inside, 60))}}
	}
	return nil
}

// Render fills the template in for e's walk. A nil template gives "".
func (t *Template) Render(e *Env) (text string, err error) {
	if t == nil {
		return "", nil
	}
	if len(t.values) == 0 {
		return t.texts[0], nil
	}
	if !e.open(t.account) {
		return "", errSteps
	}
	defer e.close(t.account, &err)
	parts := make([]string, 0, 8)
	for i, value := range t.values {
		parts = append(parts, t.texts[i], value(e))
	}
	parts = append(parts, t.texts[len(t.values)])
	// Join does not copy a part that is alone, and that may be a long message.
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ""), nil
}

// Warnings returns what is probably wrong with the template, which may be nil.
func (t *Template) Warnings() []Note {
	if t == nil {
		return nil
	}
	return t.warnings
}
