package syntax

import (
	"slices"
	"strings"

	"etlog/shared/sql/dialect"
)

// script reads statements up to the end of the text.
func (p *parser) script() {
	for p.peek().kind != endOfText {
		if p.peek().endsStatement() {
			if p.next().kind == endOfBatch || p.endsWithStatement {
				p.blocks = blocks{inBody: p.inBody, inRoutine: p.inRoutine && p.inBody}
			}
			continue
		}
		p.first, p.into, p.inSubscript, p.tablesNamed, p.assigned = p.at, nil, false, nil, nil
		if bad := p.attempt(p.statement); bad != nil {
			p.pending = append(slices.DeleteFunc(p.pending, func(c Command) bool { return !isRoutine(c) }), bad)
			p.skipBadStatement(p.first)
		}
		p.flush()
	}
}

func isRoutine(c Command) bool {
	_, ok := c.(*Routine)
	return ok
}

// flush makes statements of the commands that were read.
func (p *parser) flush() {
	for _, command := range p.pending {
		p.statements = append(p.statements, Statement{
			Command: command, Line: int(p.tokens[p.first].line), Text: p.textFrom(p.first), InRoutine: p.inRoutine,
		})
	}
	p.pending = nil
}

// skipBadStatement goes on from where the statement failed to its end.
func (p *parser) skipBadStatement(first int) {
	p.at = max(p.at, first+1)
	depth := 0
	for _, t := range p.tokens[first:p.at] {
		depth += t.nesting()
	}
	for ; !p.peek().endsStatement(); p.at++ {
		if depth <= 0 && p.atEnd() && !p.seesAny("select", "set", "else", "end") && !p.tokens[p.at-1].is("then") {
			return
		}
		depth += p.peek().nesting()
	}
}

func (t *token) nesting() int {
	switch {
	case t.is("("):
		return 1
	case t.is(")"):
		return -1
	}
	return 0
}

// startsStatement reports whether a word starts a statement, and can go on with none that a semicolon has not ended.
func startsStatement(word string) bool {
	switch word {
	case "select", "insert", "update", "delete", "merge", "create", "alter", "drop", "truncate", "use", "set", "declare", "begin", "end",
		"if", "else", "while", "return", "exec", "execute", "print", "grant", "commit", "rollback", "open", "close", "fetch", "deallocate":
		return true
	}
	return false
}

// movesNoData reports whether a word starts a statement that has no lineage.
func movesNoData(word string) bool {
	switch word {
	case "grant", "revoke", "deny", "comment", "analyze", "analyse", "vacuum", "optimize", "reindex", "cluster", "checkpoint", "explain", //nolint:misspell // PostgreSQL takes both spellings
		"show", "describe", "desc", "pragma", "commit", "rollback", "savepoint", "save", "release", "start", "abort", "lock", "unlock",
		"reset", "unset", "discard", "listen", "notify", "flush", "add", "msck", "refresh", "uncache", "clear", "invalidate", "compute",
		"install", "attach", "detach", "put", "get", "list", "remove", "system", "dbcc", "print", "raise", "raiserror", "throw", "signal",
		"assert", "null", "quit", "leave", "iterate", "break", "goto", "waitfor", "close", "deallocate":
		return true
	}
	return false
}

func (p *parser) add(c Command) { p.pending = append(p.pending, c) }

func (p *parser) statement() {
	if p.controlFlow() && p.at > p.first {
		return
	}
	switch keyword := p.peek().keyword(); {
	case p.ahead(1).is(":="), keyword == "let":
		p.accept("let")
		p.declaration()
	case p.seesAssignment():
		p.assignment()
	case p.seesQuery() || p.seesChange():
		p.dataStatement()
	case p.acceptAny("exit", "continue"):
		p.skipTo("when")
		if p.accept("when") {
			p.noteCondition()
		}
		p.skipTo()
	case p.accept("update", "statistics"):
		p.skipTo()
	case movesNoData(keyword), p.sees("load") && !p.ahead(1).is("data"):
		p.skipPrivileges()
	default:
		p.otherStatement()
	}
	nextBegins := p.dialect.Has(dialect.OptionalSemicolons) && p.peek().kind == word && p.startsLine()
	if p.at == p.first || !p.atEnd() && !p.sees("end") && !nextBegins {
		p.unexpected()
	}
}

func (p *parser) startsLine() bool { return p.peek().line > p.tokens[p.at-1].line }

// skipPrivileges passes over a statement, in which the names of statements may stand for the right to run them.
func (p *parser) skipPrivileges() {
	if p.acceptAny("grant", "revoke", "deny") {
		for !p.peek().endsStatement() && !p.acceptAny("to", "from") {
			p.skipOne()
		}
	} else {
		p.next()
	}
	p.skipTo()
}

func (p *parser) otherStatement() {
	switch {
	case p.accept("create"):
		p.create()
	case p.accept("cache"):
		p.cache()
	case p.accept("alter"):
		p.alter()
	case p.accept("drop"):
		p.drop()
	case p.accept("truncate"):
		p.truncate()
	case p.accept("rename"), p.accept("exchange"):
		p.renameTables()
	case p.accept("copy"):
		p.copyStatement()
	case p.accept("unload"):
		p.unload()
	case p.accept("export", "data"):
		p.exportData()
	case p.accept("load", "data"):
		p.loadData()
	case p.accept("bulk", "insert"):
		p.copyFrom(&Insert{Table: p.tableName()})
	case p.accept("apply", "changes", "into"), p.accept("auto", "cdc", "into"):
		p.applyChanges()
	case p.accept("use"):
		p.use()
	case p.accept("set"):
		p.set()
	default:
		p.proceduralStatement()
	}
}

// dataStatement reads a query or a change of rows, with its WITH clause.
func (p *parser) dataStatement() {
	with := p.with()
	start := p.at
	switch {
	case p.seesChange():
		command, _ := p.change()
		p.add(&With{with, command})
		return
	case p.accept("from"):
		from := p.from()
		if p.sees("insert") { // Hive's FROM a INSERT ... SELECT ... INSERT ... SELECT ...
			for p.sees("insert") {
				p.add(&With{with, p.insert(from)})
			}
			return
		}
		p.at = start
	}
	q := p.query()
	q.With = append(with, q.With...)
	switch {
	case p.into == nil:
		p.add(q)
	case p.into.variables != nil:
		p.add(&Assign{Names: p.into.variables, Query: q})
	default:
		p.add(&Create{Table: p.into.table, Query: q, Temporary: p.into.temporary})
	}
}

// use = USE [DATABASE | CATALOG | SCHEMA] name ["." name]
func (p *parser) use() {
	if p.seesAny("role", "warehouse", "secondary") && p.ahead(1).isName() {
		p.skipTo()
		return
	}
	isDatabase := p.dialect.Has(dialect.UseNamesDatabase)
	if p.ahead(1).isName() && p.seesAny("database", "catalog", "schema", "namespace") {
		kind := p.next()
		isDatabase = kind.is("catalog") || kind.is("database") && isDatabase
	}
	p.add(useOf(p.nameParts(), isDatabase))
}

func useOf(parts []string, isDatabase bool) *Use {
	switch {
	case len(parts) > 1:
		return &Use{Database: parts[0], Schema: parts[1]}
	case isDatabase:
		return &Use{Database: parts[0]}
	}
	return &Use{Schema: parts[0]}
}

// set reads the SET of a schema, a variable or an option.
func (p *parser) set() {
	p.skipAny("session", "local", "var", "variable")
	first := p.at
	switch {
	case p.seesAny("search_path", "schema", "current_schema"), p.peek().value == "@@dataset_id":
		p.next()
		p.acceptAny("to", "=")
		schemas, _, _ := strings.Cut(p.identifier(), ",")
		if schemas == "$user" && p.accept(",") {
			schemas = p.identifier()
		}
		p.add(&Use{Schema: strings.TrimSpace(schemas)})
	case p.dialect.Has(dialect.Substitution) && !p.inBlock() && !p.declared[p.peek().value]:
		p.skipTo("=")
		name := p.textFrom(first)
		if p.accept("=") {
			value := p.at
			p.skipTo()
			p.add(&Setting{name, p.textFrom(value)})
		}
		return
	case p.peek().kind == variable || p.sees("(") || p.ahead(1).is("=") && (p.inBlock() || p.declared[p.peek().value] || p.ahead(2).is("(")):
		list(p, p.setVariables)
	case p.ahead(1).is("="):
		p.at += 2
		p.noteText([]string{p.tokens[first].value})
	}
	p.skipTo()
}
