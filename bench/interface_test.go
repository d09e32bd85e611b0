package bench

import (
	"bytes"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"etlog/bench/workload"
	"etlog/shared/ingest/ingesttest"
	"etlog/shared/storage/table/tabletest"
	"etlog/shared/testing/emulator"
)

var interfaceReport = newReport("Seconds for a command, by the way to the log",
	"Way", "Transactions", "`ingest`", "`why` of a cell", "10,000 of `history`", "1,000 `records`", "`impact`", "`export`")

// BenchmarkInterfaces counts an ingest through the queue until the last transaction can be asked for.
func BenchmarkInterfaces(b *testing.B) {
	emulator.Setenv(b)
	cli, consecutive := build(b, "../cmd/etlog"), shape{line: linesOf(workload.Consecutive)}
	file := func() string { return filepath.Join(b.TempDir(), "etlog.db") }
	served := func(flags ...string) []string {
		url, _ := serve(b, cli, flags...)
		return []string{"--url", url}
	}
	for _, size := range []int{100_000, 1_000_000} {
		input, queue := filepath.Join(b.TempDir(), "input.jsonl"), ingesttest.Queue(b, nil).URL
		consecutive.write(b, input, size)
		last := workload.Consecutive.At(*seed, size-1)
		for _, way := range []struct {
			name       string
			ask, write []string
		}{
			{name: "`--db`, SQLite", ask: []string{"--db", file()}},
			{name: "`--db`, DynamoDB emulator", ask: []string{"--db", tabletest.DynamoLocation(b)}},
			{name: "`--url`, SQLite", ask: served("--db", file())},
			{name: "`--url`, DynamoDB emulator", ask: served("--db", tabletest.DynamoLocation(b))},
			{"`--queue` on the SQS emulator, then `--url`", served("--db", file(), "--queue", queue), []string{"--queue", queue}},
		} {
			start := time.Now()
			if way.write == nil {
				way.write = way.ask
			}
			timed(b, cli, "ingest "+input, way.write...)
			for !isLogged(cli, last, way.ask) && time.Since(start) < time.Minute {
				time.Sleep(50 * time.Millisecond)
			}
			row := []string{way.name, number(float64(size)), number(time.Since(start).Seconds())}
			for _, command := range []string{
				"why " + last.Target.JSON(), "history " + users + " --limit 10000", "records " + users + " --limit 1000", "impact --version a32f87cb", "export",
			} {
				seconds, _ := timed(b, cli, command, way.ask...)
				row = append(row, seconds)
			}
			interfaceReport.add(row...)
		}
	}
}

func isLogged(cli string, t workload.Transaction, flags []string) bool {
	var list struct {
		Items []jsontext.Value `json:"items"`
	}
	out, err := exec.Command(cli, append([]string{"history", t.Target.JSON(), "--json"}, flags...)...).Output()
	return err == nil && json.UnmarshalDecode(jsontext.NewDecoder(bytes.NewReader(out)), &list) == nil && len(list.Items) > 0
}
