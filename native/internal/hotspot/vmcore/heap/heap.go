// Package heap reads Java objects in a HotSpot core. It follows references from
// known roots and never scans, so the heap's size costs nothing.
//
// An object is its address, and 0 is null. A field of null is zero, and so is
// whatever cannot be read; [Heap.TakeError] then says why.
package heap

import (
	"cmp"
	"fmt"

	"github.com/triage/triage/native/internal/core"
	"github.com/triage/triage/native/internal/hotspot/vmcore/vmstructs"
)

// An Address is a place in the dumped process.
type Address = vmstructs.Address

// maxStringBytes is the length at which a string is cut.
const maxStringBytes = 8 << 10

// A compression turns 32 bits into an address. The zero value is off.
type compression struct {
	on    bool
	base  Address
	shift uint
}

func newCompression(vm *vmstructs.VM, flag, holder, prefix string) compression {
	read := func(name string) Address {
		return vm.Follow(0, vm.Field(holder+"::"+name, holder+"::"+prefix+name, "Universe::"+prefix+name))
	}
	return compression{on: vm.Enabled(flag), base: read("_base"), shift: uint(read("_shift"))}
}

func (c compression) expand(narrow uint64) Address {
	if narrow == 0 {
		return 0
	}
	return c.base + Address(narrow)<<c.shift
}

// A Heap reads the objects of one VM.
type Heap struct {
	classLayout
	vm                        *vmstructs.VM
	references, classPointers compression
	// classShift is where a compact header has its class, or 0.
	classShift uint
	// z is nil unless the collector is ZGC.
	z *zgc
	// movesConcurrently says that references can lead to an object's old copy at any time.
	movesConcurrently bool

	loaded map[Address]*Class
	boot   map[string]Address
	steps  int
	err    error
}

// New returns the reader of a VM's heap.
func New(vm *vmstructs.VM) *Heap {
	h := &Heap{
		classLayout: newClassLayout(vm), vm: vm, loaded: map[Address]*Class{},
		references:        newCompression(vm, "UseCompressedOops", "CompressedOops", "_narrow_oop."),
		classPointers:     newCompression(vm, "UseCompressedClassPointers", "CompressedKlassPointers", "_narrow_klass."),
		movesConcurrently: vm.Enabled("UseShenandoahGC"),
	}
	if vm.Enabled("UseCompactObjectHeaders") {
		h.classShift = uint(vm.Constant("markWord::klass_shift"))
	}
	if vm.Enabled("UseZGC") {
		h.z = newZGC(vm)
	}
	return h
}

// fail notes a failure. One of memory, which is the cause, comes first.
func (h *Heap) fail(format string, args ...any) {
	if h.err == nil && !h.vm.Failed() {
		h.err = fmt.Errorf(format, args...)
	}
}

// TakeError returns the first failure since it was last called.
func (h *Heap) TakeError() error {
	err := cmp.Or(h.err, h.vm.TakeError())
	h.err = nil
	return err
}

// Root reads a field of the VM's own that refers to an object.
func (h *Heap) Root(base Address, f vmstructs.Field) Address {
	at := h.vm.Follow(base, f)
	if f.Handle && at != 0 {
		at = h.vm.Pointer(at)
	}
	return h.current(at)
}

// current returns where the object is that a full-width reference names.
func (h *Heap) current(reference Address) Address {
	switch {
	case reference == 0:
	case h.z != nil:
		return h.z.resolve(reference)
	case h.movesConcurrently || h.classShift != 0:
		// An old copy's header leads to the new one, and a compact header has then lost its class.
		const tag, forwarded = 3, 3
		if mark := h.vm.Pointer(reference); mark&tag == forwarded && h.isInHeap(mark&^tag) {
			return mark &^ tag
		}
	}
	return reference
}

func (h *Heap) isInHeap(at Address) bool {
	_, mapped := h.vm.SegmentAt(at)
	return mapped
}

// Readings returns the objects that a word of a thread's or a chunk's own may refer to, the likeliest
// first. The collector mends such words lazily, and may have compressed or colored them.
func (h *Heap) Readings(word Address) []Address {
	if h.z != nil {
		return []Address{word, h.z.resolve(word), h.z.forward(h.z.tables[0], word), h.z.forward(h.z.tables[1], word)}
	}
	var readings []Address
	for _, at := range [...]Address{word, h.references.expand(uint64(uint32(word)))} {
		if h.isInHeap(at) {
			readings = append(readings, h.current(at))
		}
	}
	return readings
}

func (h *Heap) load(slot Address) Address {
	if h.references.on {
		return h.current(h.references.expand(h.vm.Uint(slot, 4)))
	}
	return h.current(h.vm.Pointer(slot))
}

// ClassOf returns an object's class, or nil for null and after a failure.
func (h *Heap) ClassOf(object Address) *Class {
	switch {
	case object == 0:
		return nil
	case h.classShift != 0:
		return h.ClassAt(h.classPointers.expand(h.vm.Uint(object, 8) >> h.classShift))
	case h.classPointers.on:
		return h.ClassAt(h.classPointers.expand(h.vm.Uint(object+8, 4)))
	}
	return h.ClassAt(h.vm.Pointer(object + 8))
}

// Has reports whether an object has a field.
func (h *Heap) Has(object Address, name string) bool {
	_, found := h.field(h.ClassOf(object), name)
	return found
}

// slot returns the address of an object's field, or 0.
func (h *Heap) slot(object Address, name string) Address {
	class := h.ClassOf(object)
	if class == nil {
		return 0
	}
	f, found := h.field(class, name)
	if !found {
		h.fail("the %s at %v has no field %s", class.Name, object, name)
		return 0
	}
	return object + f.offset
}

// Follow reads a chain of reference fields.
func (h *Heap) Follow(object Address, names ...string) Address {
	for _, name := range names {
		slot := h.slot(object, name)
		if slot == 0 {
			return 0
		}
		object = h.load(slot)
	}
	return object
}

// Int reads a number of that many bytes, without its sign.
func (h *Heap) Int(object Address, name string, size int) int {
	if slot := h.slot(object, name); slot != 0 {
		return int(h.vm.Uint(slot, size))
	}
	return 0
}

// Static reads a static reference. A class or a field that this JDK lacks gives null.
func (h *Heap) Static(c *Class, name string) Address {
	if f, found := h.field(c, name); found {
		return h.load(h.statics(c) + f.offset)
	}
	return 0
}

// StaticInt reads a static int, if the class has it.
func (h *Heap) StaticInt(c *Class, name string) (value int, found bool) {
	f, found := h.field(c, name)
	if !found {
		return 0, false
	}
	return int(h.vm.Uint(h.statics(c)+f.offset, 4)), true
}

// End returns the address after an instance's fields.
func (h *Heap) End(object Address) Address {
	if class := h.ClassOf(object); class != nil {
		// The lowest bit is a hint to the allocator.
		return object + Address(class.layout&^1)
	}
	return 0
}

// An array is the place of a Java array's elements.
type array struct {
	first        Address
	length, size int
}

func (h *Heap) array(object Address) array {
	class := h.ClassOf(object)
	if class == nil {
		return array{}
	}
	if class.layout >= 0 {
		h.fail("the %s at %v is not an array", class.Name, object)
		return array{}
	}
	length := object + 16
	if h.classShift != 0 {
		length = object + 8
	} else if h.classPointers.on {
		length = object + 12
	}
	// The layout's third byte is the header's size, and its first the log of an element's.
	return array{first: object + Address(class.layout>>16&0xFF), length: int(h.vm.Uint(length, 4)), size: 1 << (class.layout & 3)}
}

// String reads a java.lang.String, or the array of chars that old JDKs name a thread with.
func (h *Heap) String(object Address) string {
	wide := true
	if h.Has(object, "value") {
		wide = !h.Has(object, "coder") || h.Int(object, "coder", 1) != 0
		object = h.Follow(object, "value")
	}
	a := h.array(object)
	data := h.vm.Bytes(a.first, min(a.length*a.size, maxStringBytes))
	if wide {
		return h.vm.DecodeUTF16(data)
	}
	return core.DecodeLatin1(data)
}

// Describe names an object as a thread dump does, with "@" before its address.
func (h *Heap) Describe(object Address) string {
	class := h.ClassOf(object)
	if class == nil {
		return ""
	}
	name := class.Name
	if name == "java.lang.Class" {
		// The mirror of a primitive type has no class.
		if at := h.vm.Pointer(object + h.vm.Follow(0, h.mirrored)); at != 0 && h.ClassAt(at) != nil {
			name += " for " + h.ClassAt(at).Name
		}
	}
	return fmt.Sprintf("%s@0x%016x", name, uint64(object))
}

// maxSetSteps bounds the buckets and entries that are read of all sets together.
const maxSetSteps = 1 << 24

// SetElements returns the members of a set from ConcurrentHashMap.newKeySet. While the map grows, one can come twice.
func (h *Heap) SetElements(set Address) []Address {
	owner := h.Follow(set, "map")
	var elements []Address
	for _, table := range [...]array{h.array(h.Follow(owner, "table")), h.array(h.Follow(owner, "nextTable"))} {
		for i := 0; i < table.length && h.step(); i++ {
			node := h.load(table.first + Address(i*table.size))
			if h.Has(node, "first") {
				// A bucket that has become a tree keeps its list too.
				node = h.Follow(node, "first")
			}
			for ; node != 0 && h.step(); node = h.Follow(node, "next") {
				if key := h.Follow(node, "key"); key != 0 {
					elements = append(elements, key)
				}
			}
		}
	}
	return elements
}

func (h *Heap) step() bool {
	if h.steps++; h.steps > maxSetSteps {
		h.fail("the sets of threads have more than %d entries, which is the limit", maxSetSteps)
	}
	return h.err == nil && !h.vm.Failed()
}
