package clrvm

import (
	"math"
	"sort"

	"github.com/triage/triage/native/internal/core"
	"github.com/triage/triage/native/internal/dotnet/assembly"
)

// The map of code has five levels of 256 pointers. Each level takes eight bits of an address.
const (
	mapTopShift, mapLastShift, mapLevelBits = 49, 17, 8
	mapEntries                              = 1 << mapLevelBits
	// maxFragments is far more ranges than can share the 128 KiB of one entry.
	maxFragments = 256
	// sectionIsHeap marks a range that holds the JIT's code.
	sectionIsHeap = 2
	// lastStubKind is the greatest number that stands in place of a header for a block of stubs.
	lastStubKind = 15
	// functionSize is that of an entry of three offsets: start, end and unwind codes.
	functionSize = 12
	// maxClauses bounds a method's exception handlers, and its funclets.
	maxClauses = 1 << 16
)

// A CodeKind says what the runtime has at an address.
type CodeKind uint8

// The kinds of code.
const (
	NoCode CodeKind = iota
	// Stub is a few instructions that pass a call on. They make no call of their own.
	Stub
	Managed
)

// Code is the function at an address: a method's main body, or the funclet of one of its handlers.
type Code struct {
	Kind CodeKind
	// Start is where the method begins, and Begin and End are the function's bounds.
	Start, Begin, End Address
	// Base is what the offsets in UnwindInfo count from.
	Base, UnwindInfo Address

	method Address
	// header is set for the JIT's code. Precompiled code has an image, and the index of its main body there.
	header Address
	image  *precompiled
	index  int
}

// IsFunclet reports whether the function is a handler or a filter.
func (c *Code) IsFunclet() bool { return c.Begin != c.Start }

// isCodeMap reports whether a first level leads down to some range of the JIT's or of a DLL.
func (vm *VM) isCodeMap(top Address) bool {
	defer vm.memory.ClearError()
	// The JIT's manager is followed by that of precompiled code.
	jit, precompiled := vm.follow(vm.table[vm.jitManagerIndex], 0), vm.follow(vm.table[vm.jitManagerIndex+1], 0)
	visits := 4 * mapEntries
	var leadsToRange func(at Address, shift int) bool
	leadsToRange = func(at Address, shift int) bool {
		visits--
		if shift < mapLastShift {
			manager := vm.follow(vm.follow(at, vm.fragmentSection), vm.sectionManager)
			return manager != 0 && (manager == jit || manager == precompiled)
		}
		for i := Address(0); i < mapEntries && visits > 0; i++ {
			if next := vm.pointer(at+i*wordSize) &^ 1; next != 0 && leadsToRange(next, shift-mapLevelBits) {
				return true
			}
		}
		return false
	}
	return top != 0 && leadsToRange(top, mapTopShift)
}

// CodeAt returns the code that holds an address. An error says that the dump cannot tell.
func (vm *VM) CodeAt(at Address) (Code, error) {
	if vm.unreadable != nil {
		return Code{}, vm.unreadable
	}
	vm.memory.ClearError()
	var code Code
	var err error
	switch section := vm.sectionAt(at); {
	case section == 0:
	case vm.u32(section+vm.sectionFlags)&sectionIsHeap != 0:
		code = vm.compiledCode(section, at)
	case vm.pointer(section+vm.sectionModule) != 0:
		code, err = vm.precompiledCode(section, at)
	default:
		code.Kind = Stub
	}
	if failed := vm.memory.TakeError(); failed != nil {
		return Code{}, failed
	}
	return code, err
}

// sectionAt ignores the lowest bit of each pointer, which marks code that can be unloaded.
func (vm *VM) sectionAt(at Address) Address {
	entry := vm.codeMap
	for shift := mapTopShift; shift >= mapLastShift; shift -= mapLevelBits {
		entry = vm.follow(entry, (at>>shift)%mapEntries*wordSize) &^ 1
	}
	for i := 0; entry != 0 && i < maxFragments; i++ {
		if vm.pointer(entry+vm.fragmentBegin) <= at && at < vm.pointer(entry+vm.fragmentEnd) {
			return vm.pointer(entry + vm.fragmentSection)
		}
		entry = vm.pointer(entry+vm.fragmentNext) &^ 1
	}
	return 0
}

func (vm *VM) compiledCode(section, at Address) Code {
	start := vm.methodStart(vm.pointer(section+vm.sectionHeap), at)
	if start == 0 {
		return Code{}
	}
	header := vm.pointer(start - wordSize)
	if header <= lastStubKind {
		return Code{Kind: Stub}
	}
	// The map reaches past a method's end, so a function has to cover the address too.
	code := Code{Start: start, Base: vm.pointer(section + vm.sectionBegin), header: header}
	if vm.findFunction(&code, header+vm.headerEntries, int(min(vm.u32(header+vm.headerCount), maxClauses)), at) < 0 {
		return Code{}
	}
	code.method = vm.pointer(header + vm.headerMethod)
	return code
}

// methodStart reads the map that has a nibble for each 32 bytes of a heap: 0, or 1 more than
// the number of 4-byte steps to a method's start. Eight make a word, the first at its top.
// From .NET 10 on, a word that one method covers whole holds that method's offset instead.
func (vm *VM) methodStart(heap, at Address) Address {
	const bucketSize, wordSpan, firstPointerTag, maxMethodSize = 32, 256, 9, 64 << 20
	base, nibbles := vm.pointer(heap+vm.heapMapBase), vm.pointer(heap+vm.heapMap)
	offset := at - base
	for index := offset / wordSpan; offset-index*wordSpan < maxMethodSize && !vm.memory.Failed(); index-- {
		word := Address(vm.u32(nibbles + 4*index))
		if word&0xf >= firstPointerTag {
			return base + word&^0xf + (word&0xf-firstPointerTag)*4
		}
		for bucket := (index+1)*wordSpan - bucketSize; word != 0; bucket, word = bucket-bucketSize, word>>4 {
			if start := bucket + (word&0xf-1)*4; word&0xf != 0 && start <= offset {
				return base + start
			}
		}
		if index == 0 {
			break
		}
	}
	return 0
}

// findFunction sets code to the entry of a sorted table that covers an address, and returns its index or -1.
func (vm *VM) findFunction(code *Code, table Address, count int, at Address) int {
	field := func(index int, field Address) Address {
		return code.Base + Address(vm.u32(table+Address(index)*functionSize+4*field))
	}
	if vm.memory.Failed() {
		return -1
	}
	next := sort.Search(count, func(i int) bool { return code.Base+vm.storedStart(table, i, count) > at })
	vm.memory.ClearError()
	index := next - 1
	if index < 0 || at >= field(index, 1) {
		if next < count {
			// If this entry is missing, the address may well be in a function: the failed read tells the caller.
			field(next, 0)
		}
		return -1
	}
	code.Kind, code.Begin, code.End, code.UnwindInfo = Managed, field(index, 0), field(index, 1), field(index, 2)
	return index
}

// storedStart returns the start of the first function, from an index on, whose entry is in the dump.
// createdump's smaller dumps hold only some pages of a table, and a search has to get past the others.
func (vm *VM) storedStart(table Address, index, count int) Address {
	for index < count && vm.reads < maxReads {
		entry := table + Address(index)*functionSize
		vm.memory.ClearError()
		if start := vm.u32(entry); !vm.memory.Failed() {
			return Address(start)
		}
		restOfPage := core.PageSize - int(entry%core.PageSize)
		index += (restOfPage + functionSize - 1) / functionSize
	}
	return math.MaxUint32
}

// Handler returns the kind of block that a funclet runs. A filter's handler is a catch block,
// and so is one that the dump has no clause for.
func (vm *VM) Handler(code *Code) assembly.ClauseKind {
	// Both kinds of table start a clause with the same five numbers, and end it with the filter's offset.
	const handlerStart, kindMask = 12, 7
	const compiledSize, compiledFilter, precompiledSize, precompiledFilter = 32, 24, 24, 20
	vm.memory.ClearError()
	var table, count, size, filter Address
	if code.image != nil {
		table, count = vm.precompiledClauses(code)
		count, size, filter = count/precompiledSize, precompiledSize, precompiledFilter
	} else {
		list := vm.pointer(code.header + vm.headerClauses)
		table, count, size, filter = list+wordSize, vm.pointer(list-wordSize), compiledSize, compiledFilter
	}
	offset := uint32(code.Begin - code.Start)
	for i := range min(count, maxClauses) {
		clause := table + i*size
		switch kind := assembly.ClauseKind(vm.u32(clause) & kindMask); {
		case vm.memory.Failed():
			return assembly.Catch
		case kind == assembly.Filter && vm.u32(clause+filter) == offset:
			return kind
		case vm.u32(clause+handlerStart) == offset:
			return kind &^ assembly.Filter
		}
	}
	return assembly.Catch
}
