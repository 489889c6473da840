package heap

import (
	"math/bits"

	"github.com/triage/triage/native/internal/hotspot/vmcore/vmstructs"
)

const (
	granuleShift = 21
	// A generational reference has one of four bits set, from this one up. They
	// count the relocations of the young generation and of the old, modulo two.
	firstRemapBit = 12
	remapBits     = 0xF << firstRemapBit
)

// zgc decodes references under ZGC, which moves an object first and mends each
// reference to it when that is next loaded. A forwarding table says where it went.
type zgc struct {
	vm           *vmstructs.VM
	generational bool
	// offsetMask takes an address to its offset in the heap. Good is the color of a mended reference.
	offsetMask, good Address
	// tables holds the young generation's table and the old one's, or just the first. Each is indexed by granule.
	tables [2]Address

	start, alignment, length vmstructs.Field
	forwardingSize           Address
}

func newZGC(vm *vmstructs.VM) *zgc {
	// While a JDK had both kinds, the first one's types began with X.
	p := "Z"
	if vm.Has("XGlobalsForVMStructs::_instance_p") && !vm.Enabled("ZGenerational") {
		p = "X"
	}
	globals := p + "GlobalsForVMStructs::_"
	global := func(name string) Address {
		return vm.Pointer(vm.Follow(vm.Follow(0, vm.Field(globals+"instance_p")), vm.Field(globals+p+name)))
	}
	z := &zgc{
		vm: vm, generational: vm.Has(globals + p + "PointerLoadGoodMask"), offsetMask: global("AddressOffsetMask"),
		start: vm.Field(p + "Forwarding::_virtual"), alignment: vm.Field(p + "Forwarding::_object_alignment_shift"),
		length: vm.Field(p + "Forwarding::_entries"), forwardingSize: vm.Size(p + "Forwarding"),
	}
	heap := vm.Follow(0, vm.Field("Universe::_collectedHeap")) + vm.Field(p+"CollectedHeap::_heap").Offset
	granules := vm.Field(p + "GranuleMapForForwarding::_map")
	if z.generational {
		z.good = global("PointerLoadGoodMask")
		z.findGenerations(heap, granules)
	} else {
		z.good = global("AddressGoodMask")
		z.tables[0] = vm.Follow(heap+vm.Field(p+"Heap::_forwarding_table").Offset, granules)
	}
	return z
}

// findGenerations searches ZHeap, as the tables do not describe a generation. One starts with its
// number, pointers to the heap's page allocator and page table, and its forwarding table.
func (z *zgc) findGenerations(heap Address, granules vmstructs.Field) {
	const word, largestHeap = vmstructs.Word, 1 << 20
	vm := z.vm
	allocator, pages := heap+vm.Field("ZHeap::_page_allocator").Offset, heap+vm.Field("ZHeap::_page_table").Offset
	for at := heap; at < heap+min(vm.Size("ZHeap"), largestHeap)-4*word && !vm.Failed(); at += word {
		if number := vm.Uint(at, 1); number < 2 && vm.Pointer(at+word) == allocator && vm.Pointer(at+2*word) == pages {
			z.tables[number] = vm.Follow(at+3*word, granules)
		}
	}
	if z.tables[0] == 0 || z.tables[1] == 0 {
		vm.Problem("ZGC's forwarding tables cannot be found, so names and locks may be missing")
	}
}

func (z *zgc) resolve(reference Address) Address {
	if !z.generational {
		if reference&z.good != 0 {
			return reference
		}
		return z.forward(z.tables[0], reference&z.offsetMask|z.good)
	}
	color := bits.TrailingZeros64(uint64(reference&remapBits)) - firstRemapBit
	// The address begins just above that bit. Null has a color too.
	address := reference >> (firstRemapBit + 1 + color)
	if reference>>16 == 0 || address == 0 {
		return 0
	}
	stale := color ^ (bits.TrailingZeros64(uint64(z.good&remapBits)) - firstRemapBit)
	for generation, table := range z.tables {
		if stale>>generation&1 != 0 && z.forwarding(table, address) != 0 {
			return z.forward(table, address)
		}
	}
	return address
}

func (z *zgc) forwarding(table, address Address) Address {
	if table == 0 {
		return 0
	}
	return z.vm.Pointer(table + address&z.offsetMask>>granuleShift*vmstructs.Word)
}

// forward looks an address up in the hash table that follows its page's ZForwarding. An entry has
// a bit that says it is used, 45 bits of new offset, and the object's index in the old page.
func (z *zgc) forward(table, address Address) Address {
	const offsetBits, mostEntries = 45, 1 << 20
	vm := z.vm
	forwarding := z.forwarding(table, address)
	if forwarding == 0 {
		return address
	}
	index := (address&z.offsetMask - vm.Follow(forwarding, z.start)) >> vm.Follow(forwarding, z.alignment)
	length := min(vm.Follow(forwarding, z.length), mostEntries)
	for probe := range length {
		slot := (Address(wangHash(uint32(index))) + probe) & (length - 1)
		entry := vm.Pointer(forwarding + z.forwardingSize + slot*vmstructs.Word)
		if entry&1 == 0 {
			break
		}
		if entry>>(1+offsetBits) == index {
			return address&^z.offsetMask | entry>>1&(1<<offsetBits-1)
		}
	}
	// It has yet to be moved.
	return address
}

// wangHash is Thomas Wang's hash of 32 bits.
func wangHash(n uint32) uint32 {
	n = n*32767 - 1
	n = (n ^ n>>12) * 5
	n = (n ^ n>>4) * 2057
	return n ^ n>>16
}
