// Package dumptest builds small OpenJ9 system dumps for tests. It shares no code
// with the reader: it lays out its own structures, and builds stacks from the
// bottom up as a running VM does. It panics when it is misused.
package dumptest

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/triage/triage/native/internal/core/coretest"
)

const pageSize = 4096

// Options chooses the platform. The zero value is x86-64 with compressed references.
type Options struct {
	BigEndian, Narrow, FullReferences bool
	// PlainLines writes line tables in the uncompressed version 0.
	PlainLines bool
	// ExtendedCount keeps the number of program headers in a section header.
	ExtendedCount bool
	// BuriedRAS puts J9RAS past the first page of its segment.
	BuriedRAS bool
	Strings   Strings
}

// Strings is a layout of java.lang.String.
type Strings uint8

// The layouts. Java 8 has a count in place of a coder.
const (
	Java11 Strings = iota
	Java8
	Java8Compact
)

// A Dump is a process being built.
type Dump struct {
	// Files are the paths that the process has mapped.
	Files []string
	// Libraries are mapped too, with their contents.
	Libraries []*coretest.Library

	options Options
	order   interface {
		binary.ByteOrder
		binary.AppendByteOrder
	}
	word, reference uint64
	structures      map[string]structure
	constants       map[string]uint64

	segments          []*Segment
	data, heap, stack *Segment
	ras, vm           Struct
	callInPC          uint64
	classes           map[string]*class
	threads           []*Thread
	monitors          []Struct
	continuations     Struct
	bodies            []*Body
	// signalled is the one thread in the core's notes.
	signalled coretest.Thread
}

// A Segment is a mapping of the process.
type Segment = coretest.Segment

// FileAddress returns where the nth of Files is mapped. No segment is there.
func FileAddress(n int) uint64 { return 0x7000_0000 + uint64(n)<<16 }

// Bytes returns the core file. Each call links the VM's lists anew, so a test
// damages those through a hook, which runs afterwards.
func (d *Dump) Bytes(hooks ...func()) []byte {
	d.linkThreads()
	d.linkMonitors()
	d.linkBodies()
	for _, hook := range hooks {
		hook()
	}
	o := d.options
	c := coretest.Core{BigEndian: o.BigEndian, Narrow: o.Narrow, ExtendedCount: o.ExtendedCount, Segments: slices.Clip(d.segments), Threads: []coretest.Thread{d.signalled}}
	for i, path := range d.Files {
		c.Files = append(c.Files, coretest.File{Start: FileAddress(i), End: FileAddress(i + 1), Path: path})
	}
	for _, library := range d.Libraries {
		library.MapInto(&c)
	}
	return c.Bytes()
}

// New returns a VM with no threads, dumped by a debugger.
func New(o Options) *Dump {
	d := &Dump{
		Files:   []string{"/opt/java/bin/java", "/opt/java/lib/default/libj9vm29.so", "/opt/java/lib/server/libjvm.so"},
		options: o, order: binary.LittleEndian, word: 8, reference: 4,
		structures: map[string]structure{}, constants: map[string]uint64{}, classes: map[string]*class{},
	}
	if o.BigEndian {
		d.order = binary.BigEndian
	}
	if o.Narrow {
		d.word = 4
	}
	if o.FullReferences {
		d.reference = d.word
	}
	d.layOut()
	if o.PlainLines {
		delete(d.constants, "VM_LINE_NUMBER_TABLE_VERSION")
	}
	d.data, d.heap, d.stack = d.NewSegment(0), d.NewSegment(0), d.NewSegment(pageSize)
	if o.BuriedRAS {
		d.data.Reserve(3*pageSize, 1)
	}

	d.ras, d.vm = d.alloc("J9RAS"), d.alloc("J9JavaVM")
	d.write(d.ras.At, []byte("J9VMRAS\x00"))
	d.write(d.ras.Addr("osname"), []byte("Linux"))
	d.ras.Set("bitpatterns", 0xAA55AA55AA55AA55).Set("vm", d.vm.At).Set("pid", 4242).Set("ddrData", d.store(d.blob()))
	d.ras.Set("serviceLevel", d.text("JRE 21 Linux amd64-64 (build 21.0.12)"))
	d.callInPC = d.data.Reserve(8, 8)
	d.vm.Set("callInReturnPC", d.callInPC)
	d.addProperties("db.password", "hunter2", "java.vm.version", "21.0.12-openj9-0.60.0", "java.home", "/opt/java")
	d.addHeap()
	return d
}

// Heap returns the segment that holds the Java objects.
func (d *Dump) Heap() *Segment { return d.heap }

// NativeStack returns the segment that holds the dumping thread's C stack.
func (d *Dump) NativeStack() *Segment { return d.stack }

// RAS returns the J9RAS structure.
func (d *Dump) RAS() Struct { return d.ras }

// NewSegment adds a mapping of zeros at the end of the file.
func (d *Dump) NewSegment(size int) *Segment {
	const spacing = 1 << 20
	s := &Segment{Start: uint64(len(d.segments)+1) * spacing, Bytes: make([]byte, size)}
	d.segments = append(d.segments, s)
	return s
}

func (d *Dump) memory(at uint64) []byte {
	for _, s := range slices.Backward(d.segments) {
		if at >= s.Start {
			return s.Bytes[at-s.Start:]
		}
	}
	panic("no segment holds the address")
}

func (d *Dump) write(at uint64, b []byte) { copy(d.memory(at)[:len(b)], b) }

func (d *Dump) encode(size, value uint64) []byte {
	b := d.order.AppendUint64(nil, value)
	if d.options.BigEndian {
		return b[8-size:]
	}
	return b[:size]
}

// Put writes a word.
func (d *Dump) Put(at, value uint64) { d.write(at, d.encode(d.word, value)) }

func (d *Dump) store(b []byte) uint64 {
	at := d.data.Reserve(uint64(len(b)), 8)
	d.write(at, b)
	return at
}

func (d *Dump) text(s string) uint64 { return d.store([]byte(s + "\x00")) }

func (d *Dump) words(values ...uint64) uint64 {
	var b []byte
	for _, value := range values {
		b = append(b, d.encode(d.word, value)...)
	}
	return d.store(b)
}

// A Struct is a structure in the process.
type Struct struct {
	At   uint64
	dump *Dump
	kind string
}

func (d *Dump) alloc(kind string) Struct { return d.allocAligned(kind, 16) }

func (d *Dump) allocAligned(kind string, align uint64) Struct {
	return Struct{d.data.Reserve(d.structures[kind].size, align), d, kind}
}

func (s Struct) field(name string) field {
	for _, f := range s.dump.structures[s.kind].fields {
		if f.name == name {
			return f
		}
	}
	panic(s.kind + " has no field " + name)
}

// Addr returns a field's address.
func (s Struct) Addr(name string) uint64 { return s.At + s.field(name).offset }

// Set writes a field.
func (s Struct) Set(name string, value uint64) Struct {
	s.dump.write(s.Addr(name), s.dump.encode(s.field(name).size, value))
	return s
}

// point writes a self-relative pointer.
func (s Struct) point(name string, to uint64) Struct { return s.Set(name, to-s.Addr(name)) }

func (s Struct) inner(name string) Struct {
	return Struct{s.Addr(name), s.dump, strings.TrimPrefix(s.field(name).cType, "struct ")}
}

func (d *Dump) constant(name string) uint64 {
	value, found := d.constants[name]
	if !found {
		panic("no constant " + name)
	}
	return value
}

// addProperties gives each property a puddle of its own, after a free element.
func (d *Dump) addProperties(pairs ...string) {
	size := d.structures["J9VMSystemProperty"].size
	before := d.alloc("J9PoolPuddleList")
	d.vm.Set("systemProperties", d.alloc("J9Pool").Set("elementSize", size).Set("elementsPerPuddle", 2).point("puddleList", before.At).At)
	for pair := range slices.Chunk(pairs, 2) {
		free := d.alloc("J9VMSystemProperty").Set("name", 0x20)
		d.allocAligned("J9VMSystemProperty", 1).Set("name", d.text(pair[0])).Set("value", d.text(pair[1]))
		puddle := d.alloc("J9PoolPuddle").point("firstElementAddress", free.At)
		before.point("nextPuddle", puddle.At)
		before = puddle
	}
}
