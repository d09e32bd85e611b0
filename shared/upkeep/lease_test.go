package upkeep_test

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"etlog/shared/storage/journal"
	"etlog/shared/storage/table"
	"etlog/shared/storage/table/tabletest"
	"etlog/shared/testing/must"
	"etlog/shared/upkeep"
)

type swap func() ([]table.Key, error)

// faultyLease passes each swap but the first, which acquires the lease, through a fault.
type faultyLease struct {
	table.DB
	swaps atomic.Int32
	fault func(heartbeat int32, send swap) ([]table.Key, error)
}

func (db *faultyLease) Swap(ctx context.Context, items []table.Item) ([]table.Key, error) {
	send := func() ([]table.Key, error) { return db.DB.Swap(context.WithoutCancel(ctx), items) }
	heartbeat := db.swaps.Add(1) - 1
	if heartbeat == 0 {
		return send()
	}
	return db.fault(heartbeat, send)
}

func alwaysFail(int32, swap) ([]table.Key, error) { return nil, table.ErrBusy }

func stallFirst(d time.Duration) func(int32, swap) ([]table.Key, error) {
	return func(heartbeat int32, send swap) ([]table.Key, error) {
		if heartbeat == 1 {
			time.Sleep(d)
		}
		return send()
	}
}

func nothing(context.Context) error { return nil }

func TestTheLeaseNeverHasTwoHolders(t *testing.T) {
	for name, c := range map[string]struct {
		fault func(int32, swap) ([]table.Key, error)
		want  error
	}{
		"a heartbeat stalls briefly":      {stallFirst(15 * time.Second), nil},
		"a heartbeat stalls for too long": {stallFirst(70 * time.Second), upkeep.ErrLeaseLost},
		"all heartbeats fail":             {alwaysFail, upkeep.ErrLeaseLost},
		"most heartbeats fail": {func(heartbeat int32, send swap) ([]table.Key, error) {
			if heartbeat < 30 && heartbeat%10 != 0 {
				return nil, table.ErrBusy
			}
			return send()
		}, nil},
		"heartbeats are applied, then sent again": {func(_ int32, send swap) ([]table.Key, error) {
			must.Value(send())
			return send()
		}, nil},
		"heartbeats are applied, but reported as failed": {func(heartbeat int32, send swap) ([]table.Key, error) {
			lost, err := send()
			if heartbeat < 20 && heartbeat%5 == 0 {
				return nil, table.ErrBusy
			}
			return lost, err
		}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				db := tabletest.SQLite(t)
				var working atomic.Int32
				work := func(ctx context.Context) error {
					defer working.Add(-1)
					if working.Add(1) > 1 {
						t.Error("two hold the lease")
					}
					select {
					case <-ctx.Done():
					case <-time.After(90 * time.Second):
					}
					return nil // so the lease itself must tell of a loss
				}
				var rivals sync.WaitGroup
				for range 2 {
					rivals.Go(func() {
						time.Sleep(time.Second)
						if err := upkeep.WithLease(t.Context(), db, work); err != nil {
							t.Errorf("a rival ended with %v", err)
						}
					})
				}
				if err := upkeep.WithLease(t.Context(), &faultyLease{DB: db, fault: c.fault}, work); !errors.Is(err, c.want) {
					t.Errorf("the first holder ended with %v, want %v", err, c.want)
				}
				rivals.Wait()
			})
		})
	}
}

// abandonLease leaves the lease held, as a killed process does.
func abandonLease(t *testing.T, db table.DB) {
	t.Helper()
	if err := upkeep.WithLease(t.Context(), &faultyLease{DB: db, fault: alwaysFail}, nothing); !errors.Is(err, table.ErrBusy) {
		t.Fatal(err)
	}
}

func TestCallersThatCannotWaitATermStillOutliveAKilledHolder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := tabletest.SQLite(t)
		abandonLease(t, db)
		for minute := range 10 {
			ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
			err := upkeep.WithLease(ctx, db, nothing)
			cancel()
			if err == nil && minute > 0 {
				return
			}
			if !errors.Is(err, journal.ErrOutOfTime) {
				t.Fatalf("in minute %d: %v", minute, err)
			}
			time.Sleep(time.Minute)
		}
		t.Error("nobody took over")
	})
}

func TestWorkThatCanWaitIsSkippedWhileTheLeaseIsHeld(t *testing.T) {
	db := tabletest.SQLite(t)
	runs := 0
	count := func(context.Context) error {
		runs++
		return nil
	}
	must.Succeed(t, upkeep.IfLeaseFree(t.Context(), db, count))
	abandonLease(t, db)
	must.Succeed(t, upkeep.IfLeaseFree(t.Context(), db, count))
	if runs != 1 {
		t.Errorf("the work ran %d times, want 1", runs)
	}
}
