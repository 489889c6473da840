package dumptest

import (
	"slices"
	"strings"
	"unicode/utf16"
)

// Every object has the same shape: a header, a lock word, the collector's link, and all of javaFields.
const (
	lockOffset, linkOffset, firstField = 8, 16, 24
	referenceShift                     = 3
	arrayHeader                        = 24
)

func (d *Dump) addHeap() {
	d.vm.Set("contiguousIndexableHeaderSize", arrayHeader).Set("compressedPointersShift", referenceShift)
	for _, name := range d.javaFields() {
		item := d.vm.Addr("jclConstantPool") + d.constant("J9VMCONSTANTPOOL_"+name)*d.structures["J9RAMConstantPoolItem"].size
		d.Put(item, d.fieldOffset(name)-d.reference)
	}
	if d.options.Strings == Java8Compact {
		d.vm.Set("strCompEnabled", 1)
	}
	d.continuations = d.alloc("MM_ContinuationObjectList")
	empty := d.alloc("MM_ContinuationObjectList").Set("_nextList", d.continuations.At)
	barrier := d.alloc("MM_ObjectAccessBarrier").Set("_continuationLinkOffset", linkOffset)
	d.vm.Set("gcExtensions", d.alloc("MM_GCExtensions").Set("accessBarrier", barrier.At).Set("continuationObjectLists", empty.At).At)
}

func (d *Dump) fieldOffset(name string) uint64 {
	return firstField + 8*d.constant("J9VMCONSTANTPOOL_"+name)
}

func objectSize() uint64 { return firstField + 8*uint64(len(strings.Fields(javaFields))) }

// Object returns a new object. Its class's ancestors start below Object.
func (d *Dump) Object(class string, ancestors ...string) uint64 {
	at := d.heap.Reserve(objectSize(), 8)
	const age = 0x10
	d.write(at, d.encode(d.reference, d.class(class, ancestors...).ram.At|age))
	return at
}

// Array returns a new array of objects, which has no lock word.
func (d *Dump) Array(element string) uint64 {
	array, leaf := d.class("[L").ram.Set("lockOffset", ^uint64(0)), d.class(element).ram
	leaf.Set("arrayClass", array.At)
	Struct{array.At, d, "J9ArrayClass"}.Set("arity", 1).Set("leafComponentType", leaf.At)
	return d.Object("[L")
}

// Mirror returns a new java.lang.Class for a class.
func (d *Dump) Mirror(class string) uint64 {
	mirror := d.Object("java/lang/Class")
	d.setField(mirror, "JAVALANGCLASS_VMREF", 8, d.class(class).ram.At)
	return mirror
}

// Forward copies an object, as a collection does, and leaves only a pointer to the copy.
func (d *Dump) Forward(object uint64) {
	moved := d.heap.Reserve(objectSize(), 8)
	d.write(moved, d.memory(object)[:objectSize()])
	d.write(object, make([]byte, objectSize()))
	d.write(object, d.encode(d.reference, moved|d.constant("OMR_FORWARDED_TAG")))
}

func (d *Dump) setField(object uint64, name string, size, value uint64) {
	d.write(object+d.fieldOffset(name), d.encode(size, value))
}

func (d *Dump) setReference(slot, to uint64) {
	if d.reference < d.word {
		to >>= referenceShift
	}
	d.write(slot, d.encode(d.reference, to))
}

func (d *Dump) javaString(s string) uint64 {
	units, width := utf16.Encode([]rune(s)), uint64(1)
	if d.options.Strings == Java8 || slices.ContainsFunc(units, func(u uint16) bool { return u > 0xFF }) {
		width = 2
	}
	count := uint64(len(units))
	size, length := width*count, width*count
	if d.options.Strings != Java11 {
		// The array is of char, with some to spare.
		size, length = size+8, size/2+4
	}
	array := d.heap.Reserve(arrayHeader+size, 8)
	if d.options.Strings == Java8Compact && width == 2 {
		count |= 1 << 31
	}
	d.write(array+d.reference, d.encode(4, length))
	for i, unit := range units {
		d.write(array+arrayHeader+width*uint64(i), d.encode(width, uint64(unit)))
	}
	object := d.Object("java/lang/String")
	d.setReference(object+d.fieldOffset("JAVALANGSTRING_VALUE"), array)
	if d.options.Strings == Java11 {
		d.setField(object, "JAVALANGSTRING_CODER", 1, width-1)
	} else {
		d.setField(object, "JAVALANGSTRING_COUNT", 4, count)
	}
	return object
}

// Lock makes a thread the owner of an object's flat lock.
func (t *Thread) Lock(object uint64) *Thread {
	const recursion = 0x10
	t.dump.write(object+lockOffset, t.dump.encode(t.dump.reference, t.At|recursion))
	return t
}

// LockInflated makes a thread the owner of an object's monitor. For an array that is in a monitor table.
func (t *Thread) LockInflated(object uint64, array bool) *Thread {
	d := t.dump
	monitor := d.monitor(object, t.osThread.At)
	word := object + lockOffset
	if array {
		word = monitor.Addr("alternateLockword")
	}
	d.write(word, d.encode(d.reference, monitor.At|1))
	return t
}

func (d *Dump) monitor(object, owner uint64) Struct {
	omr := d.alloc("J9ThreadAbstractMonitor").Set("userData", object).Set("owner", owner)
	monitor := d.alloc("J9ObjectMonitor").Set("monitor", omr.At)
	// The hash table's link follows its entry.
	d.data.Reserve(d.word, 1)
	d.monitors = append(d.monitors, monitor)
	return monitor
}

// OwnSynchronizer returns a java.util.concurrent lock that a java.lang.Thread holds.
func (d *Dump) OwnSynchronizer(class string, owner uint64) uint64 {
	lock := d.Object(class, "java/util/concurrent/locks/AbstractOwnableSynchronizer", "java/util/concurrent/locks/AbstractQueuedSynchronizer")
	d.setReference(lock+d.fieldOffset("JAVAUTILCONCURRENTLOCKSABSTRACTOWNABLESYNCHRONIZER_EXCLUSIVEOWNERTHREAD"), owner)
	return lock
}

// Initialize makes a thread the initializer of a class, and returns the object on which others wait.
func (t *Thread) Initialize(class string) uint64 {
	d := t.dump
	const stage = 2
	d.class(class).ram.Set("initializeStatus", t.At|stage)
	lock := d.Object("java/lang/J9VMInternals$ClassInitializationLock")
	d.setReference(lock+d.fieldOffset("JAVALANGJ9VMINTERNALSCLASSINITIALIZATIONLOCK_THECLASS"), d.Mirror(class))
	return lock
}

// linkMonitors chains all monitors in the second bucket of the second table.
func (d *Dump) linkMonitors() {
	size, head := d.structures["J9ObjectMonitor"].size, uint64(0)
	for _, monitor := range d.monitors {
		d.Put(monitor.At+size, head)
		head = monitor.At
	}
	table := d.alloc("J9HashTable").Set("nodes", d.words(0, head)).Set("tableSize", 2)
	table.Set("listNodeSize", size+d.word).Set("numberOfNodes", uint64(len(d.monitors)))
	d.vm.Set("monitorTables", d.words(d.alloc("J9HashTable").At, table.At)).Set("monitorTableCount", 2)
}
