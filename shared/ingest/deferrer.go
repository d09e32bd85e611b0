package ingest

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"etlog/shared/formats/openlineage"
	"etlog/shared/storage/journal"
	"etlog/shared/storage/pack"
	"etlog/shared/storage/table"
	"etlog/shared/storage/tombstone"
)

// maxDeferredWeight is that of some 500 events, which a question may have to store before it is answered.
const maxDeferredWeight = journal.MaxWeight / 2

// A packedLoad is OpenLineage events, each with the item that keeps it while it is deferred.
type packedLoad struct {
	load   Load
	items  []table.Item
	weight int
}

// packed returns nil unless the load has only events, and each fits into an item.
func (l *Load) packed(weight int) *packedLoad {
	if len(l.txs)+len(l.rejects) > 0 || len(l.events) == 0 {
		return nil
	}
	p := &packedLoad{load: Load{events: l.events}, weight: weight}
	for _, e := range l.events {
		data, err := pack.DeferredEvent.Marshal(e)
		sort := fmt.Sprintf("%016x%s", time.Now().UnixNano(), table.Digest(string(data)))
		item := table.Item{Key: table.Key{Table: table.Catalog, Partition: pack.DeferredEvent.Partition, Sort: sort}, Data: data}
		if err != nil || item.Size() > table.MaxItem {
			return nil
		}
		p.items = append(p.items, item)
	}
	return p
}

func (p *packedLoad) append(other *packedLoad) {
	p.load.Append(other.load)
	p.items = append(p.items, other.items...)
	p.weight += other.weight
}

// A deferrer keeps each event durably as one item, and later stores hundreds at once.
// Storing one changes a dozen items, most of which the next events change again.
type deferrer struct {
	// backlog knows what the deferrer has added, and weight is that of those. Others may have stored some since.
	backlog
	weight int
}

func newDeferrer(db table.DB) *deferrer {
	return &deferrer{backlog: backlog{db: db, known: map[table.Key]openlineage.Event{}}}
}

// add declines events from before an erasure. They may name what was forgotten, which must not reach the file again.
func (d *deferrer) add(ctx context.Context, more *packedLoad) (taken bool, err error) {
	if err := d.makeRoom(ctx); err != nil {
		return false, err
	}
	err = d.db.Together(ctx, func(ctx context.Context) error {
		filter, err := tombstone.Open(ctx, d.db, more.load.earliest())
		if err != nil || filter != nil {
			return err
		}
		taken = true
		if err := d.db.SetDeferring(ctx, true); err != nil {
			return err
		}
		return d.db.Put(ctx, more.items)
	})
	if err != nil || !taken {
		return false, err
	}
	for i, item := range more.items {
		d.known[item.Key] = more.load.events[i]
	}
	d.weight += more.weight
	return true, nil
}

func (d *deferrer) makeRoom(ctx context.Context) error {
	if d.weight < maxDeferredWeight {
		return nil
	}
	if err := d.store(ctx, slices.Collect(maps.Keys(d.known))); err != nil {
		return err
	}
	clear(d.known)
	d.weight = 0
	return nil
}
