// Package mask hides secrets in text that leaves the program. It is a best effort:
// patterns.go says what looks like a secret, hints.go picks the patterns worth trying
// on a text, and value.go reaches all the text in a report or a dump.
package mask

import (
	"fmt"
	"math/bits"
	"regexp"
	"strings"
)

// hidden stands for a secret. Masking it again changes nothing.
const hidden = "***"

// A Masker has the built-in patterns and the users' own. The zero value has only
// the built-in ones, and nil masks nothing.
type Masker struct{ own []*regexp.Regexp }

// New takes the users' regular expressions. Of one that has groups, only the first is masked.
func New(patterns []string) (*Masker, error) {
	m := &Masker{}
	for _, text := range patterns {
		re, err := regexp.Compile(text)
		if err != nil {
			return nil, fmt.Errorf("mask: %w", err)
		}
		m.own = append(m.own, re)
	}
	return m, nil
}

// Text masks by the built-in patterns alone.
func Text(text string) string {
	for which := candidates(text); which != 0; which &= which - 1 {
		p := &patterns[bits.TrailingZeros(which)]
		text = hide(text, p.compiled(), p.isHarmless)
	}
	return text
}

// Text returns the text with its secrets hidden.
func (m *Masker) Text(text string) string {
	if m == nil {
		return text
	}
	for _, re := range m.own {
		text = hide(text, re, nil)
	}
	return Text(text)
}

// hide replaces, in each match, the first group that took part, or else all of it.
func hide(text string, re *regexp.Regexp, isHarmless func(before, value string) bool) string {
	var out strings.Builder
	done := 0
	for _, match := range re.FindAllStringSubmatchIndex(text, -1) {
		start, end := match[0], match[1]
		for group := 2; group < len(match); group += 2 {
			if match[group] >= 0 {
				start, end = match[group], match[group+1]
				break
			}
		}
		if start == end || isHarmless != nil && isHarmless(text[match[0]:start], text[start:end]) {
			continue
		}
		out.WriteString(text[done:start])
		out.WriteString(hidden)
		done = end
	}
	if done == 0 {
		return text
	}
	return out.String() + text[done:]
}
