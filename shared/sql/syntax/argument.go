package syntax

import (
	"strings"

	"etlog/shared/sql/dialect"
)

// arguments reads the parentheses of a call, with the keywords that some functions have in place of commas.
func (p *parser) arguments(c *Call) {
	p.expect("(")
	if c.Name == "extract" && p.behindGroup(1).is("from") {
		p.skipTo("from")
	}
	switch c.Name { // these start with a tag or a keyword
	case "xmlelement", "xmlpi":
		if p.accept("evalname") {
			break
		}
		if p.ahead(1).isName() {
			p.accept("name")
		}
		p.next()
	case "xmlparse", "xmlserialize":
		p.next()
	}
	for !p.accept(")") {
		if p.acceptAny(",", ":", "from", "for", "distinct") || p.acceptArgumentKeyword() {
			continue
		}
		if !p.sees("order", "by") {
			c.Arguments = append(c.Arguments, p.argument())
		}
		p.argumentClauses(c)
	}
	p.dropKeywordArgument(c)
}

// dropKeywordArgument replaces a unit or the like, which has been read as a column.
func (p *parser) dropKeywordArgument(c *Call) {
	words := make([]string, 0, 8)
	for _, argument := range c.Arguments {
		word := ""
		if column, ok := argument.(*Column); ok && len(column.Parts) == 1 {
			word = strings.ToLower(column.Parts[0])
		} else if _, ok := argument.(*Literal); ok {
			word = dialect.Literal
		}
		words = append(words, word)
	}
	i := p.dialect.KeywordArgument(c.Name, words)
	if i >= 0 && i < len(words) && words[i] != "" {
		c.Arguments[i] = &Literal{}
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
	case "default":
		if p.ahead(1).kind != text {
			return false
		}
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
	} else if p.dialect.Has(dialect.ColonPaths) && p.peek().isName() && p.ahead(1).kind == word {
		n++
	}
	body := p.ahead(n + 1)
	if !p.ahead(n).is("->") || body.is(">") || body.kind == text && !p.ahead(n+2).isOperator() {
		return nil
	}
	parameters := oneOrEnclosed(p, func() string {
		name := p.identifier()
		p.typeName()
		return name
	})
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
		case p.acceptAny("value", "placing", "separator", "passing", "limit", "where", "default"):
			p.accept("by", "value")
			c.Arguments = append(c.Arguments, p.expression())
		case p.dialect.Has(dialect.NestedAliases) && len(c.Arguments) > 0 && p.accept("as"):
			p.nestedAlias(c.Arguments[len(c.Arguments)-1])
		case p.accept("columns"):
			c.Columns = p.declaredColumns()
		case p.acceptAny("as", "using", "returning", "ignore", "respect", "on", "null", "absent", "with", "without", "format",
			"error", "empty", "in", "asc", "desc"):
			p.typeName()
			p.skipTo(",", "order", "having", "columns", "default")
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
