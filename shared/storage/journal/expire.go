package journal

import (
	"context"
	"slices"

	"etlog/shared/lineage"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/segment"
	"etlog/shared/storage/table"
	"etlog/shared/storage/trie"
)

// Expiry lets the record detail before a horizon expire: first ExpireInbox, then Thin for every dataset,
// then Summarize, then Prune for every dataset.
// Each may be repeated, goes on from a cursor, and returns the next with ErrOutOfTime.
type Expiry struct {
	DB table.DB
	// Horizon is a whole second.
	Horizon lineage.Time
	InTime  func() error
	// Segments counts those that lost record detail.
	Segments int
}

// Summarize puts summaries in place of the old transactions. It goes over the whole table, since a writer
// that failed can leave a segment without references. The caller must hold the lease.
func (x *Expiry) Summarize(ctx context.Context, cursor table.Key) (table.Key, error) {
	m := newAmender(x.DB)
	return browse(ctx, x.DB, x.Horizon, cursor, x.InTime,
		func(s stored) error { return x.amend(ctx, m, s, x.summarize) },
		func() error { return m.flush(ctx) })
}

// ExpireInbox leaves the summaries to the segments that the inbox is drained into. The caller must hold the lease.
func (x *Expiry) ExpireInbox(ctx context.Context) error {
	if _, err := drain(ctx, x.DB, x.DB.Grace(), x.InTime); err != nil {
		return err
	}
	return amendInbox(ctx, x.DB, func(txs []lineage.Transaction) ([]lineage.Transaction, bool) {
		kept, changed := lineage.Summarize(txs, x.Horizon)
		return slices.DeleteFunc(kept, func(t lineage.Transaction) bool { return t.IsSummary() }), changed
	})
}

// summarize is an Edit.
func (x *Expiry) summarize(txs []lineage.Transaction) (kept []lineage.Transaction, changed bool) {
	kept, changed = lineage.Summarize(txs, x.Horizon)
	if changed {
		x.Segments++
	}
	return kept, changed
}

func (x *Expiry) amend(ctx context.Context, m *amender, s stored, edit Edit) error {
	a, changed := s.amendment(edit)
	if !changed {
		return nil
	}
	if a.Until > x.Horizon { // Prune takes only whole segments out of the index
		if err := m.unindexer.add(ctx, a); err != nil {
			return err
		}
	}
	return m.add(ctx, a)
}

// Summaries visits the segments that may hold summaries about some datasets. Those are in no record
// index, but the code of their script may still tell of a record.
func Summaries(ctx context.Context, db table.DB, datasets []string, visit Visit) error {
	for _, name := range datasets {
		resolver, _, err := catalog.Lookup(ctx, db, name, "")
		if err != nil {
			return err
		}
		entry := resolver.Entry(name)
		if entry == nil || entry.ExpiredBefore.IsZero() {
			continue
		}
		expired := lineage.Window{Since: lineage.Never, Until: lineage.TimeOf(entry.ExpiredBefore)}
		for _, side := range bothSides {
			err := NewReader(db).Stored(ctx, Search{Side: side, Datasets: []string{name}, Window: expired}, "", func(s StoredSegment) bool {
				visit(s.Pointer, s.Transactions)
				return true
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// Prune takes the segments that end before the horizon out of the record index of one side of a dataset.
func (x *Expiry) Prune(ctx context.Context, side lineage.Side, dataset, cursor string) (next string, err error) {
	r := keyspaceOf(side, dataset).all(index)
	r.Limit = 256
	return x.eachPage(ctx, r, cursor, x.prune)
}

// eachPage goes through a range from a cursor, while there is time.
func (x *Expiry) eachPage(ctx context.Context, r table.Range, cursor string, visit func(context.Context, []table.Item) error) (next string, err error) {
	r.Consistent = true
	if cursor != "" {
		r.After = &table.Item{Key: table.Key{Sort: cursor}}
	}
	for {
		pages, err := x.DB.Query(ctx, r)
		if err == nil {
			err = visit(ctx, pages[0].Items)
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
	expired := func(id segment.ID) trie.Keys { return trie.Keys{All: id.Until <= x.Horizon} }
	change := changingBlock(func(b *trie.Block) bool { return b.Remove(expired) })
	for _, item := range blocks {
		changed, err := change(&item)
		switch {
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
	return deleteBlocks(ctx, x.DB, empty)
}
