package journal

import (
	"context"
	"slices"
	"strings"

	"etlog/shared/lineage"
	"etlog/shared/storage/table"
)

// Written visits the segments that wrote some datasets, each transaction under the first of its targets by name only.
// It goes as Stored does, but leaves out every RunRevision, and sees every finished write.
func Written(ctx context.Context, db table.DB, datasets []string, from string,
	visit func(dataset int, cursor string, txs []lineage.Transaction) bool,
) error {
	search := Search{Side: lineage.Target, Datasets: datasets, Window: lineage.Always, Skip: Pointer.IsRunRevision}
	return NewReader(table.Consistent(db)).Stored(ctx, search, from, func(s StoredSegment) bool {
		return visit(s.Dataset, s.Cursor, slices.DeleteFunc(s.Transactions, func(t lineage.Transaction) bool {
			return slices.MinFunc(t.On(lineage.Target), byDataset).Dataset != datasets[s.Dataset]
		}))
	})
}

func byDataset(a, b *lineage.Place) int { return strings.Compare(a.Dataset, b.Dataset) }

// Linked reports for each of some datasets whether any flow touches it.
func Linked(ctx context.Context, r table.Reader, datasets []string) (map[string]bool, error) {
	var ranges []table.Range
	names, linked := map[string]string{}, map[string]bool{}
	for _, dataset := range datasets {
		for _, side := range bothSides {
			first := keyspaceOf(side, dataset).all(flows)
			first.Limit, names[first.Partition] = 1, dataset
			ranges = append(ranges, first)
		}
	}
	err := table.Each(ctx, r, ranges, func(item table.Item) (bool, error) {
		if len(item.Data) > 0 {
			linked[names[item.Partition]] = true
		}
		return len(item.Data) == 0, nil
	})
	return linked, err
}
