package syntax

import (
	"slices"

	"etlog/shared/sql/dialect"
)

// seesQuery reports whether a query comes next, perhaps in parentheses.
func (p *parser) seesQuery() bool {
	opened := 0
	for p.ahead(opened).is("(") && opened <= MaxDepth {
		opened++
	}
	switch p.ahead(opened).keyword() {
	case "select", "with", "from":
	case "pivot", "unpivot":
		return p.ahead(opened+1).isName() && !p.ahead(opened+1).is("include") || p.ahead(opened+1).is("(")
	case "values":
		if next := p.ahead(opened + 1); next.is(",") || next.is(")") {
			return false
		}
	case "table":
		return p.ahead(opened + 1).isName()
	default:
		return false
	}
	return opened < 2 || p.holdsOnlyQueries(opened)
}

// holdsOnlyQueries tells ((SELECT 1) UNION (SELECT 2)) from ((SELECT 1) + 2) and from ((SELECT 1) a JOIN b), by what follows
// each of the inner parentheses that open here.
func (p *parser) holdsOnlyQueries(opened int) bool {
	for i := 1; i < opened; i++ {
		switch p.tokens[min(p.closers()[p.at+i]+1, len(p.tokens)-1)].keyword() {
		case ")", "union", "intersect", "except", "minus", "order", "limit":
		default:
			return false
		}
	}
	return true
}

// closers gives for each opening parenthesis the index of the one that closes it.
func (p *parser) closers() map[int]int {
	if p.closerOf != nil {
		return p.closerOf
	}
	p.closerOf = map[int]int{}
	var open []int
	for i := range p.tokens {
		switch {
		case p.tokens[i].is("("):
			open = append(open, i)
		case p.tokens[i].is(")") && len(open) > 0:
			p.closerOf[open[len(open)-1]] = i
			open = open[:len(open)-1]
		}
	}
	return p.closerOf
}

func (p *parser) enclosedQuery() *Query {
	p.expect("(")
	outer := p.inSubscript
	p.inSubscript = false
	q := p.query()
	p.inSubscript = outer
	p.expect(")")
	return q
}

// query = [WITH ...] rows {setOperator rows} [ORDER BY ...] [LIMIT ...] {"|>" ...}
func (p *parser) query() *Query {
	p.descend()
	defer p.ascend()
	q := &Query{With: p.with()}
	q.Body = p.rows(q)
	named := len(p.tablesNamed)
	var branches []Branch
	for {
		branch, ok := p.setOperator()
		if !ok {
			break
		}
		branch.Rows = p.rows(q)
		branches = append(branches, branch)
	}
	if branches != nil {
		q.Body = &SetOperation{slices.Insert(branches, 0, Branch{Rows: q.Body}), p.tablesNamed[named:]}
	}
	p.queryClauses(q)
	if p.sees("|>") {
		return p.pipe(q)
	}
	return q
}

// setOperator = (UNION | INTERSECT | EXCEPT | MINUS) [ALL | DISTINCT] [BY NAME | CORRESPONDING]
func (p *parser) setOperator() (b Branch, ok bool) {
	start := p.at
	mode := p.peek().keyword()
	p.skipAny("full", "left", "inner", "outer")
	isUnion := p.sees("union")
	if !p.acceptAny("union", "intersect", "except", "minus") {
		p.at = start
		return b, false
	}
	b.Filters = !isUnion
	b.Compares = !p.accept("all") || b.Filters
	p.skipAny("distinct", "strict")
	onlyShared := mode == "inner" || p.sees("corresponding") && mode != "full" && mode != "outer" && mode != "left"
	b.NeedsLeft, b.NeedsRight = onlyShared || mode == "left", onlyShared
	b.ByName = p.accept("by", "name") || p.accept("corresponding")
	if b.ByName && p.acceptAny("on", "by") {
		p.skipGroup()
	}
	return b, true
}

// rows = select | VALUES ... | TABLE name | "(" query ")"
func (p *parser) rows(q *Query) Rows {
	switch {
	case p.sees("("):
		return p.enclosedQuery()
	case p.sees("with"):
		return p.query()
	case p.acceptAny("values", "value"):
		values := p.values()
		if p.sees("as") && p.ahead(2).is("(") && p.dialect.Has(dialect.Generators) {
			return selectAll(&Derived{Query: &Query{Body: values}, Alias: p.alias()})
		}
		return values
	case p.seesAny("pivot", "unpivot"):
		return selectAll(p.pivotStatement())
	case p.accept("table"):
		p.accept("only")
		return selectAll(&TableName{Name: p.tableName()})
	case p.accept("from"):
		return p.selectFrom(q, p.from())
	}
	return p.selectFrom(q, nil)
}

func (p *parser) values() *Values {
	return &Values{list(p, func() []Expr {
		p.accept("row")
		return oneOrEnclosed(p, p.expression)
	})}
}

// queryClauses reads what follows the rows of a query.
func (p *parser) queryClauses(q *Query) {
	for {
		switch {
		case p.accept("order", "by"), p.accept("order", "siblings", "by"):
			q.OrderBy = p.orderBy()
		case p.accept("cluster", "by"), p.accept("distribute", "by"), p.accept("sort", "by"):
			q.ClusterBy = append(q.ClusterBy, p.orderBy()...)
		case p.acceptAny("limit", "offset"):
			p.limit(q)
		case p.accept("fetch", "first"), p.sees("fetch", "next") && !p.ahead(2).is("from") && p.accept("fetch", "next"):
			q.Limited = true
			p.skipTo("only", "ties")
			p.next()
		case p.accept("for"), p.accept("lock", "in"), p.accept("settings"), p.accept("format"):
			p.skipTo("union", "into", "loop")
		case p.accept("option"):
			p.skipGroup()
		case p.sees("into"):
			p.selectInto()
		default:
			return
		}
	}
}

// limit = (ALL | count [PERCENT] | count, count) [ROWS] [WITH TIES] [BY expressions]
func (p *parser) limit(q *Query) {
	q.Limited = true
	switch {
	case p.accept("all"):
	case p.ahead(1).is("%") && !p.startsOperand(2):
		p.at += 2
	default:
		p.expressions()
	}
	p.acceptAny("row", "rows", "percent")
	p.accept("with", "ties")
	if p.accept("by") {
		q.OrderBy = append(q.OrderBy, p.expressions()...)
	}
}

// selectOf returns SELECT values FROM table. The table may be nil.
func selectOf(table Table, values ...Expr) *Query {
	s := &Select{From: table}
	for _, value := range values {
		s.Items = append(s.Items, Item{Expr: value})
	}
	return &Query{Body: s}
}

func selectAll(table Table) *Query { return selectOf(table, &Star{}) }

func (p *parser) seesQueryAhead(n int) bool {
	start := p.at
	defer func() { p.at = start }()
	p.at = min(start+n, len(p.tokens)-1)
	return p.seesQuery()
}
