package journal

import (
	"cmp"
	"context"

	"etlog/shared/lineage"
	"etlog/shared/storage/segment"
	"etlog/shared/storage/table"
	"etlog/shared/storage/trie"
)

// Expiry lets the record detail before a horizon expire: first Summarize, then Prune for every dataset.
// Each may be repeated, goes on from a cursor, and returns the next with ErrOutOfTime.
type Expiry struct {
	DB table.DB
	// Horizon is a whole second.
	Horizon lineage.Time
	InTime  func() error
	// Segments counts those that were amended.
	Segments int
}

// Summarize puts outlines in place of the old transactions. It goes over the whole table, since a writer
// that failed can leave a segment that nothing lists.
func (x *Expiry) Summarize(ctx context.Context, cursor table.Key) (table.Key, error) {
	m := newAmender(x.DB)
	outline := opening(ctx, x.DB, x.Horizon, func(s stored) error { return x.outline(ctx, m, s) })
	for {
		items, next, err := x.DB.Browse(ctx, table.Targets, segments, cursor)
		for i := 0; i < len(items) && err == nil; i++ {
			err = outline(items[i])
		}
		switch {
		case err != nil:
			return cursor, err
		case next == table.Key{}:
			return next, m.flush(ctx)
		case x.InTime() != nil:
			return next, cmp.Or(m.flush(ctx), ErrOutOfTime)
		}
		cursor = next
	}
}

func (x *Expiry) outline(ctx context.Context, m *amender, s stored) error {
	a, changed := s.amendment(func(txs []lineage.Transaction) ([]lineage.Transaction, bool) {
		return lineage.Summarize(txs, x.Horizon)
	})
	if !changed {
		return nil
	}
	x.Segments++
	if a.Until > x.Horizon { // Prune takes only whole segments out of the index
		if err := m.unindexer.add(ctx, a); err != nil {
			return err
		}
	}
	return m.add(ctx, a)
}

// Prune takes the segments that end before the horizon out of the record index of one side of a dataset.
func (x *Expiry) Prune(ctx context.Context, side lineage.Side, dataset, cursor string) (next string, err error) {
	r := keyspaceOf(side, dataset).between(index, "", "")
	r.Consistent, r.Limit = true, 256
	if cursor != "" {
		r.After = &table.Item{Key: table.Key{Sort: cursor}}
	}
	for {
		pages, err := x.DB.Query(ctx, r)
		if err == nil {
			err = x.prune(ctx, pages[0].Items)
		}
		if err != nil || pages[0].Rest == nil {
			return "", err
		}
		r = *pages[0].Rest
		if err := x.InTime(); err != nil {
			return r.After.Sort, err
		}
	}
}

func (x *Expiry) prune(ctx context.Context, blocks []table.Item) error {
	var (
		shorter []table.Item
		empty   []table.Key
	)
	change := striking(func(id segment.ID) trie.Loss { return trie.Loss{All: id.Until <= x.Horizon} })
	for _, item := range blocks {
		switch changed, err := change(&item); {
		case err != nil:
			return err
		case len(item.Data) == 0:
			empty = append(empty, item.Key)
		case changed:
			shorter = append(shorter, item)
		}
	}
	// A block that has changed meanwhile is left to the next horizon.
	if _, err := x.DB.Swap(ctx, shorter); err != nil {
		return err
	}
	return x.DB.Delete(ctx, empty)
}
