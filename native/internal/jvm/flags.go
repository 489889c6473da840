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
