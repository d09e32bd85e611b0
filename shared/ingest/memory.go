package ingest

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

// ServiceMemory keeps a service under 256 MB. What ingesting holds is bounded, but Go would let the heap grow to twice that.
const ServiceMemory = 192 << 20

// LimitMemory makes the process collect garbage early enough to stay within some bytes, until restore is called.
// The limit gives way when most of that is in use, where collecting would free little and take all the time.
// GOMEMLIMIT overrides it.
func LimitMemory(bytes int64) (restore func()) {
	if os.Getenv("GOMEMLIMIT") != "" {
		return func() {}
	}
	l := &memoryLimit{bytes: bytes}
	before := debug.SetMemoryLimit(bytes)
	l.adjust()
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.ended = true
		debug.SetMemoryLimit(before)
	}
}

type memoryLimit struct {
	bytes int64

	mu    sync.Mutex
	ended bool
}

// adjust leaves room above the live heap, and has itself called again after the next collection.
func (l *memoryLimit) adjust() {
	const outsideHeap = 16 << 20
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ended {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetMemoryLimit(max(l.bytes, int64(live[0].Value.Uint64())*3/2+outsideHeap))
	runtime.AddCleanup(new(*byte), (*memoryLimit).adjust, l)
}
