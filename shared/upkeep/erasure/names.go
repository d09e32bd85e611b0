package erasure

import (
	"context"
	"slices"

	"etlog/shared/formats/openlineage"
	"etlog/shared/ingest/runs"
	"etlog/shared/lineage"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/journal"
	"etlog/shared/storage/table"
)

// names says where the subjects' keys are part of a name. No index lists those, so they are
// found in the catalog and in the flows, which do not grow with the number of records.
type names struct {
	// datasets holds those whose own name has a key, and withColumns those that declare such a column.
	datasets, withColumns []string
	searches              []journal.Search
	// inRuns says that an OpenLineage run has one, if only in its code or its error.
	inRuns bool
}

func (p *Plan) findNames(ctx context.Context) error {
	if !p.subjects.HasNameKeys() {
		return nil
	}
	var others []string
	err := catalog.Datasets(ctx, p.db, "", "", func(d catalog.Dataset) bool {
		if p.subjects.RenameDataset(d.Name) != d.Name {
			p.names.datasets = append(p.names.datasets, d.Name)
			return true
		}
		others = append(others, d.Name)
		if slices.ContainsFunc(d.Columns, func(c lineage.ColumnType) bool { return p.hasKey(c.Name) }) {
			p.names.withColumns = append(p.names.withColumns, d.Name)
		}
		return true
	})
	if err != nil {
		return err
	}
	err = runs.Records(ctx, p.db, "", func(r *openlineage.Run, _ string) bool {
		p.names.inRuns = p.hasKey(r.Text()) || r.Names(func(name string) bool { return p.subjects.RenameDataset(name) != name })
		return !p.names.inRuns
	})
	if err != nil {
		return err
	}
	for _, side := range bothSides {
		p.names.searches = append(p.names.searches, journal.Search{Side: side, Datasets: p.names.datasets, Window: lineage.Always})
	}
	return p.findFields(ctx, others)
}

func (p *Plan) hasKey(text string) bool { return p.subjects.RenameText(text) != text }

// findFields adds searches for the writes of some datasets that have a key in a column or a path, on either side.
func (p *Plan) findFields(ctx context.Context, targets []string) error {
	suspects := map[string]lineage.Window{}
	for _, name := range p.names.withColumns {
		suspects[name] = lineage.Always
	}
	err := p.db.View(ctx, func(r table.Reader) error {
		return journal.NewReader(r).Flows(ctx, lineage.Target, targets, "", func(f *journal.Flow) (bool, error) {
			edges, err := f.Edges()
			hasKey := func(e journal.Edge) bool { return p.subjects.GivesAway(e[0]) || p.subjects.GivesAway(e[1]) }
			// A flow lists no fields if they were too many, or if it has no source.
			if len(edges) == 0 || slices.ContainsFunc(edges, hasKey) {
				target := f.Datasets[lineage.Target]
				if earlier, ok := suspects[target]; ok {
					suspects[target] = earlier.Hull(f.Window)
				} else {
					suspects[target] = f.Window
				}
			}
			return true, err
		})
	})
	if err != nil {
		return err
	}
	for _, target := range targets {
		if window, ok := suspects[target]; ok {
			if err := p.findFieldsOf(ctx, target, window); err != nil {
				return err
			}
		}
	}
	return nil
}

// findFieldsOf reads one segment of each kind, since those with the same hash of their links have the same fields.
func (p *Plan) findFieldsOf(ctx context.Context, target string, window lineage.Window) error {
	tried, withKey := map[uint64]bool{}, map[uint64]bool{}
	search := journal.Search{Side: lineage.Target, Datasets: []string{target}, Window: window}
	search.Skip = func(pointer journal.Pointer) bool {
		again := tried[pointer.LinkHash]
		tried[pointer.LinkHash] = true
		return again && pointer.LinkHash != 0
	}
	err := p.run(ctx, []journal.Search{search}, func(pointer journal.Pointer, txs []lineage.Transaction) {
		if slices.ContainsFunc(txs, func(t lineage.Transaction) bool { return p.subjects.Renames(t.Form) }) {
			withKey[pointer.LinkHash] = true
		}
	})
	if len(withKey) > 0 {
		search.Skip = func(pointer journal.Pointer) bool { return tried[pointer.LinkHash] && !withKey[pointer.LinkHash] }
		p.names.searches = append(p.names.searches, search)
	}
	return err
}
