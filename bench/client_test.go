package bench

import (
	"bytes"
	"flag"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/klauspost/compress/gzip"

	"etlog/shared/api"
	"etlog/shared/lineage"
	"etlog/shared/storage/table/tabletest"
)

var (
	clientSize   = flag.Int("rows", 1_000_000, "how many rows a job usually logs, in whole thousands")
	clientReport = newReport("The clients, beside a job that encodes each row whole and posts 1,000 at a time",
		"Job", "Keys", "Log", "Rows", "A second", "A CPU second", "Peak MB", "Bytes sent for each")
)

// A counter stands before a log and counts what it is sent. Without a log it accepts everything.
type counter struct {
	log         http.Handler
	rows, bytes atomic.Int64
}

func (c *counter) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // a fault shows in the count
	c.bytes.Add(int64(len(body)))
	text := body
	if unzipped, err := gzip.NewReader(bytes.NewReader(body)); err == nil {
		text, _ = io.ReadAll(unzipped)
	}
	for line := range bytes.Lines(text) {
		rows := 1
		if bytes.Contains(line, []byte(`"each"`)) {
			rows = lineage.Rows(line)
		}
		c.rows.Add(int64(rows))
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	if c.log != nil {
		c.log.ServeHTTP(w, r)
	} else {
		_, _ = io.WriteString(w, `{"rejected":[]}`)
	}
}

// BenchmarkClients times whole jobs, from their start until the log has every row. The CPU and memory are the job's.
func BenchmarkClients(b *testing.B) {
	jobs := map[string][]string{"Go": {build(b, "./clients/job")}, "Python": {"python3", "clients/job.py"}}
	for _, language := range []string{"Go", "Python"} {
		for _, c := range []struct {
			how, keys, log string
			times          int
		}{
			{"naive", "consecutive", "counter", 1}, {"client", "consecutive", "counter", 1}, {"client", "consecutive", "counter", 10},
			{"naive", "uuid", "counter", 1}, {"client", "uuid", "counter", 1},
			{"naive", "consecutive", "SQLite", 1}, {"client", "consecutive", "SQLite", 1},
			{"columns", "consecutive", "counter", 1}, {"columns", "consecutive", "SQLite", 1},
		} {
			if c.how == "columns" && language == "Go" { // only Python has that call
				continue
			}
			rows := c.times * *clientSize
			b.Run(language+"/"+c.how+"/"+c.keys+"/"+c.log+"/"+strconv.Itoa(rows), func(b *testing.B) {
				var count counter
				if c.log == "SQLite" {
					count.log = api.New(tabletest.SQLite(b), api.Options{Keyless: true})
				}
				server := httptest.NewServer(&count)
				defer server.Close()
				job := measured(jobs[language][0], slices.Concat(jobs[language][1:], []string{c.how, c.keys, strconv.Itoa(rows)})...)
				job.Env = append(os.Environ(), "ETLOG_URL="+server.URL, "ETLOG_KEY=", "ETLOG_QUEUE=", "ETLOG_SPOOL="+b.TempDir(), "PYTHONPATH=../clients/python/src")
				took, said := timeStage(b, job)
				if said != "" || count.rows.Load() < int64(rows) {
					b.Fatalf("%d rows arrived\n%s", count.rows.Load(), said)
				}
				n, cpu := float64(rows), job.ProcessState.UserTime()+job.ProcessState.SystemTime()
				clientReport.add(language+", "+c.how, c.keys, c.log, number(n),
					number(n/took.Seconds()), number(n/cpu.Seconds()), number(peakMB(job)), number(float64(count.bytes.Load())/n))
			})
		}
	}
}
