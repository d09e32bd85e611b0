// Package upkeep is the work that a log does on its own: deferred events, queued erasures, expiry and compaction.
package upkeep

import (
	"context"
	"errors"
	"time"

	"etlog/shared/ingest"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/journal"
	"etlog/shared/storage/table"
)

// Report says what a Run did.
type Report struct {
	journal.Compaction
	// Drained counts the transactions that went from the inbox into segments.
	Drained int `json:"drained"`
	// Expired counts the segments that lost their record detail.
	Expired int `json:"expired"`
	// Erased counts the queued erasures that were carried out.
	Erased int `json:"erased"`
	// Damaged names the segments that could not be read, and were passed over.
	Damaged []string `json:"damaged_segments,omitempty"`
}

// Run does what is due, and stops in good time before the context's deadline. It may be killed, or run twice at once.
// Each task may take half of the time that is left, so neither its backlog nor its failure holds up the next.
func Run(ctx context.Context, db table.DB, grace time.Duration) (Report, error) {
	var (
		r          Report
		damage     journal.DamageList
		failures   []error
		err        error
		unfinished bool
	)
	failures = append(failures, ingest.StoreDeferred(ctx, db))
	due := readBacklog(ctx, db)
	ctx = damage.Skip(ctx)
	inHalfTheTime := func(task func(context.Context) (left bool, err error)) {
		ctx, cancel := halfOfTimeLeft(ctx)
		defer cancel()
		left, err := task(ctx)
		unfinished = unfinished || left
		failures = append(failures, err)
	}
	if due.respelling {
		failures = append(failures, catalog.Respell(ctx, db))
	}
	if due.queued {
		inHalfTheTime(func(ctx context.Context) (left bool, err error) {
			r.Erased, left, err = eraseQueued(ctx, db)
			return left, err
		})
	}
	if due.expiry {
		inHalfTheTime(func(ctx context.Context) (left bool, err error) {
			r.Expired, left, err = Expire(ctx, db, time.Now())
			return left, err
		})
	}
	if due.queued || r.Expired > 0 {
		inHalfTheTime(func(ctx context.Context) (bool, error) {
			done, err := consolidate(ctx, db, grace)
			r.Drained = done.Drained
			return done.Unfinished, err
		})
		r.Compaction, err = compact(ctx, db, grace)
	}
	r.Unfinished = r.Unfinished || unfinished
	r.Damaged = damage.Names()
	return r, errors.Join(append(failures, err)...)
}

func consolidate(ctx context.Context, db table.DB, grace time.Duration) (done journal.Consolidation, err error) {
	due, err := journal.ConsolidationDue(ctx, db)
	if err != nil || !due {
		return done, err
	}
	err = IfLeaseFree(ctx, db, func(ctx context.Context) (err error) {
		done, err = journal.Consolidate(ctx, db, grace)
		return err
	})
	return done, err
}

// compact takes the lease where journal.Compact needs it. If another holds that, all is left to a later run.
func compact(ctx context.Context, db table.DB, grace time.Duration) (done journal.Compaction, err error) {
	if db.Atomic() {
		return journal.Compact(ctx, db, grace)
	}
	done.Unfinished = true
	err = IfLeaseFree(ctx, db, func(ctx context.Context) (err error) {
		done, err = journal.Compact(ctx, db, grace)
		return err
	})
	return done, err
}

func halfOfTimeLeft(ctx context.Context) (context.Context, context.CancelFunc) {
	deadline, ok := ctx.Deadline()
	if !ok {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, time.Until(deadline)/2)
}
