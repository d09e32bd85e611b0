package journal

import (
	"context"

	"etlog/shared/storage/table"
)

// An Eraser applies an edit to the journal, and leaves nothing of what that removes. Its caller holds the lease, and repeats
// PrepareErasure, a search and Erase until the search finds nothing to change. After a crash, it is enough to start again.
type Eraser struct {
	DB   table.DB
	Edit Edit
	// WouldMask reports whether a script's code gives away what is erased.
	WouldMask func(code string) bool
}

// Erase amends those of some segments that the edit changes, and what the inbox repeats of any segment.
// Those of a RunRevision must have been superseded, and are deleted. Those in the inbox are left to the next round.
func (e *Eraser) Erase(ctx context.Context, pointers []Pointer) error {
	var (
		ordinary   []Pointer
		superseded []table.Range
	)
	for _, p := range pointers {
		switch {
		case p.IsRunRevision():
			superseded = append(superseded, table.Range{Table: table.Targets, Partition: p.blob(nil).Partition})
		case !p.InInbox():
			ordinary = append(ordinary, p)
		}
	}
	db := table.Consistent(e.DB)
	if err := table.Clear(ctx, db, superseded); err != nil {
		return err
	}
	if err := amendInbox(ctx, db, e.Edit); err != nil || ordinary == nil {
		return err
	}
	notes, err := noteUnindexed(ctx, db, ordinary)
	if err != nil {
		return err
	}
	lost, err := e.amend(ctx, db, ordinary)
	if err != nil || lost {
		return err
	}
	return db.Delete(ctx, notes)
}

// amend reports whether another writer changed any of the segments first.
func (e *Eraser) amend(ctx context.Context, db table.DB, pointers []Pointer) (lost bool, err error) {
	// The segments are read twice rather than held: all must be counted before the first is amended.
	each := func(visit func(amendment) error) error {
		return NewReader(db).read(ctx, pointers, func(s stored) error {
			a, changed := s.amendment(e.Edit)
			if !changed {
				return nil
			}
			return visit(a)
		})
	}
	count, amender := newRecount(db), newAmender(db)
	err = each(func(a amendment) error {
		if err := count.enter(a); err != nil {
			return err
		}
		amender.unindexer.unrepeat(a)
		return amender.unindexer.add(ctx, a)
	})
	if err == nil {
		err = amender.unindexer.flush(ctx)
	}
	if err == nil {
		err = count.shrink(ctx, e.WouldMask)
	}
	if err == nil {
		err = each(func(a amendment) error { return amender.add(ctx, a) })
	}
	if err == nil {
		err = amender.flush(ctx)
	}
	return amender.lost, err
}

// FindAll reads every segment, and visits and returns those that the edit would change. Only erasing a whole
// dataset needs that: a writer that failed leaves a segment without references, and a superseded RunRevision has none.
func (e *Eraser) FindAll(ctx context.Context, found Visit) (pointers []Pointer, err error) {
	err = sweep(ctx, e.DB, func(s stored) error {
		if _, changed := e.Edit(s.txs); changed {
			found(s.Pointer, s.txs)
			pointers = append(pointers, s.Pointer)
		}
		return nil
	})
	return pointers, err
}

// DropDatasets deletes all that the journal knows of datasets which no segment names any more.
func DropDatasets(ctx context.Context, db table.DB, names []string) error {
	var ranges []table.Range
	for _, name := range names {
		for _, side := range bothSides {
			for _, partition := range [...]string{references, index, flows, runReferences} {
				ranges = append(ranges, keyspaceOf(side, name).all(partition))
			}
		}
	}
	if err := table.Clear(ctx, db, ranges); err != nil {
		return err
	}
	return restamp(ctx, db)
}
