package journal

import (
	"context"
	"errors"
	"strings"

	"etlog/shared/lineage"
	"etlog/shared/storage/segment"
	"etlog/shared/storage/table"
)

// sweep visits every stored segment, whether or not anything points to it.
func sweep(ctx context.Context, db table.DB, visit func(stored) error) error {
	return db.Sweep(ctx, table.Targets, segments, opening(ctx, db, lineage.Forever, visit))
}

// opening takes the items of segments, and visits those segments that start before a time.
func opening(ctx context.Context, db table.DB, before lineage.Time, visit func(stored) error) func(table.Item) error {
	var decoder segment.Decoder
	return func(item table.Item) error {
		if !item.IsHead() { // it may be left from an amendment that was cut off
			return table.TrimBlobs(ctx, db, []table.Blob{{Table: item.Table, Partition: item.Partition}})
		}
		id, edition, err := segment.ParseID(strings.TrimPrefix(item.Partition, segments))
		if err != nil || id.Since >= before {
			return err
		}
		blob, err := table.ReadBlob(ctx, db, item)
		if edition != "" && errors.Is(err, table.ErrMissing) { // it was superseded, and is being deleted
			return nil
		}
		if err != nil {
			return err
		}
		txs, err := decoder.Decode(id, blob.Data)
		if err != nil {
			return err
		}
		pointer := pointerTo(id)
		pointer.revision = edition
		return visit(stored{pointer, blob.Version, txs})
	}
}
