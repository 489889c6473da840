package j9vm

import (
	"errors"

	"github.com/triage/triage/native/internal/openj9/sysdump/blob"
)

// classMark opens every J9Class. It is a literal in the VM's source, so the blob does not have it.
const classMark = 0x99669966

// ErrWrongKind is the error for memory that can be read, but is not what a pointer to it promised.
var ErrWrongKind = errors.New("a pointer leads to something else than it should")

type classLayout struct{ mark, rom, name blob.Field }

func newClassLayout(l *blob.Layout) classLayout {
	ram := l.Struct("J9Class")
	return classLayout{mark: ram.Field("eyecatcher"), rom: ram.Field("romClass"), name: l.Struct("J9ROMClass").Field("className")}
}

// Class returns the ROM class and the name, with slashes, of the J9Class at an address.
func (vm *VM) Class(at Address) (rom Address, name string, err error) {
	if vm.Get(at, vm.class.mark) == classMark {
		rom = vm.Follow(at, vm.class.rom)
		name = vm.Name(rom + vm.class.name.Offset)
	}
	if err := vm.TakeError(); err != nil {
		return 0, "", err
	}
	if name == "" {
		return 0, "", ErrWrongKind
	}
	return rom, name, nil
}

// IntConstants returns the names of a ROM class's constant int fields, by
// value. Of two names for one value, the first stands.
func (vm *VM) IntConstants(rom Address) (map[int32]string, error) {
	l := vm.Blob.Layout()
	class, field := l.Struct("J9ROMClass"), l.Struct("J9ROMFieldShape")
	names := l.Struct("J9ROMNameAndSignature")
	nameAt := field.Field("nameAndSignature").Offset + names.Field("name").Offset
	modifiers, size := field.Field("modifiers"), field.Size()
	isConstant, isWide := l.Constant("J9FieldFlagConstant"), l.Constant("J9FieldSizeDouble")
	hasGeneric := l.Constant("J9FieldFlagHasGenericSignature")
	attributes := [...]uint64{l.Constant("J9FieldFlagHasFieldAnnotations"), l.Optional("J9FieldFlagHasTypeAnnotations")}

	constants := map[int32]string{}
	at := vm.Relative(rom + class.Field("romFields").Offset)
	for range uint16(vm.Get(rom, class.Field("romFieldCount"))) {
		flags, next := vm.Get(at, modifiers), at+size
		switch flags & (isConstant | isWide) {
		case isConstant:
			if value := int32(vm.Uint(next, 4)); constants[value] == "" {
				constants[value] = vm.Name(at + nameAt)
			}
			next += 4
		case isConstant | isWide:
			next += 8
		}
		if flags&hasGeneric != 0 {
			next += 4
		}
		for _, bit := range attributes {
			if flags&bit != 0 {
				next = vm.SkipAttribute(next)
			}
		}
		at = next
	}
	return constants, vm.Check(l)
}
