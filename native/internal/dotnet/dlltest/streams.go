package dlltest

import "encoding/binary"

// streams gathers the heaps and tables of one metadata root.
type streams struct {
	wide           bool
	strings, blobs []byte
	tables         [64][]byte
	rows           [64]uint32
}

func newStreams(wide bool) *streams {
	return &streams{wide: wide, strings: []byte{0}, blobs: []byte{0}}
}

func (s *streams) index(n int) []byte {
	if s.wide {
		return pack(uint32(n))
	}
	return pack(uint16(n))
}

func (s *streams) text(value string) []byte {
	at := len(s.strings)
	s.strings = append(append(s.strings, value...), 0)
	return s.index(at)
}

func (s *streams) blob(data []byte) int {
	if len(data) == 0 {
		return 0
	}
	at := len(s.blobs)
	s.blobs = append(append(s.blobs, Unsigned(len(data))...), data...)
	return at
}

func (s *streams) row(table int, cells ...any) {
	s.tables[table] = append(s.tables[table], pack(cells...)...)
	s.rows[table]++
}

// root returns the metadata, with one more stream of the caller's first.
func (s *streams) root(extraName string, extra []byte) []byte {
	var present uint64
	var counts, rows []byte
	for table, count := range s.rows {
		if count > 0 {
			present |= 1 << table
			counts, rows = pack(counts, count), append(rows, s.tables[table]...)
		}
	}
	var heapSizes byte
	if s.wide {
		heapSizes = 7
	}
	names := []string{extraName, "#~", "#Strings", "#Blob"}
	contents := [][]byte{extra, pack(uint32(0), byte(2), byte(0), heapSizes, byte(1), present, uint64(0), counts, rows), s.strings, s.blobs}

	head := pack("BSJB", uint16(1), uint16(1), uint32(0), uint32(12), "v4.0.30319\x00\x00", uint16(0), uint16(len(names)))
	start := len(head)
	for _, name := range names {
		start += 8 + len(aligned([]byte(name+"\x00")))
	}
	var body []byte
	for i, name := range names {
		content := aligned(contents[i])
		head = aligned(pack(head, uint32(start+len(body)), uint32(len(content)), name+"\x00"))
		body = append(body, content...)
	}
	return append(head, body...)
}

// Unsigned returns n as a compressed integer.
func Unsigned(n int) []byte {
	switch {
	case n < 0x80:
		return []byte{byte(n)}
	case n < 0x4000:
		return binary.BigEndian.AppendUint16(nil, uint16(n)|0x8000)
	}
	return binary.BigEndian.AppendUint32(nil, uint32(n)|0xc0000000)
}

// Signed returns n as a compressed signed integer.
func Signed(n int) []byte {
	rotated := n << 1
	if n < 0 {
		rotated |= 1
	}
	switch {
	case -0x40 <= n && n < 0x40:
		return []byte{byte(rotated & 0x7f)}
	case -0x2000 <= n && n < 0x2000:
		return binary.BigEndian.AppendUint16(nil, uint16(rotated&0x3fff)|0x8000)
	}
	return binary.BigEndian.AppendUint32(nil, uint32(rotated&0x1fffffff)|0xc0000000)
}
