package sql

import (
	"slices"
	"strings"

	"etlog/shared/sql/syntax"
)

// write records that the rows of a relation go into a table or file.
func (a *analyzer) write(name syntax.Name, r relation, action Action) {
	r = a.storedIn(a.schemaOf(name), r)
	if a.temporary(name) != nil || a.isTemporaryName(name) {
		a.changeTemporary(name, r, action)
		return
	}
	w := a.lineage(r)
	w.Target, w.Action = a.dataset(name), action
	a.result.Writes = append(a.result.Writes, w)
}

// storedIn gives columns the spelling and type that a schema has for them.
func (a *analyzer) storedIn(schema []Field, r relation) relation {
	if schema == nil {
		return r
	}
	fields := make(map[string]Field, len(schema))
	for _, f := range schema {
		fields[strings.ToLower(f.Name)] = f
	}
	a.spend(len(schema))
	r.columns = slices.Clone(r.columns)
	for i := range r.columns {
		c := &r.columns[i]
		field, ok := fields[c.key]
		if !ok || c.star {
			continue
		}
		if !a.storesUnchanged(c.declared, field.Type) {
			c.rule = rule{}
		}
		c.name = field.Name
		if field.Type != "" {
			c.declared = field.Type
		}
	}
	return r
}

// lineage describes a relation in the terms of the result.
func (a *analyzer) lineage(r relation) Write {
	r = a.bounded(r, 0)
	a.spend(r.size())
	w := Write{Line: a.statement.Line, Code: a.statement.Text, InRoutine: a.statement.InRoutine, Exact: !a.guessed}
	w.GuessedColumns = a.guessedColumns
	uses := r.uses()
	w.Sources = slices.Grow(w.Sources, len(uses))
	for _, u := range uses {
		w.Sources = append(w.Sources, Source{Dataset: a.uses[u].dataset, ByPosition: a.uses[u].byPosition})
	}
	inputs := func(s refs, indirect bool) []Input {
		var list []Input
		for _, ref := range s {
			if ref.column() != rowsOnly {
				a.mark(ref, feeds|hasFed)
				source, _ := slices.BinarySearch(uses, ref.use())
				list = append(list, Input{source, a.uses[ref.use()].name(ref.column()), indirect})
			}
		}
		return slices.Compact(list)
	}

	columns, indirect := a.distinctColumns(r.columns), r.indirect
	if star := r.onlyStar(); star != nil {
		// Under a star, only a name can be said to be direct: a whole table would read as its columns of the same names.
		isWhole := func(ref ref) bool { return ref.column() == allColumns }
		indirect = indirect.with(star.indirect).with(star.direct.filtered(isWhole))
		star.value = value{direct: star.direct.filtered(func(ref ref) bool { return !isWhole(ref) })}
		for _, name := range star.except {
			columns = append(columns, named(name, value{}))
		}
		columns = append(a.distinctColumns(columns), *star)
	}
	w.Columns = slices.Grow(w.Columns, len(columns))
	for _, c := range columns {
		if c.implied {
			continue
		}
		own := c.indirect.filtered(func(ref ref) bool { return !indirect.has(ref) && !c.direct.has(ref) })
		w.Columns = append(w.Columns, Column{c.name, append(inputs(c.direct, false), inputs(own, true)...)})
	}
	w.Indirect = inputs(indirect, true)
	a.matchRows(&w, uses, columns)
	return w
}

// distinctColumns leaves out the stars, and makes one column of those that share a name.
func (a *analyzer) distinctColumns(columns []column) []column {
	distinct := a.memory.columns.take(len(columns))[:0]
	index := make(map[string]int, len(columns))
	for _, c := range columns {
		i, repeated := index[c.key]
		switch {
		case c.star:
		case !repeated:
			index[c.key] = len(distinct)
			distinct = append(distinct, c)
		case len(c.direct) > 0:
			distinct[i].value, distinct[i].rule = distinct[i].with(c.value), rule{}
		}
	}
	return distinct
}
