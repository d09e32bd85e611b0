package bench

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"etlog/bench/workload"
	"etlog/shared/api"
	"etlog/shared/ingest"
	"etlog/shared/lineage"
	"etlog/shared/storage/table"
	"etlog/shared/storage/table/meter"
	"etlog/shared/storage/table/tabletest"
	"etlog/shared/testing/must"
	"etlog/shared/upkeep"
	"etlog/shared/upkeep/erasure"
)

// A meteredLog prices what DynamoDB would charge for a log.
type meteredLog struct {
	load
	db  *meter.DB
	api http.Handler
	// What writing and compacting took, for every 1,000 transactions.
	writeUnits, readUnits float64
}

// The workloads arrive at a batch a second, and compaction runs every minute.
const (
	batchSize      = 1000
	batchesAMinute = 60
)

func newMeteredLog(t testing.TB, l load) *meteredLog {
	m := &meteredLog{load: l, db: meter.New(tabletest.SQLite(t))}
	m.api = api.New(m.db, api.Options{Keyless: true})
	for from := 0; from < l.size; from += batchSize {
		m.write(t, from, min(from+batchSize, l.size))
		if (from/batchSize+1)%batchesAMinute == 0 {
			m.compact(t)
		}
	}
	m.compact(t)
	m.compact(t)
	usage, thousands := m.db.Take(), float64(l.size)/1000
	m.writeUnits, m.readUnits = usage.WriteUnits/thousands, usage.ReadUnits/thousands
	return m
}

func (m *meteredLog) write(t testing.TB, from, to int) {
	var body []byte
	for i := from; i < to; i++ {
		body = new(m.at(i)).AppendJSON(body)
	}
	batch := ingest.NewBatch()
	defer batch.Release()
	receipt := batch.Add(body, time.Now())
	if receipt.Accepted != to-from {
		t.Fatalf("rejected: %v", receipt.Rejected[0])
	}
	must.Succeed(t, batch.Store(t.Context(), m.db))
}

// compact leaves what it replaces to the next run, as on DynamoDB.
func (m *meteredLog) compact(t testing.TB) {
	_, err := upkeep.Run(t.Context(), m.db, time.Nanosecond)
	must.Succeed(t, err)
}

// fillInbox writes on for two minutes, to the moment before compaction deletes the first one's items from the inbox.
// It returns the write units of the second.
func (m *meteredLog) fillInbox(t testing.TB) (lastMinute float64) {
	for batch := range 2 * batchesAMinute {
		if batch == batchesAMinute {
			m.compact(t)
			m.db.Take()
		}
		m.write(t, m.size, m.size+batchSize)
		m.size += batchSize
	}
	return m.db.Take().WriteUnits
}

// forget erases the record that a transaction wrote, and returns what that took.
func (m *meteredLog) forget(t testing.TB, tx workload.Transaction) meter.Usage {
	tx.Target.Column = ""
	region := must.Value(lineage.ParseRegion([]byte(tx.Target.JSON())))
	m.db.Take()
	plan := must.Value(erasure.PrepareToErase(t.Context(), m.db, erasure.Request{Regions: []*lineage.Region{region}, AllTimes: true}))
	must.Succeed(t, plan.Erase(t.Context()))
	if plan.Removed == 0 {
		t.Fatalf("nothing of %s was forgotten", tx.Target.JSON())
	}
	return m.db.Take()
}

// price returns the read units and round trips of a question about each of some transactions.
func (m *meteredLog) price(t testing.TB, q question, probes int) (units, trips []float64) {
	for _, about := range m.probes(probes) {
		q.ask(t, m.api, about)
		usage := m.db.Take()
		units, trips = append(units, usage.ReadUnits), append(trips, float64(usage.RoundTrips))
	}
	return units, trips
}

// itemPerTransaction prices the baseline: an item for each transaction, keyed by its target, in a
// time index, and again under its source. Its cost is the same for every batch.
func itemPerTransaction(t testing.TB, l load) (writeUnits float64) {
	db := meter.New(tabletest.SQLite(t))
	var items []table.Item
	for i := range batchSize {
		tx := l.at(i)
		at := fmt.Sprint(tx.Time.UnixMicro(), " ", i)
		items = append(items,
			table.Item{Key: table.Key{Table: table.Targets, Partition: tx.Target.Dataset, Sort: tx.Target.Record + at}, Time: at, Data: tx.AppendJSON(nil)},
			table.Item{Key: table.Key{Table: table.Sources, Partition: tx.Source.Dataset, Sort: tx.Source.Record + at}, Data: tx.AppendJSON(nil)})
	}
	must.Succeed(t, db.Put(t.Context(), items))
	return db.Take().WriteUnits
}

var (
	writeReport = newReport("Capacity units to write 1,000 transactions, compaction included",
		"Workload", "Transactions", "Write units", "Read units", "Write units, item per transaction")
	readReport = newReport("Read units of a question, p50 / p99 (most round trips)",
		append([]string{"Workload", "Transactions"}, questionNames()...)...)
	forgetReport = newReport("Capacity units to forget one record", "Workload", "Transactions", "Read units", "Write units", "Scans")
)

func questionNames() (names []string) {
	for _, q := range questions {
		names = append(names, q.name)
	}
	return names
}

func BenchmarkCapacity(b *testing.B) {
	eachLoad(b, func(b *testing.B, l load) {
		m, size := newMeteredLog(b, l), number(float64(l.size))
		writeReport.add(l.Name, size, number(m.writeUnits), number(m.readUnits), number(itemPerTransaction(b, l)))
		readReport.add(m.questionRow(b, l.Name)...)
		usage := m.forget(b, l.at(l.size/3))
		forgetReport.add(l.Name, size, number(usage.ReadUnits), number(usage.WriteUnits), fmt.Sprint(usage.Scans))
		if l.Name == workload.Trickle.Name {
			m.fillInbox(b)
			readReport.add(m.questionRow(b, l.Name+", full inbox")...)
		}
	})
}

func (m *meteredLog) questionRow(t testing.TB, name string) []string {
	row := []string{name, number(float64(m.size))}
	for _, q := range questions {
		units, trips := m.price(t, q, probesOf(m.load, q))
		row = append(row, fmt.Sprintf("%s / %s (%s)", number(quantile(units, 0.5)), number(quantile(units, 0.99)), number(quantile(trips, 1))))
	}
	return row
}

// probesOf is how often a question is asked: less where it is always the same, or reads a thousand segments.
func probesOf(l load, q question) int {
	if q.name == datasetSources.name || q.name == recordsPage.name || l.Name == workload.Nightly.Name && q.name != lastWrite.name {
		return 5
	}
	return 300
}
