package dumptest

import (
	"slices"

	"github.com/triage/triage/native/internal/core/coretest"
	"github.com/triage/triage/native/internal/dotnet/dlltest"
)

const (
	// functionSize is that of a method's main body and of each funclet. Two make a word of the map of methods.
	functionSize = 128
	jitSize      = 1 << 16
	// ManagedFrame is the stack that a managed function takes, below its return address: RBP, and its locals.
	ManagedFrame = 8 + locals
	locals       = 0x100
	// epilogue is where a function has "pop rbp; ret".
	epilogue = 100
)

// A Module is a loaded DLL.
type Module struct {
	DLL dlltest.Module
	// Image is its memory. With Omitted set, the core lacks it as a kernel's does.
	Image *coretest.Segment

	p       *Process
	address uint64
	types   map[string]uint64
}

// Load maps a DLL as it is in its file.
func (p *Process) Load(dll dlltest.Module) *Module { return p.load(dll, false) }

func (p *Process) load(dll dlltest.Module, mapped bool) *Module {
	m := &Module{DLL: dll, Image: p.segment(), p: p, address: p.New(1200), types: map[string]uint64{}}
	m.Image.Bytes, _ = dll.Build()
	flags := uint64(0)
	if file := m.Image.Bytes; mapped {
		m.Image.Bytes, flags = slices.Concat(file[:dlltest.SectionOffset], make([]byte, dlltest.SectionRVA-dlltest.SectionOffset), file[dlltest.SectionOffset:]), 1
	}
	size := uint64(len(m.Image.Bytes))
	image := p.New(136)
	p.Put(image+p.by(120, 120, 128), 8, p.Words(0, m.Image.Start, size|flags<<32))
	p.Put(m.address+p.by(272, 280, 216), 8, p.Words(0, image))
	p.Put(m.address+p.by(784, 656, 448)+16, 4, uint64(len(dll.Methods)+1))
	p.Core.Files = append(p.Core.Files, coretest.File{Start: m.Image.Start, End: m.Image.Start + (size+4095)&^4095, Path: "/gone/" + dll.Name + ".dll"})
	return m
}

// Type returns a type's method table. Each field takes a word, in the order of the DLL.
func (m *Module) Type(name string) uint64 {
	if m.types[name] == 0 {
		p := m.p
		row, firstField := m.DLL.Rows(name)
		table, fields := p.New(64), p.New(uint64(16*len(m.DLL.Fields[name])+8))
		for i := range uint64(len(m.DLL.Fields[name])) {
			copy(p.at(fields+16*i), little(8, table, 0x18<<24|(uint64(firstField)+i)|(0x90<<24|8*i)<<32))
		}
		copy(p.at(table), little(8, 0, uint64(row)<<p.by(16, 8, 8), 0, m.address, 0, p.Words(0, 0, table, fields)))
		m.types[name] = table
	}
	return m.types[name]
}

// A Method is machine code: a main body, and a funclet for each of its clauses.
type Method struct {
	Start      uint64
	descriptor uint64
	il         *dlltest.Method
}

// At returns the address that the call at an index into the method's IL returns to, in its main body.
func (m *Method) At(op int) uint64 { return m.Start + 10 + 4*uint64(op) }

// In is [Method.At] in the funclet of a clause. Of a filter clause it is the filter's.
func (m *Method) In(clause, op int) uint64 { return m.At(op) + functionSize*uint64(clause+1) }

// Unmapped returns a return address that has no IL offset.
func (m *Method) Unmapped() uint64 { return m.Start + epilogue - 2 }

// Epilogue returns the address of the main body's "pop rbp", which "ret" follows.
func (m *Method) Epilogue() uint64 { return m.Start + epilogue }

func (m *Method) functions() uint64 { return uint64(1 + len(m.il.Clauses)) }

func (m *Module) method(name string) *Method {
	p := m.p
	i := slices.IndexFunc(m.DLL.Methods, func(method dlltest.Method) bool { return method.Name == name })
	// The method is the second in its chunk.
	chunk := p.Words(m.Type(m.DLL.Methods[i].Type), 0, 0, 0, 0, 2<<16|uint64(i+1), 0)
	return &Method{descriptor: chunk + 24 + 16, il: &m.DLL.Methods[i]}
}

// Compile has the JIT compile a method.
func (m *Module) Compile(name string) *Method { return m.p.compile(m.method(name)) }

// Dynamic compiles a method with no DLL, such as "IL_STUB_PInvoke".
func (p *Process) Dynamic(name string) *Method {
	descriptor := p.New(48)
	p.Put(descriptor+6, 2, 7)
	p.Put(descriptor+p.by(24, 32, 32), 8, p.Data([]byte(name+"\x00")))
	return p.compile(&Method{descriptor: descriptor, il: &dlltest.Method{}})
}

// Stub returns an address in a block of stubs.
func (p *Process) Stub() uint64 { return p.place(3, 1) + 4 }

func (p *Process) startJIT() {
	p.jit.Executable, p.nibbles = true, p.New(jitSize/64)
	p.jit.Bytes = append(p.jit.Bytes, unwindInfo...)
	p.addRange(p.jit.Start, jitSize, 2, 0, p.Words(0, 0, 0, 0, p.jit.Start, p.nibbles))
}

// unwindInfo describes "push rbp; sub rsp, locals", which end at offsets 1 and 8.
var unwindInfo = []byte{1, 8, 3, 0, 8, 0x01, locals / 8, 0, 1, 0x50, 0, 0}

func (p *Process) addRange(start, size, flags, module, heap uint64) {
	manager := p.managers[1]
	if heap != 0 {
		manager = p.managers[0]
	}
	entry := p.codeMap + 8*(start>>49&0xff)
	for _, shift := range []int{41, 33, 25, 17} {
		if p.get(entry) == 0 {
			p.Put(entry, 8, p.New(256*8))
		}
		entry = p.get(entry) + 8*(start>>shift&0xff)
	}
	section := p.Words(start, start+size, flags, manager, module, heap)
	// The range is second in its list, and marked as collectible.
	p.Put(entry, 8, p.Words(p.Words(0, start, start+size, section)|1, 0, 1, section))
}

func machineCode(functions uint64) []byte {
	function := make([]byte, functionSize)
	copy(function[epilogue:], []byte{0x5d, 0xc3})
	return slices.Repeat(function, int(functions))
}

// place adds code after a word for its header, and enters it in the map of methods.
func (p *Process) place(header, functions uint64) uint64 {
	start := p.jit.Reserve(48, 32) + 48
	p.Put(start-8, 8, header)
	p.jit.Bytes = append(p.jit.Bytes, machineCode(functions)...)
	offset := start - p.jit.Start
	word := p.nibbles + offset/256*4
	p.Put(word, 4, p.get(word)|(offset%32/4+1)<<(28-offset/32%8*4))
	for covered := offset/256 + 1; p.release >= 10 && (covered+1)*256 <= offset+functions*functionSize; covered++ {
		p.Put(p.nibbles+4*covered, 4, offset+9)
	}
	return start
}

func (p *Process) compile(m *Method) *Method {
	header := p.New(36 + 12*m.functions())
	m.Start = p.place(header, m.functions())
	// The code has patchpoints, for two locals.
	offsets := p.Data(slices.Concat([]byte{1}, make([]byte, p.by(8, 8, 16)), little(4, 2), make([]byte, 20+8), p.offsetMap(m)))
	clauses := p.Data(slices.Concat(little(8, uint64(len(m.il.Clauses)), 0), m.clauses(32))) + 8
	copy(p.at(header), slices.Concat(little(8, offsets, clauses, 0, m.descriptor), little(4, m.functions()), m.entries(p.jit.Start, 0)))
	return m
}

func (m *Method) entries(base, unwindOffset uint64) (entries []byte) {
	for i := range m.functions() {
		begin := m.Start - base + i*functionSize
		entries = append(entries, little(4, begin, begin+functionSize, unwindOffset)...)
	}
	return entries
}

func (m *Method) clauses(size int) (table []byte) {
	for i, c := range m.il.Clauses {
		clause, funclet := make([]byte, size), uint64(i+1)*functionSize
		copy(clause, little(4, uint64(c.Flags), 0, 0, funclet, funclet+functionSize))
		if c.Flags == 1 {
			copy(clause[12:], little(4, 0xffff))
			copy(clause[min(24, size-4):], little(4, funclet))
		}
		table = append(table, clause...)
	}
	return table
}

// offsetMap gives each function a prologue, four bytes for each instruction of the IL, and then code with no IL.
func (p *Process) offsetMap(m *Method) []byte {
	var entries [][2]uint64
	last := uint64(0)
	add := func(place uint64, offset int) {
		entries, last = append(entries, [2]uint64{place - last, uint64(offset + 3)}), place
	}
	for function := range m.functions() {
		add(function*functionSize, -2)
		for op := range m.il.Code {
			add(function*functionSize+8+4*uint64(op), m.il.Offset(op))
		}
		add(function*functionSize+epilogue-8, -1)
	}
	var bounds []byte
	if numbers := []uint64{uint64(len(entries))}; p.release < 10 {
		for _, e := range entries {
			numbers = append(numbers, e[0], e[1], 2)
		}
		bounds = nibbles(numbers...)
	} else {
		// With 7 bits for the step and 7 for the offset, an entry is two bytes.
		bounds = nibbles(numbers[0], 6, 6)
		for _, e := range entries {
			bounds = append(bounds, little(2, 2|e[0]<<2|e[1]<<9)...)
		}
	}
	return append(nibbles(uint64(len(bounds)), 0), bounds...)
}

func nibbles(numbers ...uint64) (data []byte) {
	var all []byte
	for _, n := range numbers {
		digits := []byte{byte(n & 7)}
		for n >>= 3; n > 0; n >>= 3 {
			digits = append(digits, byte(n&7|8))
		}
		slices.Reverse(digits)
		all = append(all, digits...)
	}
	for pair := range slices.Chunk(append(all, make([]byte, len(all)%2)...), 2) {
		data = append(data, pair[0]|pair[1]<<4)
	}
	return data
}

// LoadPrecompiled maps a DLL in which one method has ReadyToRun code, after two functions of another.
func (p *Process) LoadPrecompiled(dll dlltest.Module, name string) *Method {
	module := p.load(dll, true)
	image, m := module.Image, module.method(name)
	add := func(parts ...[]byte) uint64 {
		at := image.Reserve(0, 16)
		image.Bytes = append(image.Bytes, slices.Concat(parts...)...)
		return at - image.Start
	}
	rules, other := add(unwindInfo), add(machineCode(2))
	start := add(machineCode(m.functions()))
	m.Start = image.Start + start
	functions := add(little(4, other, other+functionSize, rules, other+functionSize, start, rules), m.entries(image.Start, rules))
	clauses := add(m.clauses(24))
	clauseIndex := add(little(4, start, clauses, 0xffffffff, clauses+24*(m.functions()-1)))
	// An array of three, whose one tree goes left twice, then right, and then has element 2 alone.
	offsets := add([]byte{3 << 2 << 1, 1, 1 << 1, 1 << 1, (1<<2 | 2) << 1, 2 << 2 << 1, 0}, p.offsetMap(m))
	header := add([]byte("RTR\x00"), little(4, 0, 0, 3, 102, functions, 12*(2+m.functions()), 104, clauseIndex, 16, 105, offsets, 1))

	// The method's own bucket, of three, is full, so it is in the next that a search tries.
	buckets := p.New(4 * 64)
	p.Put(buckets, 4, 3)
	seed, stride := uint32(m.Start>>2), 1+(uint32(m.Start>>5)+1)%2
	p.Put(buckets+64*uint64(1+seed%3)+32, 8, 1<<63)
	bucket := buckets + 64*uint64(1+(seed+stride)%3)
	p.Put(bucket+8, 8, m.Start)
	p.Put(bucket+40, 8, m.descriptor>>1)

	info := p.New(512)
	p.Put(info+16, 8, image.Start+header)
	p.Put(info+40, 8, info)
	p.Put(info+p.by(432, 432, 360)+16, 8, buckets)
	p.Put(module.address+p.by(1152, 984, 704), 8, info)
	p.addRange(image.Start, uint64(len(image.Bytes)), 0, module.address, 0)
	return m
}

// LendType makes it seem that another module loaded one of m's types, as happens to a generic one.
func (m *Module) LendType(name string, loader *Module) {
	if p, table := m.p, m.Type(name); p.release == 8 {
		p.Put(table+8, 2, 0x11)
		p.Put(table+24, 8, loader.address)
		p.Put(table+56, 8, m.address)
	}
}
