package engine

import (
	"slices"

	"github.com/triage/triage/engine/internal/signature"
)

// maxSimilar is how many groups are offered as possibly the same as one.
const maxSimilar = 5

// maxCompared bounds the groups that are compared with each other. They are the first, which are the ones read.
const maxCompared = 1000

// linkSimilar offers near matches, and groups that one incident showed to be two views of a failure.
func linkSimilar(groups []Group, aliases []alias) {
	groups = groups[:min(len(groups), maxCompared)]
	byTrait := make(map[signature.Trait][]int, 2*len(groups))
	position := make(map[string]int, len(groups))
	for i := range groups {
		if g := &groups[i]; !g.Thin {
			position[g.Fingerprint] = i
			for _, trait := range signature.Traits(g.Signature) {
				if len(byTrait[trait]) <= maxSimilar {
					byTrait[trait] = append(byTrait[trait], i)
				}
			}
		}
	}
	similar := make([][]int, len(groups))
	for _, a := range aliases {
		view, hasView := position[a.view]
		if lead, hasLead := position[a.lead]; hasView && hasLead {
			similar[view], similar[lead] = append(similar[view], lead), append(similar[lead], view)
		}
	}
	for _, i := range position {
		for _, trait := range signature.Traits(groups[i].Signature) {
			similar[i] = append(similar[i], byTrait[trait]...)
		}
		slices.Sort(similar[i])
		for _, other := range slices.Compact(similar[i]) {
			if other != i && len(groups[i].Similar) < maxSimilar {
				groups[i].Similar = append(groups[i].Similar, groups[other].Fingerprint)
			}
		}
	}
}
