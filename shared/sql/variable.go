package sql

import (
	"strings"

	"etlog/shared/sql/dialect"
	"etlog/shared/sql/syntax"
)

// assign adds to what variables may hold. A row's variable holds the last query alone.
func (a *analyzer) assign(s *scope, c *syntax.Assign) {
	var r relation
	if c.Query != nil {
		r = a.inOrder(s, c.Query).withoutRules()
	}
	columns := spread(r.listed(), len(c.Names))
	for i, name := range c.Names {
		held := r
		if len(columns) == len(c.Names) && (len(columns) > 1 || !c.Row && !r.hasStar()) {
			v := a.variables[name].asValue().with(columns[i].value)
			held.columns = []column{starOf(v)}
		}
		a.variables[name] = a.bounded(held, 0)
	}
}

// inOrder analyzes a query whose rows are taken one at a time, so that their order decides a value.
func (a *analyzer) inOrder(s *scope, q *syntax.Query) relation {
	ordered := *q
	ordered.Limited = true
	return a.query(s, &ordered)
}

// variable returns the value of a variable, or of its field if that is not empty.
func (a *analyzer) variable(name, field string) (value, bool) {
	key := strings.ToLower(name)
	r, ok := a.variables[key]
	if !ok { // Snowflake sets a, and reads $a
		r, ok = a.variables[strings.TrimPrefix(key, "$")]
	}
	if !ok {
		return value{}, false
	}
	if field != "" {
		if c, found := a.columnOf(r, field); found {
			r.columns = []column{c}
		}
	}
	return a.newCopier(nil).value(r.asValue()), true
}

// element returns the value of what looks like a call and indexes one of Oracle's collections, or of its field.
func (a *analyzer) element(c *syntax.Call, field string) (value, bool) {
	if !a.Dialect.Has(dialect.Packages) {
		return value{}, false
	}
	return a.variable(c.Name, field)
}

// fieldsOfValue returns the columns of name.*, where that is no table: those of a row's variable, or of a struct.
func (a *analyzer) fieldsOfValue(s *scope, name []string) []output {
	row := a.variables[strings.ToLower(strings.Join(name, "."))]
	if row.columns == nil {
		return []output{{column: starOf(a.resolve(s, name).value)}}
	}
	copier := a.newCopier(nil)
	outputs := make([]output, len(row.columns))
	for i, c := range row.columns {
		c.value = copier.value(c.with(value{indirect: row.indirect}))
		outputs[i].column = c
	}
	return outputs
}

func (a *analyzer) enterRoutine(r *syntax.Routine) {
	a.leaveRoutine()
	a.routine = r.Name.Last()
	a.scriptVariables, a.variables = a.variables, map[string]relation{}
}

func (a *analyzer) leaveRoutine() {
	if a.scriptVariables != nil {
		a.variables, a.scriptVariables, a.routine = a.scriptVariables, nil, ""
	}
}

// fromOtherRows returns what a SELECT itself has given a variable by the time that a row reads it.
func (a *analyzer) fromOtherRows(s *scope, name string) value {
	values, ok := s.assigned[name]
	if !ok {
		return value{}
	}
	delete(s.assigned, name)
	defer func() { s.assigned[name] = values }()
	return a.window(s, a.combine(s, values...), nil, nil)
}
