package tabletest

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"etlog/shared/storage/table"
)

// LaggingDB is a table.DB whose eventual reads, those of the time index included, miss about half of
// the writes since the last Settle. Like DynamoDB it has no snapshots.
type LaggingDB struct {
	table.DB

	mu     sync.RWMutex
	random *rand.Rand
	// stale holds what eventual reads see in place of the stored items; nil is no item.
	stale map[table.Key]*table.Item
}

// Lagging makes db lag. The seed picks the writes that are late.
func Lagging(db table.DB, seed uint64) *LaggingDB {
	return &LaggingDB{DB: db, random: rand.New(rand.NewPCG(seed, 0)), stale: map[table.Key]*table.Item{}}
}

// Settle lets every read see the writes so far.
func (db *LaggingDB) Settle() {
	db.mu.Lock()
	defer db.mu.Unlock()
	clear(db.stale)
}

// Grace is never 0: a test settles before it lets that much time pass.
func (db *LaggingDB) Grace() time.Duration { return max(db.DB.Grace(), time.Minute) }

// View implements table.DB.
func (db *LaggingDB) View(_ context.Context, read func(table.Reader) error) error { return read(db) }

// Atomic implements table.DB.
func (*LaggingDB) Atomic() bool { return false }

// Together implements table.DB. Like DynamoDB, it lets other writers come between the calls.
func (*LaggingDB) Together(ctx context.Context, calls func(context.Context) error) error {
	return calls(ctx)
}

// Put implements table.DB.
func (db *LaggingDB) Put(ctx context.Context, items []table.Item) error {
	return db.write(ctx, table.Keys(items), func() error { return db.DB.Put(ctx, items) })
}

// Delete implements table.DB.
func (db *LaggingDB) Delete(ctx context.Context, keys []table.Key) error {
	return db.write(ctx, keys, func() error { return db.DB.Delete(ctx, keys) })
}

// Swap implements table.DB.
func (db *LaggingDB) Swap(ctx context.Context, items []table.Item) (lost []table.Key, err error) {
	err = db.write(ctx, table.Keys(items), func() error {
		lost, err = db.DB.Swap(ctx, items)
		return err
	})
	return lost, err
}

// write remembers what some of the keys hold before it applies a change. A key that lags already keeps lagging.
func (db *LaggingDB) write(ctx context.Context, keys []table.Key, apply func() error) error {
	db.mu.Lock()
	defer db.mu.Unlock()
	late := slices.DeleteFunc(slices.Clone(keys), func(key table.Key) bool { return db.lags(key) || db.random.IntN(2) == 0 })
	old, err := db.DB.Get(ctx, late, true)
	if err != nil {
		return err
	}
	for _, key := range late {
		db.stale[key] = nil
	}
	for _, item := range old {
		db.stale[item.Key] = &item
	}
	return apply()
}

func (db *LaggingDB) lags(key table.Key) bool {
	_, lags := db.stale[key]
	return lags
}

// Get implements table.Reader.
func (db *LaggingDB) Get(ctx context.Context, keys []table.Key, consistent bool) ([]table.Item, error) {
	if consistent {
		return db.DB.Get(ctx, keys, true)
	}
	keys, err := table.AdmitKeys(keys)
	if err != nil {
		return nil, err
	}
	db.mu.RLock()
	defer db.mu.RUnlock()
	items, err := db.DB.Get(ctx, slices.DeleteFunc(slices.Clone(keys), db.lags), false)
	if err != nil {
		return nil, err
	}
	for _, key := range keys {
		old := db.stale[key]
		if old != nil {
			items = append(items, clone(*old))
		}
	}
	return items, nil
}

// Query implements table.Reader.
func (db *LaggingDB) Query(ctx context.Context, ranges ...table.Range) ([]table.Page, error) {
	if err := table.AdmitRanges(ranges); err != nil {
		return nil, err
	}
	db.mu.RLock()
	defer db.mu.RUnlock()
	pages := make([]table.Page, len(ranges))
	for i, r := range ranges {
		items, err := db.visible(ctx, r)
		if err != nil {
			return nil, err
		}
		pages[i], _ = r.FirstPage(func(yield func(table.Item, error) bool) {
			for _, item := range items {
				if !yield(item, nil) {
					return
				}
			}
		})
	}
	return pages, nil
}

// visible returns in order the items that a read of r sees, at least as far as its first page goes.
func (db *LaggingDB) visible(ctx context.Context, r table.Range) ([]table.Item, error) {
	// Drivers order the items of one Time as they like, so those are read together and sorted here.
	stored := r
	if r.ByTime && r.After != nil {
		stored.After = nil
		at := r.After.Time
		switch {
		case !within(r, at):
		case r.Descending:
			stored.To = at
		default:
			stored.From = at
		}
	}
	var items []table.Item
	for item, err := range table.Scan(ctx, db.DB, stored) {
		if err != nil {
			return nil, err
		}
		if r.Limit > 0 && len(items) >= r.Limit && r.Position(item) != r.Position(items[len(items)-1]) {
			break
		}
		if selects(r, item) && (r.Consistent || !db.lags(item.Key)) {
			items = append(items, item)
		}
	}
	for _, old := range db.stale {
		if old != nil && !r.Consistent && selects(r, *old) {
			items = append(items, clone(*old))
		}
	}
	slices.SortFunc(items, func(a, b table.Item) int { return compare(r, a, b) })
	return items, nil
}

func selects(r table.Range, item table.Item) bool {
	return item.Table == r.Table && item.Partition == r.Partition && within(r, r.Position(item)) &&
		(r.After == nil || compare(r, item, *r.After) > 0)
}

func within(r table.Range, position string) bool {
	return position != "" && position >= r.From && (r.To == "" || position <= r.To)
}

func compare(r table.Range, a, b table.Item) int {
	if r.Descending {
		a, b = b, a
	}
	return cmp.Or(cmp.Compare(r.Position(a), r.Position(b)), cmp.Compare(a.Sort, b.Sort))
}

func clone(item table.Item) table.Item {
	item.Data = slices.Clone(item.Data)
	return item
}
