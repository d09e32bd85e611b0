package query

import (
	"context"
	"slices"

	"etlog/shared/lineage"
	"etlog/shared/lineage/naming"
)

// Column is a column of a dataset or, without a name, the dataset itself.
type Column struct {
	Dataset string `json:"dataset"`
	Column  string `json:"column"`
}

// folded is equal for the spellings of one column.
func (c Column) folded() Column { return Column{c.Dataset, naming.Fold(c.Dataset, c.Column)} }

func (c Column) store() lineage.Store {
	place := lineage.DatasetOf(c.Dataset, lineage.Relational)
	if c.Column != "" {
		place = place.WithFields([]string{c.Column})
	}
	return lineage.Store{Place: place}
}

// columnHops is currentHops for columns by name.
func (v *view) columnHops(ctx context.Context, columns []Column, up bool) ([][]CurrentHop, error) {
	stores := make([]lineage.Store, len(columns))
	for i, c := range columns {
		stores[i] = c.store()
	}
	return v.currentHops(ctx, stores, up)
}

// copiesColumn reports whether the hop is known to make one column's values from another's.
func (h CurrentHop) copiesColumn() bool { return !h.Indirect && !h.Coarser && h.Far.HasFields() }

// checkColumn refuses a column that the scope's dataset is known not to have.
func (s *scope) checkColumn(ctx context.Context, name string) error {
	schema, err := s.schema(ctx)
	if err != nil || name == "" || schema.MoreColumns || len(schema.Columns) == 0 {
		return err
	}
	var known []string
	for _, c := range schema.Columns {
		known = append(known, c.Name)
	}
	asked := Column{s.Region.Dataset, name}.store()
	if asked.WithFields(known).MatchFields(asked.Place) != lineage.Apart || !slices.ContainsFunc(known, lineage.NamesOneColumn) {
		return nil
	}
	return &Unknown{Kind: "column", Name: name, Near: Nearest(name, known)}
}
