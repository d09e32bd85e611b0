package erasure

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"etlog/shared/lineage"
	"etlog/shared/storage/pack"
	"etlog/shared/storage/table"
)

// Subjects are stored until their erasure is complete, since it destroys the hops that led to them.
// Afterwards only the digest of a dataset's name stays, so that asking again is no error.
type order struct {
	Store jsontext.Value `json:"store"`
}

func (s *subject) key() table.Key {
	return table.Key{Table: table.Catalog, Partition: pack.PendingErasure.Partition, Sort: table.Digest(s.identity())}
}

func doneKey(dataset string) table.Key {
	return table.Key{Table: table.Catalog, Partition: pack.ErasedDataset.Partition, Sort: table.Digest(dataset)}
}

// place stores an order for each subject.
func place(ctx context.Context, db table.DB, subjects []*subject) (keys []table.Key, err error) {
	var items []table.Item
	for _, s := range subjects {
		if !s.HasRecords() {
			for _, name := range append(s.names, s.Dataset) {
				items = append(items, table.Item{Key: doneKey(name)})
			}
		}
		data, err := pack.PendingErasure.Marshal(order{Store: s.AppendJSON(nil)})
		if err != nil {
			return nil, err
		}
		keys, items = append(keys, s.key()), append(items, table.Item{Key: s.key(), Data: data})
	}
	return keys, db.Put(ctx, items)
}

// unfinished returns what earlier erasures were asked to forget, if they were cut off.
func unfinished(ctx context.Context, db table.DB) (regions []*lineage.Region, err error) {
	err = table.Each(ctx, db, []table.Range{{Table: table.Catalog, Partition: pack.PendingErasure.Partition}}, func(item table.Item) (bool, error) {
		o, err := pack.Unmarshal[order](pack.PendingErasure, item.Data)
		if err != nil {
			return false, err
		}
		region, err := lineage.ParseRegion(o.Store)
		regions = append(regions, region)
		return true, err
	})
	return regions, err
}

// wasForgotten reports whether a whole dataset has been a subject.
func wasForgotten(ctx context.Context, db table.DB, dataset string) (bool, error) {
	items, err := db.Get(ctx, []table.Key{doneKey(dataset)}, true)
	return len(items) > 0, err
}
