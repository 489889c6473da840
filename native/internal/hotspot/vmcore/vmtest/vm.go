// Package vmtest builds small cores of a HotSpot VM for tests. It shares no code with the
// reader, and its offsets are those of no real VM, so a reader has to take them from the tables.
package vmtest

import (
	"encoding/binary"
	"maps"
	"slices"
	"strings"

	"github.com/triage/triage/native/internal/core/coretest"
)

// Options chooses the kind of VM.
type Options struct {
	// Old has the structures of JDK 17, in place of those of JDK 25.
	Old bool
	// Wide turns compressed pointers off, and Compact gives objects a header of one word.
	Wide, Compact bool
	// ZGC makes every reference lead to where its object was before it moved. It needs Wide.
	ZGC bool
	// Without names a field to leave out of the tables.
	Without string
}

// A VM is a process under construction.
type VM struct {
	Options
	Core coretest.Core
	// JVM is libjvm.so, Libc the C library, and JNI an application's.
	JVM, Libc, JNI *coretest.Library
	// Data holds the VM's structures, and Heap the Java objects.
	Data, Heap *coretest.Segment

	code       *coretest.Segment
	segmentMap uint64
	types      map[string]*structure
	statics    map[string]uint64
	classes    map[string]*Class
	threads    []*Thread
	virtuals   []uint64
	moved      []uint64
	// These are addresses of code.
	interpreter, callStub, barrier, clone, callHelper, wait, trampoline uint64
	enterSpecial                                                        *Code
}

type structure struct {
	super  string
	size   uint64
	fields map[string]member
}

type member struct {
	offset uint64
	kind   string
}

// The structures, one a line: the name, a superclass after "<", and members with
// their types after ":". A member with no type is a word, and one after "$" is static.
const (
	bothStructures = `
Symbol _length:u2 _body:u1
JVMFlag _name _addr $flags $numFlags
Abstract_VM_Version $_s_internal_vm_info_string
Arguments $_jvm_args_array $_num_jvm_args:int
Klass _layout_helper:jint _super _name _java_mirror:OopHandle _next_link
ClassLoaderData _next _klasses
ClassLoaderDataGraph $_head
java_lang_Class $_klass_offset:int
ConstantPool _source_file_name_index:u2 _pool_holder
Method _access_flags:u2 _code _constMethod
VirtualSpace _high _low
CodeHeap _log2_segment_size:int _segmap:VirtualSpace _memory:VirtualSpace
GrowableArrayBase _len:int _capacity:int
GrowableArray<int><GrowableArrayBase _data
CodeCache $_heaps
HeapBlock::Header _used:u1
HeapBlock _header
StubQueue _buffer_limit:int _stub_buffer
AbstractInterpreter $_code
StubRoutines $_call_stub_return_address
PcDesc _scope_decode_offset:int _pc_offset:int
JavaFrameAnchor _last_Java_fp _last_Java_sp _last_Java_pc
JavaCallWrapper _thread _handles _method _receiver _anchor:JavaFrameAnchor
OSThread _thread_id:int
Thread _osthread
NamedThread<Thread _name
ThreadsList _length:int _threads
ThreadsSMRSupport $_java_thread_list
ObjectMonitor _owner _object
Universe $_collectedHeap
ZGranuleMapForForwarding _size _map
ZForwarding _entries _object_alignment_shift _virtual`
	threadMembers = ` _thread_state:int _threadObj:OopHandle _stack_size _stack_base _anchor:JavaFrameAnchor _current_waiting_monitor _current_pending_monitor _initializing`
	classMembers  = ` _constants _methods _init_thread _init_state:u1`
	bodyMembers   = ` _constMethod_size:int _code_size:u2 _signature_index:u2 _name_index:u2 _constants`
	blobMembers   = ` _frame_size:int _size:int _header_size:u2 _frame_complete_offset:int _name`

	oldStructures = `
InstanceKlass<Klass _fields _java_fields_count:u2` + classMembers + `
ConstMethod _flags:u2` + bodyMembers + `
CodeBlob _code_begin` + blobMembers + `
CompiledMethod<CodeBlob _method _scopes_data_begin _deopt_handler_begin
nmethod<CompiledMethod _orig_pc_offset:int _scopes_pcs_offset:int _dependencies_offset:int _metadata_offset:int
JavaThread<Thread` + threadMembers + `
CompressedOops $_narrow_oop._base $_narrow_oop._shift:int
CompressedKlassPointers $_narrow_klass._base $_narrow_klass._shift:int
ZGlobalsForVMStructs _ZAddressGoodMask _ZAddressOffsetMask $_instance_p
ZHeap _forwarding_table:ZGranuleMapForForwarding
ZCollectedHeap _kind _heap:ZHeap`
	newStructures = `
InstanceKlass<Klass _fieldinfo_stream` + classMembers + `
ConstMethod _flags._flags:int` + bodyMembers + `
CodeBlob _code_offset:int _relocation_size:int _mutable_data` + blobMembers + `
nmethod<CodeBlob _method _immutable_data _orig_pc_offset:int _scopes_pcs_offset:int _scopes_data_offset:int _deopt_handler_offset:int
LockStack _top:int _base[0]
JavaThread<Thread _vthread:OopHandle _monitor_owner_id _lock_stack:LockStack` + threadMembers + `
CompressedOops $_base $_shift:int
CompressedKlassPointers $_base $_shift:int
ZGlobalsForVMStructs _ZPointerLoadGoodMask _ZAddressOffsetMask $_instance_p
ZGeneration _id _allocator _pages _table:ZGranuleMapForForwarding
ZHeap _page_allocator _page_table _old:ZGeneration _young:ZGeneration
ZCollectedHeap _kind _heap:ZHeap`
)

// The states of a JavaThread.
const (
	InNative = 4
	InVM     = 6
	InJava   = 8
	Blocked  = 10
)

const (
	dataStart = 0x5500_0000_0000
	codeStart = 0x7e00_0000_0000
	// Objects lie at offsets of 4 MiB and up in a heap of ZGC's kind.
	heapBase  = 0x0400_0000_0000
	heapStart = heapBase + 4<<20

	classShift = 42
	identity   = "Test 64-Bit Server VM (99+1) for linux-amd64 JRE (Vendor 7) (25.0.9+1), built by nobody"
)

var methodParts = []string{
	"linenumber_table", "checked_exceptions", "exception_table", "generic_signature", "method_parameters",
	"method_annotations", "parameter_annotations", "type_annotations", "default_annotations",
}

// New returns a VM with no threads.
func New(o Options) *VM {
	vm := &VM{
		Options: o, Data: &coretest.Segment{Start: dataStart}, Heap: &coretest.Segment{Start: heapStart},
		code:  &coretest.Segment{Start: codeStart, Executable: true},
		JVM:   &coretest.Library{Path: "/no/jdk/lib/libjvm.so", Base: 0x7f00_0000_0000},
		Libc:  &coretest.Library{Path: "/no/lib/libc.so.6", Base: 0x7f01_0000_0000},
		JNI:   &coretest.Library{Path: "/no/app/libshop.so", Base: 0x7f02_0000_0000},
		types: map[string]*structure{"u1": {size: 1}, "u2": {size: 2}, "int": {size: 4}, "jint": {size: 4}, "OopHandle": {size: 8}, "": {size: 8}},

		statics: map[string]uint64{}, classes: map[string]*Class{},
	}
	vm.Core.PID = 4242
	// A narrow pointer of 0 is null.
	vm.Data.Reserve(64, 8)
	vm.Heap.Reserve(64, 8)
	// The statics that the tables leave out lie on both sides of this one.
	vm.declare("VMError $_thread")
	vm.Data.Reserve(2<<10, 8)
	vm.declare(bothStructures)
	if o.Old {
		vm.declare(oldStructures)
	} else {
		vm.declare(newStructures)
	}
	vm.clone, vm.wait, vm.trampoline = vm.Libc.Outermost("clone"), vm.Libc.Function("pthread_cond_wait", 8), vm.Libc.Trampoline()
	vm.callHelper = vm.JVM.Function("_ZN9JavaCalls11call_helperEv", 64)
	vm.startHeap()
	vm.startCode()
	return vm
}

func (vm *VM) declare(text string) {
	for line := range strings.Lines(strings.TrimSpace(text)) {
		words := strings.Fields(line)
		name, s := words[0], &structure{fields: map[string]member{}}
		if cut := strings.LastIndexByte(name, '<'); cut >= 0 {
			name, s.super = name[:cut], name[cut+1:]
			s.size = vm.types[s.super].size
		}
		for _, word := range words[1:] {
			field, kind, _ := strings.Cut(word, ":")
			if static, ok := strings.CutPrefix(field, "$"); ok {
				vm.statics[name+"::"+static] = vm.Data.Reserve(8, 8)
				s.fields[static] = member{vm.statics[name+"::"+static], kind}
				continue
			}
			if vm.types[kind].size >= 8 {
				s.size = (s.size + 7) &^ 7
			}
			s.fields[field] = member{s.size, kind}
			s.size += vm.types[kind].size
		}
		s.size = (s.size + 7) &^ 7
		vm.types[name] = s
	}
}

func (vm *VM) member(kind, field string) member {
	if m, found := vm.types[kind].fields[field]; found {
		return m
	}
	if vm.types[kind].super == "" {
		panic("no field " + field)
	}
	return vm.member(vm.types[kind].super, field)
}

// Put writes a number of that many bytes anywhere in the process.
func (vm *VM) Put(at, size, value uint64) {
	vm.write(at, binary.LittleEndian.AppendUint64(nil, value)[:size])
}

func (vm *VM) write(at uint64, content []byte) { copy(vm.memory(at), content) }

func (vm *VM) memory(at uint64) []byte {
	for _, s := range append([]*coretest.Segment{vm.Data, vm.Heap, vm.code}, vm.Core.Segments...) {
		if at-s.Start < uint64(len(s.Bytes)) {
			return s.Bytes[at-s.Start:]
		}
	}
	panic("no memory there")
}

// values gives fields their values.
type values map[string]uint64

func (vm *VM) set(kind string, at uint64, v values) uint64 {
	for field, value := range v {
		m := vm.member(kind, field)
		vm.Put(at+m.offset, min(vm.types[m.kind].size, 8), value)
	}
	return at
}

func (vm *VM) make(kind string, v values, tail ...byte) uint64 {
	at := vm.Data.Reserve(vm.types[kind].size, 8)
	vm.Data.Bytes = append(vm.Data.Bytes, tail...)
	return vm.set(kind, at, v)
}

func (vm *VM) bytes(content []byte) uint64 {
	at := vm.Data.Reserve(uint64(len(content))+1, 8)
	vm.write(at, content)
	return at
}

func little(size int, numbers ...uint64) (b []byte) {
	for _, n := range numbers {
		b = append(b, binary.LittleEndian.AppendUint64(nil, n)[:size]...)
	}
	return b
}

func (vm *VM) words(numbers ...uint64) uint64 { return vm.bytes(little(8, numbers...)) }

func (vm *VM) text(s string) uint64 { return vm.bytes([]byte(s)) }

func (vm *VM) symbol(s string) uint64 {
	return vm.bytes(append(little(2, uint64(len(s))), s...))
}

// pack writes the VM's integers of one to five bytes.
func (vm *VM) pack(numbers ...uint64) (b []byte) {
	excluded := uint64(1)
	if vm.Old {
		excluded = 0
	}
	for _, n := range numbers {
		low := 192 - excluded
		for ; n >= low; n = (n - low) / 64 {
			b = append(b, byte(192+(n-low)%64))
		}
		b = append(b, byte(n+excluded))
	}
	return b
}

func bit(on bool) uint64 {
	if on {
		return 1
	}
	return 0
}

// Finish completes the core, after which only [VM.Put] and [VM.Core] can change it.
func (vm *VM) Finish() *coretest.Core {
	vm.finishThreads()
	vm.finishHeap()
	var flags []byte
	for _, flag := range []struct {
		name string
		on   bool
	}{
		{"UseCompressedOops", !vm.Wide}, {"UseCompressedClassPointers", !vm.Wide || vm.Compact}, {"UseCompactObjectHeaders", vm.Compact},
		{"UseZGC", vm.ZGC}, {"UseG1GC", !vm.ZGC},
	} {
		flags = append(flags, little(8, vm.text(flag.name), vm.words(bit(flag.on)))...)
	}
	vm.set("JVMFlag", 0, values{"flags": vm.bytes(flags)})
	vm.set("JVMFlag", 0, values{"numFlags": uint64(len(flags) / 16)})
	vm.set("Abstract_VM_Version", 0, values{"_s_internal_vm_info_string": vm.text(identity)})
	vm.set("Arguments", 0, values{"_num_jvm_args": 2, "_jvm_args_array": vm.words(vm.text("-Xmx1g"), vm.text("-ea"))})
	vm.writeTables()
	vm.Core.Segments = append(vm.Core.Segments, vm.Heap, vm.Data, vm.code)
	for _, l := range []*coretest.Library{vm.JVM, vm.Libc, vm.JNI} {
		l.MapInto(&vm.Core)
	}
	return &vm.Core
}

func (vm *VM) writeTables() {
	table := func(array, prefix, columns string, rows [][]uint64) {
		names := strings.Fields(columns)
		vm.JVM.Export("gHotSpotVM"+array, vm.words(vm.words(append(slices.Concat(rows...), 0)...)))
		vm.JVM.Export("gHotSpotVM"+prefix+"ArrayStride", vm.words(uint64(8*len(names))))
		for i, name := range names {
			vm.JVM.Export("gHotSpotVM"+prefix+name+"Offset", vm.words(uint64(8*i)))
		}
	}
	var types, fields, constants [][]uint64
	for _, name := range slices.Sorted(maps.Keys(vm.types)) {
		s, holder := vm.types[name], vm.text(name)
		types = append(types, []uint64{holder, vm.text(s.super), s.size, bit(strings.HasPrefix(name, "u"))})
		for _, field := range slices.Sorted(maps.Keys(s.fields)) {
			if m, static := s.fields[field], vm.statics[name+"::"+field]; name+"::"+field != vm.Without && (!vm.Old || field != "_capacity") {
				fields = append(fields, []uint64{holder, vm.text(field), vm.text(m.kind), bit(static != 0), m.offset - static, static})
			}
		}
	}
	constant := func(name string, value uint64) { constants = append(constants, []uint64{vm.text(name), value}) }
	for i, part := range methodParts {
		constant([]string{"ConstMethodFlags::_misc_has_", "ConstMethod::_has_"}[bit(vm.Old)]+part, 1<<i)
	}
	for i, state := range []string{"in_native", "in_vm", "in_Java", "blocked"} {
		constant("_thread_"+state, InNative+2*uint64(i))
	}
	constant("InstanceKlass::being_initialized", 3)
	table("Types", "TypeEntry", "TypeName SuperclassName Size IsUnsigned", types)
	table("Structs", "StructEntry", "TypeName FieldName TypeString IsStatic Offset Address", fields)
	table("IntConstants", "IntConstantEntry", "Name Value", constants)
	table("LongConstants", "LongConstantEntry", "Name Value", [][]uint64{{vm.text("markWord::klass_shift"), classShift}})
}
