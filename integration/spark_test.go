//go:build integration

package integration

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	etlog "etlog/clients/go"
)

func TestSpark(t *testing.T) {
	p := newProducer(t, "spark")
	output(t, exec.Command("make", "-C", fromRoot(t, ""), "build/openlineage-spark/installed"))
	p.env = append(p.env, "SPARK_LOCAL_IP=127.0.0.1", "JAVA_HOME="+os.Getenv("JAVA_HOME"), "JAVA_TOOL_OPTIONS=-XX:TieredStopAtLevel=1")
	p.write("orders.csv", "order_id,user_id,cents,day\n1,7,1200,monday\n2,8,450,monday\n3,7,300,tuesday\n")
	p.write("users.csv", "user_id,country,referrer\n7,DE,8\n8,GB,7\n")
	submit := func(commit, variant string) string {
		p.write("spark.conf", strings.Replace(p.documented("Spark"), "COMMIT", commit, 1))
		return "spark-submit --master local[1] --properties-file spark.conf --conf spark.ui.enabled=false --conf spark.sql.shuffle.partitions=1" +
			" --driver-class-path '" + fromRoot(t, "build/openlineage-spark") + "/*' " + p.programs + "/revenue.py " + variant
	}
	lake := p.dir + "/lake/"

	p.run(submit("aaa1111", "reports"))
	p.fail(submit("bbb2222", "faulty"), "an order is too large")
	p.says(1, "status "+lake+"revenue", `"kind":"failed"`, "an order is too large")
	p.run(submit("ccc3333", "plain"))
	p.says(0, "status "+lake+"revenue")

	p.expect("the application's runs", p.statuses("daily_revenue"), "complete", "complete, child failed", "complete")
	p.says(0, "runs --status running", `"items":[]`)
	p.says(0, "history "+lake+"revenue --version bbb2222", `"hop":"failed"`)
	p.expect("the plan", p.plan(etlog.Selection{Dataset: p.dir + "/users.csv"}), "default/daily_revenue")
	p.expect("the plan of a version", p.plan(etlog.Selection{Version: "ccc3333"}), "default/daily_revenue")
	p.expect("country", p.sources(lake+"details", "country"), "orders.csv:day", "orders.csv:user_id", "users.csv:country", "users.csv:user_id")
	p.says(0, "trace "+lake+"revenue --column revenue", "lake/details/day=monday", `orders.csv","column":"cents"`)

	p.says(0, "why "+lake+"revenue --row country=DE --column revenue", `day=monday","row":{"country":"DE"}`, `"derived":true`)
	for _, unmatched := range []string{"referrals", "spending"} { // other rows than the one with the same key fed each of these
		if history := p.says(0, "history "+lake+unmatched, "daily_revenue"); strings.Contains(history, "matched_on") {
			t.Errorf("rows are matched across a self-join or a window: %s", history)
		}
	}
	p.says(0, "rejects", `"items":[]`)
}
