package syntax

import "strings"

// variableName reads the name of a variable that is declared or set.
func (p *parser) variableName() string {
	p.accept(":")
	name := strings.ToLower(p.nameParts()[0])
	p.declared[name] = true
	return name
}

// declaration = name, ... [type] [(DEFAULT | ":=" | "=") value] | cursor | name TABLE definitions
func (p *parser) declaration() {
	p.skipAny("or", "replace", "variable")
	if p.seesAny("type", "subtype", "pragma") && p.ahead(1).isName() && !p.ahead(2).endsStatement() {
		p.skipTo()
		return
	}
	isCursor := p.accept("cursor")
	for more := true; more; more = p.accept(",") {
		name := p.variableName()
		table := Name{Parts: []string{name}}
		p.skipAny("as", "constant", "insensitive", "no", "scroll")
		switch {
		case isCursor || p.accept("cursor"):
			p.skipTo("for", "is")
			if p.acceptAny("for", "is") {
				p.add(&Create{Table: table, Temporary: true, Query: p.cursorRows()})
			}
			return
		case p.accept("table"):
			c := &Create{Table: table, Temporary: true}
			c.Columns = p.definitions(c)
			p.add(c)
			continue
		}
		if !p.sees("default") {
			p.typeName()
		}
		p.skipTo("default", ":=", "=", ",", "with")
		a := &Assign{Names: []string{name}}
		if p.acceptAny("default", ":=", "=") {
			a.Query = p.variableValue()
		}
		p.add(a)
	}
}

// cursorRows = query | variable
func (p *parser) cursorRows() *Query {
	if p.declared[p.peek().value] && p.ahead(1).endsStatement() {
		return selectOf(nil, &Star{Table: []string{p.variableName()}})
	}
	q := p.query()
	q.Limited = true // the order decides which rows are fetched
	return q
}

// seesAssignment reports whether a variable, or a field or element of it, is set next: a = 1, a.b := 1 or a(i) := 1.
func (p *parser) seesAssignment() bool {
	start := p.at
	defer func() { p.at = start }()
	if !p.declared[p.peek().value] || p.seesAny("new", "old") || p.seesQuery() || startsStatement(p.peek().value) {
		return false
	}
	p.next()
	for p.seesAny("(", "[") || p.accept(".") {
		p.skipOne()
	}
	return p.seesAny(":=", "=")
}

// assignment adds a value to all that its variable may hold.
func (p *parser) assignment() {
	name := p.next().value
	p.skipTo(":=", "=")
	p.next()
	p.add(&Assign{Names: []string{name}, Query: selectOf(nil, p.expression())})
}

// setVariables = (name | "(" names ")") "=" value
func (p *parser) setVariables() bool {
	names := oneOrEnclosed(p, p.variableName)
	p.skipAny("+", "-")
	if p.acceptAny("=", ":=") {
		p.noteText(names)
		p.add(&Assign{Names: names, Query: p.variableValue()})
	}
	return true
}

// noteText remembers the string that a variable is set to, since IDENTIFIER may take it for a name. In a block it is not certain.
func (p *parser) noteText(names []string) {
	for _, name := range names {
		delete(p.texts, name)
		if p.peek().kind == text && p.ahead(1).endsStatement() && !p.inBlock() {
			p.texts[name] = p.peek().value
		}
	}
}

func (p *parser) variableValue() *Query {
	switch value := p.expression().(type) {
	case *Subquery:
		return value.Query
	case *Tuple:
		return selectOf(nil, value.Elements...)
	default:
		return selectOf(nil, value)
	}
}
