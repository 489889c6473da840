package core

import (
	"bytes"
	"cmp"
	"debug/elf"
	"encoding/binary"
	"encoding/hex"
	"iter"
	"slices"
	"sort"
	"strings"
)

// maxSymbolBytes is how much of symbol tables is held for one core. The 60,000
// symbols of libjvm.so take 6 MiB.
const maxSymbolBytes = 256 << 20

// dynamicTables is where PT_DYNAMIC says that the exported symbols are.
type dynamicTables struct {
	symbols, names, gnuHash, hash Address
	namesSize                     uint64
}

// ownMemory returns a reader whose failures are nobody else's concern, with none pending.
func (c *Core) ownMemory() *Memory {
	m := c.memory.get(func() *Memory { return NewMemory(c) })
	m.ClearError()
	return m
}

func (l *Library) readDynamic() (t dynamicTables) {
	const mostEntries = 1024
	m, start := l.core.ownMemory(), l.Program(elf.PT_DYNAMIC)
	for i := Address(0); start != 0 && i < mostEntries; i++ {
		value := m.Uint(start+16*i+8, 8)
		// glibc makes these addresses absolute; musl and the vDSO leave them as in the file.
		address := Address(value)
		if address < l.Base {
			address += l.Bias
		}
		switch elf.DynTag(m.Uint(start+16*i, 8)) {
		case elf.DT_NULL:
			return t
		case elf.DT_SYMTAB:
			t.symbols = address
		case elf.DT_STRTAB:
			t.names = address
		case elf.DT_STRSZ:
			t.namesSize = value
		case elf.DT_GNU_HASH:
			t.gnuHash = address
		case elf.DT_HASH:
			t.hash = address
		}
	}
	return t
}

// A gnuHash sorts the symbols from first on into buckets. Each has a word in
// chains: its name's hash, with the low bit set for the last of its bucket.
type gnuHash struct {
	m               *Memory
	count, first    uint64
	buckets, chains Address
}

func readGNUHash(m *Memory, at Address) gnuHash {
	h := gnuHash{m: m, count: m.Uint(at, 4), first: m.Uint(at+4, 4), buckets: at + 16 + 8*Address(m.Uint(at+8, 4))}
	h.chains = h.buckets + 4*Address(h.count)
	return h
}

// chain yields the index and hash of each symbol from start to the end of its bucket.
func (h gnuHash) chain(start uint64) iter.Seq2[uint64, uint32] {
	const longest = 1 << 16
	return func(yield func(uint64, uint32) bool) {
		for i := start; start != 0 && start >= h.first && i < start+longest; i++ {
			word := uint32(h.m.Uint(h.chains+4*Address(i-h.first), 4))
			if h.m.Failed() || !yield(i, word) || word&1 != 0 {
				return
			}
		}
	}
}

// symbolCount is stated nowhere: the symbols end with the chain that starts last.
func (h gnuHash) symbolCount() (count uint64) {
	var last uint32
	for bucket := range slices.Chunk(h.m.Bytes(h.buckets, 4*int(min(h.count, 1<<22))), 4) {
		if len(bucket) == 4 {
			last = max(last, binary.LittleEndian.Uint32(bucket))
		}
	}
	for i := range h.chain(uint64(last)) {
		count = i + 1
	}
	return count
}

// Export returns the address of a symbol that the library exports, or 0. It
// reads as little as the dynamic linker does, which a small dump may be all that holds.
func (l *Library) Export(name string) Address {
	t := l.dynamic.get(l.readDynamic)
	if t.gnuHash == 0 {
		return l.address(l.exported.get(l.readExported).named(name))
	}
	hash := uint32(5381)
	for _, b := range []byte(name) {
		hash = hash*33 + uint32(b)
	}
	m := l.core.ownMemory()
	h := readGNUHash(m, t.gnuHash)
	if h.count == 0 {
		return 0
	}
	for i, other := range h.chain(m.Uint(h.buckets+4*Address(uint64(hash)%h.count), 4)) {
		var entry [elf.Sym64Size]byte
		if other|1 != hash|1 || !m.Read(t.symbols+Address(i*elf.Sym64Size), entry[:]) {
			continue
		}
		if s, defined := parseSymbol(entry[:]); defined && string(m.CString(t.names+Address(s.name), len(name)+1)) == name {
			return l.address(s, true)
		}
	}
	return 0
}

// Symbol returns the address of any symbol, or 0. Those that are not exported need the library's file.
func (l *Library) Symbol(name string) Address {
	if at := l.Export(name); at != 0 {
		return at
	}
	return l.address(l.onDisk.get(l.readOnDisk).named(name))
}

func (l *Library) address(s symbol, found bool) Address {
	if !found {
		return 0
	}
	return l.Bias + Address(s.value)
}

// FunctionAt returns the symbol, as the linker spells it, whose code holds pc,
// or "". An exported name comes first, as it is the same with and without the file.
func (l *Library) FunctionAt(pc Address) (name string, start Address) {
	name, value := l.exported.get(l.readExported).functionAt(uint64(pc - l.Bias))
	if name == "" {
		name, value = l.onDisk.get(l.readOnDisk).functionAt(uint64(pc - l.Bias))
	}
	return name, l.Bias + Address(value)
}

func (l *Library) readExported() *symbolTable {
	t := l.dynamic.get(l.readDynamic)
	m := l.core.ownMemory()
	var count uint64
	if t.gnuHash != 0 {
		count = readGNUHash(m, t.gnuHash).symbolCount()
	} else if t.hash != 0 {
		count = m.Uint(t.hash+4, 4)
	}
	if !l.core.admitSymbols(count*elf.Sym64Size, t.namesSize) {
		return nil
	}
	return newSymbolTable(m.Bytes(t.symbols, int(count*elf.Sym64Size)), m.Bytes(t.names, int(t.namesSize)))
}

// readOnDisk reads .symtab, from the library or else from a file of its debugging symbols.
func (l *Library) readOnDisk() *symbolTable {
	if f := l.File(); f != nil {
		if table := l.core.readSymtab(f); table != nil {
			return table
		}
	}
	if len(l.BuildID) == 0 {
		return nil
	}
	var paths []string
	// The last name is that in a folder .build-id.
	for _, name := range []string{l.Name, l.Name + ".debug", l.Name + ".dbg", strings.TrimSuffix(l.Name, ".so") + ".debuginfo", hex.EncodeToString(l.BuildID[1:]) + ".debug"} {
		paths = append(paths, l.core.Symbols.named(name)...)
	}
	var table *symbolTable
	l.core.openFirst(paths, func(f *File) bool {
		if l.isSameBuild(f) {
			table = l.core.readSymtab(f)
		}
		return table != nil
	})
	return table
}

// readSymtab leaves names as bytes: debug/elf would make 60,000 strings for the few that are wanted.
func (c *Core) readSymtab(f *File) *symbolTable {
	h := readELFHeader(f)
	sections := readTable[elf.Section64](f, h.Shoff, h.Shnum)
	for _, s := range sections {
		if elf.SectionType(s.Type) != elf.SHT_SYMTAB || uint64(s.Link) >= uint64(len(sections)) {
			continue
		}
		if names := sections[s.Link]; max(s.Size, names.Size) < uint64(f.Size()) && c.admitSymbols(s.Size, names.Size) {
			return newSymbolTable(readRange(f, s.Off, s.Size), readRange(f, names.Off, names.Size))
		}
	}
	return nil
}

func (c *Core) admitSymbols(entries, names uint64) bool {
	if left := maxSymbolBytes - c.symbolBytes; entries > left || names > left-entries {
		return false
	}
	c.symbolBytes += entries + names
	return true
}

type symbol struct {
	value, size uint64
	name        uint32
	info        uint8
}

func parseSymbol(entry []byte) (s symbol, defined bool) {
	le := binary.LittleEndian
	s = symbol{name: le.Uint32(entry), info: entry[4], value: le.Uint64(entry[8:]), size: le.Uint64(entry[16:])}
	return s, elf.SectionIndex(le.Uint16(entry[6:])) != elf.SHN_UNDEF
}

// A symbolTable is .dynsym or .symtab. Nil is empty.
type symbolTable struct {
	entries, names []byte
	// functions is sorted by address.
	functions lazy[[]symbol]
}

func newSymbolTable(entries, names []byte) *symbolTable {
	return &symbolTable{entries: entries[:len(entries)-len(entries)%elf.Sym64Size], names: names}
}

func (t *symbolTable) all(yield func(symbol) bool) {
	for entry := range slices.Chunk(t.entries, elf.Sym64Size) {
		if s, defined := parseSymbol(entry); defined && uint64(s.name) < uint64(len(t.names)) && !yield(s) {
			return
		}
	}
}

func (t *symbolTable) named(name string) (symbol, bool) {
	if t != nil {
		ended := []byte(name + "\x00")
		for s := range t.all {
			if bytes.HasPrefix(t.names[s.name:], ended) {
				return s, true
			}
		}
	}
	return symbol{}, false
}

func (t *symbolTable) sortFunctions() []symbol {
	functions := make([]symbol, 0, len(t.entries)/elf.Sym64Size)
	for s := range t.all {
		// Functions written in assembly language often have no type.
		if kind := elf.ST_TYPE(s.info); s.size > 0 && (kind == elf.STT_FUNC || kind == elf.STT_NOTYPE) {
			functions = append(functions, s)
		}
	}
	slices.SortFunc(functions, func(a, b symbol) int { return cmp.Compare(a.value, b.value) })
	return functions
}

// functionAt never gives the nearest name in place of the right one. Of a
// function's aliases it takes the one that a caller would write: "read", not "__read".
func (t *symbolTable) functionAt(value uint64) (best string, start uint64) {
	if t == nil {
		return "", 0
	}
	const mostAliases, longestName = 256, 8 << 10
	functions := t.functions.get(t.sortFunctions)
	end := sort.Search(len(functions), func(i int) bool { return functions[i].value > value })
	for _, s := range functions[max(end-mostAliases, 0):end] {
		if s.value != functions[end-1].value || value-s.value >= s.size {
			continue
		}
		rest := t.names[s.name:]
		name, _, ended := bytes.Cut(rest[:min(len(rest), longestName)], []byte{0})
		if alias := strings.ToValidUTF8(string(name), "\uFFFD"); ended && alias != "" && (best == "" || compareAliases(alias, best) < 0) {
			best, start = alias, s.value
		}
	}
	return best, start
}

func compareAliases(a, b string) int {
	underscores := func(s string) int { return len(s) - len(strings.TrimLeft(s, "_")) }
	return cmp.Or(cmp.Compare(underscores(a), underscores(b)), cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
}
