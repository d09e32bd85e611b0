package sql

import (
	"slices"
	"strings"

	"etlog/shared/sql/dialect"
	"etlog/shared/sql/syntax"
)

// A temporary is a table that lasts no longer than the script. Whatever reads it reads what filled it.
type temporary struct {
	relation
	tables  []*table
	guessed bool
}

// temporary returns nil for a name that no temporary table has.
func (a *analyzer) temporary(name syntax.Name) *temporary {
	if len(a.temporaries) == 0 || name.Path != "" {
		return nil
	}
	return a.temporaries[a.temporaryKey(name)]
}

func (a *analyzer) temporaryKey(name syntax.Name) string {
	if len(name.Parts) > 1 && !a.isTemporaryName(name) && !strings.EqualFold(name.Parts[0], "temp") {
		return a.dataset(name)
	}
	return strings.ToLower(name.Last())
}

// isTemporaryName reports whether only a temporary table can have a name.
func (a *analyzer) isTemporaryName(name syntax.Name) bool {
	last := name.Last()
	if a.Dialect.Has(dialect.HashTemporaries) && (strings.HasPrefix(last, "#") || strings.HasPrefix(last, "@")) {
		return true
	}
	return len(name.Parts) == 2 && hasName([]string{"pg_temp", "_session", "global_temp"}, name.Parts[0])
}

func (a *analyzer) setTemporary(name syntax.Name, r relation) {
	t := &temporary{relation: a.bounded(r, 0), guessed: a.guessed}
	for _, u := range t.uses() {
		t.tables = append(t.tables, a.uses[u].table)
	}
	t.tables = distinctTables(t.tables)
	a.temporaries[a.temporaryKey(name)] = t
}

// changeTemporary adds a write to what a temporary table holds. It removes nothing, since the write may be in a branch.
func (a *analyzer) changeTemporary(name syntax.Name, written relation, action Action) {
	var held relation
	if t := a.temporary(name); t != nil && action != Overwrite {
		held, a.guessed = t.relation, a.guessed || t.guessed
	}
	held.columns, written.columns = slices.Clone(held.columns), slices.Clone(written.columns)
	for i := range written.columns {
		c := &written.columns[i]
		switch {
		case c.implied:
			c.value = value{}
		case action == Update || action == Merge:
			held = a.withoutRuleOf(held, c)
			if action == Update {
				c.indirect = c.indirect.with(written.indirect)
			}
		}
	}
	if action == Update {
		written.indirect = nil
	}
	a.setTemporary(name, a.uniteByName(held, written))
}

// withoutRuleOf forgets the rule of a column that is changed in place.
func (a *analyzer) withoutRuleOf(r relation, changed *column) relation {
	if changed.star {
		return r.withoutRules()
	}
	c, ok := a.columnOf(r, changed.name)
	if !ok {
		return r
	}
	c.rule = rule{}
	if i := slices.IndexFunc(r.columns, func(held column) bool { return held.key == c.key }); i >= 0 {
		r.columns[i] = c
	} else {
		r.columns = append(r.columns, c)
	}
	return r
}

// assign adds to what variables may hold. A row's variable holds the last query alone.
func (a *analyzer) assign(s *scope, c *syntax.Assign) {
	var r relation
	if c.Query != nil {
		r = a.query(s, c.Query).withoutRules()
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

func temporaryNames(script *syntax.Script) map[string]bool {
	names := map[string]bool{}
	for _, s := range script.Statements {
		if c, ok := s.Command.(*syntax.Create); ok && c.Temporary {
			names[strings.ToLower(c.Table.Last())] = true
		}
	}
	return names
}
