package sql

import (
	"slices"
	"strings"

	"etlog/shared/sql/dialect"
	"etlog/shared/sql/syntax"
)

// A result is what is known of an expression.
type result struct {
	value
	// copyOf is the column whose text the expression has in every row, or nil.
	copyOf   *binding
	declared string
}

func (a *analyzer) evaluate(s *scope, e syntax.Expr) result {
	a.spend(1)
	switch e := e.(type) {
	case *syntax.Column:
		return a.nameOrCall(s, e.Parts)
	case *syntax.Qualifier:
		return a.qualifier(s, e.Parts)
	case *syntax.Position:
		return a.position(s, e)
	case *syntax.Variable:
		v, _ := a.variable(e.Name, "")
		return result{value: v.with(a.fromOtherRows(s, e.Name))}
	case *syntax.EachColumn:
		return a.eachColumn(s, e.Star)
	case *syntax.Star:
		return result{value: relation{columns: a.finish(s, a.star(s, e), false)}.whole()}
	case *syntax.Cast:
		r := a.evaluate(s, e.Value)
		if !a.keepsText(r.declared, e.Type) || a.classOf(r.declared) == caselessType {
			r.copyOf = nil
		}
		r.declared = e.Type
		return r
	case *syntax.Call:
		return result{value: a.call(s, e)}
	case *syntax.Subquery:
		return result{value: a.subquery(s, e)}
	case *syntax.In:
		return result{value: a.evaluate(s, e.Value).with(a.query(s, e.Query).asValue())}
	case *syntax.Lambda:
		outer := s.parameters
		s.parameters = slices.Concat(outer, e.Parameters)
		defer func() { s.parameters = outer }()
		return result{value: a.evaluate(s, e.Body).value}
	case *syntax.Field:
		return a.field(s, e)
	case *syntax.Subscript:
		return result{value: a.combine(s, e.Value, e.Index)}
	case *syntax.Equal:
		return result{value: a.combine(s, e.Left, e.Right)}
	case *syntax.And:
		return result{value: a.combine(s, e.Operands...)}
	case *syntax.Tuple:
		return result{value: a.combine(s, e.Elements...)}
	case *syntax.List:
		return result{value: a.combine(s, e.Elements...)}
	case *syntax.Operation:
		return result{value: a.combine(s, e.Operands...)}
	}
	return result{} // a literal, or no expression
}

// combine returns the value of something that is computed from expressions.
func (a *analyzer) combine(s *scope, operands ...syntax.Expr) value {
	if len(operands) == 1 {
		return a.evaluate(s, operands[0]).value
	}
	var direct, indirect []ref
	for _, operand := range operands {
		r := a.evaluate(s, operand)
		a.spend(len(r.direct) + len(r.indirect))
		direct, indirect = append(direct, r.direct...), append(indirect, r.indirect...)
	}
	return value{setOf(direct), setOf(indirect)}
}

// field evaluates a part of a value. That of a table's row or a row's variable, as in (t).a or :new.a, is a column.
func (a *analyzer) field(s *scope, f *syntax.Field) result {
	switch row := f.Value.(type) {
	case *syntax.Variable:
		v, _ := a.variable(row.Name, f.Name)
		return result{value: v}
	case *syntax.Call:
		if v, ok := a.element(row, f.Name); ok {
			return result{value: v.with(a.combine(s, row.Arguments...))}
		}
	case *syntax.Star:
		if row.Table != nil && f.Name != "" {
			return a.resolve(s, append(slices.Clip(row.Table), f.Name))
		}
	case *syntax.Column:
		src := s.source(row.Parts)
		if src != nil && src.table.Parts != nil && f.Name != "" && !a.Dialect.Has(dialect.ColonPaths) && a.known(s.visible, row.Parts[0]) == nil {
			return a.resolve(s, append(slices.Clip(row.Parts), f.Name))
		}
	}
	return result{value: a.evaluate(s, f.Value).value}
}

// qualifier tells the column of a.upper() from the schema of a.f(b).
func (a *analyzer) qualifier(s *scope, parts []string) result {
	if r, ok := a.qualified(s, parts); ok {
		return r
	}
	if a.known(s.visible, parts[0]) != nil || a.Dialect.Has(dialect.MethodCalls) && !strings.EqualFold(parts[0], "main") {
		return a.resolve(s, parts)
	}
	return result{}
}

func (a *analyzer) call(s *scope, c *syntax.Call) value {
	arguments := c.Arguments
	if len(arguments) > 0 {
		star, isStar := arguments[0].(*syntax.Star)
		column, isColumn := arguments[0].(*syntax.Column)
		switch {
		case isStar && star.Table == nil && (c.Name == "count" || c.Name == "count_big"):
			arguments = arguments[1:]
		case isColumn && c.Name == "values": // MySQL's name for the row that was to be inserted
			return a.resolve(s, append([]string{"excluded"}, column.Parts...)).value
		}
	}
	read, _ := a.readBy(c)
	element, _ := a.element(c, "")
	v := a.combine(s, arguments...).with(read).with(element)
	switch {
	case c.Over != nil:
		partition, order := s.windowClauses(c.Over)
		return a.window(s, v, partition, order)
	case dialect.IsAggregate(c.Name):
		s.grouped = true
		s.aggregates++
	}
	return v
}

func (a *analyzer) subquery(s *scope, q *syntax.Subquery) value {
	r := a.query(s, q.Query)
	if body, ok := q.Query.Body.(*syntax.Select); ok && q.Exists && len(body.Items) == 1 {
		if _, isStar := body.Items[0].Expr.(*syntax.Star); isStar {
			r.columns = nil
		}
	}
	return r.asValue()
}

// asValue returns the value of a subquery.
func (r relation) asValue() value { return r.whole().with(value{indirect: r.indirect}) }
