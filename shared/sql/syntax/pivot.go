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
