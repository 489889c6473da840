package core

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"testing"

	"pgregory.net/rapid"
)

// coreFile has the given program headers, and after them bytes that count up from its start.
func coreFile(size int, segments ...elf.Prog64) []byte {
	header := elf.Header64{
		Ident: [16]byte{0x7F, 'E', 'L', 'F', 2, 2, 1}, Type: uint16(elf.ET_CORE), Machine: uint16(elf.EM_S390),
		Phoff: 64, Phentsize: 56, Phnum: uint16(len(segments)),
	}
	file, _ := binary.Append(nil, binary.BigEndian, header)
	file, _ = binary.Append(file, binary.BigEndian, segments)
	for len(file) < size {
		file = append(file, byte(1+len(file)%251))
	}
	return file
}

func load(address, offset, stored, size uint64) elf.Prog64 {
	return elf.Prog64{Type: uint32(elf.PT_LOAD), Vaddr: address, Off: offset, Filesz: stored, Memsz: size}
}

func openMemory(t testing.TB, file []byte) *Memory {
	t.Helper()
	core, err := Open(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		t.Fatal(err)
	}
	return NewMemory(core)
}

func TestReadsCrossPagesAndSegments(t *testing.T) {
	// The two segments touch in the middle of a page, and lie the other way round in the file.
	file := coreFile(20000, load(0x10000+5003, 1000, 9000, 9000), load(0x10000, 12000, 5003, 5003))
	want := append(bytes.Clone(file[12000:17003]), file[1000:10000]...)
	m := openMemory(t, file)
	rapid.Check(t, func(t *rapid.T) {
		at := rapid.OneOf(rapid.IntRange(0, len(want)-8), rapid.IntRange(4990, 5010), rapid.IntRange(4085, 4100)).Draw(t, "at")
		size, width := rapid.IntRange(0, len(want)-at).Draw(t, "size"), rapid.SampledFrom([]int{1, 2, 4, 8}).Draw(t, "width")
		address := Address(0x10000 + at)
		if !bytes.Equal(m.Bytes(address, size), want[at:at+size]) || !bytes.Equal(m.CString(address, size), want[at:at+size]) {
			t.Fatal("the bytes differ")
		}
		if got := m.Uint(address, width); got != binary.BigEndian.Uint64(want[at:])>>(64-8*width) {
			t.Fatalf("got %#x", got)
		}
		if err := m.TakeError(); err != nil {
			t.Fatal(err)
		}
	})
}

func TestCauses(t *testing.T) {
	m := openMemory(t, coreFile(2000, load(0x10000, 1000, 100, 4096), load(0x20000, 1900, 4096, 4096)))
	if !m.Truncated() || m.Arch != "s390x" {
		t.Errorf("truncated is %v on %q", m.Truncated(), m.Arch)
	}
	for at, want := range map[Address]Cause{0: Unmapped, 0x11000: Unmapped, ^Address(3): Unmapped, 0x10060: Omitted, 0x20060: CutOff} {
		got := m.Uint(at, 8)
		m.Uint(0x5000, 8)
		err := m.TakeError()
		if read, ok := errors.AsType[*ReadError](err); got != 0 || !ok || read.Cause != want || IsMissing(err) == (want == Unmapped) {
			t.Errorf("at %v: got %#x and %v, want the cause %d", at, got, err, want)
		}
		if m.Failed() {
			t.Error("the error was kept")
		}
	}

	m.copied = maxCopiedBytes
	if b := m.Bytes(0x10000, 1); len(b) > 0 || !errors.Is(m.TakeError(), errTooMuchCopied) {
		t.Errorf("past the limit, got %v", b)
	}
}

func FuzzOpen(f *testing.F) {
	f.Add(coreFile(300, load(0x1000, 200, 50, 100), elf.Prog64{Type: uint32(elf.PT_NOTE), Off: 250, Filesz: 50}))
	notes := append([]byte("\x00\x00\x00\x05\x00\x00\x00\x2cFILECORE\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x01"), make([]byte, 36)...)
	f.Add(append(coreFile(0, elf.Prog64{Type: uint32(elf.PT_NOTE), Off: 120, Filesz: uint64(len(notes))}), notes...))
	f.Fuzz(func(t *testing.T, file []byte) {
		core, err := Open(bytes.NewReader(file), int64(len(file)))
		if err != nil {
			return
		}
		m := NewMemory(core)
		for _, s := range core.Segments {
			if got := m.Bytes(s.Start, 100); (len(got) == 100) != (m.TakeError() == nil) {
				t.Fatalf("%d bytes at %v do not agree with the error", len(got), s.Start)
			}
		}
	})
}
