package sql

import (
	"slices"

	"etlog/shared/sql/syntax"
)

// sides says what a condition holds for. The zero value is an inner join or WHERE, which every row passes.
type sides struct {
	// outer marks an outer join. Its condition holds only for the rows that have the optional side.
	outer    bool
	optional []*binding
	// unproved, unless it is nil, gathers the equalities that hold only for the rows that have both sides.
	unproved *[][2]*binding
}

// holds reports whether a column is one of a join's side.
func holds(side []*binding, b *binding) bool {
	return slices.ContainsFunc(side, func(o *binding) bool { return o.original() == b || slices.Contains(o.found, b) })
}

// filter takes in a condition, and learns from the equalities that it cannot hold without.
func (a *analyzer) filter(s *scope, condition syntax.Expr, j sides) {
	outer := s.inCondition
	s.inCondition = true
	defer func() { s.inCondition = outer }()
	switch e := condition.(type) {
	case *syntax.And:
		for _, operand := range e.Operands {
			a.filter(s, operand, j)
		}
	case *syntax.Equal:
		a.equality(s, e, j)
	case *syntax.In:
		a.membership(s, e, j)
	default:
		s.steer(a.evaluate(s, e).value)
	}
}

func (a *analyzer) equality(s *scope, e *syntax.Equal, j sides) {
	left, right := a.evaluate(s, e.Left), a.evaluate(s, e.Right)
	s.steer(left.value)
	s.steer(right.value)
	if left.copyOf == nil || right.copyOf == nil || a.mayBeCorrelated(s, e, left, right) {
		return
	}
	switch { // Oracle marks the optional side in the condition
	case hasOuterMark(e.Left):
		j = sides{outer: true, optional: []*binding{left.copyOf}}
	case hasOuterMark(e.Right):
		j = sides{outer: true, optional: []*binding{right.copyOf}}
	}
	a.equate(s, left, right, j)
}

func hasOuterMark(e syntax.Expr) bool {
	if cast, ok := e.(*syntax.Cast); ok {
		return hasOuterMark(cast.Value)
	}
	c, ok := e.(*syntax.Column)
	return ok && c.Optional
}

// mayBeCorrelated reports whether a subquery seems to compare two columns of one table without a schema. One of them is
// then more likely the outer query's, and counts as that too.
func (a *analyzer) mayBeCorrelated(s *scope, e *syntax.Equal, left, right result) bool {
	hasBoth := func(b *binding) bool {
		return slices.Contains(b.found, left.copyOf) && slices.Contains(b.found, right.copyOf)
	}
	if s.outerColumns() == nil || !slices.ContainsFunc(s.visible, hasBoth) {
		return false
	}
	for _, side := range []syntax.Expr{e.Left, e.Right} {
		c, ok := side.(*syntax.Column)
		if !ok || len(c.Parts) > 1 {
			continue
		}
		for _, b := range s.outerColumns() {
			if b.covers(c.Parts[0]) {
				a.guessed = true
				s.steer(a.behind(&b.column, c.Parts[0]).value)
			}
		}
	}
	return true
}

// equate learns that two columns are equal and not null.
func (a *analyzer) equate(s *scope, left, right result, j sides) {
	if !a.comparesAsText(left.declared, right.declared) {
		return
	}
	for _, pair := range [][2]*binding{{left.copyOf, right.copyOf}, {right.copyOf, left.copyOf}} {
		// A row of the outer query, or of an outer join's kept side, is there whether or not the condition holds.
		from, to := pair[0], pair[1]
		switch {
		case from.scope != s:
		case !j.outer || holds(j.optional, from) && !holds(j.optional, to):
			a.follow(from, to)
		case j.unproved != nil:
			*j.unproved = append(*j.unproved, pair)
		}
	}
}

// follow learns that wherever from's rows give anything, to has the same value, which is not null.
func (a *analyzer) follow(from, to *binding) {
	for _, p := range from.ifNotNull {
		a.link(p.from, p.to)
	}
	a.linkAll(from.matches, to.witnesses)
	from.equals = append(from.equals, to)
	a.addMatches(to, from.matches)
}

func (a *analyzer) addMatches(b *binding, matches refs) {
	a.spend(len(matches))
	missing := matches.filtered(func(m ref) bool { return !b.matches.has(m) })
	if len(missing) == 0 {
		return
	}
	a.spend(len(b.matches) / scansPerStep)
	b.matches = b.matches.with(missing)
	for _, equal := range b.equals {
		a.addMatches(equal, missing)
	}
}

func (a *analyzer) linkAll(matches, witnesses refs) {
	for _, m := range matches {
		for _, w := range witnesses {
			a.link(m, w)
		}
	}
}

func (a *analyzer) link(from, to ref) {
	u, l := &a.uses[from.use()], link{from.column(), to}
	a.spend(1 + len(u.links)/scansPerStep)
	if from.use() != to.use() && !slices.Contains(u.links, l) {
		u.links = append(u.links, l)
	}
}

// membership takes in `a IN (SELECT b ...)`. Only the subquery's rows with b = a let a row pass.
func (a *analyzer) membership(s *scope, e *syntax.In, j sides) {
	tested := []syntax.Expr{e.Value}
	if tuple, ok := e.Value.(*syntax.Tuple); ok {
		tested = tuple.Elements
	}
	rows := a.query(s, e.Query)
	s.steer(rows.asValue())
	for i, element := range tested {
		r := a.evaluate(s, element)
		s.steer(r.value)
		if j.outer || r.copyOf == nil || len(rows.columns) != len(tested) || rows.hasStar() {
			continue
		}
		if c := rows.columns[i]; a.comparesAsText(r.declared, c.declared) {
			a.follow(&binding{column: c}, r.copyOf)
		}
	}
}
