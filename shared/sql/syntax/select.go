package syntax

import (
	"slices"
	"strings"

	"etlog/shared/sql/dialect"
)

// selectInto is the INTO clause of a SELECT: variables, or a table or file that it makes.
type selectInto struct {
	variables []string
	table     Name
	temporary bool
}

// selectFrom reads a SELECT. If its FROM clause came first, as in DuckDB and Hive, that is given and the rest is optional.
func (p *parser) selectFrom(q *Query, from Table) *Select {
	s := &Select{From: from, Items: []Item{{Expr: &Star{}}}}
	outerAssigned, outerNested := p.assigned, p.nested
	p.assigned, p.nested = nil, nil
	defer func() {
		s.Assigned, s.Nested = p.assigned, p.nested
		p.assigned, p.nested = outerAssigned, outerNested
	}()
	switch {
	case from != nil && p.seesScript():
		p.next()
		s.Items = []Item{{Expr: &Call{Name: "transform", Arguments: p.expressions()}, Aliases: p.transformColumns()}}
	case from == nil || p.sees("select"):
		p.expect("select")
		p.selectModifiers(q, s)
		s.Items = p.selectList()
	}
	if p.seesAny("into", "bulk") && !p.sees("bulk", "insert") {
		p.selectInto()
	}
	if p.accept("from") {
		s.From = p.from()
	}
	for s.From != nil && p.sees("lateral", "view") {
		s.From = p.lateralView(s.From)
	}
	p.selectClauses(s)
	return s
}

// seesScript reports whether Hive's MAP or REDUCE comes next.
func (p *parser) seesScript() bool {
	return p.seesAny("map", "reduce") && p.dialect.Has(dialect.Generators) && p.ahead(1).isName() && p.startsOperand(1)
}

// selectList = [items] [EXCLUDE columns]
func (p *parser) selectList() []Item {
	if p.sees("from") {
		return []Item{{Expr: &Literal{}}}
	}
	items := p.items()
	if !p.accept("exclude") {
		return items
	}
	excluded := oneOrEnclosed(p, p.columnName)
	for _, item := range items {
		if star, ok := item.Expr.(*Star); ok {
			star.Except = append(star.Except, excluded...)
		}
	}
	return items
}

func (p *parser) selectModifiers(q *Query, s *Select) {
	for {
		switch {
		case p.accept("distinct", "on"):
			s.DistinctOn = enclosed(p, p.expression)
		case p.acceptAny("distinct", "distinctrow"), p.dialect.IsKeyword("unique") && p.accept("unique"):
			s.Distinct = true
		case p.acceptTop():
			q.Limited = true
		case p.accept("with", "aggregation_threshold"), p.accept("with", "differential_privacy"):
			p.accept("options")
			p.skipGroup()
		case p.acceptAny("all", "straight_join", "high_priority"),
			p.acceptAny("sql_calc_found_rows", "sql_cache", "sql_no_cache", "sql_small_result", "sql_big_result", "sql_buffer_result"),
			p.accept("as", "struct"), p.accept("as", "value"):
		default:
			return
		}
	}
}

// acceptTop reads TOP count [PERCENT] [WITH TIES].
func (p *parser) acceptTop() bool {
	if next := p.ahead(1); !p.sees("top") || next.kind != number && next.kind != variable && !next.is("(") {
		return false
	}
	p.next()
	p.skipOne()
	p.accept("percent")
	p.accept("with", "ties")
	return true
}

// items reads a select list, which may end in a comma.
func (p *parser) items() []Item {
	items := append(make([]Item, 0, 32), p.item())
	for p.accept(",") && !p.seesAny("from", ")", "|>") && !p.peek().endsStatement() {
		items = append(items, p.item())
	}
	return slices.Clone(items) // so that the list can grow on the stack
}

// item = expression [[AS] alias] | alias "=" expression | alias ":" expression
func (p *parser) item() Item {
	var item Item
	t, next := p.peek(), p.ahead(1)
	addsTo := t.kind == variable && next.isOperator() && p.ahead(2).is("=")
	assigned := (next.is("=") || addsTo) && p.dialect.Has(dialect.AssignedAliases) && (t.isName() || t.kind == text || t.kind == variable)
	if assigned || p.seesPrefixAlias() {
		item.Aliases = []string{p.identifier()}
		p.skipTo("=", ":")
		p.next()
	}
	if assigned && t.kind == variable {
		if p.into == nil {
			p.into = new(selectInto)
		}
		p.into.variables = append(p.into.variables, t.value)
	}
	first, outer := p.at, p.each
	p.each = nil
	item.Expr = p.expression()
	if column, ok := item.Expr.(*Column); ok && p.dialect.Has(dialect.PatternColumns) {
		item.Expr = p.columnOrPattern(column)
	}
	item.Text, item.Each, p.each = p.textFrom(first), p.each, outer
	if star, ok := item.Expr.(*Star); ok && p.sees("apply") {
		return p.applied(star)
	}
	if item.Each != nil && p.sees("apply") {
		return p.applied(item.Each)
	}
	if call, ok := item.Expr.(*Call); ok && call.Name == "transform" && p.seesAny("using", "row") {
		item.Aliases = p.transformColumns()
		return item
	}
	// Before a comma or FROM, even a keyword can only be an alias.
	lastWord := p.peek().kind == word && (p.ahead(1).is(",") || p.ahead(1).is("from") && !p.seesAny("delete", "fetch")) && !p.seesAny("from", "asc", "desc")
	if p.accept("as") || p.seesAlias() && !p.seesAny("asc", "desc") || lastWord || p.peek().kind == text {
		item.Aliases = oneOrEnclosed(p, p.identifier)
	}
	return item
}

// nestedAlias reads the name that an expression gives to a part of itself.
func (p *parser) nestedAlias(part Expr) {
	name := p.identifier()
	if p.dialect.Has(dialect.NestedAliases) {
		p.nested = append(p.nested, Item{Expr: part, Aliases: []string{name}})
	}
}

func (p *parser) seesPrefixAlias() bool {
	return p.dialect.Has(dialect.PrefixAliases) && p.peek().isName() && p.ahead(1).is(":")
}

// transformColumns = [ROW FORMAT ...] USING script [AS column [type], ...] [ROW FORMAT ...]
func (p *parser) transformColumns() []string {
	p.skipTo("using")
	p.expect("using")
	p.next()
	end := []string{"from", "cluster", "distribute", "sort", "where", "insert"}
	defer p.skipTo(end...)
	switch {
	case !p.accept("as"):
		return []string{"key", "value"}
	case p.sees("("):
		return p.columnNames()
	}
	return list(p, func() string {
		defer p.skipTo(append(end, ",")...)
		return p.identifier()
	})
}

// selectInto = INTO variable, ... | INTO [TEMPORARY] [TABLE] name | INTO OUTFILE string
func (p *parser) selectInto() {
	toVariables := p.accept("bulk", "collect")
	p.expect("into")
	p.into = new(selectInto)
	toVariables = p.accept("strict") || toVariables || p.peek().kind == variable || p.sees(":") || p.dialect.Has(dialect.Packages) ||
		p.inBlock() && !p.dialect.Has(dialect.OptionalSemicolons)
	switch {
	case p.acceptAny("outfile", "dumpfile"):
		p.into.table = Name{Path: p.identifier()}
		p.skipTo("from")
	case toVariables:
		p.into.variables = list(p, p.variableName)
	default:
		p.into.temporary = p.acceptAny("temp", "temporary")
		p.skipAny("unlogged", "table")
		p.into.table = p.tableName()
	}
}

func (p *parser) selectClauses(s *Select) {
	for {
		switch {
		case p.acceptAny("where", "prewhere"):
			s.Where = both(s.Where, p.expression())
		case p.accept("group", "by"):
			p.groupBy(s)
		case p.accept("having"):
			s.Having = p.expression()
		case p.accept("qualify"):
			s.Qualify = p.expression()
		case p.accept("window"):
			s.Windows = map[string]*Window{}
			list(p, func() bool {
				name := strings.ToLower(p.identifier())
				p.expect("as")
				s.Windows[name] = p.window()
				return true
			})
		case p.accept("start", "with"), p.accept("connect", "by"):
			p.accept("nocycle")
			s.ConnectBy = append(s.ConnectBy, p.expression())
		case p.accept("using", "sample"):
			p.skipTo("where", "group", "order", "limit", "union")
		default:
			return
		}
	}
}

// both joins two conditions, of which the first may be nil.
func both(a, b Expr) Expr {
	if a == nil {
		return b
	}
	return &And{[]Expr{a, b}}
}
