package journal

import (
	"context"

	"etlog/shared/lineage"
	"etlog/shared/storage/segment"
	"etlog/shared/storage/table"
)

// Edit returns what becomes of a segment's transactions, in a slice of its own, and whether that differs.
// It may drop transactions and narrow them, but adds no time and no dataset.
type Edit func([]lineage.Transaction) (kept []lineage.Transaction, changed bool)

// An amendment is a segment as it is and as it shall be.
type amendment struct {
	stored
	before, after packed
	has           table.Changes // what it still adds to flows and to the catalog
}

// amendment reports false if the edit leaves the segment as it is.
func (s stored) amendment(edit Edit) (a amendment, changed bool) {
	kept, changed := edit(s.txs)
	if !changed {
		return a, false
	}
	return amendment{s, redescribe(s.ID, s.txs), redescribe(s.ID, kept), summariesOf(kept)}, true
}

// An amender stores amendments, many at a time.
type amender struct {
	db         table.DB
	unindexer  *unindexer // whatever it has gathered is stored first
	summaries  table.Changes
	references []table.Item
	stale      []table.Key
	blobs      []table.Blob
	weight     int
	// lost says that another writer changed a segment first.
	lost bool
}

func newAmender(db table.DB) *amender {
	return &amender{db: db, unindexer: newUnindexer(db), summaries: table.Changes{}}
}

func (m *amender) add(ctx context.Context, a amendment) error {
	for h := range a.after.extents {
		m.references = append(m.references, h.keyspace().reference(a.after.Pointer))
	}
	for h := range a.before.extents {
		if a.after.extents[h] == nil {
			m.stale = append(m.stale, h.keyspace().key(references, a.String()))
		}
	}
	for key, change := range a.has {
		m.summaries.Add(key, change)
	}
	blob := a.blob(segment.Amend(a.ID, a.after.txs))
	blob.Version = a.version
	m.blobs = append(m.blobs, blob)
	m.weight += len(blob.Data) + itemWeight*(len(a.before.extents)+len(a.has))
	if m.weight < flushWeight {
		return nil
	}
	return m.flush(ctx)
}

// Work that goes over many segments stores what it has gathered whenever that takes this much memory.
const (
	flushWeight = 4 << 20
	itemWeight  = 1 << 10
)

// flush changes the segments last: until then, they can tell a second attempt what is left to do.
// One that another writer changed first stays as it is, for the next attempt.
func (m *amender) flush(ctx context.Context) error {
	err := m.unindexer.flush(ctx)
	if err == nil {
		err = mergeFlows(ctx, m.db, m.summaries, nil)
	}
	if err == nil {
		err = m.db.Put(ctx, m.references)
	}
	if err == nil {
		err = m.db.Delete(ctx, m.stale)
	}
	var lost []table.Key
	if err == nil {
		lost, err = table.SwapBlobs(ctx, m.db, m.blobs)
	}
	*m = amender{db: m.db, unindexer: m.unindexer, summaries: table.Changes{}, lost: m.lost || len(lost) > 0}
	return err
}
