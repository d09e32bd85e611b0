package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"etlog/bench/workload"
	"etlog/shared/ingest"
	"etlog/shared/storage/table/meter"
	"etlog/shared/storage/table/tabletest"
	"etlog/shared/testing/must"
)

var eachReport = newReport("Rows logged with `each`, 50,000 to a transaction",
	"Keys", "Rows", "A second", "PostgreSQL", "Ratio", "Write units for 1,000", "Bytes each", "Peak MB")

const rowsInEach = 50_000 // so many UUIDs fit a body

// eachOf returns a transaction that stands for some of a load's. Its lines must follow each other.
func eachOf(l load, from, to int) []byte {
	first, last := l.at(from), l.at(to-1)
	key := func(t workload.Transaction) string {
		return strings.TrimSuffix(strings.TrimPrefix(t.Target.Record, `{"id":`), "}")
	}
	keys := fmt.Sprintf(`"%s-%s"`, key(first), key(last))
	if l.Name != workload.OneTimestamp.Name {
		list := make([]string, to-from)
		for i := range list {
			list[i] = key(l.at(from + i))
		}
		keys = "[" + strings.Join(list, ",") + "]"
	}
	return fmt.Appendf(nil, `{"timestamp":%q,"action":"update","script":{"uri":%q,"version":%q},"source":{%s},"target":{%s},`+
		`"each":{"source":{"line":"%s-%s"},"target":{"row":{"id":%s}}}}`+"\n",
		first.Time.Format(time.RFC3339), workload.Script, first.Version, first.Source.Location, first.Target.Location, first.Source.Record, last.Source.Record, keys)
}

// eachUnits returns the write units of 1,000 rows.
func eachUnits(t testing.TB, l load) float64 {
	m := &meteredLog{load: l, db: meter.New(tabletest.SQLite(t))}
	for from := 0; from < l.size; from += rowsInEach {
		batch := ingest.NewBatch()
		receipt := batch.Add(eachOf(l, from, min(from+rowsInEach, l.size)), time.Now())
		if len(receipt.Rejected) > 0 {
			t.Fatal(receipt.Rejected[0])
		}
		must.Succeed(t, batch.Store(t.Context(), m.db))
		batch.Release()
	}
	m.compact(t)
	m.compact(t)
	return m.db.Take().WriteUnits * 1000 / float64(l.size)
}

func TestConsecutiveRowsWithEachKeepTheirBudget(t *testing.T) {
	t.Parallel()
	units := eachUnits(t, load{workload.OneTimestamp, rowsInEach})
	if units > 3 {
		t.Errorf("1,000 rows take %.1f write units", units)
	}
}

func BenchmarkEach(b *testing.B) {
	cli := build(b, "../cmd/etlog")
	for name, w := range map[string]workload.Workload{"consecutive": workload.OneTimestamp, "uuid": workload.FileToUUID} {
		b.Run(name, func(b *testing.B) {
			l, db := load{w, *awkwardSize}, filepath.Join(b.TempDir(), "etlog.db")
			var input []byte
			for from := 0; from < l.size; from += rowsInEach {
				input = append(input, eachOf(l, from, min(from+rowsInEach, l.size))...)
			}
			must.Succeed(b, os.WriteFile(db+".jsonl", input, 0o600))
			took, peak := runIngest(b, cli, db, db+".jsonl")
			pgTook, _ := startPostgres(b).load(b, l)
			n := float64(l.size)
			eachReport.add(name, number(n), number(n/took.Seconds()), number(n/pgTook.Seconds()), number(pgTook.Seconds()/took.Seconds()),
				number(eachUnits(b, l)), number(float64(must.Value(os.Stat(db)).Size())/n), number(peak))
		})
	}
}
