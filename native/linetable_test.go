package native_test

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/triage/triage/native"
)

var (
	sharedDir  = filepath.Join("..", "..", "shared")
	byteOrders = []binary.ByteOrder{binary.LittleEndian, binary.BigEndian}
)

func unhex(t testing.TB, text string) []byte {
	t.Helper()
	data, err := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// plainLine decodes a sound record one entry at a time, as the VM does.
func plainLine(record []byte, order binary.ByteOrder, pc int) (found int, ok bool) {
	word := int64(order.Uint32(record[4:]))
	count, p := word/2%32768, record[12:]
	if word%2 == 1 {
		count, p = word/2, record[16:]
	}
	signed := func(v, modulus int) int { return (v+modulus/2)%modulus - modulus/2 }
	at, line := 0, 0
	for range count {
		switch b := int(p[0]); {
		case b < 128:
			at, line, p = at+b/4, line+b%4, p[1:]
		case b < 192:
			at, line, p = at+b/2%32, line+signed(b%2*256+int(p[1]), 512), p[2:]
		case b < 224:
			rest := int(order.Uint16(p[1:]))
			at, line, p = at+b%32*4+rest/16384, line+signed(rest%16384, 16384), p[3:]
		default:
			at, line, p = at+int(order.Uint16(p[1:])), line+int(order.Uint16(p[3:])), p[5:]
		}
		at, line = at%65536, (line+65536)%65536
		if pc < at {
			break
		}
		found, ok = line, true
	}
	return found, ok
}

// checkAgainstPlain compares lookups around up to 50 of the entries, and at the extremes.
func checkAgainstPlain(t *testing.T, table native.LineTable, record []byte, order binary.ByteOrder) {
	t.Helper()
	pcs := []int{math.MinInt, -1, 0, 65535, 65536, math.MaxInt}
	entries := table.Entries()
	for i := 0; i < len(entries); i += 1 + len(entries)/50 {
		pcs = append(pcs, entries[i].PC-1, entries[i].PC, entries[i].PC+1)
	}
	for _, pc := range pcs {
		got, ok := table.Line(pc)
		if want, wantOK := plainLine(record, order, pc); got != want || ok != wantOK {
			t.Fatalf("%.80x: Line(%d) = %d, %v; want %d, %v", record, pc, got, ok, want, wantOK)
		}
	}
}

// randomEntries makes steps at and around the edges of every form.
func randomEntries(r *rand.Rand, count int) []native.LineEntry {
	pcSteps := []int{0, 1, 5, 31, 32, 127, 128, 3000}
	lineSteps := []int{0, 1, 3, 4, 255, 256, 257, 8191, 8192, 8193, 40000}
	entries := make([]native.LineEntry, count)
	var last native.LineEntry
	for i := range entries {
		last.PC = min(last.PC+pcSteps[r.IntN(len(pcSteps))], 65535)
		last.Line = (last.Line + lineSteps[r.IntN(len(lineSteps))]*(r.IntN(2)*2-1)) & 0xFFFF
		entries[i] = last
	}
	return entries
}

func TestLineTableForms(t *testing.T) {
	want := []native.LineEntry{{PC: 2, Line: 3}, {PC: 7, Line: 203}, {PC: 8, Line: 200}, {PC: 108, Line: 5200}, {PC: 408, Line: 6}}
	for i, text := range []string{
		"1d000000 0a000d00 00000000 0b 8ac8 83fd d98813 e12c01b6eb 000000",
		"0000001d 000d000a 00000000 0b 8ac8 83fd d91388 e1012cebb6 000000",
	} {
		record := unhex(t, text)
		table, err := native.ParseLineTable(record, byteOrders[i])
		if err != nil || !slices.Equal(table.Entries(), want) {
			t.Fatalf("%s: entries %v, %v", text, table.Entries(), err)
		}
		if table.Count() != 5 || table.CompressedSize() != 13 || !bytes.Equal(table.Compressed(), record[12:25]) {
			t.Errorf("%s: count %d, size %d, bytes %x", text, table.Count(), table.CompressedSize(), table.Compressed())
		}
		if length, err := native.LineTableLength(record[:12], byteOrders[i]); length != 25 || err != nil {
			t.Errorf("%s: length %d, %v", text, length, err)
		}
		if encoded, err := native.EncodeLineTable(want, byteOrders[i]); !bytes.Equal(encoded, record) {
			t.Errorf("encoded %x, %v; want %s", encoded, err, text)
		}
		if allocs := testing.AllocsPerRun(10, func() { table.Line(100) }); allocs != 0 {
			t.Errorf("Line allocates %v times", allocs)
		}
	}
}

func TestLineTableRoundTrip(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	counts := []int{0, 20000, 0x7FFE, 0x7FFF, 70000}
	for range 500 {
		counts = append(counts, r.IntN(80))
	}
	for _, count := range counts {
		entries := randomEntries(r, count)
		for _, order := range byteOrders {
			record, err := native.EncodeLineTable(entries, order)
			if err != nil {
				t.Fatal(err)
			}
			table, err := native.ParseLineTable(record, order)
			if err != nil || !slices.Equal(table.Entries(), entries) {
				t.Fatalf("%d entries, %v: the round trip changed them (%v)", count, order, err)
			}
			checkAgainstPlain(t, table, record, order)
		}
	}
}

func TestLineTableWithWrappingPCs(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 200 {
		count := 1 + r.IntN(60)
		record := make([]byte, 12)
		binary.LittleEndian.PutUint32(record[4:], uint32(count*5<<16|count<<1))
		for range count {
			record = append(record, 0xE0, byte(r.Uint32()), byte(r.IntN(64)), byte(r.Uint32()), byte(r.Uint32()))
		}
		table, err := native.ParseLineTable(record, binary.LittleEndian)
		if err != nil {
			t.Fatal(err)
		}
		checkAgainstPlain(t, table, record, binary.LittleEndian)
	}
}

func TestLineTableV0(t *testing.T) {
	for i, text := range []string{"00000000 02000000 00000000 0400 0a00 0900 2c01", "00000000 00000002 00000000 0004 000a 0009 012c"} {
		record := unhex(t, text)
		table, err := native.ParseLineTableV0(record, byteOrders[i])
		if want := []native.LineEntry{{PC: 4, Line: 10}, {PC: 9, Line: 300}}; err != nil || !slices.Equal(table.Entries(), want) {
			t.Fatalf("%s: entries %v, %v", text, table.Entries(), err)
		}
		if line, _ := table.Line(9); line != 300 || table.Compressed() != nil {
			t.Errorf("%s: line %d, compressed %x", text, line, table.Compressed())
		}
		_, err = native.ParseLineTableV0(record[:19], byteOrders[i])
		if damage, ok := errors.AsType[*native.LineTableError](err); !ok || damage.Offset != 16 {
			t.Errorf("%s, cut: %v", text, err)
		}
	}
}

var damagedTables = []struct {
	record string
	offset int
	reason string
}{
	{"01000000 0200", 6, "header needs 12"},
	{"01000000 03000000 00000000 01", 13, "header needs 16"},
	{"01000000 ffffffff 00000000 04000000", 4, "cannot take 4 bytes"},
	{"01000000 04000300 00000000 01", 13, "after 1 of the table's 3 bytes"},
	{"01000000 04000200 00000000 01f0", 13, "starts with 0xf0"},
	{"01000000 04000300 00000000 01c000 00", 13, "runs past the end"},
	{"01000000 04000200 00000000 8001", 14, "after 1 of its 2 entries"},
	{"01000000 02000200 00000000 0101", 13, "the header gives the table 2 bytes"},
}

func TestDamagedLineTables(t *testing.T) {
	for _, c := range damagedTables {
		_, err := native.ParseLineTable(unhex(t, c.record), binary.LittleEndian)
		damage, ok := errors.AsType[*native.LineTableError](err)
		if !ok || damage.Offset != c.offset || !strings.Contains(err.Error(), c.reason) {
			t.Errorf("%s: %v; want %q at %d", c.record, err, c.reason, c.offset)
		}
	}
}

func TestEncodeLineTableRefuses(t *testing.T) {
	for _, entries := range [][]native.LineEntry{{{PC: -1}}, {{Line: 65536}}, {{PC: 2}, {PC: 1}}} {
		if _, err := native.EncodeLineTable(entries, binary.BigEndian); err == nil {
			t.Errorf("%v was encoded", entries)
		}
	}
}

// A recordedTable is a record that a VM wrote, with the class file's own entries.
type recordedTable struct {
	Method, Hex string
	Entries     [][2]int
	BigEndian   bool `json:"big_endian"`
}

func recordedTables(t testing.TB, name string) []recordedTable {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(sharedDir, "corpus", "line-tables", name))
	if err != nil {
		t.Skip(err)
	}
	var tables []recordedTable
	for line := range bytes.Lines(data) {
		var table recordedTable
		if err := json.Unmarshal(line, &table); err != nil {
			t.Fatal(err)
		}
		tables = append(tables, table)
	}
	return tables
}

func TestRecordedLineTables(t *testing.T) {
	for _, name := range []string{"jdk.jsonl", "edges.jsonl", "edges-big-endian.jsonl"} {
		for _, c := range recordedTables(t, name) {
			order := byteOrders[0]
			if c.BigEndian {
				order = byteOrders[1]
			}
			record := unhex(t, c.Hex)
			table, err := native.ParseLineTable(record, order)
			same := func(e native.LineEntry, want [2]int) bool { return want == [2]int{e.PC, e.Line} }
			if err != nil || !slices.EqualFunc(table.Entries(), c.Entries, same) {
				t.Fatalf("%s: wrong entries (%v)", c.Method, err)
			}
			// The first and third words also count local variables.
			encoded, err := native.EncodeLineTable(table.Entries(), order)
			if err != nil || !bytes.Equal(encoded[4:8], record[4:8]) || !bytes.HasPrefix(encoded[12:], record[12:]) {
				t.Errorf("%s: encoded %.60x (%v), but the VM wrote %.60x", c.Method, encoded, err, record)
			}
		}
	}
}

func FuzzParseLineTable(f *testing.F) {
	f.Add(unhex(f, "1d000000 0a000d00 00000000 0b 8ac8 83fd d98813 e12c01b6eb"))
	for _, c := range damagedTables {
		f.Add(unhex(f, c.record))
	}
	f.Fuzz(func(t *testing.T, record []byte) {
		for _, order := range byteOrders {
			table, err := native.ParseLineTable(record, order)
			if err == nil {
				checkAgainstPlain(t, table, record, order)
			}
			_, errV0 := native.ParseLineTableV0(record, order)
			for _, err := range []error{err, errV0} {
				if damage, ok := errors.AsType[*native.LineTableError](err); err != nil && (!ok || damage.Offset > len(record)) {
					t.Fatalf("%x: %v", record, err)
				}
			}
		}
	})
}

func ExampleParseLineTable() {
	debugInfo, _ := hex.DecodeString("110000000400030000000000802a15")
	table, err := native.ParseLineTable(debugInfo, binary.LittleEndian)
	fmt.Println(table.Entries(), err)
	fmt.Println(table.Line(7))
	// Output:
	// [{0 42} {5 43}] <nil>
	// 43 true
}
