package javacore

import (
	"cmp"
	"strings"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/jvm"
	"github.com/triage/triage/native/internal/platform"
)

// A process collects the flags, the libraries and the sizes.
type process struct {
	flags     []string
	libraries jvm.Libraries
	memory    native.MemorySizes
	// allocated is all that the VM has taken from the system, and reservedHeap the heap's part of it.
	allocated, reservedHeap int64
	// oldHeapFree is how VMs before Java 7 give the heap's use.
	oldHeapFree int64
}

func (p *process) line(tag, rest string) {
	m := &p.memory
	switch tag {
	case "2CIUSERARG":
		// The launcher adds hooks that are no flags, and the program's arguments as a property.
		if strings.HasPrefix(rest, "-") && !strings.HasPrefix(rest, "-Dsun.java.command=") {
			p.flags = append(p.flags, strings.Clone(rest))
		}
	case "3CLTEXTLIB":
		p.libraries.Add(rest)
	case "1STHEAPTOTAL":
		m.HeapCommitted = sizeOf(rest)
	case "1STHEAPINUSE":
		m.HeapUsed = sizeOf(rest)
	case "1STHEAPALLOC":
		m.HeapCommitted = hexSizeOf(rest)
	case "1STHEAPFREE":
		p.oldHeapFree = hexSizeOf(rest)
	case "3CICGRPINFO":
		switch label, _, _ := strings.Cut(rest, " :"); label {
		case "Memory Limit":
			m.ContainerLimit = sizeOf(rest)
		case "Memory Usage":
			m.ContainerUsed = sizeOf(rest)
		}
	case "1MEMUSER", "4MEMUSER":
		if strings.HasPrefix(rest, "JRE:") {
			p.allocated = sizeOf(rest)
		} else if strings.Contains(rest, "--Java Heap:") {
			p.reservedHeap = sizeOf(rest)
		}
	}
}

// sizeOf reads the decimal size after a line's label.
func sizeOf(line string) int64 {
	_, value, _ := strings.Cut(line, ":")
	return platform.LeadingSize(value)
}

func hexSizeOf(line string) int64 {
	_, value, _ := strings.Cut(line, ":")
	n, _ := platform.ParseHex(value)
	return max(0, int64(n))
}

func (p *process) finish(d *native.Dump) {
	d.Flags, d.Libraries, d.Memory = p.flags, p.libraries.Paths, p.memory
	d.Memory.HeapMax = cmp.Or(jvm.MaxHeap(p.flags), p.reservedHeap)
	if p.oldHeapFree > 0 {
		d.Memory.HeapUsed = max(0, d.Memory.HeapCommitted-p.oldHeapFree)
	}
	if p.reservedHeap > 0 {
		d.Memory.NativeUsed = max(0, p.allocated-p.reservedHeap)
	}
}
