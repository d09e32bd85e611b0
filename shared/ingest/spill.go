package ingest

import (
	"context"

	"etlog/shared/lineage"
	"etlog/shared/storage/table"
)

// spillEvery is the length of text after which a batch that may spill weighs its load.
const spillEvery = 1 << 20

// spillIfDue counts an entry, and lets the batch spill once enough have come.
func (b *Batch) spillIfDue(e *lineage.Entry) {
	const leastRow = 32 // of a row of `each`, which has little text of its own
	b.unweighed += max(leastRow, len(e.Text)/e.Rows)
	if b.spill != nil && b.spillErr == nil && b.unweighed >= spillEvery {
		b.unweighed, b.spillErr = 0, b.spill()
	}
}

// SpillTo lets the batch store its load early whenever that passes MaxWeight, so that no body takes
// more memory than that. If such a write fails, Add stops reading and Store returns the error.
func (b *Batch) SpillTo(ctx context.Context, db table.DB) {
	b.spill = func() error {
		if b.load.Weight() < MaxWeight {
			return nil
		}
		load := b.Take()
		return load.Store(ctx, db)
	}
}
