package journal

import (
	"context"
	"strings"

	"etlog/shared/storage/table"
)

// mergeFlows is table.Merge for changes of which some may be to flows.
// Shrinking names the flows that may lose something, and is nil where all only grow.
func mergeFlows(ctx context.Context, db table.DB, changes table.Changes, _ map[table.Key]bool) error {
	return table.Merge(ctx, db, changes)
}

// Delete is table.DB.Delete for keys of which some may be those of flows.
func Delete(ctx context.Context, db table.DB, keys []table.Key) error {
	return db.Delete(ctx, keys)
}

// isFlow reports whether a key is that of a flow, rather than of a summary of flows or of any other item.
func isFlow(key table.Key) bool {
	return strings.HasPrefix(key.Partition, flows) && key.Sort != summaryMark && !strings.HasPrefix(key.Sort, summaryPrefix)
}

// These sort keys come before those of all flows.
const (
	summaryMark   = table.Stop + "\x01"
	summaryPrefix = table.Stop + "\x02"
)
