package blob

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/triage/triage/native/internal/core"
)

// maxInheritance stops a damaged blob's cycle of superclasses.
const maxInheritance = 16

// ErrUndescribed marks a VM that is too unlike those that the reader knows, or a damaged blob.
var ErrUndescribed = errors.New("the dump's structure blob does not describe")

// A Layout looks up what one part of the reader needs, and remembers the first
// name that the blob lacks, so that all the lookups need one check.
type Layout struct {
	*Blob
	err error
}

// Layout starts a run of lookups.
func (b *Blob) Layout() *Layout { return &Layout{Blob: b} }

// Err names the first required thing that the blob lacks.
func (l *Layout) Err() error { return l.err }

func (l *Layout) lacks(name string) {
	if l.err == nil {
		l.err = fmt.Errorf("%w %s", ErrUndescribed, name)
	}
}

// Constant returns a required constant.
func (l *Layout) Constant(name string) uint64 {
	value, found := l.constants[name]
	if !found {
		l.lacks(name)
	}
	return value
}

// A Struct is one structure of a [Layout].
type Struct struct {
	layout *Layout
	name   string
}

// Struct names a structure. It is required once one of its parts is.
func (l *Layout) Struct(name string) Struct { return Struct{l, name} }

// Size returns the structure's length in bytes.
func (s Struct) Size() core.Address {
	found, ok := s.layout.structures[s.name]
	if !ok {
		s.layout.lacks(s.name)
	}
	return core.Address(found.size)
}

// A Field is a place in a structure. The zero value is a field that this VM does not have.
type Field struct {
	Offset core.Address
	// Size is that of a number, and a word for anything else.
	Size int
}

// Exists reports whether this VM has the field.
func (f Field) Exists() bool { return f.Size != 0 }

// Field returns a required field.
func (s Struct) Field(name string) Field {
	f := s.Optional(name)
	if !f.Exists() {
		s.layout.lacks(s.name + "." + name)
	}
	return f
}

// Optional returns a field that not every VM has.
func (s Struct) Optional(name string) Field {
	b, owner := s.layout.Blob, s.name
	for range maxInheritance {
		for field := range slices.Chunk(b.structures[owner].fields, memberSize) {
			if b.name(field) == name {
				return Field{Offset: core.Address(b.order.Uint32(field[8:])), Size: b.sizeOf(b.name(field[4:]))}
			}
		}
		if owner = b.structures[owner].superclass; owner == "" {
			break
		}
	}
	return Field{}
}

func (b *Blob) sizeOf(cType string) int {
	cType = strings.TrimPrefix(strings.TrimPrefix(cType, "const "), "volatile ")
	if strings.HasPrefix(cType, "J9SRP") && !strings.HasSuffix(cType, "*") {
		return 4
	}
	switch cType {
	case "U8", "I8", "U_8", "I_8", "uint8_t", "int8_t", "bool":
		return 1
	case "U16", "I16", "U_16", "I_16", "uint16_t", "int16_t":
		return 2
	case "U32", "I32", "U_32", "I_32", "uint32_t", "int32_t":
		return 4
	case "U64", "I64", "U_64", "I_64", "uint64_t", "int64_t":
		return 8
	}
	return b.wordSize
}

// A BitField is a run of bits in a structure of one 32-bit word.
type BitField struct{ shift, width uint }

// Signed extracts the bits as a signed number.
func (f BitField) Signed(word uint32) int {
	return int(int32(word<<(32-f.shift-f.width)) >> (32 - f.width))
}

// BitField returns a required bit field. Its type gives its width, as in
// "I32:13", and its place follows from the widths of those listed before it.
func (s Struct) BitField(name string) BitField {
	b, before := s.layout.Blob, uint(0)
	for field := range slices.Chunk(b.structures[s.name].fields, memberSize) {
		_, digits, _ := strings.Cut(b.name(field[4:]), ":")
		n, err := strconv.ParseUint(digits, 10, 8)
		width := uint(n)
		if err != nil || width == 0 || before+width > 32 {
			break
		}
		switch {
		case b.name(field) != name:
			before += width
		case b.highBitsFirst:
			return BitField{32 - before - width, width}
		default:
			return BitField{before, width}
		}
	}
	s.layout.lacks(s.name + "." + name)
	return BitField{}
}
