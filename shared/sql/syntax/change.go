package syntax

func (p *parser) seesChange() bool {
	return p.seesAny("insert", "delete", "merge", "upsert") || p.sees("update") && !p.ahead(1).is("statistics") ||
		p.sees("replace") && !p.ahead(1).is("(")
}

// change reads INSERT, UPDATE, DELETE or MERGE. It also returns the tables that a RETURNING clause can read.
func (p *parser) change() (command Command, readable Table) {
	switch {
	case p.accept("update"):
		u := p.update()
		command, readable = u, joined(u.Table, u.From)
	case p.accept("delete"):
		d := p.delete()
		command, readable = d, joined(d.Table, d.From)
	case p.accept("merge"):
		m := p.merge()
		command, readable = m, joined(m.Table, m.Using)
	case p.sees("insert", "all"), p.sees("insert", "first"), p.sees("insert", "overwrite", "all"), p.sees("insert", "when"):
		return p.multiInsert(), nil
	default:
		i := p.insert(nil)
		command, readable = i, &TableName{Name: i.Table}
	}
	p.returning = nil
	if p.accept("returning") {
		p.returning = p.items()
		if p.accept("into") {
			list(p, p.variableName)
		}
	}
	if p.acceptAny("option", "log") {
		p.skipTo()
	}
	return command, readable
}

// changeReturning reads a change inside WITH. The query stands for the rows that it returns.
func (p *parser) changeReturning() (Command, *Query) {
	if !p.seesChange() {
		p.unexpected()
	}
	command, readable := p.change()
	s := &Select{Items: p.returning, From: readable}
	if d, ok := command.(*Delete); ok {
		s.Where = d.Where
	}
	return command, &Query{Body: s}
}

func joined(left, right Table) Table {
	if right == nil {
		return left
	}
	return &Join{Left: left, Right: right}
}

// targetTable reads the table that a statement changes.
func (p *parser) targetTable() *TableName {
	p.accept("only")
	name := p.tableName()
	p.accept(".", "*")
	if p.accept("on", "cluster") {
		p.next()
	}
	p.tableOptions()
	t := &TableName{name, p.alias()}
	p.tableOptions()
	return t
}

// outputClause = {OUTPUT items [INTO table [columns]]}
//
// It returns the insert that INTO stands for, or nil.
func (p *parser) outputClause() (into *Insert) {
	for p.accept("output") {
		items := p.items()
		if !p.accept("into") {
			continue
		}
		into = &Insert{Table: p.tableName(), Query: &Query{Body: &Select{Items: items}}}
		if p.sees("(") && !p.seesQuery() {
			into.Columns = p.columnNames()
		}
	}
	return into
}

// update = UPDATE tables SET assignments [FROM tables] [WHERE condition]
func (p *parser) update() *Update {
	p.acceptTop()
	if p.accept("or") {
		p.next()
	}
	p.skipAny("low_priority", "ignore")
	u := &Update{Table: p.from()}
	p.expect("set")
	u.Set = p.assignments()
	u.Output = p.outputClause()
	if p.accept("from") {
		u.From = p.from()
	}
	u.Where = p.where()
	p.queryClauses(new(Query))
	return u
}

func (p *parser) where() Expr {
	switch {
	case p.accept("where", "current", "of"):
		p.identifier()
		return &Literal{}
	case p.accept("where"):
		return p.expression()
	}
	return nil
}

// assignments = (column "=" expression | "(" columns ")" "=" (tuple | subquery)), ...
func (p *parser) assignments() []Assignment {
	var all []Assignment
	for more := true; more; more = p.accept(",") {
		columns := oneOrEnclosed(p, p.assignedColumn)
		compound := p.ahead(1).is("=") && p.acceptAny("+", "-", "*", "/")
		p.expect("=")
		if len(columns) > 1 {
			p.accept("row")
		}
		value := p.expression()
		tuple, isTuple := value.(*Tuple)
		switch {
		case len(columns) == 0:
			p.unexpected()
		case compound:
			all = append(all, Assignment{columns, &Operation{[]Expr{columns[0], value}}})
		case isTuple && len(tuple.Elements) == len(columns):
			for i, element := range tuple.Elements {
				all = append(all, Assignment{columns[i : i+1], element})
			}
		default:
			all = append(all, Assignment{columns, value})
		}
	}
	return all
}

func (p *parser) assignedColumn() *Column {
	c := &Column{Parts: p.nameParts()}
	for p.sees("[") {
		p.skipOne()
	}
	return c
}

// delete = DELETE [table] [FROM] table [(USING | FROM) tables] [WHERE condition]
func (p *parser) delete() *Delete {
	d := &Delete{Limited: p.acceptTop()}
	p.skipAny("low_priority", "quick", "ignore", "from")
	tables := list(p, p.targetTable)
	d.Table, d.Others, d.Output = tables[0], tables[1:], p.outputClause()
	if p.acceptAny("using", "from") {
		d.From = p.from()
	}
	d.Where = p.where()
	var clauses Query
	p.queryClauses(&clauses)
	d.Limited = d.Limited || clauses.Limited
	return d
}

// merge = MERGE [INTO] table USING table ON condition {branch}
func (p *parser) merge() *Merge {
	p.acceptTop()
	p.accept("with", "schema", "evolution")
	p.accept("into")
	m := &Merge{Table: p.targetTable()}
	p.expect("using")
	m.Using = p.joins(p.table())
	if p.accept("using") {
		m.Keys = p.columnNames()
	} else {
		p.expect("on")
		m.On = p.expression()
	}
	if p.accept("remove", "duplicates") {
		m.Branches = []MergeBranch{{HasSource: true, All: true}}
	}
	for p.accept("when") {
		m.Branches = append(m.Branches, p.mergeBranch())
	}
	m.Output = p.outputClause()
	return m
}

// mergeBranch = [NOT] MATCHED [BY SOURCE | BY TARGET] [AND condition] THEN (UPDATE ... | INSERT ... | DELETE | DO NOTHING)
func (p *parser) mergeBranch() MergeBranch {
	b := MergeBranch{HasTarget: true, HasSource: true}
	switch {
	case p.accept("not", "matched", "by", "source"):
		b.HasSource = false
	case p.accept("not", "matched"):
		p.accept("by", "target")
		b.HasTarget = false
	default:
		p.expect("matched")
	}
	if p.accept("and") {
		b.Conditions = append(b.Conditions, p.expression())
	}
	p.expect("then")
	switch {
	case p.accept("update", "set", "*"), p.accept("insert", "*"),
		p.accept("update", "all", "by", "name"), p.accept("insert", "all", "by", "name"), p.accept("insert", "by", "name"),
		p.accept("update", "by", "name"):
		b.All = true
		if p.accept("except") {
			b.Except = p.columnNames()
		}
	case p.seesAny("update", "insert") && (p.ahead(1).is("when") || p.ahead(1).endsStatement() || p.ahead(1).is("row")):
		p.next()
		p.accept("row")
		b.All, b.ByPosition = true, true
	case p.accept("update", "set"):
		b.Set = p.assignments()
	case p.accept("insert", "default", "values"), p.accept("do", "nothing"), p.accept("delete"):
	default:
		p.expect("insert")
		if p.sees("(") {
			b.Columns = p.columnNames()
		}
		p.expect("values")
		b.Values = enclosed(p, p.expression)
	}
	for p.accept("where") || p.accept("delete", "where") { // Oracle
		b.Conditions = append(b.Conditions, p.expression())
	}
	return b
}
