// Package jit maps return addresses in OpenJ9's compiled code to the methods
// that were running there, inlined ones included. It reads only the compiler's
// metadata, never machine code.
package jit

import (
	"errors"
	"fmt"
	"slices"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/openj9/sysdump/blob"
	"github.com/triage/triage/native/internal/openj9/sysdump/j9vm"
	"github.com/triage/triage/native/internal/openj9/sysdump/methods"
)

const (
	// bucketShift makes a hash bucket cover 512 bytes of code. The blob does not have it.
	bucketShift = 9
	// Sound metadata comes nowhere near these; they end the loops that damage makes.
	maxTreeDepth    = 64
	maxBucketLength = 1 << bucketShift
	maxReturnPoints = 64
)

// A Site is a return address in compiled code.
type Site struct {
	// Frames lists the inlined methods, innermost first, and last the compiled one.
	Frames []native.Frame
	// FrameSlots is the size of the machine frame, and ArgSlots of the arguments above it.
	FrameSlots, ArgSlots j9vm.Address
}

// An Index looks up return addresses, each once.
type Index struct {
	vm      *j9vm.VM
	methods *methods.Table
	sites   map[j9vm.Address]*Site
	// config is the J9JITConfig, or 0 with the compiler off. With err, no lookup can succeed.
	config       j9vm.Address
	err          error
	returnPoints []j9vm.Address

	tree, root, left, right, start, end, buckets blob.Field
	balanceBits                                  j9vm.Address
	returnTable                                  blob.Field
	returnTableSize                              uint64

	startPC, endWarmPC, startColdPC, endPC blob.Field
	method, frameSlots, argSlots           blob.Field
	maps                                   mapReader
}

// NewIndex returns an index of the VM's compiled code. What it cannot read
// shows at the first lookup, since an interpreted stack needs none of it.
func NewIndex(vm *j9vm.VM, table *methods.Table) *Index {
	x := &Index{vm: vm, methods: table, sites: map[j9vm.Address]*Site{}}
	l := vm.Blob.Layout()
	x.config = vm.Follow(vm.JavaVM, l.Struct("J9JavaVM").Optional("jitConfig"))
	if x.err = vm.TakeError(); x.config == 0 {
		return x
	}
	config, node, hash, body := l.Struct("J9JITConfig"), l.Struct("J9AVLTreeNode"), l.Struct("J9JITHashTable"), l.Struct("J9JITExceptionTable")
	x.tree, x.root = config.Field("translationArtifacts"), l.Struct("J9AVLTree").Field("rootNode")
	x.left, x.right, x.balanceBits = node.Field("leftChild"), node.Field("rightChild"), j9vm.Address(l.Constant("AVL_BALANCEMASK"))
	x.start, x.end, x.buckets = hash.Field("start"), hash.Field("end"), hash.Field("buckets")
	x.returnTable, x.returnTableSize = config.Field("i2jReturnTable"), l.Constant("J9SW_JIT_RETURN_TABLE_SIZE")
	x.startPC, x.endWarmPC = body.Field("startPC"), body.Field("endWarmPC")
	x.startColdPC, x.endPC = body.Field("startColdPC"), body.Field("endPC")
	x.method, x.frameSlots, x.argSlots = body.Field("ramMethod"), body.Field("totalFrameSize"), body.Field("slots")
	x.maps = newMapReader(vm, l)
	x.err = l.Err()
	return x
}

// Site returns what a return address stands for, or nil if it is not in compiled code.
func (x *Index) Site(pc j9vm.Address) (*Site, error) {
	if site, known := x.sites[pc]; known || x.config == 0 || x.err != nil {
		return site, x.err
	}
	body, err := x.findBody(pc)
	if err != nil {
		return nil, fmt.Errorf("the JIT's index cannot be read for %v: %w", pc, err)
	}
	var site *Site
	if body != 0 {
		if site, err = x.readSite(body, pc); err != nil {
			return nil, fmt.Errorf("the JIT's metadata for %v cannot be read: %w", pc, err)
		}
	}
	x.sites[pc] = site
	return site, nil
}

// ReturnsToInterpreter reports whether an address is one at which compiled code
// goes back to the interpreter that called it.
func (x *Index) ReturnsToInterpreter(pc j9vm.Address) (bool, error) {
	if x.returnPoints == nil && x.config != 0 {
		table := x.vm.Follow(x.config, x.returnTable)
		points := make([]j9vm.Address, min(x.returnTableSize, maxReturnPoints))
		for i := range points {
			points[i] = x.vm.Pointer(table + j9vm.Address(i)*x.vm.Slot)
		}
		if err := x.vm.TakeError(); err != nil {
			return false, fmt.Errorf("the JIT's return table cannot be read: %w", err)
		}
		x.returnPoints = points
	}
	return pc != 0 && slices.Contains(x.returnPoints, pc), nil
}

// findBody returns the J9JITExceptionTable that covers pc, or 0. Each code
// cache is a node of a tree in which higher addresses lie to the left.
func (x *Index) findBody(pc j9vm.Address) (j9vm.Address, error) {
	vm := x.vm
	node := vm.Follow(vm.Follow(x.config, x.tree), x.root) &^ x.balanceBits
	for depth := 0; node != 0 && !vm.Failed(); depth++ {
		switch start := vm.Follow(node, x.start); {
		case depth == maxTreeDepth:
			return 0, errors.Join(errors.New("its tree loops"), vm.TakeError())
		case pc < start:
			node = vm.WideRelative(node+x.right.Offset, x.balanceBits)
		case pc >= vm.Follow(node, x.end):
			node = vm.WideRelative(node+x.left.Offset, x.balanceBits)
		default:
			body := x.searchBucket(vm.Follow(node, x.buckets)+(pc-start)>>bucketShift*vm.Slot, pc)
			return body, vm.TakeError()
		}
	}
	return 0, vm.TakeError()
}

// searchBucket reads a bucket, which is empty, one body with its low bit set,
// or a pointer to an array of bodies whose last has that bit.
func (x *Index) searchBucket(at, pc j9vm.Address) j9vm.Address {
	vm := x.vm
	if first := vm.Pointer(at); first != 0 && first&1 == 0 {
		at = first
	}
	for range maxBucketLength {
		entry := vm.Pointer(at)
		if entry == 0 {
			break
		}
		if body := entry &^ 1; x.covers(body, pc) {
			return body
		}
		if entry&1 != 0 {
			break
		}
		at += vm.Slot
	}
	return 0
}

func (x *Index) covers(body, pc j9vm.Address) bool {
	vm := x.vm
	if vm.Follow(body, x.startPC) <= pc && pc < vm.Follow(body, x.endWarmPC) {
		return true
	}
	cold := vm.Follow(body, x.startColdPC)
	return cold != 0 && cold <= pc && pc < vm.Follow(body, x.endPC)
}

func (x *Index) readSite(body, pc j9vm.Address) (*Site, error) {
	vm := x.vm
	site := &Site{FrameSlots: vm.Follow(body, x.frameSlots), ArgSlots: vm.Follow(body, x.argSlots)}
	calls, err := x.maps.calls(body, vm.Follow(body, x.method), pc-vm.Follow(body, x.startPC))
	if err != nil {
		return nil, err
	}
	site.Frames = make([]native.Frame, len(calls))
	for i, c := range calls {
		m, err := x.methods.Method(c.method)
		if err != nil {
			return nil, err
		}
		f := x.methods.Frame(m, c.pc)
		f.Inlined = i < len(calls)-1
		// What the JIT makes of a native method is only the glue that calls it.
		f.Compiled = f.Inlined || f.Type != native.FrameTransitionToUnmanaged
		f.Address = pc
		site.Frames[i] = f
	}
	return site, nil
}
