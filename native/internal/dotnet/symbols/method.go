package symbols

import (
	"sort"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/dotnet/assembly"
	"github.com/triage/triage/native/internal/dotnet/pdb"
)

// A method is one method's IL and sequence points.
type method struct {
	*assembly.Body
	points []pdb.Point
	// isFinally marks a finally block that the compiler moved out of an iterator.
	isFinally bool
}

// pointAt returns the index of the sequence point that covers an offset, or -1.
func (m *method) pointAt(offset int) int {
	return sort.Search(len(m.points), func(i int) bool { return m.points[i].Offset > offset }) - 1
}

// sourceAt returns the point whose line stands for an offset. Code that the compiler
// added takes the line before it, as in the runtime's own traces, or else the first after it.
func (m *method) sourceAt(offset int) (pdb.Point, bool) {
	at := m.pointAt(offset)
	for i := at; i >= 0; i-- {
		if m.points[i].Line > 0 {
			return m.points[i], true
		}
	}
	for _, p := range m.points[at+1:] {
		if p.Line > 0 {
			return p, true
		}
	}
	return pdb.Point{}, false
}

// typeAt returns the type of the innermost filter or finally block around an offset.
func (m *method) typeAt(offset int) native.CLRDataDetailedFrameType {
	if frameType := m.HandlerAt(offset); frameType != native.FrameUnrecognized {
		return frameType
	}
	if m.isFinally {
		return native.FrameFinally
	}
	return native.FrameUnrecognized
}

// statementAt returns the extent of the statement that covers an offset. Without a
// PDB, a statement is taken to run from there to the end of the next call.
func (m *method) statementAt(offset int) assembly.Range {
	statement := assembly.Range{Start: offset, End: m.Size}
	at := m.pointAt(offset)
	if at < 0 {
		if next := m.CallFrom(offset); next < len(m.Calls) {
			statement.End = m.Calls[next].End
		}
		return statement
	}
	statement.Start = m.points[at].Offset
	if at+1 < len(m.points) {
		statement.End = m.points[at+1].Offset
	}
	return statement
}
