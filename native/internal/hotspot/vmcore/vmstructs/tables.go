package vmstructs

import (
	"fmt"
	"strings"

	"github.com/triage/triage/native/internal/core"
)

const (
	// maxRows is ten times the longest table of any release.
	maxRows = 16 << 10
	maxName = 1 << 10
)

// A typeRow describes one C++ type.
type typeRow struct {
	super  string
	size   Address
	signed bool
}

// A table is one of the four arrays. Each is an exported pointer, and the layout
// of its rows is in exported numbers whose names start with prefix.
type table struct {
	vm      *VM
	library *core.Library
	prefix  string
	err     error
}

func (t *table) exported(name string) Address {
	at := t.library.Export(name)
	if at == 0 {
		t.err = fmt.Errorf("%w: it does not export %s", ErrNoTables, name)
		return 0
	}
	return t.vm.Pointer(at)
}

func (t *table) column(name string) Address { return t.exported(t.prefix + name + "Offset") }

// each visits the rows, which end at one with no name.
func (t *table) each(array, nameColumn string, visit func(row Address, name string)) error {
	row, stride, name := t.exported(array), t.exported(t.prefix+"ArrayStride"), t.column(nameColumn)
	for range maxRows {
		text := t.vm.Pointer(row + name)
		if err := t.vm.TakeError(); t.err == nil && err != nil {
			t.err = fmt.Errorf("the VM's table %s cannot be read: %w", array, err)
		}
		if t.err != nil || text == 0 {
			return t.err
		}
		visit(row, t.vm.Text(text, maxName))
		row += stride
	}
	return fmt.Errorf("the VM's table %s has no end", array)
}

func (vm *VM) readTypes(library *core.Library) error {
	t := table{vm: vm, library: library, prefix: "gHotSpotVMTypeEntry"}
	super, size, unsigned := t.column("SuperclassName"), t.column("Size"), t.column("IsUnsigned")
	return t.each("gHotSpotVMTypes", "TypeName", func(row Address, name string) {
		vm.types[name] = typeRow{
			super: vm.Text(vm.Pointer(row+super), maxName), size: vm.Pointer(row + size),
			signed: vm.Uint(row+unsigned, 4) == 0,
		}
	})
}

func (vm *VM) readFields(library *core.Library) error {
	t := table{vm: vm, library: library, prefix: "gHotSpotVMStructEntry"}
	field, kind, static := t.column("FieldName"), t.column("TypeString"), t.column("IsStatic")
	offset, address := t.column("Offset"), t.column("Address")
	return t.each("gHotSpotVMStructs", "TypeName", func(row Address, holder string) {
		place := offset
		if vm.Uint(row+static, 4) != 0 {
			place = address
		}
		f := vm.fieldOfType(vm.Text(vm.Pointer(row+kind), maxName))
		f.Offset = vm.Pointer(row + place)
		vm.fields[holder+"::"+vm.Text(vm.Pointer(row+field), maxName)] = f
	})
}

// fieldOfType takes the width from the type if that is listed, and narrow. All else is read as a word.
func (vm *VM) fieldOfType(name string) Field {
	name = strings.TrimPrefix(strings.TrimPrefix(name, "const "), "volatile ")
	f := Field{size: Word, Handle: name == "OopHandle"}
	if t := vm.types[name]; t.size > 0 && t.size < Word {
		f.size, f.signed = int(t.size), t.signed
	}
	return f
}

func (vm *VM) readConstants(library *core.Library, kind string, size int) error {
	t := table{vm: vm, library: library, prefix: "gHotSpotVM" + kind + "ConstantEntry"}
	value := t.column("Value")
	return t.each("gHotSpotVM"+kind+"Constants", "Name", func(row Address, name string) {
		vm.constants[name] = signExtend(vm.Uint(row+value, size), size)
	})
}

// readFlags notes where the value of each -XX flag is.
func (vm *VM) readFlags() error {
	flag := "JVMFlag"
	if vm.Has("Flag::flags") {
		flag = "Flag"
	}
	row, count := vm.Follow(0, vm.Field(flag+"::flags")), vm.Int(0, vm.Field(flag+"::numFlags"))
	name, value, stride := vm.Field(flag+"::_name"), vm.Field(flag+"::_addr"), vm.Size(flag)
	for i := 0; i < min(count, maxRows) && !vm.Failed(); i++ {
		vm.flags[vm.Text(vm.Follow(row, name), maxName)] = vm.Follow(row, value)
		row += stride
	}
	if err := vm.TakeError(); err != nil {
		return fmt.Errorf("the VM's flags cannot be read: %w", err)
	}
	return nil
}

func signExtend(value uint64, size int) int {
	unused := 64 - 8*size
	return int(int64(value<<unused) >> unused)
}
