package sql_test

import (
	dbsql "database/sql"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	_ "modernc.org/sqlite"

	"etlog/shared/sql"
	"etlog/shared/sql/dialect"
	"etlog/shared/testing/must"
)

var (
	scripts   = flag.Int("scripts", 120, "how many generated scripts to run")
	firstSeed = flag.Int("seed", 0, "the seed of the first")
)

// A row has the values of a table's columns by name.
type row map[string]any

// An experiment runs a script on SQLite, and holds what happens against the lineage of its table `result`.
type experiment struct {
	*testing.T
	db     *dbsql.DB
	script string
	write  sql.Write
}

// state is the source tables, and the rows that the script makes of them.
type state struct {
	tables map[string][]row
	result []row
}

// TestLineageMissesNothingThatARealDatabaseDoes changes one source cell at a time. Whatever changes in the result must be
// explained by that cell's column, and by its row.
func TestLineageMissesNothingThatARealDatabaseDoes(t *testing.T) {
	db := must.Value(dbsql.Open("sqlite", ":memory:"))
	defer db.Close()
	db.SetMaxOpenConns(1)
	must.Value(db.Exec("PRAGMA temp_store = MEMORY;" + sourceTables))
	var sources, matched, changes, excluded int
	for seed := range *scripts {
		g := &generator{Rand: rand.New(rand.NewPCG(uint64(*firstSeed+seed), 18))}
		e := &experiment{T: t, db: db, script: g.script()}
		known := ""
		if seed%3 > 0 { // otherwise no schema is known
			known = sourceTables
		}
		r := must.Value(sql.Analyze(known+e.script, sql.Options{Database: testDatabase, Dialect: dialect.Named("sqlite")}))
		if r.Warnings != nil {
			t.Fatalf("%s\n%v", e.script, r.Warnings)
		}
		e.write = sql.Combine(slices.DeleteFunc(r.Writes, func(w sql.Write) bool { return w.Target != testDatabase+"/result" }))
		for _, s := range e.write.Sources {
			sources++
			matched += min(1, len(s.MatchedOn))
		}
		before := e.run(g.tables())
		for range 12 {
			table, n, column := pick(g, tableNames), g.IntN(rowsInTable), pick(g, columnNames)
			tables := maps.Clone(before.tables)
			tables[table] = slices.Clone(tables[table])
			tables[table][n] = maps.Clone(tables[table][n])
			tables[table][n][column] = g.cell()
			after := e.run(tables)
			changes += e.check(before, after, table, n, column)
			for _, target := range before.result {
				if !e.feeds(before, table, n, target, nil) {
					excluded++
				}
			}
		}
	}
	t.Logf("%d of %d sources have a rule; %d changed rows were explained; %d pairs of rows were ruled out", matched, sources, changes, excluded)
	if matched < sources/4 || changes < *scripts || excluded < changes {
		t.Error("the scripts prove too little")
	}
}

func (e *experiment) run(tables map[string][]row) state {
	text := "BEGIN;"
	for name, rows := range tables {
		var values []string
		for _, r := range rows {
			values = append(values, fmt.Sprintf("(%v, %v, %v)", r["a"], r["b"], r["c"]))
		}
		text += "INSERT INTO " + name + " VALUES " + strings.ReplaceAll(strings.Join(values, ", "), "<nil>", "NULL") + ";"
	}
	if _, err := e.db.Exec(text + e.script); err != nil {
		e.Fatalf("%s\n%v", e.script, err)
	}
	defer func() { must.Value(e.db.Exec("ROLLBACK")) }()
	rows := must.Value(e.db.Query("SELECT * FROM result"))
	defer rows.Close()
	s := state{tables: tables}
	names := must.Value(rows.Columns())
	for rows.Next() {
		cells := make([]any, len(names))
		for i := range cells {
			cells[i] = new(any)
		}
		must.Succeed(e, rows.Scan(cells...))
		r := row{}
		for i, name := range names {
			r[name] = *cells[i].(*any)
		}
		s.result = append(s.result, r)
	}
	must.Succeed(e, rows.Err())
	return s
}

// check fails unless a change of a cell explains the difference between two states. It counts the rows that differ.
func (e *experiment) check(before, after state, table string, n int, column string) int {
	gone, come := difference(before.result, after.result), difference(after.result, before.result)
	fail := func(what string) {
		e.Fatalf("%s\n%s\n%s[%d].%s became %v\ntables: %v\ngone: %v\ncome: %v\n%s", what, e.script, table, n, column,
			after.tables[table][n][column], before.tables, gone, come, describe(&sql.Result{Writes: []sql.Write{e.write}}, nil))
	}
	steers := func(source int) bool {
		everywhere := e.write.Indirect
		for _, c := range e.write.Columns {
			if c.Name == sql.Star { // a named input of the star feeds every column
				everywhere = slices.Concat(everywhere, slices.DeleteFunc(slices.Clone(c.Inputs), func(in sql.Input) bool { return in.Column == sql.Star }))
			}
		}
		return slices.ContainsFunc(everywhere, func(in sql.Input) bool { return in.Source == source && names(in, column) })
	}
	reads := func(source int) bool { return steers(source) || len(e.madeFrom(source, column)) > 0 }
	explained := func(target row) bool {
		return e.feeds(before, table, n, target, reads) || e.feeds(after, table, n, target, reads)
	}

	// The columns that lineage does not derive from the cell are as they were.
	untouched := map[string]bool{}
	for _, r := range slices.Concat(gone, come) {
		for name := range r {
			untouched[name] = true
		}
	}
	steered := false
	for i, s := range e.write.Sources {
		if s.Dataset == testDatabase+"/"+table {
			steered = steered || steers(i)
			for _, name := range e.madeFrom(i, column) {
				delete(untouched, name)
			}
		}
	}
	if !steered && !slices.Equal(projection(before.result, untouched), projection(after.result, untouched)) {
		fail("a column changed that is not made from the cell's")
	}

	// A row that an outer join fills with nulls has no row of that side. It gives way to one that has, or takes its place.
	isPadded := func(target row) bool { return steered && strings.Contains(e.script, "OUTER") && hasNull(target) }
	for _, target := range slices.Concat(gone, come) {
		if !explained(target) && !isPadded(target) {
			fail(fmt.Sprint("the rules say that the cell's row does not feed ", target))
		}
	}
	return len(gone) + len(come)
}

func names(in sql.Input, column string) bool { return in.Column == column || in.Column == sql.Star }

func hasNull(r row) bool { return slices.Contains(slices.Collect(maps.Values(r)), nil) }

// madeFrom lists the result's columns that a source's column is an input of.
func (e *experiment) madeFrom(source int, column string) []string {
	var made []string
	for _, c := range e.write.Columns {
		if slices.ContainsFunc(c.Inputs, func(in sql.Input) bool { return in.Source == source && names(in, column) }) {
			made = append(made, strings.Replace(c.Name, sql.Star, column, 1))
		}
	}
	return made
}

// feeds reports whether a table's row is among those that the rules allow for a target row, in a source that wanted accepts.
func (e *experiment) feeds(s state, table string, n int, target row, wanted func(source int) bool) bool {
	allowed := make([][]bool, len(e.write.Sources))
	for i := range allowed {
		allowed[i] = slices.Repeat([]bool{true}, rowsInTable)
	}
	rowsOf := func(source int) []row {
		return s.tables[strings.TrimPrefix(e.write.Sources[source].Dataset, testDatabase+"/")]
	}
	holds := func(source int, r row, m sql.Match) bool {
		switch {
		case m.Column == sql.Star:
			return !slices.ContainsFunc(columnNames, func(name string) bool {
				isNamed := slices.ContainsFunc(e.write.Columns, func(c sql.Column) bool { return c.Name == name })
				return !isNamed && r[name] != target[name]
			})
		case m.Source == sql.TargetRow:
			return fmt.Sprint(r[m.Column]) == fmt.Sprint(target[m.Equals])
		}
		isPartition := e.write.Sources[source].Dataset == e.write.Sources[m.Source].Dataset && m.Column == m.Equals
		for k, other := range rowsOf(m.Source) {
			if allowed[m.Source][k] && other[m.Equals] == r[m.Column] && (isPartition || r[m.Column] != nil) {
				return true
			}
		}
		return false
	}
	for narrowed := true; narrowed; {
		narrowed = false
		for i, source := range e.write.Sources {
			for k, r := range rowsOf(i) {
				if allowed[i][k] && slices.ContainsFunc(source.MatchedOn, func(m sql.Match) bool { return !holds(i, r, m) }) {
					allowed[i][k], narrowed = false, true
				}
			}
		}
	}
	for i, source := range e.write.Sources {
		if source.Dataset == testDatabase+"/"+table && allowed[i][n] && (wanted == nil || wanted(i)) {
			return true
		}
	}
	return false
}

// difference returns the rows of one list that the other lacks, or has fewer of.
func difference(rows, others []row) []row {
	count := map[string]int{}
	for _, r := range others {
		count[fmt.Sprint(r)]++
	}
	return slices.DeleteFunc(slices.Clone(rows), func(r row) bool {
		count[fmt.Sprint(r)]--
		return count[fmt.Sprint(r)] >= 0
	})
}

// projection returns the distinct values that rows have in some columns.
func projection(rows []row, columns map[string]bool) []string {
	var values []string
	for _, r := range rows {
		r = maps.Clone(r)
		maps.DeleteFunc(r, func(name string, _ any) bool { return !columns[name] })
		values = append(values, fmt.Sprint(r))
	}
	slices.Sort(values)
	return slices.Compact(values)
}
