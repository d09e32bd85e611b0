package journal

import (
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
	form uint64 // its hash
	run  string
}

func formRunOf(t *lineage.Transaction) formRun { return formRun{t.Encoded().Hash, t.Run} }

type mergedWindow struct {
	lineage.Window
	started lineage.Time
}

// notYetMerged returns those of some transactions that may change a flow or an entry.
func (m *mergeMemory) notYetMerged(stamp string, members []member) (unknown []member) {
	const mostForms = 100_000
	if len(members) == 0 {
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if stamp != m.stamp || time.Now().After(m.expires) || len(m.windows) > mostForms {
		m.stamp, m.expires, m.windows = stamp, time.Now().Add(time.Minute), map[formRun]mergedWindow{}
	}
	for _, candidate := range members {
		t := candidate.tx
		known := m.windows[formRunOf(t)]
		if !known.Has(t.Time) || t.Start() < known.started || t.IsSummary() {
			unknown = append(unknown, candidate)
		}
	}
	return unknown
}

func (m *mergeMemory) add(stamp string, members []member) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if stamp != m.stamp {
		return
	}
	for _, done := range members {
		t := done.tx
		next := mergedWindow{lineage.Around(t.Time, t.Time, time.Minute), t.Start()}
		if known, ok := m.windows[formRunOf(t)]; ok {
			next = mergedWindow{known.Hull(next.Window), min(known.started, next.started)}
		}
		m.windows[formRunOf(t)] = next
	}
}
