package table

import (
	"cmp"
	"context"
	"maps"
	"slices"
)

// Change returns an item's next state, given the stored one, whose Data is nil if there is none.
// It reports false if the stored state already holds all that it would add.
//
// Items must only ever grow. That makes it safe to repeat a change, and to skip one on a stale read.
type Change func(item *Item) (bool, error)

// Changes holds one change for each item.
type Changes map[Key]Change

// Add makes a change follow any that the item has already.
func (c Changes) Add(key Key, next Change) {
	first := c[key]
	if first == nil {
		c[key] = next
		return
	}
	c[key] = func(item *Item) (bool, error) {
		changed, err := first(item)
		if err != nil {
			return false, err
		}
		again, err := next(item)
		return changed || again, err
	}
}

// Merge applies changes without losing those that others make at the same time.
func Merge(ctx context.Context, db DB, changes Changes) error {
	// In order, the items of a partition come to lie side by side where a driver appends them to a file.
	keys := slices.SortedFunc(maps.Keys(changes), func(a, b Key) int {
		return cmp.Or(cmp.Compare(a.Table, b.Table), cmp.Compare(a.Partition, b.Partition), cmp.Compare(a.Sort, b.Sort))
	})
	if len(keys) == 0 {
		return nil
	}
	consistent := false // a stale read is worth trying once
	return Contend(ctx, keys[0].Partition, func() (bool, error) {
		var lost []Key
		for batch := range slices.Chunk(keys, 1000) {
			more, err := swapChanged(ctx, db, batch, changes, consistent)
			if err != nil {
				return false, err
			}
			lost = append(lost, more...)
		}
		keys, consistent = lost, true
		return len(lost) == 0, nil
	})
}

func swapChanged(ctx context.Context, db DB, keys []Key, changes Changes, consistent bool) ([]Key, error) {
	stored, err := Find(ctx, db, keys, consistent)
	if err != nil {
		return nil, err
	}
	var items []Item
	for _, key := range keys {
		item := stored[key]
		item.Key = key
		changed, err := changes[key](&item)
		if err != nil {
			return nil, err
		}
		if changed {
			items = append(items, item)
		}
	}
	if items == nil {
		return nil, nil
	}
	return db.Swap(ctx, items)
}
