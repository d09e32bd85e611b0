package journal

import (
	"context"
	"slices"
	"strings"

	"etlog/shared/lineage"
	"etlog/shared/storage/table"
)

// Written visits the segments that wrote some datasets, each under the first of its targets by name only.
// They come in the order of the datasets and then of their cursors, and for the first dataset from the given
// cursor on, until visit returns false. Editions are left out. It sees every finished write.
func Written(ctx context.Context, db table.DB, datasets []string, from string,
	visit func(dataset int, cursor string, txs []lineage.Transaction) bool,
) error {
	ranges := make([]table.Range, len(datasets))
	for i, dataset := range datasets {
		ranges[i], from = keyspaceOf(lineage.Target, dataset).between(references, from, ""), ""
		ranges[i].Limit, ranges[i].Consistent = 8, true
	}
	pages, err := db.Query(ctx, ranges...)
	reader, more := NewReader(table.Consistent(db)), true
	for i := 0; i < len(pages) && more && err == nil; {
		pointers := make([]Pointer, len(pages[i].Items))
		for n, item := range pages[i].Items {
			if pointers[n], err = pointerOf(item); err != nil {
				return err
			}
		}
		err = reader.Read(ctx, pointers, func(p Pointer, txs []lineage.Transaction) {
			txs = slices.DeleteFunc(txs, func(t lineage.Transaction) bool {
				return slices.MinFunc(t.On(lineage.Target), byDataset).Dataset != datasets[i]
			})
			more = more && visit(i, p.String(), txs)
		})
		if pages[i].Rest == nil {
			i++
		} else if more && err == nil {
			var next []table.Page
			if next, err = db.Query(ctx, *pages[i].Rest); err == nil {
				pages[i] = next[0]
			}
		}
	}
	return err
}

func byDataset(a, b *lineage.Place) int { return strings.Compare(a.Dataset, b.Dataset) }

// Linked reports for each of some datasets whether any flow touches it.
func Linked(ctx context.Context, r table.Reader, datasets []string) (map[string]bool, error) {
	var ranges []table.Range
	names, linked := map[string]string{}, map[string]bool{}
	for _, dataset := range datasets {
		for _, side := range [...]lineage.Side{lineage.Source, lineage.Target} {
			first := keyspaceOf(side, dataset).between(flows, "", "")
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
