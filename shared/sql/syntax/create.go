package syntax

import (
	"strings"

	"etlog/shared/sql/dialect"
)

// create = CREATE [OR REPLACE] {modifier} (TABLE | VIEW | PROCEDURE | ...) ...
func (p *parser) create() {
	c := &Create{OrReplace: p.accept("or", "replace") || p.accept("or", "alter") || p.accept("or", "refresh")}
	stored, recursive := false, false
	for {
		kind := p.peek().keyword()
		if isRoutineKind(kind) {
			p.routine()
			return
		}
		switch kind {
		case "table", "view":
			c.View = p.next().is("view") && !stored
			if p.sees("function") && p.ahead(1).isName() {
				p.routine()
				return
			}
			p.createTable(c)
			c.Empty = c.Empty && !stored // REFRESH fills it
			if recursive {
				c.nameItself()
			}
			return
		case "stream":
			p.next()
			p.createStream(c)
			return
		case "recursive":
			recursive = true
		case "macro":
			if p.dialect.Has(dialect.Macros) {
				p.routine()
			}
			p.skipTo()
			return
		case "temp", "temporary", "volatile":
			c.Temporary = true
		case "global":
			// Oracle's global temporary tables last, but their rows do not.
		case "materialized":
			stored = true
		case "algorithm", "definer", "sql": // MySQL's options
			p.skipTo("view", "procedure", "function", "trigger", "event")
			continue
		case "local", "private", "unlogged", "transient", "external", "foreign", "virtual", "secure", "force", "noforce",
			"editionable", "noneditionable", "dynamic", "iceberg", "hybrid", "streaming", "live", "snapshot", "transactional", "managed",
			"no", "aggregate", "editioning", "multiset", "set", "incremental", "window", "interactive", "sharded", "immutable", "blockchain":
		default:
			p.createOther()
			return
		}
		p.next()
	}
}

// createOther passes over the definition of something that is no table, unless that holds a query or an insert.
func (p *parser) createOther() {
	kind := strings.ToUpper(p.peek().value)
	for ; !p.atEnd() && !p.sees(")"); p.skipOne() {
		if p.sees("as") && p.seesQueryAhead(1) || p.seesAny("insert", "merge") && p.ahead(1).is("into") {
			p.fail("CREATE " + kind + " is not understood")
		}
	}
}

// nameItself turns a recursive view into the common table that it is short for.
func (c *Create) nameItself() {
	if c.Query == nil {
		return
	}
	t := CommonTable{Name: c.Table.Last(), Query: c.Query}
	for _, column := range c.Columns {
		t.Columns = append(t.Columns, column.Name)
	}
	t.findRecursion()
	c.Query = selectAll(&TableName{Name: Name{Parts: []string{t.Name}}})
	c.Query.With = []CommonTable{t}
}

// createStream = [IF NOT EXISTS] name {option} ON TABLE name {option}
//
// A stream shows the rows of its table that have changed, and so counts as a view of it.
func (p *parser) createStream(c *Create) {
	c.IfNotExists = p.accept("if", "not", "exists")
	c.Table, c.View = p.tableName(), true
	p.skipTo("on")
	if p.accept("on") && p.acceptTableKind() {
		c.Query = selectAll(&TableName{Name: p.tableName()})
		p.add(c)
	}
	p.skipTo()
}

// createTable = [IF NOT EXISTS] name [definitions] {option} [AS query | LIKE name | CLONE name]
func (p *parser) createTable(c *Create) {
	c.IfNotExists = p.accept("if", "not", "exists")
	c.Table = p.tableName()
	if p.accept("on", "cluster") {
		p.next()
	}
	if p.sees("refresh") {
		p.skipTo("to", "as", "(")
	}
	if p.accept("to") { // ClickHouse's materialized view fills another table
		c.Table, c.IfNotExists = p.tableName(), true
	}
	if p.sees("(") && !p.seesQuery() {
		c.Columns = p.definitions(c)
	}
	for c.Query == nil && !p.atEnd() {
		p.tableOption(c)
	}
	if p.accept("with", "no", "data") && !c.View {
		c.Empty = true
	}
	if c.Query == nil || p.seesAny("with", "distributed", "at", "before", "copy", "options", "for", "version", "timestamp", "location", "comment") {
		p.skipTo()
	}
	p.add(c)
}

func (p *parser) tableOption(c *Create) {
	switch {
	case p.accept("stored", "as"), p.accept("defined", "as"), p.accept("engine", "="):
		p.next()
	case p.accept("as"):
		if p.seesQuery() {
			c.Query = p.query()
		} else {
			like := p.tableName()
			c.Like = &like
			if !p.atEnd() && !p.sees("engine") {
				p.unexpected()
			}
		}
	case p.sees("select"), p.sees("(") && p.seesQuery(), p.sees("with") && p.ahead(2).is("as") && p.ahead(3).is("("):
		c.Query = p.query()
	case p.accept("like"), p.accept("partition", "of"):
		like := p.tableName()
		c.Like = &like
	case p.accept("clone"), p.sees("copy") && !p.ahead(1).is("grants") && p.accept("copy"):
		c.Query = selectAll(&TableName{Name: p.tableName()})
	case p.accept("partitioned", "by") && p.sees("("):
		for _, column := range p.definitions(c) {
			if column.Type != "" {
				c.Partition = append(c.Partition, column)
			}
		}
	case p.accept("location"):
		p.accept("=")
		if p.peek().kind == text || p.peek().kind == variable {
			c.Location = p.file()
		}
	case p.seesAny("options", "with") && p.ahead(1).is("("):
		p.next()
		if path := p.pathOption(); path != "" {
			c.Location = path
		}
	case p.accept("inherits"):
		p.skipGroup()
		c.Columns = nil
	case p.accept("on", "commit"):
		p.next()
	default:
		p.skipOne()
	}
}

// definitions = "(" (column | constraint | LIKE name), ... ")"
func (p *parser) definitions(c *Create) []ColumnDefinition {
	var columns []ColumnDefinition
	enclosed(p, func() bool {
		switch {
		case p.accept("like"):
			like := p.tableName()
			c.Like = &like
		case !p.seesConstraint():
			columns = append(columns, p.definition())
		}
		p.skipElement()
		return true
	})
	return columns
}

// skipElement goes to the end of an entry of a list, in which ON DELETE and the like start no statement.
func (p *parser) skipElement() {
	for !p.seesAny(",", ")") {
		p.skipOne()
	}
}

func (p *parser) seesConstraint() bool {
	next := p.ahead(1)
	switch p.peek().keyword() {
	case "constraint", "fulltext", "spatial":
		return true
	case "primary", "foreign":
		return next.is("key")
	case "period":
		return next.is("for")
	case "check", "exclude":
		return next.is("(") || next.is("using")
	case "unique", "key", "index", "projection":
		// KEY idx (a) is an index, and `key varchar(10)` a column.
		return p.sees("unique") || next.is("(") || p.ahead(2).is("(") && p.ahead(3).kind != number && !p.ahead(3).is("max") || p.ahead(3).is("type")
	}
	return false
}

// definition = name [type] {option}, up to the options that say nothing of its values.
func (p *parser) definition() ColumnDefinition {
	d := ColumnDefinition{Name: p.identifier()}
	if !p.seesAny("as", "comment", "options", "primary", "not", "null", "default", "references", "collate", "unique", "with", "masking") {
		d.Type = p.typeName()
	}
	p.skipTo(",", "collate", "first", "after")
	if p.accept("collate") {
		d.Collation = strings.ToLower(p.columnName())
	}
	return d
}

// cache = CACHE [LAZY] TABLE name [[AS] query]
func (p *parser) cache() {
	p.skipAny("lazy", "table")
	name := p.tableName()
	p.skipTo("as", "select")
	p.accept("as")
	if p.seesQuery() {
		p.add(&Create{Table: name, Temporary: true, Query: p.query()})
	}
}
