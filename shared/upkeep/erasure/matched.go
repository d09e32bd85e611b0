package erasure

import (
	"context"
	"slices"
	"strings"

	"etlog/shared/lineage"
	"etlog/shared/lineage/subject"
	"etlog/shared/query"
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
