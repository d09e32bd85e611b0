package syntax

import (
	"strconv"
	"strings"

	"etlog/shared/sql/dialect"
)

func (p *parser) primary() Expr {
	t := p.peek()
	switch t.kind {
	case number:
		return &Literal{p.next().value, true}
	case text:
		p.next()
		for p.peek().kind == text && p.peek().line > t.line { // on one line, the second is an alias
			p.next()
		}
		return &Literal{Value: t.value}
	case variable:
		return p.variable(nil)
	case quotedName:
		return p.named()
	case word:
		if e := p.special(); e != nil {
			return e
		}
		return p.named()
	}
	switch {
	case p.sees("("):
		return p.parenthesized()
	case p.sees("["):
		return p.collection("[", "]")
	case p.accept("{", "fn"), p.sees("{") && p.ahead(2).kind == text && p.accept("{", p.ahead(1).keyword()): // ODBC's escapes
		e := p.expression()
		p.expect("}")
		return e
	case p.sees("{"):
		return p.collection("{", "}")
	case p.accept("*"):
		return p.star(nil)
	case p.accept("?"):
		if p.touches() && p.peek().kind == number {
			p.next()
		}
		return &Literal{}
	case p.accept("%"): // Python's %s and %(name)s
		p.skipGroup()
		p.identifier()
		return &Literal{}
	case p.accept(":"):
		return &Variable{p.next().value}
	}
	p.unexpected()
	return nil
}

// variable reads @a, $a, or the $1 of a table.
func (p *parser) variable(table []string) Expr {
	name := p.next().value
	if n, err := strconv.Atoi(name[1:]); err == nil && name[0] == '$' && p.dialect.Has(dialect.ColonPaths) {
		return &Position{table, n}
	}
	if p.accept(":=") {
		return p.expression()
	}
	return &Variable{name}
}

// special reads the expressions that start with a keyword, and returns nil for any other word.
func (p *parser) special() Expr {
	name, next := p.peek().value, p.ahead(1)
	switch {
	case name == "case":
		return p.caseExpression()
	case p.accept("exists", "("):
		p.at--
		if p.seesQuery() {
			return &Subquery{Query: p.enclosedQuery(), Exists: true}
		}
		return p.call(name)
	case name == "interval" && (p.startsOperand(1) || next.is("-") && p.ahead(2).kind == number):
		return p.interval()
	case (name == "array" || name == "struct") && next.is("<"):
		p.next()
		p.skipAngles()
		if p.sees("(") {
			return p.call(name)
		}
		return p.primary()
	case name == "array" && next.is("["), name == "map" && next.is("{"):
		p.next()
		return p.primary()
	case p.accept("next", "value", "for"):
		p.nameParts()
		return &Literal{}
	case startsClause(name):
		p.unexpected()
	case next.is("(") || next.is("."):
	case p.dialect.IsConstant(name), strings.HasPrefix(name, "${") && strings.HasSuffix(name, "}"):
		p.next()
		return &Literal{}
	case isLiteralType(name) && (next.kind == text || p.ahead(2).is("time") && p.ahead(4).kind == text):
		p.typeName()
		p.next()
		return &Literal{}
	}
	return nil
}

func isLiteralType(name string) bool {
	switch name {
	case "date", "time", "datetime", "numeric", "bignumeric", "decimal", "json", "jsonb", "uuid", "real", "double", "integer", "int",
		"bigint", "boolean", "text", "varchar", "char", "ipaddress", "inet", "point":
		return true
	}
	return strings.HasPrefix(name, "timestamp")
}

// named reads a column, table.* or a call.
func (p *parser) named() Expr {
	parts := []string{p.identifier()}
	for p.sees(".") || p.sees("..") && p.dialect.Has(dialect.UseNamesDatabase) {
		p.at++
		switch {
		case p.accept("*"):
			return p.star(parts)
		case p.peek().kind == variable:
			return p.variable(parts)
		}
		parts = append(parts, p.identifier())
	}
	last := parts[len(parts)-1]
	switch {
	case p.sees("(") && !p.sees("(", "+", ")") && !p.opensNextStatement():
		if len(parts) > 1 {
			return &Operation{[]Expr{&Qualifier{parts[:len(parts)-1]}, p.call(last)}}
		}
		return p.call(last)
	case len(parts) > 1 && (strings.EqualFold(last, "nextval") || strings.EqualFold(last, "currval")):
		return &Literal{}
	}
	return &Column{Parts: parts}
}

// star = "*" [EXCEPT names] [REPLACE items] [RENAME renamings]
func (p *parser) star(table []string) Expr {
	s := &Star{Table: table}
	for {
		switch {
		case p.sees("except", "(") && !p.ahead(2).is("select"), p.sees("exclude"):
			p.next()
			s.Except = append(s.Except, oneOrEnclosed(p, p.columnName)...)
		case p.accept("replace"):
			s.Replace = oneOrEnclosed(p, p.item)
		case p.accept("rename"):
			s.Rename = oneOrEnclosed(p, p.renaming)
		case p.ahead(1).kind == text && p.acceptAny("ilike", "like"):
			s.Like = p.next().value
		case p.seesAny("glob", "similar", "apply"):
			p.fail("a * that picks columns by a pattern is not understood")
		default:
			return s
		}
	}
}

// renaming = column [AS | TO] name
func (p *parser) renaming() Renaming {
	from := p.columnName()
	p.acceptAny("as", "to")
	return Renaming{from, p.identifier()}
}

// caseExpression = CASE [expression] {WHEN expression THEN expression} [ELSE expression] END
func (p *parser) caseExpression() Expr {
	p.expect("case")
	var operands []Expr
	if !p.sees("when") {
		operands = append(operands, p.expression())
	}
	for p.acceptAny("when", "then", "else", ",") {
		operands = append(operands, p.expression())
	}
	p.expect("end")
	return &Operation{operands}
}

// interval = INTERVAL value [unit [TO unit]] {number unit}
func (p *parser) interval() Expr {
	p.expect("interval")
	p.descend()
	defer p.ascend()
	var operands []Expr
	if p.peek().kind == text {
		p.next()
	} else {
		operands = append(operands, p.predicate())
	}
	for dialect.IsIntervalUnit(p.peek().keyword()) {
		p.next()
		if p.ahead(1).kind == number {
			p.skipGroup()
		}
		if p.sees("to") || p.peek().kind == number {
			p.next()
		}
	}
	return &Operation{operands}
}

// parenthesized reads a subquery, a tuple, or an expression in parentheses.
func (p *parser) parenthesized() Expr {
	if p.seesQuery() {
		return &Subquery{Query: p.enclosedQuery()}
	}
	outer := p.inSubscript
	p.inSubscript = false
	elements := enclosed(p, func() Expr {
		e := p.expression()
		if p.accept("as") {
			p.identifier()
		}
		return e
	})
	p.inSubscript = outer
	if len(elements) == 1 {
		return elements[0]
	}
	return &Tuple{elements}
}

// collection reads an array, a subscript, a slice, a struct or a list comprehension.
func (p *parser) collection(opener, closer string) Expr {
	p.expect(opener)
	outer := p.inSubscript
	p.inSubscript = true
	var operands []Expr
	for !p.accept(closer) {
		switch {
		case p.acceptAny(",", ":", "::"):
		case opener == "{" && p.ahead(1).is(":"):
			p.next()
		case len(operands) == 1 && p.accept("for"):
			each := &Lambda{Parameters: list(p, p.identifier), Body: operands[0]}
			p.expect("in")
			operands = []Expr{each, p.expression()}
			if p.accept("if") {
				each.Body = &Operation{[]Expr{each.Body, p.expression()}}
			}
		default:
			operands = append(operands, p.expression())
		}
	}
	p.inSubscript = outer
	return &Operation{operands}
}

// opensNextStatement reports whether a parenthesis starts a query of its own, where no semicolon need end the one before.
func (p *parser) opensNextStatement() bool {
	return p.dialect.Has(dialect.OptionalSemicolons) && p.ahead(1).is("select") && !p.touches()
}
