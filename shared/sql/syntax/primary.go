package syntax

import (
	"slices"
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
	case p.accept("*", "columns"):
		return p.pickedColumns()
	case p.accept("*"):
		return p.star(nil)
	case p.seesPosition():
		p.next()
		n, _ := strconv.Atoi(p.next().value) // what is no number is no column
		return &Position{Number: n}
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

// seesPosition reports whether DuckDB's #1 comes next.
func (p *parser) seesPosition() bool { return p.sees("#") && p.ahead(1).kind == number }

// variable reads @a, $a, or the $1 of a table.
func (p *parser) variable(table []string) Expr {
	name := p.next().value
	if n, err := strconv.Atoi(name[1:]); err == nil && name[0] == '$' && p.dialect.Has(dialect.ColonPaths) {
		return &Position{table, n}
	}
	if !p.accept(":=") {
		return &Variable{name}
	}
	value := p.expression()
	if p.assigned == nil {
		p.assigned = map[string][]Expr{}
	}
	p.assigned[name] = append(p.assigned[name], value)
	return value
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
	case name == "interval" && (p.startsOperand(1) || next.is("-") && (p.ahead(2).kind == number || p.ahead(2).kind == text)):
		return p.interval()
	case (name == "array" || name == "struct") && next.is("<"):
		p.next()
		p.skipAngles()
		if p.sees("(") {
			return p.call(name)
		}
		return p.primary()
	case name == "range" && next.is("<") && p.ahead(3).is(">"):
		p.typeName()
		return p.primary()
	case name == "with" && next.is("("):
		return p.withExpression()
	case name == "identifier" && p.seesNameInText():
		return &Column{Parts: p.nameInText()}
	case name == "columns" && next.is("("):
		p.next()
		p.each = p.pickedColumns()
		return &EachColumn{p.each}
	case (name == "and" || name == "or") && next.is("("):
		return p.call(p.next().value)
	case name == "array" && next.is("["), name == "map" && next.is("{"):
		p.next()
		return p.primary()
	case p.accept("next", "value", "for"):
		p.nameParts()
		c := new(Call)
		p.callClauses(c)
		return c
	case startsClause(name):
		p.unexpected()
	case next.is("(") || next.is("."):
	case p.dialect.IsConstant(name), strings.HasPrefix(name, "${") && strings.HasSuffix(name, "}"):
		p.next()
		return &Literal{}
	case isTypeName(name) && (next.kind == text || p.ahead(2).is("time") && p.ahead(4).kind == text),
		next.kind == text && p.dialect.Has(dialect.FunctionNames): // there a string is no alias
		p.typeName()
		p.next()
		return &Literal{}
	}
	return nil
}

func isTypeName(name string) bool {
	switch name {
	case "date", "time", "datetime", "numeric", "bignumeric", "decimal", "json", "jsonb", "uuid", "real", "double", "integer", "int",
		"bigint", "boolean", "text", "varchar", "nvarchar", "char", "float", "ipaddress", "inet", "point":
		return true
	}
	return strings.HasPrefix(name, "timestamp")
}

// named reads a column, table.* or a call.
func (p *parser) named() Expr {
	parts := []string{p.identifier()}
	for p.sees(".") || p.sees("..") && p.dialect.Has(dialect.UseNamesDatabase) {
		if p.next().is("..") {
			parts = append(parts, "")
		}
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
		return p.qualifiedCall(parts)
	case len(parts) > 1 && (strings.EqualFold(last, "nextval") || strings.EqualFold(last, "currval")):
		return &Literal{}
	}
	return &Column{Parts: parts}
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
	p.accept("-")
	if p.peek().kind == text {
		p.next()
	} else {
		operands = append(operands, p.predicate())
	}
	p.intervalUnits()
	return &Operation{operands}
}

func (p *parser) intervalUnits() {
	for dialect.IsIntervalUnit(p.peek().keyword()) {
		p.next()
		if p.ahead(1).kind == number {
			p.skipGroup()
		}
		if p.sees("to") || p.peek().kind == number || p.peek().kind == text && dialect.IsIntervalUnit(p.ahead(1).keyword()) {
			p.next()
		}
	}
}

// withExpression = WITH "(" name AS expression, ... "," expression ")"
func (p *parser) withExpression() Expr {
	p.expect("with")
	var names []string
	return &Operation{enclosed(p, func() Expr {
		earlier := slices.Clip(names)
		if p.ahead(1).is("as") {
			names = append(names, p.identifier())
			p.next()
		}
		return &Lambda{earlier, p.expression()}
	})}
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
			p.nestedAlias(e)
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
	return &List{operands}
}

// opensNextStatement reports whether a parenthesis starts a query of its own, where no semicolon need end the one before.
func (p *parser) opensNextStatement() bool {
	return p.dialect.Has(dialect.OptionalSemicolons) && p.ahead(1).is("select") && !p.touches()
}
