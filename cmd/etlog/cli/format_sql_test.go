package cli_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"

	"etlog/shared/lineage"
	"etlog/shared/testing/must"
)

const inShop = "postgres://dw:5432/shop."

// parsed reads the transactions that a command printed.
func parsed(t *testing.T, lines string) (all []lineage.Transaction) {
	t.Helper()
	for e := range new(lineage.Parser).Parse([]byte(lines), 0) {
		if e.Err != nil {
			t.Fatalf("%s: %v", e.Text, e.Err)
		}
		all = append(all, e.Transaction)
	}
	return all
}

// summaries tells of each transaction its hop, its action and its direct links.
func summaries(transactions []lineage.Transaction) (all []string) {
	name := func(p *lineage.Place) string {
		return strings.Join(append([]string{p.Dataset[strings.LastIndexAny(p.Dataset, "./")+1:]}, p.FieldNames()...), ".")
	}
	for _, t := range transactions {
		var links []string
		for _, link := range t.Links() {
			for _, from := range link.Ends[lineage.Source] {
				if !link.Indirect {
					links = append(links, name(from.Place)+">"+name(link.Ends[lineage.Target][0].Place))
				}
			}
		}
		slices.Sort(links)
		all = append(all, strings.Join(strings.Fields(fmt.Sprint(t.Hop, " ", t.Action, " ", name(t.On(lineage.Target)[0]), ": ", strings.Join(links, " "))), " "))
	}
	return all
}

func (s shell) expectDryRun(args string, want ...string) result {
	s.Helper()
	r := s.run(strings.Fields("ingest --dry-run " + args)...)
	if diff := cmp.Diff(want, summaries(parsed(s.T, r.stdout))); diff != "" {
		s.Errorf("%s (-want +got):\n%s%s", args, diff, r.stderr)
	}
	return r
}

// historyOf returns the writes of a dataset.
func (s shell) historyOf(dataset string) []lineage.Transaction {
	s.Helper()
	var lines string
	for _, item := range s.run("history", dataset, "--json").list().Items {
		lines += string(item) + "\n"
	}
	return parsed(s.T, lines)
}

const asSQL = "--format sql --database postgres://dw/shop "

func TestSQLFilesDefineEachOthersTablesInAnyOrder(t *testing.T) {
	s := newShell(t)
	s.write("models/a_top.sql", "SELECT * FROM m_middle")
	s.write("models/b_change.sql", "ALTER TABLE orders ADD COLUMN tax int")
	s.write("models/m_middle.sql", "WITH o AS (SELECT * FROM orders) SELECT * FROM o")
	s.write("models/z_tables.sql", "CREATE TABLE orders (id int); CREATE VIEW v AS SELECT id FROM a_top; SELECT count(*) FROM v")
	s.expectDryRun(asSQL+"models/a_top.sql", "declared replace a_top: m_middle.*>a_top.*").exits(0)
	r := s.run(strings.Fields("ingest --dry-run " + asSQL + "models")...).exits(0)
	want := []string{
		"declared replace a_top: m_middle.id>a_top.id m_middle.tax>a_top.tax",
		"declared replace m_middle: orders.id>m_middle.id orders.tax>m_middle.tax",
		"view create v: a_top.id>v.id",
	}
	if diff := cmp.Diff(want, slices.Sorted(slices.Values(summaries(parsed(t, r.stdout))))); diff != "" {
		t.Error(diff)
	}
	if _, err := os.Stat("etlog.db"); err == nil {
		t.Error("a dry run made a log")
	}
	for range 2 {
		s.run(strings.Fields("ingest " + asSQL + "models")...).prints("Logged 3 transactions.")
	}
	if logged := s.historyOf(inShop + "public.a_top"); len(logged) != 1 || !strings.Contains(r.stdout, logged[0].ID().String()) {
		t.Errorf("the log has %v, and the dry run said %s", summaries(logged), r.stdout)
	}
	s.run("describe", inShop+"public.orders").exits(0).shows("id", "int")
}

func TestSQLFilesCallEachOthersFunctions(t *testing.T) {
	s := newShell(t)
	s.write("sql/a_load.sql", "INSERT INTO sales (eur) SELECT fx.rate_of(currency) FROM orders")
	s.write("sql/functions.sql", "SET search_path = fx; CREATE FUNCTION rate_of(text) RETURNS int AS 'SELECT * FROM rates' LANGUAGE sql")
	s.write("sql/tables.sql", "CREATE TABLE fx.rates (rate int)")
	s.expectDryRun(asSQL+"sql", "declared insert sales: orders.currency>sales.eur rates.rate>sales.eur").exits(0)
}

func TestSQLThatRanIsLoggedInItsOrder(t *testing.T) {
	s := newShell(t)
	s.write("a.sql", "TRUNCATE totals; INSERT INTO totals (n) SELECT sum(amount) FROM clean")
	s.write("b.sql", "SELECT amount FROM orders")
	s.expectDryRun(asSQL+"a.sql", "declared insert totals: clean.amount>totals.n")
	r := s.expectDryRun(asSQL+"--run r1 --timestamp 2024-03-05 --target clean a.sql b.sql",
		"replace clean: orders.amount>clean.amount", "truncate totals:", "insert totals: clean.amount>totals.n")
	for i, tx := range parsed(t, r.stdout) {
		if tx.Ordinal != int64(i) || tx.Run != "r1" || !tx.Time.UTC().Equal(time.Date(2024, 3, 5, 0, 0, 0, 0, time.UTC)) {
			t.Errorf("got %s", tx.AppendJSON(nil))
		}
	}
}

func TestSQLThatIsNotUnderstoodIsNamed(t *testing.T) {
	s := newShell(t)
	s.write("m/odd.sql", "SELECT a\nFROM orders o WITH SPARKLES")
	s.write("m/same.sql", "SELECT a\nFROM orders o WITH SPARKLES")
	s.expectDryRun(asSQL+"m", "declared replace odd: orders>odd", "declared replace same: orders>same").
		exits(0, `odd.sql:2: warning: "WITH SPARKLES" is not understood`, "same.sql:2: warning")
	s.write("t/model.sql", "SELECT *\nFROM {{ ref('orders') }}")
	s.write("t/plain.sql", "SELECT a FROM orders")
	s.run(strings.Fields("ingest "+asSQL+"t")...).exits(1, "model.sql:2: ", "dbt compile").mentions("Logged 1 transaction.")
	s.run("ingest", "--format", "sql", "t").exits(2, "--database")
	s.run(strings.Fields("ingest --dialect cobol "+asSQL+"t")...).exits(2, "snowflake")
	s.run("ingest", "t/plain.sql").exits(2, "add --format sql")
}

func TestEverySavingOfSQLGivesTheSameLineage(t *testing.T) {
	s := newShell(t)
	const script = "-- été\nSELECT prénom -- who\n\nFROM clients\n"
	args := strings.Fields("ingest --dry-run --timestamp 2024 " + asSQL + "a.sql")
	s.write("a.sql", script)
	want := s.run(args...).exits(0).stdout
	if !strings.Contains(want, `"column":"prénom"`) {
		t.Fatalf("got %s", want)
	}
	for name, save := range savings {
		s.write("a.sql", save(script))
		if got := s.run(args...).exits(0).stdout; got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
	for _, save := range []func(string) string{latin1, unmarked} {
		s.write("a.sql", save(script))
		s.run(args...).exits(1, "as UTF-8")
	}
}

func TestAWriteOfMoreTablesThanATransactionHoldsIsSplit(t *testing.T) {
	s := newShell(t)
	var branches []string
	for i := range lineage.MaxPairs + 1 {
		branches = append(branches, fmt.Sprint("SELECT id FROM t", i))
	}
	s.write("all_ids.sql", strings.Join(branches, " UNION ALL "))
	sources := 0
	for _, tx := range parsed(t, s.run(strings.Fields("ingest --dry-run "+asSQL+"all_ids.sql")...).exits(0).stdout) {
		sources += tx.Sources
	}
	if sources != len(branches) {
		t.Errorf("got %d sources, want %d", sources, len(branches))
	}
}

func TestADryRunShowsAnyFormat(t *testing.T) {
	s := newShell(t)
	s.write("in.jsonl", copied(1)+"\n"+copied(0)+"\n")
	s.expectDryRun("in.jsonl", "txt: txt>txt").exits(1, "in.jsonl:2: ", "1 value would be rejected")
	s.write("events.json", savedEvent)
	s.expectDryRun("--format openlineage events.json", "données: in>données").exits(0)
	s.write("rows.json", `{"id": 1} {"id": 2}`)
	s.expectDryRun("--format records --key id --target postgres://dw/shop.raw.t rows.json", "t: json.id>t.id", "t: json.id>t.id").exits(0)
}

func statement(code, members string) string {
	return fmt.Sprintf(`{"timestamp":"2024-03-05T02:00:00Z","script":{"uri":"job.sh","code":%s},%s}`, must.Value(json.Marshal(code)), members)
}

func TestATransactionsOwnSQLGivesItsColumns(t *testing.T) {
	const (
		insert   = "INSERT INTO sales (id, land) SELECT o.id, u.country FROM orders o JOIN users u ON u.id = o.user_id"
		links    = "sales: orders.id>sales.id users.country>sales.land"
		database = `"database":"postgres://dw/shop"`
		orders   = `{"dataset":"` + inShop + `public.orders"}`
		sales    = `"target":{"dataset":"` + inShop + `public.sales"}`
	)
	s := newShell(t)
	for _, c := range []struct {
		logged string
		want   []string
	}{
		{statement(insert, database), []string{"insert " + links}},
		{statement(insert, `"action":"load","source":`+orders+`,`+sales), []string{"load " + links}},
		{statement("TRUNCATE sales; "+insert, database), []string{"replace " + links}},
		{statement("SELECT id FROM orders", database+`,"target":{"dataset":"query://job/q"}`), []string{"q: orders.id>q.id"}},
		{statement("CREATE VIEW a AS SELECT id FROM orders; DELETE FROM b", database), []string{"view create a: orders.id>a.id", "truncate b:"}},
		// What the sender said, or what is no SQL, stays as it is.
		{statement(insert, `"source":`+orders+`,`+sales+`,"columns":{"id":["n"]}`), []string{"sales: orders.n>sales.id"}},
		{statement("from users import rows", `"source":[],`+sales), []string{"sales:"}},
		{statement("INSERT INTO sales (id) VALUES (?)", `"source":{"uri":"/in.csv"},`+sales), []string{"sales: csv>sales"}},
		{statement("UPDATE sales SET n = 1 WHERE id = 7", `"source":[],"target":{"dataset":"`+inShop+`public.sales","row":{"id":7}}`), []string{"sales:"}},
	} {
		s.write("in.json", c.logged)
		shown := s.expectDryRun("in.json", c.want...).exits(0).stdout
		if asLogged := parsedOrNil(c.logged); asLogged != nil && asLogged.ID() != parsed(t, shown)[0].ID() {
			t.Errorf("%s has another id than %s", shown, c.logged)
		}
		s.write("again.json", shown)
		if again := s.run("ingest", "--dry-run", "again.json").exits(0).stdout; again != shown {
			t.Errorf("logged again, %s becomes %s", shown, again)
		}
	}

	s.log(statement(insert, database), statement(insert, database))
	if logged := s.historyOf(inShop + "public.sales"); len(logged) != 1 || logged[0].Places[0].MatchedOn == nil {
		t.Errorf("got %v", summaries(logged))
	}
	s.write("bad.json", statement("SELECT 1 FROM orders", database))
	s.run("ingest", "bad.json").exits(1, "script.code writes no table")
}

// parsedOrNil returns a transaction as it is without its SQL being read, if it is valid so.
func parsedOrNil(text string) *lineage.Transaction {
	for e := range new(lineage.Parser).Parse([]byte(text), 0) {
		if e.Err == nil {
			return &e.Transaction
		}
	}
	return nil
}

func TestCheckCountsColumnsThatFeedNothing(t *testing.T) {
	s := newShell(t)
	project := func(folder, report string) []string {
		s.write(folder+"/report.sql", report)
		return []string{"--format", "sql", "--database", "postgres://db/shop", folder}
	}
	drop := func(table, column string) []string {
		return verdictOf(s.run("check", "--drop", shop+table, "--column", column, "--json"))
	}
	const report = `with u as (select id, fax from users), idle as (select total from orders)
		select id from u join (select id as buyer, age from people order by born) p on buyer = id`
	s.run(append([]string{"ingest"}, project("live", report)...)...).exits(0)
	s.log(`{"database": "postgres://db/shop", "script": {"uri": "cron.sh", "code": "insert into ids (id) select id from users order by joined"}}`)

	expectList(t, drop("users", "fax"), "breaks report")
	expectList(t, drop("people", "age"), "breaks report")
	expectList(t, drop("people", "born"), "breaks report")
	expectList(t, drop("orders", "total"), "breaks report")
	expectList(t, drop("users", "joined"), "breaks ids")
	if got := s.run("trace", shop+"report", "--column", "id", "--json").exits(0); strings.Contains(got.stdout, `"fax"`) {
		t.Errorf("an unused column is a source: %s", got)
	}

	s.write("alter.sql", "alter table users drop column fax")
	expectList(t, verdictOf(s.run("check", "--json", "--database", "postgres://db/shop", "alter.sql")), "breaks report")
	s.write("live/alter.sql", "alter table users drop column fax")
	expectList(t, verdictOf(s.run("check", "--json", "--database", "postgres://db/shop", "live")), "breaks report")
	must.Succeed(t, os.Remove("live/alter.sql"))

	changed := project("live", "select id, age from users join (select id, 0 as age from people) p using (id)")
	later := time.Now().Add(time.Hour)
	must.Succeed(t, os.Chtimes("live/report.sql", later, later))
	s.run(append([]string{"ingest"}, changed...)...).exits(0)
	expectList(t, drop("orders", "total"))
	s.run("check", "--drop", shop+"people", "--column", "born").exits(1, "born")
}
