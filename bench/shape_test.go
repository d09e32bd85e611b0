package bench

import (
	"fmt"
	"strings"

	"etlog/bench/workload"
)

// A shape is a log that strains one part of etlog, and the commands that feel it.
type shape struct {
	name string
	// size is the usual one, in lines. Each shape is also timed at ten times that.
	size     int
	line     func(i int) string
	commands []string
}

func logged(i int, script, source, target, more string) string {
	return fmt.Sprintf(`{"timestamp":%d,"script":{"uri":%q,"version":"v1"},"source":%s,"target":%s%s}`, 1709517600_000+i, script, source, target, more)
}

func rowOf(dataset string, key any) string {
	return fmt.Sprintf(`{"dataset":%q,"row":{"id":"%v"}}`, dataset, key)
}

func consumerOf(i int) string {
	return logged(i, fmt.Sprintf("job%d.py", i), rowOf(users, 7), rowOf(fmt.Sprint(contacts, i), 7), "")
}

func symlinkedRun(i int) string {
	return fmt.Sprintf(`{"eventType":"COMPLETE","eventTime":"2024-03-05T00:00:00Z","run":{"runId":"r%d"},"job":{"namespace":"n","name":"j%[1]d"},`+
		`"inputs":[{"namespace":"s3://lake","name":"t%d"}],"outputs":[{"namespace":"s3://lake","name":"t%d","facets":`+
		`{"symlinks":{"identifiers":[{"namespace":"hive://metastore:9083","name":"db.t%[3]d","type":"TABLE"}]}}}]}`, i, i/2, i+1)
}

// backfilled is a night's write of one of 200 tables, from three others, with 20 columns and that night's version.
func backfilled(i int) string {
	const tables = 200
	night, table := i/tables, i%tables
	var parents, columns []string
	for _, parent := range []int{table / 2, table / 3, table / 5} {
		parents = append(parents, fmt.Sprintf(`{"dataset":"%s%d"}`, users, parent-1))
	}
	for c := range 20 {
		columns = append(columns, fmt.Sprintf(`"c%d":[{"source":%d,"column":"s%[1]d"}]`, c, c%len(parents)))
	}
	line := logged(night*86400_000+table*1000, fmt.Sprintf("job%d.sql", table), "["+strings.Join(parents, ",")+"]",
		fmt.Sprintf(`{"dataset":"%s%d"}`, users, table), fmt.Sprintf(`,"run":"n%d-%d","columns":{%s}`, night, table, strings.Join(columns, ",")))
	return strings.Replace(line, `"v1"`, fmt.Sprintf(`"v%d"`, night), 1)
}

func linesOf(w workload.Workload) func(int) string {
	return func(i int) string {
		t := w.At(*seed, i)
		return strings.TrimSpace(string(t.AppendJSON(nil)))
	}
}

const (
	users    = "postgres://db.example.com:5432/app.public.users"
	contacts = "postgres://db.example.com:5432/crm.public.contacts"
)

var (
	longKey     = strings.Repeat("k", 1000)
	wideMapping = func() string {
		entries := make([]string, 300)
		for i := range entries {
			entries[i] = fmt.Sprintf(`"c%d":["s%[1]d"]`, i)
		}
		return `,"columns":{` + strings.Join(entries, ",") + "}"
	}()
)

var shapes = []shape{
	{"300 columns a row", 5000, func(i int) string { return logged(i, "load.py", rowOf(contacts, i), rowOf(users, i), wideMapping) }, []string{
		"why " + users + " --row id=7 --column c7", "sources " + users + " --row id=7 --all", "trace " + users + " --row id=7",
		"records " + users + " --limit 1000", "history " + users + " --all", "export",
	}},
	{"keys of 1,000 bytes", 10_000, func(i int) string {
		return logged(i, "load.py", rowOf(contacts, fmt.Sprint(longKey, i)), rowOf(users, fmt.Sprint(longKey, i)), "")
	}, []string{"why " + users + " --row id=" + longKey + "7", "records " + users + " --limit 1000", "history " + users + " --all"}},
	{"a dataset for each line", 10_000, func(i int) string {
		return logged(i, fmt.Sprintf("load%d.py", i%100), fmt.Sprintf(`{"uri":"s3://lake/day%d/part%d.csv"}`, i/100, i), fmt.Sprintf(`{"dataset":"%s%d"}`, users, i%1000), fmt.Sprintf(`,"run":"r%d"`, i/100))
	}, []string{
		"datasets --all", "datasets part9999.csv", "sources " + users + "7 --all", "targets s3://lake/day7 --all", "targets s3://lake --all",
		"trace s3://lake/day7/part700.csv --direction down", "impact --version v1", "impact --run r7", "runs --all", "alias suggest",
		"export", "export --format openlineage",
	}},
	// Ten times as many stay within the 5,000 nodes of a graph.
	{"a consumer for each line", 450, consumerOf, []string{
		"targets " + users + " --all", "targets " + users + " --row id=7 --all", "trace " + users + " --direction down",
		"trace " + users + " --row id=7 --direction down", "impact " + users, "why " + contacts + "7 --row id=7",
	}},
	{"an OpenLineage run with a symlink for each line", 500, symlinkedRun, []string{
		"datasets --all", "runs --all", "trace s3://lake/t1 --direction down", "export", "export --format openlineage",
	}},
	{"a version for each line", 2000, func(i int) string {
		return strings.Replace(logged(60_000*i, "load.py", rowOf(contacts, i), rowOf(users, i), fmt.Sprintf(`,"run":"r%d"`, i)), `"v1"`, fmt.Sprintf(`"v%d"`, i), 1)
	}, []string{"sources " + users, "trace " + users, "impact --script load.py", "runs --all"}},
	{"timestamps in no order", 10_000, func(i int) string {
		return logged(int(uint32(i)*0x9e3779b1), "load.py", rowOf(contacts, i), rowOf(users, i), "")
	}, []string{"history " + users + " --all", "why " + users + " --row id=7"}},
	{"a directory of hourly files", 876, func(i int) string {
		return logged(3600_000*i, "land.py", `{"uri":"kafka://bus/clicks"}`, fmt.Sprintf(`{"uri":"s3://lake/raw/hour=%d/part.csv"}`, i), "")
	}, []string{"history s3://lake/raw --all"}},
	{"a backfill of 200 tables", 2000, backfilled, []string{"sources " + users + "199"}},
	{"consecutive, all pages", 100_000, linesOf(workload.Consecutive), []string{
		"history " + users + " --all", "records " + users + " --all", "targets s3://landing/crm/users.csv --line 1-9999999 --all",
		"export", "export --format openlineage",
	}},
	{"uuid, all pages", 10_000, linesOf(workload.UUID), []string{"history " + users + " --all", "records " + users + " --all"}},
	{"nightly", 100_000, linesOf(workload.Nightly), []string{
		"records " + users, "targets s3://landing/crm/users.csv --line 7", "trace s3://landing/crm/users.csv --line 7 --direction down",
	}},
}
