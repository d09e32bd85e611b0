package bench

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"etlog/shared/api"
	"etlog/shared/ingest"
	"etlog/shared/storage/table"
	"etlog/shared/storage/table/meter"
	"etlog/shared/storage/table/tabletest"
	"etlog/shared/testing/must"
)

// The company has 1,000 tables and deploys daily. A sample of each kind of its work is logged for a year. On the days
// that are judged, that arrives as it would in production, and what it costs is scaled up.
type department struct {
	name string
	// scale is how much more the company does in a day than the sample does on a metered one. With 0 it is only asked.
	scale float64
	// every is the number of days from one sample to the next.
	every int
	// day returns a day's batches, by minute.
	day       func(day int) [][]string
	questions []string
}

var (
	yearStart = time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)

	departments = []department{
		{"750 tables of 10,000 rows, reloaded nightly", 7500, 1, nightlyLoad, []string{
			"sources?dataset=" + users + "&row=ROW&column=email", "targets?dataset=s3://landing/users.csv&line=9",
			"why?dataset=" + users + "&row=ROW&column=email", "history?dataset=" + users + "&order=desc",
			"records?dataset=" + users, "sources?dataset=" + users, "trace?dataset=" + users, "impact?run=load-DAY",
		}},
		{"200 dbt models, hourly", 100, 1, hourlyModels, []string{
			"trace?dataset=" + users + "_2", "why?dataset=" + users + "_2&column=email", "sources?dataset=" + users + "_2&column=email",
			"history?dataset=" + users + "_2&order=desc", "runs?", "sources?dataset=" + users + "_2&row=ROW",
		}},
		{"50 change streams of a row a second", 24 * 60, 3, minuteOfChanges, nil},
		{"a tenth of one stream's rows", 0, 1, dayOfChanges, []string{
			"sources?dataset=" + users + "7&row=ROW", "targets?dataset=" + contacts + "7&row=ROW", "records?dataset=" + users + "7",
			"why?dataset=" + users + "7&row=ROW", "history?dataset=" + users + "7&order=desc&limit=50",
		}},
	}
)

func nightlyLoad(day int) [][]string {
	var batch strings.Builder
	for id := range 1000 {
		at := yearStart.AddDate(0, 0, day).Add(time.Duration(id*1000+id*id*(day+1)%997) * time.Microsecond)
		fmt.Fprintf(&batch, `{"timestamp":%q,"run":"load-%d","script":{"uri":"load.py","version":"v%[2]d"},"columns":{"name":[1],"email":[2]},`+
			`"source":{"uri":"s3://landing/users.csv","line":%d},"target":{"dataset":%q,"row":{"id":%d}}}`+"\n", at.Format(time.RFC3339Nano), day, id+2, users, id)
	}
	return [][]string{{batch.String()}}
}

func hourlyModels(day int) (minutes [][]string) {
	for hour := range 24 {
		var events []string
		for step := range 4 {
			model, at := 1+step/2, yearStart.AddDate(0, 0, day).Add(time.Duration(hour)*time.Hour+time.Duration(step)*10*time.Second)
			events = append(events, fmt.Sprintf(`{"eventType":%q,"eventTime":%q,"run":{"runId":"00000000-0000-4000-8000-%06d%03d%03d"},`+
				`"job":{"namespace":"dbt","name":"model_%[5]d","facets":{"sourceCodeLocation":{"type":"git","url":"https://git.example.com/dbt.git","path":"model_%[5]d.sql","version":"v%[3]d"}}},`+
				`"inputs":[{"namespace":%[6]q,"name":"app.public.users_%[7]d"}],"outputs":[{"namespace":%[6]q,"name":"app.public.users_%[5]d","facets":`+
				`{"columnLineage":{"fields":{"email":{"inputFields":[{"namespace":%[6]q,"name":"app.public.users_%[7]d","field":"email"}]}}}}}]}`+"\n",
				[]string{"START", "COMPLETE"}[step%2], at.Format(time.RFC3339), day, hour, model, "postgres://db.example.com:5432", model-1))
		}
		minutes = append(minutes, events)
	}
	return minutes
}

const streamKeys = 100_000

func change(at time.Time, day, stream, id int) string {
	return fmt.Sprintf(`{"timestamp":%q,"script":{"uri":"stream.py","version":"v%d"},"source":{"dataset":"%s%d","row":{"id":%d}},`+
		`"target":{"dataset":"%s%[4]d","row":{"id":%[5]d}}}`+"\n", at.Format(time.RFC3339Nano), day, contacts, stream, id, users)
}

// dayOfChanges writes a tenth of a stream's rows, each as often as the whole stream does, 600 to a batch.
func dayOfChanges(day int) (minutes [][]string) {
	const share, batchSize = 10, 600
	random := rand.New(rand.NewPCG(*seed, uint64(day)))
	var changes []string
	for second := 0; second < 24*60*60; second += share {
		at := yearStart.AddDate(0, 0, day).Add(time.Duration(1000*second+random.IntN(1000)) * time.Millisecond)
		changes = append(changes, change(at, day, 7, 1+random.IntN(streamKeys/share)))
	}
	for batch := range slices.Chunk(changes, batchSize) {
		minutes = append(minutes, []string{strings.Join(batch, "")})
	}
	return minutes
}

// minuteOfChanges is a batch every five seconds, as the queue delivers them.
func minuteOfChanges(day int) [][]string {
	batches := make([]string, 12)
	for second := range 60 {
		for stream := range 50 {
			at, id := yearStart.AddDate(0, 0, day).Add(time.Duration(second*1000+stream*stream%997)*time.Millisecond), 7+second*(day*7919+stream)%streamKeys
			batches[second/5] += change(at, day, stream, id)
		}
	}
	return [][]string{batches}
}

// Prices in us-east-1, on demand, in dollars.
const (
	writeUnitPrice = 0.625e-6
	readUnitPrice  = 0.125e-6
	// A byte for a month, with point-in-time recovery. Each item, and each entry of the time index, counts for 100 more.
	bytePrice    = 0.45e-9
	itemOverhead = 100
)

var (
	billReport = newReport("A year of a mid-sized company: DynamoDB's dollars a month",
		"Work", "Writing, first month", "Sixth", "Last", "Keeping, after a year")
	yearReport = newReport("A year of a mid-sized company: mean read units of a question", "Work", "Question", "First month", "Sixth", "Last")
)

func dollars(usage meter.Usage, times float64) string {
	return fmt.Sprintf("$%.2f", times*(usage.WriteUnits*writeUnitPrice+usage.ReadUnits*readUnitPrice))
}

// A month is judged by its second half. Before that, a new log has less to tell than a page.
const month, year, judgedDays = 30, 360, 15

// judgedMonths holds the last day of the first, the sixth and the last.
var judgedMonths = []int{month, year / 2, year}

func BenchmarkYear(b *testing.B) {
	for _, d := range departments {
		b.Run(d.name, d.simulate)
	}
	idle := &meteredLog{db: meter.New(tabletest.SQLite(b))}
	cost := dollars(idle.idleRun(b), month*24*60)
	billReport.add("compaction every minute, with nothing to do", cost, cost, cost, "")
}

func (d department) simulate(b *testing.B) {
	m := &meteredLog{db: meter.New(tabletest.SQLite(b))}
	bill, prices := []string{d.name}, make([][]string, len(d.questions))
	day := d.every
	for _, end := range judgedMonths {
		for ; day <= end-judgedDays; day += d.every {
			m.logDay(b, d.day(day), d.scale == 0)
		}
		var usage meter.Usage
		days, sums := float64(judgedDays/d.every), make([]float64, len(d.questions))
		for ; day <= end; day += d.every {
			spent := m.logDay(b, d.day(day), true)
			usage.WriteUnits += spent.WriteUnits
			usage.ReadUnits += spent.ReadUnits
			m.addPrices(b, sums, d.questions, day)
		}
		bill = append(bill, dollars(usage, month*d.scale/days))
		for i, sum := range sums {
			prices[i] = append(prices[i], number(sum/days))
		}
	}
	if d.scale > 0 {
		billReport.add(append(bill, fmt.Sprintf("$%.2f", m.billedBytes(b)*d.scale*float64(d.every)*bytePrice))...)
	}
	for i, q := range d.questions {
		yearReport.add(append([]string{d.name, "`" + strings.ReplaceAll(q, users, "users") + "`"}, prices[i]...)...)
	}
}

// logDay returns what a day's batches cost beyond idle compaction. A day that is not metered is stored in one batch.
func (m *meteredLog) logDay(t testing.TB, minutes [][]string, metered bool) meter.Usage {
	store := func(bodies ...string) {
		batch := ingest.NewBatch()
		defer batch.Release()
		receipt := batch.Add([]byte(strings.Join(bodies, "")), time.Now())
		if len(receipt.Rejected) > 0 {
			t.Fatal(receipt.Rejected[0])
		}
		must.Succeed(t, batch.Store(t.Context(), m.db))
	}
	if !metered {
		var all []string
		for _, batches := range minutes {
			all = append(all, batches...)
		}
		store(all...)
		m.compact(t)
		return meter.Usage{}
	}
	idle := m.idleRun(t)
	for _, batches := range minutes {
		for _, body := range batches {
			store(body)
		}
	}
	m.compact(t)
	m.compact(t)
	usage := m.db.Take()
	usage.ReadUnits -= 2 * idle.ReadUnits
	return usage
}

// idleRun finishes compaction, and returns what a further run costs.
func (m *meteredLog) idleRun(t testing.TB) meter.Usage {
	m.compact(t)
	m.compact(t)
	m.db.Take()
	m.compact(t)
	return m.db.Take()
}

// addPrices adds the read units of each question on a day to its sum.
func (m *meteredLog) addPrices(t testing.TB, sums []float64, questions []string, day int) {
	m.db.Take()
	blanks := strings.NewReplacer("DAY", fmt.Sprint(day), "ROW", url.QueryEscape(`{"id":7}`))
	for i, q := range questions {
		sums[i] += m.priceRequest(t, blanks.Replace(q))
	}
}

func (m *meteredLog) priceRequest(t testing.TB, request string) float64 {
	reply := httptest.NewRecorder()
	api.New(m.db, api.Options{Keyless: true}).ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "http://localhost/v1/"+request, nil))
	if reply.Code != http.StatusOK || strings.HasPrefix(reply.Body.String(), `{"items":[]`) {
		t.Fatalf("%s gives %s", request, reply.Body)
	}
	return m.db.Take().ReadUnits
}

func (m *meteredLog) billedBytes(t testing.TB) (bytes float64) {
	for _, name := range table.Names {
		must.Succeed(t, m.db.Sweep(t.Context(), name, "", func(item table.Item) error {
			copies := 1
			if item.Time != "" {
				copies = 2
			}
			bytes += float64(copies * (item.Size() + itemOverhead))
			return nil
		}))
	}
	return bytes
}
