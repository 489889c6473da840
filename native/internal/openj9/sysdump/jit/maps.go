package jit

import (
	"errors"
	"sort"

	"github.com/triage/triage/native/internal/openj9/sysdump/blob"
	"github.com/triage/triage/native/internal/openj9/sysdump/j9vm"
	"github.com/triage/triage/native/internal/openj9/sysdump/methods"
)

// MaxInlineDepth ends a cycle of inlined calls. The compiler stops far sooner.
const MaxInlineDepth = 1000

// A call is a method and the bytecode offset at which it stands.
type call struct {
	method j9vm.Address
	pc     int
}

// A mapReader reads a compiled method's stack maps for the one thing that a
// walk needs of them: which bytecode each stretch of machine code is for.
type mapReader struct {
	vm     *j9vm.VM
	bodies map[j9vm.Address]*bodyMaps

	flags, atlas, inlinedCalls                 blob.Field
	mapCount, mapBytes, internalPointers       blob.Field
	siteMethod, siteInfo                       blob.Field
	atlasSize, siteSize                        j9vm.Address
	hasWideOffsets, isStub, hasInternalPointer uint64
	// The parts of a TR_ByteCodeInfo. In a map, the first says that nothing follows.
	isBare, caller, bytecode blob.BitField
}

type bodyMaps struct {
	// stretches is sorted by offset.
	stretches           []stretch
	inlined, inlineSize j9vm.Address
}

type stretch struct{ offset, info uint32 }

func newMapReader(vm *j9vm.VM, l *blob.Layout) mapReader {
	body, atlas := l.Struct("J9JITExceptionTable"), l.Struct("J9JITStackAtlas")
	site, info := l.Struct("TR_InlinedCallSite"), l.Struct("TR_ByteCodeInfo")
	return mapReader{
		vm: vm, bodies: map[j9vm.Address]*bodyMaps{},
		flags: body.Field("flags"), atlas: body.Field("gcStackAtlas"), inlinedCalls: body.Field("inlinedCalls"),
		mapCount: atlas.Field("numberOfMaps"), mapBytes: atlas.Field("numberOfMapBytes"),
		internalPointers: atlas.Field("internalPointerMap"), atlasSize: atlas.Size(),
		siteMethod: site.Field("_methodInfo"), siteInfo: site.Field("_byteCodeInfo"), siteSize: site.Size(),
		hasWideOffsets:     l.Constant("JIT_METADATA_GC_MAP_32_BIT_OFFSETS"),
		isStub:             l.Optional("JIT_METADATA_IS_STUB"),
		hasInternalPointer: l.Constant("INTERNAL_PTR_REG_MASK"),
		isBare:             info.BitField("_doNotProfile"), caller: info.BitField("_callerIndex"), bytecode: info.BitField("_byteCodeIndex"),
	}
}

// calls returns the calls under way at an offset into a body, innermost first. The last is of outer.
func (r *mapReader) calls(body, outer, offset j9vm.Address) ([]call, error) {
	maps := r.bodies[body]
	if maps == nil {
		maps = r.readMaps(body)
	}
	if err := r.vm.TakeError(); err != nil {
		return nil, err
	}
	r.bodies[body] = maps

	// A return address is one past its call, and may be the first of the next stretch.
	count := sort.Search(len(maps.stretches), func(i int) bool { return j9vm.Address(maps.stretches[i].offset) >= offset })
	if count == 0 && (len(maps.stretches) == 0 || j9vm.Address(maps.stretches[0].offset) > offset) {
		return []call{{outer, methods.NoPC}}, nil
	}
	info := maps.stretches[max(count, 1)-1].info

	var calls []call
	for depth := 0; maps.inlined != 0 && r.caller.Signed(info) >= 0 && !r.vm.Failed(); depth++ {
		if depth == MaxInlineDepth {
			return nil, errors.New("its inlined calls loop")
		}
		site := maps.inlined + j9vm.Address(r.caller.Signed(info))*maps.inlineSize
		// Unloading a class sets all bits of its inlined methods, or on some processors the lowest.
		if method := r.vm.Follow(site, r.siteMethod); method&1 == 0 {
			calls = append(calls, call{method, r.bytecode.Signed(info)})
		}
		info = uint32(r.vm.Uint(site+r.siteInfo.Offset, 4))
	}
	return append(calls, call{outer, r.bytecode.Signed(info)}), r.vm.TakeError()
}

func (r *mapReader) readMaps(body j9vm.Address) *bodyMaps {
	vm := r.vm
	flags, atlas := vm.Get(body, r.flags), vm.Follow(body, r.atlas)
	if atlas == 0 || flags&r.isStub != 0 {
		return &bodyMaps{}
	}
	offsetSize := 2
	if flags&r.hasWideOffsets != 0 {
		offsetSize = 4
	}
	offsetRoom := j9vm.Address(offsetSize)
	if vm.Arch == "arm" {
		offsetRoom = 4
	}
	mapBytes, internalPointers := vm.Follow(atlas, r.mapBytes), vm.Get(atlas, r.internalPointers) != 0
	maps := &bodyMaps{
		stretches:  make([]stretch, uint16(vm.Get(atlas, r.mapCount))),
		inlined:    vm.Follow(body, r.inlinedCalls),
		inlineSize: r.siteSize + mapBytes,
	}
	at := atlas + r.atlasSize + mapBytes
	for i := range maps.stretches {
		s := stretch{offset: uint32(vm.Uint(at, offsetSize)), info: uint32(vm.Uint(at+offsetRoom, 4))}
		maps.stretches[i] = s
		if at += offsetRoom + 4; r.isBare.Signed(s.info) != 0 {
			continue
		}
		// The rest is for the collector: saved registers, live registers, and live slots.
		registers := vm.Uint(at+4, 4)
		if at += 8; registers&r.hasInternalPointer != 0 && internalPointers {
			at += 1 + j9vm.Address(vm.Uint(at, 1))
		}
		const monitorsFollow = 0x80
		if at += mapBytes; vm.Uint(at-1, 1)&monitorsFollow != 0 {
			at += mapBytes
		}
	}
	return maps
}
