package code

import (
	"cmp"
	"fmt"
	"sort"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/hotspot/vmcore/vmstructs"
)

// maxInlineDepth is far above what any compiler inlines.
const maxInlineDepth = 1 << 10

// scopes is where an nmethod has its debug information.
type scopes struct {
	// A PcDesc ties an offset in the code to a scope. They are sorted.
	descriptions, descriptionsEnd Address
	data, metadata                Address
	// A deoptimized frame returns to one of the handlers, and has its true pc at OriginalPC.
	handlers   [2]Address
	OriginalPC Address
}

// Deoptimizes reports whether pc is what the VM put in place of a frame's return address to deoptimize it.
func (s *scopes) Deoptimizes(pc Address) bool { return pc == s.handlers[0] || pc == s.handlers[1] }

type scopeLayout struct {
	descriptions, descriptionsEnd, data, metadata vmstructs.Field
	// These lead to the sections that later releases keep outside the blob.
	immutable, mutable, relocationSize vmstructs.Field
	handlers                           [2]vmstructs.Field
	areOffsets                         bool
	originalPC, pcOffset, scopeOffset  vmstructs.Field
	descriptionSize                    Address
}

func newScopeLayout(vm *vmstructs.VM) scopeLayout {
	l := scopeLayout{
		descriptions:    vm.Field("nmethod::_scopes_pcs_offset"),
		descriptionsEnd: vm.Optional("nmethod::_dependencies_offset"),
		data:            vm.Field("nmethod::_scopes_data_begin", "nmethod::_scopes_data_offset"),
		areOffsets:      !vm.Has("nmethod::_scopes_data_begin"),
		immutable:       vm.Optional("nmethod::_immutable_data"),
		mutable:         vm.Optional("nmethod::_mutable_data"),
		handlers: [...]vmstructs.Field{
			vm.Field("nmethod::_deopt_handler_begin", "nmethod::_deopt_handler_offset", "nmethod::_deoptimize_offset", "nmethod::_deopt_handler_entry_offset"),
			vm.Optional("nmethod::_deopt_mh_handler_begin", "nmethod::_deopt_mh_handler_offset", "nmethod::_deoptimize_mh_offset"),
		},
		originalPC: vm.Field("nmethod::_orig_pc_offset"),
		pcOffset:   vm.Field("PcDesc::_pc_offset"), scopeOffset: vm.Field("PcDesc::_scope_decode_offset"), descriptionSize: vm.Size("PcDesc"),
	}
	if l.mutable.Exists() {
		l.relocationSize = vm.Field("nmethod::_relocation_size")
	} else {
		l.metadata = vm.Field("nmethod::_metadata_offset")
	}
	return l
}

func (c *Cache) readScopes(blob Address) scopes {
	vm, l := c.vm, &c.scopeLayout
	s := scopes{
		handlers:   [...]Address{c.place(blob, l.handlers[0], l.areOffsets), c.place(blob, l.handlers[1], l.areOffsets)},
		OriginalPC: Address(vm.Int(blob, l.originalPC)),
	}
	if l.immutable.Exists() {
		base := vm.Follow(blob, l.immutable)
		s.descriptions, s.data = base+vm.Follow(blob, l.descriptions), base+vm.Follow(blob, l.data)
		s.descriptionsEnd = s.data
	} else {
		s.descriptions, s.data = c.place(blob, l.descriptions, true), c.place(blob, l.data, l.areOffsets)
		s.descriptionsEnd = c.place(blob, l.descriptionsEnd, true)
	}
	switch {
	case l.mutable.Exists():
		s.metadata = vm.Follow(blob, l.mutable) + vm.Follow(blob, l.relocationSize)
	case l.immutable.Exists():
		// In between those two designs, the offset counts from the blob's data.
		s.metadata = c.place(blob, vm.Optional("CodeBlob::_data_offset"), true) + vm.Follow(blob, l.metadata)
	default:
		s.metadata = c.place(blob, l.metadata, true)
	}
	return s
}

// Frames returns the frames of a Compiled blob at pc, innermost first. Exact says that the compiler
// recorded this very place, as it does for each call. If not, they are those of the next place that it did.
func (c *Cache) Frames(b *Blob, pc Address) (frames []native.Frame, exact bool, err error) {
	scope, exact := c.scopeAt(b, pc)
	for scope != 0 && err == nil {
		// A scope names its caller's, its method by an index from 1, and its offset plus 1.
		s := c.vm.Stream(b.data + Address(scope))
		caller, index, offset := s.Uint(), s.Uint(), s.Uint()-1
		var m *Method
		if m, err = c.methods.At(c.vm.Pointer(b.metadata + Address(index-1)*word)); err == nil {
			frames = append(frames, m.Frame(max(offset, 0)))
		}
		scope = caller
		if len(frames) > maxInlineDepth {
			err = fmt.Errorf("more than %d methods are inlined", maxInlineDepth)
		}
	}
	if err := cmp.Or(c.vm.TakeError(), err); err != nil {
		return nil, false, fmt.Errorf("the scopes of %s at %v cannot be read: %w", b.Method.Name(), pc, err)
	}
	if frames == nil {
		frames, exact = []native.Frame{b.Method.Frame(-1)}, b.Method.Native
	}
	for i := range frames {
		frames[i].Compiled, frames[i].Inlined, frames[i].Address = true, i < len(frames)-1, pc
	}
	return frames, exact, nil
}

func (c *Cache) scopeAt(b *Blob, pc Address) (scope int, exact bool) {
	const mostDescriptions = 1 << 20
	if b.Method.Native {
		return 0, false
	}
	vm, want := c.vm, int(pc-b.Start)
	count := int(min((b.descriptionsEnd-b.descriptions)/max(c.descriptionSize, 1), mostDescriptions))
	row := func(i int) Address { return b.descriptions + Address(i)*c.descriptionSize }
	for i := sort.Search(count, func(i int) bool { return vm.Int(row(i), c.pcOffset) >= want }); i < count && !vm.Failed(); i++ {
		if scope = vm.Int(row(i), c.scopeOffset); scope != 0 {
			return scope, vm.Int(row(i), c.pcOffset) == want
		}
	}
	return 0, false
}
