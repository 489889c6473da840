package report

import (
	"math"

	"github.com/triage/triage/engine/internal/termtext"
	"github.com/triage/triage/native"
)

const (
	allRows = math.MaxInt32
	// outerRows is shown of an exception that only wraps another, in a shortened stack.
	outerRows = 3
	// maxCauses is how many of a shortened stack's causes are shown, the root cause included.
	maxCauses = 4
	// maxPinned bounds the application and cleanup frames that are shown below the cut.
	maxPinned = 3
)

// A stack is frames ready to print.
type stack struct {
	frames []native.Frame
	spans  []frameSpan
	// deepest is set when the stack stands for several threads. It has each
	// span's greatest Times, and spans the least.
	deepest []int
	// broken says that the walk failed after the last frame.
	broken bool
}

func (p *printer) fold(w *native.Walk) stack {
	return stack{frames: w.Frames, spans: p.folder.walkSpans(w)}
}

func foldedAway(span frameSpan) string {
	if span.Parked {
		return count(span.Len, "native frame")
	}
	return count(span.Len, "hidden frame")
}

// threadLine introduces a walk.
func (p *printer) threadLine(indent int, w *native.Walk) {
	p.line(indent, bold(threadName(w)), plain(around("  ", threadState(w), "")), dim(around("  id ", when(w.Thread != "", w.ID), "")))
}

func threadState(w *native.Walk) string {
	return join(", ", w.State, when(w.Virtual, "virtual"), when(w.Deadlocked, "deadlocked"))
}

// walk prints a thread's exception, stack, verdict and causes, in about that many rows a stack.
func (p *printer) walk(indent int, w *native.Walk, s stack, rows int) {
	if w.Exception != (native.Exception{}) {
		p.exception(indent, "", w.Exception.Type, w.Exception.Message)
	}
	s.broken = failed(w)
	p.stack(indent+2, s, rowsFor(rows, len(w.Causes) > 0))
	if failed(w) {
		p.message(indent+2, verdict(w), alert("!! "))
	} else if w.Reason != "" {
		p.message(indent+2, w.Reason, part{termtext.Yellow, "note: "})
	}

	causes, suppressed, skipped := w.Causes, w.Suppressed, 0
	if rows != allRows {
		skipped = max(len(causes)-maxCauses, 0)
		causes, suppressed = causes[skipped:], nil
	}
	if skipped > 0 {
		p.line(indent, dim("... "+count(skipped, "cause")))
	}
	enclosing := w.Frames
	for i, cause := range causes {
		p.cause(indent, "Caused by ", cause, enclosing, rowsFor(rows, i < len(causes)-1))
		enclosing = cause.Frames
	}
	for _, cause := range suppressed {
		p.cause(indent, "Suppressed ", cause, w.Frames, rows)
	}
	if left := len(w.Suppressed) - len(suppressed); left > 0 {
		p.line(indent, dim("... "+count(left, "suppressed exception")))
	}
}

func rowsFor(rows int, wrapsAnother bool) int {
	if wrapsAnother && rows != allRows {
		return min(rows, outerRows)
	}
	return rows
}

func (p *printer) exception(indent int, relation, typeName, message string) {
	p.message(indent, message, plain(relation), part{termtext.Red, typeName}, plain(when(typeName != "" && message != "", ": ")))
}

func (p *printer) cause(indent int, relation string, cause native.Cause, enclosing []native.Frame, rows int) {
	p.exception(indent, relation, cause.Type, cause.Message)
	own := len(cause.Frames)
	// A shortened enclosing stack does not show the frames that the two share.
	for e := len(enclosing); rows == allRows && own > 1 && e > 0 && p.folder.same(&cause.Frames[own-1], &enclosing[e-1]); e-- {
		own--
	}
	p.stack(indent+2, p.fold(&native.Walk{Frames: cause.Frames[:own]}), rows)
	if shared := len(cause.Frames) - own; shared > 0 {
		p.line(indent+2, dim("... "+count(shared, "more frame")+", as above"))
	}
}

// stack prints the first rows and, of the rest, what a reader would miss: the
// first application frames, cleanup code, and the last good frame.
func (p *printer) stack(indent int, s stack, rows int) {
	shortened := rows != allRows
	skipped, appFrames, cleanupFrames := 0, 0, 0
	noteSkipped := func() {
		if skipped > 0 {
			p.line(indent, dim("... "+count(skipped, "more frame")))
		}
		skipped = 0
	}
	for i, span := range s.spans {
		frames := s.frames[span.Start : span.Start+span.Len]
		last := i == len(s.spans)-1
		pinned := last && (s.broken || skipped == 0 && span.Len == 1)
		if span.Hidden && shortened && len(s.spans) > 1 && (!last || !s.broken) {
			continue
		}
		if frames[0].InApp {
			appFrames++
			pinned = pinned || appFrames <= maxPinned
		}
		if isCleanup(&frames[0]) {
			cleanupFrames++
			pinned = pinned || cleanupFrames <= maxPinned
		}
		if rows <= 0 && !pinned {
			skipped += span.Len * span.Times
			continue
		}
		noteSkipped()
		switch {
		case span.Hidden && (!last || !s.broken):
			p.line(indent, dim("... "+foldedAway(span)))
		case span.Hidden:
			skipped = span.Len - 1
			noteSkipped()
			p.frame(indent, &frames[span.Len-1], row{lastGood: true})
		case span.Times > 1 && span.Len == 1:
			p.frame(indent, &frames[0], row{times: s.times(i), lastGood: last && s.broken})
			rows--
		case span.Times > 1:
			p.cycle(indent, frames, s.times(i), max(rows, outerRows), last && s.broken)
			rows -= span.Len
		default:
			p.frame(indent, &frames[0], row{alone: s.deepest == nil, lastGood: last && s.broken})
			rows--
		}
	}
	noteSkipped()
}

func (s stack) times(span int) string {
	least := s.spans[span].Times
	if s.deepest != nil && s.deepest[span] > least {
		return number(least) + " to " + number(s.deepest[span]) + " times"
	}
	return number(least) + " times"
}

func (p *printer) cycle(indent int, frames []native.Frame, times string, rows int, endsWalk bool) {
	p.line(indent, part{termtext.Magenta, "+ " + times + ":"})
	shown, more := head(frames, rows)
	for i := range shown {
		p.frame(indent, &shown[i], row{gutter: "| ", lastGood: endsWalk && i == len(frames)-1})
	}
	if more > 0 {
		p.line(indent, part{termtext.Magenta, "| "}, dim("... "+count(more, "more frame")))
	}
}

// A row is what is printed around a frame.
type row struct {
	gutter, times string
	// alone says that the row stands for one frame, and so can tell whether it was compiled.
	alone, lastGood bool
}

func (p *printer) frame(indent int, f *native.Frame, r row) {
	name := plain(frameName(f))
	switch {
	case f.Hidden:
		name.style = termtext.Dim
	case f.InApp:
		name.style = termtext.Bold
	}
	typeName := part{termtext.Cyan, around("  [", frameType(f), "]")}
	if isCleanup(f) {
		typeName.style = termtext.Yellow
	}
	mode := frameMode(f)
	// Beside a library's name, "native" says nothing new.
	if f.Kind == native.KindManaged && !r.alone || f.Kind == native.KindNative && f.Module != "" && f.File == "" {
		mode = ""
	}
	p.line(indent, part{termtext.Magenta, r.gutter}, name, dim(around(" (", frameWhere(f), ")")), typeName,
		dim(around("  ", join(", ", mode, when(f.Hidden, "hidden")), "")),
		part{termtext.Magenta, around("  ", r.times, "")}, alert(when(r.lastGood, "  <- last good frame")))
}
