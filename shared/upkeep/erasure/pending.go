package erasure

import (
	"cmp"
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"etlog/shared/lineage"
	"etlog/shared/lineage/subject"
	"etlog/shared/storage/pack"
	"etlog/shared/storage/table"
)

// A pendingSubject is stored until its erasure is complete, since that destroys the hops that led to it.
type pendingSubject struct {
	Store jsontext.Value `json:"store"`
	// Period is left out for subject.Always.
	Period   *subject.Period `json:"period,omitempty"`
	NameKeys []string        `json:"name_keys,omitempty"`
}

// forgottenKey is that of an empty item, by which asking again for a forgotten dataset is no error.
func forgottenKey(dataset string) table.Key {
	return table.Key{Table: table.Catalog, Partition: pack.ErasedDataset.Partition, Sort: table.Digest(dataset)}
}

// storePending returns the keys of the items that must go once the erasure is complete.
func storePending(ctx context.Context, db table.DB, subjects []*subject.Subject) (keys []table.Key, err error) {
	var items []table.Item
	for _, s := range subjects {
		if !s.HasRecords() {
			for _, name := range append(s.Names, s.Dataset) {
				items = append(items, table.Item{Key: forgottenKey(name)})
			}
		}
		pending := pendingSubject{Store: s.AppendJSON(nil), NameKeys: s.NameKeys}
		if s.Period != subject.Always {
			pending.Period = &s.Period
		}
		data, err := pack.PendingErasure.Marshal(pending)
		if err != nil {
			return nil, err
		}
		key := table.Key{Table: table.Catalog, Partition: pack.PendingErasure.Partition, Sort: table.Digest(s.Identity())}
		keys = append(keys, key)
		items = append(items, table.Item{Key: key, Data: data})
	}
	return keys, db.Put(ctx, items)
}

var allPending = []table.Range{{Table: table.Catalog, Partition: pack.PendingErasure.Partition}}

// addUnfinished adds the subjects of the erasures that were cut off.
func (p *Plan) addUnfinished(ctx context.Context) error {
	return table.Each(ctx, p.db, allPending, func(item table.Item) (bool, error) {
		pending, err := pack.Unmarshal[pendingSubject](pack.PendingErasure, item.Data)
		if err != nil {
			return false, err
		}
		region, err := lineage.ParseRegion(pending.Store)
		if err != nil {
			return false, err
		}
		s, err := p.newSubject(ctx, region.Store, *cmp.Or(pending.Period, &subject.Always))
		if err != nil {
			return false, err
		}
		s.NameKeys = pending.NameKeys
		p.pending = append(p.pending, item.Key)
		if p.subjects.Add(s) {
			p.Resumed++
		}
		return true, nil
	})
}

// wasForgotten reports whether a whole dataset has been a subject.
func wasForgotten(ctx context.Context, db table.DB, dataset string) (bool, error) {
	items, err := db.Get(ctx, []table.Key{forgottenKey(dataset)}, true)
	return len(items) > 0, err
}
