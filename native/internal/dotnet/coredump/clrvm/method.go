package clrvm

import (
	"math/bits"
	"strings"

	"github.com/triage/triage/native/internal/dotnet/assembly"
)

const (
	// A method's row is split between its own descriptor and the chunk that the descriptor is in.
	rowPartBits = 12
	rowPartMask = 1<<rowPartBits - 1
	methodTable = 0x06 << 24
	// dynamicMethod is the kind, in the low bits of a descriptor's flags, of a DynamicMethod or an IL stub.
	dynamicMethod, methodKindMask = 7, 7
	maxDynamicName                = 1024
)

// A Method is a managed method. One that the dump does not name has no Name.
type Method struct {
	// Name is as the runtime writes it, without parameters: "Space.Outer+Inner.Method".
	Name string
	// Module is the DLL's file name, and MVID its id. A dynamic method has neither, nor a Token.
	Module, MVID string
	Token        uint32
	// Body is nil if the dump lacks the IL.
	Body *assembly.Body
	// CalledFromC says that C code may call the method, or that the dump cannot rule it out.
	CalledFromC bool
}

// MethodOf returns the method that code belongs to.
func (vm *VM) MethodOf(code *Code) *Method { return vm.methodAt(code.method) }

func (vm *VM) methodAt(descriptor Address) *Method {
	m := vm.methods[descriptor]
	if m == nil {
		vm.memory.ClearError()
		m = vm.readMethod(descriptor)
		vm.methods[descriptor] = m
	}
	return m
}

func (vm *VM) readMethod(descriptor Address) *Method {
	if vm.u16(descriptor+vm.methodFlags)&methodKindMask == dynamicMethod {
		return vm.readDynamicMethod(descriptor)
	}
	chunk := descriptor - vm.chunkSize - wordSize*Address(vm.u8(descriptor+vm.methodChunkIndex))
	token := methodTable | vm.u16(chunk+vm.chunkToken)&rowPartMask<<rowPartBits | vm.u16(descriptor+vm.methodToken)&rowPartMask
	module := vm.moduleOf(vm.pointer(chunk + vm.chunkType))
	if err := vm.memory.TakeError(); err != nil {
		vm.memory.Problem("a method has no name: %v", err)
		return &Method{CalledFromC: true}
	}
	dll := vm.imageOf(module)
	if dll.err != nil || dll.Row(token) == 0 {
		return &Method{Module: dll.name, CalledFromC: true}
	}
	row := dll.Row(token)
	m := &Method{
		Name: strings.ToValidUTF8(dll.Name(row), "\uFFFD"), Module: dll.name, MVID: dll.mvid, Token: token,
		CalledFromC: dll.HasAttribute(row, "UnmanagedCallersOnlyAttribute"),
	}
	if body, err := dll.Body(row); err == nil {
		m.Body = body
	}
	return m
}

func (vm *VM) readDynamicMethod(descriptor Address) *Method {
	name := strings.ToValidUTF8(string(vm.memory.CString(vm.pointer(descriptor+vm.methodDynamicName), maxDynamicName)), "\uFFFD")
	switch {
	case vm.memory.TakeError() != nil || name == "":
		return &Method{CalledFromC: true}
	case strings.HasPrefix(name, "IL_STUB_"):
		return &Method{Name: "ILStubClass." + name, CalledFromC: name == "IL_STUB_ReversePInvoke"}
	}
	return &Method{Name: "DynamicClass." + name}
}

// canonical returns the instantiation whose code and fields a generic type shares, or the type itself.
func (vm *VM) canonical(class Address) Address {
	const tagMask = 3
	if shared := vm.pointer(class + vm.typeClass); shared&tagMask != 0 {
		return shared &^ tagMask
	}
	return class
}

// moduleOf returns the module that declares a type.
func (vm *VM) moduleOf(class Address) Address {
	if !vm.moduleSlot {
		return vm.pointer(class + vm.typeModule)
	}
	// The field names the module that loaded the type, which for List<Parcel> is Parcel's. The type's own
	// is then in an optional slot: two of those are in the type, and the rest after its table of virtual methods.
	const hasModuleSlot, firstSlot, fixedSlots, virtualsInChunk = 0x10, 48, 2, 8
	class = vm.canonical(class)
	flags := vm.u16(class + vm.typeFlags2)
	if flags&hasModuleSlot == 0 {
		return vm.pointer(class + vm.typeModule)
	}
	slot := uint32(bits.OnesCount32(flags % hasModuleSlot))
	if slot >= fixedSlots {
		slot += (vm.u16(class+vm.typeVirtuals) + virtualsInChunk - 1) / virtualsInChunk
	}
	return vm.pointer(class + firstSlot + Address(slot)*wordSize)
}
