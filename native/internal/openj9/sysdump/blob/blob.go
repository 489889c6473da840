// Package blob reads the description of its own structures that OpenJ9 keeps in
// memory for debuggers. With it, one reader serves every release and platform.
package blob

import (
	"encoding/binary"
	"fmt"

	"github.com/triage/triage/native/internal/core"
)

// maxBytes is some 80 times the size of today's blobs.
const maxBytes = 64 << 20

const (
	headerSize    = 20
	structureSize = 20
	// A field and a constant take the same room.
	memberSize = 12
	// highBitsFirst is the header's code for bit fields that fill from the top bit.
	highBitsFirst = 2
)

// A Blob holds the VM's structures and constants by name.
type Blob struct {
	order         binary.ByteOrder
	wordSize      int
	highBitsFirst bool
	names         string
	structures    map[string]structure
	constants     map[string]uint64
}

type structure struct {
	superclass string
	size       uint32
	fields     []byte
}

// Read reads the blob at an address.
func Read(m *core.Memory, at core.Address) (*Blob, error) {
	var header [headerSize]byte
	if !m.Read(at, header[:]) {
		return nil, m.TakeError()
	}
	version, wordSize := m.Order.Uint32(header[:]), int(header[5])
	dataSize, namesSize, count := m.Order.Uint32(header[8:]), m.Order.Uint32(header[12:]), m.Order.Uint32(header[16:])
	switch {
	case version != 1:
		return nil, fmt.Errorf("its version is %d, and only 1 is known", version)
	case wordSize != m.WordSize:
		return nil, fmt.Errorf("it is for pointers of %d bytes, but the core has %d", wordSize, m.WordSize)
	case uint64(dataSize)+uint64(namesSize) > maxBytes:
		return nil, fmt.Errorf("it claims %d bytes; the limit is %d", uint64(dataSize)+uint64(namesSize), maxBytes)
	case count > dataSize/structureSize:
		return nil, fmt.Errorf("%d structures cannot fit in its %d bytes", count, dataSize)
	}
	data := m.Bytes(at+headerSize, int(dataSize+namesSize))
	if err := m.TakeError(); err != nil {
		return nil, err
	}
	b := &Blob{
		order: m.Order, wordSize: wordSize, highBitsFirst: header[6] == highBitsFirst,
		names:      string(data[dataSize:]),
		structures: make(map[string]structure, count),
		constants:  make(map[string]uint64, dataSize/memberSize/2),
	}
	return b, b.index(data[:dataSize], int(count))
}

func (b *Blob) index(data []byte, count int) error {
	for i := range count {
		if len(data) < structureSize {
			return fmt.Errorf("it ends after %d of its %d structures", i, count)
		}
		head, members := data, data[structureSize:]
		fields, constants := uint64(b.order.Uint32(head[12:]))*memberSize, uint64(b.order.Uint32(head[16:]))*memberSize
		if fields+constants > uint64(len(members)) {
			return fmt.Errorf("its structure %.60q runs past its end", b.name(head))
		}
		b.structures[b.name(head)] = structure{superclass: b.name(head[4:]), size: b.order.Uint32(head[8:]), fields: members[:fields]}
		// Constants are C macros, whichever structure they hang off.
		for at := fields; at < fields+constants; at += memberSize {
			b.constants[b.name(members[at:])] = b.order.Uint64(members[at+4:])
		}
		data = members[fields+constants:]
	}
	return nil
}

// name follows the offset at the start of ref into the string table.
func (b *Blob) name(ref []byte) string {
	at := uint64(b.order.Uint32(ref))
	if at+2 > uint64(len(b.names)) {
		return ""
	}
	low, high := b.names[at], b.names[at+1]
	if b.order == binary.BigEndian {
		low, high = high, low
	}
	end := at + 2 + uint64(high)<<8 + uint64(low)
	if end > uint64(len(b.names)) {
		return ""
	}
	return b.names[at+2 : end]
}

// Optional returns a constant that not every VM has, or 0.
func (b *Blob) Optional(name string) uint64 { return b.constants[name] }

// Defines reports whether the VM has a constant.
func (b *Blob) Defines(name string) bool {
	_, found := b.constants[name]
	return found
}
