package builtins

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// A Pattern is a compiled glob or, if its text starts with "re:", a regular
// expression.
//
// A glob matches the whole text. In it * stands for any run of characters, dots
// included, ? for one character, and | separates alternatives. A backslash
// makes one of those, or itself, literal. Brackets and braces are ordinary,
// since functions have them in their names. A regular expression is RE2's, and
// matches anywhere unless it is anchored.
type Pattern struct {
	text         string
	alternatives []glob
	regexp       *regexp.Regexp
}

// A glob is the literal pieces between its stars.
type glob []string

const regexpPrefix = "re:"

// String returns the pattern as it was written.
func (p *Pattern) String() string { return p.text }

// Match reports whether text fits the pattern.
func (p *Pattern) Match(text string) bool {
	if p.regexp != nil {
		return p.regexp.MatchString(text)
	}
	for _, g := range p.alternatives {
		if g.match(text) {
			return true
		}
	}
	return false
}

// Covers is Match for the name of a function. A glob with no wildcard names a
// package, class or function, and covers all that is below it too.
func (p *Pattern) Covers(function string) bool {
	for _, g := range p.alternatives {
		if len(g) == 1 && encloses(g[0], function) {
			return true
		}
	}
	// C# has a "|" in the names of local functions.
	return p.Match(function) || len(p.alternatives) > 1 && encloses(p.text, function)
}

func encloses(outer, function string) bool {
	rest, ok := strings.CutPrefix(function, outer)
	return ok && (rest == "" || strings.HasSuffix(outer, ".") || strings.IndexByte(".$+:", rest[0]) >= 0)
}

// Literals is for indexing rules. Whatever matches the pattern contains one of
// the literals and, if exact is true, equals it. There are none if the pattern
// requires no text.
func (p *Pattern) Literals() (literals []string, exact bool) {
	if p.alternatives == nil {
		if prefix, _ := p.regexp.LiteralPrefix(); prefix != "" {
			return []string{prefix}, false
		}
		return nil, false
	}
	exact = p.regexp == nil
	for _, g := range p.alternatives {
		longest := ""
		for _, piece := range g {
			if len(piece) > len(longest) {
				longest = piece
			}
		}
		if longest == "" {
			return nil, false
		}
		literals = append(literals, longest)
		exact = exact && len(g) == 1
	}
	return literals, exact
}

// match takes each piece at its first place, so it never backtracks.
func (g glob) match(text string) bool {
	last := len(g) - 1
	if last == 0 {
		return text == g[0]
	}
	text, ok := strings.CutPrefix(text, g[0])
	if !ok {
		return false
	}
	if text, ok = strings.CutSuffix(text, g[last]); !ok {
		return false
	}
	for _, piece := range g[1:last] {
		if _, text, ok = strings.Cut(text, piece); !ok {
			return false
		}
	}
	return true
}

// CompilePattern returns the pattern that text stands for.
func CompilePattern(text string) (*Pattern, error) {
	if expression, ok := strings.CutPrefix(text, regexpPrefix); ok {
		compiled, err := compileRegexp(expression)
		return &Pattern{text: text, regexp: compiled}, err
	}
	if strings.HasPrefix(text, "^") {
		return nil, notAGlob(text)
	}
	var (
		p          = &Pattern{text: text}
		current    glob
		piece      strings.Builder
		expression strings.Builder // the same glob, for the rare one with a ?
		anyOne     bool
		start      int // of the current alternative
	)
	endPiece := func(operator string) {
		current = append(current, piece.String())
		expression.WriteString(regexp.QuoteMeta(piece.String()) + operator)
		piece.Reset()
	}
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '*':
			endPiece(".*")
		case '?':
			endPiece(".")
			anyOne = true
		case '|':
			// "a.(b|c)" would be the two globs "a.(b" and "c)".
			if strings.Count(text[start:i], "(") > strings.Count(text[start:i], ")") {
				return nil, notAGlob(text)
			}
			start = i
			endPiece("|")
			p.alternatives, current = append(p.alternatives, current), nil
		case '\\':
			i++
			if i == len(text) || !strings.ContainsRune(`*?|\`, rune(text[i])) {
				return nil, notAGlob(text)
			}
			piece.WriteByte(text[i])
		default:
			piece.WriteByte(text[i])
		}
	}
	endPiece("")
	p.alternatives = append(p.alternatives, current)
	if !anyOne {
		return p, nil
	}
	var err error
	p.regexp, err = compileRegexp(`(?s)^(?:` + expression.String() + `)$`)
	return p, err
}

// notAGlob refuses what would otherwise be a glob that matches nothing.
func notAGlob(text string) error {
	return fmt.Errorf(`the glob %.80q reads like a regular expression; start it with %q to make it one (a glob has only *, ? and | between whole names)`, text, regexpPrefix)
}

func compileRegexp(text string) (*regexp.Regexp, error) {
	if strings.HasPrefix(text, regexpPrefix) {
		return nil, fmt.Errorf("%.80q is a regular expression already; drop the %q", text, regexpPrefix)
	}
	compiled, err := regexp.Compile(text)
	if err != nil {
		return nil, errors.New("bad regular expression: " + strings.TrimPrefix(err.Error(), "error parsing regexp: "))
	}
	return compiled, nil
}
