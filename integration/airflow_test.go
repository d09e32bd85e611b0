//go:build integration

package integration

import (
	"fmt"
	"strings"
	"testing"

	etlog "etlog/clients/go"
	"etlog/shared/testing/postgres"
)

func TestAirflow(t *testing.T) {
	p := newProducer(t, "airflow")
	server := postgres.Start(t, "fsync=off")
	server.SQL(t, `
		create table orders (id int primary key, customer text, cents int, status text);
		create table paid (id int, customer text, cents int);
		create table totals (customer text primary key, total int);
		create table shares (customer text, share int);`)
	database := fmt.Sprintf("postgres://etlog@127.0.0.1:%d/postgres", server.Port)
	p.env = append(p.env, "AIRFLOW_HOME="+p.dir, "AIRFLOW_CONN_SHOP="+database, "AIRFLOW__CORE__LOAD_EXAMPLES=false",
		"AIRFLOW__CORE__DAGS_FOLDER="+p.programs+"/warehouse.py", "AIRFLOW__USAGE_DATA_COLLECTION__ENABLED=false",
		"OPENLINEAGE_NAMESPACE=airflow")
	p.write("airflow.cfg", p.documented("Airflow"))
	p.run("airflow db migrate")
	night := func(day, orders string) string {
		p.write("orders.csv", "id,customer,cents,status\n"+orders)
		return "airflow dags test warehouse " + day
	}
	table := func(name string) string { return database + ".public." + name }

	p.run(night("2024-03-04", "1,north,1200,paid\n2,south,450,open\n"))
	p.fail(night("2024-03-05", "1,north,1200,paid\n2,south,0,paid\n"), "division by zero")
	p.says(1, "status "+table("shares"), `"kind":"failed"`, "division by zero")
	p.run(night("2024-03-06", "3,west,5,open\n1,north,1200,paid\n2,south,450,paid\n"))
	p.says(0, "status "+table("shares"))

	p.expect("the task's runs", p.statuses("warehouse.shares"), "complete", "failed", "complete")
	p.expect("the DAG's runs", p.statuses("warehouse"), "complete", "failed, child failed", "complete")
	p.expect("the plan", p.plan(etlog.Selection{Dataset: table("paid")}), "airflow/warehouse.paid", "airflow/warehouse.totals", "airflow/warehouse.shares")
	p.says(0, "runs "+p.runs("warehouse.load")[0].Run, "load.py")

	// The provider reports no columns for a MERGE, so these come from its SQL.
	p.says(0, "sources "+table("totals")+" --column total", `public.paid","column":"cents"`)
	why := p.says(0, "why "+table("paid")+" --row id=2 --column cents", `"line":4`)
	if strings.Contains(why, `"line":2`) {
		t.Errorf("another order's line is blamed: %s", why)
	}
	p.says(0, "rejects", `"items":[]`)
}
