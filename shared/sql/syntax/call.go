package syntax

import (
	"strings"

	"etlog/shared/sql/dialect"
)

// qualifiedCall reads what follows a dotted name that is called.
func (p *parser) qualifiedCall(parts []string) Expr {
	if p.dialect.Has(dialect.ProjectPaths) {
		parts = strings.Split(strings.Join(parts, "."), ".")
	}
	qualifier, name := parts[:len(parts)-1], parts[len(parts)-1]
	switch {
	case len(qualifier) == 0:
		return p.call(name)
	case p.dialect.Has(dialect.StaticMethods) && dialect.IsMethod(strings.ToLower(name)):
		return &Operation{[]Expr{&Column{Parts: qualifier}, p.call(name)}}
	}
	e := p.call(name)
	if c, ok := e.(*Call); ok && !p.dialect.Has(dialect.MethodCalls) {
		c.Schema = qualifier[len(qualifier)-1]
	}
	return &Operation{[]Expr{&Qualifier{qualifier}, e}}
}

// call reads what follows a function's name.
func (p *parser) call(name string) Expr {
	c := &Call{Name: strings.ToLower(name), Line: int(p.peek().line)}
	outer := p.inSubscript
	p.inSubscript = false
	defer func() { p.inSubscript = outer }()
	switch c.Name {
	case "cast", "try_cast", "safe_cast", "convert", "try_convert":
		return p.cast(c.Name)
	case "trim": // PostgreSQL names its column by the function that does the work
		c.Name = trimFunction(p.ahead(1).keyword())
	}
	p.arguments(c)
	if p.sees("(") && p.touches() { // ClickHouse's quantile(0.5)(a)
		p.arguments(c)
	}
	p.callClauses(c)
	if dialect.ReadsDictionary(c.Name) {
		p.readDictionary(c)
	}
	return c
}

func trimFunction(side string) string {
	switch side {
	case "leading":
		return "ltrim"
	case "trailing":
		return "rtrim"
	}
	return "btrim"
}

// readDictionary puts a subquery in the place of a call's first argument, which names a table. The second may name its column.
func (p *parser) readDictionary(c *Call) {
	if len(c.Arguments) < 2 {
		return
	}
	table := p.nameIn(c.Arguments[0])
	if table == nil {
		p.fail(dynamicSQL)
	}
	var value Expr = &Star{}
	if column, ok := c.Arguments[1].(*Literal); ok && len(c.Arguments) > 2 {
		value = &Column{Parts: []string{column.Value}}
	}
	c.Arguments[0] = &Subquery{Query: selectOf(&TableName{Name: Name{Parts: table}}, value)}
}

// cast = CAST "(" value AS type ")" | CONVERT "(" type "," value ")" | CONVERT "(" value "," type ")"
func (p *parser) cast(function string) Expr {
	p.expect("(")
	c := new(Cast)
	typeFirst := p.dialect.Has(dialect.TypeFirstConvert) || p.dialect.Has(dialect.AnySyntax) && isTypeName(p.peek().keyword())
	if strings.HasSuffix(function, "convert") && typeFirst {
		c.Type = p.typeName()
		p.expect(",")
		c.Value = p.expression()
	} else {
		c.Value = p.expression()
		p.acceptAny("as", ",")
		c.Type = p.typeName()
	}
	if p.accept(")") {
		return c
	}
	operands := []Expr{c} // with a format or a style, which changes the text
	for p.skipTo("format", "zone", ","); p.acceptAny("format", "zone", ","); p.skipTo("format", "zone", ",") {
		operands = append(operands, p.expression())
	}
	p.expect(")")
	return &Operation{operands}
}
