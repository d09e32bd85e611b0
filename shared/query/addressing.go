package query

import (
	"context"
	"slices"
	"strings"

	"etlog/shared/lineage"
	"etlog/shared/lineage/naming"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/journal"
)

// addressings lists the ways in which the scope's records were logged.
func (s *scope) addressings() (logged []string) {
	for _, name := range s.names {
		entry := s.resolver.Entry(name)
		if entry != nil {
			logged = append(logged, entry.Records...)
		}
	}
	slices.Sort(logged)
	return slices.Compact(logged)
}

func kindOf(addressing string) string {
	kind, _, _ := strings.Cut(addressing, "(")
	return kind
}

// sameAddressing compares key columns as the dataset's system does. Under an alias, another system may have folded them.
func (s *scope) sameAddressing(a, b string) bool {
	if a == b || !strings.EqualFold(a, b) {
		return a == b
	}
	return !s.resolver.Aliases.Empty() || naming.Fold(s.Region.Dataset, "Aa") != "Aa"
}

// loggedKeys lists the distinct sets of key columns by which the scope's rows were logged.
func (s *scope) loggedKeys() (keys []string) {
	for _, addressing := range s.addressings() {
		known := slices.ContainsFunc(keys, func(key string) bool { return s.sameAddressing(key, addressing) })
		if kindOf(addressing) == "row" && !known {
			keys = append(keys, addressing)
		}
	}
	return keys
}

// isLoggedKey reports whether any records were logged as the selection names them.
func (s *scope) isLoggedKey() bool {
	asked := s.Region.Addressing()
	return slices.ContainsFunc(s.addressings(), func(logged string) bool { return s.sameAddressing(logged, asked) })
}

// indexed reports whether the record index finds every store that overlaps a region.
func (s *scope) indexed(region *lineage.Region) bool {
	asked := kindOf(region.Addressing())
	return asked != "" && !slices.ContainsFunc(s.addressings(), func(logged string) bool { return kindOf(logged) != asked })
}

// checkAddressing refuses a row that is asked for by other key columns than were logged.
func (s *scope) checkAddressing() error {
	asked, logged, keys := s.Region.Addressing(), s.addressings(), s.loggedKeys()
	known := func(addressing string) bool {
		return addressing == catalog.Varied || s.sameAddressing(addressing, asked)
	}
	positions := slices.ContainsFunc(logged, func(addressing string) bool { return kindOf(addressing) != "row" })
	if asked == "" || keys == nil || slices.ContainsFunc(logged, known) || kindOf(asked) != "row" && positions {
		return nil
	}
	for i, key := range keys {
		keys[i] = strings.TrimSuffix(strings.TrimPrefix(key, "row("), ")")
	}
	return invalidf("the rows of %s were logged by %s: ask for a row by the same key columns", s.Region.Dataset, strings.Join(keys, " or by "))
}

// admitKey is checkAddressing, except for the columns that a lookup or a `matched_on` can make sense of.
func (s *scope) admitKey(ctx context.Context) error {
	refusal := s.checkAddressing()
	if refusal == nil || s.Region.Address != lineage.Row {
		return refusal
	}
	s.otherKey = s.lookups.serves(s.Region.Dataset)
	for _, side := range []lineage.Side{lineage.Source, lineage.Target} {
		read := 0
		wholeStores := journal.Search{Side: side, Datasets: s.names, Extents: []lineage.Extent{}, Window: lineage.Always, Descending: true, Want: 1}
		wholeStores.Enough = func(lineage.Position) bool { return s.otherKey || read > journal.SegmentsAtOnce }
		err := s.journal.Search(ctx, wholeStores, func(_ journal.Pointer, txs []lineage.Transaction) {
			read++
			s.otherKey = s.otherKey || slices.ContainsFunc(txs, s.matchesOnRow)
		})
		if err != nil {
			return err
		}
	}
	if !s.otherKey {
		return refusal
	}
	if !s.lookups.serves(s.Region.Dataset) {
		s.notef("The rows of %s were logged by other columns, so the answer is about all that may have these values. A lookup can tell which do.", s.Region.Dataset)
	}
	return nil
}

// matchesOnRow reports whether a transaction's `matched_on` names a column of the selection's row.
func (s *scope) matchesOnRow(t lineage.Transaction) bool {
	row := s.Region.RowValues()
	names := func(place *lineage.Place, column string) bool {
		_, found := row.Get(s.Region.Dataset, column)
		return (found || column == lineage.Wildcard) && s.datasets[place.Dataset] != lineage.Apart
	}
	for _, source := range t.On(lineage.Source) {
		for _, match := range source.MatchedOn {
			other := t.Places[t.Sources]
			if match.Source != lineage.OfTarget {
				other = t.Places[match.Source]
			}
			if names(source, match.Column) || names(other, match.Other) {
				return true
			}
		}
	}
	return false
}
