package builtins

import "strings"

// maxSuggestLength keeps the quadratic distance away from text that is no name.
const maxSuggestLength = 100

// Suggest returns the known name that word most likely stands for, or "" if
// none is close. It forgives letter case, underscores and hyphens, about one
// slip in three letters, and a missing start or end. The earlier name wins a tie.
func Suggest(word string, known []string) string {
	typed := foldName(word)
	if len(typed) == 0 || len(typed) > maxSuggestLength {
		return ""
	}
	best, bestCost := "", 0
	for _, name := range known {
		folded := foldName(name)
		if name == word || len(folded) > maxSuggestLength {
			continue
		}
		cost := editDistance(typed, folded)
		if cost > max(len(typed), len(folded))/3 {
			if !isPartOf(typed, folded) && !isPartOf(folded, typed) {
				continue
			}
			cost += maxSuggestLength
		}
		if best == "" || cost < bestCost {
			best, bestCost = name, cost
		}
	}
	return best
}

func foldName(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || r == ' ' {
			return -1
		}
		return r
	}, strings.ToLower(name))
}

func isPartOf(part, whole string) bool {
	return len(part) >= 4 && (strings.HasPrefix(whole, part) || strings.HasSuffix(whole, part))
}

// editDistance counts insertions, deletions, replacements and swaps of neighbours.
func editDistance(a, b string) int {
	twoUp, up, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		twoUp, up, row = up, row, twoUp
		row[0] = i + 1
		for j := range len(b) {
			replace := up[j]
			if a[i] != b[j] {
				replace++
			}
			row[j+1] = min(replace, up[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], twoUp[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
