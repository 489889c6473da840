// Package dumptest builds small cores of .NET for tests. It shares no code and no offsets with the reader.
//
// process.go lays out the runtime, code.go DLLs and their machine code, heap.go objects, and thread.go stacks.
package dumptest

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/triage/triage/native/internal/core/coretest"
	"github.com/triage/triage/native/internal/dotnet/dlltest"
)

// PID is the process's id, and so that of its first thread.
const PID = 700

// A Process is a .NET process to be dumped.
type Process struct {
	Core *coretest.Core
	// Runtime, Libc and Plugin are its libraries. Functions can be added until the core is built.
	Runtime, Libc, Plugin *coretest.Library
	CoreLib               *Module
	// Table and ThreadStore are the addresses of g_dacTable and of the list of threads.
	Table, ThreadStore uint64

	release int
	// osID is where a thread has its id, which [Process.Describe] moves.
	osID                          uint64
	heap, jit                     *coretest.Segment
	codeMap, nibbles, lastLink    uint64
	syncTable, monitors           uint64
	managers                      [2]uint64
	threads                       []*Thread
	nextBase                      uint64
	wait, start, clone, restorer  uint64
	callManaged, helper, handler  uint64
	stringType, bytesType, arrays uint64
}

// by picks a value for .NET 8, 9 or 10.
func (p *Process) by(net8, net9, net10 uint64) uint64 {
	return [...]uint64{net8, net9, net10}[min(max(p.release, 8), 10)-8]
}

// New returns a process of a release such as 10, with CoreLib loaded and no thread.
func New(release int) *Process {
	p := &Process{
		Core: &coretest.Core{PID: PID}, release: release, nextBase: 0x7100_0000_0000,
		Runtime: &coretest.Library{Path: "/gone/libcoreclr.so", Base: 0x7f00_0000_0000, BuildID: []byte("runtime")},
		Libc:    &coretest.Library{Path: "/gone/libc.so.6", Base: 0x7f00_0010_0000, BuildID: []byte("libc")},
		Plugin:  &coretest.Library{Path: "/gone/libplugin.so", Base: 0x7f00_0020_0000, BuildID: []byte("plugin")},
	}
	p.heap, p.jit = p.segment(), p.segment()
	p.osID = p.by(424, 296, 296)
	p.wait, p.start = p.Libc.Function("wait4", CFrame), p.Libc.Function("", CFrame)
	p.clone, p.restorer = p.Libc.Outermost(""), p.Libc.Trampoline()
	p.callManaged, p.helper, p.handler = p.Runtime.Function("", CFrame), p.Runtime.Function("", CFrame), p.Runtime.Function("", CFrame)

	p.codeMap, p.ThreadStore, p.syncTable = p.New(256*8), p.New(256), p.New(64*16)
	p.lastLink = p.ThreadStore + p.by(160, 160, 88)
	// The classes of the records are made up. Only their order counts.
	const firstClass = 0xc1a55000
	p.managers = [2]uint64{p.Words(firstClass), p.Words(firstClass + 1)}
	table := make([]uint64, 40, 100)
	table[0], table[4], table[5] = p.codeMap, p.Words(p.managers[0]), p.Words(p.managers[1])
	table[p.by(16, 16, 15)], table[33] = p.Words(p.ThreadStore), p.Words(p.syncTable)
	for i := range uint64(60) {
		table = append(table, firstClass+i)
	}
	p.Table = p.Words(table...)
	p.Runtime.Export("g_dacTable", p.Table)
	p.startJIT()
	p.loadCoreLib()
	return p
}

// recordKind returns the word that starts a record.
func (p *Process) recordKind(name string) uint64 {
	kinds := map[string][3]uint64{
		"base": {29, 29, 17}, "fault": {30, 30, 4}, "helper": {32, 32, 0}, "hijack": {37, 37, 8},
		"call": {38, 38, 1}, "prestub": {41, 40, 9}, "redirect": {45, 44, 3}, "throw": {0, 0, 5},
	}[name]
	return p.by(0xc1a55000+kinds[0], 0xc1a55000+kinds[1], kinds[2])
}

func (p *Process) loadCoreLib() {
	dll := dlltest.Module{
		Name: "System.Private.CoreLib", MVID: "c0000000000000000000000000000001", Version: fmt.Sprintf("%d.0.7-servicing.1+abc", p.release),
		Fields: map[string][]string{
			"System.Threading.Thread": {"_context", "_name"}, "System.Threading.Lock": {"_state", "_owningThreadId"},
			"System.AggregateException": append(slices.Repeat([]string{"_other"}, 14), "_innerExceptions"),
		},
	}
	for _, name := range []string{
		"Object", "Threading.Thread", "Threading.Lock", "IO.IOException", "FormatException", "AggregateException",
		"NullReferenceException", "DivideByZeroException", "AccessViolationException", "StackOverflowException", "ExecutionEngineException",
	} {
		dll.Methods = append(dll.Methods, dlltest.Method{Type: "System." + name, Name: ".ctor"})
	}
	dll.Methods = append(dll.Methods, dlltest.Method{Type: "System.Environment", Name: "FailFast", Code: []dlltest.Op{{Call: "Die"}}})
	p.CoreLib = p.load(dll, true)
	p.stringType, p.bytesType, p.arrays = p.Words(1<<31|2), p.Words(1<<31|1), p.Words(1<<31|8)
}

// Describe gives the runtime a descriptor, by which a thread's id is not where the release has it. It comes before any thread.
func (p *Process) Describe() {
	p.osID = 1400
	text := `{"version":0,"types":{"Thread":{"OSId":[1400,"nuint"]}},"globals":{"ThreadStore":[[1],"pointer"],"OperatingSystem":["1","string"]}}`
	head := p.Words(binary.LittleEndian.Uint64([]byte("DNCCDAC\x00")), uint64(len(text))<<32, p.Data([]byte(text)), 2, p.Words(0, p.Words(p.ThreadStore)))
	p.Runtime.Export("DotNetRuntimeContractDescriptor", head)
	p.Put(p.Table+8*p.by(16, 16, 15), 8, 0)
}

// Bytes returns the core. It is called once.
func (p *Process) Bytes() []byte {
	for _, t := range p.threads {
		t.finish()
	}
	for _, library := range []*coretest.Library{p.Runtime, p.Libc, p.Plugin} {
		library.MapInto(p.Core)
	}
	return p.Core.Bytes()
}

func (p *Process) segment() *coretest.Segment {
	s := &coretest.Segment{Start: p.nextBase}
	p.nextBase += 1 << 28
	p.Core.Segments = append(p.Core.Segments, s)
	return s
}

// New returns that many zero bytes of the runtime's own memory.
func (p *Process) New(size uint64) uint64 { return p.heap.Reserve(size, 8) }

// Data returns a copy of bytes there.
func (p *Process) Data(data []byte) uint64 {
	at := p.New(uint64(len(data)))
	copy(p.at(at), data)
	return at
}

// Words returns a structure of words.
func (p *Process) Words(words ...uint64) uint64 { return p.Data(little(8, words...)) }

// Put writes a number of that many bytes anywhere in the process.
func (p *Process) Put(at, size, value uint64) { copy(p.at(at), little(size, value)) }

func (p *Process) get(at uint64) uint64 { return binary.LittleEndian.Uint64(p.at(at)) }

func (p *Process) at(address uint64) []byte {
	for _, s := range p.Core.Segments {
		if address-s.Start < uint64(len(s.Bytes)) {
			return s.Bytes[address-s.Start:]
		}
	}
	panic(fmt.Sprintf("%#x is not mapped", address))
}

func little(size uint64, values ...uint64) (data []byte) {
	for _, value := range values {
		data = append(data, binary.LittleEndian.AppendUint64(nil, value)[:size]...)
	}
	return data
}
