package literal

import (
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// OfRegexp returns literals of which every text that the pattern matches
// contains at least one, or nil if it knows none.
func OfRegexp(pattern string) []Literal {
	re, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil
	}
	var literals []Literal
	for _, text := range required(re) {
		if ignoresCase(re) {
			literals = append(literals, Literal{ContainsFolded, fold(text)})
		} else {
			literals = append(literals, Literal{Contains, text})
		}
	}
	return literals
}

func ignoresCase(re *syntax.Regexp) bool {
	return re.Op == syntax.OpLiteral && re.Flags&syntax.FoldCase != 0 || slices.ContainsFunc(re.Sub, ignoresCase)
}

// maxAlternatives bounds how many spellings of a pattern are listed.
const maxAlternatives = 32

func required(re *syntax.Regexp) []string {
	if all := spellings(re); shortest(all) > 0 {
		return all
	}
	switch re.Op {
	case syntax.OpCapture, syntax.OpPlus:
		return required(re.Sub[0])
	case syntax.OpRepeat:
		if re.Min > 0 {
			return required(re.Sub[0])
		}
	case syntax.OpAlternate:
		var all []string
		for _, sub := range re.Sub {
			some := required(sub)
			if some == nil {
				return nil
			}
			all = append(all, some...)
		}
		return all
	case syntax.OpConcat:
		var best []string
		run := []string{""}
		for _, sub := range re.Sub {
			own := spellings(sub)
			run = product(run, own)
			if run == nil {
				run = own
				if own == nil {
					run, best = []string{""}, longer(best, required(sub))
				}
			}
			best = longer(best, run)
		}
		return best
	}
	return nil
}

// spellings lists every text that re can match, or returns nil if they are many.
func spellings(re *syntax.Regexp) []string {
	switch re.Op {
	case syntax.OpEmptyMatch, syntax.OpBeginText, syntax.OpEndText, syntax.OpBeginLine, syntax.OpEndLine, syntax.OpWordBoundary:
		return []string{""}
	case syntax.OpLiteral:
		// U+FFFD in a pattern also matches any invalid byte.
		if !slices.Contains(re.Rune, utf8.RuneError) {
			return []string{string(re.Rune)}
		}
	case syntax.OpCapture:
		return spellings(re.Sub[0])
	case syntax.OpConcat:
		all := []string{""}
		for _, sub := range re.Sub {
			all = product(all, spellings(sub))
			if all == nil {
				break
			}
		}
		return all
	case syntax.OpAlternate:
		var all []string
		for _, sub := range re.Sub {
			some := spellings(sub)
			all = append(all, some...)
			if some == nil || len(all) > maxAlternatives {
				return nil
			}
		}
		return all
	}
	return nil
}

func product(heads, tails []string) []string {
	if len(heads)*len(tails) > maxAlternatives {
		return nil
	}
	var all []string
	for _, head := range heads {
		for _, tail := range tails {
			all = append(all, head+tail)
		}
	}
	return all
}

func shortest(texts []string) int {
	if len(texts) == 0 {
		return 0
	}
	return len(slices.MinFunc(texts, func(a, b string) int { return len(a) - len(b) }))
}

func longer(a, b []string) []string {
	if shortest(b) > shortest(a) {
		return b
	}
	return a
}
