// Package upkeep is the work that a log does on its own: compaction, and expiry if it has a retention period.
package upkeep

import (
	"context"
	"time"

	"etlog/shared/storage/journal"
	"etlog/shared/storage/table"
)

// Report says what a Run did.
type Report struct {
	journal.Compaction
	// Expired counts the segments that lost their record detail.
	Expired int `json:"expired"`
}

// Run does what is due, and stops in good time before the context's deadline. It may be killed, or run twice at once.
func Run(ctx context.Context, db table.DB, grace time.Duration) (r Report, err error) {
	r.Compaction, err = journal.Compact(ctx, db, grace)
	if err != nil || r.Unfinished {
		return r, err
	}
	r.Expired, r.Unfinished, err = Expire(ctx, db, time.Now())
	return r, err
}
