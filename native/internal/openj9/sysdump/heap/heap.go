// Package heap reads single Java objects in an OpenJ9 dump. It never scans the
// heap, and it computes no layouts: the VM keeps the offsets of the fields that
// it uses itself, and those are enough.
package heap

import (
	"fmt"
	"strings"

	"github.com/triage/triage/native/internal/core"
	"github.com/triage/triage/native/internal/openj9/sysdump/blob"
	"github.com/triage/triage/native/internal/openj9/sysdump/j9vm"
)

// maxStringBytes is how much of a Java string is read.
const maxStringBytes = 64 << 10

// A Heap reads objects. As with [core.Memory], a failed read gives zeros and
// shows at the VM's next check.
type Heap struct {
	vm      *j9vm.VM
	classes map[j9vm.Address]*Class
	// referenceSize is also the size of an object's header and of its lock word.
	referenceSize int
	shift         uint64
	classFlags    j9vm.Address
	forwarded     j9vm.Address
	arrayHeader   j9vm.Address

	knownFields, knownFieldSize j9vm.Address
	value, coder, count         Field
	classOfMirror               Field
	compactStrings              bool

	depth, superclasses, lockOffset, arrayClass, arity, leaf blob.Field
	depthMask                                                uint64
}

// New returns a reader of the VM's objects. Thread is any J9VMThread: they know how references are stored.
func New(vm *j9vm.VM, thread j9vm.Address) (*Heap, error) {
	l := vm.Blob.Layout()
	javaVM, class, array := l.Struct("J9JavaVM"), l.Struct("J9Class"), l.Struct("J9ArrayClass")
	h := &Heap{
		vm: vm, classes: map[j9vm.Address]*Class{}, referenceSize: vm.WordSize,
		classFlags:     j9vm.Address(l.Constant("J9_REQUIRED_CLASS_ALIGNMENT") - 1),
		forwarded:      j9vm.Address(l.Optional("OMR_FORWARDED_TAG")),
		knownFields:    vm.JavaVM + javaVM.Field("jclConstantPool").Offset,
		knownFieldSize: l.Struct("J9RAMConstantPoolItem").Size(),
		depth:          class.Field("classDepthAndFlags"), depthMask: l.Constant("J9AccClassDepthMask"),
		superclasses: class.Field("superclasses"), lockOffset: class.Field("lockOffset"), arrayClass: class.Field("arrayClass"),
		arity: array.Field("arity"), leaf: array.Field("leafComponentType"),
	}
	// A VM that can do both has the build flag either way, so the thread's word comes first.
	compressed := l.Optional("J9VM_GC_COMPRESSED_POINTERS")|l.Optional("gc_compressedPointers") != 0
	if f := l.Struct("J9VMThread").Optional("compressObjectReferences"); f.Exists() {
		compressed = vm.Get(thread, f) != 0
	}
	if compressed {
		h.referenceSize, h.shift = 4, vm.Get(vm.JavaVM, javaVM.Optional("compressedPointersShift"))
	}
	h.arrayHeader = max(vm.Follow(vm.JavaVM, javaVM.Optional("contiguousIndexableHeaderSize")), j9vm.Address(2*h.referenceSize))
	h.value, h.coder, h.classOfMirror = h.Field("JAVALANGSTRING_VALUE"), h.Field("JAVALANGSTRING_CODER"), h.Field("JAVALANGCLASS_VMREF")
	if h.coder == 0 {
		h.count, h.compactStrings = h.Field("JAVALANGSTRING_COUNT"), vm.Get(vm.JavaVM, javaVM.Optional("strCompEnabled")) != 0
	}
	return h, vm.Check(l)
}

// A Field is the offset of a Java field from its object's start. It is 0 for a
// field that this VM does not have, which reads as zero or null.
type Field j9vm.Address

// Field returns a field that the VM knows, by a name such as JAVALANGTHREAD_NAME.
func (h *Heap) Field(name string) Field {
	name = "J9VMCONSTANTPOOL_" + name
	if !h.vm.Blob.Defines(name) {
		return 0
	}
	offset := h.vm.Pointer(h.knownFields + j9vm.Address(h.vm.Blob.Optional(name))*h.knownFieldSize)
	if int32(offset) < 0 {
		// The class has not been loaded.
		return 0
	}
	return Field(offset) + Field(h.referenceSize)
}

// Uint reads a field of size bytes. All fields of null are 0.
func (h *Heap) Uint(object j9vm.Address, f Field, size int) uint64 {
	if object == 0 || f == 0 {
		return 0
	}
	return h.vm.Uint(h.Current(object)+j9vm.Address(f), size)
}

// Reference reads a field that holds an object.
func (h *Heap) Reference(object j9vm.Address, f Field) j9vm.Address {
	return h.Current(j9vm.Address(h.Uint(object, f, h.referenceSize) << h.shift))
}

// Current returns where an object is now. In a dump from the middle of a
// collection, its old place may hold a pointer to a copy.
func (h *Heap) Current(object j9vm.Address) j9vm.Address {
	if object == 0 {
		return 0
	}
	header := j9vm.Address(h.vm.Uint(object, h.referenceSize))
	// With this tag as well, the object could not be copied and has stayed.
	const stayed = 1
	if header&h.forwarded == 0 || header&stayed != 0 {
		return object
	}
	if h.referenceSize < h.vm.WordSize {
		header |= j9vm.Address(h.vm.Uint(object+4, 4)) << 32
	}
	return header &^ (2*h.forwarded - 1)
}

// String reads a java.lang.String. Null gives "".
func (h *Heap) String(object j9vm.Address) string {
	array := h.Reference(object, h.value)
	if array == 0 {
		return ""
	}
	size := h.vm.Uint(array+j9vm.Address(h.referenceSize), 4)
	wide := h.coder == 0 || h.Uint(object, h.coder, 1) != 0
	// In Java 8 the array is of char, and may be a builder's, with room to spare.
	if h.coder == 0 {
		size *= 2
	}
	if h.count != 0 {
		// With -XX:+CompactStrings, the count's sign marks a string that takes two bytes a character.
		// An array that is too short for two shows that option, should the blob not describe it.
		const sign = 1 << 31
		count := h.Uint(object, h.count, 4)
		used := count &^ sign
		if wide = count&sign != 0 || !h.compactStrings && 2*used <= size; wide {
			used *= 2
		}
		size = min(size, used)
	}
	data := h.vm.Bytes(array+h.arrayHeader, int(min(size, maxStringBytes)))
	if wide {
		return h.vm.DecodeUTF16(data)
	}
	return core.DecodeLatin1(data)
}

// A Class is what locks and threads need to know of an object's class.
type Class struct {
	// Name is as Class.getName gives it, and Base is that of the ancestor just below Object.
	Name, Base string
	ROM        j9vm.Address
	// lockOffset is negative if the class's objects have no lock word.
	lockOffset int32
}

// ClassOf returns an object's class.
func (h *Heap) ClassOf(object j9vm.Address) (*Class, error) {
	c, err := h.class(j9vm.Address(h.vm.Uint(h.Current(object), h.referenceSize)) &^ h.classFlags)
	if err != nil && !core.IsMissing(err) {
		err = fmt.Errorf("%v is not an object", object)
	}
	return c, err
}

// Mirrored returns the J9Class that a java.lang.Class stands for.
func (h *Heap) Mirrored(mirror j9vm.Address) j9vm.Address {
	return j9vm.Address(h.Uint(mirror, h.classOfMirror, 8))
}

// Describe names an object as a javacore does, where a class's mirror goes by the class's name.
func (h *Heap) Describe(object j9vm.Address) (string, error) {
	c, err := h.ClassOf(object)
	if err == nil && c.Name == "java.lang.Class" && h.classOfMirror != 0 {
		c, err = h.class(h.Mirrored(object))
	}
	if err != nil {
		return "", err
	}
	return c.Name + "@" + object.String(), nil
}

// LockWord returns an object's lock word, if its class gives it one.
func (h *Heap) LockWord(object j9vm.Address, c *Class) (j9vm.Address, bool) {
	if c.lockOffset < 0 {
		return 0, false
	}
	return h.LockWordAt(object + j9vm.Address(c.lockOffset)), true
}

// LockWordAt reads a lock word that lies outside its object.
func (h *Heap) LockWordAt(at j9vm.Address) j9vm.Address {
	return j9vm.Address(h.vm.Uint(at, h.referenceSize))
}

func (h *Heap) class(at j9vm.Address) (*Class, error) {
	vm := h.vm
	if err := vm.TakeError(); err != nil {
		return nil, err
	}
	if c := h.classes[at]; c != nil {
		return c, nil
	}
	rom, name, err := vm.Class(at)
	base := name
	switch {
	case err != nil:
	case name[0] == '[':
		name, err = h.arrayName(at)
	case vm.Get(at, h.depth)&h.depthMask > 1:
		_, base, err = vm.Class(vm.Pointer(vm.Follow(at, h.superclasses) + vm.Slot))
	}
	if err != nil {
		return nil, err
	}
	c := &Class{
		Name: strings.ReplaceAll(name, "/", "."), Base: strings.ReplaceAll(base, "/", "."),
		ROM: rom, lockOffset: int32(vm.Get(at, h.lockOffset)),
	}
	if err := vm.TakeError(); err != nil {
		return nil, err
	}
	h.classes[at] = c
	return c, nil
}

// arrayName spells out an array class: all arrays of objects share the ROM name "[L".
func (h *Heap) arrayName(at j9vm.Address) (string, error) {
	vm := h.vm
	brackets, leaf := strings.Repeat("[", int(uint8(vm.Get(at, h.arity)))), vm.Follow(at, h.leaf)
	_, flat, err := vm.Class(vm.Follow(leaf, h.arrayClass))
	if err != nil || flat != "[L" {
		return brackets + strings.TrimPrefix(flat, "["), err
	}
	_, name, err := vm.Class(leaf)
	return brackets + "L" + name + ";", err
}
