// Package meter prices calls to a table.DB in DynamoDB's capacity units, whatever the driver.
package meter

import (
	"context"
	"sync"

	"etlog/shared/storage/table"
)

// Usage is what calls cost. A call that fails adds no units, and one with nothing to do no round trip.
type Usage struct {
	WriteUnits, ReadUnits float64
	RoundTrips            int
	// Scans counts the calls that read a whole table, or a page of one. The units leave them out.
	Scans int
}

// DB is a table.DB that adds up its Usage. To price a write it first reads, for free, the items that it
// replaces; writes that race for one key may be priced against the same old item.
type DB struct {
	table.DB

	mu    sync.Mutex
	usage Usage
}

// New meters the calls to db.
func New(db table.DB) *DB { return &DB{DB: db} }

// Atomic is false, as on DynamoDB, so that callers make the calls that they would make there.
func (*DB) Atomic() bool { return false }

// Take returns the usage since the last Take.
func (db *DB) Take() Usage {
	db.mu.Lock()
	defer db.mu.Unlock()
	usage := db.usage
	db.usage = Usage{}
	return usage
}

// call counts a round trip and, if it succeeds, its units.
func (db *DB) call(parts int, run func(*Usage) error) error {
	var cost Usage
	err := run(&cost)
	db.mu.Lock()
	defer db.mu.Unlock()
	db.usage.RoundTrips += min(parts, 1)
	if err == nil {
		db.usage.WriteUnits += cost.WriteUnits
		db.usage.ReadUnits += cost.ReadUnits
	}
	return err
}

// Get implements table.Reader.
func (db *DB) Get(ctx context.Context, keys []table.Key, consistent bool) ([]table.Item, error) {
	return reader{db.DB, db}.Get(ctx, keys, consistent)
}

// Query implements table.Reader.
func (db *DB) Query(ctx context.Context, ranges ...table.Range) ([]table.Page, error) {
	return reader{db.DB, db}.Query(ctx, ranges...)
}

// View implements table.DB. It costs what its reads cost.
func (db *DB) View(ctx context.Context, read func(table.Reader) error) error {
	return db.DB.View(ctx, func(r table.Reader) error { return read(reader{r, db}) })
}

// Sweep implements table.DB.
func (db *DB) Sweep(ctx context.Context, name table.Name, prefix string, visit func(table.Item) error) error {
	db.countScan()
	return db.DB.Sweep(ctx, name, prefix, visit)
}

// Browse implements table.DB.
func (db *DB) Browse(ctx context.Context, name table.Name, prefix string, after table.Key) ([]table.Item, table.Key, error) {
	db.countScan()
	return db.DB.Browse(ctx, name, prefix, after)
}

func (db *DB) countScan() {
	db.mu.Lock()
	defer db.mu.Unlock()
	db.usage.Scans++
}

// Put implements table.DB.
func (db *DB) Put(ctx context.Context, items []table.Item) error {
	return db.call(len(items), func(cost *Usage) error {
		stored, err := table.AdmitPut(items)
		if err != nil {
			return err
		}
		old, err := db.current(ctx, table.Keys(stored))
		if err != nil {
			return err
		}
		for _, item := range stored {
			cost.WriteUnits += old[item.Key].replace(footprintOf(item))
		}
		return db.DB.Put(ctx, items)
	})
}

// Delete implements table.DB.
func (db *DB) Delete(ctx context.Context, keys []table.Key) error {
	return db.call(len(keys), func(cost *Usage) error {
		old, err := db.current(ctx, keys)
		if err != nil {
			return err
		}
		for _, item := range old {
			cost.WriteUnits += item.replace(footprint{})
		}
		return db.DB.Delete(ctx, keys)
	})
}

// Swap implements table.DB.
func (db *DB) Swap(ctx context.Context, items []table.Item) (lost []table.Key, err error) {
	err = db.call(len(items), func(cost *Usage) error {
		stored, err := table.AdmitSwap(items)
		if err != nil {
			return err
		}
		old, err := db.current(ctx, table.Keys(stored))
		if err != nil {
			return err
		}
		lost, err = db.DB.Swap(ctx, items)
		failed := make(map[table.Key]bool, len(lost))
		for _, key := range lost {
			failed[key] = true
		}
		for _, item := range stored {
			if failed[item.Key] {
				cost.WriteUnits += old[item.Key].tableUnits(footprintOf(item))
			} else {
				cost.WriteUnits += old[item.Key].replace(footprintOf(item))
			}
		}
		return err
	})
	return lost, err
}

// current returns what is stored under each key.
func (db *DB) current(ctx context.Context, keys []table.Key) (map[table.Key]footprint, error) {
	items, err := db.DB.Get(ctx, keys, true)
	return footprints(keys, items), err
}

// reader charges its reads to a meter.
type reader struct {
	from  table.Reader
	meter *DB
}

func (r reader) Get(ctx context.Context, keys []table.Key, consistent bool) (items []table.Item, err error) {
	err = r.meter.call(len(keys), func(cost *Usage) error {
		items, err = r.from.Get(ctx, keys, consistent)
		for _, item := range footprints(keys, items) {
			cost.ReadUnits += readUnits(item.size, consistent)
		}
		return err
	})
	return items, err
}

func (r reader) Query(ctx context.Context, ranges ...table.Range) (pages []table.Page, err error) {
	err = r.meter.call(len(ranges), func(cost *Usage) error {
		pages, err = r.from.Query(ctx, ranges...)
		for i, page := range pages {
			size := 0
			for _, item := range page.Items {
				size += item.Size()
			}
			cost.ReadUnits += readUnits(size, ranges[i].Consistent)
		}
		return err
	})
	return pages, err
}
