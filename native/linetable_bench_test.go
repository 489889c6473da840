package native_test

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/triage/triage/native"
)

// A lookupSet is the tables of one benchmark. Round r looks up r*7919 modulo
// pcs in each, as the C loop does.
type lookupSet []lookupTable

type lookupTable struct {
	table native.LineTable
	pcs   uint32
}

func (set lookupSet) run(rounds int) (sum int) {
	for round := range rounds {
		for i := range set {
			line, _ := set[i].table.Line(int(uint32(round) * 7919 % set[i].pcs))
			sum += line
		}
	}
	return sum
}

// BenchmarkLine times lookups beside plain_lookup.c, which decodes one entry at
// a time. "x-C" is Line's time as a share of that loop's, for the same pcs.
func BenchmarkLine(b *testing.B) {
	b.Run("jdk", func(b *testing.B) { benchmarkLookups(b, jdkRecords(b), 1000) })
	for _, count := range []int{1000, 10000} {
		b.Run(fmt.Sprint(count, "-entries"), func(b *testing.B) { benchmarkLookups(b, longRecords(b, count), 2_000_000/count) })
	}
}

// BenchmarkParseLineTable gives the cost that is paid once for each table.
func BenchmarkParseLineTable(b *testing.B) {
	records := jdkRecords(b)
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		if _, err := native.ParseLineTable(records[i%len(records)], binary.LittleEndian); err != nil {
			b.Fatal(err)
		}
	}
}

func jdkRecords(b *testing.B) (records [][]byte) {
	for _, table := range recordedTables(b, "jdk.jsonl") {
		records = append(records, unhex(b, table.Hex))
	}
	return records
}

// longRecords makes tables like a long method's: mostly short steps forward, and a few back.
func longRecords(b *testing.B, count int) (records [][]byte) {
	r := rand.New(rand.NewPCG(5, 6))
	for range 50 {
		entries := make([]native.LineEntry, count)
		last := native.LineEntry{Line: 100}
		for i := range entries {
			entries[i] = last
			last.PC += 1 + r.IntN(10)
			if last.Line += r.IntN(4); r.IntN(8) == 0 {
				last.Line = max(1, last.Line+r.IntN(40)-20)
			}
		}
		record, err := native.EncodeLineTable(entries, binary.LittleEndian)
		if err != nil {
			b.Fatal(err)
		}
		records = append(records, record)
	}
	return records
}

func benchmarkLookups(b *testing.B, records [][]byte, rounds int) {
	var set lookupSet
	var file []byte
	for _, record := range records {
		table, err := native.ParseLineTable(record, binary.LittleEndian)
		if err != nil {
			b.Fatal(err)
		}
		pcs := uint32(1)
		for _, e := range table.Entries() {
			pcs = uint32(e.PC) + 1
		}
		set = append(set, lookupTable{table, pcs})
		file = binary.LittleEndian.AppendUint32(file, uint32(len(record)))
		file = append(binary.LittleEndian.AppendUint32(file, pcs), record...)
	}

	b.ReportAllocs()
	var sum int
	for b.Loop() {
		sum = set.run(rounds)
	}
	perLookup := float64(b.Elapsed()) / float64(b.N*rounds*len(set))
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(perLookup, "ns/lookup")

	if inC, sumInC, ok := runPlainLookup(b, file, rounds); ok {
		if sum != sumInC {
			b.Fatalf("the lines found add up to %d, and in C to %d", sum, sumInC)
		}
		b.ReportMetric(inC, "C-ns/lookup")
		b.ReportMetric(perLookup/inC, "x-C")
	}
}

func runPlainLookup(b *testing.B, tables []byte, rounds int) (perLookup float64, sum int, ok bool) {
	source := filepath.Join(sharedDir, "plain_lookup.c")
	program, input := filepath.Join(b.TempDir(), "plain_lookup"), filepath.Join(b.TempDir(), "tables")
	if out, err := exec.Command("cc", "-O2", "-o", program, source).CombinedOutput(); err != nil {
		b.Logf("no comparison with C: %v %s", err, out)
		return 0, 0, false
	}
	if err := os.WriteFile(input, tables, 0o600); err != nil {
		b.Fatal(err)
	}
	out, err := exec.Command(program, input, strconv.Itoa(rounds)).Output()
	if err == nil {
		_, err = fmt.Sscan(string(out), &perLookup, &sum)
	}
	if err != nil {
		b.Fatal(err)
	}
	return perLookup, sum, true
}
