package code

import (
	"fmt"
	"strings"

	"github.com/triage/triage/native/internal/hotspot/vmcore/vmstructs"
	"github.com/triage/triage/native/internal/text"
)

const longestName = 256

// A Kind is a kind of blob.
type Kind uint8

// The kinds that a walk tells apart.
const (
	Stub Kind = iota
	// Compiled is a Java method, or the wrapper of a native one.
	Compiled
	// Upcall is where foreign code calls Java without JNI.
	Upcall
	// Continuations holds the barrier that a thawed frame returns to while older ones are still in the heap.
	Continuations
)

// A Blob is one piece of generated code.
type Blob struct {
	Address Address
	Kind    Kind
	Name    string
	// FrameSize is in bytes, with the return address. It is 0 for code that keeps no frame of a fixed size.
	FrameSize Address
	// Start is the first instruction, and from Complete on the frame is built.
	Start, Complete Address
	// Method is set for a Compiled blob.
	Method *Method

	scopes
}

type codeHeap struct {
	low, high, segmentMap Address
	segmentShift          uint
}

// A Cache is the VM's code cache.
type Cache struct {
	scopeLayout
	vm      *vmstructs.VM
	methods *Methods
	heaps   []codeHeap
	blobs   map[Address]*Blob

	interpreter, interpreterEnd Address

	used, name, size, headerSize, frameSize, complete, start, method vmstructs.Field
	// startIsOffset says that the fields of a blob count from it, and are no pointers.
	startIsOffset bool
	blockSize     Address
}

// NewCache finds the code heaps and the interpreter.
func NewCache(vm *vmstructs.VM, methods *Methods) *Cache {
	c := &Cache{
		scopeLayout: newScopeLayout(vm), vm: vm, methods: methods, blobs: map[Address]*Blob{},
		used: vm.Field("HeapBlock::Header::_used"), blockSize: vm.Size("HeapBlock"),
		name: vm.Field("CodeBlob::_name"), size: vm.Field("CodeBlob::_size"), headerSize: vm.Field("CodeBlob::_header_size"),
		frameSize: vm.Field("CodeBlob::_frame_size"), complete: vm.Field("CodeBlob::_frame_complete_offset"),
		start: vm.Field("CodeBlob::_code_begin", "CodeBlob::_code_offset"), startIsOffset: !vm.Has("CodeBlob::_code_begin"),
		method: vm.Field("nmethod::_method"),
	}
	memory, segmentMap := vm.Field("CodeHeap::_memory").Offset, vm.Field("CodeHeap::_segmap").Offset
	low, high, shift := vm.Field("VirtualSpace::_low"), vm.Field("VirtualSpace::_high"), vm.Field("CodeHeap::_log2_segment_size")
	for _, at := range heapAddresses(vm) {
		c.heaps = append(c.heaps, codeHeap{vm.Follow(at+memory, low), vm.Follow(at+memory, high), vm.Follow(at+segmentMap, low), uint(vm.Int(at, shift))})
	}
	buffer, limit := vm.Field("StubQueue::_stub_buffer"), vm.Field("StubQueue::_buffer_limit")
	// A VM that failed as it started has no interpreter.
	if queue := vm.Follow(0, vm.Field("AbstractInterpreter::_code")); queue != 0 {
		c.interpreter = vm.Follow(queue, buffer)
		c.interpreterEnd = c.interpreter + Address(vm.Int(queue, limit))
	}
	return c
}

func heapAddresses(vm *vmstructs.VM) []Address {
	const mostHeaps = 16
	if only := vm.Optional("CodeCache::_heap"); only.Exists() {
		return []Address{vm.Follow(0, only)}
	}
	list := vm.Follow(0, vm.Field("CodeCache::_heaps"))
	data := vm.Follow(list, vm.Field("GrowableArray<int>::_data"))
	var heaps []Address
	for i := range min(vm.Int(list, vm.Field("GrowableArrayBase::_len", "GenericGrowableArray::_len")), mostHeaps) {
		heaps = append(heaps, vm.Pointer(data+Address(i)*word))
	}
	return heaps
}

// Contains reports whether an address is in the code cache.
func (c *Cache) Contains(pc Address) bool { return c.heapOf(pc) != nil }

// Interprets reports whether an address is in the interpreter.
func (c *Cache) Interprets(pc Address) bool { return pc >= c.interpreter && pc < c.interpreterEnd }

func (c *Cache) heapOf(pc Address) *codeHeap {
	for i := range c.heaps {
		if h := &c.heaps[i]; pc >= h.low && pc < h.high {
			return h
		}
	}
	return nil
}

// BlobAt returns the blob that holds an address. A heap's map has a byte for
// each segment: how far back to look for the start of its block.
func (c *Cache) BlobAt(pc Address) (*Blob, error) {
	const free, mostHops = 0xFF, 1 << 12
	vm, h := c.vm, c.heapOf(pc)
	if h == nil {
		return nil, fmt.Errorf("the return address %v is not in the code cache", pc)
	}
	segment := (pc - h.low) >> h.segmentShift
	back := Address(vm.Uint(h.segmentMap+segment, 1))
	for hops := 0; back != 0 && back != free && back <= segment && hops < mostHops; hops++ {
		segment -= back
		back = Address(vm.Uint(h.segmentMap+segment, 1))
	}
	block := h.low + segment<<h.segmentShift
	at := block + c.blockSize
	holds := back == 0 && vm.Int(block, c.used) != 0 && pc-at < Address(vm.Int(at, c.size))
	if err := vm.TakeError(); err != nil {
		return nil, fmt.Errorf("the code at %v cannot be read: %w", pc, err)
	}
	if !holds {
		return nil, fmt.Errorf("the return address %v is in an unused part of the code cache", pc)
	}
	if b := c.blobs[at]; b != nil {
		return b, nil
	}
	return c.readBlob(at)
}

func (c *Cache) readBlob(at Address) (*Blob, error) {
	vm := c.vm
	b := &Blob{
		Address: at, Name: vm.Text(vm.Follow(at, c.name), longestName),
		FrameSize: Address(max(vm.Int(at, c.frameSize), 0)) * word, Start: c.place(at, c.start, c.startIsOffset),
	}
	b.Complete = b.Start + Address(max(vm.Int(at, c.complete), 0))
	var method Address
	switch name := strings.ToLower(b.Name); {
	case name == "nmethod" || name == "native nmethod":
		b.Kind, b.scopes, method = Compiled, c.readScopes(at), vm.Follow(at, c.method)
	case strings.Contains(name, "upcall"):
		b.Kind = Upcall
	case strings.Contains(name, "continuation"):
		b.Kind = Continuations
	}
	err := vm.TakeError()
	if err == nil && b.Kind == Compiled {
		b.Method, err = c.methods.At(method)
	}
	if err != nil {
		return nil, fmt.Errorf("the code at %v cannot be read: %w", at, err)
	}
	c.blobs[at] = b
	return b, nil
}

// place reads a field that is a pointer in some releases, and an offset from the blob in others.
func (c *Cache) place(blob Address, f vmstructs.Field, isOffset bool) Address {
	if isOffset {
		return blob + Address(c.vm.Int(blob, f))
	}
	return c.vm.Follow(blob, f)
}

// StubName names the routine at pc as an hs_err file does. Many share one blob, whose name is
// all that is known without the library's file, as no table leads to the VM's list of them.
func (c *Cache) StubName(b *Blob, pc Address) string {
	const mostRoutines = 1 << 12
	if b.Kind != Stub || !strings.HasPrefix(b.Name, "StubRoutines") {
		return b.Name
	}
	// An entry has the next, a group and a name, and then the routine's start and end.
	vm, bounds := c.vm.Twin(), Address(3*word)
	if c.vm.Has("CodeCache::_heap") {
		// The oldest VMs put a serial number in between.
		bounds += word
	}
	entry := vm.Pointer(c.vm.Library.Symbol("_ZN12StubCodeDesc5_listE"))
	for n := 0; entry != 0 && n < mostRoutines; entry, n = vm.Pointer(entry), n+1 {
		if pc >= vm.Pointer(entry+bounds) && pc < vm.Pointer(entry+bounds+word) {
			group, name := vm.CString(vm.Pointer(entry+word), longestName), vm.CString(vm.Pointer(entry+2*word), longestName)
			if !vm.Failed() {
				return text.ModifiedUTF8(group) + "::" + text.ModifiedUTF8(name)
			}
		}
	}
	return b.Name
}

// AnchorOffset returns where in its frame an Upcall blob saves the thread's anchor.
// Few releases describe the field, but in all it is the header's last.
func (c *Cache) AnchorOffset(b *Blob) Address {
	return Address(c.vm.Uint(b.Address+Address(c.vm.Int(b.Address, c.headerSize))-word, 4))
}
