package journal

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"

	"etlog/shared/lineage"
	"etlog/shared/storage/pack"
	"etlog/shared/storage/segment"
	"etlog/shared/storage/table"
	"etlog/shared/storage/trie"
)

// Erasure finds segments through the record index. This file keeps the index complete in the three cases where a write
// does not: a log of format 1, an erasure that was cut off, and a segment that arrives after its keys were erased.

// unindexed lists segments whose keys the record index may lack.
type unindexed struct {
	Segments []string `json:"segments"`
}

// noteUnindexed must precede the removal of keys that some segments still hold, or may yet.
func noteUnindexed(ctx context.Context, db table.DB, pointers []Pointer) ([]table.Key, error) {
	var items []table.Item
	for part := range slices.Chunk(pointers, keysInItem) {
		var list unindexed
		for _, p := range part {
			list.Segments = append(list.Segments, p.Name())
		}
		items = append(items, itemOf(pack.Unindexed, list))
	}
	return table.Keys(items), db.Put(ctx, items)
}

// PrepareErasure makes a Search find every transaction that is stored, in a segment that an Eraser can amend.
// The first call on a log that began with format 1 reads all segments, and may end with ErrOutOfTime: the next goes on.
// The caller must hold the lease.
func PrepareErasure(ctx context.Context, db table.DB) error {
	db = table.Consistent(db)
	if err := drainNow(ctx, db); err != nil {
		return err
	}
	if err := checkIndex(ctx, db); err != nil {
		return err
	}
	all := table.Range{Table: table.Catalog, Partition: pack.Unindexed.Partition}
	return table.Each(ctx, db, []table.Range{all}, func(item table.Item) (bool, error) { return true, indexNoted(ctx, db, item) })
}

// indexNoted indexes those segments of a note that are stored, and deletes the note once all are.
func indexNoted(ctx context.Context, db table.DB, note table.Item) error {
	list, err := pack.Unmarshal[unindexed](pack.Unindexed, note.Data)
	if err != nil {
		return err
	}
	reader, waiting := NewReader(db), false
	for _, name := range list.Segments {
		p, err := pointerNamed(name)
		if err != nil {
			return err
		}
		heads, err := table.Find(ctx, db, []table.Key{p.blob(nil).Head()}, true)
		if err != nil {
			return err
		}
		if len(heads) == 0 {
			waiting = true
			continue
		}
		s, ok, err := reader.open(ctx, p, heads)
		if ok {
			err = indexAgain(ctx, db, redescribe(s.ID, s.txs).appendBlocks(nil))
		}
		if err != nil {
			return err
		}
	}
	if waiting {
		return nil
	}
	return db.Delete(ctx, []table.Key{note.Key})
}

// indexAgain stores blocks under new keys, since compaction may be about to delete what has their old ones.
func indexAgain(ctx context.Context, db table.DB, blocks []table.Item) error {
	for i := range blocks {
		blocks[i].Sort += rand.Text()[:8]
	}
	return db.Put(ctx, blocks)
}

// checkIndex indexes the segments that writers of format 1 stored before they failed.
func checkIndex(ctx context.Context, db table.DB) error {
	state, err := loadState(ctx, db)
	if err != nil || state.Indexed {
		return err
	}
	// An erasure of that release removed keys from the index without a note.
	cutOff, err := anyItem(ctx, db, table.Range{Table: table.Catalog, Partition: pack.PendingErasure.Partition})
	if err != nil {
		return err
	}
	check := func(s stored) (err error) {
		if s.IsRunRevision() {
			return nil
		}
		blocks := redescribe(s.ID, s.txs).appendBlocks(nil)
		if !cutOff {
			blocks, err = unlisted(ctx, db, blocks)
		}
		if err != nil {
			return err
		}
		return indexAgain(ctx, db, blocks)
	}
	next, err := browse(ctx, db, lineage.Forever, state.Checked, Timer(ctx), check, func() error { return nil })
	if err != nil && !errors.Is(err, ErrOutOfTime) {
		return err
	}
	failed := changeState(ctx, db, func(s *logState) { s.Indexed, s.Checked = err == nil, next })
	return errors.Join(err, failed)
}

// unlisted returns those blocks of a segment whose entries the index lacks. A block is stored whole, so one key tells.
func unlisted(ctx context.Context, db table.DB, blocks []table.Item) (lacking []table.Item, err error) {
	blocks = slices.DeleteFunc(blocks, func(item table.Item) bool { return item.Table == table.Catalog })
	unsplit, err := table.Find(ctx, db, table.Keys(blocks), true)
	if err != nil {
		return nil, err
	}
	for _, item := range blocks {
		if _, ok := unsplit[item.Key]; ok {
			continue
		}
		var block trie.Block
		if err := decodeBlock(&block, item); err != nil {
			return nil, err
		}
		listed, first := false, lineage.Point(block.Entries[0].Key)
		err := nodeOf(item.Key).entries(ctx, db, []lineage.Extent{first}, block.Segments[0].Window, func(id segment.ID, _ trie.Entry) {
			listed = listed || id == block.Segments[0]
		})
		if err != nil {
			return nil, err
		}
		if !listed {
			lacking = append(lacking, item)
		}
	}
	return lacking, nil
}

// Unindex takes the keys of a search out of the entries for segments that were never stored, because their writers failed.
// The caller must hold the lease.
func Unindex(ctx context.Context, db table.DB, s Search) error {
	db = table.Consistent(db)
	extents := trie.Disjoint(slices.Clone(s.Extents))
	u := newUnindexer(db)
	for _, dataset := range s.Datasets {
		space := keyspaceOf(s.Side, dataset)
		listed := map[segment.ID][]lineage.Extent{}
		err := space.entries(ctx, db, extents, s.Window, func(id segment.ID, e trie.Entry) {
			listed[id] = appendRecords(listed[id], e, extents)
		})
		if err != nil {
			return err
		}
		for id, records := range listed {
			heads, err := db.Get(ctx, []table.Key{pointerTo(id).blob(nil).Head()}, true)
			if err == nil && len(heads) == 0 {
				slices.SortFunc(records, trie.CompareExtents)
				u.lose(space, id, slices.Compact(records), false)
				_, err = noteUnindexed(ctx, db, []Pointer{pointerTo(id)})
			}
			if err != nil {
				return err
			}
		}
	}
	return u.flush(ctx)
}

// appendRecords appends those of an entry's records that touch some disjoint extents.
func appendRecords(dst []lineage.Extent, e trie.Entry, extents []lineage.Extent) []lineage.Extent {
	if e.Range {
		return append(dst, e.Extent)
	}
	for _, x := range trie.Touching(extents, e.Extent) {
		first := max(x.N, e.N)
		for i := range min(x.Last, e.Last) - first + 1 {
			dst = append(dst, lineage.Point(lineage.Key{Group: e.Group, N: first + i}))
		}
	}
	return dst
}
