package symbols

import (
	"slices"
	"strings"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/dotnet/clr"
	"github.com/triage/triage/native/internal/platform"
)

// A sourceFrame is a frame that text gave a file and a line.
type sourceFrame struct {
	*native.Frame
	// callee is the name of the method above it, if any.
	callee string
}

// A verdict is what the builds that fit say of one frame.
type verdict struct {
	builds    int
	frameType native.CLRDataDetailedFrameType
}

// Classify gives FINALLY and EXCEPTION_FILTER to frames from text, which has no
// MVID. A build fits if each of its methods in the dump has a statement at the
// printed line. Where several fit, they have to agree.
func (x *Index) Classify(d *native.Dump) {
	if x == nil {
		return
	}
	frames := sourceFrames(d)
	if len(frames) == 0 {
		return
	}
	x.asked.Store(true)
	verdicts := make([]verdict, len(frames))
	misfits := map[*build]int{}
	for _, m := range x.catalog().modules {
		if !m.mayHaveLines() {
			continue
		}
		b := m.load()
		if b == nil || b.pdb == nil {
			continue
		}
		types, misfit := b.fit(frames)
		if misfit >= 0 {
			misfits[b] = misfit
		}
		for i, frameType := range types {
			x.helped.Store(true)
			v := &verdicts[i]
			if v.builds > 0 && v.frameType != frameType {
				frameType = native.FrameUnrecognized
			}
			v.builds, v.frameType = v.builds+1, frameType
		}
	}
	for i, v := range verdicts {
		if v.frameType != native.FrameUnrecognized {
			frames[i].Type = v.frameType
		}
	}
	for b, i := range misfits {
		if verdicts[i].builds == 0 {
			x.warn(b.path, "has other lines than a stack trace, so it is from another build and gives that trace no frame types")
		}
	}
}

func sourceFrames(d *native.Dump) []sourceFrame {
	var found []sourceFrame
	add := func(frames []native.Frame) {
		callee := ""
		for i := range frames {
			f := &frames[i]
			if f.Kind != native.KindManaged {
				continue
			}
			if f.Line > 0 && f.File != "" {
				found = append(found, sourceFrame{f, callee})
			}
			callee = f.Method
		}
	}
	for i := range d.Walks {
		w := &d.Walks[i]
		add(w.Frames)
		for _, c := range slices.Concat(w.Causes, w.Suppressed) {
			add(c.Frames)
		}
	}
	return found
}

// indexFunctions maps the model's names to rows. Overloads, and an async method
// and its state machine, share a name.
func (b *build) indexFunctions() map[string][]int {
	rows := make(map[string][]int, b.methods.Count())
	for row := 1; row <= b.methods.Count(); row++ {
		function := clr.Function(b.methods.Name(row))
		rows[function] = append(rows[function], row)
	}
	return rows
}

// fit returns the type of each of the frames that this build has the method of, by
// index. If one has no such line here, it returns that frame's index instead, and otherwise -1.
func (b *build) fit(frames []sourceFrame) (types map[int]native.CLRDataDetailedFrameType, misfit int) {
	for i, f := range frames {
		var e evidence
		for _, row := range b.byFunction()[f.Function] {
			if m := b.method(row); m != nil {
				e.gather(b, m, f)
			}
		}
		switch {
		case !e.sameFile:
			continue
		case len(e.statements) == 0:
			return nil, i
		case types == nil:
			types = map[int]native.CLRDataDetailedFrameType{}
		}
		types[i] = e.frameType()
	}
	return types, -1
}

// evidence is the types of the code at one line.
type evidence struct {
	sameFile bool
	// statements has a type for each statement, and calls for each call of the frame's callee.
	statements, calls []native.CLRDataDetailedFrameType
}

func (e *evidence) gather(b *build, m *method, f sourceFrame) {
	// Folders are ignored, since CI machines and path maps change them.
	inFile := func(document int) bool {
		return strings.EqualFold(platform.BaseName(b.files[document]), platform.BaseName(f.File))
	}
	found := false
	for _, p := range m.points {
		if p.Line == 0 || e.sameFile && p.Line != f.Line || !inFile(p.Document) {
			continue
		}
		e.sameFile = true
		if p.Line == f.Line {
			e.statements, found = append(e.statements, m.typeAt(p.Offset)), true
		}
	}
	if !found || f.callee == "" {
		return
	}
	for _, call := range m.Calls {
		if call.Name != f.callee {
			continue
		}
		if p, ok := m.sourceAt(call.Offset); ok && p.Line == f.Line {
			e.calls = append(e.calls, m.typeAt(call.Offset))
		}
	}
}

// frameType trusts the calls over the statements: the Dispose of a using block
// has no line of its own, and is printed with that of the block's end.
func (e *evidence) frameType() native.CLRDataDetailedFrameType {
	types := e.calls
	if len(types) == 0 {
		types = e.statements
	}
	if slices.Min(types) != slices.Max(types) {
		return native.FrameUnrecognized
	}
	return types[0]
}
