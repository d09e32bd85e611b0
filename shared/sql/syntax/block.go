package syntax

import (
	"slices"
	"strings"

	"etlog/shared/sql/dialect"
)

// blocks is where the parser stands in procedural code.
type blocks struct {
	open int // BEGINs without their END
	// declaring holds between DECLARE and BEGIN, where a statement may start with a variable's name.
	declaring bool
	inRoutine bool
	// isFunction says that the routine, if the parser is in one, gives a value.
	isFunction bool
	// endsWithStatement says that the routine's body is one statement.
	endsWithStatement bool
	// inBody says that the text is a string of another script.
	inBody bool
}

func (b *blocks) inBlock() bool { return b.open > 0 }

func (b *blocks) inFunction() bool { return b.inRoutine && b.isFunction }

// controlFlow reads the head or the end of a block, a branch or a loop, if one comes next. Statements follow it directly.
func (p *parser) controlFlow() bool {
	switch {
	case p.sees("begin"):
		p.begin()
	case p.accept("end"):
		p.end()
	case p.acceptAny("else", "loop", "repeat", "exception"):
	case p.acceptAny("if", "elsif", "elseif", "while", "when", "until"):
		p.condition()
	case p.accept("case"):
		p.noteCondition()
		p.skipTo("when")
	case p.acceptAny("for", "foreach", "forall"):
		p.forLoop()
	case p.accept("<", "<"):
		p.identifier()
		p.expect(">", ">")
	case p.peek().kind == word && p.ahead(1).is(":") && !startsStatement(p.peek().value): // a label
		p.at += 2
	case p.sees("declare") && p.ahead(2).is("handler"):
		p.skipTo("begin")
	case p.sees("declare") && (p.ahead(1).is("begin") || p.ahead(1).endsStatement()):
		p.next()
	case p.seesAny("procedure", "function") && p.inRoutine: // in a package
		p.routine()
	case p.sees("create") && p.seesRoutine():
		p.next()
		p.create()
	case p.sees("alter", "procedure") && !p.ahead(2).is("if"), p.sees("alter", "proc"),
		p.sees("alter", "function") && p.dialect.Has(dialect.OptionalSemicolons):
		p.next()
		p.routine()
	default:
		return false
	}
	return true
}

func (p *parser) seesRoutine() bool {
	for n := 1; !p.ahead(n).endsStatement(); n++ {
		kind := p.ahead(n).keyword()
		if isRoutineKind(kind) {
			return true
		}
		switch kind {
		case "table", "view", "index", "schema", "database", "type", "sequence", "(", "as", "role", "user":
			return false
		}
	}
	return false
}

func (p *parser) begin() {
	p.expect("begin")
	p.declaring = false
	if p.acceptAny("transaction", "tran", "work", "isolation", "immediate", "deferred", "exclusive", "read") || p.peek().endsStatement() {
		p.skipTo()
		return
	}
	p.open++
	p.skipAny("try", "catch", "not", "atomic")
}

func (p *parser) end() {
	standsAlone := p.dialect.Has(dialect.OptionalSemicolons)
	if !standsAlone && p.acceptAny("if", "loop", "while", "case", "for", "repeat", "transaction") {
		p.skipTo()
		return
	}
	if !p.acceptAny("try", "catch") && !standsAlone && p.peek().isName() && p.ahead(1).endsStatement() {
		p.next()
	}
	p.open = max(0, p.open-1)
	p.inRoutine = p.inRoutine && (p.inBlock() || p.inBody || standsAlone || p.dialect.Has(dialect.Packages))
}

// noteCondition adds the condition that comes next, if it decides a function's value. It leaves the condition to be read.
func (p *parser) noteCondition() {
	if !p.inFunction() || p.sees("when") {
		return
	}
	start := p.at
	p.add(p.returned())
	p.at = start
}

func (p *parser) condition() {
	p.noteCondition()
	if p.dialect.Has(dialect.OptionalSemicolons) {
		p.expression()
		return
	}
	for depth := 0; depth > 0 || !p.acceptAny("then", "do", "loop") && !p.sees("end") && !p.peek().endsStatement(); p.skipOne() {
		switch p.peek().keyword() {
		case "case":
			depth++
		case "end":
			depth--
		}
	}
}

// forLoop = FOR name IN (query | cursor | range) (LOOP | DO)
func (p *parser) forLoop() {
	a := &Assign{Names: list(p, p.variableName), Row: true}
	p.skipAny("in", "as", "reverse")
	switch {
	case p.seesQuery():
		a.Query = p.query()
	case p.declared[p.peek().value] && (p.ahead(1).is("loop") || p.ahead(1).is("do") || p.ahead(1).is("(")):
		a.Query = selectAll(&TableName{Name: p.tableName()})
	case p.sees("execute"):
		p.fail(dynamicSQL)
	}
	p.skipTo("loop", "do", "insert", "update", "delete")
	p.acceptAny("loop", "do")
	p.add(a)
}

const dynamicSQL = "SQL that is put together as it runs is not understood"

// proceduralStatement reads the statements that only scripts and procedures have.
func (p *parser) proceduralStatement() {
	switch {
	case p.accept("declare"):
		p.declaring = true
		p.declaration()
	case p.accept("do"):
		if p.accept("language") {
			p.next()
		}
		p.body(p.next())
		p.skipTo()
	case p.acceptAny("execute", "exec", "call"):
		p.execute()
	case p.accept("perform"):
		p.perform()
	case p.accept("prepare"):
		p.skipTo("as", "from")
		p.next()
		p.execute()
	case p.accept("open"):
		cursor := p.tableName()
		if p.accept("for") {
			p.add(&Create{Table: cursor, Temporary: true, Query: p.query()})
		}
		p.skipTo()
	case p.accept("fetch"):
		p.skipAny("next", "from")
		rows := selectAll(&TableName{Name: p.tableName()})
		p.accept("bulk", "collect")
		if p.accept("into") {
			p.add(&Assign{Names: list(p, p.variableName), Query: rows})
		}
		p.skipTo()
	case p.accept("return"), p.accept("pipe", "row"):
		p.returnStatement()
	case p.declaring && p.peek().isName():
		p.declaration()
	case p.sees("dbms_output"), p.sees("dbms_stats"), p.sees("raise_application_error"):
		p.skipTo()
	default:
		p.unexpected()
	}
}

// perform reads a SELECT without its keyword. Whether that finds rows may decide a function's value.
func (p *parser) perform() {
	if p.inFunction() {
		s := &Select{Items: p.items()}
		if p.accept("from") {
			s.From = p.from()
		}
		p.selectClauses(s)
		p.add(&Return{&Query{Body: s}})
	}
	p.skipTo()
}

// execute reads what follows EXECUTE or CALL. Only a statement that is written out can be followed.
func (p *parser) execute() {
	p.skipAny("immediate", "sp_executesql")
	enclosed := p.accept("(")
	switch next := p.ahead(1); {
	case p.peek().kind == text && !next.isOperator():
		p.body(p.next())
	case p.seesQuery() || p.seesChange():
		p.dataStatement()
	case p.sees("sp_rename") && next.kind == text && p.ahead(3).kind == text:
		p.renameByProcedure(p.inner(next).nameParts(), p.ahead(3).value)
	case p.peek().isName() && !enclosed && !p.declared[p.peek().value] && !p.sees("format"):
		p.fail("what the procedure " + strings.Join(p.nameParts(), ".") + " does is not known here")
	default:
		p.fail(dynamicSQL)
	}
	p.skipTo()
	if enclosed {
		p.expect(")")
	}
}

// renameByProcedure takes the first two arguments of sp_rename, which comes next. A third says what is renamed.
func (p *parser) renameByProcedure(from []string, to string) {
	owner, name := slices.Clip(from[:len(from)-1]), from[len(from)-1]
	switch kind := strings.ToLower(p.ahead(5).value); {
	case !p.ahead(4).is(",") || kind == "object":
		p.add(&Rename{From: Name{Parts: from}, To: Name{Parts: append(owner, to)}})
	case kind == "column" && len(owner) > 0:
		p.add(&AlterColumns{Table: Name{Parts: owner}, Rename: []Renaming{{name, to}}})
	}
}

// inner returns a parser of the text in a string.
func (p *parser) inner(t *token) *parser {
	if t.kind != text {
		p.unexpected()
	}
	inner := newParser(t.value, int(t.line), p.dialect)
	inner.depth, inner.declared = p.depth, p.declared
	return inner
}

// body adds the statements in a string.
func (p *parser) body(t *token) {
	const weight = MaxDepth / 8 // each level reads the text once more
	inner := p.inner(t)
	inner.depth += weight
	inner.descend()
	inner.blocks = blocks{inBody: true, inRoutine: p.inRoutine, isFunction: p.isFunction}
	inner.script()
	p.flush()
	p.statements = append(p.statements, inner.statements...)
}
