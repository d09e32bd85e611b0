package syntax

import (
	"slices"

	"etlog/shared/sql/dialect"
)

// acceptTableKind reads TABLE, VIEW, MATERIALIZED VIEW or the like, with IF EXISTS.
func (p *parser) acceptTableKind() bool {
	p.skipAny("temporary", "materialized", "external", "foreign", "dynamic", "iceberg", "snapshot")
	if !p.acceptAny("table", "tables", "view") {
		return false
	}
	p.accept("if", "exists")
	p.accept("only")
	return true
}

// drop = DROP TABLE [IF EXISTS] name, ...
func (p *parser) drop() {
	if p.acceptTableKind() {
		for _, name := range list(p, p.tableName) {
			p.add(&Drop{Table: name})
		}
	} else {
		p.next()
		p.accept("if", "exists")
	}
	p.skipTo()
}

// truncate = TRUNCATE [TABLE] name, ... [PARTITION ...]
func (p *parser) truncate() {
	p.acceptTableKind()
	for _, name := range list(p, p.tableName) {
		if p.seesAny("partition", "with") {
			p.add(deleteSome(name))
		} else {
			p.add(&Drop{Table: name, OnlyRows: true})
		}
	}
	p.skipTo()
}

func deleteSome(table Name) *Delete { return &Delete{Table: &TableName{Name: table}, Limited: true} }

// renameTables = RENAME [TABLE] name TO name, ... | EXCHANGE TABLES name AND name
func (p *parser) renameTables() {
	p.acceptTableKind()
	for more := true; more; more = p.accept(",") {
		r := &Rename{From: p.tableName(), Swap: p.accept("and")}
		if !r.Swap {
			p.expect("to")
		}
		r.To = p.tableName()
		p.add(r)
	}
	p.skipTo()
}

// alter = ALTER TABLE name action, ... | ALTER VIEW name AS query | ALTER SESSION SET ...
func (p *parser) alter() {
	switch {
	case p.accept("session", "set"):
		p.set()
	case p.acceptTableKind():
		p.alterTable(p.tableName())
	default:
		p.skipTo()
	}
}

func (p *parser) alterTable(table Name) {
	if p.accept("on", "cluster") {
		p.next()
	}
	switch {
	case p.accept("as"):
		p.add(&Create{Table: table, View: true, OrReplace: true, Query: p.query()})
	case p.accept("rename", "to"), p.accept("rename", "as"), p.sees("rename") && p.ahead(2).endsStatement() && p.accept("rename"):
		to := p.tableName()
		if len(to.Parts) == 1 && len(table.Parts) > 1 && !p.dialect.Has(dialect.RenameMoves) {
			to.Parts = slices.Concat(table.Parts[:len(table.Parts)-1], to.Parts[:1])
		}
		p.add(&Rename{From: table, To: to})
	case p.accept("swap", "with"):
		p.add(&Rename{From: table, To: p.tableName(), Swap: true})
	case p.accept("update"):
		p.add(&Update{Table: &TableName{Name: table}, Set: p.assignments(), Where: p.where()})
	case p.accept("delete"):
		p.add(&Delete{Table: &TableName{Name: table}, Where: p.where()})
	case p.accept("switch"):
		p.skipTo("to")
		p.expect("to")
		p.add(copyRows(table, p.tableName()))
	case p.accept("append"), p.acceptAny("exchange", "replace", "attach") && !p.sees("columns"):
		p.skipTo("from", "with")
		if p.acceptAny("from", "with") {
			p.accept("table")
			p.add(copyRows(p.tableName(), table))
		}
	default:
		p.alterColumns(table)
	}
	p.skipTo()
}

// copyRows stands for a statement that moves partitions between tables of the same columns.
func copyRows(from, to Name) *Insert {
	return &Insert{Table: to, Query: selectAll(&TableName{Name: from}), ByName: true}
}

func (p *parser) alterColumns(table Name) {
	a := &AlterColumns{Table: table}
	verb := ""
	for more := true; more; more = p.accept(",") {
		if p.seesAny("add", "drop", "rename", "alter", "modify", "change", "set", "truncate", "columns") || verb == "" {
			verb = p.next().keyword()
		}
		p.skipAny("column", "columns", "if", "not", "exists")
		switch {
		case p.seesAny("partition", "partitions"):
			if verb != "add" {
				p.add(deleteSome(table))
			}
			verb = "partition"
		case p.seesConstraint(), p.seesAny("row", "search", "default", "index", "key", "clustering"):
		case verb == "add" && p.sees("("):
			a.Add = append(a.Add, p.definitions(new(Create))...)
		case verb == "add":
			a.Add = append(a.Add, p.definition())
		case verb == "drop":
			a.Drop = append(a.Drop, oneOrEnclosed(p, p.identifier)...)
		case verb == "rename", verb == "change":
			a.Rename = append(a.Rename, p.renaming())
		case verb == "columns":
			a.Unknown = true
		}
		p.skipTo(",", "first", "after")
		if p.acceptAny("first", "after") {
			a.Unknown = true
			p.skipTo(",")
		}
	}
	if a.Add != nil || a.Drop != nil || a.Rename != nil || a.Unknown {
		p.add(a)
	}
}
