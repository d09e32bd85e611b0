package openlineage_test

import (
	"context"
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

	"etlog/shared/api"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/table"
	"etlog/shared/storage/table/tabletest"
	"etlog/shared/testing/must"
)

// A log is a service, as OpenLineage's clients and etlog's users see it.
type log struct {
	*testing.T
	db      table.DB
	handler http.Handler
}

func newLog(t *testing.T) log { return logOn(t, tabletest.SQLite(t)) }

func logOn(t *testing.T, db table.DB) log { return log{t, db, api.New(db, api.Options{Keyless: true})} }

func (l log) call(ctx context.Context, method, path, body string) (status int, reply string) {
	w := httptest.NewRecorder()
	l.handler.ServeHTTP(w, httptest.NewRequestWithContext(ctx, method, "http://localhost"+path, strings.NewReader(body)))
	return w.Code, w.Body.String()
}

func (l log) post(path, body string) (status int, reply string) {
	return l.call(l.Context(), http.MethodPost, path, body)
}

// send posts events one by one.
func (l log) send(events ...string) log {
	l.Helper()
	for _, event := range events {
		status, reply := l.post("/api/v1/lineage?tenant=a", event)
		if status != http.StatusOK {
			l.Fatalf("%.300s: %d %s", event, status, reply)
		}
	}
	return l
}

// get takes parameters as names and values in turn.
func (l log) get(question string, parameters ...string) string {
	l.Helper()
	values := url.Values{}
	for pair := range slices.Chunk(parameters, 2) {
		values.Set(pair[0], pair[1])
	}
	status, reply := l.call(l.Context(), http.MethodGet, "/v1/"+question+"?"+values.Encode(), "")
	if status != http.StatusOK {
		l.Fatalf("%s %.200q: %d %s", question, parameters, status, reply)
	}
	return reply
}

func ask[T any](l log, question string, parameters ...string) (items []T) {
	l.Helper()
	for cursor := new(""); cursor != nil; {
		var page struct {
			Items []T
			Next  *string
		}
		must.Succeed(l, json.Unmarshal([]byte(l.get(question, append(parameters, "limit", "1000", "cursor", *cursor)...)), &page, json.MatchCaseInsensitiveNames(true)))
		items, cursor = append(items, page.Items...), page.Next
	}
	return items
}

type store struct {
	Dataset string
	Column  any
}

// stores spells each store of an answer as dataset or dataset:column, without the usual namespace.
func (l log) stores(question, dataset string, parameters ...string) (names []string) {
	l.Helper()
	for _, s := range ask[store](l, question, append(parameters, "dataset", full(dataset))...) {
		name := strings.TrimPrefix(s.Dataset, namespace+"/")
		if s.Column != nil {
			name += fmt.Sprint(":", s.Column)
		}
		names = append(names, name)
	}
	slices.Sort(names)
	return names
}

type transaction struct {
	Timestamp, Started, Run, Hop, Action string
	Script                               struct{ URI, Version, Code string }
	Columns                              jsontext.Value
}

func (l log) history(dataset string, parameters ...string) []transaction {
	l.Helper()
	return ask[transaction](l, "history", append(parameters, "dataset", full(dataset))...)
}

func (l log) runs(parameters ...string) []catalog.Run {
	l.Helper()
	return ask[catalog.Run](l, "runs", parameters...)
}

// answers returns what the log says of every dataset, of the columns in its history, and of runs.
func (l log) answers() map[string]string {
	l.Helper()
	all := map[string]string{"runs": l.get("runs", "limit", "1000"), "datasets": l.get("datasets", "limit", "1000")}
	for _, d := range ask[store](l, "datasets") {
		for _, question := range []string{"sources", "targets", "history", "trace", "why"} {
			all[question+" "+d.Dataset] = l.get(question, "dataset", d.Dataset)
		}
		for _, t := range l.history(d.Dataset) {
			var columns map[string]any
			_ = json.Unmarshal(t.Columns, &columns) // it may have none
			for column := range columns {
				all[d.Dataset+":"+column] = l.get("sources", "dataset", d.Dataset, "column", column)
			}
		}
	}
	return all
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.IgnoreUnexported(catalog.Run{})); diff != "" {
		t.Errorf("(-want +got):\n%.3000s", diff)
	}
}

func list(names ...string) []string { return names }

const namespace = "mysql://db:3306"

func full(name string) string {
	if strings.Contains(name, "/") {
		return name
	}
	return namespace + "/" + name
}

var monday = time.Date(2024, 3, 4, 2, 0, 0, 0, time.UTC)

func at(minutes int) time.Time { return monday.Add(time.Duration(minutes) * time.Minute) }

// event builds one of the job etl/load. Its members may repeat `job` or `run`, to add facets.
func event(kind, run string, minutes int, members ...string) string {
	head := fmt.Sprintf(`{"eventType":%q,"eventTime":%q,"run":{"runId":%q},"job":{"namespace":"etl","name":"load"}`, kind, at(minutes).Format(time.RFC3339), run)
	return strings.Join(append([]string{head}, members...), ",") + "}"
}

func jobFacets(facets string) string { return `"job":{"facets":{` + facets + `}}` }

func childOf(run string) string {
	return `"run":{"facets":{"parent":{"run":{"runId":"` + run + `"},"job":{"namespace":"etl","name":"load"}}}}`
}

func named(name string) string { return fmt.Sprintf(`"namespace":%q,"name":%q`, namespace, name) }

func datasets(side string, names []string) string {
	list := make([]string, len(names))
	for i, name := range names {
		list[i] = "{" + named(name) + "}"
	}
	return `"` + side + `":[` + strings.Join(list, ",") + "]"
}

func reads(names ...string) string  { return datasets("inputs", names) }
func writes(names ...string) string { return datasets("outputs", names) }

func writesWith(name, facets string) string {
	return `"outputs":[{` + named(name) + `,"facets":{` + facets + `}}]`
}

func field(dataset, name string, types ...string) string {
	for i, t := range types {
		types[i] = `{"type":"` + t + `"}`
	}
	return `{` + named(dataset) + `,"type":"DATASET","field":"` + name + `","transformations":[` + strings.Join(types, ",") + `]}`
}

func column(name string, inputs ...string) string {
	return `"` + name + `":{"inputFields":[` + strings.Join(inputs, ",") + `]}`
}

func columnLineage(columns ...string) string {
	return `"columnLineage":{"fields":{` + strings.Join(columns, ",") + `}}`
}

// inAnyOrder checks logs that got the events forwards, backwards and twice, and in one batch. Their answers must agree.
func inAnyOrder(t *testing.T, events []string, check func(log)) {
	t.Helper()
	t.Parallel()
	backwards := slices.Clone(events)
	slices.Reverse(backwards)
	batch := newLog(t)
	_, reply := batch.post("/api/v1/lineage/batch", "["+strings.Join(events, ",")+"]")
	if !strings.Contains(reply, `"success"`) {
		t.Fatal(reply)
	}
	check(batch)
	want := batch.answers()
	equal(t, newLog(t).send(events...).answers(), want)
	equal(t, newLog(t).send(backwards...).send(events...).answers(), want)
}
