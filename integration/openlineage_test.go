//go:build integration

package integration

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	etlog "etlog/clients/go"
	"etlog/shared/testing/must"
	"etlog/shared/testing/postgres"
)

func TestOpenLineagesPythonClient(t *testing.T) {
	p := newProducer(t, "openlineage")
	p.run(p.documented("dbt and Python") + "python " + p.programs + "/report.py")
	p.says(0, "runs", `"status":"failed"`, `"code":"select email from users"`)
	p.expect("address", p.sources("s3://lake/contacts", "address"), "app.public.users:email")
	p.says(0, "history s3://lake/backup", `"hop":"declared"`)
}

func TestDbt(t *testing.T) {
	p := newProducer(t, "openlineage")
	must.Succeed(t, os.CopyFS(p.dir, os.DirFS("openlineage/shop")))
	server := postgres.Start(t, "fsync=off")
	server.SQL(t, `
		create schema raw;
		create table raw.customers (id int primary key, email text);
		create table raw.payments (id int primary key, customer_id int, cents int, status text);`)
	database := fmt.Sprintf("postgres://etlog@127.0.0.1:%d/postgres", server.Port)
	p.env = append(p.env, fmt.Sprint("PGPORT=", server.Port), "DBT_SEND_ANONYMOUS_USAGE_STATS=false")
	p.run("git init -q; git remote add origin https://git.example.com/data/shop.git; git config user.name test; git config user.email test@example.com")
	commit := func() string {
		return strings.TrimSpace(p.run("git add models; git commit -qm change; git rev-parse HEAD"))
	}
	load := "python " + p.programs + "/load.py " + database + " raw customers.csv payments.csv"
	dbt, model := p.documented("dbt and Python")+"dbt-ol run", string(must.Value(os.ReadFile(p.dir+"/models/lifetime.sql")))
	lifetime := database + ".mart.lifetime"

	p.run(load)
	first := commit()
	p.run(dbt)
	p.run(load)
	p.write("models/lifetime.sql", strings.Replace(model, "sum(p.cents)", "sum(p.cents / 0)", 1))
	commit()
	p.fail(dbt, "division by zero")
	p.says(1, "status "+lifetime, `"kind":"failed"`, `"owners":["finance"]`)
	p.write("models/lifetime.sql", model)
	commit()
	p.run(dbt)
	p.says(0, "status "+lifetime)

	p.expect("the model's runs", p.statuses("postgres.mart.shop.lifetime"), "complete", "failed", "complete")
	p.expect("dbt's runs", p.statuses("dbt-run-shop"), "complete", "failed, child failed", "complete")
	p.expect("the plan", p.plan(etlog.Selection{Version: first}), "dbt/postgres.mart.shop.paid", "dbt/postgres.mart.shop.lifetime")
	p.expect("the value, through a CTE", p.sources(lifetime, "value"),
		"postgres.mart.paid:cents", "postgres.mart.paid:customer_id", "postgres.raw.customers:email", "postgres.raw.customers:id")
	p.says(0, "history "+database+".mart.paid", `"hop":"view"`)
	p.says(0, "impact "+p.dir+"/payments.csv", "https://bi.example.com/best-customers")
	p.says(0, "tag "+database+".raw.customers --column email pii")
	p.says(0, "tags pii", `mart.lifetime","column":"email"`)
	p.says(0, "rejects", `"items":[]`)

	// Customer 7 made the payments on lines 2 and 4, and customer 8 the one on line 3.
	lookup := fmt.Sprintf(" --lookup postgres://127.0.0.1:%d=psql -X --csv %s", server.Port, database)
	why := p.says(0, "why "+lifetime+" --row customer_id=7 --column value --expand"+lookup, `"line":2`, `"line":4`)
	if regexp.MustCompile(`payments\.csv"[^{}]*"line":3`).MatchString(why) {
		t.Errorf("another customer's payment is blamed: %s", why)
	}
	trace := p.says(0, "trace "+p.dir+"/payments.csv --line 3 --column cents --direction down"+lookup)
	if !regexp.MustCompile(`lifetime","row":\{"customer_id":"?8"?\},"column":"value"`).MatchString(trace) {
		t.Errorf("the payment does not reach its customer's value: %s", trace)
	}
}
