package sql

import (
	"fmt"
	"slices"
	"strings"

	"etlog/shared/sql/dialect"
	"etlog/shared/sql/syntax"
)

// from adds the tables of a FROM clause to a scope.
func (a *analyzer) from(s *scope, t syntax.Table) {
	switch t := t.(type) {
	case *syntax.TableName:
		a.tableName(s, t)
	case *syntax.Derived:
		around := s
		if !t.Lateral {
			around = &scope{outer: s.outer, common: s.common}
		}
		a.add(s, a.nested(around, t.Query), t.Alias, syntax.Name{})
	case *syntax.TableFunction:
		a.tableFunction(s, t)
	case *syntax.Join:
		a.join(s, t)
	case *syntax.Pivot:
		a.pivot(s, t)
	case *syntax.Unpivot:
		a.unpivot(s, t)
	}
}

func (a *analyzer) tableName(s *scope, t *syntax.TableName) {
	if len(t.Parts) == 1 {
		if common := s.common.find(t.Parts[0], false); common != nil {
			a.addCopy(s, common.relation, a.newCopier(s.outer), t)
			return
		}
		if strings.EqualFold(t.Parts[0], "dual") {
			return
		}
	}
	if len(t.Parts) > 1 && a.Dialect.Has(dialect.ArraysInFrom) && s.sourceAround(t.Parts[:1]) != nil {
		alias := t.Alias
		if alias.As == "" {
			alias.As = t.Last()
		}
		array := &syntax.Call{Name: "unnest", Arguments: []syntax.Expr{&syntax.Column{Parts: t.Parts}}}
		a.tableFunction(s, &syntax.TableFunction{Call: array, Alias: alias})
		return
	}
	if temporary := a.temporary(t.Name); temporary != nil {
		a.guessed = a.guessed || temporary.guessed
		a.addCopy(s, temporary.relation, a.newCopier(nil), t)
		return
	}
	if a.isTemporaryName(t.Name) {
		a.warn(a.statement.Line, fmt.Sprintf("the temporary table %s is filled outside the script", t.Last()))
		a.add(s, relation{columns: []column{starOf(value{})}}, t.Alias, t.Name)
		return
	}
	r, star := a.read(a.dataset(t.Name))
	src := a.add(s, r, t.Alias, t.Name)
	if !r.hasStar() { // for a column that the schema lacks, such as a hidden one
		star.implied = true
		src.unlisted = &binding{column: star, scope: s}
	}
}

// read makes a new use of a dataset. It also returns the star that stands for any of its columns.
func (a *analyzer) read(dataset string) (relation, column) {
	schema := a.schema(dataset)
	if _, isOwn := a.result.Schemas[a.SchemaKey(dataset)]; !isOwn && a.tables[dataset] == nil {
		a.steps += stepsPerField * len(schema)
	}
	t := a.table(dataset)
	t.expect(len(schema))
	u := a.newUse(t)
	all := make(refs, 0, len(schema)+1)
	copied := func(c column, n columnNumber) column {
		all = append(all, refTo(u, n))
		c.direct = slices.Clip(all[len(all)-1:])
		c.rule = rule{matches: c.direct, witnesses: c.direct}
		return c
	}
	r, star := relation{indirect: refs{refTo(u, rowsOnly)}}, copied(starOf(value{}), sameName)
	r.columns = a.memory.columns.take(len(schema))[:0]
	if schema == nil {
		r.columns = []column{star}
	}
	for _, field := range schema {
		c := named(field.Name, value{})
		c.declared = field.Type
		r.columns = append(r.columns, copied(c, t.number(field.Name)))
	}
	return r, star
}

// tableFunction adds the rows that a function makes. Each of its columns comes from all arguments, except in UNNEST(a, b).
func (a *analyzer) tableFunction(s *scope, f *syntax.TableFunction) {
	if file, ok := fileOf(f.Call); ok {
		a.tableName(s, &syntax.TableName{Name: syntax.Name{Path: file}, Alias: f.Alias})
		return
	}
	names, known := dialect.TableFunction(f.Name)
	if !known {
		a.warn(f.Line, fmt.Sprintf("what the table function %s reads, beside its arguments, is not known", f.Name))
	}
	var all value
	arguments := make([]result, len(f.Arguments))
	for i, argument := range f.Arguments {
		arguments[i] = a.evaluate(s, argument)
		all = all.with(arguments[i].value)
	}
	s.steer(all)
	if f.InPlace {
		if array := arguments[0].copyOf; array != nil {
			array.rule = rule{}
		}
		return
	}
	switch {
	case f.Alias.Columns != nil:
		names = f.Alias.Columns
	case f.Call.Columns != nil:
		names = f.Call.Columns
	case names == nil && known && f.As != "":
		names = []string{f.As}
	case names == nil && known && a.Dialect.Has(dialect.FunctionNames):
		names = []string{f.Name}
	}
	var r relation
	for i, name := range names {
		v := all
		if f.Name == "unnest" && len(arguments) > 1 && len(names)-len(arguments) <= 1 && i < len(arguments) {
			v = arguments[i].value
		}
		r.columns = append(r.columns, named(a.foldKnown(f, name), v))
	}
	if names == nil {
		r.columns = append(r.columns, starOf(all))
	}
	if f.Ordinal != "" {
		r.columns = append(r.columns, named(f.Ordinal, all))
	}
	src := a.add(s, r, syntax.Alias{As: f.As}, syntax.Name{})
	src.unlisted = &binding{column: starOf(all), scope: s}
}

// foldKnown spells the name that a function gives a column as the dialect does.
func (a *analyzer) foldKnown(f *syntax.TableFunction, name string) string {
	if f.Alias.Columns != nil || f.Call.Columns != nil || name == f.As {
		return name
	}
	return a.Dialect.Fold(name)
}

func fileOf(c *syntax.Call) (string, bool) {
	if !dialect.ReadsFile(c.Name) || len(c.Arguments) == 0 {
		return "", false
	}
	path, ok := c.Arguments[0].(*syntax.Literal)
	if !ok || path.Value == "" {
		return "", false
	}
	return path.Value, true
}
