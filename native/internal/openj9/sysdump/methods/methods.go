// Package methods turns OpenJ9's J9Method addresses into frames, with names
// from the ROM class, lines from the line table and FINALLY from the exception table.
package methods

import (
	"fmt"
	"strings"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/core"
	"github.com/triage/triage/native/internal/jvm"
	"github.com/triage/triage/native/internal/jvm/bytecode"
	"github.com/triage/triage/native/internal/openj9/sysdump/blob"
	"github.com/triage/triage/native/internal/openj9/sysdump/j9vm"
)

// A Method is what a stack walk needs to know of a J9Method.
type Method struct {
	// Code is the address of the bytecodes.
	Code, CodeSize j9vm.Address
	// ArgSlots counts the arguments, and LocalSlots those and every other local.
	ArgSlots, LocalSlots j9vm.Address

	frame     native.Frame
	modifiers uint64
	detailed  bool
	lines     native.LineTable
	finally   bytecode.Ranges
}

// Name returns the method's qualified name.
func (m *Method) Name() string { return m.frame.Function }

// A Table reads methods, each once.
type Table struct {
	vm      *j9vm.VM
	methods map[j9vm.Address]*Method
	classes map[j9vm.Address]*class

	bytecodes, constantPool, poolClass          blob.Field
	ramMethods, romSize, methodCount            blob.Field
	optionalFlags, optionalInfo                 blob.Field
	modifiers, sizeLow, sizeHigh, args, temps   blob.Field
	methodSize, headerSize, nameAt, signatureAt j9vm.Address
	poolTags                                    j9vm.Address
	isNative, isSynchronized, isHidden, hasFile uint64
	isObjectConstructor, isEmpty                uint64
	details                                     detailLayout
}

type class struct {
	name, file string
	// ROM methods lie within rom, and J9Methods within ram.
	rom, ram span
}

type span struct{ start, size j9vm.Address }

func (s span) holds(at j9vm.Address) bool { return at-s.start < s.size }

// NewTable returns an empty table of the VM's methods.
func NewTable(vm *j9vm.VM) (*Table, error) {
	l := vm.Blob.Layout()
	ram, rom, romClass := l.Struct("J9Method"), l.Struct("J9ROMMethod"), l.Struct("J9ROMClass")
	names, namesAt := l.Struct("J9ROMNameAndSignature"), rom.Field("nameAndSignature").Offset
	t := &Table{
		vm: vm, methods: map[j9vm.Address]*Method{}, classes: map[j9vm.Address]*class{},

		bytecodes:     ram.Field("bytecodes"),
		constantPool:  ram.Field("constantPool"),
		methodSize:    ram.Size(),
		poolTags:      j9vm.Address(l.Constant("J9_STARTPC_STATUS")),
		poolClass:     l.Struct("J9ConstantPool").Field("ramClass"),
		ramMethods:    l.Struct("J9Class").Field("ramMethods"),
		romSize:       romClass.Field("romSize"),
		methodCount:   romClass.Field("romMethodCount"),
		optionalFlags: romClass.Field("optionalFlags"),
		optionalInfo:  romClass.Field("optionalInfo"),
		hasFile:       l.Constant("J9_ROMCLASS_OPTINFO_SOURCE_FILE_NAME"),

		headerSize:  rom.Size(),
		nameAt:      namesAt + names.Field("name").Offset,
		signatureAt: namesAt + names.Field("signature").Offset,
		modifiers:   rom.Field("modifiers"),
		sizeLow:     rom.Field("bytecodeSizeLow"),
		sizeHigh:    rom.Field("bytecodeSizeHigh"),
		args:        rom.Field("argCount"),
		temps:       rom.Field("tempCount"),

		isNative:            l.Constant("J9AccNative"),
		isSynchronized:      l.Constant("J9AccSynchronized"),
		isObjectConstructor: l.Constant("J9AccMethodObjectConstructor"),
		isEmpty:             l.Constant("J9AccEmptyMethod"),
		isHidden:            l.Optional("J9AccMethodFrameIteratorSkip"),
		details:             newDetailLayout(l),
	}
	return t, l.Err()
}

// Method returns the method at an address, or says why there is none.
func (t *Table) Method(at j9vm.Address) (*Method, error) {
	if m := t.methods[at]; m != nil {
		return m, nil
	}
	m, err := t.read(at)
	switch {
	case core.IsMissing(err):
		return nil, fmt.Errorf("the method at %v cannot be read: %w", at, err)
	case err != nil:
		return nil, fmt.Errorf("%v is not a method", at)
	}
	t.methods[at] = m
	return m, nil
}

func (t *Table) read(at j9vm.Address) (*Method, error) {
	vm := t.vm
	code := vm.Follow(at, t.bytecodes)
	c, err := t.class(vm.Follow(vm.Follow(at, t.constantPool)&^t.poolTags, t.poolClass))
	if err != nil {
		return nil, err
	}
	// A method with a breakpoint runs a copy of its code, outside the ROM class.
	if !c.rom.holds(code) && (!c.ram.holds(at) || (at-c.ram.start)%t.methodSize != 0) {
		return nil, j9vm.ErrWrongKind
	}
	rom := code - t.headerSize
	name, descriptor := vm.Name(rom+t.nameAt), vm.Name(rom+t.signatureAt)
	m := &Method{
		Code:      code,
		CodeSize:  j9vm.Address(uint8(vm.Get(rom, t.sizeHigh)))<<16 | j9vm.Address(uint16(vm.Get(rom, t.sizeLow))),
		ArgSlots:  vm.Follow(rom, t.args),
		modifiers: vm.Get(rom, t.modifiers),
	}
	m.LocalSlots = m.ArgSlots + vm.Follow(rom, t.temps)
	if err := vm.TakeError(); err != nil {
		return nil, err
	}
	if name == "" || !strings.HasPrefix(descriptor, "(") {
		return nil, j9vm.ErrWrongKind
	}
	// These keep the locked or the new object in a slot of its own.
	if m.modifiers&t.isSynchronized != 0 || m.modifiers&(t.isObjectConstructor|t.isEmpty) == t.isObjectConstructor {
		m.LocalSlots++
	}

	m.frame = jvm.Frame(c.name, name)
	m.frame.Descriptor = descriptor
	m.frame.Hidden = m.frame.Hidden || m.modifiers&t.isHidden != 0
	if m.modifiers&t.isNative != 0 {
		m.frame.Type = native.FrameTransitionToUnmanaged
	} else {
		m.frame.File = c.file
	}
	return m, nil
}

func (t *Table) class(at j9vm.Address) (*class, error) {
	vm := t.vm
	if err := vm.TakeError(); err != nil {
		return nil, err
	}
	if c := t.classes[at]; c != nil {
		return c, nil
	}
	rom, name, err := vm.Class(at)
	if err != nil {
		return nil, err
	}
	c := &class{
		name: name,
		rom:  span{rom, vm.Follow(rom, t.romSize)},
		ram:  span{vm.Follow(at, t.ramMethods), vm.Follow(rom, t.methodCount) * t.methodSize},
	}
	if err := vm.TakeError(); err != nil {
		return nil, err
	}
	// The file's name has the lowest flag, and so is the first of the optional items.
	if vm.Get(rom, t.optionalFlags)&t.hasFile != 0 {
		c.file = vm.Name(vm.Relative(rom + t.optionalInfo.Offset))
	}
	if !vm.Report("the source file's name of " + name) {
		c.file = ""
	}
	t.classes[at] = c
	return c, nil
}

// NoPC is the offset of a frame whose place in its method is not known.
const NoPC = -1

// Frame returns the frame of a method that stands at a bytecode offset.
func (t *Table) Frame(m *Method, pc int) native.Frame {
	f := m.frame
	if pc < 0 || m.modifiers&t.isNative != 0 {
		return f
	}
	if !m.detailed {
		m.detailed = true
		t.details.read(t.vm, m)
	}
	f.PC, f.HasPC = pc, true
	f.Line, _ = m.lines.Line(pc)
	if m.finally.Contains(pc) {
		f.Type = native.FrameFinally
	}
	return f
}
