package bench

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"testing"
	"time"

	"etlog/shared/api"
	"etlog/shared/formats/openlineage/openlineagetest"
	"etlog/shared/storage/journal"
	"etlog/shared/storage/table/meter"
	"etlog/shared/storage/table/tabletest"
	"etlog/shared/testing/must"
)

var eventReport = newReport("OpenLineage: the sample events", "Measure", "Value")

func serveOK(t testing.TB, handler http.Handler, method, path string, body []byte) {
	w := httptest.NewRecorder()
	handler.ServeHTTP(w, httptest.NewRequest(method, "http://localhost"+path, bytes.NewReader(body)))
	if w.Code != http.StatusOK {
		t.Fatal(w.Body)
	}
}

var runIDs = regexp.MustCompile(`("runId":\s*")[0-9a-fA-F]{8}`)

// again returns events as other runs of the same jobs would send them.
func again(events [][]byte, round int) (others [][]byte) {
	for _, e := range events {
		others = append(others, runIDs.ReplaceAll(e, fmt.Appendf(nil, "${1}%08x", round)))
	}
	return others
}

// priceEvents returns what each event costs when it is sent alone to an empty log, with the compaction after it.
func priceEvents(t testing.TB) (writes, reads, trips []float64) {
	db := meter.New(tabletest.SQLite(t))
	handler := api.New(db, api.Options{Keyless: true})
	for _, e := range openlineagetest.Events(t) {
		serveOK(t, handler, http.MethodPost, "/api/v1/lineage", e)
		usage := db.Take()
		_, err := journal.Compact(t.Context(), db, 0)
		must.Succeed(t, err)
		writes, reads, trips = append(writes, usage.WriteUnits+db.Take().WriteUnits), append(reads, usage.ReadUnits), append(trips, float64(usage.RoundTrips))
	}
	return writes, reads, trips
}

func TestAnEventTakesAMedianOf25WriteUnits(t *testing.T) {
	writes, _, _ := priceEvents(t)
	if quantile(writes, 0.5) > 25 {
		t.Errorf("the events take %v write units", writes)
	}
}

func BenchmarkOpenLineage(b *testing.B) {
	writes, reads, trips := priceEvents(b)
	for i, values := range [][]float64{writes, reads, trips} {
		eventReport.add([]string{"Write units", "Read units", "Round trips"}[i]+" of an event: median, 90%, most",
			number(quantile(values, 0.5))+", "+number(quantile(values, 0.9))+", "+number(quantile(values, 1)))
	}
	var events [][]byte
	for round := range 20 {
		events = append(events, again(openlineagetest.Events(b), round)...)
	}
	for _, size := range []int{1, 500} {
		handler := api.New(tabletest.SQLite(b), api.Options{Keyless: true})
		began := time.Now()
		for batch := range slices.Chunk(events, size) {
			serveOK(b, handler, http.MethodPost, "/api/v1/lineage/batch", bytes.Join(batch, nil))
		}
		eventReport.add(fmt.Sprintf("Events a second into SQLite, %d to a request", size), number(float64(len(events))/time.Since(began).Seconds()))
	}
}

func BenchmarkTraceAfterManyRuns(b *testing.B) {
	db := meter.New(tabletest.SQLite(b))
	handler, logged := api.New(db, api.Options{Keyless: true}), 0
	for _, runs := range []int{1, 100_000} {
		for logged < runs {
			var body []byte
			for end := min(runs, logged+5000); logged < end; logged++ {
				body = fmt.Appendf(body, `{"eventType":"COMPLETE","eventTime":%d,"run":{"runId":"%d"},"job":{"namespace":"etl","name":"copy"},`+
					`"inputs":[{"namespace":"s3://b","name":"in"}],"outputs":[{"namespace":"s3://b","name":"out"}]}`, 1700000000+60*logged, logged)
			}
			serveOK(b, handler, http.MethodPost, "/api/v1/lineage/batch", body)
		}
		var took []float64
		for range 200 {
			db.Take()
			began := time.Now()
			serveOK(b, handler, http.MethodGet, "/v1/trace?dataset=s3://b/out", nil)
			took = append(took, float64(time.Since(began).Microseconds()))
		}
		eventReport.add("Trace after "+number(float64(runs))+" runs of one job", number(quantile(took, 0.5))+" µs, "+number(db.Take().ReadUnits)+" read units")
	}
}
