package alias

import (
	"context"
	"fmt"

	"etlog/shared/storage/pack"
	"etlog/shared/storage/table"
)

// Record is an alias, or the removal of one, as another log can take it.
type Record struct {
	Alias
	Removed  bool `json:"removed,omitzero"`
	Proposed bool `json:"proposed,omitzero"`
}

// Records visits the aliases and the removed symlinks, from behind a cursor until visit returns false.
func Records(ctx context.Context, r table.Reader, after string, visit func(a Record, cursor string) bool) error {
	all := table.Range{Table: table.Catalog, Partition: pack.Alias.Partition, From: max(after, firstKey), Consistent: true}
	return table.Each(ctx, r, []table.Range{all}, func(item table.Item) (bool, error) {
		s, err := pack.Unmarshal[stored](pack.Alias, item.Data)
		if err != nil || item.Sort == after || s.Removed && !s.Symlink {
			return true, err
		}
		return visit(Record{s.Alias, s.Removed, s.Proposed}, item.Sort), nil
	})
}

// Restore stores the aliases of another log, in place of those of the same names.
func Restore(ctx context.Context, db table.DB, records []Record) error {
	if len(records) == 0 {
		return nil
	}
	all, err := List(ctx, db)
	if err != nil {
		return err
	}
	list := make([]stored, len(records))
	for i, a := range records {
		if a.Name == "" || a.Dataset == "" {
			return fmt.Errorf("%w: it needs two names", ErrInvalid)
		}
		list[i] = stored{Alias: a.Alias, Removed: a.Removed, Proposed: a.Proposed}
		if !a.Removed {
			all = append(all, a.Alias)
		}
	}
	circular := NewSet(all).circular()
	if circular != "" {
		return fmt.Errorf("%w: the aliases of %s would go round in a circle", ErrInvalid, circular)
	}
	return change(ctx, db, list)
}

// Rename replaces the names in all aliases, removed ones included, and leaves nothing of the old ones.
func Rename(ctx context.Context, db table.DB, rename func(dataset string) string) error {
	var (
		renamed []stored
		stale   []table.Key
	)
	all := table.Range{Table: table.Catalog, Partition: pack.Alias.Partition, From: firstKey, Consistent: true}
	err := table.Each(ctx, db, []table.Range{all}, func(item table.Item) (bool, error) {
		s, err := pack.Unmarshal[stored](pack.Alias, item.Data)
		before := s.Alias
		s.Name, s.Dataset = rename(s.Name), rename(s.Dataset)
		if s.Alias == before {
			return true, err
		}
		if s.Symlink {
			s.Alias = symlink([2]string{s.Name, s.Dataset})
		}
		if s.Name != s.Dataset {
			renamed = append(renamed, s)
		}
		if s.Name == s.Dataset || s.key() != item.Key {
			stale = append(stale, item.Key)
		}
		return true, err
	})
	if err != nil || renamed == nil && stale == nil {
		return err
	}
	if err := put(ctx, db, renamed); err != nil {
		return err
	}
	if err := db.Delete(ctx, stale); err != nil {
		return err
	}
	return Restamp(ctx, db)
}
