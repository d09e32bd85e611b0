package etlog_test

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"log/slog"
	"math"
	"math/big"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	etlog "etlog/clients/go"
	"etlog/shared/api"
	"etlog/shared/storage/table/tabletest"
	"etlog/shared/testing/must"
)

const loaded = "postgres://db:5432/app.public.users"

// newLog returns the client of a new log, which is that of the environment.
func newLog(t *testing.T) *etlog.Client {
	server := httptest.NewServer(api.New(tabletest.SQLite(t), api.Options{Keyless: true}))
	t.Cleanup(server.Close)
	t.Setenv("ETLOG_URL", server.URL)
	t.Setenv("ETLOG_KEY", "")
	t.Setenv("ETLOG_SPOOL", t.TempDir())
	return etlog.FromEnv()
}

func TestOnlyPathsAreMadeAbsolute(t *testing.T) {
	var names map[string]string // the Python client's tests read them too
	text, err := os.ReadFile("testdata/names.json")
	must.Succeed(t, errors.Join(err, json.Unmarshal(text, &names)))
	client, dir := newLog(t), t.TempDir()
	t.Chdir(dir)
	t.Setenv("HOME", filepath.Join(dir, "home"))
	must.Succeed(t, errors.Join(os.MkdirAll("parts/today", 0o700), os.WriteFile("dump", nil, 0o600)))
	for name, want := range names {
		target := etlog.Selection{Dataset: fmt.Sprintf("%s_%x", loaded, name)}
		run := etlog.Start(t.Context(), etlog.Job{Source: name, Target: target.Dataset})
		run.Whole()
		run.End(nil)
		why, err := client.Why(t.Context(), target)
		must.Succeed(t, err)
		if why.Nodes[1].Store["dataset"] != strings.Replace(want, "/job", dir, 1) {
			t.Errorf("%s is logged as %v", name, why.Nodes[1].Store)
		}
	}
}

func TestEndRecordsTheJobsError(t *testing.T) {
	client := newLog(t)
	for want, fault := range map[string]error{"complete": nil, "failed": io.EOF, "aborted": fmt.Errorf("load: %w", context.Canceled)} {
		ctx, cancel := context.WithCancel(t.Context())
		err := func() (err error) {
			run := etlog.Start(ctx, etlog.Job{Target: loaded, ID: "Nightly-" + want})
			defer run.End(&err)
			defer run.End(&err)
			return fault
		}()
		cancel()
		var got []string
		for run, err := range client.Runs(t.Context(), etlog.Selection{More: map[string][]string{"run": {"Nightly-" + want}}}) {
			must.Succeed(t, err)
			got = append(got, run.Status)
		}
		if !slices.Equal(got, []string{want}) || !errors.Is(err, fault) {
			t.Errorf("a job that returns %v is %q, and returned %v", fault, got, err)
		}
	}
}

type panicky struct{}

func (panicky) MarshalJSON() ([]byte, error) { panic("no") }

func TestAWriteThatMakesNoSenseIsReported(t *testing.T) {
	client, key := newLog(t), etlog.Key{"id": 1}
	var said strings.Builder
	run := etlog.Start(t.Context(), etlog.Job{Source: "users.csv", Target: loaded, Logger: slog.New(slog.NewTextHandler(&said, nil))})
	circle := map[string]any{}
	circle["a"], circle["b"] = circle, circle
	writes := []etlog.Write{
		{To: key, Value: circle}, {To: etlog.Key{"id": struct{ hidden int }{1}}},
		{To: etlog.Line(38)}, {To: etlog.Key{}}, {To: etlog.Key(nil)}, {To: etlog.Entry("")}, {To: etlog.Many{key}},
		{To: key, Value: panicky{}}, {To: key, Inputs: []any{1}}, {To: key, From: etlog.Many{etlog.Many{key}}},
	}
	for _, w := range writes {
		run.Log(w)
	}
	run.End(nil)
	s := run.Summary()
	if s.Rejected != len(writes) || s.Lost != nil || strings.Count(said.String(), "a row was rejected") != len(writes) {
		t.Errorf("%+v\n%s", s, &said)
	}
	for dataset, err := range client.Datasets(t.Context(), "", etlog.Selection{}) {
		t.Error("logged", dataset, err)
	}
}

func count[T any](t *testing.T, items iter.Seq2[T, error]) (n int) {
	t.Helper()
	for _, err := range items {
		n++
		if err != nil {
			t.Fatal(err)
		}
	}
	return n
}

func TestDatasetsAndRejectsAreCutByTime(t *testing.T) {
	client, ctx, past := newLog(t), t.Context(), time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
	run := etlog.Start(ctx, etlog.Job{Target: loaded, Logger: slog.New(slog.DiscardHandler)})
	run.Row(nil, etlog.Key{"id": 1})
	run.Row(nil, etlog.Key{"id": panicky{}})
	run.End(nil)
	since, until := etlog.Selection{Since: past}, etlog.Selection{Until: past}
	got := [...]int{
		count(t, client.Datasets(ctx, "", since)), count(t, client.Datasets(ctx, "", until)),
		count(t, client.Rejects(ctx, since)), count(t, client.Rejects(ctx, until)),
	}
	if got != [...]int{1, 0, 1, 0} {
		t.Errorf("the datasets and the rejects since and until 2020 number %v", got)
	}
}

func TestKeysThatAreNotUTF8DoNotBecomeOne(t *testing.T) {
	type surname string
	client, latin1 := newLog(t), "M\xfcller"
	run := etlog.Start(t.Context(), etlog.Job{Target: loaded, Logger: slog.New(slog.DiscardHandler)})
	spoiled := []any{latin1, "M\xf6ller", &latin1, surname(latin1), sql.NullString{String: latin1, Valid: true}, []string{latin1}, etlog.Key{latin1: 1}}
	for _, name := range append(spoiled, "Müller") {
		run.Row(nil, etlog.Key{"name": name})
	}
	run.End(nil)
	s := run.Summary()
	if s.Rejected != len(spoiled) || !strings.Contains(s.Rejects[0].Message, "UTF-8") {
		t.Errorf("%+v", s)
	}
	var rows []string
	for r, err := range client.Records(t.Context(), etlog.Selection{Dataset: loaded}) {
		must.Succeed(t, err)
		rows = append(rows, fmt.Sprint(r.Record["row"]))
	}
	if !slices.Equal(rows, []string{"map[name:Müller]"}) {
		t.Errorf("logged %q", rows)
	}
}

func TestPointersAndNamedTypesChangeNoSpelling(t *testing.T) {
	type ratio float32
	moment := time.Date(2024, 3, 5, 3, 0, 0, 0, time.FixedZone("", 3600))
	for want, values := range map[string][]any{
		`"00ff"`:                 {[]byte{0, 255}, &[]byte{0, 255}, sql.RawBytes{0, 255}, [2]byte{0, 255}},
		`null`:                   {math.NaN(), new(math.Inf(1)), ratio(math.NaN()), []byte(nil), (*time.Time)(nil), sql.NullString{}},
		`0.1`:                    {0.1, float32(0.1), ratio(0.1), json.Number("0.1")},
		`38`:                     {uint8(38), new(38), big.NewInt(38), *big.NewInt(38), sql.NullInt32{Int32: 38, Valid: true}},
		`"2024-03-05T02:00:00Z"`: {moment, &moment, new(&moment), sql.NullTime{Time: moment, Valid: true}},
		`{"a":["01"]}`:           {map[string][][]byte{"a": {{1}}}, etlog.Key{"a": []any{[]byte{1}}}},

		`"00000000-0000-0000-0000-000000000026"`: {uuid.UUID{15: 38}, [16]byte{15: 38}, &[16]byte{15: 38}},
	} {
		for _, value := range values {
			got := (etlog.Store{"key": value}).String()
			if got != `{"key":`+want+`}` {
				t.Errorf("a %T gives %s, not %s", value, got, want)
			}
		}
	}
}

func TestNamesThatAreNotUTF8DoNotBecomeOne(t *testing.T) {
	newLog(t)
	const latin1 = "M\xfcller.csv"
	for _, job := range []etlog.Job{{Source: latin1}, {Source: etlog.Store{"uri": latin1}.String()}, {Columns: etlog.Copied(latin1)}} {
		job.Target, job.Source, job.Logger = loaded, cmp.Or(job.Source, "users.csv"), slog.New(slog.DiscardHandler)
		run := etlog.Start(t.Context(), job)
		run.Whole()
		run.End(nil)
		if run.Summary().Rejected != 1 {
			t.Errorf("%+v is logged", job)
		}
	}
}

func TestARelativeSpoolStaysWhereTheRunBegan(t *testing.T) {
	began := t.TempDir()
	t.Chdir(began)
	to := (&etlog.Client{URL: "http://127.0.0.1", Key: "a\nb"}).Destination()
	var said strings.Builder
	run := etlog.Start(t.Context(), etlog.Job{Target: loaded, To: to, Spool: "spool", Logger: slog.New(slog.NewTextHandler(&said, nil))})
	t.Chdir(t.TempDir())
	run.End(nil)
	s := run.Summary()
	if filepath.Dir(s.Spool) != filepath.Join(began, "spool") || !strings.Contains(said.String(), "no key has") {
		t.Errorf("%+v\n%s", s, &said)
	}
}

func TestASelectionReplacesThePartsOfAStore(t *testing.T) {
	client := newLog(t)
	run := etlog.Start(t.Context(), etlog.Job{Source: "users.csv", Target: loaded, Columns: etlog.Columns{"name": {1}, "email": {2}}})
	run.Row(etlog.Line(2), etlog.Key{"id": 1})
	run.Row(etlog.Line(3), etlog.Key{"id": 2})
	run.End(nil)
	cell := etlog.Store{"dataset": loaded, "row": etlog.Key{"id": 1}, "column": "name"}.String()
	var got []any
	for _, s := range []etlog.Selection{{Dataset: cell, Column: "email"}, {Dataset: cell, Record: etlog.Key{"id": 2}}} {
		for store, err := range client.Sources(t.Context(), s) {
			must.Succeed(t, err)
			got = append(got, store["line"], store["column"])
		}
	}
	if fmt.Sprint(got) != "[2 2 3 1]" {
		t.Error("the lines and columns are", got)
	}
}

func TestAnIndirectFieldIsLoggedAsOne(t *testing.T) {
	client := newLog(t)
	run := etlog.Start(t.Context(), etlog.Job{Source: "users.csv", Target: loaded, Columns: etlog.Columns{"email": {etlog.Field{Column: 2, Indirect: true}}}})
	run.Row(etlog.Line(2), etlog.Key{"id": 1})
	run.End(nil)
	why, err := client.Why(t.Context(), etlog.Selection{Dataset: loaded, Record: etlog.Key{"id": 1}, Column: "email"})
	must.Succeed(t, err)
	if len(why.Edges) != 1 || !why.Edges[0].Indirect {
		t.Errorf("%+v", why.Edges)
	}
}

func TestWithoutALogLineageWaits(t *testing.T) {
	newLog(t)
	t.Setenv("ETLOG_URL", "")
	var said strings.Builder
	run := etlog.Start(t.Context(), etlog.Job{Target: loaded, Logger: slog.New(slog.NewTextHandler(&said, nil))})
	run.Row(nil, etlog.Key{"id": 1})
	run.End(nil)
	s := run.Summary()
	if s.Spool == "" || !strings.Contains(said.String(), s.Spool) || !strings.Contains(said.String(), "set ETLOG_URL") {
		t.Errorf("%+v\n%s", s, &said)
	}
}

func TestAListSaysThatItIsNotWhole(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"items":[{"line":5}],"next":null,"truncated":true}`)
	}))
	defer server.Close()
	var got []any
	for store, err := range (&etlog.Client{URL: server.URL}).Sources(t.Context(), etlog.Selection{Dataset: loaded}) {
		got = append(got, store["line"], err)
	}
	if !slices.Equal(got, []any{json.Number("5"), nil, nil, etlog.ErrTruncated}) {
		t.Error(got)
	}
}

func TestAJobLinksNothingOfTheService(t *testing.T) {
	packages, err := exec.Command("go", "list", "-deps", ".").Output()
	must.Succeed(t, err)
	heavy := regexp.MustCompile(`.*(sqlite|huma|aws).*`).FindAllString(string(packages), 3)
	if heavy != nil {
		t.Errorf("the client imports %q", heavy)
	}
}
