package tally

import (
	"slices"

	"github.com/triage/triage/engine/internal/signature"
)

// maxSimilar is how many groups are offered as possibly the same as one.
const maxSimilar = 5

// maxCompared bounds the groups that are compared with each other. They are the first, which are the ones read.
const maxCompared = 1000

// similarBugs gives the fingerprints of near matches, and of bugs that one incident showed to be two views of a failure.
func similarBugs(ranked []rankedBug, aliases []alias) map[*bug][]string {
	ranked = ranked[:min(len(ranked), maxCompared)]
	byTrait := make(map[signature.Trait][]int, 2*len(ranked))
	position := make(map[*bug]int, len(ranked))
	for i, r := range ranked {
		if signature.IsOnce(r.fingerprint) {
			continue
		}
		position[r.bug] = i
		for _, trait := range signature.Traits(r.signature) {
			if len(byTrait[trait]) <= maxSimilar {
				byTrait[trait] = append(byTrait[trait], i)
			}
		}
	}
	near := make([][]int, len(ranked))
	for _, a := range aliases {
		view, hasView := position[a.view]
		if lead, hasLead := position[a.lead]; hasView && hasLead {
			near[view], near[lead] = append(near[view], lead), append(near[lead], view)
		}
	}
	similar := map[*bug][]string{}
	for b, i := range position {
		for _, trait := range signature.Traits(b.signature) {
			near[i] = append(near[i], byTrait[trait]...)
		}
		slices.Sort(near[i])
		for _, other := range slices.Compact(near[i]) {
			if other != i && len(similar[b]) < maxSimilar {
				similar[b] = append(similar[b], ranked[other].fingerprint)
			}
		}
	}
	return similar
}
