// Package core reads ELF core files. It knows no runtime, and it treats a damaged
// or shortened file as ordinary input, which debug/elf does not.
//
//   - reader.go hands a core to the runtime that owns it; stream.go first unpacks
//     one that is no plain file, and refuse.go names the dumps that are not read.
//   - core.go reads the headers; notes.go, threads.go and signal.go the notes.
//   - memory.go reads the process's memory, on demand, and text.go decodes its strings.
//   - dump.go has what every runtime's dump begins with, and its problems.
//   - library.go finds the ELF images in that memory, and symtab.go their symbols.
//   - files.go opens the files that the process had mapped, for what the core lacks.
//   - unwind walks C frames, and sites.go remembers what a walker has learnt of an address.
//   - coretest builds cores for tests.
package core

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/triage/triage/native"
)

// maxSegments is far above Linux's default of 65,530 mappings a process.
const maxSegments = 1 << 22

const (
	typeCore    = 4
	segmentLoad = 1
	segmentNote = 4
	flagExecute = 1
	// extendedCount, as e_phnum, says that the first section header has the count.
	extendedCount = 0xFFFF
)

// An Address is a place in the dumped process.
type Address = native.Address

// A Segment is one mapping of the process.
type Segment struct {
	Start Address
	// Size is the mapping's length, and Stored how much of it was written to the core.
	Size, Stored uint64
	// Offset is where those bytes are in the file.
	Offset uint64
	// Executable can be wrong in a core by .NET's createdump, which merges neighbours.
	Executable bool
}

// A Core is an open core file. It is not safe for concurrent use.
type Core struct {
	Order    binary.ByteOrder
	WordSize int
	// Arch is Go's name for the processor, or "" for one that this package does not know.
	Arch string
	// Segments is sorted by address.
	Segments []Segment
	// Files lists the file mappings, sorted by address, if the core says.
	Files []MappedFile
	// Threads is in the order of the notes.
	Threads []Thread
	PID     int
	// Auxv is the auxiliary vector, by its AT_ keys.
	Auxv map[uint64]uint64
	// Size is the file's length, and FullSize the length that its headers call for.
	Size, FullSize uint64
	// Symbols is where to look for the files that the process had mapped.
	Symbols *Symbols

	file io.ReaderAt
	// signalled indexes Threads.
	signalled   int
	signalNotes int
	threadIndex map[int]int

	libraries   lazy[[]*Library]
	memory      lazy[*Memory]
	symbolBytes uint64
	opened      []*File
	// supplies is sorted by address.
	supplies []supply

	problems []string
	unlisted int
}

// isELFCore reports whether head, a file's first bytes, opens an ELF core.
func isELFCore(head []byte) bool {
	order := byteOrder(head)
	return order != nil && order.Uint16(head[16:]) == typeCore
}

func byteOrder(head []byte) binary.ByteOrder {
	if len(head) < 18 || !bytes.HasPrefix(head, []byte("\x7fELF")) || head[4] != 1 && head[4] != 2 {
		return nil
	}
	switch head[5] {
	case 1:
		return binary.LittleEndian
	case 2:
		return binary.BigEndian
	}
	return nil
}

// Open reads a core's headers and notes. Memory is read later, on demand.
func Open(file io.ReaderAt, size int64) (*Core, error) {
	c := &Core{file: file, Size: uint64(max(size, 0))}
	var header [headSize]byte
	err := c.readHeader(header[:], 0, "ELF header")
	if err := cmp.Or(refuseKind(header[:min(c.Size, headSize)]), err); err != nil {
		return nil, err
	}
	if !isELFCore(header[:]) {
		return nil, errors.New("not an ELF core file")
	}
	c.Order, c.WordSize = byteOrder(header[:]), 4*int(header[4])
	machine := findMachine(c.Order.Uint16(header[18:]), c.WordSize, c.Order)
	c.Arch = machine.arch

	// The entry point and the two tables' offsets are words; the rest is of fixed size.
	programs, sections := c.word(header[24:], 1), c.word(header[24:], 2)
	rest := header[24+3*c.WordSize:]
	entrySize, count := int(c.Order.Uint16(rest[6:])), uint64(c.Order.Uint16(rest[8:]))
	if count == extendedCount {
		var info [4]byte
		if err := c.readHeader(info[:], sections+uint64(12+4*c.WordSize), "section header"); err != nil {
			// The kernel writes this header last, so a shortened file has lost it.
			count = c.countBeforeData(programs, entrySize)
		} else {
			count = uint64(c.Order.Uint32(info[:]))
		}
	}
	if want := 8 + 6*c.WordSize; entrySize != want {
		return nil, fmt.Errorf("the ELF header is damaged: program headers have %d bytes, not %d", entrySize, want)
	}
	if count > maxSegments {
		return nil, fmt.Errorf("the core has %d program headers; the limit is %d", count, maxSegments)
	}
	notes, err := c.readSegments(programs, int(count), entrySize)
	if err != nil {
		return nil, err
	}
	c.readNotes(notes, machine)
	return c, nil
}

// countBeforeData counts the program headers that fit before the first one's data.
func (c *Core) countBeforeData(table uint64, entrySize int) uint64 {
	var first [16]byte
	if entrySize == 0 || c.readHeader(first[:], table, "program headers") != nil {
		return extendedCount
	}
	return (max(c.word(first[:], 1), table) - table) / uint64(entrySize)
}

// readSegments fills Segments, and returns the segments of notes.
func (c *Core) readSegments(offset uint64, count, entrySize int) (notes []Segment, err error) {
	const batch = 1024
	buffer := make([]byte, min(count, batch)*entrySize)
	c.Segments = make([]Segment, 0, min(count, extendedCount))
	for ; count > 0; count -= batch {
		table := buffer[:min(count, batch)*entrySize]
		if err := c.readHeader(table, offset, "program headers"); err != nil {
			return nil, err
		}
		offset += uint64(len(table))
		for entry := range slices.Chunk(table, entrySize) {
			// Counted in words, these fields lie alike in both ELF classes.
			s := Segment{Offset: c.word(entry, 1), Start: Address(c.word(entry, 2)), Stored: c.word(entry, 4), Size: c.word(entry, 5)}
			// The flags are the second field of the 64-bit class, and the seventh of the other.
			flags := entry[4:]
			if c.WordSize == 4 {
				flags = entry[24:]
			}
			s.Executable = c.Order.Uint32(flags)&flagExecute != 0
			end := s.Offset + s.Stored
			if end < s.Offset || int64(end) < 0 {
				s.Stored = 0
			}
			switch kind := c.Order.Uint32(entry); {
			case kind == segmentNote:
				notes = append(notes, s)
			case kind == segmentLoad && s.Size > 0:
				s.Stored = min(s.Stored, s.Size)
				c.Segments = append(c.Segments, s)
			default:
				continue
			}
			if s.Stored > 0 {
				c.FullSize = max(c.FullSize, s.Offset+s.Stored)
			}
		}
	}
	slices.SortStableFunc(c.Segments, func(a, b Segment) int { return cmp.Compare(a.Start, b.Start) })
	return notes, nil
}

// Truncated reports whether the file ends before its last segment does. It can
// turn true during reading, if the file shrinks.
func (c *Core) Truncated() bool { return c.Size < c.FullSize }

func (c *Core) word(b []byte, index int) uint64 {
	if c.WordSize == 4 {
		return uint64(c.Order.Uint32(b[4*index:]))
	}
	return c.Order.Uint64(b[8*index:])
}

func (c *Core) readHeader(into []byte, offset uint64, what string) error {
	n, err := c.readAt(into, offset)
	switch {
	case n == len(into):
		return nil
	case err != nil:
		return fmt.Errorf("reading the %s at offset %d: %w", what, offset, err)
	}
	return fmt.Errorf("the core is cut short: it ends at byte %d, before the end of its %s", c.Size, what)
}

// readAt gives fewer bytes and no error where the file ends.
func (c *Core) readAt(into []byte, offset uint64) (int, error) {
	if offset >= c.Size {
		return 0, nil
	}
	into = into[:min(uint64(len(into)), c.Size-offset)]
	n, err := c.file.ReadAt(into, int64(offset))
	if n == len(into) {
		return n, nil
	}
	if errors.Is(err, io.EOF) {
		c.Size = offset + uint64(n)
		return n, nil
	}
	return n, err
}
