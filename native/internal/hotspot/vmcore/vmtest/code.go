package vmtest

import (
	"slices"
	"strings"
)

const (
	segmentSize = 64
	// BodySize is the length of a blob's code, and FrameSize that of a compiled frame.
	BodySize  = 512
	FrameSize = 48
	// The frame is built by the first 8 bytes, and has its original pc 8 bytes up.
	prologueSize, originalPC = 8, 8
)

// A Method is a Java method. With no Code it has 100 nops.
type Method struct {
	// Name is as in "shop/Cart.add".
	Name   string
	Native bool
	Code   []byte
	// Lines has pairs of offset and line, and Handlers rows of start, end, target and class.
	Lines, Handlers []uint64

	// Address and Bytecode are set by [VM.Add].
	Address, Bytecode uint64
}

// Method adds a method whose first bytecodes are on line 10, and those from 50 on line 900.
func (vm *VM) Method(name string) *Method {
	return vm.Add(Method{Name: name, Lines: []uint64{50, 900, 0, 10, 5, 11}})
}

// Add adds a method.
func (vm *VM) Add(m Method) *Method {
	className, name, _ := strings.Cut(m.Name, ".")
	class := vm.Class(className)
	if m.Code == nil && !m.Native {
		m.Code = make([]byte, 100)
	}
	tail := slices.Clone(m.Code)
	var pc, line int64
	zigzag := func(n int64) uint64 { return uint64(n<<1 ^ n>>63) }
	for pair := range slices.Chunk(m.Lines, 2) {
		pcStep, lineStep := int64(pair[0])-pc, int64(pair[1])-line
		if pc, line = pc+pcStep, line+lineStep; pcStep > 0 && pcStep < 31 && lineStep >= 0 && lineStep < 8 {
			tail = append(tail, byte(pcStep<<3|lineStep))
		} else {
			tail = append(append(tail, 0xFF), vm.pack(zigzag(pcStep), zigzag(lineStep))...)
		}
	}
	// After the handlers come a checked exception, a generic signature and the method's annotations.
	end := slices.Concat(little(2, m.Handlers...), little(2, uint64(len(m.Handlers)/4), 9, 1, 9), little(8, 9))
	tail = slices.Concat(tail, make([]byte, 8-(len(tail)+len(end))%8), end)
	size := vm.types["ConstMethod"].size
	body := vm.make("ConstMethod", values{
		[]string{"_flags._flags", "_flags"}[bit(vm.Old)]: 0b101111,

		"_constants": class.pool, "_code_size": uint64(len(m.Code)), "_constMethod_size": (size + uint64(len(tail))) / 8,
	}, tail...)
	vm.set("ConstMethod", body, values{"_name_index": vm.intern(class, name)})
	vm.set("ConstMethod", body, values{"_signature_index": vm.intern(class, "()V")})
	m.Address, m.Bytecode = vm.make("Method", values{"_constMethod": body, "_access_flags": bit(m.Native) << 8}), body+size
	return &m
}

// Code is a blob.
type Code struct {
	blob uint64
	// Start is its first instruction, Call its one call's return address, and Deoptimizer its handler.
	Start, Call, Deoptimizer uint64
}

func (vm *VM) startCode() {
	const segments = 1024
	vm.segmentMap = vm.bytes(slices.Repeat([]byte{0xFF}, segments))
	heap := vm.make("CodeHeap", values{"_log2_segment_size": 6})
	vm.set("VirtualSpace", heap+vm.member("CodeHeap", "_memory").offset, values{"_low": codeStart, "_high": codeStart + segments*segmentSize})
	vm.set("VirtualSpace", heap+vm.member("CodeHeap", "_segmap").offset, values{"_low": vm.segmentMap})
	vm.set("CodeCache", 0, values{"_heaps": vm.make("GrowableArray<int>", values{"_len": 1, "_data": vm.words(heap)})})

	vm.interpreter, vm.callStub = vm.Stub("Interpreter", 0).Start, vm.Stub("StubRoutines (initial stubs)", 0).Call
	vm.set("AbstractInterpreter", 0, values{"_code": vm.make("StubQueue", values{"_stub_buffer": vm.interpreter, "_buffer_limit": BodySize})})
	vm.set("StubRoutines", 0, values{"_call_stub_return_address": vm.callStub})
	vm.barrier = vm.Stub("StubRoutines (continuation stubs)", 0).Call
	entry := vm.Add(Method{Name: "jdk/internal/vm/Continuation.enterSpecial", Native: true})
	vm.enterSpecial = vm.Compile(Scope{Method: entry})
	vm.set("Method", entry.Address, values{"_code": vm.enterSpecial.blob})
	vm.set("InstanceKlass", vm.Class("jdk/internal/vm/Continuation").Address, values{"_methods": vm.words(1, entry.Address)})
}

// Stub adds a blob with a frame of that many bytes.
func (vm *VM) Stub(name string, frameSize uint64) *Code {
	const size, header = 16 * segmentSize, 128
	block := vm.code.Reserve(size, segmentSize)
	for i := range uint64(size / segmentSize) {
		// A byte need not lead all the way back.
		vm.Put(vm.segmentMap+(block-codeStart)/segmentSize+i, 1, min(i, 5))
	}
	vm.set("HeapBlock::Header", block, values{"_used": 1})
	blob := block + vm.types["HeapBlock"].size
	vm.set("CodeBlob", blob, values{
		"_name": vm.text(name), "_size": size - 8, "_header_size": header, "_frame_size": frameSize / 8, "_frame_complete_offset": prologueSize,
	})
	if vm.Old {
		vm.set("CodeBlob", blob, values{"_code_begin": blob + header})
	} else {
		vm.set("CodeBlob", blob, values{"_code_offset": header})
	}
	return &Code{blob: blob, Start: blob + header, Call: blob + header + 400, Deoptimizer: blob + header + 500}
}

// Routines adds one blob with a routine of each name, and returns an address in each. A VM can have only one.
func (vm *VM) Routines(names ...string) (inside []uint64) {
	const size = 32
	var entry uint64
	start := vm.Stub("StubRoutines (final stubs)", 0).Start
	for _, name := range names {
		entry = vm.words(entry, vm.text("StubRoutines"), vm.text(name), start, start+size)
		inside, start = append(inside, start+size/2), start+size
	}
	head := vm.Data.Reserve(8, 8)
	vm.Put(head, 8, entry)
	vm.JVM.Export("_ZN12StubCodeDesc5_listE", head)
	return inside
}

// A Scope is a method at an offset.
type Scope struct {
	Method *Method
	PC     uint64
}

// Compile adds a compiled method with one call, in whose scopes, outermost first, the others are inlined.
func (vm *VM) Compile(scopes ...Scope) *Code {
	c := vm.Stub([]string{"nmethod", "native nmethod"}[bit(scopes[0].Method.Native)], FrameSize)
	// Offset 0 stands for no scope. The padding makes the others take two bytes.
	data, scope := make([]byte, 200), uint64(0)
	var metadata []byte
	for i, s := range scopes {
		caller := scope
		scope, data = uint64(len(data)), append(data, vm.pack(caller, uint64(i+1), s.PC+1)...)
		metadata = append(metadata, little(8, s.Method.Address)...)
	}
	descriptions := little(4, 0, 1<<32-1, scope, c.Call-c.Start, 0, BodySize)
	vm.set("nmethod", c.blob, values{"_method": scopes[0].Method.Address, "_orig_pc_offset": originalPC})
	if !vm.Old {
		vm.set("nmethod", c.blob, values{"_immutable_data": vm.bytes(slices.Concat(make([]byte, 8), descriptions, data))})
		vm.set("nmethod", c.blob, values{
			"_scopes_pcs_offset": 8, "_scopes_data_offset": 8 + uint64(len(descriptions)), "_deopt_handler_offset": c.Deoptimizer - c.blob,
			"_mutable_data": vm.bytes(append(make([]byte, 16), metadata...)), "_relocation_size": 16,
		})
		return c
	}
	at := c.Start + BodySize
	vm.write(at, slices.Concat(descriptions, metadata))
	vm.set("nmethod", c.blob, values{
		"_scopes_pcs_offset": at - c.blob, "_dependencies_offset": at - c.blob + uint64(len(descriptions)),
		"_metadata_offset": at - c.blob + uint64(len(descriptions)), "_scopes_data_begin": vm.bytes(data), "_deopt_handler_begin": c.Deoptimizer,
	})
	return c
}
