// Package j9vm finds OpenJ9 in a core file, and reads the kinds of data that
// all its parts use: fields, self-relative pointers, strings, pools and hash tables.
package j9vm

import (
	"cmp"
	"fmt"

	"github.com/triage/triage/native/internal/core"
	"github.com/triage/triage/native/internal/openj9/sysdump/blob"
	"github.com/triage/triage/native/internal/text"
)

// maxText is the most that is read of a C string.
const maxText = 64 << 10

// Address is a place in the dumped process.
type Address = core.Address

// A VM is OpenJ9 as a dump holds it.
type VM struct {
	*core.Memory
	Blob *blob.Blob
	// RAS and JavaVM are the addresses of the J9RAS and J9JavaVM structures.
	RAS, JavaVM Address
	// Slot is the size of a word, for sums of addresses.
	Slot Address

	utf8Length, utf8Data blob.Field
	class                classLayout
}

// Open reads the blob that the J9RAS structure at an address points to.
func Open(m *core.Memory, ras Address) (*VM, error) {
	at := m.Pointer(ras + blobPointerOffset)
	if err := m.TakeError(); err != nil {
		return nil, fmt.Errorf("the J9RAS structure cannot be read: %w", err)
	}
	if at == 0 {
		return nil, errNoBlob
	}
	b, err := blob.Read(m, at)
	if err != nil {
		return nil, fmt.Errorf("the VM's structure blob at %v cannot be read: %w", at, err)
	}
	l := b.Layout()
	utf8 := l.Struct("J9UTF8")
	vm := &VM{Memory: m, Blob: b, RAS: ras, Slot: Address(m.WordSize), utf8Length: utf8.Field("length"), utf8Data: utf8.Field("data"), class: newClassLayout(l)}
	vm.JavaVM = vm.Follow(ras, l.Struct("J9RAS").Field("vm"))
	return vm, vm.Check(l)
}

// Check returns what the blob lacked for a layout, or else the first failed read since the last check.
func (vm *VM) Check(l *blob.Layout) error { return cmp.Or(l.Err(), vm.TakeError()) }

// Get reads a field of the structure at base. A field that this VM does not have is 0.
func (vm *VM) Get(base Address, f blob.Field) uint64 {
	if !f.Exists() {
		return 0
	}
	return vm.Uint(base+f.Offset, f.Size)
}

// Follow reads a field that holds a pointer.
func (vm *VM) Follow(base Address, f blob.Field) Address { return Address(vm.Get(base, f)) }

// Relative follows the 32-bit self-relative pointer at an address. Zero is null.
func (vm *VM) Relative(at Address) Address {
	if distance := int32(vm.Uint(at, 4)); distance != 0 {
		return at + Address(distance)
	}
	return 0
}

// WideRelative follows a self-relative pointer of one word, less its tag bits.
func (vm *VM) WideRelative(at, tags Address) Address {
	distance := vm.Pointer(at) &^ tags
	if distance == 0 {
		return 0
	}
	if vm.WordSize == 4 {
		return Address(uint32(at + distance))
	}
	return at + distance
}

// Name reads the J9UTF8 that a self-relative pointer leads to.
func (vm *VM) Name(pointer Address) string {
	at := vm.Relative(pointer)
	if at == 0 {
		return ""
	}
	return text.ModifiedUTF8(vm.Bytes(at+vm.utf8Data.Offset, int(uint16(vm.Get(at, vm.utf8Length)))))
}

// Text reads a C string in modified UTF-8. A null pointer gives "".
func (vm *VM) Text(at Address) string { return text.ModifiedUTF8(vm.CString(at, maxText)) }

// SkipAttribute steps over a 32-bit length, that many bytes and their padding.
func (vm *VM) SkipAttribute(at Address) Address { return at + 4 + (Address(vm.Uint(at, 4))+3)&^3 }
