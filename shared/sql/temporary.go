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
	if len(a.temporaries) == 0 || name.Parts == nil {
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
	a.keepTemporary(name, t)
}

func (a *analyzer) keepTemporary(name syntax.Name, t *temporary) {
	a.temporaries[a.temporaryKey(name)] = t
	if a.calls == nil && len(a.readings) > 0 { // a function may read it
		a.readings = map[*function]reading{}
	}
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

func temporaryNames(script *syntax.Script) map[string]bool {
	names := map[string]bool{}
	for _, s := range script.Statements {
		if c, ok := s.Command.(*syntax.Create); ok && c.Temporary {
			names[strings.ToLower(c.Table.Last())] = true
		}
	}
	return names
}

// rowsFor analyzes the query that fills a table. A temporary one is as good as a subquery.
func (a *analyzer) rowsFor(s *scope, q *syntax.Query, isTemporary bool) relation {
	if isTemporary {
		return a.nested(s, q)
	}
	return a.query(s, q)
}
