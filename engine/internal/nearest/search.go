package nearest

import (
	"cmp"
	"math"
	"slices"
)

const (
	// maxVisits is how many entries of the lists one search reads, and maxCandidates how many failures it scores.
	maxVisits     = 2000
	maxCandidates = 24
	// leastScore leaves out failures that have next to nothing in common.
	leastScore = 0.02
)

// A Match is a failure and its likeness to another, from 0 to 1.
type Match struct {
	Failure int32
	Score   float64
}

// lists says which failures have each term, and has the tables that searches reuse.
type lists struct {
	// holders[start[t]:start[t+1]] are the failures that have term t.
	start, holders []int32
	rarity         []float32

	// votes is by failure, and voted lists those that have any.
	votes []float32
	voted []int32
	scorer
}

func (l *lists) holdersOf(t term) []int32 { return l.holders[l.start[t]:l.start[t+1]] }

// eachTerm visits each distinct term and class of each failure.
func (x *Index) eachTerm(visit func(failure int32, t term)) {
	// lastHolder is one more than the failure that was last seen to have the term.
	lastHolder := make([]int32, len(x.names))
	for i, e := range x.failures {
		for _, own := range x.text[e.stack:e.end] {
			for _, t := range [...]term{own, x.classes[own]} {
				if t != noTerm && lastHolder[t] != int32(i+1) {
					lastHolder[t] = int32(i + 1)
					visit(int32(i), t)
				}
			}
		}
	}
}

func (x *Index) newLists() *lists {
	terms := len(x.names)
	l := &lists{start: make([]int32, terms+1), rarity: make([]float32, terms), votes: make([]float32, len(x.failures))}
	counts := make([]int32, terms)
	x.eachTerm(func(_ int32, t term) { counts[t]++ })
	for t, n := range counts {
		l.rarity[t] = rarity(int(n), len(x.failures))
		// No search reads further.
		l.start[t+1] = l.start[t] + min(n, maxVisits)
	}
	l.holders = make([]int32, l.start[terms])
	copy(counts, l.start)
	x.eachTerm(func(failure int32, t term) {
		if counts[t] < l.start[t+1] {
			l.holders[counts[t]] = failure
			counts[t]++
		}
	})
	l.scorer = newScorer(x, l.rarity)
	return l
}

// Search returns the few failures that are most like one, best first. Of equals, the first added comes first.
func (x *Index) Search(failure int32) []Match {
	if x.lists == nil {
		x.lists = x.newLists()
	}
	l := x.lists
	l.setQuery(failure)
	var matches []Match
	for _, candidate := range l.candidates(failure) {
		// Rounding keeps the order and the report the same on every processor.
		if score := math.Round(float64(l.score(candidate))*1000) / 1000; score >= leastScore {
			matches = append(matches, Match{candidate, score})
		}
	}
	slices.SortFunc(matches, func(a, b Match) int { return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.Failure, b.Failure)) })
	return matches
}

// candidates lets the query's terms vote for their holders, the rarest first.
func (l *lists) candidates(query int32) []int32 {
	slices.SortFunc(l.terms, func(a, b weighted) int {
		return cmp.Or(cmp.Compare(l.rarity[b.term], l.rarity[a.term]), cmp.Compare(a.term, b.term))
	})
	visits := maxVisits
	l.voted = l.voted[:0]
	for _, t := range l.terms {
		holders := l.holdersOf(t.term)
		holders = holders[:min(len(holders), visits)]
		visits -= len(holders)
		for _, failure := range holders {
			if l.votes[failure] == 0 {
				l.voted = append(l.voted, failure)
			}
			l.votes[failure] += t.weight
		}
	}
	l.votes[query] = 0
	best := make([]int32, 0, maxCandidates+1)
	for _, failure := range l.voted {
		votes := l.votes[failure]
		if votes == 0 || len(best) == maxCandidates && votes <= l.votes[best[maxCandidates-1]] {
			continue
		}
		at := len(best)
		for at > 0 && l.votes[best[at-1]] < votes {
			at--
		}
		best = slices.Insert(best, at, failure)
		best = best[:min(len(best), maxCandidates)]
	}
	for _, failure := range l.voted {
		l.votes[failure] = 0
	}
	return best
}
