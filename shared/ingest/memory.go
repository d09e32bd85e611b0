package ingest

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

// ServiceMemory keeps a service under 256 MB, besides the caches of SQLite.
// What ingesting holds is bounded, but Go would let the heap grow to twice that.
const ServiceMemory = 192 << 20

// LimitMemory makes the process collect garbage early enough to stay within some bytes, until restore is called.
// The limit gives way when most of that is in use, where collecting would free little and take all the time.
// Far below it, a quarter of the bytes may pass between collections. GOMEMLIMIT overrides all that.
func LimitMemory(bytes int64) (restore func()) {
	if os.Getenv("GOMEMLIMIT") != "" {
		return func() {}
	}
	l := &memoryLimit{bytes: bytes, percent: debug.SetGCPercent(100)}
	before := debug.SetMemoryLimit(bytes)
	l.adjust()
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.ended = true
		debug.SetMemoryLimit(before)
		debug.SetGCPercent(l.percent)
	}
}

type memoryLimit struct {
	bytes int64
	// percent is the collector's own setting.
	percent int

	mu    sync.Mutex
	ended bool
}

// adjust leaves room above the live heap, and has itself called again after the next collection.
func (l *memoryLimit) adjust() {
	const smallestHeap, outsideHeap = 4 << 20, 16 << 20
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ended {
		return
	}
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(samples)
	live := max(smallestHeap, int64(samples[0].Value.Uint64()))
	debug.SetMemoryLimit(max(l.bytes, live*3/2+outsideHeap))
	debug.SetGCPercent(max(l.percent, int(100*(l.bytes/4)/live)))
	runtime.AddCleanup(new(*byte), (*memoryLimit).adjust, l)
}
