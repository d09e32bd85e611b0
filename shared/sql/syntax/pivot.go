package syntax

import (
	"strings"

	"etlog/shared/sql/dialect"
)

// pivot = PIVOT "(" aggregate, ... FOR columns IN "(" value, ... ")" ")" [alias]
func (p *parser) pivot(table Table) Table {
	if p.accept("unpivot") {
		return p.unpivot(table)
	}
	p.expect("pivot", "(")
	pivot := &Pivot{Table: table, Aggregates: p.items()}
	p.expect("for")
	pivot.For = oneOrEnclosed(p, p.operand)
	p.expect("in")
	if p.seesQuery() || p.sees("(", "any") {
		p.skipOne()
	} else {
		pivot.Values = enclosed(p, p.pivotValue)
	}
	p.skipTo()
	p.expect(")")
	pivot.Alias = p.alias()
	return pivot
}

// pivotValue returns the name of the column that a value makes.
func (p *parser) pivotValue() string {
	item := p.item()
	if item.Aliases != nil {
		return item.Aliases[0]
	}
	switch value := item.Expr.(type) {
	case *Column:
		return value.Parts[0]
	case *Literal:
		switch {
		case value.IsNumber && p.dialect.Has(dialect.AliasFirstPivots):
			return "_" + value.Value
		case !p.dialect.Has(dialect.UpperCaseNames): // Snowflake and Oracle keep the quotes
			return strings.Trim(item.Text, `'"`)
		}
	}
	return item.Text
}

// unpivot = UNPIVOT [INCLUDE NULLS] "(" names FOR names IN "(" columns [alias], ... ")" ")" [alias]
func (p *parser) unpivot(table Table) Table {
	p.skipAny("include", "exclude", "nulls")
	p.expect("(")
	u := &Unpivot{Table: table, Values: oneOrEnclosed(p, p.identifier)}
	p.expect("for")
	u.For = oneOrEnclosed(p, p.identifier)
	p.expect("in")
	u.In = enclosed(p, func() []Expr {
		columns := oneOrEnclosed(p, p.operand)
		p.skipTo(",")
		return columns
	})
	p.expect(")")
	u.Alias = p.alias()
	return u
}

// pivotStatement reads DuckDB's forms:
//
//	PIVOT table ON column, ... [USING aggregate, ...] [GROUP BY column, ...]
//	UNPIVOT table ON column, ... [INTO NAME name VALUE name, ...]
func (p *parser) pivotStatement() Table {
	widens := p.next().is("pivot")
	table := p.table()
	p.expect("on")
	if !widens {
		u := &Unpivot{Table: table, For: []string{"name"}, Values: []string{"value"}}
		for _, item := range p.items() {
			u.In = append(u.In, elementsOf(item.Expr))
		}
		if p.accept("into", "name") {
			u.For = []string{p.identifier()}
			p.expect("value")
			u.Values = list(p, p.identifier)
		}
		return u
	}
	pivot := &Pivot{Table: table}
	pivot.For = list(p, func() Expr {
		if !p.ahead(1).is("in") || p.seesQueryAhead(2) {
			return p.item().Expr
		}
		column := p.operand()
		p.expect("in")
		pivot.Values = oneOrEnclosed(p, p.pivotValue)
		return column
	})
	if len(pivot.For) > 1 || !p.tokens[p.at-1].is(")") { // only a list for one column settles the names
		pivot.Values = nil
	}
	if p.accept("using") {
		pivot.Aggregates = p.items()
	}
	if p.accept("group", "by") {
		pivot.GroupBy = list(p, p.identifier)
	}
	return pivot
}

func elementsOf(e Expr) []Expr {
	if tuple, ok := e.(*Tuple); ok {
		return tuple.Elements
	}
	return []Expr{e}
}
