package coretest

import (
	"encoding/binary"
	"slices"
)

// FunctionSize is the length of each function's code in a [Library].
const FunctionSize = 64

// A library's file is also its image. The headers and the dynamic section have
// the first page, code the next four, and the tables the rest.
const (
	noteAt    = 0x200
	dynamicAt = 0x300
	codeAt    = pageSize
	tablesAt  = 5 * pageSize
)

// A Library is a shared library for x86-64, of up to 255 functions.
type Library struct {
	Path string
	Base uint64
	// BuildID has up to 200 bytes.
	BuildID []byte
	// HeaderOnly leaves all but the first page out of the core.
	HeaderOnly bool
	// Stripped leaves .symtab out of the file, and OldHash gives it DT_HASH for DT_GNU_HASH.
	Stripped, OldHash bool

	functions []Function
	symbols   []symbol
}

// A Function is code and its unwind rules.
type Function struct {
	Name   string
	Static bool
	Code   []byte
	// Rules are DW_CFA instructions, which start from the state just after a call. Nil gives it no FDE.
	Rules []byte
	// Signal marks a handler's trampoline.
	Signal bool
}

type symbol struct {
	name         string
	value, size  uint64
	kind         byte
	onlyInSymtab bool
}

// Add adds a function, and returns its address.
func (l *Library) Add(f Function) uint64 {
	at := uint64(codeAt + FunctionSize*len(l.functions))
	l.functions = append(l.functions, f)
	if f.Name != "" {
		l.symbols = append(l.symbols, symbol{f.Name, at, FunctionSize, 2, f.Static})
	}
	return l.Base + at
}

// frameRules say that from the fourth byte on, the return address is that far above the stack pointer.
func frameRules(frame uint64) []byte { return binary.AppendUvarint([]byte{0x44, 0x0E}, frame+8) }

// Function adds an exported function, whose first four bytes make a frame of that size.
func (l *Library) Function(name string, frame uint64) uint64 {
	return l.Add(Function{Name: name, Rules: frameRules(frame)})
}

// Static is [Library.Function] for a name that only the file has.
func (l *Library) Static(name string, frame uint64) uint64 {
	return l.Add(Function{Name: name, Static: true, Rules: frameRules(frame)})
}

// Outermost adds a function that has no caller.
func (l *Library) Outermost(name string) uint64 {
	return l.Add(Function{Name: name, Rules: []byte{0x07, 16}})
}

// contextOrder lists the registers of a ucontext_t by their DWARF numbers.
var contextOrder = [...]byte{8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, 7, 16}

// Trampoline adds the code that signal handlers return to, with rules as glibc's.
func (l *Library) Trampoline() uint64 {
	fromSP := func(offset int) []byte { return []byte{0x77, byte(offset) | 0x80, byte(offset >> 7)} }
	rules := slices.Concat([]byte{0x0F, 4}, fromSP(160), []byte{0x06})
	for i, register := range contextOrder {
		rules = slices.Concat(rules, []byte{0x10, register, 3}, fromSP(40+8*i))
	}
	return l.Add(Function{Rules: rules, Signal: true}) + 1
}

// SignalFrame returns what the kernel puts above a handler's return address.
func SignalFrame(registers [17]uint64, signal, code int, address uint64) []byte {
	frame := make([]byte, 40)
	for _, register := range contextOrder {
		frame = append(frame, little(8, registers[register])...)
	}
	return slices.Concat(padded(frame, 304), little(8, uint64(signal)), little(8, uint64(uint32(code))), little(8, address), make([]byte, 104))
}

// Export adds a data symbol, at any address.
func (l *Library) Export(name string, address uint64) {
	l.symbols = append(l.symbols, symbol{name: name, value: address - l.Base, size: 8, kind: 1})
}

// MapInto loads the library, as it is now, into a process.
func (l *Library) MapInto(c *Core) {
	image, _ := l.image()
	c.Segments = append(c.Segments,
		&Segment{Start: l.Base, Bytes: image[:pageSize]},
		&Segment{Start: l.Base + pageSize, Bytes: image[pageSize:], Executable: true, Omitted: l.HeaderOnly})
	c.Files = append(c.Files, File{Start: l.Base, End: l.Base + uint64(len(image)), Path: l.Path})
}

// Bytes returns the library's file.
func (l *Library) Bytes() []byte { return slices.Concat(l.image()) }

func little(size uint64, values ...uint64) (b []byte) {
	for _, value := range values {
		b = append(b, new(Core).encode(size, value)...)
	}
	return b
}

// image returns the part of the file that is loaded, and the part that is not.
func (l *Library) image() (loaded, rest []byte) {
	image := &Segment{Bytes: make([]byte, tablesAt)}
	add := func(b []byte) uint64 {
		at := image.Reserve(0, 8)
		image.Bytes = append(image.Bytes, b...)
		return at
	}
	for i, f := range l.functions {
		copy(image.Bytes[codeAt+FunctionSize*i:], f.Code)
	}
	records, starts := l.frameRecords(tablesAt)
	add(records)
	index := add([]byte{1, 0x1B, 0x03, 0x3B})
	image.Bytes = append(image.Bytes, little(4, tablesAt-index-4, uint64(len(starts)/2))...)
	for _, at := range starts {
		image.Bytes = append(image.Bytes, little(4, at-index)...)
	}

	exported := slices.DeleteFunc(slices.Clone(l.symbols), func(s symbol) bool { return s.onlyInSymtab })
	hashTag, hash := uint64(0x6FFFFEF5), gnuHashTable(exported)
	if l.OldHash {
		hashTag, hash = 4, little(4, 0, uint64(len(exported)+1))
	}
	entries, names := symbolTable(exported)
	copy(image.Bytes[dynamicAt:], little(8, hashTag, add(hash), 6, add(entries), 5, add(names), 10, uint64(len(names))))
	loaded = padded(image.Bytes, pageSize)
	size := uint64(len(loaded))

	var sectionsAt, sections, noteSize uint64
	if !l.Stripped {
		entries, names = symbolTable(l.symbols)
		section := func(kind, at uint64, content []byte, link uint64) []byte {
			return slices.Concat(little(4, 0, kind), little(8, 0, 0, at, uint64(len(content))), little(4, link, 0), little(8, 1, 0))
		}
		sectionsAt, sections = size+uint64(len(entries)+len(names)), 3
		rest = slices.Concat(entries, names, make([]byte, 64), section(2, size, entries, 2), section(3, size+uint64(len(entries)), names, 0))
	}
	if l.BuildID != nil {
		noteSize = uint64(copy(loaded[noteAt:], slices.Concat(little(4, 4, uint64(len(l.BuildID)), 3), []byte("GNU\x00"), l.BuildID)))
	}
	program := func(kind, flags, at, size uint64) []byte {
		return new(Core).programHeader(kind, flags, at, at, size, size)
	}
	copy(loaded, slices.Concat(
		padded([]byte("\x7FELF\x02\x01\x01"), 16), little(2, 3, 62), little(4, 1), little(8, 0, 64, sectionsAt), little(4, 0), little(2, 64, 56, 6, 64, sections, 0),
		program(1, 4, 0, codeAt), program(1, 5, codeAt, tablesAt-codeAt), program(1, 4, tablesAt, size-tablesAt),
		program(2, 4, dynamicAt, 80), program(4, 4, noteAt, noteSize), program(0x6474E550, 4, index, uint64(12+4*len(starts)))))
	return loaded, rest
}

// frameRecords returns .eh_frame, and the addresses of each function and its FDE.
func (l *Library) frameRecords(at uint64) (records []byte, starts []uint64) {
	here := func() uint64 { return at + uint64(len(records)) }
	add := func(parts ...[]byte) {
		content := padded(slices.Concat(parts...), 4)
		records = slices.Concat(records, little(4, uint64(len(content))), content)
	}
	for i, f := range l.functions {
		if f.Rules == nil {
			continue
		}
		common, augmentation := here(), "zR\x00"
		if f.Signal {
			augmentation = "zRS\x00"
		}
		// Factors 1 and -8, return column 16, relative pointers; the CFA is rsp+8, with the return address below it.
		add(little(4, 0), []byte{1}, []byte(augmentation), []byte{1, 0x78, 16, 1, 0x1B, 0x0C, 7, 8, 0x90, 1})
		code := uint64(codeAt + FunctionSize*i)
		starts = append(starts, code, here())
		add(little(4, here()+4-common, code-(here()+8), FunctionSize), []byte{0}, f.Rules)
	}
	return records, starts
}

func symbolTable(symbols []symbol) (entries, names []byte) {
	entries, names = make([]byte, 24), []byte{0}
	for _, s := range symbols {
		entries = slices.Concat(entries, little(4, uint64(len(names))), []byte{0x10 | s.kind, 0}, little(2, 1), little(8, s.value, s.size))
		names = append(append(names, s.name...), 0)
	}
	return entries, names
}

// gnuHashTable has one bucket, and a filter that lets every name through.
func gnuHashTable(symbols []symbol) []byte {
	table := slices.Concat(little(4, 1, 1, 1, 0), little(8, 1<<64-1), little(4, uint64(min(len(symbols), 1))))
	for i, s := range symbols {
		hash := uint64(5381)
		for _, b := range []byte(s.name) {
			hash += hash<<5 + uint64(b)
		}
		hash &^= 1
		if i == len(symbols)-1 {
			hash++
		}
		table = append(table, little(4, hash)...)
	}
	return table
}
