package assembly

import (
	"fmt"
	"sort"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/dotnet/metadata"
)

// A Body is what a method's IL says about the places where another frame can be above it.
type Body struct {
	// Size is the length of the IL. It is 0 for a method without any.
	Size int
	// Calls is in order of offset.
	Calls []Call
	// Clauses has inner handlers before those that enclose them.
	Clauses []Clause
}

// ClauseKind is the kind of an exception handler.
type ClauseKind uint8

// The kinds of handler (ECMA-335 II.25.4.6).
const (
	Catch   ClauseKind = 0
	Filter  ClauseKind = 1
	Finally ClauseKind = 2
	Fault   ClauseKind = 4
)

// A Range is the IL offsets from Start up to, but not including, End.
type Range struct{ Start, End int }

// Contains reports whether offset is in the range.
func (r Range) Contains(offset int) bool { return r.Start <= offset && offset < r.End }

// A Clause is one exception handler and the block that it guards.
type Clause struct {
	Kind         ClauseKind
	Try, Handler Range
	// Filter is empty for the other kinds.
	Filter Range
}

// HandlerAt returns the type of the innermost filter or finally block around an offset.
func (b *Body) HandlerAt(offset int) native.CLRDataDetailedFrameType {
	for i := range b.Clauses {
		c := &b.Clauses[i]
		if c.Filter.Contains(offset) {
			return native.FrameExceptionFilter
		}
		if (c.Kind == Finally || c.Kind == Fault) && c.Handler.Contains(offset) {
			return native.FrameFinally
		}
	}
	return native.FrameUnrecognized
}

// CallFrom returns the index of the first call at or after an offset.
func (b *Body) CallFrom(offset int) int {
	return sort.Search(len(b.Calls), func(i int) bool { return b.Calls[i].Offset >= offset })
}

// Body reads a method's IL (ECMA-335 II.25.4).
func (m *Methods) Body(row int) (*Body, error) {
	const codeTypeMask, tinyFormat, fatFormat, moreSections, fatHeaderSize = 3, 2, 3, 8, 12
	rva := m.tables.Cell(metadata.MethodDef, row, methodRVA)
	if rva == 0 || m.tables.Cell(metadata.MethodDef, row, methodImplFlags)&codeTypeMask != 0 {
		return &Body{}, nil
	}
	header, err := m.image.read(rva, 1, "method header")
	if err != nil {
		return nil, err
	}
	start, size, hasSections := rva+1, uint32(header[0]>>2), false
	switch header[0] & 3 {
	case tinyFormat:
	case fatFormat:
		if header, err = m.image.read(rva, fatHeaderSize, "method header"); err != nil {
			return nil, err
		}
		start, size, hasSections = rva+4*uint32(header[1]>>4), le.Uint32(header[4:]), header[0]&moreSections != 0
	default:
		return nil, fmt.Errorf("the method header at address %#x is neither tiny nor fat", rva)
	}
	code, err := m.image.read(start, int64(size), "IL")
	if err != nil {
		return nil, err
	}
	body := &Body{Size: len(code)}
	if body.Calls, err = m.calls(code); err != nil {
		return nil, err
	}
	if hasSections {
		body.Clauses, err = m.clauses((start+size+3)&^3, body.Size)
	}
	return body, err
}

// clauses reads a method's exception table, the only kind of data section that there is.
func (m *Methods) clauses(rva uint32, codeSize int) ([]Clause, error) {
	const exceptionTable, fatSection, smallClauseSize, fatClauseSize = 0x01, 0x40, 12, 24
	header, err := m.image.read(rva, 4, "exception table")
	if err != nil || header[0]&exceptionTable == 0 {
		return nil, err
	}
	size, clauseSize := int(header[1]), smallClauseSize
	if header[0]&fatSection != 0 {
		size, clauseSize = int(le.Uint32(header)>>8), fatClauseSize
	}
	// Dividing also suits the compilers that leave the header out of the size.
	data, err := m.image.read(rva+4, int64(size/clauseSize*clauseSize), "exception table")
	if err != nil {
		return nil, err
	}
	clauses := make([]Clause, 0, len(data)/clauseSize)
	for ; len(data) > 0; data = data[clauseSize:] {
		c := readClause(data[:clauseSize], clauseSize == fatClauseSize)
		for _, r := range [...]Range{c.Try, c.Handler, c.Filter} {
			if r.Start < 0 || r.End < r.Start || r.End > codeSize {
				return nil, fmt.Errorf("clause %d of the exception table at address %#x lies outside the IL", len(clauses)+1, rva)
			}
		}
		clauses = append(clauses, c)
	}
	return clauses, nil
}

func readClause(b []byte, fat bool) Clause {
	u16 := func(at int) int { return int(le.Uint16(b[at:])) }
	u32 := func(at int) int { return int(le.Uint32(b[at:])) }
	c := Clause{Kind: ClauseKind(b[0] & 7)}
	if fat {
		c.Try, c.Handler = Range{u32(4), u32(4) + u32(8)}, Range{u32(12), u32(12) + u32(16)}
	} else {
		c.Try, c.Handler = Range{u16(2), u16(2) + int(b[4])}, Range{u16(5), u16(5) + int(b[7])}
	}
	if c.Kind == Filter {
		c.Filter = Range{u32(len(b) - 4), c.Handler.Start}
	}
	return c
}
