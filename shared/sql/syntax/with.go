package syntax

import (
	"slices"
	"strings"

	"etlog/shared/sql/dialect"
)

// with = [WITH SESSION settings | WITH FUNCTION ...] [WITH [RECURSIVE] commonTable, ...]
func (p *parser) with() []CommonTable {
	isPrelude := p.sees("with", "session") || p.sees("with", "function") && !p.dialect.Has(dialect.Packages) // Trino's read no tables
	if isPrelude && !p.ahead(2).is("as") && !p.ahead(2).is("(") {
		p.next()
		p.skipTo("with", "select")
	}
	if !p.accept("with") {
		return nil
	}
	if p.sees("xmlnamespaces", "(") {
		p.next()
		p.skipGroup()
		if !p.accept(",") {
			return nil
		}
	}
	recursive := p.accept("recursive")
	tables := list(p, func() CommonTable { return p.commonTable(recursive) })
	if recursive && p.dialect.Has(dialect.ForwardReferences) {
		return inOrderOfUse(tables)
	}
	return tables
}

// inOrderOfUse puts each entry behind those that it names.
func inOrderOfUse(tables []CommonTable) (ordered []CommonTable) {
	waiting := map[string]*CommonTable{}
	for i := range tables {
		waiting[strings.ToLower(tables[i].Name)] = &tables[i]
	}
	var visit func(name string)
	visit = func(name string) {
		t := waiting[name]
		if t == nil {
			return
		}
		delete(waiting, name)
		for _, used := range t.tablesNamed {
			visit(used)
		}
		ordered = append(ordered, *t)
	}
	for _, t := range tables {
		visit(strings.ToLower(t.Name))
	}
	return ordered
}

// commonTable = name [columns] [AS] [MATERIALIZED] "(" query ")" {SEARCH ... | CYCLE ...} | expression AS name
func (p *parser) commonTable(recursive bool) CommonTable {
	if !p.seesCommonTable() {
		value := p.expression()
		p.expect("as")
		return CommonTable{Name: p.identifier(), Query: selectOf(nil, value), Scalar: true}
	}
	t := CommonTable{Name: p.identifier()}
	if p.sees("(") && !p.seesQuery() {
		t.Columns = p.columnNames()
	}
	if p.accept("using", "key") {
		p.skipGroup()
	}
	p.skipAny("as", "not", "materialized")
	named := len(p.tablesNamed)
	if p.seesQuery() {
		t.Query = p.enclosedQuery()
	} else {
		p.expect("(")
		t.Change, t.Query = p.changeReturning()
		p.expect(")")
	}
	t.tablesNamed = p.tablesNamed[named:]
	if recursive || p.dialect.Has(dialect.ImplicitRecursion) {
		t.findRecursion()
	}
	for p.acceptAny("search", "cycle") {
		p.skipTo("set")
		for p.acceptAny("set", "using") {
			t.Tracking = append(t.Tracking, p.identifier())
			p.skipTo(",", "using", "cycle", "select", "insert")
		}
	}
	return t
}

// findRecursion marks an entry that a later branch of its union names.
func (t *CommonTable) findRecursion() {
	for inner, ok := t.Query.Body.(*Query); ok && t.Query.With == nil && !t.Query.Limited; inner, ok = inner.Body.(*Query) {
		t.Query = inner
	}
	union, isUnion := t.Query.Body.(*SetOperation)
	t.Recursive = isUnion && slices.Contains(union.laterTables, strings.ToLower(t.Name))
}

func (p *parser) seesCommonTable() bool {
	if !p.peek().isName() {
		return false
	}
	n := 1
	if p.ahead(n).is("(") {
		if p.ahead(n + 1).is("select") {
			return true
		}
		for !p.ahead(n).is(")") && !p.ahead(n).endsStatement() {
			n++
		}
		n++
	}
	next := p.ahead(n + 1)
	return p.ahead(n).is("as") && (next.is("(") || next.is("materialized") || next.is("not")) || p.ahead(n).is("using") && next.is("key")
}
