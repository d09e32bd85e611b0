package journal

import (
	"context"
	"errors"
	"fmt"

	"etlog/shared/storage/catalog"
	"etlog/shared/storage/pack"
	"etlog/shared/storage/table"
	"etlog/shared/storage/trie"
)

// Reindexing says what Reindex did.
type Reindexing struct {
	Segments int `json:"segments"`
	// Transactions counts one that was sent twice in different company twice.
	Transactions int `json:"transactions"`
}

// Reindex stores again all that derives from segments, but for those of a RunRevision, which its run publishes.
// It only adds, so questions and writers may go on beside it. The caller must hold the lease.
func Reindex(ctx context.Context, db table.DB) (done Reindexing, err error) {
	var (
		pointers []table.Item
		reviews  reviewRequests
	)
	summaries, weight := table.Changes{}, 0
	flush := func() error {
		err := db.Put(ctx, pointers)
		if err == nil {
			err = mergeFlows(ctx, table.Consistent(db), summaries, nil)
		}
		pointers, summaries, weight = nil, table.Changes{}, 0
		return err
	}
	err = sweep(ctx, db, func(s stored) error {
		if s.IsRunRevision() || len(s.txs) == 0 {
			return nil
		}
		done.Segments++
		done.Transactions += len(s.txs)
		changes, described := summariesOf(s.txs), redescribe(s.ID, s.txs)
		blocks := described.appendBlocks(nil)
		reviews.add(described.Pointer, blocks)
		for _, item := range described.appendReferences(blocks) {
			pointers = append(pointers, item)
			weight += item.Size()
		}
		for key, change := range changes {
			summaries.Add(key, change)
		}
		weight += itemWeight * len(changes)
		if weight < flushWeight {
			return nil
		}
		return flush()
	})
	if err != nil {
		return done, err
	}
	if err := flush(); err != nil {
		return done, err
	}
	// The blocks that were stored again know of no repeats, and a split would leave them so for good.
	reviews.nodes = append(reviews.nodes, reviews.ifChanged...)
	if err := db.Put(ctx, reviews.tasks()); err != nil {
		return done, err
	}
	if err := review(ctx, db, db.Grace(), Timer(ctx)); err != nil {
		return done, err
	}
	return done, resummarize(ctx, db)
}

// unreadable tells of a derived item that cannot be decoded.
func unreadable(what string, err error) error {
	if errors.Is(err, pack.ErrDamaged) {
		return fmt.Errorf("%s %w: `etlog reindex` rebuilds it", what, err)
	}
	return fmt.Errorf("%s %w", what, err)
}

// DropDamaged deletes the derived items that cannot be read, and returns how many. Reindex must follow.
func DropDamaged(ctx context.Context, db table.DB) (count int, err error) {
	for _, name := range table.Names {
		err = errors.Join(err, db.Sweep(ctx, name, "", func(item table.Item) error {
			if !damaged(item) {
				return nil
			}
			count++
			return Delete(ctx, db, []table.Key{item.Key})
		}))
	}
	return count, errors.Join(err, restamp(ctx, db))
}

func damaged(item table.Item) bool {
	var err error
	kind, _ := pack.KindOf(item.Partition)
	switch kind {
	case pack.Reference, pack.RunReference:
		_, err = pointersOf(item)
	case pack.IndexBlock:
		err = decodeBlock(new(trie.Block), item)
	case pack.Flow:
		err = checkFlow(item)
	case pack.LogState, pack.Task, pack.Mark, pack.Retirement: // without these, some work is only done again
		_, err = pack.Unmarshal[struct{}](kind, item.Data)
	default:
		return catalog.Damaged(item)
	}
	return errors.Is(err, pack.ErrDamaged)
}

func checkFlow(item table.Item) error {
	if len(item.Data) == 0 || !isFlow(item.Key) {
		return nil
	}
	flow, _, err := decodeFlow(item.Data)
	if err == nil {
		_, err = flow.Edges()
	}
	return err
}
