package upkeep

import (
	"context"
	"errors"
	"sync"
	"time"

	"etlog/shared/storage/journal"
	"etlog/shared/storage/pack"
	"etlog/shared/storage/table"
)

// Whoever has the turn swaps this item at every beat. The others watch its version, so no clocks need agree.
var turnKey = table.Key{Table: table.Catalog, Partition: pack.Lease.Partition, Sort: "0"}

const (
	beat     = 250 * time.Millisecond
	patience = 5 * time.Second
)

var errTurnLost = errors.New("another erasure, expiry or reindex took over, as this one had gone silent")

// WithLease runs work once no other caller does, or the last one has gone silent. Erasing, expiring and reindexing
// need that: each stores what it has read earlier, which would bring back what another removes meanwhile.
// Work is canceled if it loses the turn. Near the context's deadline, waiting ends in journal.ErrOutOfTime.
func WithLease(ctx context.Context, db table.DB, work func(context.Context) error) error {
	turn, err := awaitTurn(ctx, db)
	if err != nil {
		return err
	}
	held, lose := context.WithCancelCause(ctx)
	defer lose(nil)
	var beating sync.WaitGroup
	finished := make(chan struct{})
	beating.Go(func() {
		if !keepTurn(ctx, db, turn, finished) {
			lose(errTurnLost)
		}
	})
	err = work(held)
	close(finished)
	beating.Wait()
	switch {
	case !errors.Is(context.Cause(held), errTurnLost):
		return errors.Join(err, db.Delete(context.WithoutCancel(ctx), []table.Key{turnKey}))
	case err != nil:
		return errTurnLost
	}
	return nil
}

// keepTurn beats until the work is finished, and reports whether it still has the turn.
func keepTurn(ctx context.Context, db table.DB, turn table.Item, finished <-chan struct{}) bool {
	for {
		select {
		case <-finished:
			return true
		case <-time.After(beat):
		}
		lost, err := db.Swap(ctx, []table.Item{turn})
		switch {
		case err != nil: // the next beat tells
		case len(lost) > 0:
			return false
		default:
			turn.Version++
		}
	}
}

func awaitTurn(ctx context.Context, db table.DB) (table.Item, error) {
	turn, inTime := table.Item{Key: turnKey}, journal.Timer(ctx)
	for heard := time.Now(); ; time.Sleep(beat) {
		found, err := table.Find(ctx, db, []table.Key{turnKey}, true)
		if err != nil {
			return turn, err
		}
		if version := found[turnKey].Version; version != turn.Version {
			turn.Version, heard = version, time.Now()
		}
		if turn.Version == 0 || time.Since(heard) >= patience {
			lost, err := db.Swap(ctx, []table.Item{turn})
			if err != nil || len(lost) == 0 {
				turn.Version++
				return turn, err
			}
		}
		if err := inTime(); err != nil {
			return turn, err
		}
	}
}
