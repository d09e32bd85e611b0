package sql

import (
	"slices"
	"strconv"

	"etlog/shared/sql/syntax"
)

// query analyzes a query that can see the columns and common tables of a scope.
func (a *analyzer) query(outer *scope, q *syntax.Query) relation {
	defer a.memory.freeSince(a.memory.mark())
	first := a.nextUse()
	s := outer.inner()
	s.common = a.commonTables(outer, q.With)
	if sel, ok := q.Body.(*syntax.Select); ok {
		return a.bounded(a.selection(s, sel, q), first)
	}
	around := &scope{outer: outer, common: s.common}
	r := a.rows(around, q.Body)
	if q.Limited && q.OrderBy != nil {
		a.add(s, r, syntax.Alias{}, syntax.Name{})
		r = a.selection(s, &syntax.Select{Items: []syntax.Item{{Expr: &syntax.Star{}}}}, &syntax.Query{OrderBy: unqualified(q.OrderBy), Limited: true})
	}
	return a.bounded(r, first)
}

// unqualified drops the qualifiers of the columns that order a union, which name the tables of its first branch.
func unqualified(keys []syntax.Expr) []syntax.Expr {
	keys = slices.Clone(keys)
	for i, key := range keys {
		if c, ok := key.(*syntax.Column); ok {
			keys[i] = &syntax.Column{Parts: c.Parts[len(c.Parts)-1:]}
		}
	}
	return keys
}

// nested analyzes a query whose rows another one reads. That may count them, so the columns of a DISTINCT steer.
func (a *analyzer) nested(outer *scope, q *syntax.Query) relation {
	r := a.query(outer, q)
	if removesDuplicates(q) {
		r.indirect = r.indirect.with(r.whole().all())
	}
	return r
}

func removesDuplicates(rows syntax.Rows) bool {
	switch rows := rows.(type) {
	case *syntax.Select:
		return rows.Distinct
	case *syntax.Query:
		return removesDuplicates(rows.Body)
	case *syntax.SetOperation:
		return slices.ContainsFunc(rows.Branches, func(b syntax.Branch) bool { return b.Compares || removesDuplicates(b.Rows) })
	}
	return false
}

func (a *analyzer) rows(s *scope, rows syntax.Rows) relation {
	switch rows := rows.(type) {
	case *syntax.Query:
		return a.query(s, rows)
	case *syntax.SetOperation:
		return a.setOperation(s, rows.Branches)
	case *syntax.Values:
		return a.values(s, rows)
	}
	return a.query(s, &syntax.Query{Body: rows})
}

func (a *analyzer) values(s *scope, v *syntax.Values) relation {
	var columns [][]syntax.Expr
	for _, row := range v.Rows {
		for i, e := range row {
			if i == len(columns) {
				columns = append(columns, nil)
			}
			columns[i] = append(columns[i], e)
		}
	}
	var r relation
	for i, cells := range columns {
		r.columns = append(r.columns, named("column"+strconv.Itoa(i+1), a.combine(s, cells...)))
	}
	return r
}

// commonTables analyzes the entries of WITH, and returns them in front of those that were in force.
func (a *analyzer) commonTables(outer *scope, entries []syntax.CommonTable) *commonTable {
	s := &scope{outer: outer, common: outer.common}
	for _, entry := range entries {
		t := &commonTable{key: entry.Name, scalar: entry.Scalar, earlier: s.common}
		switch {
		case entry.Scalar && !isSubquery(entry.Query):
			t.expression = entry.Query.Body.(*syntax.Select).Items[0].Expr
		case entry.Recursive:
			a.recursion(&scope{outer: outer, common: t}, entry)
		case entry.Change != nil:
			a.command(s, entry.Change)
			t.relation = a.query(s, entry.Query).renamed(entry.Columns)
			if _, keepsRows := entry.Change.(*syntax.Delete); !keepsRows {
				t.relation = t.withoutRules()
			}
		default:
			t.relation = a.nested(s, entry.Query).renamed(entry.Columns)
		}
		for _, name := range entry.Tracking {
			t.columns = append(slices.Clip(t.columns), named(name, t.whole()))
		}
		s.common = t
	}
	return s.common
}

func isSubquery(q *syntax.Query) bool {
	_, ok := q.Body.(*syntax.Select).Items[0].Expr.(*syntax.Subquery)
	return ok
}

// recursion analyzes the scope's first common table again and again, until its lineage stops growing.
// A row may then come from any number of rows of each table, so no rule is kept.
func (a *analyzer) recursion(s *scope, entry syntax.CommonTable) {
	first, t := a.nextUse(), s.common
	anchor := &syntax.Query{With: entry.Query.With, Body: entry.Query.Body.(*syntax.SetOperation).Branches[0].Rows}
	t.relation = a.query(&scope{outer: s.outer, common: t.earlier}, anchor).renamed(entry.Columns).withoutRules()
	for size := -1; ; {
		r := a.query(s, entry.Query).renamed(entry.Columns).withoutRules()
		for u := first; u < a.nextUse(); u++ {
			a.uses[u].links = nil
		}
		t.relation = a.mergeUses(r, first)
		if t.size() <= size {
			return
		}
		size = t.size()
	}
}

func (r relation) size() int {
	size := len(r.indirect)
	for _, c := range r.columns {
		size += len(c.direct) + len(c.indirect)
	}
	return size
}

// setOperation unites the branches by halves, so that a long chain takes no quadratic time.
func (a *analyzer) setOperation(s *scope, branches []syntax.Branch) relation {
	if len(branches) == 1 {
		return a.rows(s, branches[0].Rows)
	}
	middle := len(branches) / 2
	if slices.ContainsFunc(branches[1:], func(b syntax.Branch) bool { return b.ByName != branches[1].ByName || b.Filters || b.NeedsLeft }) {
		middle = len(branches) - 1
	}
	left, right := a.setOperation(s, branches[:middle]), a.setOperation(s, branches[middle:])
	var r relation
	if branches[middle].ByName {
		r = a.uniteByName(left, right)
		r.columns = slices.DeleteFunc(r.columns, func(c column) bool {
			return branches[middle].NeedsLeft && !a.mayHave(left, c) || branches[middle].NeedsRight && !a.mayHave(right, c)
		})
	} else {
		r = a.uniteByPosition(left, right)
	}
	if branches[middle].Filters {
		r.indirect = r.indirect.with(r.whole().all())
	}
	if slices.ContainsFunc(branches[1:], func(b syntax.Branch) bool { return b.Compares }) {
		for i, c := range r.columns {
			if !a.comparesAsText(c.declared, c.declared) {
				r.columns[i].rule = rule{}
			}
		}
	}
	return r
}
