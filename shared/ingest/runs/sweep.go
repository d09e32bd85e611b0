package runs

import (
	"context"
	"errors"
	"slices"

	"etlog/shared/formats/openlineage"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/journal"
	"etlog/shared/storage/pack"
	"etlog/shared/storage/table"
)

// eachRecord visits every run's record, and every blob that holds or once held one.
func eachRecord(ctx context.Context, db table.DB, visit func(head table.Item, rec *record) error) error {
	return db.Sweep(ctx, table.Catalog, pack.RunRecord.Partition, func(item table.Item) error {
		if !item.IsHead() {
			return nil
		}
		pointer := item
		if item.Version == 0 {
			pointer.Data = append(pack.RunRecord.Begin(0), canonical(record{Blob: item.Partition})...)
		}
		rec, err := readRecord(ctx, db, pointer)
		if errors.Is(err, table.ErrMissing) && item.Version == 0 { // a writer is deleting it
			return nil
		}
		if err != nil || rec.Run == nil {
			return err
		}
		return visit(item, rec)
	})
}

// Republish stores again all that derives from the records of runs, and returns their number.
func Republish(ctx context.Context, db table.DB) (count int, err error) {
	var (
		events []openlineage.Event
		weight int
	)
	err = eachRecord(ctx, db, func(head table.Item, rec *record) error {
		event, ok := rec.Run.Event()
		if head.Version == 0 || !ok {
			return nil
		}
		count++
		events = append(events, event)
		weight += Weight(rec.Run)
		if weight < journal.MaxWeight {
			return nil
		}
		full := events
		events, weight = nil, 0
		return Store(ctx, db, full, alreadyRejected)
	})
	if err != nil {
		return count, err
	}
	return count, Store(ctx, db, events, alreadyRejected)
}

// Reported returns what is known of those of some runs that OpenLineage reported, and nil for the others.
func Reported(ctx context.Context, db table.DB, runs []catalog.Run) ([]*openlineage.Run, error) {
	ids := make([]openlineage.ID, len(runs))
	for i, run := range runs {
		ids[i] = openlineage.ID{Name: run.Name, Job: run.Job}
	}
	reported := slices.DeleteFunc(slices.Clone(ids), func(id openlineage.ID) bool { return id.Job == catalog.Job{} })
	c := cache{}
	if err := c.load(ctx, db, reported); err != nil {
		return nil, err
	}
	reports := make([]*openlineage.Run, len(runs))
	for i, id := range ids {
		if c[id] != nil {
			reports[i] = c[id].Run
		}
	}
	return reports, nil
}

// Records visits every stored run, from behind a cursor until visit returns false. It sees all that were stored before it began.
func Records(ctx context.Context, db table.DB, after string, visit func(r *openlineage.Run, cursor string) bool) error {
	const atOnce = 100
	for {
		var (
			listed  []catalog.Run
			cursors []string
		)
		err := catalog.ReportedRuns(ctx, db, after, func(run catalog.Run, cursor string) bool {
			listed = append(listed, run)
			cursors = append(cursors, cursor)
			return len(listed) < atOnce
		})
		if err != nil || listed == nil {
			return err
		}
		reported, err := Reported(ctx, db, listed)
		if err != nil {
			return err
		}
		for i, r := range reported {
			if r != nil && !visit(r, cursors[i]) {
				return nil
			}
		}
		after = cursors[len(cursors)-1]
	}
}
