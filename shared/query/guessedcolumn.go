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

func isDirectGuess(c claim) bool { return c.guessed && !c.indirect }

// unguessedClaims returns the columns that are read from a flow's target, though it guessed other names for all that it wrote.
func (v *view) unguessedClaims(ctx context.Context, parser *lineage.Parser, f *journal.Flow) (claims []claim, err error) {
	names, err := v.guessedNames(parser, f)
	if names == nil {
		return nil, err
	}
	target := v.scope(Selection{Region: lineage.Store{Place: names[0].Bare()}.Region(), Window: lineage.Always})
	_, err = target.linkedFields(ctx, parser, lineage.Source, func(read *lineage.Place) {
		for _, column := range read.EachField() {
			if column.HasFields() && !names.hold(column) {
				claims = append(claims, claim{store: lineage.Store{Place: column}, match: lineage.Overlaps, guessed: true})
			}
		}
	})
	return claims, err
}
