package bytecode

import (
	"bytes"
	"maps"
	"slices"
)

// stepsPerInstruction bounds the search, so that garbage costs linear time. A
// compiler's output takes a few steps for each level to which its finally
// blocks nest. Past the bound, only what was found so far is marked, and the
// result says so.
const stepsPerInstruction = 128

// A Handler is a row of a method's exception table, in bytecode offsets.
type Handler struct {
	// Start and End bound the protected code; End is the offset after it.
	Start, End int
	// Target is where the handler's own code begins.
	Target int
	// CatchAll says that the row names no exception class.
	CatchAll bool
}

// FinallyRanges returns the offsets that belong to a finally block.
//
// A compiler writes such a block once as a catch-all handler, and again on each
// way out of the try block; all those copies count. The handlers that it writes
// for synchronized and for try-with-resources do not. Before Java 6 the block
// could be a subroutine instead. Any bytes and any table are safe to pass.
func FinallyRanges(code []byte, handlers []Handler, dialect Dialect) Ranges {
	mayCallSubroutine := !dialect.isROM() && (bytes.IndexByte(code, byte(opJsr)) >= 0 || bytes.IndexByte(code, byte(opJsrW)) >= 0)
	if !mayCallSubroutine && !slices.ContainsFunc(handlers, func(h Handler) bool { return h.CatchAll }) {
		return Ranges{}
	}
	f := finder{method: newMethod(code, handlers, dialect)}
	f.steps = stepsPerInstruction * len(f.code)
	f.handlers = slices.Sorted(maps.Keys(f.protects))
	resources := f.findEclipseResources()
	for _, handler := range f.handlers {
		if !resources[handler] {
			f.markHandler(handler)
		}
	}
	for _, in := range f.code {
		if in.op == opJsr {
			f.markSubroutine(in.targets[0])
		}
	}
	ranges := newRanges(f.found)
	ranges.Partial = f.steps < 0
	return ranges
}

type finder struct {
	*method
	steps int
	// handlers lists the catch-all ones, in order.
	handlers []int
	// found is in offsets.
	found []span
}

// spend takes n steps from the budget, and says whether there were that many.
func (f *finder) spend(n int) bool {
	f.steps -= n
	return f.steps >= 0
}

func (f *finder) mark(start, end int) {
	f.found = append(f.found, span{f.offset(start), f.offset(end)})
}

// markHandler marks a handler that stores the exception and runs a block, and that block's copies.
func (f *finder) markHandler(handler int) {
	start := handler + 1
	if !f.opsAt(handler, opAstore) && !f.opsAt(handler, opPop) ||
		f.unlocks(start) || f.opsAt(start, opJsr) || f.closesResource(handler) {
		return
	}
	end, protected := f.nextUse[handler], newRanges(f.protects[handler])
	switch {
	case end > 0 && f.opsAt(end, opAload, opThrow):
		f.mark(handler, end+2)
	case end > 0 && f.opsAt(end, opAload):
		// No finally block can see the exception: this is a catch of everything.
		return
	case f.opsAt(handler, opPop):
		// ecj writes such a block once, and the try block jumps to it.
		end = f.flowEnd(start, protected.spans[0].start)
		f.mark(handler, end)
	default:
		end = f.flowEnd(start, start)
		f.mark(handler, end)
	}
	f.markCopies(span{start, end}, protected)
}

func (f *finder) markSubroutine(entry int) {
	if !f.opsAt(entry, opAstore) && !f.opsAt(entry, opPop) || f.unlocks(entry+1) {
		return
	}
	end := 0
	for use := f.nextUse[entry]; use > 0 && f.opsAt(use, opRet) && f.spend(1); use = f.nextUse[use] {
		end = use + 1
	}
	if end == 0 {
		end = f.flowEnd(entry+1, entry)
	}
	f.mark(entry, end)
}

// unlocks recognises the way out of a synchronized block.
func (f *finder) unlocks(start int) bool { return f.opsAt(start, opAload, opMonitorExit) }

// flowEnd finds the end of a block that never reaches its closing brace: the
// first place that is reached from before the block, or not at all. The
// instructions from sharedFrom on may jump to its start.
func (f *finder) flowEnd(start, sharedFrom int) int {
	if f.firstSource[start] < sharedFrom {
		return start
	}
	for at := start; at < len(f.code) && f.spend(1); at++ {
		if source := f.firstSource[at+1]; source < start || source == noSource && f.code[at].endsFlow() {
			return at + 1
		}
	}
	return start
}

// markCopies marks the code that equals body and lies outside what its handler
// protects: javac puts it before the handler, and ecj after.
func (f *finder) markCopies(body span, protected Ranges) {
	if !f.spend(body.end - body.start) {
		return
	}
	// ecj puts a loop's test at its end. If the block starts with a loop, a copy is entered that far in.
	entry, lead := body.start, 0
	for f.opsAt(entry, opGoto) && f.code[entry].targets[0] > entry && f.code[entry].targets[0] < body.end {
		entry = f.code[entry].targets[0]
	}
	var pattern []*Instruction
	for i := body.start; i < body.end; i++ {
		if i == entry {
			lead = len(pattern)
		}
		if f.code[i].op != opGoto {
			pattern = append(pattern, &f.code[i])
		}
	}
	if len(pattern) == 0 {
		return
	}
	handler := body.start - 1
	for at := protected.spans[0].start; at < handler && f.spend(1); at++ {
		in := &f.code[at]
		if !protected.Contains(at) && in.op != opGoto {
			if end := f.match(at, pattern); end > 0 && end <= handler {
				f.mark(at, end)
				at = end - 1
			}
			continue
		}
		// A goto that directly follows protected code still belongs to the try block.
		if !protected.Contains(at) && !protected.Contains(at-1) {
			continue
		}
		for _, target := range in.targets {
			if target >= body.end && !protected.Contains(target) {
				f.markCopyAt(target, pattern)
				if start := f.back(target, lead); start >= body.end && lead > 0 {
					f.markCopyAt(start, pattern)
				}
			}
		}
	}
}

func (f *finder) markCopyAt(start int, pattern []*Instruction) {
	if end := f.match(start, pattern); end > 0 {
		f.mark(start, end)
	}
}

// back returns the place that is n instructions before another, not counting gotos.
func (f *finder) back(at, n int) int {
	for n > 0 && at > 0 && f.spend(1) {
		at--
		if f.code[at].op != opGoto {
			n--
		}
	}
	return at
}

// match returns the end of a copy of pattern that begins at start, or 0. It
// skips gotos, which compilers drop or merge according to what follows a copy.
func (f *finder) match(start int, pattern []*Instruction) int {
	at := start
	for ; len(pattern) > 0; at++ {
		switch {
		case at >= len(f.code) || !f.spend(1):
			return 0
		case f.code[at].op == opGoto:
		case alike(&f.code[at], pattern[0]):
			pattern = pattern[1:]
		default:
			return 0
		}
	}
	// A loop at the end of the block ends in a jump back.
	for f.opsAt(at, opGoto) && f.code[at].targets[0] >= start && f.code[at].targets[0] <= at && f.spend(1) {
		at++
	}
	return at
}

// alike ignores what differs between copies: local variables and jump targets.
func alike(a, b *Instruction) bool { return a.op == b.op && a.Operand == b.Operand }
