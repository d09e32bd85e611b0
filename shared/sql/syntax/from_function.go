package syntax

import (
	"strings"

	"etlog/shared/sql/dialect"
)

// tableFunction = name arguments [WITH ORDINALITY | WITH columns] [alias] [WITH OFFSET [alias]]
func (p *parser) tableFunction(name Name) Table {
	f := &TableFunction{Call: &Call{Name: strings.ToLower(name.Last()), Line: int(p.peek().line)}, View: name}
	if n := len(name.Parts); n > 1 {
		f.Schema = name.Parts[n-2]
	}
	p.arguments(f.Call)
	if f.Name == "nodes" && len(name.Parts) > 1 { // a method of an XML column
		f.Arguments = append(f.Arguments, &Column{Parts: name.Parts[:len(name.Parts)-1]})
	}
	if f.Name == "crosstab" {
		p.readQueriesIn(f.Call)
	}
	numbered := p.accept("with", "ordinality") || p.sees("with", "offset", "as") && p.ahead(4).is("(") && p.accept("with", "offset")
	if p.sees("with", "(") {
		p.next()
		f.Call.Columns = p.columnNames()
	}
	p.tableOptions()
	f.Alias = p.alias()
	if table := p.tableIn(f.Call); table != nil {
		return &TableName{Name{Parts: table}, f.Alias}
	}
	if numbered && f.Alias.Columns == nil {
		f.Ordinal = "ordinality"
	}
	if p.accept("with", "offset") {
		f.Ordinal = "offset"
		if p.accept("as") || p.seesAlias() {
			f.Ordinal = p.identifier()
		}
	}
	return f
}

// readQueriesIn puts subqueries in the place of the strings that hold them.
func (p *parser) readQueriesIn(c *Call) {
	for i, argument := range c.Arguments {
		literal, ok := argument.(*Literal)
		if !ok {
			p.fail(dynamicSQL)
		}
		if !literal.IsNumber {
			c.Arguments[i] = &Subquery{Query: p.inner(&token{value: literal.Value, kind: text, line: int32(c.Line)}).query()}
		}
	}
}

// tableIn returns the table that a function only reads, as STREAM(t) does, or nil.
func (p *parser) tableIn(c *Call) (parts []string) {
	first, count := dialect.TableArguments(c.Name)
	if count == 0 || len(c.Arguments) <= first {
		return nil
	}
	for _, argument := range c.Arguments[first:min(first+count, len(c.Arguments))] {
		name := p.nameIn(argument)
		if name == nil {
			return nil
		}
		parts = append(parts, name...)
	}
	return parts
}

// nameIn returns the name that an argument is or holds as a string, or nil.
func (p *parser) nameIn(argument Expr) (parts []string) {
	switch argument := argument.(type) {
	case *Column:
		parts = argument.Parts
	case *Literal:
		parts, _ = ParseName(argument.Value, p.dialect)
	}
	return parts
}

// seesCollection tells Oracle's TABLE(a), which unnests a value, from a table function in TABLE(...).
func (p *parser) seesCollection() bool {
	if !p.sees("table", "(") || !p.dialect.Has(dialect.Packages) {
		return false
	}
	n := 3
	for p.ahead(n).is(".") {
		n += 2
	}
	return p.ahead(n).is(")") || p.ahead(2).is("cast") || p.ahead(2).is("select")
}

// elements reads the names behind one of Redshift's arrays or objects: [AS] element [AT key]
func (p *parser) elements(value Expr) Table {
	f := &TableFunction{Call: &Call{Name: "unnest", Arguments: []Expr{value}}, Alias: p.alias()}
	if p.accept("at") {
		f.Ordinal = p.identifier()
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
