package ingest

import (
	"context"

	"etlog/shared/storage/table"
)

// spillEvery is the length of text after which a batch that may spill weighs its load.
const spillEvery = 1 << 20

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
