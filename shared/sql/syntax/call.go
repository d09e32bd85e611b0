package syntax

import (
	"strings"

	"etlog/shared/sql/dialect"
)

// call reads what follows a function's name.
func (p *parser) call(name string) Expr {
	c := &Call{Name: strings.ToLower(name), Line: int(p.peek().line)}
	outer := p.inSubscript
	p.inSubscript = false
	defer func() { p.inSubscript = outer }()
	switch c.Name {
	case "cast", "try_cast", "safe_cast", "convert", "try_convert":
		return p.cast(c.Name)
	case "columns":
		p.fail("COLUMNS(...) is not understood")
	}
	p.arguments(c)
	if p.sees("(") && p.touches() { // ClickHouse's quantile(0.5)(a)
		p.arguments(c)
	}
	p.callClauses(c)
	return c
}

// cast = CAST "(" value AS type ")" | CONVERT "(" type "," value ")" | CONVERT "(" value "," type ")"
func (p *parser) cast(function string) Expr {
	p.expect("(")
	c := new(Cast)
	if strings.HasSuffix(function, "convert") && p.dialect.Has(dialect.TypeFirstConvert) {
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
	p.skipTo() // a format or a style, which changes the text
	p.expect(")")
	return &Operation{[]Expr{c}}
}

// arguments reads the parentheses of a call, with the keywords that some functions have in place of commas.
func (p *parser) arguments(c *Call) {
	p.expect("(")
	if c.Name == "extract" && p.behindGroup(1).is("from") {
		p.skipTo("from")
	}
	if (c.Name == "xmlelement" || c.Name == "xmlpi") && p.accept("name") || c.Name == "xmlparse" || c.Name == "xmlserialize" {
		p.next()
	}
	for !p.accept(")") {
		if p.acceptAny(",", ":", "from", "for", "distinct") || p.acceptArgumentKeyword() {
			continue
		}
		c.Arguments = append(c.Arguments, p.argument())
		p.argumentClauses(c)
	}
	for i, argument := range c.Arguments {
		column, ok := argument.(*Column)
		if ok && len(column.Parts) == 1 && p.dialect.KeywordArgument(c.Name, strings.ToLower(column.Parts[0]), i, len(c.Arguments)) {
			c.Arguments[i] = &Literal{}
		}
	}
}

// behindGroup returns the token n ahead, or if that opens parentheses around one word, the token behind them.
func (p *parser) behindGroup(n int) *token {
	if p.ahead(n).is("(") {
		return p.ahead(n + 3)
	}
	return p.ahead(n)
}

// acceptArgumentKeyword passes over a word that introduces an argument, unless it is a column's name.
func (p *parser) acceptArgumentKeyword() bool {
	switch p.peek().keyword() {
	case "both", "leading", "trailing":
	case "all", "unique", "key", "model", "bulk":
		if next := p.ahead(1); !p.startsOperand(1) || next.is("(") || next.kind == word && p.seesOperatorWord(1) {
			return false
		}
	default:
		return false
	}
	p.at++
	return true
}

func (p *parser) seesOperatorWord(n int) bool {
	switch p.ahead(n).keyword() {
	case "is", "in", "like", "ilike", "rlike", "between", "value", "ignore", "respect", "desc", "asc", "separator", "collate":
		return true
	}
	return false
}

func (p *parser) argument() Expr {
	if p.peek().isName() && (p.ahead(1).is("=>") || p.ahead(1).is(":=")) {
		p.at += 2
	}
	if parameters := p.lambdaParameters(); parameters != nil {
		return &Lambda{parameters, p.expression()}
	}
	if p.sees("select") || p.sees("with") || p.sees("table") && p.ahead(1).isName() {
		return &Subquery{Query: p.query()}
	}
	return p.expression()
}

// lambdaParameters reads `a ->`, `(a, b) ->` or `LAMBDA a:`, if that comes next.
func (p *parser) lambdaParameters() []string {
	if p.dialect.Has(dialect.JSONArrows) {
		return nil
	}
	if p.sees("lambda") && p.ahead(1).isName() {
		p.next()
		defer p.expect(":")
		return list(p, p.identifier)
	}
	n := 1
	if p.sees("(") {
		for p.ahead(n).isName() || p.ahead(n).is(",") {
			n++
		}
		n++
	}
	body := p.ahead(n + 1)
	if !p.ahead(n).is("->") || body.is(">") || body.kind == text && !p.ahead(n+2).isOperator() {
		return nil
	}
	parameters := oneOrEnclosed(p, p.identifier)
	p.expect("->")
	return parameters
}

// argumentClauses reads what may follow an argument.
func (p *parser) argumentClauses(c *Call) {
	for {
		switch {
		case p.accept("order", "by"):
			c.Arguments = append(c.Arguments, p.orderBy()...)
		case p.accept("having"):
			p.acceptAny("min", "max")
			c.Arguments = append(c.Arguments, p.expression())
		case p.acceptAny("value", "placing", "separator", "passing", "limit", "where"):
			c.Arguments = append(c.Arguments, p.expression())
		case p.accept("columns"):
			c.Columns = p.declaredColumns()
		case p.acceptAny("as", "using", "returning", "ignore", "respect", "on", "null", "absent", "with", "without", "format",
			"default", "error", "empty", "in", "asc", "desc"):
			p.typeName()
			p.skipTo(",", "order", "having", "columns")
		case p.seesAny(",", ")", ":", "from", "for"):
			return
		default:
			p.unexpected()
		}
	}
}

// declaredColumns reads the COLUMNS of JSON_TABLE and XMLTABLE, which may be nested.
func (p *parser) declaredColumns() []string {
	p.descend()
	defer p.ascend()
	var names []string
	column := func() bool {
		if p.accept("nested") {
			p.skipTo("columns")
			p.expect("columns")
			names = append(names, p.declaredColumns()...)
		} else {
			names = append(names, p.identifier())
		}
		p.skipTo(",")
		return true
	}
	if p.sees("(") {
		enclosed(p, column)
	} else {
		list(p, column)
	}
	return names
}

// callClauses = {WITHIN GROUP "(" ... ")" | KEEP "(" ... ")" | FILTER "(" WHERE ... ")" | IGNORE NULLS} [OVER window]
func (p *parser) callClauses(c *Call) {
	for {
		switch {
		case p.accept("within", "group", "("), p.accept("keep", "("):
			p.skipTo("order")
			p.expect("order", "by")
			c.Arguments = append(c.Arguments, p.orderBy()...)
			p.expect(")")
		case p.accept("filter", "("):
			p.accept("where")
			c.Arguments = append(c.Arguments, p.expression())
			p.expect(")")
		case p.accept("ignore", "nulls"), p.accept("respect", "nulls"):
		case p.sees("from") && (p.ahead(1).is("first") || p.ahead(1).is("last")) && c.Name == "nth_value":
			p.at += 2
		case p.sees("over") && p.startsOperand(1):
			p.next()
			c.Over = p.window()
		default:
			return
		}
	}
}

// window = name | "(" [name] [PARTITION BY expressions] [ORDER BY expressions] [frame] ")"
func (p *parser) window() *Window {
	w := new(Window)
	if !p.accept("(") {
		w.Base = strings.ToLower(p.identifier())
		return w
	}
	if p.peek().isName() && !p.ahead(1).is("by") && !p.seesAny("rows", "range", "groups") {
		w.Base = strings.ToLower(p.identifier())
	}
	if p.accept("partition", "by") || p.accept("distribute", "by") || p.accept("cluster", "by") {
		w.Partition = p.expressions()
	}
	if p.accept("order", "by") || p.accept("sort", "by") {
		w.OrderBy = p.orderBy()
	}
	if p.seesAny("rows", "range", "groups") {
		p.skipTo()
	}
	p.expect(")")
	return w
}
