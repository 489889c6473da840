// Package assembly reads a .NET DLL: its identity, the PDB that it names or
// embeds, and its methods' names, calls and exception handlers.
//
// image.go reads the PE headers, methods.go the method table, members.go the other
// tables, and body.go and il.go one method's IL.
package assembly

import (
	"bytes"
	"compress/flate"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/triage/triage/native/internal/dotnet/metadata"
)

// ErrNotManaged is the error for a sound PE file that holds only native code.
var ErrNotManaged = errors.New("not a .NET assembly")

var le = binary.LittleEndian

const (
	coffHeaderSize    = 24 // with the signature
	sectionHeaderSize = 40
	debugEntrySize    = 28
	debugDirectory    = 6
	cliDirectory      = 14
	mappedSizeField   = 56
	// maxDebugEntries is far more than the five kinds that compilers write. Later entries are ignored.
	maxDebugEntries = 64
)

// An Image is a PE file whose headers have been read. The standard library's
// debug/pe is not used because it can panic on a damaged file.
type Image struct {
	file        *io.SectionReader
	sections    []byte
	directories []byte
	root        *metadata.Root
	// mapped says that each section lies at its address, as a loader leaves it.
	mapped     bool
	mappedSize uint32
}

// Open reads the headers of a managed PE file.
func Open(file *io.SectionReader) (*Image, error) { return open(file, false) }

// OpenMapped is [Open] for an image in a process's memory, whose sections lie at their addresses.
func OpenMapped(memory *io.SectionReader) (*Image, error) { return open(memory, true) }

// OpenMetadata gives the names of a module that was made at run time, which has no PE file and so no IL.
func OpenMetadata(data *io.SectionReader) (*Image, error) {
	root, err := metadata.OpenRoot(data)
	return &Image{file: data, root: root}, err
}

func open(file *io.SectionReader, mapped bool) (*Image, error) {
	dos, err := metadata.ReadAt(file, 0, 64, "DOS header")
	if err != nil {
		return nil, err
	}
	if string(dos[:2]) != "MZ" {
		return nil, errors.New("the file does not start with MZ")
	}
	at := int64(le.Uint32(dos[60:]))
	coff, err := metadata.ReadAt(file, at, coffHeaderSize, "PE header")
	if err != nil {
		return nil, err
	}
	if string(coff[:4]) != "PE\x00\x00" {
		return nil, fmt.Errorf("there is no PE signature at offset %#x", at)
	}
	optionalSize := int64(le.Uint16(coff[20:]))
	headers, err := metadata.ReadAt(file, at+coffHeaderSize, optionalSize+int64(le.Uint16(coff[6:]))*sectionHeaderSize, "section table")
	if err != nil {
		return nil, err
	}
	image := &Image{file: file, sections: headers[optionalSize:], mapped: mapped}
	if image.directories, err = dataDirectories(headers[:optionalSize]); err != nil {
		return nil, err
	}
	image.mappedSize = le.Uint32(headers[mappedSizeField:])
	rva, _ := image.directory(cliDirectory)
	if rva == 0 {
		return nil, ErrNotManaged
	}
	cli, err := image.read(rva, 16, "CLI header")
	if err != nil {
		return nil, err
	}
	offset, room := image.locate(le.Uint32(cli[8:]))
	size := int64(le.Uint32(cli[12:]))
	if size > room {
		return nil, fmt.Errorf("the metadata, %d bytes at offset %#x, runs past the end", size, offset)
	}
	image.root, err = metadata.OpenRoot(io.NewSectionReader(file, offset, size))
	return image, err
}

func dataDirectories(optional []byte) ([]byte, error) {
	const pe32, pe32Plus = 0x10b, 0x20b
	switch {
	case len(optional) >= 96 && le.Uint16(optional) == pe32:
		return optional[96:], nil
	case len(optional) >= 112 && le.Uint16(optional) == pe32Plus:
		return optional[112:], nil
	}
	return nil, errors.New("the optional header is neither PE32 nor PE32+")
}

func (m *Image) directory(index int) (rva, size uint32) {
	if len(m.directories) < 8*(index+1) {
		return 0, 0
	}
	return le.Uint32(m.directories[8*index:]), le.Uint32(m.directories[8*index+4:])
}

// locate returns the file offset of an address, and how many bytes of its section the file has from there.
func (m *Image) locate(rva uint32) (offset, room int64) {
	for s := m.sections; len(s) >= sectionHeaderSize; s = s[sectionHeaderSize:] {
		into, size := int64(rva)-int64(le.Uint32(s[12:])), int64(le.Uint32(s[16:]))
		if into >= 0 && into < size {
			offset = int64(le.Uint32(s[20:])) + into
			if m.mapped {
				offset = int64(rva)
			}
			return offset, max(0, min(size-into, m.file.Size()-offset))
		}
	}
	return 0, 0
}

func (m *Image) read(rva uint32, size int64, what string) ([]byte, error) {
	offset, room := m.locate(rva)
	if size > room {
		return nil, fmt.Errorf("the %s, %d bytes at address %#x, is not in the file", what, size, rva)
	}
	return metadata.ReadAt(m.file, offset, size, what)
}

// MVID returns the id that tells this build from every other, as a crash report's "guid" has it.
func (m *Image) MVID() (string, error) { return m.root.MVID() }

// MappedSize returns how much memory the image takes once it is mapped.
func (m *Image) MappedSize() uint32 { return m.mappedSize }

// Debug is what an image says about its PDB.
type Debug struct {
	// Path is where the compiler wrote the PDB, or "" if it wrote none.
	Path string
	// Portable is false for a Windows PDB.
	Portable bool
	// ID is the GUID and stamp that a portable PDB must have.
	ID [20]byte
	// SHA256 is the checksum of the PDB, if there is one.
	SHA256 []byte

	embedded []byte
}

// Debug reads the debug directory.
func (m *Image) Debug() (Debug, error) {
	const codeView, embeddedPDB, pdbChecksum, portableVersion = 2, 17, 19, 0x504d
	var debug Debug
	rva, size := m.directory(debugDirectory)
	entries, err := m.read(rva, min(int64(size), maxDebugEntries*debugEntrySize), "debug directory")
	if err != nil {
		return debug, err
	}
	for ; len(entries) >= debugEntrySize; entries = entries[debugEntrySize:] {
		kind := le.Uint32(entries[12:])
		if kind != codeView && kind != embeddedPDB && kind != pdbChecksum {
			continue
		}
		data, err := metadata.ReadAt(m.file, int64(le.Uint32(entries[24:])), int64(le.Uint32(entries[16:])), "debug entry")
		if err != nil {
			return debug, err
		}
		switch {
		case kind == embeddedPDB:
			debug.embedded = data
		case kind == pdbChecksum:
			if sum, ok := bytes.CutPrefix(data, []byte("SHA256\x00")); ok && debug.SHA256 == nil {
				debug.SHA256 = sum
			}
		// A ReadyToRun image also names the Windows PDB of its native code.
		case len(data) >= 24 && string(data[:4]) == "RSDS" && !debug.Portable:
			path, _, _ := bytes.Cut(data[24:], []byte{0})
			debug.Path, debug.Portable = string(path), le.Uint16(entries[10:]) == portableVersion
			copy(debug.ID[:], data[4:20])
			copy(debug.ID[16:], entries[4:8])
		}
	}
	return debug, nil
}

// HasEmbedded reports whether the PDB is stored in the image.
func (d *Debug) HasEmbedded() bool { return d.embedded != nil }

// Embedded inflates that PDB.
func (d *Debug) Embedded() ([]byte, error) {
	if len(d.embedded) < 8 || string(d.embedded[:4]) != "MPDB" {
		return nil, errors.New("it does not start with MPDB")
	}
	size := int64(le.Uint32(d.embedded[4:]))
	if size > metadata.MaxSize {
		return nil, fmt.Errorf("it is larger than %d bytes", metadata.MaxSize)
	}
	data, err := io.ReadAll(io.LimitReader(flate.NewReader(bytes.NewReader(d.embedded[8:])), size+1))
	if err == nil && int64(len(data)) != size {
		err = fmt.Errorf("it does not inflate to the %d bytes that it claims", size)
	}
	return data, err
}
