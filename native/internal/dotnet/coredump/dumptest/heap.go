package dumptest

import (
	"slices"
	"unicode/utf16"
)

// String returns a string object.
func (p *Process) String(text string) uint64 {
	var units []uint64
	for _, unit := range utf16.Encode([]rune(text)) {
		units = append(units, uint64(unit))
	}
	return p.Data(slices.Concat(little(8, p.stringType), little(4, uint64(len(units))), little(2, units...)))
}

// A Throw is an exception object.
type Throw struct {
	// Type is one of CoreLib's.
	Type, Message string
	// Inner holds exception objects. Only an AggregateException has more than one.
	Inner []uint64
	Trace []Step
}

// A Step is a return address that an exception has passed, and the method there.
type Step struct {
	Method *Method
	At     uint64
}

// InnerField is where an exception has its cause.
const InnerField = 32

// Exception returns the object.
func (p *Process) Exception(e Throw) uint64 {
	object := p.New(128)
	p.Put(object, 8, p.CoreLib.Type(e.Type))
	p.Put(object+16, 8, p.String(e.Message))
	p.Put(object+108, 4, 0x80131620)
	if len(e.Inner) > 0 {
		p.Put(object+InnerField, 8, e.Inner[0])
		p.Put(object+120, 8, p.Words(slices.Concat([]uint64{p.arrays, uint64(len(e.Inner))}, e.Inner)...))
	}
	trace := []uint64{p.bytesType, uint64(16 + 32*len(e.Trace)), uint64(len(e.Trace)), 0}
	for _, step := range e.Trace {
		trace = append(trace, step.At-1, 0, step.Method.descriptor, 0)
	}
	p.Put(object+48, 8, p.Words(trace...))
	return object
}

// Monitor returns the monitor of a new object of a type, which a thread holds.
func (p *Process) Monitor(class uint64, owner *Thread) uint64 {
	p.monitors++
	monitor := p.Words(0x41, 0, uint64(owner.ID), (1<<31|p.monitors)<<32)
	copy(p.at(p.syncTable+16*p.monitors), little(8, monitor, p.Words(class)))
	return monitor
}

// Lock returns a System.Threading.Lock that a thread holds.
func (p *Process) Lock(owner *Thread) uint64 {
	return p.Words(p.CoreLib.Type("System.Threading.Lock"), 1, uint64(owner.ID))
}
