package cli_test

import (
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"etlog/shared/testing/must"
)

// The first release made this log of format-1.jsonl, followed by `etlog alias mssql://old/Legacy. mssql://db/Moved.`.
// It is never recorded again.
var earlierSpellings = must.Value(filepath.Abs("testdata/spelling/format-1.db.gz"))

// linked returns the datasets that `sources` or `targets` lists.
func (s shell) linked(args ...string) (names []string) {
	s.Helper()
	var answer struct {
		Items []struct {
			Dataset string `json:"dataset"`
		} `json:"items"`
	}
	must.Succeed(s.T, json.Unmarshal([]byte(s.run(append(args, "--json")...).exits(0).stdout), &answer))
	for _, item := range answer.Items {
		names = append(names, item.Dataset)
	}
	return names
}

func (s shell) links(want string, args ...string) {
	s.Helper()
	got := strings.Join(s.linked(args...), " ")
	if got != want {
		s.Errorf("etlog %q lists %q, want %q", args, got, want)
	}
}

func moved(source, target string) string {
	return fmt.Sprintf(`{"timestamp":"2024-03-05","script":{"uri":"move.py"},"source":{"dataset":%q},"target":{"dataset":%q}}`, source, target)
}

// newShellWith starts from a recorded log.
func newShellWith(t *testing.T, sample string) shell {
	s := newShell(t)
	recorded := must.Value(gzip.NewReader(strings.NewReader(string(must.Value(os.ReadFile(sample))))))
	s.write("etlog.db", string(must.Value(io.ReadAll(recorded))))
	return s
}

func TestWhatWasStoredInAnEarlierSpellingIsFoundUnderTheNewOne(t *testing.T) {
	s := newShellWith(t, earlierSpellings)

	for source, spellings := range map[string][]string{
		"mssql":     {"mssql://db/app.dbo.users", "mssql://db/App.dbo.Users"},
		"oracle":    {"oracle://db/ORCL.HR.EMP", "oracle://db/orcl.hr.emp"},
		"trino":     {"trino://t:8080/lake.crm.users"},
		"mysql":     {"mysql://db/app.Users"},
		"jtds":      {"mssql://db/shop.dbo.customers", "jdbc:jtds:sqlserver://db:1433/shop/dbo.customers"},
		"tns":       {"oracle://db/ORCL.HR.STAFF"},
		"port":      {"oracle://db/ORCL.HR.JOBS", "oracle://db:1521/1521/ORCL.HR.JOBS"},
		"balanced":  {"mysql://a,b/app.orders"},
		"synapse":   {"mssql://ws.sql.azuresynapse.net/.sales.t"},
		"duckdb":    {"duckdb:///data/shop.duckdb/shop.main.orders"},
		"partition": {"bigquery/shop.raw.orders"},
		"aliased":   {"mssql://old/legacy.dbo.users", "mssql://db/moved.dbo.users"},
	} {
		for _, name := range spellings {
			s.links("s3://in/"+source, "sources", name, "--column", "email")
		}
	}
	s.links("s3://in/glob", "sources", "s3://lake/days/monday.csv")
	s.links("mssql://db:1433/app.dbo.users", "targets", "s3://in/mssql")
	s.links("s3://in/rows.csv", "sources", "mssql://db/app.dbo.rows", "--row", "id=38")

	s.log(moved("mssql://db/APP.DBO.USERS", "s3://out/users"), moved("s3://in/later", "mssql://old/Legacy.dbo.Later"))
	s.links("s3://in/later", "sources", "mssql://db/moved.dbo.later")
	s.links("mssql://db:1433/app.dbo.users", "datasets", "--prefix", "mssql://db/app.dbo.u")
	if trace := s.run("trace", "s3://out/users").exits(0).stdout; !strings.Contains(trace, "s3://in/mssql") {
		t.Errorf("the trail does not reach what the first release logged:\n%s", trace)
	}
}

func TestPatternsAndPartitionsOverlapWhatTheyMatch(t *testing.T) {
	for _, others := range []int{0, 500} { // among many, patterns are looked up by their directory
		s := newShell(t)
		lines := []string{
			moved("a/csv", "s3://b/d/p1.csv"), moved("a/json", "s3://b/d/p1.json"), moved("s3://b/d/*.csv", "out/glob"),
			moved("s3://b/*/p?.json", "out/deep"),
			moved("a/shard", "bigquery/p.d.events_20240304"), moved("bigquery/p.d.events_*", "out/wildcard"),
			moved("a/monday", "bigquery/p.d.t$20240304"), moved("a/tuesday", "bigquery/p.d.t$20240305"), moved("bigquery/p.d.t", "out/table"),
		}
		for i := range others {
			lines = append(lines, moved(fmt.Sprintf("s3://b/day=%d/*", i), "out/days"))
		}
		s.log(lines...)
		s.links("out/glob", "targets", "s3://b/d/p1.csv")
		s.links("out/deep", "targets", "s3://b/d/p1.json")
		s.links("a/csv", "sources", "s3://b/d/*.csv")
		s.links("a/csv a/json", "sources", "s3://b/d/p1.*")
		s.links("out/wildcard", "targets", "bigquery/p.d.events_20240304")
		s.links("a/shard", "sources", "bigquery/p.d.events_*")
		s.links("a/monday a/tuesday", "sources", "bigquery/p.d.t")
		s.links("a/monday", "sources", "bigquery/p.d.t$20240304")
		s.links("out/table", "targets", "bigquery/p.d.t$20240304")
		if impact := s.run("impact", "a/csv").exits(0).stdout; !strings.Contains(impact, "out/glob") || strings.Contains(impact, "out/deep") {
			t.Error(impact)
		}
	}
}

func TestTopicsOnTwoBrokersAreSuggestedAsTwins(t *testing.T) {
	s := newShell(t)
	s.log(moved("a/in", "kafka://broker1/orders"), moved("kafka://broker22/orders", "a/out"), moved("broker1:9092/users", "kafka://broker1/users"))
	want := []string{"kafka://broker1:9092/users", "kafka://broker22:9092/orders"}
	if got := s.linked("alias", "suggest"); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
