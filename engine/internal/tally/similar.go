package tally

import (
	"slices"

	"github.com/triage/triage/engine/internal/signature"
)

// maxSimilar is how many groups are offered as possibly the same as one.
const maxSimilar = 5

// similarBugs gives, for each of the first ranked bugs, the fingerprints of near matches
// among the listed, and of bugs that one incident showed to be two views of a failure.
func (t *Tally) similarBugs(first, listed int) [][]string {
	fingerprint := func(i int) string { return t.texts.get(t.bugs[t.ranked[i].bug].fingerprint) }
	traits := func(i int) [2]signature.Trait {
		return signature.Traits(t.texts.get(t.bugs[t.ranked[i].bug].signature))
	}
	holders := make(map[signature.Trait][]int, 2*first)
	// place is by bug: 1 + its rank, or 0 if it is compared with none.
	place := make([]int, len(t.bugs))
	for i := range listed {
		if signature.IsOnce(fingerprint(i)) {
			continue
		}
		place[t.ranked[i].bug] = 1 + i
		for _, trait := range traits(i) {
			if earlier := holders[trait]; (i < first || earlier != nil) && len(earlier) <= maxSimilar {
				holders[trait] = append(earlier, i)
			}
		}
	}
	views := map[int][]int{}
	for _, a := range t.aliases {
		if view, lead := place[a.view]-1, place[a.lead]-1; view >= 0 && lead >= 0 {
			views[view], views[lead] = append(views[view], lead), append(views[lead], view)
		}
	}
	similar := make([][]string, first)
	for i := range similar {
		if place[t.ranked[i].bug] == 0 {
			continue
		}
		own := traits(i)
		near := slices.Concat(views[i], holders[own[0]], holders[own[1]])
		slices.Sort(near)
		for _, other := range slices.Compact(near) {
			if other != i && len(similar[i]) < maxSimilar {
				similar[i] = append(similar[i], fingerprint(other))
			}
		}
	}
	return similar
}
