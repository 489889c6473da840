// Package coretest builds small ELF cores for tests. It shares no code with the reader.
package coretest

import (
	"encoding/binary"
	"maps"
	"slices"
)

const pageSize = 4096

// A Core is a process to be dumped. The zero value is an empty one on x86-64.
type Core struct {
	BigEndian, Narrow bool
	// ExtendedCount keeps the number of program headers in a section header.
	ExtendedCount bool
	// ByDebugger gives every thread an NT_SIGINFO, as gcore does.
	ByDebugger bool

	Segments []*Segment
	Files    []File
	Threads  []Thread
	PID      int
	Auxv     map[uint64]uint64
}

// A Segment is a mapping of the process.
type Segment struct {
	Start      uint64
	Bytes      []byte
	Executable bool
	// Omitted leaves its bytes out of the file, and Unlisted its program header too.
	Omitted, Unlisted bool
	// Sparse adds that many bytes of zeros, which [Core.Bytes] leaves for the
	// caller to append. Only the last segment may have them.
	Sparse uint64
}

// Reserve adds aligned zeros to the segment, and returns their address.
func (s *Segment) Reserve(size, align uint64) uint64 {
	s.Bytes = padded(s.Bytes, align)
	at := s.Start + uint64(len(s.Bytes))
	s.Bytes = append(s.Bytes, make([]byte, size)...)
	return at
}

// A File is a mapping of a file. Offset is in bytes, and a whole number of pages.
type File struct {
	Start, End, Offset uint64
	Path               string
}

// A Thread is a thread in the notes. One with a Signal is followed by NT_SIGINFO.
type Thread struct {
	ID     int
	SP, PC uint64
	// Registers is for x86-64, by DWARF number. SP and PC, if set, take the place of theirs.
	Registers          [17]uint64
	Signal, SignalCode int
	FaultAddress       uint64
}

func padded(b []byte, align uint64) []byte {
	return append(b, make([]byte, (align-uint64(len(b))%align)%align)...)
}

func (c *Core) word() uint64 {
	if c.Narrow {
		return 4
	}
	return 8
}

func (c *Core) encode(size, value uint64) []byte {
	if c.BigEndian {
		return binary.BigEndian.AppendUint64(nil, value)[8-size:]
	}
	return binary.LittleEndian.AppendUint64(nil, value)[:size]
}

// Bytes returns the core file.
func (c *Core) Bytes() []byte {
	e, w := c.encode, c.word()
	segments := slices.DeleteFunc(slices.Clone(c.Segments), func(s *Segment) bool { return s.Unlisted })
	headerSize, entrySize, sectionSize := 40+3*w, 8+6*w, 16+6*w
	count, notes := uint64(len(segments)+1), c.notes()
	notesAt := headerSize + count*entrySize
	table, file := c.programHeader(4, 0, notesAt, 0, uint64(len(notes)), 0), append(make([]byte, notesAt), notes...)
	for _, s := range segments {
		file = padded(file, pageSize)
		content := padded(slices.Clip(s.Bytes), pageSize)
		offset, size, stored, flags := uint64(len(file)), uint64(len(content))+s.Sparse, uint64(0), uint64(6)
		if !s.Omitted {
			stored, file = size, append(file, content...)
		}
		if s.Executable {
			flags = 5
		}
		table = append(table, c.programHeader(1, flags, offset, s.Start, stored, size)...)
	}

	var sectionsAt, sections uint64
	if c.ExtendedCount {
		sectionsAt, sections = uint64(len(file)), 1
		section := make([]byte, sectionSize)
		copy(section[12+4*w:], e(4, count))
		file, count = append(file, section...), 0xFFFF
	}
	encoding := byte(1)
	if c.BigEndian {
		encoding = 2
	}
	machine, _, _ := c.machine()
	copy(file, slices.Concat(
		[]byte{0x7F, 'E', 'L', 'F', byte(w / 4), encoding, 1}, make([]byte, 9), e(2, 4), e(2, machine), e(4, 1),
		e(w, 0), e(w, headerSize), e(w, sectionsAt), e(4, 0),
		e(2, headerSize), e(2, entrySize), e(2, count), e(2, sectionSize), e(2, sections), e(2, 0), table))
	return file
}

// machine returns the ELF number of the processor, and where its sp and pc are among the registers.
func (c *Core) machine() (number, sp, pc uint64) {
	switch {
	case c.BigEndian && c.Narrow:
		return 20, 1, 32 // PowerPC
	case c.BigEndian:
		return 22, 17, 1 // IBM Z
	case c.Narrow:
		return 3, 15, 12 // x86
	}
	return 62, 19, 16
}

func (c *Core) programHeader(kind, flags, offset, address, stored, size uint64) []byte {
	e, w := c.encode, c.word()
	place := slices.Concat(e(w, offset), e(w, address), e(w, 0), e(w, stored), e(w, size))
	if c.Narrow {
		return slices.Concat(e(4, kind), place, e(4, flags), e(4, pageSize))
	}
	return slices.Concat(e(4, kind), e(4, flags), place, e(8, pageSize))
}

func (c *Core) note(kind uint64, parts ...[]byte) []byte {
	e, content := c.encode, slices.Concat(parts...)
	return slices.Concat(e(4, 5), e(4, uint64(len(content))), e(4, kind), []byte("CORE\x00\x00\x00\x00"), padded(content, 4))
}

func (c *Core) notes() []byte {
	e, w := c.encode, c.word()
	var notes, auxv, mappings, paths []byte
	for _, t := range c.Threads {
		notes = append(notes, c.threadNotes(t)...)
	}
	for _, key := range slices.Sorted(maps.Keys(c.Auxv)) {
		auxv = slices.Concat(auxv, e(w, key), e(w, c.Auxv[key]))
	}
	for _, f := range c.Files {
		mappings = append(mappings, slices.Concat(e(w, f.Start), e(w, f.End), e(w, f.Offset/pageSize))...)
		paths = append(append(paths, f.Path...), 0)
	}
	return slices.Concat(notes,
		c.note(3, make([]byte, 3*w), e(4, uint64(c.PID)), make([]byte, 108)),
		c.note(6, auxv),
		c.note(0x46494c45, e(w, uint64(len(c.Files))), e(w, pageSize), mappings, paths))
}

func (c *Core) threadNotes(t Thread) []byte {
	e, w := c.encode, c.word()
	registers := make([]byte, 48*w)
	// These are the places in the kernel's user_regs_struct.
	for number, place := range []uint64{10, 12, 11, 5, 13, 14, 4, 19, 9, 8, 7, 6, 3, 2, 1, 0, 16} {
		copy(registers[place*w:], e(w, t.Registers[number]))
	}
	_, sp, pc := c.machine()
	for place, value := range map[uint64]uint64{sp: t.SP, pc: t.PC} {
		if value != 0 {
			copy(registers[place*w:], e(w, value))
		}
	}
	signal := uint64(t.Signal)
	status := c.note(1, make([]byte, 12), e(2, signal), make([]byte, 2+2*w), e(4, uint64(t.ID)), make([]byte, 12+8*w), registers)
	if signal == 0 && !c.ByDebugger {
		return status
	}
	return append(status, c.note(0x53494749, e(4, signal), e(4, 0), e(4, uint64(t.SignalCode)), make([]byte, w-4), e(w, t.FaultAddress))...)
}
