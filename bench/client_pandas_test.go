package bench

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"etlog/shared/testing/must"
)

var pandasReport = newReport("A pandas job with a filter and a merge, alone and tracked until the log has its lineage",
	"Writes", "Rows read", "Seconds alone", "Tracked", "Times", "Peak MB alone", "Tracked", "Times")

// BenchmarkPandas takes the best of three runs of each. Every tracked one has a new `etlog serve`.
func BenchmarkPandas(b *testing.B) {
	const environment = "build/venv/clients/python"
	root, folder := must.Value(filepath.Abs("..")), b.TempDir()
	timeStage(b, exec.Command("make", "-C", root, environment+"/installed"))
	cli, job := build(b, "../cmd/etlog"), filepath.Join(root, "bench/clients/revenue.py")
	python := func(url string, args ...string) (seconds, megabytes float64) {
		cmd := measured(filepath.Join(root, environment, "bin/python"), args...)
		cmd.Dir = folder
		cmd.Env = append(os.Environ(), "ETLOG_URL="+url, "ETLOG_KEY=", "ETLOG_QUEUE=", "ETLOG_SPOOL="+b.TempDir(),
			"PYTHONPATH="+filepath.Join(root, "clients/python/src"), "PYTHONDONTWRITEBYTECODE=") // as once it is installed
		took, said := timeStage(b, cmd)
		if said != "" {
			b.Fatal(said)
		}
		return took.Seconds(), peakMB(cmd)
	}
	python("", job, "make", strconv.Itoa(*clientSize))

	for _, c := range []struct{ table, key, title string }{
		{"sums", "country", "50 sums"},
		{"chunks", "country", "50 sums, read in chunks of 10,000"},
		{"blanks", "country", "50 sums, every other line blank"},
		{"users", "user_id", "a sum for each ten rows"},
		{"rows", "order_id", "every row"},
	} {
		b.Run(c.table, func(b *testing.B) {
			var alone, tracked, aloneMB, trackedMB []float64
			for range 3 {
				seconds, megabytes := python("", job, c.table)
				alone, aloneMB = append(alone, seconds), append(aloneMB, megabytes)
				url, server := serve(b, cli, "--db", filepath.Join(b.TempDir(), "etlog.db"))
				seconds, megabytes = python(url, "-m", "etlog", "--keys", c.table+"="+c.key, job, c.table)
				tracked, trackedMB = append(tracked, seconds), append(trackedMB, megabytes)
				must.Succeed(b, server.Kill()) // or it would compact beside the next run
			}
			cells := []string{c.title, number(float64(*clientSize))}
			for _, pair := range [][2][]float64{{alone, tracked}, {aloneMB, trackedMB}} {
				without, with := quantile(pair[0], 0), quantile(pair[1], 0)
				cells = append(cells, number(without), number(with), strconv.FormatFloat(with/without, 'f', 2, 64))
			}
			pandasReport.add(cells...)
		})
	}
}
