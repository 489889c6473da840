// Package vmstructs reads the tables in which HotSpot describes its own C++
// structures, and through them the VM's fields, flags and symbols.
//
// Names are written as in the VM, "Type::_field". Releases move and rename
// fields, so a lookup takes several names, and the first that exists is used.
package vmstructs

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/triage/triage/native/internal/core"
	"github.com/triage/triage/native/internal/text"
)

// Word is the size of a pointer. Only 64-bit VMs are read.
const Word = 8

// An Address is a place in the dumped process.
type Address = core.Address

// ErrNoTables says that the VM's library does not lead to its tables.
var ErrNoTables = errors.New("the symbols of libjvm.so are not in the core")

// A Field is a member of a structure. A static one has its address as Offset,
// and is read from base 0. The zero Field does not exist, and reads as 0.
type Field struct {
	Offset Address
	// Handle says that the field points at a slot that holds a reference, rather than at the object.
	Handle bool
	size   int
	signed bool
}

// Exists reports whether this VM has the field.
func (f Field) Exists() bool { return f.size != 0 }

// A VM is the memory of a process, with the layouts of its HotSpot.
type VM struct {
	*core.Memory
	// Library is libjvm.so.
	Library *core.Library

	types     map[string]typeRow
	fields    map[string]Field
	constants map[string]int
	flags     map[string]Address
	// lacking is the first name that was asked for and is not in the tables.
	lacking string

	symbolLength, symbolBody Field
	symbols                  map[Address]string
	// packedBias is what the VM adds to each byte of a packed integer.
	packedBias uint32
}

// Open reads the tables.
func Open(c *core.Core, library *core.Library) (*VM, error) {
	vm := &VM{
		Memory: core.NewMemory(c), Library: library,
		types: make(map[string]typeRow, 1024), fields: make(map[string]Field, 1024), constants: make(map[string]int, 512),
		flags: make(map[string]Address, 1024), symbols: map[Address]string{},
	}
	err := cmp.Or(vm.readTypes(library), vm.readFields(library),
		vm.readConstants(library, "Int", 4), vm.readConstants(library, "Long", 8), vm.readFlags())
	if err != nil {
		return nil, err
	}
	vm.symbolLength, vm.symbolBody = vm.Field("Symbol::_length"), vm.Field("Symbol::_body")
	// No table says so, but the release that renamed this field began to keep zero bytes out of packed integers.
	if vm.Has("GrowableArrayBase::_capacity") {
		vm.packedBias = 1
	}
	return vm, nil
}

// Optional returns the first of the fields that exists, in its type or a superclass.
func (vm *VM) Optional(names ...string) Field {
	const deepestHierarchy = 16
	for _, name := range names {
		cut := strings.LastIndex(name, "::")
		holder, member := name[:cut], name[cut:]
		for depth := 0; holder != "" && depth < deepestHierarchy; depth++ {
			if f, found := vm.fields[holder+member]; found {
				return f
			}
			holder = vm.types[holder].super
		}
	}
	return Field{}
}

// Has reports whether this VM has a field.
func (vm *VM) Has(name string) bool { return vm.Optional(name).Exists() }

// Field is Optional for a field that is needed. [VM.Lacking] reports its absence.
func (vm *VM) Field(names ...string) Field {
	f := vm.Optional(names...)
	vm.need(f.Exists(), names[0])
	return f
}

// Size returns the size of a type that is needed.
func (vm *VM) Size(name string) Address {
	size := vm.types[name].size
	vm.need(size != 0, name)
	return size
}

// Constant returns the first of the constants that exists. One is needed.
func (vm *VM) Constant(names ...string) int {
	for _, name := range names {
		if value, found := vm.constants[name]; found {
			return value
		}
	}
	vm.need(false, names[0])
	return 0
}

func (vm *VM) need(found bool, name string) {
	if !found && vm.lacking == "" {
		vm.lacking = name
	}
}

// Lacking returns an error if anything needed since the last call is not in the tables.
func (vm *VM) Lacking() error {
	name := vm.lacking
	if name == "" {
		return nil
	}
	vm.lacking = ""
	return fmt.Errorf("the VM's tables do not describe %s", name)
}

// Int reads an integer field of the structure at base.
func (vm *VM) Int(base Address, f Field) int {
	value := vm.Follow(base, f)
	if f.signed {
		return signExtend(uint64(value), f.size)
	}
	return int(value)
}

// Follow reads a pointer field of the structure at base.
func (vm *VM) Follow(base Address, f Field) Address {
	if !f.Exists() {
		return 0
	}
	return Address(vm.Uint(base+f.Offset, f.size))
}

// Flag returns the value of a -XX flag of that many bytes. An absent flag is 0.
func (vm *VM) Flag(name string, size int) uint64 {
	if at := vm.flags[name]; at != 0 {
		return vm.Uint(at, size)
	}
	return 0
}

// Enabled reports whether a boolean -XX flag is on.
func (vm *VM) Enabled(name string) bool { return vm.Flag(name, 1) != 0 }

// Text reads a C string.
func (vm *VM) Text(at Address, limit int) string { return text.ModifiedUTF8(vm.CString(at, limit)) }

// Symbol reads one of the VM's interned names.
func (vm *VM) Symbol(at Address) string {
	name, known := vm.symbols[at]
	if !known {
		name = text.ModifiedUTF8(vm.Bytes(at+vm.symbolBody.Offset, int(uint16(vm.Int(at, vm.symbolLength)))))
		if !vm.Failed() {
			vm.symbols[at] = name
		}
	}
	return name
}

// A Stream reads the VM's packed integers.
type Stream struct {
	vm *VM
	at Address
}

// Stream returns a reader of the packed integers from an address on.
func (vm *VM) Stream(at Address) Stream { return Stream{vm, at} }

// Byte reads a byte as it is.
func (s *Stream) Byte() byte {
	s.at++
	return byte(s.vm.Uint(s.at-1, 1))
}

// Uint reads up to five bytes, each worth 64 times the one before. A low byte is the last.
func (s *Stream) Uint() int {
	const firstHighByte = 192
	var sum uint32
	for shift := 0; shift <= 24; shift += 6 {
		b := uint32(s.Byte())
		sum += (b - s.vm.packedBias) << shift
		if b < firstHighByte {
			break
		}
	}
	return int(sum)
}

// Int reads an integer whose lowest bit is its sign.
func (s *Stream) Int() int {
	n := s.Uint()
	return n>>1 ^ -(n & 1)
}
