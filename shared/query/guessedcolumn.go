package query

import (
	"context"
	"slices"

	"etlog/shared/lineage"
	"etlog/shared/storage/journal"
)

// An INSERT that lists no columns fills them by position, and without a schema they are taken to be named as in its query.
// A column that such a write does not name may then be any of those that it does.

// guessedNames holds the columns that each such write of a flow names.
type guessedNames []*lineage.Place

func (v *view) guessedNames(parser *lineage.Parser, f *journal.Flow) (names guessedNames, err error) {
	edges, err := f.Edges()
	for _, edge := range edges {
		if !edge.NamesGuesses() {
			continue
		}
		named, err := parser.Place([]byte(edge[lineage.Target]))
		if err != nil {
			return nil, err
		}
		names = append(names, named.In(v.resolver.Aliases.Main(f.Datasets[lineage.Target])))
	}
	return names, err
}

// hold reports whether no write that guessed lacks any of some columns.
func (names guessedNames) hold(columns *lineage.Place) bool {
	return !slices.ContainsFunc(names, func(named *lineage.Place) bool { return !named.HoldsFields(columns) })
}

// An unguessedFinder follows guessed columns downstream. It reads the flows out of each table once.
type unguessedFinder struct {
	*view
	parser *lineage.Parser
	// read holds the columns that are read from each table.
	read map[string][]*lineage.Place
}

// extend adds to the claims on a flow's target the columns that are read from it, though the flow guessed other names.
func (u *unguessedFinder) extend(ctx context.Context, f *journal.Flow, claims []claim) ([]claim, error) {
	if !slices.ContainsFunc(claims, func(c claim) bool { return c.guessed && !c.indirect }) {
		return claims, nil
	}
	names, err := u.guessedNames(u.parser, f)
	if names == nil {
		return claims, err
	}
	columns, err := u.columnsRead(ctx, names[0].Bare())
	for _, column := range columns {
		if column.HasFields() && !names.hold(column) {
			claims = append(claims, claim{store: lineage.Store{Place: column}, match: lineage.Overlaps, guessed: true})
		}
	}
	return claims, err
}

func (u *unguessedFinder) columnsRead(ctx context.Context, table *lineage.Place) ([]*lineage.Place, error) {
	columns, known := u.read[table.Dataset]
	if known {
		return columns, nil
	}
	whole := u.scope(Selection{Region: lineage.Store{Place: table}.Region(), Window: lineage.Always})
	_, err := whole.linkedFields(ctx, u.parser, lineage.Source, func(read *lineage.Place) {
		columns = append(columns, read.EachField()...)
	})
	u.read[table.Dataset] = columns
	return columns, err
}
