package core

import (
	"bufio"
	"cmp"
	"io"
	"slices"
	"sort"
	"strings"

	"github.com/triage/triage/native/internal/platform"
)

// maxNoteBytes holds the registers of some 60,000 threads. Notes past it are ignored.
const maxNoteBytes = 256 << 20

const (
	noteStatus  = 1
	noteProcess = 3
	noteAuxv    = 6
	noteSignal  = 0x53494749
	noteFiles   = 0x46494c45
)

// A MappedFile is a range of memory that was mapped from a file.
type MappedFile struct {
	Start, End Address
	// Offset is the byte of the file that is at Start.
	Offset uint64
	Path   string
}

// readNotes keeps what comes before any damage: memory can be read without notes.
func (c *Core) readNotes(segments []Segment, m machine) {
	c.threadIndex, c.Auxv = map[int]int{}, map[uint64]uint64{}
	readers := map[uint32]func([]byte){
		noteStatus:  func(b []byte) { c.readStatus(b, m) },
		noteProcess: c.readProcess,
		noteAuxv:    c.readAuxv,
		noteSignal:  c.readSignal,
		noteFiles:   c.readFiles,
	}
	allowance := uint64(maxNoteBytes)
	for _, s := range segments {
		size := min(s.Stored, allowance, c.Size-min(c.Size, s.Offset))
		allowance -= size
		if size > 0 {
			c.scanNotes(io.NewSectionReader(c.file, int64(s.Offset), int64(size)), readers)
		}
	}
}

// scanNotes gives each note to the reader of its kind. Most bytes are vector
// registers, which are stepped over: a thread has up to 11 KiB of them.
func (c *Core) scanNotes(section *io.SectionReader, readers map[uint32]func([]byte)) {
	padded := func(b []byte) int64 { return (int64(c.Order.Uint32(b)) + 3) &^ 3 }
	in := bufio.NewReaderSize(section, 64<<10)
	var note []byte
	for left := section.Size(); ; {
		header, err := in.Peek(12 + len("CORE\x00"))
		if err != nil {
			return
		}
		start, size, read := 12+padded(header), padded(header[4:]), readers[c.Order.Uint32(header[8:])]
		left -= start + size
		if left < 0 {
			return
		}
		if read == nil || string(header[12:]) != "CORE\x00" {
			// A failure shows at the next Peek.
			_, _ = in.Discard(int(start + size))
			continue
		}
		note = slices.Grow(note[:0], int(start+size))[:start+size]
		if _, err := io.ReadFull(in, note); err != nil {
			return
		}
		read(note[start:])
	}
}

// readProcess counts from the end, as the fields before the pid differ by
// processor. After it come three more ids, a name of 16 bytes and arguments of 80.
func (c *Core) readProcess(note []byte) {
	if at := len(note) - 4*4 - 16 - 80; at >= 0 {
		c.PID = int(int32(c.Order.Uint32(note[at:])))
	}
}

func (c *Core) readAuxv(note []byte) {
	// Linux defines some 50 keys.
	const mostKeys = 256
	for i := 0; i+1 < len(note)/c.WordSize && len(c.Auxv) < mostKeys; i += 2 {
		c.Auxv[c.word(note, i)] = c.word(note, i+1)
	}
}

// readFiles reads a count, a page size, three words a mapping, and then the paths.
func (c *Core) readFiles(note []byte) {
	words := len(note) / c.WordSize
	if c.Files != nil || words < 2 || c.word(note, 0) > uint64(min((words-2)/3, maxSegments)) {
		return
	}
	c.Files = make([]MappedFile, c.word(note, 0))
	paths := string(note[(2+3*len(c.Files))*c.WordSize:])
	for i := range c.Files {
		f := &c.Files[i]
		f.Start, f.End = Address(c.word(note, 2+3*i)), Address(c.word(note, 3+3*i))
		f.Offset = c.word(note, 4+3*i) * c.word(note, 1)
		f.Path, paths, _ = strings.Cut(paths, "\x00")
		f.Path = strings.ToValidUTF8(strings.TrimSuffix(f.Path, " (deleted)"), "\uFFFD")
	}
	slices.SortStableFunc(c.Files, func(a, b MappedFile) int { return cmp.Compare(a.Start, b.Start) })
}

// MappingAt returns the file mapping that holds an address.
func (c *Core) MappingAt(at Address) (MappedFile, bool) {
	i := sort.Search(len(c.Files), func(i int) bool { return c.Files[i].Start > at }) - 1
	if i < 0 || at >= c.Files[i].End {
		return MappedFile{}, false
	}
	return c.Files[i], true
}

// FileAt returns the path of the file that is mapped at an address, or "".
func (c *Core) FileAt(at Address) string {
	f, _ := c.MappingAt(at)
	return f.Path
}

// HasLibrary reports whether the process mapped a file whose name starts with prefix.
func (c *Core) HasLibrary(prefix string) bool {
	return slices.ContainsFunc(c.Files, func(f MappedFile) bool { return strings.HasPrefix(platform.BaseName(f.Path), prefix) })
}
