package heap

import (
	"strings"

	"github.com/triage/triage/native/internal/hotspot/vmcore/vmstructs"
)

const (
	// maxClasses bounds the search through all loaded classes.
	maxClasses    = 1 << 20
	maxSuperDepth = 256
	accessStatic  = 0x8
)

// Own, before a field's name, asks for the one that the object's own class declares.
const Own = "this."

// A Class is a loaded Java class, or an array class.
type Class struct {
	Address Address
	// Name has dots, as in "java.lang.Thread" and "[Ljava.lang.Object;".
	Name  string
	super *Class
	// layout is an instance's size or, if negative, the shape of an array.
	layout int
	// fields holds those that the class itself declares. It is nil until needed.
	fields map[string]field
}

type field struct {
	offset Address
	static bool
}

// Extends reports whether the class is the named one, or a subclass of it.
func (c *Class) Extends(name string) bool {
	return c != nil && (c.Name == name || c.super.Extends(name))
}

type classLayout struct {
	name, super, layout, mirror, constants     vmstructs.Field
	fieldArray, fieldCount, fieldStream, known vmstructs.Field
	loaders, nextLoader, classes, nextClass    vmstructs.Field
	mirrored                                   vmstructs.Field
	poolSize                                   Address
}

func newClassLayout(vm *vmstructs.VM) classLayout {
	l := classLayout{
		name: vm.Field("Klass::_name"), super: vm.Field("Klass::_super"), layout: vm.Field("Klass::_layout_helper"),
		mirror: vm.Field("Klass::_java_mirror"), constants: vm.Field("InstanceKlass::_constants"),
		fieldStream: vm.Optional("InstanceKlass::_fieldinfo_stream"), known: vm.Optional("Symbol::_vm_symbols[0]"),
		loaders: vm.Optional("ClassLoaderDataGraph::_head"), nextLoader: vm.Optional("ClassLoaderData::_next"),
		classes: vm.Optional("ClassLoaderData::_klasses"), nextClass: vm.Optional("Klass::_next_link"),
		mirrored: vm.Field("java_lang_Class::_klass_offset"), poolSize: vm.Size("ConstantPool"),
	}
	if !l.fieldStream.Exists() {
		l.fieldArray, l.fieldCount = vm.Field("InstanceKlass::_fields"), vm.Field("InstanceKlass::_java_fields_count")
	}
	return l
}

// ClassAt returns the class whose Klass is at an address, or nil after a failure.
func (h *Heap) ClassAt(at Address) *Class { return h.classAt(at, 0) }

func (h *Heap) classAt(at Address, depth int) *Class {
	if c := h.loaded[at]; c != nil {
		return c
	}
	vm := h.vm
	c := &Class{Address: at, Name: vm.Symbol(vm.Follow(at, h.name)), layout: vm.Int(at, h.layout)}
	c.Name = strings.ReplaceAll(c.Name, "/", ".")
	super := vm.Follow(at, h.super)
	if vm.Failed() || depth > maxSuperDepth || super == 0 && c.Name != "java.lang.Object" {
		h.fail("%v is not a class", at)
		return nil
	}
	if super != 0 {
		if c.super = h.classAt(super, depth+1); c.super == nil {
			return nil
		}
	}
	h.loaded[at] = c
	return c
}

// BootClass finds a class of the JDK by its name with dots, and returns nil if it is not loaded.
func (h *Heap) BootClass(name string) *Class {
	if h.boot == nil {
		h.boot = h.listBootClasses()
	}
	if at := h.boot[strings.ReplaceAll(name, ".", "/")]; at != 0 {
		return h.ClassAt(at)
	}
	return nil
}

func (h *Heap) listBootClasses() map[string]Address {
	vm, classes := h.vm, map[string]Address{}
	// Loaders are listed newest first, so the boot loader is the last.
	var boot Address
	for at, n := vm.Follow(0, h.loaders), 0; at != 0 && n < maxClasses; at, n = vm.Follow(at, h.nextLoader), n+1 {
		boot = at
	}
	for at, n := vm.Follow(boot, h.classes), 0; at != 0 && n < maxClasses; at, n = vm.Follow(at, h.nextClass), n+1 {
		classes[vm.Symbol(vm.Follow(at, h.name))] = at
	}
	return classes
}

// statics returns the object that holds a class's static fields.
func (h *Heap) statics(c *Class) Address { return h.Root(c.Address, h.mirror) }

// field looks in the superclass first: an application's subclass of Thread can have a "name" of its own.
// A name that starts with [Own] passes over the superclasses.
func (h *Heap) field(c *Class, name string) (field, bool) {
	if c == nil || c.layout < 0 {
		return field{}, false
	}
	name, own := strings.CutPrefix(name, Own)
	if f, found := h.field(c.super, name); found && !f.static && !own {
		return f, true
	}
	if c.fields == nil {
		c.fields = map[string]field{}
		if h.fieldStream.Exists() {
			h.readFieldStream(c)
		} else {
			h.readFieldArray(c)
		}
	}
	f, found := c.fields[name]
	return f, found
}

func (h *Heap) poolSymbol(c *Class, index int) string {
	return h.vm.Symbol(h.vm.Pointer(h.vm.Follow(c.Address, h.constants) + h.poolSize + Address(index)*vmstructs.Word))
}

// The VM's arrays of bytes and shorts begin with their length, an int.
const smallArrayData = 4

// readFieldArray reads six shorts a field: access, name, signature, value, and the offset times 4.
func (h *Heap) readFieldArray(c *Class) {
	vm := h.vm
	at := vm.Follow(c.Address, h.fieldArray) + smallArrayData
	for n := uint16(vm.Int(c.Address, h.fieldCount)); n > 0 && !vm.Failed(); n-- {
		name := h.poolSymbol(c, int(vm.Uint(at+2, 2)))
		c.fields[name] = field{offset: Address(vm.Uint(at+8, 4) >> 2), static: vm.Uint(at, 2)&accessStatic != 0}
		at += 12
	}
}

// readFieldStream reads the counts of declared and of injected fields, and then five or more numbers for each.
func (h *Heap) readFieldStream(c *Class) {
	const initialized, injected, generic, contended = 1 << 0, 1 << 1, 1 << 2, 1 << 4
	vm := h.vm
	s := vm.Stream(vm.Follow(c.Address, h.fieldStream) + smallArrayData)
	for n := uint16(s.Uint() + s.Uint()); n > 0 && !vm.Failed(); n-- {
		index, _, offset, access, flags := s.Uint(), s.Uint(), s.Uint(), s.Uint(), s.Uint()
		for _, extra := range [...]int{initialized, generic, contended} {
			if flags&extra != 0 {
				s.Uint()
			}
		}
		f := field{offset: Address(offset), static: access&accessStatic != 0}
		if flags&injected == 0 {
			c.fields[h.poolSymbol(c, index)] = f
		} else if h.known.Exists() {
			c.fields[vm.Symbol(vm.Pointer(h.known.Offset+Address(index)*vmstructs.Word))] = f
		}
	}
}
