package tombstone

import (
	"context"

	"github.com/go-json-experiment/json"

	"etlog/shared/lineage"
	"etlog/shared/storage/pack"
	"etlog/shared/storage/table"
)

// Pages visits the tombstones as another log can take them, from behind a cursor until visit returns false.
func Pages(ctx context.Context, r table.Reader, after string, visit func(batches []Batch, cursor string) bool) error {
	return eachPage(ctx, r, min(after, ":"), func(sort string, batches []Batch) bool { return visit(batches, sort) })
}

// Restore stores those of another log's tombstones that this one lacks.
func Restore(ctx context.Context, db table.DB, batches []Batch) error {
	if len(batches) == 0 {
		return nil
	}
	known := map[string]bool{}
	err := eachPage(ctx, db, "", func(_ string, stored []Batch) bool {
		for _, b := range stored {
			known[b.digest()] = true
		}
		return true
	})
	if err != nil {
		return err
	}
	var fresh []Batch
	latest := lineage.Never
	for _, b := range batches {
		latest = max(latest, b.Erased)
		if !known[b.digest()] {
			fresh = append(fresh, b)
		}
	}
	return appendBatches(ctx, db, fresh, latest)
}

func (b *Batch) digest() string {
	text, _ := json.Marshal(b) // it holds only numbers and valid text
	return table.Digest(string(text))
}

// Removal is what is noted of one record's removed writes, as another log can take it.
type Removal struct {
	Key     string           `json:"key"`
	Windows []lineage.Window `json:"windows"`
}

// EachRemoval visits them from behind a Key until visit returns false.
func EachRemoval(ctx context.Context, r table.Reader, after string, visit func(Removal) bool) error {
	all := table.Range{Table: table.Catalog, Partition: pack.RemovedWrite.Partition, From: after, Consistent: true}
	return table.Each(ctx, r, []table.Range{all}, func(item table.Item) (bool, error) {
		if item.Sort == after {
			return true, nil
		}
		stored, err := pack.Unmarshal[removal](pack.RemovedWrite, item.Data)
		return err == nil && visit(Removal{item.Sort, stored.Windows}), err
	})
}

// RestoreRemovals adds another log's to this one's.
func RestoreRemovals(ctx context.Context, db table.DB, list []Removal) error {
	changes := table.Changes{}
	for _, r := range list {
		key := table.Key{Table: table.Catalog, Partition: pack.RemovedWrite.Partition, Sort: r.Key}
		changes.Add(key, (&removal{r.Windows}).mergeInto)
	}
	return table.Merge(ctx, db, changes)
}
