package whytest

import (
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	_ "modernc.org/sqlite"

	etlog "etlog/clients/go"
	sqlformat "etlog/shared/formats/sql"
	"etlog/shared/lineage/naming"
	"etlog/shared/testing/must"
)

// A project is some CSV files, which a loader logs by row, and SQL models that log nothing themselves.
type project struct {
	seeds  []seed
	models []model // each after those that it reads
}

// A seed is a file and the table that is loaded from it. An empty text is null.
type seed struct {
	name    string
	columns []string
	key     []string
	rows    [][]string
}

type model struct {
	name, statements string
	key              []string
}

const warehouseURI = "sqlite:///warehouse.db"

func inWarehouse(table string) string { return naming.Table(warehouseURI, "", "", table) }

func (s seed) file() string { return vendor + "/" + s.name + ".csv" }

func (s seed) definition() string {
	return fmt.Sprintf("CREATE TABLE %s (%s NUMERIC)", s.name, strings.Join(s.columns, " NUMERIC, "))
}

// A warehouse is a project that has been run on SQLite.
type warehouse struct {
	testing.TB
	db *sql.DB
}

func (p project) run(t testing.TB) warehouse {
	w := warehouse{t, must.Value(sql.Open("sqlite", ":memory:"))}
	w.db.SetMaxOpenConns(1) // each connection would have a database of its own
	t.Cleanup(func() { must.Succeed(t, w.db.Close()) })
	for _, s := range p.seeds {
		w.execute(s.definition())
		for _, row := range s.rows {
			var values []any
			for _, value := range row {
				values = append(values, sql.NullString{String: value, Valid: value != ""})
			}
			w.execute(fmt.Sprintf("INSERT INTO %s VALUES (?%s)", s.name, strings.Repeat(", ?", len(row)-1)), values...)
		}
	}
	for _, m := range p.models {
		w.execute(m.statements)
	}
	return w
}

func (w warehouse) execute(statements string, arguments ...any) {
	if _, err := w.db.ExecContext(w.Context(), statements, arguments...); err != nil {
		w.Fatalf("%s: %v", statements, err)
	}
}

// A tableRow has its values as text, or nil.
type tableRow = map[string]*string

func (w warehouse) query(statement string, arguments ...any) []tableRow {
	result := must.Value(w.db.QueryContext(w.Context(), statement, arguments...))
	defer result.Close()
	found, names := []tableRow{}, must.Value(result.Columns())
	for result.Next() {
		values, targets := make([]*string, len(names)), make([]any, len(names))
		for i := range values {
			targets[i] = &values[i]
		}
		must.Succeed(w, result.Scan(targets...))
		row := tableRow{}
		for i, name := range names {
			row[name] = values[i]
		}
		found = append(found, row)
	}
	must.Succeed(w, result.Err())
	return found
}

func (w warehouse) lookUp(l etlog.Lookup) []tableRow {
	var (
		conditions []string
		arguments  []any
	)
	for column, value := range l.Where {
		conditions, arguments = append(conditions, column+" IS ?"), append(arguments, decode[any](value))
	}
	table := l.Dataset[strings.LastIndexByte(l.Dataset, '/')+1:]
	return w.query(fmt.Sprintf("SELECT %s FROM %s WHERE %s LIMIT %d", strings.Join(l.Columns, ", "), table, strings.Join(conditions, " AND "), l.Limit), arguments...)
}

// A modelCell is a cell of a model, with the rest of its row.
type modelCell struct {
	model  model
	row    tableRow
	column string
}

func (c modelCell) store() object {
	key := object{}
	for _, column := range c.model.key {
		key[column] = nil
		if c.row[column] != nil {
			key[column] = etlogValue(*c.row[column])
		}
	}
	store := object{"dataset": inWarehouse(c.model.name), "type": "relational", "column": c.column}
	if len(key) > 0 {
		store["row"] = key
	}
	return store
}

// etlogValue gives an integer as a number.
func etlogValue(text string) any {
	var n int64
	if _, err := fmt.Sscan(text, &n); err == nil && fmt.Sprint(n) == text {
		return n
	}
	return text
}

// cells returns all cells of the models, by the text of their stores.
func (w warehouse) cells(models []model) map[string]modelCell {
	all := map[string]modelCell{}
	for _, m := range models {
		for _, row := range w.query("SELECT * FROM " + m.name) {
			for _, column := range slices.Sorted(maps.Keys(row)) {
				c := modelCell{m, row, column}
				all[text(c.store())] = c
			}
		}
	}
	return all
}

// logProject logs the loader's rows, and what etlog makes of the models' SQL.
func (s *service) logProject(p project) {
	var files []sqlformat.File
	for _, seed := range p.seeds {
		mapping := object{}
		for _, column := range seed.columns {
			mapping[column] = column
		}
		var rows []object
		for i, row := range seed.rows {
			key := object{}
			for _, column := range seed.key {
				key[column] = etlogValue(row[slices.Index(seed.columns, column)])
			}
			source := object{"dataset": seed.file(), "header": seed.columns, "line": i + 2}
			rows = append(rows, moved(2, "load.py", source, object{"dataset": inWarehouse(seed.name), "row": key}).with(object{"columns": mapping}))
		}
		s.log(rows...)
		files = append(files, sqlformat.File{Path: seed.name + ".sql", URI: seed.name + ".sql", Text: seed.definition()})
	}
	for _, m := range p.models {
		files = append(files, sqlformat.File{Path: m.name + ".sql", URI: m.name + ".sql", Text: m.statements})
	}
	options := sqlformat.Options{Run: "nightly", Time: hour(3)}
	options.Database = warehouseURI
	must.Succeed(s, sqlformat.Read(files, options, &modelSink{s, p}))
}

// A modelSink logs the models' transactions. The seeds' tables were made before they were loaded.
type modelSink struct {
	*service
	project
}

func (m *modelSink) Transaction(transaction []byte) error {
	t := decode[object](transaction)
	if slices.ContainsFunc(m.seeds, func(s seed) bool { return decode[write](transaction).Script.URI == s.name+".sql" }) {
		t["timestamp"] = hour(1)
	}
	m.log(t)
	return nil
}

func (*modelSink) Event(func() any) error { return nil }

func (*modelSink) Reject(at sqlformat.Position, reason string) error {
	return fmt.Errorf("%v: %s", at, reason)
}

func (m *modelSink) Warn(at sqlformat.Position, message string) { m.Logf("%v: %s", at, message) }
