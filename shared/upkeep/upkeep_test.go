package upkeep_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"etlog/shared/storage/pack"
	"etlog/shared/storage/table"
	"etlog/shared/storage/table/tabletest"
	"etlog/shared/testing/must"
	"etlog/shared/upkeep"
	"etlog/shared/upkeep/archive/archivetest"
)

// withoutCompaction fails every read of compaction's work.
type withoutCompaction struct{ table.DB }

func (db withoutCompaction) Query(ctx context.Context, ranges ...table.Range) ([]table.Page, error) {
	if slices.ContainsFunc(ranges, func(r table.Range) bool { return r.Partition == pack.Mark.Partition }) {
		return nil, table.ErrBusy
	}
	return db.DB.Query(ctx, ranges...)
}

func TestDetailExpiresThoughCompactionNeverFinishes(t *testing.T) {
	db := tabletest.SQLite(t)
	logNight(t, db, 0, 10)
	must.Succeed(t, upkeep.SetRetention(t.Context(), db, day))
	if _, err := upkeep.Run(t.Context(), withoutCompaction{db}, 0); !errors.Is(err, table.ErrBusy) {
		t.Fatalf("compaction ended with %v", err)
	}
	if keys := archivetest.Holding(t, db, "night0-"); keys != nil {
		t.Errorf("expired detail is still in %v", keys)
	}
}
