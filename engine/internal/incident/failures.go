package incident

import (
	"slices"
	"time"

	"github.com/triage/triage/engine/internal/signature"
	"github.com/triage/triage/native"
)

// Failures tells apart the failures within each incident that [Join] found: a process can run out
// of memory in one place, then in another, and then crash. It returns, for each report of a
// crash or of a lack of memory, the index of one report that stands for that failure, and else -1.
func Failures(reports []Report, firsts []int) []int {
	failureOf := slices.Repeat([]int{-1}, len(reports))
	// The reports of each failure, by incident.
	incidents := map[int][][]*Report{}
	indexOf := map[*Report]int{}
	// Reports with a signature mark out the failures, those with none go to the nearest, and exits come last.
	for round := range 3 {
		for i := range reports {
			r := &reports[i]
			if !r.Fatal && !r.OOM || r.round() != round {
				continue
			}
			failures := incidents[firsts[i]]
			at := r.pick(failures)
			if at < 0 {
				at, failures, indexOf[r] = len(failures), append(failures, nil), i
			}
			if len(failures[at]) < lookBack {
				failures[at] = append(failures[at], r)
			}
			incidents[firsts[i]], failureOf[i] = failures, indexOf[failures[at][0]]
		}
	}
	// An incident has one test, whose failure may be one that the VM dumped for.
	ofTest := map[int]int{}
	for i := range reports {
		if r := &reports[i]; r.Test != nil {
			if _, seen := ofTest[firsts[i]]; !seen {
				ofTest[firsts[i]] = i
			}
			for _, failure := range incidents[firsts[i]] {
				if slices.ContainsFunc(failure, func(other *Report) bool { return other.OOM && other.Signature == r.Signature }) {
					ofTest[firsts[i]] = indexOf[failure[0]]
				}
			}
		}
	}
	for i := range reports {
		if reports[i].Test != nil {
			failureOf[i] = ofTest[firsts[i]]
		}
	}
	return failureOf
}

func (r *Report) round() int {
	switch {
	case r.isExit():
		return 2
	case r.Signature == "":
		return 1
	}
	return 0
}

// A likeness says how well a report fits a failure.
type likeness uint8

const (
	unlike likeness = iota
	possible
	likely
	alike
)

// pick returns the index of the failure that r fits best, or -1.
func (r *Report) pick(failures [][]*Report) int {
	best, bestLikeness := -1, unlike
	for i := max(0, len(failures)-lookBack); i < len(failures); i++ {
		if l := r.likeness(failures[i]); l > bestLikeness {
			best, bestLikeness = i, l
		}
	}
	return best
}

func (r *Report) likeness(failure []*Report) likeness {
	first := failure[0]
	inSameFormat := slices.ContainsFunc(failure, func(other *Report) bool { return other.Format == r.Format })
	together := r.Time == "" || first.Time == "" || r.moment.near(first.moment, time.Minute)
	switch {
	case r.isExit() && r.OOM == first.OOM:
		return likely
	case r.isExit():
		return possible
	case first.OOM && r.Signature == "" && r.Signal == "SIGABRT" && r.Format == native.FormatDotnetException:
		// createdump's lines tell only of the abort by which the runtime ended.
		return possible
	case r.OOM != first.OOM:
		return unlike
	case r.Signature == "" && together:
		return likely
	case r.Signature == "":
		return possible
	case slices.ContainsFunc(failure, func(other *Report) bool { return other.Signature == r.Signature }):
		return alike
	case signature.Near(r.Signature, first.Signature) && (!r.OOM || !inSameFormat):
		return likely
	case r.OOM && !inSameFormat && together && !r.isTrace() && !first.isTrace():
		return possible
	case r.OOM:
		return unlike
	case inSameFormat && r.sequence() != "" && r.Signal != "SIGABRT" && first.Signal != "SIGABRT":
		// OpenJ9 numbers the dumps of threads that crash in turn. An abort is only how the first crash ends.
		return unlike
	}
	return possible
}
