package syntax

import "etlog/shared/sql/dialect"

// insert = (INSERT | REPLACE) [INTO | OVERWRITE] table [PARTITION ...] [columns] query [ON CONFLICT ...]
//
// The query selects from the given table, if Hive named one before the INSERT.
func (p *parser) insert(from Table) *Insert {
	i := &Insert{NewRow: Alias{As: "excluded"}}
	i.Upsert = !p.next().is("insert") || p.accept("or", "replace")
	if p.accept("or") {
		p.next()
	}
	p.acceptTop()
	p.accept("with", "schema", "evolution")
	p.skipAny("low_priority", "high_priority", "delayed", "ignore")
	i.Overwrite = p.accept("overwrite")
	p.accept("once", "into")
	p.skipAny("into", "table")
	isLocal := p.sees("local", "directory") && p.accept("local")
	switch {
	case p.accept("directory"):
		p.directory(i)
		i.Table.Path = onClient(i.Table.Path, isLocal)
	case p.sees("function") && dialect.ReadsFile(p.ahead(1).keyword()) && p.ahead(3).kind == text:
		i.Table.Path = p.ahead(3).value
		p.at += 2
		p.skipGroup()
	default:
		i.Table = p.tableName()
	}
	p.insertOptions(i)
	switch {
	case p.accept("default", "values"):
	case p.accept("format"):
		p.skipTo()
	case p.accept("set"):
		i.Query = &Query{Body: p.valuesOf(i, p.assignments())}
	case p.seesAny("exec", "execute"):
		p.fail("the rows of a procedure are not known")
	case from != nil:
		i.Query = new(Query)
		i.Query.Body = p.selectFrom(i.Query, from)
		p.queryClauses(i.Query)
	default:
		i.Query = p.query()
	}
	p.onConflict(i)
	return i
}

// directory = [string] [USING format] [OPTIONS (...)] [ROW FORMAT ...] [STORED AS format]
func (p *parser) directory(i *Insert) {
	if p.peek().kind == text {
		i.Table.Path = p.next().value
	}
	for !p.seesQuery() && !p.atEnd() {
		if p.accept("options") {
			i.Table.Path = p.pathOption()
		} else {
			p.skipOne()
		}
	}
	if i.Table.Path == "" {
		p.unexpected()
	}
}

// insertOptions reads what stands between the table and its rows.
func (p *parser) insertOptions(i *Insert) {
	for {
		switch {
		case p.accept("partition"):
			i.Partial = true
			i.Partition = enclosed(p, p.partitionColumn)
		case p.accept("replace", "where"):
			i.Overwrite, i.Partial = true, true
			p.expression()
		case p.accept("replace", "using"):
			i.Overwrite, i.Partial = true, true
			p.skipGroup()
		case p.accept("settings"):
			p.skipTo("select", "with", "values", "format")
		case p.sees("(") && !p.seesQuery():
			i.Columns = p.columnNames()
		case p.accept("by", "name"):
			i.ByName = true
		case p.accept("with", "("):
			p.skipTo()
			p.expect(")")
		case p.sees("as") && !p.ahead(1).is("select") && p.accept("as"):
			i.As = p.identifier()
		case p.sees("output"):
			i.Output = p.outputClause()
		case p.accept("overriding"):
			p.next()
			p.expect("value")
		case p.accept("by", "position"), p.accept("if", "not", "exists"), p.accept("as"):
		case p.seesAlias() && (p.ahead(1).is("(") || p.ahead(1).is("select") || p.ahead(1).is("values")) && !p.seesAny("value", "table"):
			i.As = p.identifier()
		default:
			return
		}
	}
}

func (p *parser) partitionColumn() Assignment {
	a := Assignment{Columns: []*Column{{Parts: []string{p.identifier()}}}}
	if p.accept("=") {
		a.Value = p.expression()
	}
	return a
}

// valuesOf turns MySQL's INSERT ... SET into columns and a row.
func (p *parser) valuesOf(i *Insert, set []Assignment) *Values {
	var row []Expr
	for _, a := range set {
		i.Columns = append(i.Columns, Name{Parts: a.Columns[0].Parts}.Last())
		row = append(row, a.Value)
	}
	return &Values{[][]Expr{row}}
}

// onConflict = [AS name] ON DUPLICATE KEY UPDATE assignments | ON CONFLICT ... DO (NOTHING | UPDATE SET assignments [WHERE ...])
func (p *parser) onConflict(i *Insert) {
	if p.sees("as") {
		i.NewRow = p.alias()
	}
	for p.accept("on") {
		if !p.accept("duplicate", "key", "update") {
			p.expect("conflict")
			if p.sees("(") && (p.ahead(2).is(",") || p.ahead(2).is(")")) && i.OnConflict == nil {
				i.Key = p.columnNames()
			} else {
				i.Key = nil
			}
			p.skipTo("do")
			if p.accept("do", "nothing") {
				continue
			}
			p.expect("do", "update", "set")
		}
		i.Upsert = true
		i.OnConflict = append(i.OnConflict, p.assignments()...)
		i.Where = p.where()
	}
}

// multiInsert = INSERT [OVERWRITE] (ALL | FIRST) {[WHEN condition THEN | ELSE] INTO table [columns] [VALUES row]} query
func (p *parser) multiInsert() *MultiInsert {
	p.expect("insert")
	overwrite := p.accept("overwrite")
	onlyFirst := p.accept("first")
	p.accept("all")
	m := new(MultiInsert)
	var earlier []Expr
	var condition Expr
	for {
		switch {
		case p.accept("when"):
			condition = p.expression()
			earlier = append(earlier, condition)
			if onlyFirst {
				condition = &Operation{earlier}
			}
			p.expect("then")
		case p.accept("else"):
			condition = &Operation{earlier}
		case p.accept("into"):
			i := &Insert{Table: p.tableName(), Overwrite: overwrite}
			if p.sees("(") && !p.seesQuery() {
				i.Columns = p.columnNames()
			}
			values := []Expr{&Star{}}
			if p.accept("values") {
				values = enclosed(p, p.expression)
			}
			i.Query = selectOf(&TableName{Name: Name{Parts: []string{MultiInsertRows}}}, values...)
			i.Query.Body.(*Select).Where = condition
			m.Inserts = append(m.Inserts, i)
		default:
			m.Query = p.query()
			return m
		}
	}
}

// applyChanges reads what follows APPLY CHANGES INTO: table FROM table KEYS columns ... [COLUMNS (star | columns)] ...
func (p *parser) applyChanges() {
	i := &Insert{Table: p.tableName(), ByName: true, Upsert: true}
	p.expect("from")
	p.accept("stream")
	enclosed := p.accept("(")
	changes := &TableName{Name: p.tableName()}
	if enclosed {
		p.expect(")")
	}
	s := &Select{From: changes, Items: []Item{{Expr: &Star{}}}}
	for !p.atEnd() {
		switch {
		case p.accept("keys"), p.accept("sequence", "by"), p.accept("when"), p.accept("where"):
			s.Where = both(s.Where, &Operation{p.expressions()})
		case p.accept("columns", "*"):
			s.Items = []Item{{Expr: p.star(nil)}}
		case p.accept("columns"):
			s.Items = oneOrEnclosed(p, p.item)
			if p.sees(",") || s.Items == nil {
				p.unexpected()
			}
		default:
			p.skipOne()
		}
	}
	i.Query = &Query{Body: s}
	p.add(i)
}
