package upkeep_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"

	"etlog/shared/lineage"
	"etlog/shared/storage/pack"
	"etlog/shared/storage/table"
	"etlog/shared/storage/table/tabletest"
	"etlog/shared/testing/must"
	"etlog/shared/upkeep"
	"etlog/shared/upkeep/archive"
	"etlog/shared/upkeep/archive/archivetest"
	"etlog/shared/upkeep/erasure"
)

// stalling lets a rival run before the first write of something that derives from segments, until that
// is done or has twice asked for the lease.
type stalling struct {
	table.DB
	rival   func(table.DB)
	once    sync.Once
	running sync.WaitGroup
}

func (db *stalling) Put(ctx context.Context, items []table.Item) error {
	db.stall(items)
	return db.DB.Put(ctx, items)
}

func (db *stalling) Swap(ctx context.Context, items []table.Item) ([]table.Key, error) {
	db.stall(items)
	return db.DB.Swap(ctx, items)
}

func (db *stalling) stall(items []table.Item) {
	if len(items) == 0 || isLease(items[0].Key) {
		return
	}
	db.once.Do(func() {
		waiting, stop := context.WithCancel(context.Background())
		db.running.Go(func() {
			defer stop()
			db.rival(&asking{DB: db.DB, again: stop})
		})
		<-waiting.Done()
	})
}

func isLease(key table.Key) bool { return key.Partition == pack.Lease.Partition }

type asking struct {
	table.DB
	asked bool
	again func()
}

func (db *asking) Get(ctx context.Context, keys []table.Key, consistent bool) ([]table.Item, error) {
	if slices.ContainsFunc(keys, isLease) {
		if db.asked {
			db.again()
		}
		db.asked = true
	}
	return db.DB.Get(ctx, keys, consistent)
}

func TestExpiryDoesNotBringBackWhatIsForgottenMeanwhile(t *testing.T) {
	db := tabletest.SQLite(t)
	logNight(t, db, 0, 10)
	must.Succeed(t, upkeep.SetRetention(t.Context(), db, day))
	region, err := lineage.ParseRegion([]byte(`{"dataset":"s3://in/0.csv"}`))
	must.Succeed(t, err)
	plan, err := erasure.Prepare(t.Context(), db, erasure.Request{Regions: []*lineage.Region{region}})
	must.Succeed(t, err)
	slow := &stalling{DB: db, rival: func(db table.DB) {
		if err := upkeep.WithLease(t.Context(), db, plan.Erase); err != nil {
			t.Error(err)
		}
	}}
	expire(t, slow, 9)
	slow.running.Wait()
	if keys := archivetest.Holding(t, db, "s3://in/0.csv"); keys != nil {
		t.Errorf("the dataset is still in %v", keys)
	}
}

func TestReindexDoesNotBringBackWhatExpiresMeanwhile(t *testing.T) {
	db := tabletest.SQLite(t)
	logNight(t, db, 0, 10)
	must.Succeed(t, upkeep.SetRetention(t.Context(), db, day))
	slow := &stalling{DB: db, rival: func(db table.DB) {
		if _, _, err := upkeep.Expire(t.Context(), db, start.Add(9*day)); err != nil {
			t.Error(err)
		}
	}}
	_, err := archive.Reindex(t.Context(), slow)
	must.Succeed(t, err)
	slow.running.Wait()
	expectNoIndex(t, db)
}

// killedSplit lets a rival run before a split stores its children, as stalling does, and fails once they are stored.
type killedSplit struct {
	table.DB
	stalled *stalling
}

var errKilled = errors.New("killed")

func isBlock(item table.Item) bool {
	return strings.HasPrefix(item.Partition, pack.IndexBlock.Partition)
}

func (db killedSplit) Put(ctx context.Context, items []table.Item) error {
	if !slices.ContainsFunc(items, isBlock) {
		return db.DB.Put(ctx, items)
	}
	return errors.Join(db.stalled.Put(ctx, items), errKilled)
}

func logUntilASplitIsDue(t *testing.T, db table.DB) {
	t.Helper()
	for night := range 60 {
		logNight(t, db, night, 200)
	}
}

func TestAKilledSplitDoesNotBringBackWhatIsForgottenMeanwhile(t *testing.T) {
	db := tabletest.Dynamo(t)
	logUntilASplitIsDue(t, db)
	dataset := erasure.Request{Regions: []*lineage.Region{selection(t, "").Region}}
	slow := &stalling{DB: db, rival: func(db table.DB) {
		if _, _, err := upkeep.Forget(t.Context(), db, dataset); err != nil {
			t.Error(err)
		}
	}}
	if _, err := upkeep.Run(t.Context(), killedSplit{db, slow}, 0); !errors.Is(err, errKilled) {
		t.Fatalf("compaction ended with %v", err)
	}
	slow.running.Wait()
	expectNoIndex(t, db)
}

func TestCompactionThatFindsTheLeaseHeldIsUnfinished(t *testing.T) {
	db := tabletest.Dynamo(t)
	logUntilASplitIsDue(t, db)
	must.Succeed(t, upkeep.WithLease(t.Context(), db, func(context.Context) error {
		done, err := upkeep.Run(t.Context(), db, 0)
		if done.Split > 0 || !done.Unfinished {
			t.Errorf("%d nodes were split, unfinished: %t", done.Split, done.Unfinished)
		}
		return err
	}))
	if done := must.Value(upkeep.Run(t.Context(), db, 0)); done.Split == 0 || done.Unfinished {
		t.Errorf("%d nodes were split afterwards, unfinished: %t", done.Split, done.Unfinished)
	}
}

func TestExpiryThatCannotWaitForTheLeaseIsUnfinished(t *testing.T) {
	db := tabletest.SQLite(t)
	logNight(t, db, 0, 10)
	must.Succeed(t, upkeep.SetRetention(t.Context(), db, day))
	must.Succeed(t, upkeep.WithLease(t.Context(), db, func(context.Context) error {
		segments, unfinished, err := upkeep.Expire(hurried{t.Context()}, db, start.Add(9*day))
		if segments > 0 || !unfinished {
			t.Errorf("%d segments expired, unfinished: %t", segments, unfinished)
		}
		return err
	}))
	if segments := expire(t, db, 9); segments != 1 {
		t.Errorf("%d segments expired afterwards, want 1", segments)
	}
}
