package syntax

import (
	"slices"
	"strings"

	"etlog/shared/sql/dialect"
)

// A routineHead is what has been read of a routine before its body.
type routineHead struct {
	*Routine
	kind, language string
	// view stands for a function that gives rows, and is nil for any other routine.
	view *Create
}

// routine reads the head of a procedure, function, trigger, task or package. A body in a string is read too.
// Any other follows as statements of the script. A function that gives the rows of one query counts as a view.
func (p *parser) routine() {
	h := p.routineName()
	var body *token
	for !p.peek().endsStatement() {
		switch {
		case p.accept("language"):
			h.language = strings.ToLower(p.next().value)
		case p.accept("execute", "as"), p.accept("for", "each", "row") && !p.seesChange() && !p.sees("set"):
		case p.accept("api_integration"):
			h.language = "remote"
		case p.accept("returns"):
			p.returnType(h)
		case p.accept("as", "table"):
			h.giveRows()
		case h.view != nil && (p.sees("as", "return") || p.seesQuery() || p.seesAny("as", "return") && p.seesQueryAhead(1)):
			p.skipAny("as", "return")
			h.view.Query = p.query()
			p.addInRoutine(h.view)
			return
		case h.kind == "trigger" && p.accept("on"):
			p.triggerRows(p.tableName())
		case h.IsFunction && p.dialect.Has(dialect.Macros) && p.accept("as"):
			p.macro(h)
			return
		case p.sees("as") && p.ahead(1).kind == text:
			p.next()
			body = p.next()
		case p.sees("as", "(") && h.IsFunction, p.sees("return") && !p.dialect.Has(dialect.Packages):
			p.next()
			p.addInRoutine(p.returned())
			p.skipTo()
			return
		case p.sees("begin"), p.acceptAny("as", "is", "do"), p.seesChange() && (h.kind != "trigger" || p.tokens[p.at-1].is("row")):
			p.inRoutine, p.declaring, p.isFunction = true, true, h.IsFunction
			p.endsWithStatement = !p.sees("begin") && (hasOneStatement(h.kind) || p.tokens[p.at-1].is("row"))
			return
		default:
			p.skipOne()
		}
	}
	p.quotedBody(h, body)
}

func isRoutineKind(kind string) bool {
	switch kind {
	case "procedure", "proc", "function", "trigger", "task", "event", "pipe", "flow", "package":
		return true
	}
	return false
}

func hasOneStatement(kind string) bool {
	return kind == "task" || kind == "pipe" || kind == "event" || kind == "flow"
}

// routineName = kind [IF NOT EXISTS] name [parameters]
func (p *parser) routineName() *routineHead {
	givesRows := p.tokens[max(0, p.at-1)].is("table")
	h := &routineHead{Routine: new(Routine), kind: p.next().value, language: "sql"}
	p.accept("body")
	p.accept("if", "not", "exists")
	h.Name, h.IsFunction = Name{Parts: p.nameParts()}, h.kind == "function" || h.kind == "macro"
	if givesRows {
		h.giveRows()
	}
	p.add(h.Routine)
	if p.sees("(") {
		p.parameters(h)
	} else if h.IsFunction && p.sees("as") && p.ahead(1).kind == text { // Hive names a class
		h.language = "java"
	}
	return h
}

func (h *routineHead) giveRows() { h.view = &Create{Table: h.Name, View: true, OrReplace: true} }

// parameters = "(" [IN | OUT | INOUT] name type [DEFAULT value], ... ")"
func (p *parser) parameters(h *routineHead) {
	enclosed(p, func() bool {
		defer p.skipElement()
		h.HasParameters = true
		mode := p.peek().keyword()
		p.skipAny("in", "out", "inout", "variadic")
		if !p.ahead(1).isName() && !p.dialect.Has(dialect.Macros) {
			return true
		}
		name := p.variableName()
		p.typeName()
		if mode == "out" || mode == "inout" {
			h.Outputs = append(h.Outputs, &Column{Parts: []string{name}})
		}
		if mode != "out" { // until it is set, its name is rather that of the column that fills it
			p.add(&Assign{Names: []string{name}})
		}
		return true
	})
}

// returnType reads as much behind RETURNS as says what a function gives.
func (p *parser) returnType(h *routineHead) {
	switch {
	case p.acceptAny("void", "trigger", "event_trigger"):
		h.IsFunction = false
	case p.peek().kind == variable:
		table := Name{Parts: []string{p.next().value}}
		h.Outputs = append(h.Outputs, &Subquery{Query: selectAll(&TableName{Name: table})})
		p.accept("table")
		c := &Create{Table: table, Temporary: true}
		c.Columns = p.definitions(c)
		p.add(c)
	case p.acceptAny("table", "setof"):
		h.giveRows()
		if p.sees("(") {
			h.view.Columns = p.definitions(h.view)
		}
		for _, column := range h.view.Columns {
			h.Outputs = append(h.Outputs, &Column{Parts: []string{column.Name}})
		}
	}
}

// macro = value {"," parameters AS value}
func (p *parser) macro(h *routineHead) {
	p.addInRoutine(p.returned())
	for p.accept(",") {
		p.parameters(h)
		p.expect("as")
		p.addInRoutine(p.returned())
	}
}

// returned reads the value that a function gives.
func (p *parser) returned() *Return { return &Return{selectOf(nil, p.argument())} }

// addInRoutine adds the one command of a routine, which sees its parameters.
func (p *parser) addInRoutine(c Command) {
	outer := p.inRoutine
	p.inRoutine = true
	p.add(c)
	p.flush()
	p.inRoutine = outer
}

// quotedBody reads a body that stands in a string. It is nil for a routine that is only declared.
func (p *parser) quotedBody(h *routineHead, body *token) {
	switch {
	case body == nil:
		p.pending = nil
	case h.language == "sql" && h.IsFunction && p.inner(body).seesValue():
		inner := p.inner(body)
		value := inner.returned()
		if !inner.atEnd() {
			inner.unexpected()
		}
		p.addInRoutine(value)
	case h.language == "sql" || h.language == "plpgsql":
		if h.language == "sql" && p.inner(body).qualifiesParameters(h.Name) {
			p.pending = []Command{h.Routine}
		}
		outer, first := p.blocks, len(p.statements)
		p.inRoutine, p.isFunction = true, h.IsFunction
		p.body(body)
		p.blocks = outer
		if h.view != nil {
			onlyQueryAs(h.view, p.statements[first:])
		}
	case h.kind == "procedure":
		p.fail("a procedure in " + h.language + " is not understood")
	case !strings.HasPrefix(h.language, "pl"): // only PostgreSQL lets a function in another language run queries
		p.pending = nil
	}
}

// seesValue tells a body that is a value from one of statements.
func (p *parser) seesValue() bool {
	return p.dialect.Has(dialect.QuotedValues) && !startsStatement(p.peek().keyword()) && !p.sees("with")
}

// qualifiesParameters reports whether a body names parameters as $1 or routine.a. Its plain names are then rather columns.
func (p *parser) qualifiesParameters(routine Name) bool {
	for ; p.peek().kind != endOfText; p.at++ {
		if p.peek().kind == variable && p.peek().value == "$1" || p.sees(strings.ToLower(routine.Last()), ".") {
			return true
		}
	}
	return false
}

// onlyQueryAs makes a view of the query that ends a function's body, if nothing else there gives or decides its rows.
func onlyQueryAs(view *Create, body []Statement) {
	first := slices.IndexFunc(body, func(s Statement) bool {
		switch s.Command.(type) {
		case *Query, *Return, *Bad:
			return true
		}
		return false
	})
	last := &body[len(body)-1]
	if q, ok := last.Command.(*Query); ok && first == len(body)-1 {
		view.Query, last.Command = q, view
	}
}

// returnStatement reads what follows RETURN, or Oracle's PIPE ROW.
func (p *parser) returnStatement() {
	switch {
	case !p.inFunction():
	case p.accept("query", "execute"):
		p.execute()
	case p.sees("query") && p.seesQueryAhead(1):
		p.next()
		p.add(p.query())
	default:
		p.accept("next")
		if !p.atEnd() {
			p.add(p.returned())
		}
	}
	p.skipTo()
}

// triggerRows declares the names under which a trigger sees the rows of its table.
func (p *parser) triggerRows(table Name) {
	rows := selectAll(&TableName{Name: table})
	if p.dialect.Has(dialect.OptionalSemicolons) {
		p.add(&Create{Table: Name{Parts: []string{"inserted"}}, Temporary: true, Query: rows})
		p.add(&Create{Table: Name{Parts: []string{"deleted"}}, Temporary: true, Query: rows})
		return
	}
	p.add(&Assign{Names: []string{"new"}, Row: true, Query: rows})
	p.add(&Assign{Names: []string{"old"}, Row: true, Query: rows})
}
