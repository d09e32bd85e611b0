package erasure_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	etlog "etlog/clients/go"
	"etlog/shared/api"
	"etlog/shared/ingest/ingesttest"
	"etlog/shared/lineage"
	"etlog/shared/storage/table"
	"etlog/shared/storage/table/tabletest"
	"etlog/shared/storage/trie"
	"etlog/shared/testing/must"
	"etlog/shared/upkeep"
	"etlog/shared/upkeep/archive"
	"etlog/shared/upkeep/archive/archivetest"
	"etlog/shared/upkeep/erasure"
)

const (
	users  = "postgres://db:5432/app.public.users"
	mart   = "postgres://dw:5432/dw.mart.customers"
	report = "postgres://dw:5432/dw.mart.report"
	secret = "subject-7f3a@example.com"
)

var log = archivetest.Log

func row(dataset, key string) string {
	return fmt.Sprintf(`{"dataset":%q,"row":{"id":%q}}`, dataset, key)
}

func tx(sources, targets string, more ...string) string {
	return `{"script":{"uri":"job.py","version":"v1"},"source":[` + sources + `],"target":[` + targets + `]` + strings.Join(more, "") + "}"
}

// at returns the members that put a transaction some minutes into 2024, and in a run if that has a name.
func at(minute int, run string) string {
	return fmt.Sprintf(`,"timestamp":%d,"run":%q`, timeAt(minute), run)
}

func timeAt(minute int) lineage.Time {
	return lineage.TimeOf(time.Date(2024, 1, 1, 0, minute, 0, 0, time.UTC))
}

func request(downstream bool, stores ...string) erasure.Request {
	r := erasure.Request{Downstream: downstream}
	for _, store := range stores {
		r.Regions = append(r.Regions, must.Value(lineage.ParseSubject([]byte(store))))
	}
	return r
}

func prepare(t *testing.T, db table.DB, downstream bool, stores ...string) (*erasure.Plan, error) {
	t.Helper()
	return erasure.Prepare(t.Context(), db, request(downstream, stores...))
}

func forget(t *testing.T, db table.DB, downstream bool, stores ...string) erasure.Receipt {
	t.Helper()
	return carryOut(t, db, request(downstream, stores...))
}

func carryOut(t *testing.T, db table.DB, r erasure.Request) erasure.Receipt {
	t.Helper()
	receipt, _, err := upkeep.Forget(t.Context(), db, r)
	must.Succeed(t, err)
	return receipt
}

// logged returns a log's export, sorted, without what is kept of its erasures.
func logged(t *testing.T, db table.DB) []string {
	t.Helper()
	lines := slices.DeleteFunc(archivetest.Export(t, db), func(line string) bool {
		return slices.ContainsFunc([]string{"tombstones", "removed_writes", "erasure"}, func(kind string) bool {
			return strings.HasPrefix(line, `{"etlog":{"`+kind+`"`)
		})
	})
	slices.Sort(lines)
	return slices.Compact(lines)
}

// expectTransactions compares a log's transactions with those of one that was sent only some lines.
func expectTransactions(t *testing.T, db table.DB, lines ...string) {
	t.Helper()
	want := tabletest.SQLite(t)
	log(t, want, lines...)
	isEntry := func(line string) bool { return archive.IsEntry([]byte(line)) }
	expect(t, "transactions", slices.DeleteFunc(logged(t, db), isEntry), slices.DeleteFunc(logged(t, want), isEntry))
}

func ask(t *testing.T, db table.DB, list etlog.List, store string) (items []string) {
	t.Helper()
	parameters := url.Values{}
	if store != "" {
		parameters.Set("store", store)
	}
	for _, item := range ingesttest.Ask[jsontext.Value](t, db, list, parameters) {
		items = append(items, string(item))
	}
	return items
}

func expectGone(t *testing.T, db table.DB, text string) {
	t.Helper()
	if keys := archivetest.Holding(t, db, text); keys != nil {
		t.Errorf("%q is still in %v", text, keys)
	}
}

func expect[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// indexed counts the entries of the record index that have a key.
func indexed(t *testing.T, db table.DB, key string) (count int) {
	t.Helper()
	for _, name := range []table.Name{table.Sources, table.Targets} {
		must.Succeed(t, db.Sweep(t.Context(), name, "i:", func(item table.Item) (err error) {
			var block trie.Block
			if item.Data != nil {
				err = block.Decode(item.Data)
			}
			for _, e := range block.Entries {
				k := lineage.KeyOf(key)
				if e.Compare(k) <= 0 && k.Compare(e.End()) <= 0 {
					count++
				}
			}
			return err
		}))
	}
	return count
}

func copies(batch, count int) (lines []string) {
	for i := range count {
		key := fmt.Sprintf("user-%d-%d", batch, i)
		lines = append(lines, tx(row(users, key), row(mart, key)))
	}
	return lines
}

func stopsOf(t *testing.T, receipt erasure.Receipt) (stops []string) {
	t.Helper()
	for _, stop := range receipt.Stopped {
		var to struct {
			Dataset string `json:"dataset"`
		}
		must.Succeed(t, json.Unmarshal(stop.To, &to))
		stops = append(stops, to.Dataset+": "+stop.Reason)
	}
	slices.Sort(stops)
	return stops
}

func expire(t *testing.T, db table.DB, before int64) {
	t.Helper()
	must.Succeed(t, upkeep.SetRetention(t.Context(), db, time.Hour))
	_, _, err := upkeep.Expire(t.Context(), db, time.Unix(before, 0).Add(time.Hour))
	must.Succeed(t, err)
}

// call returns the status and the body of the API's reply.
func call(t *testing.T, db table.DB, method, target, body string) (status int, reply string) {
	t.Helper()
	w := httptest.NewRecorder()
	r := httptest.NewRequestWithContext(t.Context(), method, "http://localhost/v1/"+target, strings.NewReader(body))
	r.Header.Set("Content-Type", "application/json")
	api.New(db, api.Options{Keyless: true}).ServeHTTP(w, r)
	return w.Code, w.Body.String()
}

// get asks a question about a store, with more parameters as pairs of name and value.
func get(t *testing.T, db table.DB, question, store string, more ...string) string {
	t.Helper()
	parameters := url.Values{"store": {store}}
	for pair := range slices.Chunk(more, 2) {
		parameters.Set(pair[0], pair[1])
	}
	status, reply := call(t, db, http.MethodGet, question+"?"+parameters.Encode(), "")
	if status != http.StatusOK {
		t.Fatalf("%s of %s: %s", question, store, reply)
	}
	return reply
}
