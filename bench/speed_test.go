package bench

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"etlog/bench/workload"
	"etlog/shared/api"
	"etlog/shared/storage/table/sqlite"
	"etlog/shared/testing/must"
)

var (
	ingestReport = newReport("`etlog ingest` of JSON into SQLite, beside PostgreSQL's `COPY` of ready rows",
		"Workload", "Transactions", "A second", "PostgreSQL", "Ratio", "Bytes each", "PostgreSQL", "Peak MB")
	latencyReport = newReport("Milliseconds for a question on SQLite, p50 / p99 (PostgreSQL's p50)",
		append([]string{"Workload", "Transactions"}, questionNames()...)...)
)

// build compiles a command of the project.
func build(t testing.TB, pkg string, flags ...string) string {
	binary := filepath.Join(t.TempDir(), "bootstrap")
	cmd := exec.Command("go", append(append([]string{"build", "-o", binary}, flags...), pkg)...)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return binary
}

// writeFile leaves the file on disk, so that nobody's measurement pays for writing it.
func writeFile(t testing.TB, path string, l load, write func(*bufio.Writer, workload.Transaction)) {
	file, err := os.Create(path)
	must.Succeed(t, err)
	w := bufio.NewWriterSize(file, 1<<20)
	for i := range l.size {
		write(w, l.at(i))
	}
	must.Succeed(t, w.Flush())
	must.Succeed(t, file.Sync())
	must.Succeed(t, file.Close())
}

// ingestFile runs the CLI, and returns how long it took and its peak memory.
func ingestFile(t testing.TB, cli, db string, l load) (took time.Duration, peak float64) {
	input := db + ".jsonl"
	writeFile(t, input, l, func(w *bufio.Writer, tx workload.Transaction) { _, _ = w.Write(tx.AppendJSON(w.AvailableBuffer())) })
	return runIngest(t, cli, db, input)
}

func runIngest(t testing.TB, cli, db, input string) (took time.Duration, peak float64) {
	cmd := measured(cli, "ingest", "--db", db, input)
	start := time.Now()
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	took = time.Since(start)
	must.Succeed(t, os.Remove(input))
	return took, peakMB(cmd)
}

func BenchmarkSpeed(b *testing.B) {
	cli := build(b, "../cmd/etlog")
	eachLoad(b, func(b *testing.B, l load) {
		path, n := filepath.Join(b.TempDir(), "etlog.db"), float64(l.size)
		took, peak := ingestFile(b, cli, path, l)
		info, err := os.Stat(path)
		must.Succeed(b, err)
		pg := startPostgres(b)
		pgTook, pgBytes := pg.load(b, l)
		ingestReport.add(l.Name, number(n), number(n/took.Seconds()), number(n/pgTook.Seconds()), number(pgTook.Seconds()/took.Seconds()),
			number(float64(info.Size())/n), number(pgBytes/n), number(peak))

		db, err := sqlite.Open(path)
		must.Succeed(b, err)
		defer db.Close()
		handler, row := api.New(db, api.Options{Keyless: true}), []string{l.Name, number(n)}
		for _, q := range questions {
			var (
				millis     []float64
				statements []string
			)
			for _, about := range l.probes(probesOf(l, q)) {
				millis, statements = append(millis, q.ask(b, handler, about).Seconds()*1000), append(statements, q.sql(about))
			}
			row = append(row, fmt.Sprintf("%s / %s (%s)", number(quantile(millis, 0.5)), number(quantile(millis, 0.99)), number(quantile(pg.time(b, statements...), 0.5))))
		}
		latencyReport.add(row...)
	})
}
