package bench

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"etlog/shared/api"
	"etlog/shared/storage/journal"
	"etlog/shared/storage/table/meter"
	"etlog/shared/storage/table/tabletest"
	"etlog/shared/testing/must"
)

var commits = flag.Int("commits", 365, "the nights with a new commit in BenchmarkCommits")

func newGraphReport(title, kind string) *report {
	return newReport(title, kind, "Question", "Nodes", "Edges", "Steps", "p50 ms", "Read units", "Round trips")
}

var (
	traceReport     = newGraphReport("A graph of 5,000 datasets and 50 hops, on SQLite", "Datasets")
	versionReport   = newGraphReport("Five hourly jobs with a new version in every run, on SQLite", "Versions")
	commitReport    = newGraphReport("1,000 tables with three sources each and a commit each night, on SQLite", "Nights")
	partitionReport = newGraphReport("Hourly partitions from a topic through two directories to two tables, on SQLite", "Hours")
)

// A graphLog is a log on SQLite whose graphs are timed and priced.
type graphLog struct {
	*testing.B
	metered       *meter.DB
	plain, priced http.Handler
	unsent        []string
}

func newGraphLog(b *testing.B) *graphLog {
	db := tabletest.SQLite(b)
	metered := meter.New(db)
	return &graphLog{B: b, metered: metered, plain: api.New(db, api.Options{Keyless: true}), priced: api.New(metered, api.Options{Keyless: true})}
}

func (l *graphLog) call(handler http.Handler, method, route, body string) []byte {
	reply := httptest.NewRecorder()
	handler.ServeHTTP(reply, httptest.NewRequest(method, "http://localhost/v1/"+route, strings.NewReader(body)))
	if reply.Code != http.StatusOK {
		l.Fatal(reply.Body)
	}
	return reply.Body.Bytes()
}

// move logs a run of a script, which is given as uri@version, some minutes into 2024.
func (l *graphLog) move(minute int, script, run, target string, sources ...string) {
	uri, version, _ := strings.Cut(script, "@")
	l.unsent = append(l.unsent, fmt.Sprintf(`{"timestamp":%d,"run":%q,"script":{"uri":%q,"version":%q},"source":[{"dataset":"%s"}],"target":{"dataset":%q}}`,
		1704067200+60*minute, run, uri, version, strings.Join(sources, `"},{"dataset":"`), target))
	if len(l.unsent) == 10_000 {
		l.send()
	}
}

func (l *graphLog) send() {
	if l.unsent != nil {
		l.call(l.plain, http.MethodPost, "transactions", strings.Join(l.unsent, "\n"))
		l.unsent = nil
	}
}

// measure adds a row to a report. The question's name is shown in place of its route.
func (l *graphLog) measure(r *report, kind, name, route string) {
	l.send()
	must.Value(journal.Compact(l.Context(), l.metered.DB, 0))
	var graph struct {
		Nodes, Edges, Plan []jsontext.Value
		Truncated          bool
	}
	must.Succeed(l, json.Unmarshal(l.call(l.priced, http.MethodGet, route, ""), &graph, json.MatchCaseInsensitiveNames(true)))
	if graph.Truncated {
		l.Fatalf("%s is truncated", route)
	}
	usage := l.metered.Take()
	var millis []float64
	for began := time.Now(); len(millis) < 3 || len(millis) < 201 && time.Since(began) < time.Second; {
		start := time.Now()
		l.call(l.plain, http.MethodGet, route, "")
		millis = append(millis, time.Since(start).Seconds()*1000)
	}
	count := func(n int) string { return number(float64(n)) }
	r.add(kind, name, count(len(graph.Nodes)), count(len(graph.Edges)), count(len(graph.Plan)),
		number(quantile(millis, 0.5)), number(usage.ReadUnits), number(float64(usage.RoundTrips)))
}

// BenchmarkTrace asks about 50 layers of 100 datasets, each fed by one or two of the layer before.
func BenchmarkTrace(b *testing.B) {
	const tables, files = "postgres://dw:5432/dw.layer%d.t%d", "s3://lake/layer%d/part%d.parquet"
	for _, kind := range []struct {
		name, pattern string
		sources       int
	}{{"tables", tables, 1}, {"files", files, 1}, {"tables", tables, 2}, {"files", files, 2}} {
		name := func(layer, i int) string { return fmt.Sprintf(kind.pattern, layer, i%100*min(layer, 1)) }
		l := newGraphLog(b)
		for n := 1; n < 5000; n++ {
			layer := (n + 99) / 100
			l.move(layer, fmt.Sprintf("jobs/%d.sql@v%d", n, min(layer, 2)), "", name(layer, n), name(layer-1, n), name(layer-1, n+kind.sources-1))
		}
		l.measure(traceReport, kind.name, "trace", "trace?direction=down&dataset="+name(0, 0))
		l.measure(traceReport, kind.name, "impact", "impact?version=v1")
	}
}

func tableNamed(i int) string { return fmt.Sprint("postgres://dw:5432/dw.public.t", i) }

// BenchmarkVersions sets a year of hourly versions beside ten.
func BenchmarkVersions(b *testing.B) {
	for _, hours := range []int{10, 8760} {
		l := newGraphLog(b)
		for hour := range hours {
			for job := range 5 {
				l.move(hour*60+job*5, fmt.Sprintf("job%d@%012d", job, hour), fmt.Sprintf("r%d-%d", hour, job), tableNamed(job+1), tableNamed(job))
			}
		}
		kind := number(float64(hours))
		l.measure(versionReport, kind, "impact of the last run", fmt.Sprintf("impact?run=r%d-0", hours-1))
		l.measure(versionReport, kind, "trace", "trace?dataset="+tableNamed(5))
	}
}

// BenchmarkCommits asks about a warehouse whose repository has a new commit each night.
func BenchmarkCommits(b *testing.B) {
	rng := rand.New(rand.NewPCG(*seed, 0))
	sources := make([][]string, 1000)
	for i := 1; i < len(sources); i++ {
		for range 3 {
			sources[i] = append(sources[i], tableNamed(rng.IntN(i)))
		}
	}
	commit := func(night int) string { return fmt.Sprintf("%040x", uint64(night+1)*0x9e3779b97f4a7c15) }
	l := newGraphLog(b)
	for night := range *commits {
		for i := 1; i < len(sources); i++ {
			l.move(night*24*60+i, fmt.Sprintf("models/%d.sql@%s", i, commit(night)), fmt.Sprintf("r%d-%d", night, i), tableNamed(i), sources[i]...)
		}
	}
	kind, last := number(float64(*commits)), *commits-1
	l.measure(commitReport, kind, "impact of the last run", fmt.Sprintf("impact?run=r%d-1", last))
	l.measure(commitReport, kind, "impact of the last commit", "impact?version="+commit(last))
	l.measure(commitReport, kind, "impact of an old commit", "impact?version="+commit(last/2))
	l.measure(commitReport, kind, "impact of a script", "impact?script=models/1.sql")
	l.measure(commitReport, kind, "impact of a source", "impact?dataset="+tableNamed(0))
	l.measure(commitReport, kind, "trace", "trace?dataset="+tableNamed(999))
}

// BenchmarkPartitions asks about a year of hourly partitions.
func BenchmarkPartitions(b *testing.B) {
	const hours = 8760
	l := newGraphLog(b)
	for hour := range hours {
		part := fmt.Sprintf("/dt=%03d/hr=%02d", hour/24, hour%24)
		l.move(hour*60, "ingest.py", "", "s3://lake/raw"+part, "kafka://broker:9092/events")
		l.move(hour*60+10, "clean.py", "", "s3://lake/clean"+part, "s3://lake/raw"+part)
		l.move(hour*60+20, "load.sql", "", tableNamed(0), "s3://lake/clean"+part)
		l.move(hour*60+30, "sum.sql", "", tableNamed(1), tableNamed(0))
	}
	l.measure(partitionReport, number(hours), "impact of the first script", "impact?script=ingest.py")
	l.measure(partitionReport, number(hours), "impact of two days", "impact?dataset=kafka://broker:9092/events&since=2024-12-29")
	l.measure(partitionReport, number(hours), "trace", "trace?dataset="+tableNamed(1))
}
