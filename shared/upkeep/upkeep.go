// Package upkeep is the work that a log does on its own: compaction, and expiry if it has a retention period.
package upkeep

import (
	"context"
	"errors"
	"time"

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
}

// Run does what is due, and stops in good time before the context's deadline. It may be killed, or run twice at once.
// Neither a backlog nor a failure of one task keeps the other from its share of the time.
func Run(ctx context.Context, db table.DB, grace time.Duration) (Report, error) {
	spellingErr := catalog.Respell(ctx, db)
	firstHalf, cancel := halfOfTimeLeft(ctx)
	defer cancel()
	expired, unfinished, expiryErr := Expire(firstHalf, db, time.Now())
	consolidation, consolidationErr := consolidate(ctx, db, grace)
	compaction, err := journal.Compact(ctx, db, grace)
	compaction.Unfinished = compaction.Unfinished || consolidation.Unfinished || unfinished
	report := Report{Compaction: compaction, Drained: consolidation.Drained, Expired: expired}
	return report, errors.Join(spellingErr, expiryErr, consolidationErr, err)
}

func consolidate(ctx context.Context, db table.DB, grace time.Duration) (done journal.Consolidation, err error) {
	ctx, cancel := halfOfTimeLeft(ctx)
	defer cancel()
	if due, err := journal.ConsolidationDue(ctx, db); err != nil || !due {
		return done, err
	}
	err = IfLeaseFree(ctx, db, func(ctx context.Context) (err error) {
		done, err = journal.Consolidate(ctx, db, grace)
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
