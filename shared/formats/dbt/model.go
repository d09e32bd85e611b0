package dbt

import (
	"cmp"
	"slices"
	"strings"

	sqlformat "etlog/shared/formats/sql"
	"etlog/shared/lineage"
	"etlog/shared/sql"
)

// model returns the lineage of a model or snapshot.
func (p *project) model(n *node) sqlformat.Transaction {
	t := sqlformat.Transaction{Script: p.script(n), Action: p.action(n)}
	code := cmp.Or(n.Code, n.OlderCode)
	if r := p.results[n.id]; r != nil {
		code = cmp.Or(r.Code, code) // an incremental model may be compiled otherwise since
	}
	t.Script.Code, t.Script.Language = strings.TrimSpace(code), cmp.Or(n.Language, "sql")
	w := p.query(n, code)
	w.Target = n.dataset
	switch {
	case n.Kind == "snapshot":
		p.addSnapshotColumns(n, w)
	case n.Config.Updated != nil || n.Config.NotUpdated != nil:
		keepOnlyKey(w, n.Config.UniqueKey)
	}
	p.learnSchema(n, w.Schema)
	t.Lineage = sqlformat.LineageOf(p.withParents(n, w))
	if n.Config.Materialized == "view" {
		t.Hop = lineage.View
	}
	return t
}

// query analyzes a node's code. Where that tells nothing, the write is empty.
func (p *project) query(n *node, code string) *sql.Write {
	switch {
	case n.Language == "python":
		p.sink.Warn(p.position(n, 0), "only the tables of the Python model "+n.Name+" are followed")
		return new(sql.Write)
	case strings.TrimSpace(code) == "":
		p.sink.Warn(p.position(n, 0), "some models are not compiled, so only their tables are followed: run `dbt compile` first")
		return new(sql.Write)
	}
	result, err := sql.Analyze(code, p.Options.Options)
	if err != nil {
		p.sink.Warn(p.position(n, 1), err.Error())
		return new(sql.Write)
	}
	for _, w := range result.Warnings {
		p.sink.Warn(p.position(n, w.Line), w.Message)
	}
	return cmp.Or(result.Query, new(sql.Write))
}

// learnSchema takes a model's columns from its SQL, since the catalog may be older. The types are the catalog's.
func (p *project) learnSchema(n *node, fields []sql.Field) {
	key := p.SchemaKey(n.dataset)
	known := p.schemas[key]
	// An incremental table keeps the columns that it has, whatever its query gives.
	if fields == nil || known != nil && (n.Kind == "snapshot" || n.Config.Materialized == "incremental") {
		return
	}
	if slices.EqualFunc(fields, known, func(f, k sql.Field) bool { return f.Name == k.Name && k.Type != "" }) {
		return
	}
	types := make(map[string]string, len(known))
	for _, f := range known {
		types[strings.ToLower(f.Name)] = f.Type
	}
	for i, f := range fields {
		fields[i].Type = cmp.Or(types[strings.ToLower(f.Name)], f.Type)
	}
	p.schemas[key] = fields
}

// action says what a materialization does to the rows that were there.
func (p *project) action(n *node) string {
	c := &n.Config
	switch {
	case n.Kind == "snapshot":
		return string(sql.Merge)
	case slices.Contains([]string{"table", "view", "seed", "materialized_view", "dynamic_table", "external"}, c.Materialized):
		return string(sql.Replace)
	case c.Materialized != "incremental":
		return ""
	case p.run.Args.FullRefresh && p.results[n.id] != nil && (c.FullRefresh == nil || *c.FullRefresh):
		return string(sql.Replace)
	case c.Strategy == "insert_overwrite" || c.Strategy == "microbatch" || c.Strategy == "replace_where":
		return string(sql.OverwritePartition)
	case c.Strategy == "append" || c.UniqueKey == nil:
		return "append"
	}
	return string(sql.Merge)
}

// keepOnlyKey drops the rules of columns that a merge may leave as they were.
func keepOnlyKey(w *sql.Write, key words) {
	for i := range w.Sources {
		w.Sources[i].MatchedOn = slices.DeleteFunc(w.Sources[i].MatchedOn, func(m sql.Match) bool {
			return m.Source == sql.TargetRow && !slices.ContainsFunc(key, func(name string) bool { return strings.EqualFold(name, m.Equals) })
		})
	}
}

// addSnapshotColumns adds those that dbt keeps beside a snapshot's own.
func (p *project) addSnapshotColumns(n *node, w *sql.Write) {
	if w.Columns == nil {
		return
	}
	changed := inputsOf(w, n.Config.UpdatedAt)
	id := changed
	for _, name := range n.Config.UniqueKey {
		id = slices.Concat(id, inputsOf(w, name))
	}
	for _, c := range []sql.Column{
		{Name: "dbt_scd_id", Inputs: id}, {Name: "dbt_updated_at", Inputs: changed},
		{Name: "dbt_valid_from", Inputs: changed}, {Name: "dbt_valid_to", Inputs: changed},
	} {
		c.Name = p.Dialect.Fold(c.Name)
		w.Columns = append(w.Columns, c)
		if w.Schema != nil {
			w.Schema = append(w.Schema, sql.Field{Name: c.Name})
		}
	}
}

// inputsOf returns those of a column, which may be behind a star.
func inputsOf(w *sql.Write, name string) []sql.Input {
	var behindStar []sql.Input
	for _, c := range w.Columns {
		if strings.EqualFold(c.Name, name) {
			return c.Inputs
		}
		for _, in := range c.Inputs {
			if c.Name == sql.Star && in.Column == sql.Star && name != "" {
				behindStar = append(behindStar, sql.Input{Source: in.Source, Column: name})
			}
		}
	}
	return behindStar
}
