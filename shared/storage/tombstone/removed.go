package tombstone

import (
	"cmp"
	"context"
	"slices"

	"etlog/shared/lineage"
	"etlog/shared/storage/pack"
	"etlog/shared/storage/table"
)

// A removal holds the times of the writes that erasures took from a record that stays. Without it, an
// earlier write would pass for the last. It goes by the record's digest, so other records' answers do not change.
type removal struct {
	Windows []lineage.Window `json:"windows"` // in order
}

const (
	// anyRecord ends the sort key of the writes that are not noted by record.
	anyRecord = "*"
	// Past these, a dataset's writes are noted under anyRecord, and an item's oldest windows are joined.
	maxRecords = 10_000
	maxWindows = 256
)

func removalKey(dataset, record string) table.Key {
	return table.Key{Table: table.Catalog, Partition: pack.RemovedWrite.Partition, Sort: table.Digest(dataset) + record}
}

// recordsOf returns the digests of a store's records, or anyRecord alone if it does not name a few one by one.
func recordsOf(s lineage.Store) (records []string) {
	const few = 16
	for _, e := range s.AppendExtents(nil) {
		if e.Group == lineage.NoRecord || e.Last-e.N >= few || len(records) >= few {
			return []string{anyRecord}
		}
		for i := range e.Last - e.N + 1 {
			records = append(records, table.Digest(string(lineage.Key{Group: e.Group, N: e.N + i}.Append(nil))))
		}
	}
	return records
}

func (r *removal) add(windows []lineage.Window) {
	r.Windows = slices.Concat(r.Windows, windows)
	slices.SortFunc(r.Windows, func(a, b lineage.Window) int {
		return cmp.Or(cmp.Compare(a.Since, b.Since), cmp.Compare(b.Until, a.Until))
	})
	var joined []lineage.Window
	for i, w := range r.Windows {
		last := len(joined) - 1
		if last >= 0 && (w.Meets(joined[last]) || len(r.Windows)-i >= maxWindows) {
			joined[last] = joined[last].Hull(w)
		} else {
			joined = append(joined, w)
		}
	}
	r.Windows = joined
}

// mergeInto is a table.Change.
func (r *removal) mergeInto(item *table.Item) (changed bool, err error) {
	var stored removal
	if item.Data != nil {
		stored, err = pack.Unmarshal[removal](pack.RemovedWrite, item.Data)
		if err != nil {
			return false, err
		}
	}
	before := stored.Windows
	stored.add(r.Windows)
	item.Data, err = pack.RemovedWrite.Marshal(stored)
	return !slices.Equal(before, stored.Windows), err
}

// Removals gathers the writes that an erasure is about to remove: by dataset, then by record.
type Removals map[string]map[string]*removal

// Add enters a write of a store that is not itself forgotten.
func (all Removals) Add(target lineage.Store, at lineage.Time) {
	if all[target.Dataset] == nil {
		all[target.Dataset] = map[string]*removal{}
	}
	records := all[target.Dataset]
	for _, record := range recordsOf(target) {
		if records[record] == nil && len(records) >= maxRecords {
			record = anyRecord
		}
		r := cmp.Or(records[record], new(removal))
		records[record] = r
		r.Windows = append(r.Windows, lineage.Window{Since: at, Until: at + 1})
		if len(r.Windows) > 4*maxWindows {
			r.add(nil)
		}
	}
}

// Store may be repeated.
func (all Removals) Store(ctx context.Context, db table.DB) error {
	changes := table.Changes{}
	for dataset, records := range all {
		for record, r := range records {
			changes[removalKey(dataset, record)] = r.mergeInto
		}
	}
	return table.Merge(ctx, db, changes)
}

// RemovedWrite reports whether an erasure may have removed a write of a record, under its logged name, from a window.
func RemovedWrite(ctx context.Context, r table.Reader, record lineage.Store, during lineage.Window) (bool, error) {
	removed, err := RemovedWrites(ctx, r, []lineage.Store{record})
	return err == nil && slices.ContainsFunc(removed[0], during.Meets), err
}

// RemovedWrites returns for each record the windows, in order, from which erasures may have removed writes of it.
func RemovedWrites(ctx context.Context, r table.Reader, records []lineage.Store) ([][]lineage.Window, error) {
	keys := make([][]table.Key, len(records))
	for i, record := range records {
		for _, digest := range slices.Compact(append(recordsOf(record), anyRecord)) {
			keys[i] = append(keys[i], removalKey(record.Dataset, digest))
		}
	}
	found, err := table.Find(ctx, r, slices.Concat(keys...), false)
	if err != nil {
		return nil, err
	}
	windows := make([][]lineage.Window, len(records))
	for i := range records {
		var all removal
		for _, key := range keys[i] {
			if item, ok := found[key]; ok {
				stored, err := pack.Unmarshal[removal](pack.RemovedWrite, item.Data)
				if err != nil {
					return nil, err
				}
				all.add(stored.Windows)
			}
		}
		windows[i] = all.Windows
	}
	return windows, nil
}

// DropRemovals deletes what is noted of some stores, which are now forgotten themselves.
func DropRemovals(ctx context.Context, db table.DB, forgotten []lineage.Store) error {
	var (
		keys     []table.Key
		datasets []table.Range
	)
	for _, s := range forgotten {
		if !s.HasRecords() {
			datasets = append(datasets, table.Prefix(table.Catalog, pack.RemovedWrite.Partition, table.Digest(s.Dataset)))
			continue
		}
		for _, record := range recordsOf(s) {
			if record != anyRecord {
				keys = append(keys, removalKey(s.Dataset, record))
			}
		}
	}
	if err := table.Clear(ctx, db, datasets); err != nil {
		return err
	}
	return db.Delete(ctx, keys)
}
