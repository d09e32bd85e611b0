package sql

import (
	"slices"
	"strconv"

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
	return r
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
	r.columns = r.listed()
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
	fresh := a.add(s, inserted, syntax.Alias{As: i.NewRow}, syntax.Name{})
	s.visible = visible
	for _, key := range i.Key {
		old, proposed := a.resultOf(a.find(target.columns, key)), a.resultOf(a.find(fresh.columns, key))
		s.steer(old.with(proposed.value))
		if old.copyOf != nil && proposed.copyOf != nil {
			a.equate(s, old, proposed, sides{outer: true, optional: target.columns})
		}
	}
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
