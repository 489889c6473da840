package unwind

import (
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"sort"
	"strings"

	"github.com/triage/triage/native/internal/core"
)

// maxRecordBytes is far above the few KiB that the largest functions need.
const maxRecordBytes = 256 << 10

var (
	errNoRecord = errors.New("its library has no unwind rules for it")
	errDamaged  = errors.New("its unwind rules are damaged, or of a kind that is not read")
)

// A pointer's encoding is a format in the low four bits, and what it counts from in the high four.
const (
	formatWord   = 0x00
	formatULEB   = 0x01
	formatUint16 = 0x02
	formatUint32 = 0x03
	formatUint64 = 0x04
	formatSLEB   = 0x09
	formatInt16  = 0x0A
	formatInt32  = 0x0B
	formatInt64  = 0x0C
	formatMask   = 0x0F

	fromItself = 0x10
	fromIndex  = 0x30
)

// A stream reads bytes that were at an address. After a failure it is bad and empty, and gives zeros.
type stream struct {
	data []byte
	at   core.Address
	bad  bool
}

func (s *stream) fail() { s.data, s.bad = nil, true }

func (s *stream) take(n uint64) []byte {
	if n > uint64(len(s.data)) {
		s.fail()
		return nil
	}
	taken := s.data[:n]
	s.data, s.at = s.data[n:], s.at+core.Address(n)
	return taken
}

func (s *stream) uint(size uint64) uint64 {
	var word [8]byte
	copy(word[:], s.take(size))
	return binary.LittleEndian.Uint64(word[:])
}

func (s *stream) int(size uint64) int64 { return int64(s.uint(size)<<(64-8*size)) >> (64 - 8*size) }

func (s *stream) byte() byte { return byte(s.uint(1)) }

func (s *stream) uleb() uint64 {
	value, n := binary.Uvarint(s.data)
	if n <= 0 {
		s.fail()
		return 0
	}
	s.take(uint64(n))
	return value
}

func (s *stream) sleb() (value int64) {
	for shift := 0; shift < 64; shift += 7 {
		b := s.byte()
		if b < 0x80 {
			return value | int64(int8(b<<1)>>1)<<shift
		}
		value |= int64(b&0x7F) << shift
	}
	s.fail()
	return 0
}

func (s *stream) number(encoding byte) uint64 {
	switch encoding & formatMask {
	case formatWord, formatUint64, formatInt64:
		return s.uint(8)
	case formatULEB:
		return s.uleb()
	case formatUint16:
		return s.uint(2)
	case formatUint32:
		return s.uint(4)
	case formatSLEB:
		return uint64(s.sleb())
	case formatInt16:
		return uint64(s.int(2))
	case formatInt32:
		return uint64(s.int(4))
	}
	s.fail()
	return 0
}

func (s *stream) pointer(encoding byte) core.Address {
	var base core.Address
	switch encoding &^ formatMask {
	case 0:
	case fromItself:
		base = s.at
	default:
		s.fail()
	}
	return base + core.Address(s.number(encoding))
}

// findRow returns the rules that hold at an address in a library's code.
func findRow(m *core.Memory, library *core.Library, at core.Address) (*row, error) {
	m.ClearError()
	r, err := readRow(m, library.Program(elf.PT_GNU_EH_FRAME), at)
	switch unread := m.TakeError(); {
	case core.IsMissing(unread):
		return nil, fmt.Errorf("its unwind rules are not in the dump; give %s with --symbols", library.Name)
	case unread != nil:
		return nil, errDamaged
	}
	return r, err
}

func readRow(m *core.Memory, index, at core.Address) (*row, error) {
	address, err := search(m, index, at)
	if err != nil {
		return nil, err
	}
	// An FDE covers one function, and starts with the distance back to the CIE that it shares with others.
	fde := readRecord(m, address)
	here := fde.at
	common := readCIE(readRecord(m, here-core.Address(fde.uint(4))))
	start, size := fde.pointer(common.encoding), fde.number(common.encoding)
	if common.augmented {
		fde.take(fde.uleb())
	}
	switch {
	case fde.bad || common.program.bad:
		return nil, errDamaged
	case uint64(at-start) >= size:
		return nil, errNoRecord
	}
	return common.run(fde, start, at)
}

// search finds the last FDE that starts at or before an address, in the sorted table of .eh_frame_hdr.
func search(m *core.Memory, index, at core.Address) (core.Address, error) {
	if index == 0 {
		return 0, errNoRecord
	}
	header := stream{data: m.Bytes(index, 20), at: index}
	version, sectionEncoding, countEncoding, tableEncoding := header.byte(), header.byte(), header.byte(), header.byte()
	header.number(sectionEncoding)
	count := header.number(countEncoding)
	if header.bad || version != 1 || tableEncoding != fromIndex|formatInt32 || count >= 1<<28 {
		return 0, errDamaged
	}
	cell := func(i, column int) core.Address {
		return index + core.Address(int32(m.Uint(header.at+core.Address(8*i+4*column), 4)))
	}
	after := sort.Search(int(count), func(i int) bool { return cell(i, 0) > at })
	if after == 0 {
		return 0, errNoRecord
	}
	return cell(after-1, 1), nil
}

// readRecord returns what follows the length of a CIE or an FDE.
func readRecord(m *core.Memory, at core.Address) stream {
	size := m.Uint(at, 4)
	if size > maxRecordBytes {
		return stream{bad: true}
	}
	return stream{data: m.Bytes(at+4, int(size)), at: at + 4}
}

// A cie is what the FDEs of many functions have in common.
type cie struct {
	codeFactor        uint64
	dataFactor        int64
	encoding          byte
	augmented, signal bool
	// program is bad if any of the record is.
	program stream
}

func readCIE(s stream) (c cie) {
	id, version := s.uint(4), s.byte()
	var letters []byte
	for letter := s.byte(); letter != 0; letter = s.byte() {
		letters = append(letters, letter)
	}
	c.codeFactor, c.dataFactor = s.uleb(), s.sleb()
	returnColumn := s.uleb()
	augmentation, augmented := strings.CutPrefix(string(letters), "z")
	var data stream
	if augmented {
		data.data = s.take(s.uleb())
	}
	for _, letter := range augmentation {
		switch letter {
		case 'R':
			c.encoding = data.byte()
		case 'P': // The personality routine, and for L the handlers' table, serve only exceptions.
			data.number(data.byte())
		case 'L':
			data.byte()
		case 'S':
			c.signal = true
		default:
			s.fail()
		}
	}
	if data.bad || id != 0 || version != 1 && version != 3 || returnColumn != core.RIP {
		s.fail()
	}
	c.augmented, c.program = augmented, s
	return c
}
