package clrvm

import "iter"

// maxSiblings bounds the exceptions that are read from one aggregate.
const maxSiblings = 64

// An Exception is an exception object. What the dump lacks of it is left empty.
type Exception struct {
	Type, Message string
	HResult       uint32
	// Inner is its cause, or 0, and Siblings an aggregate's further ones.
	Inner    Address
	Siblings []Address
}

// ReadException reads the exception at an address.
func (vm *VM) ReadException(object Address) Exception {
	defer vm.memory.ClearError()
	e := Exception{
		Type: vm.typeNameOf(object), Message: vm.text(vm.pointer(object + vm.exceptionMessage)),
		HResult: vm.u32(object + vm.exceptionHResult), Inner: vm.pointer(object + vm.exceptionInner),
	}
	if all := vm.elements(vm.reference(object, "_innerExceptions"), maxSiblings); len(all) > 1 {
		e.Siblings = all[1:]
	}
	return e
}

// Trace yields the places that an exception has passed through, from where it was
// first thrown. Each address lies within its instruction, and may be 0.
func (vm *VM) Trace(object Address) iter.Seq2[Address, *Method] {
	// The bytes hold a count and a thread, and then entries of an address, a stack pointer, a method and flags.
	const headSize, entrySize, entryMethod = 16, 32, 16
	return func(yield func(Address, *Method) bool) {
		defer vm.memory.ClearError()
		array := vm.pointer(object + vm.exceptionTrace)
		// The bytes come first in an array of objects, if the trace keeps dynamic methods alive.
		if first := vm.elements(array, 1); len(first) > 0 {
			array = first[0]
		}
		if vm.elementSize(array) != 1 {
			return
		}
		count := min(vm.u32(array+vm.arrayData), vm.u32(array+vm.arrayLength)/entrySize)
		for i := range Address(count) {
			entry := array + vm.arrayData + headSize + i*entrySize
			method := vm.pointer(entry + entryMethod)
			if method == 0 || !yield(vm.pointer(entry), vm.methodAt(method)) {
				return
			}
		}
	}
}
