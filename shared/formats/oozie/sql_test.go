package oozie_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"etlog/shared/formats/oozie"
	"etlog/shared/lineage"
	"etlog/shared/testing/must"
)

// links lists what feeds what in a project, as the log would read it.
func links(t *testing.T, p *oozie.Project) []string {
	t.Helper()
	name := func(p *lineage.Place) string {
		return strings.Join(append([]string{p.Dataset}, p.FieldNames()...), " ")
	}
	var parser lineage.Parser
	var all []string
	for _, hop := range p.Hops {
		for e := range parser.Parse(must.Value(hop.MarshalJSON()), 0) {
			if e.Err != nil {
				t.Fatalf("%s: %v", e.Text, e.Err)
			}
			for _, link := range e.Links() {
				for _, from := range link.Ends[lineage.Source] {
					if !link.Indirect {
						all = append(all, name(from.Place)+" > "+name(link.Ends[lineage.Target][0].Place))
					}
				}
			}
		}
	}
	slices.Sort(all)
	return all
}

func losses(p *oozie.Project) (found []string) {
	for _, f := range p.Findings {
		if f.Loss != oozie.Nothing {
			found = append(found, fmt.Sprintf("%s:%d", f.File, f.Line))
		}
	}
	return found
}

func TestHiveScriptsGiveColumnLineage(t *testing.T) {
	p := read(t, files{
		"workflow.xml": workflow("w",
			action("count", "hive", configuration("hive.metastore.uris=thrift://hms:9083"), each("script", "count.q"), each("param", "LOGS=${base}/logs", "DB=web")),
			action("copy", "hive2", each("jdbc-url", "jdbc:hive2://hs2:10000/mart;ssl=true"), each("query", "CREATE TABLE top AS SELECT page FROM pages")),
			action("lost", "hive", each("script", "lost.q"))),
		"count.q": `USE ${DB};
			CREATE EXTERNAL TABLE hits (url STRING) LOCATION '${LOGS}';
			INSERT OVERWRITE TABLE pages SELECT lower(url) AS page FROM ${hivevar:DB}.hits;
			INSERT INTO odd SELECT page FROM pages p WITH SPARKLES`,
	}, "nameNode=hdfs://nn:8020", "base=/data")
	want := []string{
		"hdfs://nn:8020/data/logs url > hive://hms:9083/web.hits url",
		"hive://hms:9083/web.hits url > hive://hms:9083/web.pages page",
		"hive://hms:9083/web.pages > hive://hms:9083/web.odd",
		"hive://hs2:10000/mart.pages page > hive://hs2:10000/mart.top page",
	}
	if diff := cmp.Diff(want, links(t, p)); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff([]string{"count.q:4", "workflow.xml:4", "workflow.xml:4"}, losses(p)); diff != "" {
		t.Error(diff)
	}
}

func TestSqoopConnectsTablesAndDirectories(t *testing.T) {
	const connect = " --connect jdbc:mysql://db/shop --username etl --password hunter2 "
	for command, want := range map[string][]string{
		"import" + connect + "--table orders --target-dir /raw/orders -m 1":   {"mysql://db:3306/shop.orders > hdfs://nn:8020/raw/orders"},
		"import" + connect + "--table orders --warehouse-dir ${nameNode}/raw": {"mysql://db:3306/shop.orders > hdfs://nn:8020/raw/orders"},
		"import" + connect + "--table orders":                                 {"mysql://db:3306/shop.orders > hdfs://nn:8020/user/etl/orders"},
		"import-all-tables" + connect + "--warehouse-dir /raw":                {"mysql://db:3306/shop.* > hdfs://nn:8020/raw"},
		"export" + connect + "--table totals --export-dir /out":               {"hdfs://nn:8020/out > mysql://db:3306/shop.totals"},
		"merge --new-data /a --onto /b --target-dir /c":                       {"hdfs://nn:8020/a > hdfs://nn:8020/c", "hdfs://nn:8020/b > hdfs://nn:8020/c"},
		"import" + connect + "--table orders --columns id --hive-import --hive-database raw": {
			"mysql://db:3306/shop.orders id > hive:///raw.orders id",
		},
		"export --connect jdbc:postgresql://dw/dw --table t --hcatalog-table s --columns a -- --schema mart": {
			"hive:///default.s a > postgres://dw:5432/dw.mart.t a",
		},
		"job --exec nightly": nil,
	} {
		p := read(t, files{"workflow.xml": workflow("w", action("move", "sqoop", each("command", command)))}, "nameNode=hdfs://nn:8020", "user.name=etl")
		if diff := cmp.Diff(want, links(t, p)); diff != "" || (losses(p) == nil) == (want == nil) {
			t.Errorf("%s: %v\n%s", command, p.Findings, diff)
		}
		for _, hop := range p.Hops {
			if strings.Contains(string(must.Value(hop.MarshalJSON())), "hunter2") {
				t.Errorf("%s: the password is kept", command)
			}
		}
	}
}

func TestSqoopFollowsAQuery(t *testing.T) {
	arguments := each("arg", "import", "--connect", "jdbc:mysql://db/shop", "--hive-import", "--hive-table", "raw.sales", "--target-dir", "/tmp/x",
		"--query", "SELECT o.id, u.country AS land FROM orders o JOIN users u ON u.id = o.user_id WHERE $CONDITIONS")
	want := []string{"mysql://db:3306/shop.orders id > hive:///raw.sales id", "mysql://db:3306/shop.users country > hive:///raw.sales land"}
	if diff := cmp.Diff(want, links(t, read(t, files{"workflow.xml": workflow("w", action("move", "sqoop", arguments))}))); diff != "" {
		t.Error(diff)
	}
}

func TestSqoopSaysWhatIsUnresolved(t *testing.T) {
	command := each("command", "import --connect ${database} --table orders --target-dir /raw")
	p := read(t, files{"workflow.xml": workflow("w", action("move", "sqoop", command))})
	if len(p.Hops) != 1 || p.Hops[0].Resolved() || !strings.HasPrefix(links(t, p)[0], "oozie://w-") {
		t.Errorf("got %q", links(t, p))
	}
}
