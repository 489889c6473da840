package core

import (
	"bytes"
	"cmp"
	"debug/elf"
	"encoding/binary"
	"io"
	"slices"
	"sort"

	"github.com/triage/triage/native/internal/platform"
)

// maxLibraries is several times what the largest programs load.
const maxLibraries = 4096

// auxVDSO is AT_SYSINFO_EHDR: the address of the library that the kernel adds, which has no file.
const auxVDSO = 33

// A Library is a little-endian, 64-bit ELF image in the process: a shared
// library, the program or the vDSO.
type Library struct {
	Path, Name string
	// Base is where its ELF header is, and Bias what was added to the addresses in its file.
	Base, Bias Address
	BuildID    []byte

	core     *Core
	end      Address
	programs []elf.Prog64

	file     lazy[*File]
	dynamic  lazy[dynamicTables]
	exported lazy[*symbolTable]
	onDisk   lazy[*symbolTable]
}

// A lazy is a value that is made on first use. While it is being made it is zero.
type lazy[T any] struct {
	value T
	begun bool
}

func (l *lazy[T]) get(create func() T) T {
	if !l.begun {
		l.begun = true
		l.value = create()
	}
	return l.value
}

// Libraries returns, by address, the images whose headers are in the core.
func (c *Core) Libraries() []*Library { return c.libraries.get(c.findLibraries) }

// Library returns the first library with that file name, or nil.
func (c *Core) Library(name string) *Library {
	for _, l := range c.Libraries() {
		if l.Name == name {
			return l
		}
	}
	return nil
}

// LibraryAt returns the library that an address is in, or nil.
func (c *Core) LibraryAt(at Address) *Library {
	all := c.Libraries()
	i := sort.Search(len(all), func(i int) bool { return all[i].Base > at }) - 1
	if i < 0 || at >= all[i].end {
		return nil
	}
	return all[i]
}

func (c *Core) findLibraries() []*Library {
	var all []*Library
	var last *Library
	for _, f := range c.Files {
		// In a small library, several segments can begin in the file's first page.
		if last != nil && f.Start < last.end {
			if f.Path == last.Path {
				continue
			}
			last.end = f.Start
		}
		if f.Offset != 0 || len(all) == maxLibraries {
			continue
		}
		if last = c.readLibrary(f.Start, f.Path); last != nil {
			all = append(all, last)
		}
	}
	if base := Address(c.Auxv[auxVDSO]); base != 0 {
		if vdso := c.readLibrary(base, "linux-vdso.so.1"); vdso != nil {
			all = append(all, vdso)
		}
	}
	slices.SortStableFunc(all, func(a, b *Library) int { return cmp.Compare(a.Base, b.Base) })
	return all
}

func (c *Core) readLibrary(base Address, path string) *Library {
	image := storedImage{c, base}
	l := &Library{Path: path, Name: platform.BaseName(path), Base: base, core: c, programs: readPrograms(image)}
	for _, p := range l.programs {
		if elf.ProgType(p.Type) != elf.PT_LOAD {
			continue
		}
		if l.end == 0 {
			l.Bias = base - Address(p.Vaddr&^(PageSize-1))
		}
		l.end = max(l.end, l.Bias+Address(p.Vaddr+p.Memsz))
	}
	if l.end <= base {
		return nil
	}
	l.BuildID = readBuildID(image, l.programs, func(p elf.Prog64) uint64 { return uint64(l.Bias-base) + p.Vaddr })
	return l
}

// A storedImage reads, from an address on, what one segment of the core itself holds.
type storedImage struct {
	core *Core
	base Address
}

func (s storedImage) ReadAt(into []byte, offset int64) (int, error) {
	n := s.core.readStored(s.base+Address(offset), into)
	if n < len(into) {
		return n, io.EOF
	}
	return n, nil
}

// readRange returns size bytes, or none.
func readRange(r io.ReaderAt, offset, size uint64) []byte {
	b := make([]byte, size)
	if n, _ := r.ReadAt(b, int64(offset)); n < len(b) {
		return nil
	}
	return b
}

// readTable returns count ELF structures, or none.
func readTable[T elf.Header64 | elf.Prog64 | elf.Section64](r io.ReaderAt, offset uint64, count uint16) []T {
	table := make([]T, count)
	if _, err := binary.Decode(readRange(r, offset, uint64(binary.Size(table))), binary.LittleEndian, table); err != nil {
		return nil
	}
	return table
}

// readELFHeader gives zeros for what is no image of the kind that is read.
func readELFHeader(image io.ReaderAt) elf.Header64 {
	if h := readTable[elf.Header64](image, 0, 1); h != nil && bytes.HasPrefix(h[0].Ident[:], []byte("\x7fELF\x02\x01")) {
		return h[0]
	}
	return elf.Header64{}
}

func readPrograms(image io.ReaderAt) []elf.Prog64 {
	const mostPrograms = 64
	h := readELFHeader(image)
	return readTable[elf.Prog64](image, h.Phoff, min(h.Phnum, mostPrograms))
}

// readBuildID finds the note NT_GNU_BUILD_ID. Place says where a segment is in the image.
func readBuildID(image io.ReaderAt, programs []elf.Prog64, place func(elf.Prog64) uint64) []byte {
	const noteBuildID = 3
	for _, p := range programs {
		if elf.ProgType(p.Type) != elf.PT_NOTE {
			continue
		}
		for notes := readRange(image, place(p), min(p.Filesz, PageSize)); len(notes) >= 16; {
			field := func(i int) uint64 { return uint64(binary.LittleEndian.Uint32(notes[4*i:])) }
			start := 12 + (field(0)+3)&^3
			end := start + field(1)
			if end > uint64(len(notes)) {
				break
			}
			if field(2) == noteBuildID && string(notes[12:start]) == "GNU\x00" {
				return notes[start:end]
			}
			notes = notes[min((end+3)&^3, uint64(len(notes))):]
		}
	}
	return nil
}

// Program returns the address of the first segment of a kind, or 0.
func (l *Library) Program(kind elf.ProgType) Address {
	for _, p := range l.programs {
		if elf.ProgType(p.Type) == kind {
			return l.Bias + Address(p.Vaddr)
		}
	}
	return 0
}

// loadAt returns the loaded segment that has an address among its bytes from the file.
func (l *Library) loadAt(at Address) (elf.Prog64, bool) {
	for _, p := range l.programs {
		if elf.ProgType(p.Type) == elf.PT_LOAD && uint64(at-l.Bias)-p.Vaddr < p.Filesz {
			return p, true
		}
	}
	return elf.Prog64{}, false
}

// IsCode reports whether the library's own headers call an address executable.
func (l *Library) IsCode(at Address) bool {
	p, _ := l.loadAt(at)
	return elf.ProgFlag(p.Flags)&elf.PF_X != 0
}

// supplyAt leaves out writable data, of which the file has only the first values.
func (l *Library) supplyAt(at Address) (supply, bool) {
	p, found := l.loadAt(at)
	if !found || elf.ProgFlag(p.Flags)&elf.PF_W != 0 || l.File() == nil {
		return supply{}, false
	}
	return supply{start: l.Bias + Address(p.Vaddr), size: p.Filesz, file: l.File(), offset: int64(p.Off)}, true
}

// File returns the same build of the library on this machine, or nil.
func (l *Library) File() *File {
	return l.file.get(func() *File {
		// A file of debugging symbols can have the name and the id, but has no code.
		f := l.core.OpenFile(l.Path, func(f *File) bool { return slices.Equal(readPrograms(f), l.programs) && l.isSameBuild(f) })
		if f == nil {
			for _, path := range l.core.Symbols.named(l.Name) {
				l.core.Symbols.Warn(path, "is not the library that the process had loaded, so its code is not used")
			}
		}
		return f
	})
}

func (l *Library) isSameBuild(f *File) bool {
	if len(l.BuildID) > 0 {
		return bytes.Equal(l.BuildID, readBuildID(f, readPrograms(f), func(p elf.Prog64) uint64 { return p.Off }))
	}
	// With no id, the first page must do. Stripping changes the ELF header, and what follows the first segment.
	const headerSize = 64
	first, _ := l.loadAt(l.Base)
	size := max(min(first.Filesz, PageSize), headerSize) - headerSize
	loaded := readRange(storedImage{l.core, l.Base}, headerSize, size)
	return len(loaded) > 0 && bytes.Equal(loaded, readRange(f, headerSize, size))
}
