package erasure

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"etlog/shared/lineage"
	"etlog/shared/lineage/subject"
	"etlog/shared/query"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/journal"
)

// formText is equal for the forms that carry rows alike.
func formText(f *lineage.Form) string {
	var text strings.Builder
	for _, p := range f.Places {
		text.WriteString(p.Encode())
	}
	return text.String() + f.Mapping()
}

// followMatches takes the rows that a hop's matched_on ties to some subjects alone.
func (w *walk) followMatches(ctx context.Context, t *lineage.Transaction, level []*subject.Subject) error {
	for _, s := range level {
		var uses []int // of its dataset among the sources
		for i, place := range t.On(lineage.Source) {
			if slices.Contains(s.Names, place.Dataset) {
				uses = append(uses, i)
			}
		}
		if uses == nil || s.Period != subject.Always {
			continue
		}
		for _, target := range ownRows(t, uses, s.Store) {
			w.derived[[2]string{t.Places[uses[0]].Dataset, target.Dataset}] = true
			if err := w.take(ctx, target.AtRevision(""), subject.Always, s); err != nil {
				return err
			}
		}
	}
	return nil
}

// ownRows returns the target rows that no other row of a dataset can have fed: every use of it, as in a
// self-join, must be matched on the whole of the row's key.
func ownRows(t *lineage.Transaction, uses []int, row lineage.Store) []lineage.Store {
	_, key := row.KeyValues()
	rows := slices.DeleteFunc(query.DerivedTargets(t, uses[0], row), func(target lineage.Store) bool {
		_, values := target.KeyValues()
		return len(values) < len(key) || slices.ContainsFunc(key, func(value string) bool { return !slices.Contains(values, value) })
	})
	for _, use := range uses[1:] {
		others := query.DerivedTargets(t, use, row)
		rows = slices.DeleteFunc(rows, func(target lineage.Store) bool {
			return !slices.ContainsFunc(others, func(other lineage.Store) bool { return other.String() == target.String() })
		})
	}
	return rows
}

// takeLoggedRows takes the rows that meet some conditions which matched_on gave, where those were logged by more
// key columns: {"user_id": 38} selects {"user_id": 38, "day": "2024-01-31"}.
func (w *walk) takeLoggedRows(ctx context.Context, conditions []*subject.Subject) error {
	groups := map[string][]*subject.Subject{}
	for _, s := range conditions {
		id := s.Dataset + "\x00" + s.Addressing()
		groups[id] = append(groups[id], s)
	}
	for _, id := range slices.Sorted(maps.Keys(groups)) {
		found, err := w.rowsWithin(ctx, groups[id])
		if err != nil {
			return err
		}
		for _, identity := range slices.Sorted(maps.Keys(found)) {
			if err := w.take(ctx, found[identity].target, subject.Always, found[identity].feeder); err != nil {
				return err
			}
		}
	}
	return nil
}

// rowsWithin is for conditions on the same columns of one dataset. No index finds a part of a key, so
// it reads all the dataset's transactions, if the catalog says that it has such rows.
func (w *walk) rowsWithin(ctx context.Context, conditions []*subject.Subject) (map[string]feed, error) {
	first := conditions[0]
	columns, _ := first.KeyValues()
	resolver, _, err := catalog.Lookup(ctx, w.db, first.Dataset, "")
	if err != nil {
		return nil, err
	}
	hasMore := func(addressing string) bool {
		logged := lineage.KeyColumns(addressing)
		_, ok := valuesOf(columns, logged, logged)
		return ok && len(logged) > len(columns)
	}
	names := slices.DeleteFunc(slices.Clone(first.Names), func(name string) bool {
		entry := resolver.Entry(name)
		return entry == nil || !slices.ContainsFunc(entry.Records, hasMore)
	})
	if len(names) == 0 {
		return nil, nil
	}
	byValues := map[string]*subject.Subject{}
	for _, s := range conditions {
		_, values := s.KeyValues()
		text, _ := valuesOf(columns, columns, values)
		byValues[text] = s
	}
	var searches []journal.Search
	for _, side := range bothSides {
		searches = append(searches, journal.Search{Side: side, Datasets: names, Window: lineage.Always})
	}
	found := map[string]feed{}
	err = w.run(w.searchDamage.Skip(ctx), searches, func(_ journal.Pointer, txs []lineage.Transaction) {
		for n := range txs {
			for i, place := range txs[n].Places {
				if place.Address != lineage.Row || !slices.Contains(names, place.Dataset) {
					continue
				}
				row := txs[n].Store(i)
				logged, values := row.KeyValues()
				text, ok := valuesOf(columns, logged, values)
				if ok && byValues[text] != nil && len(found) <= MaxSubjects {
					row = row.AtRevision("")
					found[string(row.AppendIdentity(nil))] = feed{feeder: byValues[text], target: row}
				}
			}
		}
	})
	return found, err
}

// valuesOf joins what a row has in some columns, and reports whether it has them all.
func valuesOf(wanted, columns, values []string) (text string, ok bool) {
	for _, name := range wanted {
		i := slices.IndexFunc(columns, func(column string) bool { return strings.EqualFold(column, name) })
		if i < 0 || i >= len(values) {
			return "", false
		}
		text += strconv.Quote(values[i])
	}
	return text, true
}
