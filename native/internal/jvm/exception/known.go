package exception

import (
	"strings"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/assemble"
	"github.com/triage/triage/native/internal/jvm"
)

// The bounds of knownFrames, which starts afresh when full.
const (
	maxKnown     = 1 << 14
	maxKnownLine = 512
	// maxRun is how many frames are taken at once, so that the limit on a stack's size holds.
	maxRun = 1024
)

// knownFrames remembers the lines of an input that are a frame and nothing else. A log
// full of traces repeats a few thousand, and parsing them was a third of its time.
type knownFrames struct {
	byLine map[string]*knownFrame
	// last is the line that was last found, if any.
	last *knownFrame
	// run is scratch space for takeKnownFrames.
	run []*native.Frame
}

type knownFrame struct {
	line string
	// next is the one that was found after it last time, and most often will be again.
	next *knownFrame
	native.Frame
}

func (k *knownFrames) find(line string) *native.Frame {
	if k.last != nil && k.last.next != nil && k.last.next.line == line {
		k.last = k.last.next
		return &k.last.Frame
	}
	found := k.byLine[line]
	if found == nil {
		return nil
	}
	if k.last != nil {
		k.last.next = found
	}
	k.last = found
	return &found.Frame
}

// parse reads the frame in a line. rest is the line without its indent and "at".
func (k *knownFrames) parse(line, rest string) (*native.Frame, bool) {
	if f := k.find(line); f != nil {
		return f, true
	}
	if strings.HasPrefix(rest, unnamedFrame) {
		return new(native.Frame), true
	}
	f, ok := jvm.ParseFrame(rest)
	if !ok {
		return nil, false
	}
	known := &knownFrame{Frame: f}
	if _, hasAt := cutFrame(line); hasAt && len(line) <= maxKnownLine && endsPlainly(rest) {
		if k.byLine == nil || len(k.byLine) == maxKnown {
			k.byLine, k.last = map[string]*knownFrame{}, nil
		}
		known.line = strings.Clone(line)
		k.byLine[known.line] = known
		known.shareLine()
	}
	return &known.Frame, true
}

// shareLine points the names into the line, which each match brings into the processor's cache.
func (k *knownFrame) shareLine() {
	if at := strings.Index(k.line, k.Function); at >= 0 {
		k.Function = k.line[at:][:len(k.Function)]
		k.Class, k.Method = k.Function[:len(k.Class)], k.Function[len(k.Function)-len(k.Method):]
	}
}

// endsPlainly reports whether nothing follows a frame but a logger's note of its jar.
func endsPlainly(frame string) bool {
	_, after, _ := strings.Cut(frame, ")")
	return after == "" || after[0] == ' ' && !goesOn(after) && findEmbedded(after) < 0
}

// takeKnownFrames takes the known frames directly below the one that was just taken.
// With no line between, nothing can part them from it.
func (t *trace) takeKnownFrames() {
	afterFrame := t.afterFrame
	t.afterFrame = false
	n := t.nodes[t.current]
	if !afterFrame || t.quote != nil || len(n.frames) > maxRun || t.printed > assemble.MaxFrames {
		return
	}
	run := t.known.run[:0]
	t.in.ClaimWhile(func(line string) bool {
		f := t.known.find(line)
		if f != nil && len(run) < maxRun {
			run = append(run, f)
			return true
		}
		return false
	})
	n.frames = append(n.frames, run...)
	n.end = endOf(n.frames[len(n.frames)-1])
	t.printed, t.known.run = t.printed+len(run), run
}
