package journal

import (
	"context"
	"sync"
	"time"

	"etlog/shared/lineage"
)

// mergeCache remembers which transactions for the inbox this process has merged into flows and the catalog. Those items
// count in minutes, so reading them all again for each batch would mostly find nothing to change.
//
// It holds for one stamp of one log. Draining merges everything again, which mends what a race with an erasure skips.
var mergeCache mergeMemory

type mergeMemory struct {
	mu      sync.Mutex
	stamp   string
	expires time.Time
	windows map[formRun]mergedWindow
}

type formRun struct {
	form      uint64 // its hash
	run       string
	copiesRow bool
}

func formRunOf(t *lineage.Transaction) formRun { return formRun{t.Encoded().Hash, t.Run, copiesRow(t)} }

type mergedWindow struct {
	lineage.Window
	started lineage.Time
	// merging is closed when the merge that began last has ended, well or not.
	merging chan struct{}
}

func (w mergedWindow) covers(t *lineage.Transaction) bool {
	return w.Has(t.Time) && t.Start() >= w.started && !t.IsSummary()
}

// merge passes to store those of some transactions that may change a flow or an entry.
// Concurrent batches of the same jobs have the same news, so one merges while the others wait to see what is left.
func (m *mergeMemory) merge(ctx context.Context, stamp string, members []member, store func([]member) error) error {
	const patience = 250 * time.Millisecond // the other may be stuck on a fault of its own
	if len(members) == 0 {
		return store(nil)
	}
	merging := make(chan struct{})
	defer close(merging)
	unknown, other := m.claim(stamp, members, merging)
	if other != nil {
		select {
		case <-other:
		case <-time.After(patience):
		case <-ctx.Done():
			return ctx.Err()
		}
		unknown, _ = m.claim(stamp, unknown, merging)
	}
	if err := store(unknown); err != nil {
		return err
	}
	m.add(stamp, unknown)
	return nil
}

// claim returns the transactions that are not known to be merged. If a merge of the first one's form
// is under way, it returns that too. Otherwise it notes that they are being merged.
func (m *mergeMemory) claim(stamp string, members []member, merging chan struct{}) (unknown []member, other chan struct{}) {
	const mostForms = 100_000
	m.mu.Lock()
	defer m.mu.Unlock()
	if stamp != m.stamp || time.Now().After(m.expires) || len(m.windows) > mostForms {
		m.stamp, m.expires, m.windows = stamp, time.Now().Add(time.Minute), map[formRun]mergedWindow{}
	}
	for _, candidate := range members {
		known := m.windows[formRunOf(candidate.tx)]
		if !known.covers(candidate.tx) {
			unknown = append(unknown, candidate)
		}
	}
	if len(unknown) > 0 {
		other = m.windows[formRunOf(unknown[0].tx)].merging
	}
	if isOpen(other) {
		return unknown, other
	}
	for _, claimed := range unknown {
		known := m.windows[formRunOf(claimed.tx)]
		known.merging = merging
		m.windows[formRunOf(claimed.tx)] = known
	}
	return unknown, nil
}

func isOpen(c chan struct{}) bool {
	select {
	case <-c:
		return false
	default:
		return c != nil
	}
}

func (m *mergeMemory) add(stamp string, members []member) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if stamp != m.stamp {
		return
	}
	for _, done := range members {
		t := done.tx
		known := m.windows[formRunOf(t)]
		window, started := lineage.Around(t.Time, t.Time, time.Minute), t.Start()
		if known.Window != (lineage.Window{}) {
			window, started = known.Hull(window), min(known.started, started)
		}
		m.windows[formRunOf(t)] = mergedWindow{window, started, known.merging}
	}
}
