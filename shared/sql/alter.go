package sql

import (
	"slices"
	"strings"

	"etlog/shared/sql/syntax"
)

func (a *analyzer) alterColumns(c *syntax.AlterColumns) {
	if t := a.temporary(c.Table); t != nil {
		a.guessed = t.guessed || c.Unknown
		a.setTemporary(c.Table, a.altered(t.relation, c))
		return
	}
	dataset := a.dataset(c.Table)
	before := a.schema(dataset)
	a.result.Schemas[a.SchemaKey(dataset)] = nil
	if before != nil && !c.Unknown {
		a.result.Schemas[a.SchemaKey(dataset)] = a.altered(relation{columns: columnsOf(before)}, c).schema()
	}
	a.noteDroppedColumns(dataset, c)
	a.renameColumns(dataset, c.Rename)
}

// renameColumns writes each renamed column from its old name.
func (a *analyzer) renameColumns(dataset string, renamings []syntax.Renaming) {
	var r relation
	for _, renaming := range renamings {
		if !strings.EqualFold(renaming.From, renaming.To) {
			_, star := a.read(dataset)
			r.columns = append(r.columns, named(renaming.To, a.behind(&star, renaming.From).value))
		}
	}
	if r.columns != nil {
		w := a.lineage(r)
		w.Target, w.Action = dataset, Update
		a.result.Writes = append(a.result.Writes, w)
	}
}

// altered applies a change of columns. It may be applied twice, where files are read in more than one pass.
func (a *analyzer) altered(r relation, c *syntax.AlterColumns) relation {
	outputs := make([]output, len(r.columns))
	for i, held := range r.columns {
		outputs[i].column = held
	}
	for _, name := range c.Drop {
		outputs = replaceOutput(outputs, name)
	}
	for _, renaming := range c.Rename {
		if held, ok := a.columnOf(r, renaming.From); ok {
			held.implied = false
			outputs = replaceOutput(outputs, renaming.From, output{column: held.renamed(renaming.To)})
		}
	}
	for _, added := range columnsOf(fieldsOf(c.Add)) {
		outputs = replaceOutput(outputs, added.name, output{column: added})
	}
	r.columns = make([]column, len(outputs))
	for i, o := range outputs {
		r.columns[i] = o.column
	}
	return r
}

// noteDroppedColumns adds those that a statement takes away, and takes back those that it brings again.
func (a *analyzer) noteDroppedColumns(dataset string, c *syntax.AlterColumns) {
	a.spend(len(a.result.DroppedColumns))
	dropped := slices.Clone(c.Drop)
	for _, renaming := range c.Rename {
		if !strings.EqualFold(renaming.From, renaming.To) {
			dropped = append(dropped, renaming.From)
		}
	}
	a.result.DroppedColumns = slices.DeleteFunc(a.result.DroppedColumns, func(earlier DroppedColumn) bool {
		isAdded := slices.ContainsFunc(c.Add, func(d syntax.ColumnDefinition) bool { return strings.EqualFold(d.Name, earlier.Column) })
		isRenamed := slices.ContainsFunc(c.Rename, func(r syntax.Renaming) bool { return strings.EqualFold(r.To, earlier.Column) })
		return earlier.Dataset == dataset && (isAdded || isRenamed)
	})
	for _, name := range dropped {
		a.result.DroppedColumns = append(a.result.DroppedColumns, DroppedColumn{a.statement.Line, dataset, name})
	}
}
