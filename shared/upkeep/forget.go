package upkeep

import (
	"context"
	"errors"
	"fmt"

	"etlog/shared/storage/journal"
	"etlog/shared/storage/table"
	"etlog/shared/upkeep/erasure"
)

// ErrUnfinished marks the failure of an erasure that has begun.
var ErrUnfinished = errors.New("the erasure is not complete")

// Forget carries out an erasure now, and keeps its record. It waits for the lease.
func Forget(ctx context.Context, db table.DB, request erasure.Request) (erasure.Receipt, erasure.Record, error) {
	record := erasure.NewRecord(request)
	var plan *erasure.Plan
	err := WithLease(ctx, db, func(ctx context.Context) (err error) {
		plan, err = erasure.PrepareToErase(ctx, db, request)
		if err != nil {
			return err
		}
		return plan.Erase(ctx)
	})
	if plan == nil {
		return erasure.Receipt{}, record, err
	}
	// Scrubbing a large SQLite file holds up all writes, the lease's heartbeats among them.
	if err == nil && plan.Subjects > 0 {
		err = db.Scrub(ctx)
	}
	if err == nil {
		record = plan.Complete(record)
		err = erasure.Keep(ctx, db, record)
	}
	if err != nil {
		return plan.Receipt, record, fmt.Errorf("%w: %w", ErrUnfinished, err)
	}
	return plan.Receipt, record, nil
}

// eraseQueued carries out the erasures that were requested through the API, as far as time allows, and returns how many.
func eraseQueued(ctx context.Context, db table.DB) (count int, unfinished bool, err error) {
	tasks, err := erasure.Tasks(ctx, db)
	if err != nil || len(tasks) == 0 {
		return 0, false, err
	}
	var (
		erased   []erasure.Task
		failures []error
	)
	inTime := journal.Timer(ctx)
	err = WithLease(ctx, db, func(ctx context.Context) error {
		tasks, err := erasure.Tasks(ctx, db) // whoever had the lease may have done them
		for i := 0; i < len(tasks) && err == nil; i++ {
			// One that fails stays queued, and holds up no other.
			failure := tasks[i].Erase(ctx, db)
			if failure != nil {
				failures = append(failures, failure)
			} else {
				erased = append(erased, tasks[i])
			}
			err = inTime()
		}
		return err
	})
	err = errors.Join(append(failures, err, finish(context.WithoutCancel(ctx), db, erased))...)
	if errors.Is(err, journal.ErrOutOfTime) {
		return len(erased), true, nil
	}
	return len(erased), false, err
}

func finish(ctx context.Context, db table.DB, erased []erasure.Task) error {
	if len(erased) == 0 {
		return nil
	}
	err := db.Scrub(ctx)
	for i := 0; i < len(erased) && err == nil; i++ {
		err = erased[i].Finish(ctx, db)
	}
	return err
}
