package builtins

import (
	"slices"

	"github.com/triage/triage/native"
)

// frameAt returns an empty frame where there is none, so that a rule can read
// its fields without a check.
func frameAt(frames []native.Frame, i int) *native.Frame {
	if i < 0 || i >= len(frames) {
		return new(native.Frame)
	}
	return &frames[i]
}

func indexOfFrame(frames []native.Frame, p *Pattern) int {
	for i := range frames {
		if p.Match(frames[i].Function) {
			return i
		}
	}
	return -1
}

// nextVisible returns the index of the first frame that is not hidden, going
// from start in steps of step. The index is out of range if there is none.
func nextVisible(frames []native.Frame, start, step int) int {
	for start >= 0 && start < len(frames) && frames[start].Hidden {
		start += step
	}
	return start
}

func topFrame(w *native.Walk) *native.Frame { return frameAt(w.Frames, nextVisible(w.Frames, 0, 1)) }

func hasFrame(frames []native.Frame, p *Pattern) bool { return indexOfFrame(frames, p) >= 0 }

func findFrame(frames []native.Frame, p *Pattern) *native.Frame {
	return frameAt(frames, indexOfFrame(frames, p))
}

func countFrames(frames []native.Frame, p *Pattern) int {
	count := 0
	for i := range frames {
		if p.Match(frames[i].Function) {
			count += max(1, frames[i].Repeat)
		}
	}
	return count
}

func inOrder(frames []native.Frame, first *Pattern, more ...*Pattern) bool {
	i := indexOfFrame(frames, first)
	for _, p := range more {
		if i < 0 {
			break
		}
		frames = frames[i+1:]
		i = indexOfFrame(frames, p)
	}
	return i >= 0
}

func calls(frames []native.Frame, caller, callee *Pattern) bool {
	afterCallee := false
	for i := range frames {
		f := &frames[i]
		if afterCallee && caller.Match(f.Function) {
			return true
		}
		afterCallee = afterCallee && f.Hidden || callee.Match(f.Function)
	}
	return false
}

// callerOf passes over the run of matching frames, so that the caller of a
// package or of a recursion is the code outside it.
func callerOf(frames []native.Frame, p *Pattern) *native.Frame {
	i := indexOfFrame(frames, p)
	for i >= 0 && i < len(frames) && p.Match(frames[i].Function) {
		i = nextVisible(frames, i+1, 1)
	}
	return frameAt(frames, i)
}

func calleeOf(frames []native.Frame, p *Pattern) *native.Frame {
	return frameAt(frames, nextVisible(frames, indexOfFrame(frames, p)-1, -1))
}

func firstAppFrame(frames []native.Frame) *native.Frame {
	for i := range frames {
		if frames[i].InApp && !frames[i].Hidden {
			return &frames[i]
		}
	}
	return new(native.Frame)
}

func topFrames(frames []native.Frame, n int) []native.Frame {
	var top []native.Frame
	for i := nextVisible(frames, 0, 1); i < len(frames) && len(top) < n; i = nextVisible(frames, i+1, 1) {
		top = append(top, frames[i])
	}
	return top
}

const (
	// minRounds is how often frames must repeat to count as a recursion. Twice is
	// common in healthy code: an overload that calls another.
	minRounds = 3
	// maxCycle is the longest cycle looked for, in frames.
	maxCycle = 1000
)

// A run is a stretch of frames that repeats with a period.
type run struct{ end, period int }

// recursion returns one round of the cycle that covers the most frames.
func recursion(frames []native.Frame) []native.Frame {
	start, period, covered := foldedCycle(frames)
	same := func(i, j int) bool {
		a, b := &frames[i], &frames[j]
		return a.Function == b.Function && (a.Function != "" || a.Address == b.Address)
	}
	// known holds the run that each frame is in, so that no run is followed
	// again for every multiple of its period.
	var known []run
	for p := 1; p <= maxCycle && p*minRounds <= len(frames) && covered <= len(frames)/2; p++ {
		// In a run of minRounds rounds, this many frames in a row equal the one a
		// round later, so probing at that stride misses no run.
		stride := p * (minRounds - 1)
		for i := stride - 1; i+p < len(frames); i += stride {
			if known != nil && i+p < known[i].end && p%known[i].period == 0 || !same(i, i+p) {
				continue
			}
			from := i
			for from > 0 && same(from-1, from-1+p) {
				from--
			}
			for i+p < len(frames) && same(i, i+p) {
				i++
			}
			end := i + p
			if end-from < p*minRounds {
				continue
			}
			if end-from > covered {
				start, period, covered = from, p, end-from
			}
			if known == nil {
				known = make([]run, len(frames))
			}
			for j := from; j < end; j++ {
				known[j] = run{end, p}
			}
		}
	}
	return slices.Clip(frames[start : start+period])
}

// foldedCycle finds the largest cycle that the input folded with a count.
func foldedCycle(frames []native.Frame) (start, period, covered int) {
	for i := 0; i < len(frames); {
		from, repeat := i, frames[i].Repeat
		for i < len(frames) && frames[i].Repeat == repeat {
			i++
		}
		if length := (i - from) * repeat; repeat >= minRounds && length > covered {
			start, period, covered = from, i-from, length
		}
	}
	return start, period, covered
}
