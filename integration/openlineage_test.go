//go:build integration

package integration

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"etlog/cmd/etlog/cli"
	"etlog/shared/api"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/table/tabletest"
)

// A reporter is a folder in which Python tools report to a service that needs keys.
type reporter struct {
	*testing.T
	dir, bin, programs string
	env                []string
	url                string // of the same log, without keys
}

func newReporter(t *testing.T) reporter {
	t.Parallel()
	db := tabletest.SQLite(t)
	_, key, err := catalog.CreateKey(t.Context(), db, catalog.Write, "")
	if err != nil {
		t.Fatal(err)
	}
	closed := api.New(db, api.Options{})
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Content-Encoding") != "gzip" {
			t.Error("an event is not gzipped")
		}
		closed.ServeHTTP(w, r)
	}))
	open := httptest.NewServer(api.New(db, api.Options{Keyless: true}))
	t.Cleanup(service.Close)
	t.Cleanup(open.Close)

	r := reporter{T: t, dir: t.TempDir(), bin: virtualEnvironment(t, "openlineage/requirements.txt"), url: open.URL}
	if r.programs, err = filepath.Abs("openlineage"); err != nil {
		t.Fatal(err)
	}
	r.env = []string{
		"PATH=" + r.bin + string(os.PathListSeparator) + os.Getenv("PATH"), "HOME=" + r.dir, "WAREHOUSE=" + filepath.Join(r.dir, "shop.duckdb"),
		"DO_NOT_TRACK=1", "DBT_SEND_ANONYMOUS_USAGE_STATS=false",
		"OPENLINEAGE__TRANSPORT__TYPE=http", "OPENLINEAGE__TRANSPORT__URL=" + service.URL, "OPENLINEAGE__TRANSPORT__COMPRESSION=gzip",
		"OPENLINEAGE__TRANSPORT__AUTH__TYPE=api_key", "OPENLINEAGE__TRANSPORT__AUTH__APIKEY=" + key,
	}
	return r
}

func (r reporter) run(program string, args ...string) string {
	r.Helper()
	var stderr strings.Builder
	cmd := exec.Command(filepath.Join(r.bin, program), args...)
	cmd.Dir, cmd.Env, cmd.Stderr = r.dir, r.env, &stderr
	out, err := cmd.Output()
	if err != nil {
		r.Fatalf("%s: %v\n%s%s", program, err, out, &stderr)
	}
	return string(out)
}

// says runs a command of etlog's and expects some texts in its answer, which it returns.
func (r reporter) says(stdin string, command []string, texts ...string) string {
	r.Helper()
	var out strings.Builder
	if cli.Run(r.Context(), append(command, "--json", "--url", r.url), strings.NewReader(stdin), &out, &out) != 0 {
		r.Fatalf("%q: %s", command, &out)
	}
	for _, text := range texts {
		if !strings.Contains(out.String(), text) {
			r.Errorf("%q lacks %s:\n%s", command, text, &out)
		}
	}
	return out.String()
}

func TestOpenLineagesPythonClient(t *testing.T) {
	r := newReporter(t)
	r.run("python", filepath.Join(r.programs, "report.py"))
	r.says("", []string{"runs"}, `"status":"failed"`, `"code":"select email from users"`)
	r.says("", []string{"sources", "s3://lake/contacts", "--column", "address"}, `app.public.users","column":"email"`)
	r.says("", []string{"history", "s3://lake/backup"}, `"hop":"declared"`)
}

func TestALineOfCSVIsTracedToTheLastDbtModel(t *testing.T) {
	r := newReporter(t)
	if err := os.CopyFS(r.dir, os.DirFS("openlineage/shop")); err != nil {
		t.Fatal(err)
	}
	r.says(r.run("python", filepath.Join(r.programs, "load.py")), []string{"ingest", "-"}, `"accepted":3`)
	r.run("dbt-ol", "run")

	if runs := r.says("", []string{"runs"}, `"name":"dbt-run-shop"`, "sum(cents)"); strings.Count(runs, `"status":"complete"`) != 3 {
		t.Errorf("dbt and its two models should be complete: %s", runs)
	}
	warehouse := "duckdb://" + filepath.Join(r.dir, "shop.duckdb")
	r.says("", []string{"history", warehouse + "/shop.main.paid_orders"}, `"hop":"view"`)
	csv, err := filepath.EvalSymlinks(filepath.Join(r.dir, "orders.csv"))
	if err != nil {
		t.Fatal(err)
	}
	trace := r.says("", []string{"trace", csv, "--line", "4", "--column", "cents", "--direction", "down"},
		`"row":{"id":"3"},"column":"cents"`, `shop.main.paid_orders","column":"cents"`, `shop.main.revenue","column":"total"`, "dbt/shop.main.shop.revenue")
	if strings.Contains(trace, `"column":"customer"`) || strings.Contains(trace, `"id":"1"}`) {
		t.Errorf("the trace strays: %s", trace)
	}
	r.says("", []string{"rejects"}, `"items":[]`)
}

func TestOpenLineagePythonIsClean(t *testing.T) {
	r := newReporter(t)
	r.dir = r.programs
	r.run("ruff", "check")
	r.run("ruff", "format", "--check")
	r.run("mypy")
}
