package journal

import (
	"context"
	"slices"
	"time"

	"etlog/shared/lineage"
	"etlog/shared/storage/pack"
	"etlog/shared/storage/segment"
	"etlog/shared/storage/table"
)

// A drainer moves the inbox into ordinary segments.
type drainer struct {
	db     table.DB
	grace  time.Duration
	inTime func() error
	reader *Reader
	// retired holds the items that were drained before, and wait for their grace to end.
	retired map[table.Key]bool

	// What has been read, and is not yet stored.
	keys   []table.Key
	txs    []lineage.Transaction
	forms  map[*lineage.Form]bool
	weight int

	count int
}

// drain stores in segments all that was in the inbox when it began, and returns the number of transactions.
func drain(ctx context.Context, db table.DB, grace time.Duration, inTime func() error) (int, error) {
	d := &drainer{db: db, grace: grace, inTime: inTime, reader: NewReader(db), forms: map[*lineage.Form]bool{}}
	if err := d.deleteRetired(ctx); err != nil {
		return 0, err
	}
	// A copy is stored after its original. So those that are listed first have all been drained at the end.
	var copies []table.Key
	err := d.each(ctx, table.Sources, func(item table.Item) error {
		copies = append(copies, item.Key)
		return nil
	})
	if err == nil {
		err = d.each(ctx, table.Targets, func(item table.Item) error { return d.add(ctx, item) })
	}
	if err == nil {
		err = d.flush(ctx)
	}
	if err == nil {
		err = d.retire(ctx, copies)
	}
	return d.count, err
}

// drainNow is drain for work that needs every transaction in a segment.
func drainNow(ctx context.Context, db table.DB) error {
	_, err := drain(ctx, db, db.Grace(), Timer(ctx))
	return err
}

// each visits the items of the inbox in one table that are not retired.
func (d *drainer) each(ctx context.Context, name table.Name, visit func(table.Item) error) error {
	return table.Each(ctx, table.Consistent(d.db), []table.Range{inboxRange(name, "")}, func(item table.Item) (bool, error) {
		if d.retired[item.Key] {
			return true, nil
		}
		return true, visit(item)
	})
}

func (d *drainer) add(ctx context.Context, item table.Item) error {
	const transactionWeight = 300
	s, ok, err := d.reader.openInbox(ctx, item)
	if !ok {
		return err
	}
	d.keys, d.txs = append(d.keys, item.Key), append(d.txs, s.txs...)
	for i := range s.txs {
		t := &s.txs[i]
		d.weight += transactionWeight + t.DetailSize()
		if !d.forms[t.Form] {
			d.forms[t.Form] = true
			d.weight += t.Size() + ItemWeight*len(t.Places)
		}
	}
	if d.weight < MaxWeight {
		return nil
	}
	if err := d.flush(ctx); err != nil {
		return err
	}
	return d.inTime()
}

func (d *drainer) flush(ctx context.Context) error {
	if len(d.txs) > 0 {
		w := write{batch: newBatch(d.txs)}
		for _, g := range w.batch.groups {
			for _, part := range g.withFewRuns() {
				w.addSegments(part)
			}
		}
		if err := w.store(ctx, d.db); err != nil {
			return err
		}
	}
	keys := d.keys
	d.count += len(d.txs)
	d.keys, d.txs, d.weight = nil, d.txs[:0], 0
	clear(d.forms)
	return d.retire(ctx, keys)
}

// retire deletes items of the inbox, or has that done once no question under way can need them.
func (d *drainer) retire(ctx context.Context, keys []table.Key) error {
	if d.grace == 0 {
		return d.db.Delete(ctx, keys)
	}
	var tasks []table.Item
	for part := range slices.Chunk(keys, keysInItem) {
		t := task{Drained: map[table.Name][]string{}, At: time.Now().UTC()}
		for _, key := range part {
			t.Drained[key.Table] = append(t.Drained[key.Table], key.Sort)
		}
		tasks = append(tasks, itemOf(pack.Task, t))
	}
	return d.db.Put(ctx, tasks)
}

// deleteRetired deletes the items whose grace is over, and remembers the others.
func (d *drainer) deleteRetired(ctx context.Context) error {
	tasks, err := loadTasks(ctx, d.db)
	if err != nil {
		return err
	}
	d.retired = map[table.Key]bool{}
	for key, t := range tasks {
		switch {
		case t.Drained == nil:
		// Every search pays for these items, and reads them first. So they go with the next run, if that is a grace later.
		case time.Since(t.At) < d.grace*3/4:
			for _, drained := range t.drainedKeys() {
				d.retired[drained] = true
			}
		default:
			if err := d.db.Delete(ctx, t.drainedKeys()); err != nil {
				return err
			}
			if err := d.db.Delete(ctx, []table.Key{key}); err != nil {
				return err
			}
		}
	}
	return nil
}

// amendInbox edits the items of the inbox that only repeat other items: copies, and those that were drained.
func amendInbox(ctx context.Context, db table.DB, edit Edit) error {
	d := &drainer{db: db, grace: db.Grace(), reader: NewReader(db)}
	if err := d.deleteRetired(ctx); err != nil {
		return err
	}
	ranges := []table.Range{inboxRange(table.Sources, ""), inboxRange(table.Targets, "")}
	return table.Each(ctx, table.Consistent(db), ranges, func(item table.Item) (bool, error) {
		if item.Table == table.Targets && !d.retired[item.Key] {
			return true, nil
		}
		s, ok, err := d.reader.openInbox(ctx, item)
		if !ok {
			return true, err
		}
		kept, changed := edit(s.txs)
		if !changed {
			return true, nil
		}
		item.Data = segment.Amend(s.ID, addressesOf(kept))
		return true, db.Put(ctx, []table.Item{item})
	})
}
