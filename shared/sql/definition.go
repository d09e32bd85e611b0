package sql

import (
	"slices"
	"strings"

	"etlog/shared/sql/dialect"
	"etlog/shared/sql/syntax"
)

func (a *analyzer) create(s *scope, c *syntax.Create) {
	var fields []Field
	if c.Like != nil {
		fields = slices.Clone(a.schemaOf(*c.Like))
	}
	if c.Like == nil || fields != nil {
		fields = append(fields, fieldsOf(slices.Concat(c.Columns, c.Partition))...)
	}
	var r relation
	switch {
	case c.Query != nil:
		r = a.createdRows(s, c, fields)
		fields = a.withDeclared(fields, r.schema())
	case c.Location != "":
		r = a.externalRows(c.Location, fields)
	}
	if c.Empty {
		r = relation{}
	}
	if c.Temporary || a.isTemporaryName(c.Table) {
		if r.columns == nil {
			r.columns = columnsOf(fields)
		}
		a.setTemporary(c.Table, r)
		return
	}
	action := Create
	switch {
	case c.IfNotExists:
		action = CreateIfMissing
	case c.OrReplace:
		action = Replace
	}
	w := a.lineage(r)
	w.Target, w.Action, w.View = a.dataset(c.Table), action, c.View || c.Query == nil && c.Location != ""
	w.Schema = fields
	a.result.Writes = append(a.result.Writes, w)
	if !c.IfNotExists || a.schema(w.Target) == nil {
		a.result.Schemas[a.SchemaKey(w.Target)] = fields
	}
}

// createdRows names the columns of CREATE ... AS.
func (a *analyzer) createdRows(s *scope, c *syntax.Create, fields []Field) relation {
	r := a.rowsFor(s, c.Query, c.Temporary || a.isTemporaryName(c.Table))
	listed := r.listed()
	typed := len(fields) > 0 && fields[0].Type != ""
	byName := typed && (a.Dialect.Has(dialect.DeclaredByName) || len(fields) != len(listed) && !r.hasStar())
	if !byName {
		r = r.renamed(fieldNames(fields))
	}
	return a.storedIn(fields, r)
}

// withDeclared returns the columns of a query, behind those that MySQL's statement only declares.
func (a *analyzer) withDeclared(declared, selected []Field) []Field {
	if selected == nil || !a.Dialect.Has(dialect.DeclaredByName) {
		return selected
	}
	a.spend(len(declared) * len(selected) / scansPerStep)
	names := fieldNames(selected)
	return append(slices.DeleteFunc(declared, func(f Field) bool { return hasName(names, f.Name) }), selected...)
}

// externalRows returns what a table shows of the files at its location.
func (a *analyzer) externalRows(location string, fields []Field) relation {
	r, star := a.read(a.dataset(syntax.Name{Path: location}))
	if fields != nil {
		r.columns = nil
	}
	for _, f := range fields {
		c := a.behind(&star, f.Name)
		c.implied, c.declared = false, f.Type
		r.columns = append(r.columns, c)
	}
	return r.withoutRules()
}

func fieldsOf(definitions []syntax.ColumnDefinition) []Field {
	var fields []Field
	for _, d := range definitions {
		f := Field{d.Name, d.Type}
		if d.Collation != "" {
			f.Type += " collate " + d.Collation
		}
		fields = append(fields, f)
	}
	return fields
}

func columnsOf(fields []Field) []column {
	var columns []column
	for _, f := range fields {
		c := named(f.Name, value{})
		c.declared = f.Type
		columns = append(columns, c)
	}
	return columns
}

func (a *analyzer) drop(d *syntax.Drop) {
	t := a.temporary(d.Table)
	switch {
	case t != nil && d.OnlyRows:
		a.setTemporary(d.Table, relation{columns: columnsOf(t.schema())})
	case t != nil:
		delete(a.temporaries, a.temporaryKey(d.Table))
	case a.isTemporaryName(d.Table), !d.OnlyRows && a.willBeTemporary(d.Table):
	case d.OnlyRows:
		a.write(d.Table, relation{}, Truncate)
	default:
		a.write(d.Table, relation{}, Drop)
	}
}

// willBeTemporary reports whether the script makes a temporary table of a name, which it may drop first to be sure.
func (a *analyzer) willBeTemporary(name syntax.Name) bool {
	return len(name.Parts) == 1 && a.temporaryNames[strings.ToLower(name.Last())]
}

// rename copies a table to its new name, and drops the old one.
func (a *analyzer) rename(r *syntax.Rename) {
	if t := a.temporary(r.From); t != nil && !r.Swap {
		delete(a.temporaries, a.temporaryKey(r.From))
		a.keepTemporary(r.To, t)
		return
	}
	from, to := a.dataset(r.From), a.dataset(r.To)
	fromSchema, toSchema := a.schema(from), a.schema(to)
	a.move(from, to, fromSchema)
	if r.Swap {
		a.move(to, from, toSchema)
		return
	}
	a.write(r.From, relation{}, Drop)
}

func (a *analyzer) move(from, to string, schema []Field) {
	r, star := a.read(from)
	r.columns = []column{star}
	w := a.lineage(r)
	w.Target, w.Action = to, Replace
	a.result.Writes = append(a.result.Writes, w)
	a.result.Schemas[a.SchemaKey(to)] = schema
}
