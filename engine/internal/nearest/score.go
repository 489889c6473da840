package nearest

import (
	"math"
	"slices"
)

// What each part adds to a score. Classes find the failures of a test's or a method's neighbours.
// Halving or doubling any of these moves the share of right first answers by about 0.01.
const (
	stackShare = 0.35
	keyShare   = 0.15
	classShare = 0.3
	wordShare  = 0.2
)

// rarity weighs a term by how few of all failures have it. That makes up for
// frameworks that are taken for the application, and the other way round.
func rarity(holders, failures int) float32 {
	idf := math.Log(1 + float64(failures)/float64(max(holders, 1)))
	return float32(idf * idf)
}

type weighted struct {
	term   term
	weight float32
}

// A scorer compares failures with one, the query.
type scorer struct {
	index  *Index
	rarity []float32

	stack, key, classes, words queryPart
	// terms holds all of the query's, weighted by what sharing each would add to a score.
	terms   []weighted
	scratch []term
}

type queryPart struct {
	terms []term
	// weights is by term, and 0 for one that the part lacks.
	weights []float32
	total   float32
	// fades says that a term counts for less the further it is from the first.
	fades bool
}

func newScorer(x *Index, rarity []float32) scorer {
	s := scorer{index: x, rarity: rarity}
	for _, part := range [...]*queryPart{&s.stack, &s.key, &s.classes, &s.words} {
		part.weights, part.fades = make([]float32, len(rarity)), part != &s.words
	}
	return s
}

func (s *scorer) setQuery(failure int32) {
	p := s.index.parts(failure)
	s.terms = s.terms[:0]
	s.set(&s.stack, p.stack, stackShare)
	s.set(&s.key, p.key, keyShare)
	s.set(&s.classes, s.classesOf(p.stack), classShare)
	s.set(&s.words, p.words, wordShare)
}

func (s *scorer) set(part *queryPart, terms []term, share float32) {
	for _, t := range part.terms {
		part.weights[t] = 0
	}
	part.terms, part.total = append(part.terms[:0], terms...), 0
	for i, t := range terms {
		part.weights[t] = s.weight(part, t, i)
		part.total += part.weights[t]
	}
	for _, t := range terms {
		s.terms = append(s.terms, weighted{t, share * part.weights[t] / part.total})
	}
}

func (s *scorer) weight(part *queryPart, t term, place int) float32 {
	if part.fades {
		return s.rarity[t] / float32(place+1)
	}
	return s.rarity[t]
}

// classesOf returns the distinct classes of frames. The result holds until the next call.
func (s *scorer) classesOf(frames []term) []term {
	s.scratch = s.scratch[:0]
	for _, frame := range frames {
		if class := s.index.classes[frame]; class != noTerm && !slices.Contains(s.scratch, class) {
			s.scratch = append(s.scratch, class)
		}
	}
	return s.scratch
}

// likeness is the share of both sides' weight that is in the terms that they have in common.
func (s *scorer) likeness(part *queryPart, terms []term) float32 {
	common, total := float32(0), part.total
	for i, t := range terms {
		weight := s.weight(part, t, i)
		total += weight
		if own := part.weights[t]; own > 0 {
			common += weight + own
		}
	}
	if common == 0 {
		return 0
	}
	return common / total
}

// score lets the signatures' frames stand in where a stack is missing, and the words where those are too.
func (s *scorer) score(failure int32) float32 {
	p := s.index.parts(failure)
	words := s.likeness(&s.words, p.words)
	key := words
	if len(p.key)+len(s.key.terms) > 0 {
		key = s.likeness(&s.key, p.key)
	}
	stack, classes := key, key
	if len(p.stack) > 0 && len(s.stack.terms) > 0 {
		stack = s.likeness(&s.stack, p.stack)
		classes = s.likeness(&s.classes, s.classesOf(p.stack))
	}
	return stackShare*stack + keyShare*key + classShare*classes + wordShare*words
}
