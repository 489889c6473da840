package native

import (
	"encoding/binary"
	"fmt"
)

// The layout of a J9MethodDebugInfo: three words, a fourth for long tables, then the table.
const (
	countOffset        = 4
	headerSize         = 12
	extendedHeaderSize = 16
	// recordSize is the size of a J9LineNumber, the entry of version 0.
	recordSize = 4
)

// A LineTable maps a Java method's bytecode offsets to source lines. The zero
// value is an empty table. It is safe for concurrent use.
//
// Its methods cover the four operations of OpenJ9's J9MethodDebugInfoHelper:
//
//	getLineNumberCount                         Count
//	getLineNumberCompressedSize                CompressedSize
//	getCompressedLineNumberTableForROMClassV1  Compressed
//	getLineNumberTableForROMClass              Entries, after ParseLineTableV0
type LineTable struct {
	checkpoints []checkpoint
	compressed  []byte
}

// A LineEntry says that the code from PC onwards belongs to Line.
type LineEntry struct{ PC, Line int }

// A checkpoint is a decoded entry. Checking a table decodes all of it anyway,
// so each entry is kept and no lookup decodes again.
type checkpoint struct {
	pc, line uint16
	// reach is the highest pc so far. The VM stops at the first entry beyond
	// the pc that it seeks; searching by reach does the same where pcs wrap.
	reach uint16
}

// A LineTableError reports a damaged J9MethodDebugInfo.
type LineTableError struct {
	// Offset counts bytes from the start of the record.
	Offset int
	Reason string
}

func (e *LineTableError) Error() string {
	return fmt.Sprintf("damaged line table at byte %d: %s", e.Offset, e.Reason)
}

func damaged(offset int, format string, args ...any) error {
	return &LineTableError{Offset: offset, Reason: fmt.Sprintf(format, args...)}
}

// A lineHeader says where a record's table lies.
type lineHeader struct {
	start       int
	count, size uint32
}

func parseLineHeader(debugInfo []byte, order binary.ByteOrder) (lineHeader, error) {
	if len(debugInfo) < headerSize {
		return lineHeader{}, damaged(len(debugInfo), "the header needs %d bytes", headerSize)
	}
	word := order.Uint32(debugInfo[countOffset:])
	h := lineHeader{start: headerSize, count: word >> 1 & 0x7FFF, size: word >> 16}
	if word&1 != 0 {
		if len(debugInfo) < extendedHeaderSize {
			return lineHeader{}, damaged(len(debugInfo), "the extended header needs %d bytes", extendedHeaderSize)
		}
		h = lineHeader{start: extendedHeaderSize, count: word >> 1, size: order.Uint32(debugInfo[headerSize:])}
	}
	if h.count == 0 {
		h.size = 0
	}
	if h.size < h.count || uint64(h.size) > longestStep*uint64(h.count) || h.size >= 1<<31-extendedHeaderSize {
		return lineHeader{}, damaged(countOffset, "%d entries cannot take %d bytes", h.count, h.size)
	}
	return h, nil
}

// LineTableLength returns how many bytes of a J9MethodDebugInfo
// [ParseLineTable] needs, given the first 16; a record with a short header
// needs only 12. The error is a [*LineTableError].
func LineTableLength(header []byte, order binary.ByteOrder) (int, error) {
	h, err := parseLineHeader(header, order)
	return h.start + int(h.size), err
}

// ParseLineTable reads the line table of a J9MethodDebugInfo, written in the
// given byte order. Bytes after the table are ignored. The error is a
// [*LineTableError].
func ParseLineTable(debugInfo []byte, order binary.ByteOrder) (LineTable, error) {
	h, err := parseLineHeader(debugInfo, order)
	if err != nil || h.count == 0 {
		return LineTable{}, err
	}
	end := h.start + int(h.size)
	if end > len(debugInfo) {
		return LineTable{}, damaged(len(debugInfo), "the record ends after %d of the table's %d bytes", len(debugInfo)-h.start, h.size)
	}
	t := LineTable{checkpoints: make([]checkpoint, h.count), compressed: debugInfo[h.start:end:end]}
	var last checkpoint
	at := h.start
	for i := range t.checkpoints {
		if at == end {
			return LineTable{}, damaged(at, "the table ends after %d of its %d entries", i, h.count)
		}
		size := stepSize(debugInfo[at])
		if size == 0 {
			return LineTable{}, damaged(at, "no entry starts with %#x", debugInfo[at])
		}
		if size > end-at {
			return LineTable{}, damaged(at, "an entry of %d bytes runs past the end of the table", size)
		}
		pcStep, lineStep := decodeStep(debugInfo[at:at+size], order)
		last = last.next(last.pc+pcStep, last.line+lineStep)
		t.checkpoints[i] = last
		at += size
	}
	if at < end {
		return LineTable{}, damaged(at, "%d entries end here, but the header gives the table %d bytes", h.count, h.size)
	}
	return t, nil
}

// ParseLineTableV0 is [ParseLineTable] for the uncompressed version 0, where
// the header holds a plain count and each entry a pc and a line. The pc is read
// as a location, not as a step from the entry before.
func ParseLineTableV0(debugInfo []byte, order binary.ByteOrder) (LineTable, error) {
	if len(debugInfo) < headerSize {
		return LineTable{}, damaged(len(debugInfo), "the header needs %d bytes", headerSize)
	}
	count, records := order.Uint32(debugInfo[countOffset:]), debugInfo[headerSize:]
	if whole := len(records) / recordSize; uint64(whole) < uint64(count) {
		return LineTable{}, damaged(headerSize+whole*recordSize, "the table ends after %d of its %d entries", whole, count)
	}
	t := LineTable{checkpoints: make([]checkpoint, count)}
	var last checkpoint
	for i := range t.checkpoints {
		record := records[i*recordSize:]
		last = last.next(order.Uint16(record), order.Uint16(record[2:]))
		t.checkpoints[i] = last
	}
	return t, nil
}

func (c checkpoint) next(pc, line uint16) checkpoint {
	return checkpoint{pc: pc, line: line, reach: max(c.reach, pc)}
}

// Count returns the number of entries.
func (t LineTable) Count() int { return len(t.checkpoints) }

// CompressedSize returns the length of [LineTable.Compressed].
func (t LineTable) CompressedSize() int { return len(t.compressed) }

// Compressed returns the entries as the VM wrote them: a part of the slice that
// was parsed. An empty table, and one of version 0, have none.
func (t LineTable) Compressed() []byte { return t.compressed }

// Entries returns the entries in the table's order.
func (t LineTable) Entries() []LineEntry {
	entries := make([]LineEntry, len(t.checkpoints))
	for i, c := range t.checkpoints {
		entries[i] = LineEntry{PC: int(c.pc), Line: int(c.line)}
	}
	return entries
}

// Line returns the line of the last entry at or before pc. A pc before the
// first entry has none. Line does not allocate.
func (t LineTable) Line(pc int) (line int, ok bool) { return searchLine(t.checkpoints, pc) }

func searchLine(checkpoints []checkpoint, pc int) (line int, ok bool) {
	if len(checkpoints) == 0 || pc < int(checkpoints[0].reach) {
		return 0, false
	}
	at := 0
	for n := len(checkpoints); n > 1; n -= n >> 1 {
		// The sign bit chooses the half, as a branch here would be mispredicted every other time.
		half := n >> 1
		at += half &^ ((pc - int(checkpoints[at+half].reach)) >> 63)
	}
	return int(checkpoints[at].line), true
}
