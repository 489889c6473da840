package core

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"sort"
)

// PageSize is the unit in which memory is read and cached.
const PageSize = 4096

// The cache's size is fixed, so that memory use does not grow with what is
// read. The file is not mapped: one that shrank would then kill the process.
const cacheBits = 9

// largeRead is the size from which a table is not worth caching.
const largeRead = 8 * PageSize

// maxCopiedBytes is how much one [Memory] hands out as strings and tables. A
// real dump needs some megabytes; a damaged one can name the same bytes without end.
const maxCopiedBytes = 1 << 30

var errTooMuchCopied = fmt.Errorf("names and tables have taken %d bytes, which is the limit", maxCopiedBytes)

// A Memory reads the dumped process's memory. A read that fails gives zeros and
// is remembered, so that a run of reads needs one check, by [Memory.TakeError].
// It is not safe for concurrent use.
type Memory struct {
	*Core
	bigEndian bool
	err       *ReadError
	copied    int
	recent    *page
	cache     *[1 << cacheBits]page
}

// A page is the part of a page of memory that one segment stores.
type page struct {
	start Address
	data  []byte
}

// NewMemory returns a reader of the core's memory.
func NewMemory(c *Core) *Memory {
	m := &Memory{Core: c, bigEndian: c.Order == binary.BigEndian, cache: new([1 << cacheBits]page)}
	m.recent = &m.cache[0]
	return m
}

// Twin returns a reader with failures of its own, but the same cache, so that what both read is read once.
func (m *Memory) Twin() *Memory {
	return &Memory{Core: m.Core, bigEndian: m.bigEndian, cache: m.cache, recent: m.recent}
}

// TakeError returns the first failure since it was last called, as a [*ReadError].
func (m *Memory) TakeError() error {
	if m.err == nil {
		return nil
	}
	err := m.err
	m.err = nil
	return err
}

// ClearError forgets a failure, of reads whose zeros already say that the fact is not there.
func (m *Memory) ClearError() { m.err = nil }

// Failed reports whether TakeError has an error to give.
func (m *Memory) Failed() bool { return m.err != nil }

// Uint reads an unsigned number of 1, 2, 4 or 8 bytes.
func (m *Memory) Uint(at Address, size int) uint64 {
	b := m.view(at)
	if len(b) < 8 {
		var spare [8]byte
		if len(b) == 0 || !m.Read(at, spare[:size]) {
			return 0
		}
		b = spare[:]
	}
	unused := uint(64 - 8*size)
	if m.bigEndian {
		return binary.BigEndian.Uint64(b) >> unused
	}
	return binary.LittleEndian.Uint64(b) << unused >> unused
}

// Pointer reads one word.
func (m *Memory) Pointer(at Address) Address { return Address(m.Uint(at, m.WordSize)) }

// Read fills a buffer, and reports whether it could.
func (m *Memory) Read(at Address, into []byte) bool {
	for len(into) > 0 {
		n := copy(into, m.view(at))
		if n == 0 {
			clear(into)
			return false
		}
		into, at = into[n:], at+Address(n)
	}
	return true
}

// Bytes returns a copy of up to size bytes: fewer only if a read failed. A size
// that damage has made huge costs no more than the memory that is really there.
func (m *Memory) Bytes(at Address, size int) []byte {
	out := make([]byte, 0, min(max(size, 0), 1<<20))
	if cap(out) > largeRead && m.copied < maxCopiedBytes {
		// Where this stops, reading by pages finds the cause.
		out = out[:m.readStored(at, out[:cap(out)])]
		m.copied += len(out)
	}
	for len(out) < size {
		b := m.viewToCopy(at+Address(len(out)), size-len(out))
		if len(b) == 0 {
			break
		}
		out, m.copied = append(out, b...), m.copied+len(b)
	}
	return out
}

// CString returns the bytes before the next NUL, and at most limit. A null pointer has none.
func (m *Memory) CString(at Address, limit int) []byte {
	var out []byte
	for at != 0 && len(out) < limit {
		b := m.viewToCopy(at+Address(len(out)), limit-len(out))
		text, _, ended := bytes.Cut(b, []byte{0})
		out, m.copied = append(out, text...), m.copied+len(text)
		if ended || len(b) == 0 {
			break
		}
	}
	return out
}

func (m *Memory) viewToCopy(at Address, most int) []byte {
	if m.copied >= maxCopiedBytes {
		m.fail(at, Unreadable, errTooMuchCopied)
		return nil
	}
	b := m.view(at)
	return b[:min(len(b), most)]
}

func (m *Memory) fail(at Address, cause Cause, err error) {
	if m.err == nil {
		m.err = &ReadError{Address: at, Cause: cause, File: m.FileAt(at), err: err}
	}
}

// view returns the bytes from an address to the end of its page, which last until the next read.
func (m *Memory) view(at Address) []byte {
	if p := m.recent; uint64(at-p.start) < uint64(len(p.data)) {
		return p.data[at-p.start:]
	}
	p := &m.cache[uint64(at/PageSize)*0x9E3779B97F4A7C15>>(64-cacheBits)]
	if uint64(at-p.start) >= uint64(len(p.data)) {
		if cause, err := m.load(p, at); cause != 0 {
			m.loadSupplied(p, at, cause)
			if uint64(at-p.start) >= uint64(len(p.data)) {
				m.fail(at, cause, err)
				return nil
			}
		}
	}
	m.recent = p
	return p.data[at-p.start:]
}

func (m *Memory) load(p *page, at Address) (Cause, error) {
	s, mapped := m.SegmentAt(at)
	switch {
	case !mapped && m.FileAt(at) == "":
		return Unmapped, nil
	case !mapped || uint64(at-s.Start) >= s.Stored:
		return Omitted, nil
	}
	skip := p.moveTo(at, s.Start, s.Stored)
	n, err := m.readAt(p.data, s.Offset+skip)
	p.data = p.data[:n]
	switch {
	case uint64(at-p.start) < uint64(n):
		return 0, nil
	case err != nil:
		return Unreadable, err
	}
	return CutOff, nil
}

// loadSupplied reads from a file, if there is one, a page that the core lacks.
func (m *Memory) loadSupplied(p *page, at Address, cause Cause) {
	if s, found := m.supplyAt(at, cause); found {
		skip := p.moveTo(at, s.start, s.size)
		// What the file cannot give stays missing.
		n, _ := s.file.ReadAt(p.data, s.offset+int64(skip))
		p.data = p.data[:n]
	}
}

// moveTo makes room for the part of an address's page that is in a range, and
// returns how far into the range that begins.
func (p *page) moveTo(at, start Address, size uint64) (skip uint64) {
	if p.data == nil {
		p.data = make([]byte, PageSize)
	}
	p.start = max(at&^(PageSize-1), start)
	skip = uint64(p.start - start)
	p.data = p.data[:min(PageSize-uint64(p.start%PageSize), size-skip)]
	return skip
}

// SegmentAt returns the segment that holds an address.
func (c *Core) SegmentAt(at Address) (Segment, bool) {
	i := sort.Search(len(c.Segments), func(i int) bool { return c.Segments[i].Start > at }) - 1
	if i < 0 || uint64(at-c.Segments[i].Start) >= c.Segments[i].Size {
		return Segment{}, false
	}
	return c.Segments[i], true
}

// ReadSegment reads stored bytes of a segment, from skip on, past the cache. It
// returns how many there were.
func (c *Core) ReadSegment(s Segment, skip uint64, into []byte) int {
	if skip >= s.Stored {
		return 0
	}
	// To a search, bytes that cannot be read are bytes that are not there.
	n, _ := c.readAt(into[:min(uint64(len(into)), s.Stored-skip)], s.Offset+skip)
	return n
}

// readStored is [Core.ReadSegment] from an address on.
func (c *Core) readStored(at Address, into []byte) int {
	s, _ := c.SegmentAt(at)
	return c.ReadSegment(s, uint64(at-s.Start), into)
}

// A Cause is why memory could not be read.
type Cause uint8

// The causes. All but Unmapped are of memory that the process did have.
const (
	Unmapped Cause = iota + 1
	Omitted
	CutOff
	Unreadable
)

// A ReadError is a failed read of memory.
type ReadError struct {
	Address Address
	Cause   Cause
	// File is the path that was mapped at Address, if any.
	File string
	err  error
}

func (e *ReadError) Error() string {
	if e.Cause == Unmapped {
		return e.Address.String() + " is no address in the process"
	}
	text := "memory at " + e.Address.String() + " is missing from the dump"
	switch {
	case e.Cause == CutOff:
		return text + ", which is cut short"
	case e.err != nil:
		return "memory at " + e.Address.String() + " was not read: " + e.err.Error()
	case e.File != "":
		return text + "; it was mapped from " + e.File
	}
	return text
}

func (e *ReadError) Unwrap() error { return e.err }

// IsMissing reports whether err is of memory that the process had and the file
// lacks, as against a wild pointer.
func IsMissing(err error) bool {
	read, ok := errors.AsType[*ReadError](err)
	return ok && read.Cause != Unmapped
}
