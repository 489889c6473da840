package core_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/triage/triage/native/internal/core"
	"github.com/triage/triage/native/internal/core/coretest"
)

const (
	libraryAt = 0x7f00_0000_0000
	exported  = libraryAt + core.PageSize
	static    = exported + coretest.FunctionSize
)

// withFunctions gives a library an exported function, a static one, and data.
func withFunctions(l coretest.Library) *coretest.Library {
	l.Base = libraryAt
	l.Function("ring_up", 0)
	l.Static("add_tax", 0)
	l.Export("prices", 0x5000)
	return &l
}

func openWith(t *testing.T, built *coretest.Core, symbols ...string) *core.Core {
	file := built.Bytes()
	c, err := core.Open(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		t.Fatal(err)
	}
	c.Symbols = core.NewSymbols(symbols)
	t.Cleanup(c.Close)
	return c
}

func load(t *testing.T, l *coretest.Library, symbols ...string) *core.Core {
	var built coretest.Core
	l.MapInto(&built)
	return openWith(t, &built, symbols...)
}

func save(t *testing.T, folder, name string, content []byte) string {
	path := filepath.Join(folder, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func names(c *core.Core) string {
	first, _ := c.LibraryAt(exported).FunctionAt(exported + 5)
	second, _ := c.LibraryAt(static).FunctionAt(static + 5)
	return first + "," + second
}

func TestExports(t *testing.T) {
	for _, oldHash := range []bool{false, true} {
		c := load(t, withFunctions(coretest.Library{Path: "/gone/libtill.so", OldHash: oldHash}))
		l := c.Library("libtill.so")
		got := []core.Address{l.Export("ring_up"), l.Export("prices"), l.Export("ring"), l.Symbol("add_tax")}
		if !slices.Equal(got, []core.Address{exported, 0x5000, 0, 0}) || names(c) != "ring_up," {
			t.Errorf("old hash %v: %v, %s", oldHash, got, names(c))
		}
		if !l.IsCode(exported) || l.IsCode(libraryAt) || c.LibraryAt(libraryAt+1<<20) != nil {
			t.Error("the library's bounds are wrong")
		}
	}
}

func TestFilesMustBeOfTheSameBuild(t *testing.T) {
	id, otherID := []byte{0xAB, 0xCD, 0xEF}, []byte{1, 2, 3}
	file := func(l coretest.Library) []byte { return withFunctions(l).Bytes() }
	longer := withFunctions(coretest.Library{})
	longer.Function("more", 0)
	for _, c := range []struct {
		name    string
		id      []byte
		files   map[string][]byte
		want    string
		warning bool
	}{
		{"no file", id, nil, ",", false},
		{"by id", id, map[string][]byte{"a/libtill.so": file(coretest.Library{BuildID: otherID}), "b/libtill.so": file(coretest.Library{BuildID: id})}, "ring_up,add_tax", false},
		{"another id", id, map[string][]byte{"libtill.so": file(coretest.Library{BuildID: otherID})}, ",", true},
		{"by the first page", nil, map[string][]byte{"libtill.so": file(coretest.Library{})}, "ring_up,add_tax", false},
		{"another first page", nil, map[string][]byte{"libtill.so": longer.Bytes()}, ",", true},
		{"no library", id, map[string][]byte{"libtill.so": []byte("text")}, ",", true},
		{"stripped", id, map[string][]byte{"libtill.so": file(coretest.Library{BuildID: id, Stripped: true})}, "ring_up,", false},
		{"debugging symbols", id, map[string][]byte{".build-id/ab/cdef.debug": file(coretest.Library{BuildID: id})}, "ring_up,add_tax", false},
	} {
		folder := t.TempDir()
		for name, content := range c.files {
			save(t, folder, name, content)
		}
		dump := load(t, withFunctions(coretest.Library{Path: "/gone/libtill.so", BuildID: c.id, HeaderOnly: true, Stripped: true}), folder)
		if got := names(dump); got != c.want || len(dump.Symbols.Warnings()) > 0 != c.warning {
			t.Errorf("%s: %s, warnings %q", c.name, got, dump.Symbols.Warnings())
		}
	}
}

func TestRecordedPath(t *testing.T) {
	l := withFunctions(coretest.Library{})
	l.Path = save(t, t.TempDir(), "libtill.so", l.Bytes())
	if !strings.HasPrefix(l.Path, "/") {
		t.Skip("a core's paths are not this system's")
	}
	if c := load(t, l); names(c) != "ring_up,add_tax" || c.Library("libtill.so").Symbol("add_tax") != static {
		t.Errorf("got %s", names(c))
	}
}

func TestSupply(t *testing.T) {
	folder := t.TempDir()
	save(t, folder, "classes.jsa", bytes.Repeat([]byte{1, 2, 3}, core.PageSize))
	c := openWith(t, &coretest.Core{
		Segments: []*coretest.Segment{{Start: 0x10000, Bytes: []byte{9}}, {Start: 0x11000, Bytes: make([]byte, 2*core.PageSize), Omitted: true}},
		Files:    []coretest.File{{Start: 0x10000, End: 0x13000, Offset: core.PageSize, Path: "/gone/classes.jsa"}},
	}, folder)
	c.SupplyMappings("/gone/classes.jsa", c.OpenFile("/gone/classes.jsa", func(*core.File) bool { return true }))
	m := core.NewMemory(c)
	if stored, supplied := m.Uint(0x10000, 1), m.Uint(0x11000, 2); stored != 9 || supplied != 0x0103 || m.Failed() {
		t.Errorf("got %#x and %#x: %v", stored, supplied, m.TakeError())
	}
	if m.Uint(0x12000, 1); !core.IsMissing(m.TakeError()) {
		t.Error("memory past the file's end is not missing")
	}
}

func FuzzLibraryFile(f *testing.F) {
	l := withFunctions(coretest.Library{Path: "/gone/libtill.so", BuildID: []byte{1, 2}, HeaderOnly: true})
	whole := l.Bytes()
	const loaded = 6 * core.PageSize
	f.Add(whole[:64], whole[loaded:])
	f.Fuzz(func(t *testing.T, header, tables []byte) {
		file := slices.Concat(whole[:loaded], tables)
		copy(file, header)
		c := load(t, l, save(t, t.TempDir(), "libtill.so", file))
		c.Library("libtill.so").Symbol("add_tax")
		names(c)
	})
}
