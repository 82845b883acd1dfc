// Package heap sets how far the heap may grow between two garbage collections.
//
// Go lets it double. For a small run that means a collection every few megabytes, and
// for a run of 100,000 instances gigabytes of garbage.
package heap

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// The heap grows by as much as is live, within these bounds, but by no less than a third.
	leastGrowth = 14 << 20
	mostGrowth  = 1 << 30
	// goMinimum is the heap below which Go does not collect. It scales with the percentage too.
	goMinimum = 4 << 20
)

// Pace keeps to that from now on, unless the user has set GOGC.
func Pace() {
	if os.Getenv("GOGC") == "" {
		adjust(struct{}{})
	}
}

// adjust runs again after each collection.
func adjust(struct{}) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(percent(live[0].Value.Uint64()))
	runtime.AddCleanup(new(*byte), adjust, struct{}{})
}

func percent(live uint64) int {
	live = max(live, goMinimum)
	return int(100 * max(min(live, mostGrowth), leastGrowth, live/3) / live)
}
