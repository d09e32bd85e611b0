package catalog

import (
	"context"
	"errors"
	"maps"
	"slices"

	"etlog/shared/lineage"
	"etlog/shared/storage/pack"
	"etlog/shared/storage/table"
)

// SurvivesErasure reports whether an entry stays as it is when transactions that made it are erased. A dataset stays
// known, and code may serve other runs too, so it goes only if it gives away what was erased.
func SurvivesErasure(key table.Key, data []byte, wouldMask func(code string) bool) bool {
	if key.Table == table.Catalog && key.Partition == pack.Code.Partition {
		script, err := pack.Unmarshal[lineage.Script](pack.Code, data)
		return err == nil && !wouldMask(script.Code)
	}
	return key.Table == table.Catalog && (key.Partition == pack.Dataset.Partition || key.Partition == pack.Pattern.Partition)
}

// Recounted returns the change that replaces what transactions put into an item. Of a run that a client
// reports, that is only a part.
func Recounted(with table.Item) table.Change {
	return func(item *table.Item) (bool, error) {
		var run storedRun
		if item.Table == table.Catalog && item.Partition == pack.Run.Partition {
			run, _ = pack.Unmarshal[storedRun](pack.Run, item.Data) // one that is damaged is replaced whole
		}
		if run.Revision == 0 {
			item.Time, item.Data = with.Time, with.Data
			return true, nil
		}
		run.Logged = nil
		if logged, err := pack.Unmarshal[storedRun](pack.Run, with.Data); err == nil {
			run.Logged = &logged
		}
		var err error
		item.Data, err = pack.Run.Marshal(run)
		return true, err
	}
}

// ObsoleteKeys returns the entries that one state of an OpenLineage run has and the next lacks: ties to targets, and code.
func ObsoleteKeys(before, after Run) []table.Key {
	entries := func(run Run) table.Changes {
		var batch RunBatch
		changes := table.Changes{}
		batch.Set(run, 1)
		batch.AddTo(changes)
		return changes
	}
	kept := entries(after)
	return slices.DeleteFunc(slices.Collect(maps.Keys(entries(before))), func(key table.Key) bool { return kept[key] != nil })
}

// Damaged reports whether an item is an entry that reindexing makes, and cannot be read.
func Damaged(item table.Item) bool {
	var err error
	kind, _ := pack.KindOf(item.Partition)
	switch kind {
	case pack.Dataset:
		_, err = pack.Unmarshal[Dataset](pack.Dataset, item.Data)
	case pack.Pattern:
		_, err = pack.Unmarshal[storedPattern](pack.Pattern, item.Data)
	case pack.ScriptVersion:
		_, err = pack.Unmarshal[Version](pack.ScriptVersion, item.Data)
	case pack.Code:
		_, err = pack.Unmarshal[lineage.Script](pack.Code, item.Data)
	case pack.Run:
		_, err = pack.Unmarshal[storedRun](pack.Run, item.Data)
	case pack.RunLink:
		_, err = pack.Unmarshal[tie](pack.RunLink, item.Data)
	}
	return errors.Is(err, pack.ErrDamaged)
}

// Written returns the datasets that the runs of some names wrote.
func Written(ctx context.Context, r table.Reader, names []string) (targets []string, err error) {
	ranges := make([]table.Range, len(names))
	for i, name := range names {
		ranges[i] = ties(name, targetTie)
	}
	err = table.Each(ctx, r, ranges, func(item table.Item) (bool, error) {
		t, err := pack.Unmarshal[tie](pack.RunLink, item.Data)
		targets = append(targets, t.Target)
		return true, err
	})
	return targets, err
}

// DropDatasets deletes all entries that name some datasets. Their own go last, since they are found by those.
func DropDatasets(ctx context.Context, db table.DB, names map[string]bool) error {
	var keys []table.Key
	for name := range names {
		keys = append(keys, enteredKey(name), patternKey(name))
		keys = append(keys, factKeys(name)...)
	}
	err := db.Sweep(ctx, table.Catalog, "", func(item table.Item) error {
		kind, _ := pack.KindOf(item.Partition)
		if kind != pack.ScriptVersion && kind != pack.RunLink {
			return nil
		}
		entry, err := pack.Unmarshal[struct {
			Target string `json:"target"`
		}](kind, item.Data)
		if names[entry.Target] {
			keys = append(keys, item.Key)
		}
		return err
	})
	if err != nil {
		return err
	}
	if err := db.Delete(ctx, keys); err != nil {
		return err
	}
	keys = nil
	for name := range names {
		keys = append(keys, datasetKey(name))
	}
	return db.Delete(ctx, keys)
}

// DropColumns takes some of its declared columns out of a dataset's entries, which otherwise only grow.
func DropColumns(ctx context.Context, db table.DB, dataset string, drop func(column string) bool) error {
	without := func(kind pack.Kind) table.Change {
		return func(item *table.Item) (bool, error) {
			if item.Data == nil {
				return false, nil
			}
			d, err := pack.Unmarshal[Dataset](kind, item.Data)
			if err != nil {
				return false, err
			}
			before := len(d.Columns)
			d.Columns = slices.DeleteFunc(d.Columns, func(c lineage.ColumnType) bool { return drop(c.Name) })
			item.Data, err = kind.At(pack.VersionOf(item.Data)).Marshal(d)
			return len(d.Columns) < before, err
		}
	}
	changes := table.Changes{datasetKey(dataset): without(pack.Dataset), enteredKey(dataset): without(pack.RegisteredDataset)}
	return table.Merge(ctx, table.Consistent(db), changes)
}
