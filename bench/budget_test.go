package bench

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"etlog/bench/workload"
	"etlog/shared/api"
	"etlog/shared/ingest"
	"etlog/shared/storage/table/meter"
	"etlog/shared/storage/table/tabletest"
	"etlog/shared/testing/must"
)

func TestUnitsAndRoundTripsKeepTheirBudgets(t *testing.T) {
	for _, c := range []struct {
		workload.Workload
		writeUnits float64
	}{
		{workload.Consecutive, 10}, {workload.OneTimestamp, 10}, {workload.Columns, 10}, {workload.DailyFiles, 20},
		{workload.Scattered, 150}, {workload.UUID, 150}, {workload.Composite, 150},
	} {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			m := newMeteredLog(t, load{c.Workload, 130_000})
			if m.writeUnits > c.writeUnits {
				t.Errorf("1,000 transactions take %.1f write units, want at most %v", m.writeUnits, c.writeUnits)
			}
			for _, q := range cellQuestions {
				units, trips := m.price(t, q, 50)
				if quantile(units, 1) > 25 || quantile(trips, 1) > 3 {
					t.Errorf("%s takes up to %v read units in %v round trips, want at most 25 in 3", q.name, quantile(units, 1), quantile(trips, 1))
				}
			}
		})
	}
}

func TestALoneTransactionOfAKnownFlowTakesSevenUnits(t *testing.T) {
	for _, w := range workload.Usual {
		m := newMeteredLog(t, load{w, 100})
		var units []float64
		for i := 100; i < 200; i++ {
			m.write(t, i, i+1)
			units = append(units, m.db.Take().WriteUnits)
		}
		if quantile(units, 0.85) > 7 || quantile(units, 1) > 10 { // a few ask for compaction
			t.Errorf("%s: lone transactions take %v write units", w.Name, units)
		}
	}
}

func TestACellDoesNotPayForItsNightlyLoads(t *testing.T) {
	t.Parallel()
	m := newMeteredLog(t, load{workload.Nightly, 1000 * 1000})
	units, trips := m.price(t, lastWrite, 50)
	if quantile(units, 1) > 15 || quantile(trips, 1) > 3 {
		t.Errorf("its last write takes up to %v read units in %v round trips", quantile(units, 1), quantile(trips, 1))
	}
	for _, q := range append(cellQuestions[:len(cellQuestions):len(cellQuestions)], recordsPage) {
		units, _ := m.price(t, q, 10)
		if quantile(units, 1) > 25 {
			t.Errorf("%s takes up to %v read units", q.name, quantile(units, 1))
		}
	}
	if m.writeUnits > 15 {
		t.Errorf("a night takes %.1f write units", m.writeUnits)
	}
}

func TestHourlyReloadsAddNothingToAQuestion(t *testing.T) {
	t.Parallel()
	const stretch = 40 // a question costs least right after a review, and one falls into each
	questions := []string{"sources?store=" + url.QueryEscape(rowOf(users, 1)), "why?store=" + url.QueryEscape(rowOf(users, 1)), "records?dataset=" + users}
	m := &meteredLog{db: meter.New(tabletest.SQLite(t))}
	least := map[int][]float64{}
	for hour := range 20 * stretch {
		var batch strings.Builder
		for id := range 20 {
			fmt.Fprintf(&batch, `{"timestamp":%d,"script":{"uri":"load.py"},"source":{"uri":"s3://landing/users.csv","line":%d},"target":%s}`,
				1_700_000_000+3600*hour, id+1, rowOf(users, id))
		}
		m.logDay(t, [][]string{{batch.String()}}, false)
		if n := hour / stretch; n == 1 || n == 19 {
			units := make([]float64, len(questions))
			m.addPrices(t, units, questions, hour)
			for i := range least[n] {
				units[i] = min(units[i], least[n][i])
			}
			least[n] = units
		}
	}
	for i, q := range questions {
		if least[19][i] > least[1][i]+0.5 {
			t.Errorf("%s goes from %v to %v read units", q, least[1][i], least[19][i])
		}
	}
}

func TestARowDoesNotPayForItsChangeStream(t *testing.T) {
	t.Parallel()
	const minutes, rows = 400, 3
	m := &meteredLog{db: meter.New(tabletest.SQLite(t))}
	for minute := range minutes {
		var batch strings.Builder
		for id := range rows {
			fmt.Fprintf(&batch, `{"timestamp":%d,"script":{"uri":"stream.py","version":"v%d"},"source":%s,"target":%s}`,
				1_700_000_000+60*minute, minute/10, rowOf(contacts, id), rowOf(users, id))
		}
		m.logDay(t, [][]string{{batch.String()}}, false)
	}
	for _, request := range []string{"sources?store=" + url.QueryEscape(rowOf(users, 1)), "targets?store=" + url.QueryEscape(rowOf(contacts, 1)), "records?limit=3&dataset=" + users} {
		m.db.Take()
		units := m.priceRequest(t, request)
		if units > 25 {
			t.Errorf("after %d writes, %s takes %v read units", minutes, request, units)
		}
	}
}

func TestJobsThatTrickleKeepTheirBudgets(t *testing.T) {
	t.Parallel()
	m := newMeteredLog(t, load{workload.Trickle, batchSize})
	writeUnits := m.fillInbox(t)
	for _, q := range cellQuestions {
		units, _ := m.price(t, q, 20)
		if quantile(units, 1) > 25 {
			t.Errorf("with a full inbox, %s takes up to %v read units", q.name, quantile(units, 1))
		}
	}
	m.compact(t)
	writeUnits = (writeUnits + m.db.Take().WriteUnits) / batchesAMinute
	t.Log(writeUnits)
	if writeUnits > 300 {
		t.Errorf("1,000 transactions take %.1f write units", writeUnits)
	}
}

func TestForgettingARecordDoesNotReadTheLog(t *testing.T) {
	t.Parallel()
	for _, budget := range []struct {
		load
		readUnits float64
	}{{load{workload.Consecutive, 200_000}, 250}, {load{workload.Composite, 30_000}, 450}} {
		m := newMeteredLog(t, budget.load)
		for _, i := range []int{0, m.size / 3, m.size - 1} {
			usage := m.forget(t, m.at(i))
			if usage.Scans > 0 || usage.ReadUnits > budget.readUnits {
				t.Errorf("%s: the record of transaction %d takes %+v", m.Name, i, usage)
			}
		}
	}
}

func TestAPageOfARecordsTargetsDoesNotReadAllItsConsumers(t *testing.T) {
	const consumers = 2000
	db := logOf(t, consumers, consumerOf)
	page := question{name: "targets", route: "targets", query: func(workload.Transaction) url.Values { return url.Values{"store": {rowOf(users, 7)}} }}
	page.ask(t, api.New(db, api.Options{Keyless: true}), workload.Transaction{})
	units := db.Take().ReadUnits
	if units > consumers/8 {
		t.Errorf("100 of %d targets take %v read units", consumers, units)
	}
}

func TestAPageOfDatasetsLooksUpTheirAliasesTogether(t *testing.T) {
	db := logOf(t, 300, symlinkedRun)
	page := question{name: "datasets", route: "datasets", query: func(workload.Transaction) url.Values { return nil }}
	page.ask(t, api.New(db, api.Options{Keyless: true}), workload.Transaction{})
	trips := db.Take().RoundTrips
	if trips > 10 {
		t.Errorf("100 datasets take %d round trips", trips)
	}
}

// logOf returns a log of some lines, with its meter at zero.
func logOf(t *testing.T, lines int, line func(int) string) *meter.DB {
	db, batch := meter.New(tabletest.SQLite(t)), ingest.NewBatch()
	defer batch.Release()
	for i := range lines {
		batch.Add([]byte(line(i)), time.Now())
	}
	must.Succeed(t, batch.Store(t.Context(), db))
	db.Take()
	return db
}
