package syntax

import (
	"strings"

	"etlog/shared/sql/dialect"
)

// from reads what follows FROM.
func (p *parser) from() Table {
	table := p.joins(p.table())
	for p.accept(",") {
		table = p.joins(&Join{Left: table, Right: p.table()})
	}
	return table
}

// joins reads the joins that follow a table.
func (p *parser) joins(left Table) Table {
	for {
		switch {
		case p.sees("lateral", "view"):
			left = p.lateralView(left)
		case p.accept("array", "join"), p.accept("left", "array", "join"):
			left = p.arrayJoin(left)
		case p.seesAny("pivot", "unpivot"):
			left = p.pivot(left)
		default:
			j := p.joinOperator()
			if j == nil {
				return left
			}
			j.Left = left
			p.joinRight(j)
			left = j
		}
	}
}

// joinOperator = {LEFT | OUTER | NATURAL | ...} (JOIN | APPLY)
func (p *parser) joinOperator() *Join {
	start, j := p.at, new(Join)
	for {
		switch p.peek().keyword() {
		case "join", "straight_join":
			p.at++
			return j
		case "apply":
			j.OptionalRight = p.tokens[p.at-1].is("outer")
			p.at++
			return j
		case "left":
			j.OptionalRight = true
		case "right":
			j.OptionalLeft = true
		case "full", "positional", "paste":
			j.OptionalLeft, j.OptionalRight = true, true
		case "semi", "anti":
			j.Filters, j.OptionalRight = true, true
		case "asof":
			j.Nearest, j.OptionalRight = true, true
		case "natural":
			j.Natural = true
		case "inner", "outer", "cross", "global", "any", "all", "hash", "loop", "merge", "remote", "directed":
		default:
			p.at = start
			return nil
		}
		p.at++
	}
}

// joinRight = table [ON condition | USING columns]
func (p *parser) joinRight(j *Join) {
	isApply := p.tokens[p.at-1].is("apply")
	needsCondition := !isApply && !j.Natural && !p.tokens[p.at-2].is("cross")
	j.Right = p.table()
	if needsCondition && p.seesNestedJoin() {
		p.descend()
		j.Right = p.joins(j.Right)
		p.ascend()
	}
	if derived, ok := j.Right.(*Derived); ok && isApply {
		derived.Lateral = true
	}
	if p.accept("match_condition") {
		j.On = p.expression()
	}
	switch {
	case p.seesOn():
		p.next()
		j.On = both(j.On, p.expression())
	case p.sees("using") && !p.ahead(1).is("sample"):
		p.next()
		j.Using = oneOrEnclosed(p, p.identifier)
	}
}

// seesNestedJoin reports whether joins follow that end before this one's condition, as in a JOIN b JOIN c ON x ON y.
func (p *parser) seesNestedJoin() bool {
	start := p.at
	defer func() { p.at = start }()
	if p.joinOperator() == nil {
		return false
	}
	const farthest = 1000
	for open := 1; p.at-start < farthest && !p.atEnd() && !p.seesAny(")", "where", "union", "select", "when"); p.skipOne() {
		switch {
		case p.sees("join") && !p.tokens[p.at-1].is("cross"):
			open++
		case p.seesOn() && open == 0:
			return true
		case p.seesOn(), p.sees("using"):
			open--
		}
	}
	return false
}

func (p *parser) seesOn() bool {
	return p.sees("on") && !p.ahead(1).is("conflict") && !p.ahead(1).is("duplicate")
}

// table = (name | "(" query ")" | "(" from ")" | function | VALUES ...) [alias] {suffix}
func (p *parser) table() Table {
	p.descend()
	defer p.ascend()
	lateral := p.accept("lateral")
	p.skipAny("only")
	if p.sees("stream") && p.startsOperand(1) && !p.ahead(2).endsStatement() && p.dialect.Has(dialect.ColonPaths) {
		p.next()
	}
	switch {
	case p.sees("values"):
		p.next()
		return p.tableSuffixes(&Derived{Query: &Query{Body: p.values()}, Alias: p.alias()})
	case p.sees("(") && p.seesQuery():
		return p.tableSuffixes(&Derived{Query: p.enclosedQuery(), Alias: p.alias(), Lateral: lateral})
	case p.accept("("), p.ahead(2).kind != text && p.accept("table", "("):
		return p.tableSuffixes(p.enclosedTable())
	}
	name := p.tableName()
	if p.sees("(") && name.Path == "" && !p.sees("(", "nolock") {
		return p.tableSuffixes(p.tableFunction(name))
	}
	if len(name.Parts) == 1 {
		p.tablesNamed = append(p.tablesNamed, strings.ToLower(name.Parts[0]))
	}
	p.tableOptions()
	return p.tableSuffixes(&TableName{name, p.alias()})
}

// enclosedTable reads from behind an opening parenthesis.
func (p *parser) enclosedTable() Table {
	inner := p.from()
	p.expect(")")
	alias := p.alias()
	if alias.As == "" {
		return inner
	}
	if function, ok := inner.(*TableFunction); ok {
		function.As = alias.As
		if alias.Columns != nil {
			function.Alias.Columns = alias.Columns
		}
		return function
	}
	return &Derived{Query: selectAll(inner), Alias: alias}
}

func (p *parser) tableSuffixes(table Table) Table {
	for {
		p.tableOptions()
		switch {
		case p.seesAny("pivot", "unpivot"):
			table = p.pivot(table)
		case p.sees("match_recognize"), p.sees("model") && p.dialect.IsKeyword("model"):
			p.fail(strings.ToUpper(p.peek().value) + " is not understood")
		default:
			return table
		}
	}
}

// tableOptions passes over hints, samples, partitions and time travel.
func (p *parser) tableOptions() {
	for {
		switch {
		case p.sees("with", "("), p.ahead(1).is("(") && p.seesAny("partition", "at", "before", "changes"):
			p.next()
			p.skipOne()
		case p.sees("(", "nolock"), p.sees("(") && p.ahead(2).is("=>"), p.sees("final") && p.dialect.IsKeyword("final"):
			p.skipOne()
		case p.seesAny("use", "force", "ignore") && (p.ahead(1).is("index") || p.ahead(1).is("key")):
			p.skipTo("(")
			p.skipGroup()
		case p.accept("indexed", "by"):
			p.next()
		case p.accept("not", "indexed"):
		case p.sees("tablesample"), p.sees("sample") && !p.seesAlias():
			p.next()
			p.acceptAny("bernoulli", "system", "block", "row", "reservoir")
			p.skipOne()
			if p.acceptAny("repeatable", "seed") {
				p.skipGroup()
			}
		case p.acceptTimeTravel():
			p.operand()
		default:
			return
		}
	}
}

// acceptTimeTravel reads [FOR] [VERSION | TIMESTAMP | SYSTEM_TIME] AS OF [TIMESTAMP | SCN].
func (p *parser) acceptTimeTravel() bool {
	start := p.at
	p.accept("for")
	p.acceptAny("system_time", "system_version", "version", "timestamp")
	if !p.accept("as", "of") {
		p.at = start
		return false
	}
	if p.ahead(1).kind != text {
		p.acceptAny("timestamp", "scn")
	}
	return true
}

// tableFunction = name arguments [WITH ORDINALITY | WITH columns] [alias] [WITH OFFSET [alias]]
func (p *parser) tableFunction(name Name) Table {
	f := &TableFunction{Call: &Call{Name: strings.ToLower(name.Last()), Line: int(p.peek().line)}}
	p.arguments(f.Call)
	p.accept("with", "ordinality")
	if p.sees("with", "(") {
		p.next()
		f.Call.Columns = p.columnNames()
	}
	f.Alias = p.alias()
	if p.accept("with", "offset") {
		f.Ordinal = "offset"
		if p.accept("as") || p.seesAlias() {
			f.Ordinal = p.identifier()
		}
	}
	return f
}

// lateralView = LATERAL VIEW [OUTER] call [name] [AS column, ...]
func (p *parser) lateralView(left Table) Table {
	p.expect("lateral", "view")
	p.accept("outer")
	f := &TableFunction{Call: &Call{Name: strings.ToLower(p.columnName()), Line: int(p.peek().line)}}
	p.arguments(f.Call)
	if p.seesAlias() {
		f.As = p.identifier()
	}
	if p.accept("as") || p.seesAlias() {
		f.Alias.Columns = list(p, p.identifier)
	}
	return &Join{Left: left, Right: f, OptionalRight: true}
}

// arrayJoin reads ClickHouse's ARRAY JOIN.
func (p *parser) arrayJoin(left Table) Table {
	for _, item := range p.items() {
		unnest := &TableFunction{Call: &Call{Name: "unnest", Arguments: []Expr{item.Expr}}, InPlace: item.Aliases == nil}
		if item.Aliases != nil {
			unnest.As = item.Aliases[0]
		}
		left = &Join{Left: left, Right: unnest, OptionalRight: true}
	}
	return left
}
