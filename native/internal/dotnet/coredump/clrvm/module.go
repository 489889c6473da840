package clrvm

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/triage/triage/native/internal/core"
	"github.com/triage/triage/native/internal/dotnet/assembly"
	"github.com/triage/triage/native/internal/dotnet/symbols"
	"github.com/triage/triage/native/internal/platform"
)

// maxImageBytes is how much of all DLLs is read for one core. CoreLib takes 4 MiB.
const maxImageBytes = 512 << 20

// An image is a module's DLL, as it lies in the process.
type image struct {
	// Methods is nil if there is an error.
	*assembly.Methods
	err        error
	name, mvid string
}

// A placement says where a DLL is in memory.
type placement struct {
	base, size Address
	// mapped says that each section lies at its address. Otherwise the file lies there as it is.
	mapped bool
	// emitted says that there is only metadata, of a module made at run time.
	emitted bool
}

// imageOf never returns nil. It leaves the memory with no error.
func (vm *VM) imageOf(module Address) *image {
	m := vm.modules[module]
	if m == nil {
		m = vm.openModule(module)
		vm.memory.ClearError()
		vm.modules[module] = m
	}
	return m
}

func (vm *VM) openModule(module Address) *image {
	const isMapped = 1
	vm.memory.ClearError()
	var p placement
	if layout := vm.follow(vm.follow(vm.follow(module, vm.moduleAssembly), vm.assemblyImage), vm.imageLayout); layout != 0 {
		p = placement{base: vm.pointer(layout + vm.layoutBase), size: Address(vm.u32(layout + vm.layoutSize)), mapped: vm.u32(layout+vm.layoutFlags)&isMapped != 0}
	} else if emitted := vm.follow(module, vm.moduleEmitted); emitted != 0 {
		p = placement{base: emitted + vm.emittedData, size: Address(vm.u32(emitted)), emitted: true}
	}
	if err := vm.memory.TakeError(); err != nil || p.base == 0 {
		m := &image{err: cmp.Or(err, errors.New("it was made at run time, and the dump has no metadata of it"))}
		vm.memory.Problem("the methods of a module have no names: %v", m.err)
		return m
	}
	if m := vm.images[p.base]; m != nil {
		return m
	}
	m := vm.readImage(p)
	if core.IsMissing(m.err) && vm.supplyFile(module, p) {
		m = vm.readImage(p)
	}
	switch name := cmp.Or(m.name, "a module"); {
	case core.IsMissing(m.err):
		vm.memory.Problem("the dump lacks the pages of %s, so its methods have no names; give the file that ran with --symbols", name)
	case m.err != nil:
		vm.memory.Problem("the methods of %s have no names: %v", name, m.err)
	}
	vm.images[p.base] = m
	return m
}

func (vm *VM) readImage(p placement) *image {
	m := &image{name: platform.BaseName(vm.memory.FileAt(p.base))}
	open := assembly.Open
	if p.mapped {
		open = assembly.OpenMapped
	} else if p.emitted {
		open = assembly.OpenMetadata
	}
	headers, err := open(io.NewSectionReader(memoryFile{vm, p.base}, 0, int64(min(p.size, maxImageBytes))))
	if err == nil {
		m.Methods, err = headers.Methods()
	}
	if err != nil {
		m.err = err
		return m
	}
	// With no id, a module merely has no lines.
	m.mvid, _ = headers.MVID()
	// A DLL in a single-file application is mapped from the executable, and one loaded from bytes from nothing.
	if !strings.HasSuffix(strings.ToLower(m.name), ".dll") {
		m.name = strings.ToValidUTF8(m.ModuleName(), "\uFFFD")
	}
	return m
}

// A memoryFile reads the process's memory from an address on.
type memoryFile struct {
	vm   *VM
	base Address
}

func (f memoryFile) ReadAt(into []byte, offset int64) (int, error) {
	if f.vm.imageBudget < int64(len(into)) {
		return 0, errors.New("the dump's DLLs are larger than the limit")
	}
	f.vm.memory.ClearError()
	if !f.vm.memory.Read(f.base+Address(offset), into) {
		return 0, f.vm.memory.TakeError()
	}
	f.vm.imageBudget -= int64(len(into))
	return len(into), nil
}

// supplyFile looks for the file that a DLL was mapped from, of which a kernel's core has no page
// and so no id. It must have the size that the runtime noted, and as many methods.
func (vm *VM) supplyFile(module Address, p placement) bool {
	mapping, found := vm.memory.MappingAt(p.base)
	methods := int(vm.u32(module+vm.moduleMethods+vm.lookupCount)) - 1
	if !found {
		return false
	}
	// In a single-file application the DLL lies some way into the file.
	start := int64(mapping.Offset + uint64(p.base-mapping.Start))
	file := vm.memory.OpenFile(mapping.Path, func(f *core.File) bool {
		headers, err := assembly.Open(io.NewSectionReader(f, start, f.Size()-start))
		if err != nil || p.mapped && Address(headers.MappedSize()) != p.size || !p.mapped && start == 0 && Address(f.Size()) != p.size {
			return false
		}
		table, err := headers.Methods()
		return err == nil && table.Count() == methods
	})
	if file == nil {
		return false
	}
	for _, part := range vm.memory.Files {
		if part.Path == mapping.Path && part.End > p.base && part.Start < p.base+p.size {
			vm.memory.Supply(part.Start, uint64(part.End-part.Start), file, int64(part.Offset))
		}
	}
	// Each release of the framework has a folder of its own, but an application is rebuilt in place.
	if name := platform.BaseName(mapping.Path); !symbols.IsFramework(name) && !slices.Contains(vm.MatchedBySize, name) {
		vm.MatchedBySize = append(vm.MatchedBySize, name)
		vm.memory.Symbols.Warn(file.Path, "was matched to a core by name, size and number of methods alone; if another build ran, names and lines are wrong")
	}
	return true
}
