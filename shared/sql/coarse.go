package sql

import (
	"slices"

	"etlog/shared/sql/syntax"
)

// coarse gives a statement that was not understood the lineage that misses nothing: all that it reads feeds all that it writes.
func (a *analyzer) coarse(bad *syntax.Bad) {
	m := a.statement.Mentions(a.Dialect)
	read := a.tablesRead(m)
	message := bad.Reason
	if read != nil {
		message += ", so only the tables of the statement are followed"
	}
	a.warn(bad.Line, message)

	w := Write{Line: a.statement.Line, Code: a.statement.Text, View: m.View, InRoutine: a.statement.InRoutine}
	for _, t := range read {
		w.Sources = append(w.Sources, Source{Dataset: t.dataset})
	}
	if m.Written == nil && read != nil && !w.InRoutine && !m.Creates {
		a.result.Query = &w
	}
	for _, name := range m.Written {
		if m.Temporary || a.temporary(name) != nil || a.isTemporaryName(name) {
			a.fillCoarsely(name, read)
			continue
		}
		w.Target = a.dataset(name)
		if m.Creates {
			a.result.Schemas[a.SchemaKey(w.Target)] = nil
		}
		if read != nil {
			a.result.Writes = append(a.result.Writes, w)
		}
	}
}

// tablesRead lists those that a statement names, and those behind its temporary tables and functions.
func (a *analyzer) tablesRead(m syntax.Mentions) (read []*table) {
	for _, name := range m.Read {
		if t := a.temporary(name); t != nil {
			read = append(read, t.tables...)
		} else if !a.isTemporaryName(name) {
			read = append(read, a.table(a.dataset(name)))
		}
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(m.Called))) {
		for _, f := range a.definitions(name) {
			all := a.reading(f).all()
			a.steps -= len(all)
			for _, r := range all {
				read = append(read, a.uses[r.use()].table)
			}
		}
	}
	return distinctTables(read)
}

// allColumnsOf makes a use of each table. It costs no steps, since it serves where those are used up.
func (a *analyzer) allColumnsOf(tables []*table) (all refs) {
	for _, t := range tables {
		all = append(all, refTo(a.nextUse(), allColumns))
		a.uses = append(a.uses, use{table: t})
	}
	return all
}

// fillCoarsely lets every column of a temporary table come from all of some tables, and of those that it came from.
func (a *analyzer) fillCoarsely(name syntax.Name, tables []*table) {
	if t := a.temporary(name); t != nil {
		tables = distinctTables(slices.Concat(t.tables, tables))
	}
	all := a.allColumnsOf(tables)
	a.keepTemporary(name, &temporary{relation{[]column{starOf(value{direct: all})}, all}, tables, true})
}

func distinctTables(tables []*table) []*table {
	seen := map[*table]bool{}
	return slices.DeleteFunc(tables, func(t *table) bool {
		repeated := seen[t]
		seen[t] = true
		return repeated
	})
}
