package journal

import (
	"context"
	"errors"
	"strings"

	"etlog/shared/lineage"
	"etlog/shared/storage/table"
)

// Sweep drains the inbox and visits every stored segment, whether or not anything points to it.
// It costs a read of the whole table `targets`. The caller must hold the lease.
func Sweep(ctx context.Context, db table.DB, visit Visit) error {
	return sweep(ctx, db, func(s stored) error {
		visit(s.Pointer, s.txs)
		return nil
	})
}

func sweep(ctx context.Context, db table.DB, visit func(stored) error) error {
	if err := drainNow(ctx, db); err != nil {
		return err
	}
	return db.Sweep(ctx, table.Targets, segments, opening(ctx, db, lineage.Forever, visit))
}

// browse is a sweep of the segments that start before a time, which goes on from a cursor. It calls flush before it
// returns another cursor: the zero one at the end, or the next with ErrOutOfTime.
func browse(ctx context.Context, db table.DB, before lineage.Time, cursor table.Key, inTime func() error,
	visit func(stored) error, flush func() error,
) (table.Key, error) {
	open := opening(ctx, db, before, visit)
	for from := cursor; ; {
		items, next, err := db.Browse(ctx, table.Targets, segments, from)
		for i := 0; i < len(items) && err == nil; i++ {
			err = open(items[i])
		}
		if err != nil {
			return cursor, err
		}
		from = next
		finished := next == table.Key{}
		if !finished && inTime() == nil {
			continue
		}
		if err := flush(); err != nil {
			return cursor, err
		}
		if finished {
			return next, nil
		}
		return next, ErrOutOfTime
	}
}

// opening takes the items of segments, and visits those segments that start before a time.
func opening(ctx context.Context, db table.DB, before lineage.Time, visit func(stored) error) func(table.Item) error {
	reader := NewReader(db)
	return func(item table.Item) error {
		if !item.IsHead() { // it may be left from an amendment that was cut off
			return table.TrimBlobs(ctx, db, []table.Blob{{Table: item.Table, Partition: item.Partition}})
		}
		p, err := pointerNamed(strings.TrimPrefix(item.Partition, segments))
		if err != nil || p.Since >= before {
			return err
		}
		s, err := reader.unpack(ctx, p, item)
		switch {
		case p.IsRunRevision() && errors.Is(err, table.ErrMissing): // it was superseded, and is being deleted
			return nil
		case err != nil:
			return damage(ctx, p.Name(), err)
		}
		return visit(s)
	}
}
