package hserr

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/jvm"
	"github.com/triage/triage/native/internal/platform"
)

// A process collects the flags, the libraries and the sizes, which are spread over the log's body.
type process struct {
	flags     []string
	libraries jvm.Libraries
	memory    native.MemorySizes
	// tracked and trackedHeap are what Native Memory Tracking saw committed: in all, and for the heap.
	tracked, trackedHeap int64
}

// nextFlag finds where one flag ends. The VM does not quote those with blanks, such as -XX:OnError=kill -9 %p.
var nextFlag = regexp.MustCompile(`\s+-[-A-Za-z]`)

func splitFlags(s string) []string {
	s = strings.Clone(strings.TrimSpace(s))
	var flags []string
	start := 0
	for _, at := range nextFlag.FindAllStringIndex(s, -1) {
		flags, start = append(flags, s[start:at[0]]), at[1]-len("-X")
	}
	if s != "" {
		flags = append(flags, s[start:])
	}
	return flags
}

// commandLine serves a log that ends before jvm_args. The main class and its arguments follow the flags.
func (p *process) commandLine(s string) {
	p.flags = nil
	for word := range strings.FieldsSeq(s) {
		if word[0] != '-' {
			break
		}
		p.flags = append(p.flags, strings.Clone(word))
	}
}

// line reads the lines that name what they hold. Where two give one size, the exacter stands.
func (p *process) line(line string) {
	m := &p.memory
	switch name, value, _ := strings.Cut(line, ":"); name {
	case "jvm_args":
		p.flags = splitFlags(value)
	case "Heap address", "heap address":
		m.HeapMax = cmp.Or(m.HeapMax, sizeAfter(value, "size:"))
	case "Heap Max Capacity":
		m.HeapMax = cmp.Or(m.HeapMax, platform.LeadingSize(value))
	case "Resident Set Size", "current process WorkingSet (physical memory assigned to process)":
		m.Resident = platform.LeadingSize(value)
	case "memory_limit_in_bytes", "memory_limit":
		m.ContainerLimit = platform.LeadingSize(value)
	case "memory_usage_in_bytes", "memory_usage":
		m.ContainerUsed = platform.LeadingSize(value)
	case "MemTotal":
		m.Physical = platform.LeadingSize(value)
	case "Memory":
		// In a container this is the limit.
		m.Physical = cmp.Or(m.Physical, sizeAfter(value, "physical"))
	case "Total":
		p.tracked = cmp.Or(p.tracked, sizeAfter(value, "committed="))
	default:
		if strings.HasPrefix(line, "-") && strings.Contains(line, " Java Heap (reserved=") {
			p.trackedHeap = sizeAfter(line, "committed=")
		} else if strings.HasPrefix(line, "size_t MaxHeapSize ") {
			m.HeapMax = sizeAfter(line, "=")
		}
	}
}

func sizeAfter(s, label string) int64 {
	_, size, _ := strings.Cut(s, label)
	return platform.LeadingSize(size)
}

// heapLine adds up the generations under "Heap:". The collectors word them in four ways:
//
//	PSYoungGen      total 34304K, used 15938K [0x…
//	garbage-first heap   total reserved 16777216K, committed 1056768K, used 33918K [0x…
//	ZHeap           used 10M, capacity 64M, max capacity 4096M
//	4096M max, 4096M soft max, 256M committed, 12M used
func (p *process) heapLine(line string) {
	m := &p.memory
	switch {
	case strings.Contains(strings.ToLower(line), "perm"):
		// Before Java 8 the classes had a generation, outside -Xmx.
	case strings.HasPrefix(line, "ZHeap"):
		m.HeapUsed, m.HeapCommitted, m.HeapMax = sizeAfter(line, "used"), sizeAfter(line, "capacity"), sizeAfter(line, "max capacity")
	case strings.Contains(line, " total ") && strings.Contains(line, ", used "):
		m.HeapUsed += sizeAfter(line, ", used")
		m.HeapCommitted += cmp.Or(sizeAfter(line, "committed"), sizeAfter(line, " total"))
	case strings.HasSuffix(line, " used") && strings.Contains(line, " committed, "):
		sizes := strings.Split(line, ", ")
		m.HeapMax = platform.LeadingSize(sizes[0])
		m.HeapCommitted, m.HeapUsed = platform.LeadingSize(sizes[len(sizes)-2]), platform.LeadingSize(sizes[len(sizes)-1])
	}
}

// libraryLine reads a row under "Dynamic libraries:". Linux lists every mapping, the others only libraries:
//
//	7f10a000-7f10b000 r-xp 00000000 fe:01 131090     /lib/libc.so.6
//	0x00007ff7598b0000 - 0x00007ff759912000     C:\jdk\bin\java.exe
//	0x00000001001e0000     /jdk/lib/libjli.dylib
func (p *process) libraryLine(line string) {
	at := strings.IndexAny(line, `/\`)
	if at < 0 || !isBulk(line) {
		return
	}
	path := strings.TrimSuffix(line[strings.LastIndexAny(line[:at], " \t")+1:], " (deleted)")
	isCode := strings.HasPrefix(line, "0x") || strings.Contains(line[:at], " r-xp ") || strings.HasSuffix(path, ".so") || strings.Contains(path, ".so.")
	if isCode {
		p.libraries.Add(path)
	}
}

func (p *process) finish(d *native.Dump) {
	d.Flags, d.Libraries, d.Memory = p.flags, p.libraries.Paths, p.memory
	d.Memory.HeapMax = cmp.Or(d.Memory.HeapMax, jvm.MaxHeap(p.flags))
	if p.trackedHeap > 0 {
		d.Memory.NativeUsed = max(0, p.tracked-p.trackedHeap)
	}
}
