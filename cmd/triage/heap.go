package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// garbageAllowance is how much garbage may pile up between collections.
	garbageAllowance = 28 << 20
	// The bounds on that, in percent of the live heap.
	leastGCPercent, mostGCPercent = 25, 700
	// firstGCPercent puts the first collection at 64 MiB, so that most single dumps need none.
	firstGCPercent = 1600
)

// paceCollector trades Go's rule of doubling the heap for a steady allowance.
// Reading makes garbage fast and keeps little, so a small heap would be collected
// far too often, and a large report would take twice its size.
func paceCollector() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(firstGCPercent)
		runtime.AddCleanup(new(*byte), pace, struct{}{})
	}
}

// pace runs after each collection, when the object that it leaves is found dead.
func pace(struct{}) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	percent := 100 * garbageAllowance / max(live[0].Value.Uint64(), 1)
	debug.SetGCPercent(int(min(max(percent, leastGCPercent), mostGCPercent)))
	runtime.AddCleanup(new(*byte), pace, struct{}{})
}
