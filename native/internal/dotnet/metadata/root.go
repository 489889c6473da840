// Package metadata reads the physical layout that .NET assemblies and portable
// PDBs share: streams, heaps and tables (ECMA-335 II.24).
package metadata

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"
)

const (
	// MaxSize is the most bytes of one DLL or PDB that are held in memory.
	MaxSize = 1 << 30
	// maxRootSize covers the longest version text and far more streams than there are kinds.
	maxRootSize = 1024
	// tablesHeaderSize is the part of the table stream before its row counts.
	tablesHeaderSize = 24
	// extraDataFlag, among the heap sizes, says that four bytes follow the row counts.
	extraDataFlag = 0x40
)

var le = binary.LittleEndian

// A Root is the directory of streams. It reads no more of the file than it is asked for.
type Root struct {
	file    *io.SectionReader
	streams map[string]span
}

type span struct{ offset, size int64 }

// ReadAt returns size bytes at offset, or an error that names what they were meant to be.
func ReadAt(r *io.SectionReader, offset, size int64, what string) ([]byte, error) {
	if offset < 0 || size < 0 || offset+size > r.Size() {
		return nil, fmt.Errorf("the %s, %d bytes at offset %#x, runs past the end", what, size, offset)
	}
	if size > MaxSize {
		return nil, fmt.Errorf("the %s is larger than %d bytes", what, MaxSize)
	}
	data := make([]byte, size)
	if n, err := r.ReadAt(data, offset); n < len(data) {
		return nil, fmt.Errorf("reading the %s at offset %#x: %w", what, offset, err)
	}
	return data, nil
}

// OpenRoot reads the metadata root at the start of file.
func OpenRoot(file *io.SectionReader) (*Root, error) {
	head, err := ReadAt(file, 0, min(file.Size(), maxRootSize), "metadata root")
	if err != nil {
		return nil, err
	}
	if len(head) < 16 || string(head[:4]) != "BSJB" {
		return nil, errors.New("the metadata does not start with BSJB")
	}
	cut := errors.New("the metadata's list of streams is cut short")
	at := 16 + int64(le.Uint32(head[12:])) + 4
	if at > int64(len(head)) {
		return nil, cut
	}
	root := &Root{file: file, streams: map[string]span{}}
	rest := head[at:]
	for range le.Uint16(head[at-2:]) {
		if len(rest) < 8 {
			return nil, cut
		}
		name, _, ok := bytes.Cut(rest[8:], []byte{0})
		if !ok {
			return nil, cut
		}
		s := span{int64(le.Uint32(rest)), int64(le.Uint32(rest[4:]))}
		if s.offset+s.size > file.Size() {
			return nil, fmt.Errorf("the stream %q, %d bytes at offset %#x, runs past the end", name, s.size, s.offset)
		}
		root.streams[string(name)] = s
		rest = rest[min(len(rest), 8+(len(name)+4)&^3):]
	}
	// "#-" is the table stream as Edit and Continue and some rewriters leave it.
	if s, ok := root.streams["#-"]; ok {
		root.streams["#~"] = s
	}
	return root, nil
}

// Head returns up to limit bytes from the start of a stream. A missing stream is empty.
func (r *Root) Head(name string, limit int64) ([]byte, error) {
	s := r.streams[name]
	return ReadAt(r.file, s.offset, min(s.size, limit), name+" stream")
}

func (r *Root) stream(name string) ([]byte, error) { return r.Head(name, r.file.Size()) }

// readLayout reads the head of the table stream, and returns the bytes after it.
func readLayout(stream []byte) (*layout, []byte, error) {
	cut := errors.New("the head of the table stream is cut short")
	if len(stream) < tablesHeaderSize {
		return nil, nil, cut
	}
	l := &layout{heapSizes: stream[6]}
	present := le.Uint64(stream[8:])
	size := tablesHeaderSize + 4*bits.OnesCount64(present)
	if l.heapSizes&extraDataFlag != 0 {
		size += 4
	}
	if len(stream) < size {
		return nil, nil, cut
	}
	counts := stream[tablesHeaderSize:]
	for ; present != 0; present &= present - 1 {
		l.rows[bits.TrailingZeros64(present)], counts = le.Uint32(counts), counts[4:]
	}
	return l, stream[size:], nil
}

// MVID returns the module's version id as 32 hex digits, in the order in which GUIDs are written.
func (r *Root) MVID() (string, error) {
	// The Module table is the first, so its row is near the stream's start.
	head, err := r.Head("#~", maxRootSize)
	if err != nil {
		return "", err
	}
	l, rows, err := readLayout(head)
	if err != nil {
		return "", err
	}
	at, width := 2+l.heap(1), l.heap(2)
	if l.rows[Module] == 0 || len(rows) < at+width {
		return "", errors.New("the Module table has no row")
	}
	index, heap := int64(cell(rows[at:], width)), r.streams["#GUID"]
	if index == 0 || index*16 > heap.size {
		return "", fmt.Errorf("the module's MVID, number %d, is not in the #GUID stream", index)
	}
	guid, err := ReadAt(r.file, heap.offset+(index-1)*16, 16, "MVID")
	if err != nil {
		return "", err
	}
	return GUID(guid), nil
}

// GUID formats 16 bytes, whose first three fields are little-endian, as 32 hex digits.
func GUID(b []byte) string {
	return fmt.Sprintf("%08x%04x%04x%x", le.Uint32(b), le.Uint16(b[4:]), le.Uint16(b[6:]), b[8:16])
}

func cell(b []byte, width int) uint32 {
	if width == 2 {
		return uint32(le.Uint16(b))
	}
	return le.Uint32(b)
}
