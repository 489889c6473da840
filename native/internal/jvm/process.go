package jvm

import (
	"slices"
	"strings"

	"github.com/triage/triage/native/internal/platform"
)

// MaxHeap returns the limit in bytes that a VM's flags set for its heap, or 0. The last flag wins.
func MaxHeap(flags []string) int64 {
	for _, flag := range slices.Backward(flags) {
		for _, name := range [...]string{"-Xmx", "-XX:MaxHeapSize="} {
			if size, ok := strings.CutPrefix(flag, name); ok && platform.LeadingSize(size) > 0 {
				return platform.LeadingSize(size)
			}
		}
	}
	return 0
}

// Libraries lists the native libraries of a process, each once.
type Libraries struct {
	Paths  []string
	listed map[string]bool
}

// Add keeps a copy of a path that is new.
func (l *Libraries) Add(path string) {
	if path == "" || l.listed[path] {
		return
	}
	if l.listed == nil {
		l.listed = map[string]bool{}
	}
	path = strings.Clone(path)
	l.listed[path], l.Paths = true, append(l.Paths, path)
}
