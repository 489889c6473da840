package symbols

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"

	"github.com/triage/triage/native/internal/dotnet/metadata"
)

// A single-file application is a native host, then its files, then a manifest of them.
// Among the host's variables, the manifest's offset comes right before this mark.
const bundleMark = "\x8b\x12\x02\xb9\x6a\x61\x20\x38\x72\x7b\x93\x02\x14\xd7\xa0\x32\x13\xf5\xb9\xe6\xef\xae\x33\x18\xee\x3b\x2d\xce\x24\xb3\x6a\xae"

const (
	// maxHostSize is twice that of a host with the runtime in it.
	maxHostSize     = 24 << 20
	maxManifestSize = 16 << 20
	programHeadSize = 18
)

var le = binary.LittleEndian

// isProgram reports whether a file starts as a program of Windows, macOS or Linux, and not as a core.
func isProgram(head []byte) bool {
	const elfCore = 4
	return bytes.HasPrefix(head, []byte("MZ")) || bytes.HasPrefix(head, []byte("\xcf\xfa\xed\xfe")) ||
		bytes.HasPrefix(head, []byte("\x7fELF")) && head[16] != elfCore
}

// readBundle returns the files in a single-file application by name, and none for another program.
func readBundle(program *io.SectionReader) (map[string]extent, error) {
	host, err := metadata.ReadAt(program, 0, min(program.Size(), maxHostSize), "program")
	mark := bytes.Index(host, []byte(bundleMark))
	if mark < 8 {
		return nil, err
	}
	// A host that merely starts a DLL beside it has the mark too.
	start := int64(le.Uint64(host[mark-8:]))
	if start == 0 {
		return nil, nil
	}
	manifest, err := metadata.ReadAt(program, start, min(program.Size()-start, maxManifestSize), "list of files")
	if err != nil {
		return nil, err
	}
	return readManifest(manifest)
}

func readManifest(manifest []byte) (map[string]extent, error) {
	// .NET 5 wrote version 2, which adds two places and flags to the head. .NET 6 wrote 6, which adds compression.
	const firstWithFlags, flagsSize, firstCompressed = 2, 5 * 8, 6
	cut := false
	take := func(size uint64) []byte {
		if size > uint64(len(manifest)) {
			cut = true
			return make([]byte, 8)
		}
		taken := manifest[:size]
		manifest = manifest[size:]
		return taken
	}
	number := func() int64 { return int64(le.Uint64(take(8))) }
	text := func() string {
		size, width := binary.Uvarint(manifest)
		take(uint64(max(width, 1)))
		return string(take(size))
	}

	// The minor version follows the major.
	version := uint32(number())
	count := le.Uint32(take(4))
	text() // the bundle's id
	if version >= firstWithFlags {
		take(flagsSize)
	}
	files := map[string]extent{}
	for range count {
		var e extent
		e.offset = number()
		e.size = number()
		if version >= firstCompressed {
			e.stored = number()
		}
		e.deflated = e.stored != 0
		if !e.deflated {
			e.stored = e.size
		}
		take(1) // the kind of file
		name := text()
		if cut {
			return files, errors.New("its list of files is cut short")
		}
		files[name] = e
	}
	return files, nil
}
