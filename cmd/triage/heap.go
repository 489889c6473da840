package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// Garbage may pile up between collections to mostGarbage, as far as the heap
	// stays within heapBudget, and always to a quarter of what is live.
	mostGarbage, heapBudget = 56 << 20, 120 << 20
	leastGCPercent          = 25
	// mostGCPercent also puts the first collection at 76 MiB, so that most single dumps need none.
	mostGCPercent = 1900
	// leastCeiling bounds the heap while pace has yet to hear of a collection, which on one core can take long.
	leastCeiling = 92 << 20
)

// paceCollector trades Go's rule of doubling the heap for a steady allowance.
// Reading makes garbage fast and keeps little, so a small heap would be collected
// far too often, and a large report would take twice its size. Without it, a large
// javacore takes a quarter longer, and 200,000 walks a third more memory.
func paceCollector() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(leastCeiling)
		debug.SetGCPercent(mostGCPercent)
		runtime.AddCleanup(new(*byte), pace, struct{}{})
	}
}

// pace runs after each collection, when the object that it leaves is found dead.
func pace(struct{}) {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(samples)
	live := max(int64(samples[0].Value.Uint64()), 1)
	debug.SetMemoryLimit(max(leastCeiling, 3*live))
	percent := 100 * min(mostGarbage, heapBudget-live) / live
	debug.SetGCPercent(int(min(max(percent, leastGCPercent), mostGCPercent)))
	runtime.AddCleanup(new(*byte), pace, struct{}{})
}
