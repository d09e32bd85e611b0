package query

import (
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"etlog/shared/lineage"
	"etlog/shared/lineage/metadata"
)

// findDroppedColumns compares the columns that some datasets have now with the proposed ones. A column that was
// ever logged counts if the latest schema lists it, or if the current graph writes or reads it by name.
func (c *proposalCheck) findDroppedColumns(ctx context.Context, names []string, profiles map[string]*profile) error {
	missing, err := c.missingColumns(ctx, names)
	if err != nil {
		return err
	}
	sources, err := c.columnHops(ctx, missing, true)
	if err != nil {
		return err
	}
	targets, err := c.columnHops(ctx, missing, false)
	if err != nil {
		return err
	}
	for i, column := range missing {
		inSchema := slices.ContainsFunc(profiles[column.Dataset].facts.Get(metadata.Columns).Values, func(name string) bool {
			return Column{column.Dataset, name}.folded() == column.folded()
		})
		read := slices.ContainsFunc(targets[i], func(h CurrentHop) bool { return !h.Coarser })
		t := c.tables[column.Dataset]
		kept := t.open && slices.ContainsFunc(sources[i], func(h CurrentHop) bool { return t.keeps(column, h) })
		if !kept && (inSchema || read || slices.ContainsFunc(sources[i], CurrentHop.copiesColumn)) {
			c.dropped, c.doubtful[column] = append(c.dropped, column), t.open
		}
	}
	return nil
}

// missingColumns returns the columns that some datasets have ever had, and that the proposal does not give them.
func (c *proposalCheck) missingColumns(ctx context.Context, names []string) ([]Column, error) {
	if err := c.resolver.Load(ctx, names, true); err != nil {
		return nil, err
	}
	// This reads in few round trips what each schema would ask for in one of its own.
	if err := newScriptLog(c.view).load(ctx, lineage.Source, names, lineage.Forever); err != nil {
		return nil, err
	}
	missing := make([][]Column, len(names))
	reads, ctx := errgroup.WithContext(ctx)
	for first := range atOnce {
		reads.Go(func() (err error) {
			var parser lineage.Parser
			for i := first; i < len(names) && err == nil; i += atOnce {
				missing[i], err = c.missingOf(ctx, &parser, names[i])
			}
			return err
		})
	}
	err := reads.Wait()
	if err == nil && c.pressed() {
		err = errOutOfTime
	}
	return slices.Concat(missing...), err
}

func (c *proposalCheck) missingOf(ctx context.Context, parser *lineage.Parser, name string) (missing []Column, err error) {
	whole := Column{Dataset: name}.store()
	schema, err := c.scope(Selection{Region: whole.Region(), Window: lineage.Always}).schemaWith(ctx, parser)
	named := slices.DeleteFunc(slices.Clone(c.tables[name].columns), func(name string) bool { return name == lineage.Wildcard })
	proposed := sync.OnceValue(func() *lineage.Place { return whole.WithFields(named) })
	slices.Sort(named)
	for _, logged := range schema.Columns {
		if _, isNamed := slices.BinarySearch(named, logged.Name); isNamed {
			continue
		}
		column := Column{name, logged.Name}
		if len(named) == 0 || proposed().MatchFields(column.store().Place) == lineage.Apart {
			missing = append(missing, column)
		}
	}
	return missing, err
}
