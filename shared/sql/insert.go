package sql

import (
	"slices"
	"strconv"
	"strings"

	"etlog/shared/sql/syntax"
)

func (a *analyzer) insert(s *scope, i *syntax.Insert) {
	action := Insert
	switch {
	case i.Overwrite && i.Partial:
		action = OverwritePartition
	case i.Overwrite:
		action = Overwrite
	case i.Upsert:
		action = Merge
	}
	var r relation
	switch {
	case i.Query == nil:
	case i.Load:
		r = a.load(s, i)
	default:
		r = a.insertedRows(s, i)
	}
	if i.OnConflict != nil {
		r = a.upsert(s, i, r)
	}
	a.write(i.Table, r, action)
	if i.Output != nil {
		written := s.inner()
		a.output(written, a.addTarget(written, &syntax.TableName{Name: i.Table}), i.Output)
	}
}

// output takes in OUTPUT INTO, which sees the tables of a change, and its target as `inserted` and `deleted`. It may be nil.
func (a *analyzer) output(change *scope, target *source, into *syntax.Insert) {
	if into == nil {
		return
	}
	s := change.inner()
	for _, name := range []string{"inserted", "deleted"} {
		s.sources = append(s.sources, &source{name: []string{name}, aliased: true, columns: target.columns, unlisted: target.unlisted})
	}
	r := a.insertedRows(s, into)
	r.indirect = r.indirect.with(setOf(slices.Clone(change.indirect)))
	a.write(into.Table, r, Insert)
}

// load reads a file into a table. A delimited file's columns are known by their positions.
func (a *analyzer) load(s *scope, i *syntax.Insert) relation {
	r := a.query(s, i.Query).withoutRules()
	names := i.Columns
	if names == nil {
		names = fieldNames(a.schemaOf(i.Table))
	}
	if !i.Delimited || names == nil {
		a.guessed = a.guessed || i.Delimited
		return r
	}
	file := r.indirect[0].use()
	a.uses[file].byPosition = true
	r.columns = nil
	for n, name := range names {
		r.columns = append(r.columns, named(name, value{direct: refs{refTo(file, a.uses[file].number(strconv.Itoa(n+1)))}}))
	}
	return a.withComputed(s, r, i.Set)
}

// withComputed applies the SET of LOAD DATA. The fields that it reads into variables are no columns.
func (a *analyzer) withComputed(outer *scope, fields relation, set []syntax.Assignment) relation {
	s := outer.inner()
	row := a.add(s, fields, syntax.Alias{}, syntax.Name{})
	isVariable := func(c column) bool { return strings.HasPrefix(c.name, "@") }
	for _, c := range fields.columns {
		if isVariable(c) {
			a.variables[c.key] = relation{columns: []column{starOf(c.value)}}
		}
	}
	fields.columns = slices.DeleteFunc(fields.columns, isVariable)
	fields.columns = append(fields.columns, a.finish(s, a.assignments(s, row, set), false)...)
	return fields
}

// insertedRows returns the rows of an INSERT under the names of the table's columns.
func (a *analyzer) insertedRows(s *scope, i *syntax.Insert) relation {
	r := a.rowsFor(s, i.Query, a.temporary(i.Table) != nil)
	var fixed []column
	var dynamic []string
	schema := fieldNames(a.schemaOf(i.Table))
	for _, p := range i.Partition {
		name := p.Columns[0].Parts[0]
		if p.Value == nil {
			dynamic = append(dynamic, name)
			continue
		}
		fixed = append(fixed, named(name, a.evaluate(s, p.Value).value))
		schema = slices.DeleteFunc(schema, func(field string) bool { return hasName([]string{name}, field) })
	}
	_, isValues := i.Query.Body.(*syntax.Values)
	switch {
	case i.ByName || i.Table.Path != "":
	case i.Columns != nil:
		dynamic = slices.DeleteFunc(dynamic, func(name string) bool { return hasName(i.Columns, name) })
		r = r.renamed(slices.Concat(i.Columns, dynamic))
	case isValues && schema == nil:
		r = a.unnamed(r)
	default:
		r = a.inTableOrder(r, schema, dynamic)
	}
	r.columns = slices.Concat(r.columns, fixed)
	return r
}

// unnamed stands for values that go into columns of which no name is known.
func (a *analyzer) unnamed(r relation) relation {
	v := r.whole()
	r.columns = nil
	if len(v.all()) > 0 {
		a.guessed, r.columns = true, []column{starOf(v)}
	}
	return r
}

// inTableOrder names the columns of an INSERT that lists none. Where the table's schema does not settle that, the query's
// own names are the best guess, and prove no rule. The names of last are known to be those of the last columns.
func (a *analyzer) inTableOrder(r relation, schema, last []string) relation {
	listed := r.listed()
	if len(schema) == len(listed) && !r.hasStar() {
		return r.renamed(schema)
	}
	a.guessed = true
	r = r.withoutRules()
	isForeign := func(c column) bool { return !c.star && !hasName(schema, c.name) }
	if schema != nil && slices.ContainsFunc(listed, isForeign) {
		return r.renamed(schema)
	}
	r.columns, a.guessedColumns = r.listed(), !r.hasStar()
	if first := len(r.columns) - len(last); first >= 0 && !slices.ContainsFunc(r.columns[first:], isStar) {
		for n, name := range last {
			r.columns[first+n] = r.columns[first+n].renamed(name)
		}
	}
	return r
}

// upsert is a MERGE of the inserted rows into the table.
func (a *analyzer) upsert(outer *scope, i *syntax.Insert, inserted relation) relation {
	// MySQL's assignments can also name the tables of the query.
	around := outer.inner()
	if sel, ok := i.Query.Select(); ok && sel.From != nil {
		a.from(around, sel.From)
	}
	s := around.inner()
	target := a.addTarget(s, &syntax.TableName{Name: i.Table, Alias: syntax.Alias{As: i.As}})
	visible := s.visible
	fresh := a.add(s, inserted, i.NewRow, syntax.Name{})
	if i.NewRow.Columns == nil {
		s.visible = visible
	}
	a.matchKeys(s, i.Key, target.columns, fresh.columns)
	s.steer(a.evaluate(s, i.Where).value)
	set := a.assignments(s, target, i.OnConflict)
	return a.either(s, target, []relation{a.updatedRow(s, target, set)}, []relation{inserted})
}

// schemaOf returns the columns of a table or temporary table, or nil.
func (a *analyzer) schemaOf(name syntax.Name) []Field {
	if t := a.temporary(name); t != nil {
		return t.schema()
	}
	return a.schema(a.dataset(name))
}

func fieldNames(fields []Field) []string {
	var names []string
	for _, f := range fields {
		names = append(names, f.Name)
	}
	return names
}
