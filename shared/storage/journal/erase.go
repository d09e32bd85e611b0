package journal

import (
	"context"
	"maps"
	"slices"

	"etlog/shared/lineage"
	"etlog/shared/storage/table"
)

// An Eraser applies an edit to the journal, and leaves nothing of what that removes.
// Erase and Sweep take turns until a sweep finds nothing. After a crash, it is enough to start again.
type Eraser struct {
	DB   table.DB
	Edit Edit
	// WouldMask reports whether a script's code gives away what is erased.
	WouldMask func(code string) bool

	shrunk map[table.Key]bool // flows and entries of the catalog
}

// Erase amends those of some segments that the edit changes. Any of editions must have been superseded, and are deleted.
func (e *Eraser) Erase(ctx context.Context, pointers []Pointer) error {
	var superseded []table.Range
	pointers = slices.DeleteFunc(slices.Clone(pointers), func(p Pointer) bool {
		if p.IsRunRevision() {
			superseded = append(superseded, table.Range{Table: table.Targets, Partition: p.blob(nil).Partition})
		}
		return p.IsRunRevision()
	})
	db := table.Consistent(e.DB)
	if err := table.Clear(ctx, db, superseded); err != nil {
		return err
	}
	// The segments are read twice rather than held: all must be counted before the first is amended.
	each := func(visit func(amendment) error) error {
		return NewReader(db).read(ctx, pointers, func(s stored) error {
			if a, changed := s.amendment(e.Edit); changed {
				return visit(a)
			}
			return nil
		})
	}
	count, amender := newRecount(), newAmender(db)
	err := each(func(a amendment) error {
		if err := count.enter(a); err != nil {
			return err
		}
		return amender.unindexer.add(ctx, a)
	})
	if err == nil {
		err = amender.unindexer.flush(ctx)
	}
	if err == nil {
		err = e.shrink(ctx, count)
	}
	if err == nil {
		err = each(func(a amendment) error { return amender.add(ctx, a) })
	}
	if err != nil {
		return err
	}
	return amender.flush(ctx)
}

func (e *Eraser) shrink(ctx context.Context, count *recount) error {
	if err := count.finish(ctx, table.Consistent(e.DB)); err != nil {
		return err
	}
	changes, gone, err := count.differences(ctx, e.DB, e.WouldMask)
	if err != nil {
		return err
	}
	if e.shrunk == nil {
		e.shrunk = map[table.Key]bool{}
	}
	for _, key := range slices.AppendSeq(slices.Clone(gone), maps.Keys(changes)) {
		e.shrunk[key] = true
	}
	if err := mergeFlows(ctx, table.Consistent(e.DB), changes, e.shrunk); err != nil {
		return err
	}
	return Delete(ctx, e.DB, gone)
}

// Sweep reads every segment, and returns those that the edit would still change: the ones that were written
// meanwhile, and the ones that no index lists because their writer failed. From the others it
// restores whatever a writer added to a flow while Erase made that smaller.
func (e *Eraser) Sweep(ctx context.Context, found Visit) (pointers []Pointer, err error) {
	restore, count := table.Changes{}, 0
	flush := func() error {
		err := mergeFlows(ctx, table.Consistent(e.DB), restore, nil)
		restore, count = table.Changes{}, 0
		return err
	}
	err = sweep(ctx, e.DB, func(s stored) error {
		if _, changed := e.Edit(s.txs); changed {
			found(s.Pointer, s.txs)
			pointers = append(pointers, s.Pointer)
		} else if changes := s.summaries(e.shrunk); changes != nil {
			for key, change := range changes {
				restore.Add(key, change)
			}
			count += len(changes)
			if count*itemWeight >= flushWeight {
				return flush()
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return pointers, flush()
}

// DropDatasets deletes the keyspaces of datasets that no segment names any more.
func DropDatasets(ctx context.Context, db table.DB, names []string) error {
	var ranges []table.Range
	for _, name := range names {
		for _, side := range [...]lineage.Side{lineage.Source, lineage.Target} {
			for _, partition := range [...]string{references, index, flows, runReferences} {
				ranges = append(ranges, keyspaceOf(side, name).between(partition, "", ""))
			}
		}
	}
	return table.Clear(ctx, db, ranges)
}
