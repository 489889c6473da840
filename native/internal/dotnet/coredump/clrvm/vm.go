// Package clrvm reads the structures of the .NET runtime in a core.
//
//   - vm.go finds the runtime and checks its layout; version.go tells its release.
//   - layout.go is the table of built-in facts, and descriptor.go the runtime's own account, which overrides it.
//   - thread.go reads threads, record.go their transition records, and wait.go the locks that they wait for.
//   - code.go and readytorun.go find the method at an address, and offsets.go the place in its IL.
//   - module.go opens DLLs; method.go, object.go and exception.go read names and values.
//
// A dump may lack any page, so a read that fails costs only the fact that was asked for.
package clrvm

import (
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/triage/triage/native/internal/core"
	"github.com/triage/triage/native/internal/platform"
)

// An Address is a place in the dumped process.
type Address = core.Address

const (
	wordSize = 8
	// tableExport is an array of the addresses of globals, and then of classes, for the runtime's debugger library.
	tableExport = "g_dacTable"
	// maxTableEntries is well above the 158 of the longest table.
	maxTableEntries = 256
	// maxReads is a hundred times what a core of 2,000 threads takes.
	maxReads       = 1 << 25
	runtimeLibrary = "libcoreclr.so"
	// codeMapping backs the JIT's code, unless DOTNET_EnableWriteXorExecute is 0.
	codeMapping = "memfd:doublemapper"
	// entryPoint is AT_ENTRY, in the auxiliary vector.
	entryPoint = 9
)

var le = binary.LittleEndian

// A VM is the runtime in a core. It is not safe for concurrent use.
type VM struct {
	// Library holds the runtime's code: libcoreclr.so, or a single-file application. It is nil if the core has lost its header.
	Library *core.Library
	// Version is such as "10.0.12", and Release its first number. They are "" and 0 if the core does not tell.
	Version string
	Release int
	// Described says that the runtime's own descriptor was found.
	Described bool
	// HasAllThreads says that the runtime's list of threads was read to its end.
	HasAllThreads bool
	// MatchedBySize names the application's files that were read in place of pages that the core lacks.
	MatchedBySize []string

	memory *core.Memory
	*layout
	design
	table       []Address
	codeMap     Address
	syncTable   Address
	recordNames map[Address]string
	threads     []*Thread
	threadsAt   map[Address]*Thread
	// unreadable is why no managed code can be found, or nil.
	unreadable error

	reads       int
	imageBudget int64
	images      map[Address]*image
	modules     map[Address]*image
	precompiled map[Address]*precompiled
	methods     map[Address]*Method
	fields      map[fieldKey]Address
}

// IsIn reports whether a core is of a .NET process.
func IsIn(c *core.Core) bool {
	if c.HasLibrary(runtimeLibrary) || c.HasLibrary(codeMapping) {
		return true
	}
	program := c.LibraryAt(Address(c.Auxv[entryPoint]))
	return program != nil && program.Export(tableExport) != 0
}

// Find returns the runtime, with its version. [VM.Open] reads on.
func Find(c *core.Core) *VM {
	vm := &VM{
		memory: core.NewMemory(c), Library: c.Library(runtimeLibrary), imageBudget: maxImageBytes,
		images: map[Address]*image{}, modules: map[Address]*image{}, precompiled: map[Address]*precompiled{},
		threadsAt: map[Address]*Thread{}, methods: map[Address]*Method{}, fields: map[fieldKey]Address{},
	}
	if !c.HasLibrary(runtimeLibrary) {
		vm.Library = c.LibraryAt(Address(c.Auxv[entryPoint]))
	}
	vm.readVersion()
	return vm
}

// Open finds the code and the threads. What is amiss leaves a VM that knows less.
func (vm *VM) Open() {
	defer vm.memory.ClearError()
	if vm.unreadable = vm.open(); vm.unreadable != nil {
		vm.memory.Problem("no managed frame can be read: %v", vm.unreadable)
	}
}

func (vm *VM) open() error {
	var known bool
	if vm.design, known = designs[vm.Release]; !known || vm.Library == nil {
		return errors.New("the dump has lost the pages that tell which runtime this is")
	}
	table := vm.export(tableExport)
	if table == 0 {
		return fmt.Errorf("the dump lacks the exports of %s; give that file, of .NET %s, with --symbols", platform.BaseName(vm.Library.Path), vm.Version)
	}
	described := readDescriptor(vm.memory, vm.Library)
	vm.layout, vm.Described = newLayout(vm.Release, described), described != nil
	for entry := range slices.Chunk(vm.memory.Bytes(table, maxTableEntries*wordSize), wordSize) {
		if len(entry) == wordSize {
			vm.table = append(vm.table, Address(le.Uint64(entry)))
		}
	}
	if len(vm.table) <= int(vm.storeIndex) {
		return vm.memory.TakeError()
	}

	// Each global is taken only if it leads to what it should.
	maps := []Address{described.global(vm.memory, "ExecutionManagerCodeRangeMapAddress"), vm.table[vm.codeMapIndex]}
	found := slices.IndexFunc(maps, vm.isCodeMap)
	if found < 0 {
		return fmt.Errorf("the runtime's map of its code is missing, damaged, or not laid out as in .NET %d", vm.Release)
	}
	vm.codeMap = maps[found]
	stores := slices.Concat([]Address{described.global(vm.memory, "ThreadStore"), vm.table[vm.storeIndex]}, vm.table)
	if found = slices.IndexFunc(stores, vm.isThreadStore); found < 0 {
		vm.memory.Problem("the runtime's list of threads is missing or damaged, so no thread has a name, an exception or a lock")
		return nil
	}
	vm.readThreads(stores[found])
	vm.nameRecords(described)
	return nil
}

// export also looks in the file, for a table that patchelf has moved to pages which a core leaves out.
func (vm *VM) export(name string) Address {
	if at := vm.Library.Export(name); at != 0 || vm.Library.File() == nil {
		return at
	}
	library, err := elf.NewFile(vm.Library.File())
	if err != nil {
		return 0
	}
	// What cannot be read exports nothing.
	exports, _ := library.DynamicSymbols()
	if i := slices.IndexFunc(exports, func(s elf.Symbol) bool { return s.Name == name }); i >= 0 {
		return vm.Library.Bias + Address(exports[i].Value)
	}
	return 0
}

// read counts, since damaged tables can lead every thread through the same long search.
func (vm *VM) read(at Address, size int) uint64 {
	vm.reads++
	if vm.reads == maxReads {
		vm.memory.Problem("reading the runtime's structures took more than %d steps, the limit", maxReads)
	}
	if vm.reads >= maxReads {
		at = 0
	}
	return vm.memory.Uint(at, size)
}

func (vm *VM) pointer(at Address) Address { return Address(vm.read(at, wordSize)) }

// follow reads a field of a structure. Every field of a null pointer is 0.
func (vm *VM) follow(structure, field Address) Address {
	if structure == 0 || field == none {
		return 0
	}
	return vm.pointer(structure + field)
}

func (vm *VM) u8(at Address) uint32  { return uint32(vm.read(at, 1)) }
func (vm *VM) u16(at Address) uint32 { return uint32(vm.read(at, 2)) }
func (vm *VM) u32(at Address) uint32 { return uint32(vm.read(at, 4)) }
