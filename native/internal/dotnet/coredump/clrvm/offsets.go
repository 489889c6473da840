package clrvm

import (
	"iter"

	"github.com/triage/triage/native/internal/dotnet/symbols"
)

const (
	// offsetBias is added to each IL offset, which makes the three markers the least.
	offsetBias = 3
	// maxMapSize bounds one method's map, in bytes.
	maxMapSize = 4 << 20
)

// ILOffset returns the IL offset of the statement or call that an address in code belongs
// to, or one of the markers [symbols.NoMapping], [symbols.Prologue] and [symbols.Epilogue].
func (vm *VM) ILOffset(code *Code, at Address) uint32 {
	vm.memory.ClearError()
	data := vm.readMap(code)
	if vm.memory.TakeError() != nil {
		return symbols.NoMapping
	}
	entries := nibbleEntries
	if vm.packedOffsets {
		entries = packedEntries
	}
	found, place := symbols.NoMapping, code.Start
	for step, offset := range entries(&bitReader{data: data}) {
		place += Address(step)
		if place > at {
			break
		}
		found = offset - offsetBias
	}
	return found
}

func (vm *VM) readMap(code *Code) []byte {
	const maxHeadSize, instrumented = 24, 0xffffffff
	var at Address
	if code.image != nil {
		at = vm.precompiledOffsets(code)
	} else {
		at = vm.compiledOffsets(code)
	}
	if at == 0 || vm.memory.Failed() {
		return nil
	}
	// The head may be shorter than the most, and end the last page that the dump has.
	head := &bitReader{data: vm.memory.Bytes(at, maxHeadSize)}
	vm.memory.ClearError()
	size, skip := head.number(), uint32(0)
	if size == instrumented {
		// A profiler has changed the IL. The second map is of the IL in the DLL.
		skip = head.number()
		size = head.number()
	}
	head.number() // the size of the variables' locations
	head.align()
	return vm.memory.Bytes(at+Address(head.position/8)+Address(skip), int(min(size, maxMapSize)))
}

// compiledOffsets steps over the optional parts that a byte of flags announces.
func (vm *VM) compiledOffsets(code *Code) Address {
	const hasPatchpoints, hasInlineTree = 1, 2
	at := vm.pointer(code.header + vm.headerOffsets)
	if at == 0 {
		return 0
	}
	flags := vm.u8(at)
	at++
	if flags&hasPatchpoints != 0 {
		at += vm.patchpointSize + 4*Address(vm.u32(at+vm.patchpointCount))
	}
	if flags&hasInlineTree != 0 {
		at += 4 + Address(vm.u32(at))
	}
	return at
}

// nibbleEntries yields each entry's distance in machine code from the one before, and its biased IL offset.
func nibbleEntries(r *bitReader) iter.Seq2[uint32, uint32] {
	return func(yield func(step, offset uint32) bool) {
		for range r.number() {
			step := r.number()
			offset := r.number()
			r.number() // the reason for the entry
			if r.overrun() || !yield(step, offset) {
				return
			}
		}
	}
}

// packedEntries is nibbleEntries for a map whose head gives the widths of its fields.
func packedEntries(r *bitReader) iter.Seq2[uint32, uint32] {
	const reasonBits = 2
	return func(yield func(step, offset uint32) bool) {
		count := r.number()
		stepBits := min(r.number(), 31) + 1
		offsetBits := min(r.number(), 31) + 1
		r.align()
		for range count {
			r.bits(reasonBits)
			step := r.bits(stepBits)
			offset := r.bits(offsetBits)
			if r.overrun() || !yield(step, offset) {
				return
			}
		}
	}
}

// A bitReader starts at each byte's lowest bit. Past its end it reads zeros.
type bitReader struct {
	data     []byte
	position int
}

func (r *bitReader) overrun() bool { return r.position > 8*len(r.data) }

func (r *bitReader) align() { r.position = (r.position + 7) &^ 7 }

// bits reads up to 32 bits.
func (r *bitReader) bits(count uint32) uint32 {
	var window [8]byte
	copy(window[:], r.data[min(r.position/8, len(r.data)):])
	value := le.Uint64(window[:]) >> (r.position % 8) & (1<<count - 1)
	r.position += int(count)
	return uint32(value)
}

// number reads three bits a nibble, the highest first. A nibble's top bit says that another follows.
func (r *bitReader) number() (value uint32) {
	for {
		nibble := r.bits(4)
		value = value<<3 | nibble&7
		if nibble&8 == 0 {
			return value
		}
	}
}
