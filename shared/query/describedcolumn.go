package query

import (
	"context"

	"etlog/shared/lineage"
	"etlog/shared/lineage/metadata"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/table"
)

// addDescribedColumns gives the datasets that declare no columns those of their latest schema.
// Their entries do not hold these, since every question reads entries.
func addDescribedColumns(ctx context.Context, r table.Reader, datasets []Dataset) error {
	const mostInAPage = 20_000
	var names []string
	for _, d := range datasets {
		names = append(append(names, d.Name), d.Aliases...)
	}
	facts, err := catalog.DatasetFacts(ctx, r, names)
	room := mostInAPage
	for i := range datasets {
		d := &datasets[i]
		if d.Columns != nil {
			continue
		}
		known := facts[d.Name]
		for _, alias := range d.Aliases {
			known, _ = known.With(facts[alias]...)
		}
		columns := known.Get(metadata.Columns).Values
		d.MoreColumns = len(columns) > room
		for _, name := range columns[:min(len(columns), room)] {
			d.Columns = append(d.Columns, lineage.ColumnType{Name: name, Type: known.OfColumn(metadata.Type, name).Value(0)})
		}
		room -= len(d.Columns)
	}
	return err
}
