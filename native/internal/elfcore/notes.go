package elfcore

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"io"
	"slices"
	"strings"
)

// MaxNoteBytes holds the registers of some 60,000 threads. Notes past it are ignored.
const MaxNoteBytes = 256 << 20

const (
	noteStatus = 1
	noteSignal = 0x53494749
	noteFiles  = 0x46494c45
)

// A MappedFile is a range of memory that was mapped from a file.
type MappedFile struct {
	Start, End Address
	Path       string
}

// A Thread is what the kernel recorded of one thread. SP and PC are 0 on an unknown processor.
type Thread struct {
	ID     int
	SP, PC Address
	// Signal and SignalCode are Linux's numbers.
	Signal, SignalCode int
	// FaultAddress has a meaning only if the kernel raised the signal, which a positive code shows.
	FaultAddress Address
}

// A machine gives a processor's name and the positions of two of its registers in NT_PRSTATUS.
type machine struct {
	arch   string
	sp, pc int
}

func findMachine(number uint16, wordSize int, order binary.ByteOrder) machine {
	switch {
	case number == 3:
		return machine{"386", 15, 12}
	case number == 20:
		return machine{"ppc", 1, 32}
	case number == 21 && order == binary.LittleEndian:
		return machine{"ppc64le", 1, 32}
	case number == 21:
		return machine{"ppc64", 1, 32}
	case number == 22 && wordSize == 4:
		return machine{"s390", 17, 1}
	case number == 22:
		return machine{"s390x", 17, 1}
	case number == 40:
		return machine{"arm", 13, 15}
	case number == 62:
		return machine{"amd64", 19, 16}
	case number == 183:
		return machine{"arm64", 31, 32}
	case number == 243:
		return machine{"riscv64", 2, 0}
	}
	return machine{}
}

// readNotes keeps what comes before any damage: memory can be read without notes.
func (c *Core) readNotes(segments []Segment, m machine) {
	unread := map[uint32]func([]byte){
		noteStatus: func(b []byte) { c.readStatus(b, m) },
		noteSignal: c.readSignal,
		noteFiles:  c.readFiles,
	}
	allowance := uint64(MaxNoteBytes)
	for _, s := range segments {
		left := min(s.Stored, allowance, c.Size-min(c.Size, s.Offset))
		if allowance -= left; left > 0 {
			c.scanNotes(io.NewSectionReader(c.file, int64(s.Offset), int64(left)), unread)
		}
	}
}

// scanNotes gives the first note of each kind to its reader, and strikes the kind off.
func (c *Core) scanNotes(section *io.SectionReader, unread map[uint32]func([]byte)) {
	padded := func(b []byte) int64 { return (int64(c.Order.Uint32(b)) + 3) &^ 3 }
	in := bufio.NewReader(section)
	for left := section.Size(); len(unread) > 0; {
		header, err := in.Peek(12 + len("CORE\x00"))
		if err != nil {
			return
		}
		start, size, kind := 12+padded(header), padded(header[4:]), c.Order.Uint32(header[8:])
		if left -= start + size; left < 0 {
			return
		}
		read := unread[kind]
		if read == nil || string(header[12:]) != "CORE\x00" {
			// A failure shows at the next Peek.
			_, _ = in.Discard(int(start + size))
			continue
		}
		note := make([]byte, start+size)
		if _, err := io.ReadFull(in, note); err != nil {
			return
		}
		read(note[start:])
		delete(unread, kind)
	}
}

func (c *Core) readStatus(note []byte, m machine) {
	// Before the registers lie the signal, two masks, four process ids and four times.
	ids := 16 + 2*c.WordSize
	registers := ids + 16 + 8*c.WordSize
	if len(note) < registers+(max(m.sp, m.pc)+1)*c.WordSize {
		return
	}
	c.Thread.Signal, c.Thread.ID = int(c.Order.Uint16(note[12:])), int(c.Order.Uint32(note[ids:]))
	if m.arch != "" {
		c.Thread.SP, c.Thread.PC = Address(c.word(note[registers:], m.sp)), Address(c.word(note[registers:], m.pc))
	}
}

func (c *Core) readSignal(note []byte) {
	if address := 8 + c.WordSize; len(note) >= address+c.WordSize {
		c.Thread.SignalCode, c.Thread.FaultAddress = int(int32(c.Order.Uint32(note[8:]))), Address(c.word(note[address:], 0))
	}
}

// readFiles reads a count, a page size, three words a mapping, and then the paths.
func (c *Core) readFiles(note []byte) {
	words := len(note) / c.WordSize
	if words < 2 || c.word(note, 0) > uint64(min((words-2)/3, MaxSegments)) {
		return
	}
	c.Files = make([]MappedFile, c.word(note, 0))
	paths := string(note[(2+3*len(c.Files))*c.WordSize:])
	for i := range c.Files {
		f := &c.Files[i]
		f.Start, f.End = Address(c.word(note, 2+3*i)), Address(c.word(note, 3+3*i))
		f.Path, paths, _ = strings.Cut(paths, "\x00")
		f.Path = strings.ToValidUTF8(strings.TrimSuffix(f.Path, " (deleted)"), "\uFFFD")
	}
	slices.SortStableFunc(c.Files, func(a, b MappedFile) int { return cmp.Compare(a.Start, b.Start) })
}

// FileAt returns the path of the file that is mapped at an address, or "".
func (c *Core) FileAt(at Address) string {
	i, found := slices.BinarySearchFunc(c.Files, at, func(f MappedFile, at Address) int { return cmp.Compare(f.Start, at) })
	if !found {
		i--
	}
	if i < 0 || at >= c.Files[i].End {
		return ""
	}
	return c.Files[i].Path
}
