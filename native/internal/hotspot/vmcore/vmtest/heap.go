package vmtest

import (
	"slices"
	"strings"
	"unicode/utf16"
)

// A Class is a loaded class.
type Class struct {
	Address uint64
	super   *Class
	pool    uint64
	symbols uint64
	size    uint64
	offsets map[string]uint64
	// Mirror is its java.lang.Class.
	Mirror uint64
}

const (
	poolSlots = 64
	// staticsAt is where a mirror's statics begin.
	staticsAt = 32
)

func (vm *VM) startHeap() {
	narrowOop, narrowClass := "", ""
	if vm.Old {
		narrowOop, narrowClass = "_narrow_oop.", "_narrow_klass."
	}
	vm.set("CompressedOops", 0, values{narrowOop + "_base": heapStart, narrowOop + "_shift": 3})
	vm.set("CompressedKlassPointers", 0, values{narrowClass + "_base": dataStart, narrowClass + "_shift": 3})
	vm.set("java_lang_Class", 0, values{"_klass_offset": 16})
	for line := range strings.Lines(`java/lang/Object -
		java/lang/Class java/lang/Object klass spare s1 s2 s3 s4
		java/lang/String java/lang/Object coder value
		java/lang/Thread$FieldHolder java/lang/Object threadStatus
		java/lang/Thread java/lang/Object tid name parkBlocker headStackableScopes cont ` + []string{"holder", "threadStatus"}[bit(vm.Old)] + `
		shop/Worker java/lang/Thread name
		java/lang/VirtualThread java/lang/Thread state cont objectWaiter $PARKED $BLOCKED
		jdk/internal/vm/Continuation java/lang/Object tail
		jdk/internal/vm/StackChunk java/lang/Object parent sp bottom lockStackSize
		jdk/internal/vm/ThreadContainers$RootContainer$TrackingRootContainer java/lang/Object $VTHREADS
		java/util/concurrent/locks/AbstractOwnableSynchronizer java/lang/Object exclusiveOwnerThread
		java/util/concurrent/locks/ReentrantLock$Sync java/util/concurrent/locks/AbstractOwnableSynchronizer
		Set java/lang/Object map
		Map java/lang/Object table nextTable
		Node java/lang/Object key next
		[B java/lang/Object
		[LNode; java/lang/Object`) {
		words := strings.Fields(line)
		vm.define(words[0], vm.classes[words[1]], words[2:])
	}
}

// Class returns the class with that name, which has slashes. A new one has no fields.
func (vm *VM) Class(name string) *Class {
	if vm.classes[name] == nil {
		vm.define(name, vm.classes["java/lang/Object"], nil)
	}
	return vm.classes[name]
}

// define gives each field a word. Those after "$" are static.
func (vm *VM) define(name string, super *Class, fields []string) {
	c := &Class{super: super, size: 16, offsets: map[string]uint64{}}
	c.Address = vm.make("InstanceKlass", values{"_name": vm.symbol(name)})
	c.pool = vm.make("ConstantPool", values{"_pool_holder": c.Address}, make([]byte, 8*poolSlots)...)
	vm.set("ConstantPool", c.pool, values{"_source_file_name_index": vm.intern(c, name[strings.LastIndexByte(name, '/')+1:]+".java")})
	if super != nil {
		c.size = super.size
		vm.set("Klass", c.Address, values{"_super": super.Address})
	}
	list := little(4, 0)
	if !vm.Old {
		list = append(list, vm.pack(uint64(len(fields)), 0)...)
	}
	for i, field := range fields {
		offset, access := c.size, uint64(0)
		if static, ok := strings.CutPrefix(field, "$"); ok {
			field, offset, access = static, staticsAt+8*uint64(i%4), 8
		} else {
			c.size += 8
		}
		if c.offsets[field] = offset; vm.Old {
			list = slices.Concat(list, little(2, access, vm.intern(c, field), 0, 0), little(4, offset<<2|1))
		} else {
			// The flags say that a generic signature follows.
			list = append(list, vm.pack(vm.intern(c, field), 1, offset, access, 4, 300)...)
		}
	}
	if vm.Old {
		vm.set("InstanceKlass", c.Address, values{"_fields": vm.bytes(list), "_java_fields_count": uint64(len(fields))})
	} else {
		vm.set("InstanceKlass", c.Address, values{"_fieldinfo_stream": vm.bytes(list)})
	}
	layout := c.size
	if name[0] == '[' {
		layout = 1<<31 | 24<<16 | bit(name != "[B")*(2+bit(vm.Wide))
	}
	vm.set("InstanceKlass", c.Address, values{"_constants": c.pool, "_layout_helper": layout})
	if vm.classes[name] = c; vm.classes["java/lang/Class"] != nil {
		c.Mirror = vm.Object("java/lang/Class")
		vm.Put(c.Mirror+16, 8, c.Address)
		vm.set("Klass", c.Address, values{"_java_mirror": vm.handle(c.Mirror)})
	}
}

func (vm *VM) intern(c *Class, text string) uint64 {
	c.symbols++
	vm.Put(c.pool+vm.types["ConstantPool"].size+8*c.symbols, 8, vm.symbol(text))
	return c.symbols
}

func (vm *VM) allocate(class string, extra int) uint64 {
	c := vm.Class(class)
	at, narrow := vm.Heap.Reserve(c.size+uint64(extra), 8), (c.Address-dataStart)>>3
	switch vm.Put(at, 8, 1); {
	case vm.Compact:
		vm.Put(at, 8, narrow<<classShift|1)
	case vm.Wide:
		vm.Put(at+8, 8, c.Address)
	default:
		vm.Put(at+8, 4, narrow)
	}
	vm.moved = append(vm.moved, at)
	return at
}

// Object returns a new instance.
func (vm *VM) Object(class string) uint64 { return vm.allocate(class, 0) }

func (vm *VM) array(class string, length int, elements []byte) uint64 {
	at := vm.allocate(class, 8+len(elements)+1)
	vm.write(at+24, elements)
	switch {
	case vm.Compact:
		vm.Put(at+8, 4, uint64(length))
	case vm.Wide:
		vm.Put(at+16, 4, uint64(length))
	default:
		vm.Put(at+12, 4, uint64(length))
	}
	return at
}

// slot returns where an object has a field, be it that of a superclass.
func (vm *VM) slot(object uint64, class, field string) uint64 {
	return object + vm.classes[class].offsets[field]
}

// full returns a full-width reference. Under ZGC it has an old color, and is one granule below the object.
func (vm *VM) full(object uint64) uint64 {
	switch before := object - 2<<20; {
	case !vm.ZGC || object == 0:
		return object
	case vm.Old:
		return before ^ heapBase | heapBase<<1
	default:
		return before<<15 | 1<<14
	}
}

func (vm *VM) reference(object uint64) []byte {
	if vm.Wide {
		return little(8, vm.full(object))
	}
	return little(4, bit(object != 0)*(object-heapStart)>>3)
}

func (vm *VM) link(object uint64, class, field string, target uint64) uint64 {
	vm.write(vm.slot(object, class, field), vm.reference(target))
	return object
}

func (vm *VM) handle(object uint64) uint64 { return vm.words(vm.full(object)) }

func (vm *VM) string(s string) uint64 {
	const class = "java/lang/String"
	var narrow, wide []byte
	units := utf16.Encode([]rune(s))
	for _, unit := range units {
		narrow, wide = append(narrow, byte(unit)), append(wide, little(2, uint64(unit))...)
	}
	at := vm.Object(class)
	if len(units) > 0 && slices.Max(units) > 0xFF {
		narrow = wide
		vm.Put(vm.slot(at, class, "coder"), 1, 1)
	}
	return vm.link(at, class, "value", vm.array("[B", len(narrow), narrow))
}

// Lock returns a ReentrantLock's synchronizer that a thread's object holds.
func (vm *VM) Lock(owner uint64) uint64 {
	return vm.link(vm.Object("java/util/concurrent/locks/ReentrantLock$Sync"), "java/util/concurrent/locks/AbstractOwnableSynchronizer", "exclusiveOwnerThread", owner)
}

// Monitor returns an object's monitor.
func (vm *VM) Monitor(object, owner uint64) uint64 {
	return vm.make("ObjectMonitor", values{"_object": vm.handle(object), "_owner": owner})
}

func (vm *VM) finishHeap() {
	const root, virtual = "jdk/internal/vm/ThreadContainers$RootContainer$TrackingRootContainer", "java/lang/VirtualThread"
	var bucket uint64
	for _, thread := range vm.virtuals {
		bucket = vm.link(vm.link(vm.Object("Node"), "Node", "key", thread), "Node", "next", bucket)
	}
	table := vm.array("[LNode;", 2, slices.Concat(vm.reference(0), vm.reference(bucket)))
	vm.link(vm.classes[root].Mirror, root, "VTHREADS", vm.link(vm.Object("Set"), "Set", "map", vm.link(vm.Object("Map"), "Map", "table", table)))
	vm.Put(vm.slot(vm.classes[virtual].Mirror, virtual, "PARKED"), 4, virtualParked)
	vm.Put(vm.slot(vm.classes[virtual].Mirror, virtual, "BLOCKED"), 4, virtualBlocked)

	var next uint64
	for _, name := range []string{root, virtual, "jdk/internal/vm/Continuation"} {
		next = vm.set("Klass", vm.classes[name].Address, values{"_next_link": next})
	}
	boot := vm.make("ClassLoaderData", values{"_klasses": next})
	vm.set("ClassLoaderDataGraph", 0, values{"_head": vm.make("ClassLoaderData", values{"_next": boot})})
	if vm.ZGC {
		vm.writeForwarding()
	}
}

// writeForwarding says that all objects have moved from granule 1 to granule 2. The table
// is full, so that a lookup finds its entry wherever the hash makes it start.
func (vm *VM) writeForwarding() {
	entries := slices.Repeat([]uint64{1<<63 | 1}, 1024)
	for i, object := range vm.moved {
		entries[i] = (object-heapStart)>>3<<46 | (object-heapBase)<<1 | 1
	}
	forwarding := vm.make("ZForwarding", values{"_virtual": 2 << 20, "_object_alignment_shift": 3, "_entries": uint64(len(entries))}, little(8, entries...)...)
	collected := vm.make("ZCollectedHeap", nil)
	vm.set("Universe", 0, values{"_collectedHeap": collected})
	heap, globals := collected+vm.member("ZCollectedHeap", "_heap").offset, vm.make("ZGlobalsForVMStructs", nil)
	vm.set("ZGlobalsForVMStructs", 0, values{"_instance_p": globals})
	vm.set("ZGlobalsForVMStructs", globals, values{"_ZAddressOffsetMask": vm.words(heapBase - 1)})
	if vm.Old {
		vm.set("ZGlobalsForVMStructs", globals, values{"_ZAddressGoodMask": vm.words(heapBase)})
		vm.set("ZGranuleMapForForwarding", heap, values{"_map": vm.words(0, forwarding, 0)})
		return
	}
	// References are stale for the old generation only, so the young one's table must not be used.
	vm.set("ZGlobalsForVMStructs", globals, values{"_ZPointerLoadGoodMask": vm.words(1 << 12)})
	for number, table := range []uint64{vm.words(0, vm.make("ZForwarding", nil), 0), vm.words(0, forwarding, 0)} {
		at := heap + vm.member("ZHeap", []string{"_young", "_old"}[number]).offset
		vm.write(at, little(8, uint64(number), heap, heap+8, 3, table))
	}
}
