package sql

import (
	"slices"

	"etlog/shared/sql/syntax"
)

// merge sees the statement as its source, left joined to the table.
func (a *analyzer) merge(s *scope, m *syntax.Merge) {
	target := a.addTarget(s, m.Table)
	a.from(s, m.Using)
	both := s.visible
	using := both[len(target.columns):]
	a.filter(s, m.On, sides{outer: true, optional: target.columns})
	a.matchKeys(s, m.Keys, target.columns, using)

	var updated, inserted []relation
	provable := true
	for _, b := range insertsFirst(m.Branches) {
		switch {
		case !b.HasTarget:
			s.visible = using
		case !b.HasSource:
			s.visible = target.columns
			provable = provable && b.Set == nil
		default:
			s.visible = both
		}
		s.steer(a.combine(s, b.Conditions...))
		switch {
		case b.All:
			s.visible = using
			row := a.namedAsIn(m.Table.Name, relation{columns: a.finish(s, a.star(s, &syntax.Star{Except: b.Except}), false)}, b.ByPosition)
			if b.HasTarget {
				updated = append(updated, row)
			} else {
				inserted = append(inserted, row)
			}
		case b.Set != nil:
			updated = append(updated, a.updatedRow(s, target, a.assignments(s, target, b.Set)))
		case b.Values != nil:
			inserted = append(inserted, a.insertedRow(s, m.Table.Name, b))
		}
	}
	r := a.either(s, target, updated, inserted)
	if !provable { // a row that no row of the source matches is written too
		r = r.withoutRules()
	}
	a.write(a.changedTable(s, target), r, Merge)
	s.visible = both
	a.output(s, target, m.Output)
}

// insertsFirst starts with the branches that see only the source. What they name is then known to be the source's.
func insertsFirst(branches []syntax.MergeBranch) []syntax.MergeBranch {
	var inserts, others []syntax.MergeBranch
	for _, b := range branches {
		if b.HasTarget {
			others = append(others, b)
		} else {
			inserts = append(inserts, b)
		}
	}
	return append(inserts, others...)
}

// matchKeys joins the rows of a table to the proposed ones that have the same keys, if any do.
func (a *analyzer) matchKeys(s *scope, keys []string, table, proposed []*binding) {
	for _, key := range keys {
		old, fresh := a.resultOf(a.find(table, key)), a.resultOf(a.find(proposed, key))
		s.steer(old.with(fresh.value))
		if old.copyOf != nil && fresh.copyOf != nil {
			a.equate(s, old, fresh, sides{outer: true, optional: table})
		}
	}
}

// namedAsIn gives a row the columns that a table has, if those are known.
func (a *analyzer) namedAsIn(table syntax.Name, r relation, byPosition bool) relation {
	names := fieldNames(a.schemaOf(table))
	switch {
	case names == nil:
	case byPosition:
		return a.inTableOrder(r, names, nil)
	default:
		r.columns = slices.DeleteFunc(r.columns, func(c column) bool { return !c.star && !hasName(names, c.name) })
	}
	return r
}

func (a *analyzer) insertedRow(s *scope, table syntax.Name, b syntax.MergeBranch) relation {
	var outputs []output
	allNamed := true
	for _, e := range b.Values {
		name := a.impliedName(e)
		allNamed = allNamed && name != ""
		outputs = append(outputs, outputOf(name, a.evaluate(s, e)))
	}
	r, schema := relation{columns: a.finish(s, outputs, false)}, fieldNames(a.schemaOf(table))
	switch {
	case b.Columns != nil:
		return r.renamed(b.Columns)
	case schema == nil && !allNamed:
		return a.unnamed(r)
	}
	return a.inTableOrder(r, schema, nil)
}

// either returns the row that any one of a statement's branches writes. The branches share their uses, so a match must hold in
// all of them, except that the table's own rows give nothing to those that are inserted.
func (a *analyzer) either(s *scope, target *source, updated, inserted []relation) relation {
	branches := slices.Concat(updated, inserted)
	var r relation
	for _, branch := range branches {
		branch.columns = slices.Clone(branch.columns)
		for i, c := range branch.columns {
			if c.implied && !branch.hasStar() {
				branch.columns[i].value = value{}
			}
		}
		r = a.uniteByName(r, branch)
	}
	isOwn := func(m ref) bool { return slices.Contains(target.uses, m.use()) }
	for i := range r.columns {
		c := &r.columns[i]
		c.ifNotNull = nil
		for n, branch := range branches {
			holds := a.matchesIn(branch, c)
			c.matches = c.matches.filtered(func(m ref) bool { return holds.has(m) || n >= len(updated) && isOwn(m) })
		}
	}
	// The table is its own source only where its columns are read.
	r.indirect = setOf(slices.Concat(s.indirect, r.indirect)).filtered(func(m ref) bool { return m.column() != rowsOnly || !isOwn(m) })
	return r
}

func (a *analyzer) matchesIn(r relation, c *column) refs {
	if c.star {
		if star := r.onlyStar(); star != nil {
			return star.matches
		}
		return nil
	}
	found, _ := a.columnOf(r, c.name)
	return found.matches
}
