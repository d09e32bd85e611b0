package alias

import (
	"context"
	"maps"
	"slices"

	"etlog/shared/storage/pack"
	"etlog/shared/storage/table"
)

func symlink(pair [2]string) Alias {
	return Alias{Name: min(pair[0], pair[1]), Dataset: max(pair[0], pair[1]), Symlink: true}
}

func symlinksByKey(pairs [][2]string) map[table.Key]Alias {
	links := map[table.Key]Alias{}
	for _, pair := range pairs {
		if pair[0] != pair[1] {
			links[symlink(pair).key()] = symlink(pair)
		}
	}
	return links
}

// Link stores symlinks between pairs of normal names. Known ones cost a read and no write.
func Link(ctx context.Context, db table.DB, pairs [][2]string) error {
	wanted := symlinksByKey(pairs)
	items, err := db.Get(ctx, slices.Collect(maps.Keys(wanted)), false)
	if err != nil {
		return err
	}
	for _, item := range items {
		s, err := pack.Unmarshal[stored](pack.Alias, item.Data)
		if err != nil {
			return err
		}
		if !s.Proposed && (s.Announced || s.Removed) {
			delete(wanted, item.Key)
		}
	}
	var fresh []stored
	for _, a := range wanted {
		fresh = append(fresh, stored{Alias: a})
	}
	if fresh == nil {
		return nil
	}
	return announce(ctx, db, fresh)
}

// Propose stores pairs of normal names that a producer says are one dataset, without joining them.
// A pair that is or was a symlink stays as it is.
func Propose(ctx context.Context, db table.DB, pairs [][2]string) error {
	changes := table.Changes{}
	for key, a := range symlinksByKey(pairs) {
		changes[key] = func(item *table.Item) (changed bool, err error) {
			if item.Data != nil {
				return false, nil
			}
			item.Data, err = pack.Alias.Marshal(stored{Alias: a, Removed: true, Proposed: true})
			return true, err
		}
	}
	return table.Merge(ctx, db, changes)
}

// Proposals returns the pairs that Propose has stored.
func Proposals(ctx context.Context, r table.Reader) ([]Alias, error) {
	return listWhere(ctx, r, func(s stored) bool { return s.Proposed })
}
