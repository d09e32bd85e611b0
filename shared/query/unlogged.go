package query

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"etlog/shared/lineage"
	"etlog/shared/storage/journal"
)

// Unlogged is a key or column of a selection that no transaction names.
type Unlogged struct {
	Kind string   `json:"kind" enum:"key,column"`
	Name string   `json:"name"`
	Near []string `json:"near" nullable:"false" doc:"Logged ones that may have been meant, likeliest first."`
	// Logged is for a column that is near none.
	Logged []string `json:"logged,omitempty" doc:"The first of the logged columns, if none is near."`
}

const mostNear, mostListed = 5, 20

// unlogged looks for a slip in a selection, unless the question has already met its records and fields.
func (v *view) unlogged(ctx context.Context, region *lineage.Region) (all []Unlogged, err error) {
	keyed := region.Address == lineage.Row || region.Address == lineage.Keys
	if keyed && !v.metRecord.Load() && !v.otherKey {
		all, err = v.scope(Selection{Region: region, Window: lineage.Always}).unloggedKey(ctx)
	}
	names := region.FieldSpellings()
	if err != nil || len(names) == 0 || len(names) == 1 && v.metField.Load() {
		return all, err
	}
	columns, err := v.scope(Selection{Region: region, Window: lineage.Always}).unloggedColumns(ctx)
	return append(all, columns...), err
}

func (s *scope) unloggedColumns(ctx context.Context) (unknown []Unlogged, err error) {
	schema, err := s.schema(ctx)
	if err != nil || schema.MoreColumns || len(schema.Columns) == 0 {
		return nil, err
	}
	var logged []string
	for _, c := range schema.Columns {
		logged = append(logged, c.Name)
	}
	asked := s.Region.FieldSpellings()
	known := s.Region.WithFields(logged)
	isKnown := func(name string) bool {
		one := s.Region.WithFields([]string{name})
		// Positions without a header may stand for any name.
		return known.MatchFields(one) != lineage.Apart || !slices.ContainsFunc(logged, lineage.NamesOneColumn)
	}
	for _, name := range asked {
		// A question's "a,b" is read both as one name and as two.
		if len(asked) > 1 && strings.Contains(name, ",") && isKnown(name) {
			return nil, nil
		}
		if lineage.NamesOneColumn(name) && !isKnown(name) {
			column := Unlogged{Kind: "column", Name: name, Near: Nearest(name, logged)}
			if len(column.Near) == 0 {
				column.Logged = logged[:min(len(logged), mostListed)]
			}
			unknown = append(unknown, column)
		}
	}
	return unknown, nil
}

// Nearest returns the names that take the fewest slips to reach, if those are few. Case is no slip.
func Nearest(asked string, names []string) []string {
	near, fewest := []string{}, min(1+len(asked)/4, 3, len(asked)-1)
	for _, name := range names {
		slips := levenshtein.ComputeDistance(strings.ToLower(asked), strings.ToLower(name))
		if slips < fewest {
			fewest, near = slips, []string{name}
		} else if slips == fewest && len(near) < mostNear {
			near = append(near, name)
		}
	}
	return near
}

// unloggedKey looks for the selection's record on both sides and at all times, and then for others like it.
func (s *scope) unloggedKey(ctx context.Context) ([]Unlogged, error) {
	asked := s.Region.Store
	if !s.isLoggedKey() {
		return nil, nil // its dataset is only logged as a whole
	}
	if !s.expiry(s.Region.Dataset).ExpiredBefore.IsZero() {
		return nil, nil // it may have been logged once
	}
	distances := map[string]uint64{}
	visit := func(store lineage.Store) {
		for record := range store.EachRecord {
			distances[keyName(record)] = keyDistance(asked, record)
		}
	}
	searches := [][]lineage.Extent{s.appendExtents(nil, asked), nil}
	key := asked.Key()
	if key.N > 0 {
		const around = 50
		neighbors := lineage.Extent{Key: lineage.Key{Group: key.Group, N: key.N - min(key.N, around)}, Last: key.N + min(around, math.MaxUint64-key.N)}
		searches = slices.Insert(searches, 1, []lineage.Extent{neighbors})
	}
	for i, extents := range searches {
		whole, err := s.sampleRecords(ctx, extents, visit)
		if err != nil || s.metRecord.Load() || i == 0 && !whole {
			return nil, err
		}
	}
	near := slices.SortedFunc(maps.Keys(distances), func(a, b string) int { return cmp.Or(cmp.Compare(distances[a], distances[b]), cmp.Compare(a, b)) })
	return []Unlogged{{Kind: "key", Name: keyName(asked), Near: append([]string{}, near[:min(len(near), mostNear)]...)}}, nil
}

// sampleRecords visits the records in the latest few segments that hold some keys, and reports whether those were all.
func (s *scope) sampleRecords(ctx context.Context, extents []lineage.Extent, visit func(lineage.Store)) (whole bool, err error) {
	most := 2
	if extents != nil {
		most = journal.SegmentsAtOnce // writes of the whole dataset are found too
	}
	whole = true
	for _, side := range []lineage.Side{lineage.Target, lineage.Source} {
		read := 0
		search := journal.Search{Side: side, Datasets: s.names, Extents: extents, Window: lineage.Always, Descending: true, Want: 1}
		search.Enough = func(lineage.Position) bool {
			whole = whole && read < most
			return s.metRecord.Load() || read >= most
		}
		err := s.journal.Search(ctx, search, func(_ journal.Pointer, txs []lineage.Transaction) {
			read++
			for n := range txs {
				for i, to := txs[n].Bounds(side); i < to; i++ {
					store := txs[n].Store(i)
					if s.datasets[store.Dataset] != lineage.Apart && s.Region.AddressedAlike(s.main(store).Place) {
						s.meetRecords(store)
						visit(store)
					}
				}
			}
		})
		if err != nil {
			return false, err
		}
	}
	return whole, nil
}

// keyName spells a record as the command line takes it.
func keyName(store lineage.Store) string {
	row := store.RowValues()
	if row == nil {
		return strings.ReplaceAll(strings.ReplaceAll(store.Record, `"`, ""), "\n", ",")
	}
	var pairs []string
	for _, column := range slices.Sorted(maps.Keys(row)) {
		pairs = append(pairs, column+"="+strings.Trim(row[column], `"`))
	}
	return strings.Join(pairs, ",")
}

// keyDistance counts the steps between two integers, and else the slips between two texts.
func keyDistance(asked, logged lineage.Store) uint64 {
	a, b := asked.Key(), logged.Key()
	if a.Group == b.Group && a.N != b.N {
		return max(a.N, b.N) - min(a.N, b.N)
	}
	return uint64(levenshtein.ComputeDistance(tail(keyName(asked)), tail(keyName(logged))))
}
