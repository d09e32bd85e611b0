package bench

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"etlog/shared/testing/must"

	"etlog/shared/api"
	"etlog/shared/storage/table/meter"
	"etlog/shared/storage/table/tabletest"
)

var traceReport = newReport("A graph of 5,000 datasets and 50 hops, on SQLite", "Datasets", "Question", "Nodes", "Edges", "p50 ms", "Read units", "Round trips")

// BenchmarkTrace asks about 50 layers of 100 datasets, each fed by one or two of the layer before.
func BenchmarkTrace(b *testing.B) {
	const tables, files = "postgres://dw:5432/dw.layer%d.t%d", "s3://lake/layer%d/part%d.parquet"
	for _, kind := range []struct {
		name, pattern string
		sources       int
	}{{"tables", tables, 1}, {"files", files, 1}, {"tables", tables, 2}, {"files", files, 2}} {
		name := func(layer, i int) string { return fmt.Sprintf(kind.pattern, layer, i%100*min(layer, 1)) }
		var body strings.Builder
		for n := 1; n < 5000; n++ {
			layer := (n + 99) / 100
			fmt.Fprintf(&body, `{"timestamp":%d,"script":{"uri":"jobs/%d.sql","version":"v%d"},"source":[{"dataset":%q},{"dataset":%q}],"target":{"dataset":%q}}`+"\n",
				1709517600+60*layer, n, min(layer, 2), name(layer-1, n), name(layer-1, n+kind.sources-1), name(layer, n))
		}
		db := tabletest.SQLite(b)
		metered := meter.New(db)
		plain, priced := api.New(db, api.Options{Keyless: true}), api.New(metered, api.Options{Keyless: true})
		call := func(handler http.Handler, method, route, body string) []byte {
			reply := httptest.NewRecorder()
			handler.ServeHTTP(reply, httptest.NewRequest(method, "http://localhost/v1/"+route, strings.NewReader(body)))
			if reply.Code != http.StatusOK {
				b.Fatal(reply.Body)
			}
			return reply.Body.Bytes()
		}
		call(plain, http.MethodPost, "transactions", body.String())

		for _, route := range []string{"trace?direction=down&dataset=" + name(0, 0), "impact?version=v1"} {
			var graph struct {
				Nodes, Edges []json.RawMessage
				Truncated    bool
			}
			must.Succeed(b, json.Unmarshal(call(priced, http.MethodGet, route, ""), &graph))
			if graph.Truncated {
				b.Fatalf("%s is truncated", route)
			}
			usage, millis := metered.Take(), []float64{}
			for range 21 {
				start := time.Now()
				call(plain, http.MethodGet, route, "")
				millis = append(millis, time.Since(start).Seconds()*1000)
			}
			traceReport.add(kind.name, strings.Split(route, "?")[0], number(float64(len(graph.Nodes))), number(float64(len(graph.Edges))),
				number(quantile(millis, 0.5)), number(usage.ReadUnits), number(float64(usage.RoundTrips)))
		}
	}
}
