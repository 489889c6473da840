package report

import (
	"encoding/binary"
	"slices"

	"github.com/triage/triage/native"
)

const (
	// maxCycle is the longest cycle of frames that is recognised as recursion.
	maxCycle = 256
	// maxTries is how many cycle lengths are tried at one frame. It keeps the cost linear.
	maxTries = 8
	// minSaving is the fewest rows that a fold must save to be worth the reader's effort.
	minSaving = 2
)

// A frameSpan stands for frames[Start:Start+Len], which occur Times in a row.
type frameSpan struct {
	Start, Len, Times int
	// Hidden says that the frames are to be shown as a count. They are hidden
	// ones or, if Parked is set too, the native code in which a thread waits.
	Hidden, Parked bool
}

// A stackFolder shortens the stacks of one dump or report: recursion becomes one cycle with
// a count, and a run of hidden frames becomes one row. The zero value is ready to use.
type stackFolder struct {
	// keepHidden treats hidden frames as any others.
	keepHidden bool

	ids map[site]int
}

// A site is what makes two frames the same to a reader. Whether a method was
// compiled is left out, since that changes in the middle of a recursion.
type site struct {
	function, module, file string
	line, offset           int
	address                native.Address
	kind                   native.FrameKind
	frameType              native.CLRDataDetailedFrameType
	hidden                 bool
}

func (f *stackFolder) id(frame *native.Frame) int {
	s := site{
		function: frame.Function, module: frame.Module, file: frame.File, line: frame.Line,
		kind: frame.Kind, frameType: frame.Type, hidden: frame.Hidden,
	}
	if frame.Function == "" {
		s.offset, s.address = frame.Offset, frame.Address
	}
	id, ok := f.ids[s]
	if !ok {
		if f.ids == nil {
			f.ids = map[site]int{}
		}
		id = len(f.ids)
		f.ids[s] = id
	}
	return id
}

// same reports whether two frames are at the same place in the code.
func (f *stackFolder) same(a, b *native.Frame) bool { return f.id(a) == f.id(b) }

// spans covers the frames, innermost first. A span that is neither hidden nor
// repeated is a single frame.
func (f *stackFolder) spans(frames []native.Frame) []frameSpan {
	ids := make([]int, len(frames))
	for i := range frames {
		ids[i] = f.id(&frames[i])
		if frames[i].Repeat > 1 {
			ids[i] = -1 - i // already folded by the input, so part of no other cycle
		}
	}
	next := nextOccurrences(ids)

	var spans []frameSpan
	for i := 0; i < len(frames); {
		span := frameSpan{Start: i, Len: 1, Times: 1}
		var covered int
		switch repeat := frames[i].Repeat; {
		case repeat > 1:
			for i+span.Len < len(frames) && frames[i+span.Len].Repeat == repeat {
				span.Len++
			}
			span.Times, covered = repeat, span.Len
		case frames[i].Hidden && !f.keepHidden:
			for i+span.Len < len(frames) && frames[i+span.Len].Hidden && frames[i+span.Len].Repeat <= 1 {
				span.Len++
			}
			span.Hidden, covered = true, span.Len
		default:
			span.Len, span.Times = bestCycle(ids, next, i)
			covered = span.Len * span.Times
		}
		spans = append(spans, span)
		i += covered
	}
	return spans
}

// walkSpans is spans for a thread's own stack. It also folds the native frames
// above the managed ones of a thread that only waits: they are always the VM's.
func (f *stackFolder) walkSpans(w *native.Walk) []frameSpan {
	waits := w.State == "WAITING" || w.State == "TIMED_WAITING" || w.State == "BLOCKED"
	parked := 0
	if waits && !w.Failing && !f.keepHidden {
		parked = slices.IndexFunc(w.Frames, func(frame native.Frame) bool { return frame.Kind == native.KindManaged })
	}
	if parked < minSaving+1 {
		return f.spans(w.Frames)
	}
	spans := []frameSpan{{Len: parked, Times: 1, Hidden: true, Parked: true}}
	for _, span := range f.spans(w.Frames[parked:]) {
		span.Start += parked
		spans = append(spans, span)
	}
	return spans
}

// appendShape appends a key that is equal for stacks that differ in nothing but
// hidden frames and the depth of their recursion.
func (f *stackFolder) appendShape(key []byte, frames []native.Frame, spans []frameSpan) []byte {
	for _, span := range spans {
		if span.Hidden {
			continue
		}
		key = binary.AppendUvarint(key, uint64(span.Len))
		key = append(key, byte(min(span.Times, 2)))
		for i := range span.Len {
			key = binary.AppendUvarint(key, uint64(f.id(&frames[span.Start+i])))
		}
	}
	return append(key, 0)
}

// nextOccurrences gives, for each index, the next one with the same id, or 0.
func nextOccurrences(ids []int) []int {
	next := make([]int, len(ids))
	seen := make(map[int]int, min(len(ids), 64))
	for i := len(ids) - 1; i >= 0; i-- {
		next[i] = seen[ids[i]]
		seen[ids[i]] = i
	}
	return next
}

// bestCycle finds the cycle at start that saves the most rows. A cycle begins again
// with its first frame, so only that frame's next occurrences can give its length.
func bestCycle(ids, next []int, start int) (length, times int) {
	length, times = 1, 1
	saved := minSaving - 1
	for at, tries := next[start], 0; at != 0 && at-start <= maxCycle && tries < maxTries; at, tries = next[at], tries+1 {
		period := at - start
		if times > 1 && period%length == 0 && period < length*times {
			continue // only more turns of the cycle already found
		}
		end := at
		for end < len(ids) && ids[end] == ids[end-period] {
			end++
		}
		if n := (end - start) / period; (n-1)*period > saved {
			length, times, saved = period, n, (n-1)*period
		}
	}
	return length, times
}
