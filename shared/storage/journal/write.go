package journal

import (
	"context"

	"etlog/shared/lineage"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/table"
)

// Write stores transactions durably. If it fails, some may be stored in part: write them again.
func Write(ctx context.Context, db table.DB, txs []lineage.Transaction) error {
	if len(txs) == 0 {
		return nil
	}
	b := newBatch(txs)
	w := write{batch: b}
	w.addToInbox(b.takeSmallGroups())
	for _, g := range b.groups {
		w.addSegments(g)
	}
	return w.store(ctx, db)
}

// A write holds the items of a batch. Its store decides their order.
type write struct {
	batch *batch
	runs  catalog.RunBatch

	inbox    []table.Item
	waiting  []member // the transactions in the inbox
	blocks   []table.Item
	segments []table.Blob
	// pointers holds references, and the inbox's copies.
	pointers []table.Item
	reviews  reviewRequests
}

func (w *write) addSegments(g *group) {
	for s := range g.segments {
		s.enterRuns(&w.runs)
		blocks := s.appendBlocks(nil)
		w.blocks = append(w.blocks, blocks...)
		w.segments = append(w.segments, s.blob(s.data))
		w.pointers = s.appendReferences(w.pointers)
		w.reviews.add(s.Pointer, blocks)
	}
}

func (w *write) store(ctx context.Context, db table.DB) error {
	stamp, err := w.storeInbox(ctx, db)
	if err != nil {
		return err
	}
	if err := db.Put(ctx, w.blocks); err != nil {
		return err
	}
	if err := table.PutBlobs(ctx, db, w.segments); err != nil {
		return err
	}
	// References go before flows. An erasure that shrinks a flow then checks the references, to find
	// the writes that skipped their merge because the flow still covered them.
	if err := db.Put(ctx, w.pointers); err != nil {
		return err
	}
	err = mergeCache.merge(ctx, stamp, w.waiting, func(unmerged []member) error { return w.merge(ctx, db, unmerged) })
	if err != nil {
		return err
	}
	return db.Put(ctx, w.reviews.tasks())
}

// merge brings flows and the catalog up to date with the segments, and with some transactions of the inbox.
func (w *write) merge(ctx context.Context, db table.DB, waiting []member) error {
	w.batch.includeInSummaries(waiting, &w.runs)
	w.batch.vacant = w.vacancies(waiting)
	changes := w.reviews.watch(w.batch.summaries(&w.runs))
	if w.inbox == nil {
		changes[stateKey] = stateChange(ctx, db, func(*logState) {}) // creates the state, as storeInbox otherwise has
	}
	return mergeFlows(ctx, db, changes, nil)
}

// storeInbox stores any items for the inbox, and returns the stamp that says whether mergeCache still holds.
func (w *write) storeInbox(ctx context.Context, db table.DB) (stamp string, err error) {
	if w.inbox == nil {
		return "", nil
	}
	state, err := loadState(ctx, db)
	if err == nil && !state.Fenced {
		err = lockOutFormat1(ctx, db)
	}
	if err != nil {
		return "", err
	}
	return state.Stamp, db.Put(ctx, w.inbox)
}
