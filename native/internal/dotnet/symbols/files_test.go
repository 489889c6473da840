package symbols

import (
	"archive/zip"
	"bytes"
	"compress/flate"
	"encoding/binary"
	"encoding/hex"
	"path/filepath"
	"slices"
	"testing"

	"github.com/triage/triage/native/internal/dotnet/dlltest"
)

func zipped(files map[string][]byte) []byte {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for name, data := range files {
		w, _ := archive.Create(name)
		_, _ = w.Write(data)
	}
	_ = archive.Close()
	return out.Bytes()
}

// bundle returns a single-file application that holds Shop.dll.
func bundle(version uint32, compressed bool, dll []byte) []byte {
	number := func(n int) []byte { return binary.LittleEndian.AppendUint64(nil, uint64(n)) }
	mark, _ := hex.DecodeString("8b1202b96a612038727b930214d7a03213f5b9e6efae3318ee3b2dce24b36aae")
	stored, packedSize := dll, 0
	if compressed {
		var out bytes.Buffer
		w, _ := flate.NewWriter(&out, flate.BestSpeed)
		_, _ = w.Write(dll)
		_ = w.Close()
		stored, packedSize = out.Bytes(), out.Len()
	}
	const hostSize = 64 + 8 + 32
	entry := slices.Concat(number(hostSize), number(len(dll)))
	if version >= 6 {
		entry = append(entry, number(packedSize)...)
	}
	return slices.Concat([]byte("\x7fELF"), make([]byte, 60), number(hostSize+len(stored)), mark, stored,
		number(int(version)), []byte{1, 0, 0, 0}, []byte("\x02id"), make([]byte, 40), entry, []byte("\x01\x08Shop.dll"))
}

func TestNamedApplicationBringsItsPDB(t *testing.T) {
	dll, pdb := shop().Build()
	folder := t.TempDir()
	dlltest.WriteFile(t, filepath.Join(folder, "till"), bundle(6, false, dll))
	dlltest.WriteFile(t, filepath.Join(folder, "Shop.pdb"), pdb)
	x := open(t, filepath.Join(folder, "till"))
	if got := x.Locate(site(at(9), "Close")); got.Line != 17 || len(x.Warnings()) > 0 {
		t.Errorf("got %+v, warnings %q", got, x.Warnings())
	}
}

func FuzzBundle(f *testing.F) {
	f.Add(bundle(6, true, []byte("MZ")))
	f.Add(bundle(2, false, []byte("MZ")))
	f.Fuzz(func(t *testing.T, data []byte) {
		members, _ := readBundle(inMemory(data))
		for name, e := range members {
			if content, err := e.unpack(inMemory(data)); err == nil && !e.deflated && content.Size() > int64(len(data)) {
				t.Errorf("%q has %d bytes, of a file of %d", name, content.Size(), len(data))
			}
		}
	})
}
