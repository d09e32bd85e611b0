package bench

import (
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"etlog/bench/workload"
	"etlog/shared/testing/must"
)

var ownershipReport = newReport("Seconds for a command on SQLite (peak MB)",
	"Workload", "Transactions", "`ingest`", "`export`", "`reindex`", "`forget` a record", "`retention`", "`forget` a dataset")

// BenchmarkOwnership runs each command on the log that the one before left, but for the last two, which each get all of it.
func BenchmarkOwnership(b *testing.B) {
	cli := build(b, "../cmd/etlog")
	eachLoad(b, func(b *testing.B, l load) {
		if l.size > 1_000_000 && l.Name != workload.UUID.Name {
			b.Skip("the largest size runs on the hardest workload only")
		}
		path, twin := filepath.Join(b.TempDir(), "etlog.db"), filepath.Join(b.TempDir(), "etlog.db")
		cell := func(took time.Duration, peak float64) string {
			return number(took.Seconds()) + " (" + strconv.Itoa(int(peak)) + ")"
		}
		row := []string{l.Name, number(float64(l.size)), cell(ingestFile(b, cli, path, l))}
		must.Succeed(b, exec.Command("cp", path, twin).Run())
		subject := l.at(l.size / 2)
		subject.Target.Column = ""
		for _, args := range [][]string{
			{"export", "--db", path}, {"reindex", "--db", path}, {"forget", "--db", path, "--yes", subject.Target.JSON()},
			{"retention", "--db", path, "--yes", "1d"}, {"forget", "--db", twin, "--yes", subject.Source.Dataset},
		} {
			cmd, start := measured(cli, args...), time.Now()
			must.Succeed(b, cmd.Run())
			row = append(row, cell(time.Since(start), peakMB(cmd)))
		}
		ownershipReport.add(row...)
	})
}
