package whytest

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// Every table has these columns, so that any model can read any. Only id is unique, and all may be null.
var shared = []string{"id", "k", "f", "v", "w"}

// queries make a model of the tables $A and $B, which may be the same.
var queries = []string{
	"SELECT * FROM $A",
	"SELECT id, k, f, v + w AS v, w FROM $A WHERE w % 3 <> 0",
	"SELECT id + 1 AS id, f AS k, k AS f, CASE WHEN k = 1 THEN v ELSE 0 END AS v, w FROM $A",
	"SELECT a.id, b.k, a.f, a.v + b.v AS v, b.w FROM $A a JOIN $B b ON a.f = b.id",
	"SELECT a.id, a.k, b.f, b.v, a.w FROM $A a LEFT JOIN $B b ON b.id = a.f AND b.w > 20",
	"SELECT coalesce(a.id, b.id) AS id, a.k, b.f, a.v, b.w FROM $A a FULL JOIN $B b ON a.id = b.id WHERE coalesce(a.id, b.id) IS NOT NULL",
	"SELECT k AS id, max(f) AS k, min(f) AS f, sum(v) AS v, count(*) AS w FROM $A GROUP BY k",
	"SELECT b.k AS id, b.k, min(a.f) AS f, sum(a.v) AS v, max(b.w) AS w FROM $A a JOIN $B b ON a.f = b.id GROUP BY b.k HAVING sum(a.w) > 30",
	"SELECT id, k, f, v, w FROM $A WHERE id % 2 = 0 UNION ALL SELECT id, f, k, w, v FROM $B WHERE id % 2 = 1",
	"SELECT DISTINCT f AS id, f % 3 AS k, f, f * 10 AS v, 1 AS w FROM $A WHERE v > 20",
	"SELECT id, k, f, sum(v) OVER (PARTITION BY k) AS v, row_number() OVER (ORDER BY w, id) AS w FROM $A",
	"SELECT id, k, f, v, w FROM (SELECT *, row_number() OVER (PARTITION BY k ORDER BY v, id) AS n FROM $A) WHERE n = 1",
	"SELECT a.id, a.k, a.f, (SELECT sum(b.v) FROM $B b WHERE b.f = a.id) AS v, (SELECT max(w) FROM $B) AS w FROM $A a",
	"SELECT * FROM $A a WHERE NOT EXISTS (SELECT 1 FROM $B b WHERE b.f = a.id AND b.v > 50)",
	"SELECT * FROM $A WHERE f IN (SELECT id FROM $B WHERE w > 30)",
	"WITH s AS (SELECT f, sum(v) AS total FROM $B GROUP BY f) SELECT a.id, a.k, a.f, s.total AS v, a.w FROM $A a LEFT JOIN s ON s.f = a.id",
	"SELECT * FROM $A ORDER BY v, id LIMIT 5",
}

// changes follow the query that made the table $M.
var changes = []string{
	"UPDATE $M SET v = (SELECT b.w FROM $B b WHERE b.id = $M.f) WHERE k = 1",
	"INSERT INTO $M SELECT id + 1000, k, f, w, v FROM $M WHERE id < 4",
	"DELETE FROM $M WHERE f IN (SELECT id FROM $B WHERE v > 80)",
}

func randomValue(rng *rand.Rand, column string) string {
	if rng.IntN(8) == 0 {
		return ""
	}
	return strconv.Itoa(1 + rng.IntN(map[string]int{"k": 3, "f": 9, "v": 99, "w": 99}[column]))
}

func randomProject(rng *rand.Rand) (p project) {
	var tables []string
	for _, name := range []string{"raw0", "raw1"} {
		s := seed{name: name, columns: shared, key: []string{"id"}}
		for id := range 8 {
			row := []string{strconv.Itoa(id + 1)}
			for _, column := range shared[1:] {
				row = append(row, randomValue(rng, column))
			}
			s.rows = append(s.rows, row)
		}
		p.seeds, tables = append(p.seeds, s), append(tables, name)
	}
	for n := range 4 {
		name, statements := fmt.Sprint("model", n), "CREATE TABLE $M AS "+queries[rng.IntN(len(queries))]
		switch rng.IntN(6) {
		case 0:
			statements = strings.Replace(statements, "TABLE", "VIEW", 1)
		case 1:
			statements += "; " + changes[rng.IntN(len(changes))]
		}
		names := strings.NewReplacer("$M", name, "$A", tables[len(tables)-1-rng.IntN(2)], "$B", tables[rng.IntN(len(tables))])
		p.models, tables = append(p.models, model{name, names.Replace(statements), []string{"id"}}), append(tables, name)
	}
	return p
}

// with returns the project with another value in one cell of a seed.
func (p project) with(seed, row, column int, value string) project {
	p.seeds = slices.Clone(p.seeds)
	p.seeds[seed].rows = slices.Clone(p.seeds[seed].rows)
	p.seeds[seed].rows[row] = slices.Clone(p.seeds[seed].rows[row])
	p.seeds[seed].rows[row][column] = value
	return p
}

func (p project) String() string {
	var lines []string
	for _, m := range p.models {
		lines = append(lines, m.statements)
	}
	return strings.Join(lines, "\n")
}

// The database is the oracle: a cell of a model depends on a cell of a file if changing the one changes the other.
func TestNoCellThatSQLChangesIsMissed(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			rng := rand.New(rand.NewPCG(seed, 18))
			p := randomProject(rng)
			e := &experiment{service: newService(t), project: p, before: p.run(t), answers: map[string]answer{}}
			e.logProject(p)
			changed := 0
			for tries := 0; tries < 10 || changed == 0 && tries < 200; tries++ {
				seed, row, column := rng.IntN(len(p.seeds)), rng.IntN(8), 1+rng.IntN(len(shared)-1)
				after := p.with(seed, row, column, randomValue(rng, shared[column])).run(t)
				changed += e.check(cell{p.seeds[seed].file(), row + 2, shared[column]}, after)
			}
			if changed == 0 {
				t.Errorf("no change of a file changed a model:\n%s", p)
			}
		})
	}
}

type experiment struct {
	*service
	project project
	before  warehouse
	answers map[string]answer
}

// answer asks with lookups in a warehouse, or with none from the log alone.
func (e *experiment) answer(question string, about object, in *warehouse) answer {
	key := question + text(about)
	if in != nil {
		key += fmt.Sprintf("%p", in.db) // which lives as long as the test
	}
	a, known := e.answers[key]
	if !known {
		e.lookUp = nil
		if in != nil {
			e.lookUp = in.lookUp
		}
		parameters := map[string][]string{"why": {"expand=true"}}[question]
		a = e.ask(question, about, parameters...)
		e.answers[key] = a
	}
	return a
}

// check requires that why and impact link a changed cell of a file to each cell that changed with it, and counts those.
// Lookups tell where a value is, and not where it would be: a row that moves to another group is found in the one state or the other.
func (e *experiment) check(origin cell, after warehouse) (changed int) {
	e.Helper()
	old, now := e.before.cells(e.project.models), after.cells(e.project.models)
	source := object{"dataset": origin.dataset, "line": origin.id, "column": origin.column}
	for _, key := range slices.Sorted(maps.Keys(old)) {
		c := old[key]
		is, exists := now[key]
		if exists && text(is.row[c.column]) == text(c.row[c.column]) || !exists && c.column != "id" { // a row that is gone counts by its key
			continue
		}
		changed++
		finds := map[string]func(*warehouse) (answer, bool){
			"why": func(in *warehouse) (answer, bool) {
				a := e.answer("why", c.store(), in)
				return a, a.covers(origin)
			},
			"impact": func(in *warehouse) (answer, bool) {
				a := e.answer("impact", source, in)
				return a, slices.ContainsFunc(a.Nodes, func(n node) bool { return n.Store.selects(c) || n.Store.selects(now[key]) })
			},
		}
		for question, find := range finds {
			a, found := find(nil)
			if !found {
				e.Fatalf("%s does not link %v to %s in\n%s\n%s", question, origin, key, e.project, strings.Join(a.hops(), "\n"))
			}
			a, found = find(&e.before)
			if !found {
				_, found = find(&after)
			}
			if !found {
				e.Fatalf("with lookups, %s does not link %v to %s in\n%s\n%s", question, origin, key, e.project, strings.Join(a.hops(), "\n"))
			}
		}
	}
	return changed
}

// selects reports whether a store of an answer includes a model's cell.
func (s store) selects(c modelCell) bool {
	column := cmp.Or(s.Column, any("*"))
	if c.row == nil || s.Dataset != inWarehouse(c.model.name) || column != "*" && column != c.column {
		return false
	}
	for name, value := range s.Row {
		if (value == nil) != (c.row[name] == nil) || value != nil && fmt.Sprint(value) != *c.row[name] {
			return false
		}
	}
	return true
}
