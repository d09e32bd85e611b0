package sql

import (
	"fmt"

	"etlog/shared/sql/dialect"
	"etlog/shared/sql/syntax"
)

// tableFunction adds the rows that a function makes. Each of its columns comes from all arguments, except in UNNEST(a, b).
func (a *analyzer) tableFunction(s *scope, f *syntax.TableFunction) {
	if files := filesOf(f.Call); files != nil {
		a.files(s, files, f.Alias)
		return
	}
	names, known := dialect.TableFunction(f.Name)
	if !known && f.View.Parts != nil && a.schemaOf(f.View) != nil {
		s.steer(a.combine(s, f.Arguments...))
		a.tableName(s, &syntax.TableName{Name: f.View, Alias: f.Alias})
		return
	}
	all, defined := a.readBy(f.Call)
	switch {
	case defined:
		a.warn(f.Line, fmt.Sprintf("each column of the table function %s is taken to come from all that it returns", f.Name))
	case !known:
		a.warn(f.Line, fmt.Sprintf("what the table function %s reads, beside its arguments, is not known", f.Name))
	}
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

// filesOf returns the paths that a function reads, or nil if it reads none or they are computed.
func filesOf(c *syntax.Call) (paths []string) {
	if !dialect.ReadsFile(c.Name) || len(c.Arguments) == 0 {
		return nil
	}
	arguments := c.Arguments[:1]
	if list, ok := arguments[0].(*syntax.List); ok {
		arguments = list.Elements
	}
	for _, argument := range arguments {
		path, ok := argument.(*syntax.Literal)
		if !ok || path.Value == "" {
			return nil
		}
		paths = append(paths, path.Value)
	}
	return paths
}

// files adds the rows of some files as one table.
func (a *analyzer) files(s *scope, paths []string, alias syntax.Alias) {
	all, _ := a.read(a.dataset(syntax.Name{Path: paths[0]}))
	for _, path := range paths[1:] {
		r, _ := a.read(a.dataset(syntax.Name{Path: path}))
		all = a.uniteByName(all, r)
	}
	a.add(s, all, alias, syntax.Name{Path: paths[0]})
}
