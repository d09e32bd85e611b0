package bench

import (
	"bytes"
	"fmt"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/go-json-experiment/json"

	"etlog/bench/workload"
	"etlog/shared/access"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/table"
	"etlog/shared/storage/table/dynamo"
	"etlog/shared/storage/table/tabletest"
	"etlog/shared/testing/emulator"
	"etlog/shared/testing/must"
	"etlog/shared/upkeep"
)

var startReport = newReport("Milliseconds from a function's process start to its first reply, on emulators",
	"Function", "First event", "p50", "Ratio to the baseline", "The same again, warm", "Binary MB")

func BenchmarkLambdaStart(b *testing.B) {
	emulator.Setenv(b)
	location := tabletest.DynamoLocation(b)
	db, err := dynamo.Open(b.Context(), location)
	must.Succeed(b, err)
	_, key, err := catalog.CreateKey(b.Context(), db, catalog.Key{Grant: access.Grant{Scope: access.Read}})
	must.Succeed(b, err)
	env := emulator.Env(b, "ETLOG_DB="+location, "TABLE="+table.Catalog.In(strings.TrimPrefix(location, dynamo.Scheme)))

	tx := workload.Consecutive.At(*seed, 0)
	get := func(route string, query url.Values) any {
		return events.APIGatewayProxyRequest{
			HTTPMethod: "GET", Path: "/v1/" + route, MultiValueQueryStringParameters: query, Headers: map[string]string{"Authorization": "Bearer " + key},
		}
	}
	functions := []struct {
		name, pkg, does string
		event           any
		reply           string
		binary          string
		cold, warm      []float64
	}{
		{name: "baseline", pkg: "./baseline", does: "one put", reply: "null"},
		{name: "ingest", pkg: "../functions/ingest", does: "stores a transaction", reply: `"batchItemFailures":[]`,
			event: events.SQSEvent{Records: []events.SQSMessage{{MessageId: "1", Body: string(tx.AppendJSON(nil))}}}},
		{name: "api", pkg: "../functions/api", does: "checks a key and lists the rejects", reply: "items", event: get("rejects", nil)},
		{name: "api", pkg: "../functions/api", does: "checks a key and finds a cell's sources", reply: "users.csv",
			event: get("sources", url.Values{"store": {tx.Target.JSON()}})},
		{name: "maintain", pkg: "../functions/maintain", does: "finds nothing to compact", reply: `"split":0`},
	}
	const rounds = 201 // a median of fewer moves by a tenth from run to run
	for round := range rounds {
		for i := range functions {
			f := &functions[i]
			if round == 0 {
				f.binary = build(b, f.pkg, "-tags=lambda.norpc", "-ldflags=-s -w", "-trimpath")
			}
			if f.name == "maintain" { // on some seeds, the transaction asks for compaction
				must.Value(upkeep.Run(b.Context(), db, 0))
			}
			event, err := json.Marshal(f.event)
			must.Succeed(b, err)
			function := emulator.Lambda(b, f.binary, env) // the first invocation starts the process
			for _, millis := range []*[]float64{&f.cold, &f.warm} {
				start := time.Now()
				reply, err := function.Invoke(event)
				*millis = append(*millis, time.Since(start).Seconds()*1000)
				if err != nil || !bytes.Contains(reply, []byte(f.reply)) {
					b.Fatalf("%s replied %s, %v", f.name, reply, err)
				}
			}
			function.Stop()
		}
	}
	for _, f := range functions {
		info, err := os.Stat(f.binary)
		must.Succeed(b, err)
		median := quantile(f.cold, 0.5)
		startReport.add(f.name, f.does, number(median), fmt.Sprintf("%.2f", median/quantile(functions[0].cold, 0.5)),
			number(quantile(f.warm, 0.5)), number(float64(info.Size())/1e6))
	}
}
