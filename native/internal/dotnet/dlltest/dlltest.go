// Package dlltest supports the tests of the .NET readers. Chiefly it builds small
// DLLs and portable PDBs, sharing no code with the readers.
package dlltest

import (
	"bytes"
	"compress/flate"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// A Module describes a DLL.
type Module struct {
	// Name is the file's, without extension. MVID is 32 hex digits, as a crash report has it.
	Name, MVID string
	// Methods get the tokens 0x06000001 and up. Those of one type have to be together.
	Methods []Method
	// Embedded puts the PDB in the DLL.
	Embedded bool
	// Wide uses PE32+, four-byte heap indexes and fat exception clauses.
	Wide bool
	// Fields lists the fields of types that have methods. Version is the assembly's informational one.
	Fields  map[string][]string
	Version string
}

// A Method is a method's name, code and lines.
type Method struct {
	// Type is "Space.Outer" or "Space.Outer+Inner".
	Type, Name        string
	File              string
	NoInline, PInvoke bool
	// Attribute is the class of a custom attribute, without its namespace.
	Attribute string
	Code      []Op
	Clauses   []Clause
}

// An Op is one instruction: a call by name, or else raw bytes.
type Op struct {
	// Line, unless 0, starts a statement here. Hidden is a statement with no line.
	Line int
	// File changes the source file from this statement on.
	File string
	// Call is the name of one of the module's methods, or else of another module's.
	Call string
	Raw  []byte
}

// Hidden is the Line of a hidden sequence point.
const Hidden = -1

// A Clause is an exception handler. Its places are indexes into Code.
type Clause struct {
	// Flags is 0 for catch, 1 for filter, 2 for finally and 4 for fault.
	Flags                            int
	Try, TryEnd, Handler, HandlerEnd int
	Filter                           int
}

// Offset returns the IL offset of the instruction at an index into Code.
func (m *Method) Offset(index int) int {
	offset := 0
	for _, op := range m.Code[:index] {
		offset += len(op.Raw)
		if op.Call != "" {
			offset += 5
		}
	}
	return offset
}

// Write puts the DLL and, unless it is embedded, the PDB in a new folder, and returns that.
func (m Module) Write(t testing.TB) string {
	t.Helper()
	folder := t.TempDir()
	dll, pdb := m.Build()
	WriteFile(t, filepath.Join(folder, m.Name+".dll"), dll)
	if !m.Embedded {
		WriteFile(t, filepath.Join(folder, m.Name+".pdb"), pdb)
	}
	return folder
}

// WriteFile writes a file or ends the test.
func WriteFile(t testing.TB, path string, data []byte) {
	t.Helper()
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
}

// Corpus returns the folder of recorded .NET crashes beside the module, or skips the test.
func Corpus(t testing.TB) string {
	t.Helper()
	for folder, _ := os.Getwd(); folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if _, err := os.Stat(filepath.Join(folder, "go.mod")); err == nil {
			corpus := filepath.Join(folder, "..", "shared", "corpus", "dotnet")
			if _, err := os.Stat(corpus); err == nil {
				return corpus
			}
			break
		}
	}
	t.Skip("needs the corpus, in ../shared")
	return ""
}

const (
	// SectionRVA is the address of an image's one section, and SectionOffset its place in the file.
	SectionRVA, SectionOffset = 0x2000, 0x200
	cliHeaderSize             = 72
)

// Build returns the bytes of the DLL and of its PDB.
func (m Module) Build() (dll, pdb []byte) {
	pdb = m.pdb(make([]byte, 20))
	checksum := sha256.Sum256(pdb)
	pdb = m.pdb(checksum[:20])

	text := make([]byte, cliHeaderSize)
	external := []string{}
	addresses := make([]int, len(m.Methods))
	for i := range m.Methods {
		if len(m.Methods[i].Code) > 0 {
			text = aligned(text)
			addresses[i] = SectionRVA + len(text)
			text = append(text, m.body(&m.Methods[i], &external)...)
		}
	}
	text = aligned(text)
	tables := m.metadata(addresses, external)
	copy(text, pack(uint32(cliHeaderSize), uint16(2), uint16(5), uint32(SectionRVA+len(text)), uint32(len(tables))))
	text = append(text, tables...)

	var directory []byte
	entry := func(kind uint32, stamp []byte, minor uint16, data []byte) {
		at := uint32(len(text))
		directory = append(directory, pack(uint32(0), stamp, uint16(0x100), minor, kind, uint32(len(data)), SectionRVA+at, SectionOffset+at)...)
		text = aligned(append(text, data...))
	}
	entry(2, checksum[16:20], 0x504d, pack("RSDS", checksum[:16], uint32(1), "/obj/"+m.Name+".pdb\x00"))
	entry(19, make([]byte, 4), 0, pack("SHA256\x00", checksum[:]))
	if m.Embedded {
		var deflated bytes.Buffer
		w, _ := flate.NewWriter(&deflated, flate.BestSpeed)
		_, _ = w.Write(pdb)
		_ = w.Close()
		entry(17, make([]byte, 4), 0x100, pack("MPDB", uint32(len(pdb)), deflated.Bytes()))
	}
	return m.image(append(text, directory...), len(directory)), pdb
}

// image wraps one section, which ends with the debug directory, in PE headers.
func (m Module) image(text []byte, directorySize int) []byte {
	optional := append(pack(uint16(0x10b)), make([]byte, 94)...)
	if m.Wide {
		optional = append(pack(uint16(0x20b)), make([]byte, 110)...)
	}
	copy(optional[56:], pack(uint32(SectionRVA+len(text))))
	directories := make([]byte, 16*8)
	copy(directories[6*8:], pack(uint32(SectionRVA+len(text)-directorySize), uint32(directorySize)))
	copy(directories[14*8:], pack(uint32(SectionRVA), uint32(cliHeaderSize)))
	headers := pack("MZ", make([]byte, 58), uint32(64),
		"PE\x00\x00", uint16(0x14c), uint16(1), make([]byte, 12), uint16(len(optional)+len(directories)), uint16(0x2022),
		optional, directories,
		".text\x00\x00\x00", uint32(len(text)), uint32(SectionRVA), uint32(len(text)), uint32(SectionOffset), make([]byte, 16))
	return pack(headers, make([]byte, SectionOffset-len(headers)), text)
}

func (m Module) body(method *Method, external *[]string) []byte {
	var code []byte
	for _, op := range method.Code {
		code = append(code, op.Raw...)
		if op.Call == "" {
			continue
		}
		token := 0x06000001 + slices.IndexFunc(m.Methods, func(other Method) bool { return other.Name == op.Call })
		if token == 0x06000000 {
			*external = append(*external, op.Call)
			token = 0x0a000000 + len(*external)
		}
		code = append(code, pack(byte(0x28), uint32(token))...)
	}
	if len(method.Clauses) == 0 && len(code) < 64 {
		return pack(byte(len(code)<<2|2), code)
	}
	if len(method.Clauses) == 0 {
		return pack(uint16(0x3003), uint16(8), uint32(len(code)), uint32(0), code)
	}
	var clauses []byte
	for _, c := range method.Clauses {
		try, handler, filter := method.Offset(c.Try), method.Offset(c.Handler), uint32(method.Offset(c.Filter))
		trySize, handlerSize := method.Offset(c.TryEnd)-try, method.Offset(c.HandlerEnd)-handler
		if m.Wide {
			clauses = pack(clauses, uint32(c.Flags), uint32(try), uint32(trySize), uint32(handler), uint32(handlerSize), filter)
		} else {
			clauses = pack(clauses, uint16(c.Flags), uint16(try), byte(trySize), uint16(handler), byte(handlerSize), filter)
		}
	}
	section := uint32(len(clauses)+4)<<8 | 0x01
	if m.Wide {
		section |= 0x40
	}
	return pack(aligned(pack(uint16(0x300b), uint16(8), uint32(len(code)), uint32(0), code)), section, clauses)
}

func (m Module) metadata(addresses []int, external []string) []byte {
	s := newStreams(m.Wide)
	s.row(0x00, uint16(0), s.text(m.Name+".dll"), s.index(1), s.index(0), s.index(0))
	var types []string
	declare := func(name string, enclosing, firstMethod int) int {
		if i := slices.Index(types, name); i >= 0 {
			return i + 1
		}
		types = append(types, name)
		cut := strings.LastIndexAny(name, ".+")
		space := name[:max(cut, 0)]
		if enclosing > 0 {
			space = ""
			s.row(0x29, uint16(len(types)), uint16(enclosing))
		}
		s.row(0x02, uint32(0), s.text(name[cut+1:]), s.text(space), uint16(0), uint16(s.rows[0x04]+1), uint16(firstMethod))
		for _, field := range m.Fields[name] {
			s.row(0x04, uint16(0), s.text(field), s.index(0))
		}
		return len(types)
	}
	declare("<Module>", 0, 1)
	for i, method := range m.Methods {
		enclosing, parts := 0, strings.Split(method.Type, "+")
		for n := range parts {
			enclosing = declare(strings.Join(parts[:n+1], "+"), enclosing, i+1)
		}
		var implFlags, flags uint16
		if method.NoInline {
			implFlags = 0x0008
		}
		if method.PInvoke {
			flags = 0x2000
		}
		s.row(0x06, uint32(addresses[i]), implFlags, flags, s.text(method.Name), s.index(0), uint16(1))
	}
	for _, name := range external {
		s.row(0x0a, uint16(0), s.text(name), s.index(0))
	}
	m.attributes(s)
	guid, _ := hex.DecodeString(m.MVID)
	slices.Reverse(guid[0:4])
	slices.Reverse(guid[4:6])
	slices.Reverse(guid[6:8])
	return s.root("#GUID", guid)
}

// attributes adds them in the order of their parents, in which the assembly follows the first method.
func (m Module) attributes(s *streams) {
	add := func(parent int, class string, value []byte) {
		s.row(0x01, uint16(0), s.text(class), s.index(0))
		s.row(0x0a, uint16(s.rows[0x01]<<3|1), s.text(".ctor"), s.index(0))
		s.row(0x0c, uint16(parent), uint16(s.rows[0x0a]<<3|3), s.index(s.blob(pack(uint16(1), value))))
	}
	for i, method := range m.Methods {
		if method.Attribute != "" {
			add((i+1)<<5, method.Attribute, nil)
		}
		if i == 0 && m.Version != "" {
			add(1<<5|14, "AssemblyInformationalVersionAttribute", pack(Unsigned(len(m.Version)), m.Version))
		}
	}
}

// Rows returns a type's row, and that of its first field.
func (m Module) Rows(name string) (typeRow, firstField int) {
	types, firstField := []string{"<Module>"}, 1
	for _, method := range m.Methods {
		parts := strings.Split(method.Type, "+")
		for n := range parts {
			next := strings.Join(parts[:n+1], "+")
			if next == name {
				return len(types) + 1, firstField
			}
			if !slices.Contains(types, next) {
				types, firstField = append(types, next), firstField+len(m.Fields[next])
			}
		}
	}
	panic("no type " + name)
}

func (m Module) pdb(id []byte) []byte {
	s := newStreams(m.Wide)
	var files []string
	document := func(file string) int {
		if !slices.Contains(files, file) {
			files = append(files, file)
			name := []byte{'/'}
			for part := range strings.SplitSeq(file, "/") {
				name = append(name, Unsigned(s.blob([]byte(part)))...)
			}
			s.row(0x30, s.index(s.blob(name)), s.index(0), s.index(0), s.index(0))
		}
		return slices.Index(files, file) + 1
	}
	for i := range m.Methods {
		method := &m.Methods[i]
		if method.File == "" {
			s.row(0x31, uint16(0), s.index(0))
			continue
		}
		points, single := Unsigned(0), document(method.File)
		if slices.ContainsFunc(method.Code, func(op Op) bool { return op.File != "" }) {
			points, single = pack(points, Unsigned(single)), 0
		}
		offset, line := 0, 0
		for at, op := range method.Code {
			if op.Line == 0 {
				continue
			}
			if op.File != "" {
				points = pack(points, Unsigned(0), Unsigned(document(op.File)))
			}
			points, offset = pack(points, Unsigned(method.Offset(at)-offset), Unsigned(0)), method.Offset(at)
			switch {
			case op.Line == Hidden:
				points = pack(points, Unsigned(0))
			case line == 0:
				points, line = pack(points, Unsigned(20), Unsigned(op.Line), Unsigned(9)), op.Line
			default:
				points, line = pack(points, Unsigned(20), Signed(op.Line-line), Signed(0)), op.Line
			}
		}
		s.row(0x31, uint16(single), s.index(s.blob(points)))
	}
	// The MVID makes the PDBs of two builds differ, as their sources' checksums would.
	s.blob([]byte(m.MVID))
	return s.root("#Pdb", pack(id, uint32(0), uint64(1<<0x06), uint32(len(m.Methods))))
}

// pack joins strings, byte slices and little-endian integers.
func pack(values ...any) []byte {
	var out []byte
	for _, value := range values {
		if s, ok := value.(string); ok {
			value = []byte(s)
		}
		var err error
		if out, err = binary.Append(out, binary.LittleEndian, value); err != nil {
			panic(err)
		}
	}
	return out
}

func aligned(b []byte) []byte { return append(b, make([]byte, -len(b)&3)...) }
