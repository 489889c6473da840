package main

import (
	"bufio"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"testing"
)

// These benchmarks time the whole process beside a yardstick; docs/performance.md has the command.

const withExamples = "triage run --no-bundled -r $SHARED/examples "

func BenchmarkSystemDumps(b *testing.B) {
	s := newBench(b)
	s.needs("zstd", "md5sum")
	for _, name := range []string{"jit-snapshot", "crowd"} {
		s.shell("zstd -qd $SHARED/corpus/openj9/" + name + "/core.dmp.zst -o $SCRATCH/" + name)
		s.race(name, []string{withExamples + name, "md5sum " + name}, against)
		packed := "$SHARED/corpus/openj9/" + name + "/core.dmp.zst"
		s.race(name+"-compressed", []string{withExamples + packed, "zstd -qt " + packed}, against)
	}
	s.shell("cat $SCRATCH/jit-snapshot > $SCRATCH/sparse")
	if err := addSparseHeap(filepath.Join(s.scratch, "sparse"), 20<<30); err != nil {
		b.Fatal(err)
	}
	s.race("20-GiB-more-heap", []string{withExamples + "sparse", withExamples + "jit-snapshot"}, against)
}

// BenchmarkHotSpotCores records with Debian's JDK 17, whose jhsdb is the yardstick.
func BenchmarkHotSpotCores(b *testing.B) {
	const jdk = "/usr/lib/jvm/java-17-openjdk-amd64"
	s := newBench(b)
	s.needs("python3", "cc", jdk+"/bin/jhsdb")
	s.shell("cd $SCRATCH; JAVA_HOME=" + jdk + " $SHARED/cores/hotspot/record . --crowd --only crowd; cp crowd/core larger")
	s.race("crowd", []string{"triage show crowd/core", jdk + "/bin/jhsdb jstack --exe " + jdk + "/bin/java --core crowd/core"}, func(b *testing.B, laps []lap) {
		against(b, laps)
		b.ReportMetric(laps[1].seconds/laps[0].seconds, "x-faster")
	})
	if err := addSparseHeap(filepath.Join(s.scratch, "larger"), 20<<30); err != nil {
		b.Fatal(err)
	}
	s.race("20-GiB-more-heap", []string{"triage show larger", "triage show crowd/core"}, against)
}

// BenchmarkDotnetCores records with the first SDK in TRIAGE_DOTNET_SDKS. It needs 5 GiB of memory and of disk.
func BenchmarkDotnetCores(b *testing.B) {
	sdks := filepath.SplitList(os.Getenv("TRIAGE_DOTNET_SDKS"))
	if len(sdks) == 0 {
		b.Skip("needs TRIAGE_DOTNET_SDKS")
	}
	s := newBench(b)
	s.needs("md5sum")
	record := "../../native/internal/dotnet/coredump/testdata/record " + sdks[0] + " $SCRATCH withheap "
	s.shell(record + "threads 2000")
	s.race("2000-threads", []string{withExamples + "threads-withheap-1", "md5sum threads-withheap-1"}, against)
	s.shell(record + "heap 0; mv $SCRATCH/heap-withheap-1 $SCRATCH/small; " + record + "heap 4096")
	s.race("4-GiB-more-heap", []string{withExamples + "heap-withheap-1", withExamples + "small"}, against)
}

func BenchmarkText(b *testing.B) {
	s := newBench(b)
	s.needs("zstd", "md5sum", "taskset")
	s.shell("zstd -qd $SHARED/corpus/openj9/crowd/javacore.txt.zst -o $SCRATCH/javacore")
	if err := writeLargeLog(filepath.Join(s.scratch, "log")); err != nil {
		b.Fatal(err)
	}
	for _, name := range []string{"javacore", "log"} {
		s.race(name, []string{"taskset -c 0 " + withExamples + name, "taskset -c 0 md5sum " + name}, against)
	}
	for name, start := range map[string]string{"literal": `!! worker \S+ stopped`, "short-literal": `^E\d{4} `, "brackets": `^\[[A-Z]+\] `, "alternatives": `^(PANIC|BUG): `} {
		s.shell(fmt.Sprintf(`echo 'triage_readers = [reader(start = r"%s", read = lambda lines: None)]' > $SCRATCH/%s.star`, start, name))
		run := "taskset -c 0 " + withExamples
		s.race("idle-reader/"+name, []string{run + "-r " + name + ".star log", run + "log"}, against)
	}
}

// writeLargeLog writes 1 GB of a server's log, with two exception traces in every 100 MB.
func writeLargeLog(path string) error {
	traces, err := os.ReadFile("../../testdata/demo/orders.log")
	if err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	messages := []string{
		"INFO  [http-%d] com.example.orders.OrderHandler - accepted order for customer at store 12 (3 items)",
		"DEBUG [pool-2-thread-%d] org.hibernate.SQL - select o.id, o.total from orders o where o.state = ?",
		`WARN  [scheduler-%d] com.example.stock.Sync - "restock" took 1840 ms, retrying at the next tick`,
		"INFO  [http-%d] access - GET /api/v2/basket?id=8f14e45f 200 1432 bytes",
	}
	w := bufio.NewWriter(file)
	for part := range 10 {
		for size, i := 0, part; size < 100_000_000; i++ {
			n, _ := fmt.Fprintf(w, "2026-03-02T09:%02d:%02d.%03dZ "+messages[i%len(messages)]+"\n", i/60000%60, i/1000%60, i%1000, i%16)
			size += n
		}
		_, _ = w.Write(traces) // Flush reports the first error.
	}
	return errors.Join(w.Flush(), file.Close())
}

func BenchmarkCrashReports(b *testing.B) {
	s := newBench(b)
	s.needs("jq")
	s.shell(`mkdir $SCRATCH/reports; n=0
		while [ $n -lt 2000 ]; do for report in $SHARED/corpus/dotnet/reports/*/*.crashreport.json; do
			[ $n -lt 2000 ] || break; cp $report $SCRATCH/reports/$n.json; n=$((n+1))
		done; done`)
	s.race("2000", []string{"triage run --symbols $SHARED/corpus/dotnet/bin reports", "jq -c .payload.threads reports/*.json"}, against)
}

func BenchmarkRules(b *testing.B) {
	s := newBench(b)
	s.needs("python3", "jq", "taskset")
	s.shell("cd $SCRATCH; $SHARED/workload .; $SHARED/workload large 200000; head -n 1 walks.jsonl > tiny.jsonl")
	for _, format := range []string{"text", "jsonl"} {
		run := "triage run --no-bundled -f " + format
		thousand := run + " -r rules-1000.yaml "
		s.race(format+"/1000-rules-against-jq", []string{thousand + "walks.jsonl", "jq -c -f filter.jq walks.jsonl"}, against)
		s.race(format+"/1000-rules-against-10", []string{thousand + "walks.jsonl", run + " -r rules-10.yaml walks.jsonl"}, against)
		s.race(format+"/script-against-rule", []string{
			run + " -r $SHARED/examples/corrupt.star walks.jsonl", run + " -r $SHARED/examples/corrupt.yaml walks.jsonl"}, against)
		s.race(format+"/one-core-against-two", []string{"taskset -c 0 " + thousand + "large/walks.jsonl", thousand + "large/walks.jsonl"}, against)
		s.race(format+"/ten-times-the-walks", []string{thousand + "large/walks.jsonl", thousand + "walks.jsonl"}, against)
	}
	s.shell(`echo 'def triage_prepare(dump): return None' > $SCRATCH/prepare.star`)
	s.race("idle-prepare", []string{"triage run --no-bundled -r prepare.star -r rules-10.yaml walks.jsonl", "triage run --no-bundled -r rules-10.yaml walks.jsonl"}, against)
	s.race("bundled-too", []string{"triage run -r rules-1000.yaml walks.jsonl", "jq -c -f filter.jq walks.jsonl"}, against)
	s.race("start-up", []string{"triage run tiny.jsonl"}, against)
}

// BenchmarkOPA gives OPA 200 walks, less the time that it takes for none, since all 20,000 would take minutes.
func BenchmarkOPA(b *testing.B) {
	const walks, sample = 20000, 200
	s := newBench(b)
	s.needs("python3", "jq", "opa")
	s.shell(fmt.Sprintf("cd $SCRATCH; $SHARED/workload .; head -n %d walks.jsonl | jq -s . > sample.json; echo [] > none.json\n", sample) +
		`printf 'package batch\n\nall := [w | some walk in input; w := data.main.warn with input as walk]\n' > batch.rego`)
	opa := "opa eval -d rules-1000.rego -d batch.rego data.batch.all -i "
	s.race("a-walk", []string{"triage run --no-bundled -r rules-1000.yaml walks.jsonl", opa + "sample.json", opa + "none.json"}, func(b *testing.B, laps []lap) {
		ours, theirs := laps[0].seconds/walks, (laps[1].seconds-laps[2].seconds)/sample
		b.ReportMetric(ours*1e6, "µs/walk")
		b.ReportMetric(theirs*1e6, "opa-µs/walk")
		b.ReportMetric(theirs/ours, "x-faster")
	})
}

// addSparseHeap gives a 64-bit little-endian core one more segment, all of it a hole
// in the file. The program headers move to the end to make room. It reads little,
// since a child's peak memory starts at its parent's.
func addSparseHeap(path string, size uint64) error {
	const page = 4096
	core, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer core.Close()
	order := binary.LittleEndian
	var header elf.Header64
	if err := binary.Read(core, order, &header); err != nil {
		return err
	}
	segments := make([]elf.Prog64, header.Phnum)
	readErr := binary.Read(io.NewSectionReader(core, int64(header.Phoff), math.MaxInt32), order, segments)
	end, seekErr := core.Seek(0, io.SeekEnd)
	header.Phoff, header.Phnum = uint64(end), header.Phnum+1
	hole := (header.Phoff + uint64(header.Phnum)*uint64(header.Phentsize) + page) &^ (page - 1)
	segments = append(segments, elf.Prog64{
		Type: uint32(elf.PT_LOAD), Flags: uint32(elf.PF_R | elf.PF_W), Off: hole, Vaddr: 1 << 44, Filesz: size, Memsz: size, Align: page,
	})
	return errors.Join(readErr, seekErr, binary.Write(core, order, segments),
		binary.Write(io.NewOffsetWriter(core, 0), order, header), core.Truncate(int64(hole+size)))
}
