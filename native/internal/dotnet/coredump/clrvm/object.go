package clrvm

import (
	"strings"

	"github.com/triage/triage/native/internal/dotnet/clr"
)

// maxInheritance ends a cycle of base classes in a damaged dump.
const maxInheritance = 64

type fieldKey struct {
	class Address
	name  string
}

// classOf drops the bits by which the collector marks an object.
func (vm *VM) classOf(object Address) Address { return vm.follow(object, 0) &^ 7 }

// elementSize returns the size of an array's elements or a string's characters, and 0 for another object.
func (vm *VM) elementSize(object Address) uint32 {
	const hasElements, sizeMask = 1 << 31, 0xffff
	if flags := uint32(vm.follow(vm.classOf(object), 0)); flags&hasElements != 0 {
		return flags & sizeMask
	}
	return 0
}

// declaration returns the DLL that declares a type, and the type's row there. The DLL is nil if it cannot be read.
func (vm *VM) declaration(class Address) (*image, int) {
	vm.memory.ClearError()
	module, row := vm.moduleOf(class), vm.u32(class+vm.typeFlags2)>>vm.typeRowShift
	if vm.memory.TakeError() != nil {
		return nil, 0
	}
	if dll := vm.imageOf(module); dll.err == nil {
		return dll, int(row)
	}
	return nil, 0
}

// typeNameOf returns the model's name for an object's type, or "".
func (vm *VM) typeNameOf(object Address) string {
	dll, row := vm.declaration(vm.classOf(object))
	if dll == nil || row == 0 {
		return ""
	}
	return clr.TypeName(strings.ToValidUTF8(dll.TypeName(row), "\uFFFD"))
}

// field returns the address of an object's field, or 0.
func (vm *VM) field(object Address, name string) Address {
	key := fieldKey{vm.classOf(object), name}
	offset, known := vm.fields[key]
	if !known {
		class := key.class
		for i := 0; i < maxInheritance && class != 0 && offset == 0; i++ {
			offset, class = vm.ownField(class, name), vm.pointer(class+vm.typeParent)
		}
		vm.fields[key] = offset
	}
	if offset == 0 {
		return 0
	}
	return object + offset
}

// ownField searches a class's descriptors, each of which has the class, the field's row, and its offset past the object's first word.
func (vm *VM) ownField(class Address, name string) Address {
	const descriptorSize, rowMask, offsetMask = 16, 1<<24 - 1, 1<<27 - 1
	dll, typeRow := vm.declaration(class)
	if dll == nil {
		return 0
	}
	row, declared := dll.FieldRow(typeRow, name)
	class = vm.canonical(class)
	list := vm.follow(vm.pointer(class+vm.typeClass), vm.classFields)
	for at := list; at < list+Address(declared)*descriptorSize && vm.pointer(at) == class; at += descriptorSize {
		if int(vm.u32(at+8)&rowMask) == row {
			return wordSize + Address(vm.u32(at+12)&offsetMask)
		}
	}
	return 0
}

// reference returns the object that a field refers to, or 0.
func (vm *VM) reference(object Address, name string) Address {
	return vm.follow(vm.field(object, name), 0)
}

// text returns a string, cut to the length of a message, or "" if it is not all there.
func (vm *VM) text(object Address) string {
	if vm.elementSize(object) != 2 {
		return ""
	}
	length := int(min(vm.u32(object+vm.stringLength), clr.MaxMessage))
	data := vm.memory.Bytes(object+vm.stringText, 2*length)
	if len(data) < 2*length {
		return ""
	}
	return clr.Clip(vm.memory.DecodeUTF16(data))
}

// elements returns the first references in an array.
func (vm *VM) elements(array Address, most uint32) []Address {
	if vm.elementSize(array) != wordSize {
		return nil
	}
	elements := make([]Address, min(vm.u32(array+vm.arrayLength), most))
	for i := range elements {
		elements[i] = vm.pointer(array + vm.arrayData + Address(i)*wordSize)
	}
	return elements
}
