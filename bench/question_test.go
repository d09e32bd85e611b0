package bench

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"etlog/bench/workload"
)

// A question is asked about a logged transaction, so that it always has an answer.
type question struct {
	name, route string
	query       func(workload.Transaction) url.Values
	// sql asks PostgreSQL the same.
	sql func(workload.Transaction) string
}

var (
	cellSources = question{"sources of a cell", "sources",
		func(t workload.Transaction) url.Values { return url.Values{"store": {t.Target.JSON()}} },
		func(t workload.Transaction) string {
			return "SELECT DISTINCT source_dataset, source_record, source_field FROM log WHERE " + isCell("target", t.Target) + " LIMIT 100"
		}}
	cellTargets = question{"targets of a cell", "targets",
		func(t workload.Transaction) url.Values { return url.Values{"store": {t.Source.JSON()}} },
		func(t workload.Transaction) string {
			return "SELECT DISTINCT target_dataset, target_record, target_field FROM log WHERE " + isCell("source", t.Source) + " LIMIT 100"
		}}
	lastWrite = question{"last write of a cell", "history",
		func(t workload.Transaction) url.Values {
			return url.Values{"store": {t.Target.JSON()}, "order": {"desc"}, "limit": {"1"}}
		},
		func(t workload.Transaction) string {
			return "SELECT * FROM log WHERE " + isCell("target", t.Target) + " ORDER BY time DESC LIMIT 1"
		}}
	datasetSources = question{"sources of a dataset", "sources",
		func(t workload.Transaction) url.Values { return url.Values{"dataset": {t.Target.Dataset}} },
		func(t workload.Transaction) string {
			return "SELECT DISTINCT source_dataset FROM log WHERE target_dataset = '" + t.Target.Dataset + "' LIMIT 100"
		}}
	historyPage = question{"100 of a dataset's history", "history",
		func(t workload.Transaction) url.Values {
			return url.Values{"dataset": {t.Target.Dataset}, "since": {t.Time.Format(time.RFC3339Nano)}}
		},
		func(t workload.Transaction) string {
			return "SELECT * FROM log WHERE target_dataset = '" + t.Target.Dataset + "' AND time >= '" + t.Time.Format(time.RFC3339Nano) + "' ORDER BY time LIMIT 100"
		}}
	recordsPage = question{"100 records", "records",
		func(t workload.Transaction) url.Values { return url.Values{"dataset": {t.Target.Dataset}} },
		func(t workload.Transaction) string {
			return "SELECT target_record, array_agg(DISTINCT source_dataset || source_record || source_field) FROM log WHERE target_dataset = '" +
				t.Target.Dataset + "' GROUP BY 1 ORDER BY 1 LIMIT 100"
		}}

	cellQuestions = []question{cellSources, cellTargets, lastWrite}
	questions     = []question{cellSources, cellTargets, lastWrite, datasetSources, historyPage, recordsPage}
)

// ask puts the question to the API, and returns how long the reply took.
func (q question) ask(t testing.TB, api http.Handler, about workload.Transaction) time.Duration {
	request := httptest.NewRequest(http.MethodGet, "http://localhost/v1/"+q.route+"?"+q.query(about).Encode(), nil)
	reply := httptest.NewRecorder()
	start := time.Now()
	api.ServeHTTP(reply, request)
	took := time.Since(start)
	var list struct {
		Items []jsontext.Value `json:"items"`
	}
	if err := json.Unmarshal(reply.Body.Bytes(), &list); err != nil || len(list.Items) == 0 {
		t.Fatalf("%s: no answer about %s: %s", q.name, about.AppendJSON(nil), reply.Body)
	}
	return took
}
