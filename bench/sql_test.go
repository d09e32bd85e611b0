package bench

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"etlog/shared/testing/must"
)

var (
	dbtFolder = flag.String("dbt", "", "a folder with a PostgreSQL project's manifest.json and catalog.json, to read beside the generated ones")

	sqlReport = newReport("`etlog ingest --dry-run`, the whole command, beside `sqlglot` finding the same column lineage",
		"Input", "CPU ms", "sqlglot", "Ratio")
)

// cpuMilliseconds is the median CPU time of some runs of a command.
func cpuMilliseconds(b *testing.B, runs int, command ...string) float64 {
	var times []float64
	for range runs {
		var stderr strings.Builder
		cmd := exec.Command(command[0], command[1:]...)
		cmd.Stderr = &stderr
		if err := cmd.Run(); err != nil || stderr.Len() > 0 {
			b.Fatalf("%s: %v\n%s", cmd, err, &stderr)
		}
		times = append(times, (cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime()).Seconds()*1000)
	}
	return quantile(times, 0.5)
}

func inAChain(model int) (left, right int) { return max(0, model-1), model / 2 }

// writeDbtProject makes models of 20 columns, each of which joins two earlier ones.
func writeDbtProject(b *testing.B, models int, parents func(model int) (left, right int)) (folder string) {
	type object = map[string]any
	columns, items := object{}, make([]string, 20)
	for i := range items {
		name := fmt.Sprint("c", i)
		columns[name] = object{"name": name, "type": "integer", "index": i}
		items[i] = fmt.Sprintf([]string{"a.%[1]s", "b.%[1]s", "coalesce(a.%[1]s, b.%[1]s) as %[1]s"}[i%3], name)
	}
	nodes, tables := object{}, object{}
	for i := range models {
		id, name := fmt.Sprint("model.p.m", i), fmt.Sprint("m", i)
		left, right := parents(i)
		code := fmt.Sprintf("with a as (select * from dw.mart.m%d), b as (select * from dw.mart.m%d where c1 > 0) select %s from a left join b on a.c0 = b.c0",
			left, right, strings.Join(items, ", "))
		nodes[id] = object{
			"resource_type": "model", "name": name, "original_file_path": "models/" + name + ".sql", "relation_name": "dw.mart." + name,
			"config": object{"materialized": "table"}, "compiled_code": code,
			"depends_on": object{"nodes": []string{fmt.Sprint("model.p.m", left), fmt.Sprint("model.p.m", right)}},
		}
		tables[id] = object{"metadata": object{"database": "dw", "schema": "mart", "name": name}, "columns": columns}
	}
	folder = b.TempDir()
	for name, artifact := range map[string]object{
		"manifest.json": {"metadata": object{"adapter_type": "postgres", "generated_at": "2024-03-05T02:00:00Z"}, "nodes": nodes},
		"catalog.json":  {"nodes": tables, "sources": object{}},
	} {
		must.Succeed(b, os.WriteFile(filepath.Join(folder, name), must.Value(json.Marshal(artifact)), 0o600))
	}
	return folder
}

func writeOozieWorkflow(b *testing.B, actions int) (folder string) {
	var text strings.Builder
	for i := range actions {
		fmt.Fprintf(&text, `<action name="a%d"><pig><param>input=/d/%[1]d</param><param>output=/d/%d</param></pig></action>`+"\n", i, i+1)
	}
	folder = b.TempDir()
	must.Succeed(b, os.WriteFile(filepath.Join(folder, "workflow.xml"), []byte(`<workflow-app name="w">`+text.String()+`</workflow-app>`), 0o600))
	return folder
}

func BenchmarkSQL(b *testing.B) {
	const environment = "build/venv/integration/sqlglot"
	if out, err := exec.Command("make", "-C", "..", environment+"/installed").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	cli := build(b, "../cmd/etlog")
	ours := func(runs int, folder string) float64 {
		return cpuMilliseconds(b, runs, cli, "ingest", "--dry-run", "--format", "dbt", "--database", "postgres://dw/dw", folder)
	}
	compare := func(name, folder string) {
		var myTimes, theirTimes []float64
		for range 7 { // in turn, so that a slow spell of the machine meets both
			myTimes = append(myTimes, ours(3, folder))
			theirTimes = append(theirTimes, cpuMilliseconds(b, 1, "../"+environment+"/bin/python", "../integration/sqlglot/reference.py", "dbt", folder))
		}
		mine, theirs := quantile(myTimes, 0.5), quantile(theirTimes, 0.5)
		sqlReport.add(name, number(mine), number(theirs), number(theirs/mine))
	}
	if *dbtFolder != "" {
		compare("dbt, "+filepath.Base(*dbtFolder), *dbtFolder)
	}
	compare("dbt, 500 models", writeDbtProject(b, 500, inAChain))
	sqlReport.add("dbt, 5,000 models", number(ours(3, writeDbtProject(b, 5000, inAChain))), "", "")
	for _, actions := range []int{3000, 30_000} {
		took := cpuMilliseconds(b, 1, cli, "ingest", "--dry-run", "--format", "oozie", writeOozieWorkflow(b, actions))
		sqlReport.add("Oozie, "+number(float64(actions))+" actions", number(took), "", "")
	}
}
