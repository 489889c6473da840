// Package code reads a HotSpot VM's methods, and the machine code that it made for them.
//
// method.go makes frames of methods, details.go reads their lines and finally
// blocks, cache.go finds the blob at a pc, and scopes.go the methods in a compiled one.
package code

import (
	"fmt"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/hotspot/vmcore/vmstructs"
	"github.com/triage/triage/native/internal/jvm"
	"github.com/triage/triage/native/internal/jvm/bytecode"
)

// An Address is a place in the dumped process.
type Address = vmstructs.Address

const (
	word         = vmstructs.Word
	accessNative = 0x100
)

// A Method is a Java method.
type Method struct {
	// Code is where its Size bytes of bytecode are.
	Code   Address
	Size   int
	Native bool

	frame   native.Frame
	lines   []lineEntry
	finally bytecode.Ranges
}

// Name returns the method's qualified name.
func (m *Method) Name() string { return m.frame.Function }

// Frame returns the method's frame at a bytecode offset. A negative one stands for none.
func (m *Method) Frame(pc int) native.Frame {
	f := m.frame
	if m.Native || pc < 0 {
		return f
	}
	f.PC, f.HasPC, f.Line = pc, true, lineAt(m.lines, pc)
	if m.finally.Contains(pc) {
		f.Type = native.FrameFinally
	}
	return f
}

// Methods reads the methods of one VM, each once.
type Methods struct {
	detailLayout
	vm    *vmstructs.VM
	known map[Address]*Method

	body, access, compiled          vmstructs.Field
	pool, name, signature, codeSize vmstructs.Field
	holder, className, classPool    vmstructs.Field
	classMethods                    vmstructs.Field
	// The source file's index is in one of these two.
	poolSource, classSource vmstructs.Field
	bodySize, poolSize      Address
}

// NewMethods returns the reader of a VM's methods.
func NewMethods(vm *vmstructs.VM) *Methods {
	return &Methods{
		detailLayout: newDetailLayout(vm), vm: vm, known: map[Address]*Method{},
		body: vm.Field("Method::_constMethod"), access: vm.Field("Method::_access_flags"), compiled: vm.Field("Method::_code"),
		pool: vm.Field("ConstMethod::_constants"), codeSize: vm.Field("ConstMethod::_code_size"),
		name: vm.Field("ConstMethod::_name_index"), signature: vm.Field("ConstMethod::_signature_index"),
		holder: vm.Field("ConstantPool::_pool_holder"), className: vm.Field("Klass::_name"),
		classPool: vm.Field("InstanceKlass::_constants"), classMethods: vm.Field("InstanceKlass::_methods"),
		poolSource:  vm.Optional("ConstantPool::_source_file_name_index"),
		classSource: vm.Optional("InstanceKlass::_source_file_name_index"),
		bodySize:    vm.Size("ConstMethod"), poolSize: vm.Size("ConstantPool"),
	}
}

// At returns the method at an address, which may be a wild one.
func (t *Methods) At(at Address) (*Method, error) {
	if m := t.known[at]; m != nil {
		return m, nil
	}
	vm := t.vm
	body := vm.Follow(at, t.body)
	pool := vm.Follow(body, t.pool)
	class := vm.Follow(pool, t.holder)
	// A class that was redefined has a newer pool than its old methods, but both pools name it.
	if vm.Follow(vm.Follow(class, t.classPool), t.holder) != class && !vm.Failed() {
		return nil, fmt.Errorf("%v is not a method", at)
	}
	m := &Method{Code: body + t.bodySize, Size: int(uint16(vm.Int(body, t.codeSize))), Native: vm.Int(at, t.access)&accessNative != 0}
	m.frame = jvm.Frame(vm.Symbol(vm.Follow(class, t.className)), t.symbol(pool, vm.Int(body, t.name)))
	m.frame.Descriptor = t.symbol(pool, vm.Int(body, t.signature))
	if m.Native {
		m.frame.Type = native.FrameTransitionToUnmanaged
	} else if source := vm.Int(pool, t.poolSource) | vm.Int(class, t.classSource); source != 0 {
		m.frame.File = t.symbol(pool, source)
	}
	if err := vm.TakeError(); err != nil {
		return nil, fmt.Errorf("%v is not a method that can be read: %w", at, err)
	}
	t.readDetails(m, body, class)
	t.known[at] = m
	return m, nil
}

func (t *Methods) symbol(pool Address, index int) string {
	return t.vm.Symbol(t.vm.Pointer(pool + t.poolSize + Address(index)*word))
}

// CompiledCode returns the address of the nmethod of a class's method, or 0.
func (t *Methods) CompiledCode(class Address, name string) Address {
	vm := t.vm
	// The array's length is an int, and its elements are aligned.
	array := vm.Follow(class, t.classMethods)
	for i := range Address(vm.Uint(array, 2)) {
		method := vm.Pointer(array + word + i*word)
		if body := vm.Follow(method, t.body); t.symbol(vm.Follow(body, t.pool), vm.Int(body, t.name)) == name {
			return vm.Follow(method, t.compiled)
		}
	}
	return 0
}
