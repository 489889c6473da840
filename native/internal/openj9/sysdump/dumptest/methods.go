package dumptest

import (
	"slices"
	"strings"
)

type class struct {
	ram, rom Struct
	pool     uint64
}

// A Method describes a Java method.
type Method struct {
	// Name is as in "com/acme/Shop.hold()V". The source file is named after the class.
	Name string
	// Modifiers names constants such as J9AccNative.
	Modifiers []string
	// Lines has pairs of bytecode offset and line.
	Lines [][2]int
	// Finally gives the method the code of "try { a(); } finally { b(); }". Otherwise it has 64 nops.
	Finally bool
	// Annotated adds every optional part that can lie before the line table.
	Annotated bool
	// SharedLines keeps the line table apart, as the shared class cache does.
	SharedLines bool

	// At is the J9Method, and DebugInfo the J9MethodDebugInfo.
	At, DebugInfo uint64
	code, locals  uint64
}

// The offsets of the calls in a method with Finally.
const (
	InTry             = 0
	InFinallyOnReturn = 3
	InFinallyOnThrow  = 10
)

// Every method has as many slots of each kind.
const argSlots, tempSlots = 1, 2

func (d *Dump) utf8(s string) uint64 { return d.store(append(d.encode(2, uint64(len(s))), s...)) }

// class returns a class, which is made on first use. Ancestors start below Object.
func (d *Dump) class(name string, ancestors ...string) *class {
	if c := d.classes[name]; c != nil {
		return c
	}
	c := &class{rom: d.alloc("J9ROMClass"), ram: d.allocAligned("J9ArrayClass", 256).inner("head")}
	d.classes[name] = c
	c.pool = d.alloc("J9ConstantPool").Set("ramClass", c.ram.At).At
	// Its methods are added later, anywhere in the segment.
	c.rom.point("className", d.utf8(name)).Set("romSize", 1<<20)
	if simple := name[strings.LastIndexByte(name, '/')+1:]; !strings.HasPrefix(simple, "0x") {
		outer, _, _ := strings.Cut(simple, "$")
		file, info := d.utf8(outer+".java"), d.data.Reserve(4, 4)
		d.write(info, d.encode(4, file-info))
		c.rom.Set("optionalFlags", 1).point("optionalInfo", info)
	}
	chain := []uint64{0}
	for _, ancestor := range ancestors {
		chain = append(chain, d.class(ancestor).ram.At)
	}
	c.ram.Set("eyecatcher", 0x99669966).Set("romClass", c.rom.At).Set("lockOffset", lockOffset)
	c.ram.Set("superclasses", d.words(chain...)).Set("classDepthAndFlags", 0x30000|uint64(len(chain)))
	return c
}

// Define adds a method to the VM.
func (d *Dump) Define(m Method) *Method {
	open := strings.IndexByte(m.Name, '(')
	dot := strings.LastIndexByte(m.Name[:open], '.')
	c := d.class(m.Name[:dot])
	name, descriptor := d.utf8(m.Name[dot+1:open]), d.utf8(m.Name[open:])
	if m.SharedLines {
		m.DebugInfo = d.store(d.lineTable(m.Lines))
	}

	code := make([]byte, 64)
	if m.Finally {
		const invokestatic, jump, astore0, aload0, athrow, return0 = 184, 167, 75, 42, 191, 172
		op := func(code byte, operand uint64) []byte { return append([]byte{code}, d.encode(2, operand)...) }
		code = slices.Concat(op(invokestatic, 1), op(invokestatic, 2), op(jump, 9), []byte{astore0}, op(invokestatic, 2), []byte{aload0, athrow, return0})
	}
	rom := d.alloc("J9ROMMethod").Set("argCount", argSlots).Set("tempCount", tempSlots).Set("bytecodeSizeLow", uint64(len(code)))
	rom.inner("nameAndSignature").point("name", name).point("signature", descriptor)
	m.code = d.extend(code)
	modifiers := slices.Concat(m.Modifiers, d.addOptionalParts(&m))
	var bits uint64
	for _, modifier := range modifiers {
		bits |= d.constant(modifier)
	}
	rom.Set("modifiers", bits)

	m.locals = argSlots + tempSlots
	if slices.Contains(modifiers, "J9AccSynchronized") || slices.Contains(modifiers, "J9AccMethodObjectConstructor") {
		m.locals++
	}
	const statusBits = 5
	m.At = d.alloc("J9Method").Set("bytecodes", m.code).Set("constantPool", c.pool|statusBits).At
	return &m
}

// extend appends to what was last allocated, after padding to four bytes.
func (d *Dump) extend(b []byte) uint64 {
	at := d.data.Reserve(uint64(len(b)), 4)
	d.write(at, b)
	return at
}

func (d *Dump) addOptionalParts(m *Method) (modifiers []string) {
	if m.Annotated {
		modifiers = []string{
			"J9AccMethodHasExtendedModifiers", "J9AccMethodHasGenericSignature",
			"J9AccMethodHasMethodAnnotations", "J9AccMethodHasParameterAnnotations", "J9AccMethodHasDefaultAnnotation",
		}
		const bothTypeAnnotations = 3
		d.extend(d.encode(4, bothTypeAnnotations))
		d.extend(make([]byte, 4))
	}
	if m.Finally {
		modifiers = append(modifiers, "J9AccMethodHasExceptionInfo")
		d.allocAligned("J9ExceptionInfo", 4).Set("catchCount", 1).Set("throwCount", 2)
		d.allocAligned("J9ExceptionHandler", 4).Set("endPC", InFinallyOnReturn).Set("handlerPC", InFinallyOnThrow-1)
		d.extend(make([]byte, 2*4))
	}
	for size := uint64(1); m.Annotated && size <= 5; size++ {
		d.extend(append(d.encode(4, size), strings.Repeat("@", int(size))...))
	}
	switch {
	case m.Lines == nil:
		return modifiers
	case m.SharedLines:
		at := d.data.Reserve(4, 4)
		d.write(at, d.encode(4, m.DebugInfo-at))
	default:
		m.DebugInfo = d.extend(d.lineTable(m.Lines))
	}
	return append(modifiers, "J9AccMethodHasDebugInfo")
}

// lineTable writes every step in the longest form, which holds any.
func (d *Dump) lineTable(lines [][2]int) []byte {
	var steps []byte
	var last [2]int
	for _, entry := range lines {
		if !d.options.PlainLines {
			lead := byte(0xE0)
			if entry[1] < last[1] {
				lead |= 1
			}
			steps = append(steps, lead)
		}
		steps = slices.Concat(steps, d.encode(2, uint64(entry[0]-last[0])), d.encode(2, uint64(entry[1]-last[1])))
		if !d.options.PlainLines {
			last = entry
		}
	}
	count := uint64(len(lines))
	if !d.options.PlainLines {
		count = uint64(len(steps))<<16 | count<<1
	}
	return slices.Concat(d.encode(4, 1), d.encode(4, count), d.encode(4, 0), steps)
}
