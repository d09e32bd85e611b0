package ingest

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"etlog/shared/storage/journal"
	"etlog/shared/storage/pack"
	"etlog/shared/storage/table"
	"etlog/shared/storage/tombstone"
)

// maxDeferredWeight is that of some 500 events, which a question may have to store before it is answered.
const maxDeferredWeight = journal.MaxWeight / 2

// A deferral is OpenLineage events, each with the item that keeps it until it is stored.
type deferral struct {
	load   Load
	items  []table.Item
	weight int
}

// newDeferral returns nil unless the load has only events.
func newDeferral(load *Load, weight int) *deferral {
	if len(load.txs)+len(load.rejects) > 0 {
		return nil
	}
	d := &deferral{load: Load{events: load.events}, weight: weight}
	for _, e := range load.events {
		data, err := pack.DeferredEvent.Marshal(e)
		if err != nil {
			return nil
		}
		sort := fmt.Sprintf("%016x%s", time.Now().UnixNano(), table.Digest(string(data)))
		key := table.Key{Table: table.Catalog, Partition: pack.DeferredEvent.Partition, Sort: sort}
		d.items = append(d.items, table.Item{Key: key, Data: data})
	}
	return d
}

func (d *deferral) append(other *deferral) {
	d.load.Append(other.load)
	d.items = append(d.items, other.items...)
	d.weight += other.weight
}

// A deferrer keeps each event durably as one item, and later stores hundreds at once.
// Storing one changes a dozen items, most of which the next events change again.
type deferrer struct {
	db     table.DB
	fenced bool
	// events holds what it has deferred, and weight their weight. Others may have stored some since.
	events eventsByKey
	weight int
}

// add declines events from before an erasure. They may name what was forgotten, which must not reach the file again.
func (d *deferrer) add(ctx context.Context, more *deferral) (taken bool, err error) {
	if err := d.prepare(ctx); err != nil {
		return false, err
	}
	err = d.db.Together(ctx, func(ctx context.Context) error {
		filter, err := tombstone.Open(ctx, d.db, more.load.earliest())
		if err != nil || filter != nil {
			return err
		}
		taken = true
		return d.db.Put(ctx, more.items)
	})
	if err != nil || !taken {
		return false, err
	}
	for i, item := range more.items {
		d.events[item.Key] = more.load.events[i]
	}
	d.weight += more.weight
	return true, nil
}

// prepare makes the log ready for more.
func (d *deferrer) prepare(ctx context.Context) error {
	if !d.fenced {
		if err := journal.Fence(ctx, d.db); err != nil {
			return err
		}
		d.fenced = true
	}
	if d.weight < maxDeferredWeight {
		return nil
	}
	if err := storeOrReject(ctx, d.db, slices.Collect(maps.Keys(d.events)), d.events); err != nil {
		return err
	}
	clear(d.events)
	d.weight = 0
	return nil
}
