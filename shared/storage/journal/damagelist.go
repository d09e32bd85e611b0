package journal

import (
	"context"
	"slices"
	"sync"
)

// A DamageList holds the damaged segments that some work went on without. The zero value is empty.
type DamageList struct {
	mu    sync.Mutex
	names []string // sorted
}

// Skip is SkipDamaged with the list as its report.
func (l *DamageList) Skip(ctx context.Context) context.Context {
	return SkipDamaged(ctx, func(d Damage) { l.Add(d.Segment) })
}

// Add enters segments by their names.
func (l *DamageList) Add(names ...string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, name := range names {
		i, found := slices.BinarySearch(l.names, name)
		if !found {
			l.names = slices.Insert(l.names, i, name)
		}
	}
}

// Names returns the segments' names, sorted.
func (l *DamageList) Names() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.names)
}
