package syntax

import (
	"slices"
	"strings"

	"etlog/shared/sql/dialect"
)

// Mentions is what a statement's keywords alone say of it.
type Mentions struct {
	Written, Read []Name
	// Called has the names that stand before a parenthesis, in lower case.
	Called []string
	// Creates says that it defines what it writes, perhaps as a view or a temporary table.
	Creates, View, Temporary bool
}

// Mentions serves the statements that cannot be parsed or analyzed. It would rather name too many tables.
func (s Statement) Mentions(d *dialect.Dialect) Mentions {
	p := newParser(s.Text, s.Line, d)
	m := mentionScanner{parser: p, commonTables: map[string]bool{}, clauses: []string{""}}
	for i := range len(p.tokens) - 1 {
		p.at = i
		m.visit()
	}
	m.Read = slices.DeleteFunc(m.Read, func(name Name) bool {
		return len(name.Parts) == 1 && m.commonTables[strings.ToLower(name.Parts[0])]
	})
	p.at = 0
	if m.Written == nil && p.seesChange() { // through a subquery or a join
		m.Written = m.Read
	}
	return m.Mentions
}

type mentionScanner struct {
	*parser
	Mentions
	commonTables map[string]bool
	// clauses has, for each open parenthesis, the keyword of the clause that it is in.
	clauses []string
}

func (m *mentionScanner) visit() {
	clause := &m.clauses[len(m.clauses)-1]
	t, previous := m.peek(), &m.tokens[max(0, m.at-1)]
	switch keyword := t.keyword(); keyword {
	case "(":
		inner := "(" // a function's, in which FROM names no table
		if *clause == "from" && (previous.is("from") || previous.is("join") || previous.is("(")) {
			inner = "from"
			m.name(&m.Read)
		}
		m.clauses = append(m.clauses, inner)
	case ")":
		m.clauses = m.clauses[:max(1, len(m.clauses)-1)]
	case "from", "join", "using", "clone", "pivot", "unpivot":
		switch {
		case previous.is("delete"):
			m.name(&m.Written)
		case (*clause != "(" || previous.is("(")) && !previous.is("distinct"):
			*clause = "from"
			m.name(&m.Read)
		}
	case ",":
		if *clause == "from" {
			m.name(&m.Read)
		}
	case "select", "where", "group", "order", "set", "having", "window", "values", "returning", "qualify", "measures":
		*clause = keyword
	case "output":
		m.Read = append(m.Read, m.Written...)
	case "create":
		m.Creates = true
	case "temp", "temporary", "volatile":
		m.Temporary = m.Temporary || m.Creates && m.Written == nil
	case "table", "view":
		if *clause == "" && m.Written == nil {
			m.View = keyword == "view" && !previous.is("materialized")
			m.name(&m.Written)
		} else if keyword == "table" {
			m.name(&m.Read)
		}
	case "into", "insert", "update", "merge", "overwrite", "copy":
		if !previous.is("then") && !previous.is("for") && !previous.is("key") && !previous.is("do") {
			m.name(&m.Written)
		}
	}
	if t.isName() && m.ahead(1).is("(") {
		m.Called = append(m.Called, strings.ToLower(t.value[strings.LastIndexByte(t.value, '.')+1:]))
	}
	if t.isName() && (previous.is("with") || previous.is("recursive") || previous.is(",")) && m.seesCommonTable() {
		m.commonTables[strings.ToLower(t.value)] = true
	}
}

// name adds the table that follows the current token, if one does.
func (m *mentionScanner) name(to *[]Name) {
	start := m.at
	defer func() { m.at = start }()
	m.at++
	m.skipAny("only", "if", "not", "exists")
	t := m.peek()
	if t.kind == symbol || t.kind == word && endsItem(t.value, "") || m.seesAny("table", "overwrite", "all", "first", "directory", "to") {
		return
	}
	_ = m.attempt(func() { // what is no name is no table
		name := m.tableName()
		if to == &m.Written || !m.sees("(") {
			*to = append(*to, name)
		}
	})
}
