package dumptest

import "slices"

// A Call is a method and a bytecode offset. A nil method is one that was unloaded.
type Call struct {
	Method *Method
	PC     int
}

// A Body is a compiled method with one return address of interest.
type Body struct {
	// Calls is innermost first, and ends with the compiled method.
	Calls []Call
	// Cold puts the return address in the cold code, and Huge beyond the reach of 16-bit offsets.
	Cold, Huge bool

	// Metadata is the J9JITExceptionTable, and Inlined the first of its inlined calls.
	Metadata, Inlined Struct
	returnAddress     uint64
}

const (
	frameSlots = 5
	// Code caches are apart from all segments, as machine code is not in a dump.
	codeStart, codeCacheSize = 0x5000_0000, 0x2_0000
	// returnToInterpreter is in the JIT's return table, and toDecompiler is nowhere.
	returnToInterpreter, toDecompiler = 0x3000_0010, 0x3000_0020
)

// Compile adds a body, in a code cache of its own.
func (d *Dump) Compile(b Body) *Body {
	start := uint64(codeStart + len(d.bodies)*codeCacheSize)
	offset, offsetSize, outer := uint64(0x40), uint64(2), b.Calls[len(b.Calls)-1].Method
	b.Metadata = d.alloc("J9JITExceptionTable").Set("ramMethod", outer.At).Set("totalFrameSize", frameSlots).Set("slots", argSlots)
	if b.Cold {
		offset = 0x4040
	}
	if b.Huge {
		offset, offsetSize = 0x1_0040, 4
		b.Metadata.Set("flags", d.constant("JIT_METADATA_GC_MAP_32_BIT_OFFSETS"))
	}
	b.returnAddress = start + offset
	b.Metadata.Set("startPC", start).Set("endWarmPC", start+offset+8).Set("endPC", start+offset+8)
	if b.Cold {
		b.Metadata.Set("endWarmPC", start+0x20).Set("startColdPC", start+offset-8)
	}

	// The nth call is inlined by site n-1, counting from the outermost.
	const mapBytes = 2
	info := func(depth int, bare uint64) []byte {
		caller, pc := uint64(depth-1)&0x1FFF, uint64(b.Calls[len(b.Calls)-1-depth].PC)
		if d.options.BigEndian {
			return d.encode(4, bare<<31|caller<<17|pc)
		}
		return d.encode(4, bare|caller<<2|pc<<15)
	}
	for depth := range len(b.Calls) - 1 {
		method := ^uint64(0)
		if m := b.Calls[len(b.Calls)-2-depth].Method; m != nil {
			method = m.At
		}
		site := d.allocAligned("TR_InlinedCallSite", 1).Set("_methodInfo", method)
		d.write(site.Addr("_byteCodeInfo"), info(depth, 0))
		d.data.Reserve(mapBytes, 1)
		if depth == 0 {
			b.Inlined = site
			b.Metadata.Set("inlinedCalls", site.At)
		}
	}

	// Maps of every shape come before the one that counts, and another starts right at the return address.
	atlas := d.alloc("J9JITStackAtlas").Set("numberOfMaps", 5).Set("numberOfMapBytes", mapBytes).Set("internalPointerMap", 1)
	at := func(offset uint64) []byte { return d.encode(offsetSize, offset) }
	d.extend(slices.Concat(make([]byte, mapBytes),
		at(0), info(0, 1),
		at(4), info(0, 0), d.encode(4, 0), d.encode(4, 1<<31), []byte{3, 9, 9, 9}, []byte{1, 0},
		at(8), info(0, 0), d.encode(4, 0), d.encode(4, 0), []byte{1, 0x80}, []byte{7, 7},
		at(offset-4), info(len(b.Calls)-1, 1),
		at(offset), make([]byte, 16)))
	b.Metadata.Set("gcStackAtlas", atlas.At)
	d.bodies = append(d.bodies, &b)
	return &b
}

func (d *Dump) linkBodies() {
	if len(d.bodies) > 0 {
		tree := d.alloc("J9AVLTree").Set("rootNode", d.codeCaches(0, len(d.bodies)))
		d.vm.Set("jitConfig", d.alloc("J9JITConfig").Set("translationArtifacts", tree.At).Set("i2jReturnTable", d.words(0, returnToInterpreter)).At)
	}
}

// codeCaches returns the root of a tree of the bodies from one index up to another.
func (d *Dump) codeCaches(from, to int) uint64 {
	middle := (from + to) / 2
	b, start := d.bodies[middle], uint64(codeStart+middle*codeCacheSize)
	bucket := b.Metadata.At | 1
	if middle%2 == 1 {
		bucket = d.words(d.bodies[0].Metadata.At, bucket)
	}
	buckets := make([]uint64, codeCacheSize/512)
	buckets[(b.returnAddress-start)/512] = bucket
	cache := d.alloc("J9JITHashTable").Set("start", start).Set("end", start+codeCacheSize).Set("buckets", d.words(buckets...))
	const balance = 1
	node := cache.inner("parentAVLTreeNode")
	if from < middle {
		node.point("rightChild", d.codeCaches(from, middle)|balance)
	}
	if middle+1 < to {
		node.point("leftChild", d.codeCaches(middle+1, to))
	}
	return cache.At
}
