//go:build integration

package integration

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"etlog/shared/testing/must"
	"etlog/shared/testing/postgres"
)

// hostileKeys would end a string, a statement or a line, or start a command of the client's own.
var hostileKeys = []string{
	`o'brien`, `'; DROP TABLE "we""ird"; --`, `back\slash\`, "two\n\\! touch hit\n.shell touch hit\n", `:USER $(touch hit) &x`, `"a,b"`, "NULL", "",
}

func duckDB(t *testing.T) string {
	return filepath.Join(virtualEnvironment(t, "databases/requirements.txt"), "duckdb")
}

func TestLookupsFindHostileKeysWithRealClients(t *testing.T) {
	cli := compile(t, "cmd/etlog")
	psql := fmt.Sprintf("psql -X --csv -h 127.0.0.1 -p %d -U etlog postgres", postgres.Start(t).Port)
	for database, command := range map[string]string{
		"postgres://db/postgres.public.": psql,
		"sqlite:///shop.db/":             "sqlite3 -csv -header shop.db",
		"duckdb:///shop.duckdb/":         duckDB(t) + " -csv shop.duckdb",
	} {
		t.Run(database[:6], func(t *testing.T) {
			dir := t.TempDir()
			run := func(stdin, program string, args ...string) string {
				cmd := exec.CommandContext(t.Context(), program, args...)
				cmd.Dir, cmd.Stdin = dir, strings.NewReader(stdin)
				stdout, stderr := output(t, cmd)
				return stdout + stderr
			}
			quote := func(text string) string { return string(must.Value(json.Marshal(text))) }
			const model = `create table totals as select "k;ey" as k, sum(amount) as total from "we""ird" group by "k;ey";`
			script, load := `create table "we""ird" (id int, "k;ey" text, amount int);`, ""
			for i, key := range hostileKeys {
				script += fmt.Sprintf(`insert into "we""ird" values (%d, '%s', %d);`, i, strings.ReplaceAll(key, "'", "''"), 100+i)
				load += fmt.Sprintf(`{"timestamp":"2024-01-01","script":{"uri":"load"},"source":{"uri":"/in.csv","line":%d},`+
					`"target":{"dataset":%s,"row":{"id":%d}},"columns":{"id":[1],"k;ey":[2],"amount":[3]}}`, i+1, quote(database+`we"ird`), i)
			}
			run(script+model, "sh", "-c", command)
			run(load, cli, "ingest", "--db", "etlog.db", "-")
			run(model, cli, "ingest", "--db", "etlog.db", "--format", "sql", "--database", strings.TrimSuffix(strings.TrimSuffix(database, ".public."), "/"), "--timestamp", "2024-01-02", "-")

			why := func(key, lookup string) string {
				return run("", cli, "why", "--db", "etlog.db", database+"totals", "--row", `{"k":`+quote(key)+`}`, "--column", "total", "--lookup", lookup)
			}
			for i, key := range hostileKeys {
				got := why(key, command)
				expectTexts(t, got, fmt.Sprintf("in.csv line %d, column 3", i+1), fmt.Sprint(100+i), "looked up")
				if strings.Count(got, "in.csv line") != 1 {
					t.Errorf("%q leads to other lines:\n%s", key, got)
				}
			}
			if hit := must.Value(filepath.Glob(filepath.Join(dir, "hit"))); hit != nil {
				t.Error("a key ran a command")
			}
			expectTexts(t, why("x", "echo no route to host >&2; false"), "no route to host", "in.csv column 3")
		})
	}
}

func TestDuckDBReadsTheExportedTables(t *testing.T) {
	cli, dir := compile(t, "cmd/etlog"), t.TempDir()
	shell := func(script string) string {
		cmd := exec.CommandContext(t.Context(), "sh", "-ec", script, "sh", cli, duckDB(t), fromRoot(t, "examples/shop"))
		cmd.Dir = dir
		stdout, _ := output(t, cmd)
		return stdout
	}
	shell(`$1 ingest --db etlog.db $3/load.json; $1 ingest --db etlog.db --format sql --database postgres://warehouse/dw --run nightly --timestamp 2024-03-05 $3/models`)
	for table, want := range map[string][2]string{
		"edges":        {"count(*), min(first) < max(last)", "3,true"},
		"column_edges": {"source_column FROM t WHERE target_column = 'total' AND NOT indirect --", "amount"},
		"runs":         {"count(*), min(run)", "2,nightly"},
		"records":      {"count(*), max(source_record)", `5,"{""line"":6}"`},
	} {
		for _, format := range []string{"csv", "parquet"} {
			shell(fmt.Sprintf("$1 export --db etlog.db --format %s --table %s > out.%[1]s", format, table))
			got := shell(fmt.Sprintf(`$2 -csv -noheader -c "WITH t AS (FROM 'out.%s') SELECT %s FROM t"`, format, want[0]))
			if strings.TrimSpace(got) != want[1] {
				t.Errorf("%s as %s: got %s, want %s", table, format, got, want[1])
			}
		}
	}
}
