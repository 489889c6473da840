package clrvm

import (
	"fmt"
	"math/bits"
	"sort"
)

// The sections of a ReadyToRun image that are read.
const (
	sectionFunctions = 102
	sectionClauses   = 104
	sectionOffsets   = 105
	// maxSections is several times the number of kinds.
	maxSections = 256
)

// A precompiled is a DLL's ReadyToRun code.
type precompiled struct {
	base Address
	// entryPoints is the runtime's hash table from the address of each method that has run to its descriptor.
	entryPoints                 Address
	functions, clauses, offsets span
}

type span struct{ start, size Address }

func (vm *VM) readPrecompiled(section Address) *precompiled {
	const countField, firstSection, sectionSize = 12, 16, 12
	if p := vm.precompiled[section]; p != nil {
		return p
	}
	module := vm.pointer(section + vm.sectionModule)
	// Opening the DLL brings in its file, if the core lacks its pages.
	vm.imageOf(module)
	// The DLLs of a composite image share its code and tables. Any other is its own composite.
	info := vm.pointer(vm.pointer(module+vm.moduleReadyToRun) + vm.imageComposite)
	p := &precompiled{base: vm.pointer(section + vm.sectionBegin), entryPoints: info + vm.imageEntryPoints}
	header := vm.pointer(info + vm.imageHeader)
	wanted := map[uint32]*span{sectionFunctions: &p.functions, sectionClauses: &p.clauses, sectionOffsets: &p.offsets}
	for i := range Address(min(vm.u32(header+countField), maxSections)) {
		entry := header + firstSection + i*sectionSize
		if s := wanted[vm.u32(entry)]; s != nil {
			*s = span{p.base + Address(vm.u32(entry+4)), Address(vm.u32(entry + 8))}
		}
	}
	if !vm.memory.Failed() {
		vm.precompiled[section] = p
	}
	return p
}

func (vm *VM) precompiledCode(section, at Address) (Code, error) {
	p := vm.readPrecompiled(section)
	code := Code{Base: p.base, image: p}
	index := vm.findFunction(&code, p.functions.start, int(p.functions.size/functionSize), at)
	if index < 0 {
		// All else that runs in an image is a thunk that loads a method.
		return Code{Kind: Stub}, nil
	}
	// A method's funclets follow its main body, and are in no table of entry points.
	for i := index; i >= max(0, index-maxClauses) && !vm.memory.Failed(); i-- {
		code.index, code.Start = i, p.base+Address(vm.u32(p.functions.start+Address(i)*functionSize))
		if code.method = vm.lookUp(p.entryPoints, code.Start); code.method != 0 {
			return code, nil
		}
	}
	return Code{}, fmt.Errorf("no method that has run owns the precompiled code at %v", at)
}

// lookUp searches a hash table of pointers. A bucket has four keys and then four values, which
// are halved to leave the top bit of the first to say that the bucket has overflowed.
func (vm *VM) lookUp(table, key Address) Address {
	const bucketSize, slots, overflowed, maxProbes = 64, 4, 1 << 63, 1024
	buckets := vm.pointer(table + vm.hashBuckets)
	// The place of a first bucket holds their number.
	count := vm.u32(buckets)
	if count < 2 {
		return 0
	}
	seed, stride := uint32(key>>2), 1+(uint32(key>>5)+1)%(count-1)
	for range min(count, maxProbes) {
		bucket := buckets + Address(1+seed%count)*bucketSize
		values := bucket + slots*wordSize
		for slot := Address(0); slot < slots*wordSize; slot += wordSize {
			if vm.pointer(bucket+slot) == key {
				return vm.pointer(values+slot) << 1
			}
		}
		if vm.pointer(values)&overflowed == 0 {
			break
		}
		seed += stride
	}
	return 0
}

// precompiledClauses searches pairs of a method's start and its clauses' start. The next pair tells where they end.
func (vm *VM) precompiledClauses(code *Code) (table, size Address) {
	const pairSize = 8
	p := code.image
	field := func(index int, field Address) Address {
		return p.base + Address(vm.u32(p.clauses.start+Address(index)*pairSize+field))
	}
	count := int(p.clauses.size/pairSize) - 1
	index := sort.Search(count, func(i int) bool { return field(i, 0) >= code.Start })
	if index >= count || field(index, 0) != code.Start {
		return 0, 0
	}
	return field(index, 4), field(index+1, 4) - field(index, 4)
}

// precompiledOffsets returns where a method's map from machine code to IL is, or 0.
func (vm *VM) precompiledOffsets(code *Code) Address {
	if code.image.offsets.size == 0 {
		return 0
	}
	element := vm.sparseElement(code.image.offsets.start, uint32(code.index))
	if element == 0 {
		return 0
	}
	// Methods with equal maps share the first.
	back, own := vm.varying(element)
	if back != 0 {
		return element - Address(back)
	}
	return own
}

// sparseElement finds an element of a NativeArray, or returns 0. The array has a binary tree for
// each 16 elements. A node's two low bits say which children it has, and the rest is the distance
// to the right one; the left one follows at once. A node with neither is the tree's one element.
func (vm *VM) sparseElement(array Address, index uint32) Address {
	const treeSize, hasLeft, hasRight = 16, 1, 2
	head, trees := vm.varying(array)
	if index >= head>>2 {
		return 0
	}
	width := Address(1) << min(head&3, 2)
	at := trees + Address(vm.read(trees+Address(index/treeSize)*width, int(width)))
	for bit := uint32(treeSize / 2); bit > 0; bit /= 2 {
		switch node, next := vm.varying(at); {
		case index&bit == 0 && node&hasLeft != 0:
			at = next
		case index&bit != 0 && node&hasRight != 0:
			at += Address(node >> 2)
		case node == index%treeSize<<2:
			return next
		default:
			return 0
		}
	}
	return at
}

// varying reads a number whose low bits that are set count its further bytes.
func (vm *VM) varying(at Address) (number uint32, next Address) {
	size := min(bits.TrailingZeros32(^vm.u8(at)), 4) + 1
	if size == 5 {
		return vm.u32(at + 1), at + 5
	}
	return uint32(vm.read(at, size)) >> size, at + Address(size)
}
