package upkeep_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"etlog/shared/storage/table"
	"etlog/shared/storage/table/tabletest"
	"etlog/shared/testing/must"
	"etlog/shared/upkeep"
)

// undeleting leaves the turn taken, as a killed process does.
type undeleting struct{ table.DB }

var errKilled = errors.New("killed")

func (undeleting) Delete(context.Context, []table.Key) error { return errKilled }

func TestLongWorkTakesTurnsAndOutlivesAKilledHolder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := tabletest.SQLite(t)
		if err := upkeep.WithLease(t.Context(), undeleting{db}, func(context.Context) error { return nil }); !errors.Is(err, errKilled) {
			t.Fatal(err)
		}
		var (
			callers       sync.WaitGroup
			working, done atomic.Int32
		)
		for range 3 {
			callers.Go(func() {
				err := upkeep.WithLease(t.Context(), db, func(context.Context) error {
					defer working.Add(-1)
					if working.Add(1) > 1 {
						return errors.New("two had the turn")
					}
					time.Sleep(20 * time.Second)
					done.Add(1)
					return nil
				})
				if err != nil {
					t.Error(err)
				}
			})
		}
		if callers.Wait(); done.Load() != 3 {
			t.Errorf("%d had a turn, want 3", done.Load())
		}
	})
}

// mute fails to beat, as a process that was suspended does.
type mute struct {
	table.DB
	muted atomic.Bool
}

func (db *mute) Swap(ctx context.Context, items []table.Item) ([]table.Key, error) {
	if db.muted.Load() {
		return nil, table.ErrBusy
	}
	return db.DB.Swap(ctx, items)
}

func TestWorkEndsWhenItHasLostTheTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := &mute{DB: tabletest.SQLite(t)}
		err := upkeep.WithLease(t.Context(), db, func(ctx context.Context) error {
			db.muted.Store(true)
			must.Succeed(t, upkeep.WithLease(t.Context(), db.DB, func(context.Context) error { return nil }))
			db.muted.Store(false)
			time.Sleep(time.Second)
			return ctx.Err()
		})
		if err == nil || !strings.Contains(err.Error(), "took over") {
			t.Errorf("the work ended with %v", err)
		}
	})
}
