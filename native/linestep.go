package native

import (
	"encoding/binary"
	"fmt"
	"math"
)

// An entry of a compressed line table is a step from the entry before, in one
// of four forms. x is the pc step, y an unsigned line step and Y a signed one.
// Sums wrap at 16 bits.
//
//	0xxxxxyy
//	10xxxxxY YYYYYYYY              high byte first in either byte order
//	110xxxxx, u16 xxYYYYYYYYYYYYYY
//	1110000s, u16 x, u16 y         s marks a step down, stored modulo 65,536
const longestStep = 5

// stepSize returns the size of the entry that starts with first, or 0 if none does.
func stepSize(first byte) int {
	switch {
	case first < 0x80:
		return 1
	case first < 0xC0:
		return 2
	case first < 0xE0:
		return 3
	case first < 0xF0:
		return longestStep
	}
	return 0
}

func decodeStep(b []byte, order binary.ByteOrder) (pc, line uint16) {
	first := uint16(b[0])
	switch len(b) {
	case 1:
		return first >> 2, first & 3
	case 2:
		return first >> 1 & 0x1F, signExtend(first<<8|uint16(b[1]), 9)
	case 3:
		rest := order.Uint16(b[1:])
		return first&0x1F<<2 | rest>>14, signExtend(rest, 14)
	}
	return order.Uint16(b[1:]), order.Uint16(b[3:])
}

func signExtend(v uint16, bits int) uint16 { return uint16(int16(v<<(16-bits)) >> (16 - bits)) }

// appendStep writes the shortest form that fits.
func appendStep(dst []byte, pc, line int, order binary.ByteOrder) []byte {
	switch {
	case pc < 1<<5 && line >= 0 && line < 1<<2:
		return append(dst, byte(pc<<2|line))
	case pc < 1<<5 && line >= -1<<8 && line < 1<<8:
		return append(dst, byte(0x80|pc<<1|line>>8&1), byte(line))
	case pc < 1<<7 && line >= -1<<13 && line < 1<<13:
		dst = append(dst, byte(0xC0|pc>>2), 0, 0)
		order.PutUint16(dst[len(dst)-2:], uint16(pc<<14|line&0x3FFF))
		return dst
	}
	first := byte(0xE0)
	if line < 0 {
		first |= 1
	}
	dst = append(dst, first, 0, 0, 0, 0)
	order.PutUint16(dst[len(dst)-4:], uint16(pc))
	order.PutUint16(dst[len(dst)-2:], uint16(line))
	return dst
}

// EncodeLineTable returns the J9MethodDebugInfo that OpenJ9 would write into a
// ROM method with these lines and no local variables, padded to whole words.
// The entries must be in order of pc, and pcs and lines must fit 16 bits.
func EncodeLineTable(entries []LineEntry, order binary.ByteOrder) ([]byte, error) {
	var table []byte
	var last LineEntry
	for i, e := range entries {
		if min(e.PC, e.Line) < 0 || max(e.PC, e.Line) > math.MaxUint16 {
			return nil, fmt.Errorf("line table entry %d: pc %d and line %d must be from 0 to %d", i, e.PC, e.Line, math.MaxUint16)
		}
		if e.PC < last.PC {
			return nil, fmt.Errorf("line table entry %d: pc %d comes after pc %d; sort the entries by pc", i, e.PC, last.PC)
		}
		table = appendStep(table, e.PC-last.PC, e.Line-last.Line, order)
		last = e
	}

	count, size := uint32(len(entries)), uint32(len(table))
	start, word := headerSize, size<<16|count<<1
	if count >= 0x7FFF || size >= 0xFFFF {
		start, word = extendedHeaderSize, count<<1|1
	}
	record := make([]byte, (start+len(table)+3)&^3)
	order.PutUint32(record, uint32(len(record))|1)
	order.PutUint32(record[countOffset:], word)
	if start == extendedHeaderSize {
		order.PutUint32(record[headerSize:], size)
	}
	copy(record[start:], table)
	return record, nil
}
