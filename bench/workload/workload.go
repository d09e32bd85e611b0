// Package workload generates the logs that etlog is measured on. A transaction depends only on the
// seed and its index, so any of them can be asked about without keeping the rest.
package workload

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"
)

// Workload is a kind of log.
type Workload struct {
	Name string
	make func(g generator, i int) Transaction
}

// Transaction is a generated transaction, in the pieces that each system under test needs.
type Transaction struct {
	Time           time.Time
	Version        string
	Source, Target Store
	Columns        string // JSON, or empty
}

// Store is a generated store.
type Store struct {
	Dataset  string
	Location string // JSON members that name the dataset
	// RecordKey is "line" or "row". Record and Column are JSON, and Column may be empty.
	RecordKey, Record, Column string
}

// Script is the URI of every transaction's script.
const Script = "https://git.example.com/data/jobs/load_users.py"

// At returns one transaction of a log.
func (w Workload) At(seed uint64, i int) Transaction { return w.make(generator(seed), i) }

// AppendJSON appends the transaction as a job would log it, with a line end.
func (t *Transaction) AppendJSON(dst []byte) []byte {
	dst = t.Time.AppendFormat(append(dst, `{"timestamp":"`...), "2006-01-02T15:04:05.000000Z")
	dst = append(dst, `","action":"update","script":{"uri":"`+Script+`","version":"`...)
	dst = t.Source.appendJSON(append(append(dst, t.Version...), `"},"source":`...))
	dst = t.Target.appendJSON(append(dst, `,"target":`...))
	if t.Columns != "" {
		dst = append(append(dst, `,"columns":`...), t.Columns...)
	}
	return append(dst, "}\n"...)
}

func (s *Store) appendJSON(dst []byte) []byte {
	for _, part := range [...]string{"{", s.Location, `,"`, s.RecordKey, `":`, s.Record} {
		dst = append(dst, part...)
	}
	if s.Column != "" {
		dst = append(append(dst, `,"column":`...), s.Column...)
	}
	return append(dst, '}')
}

// JSON returns the store as it is logged.
func (s *Store) JSON() string { return string(s.appendJSON(nil)) }

type generator uint64

// random returns the n-th random number of a stream.
func (g generator) random(stream, n int) uint64 {
	var pcg rand.PCG
	pcg.Seed(uint64(g)*0x9e3779b97f4a7c15+uint64(stream), uint64(n)*0xbf58476d1ce4e5b9)
	pcg.Uint64()
	return pcg.Uint64()
}

var epoch = time.Date(2024, 3, 4, 2, 0, 0, 0, time.UTC)

// time gives a thousand transactions a second, with random microseconds.
func (g generator) time(i int) time.Time {
	return epoch.Add(time.Duration(i)*time.Millisecond + time.Duration(g.random(0, i)%1000)*time.Microsecond)
}

func (g generator) uuid(stream, i int) string {
	a, b := g.random(stream, 2*i), g.random(stream, 2*i+1)
	return fmt.Sprintf(`"%08x-%04x-4%03x-%04x-%012x"`, a>>32, a>>16&0xffff, a&0xfff, b>>48&0x3fff|0x8000, b&(1<<48-1))
}

// firstID makes a log's keys start anywhere.
func (g generator) firstID() int { return 1 + int(g.random(9, 0)%100_000) }

var columns = [...]string{`"name"`, `"email"`, `"plan"`, `"country"`, `"created"`}

func csv(name string, line, column int) Store {
	s := Store{
		Dataset:   "s3://landing/crm/" + name,
		Location:  `"type":"delimited","delimiter":",","uri":"s3://landing/crm/` + name + `","name":"` + name + `"`,
		RecordKey: "line", Record: strconv.Itoa(line),
	}
	if column > 0 {
		s.Column = strconv.Itoa(column)
	}
	return s
}

func row(database, table, key, column string) Store {
	return Store{
		Dataset:   "postgres://db.example.com:5432/" + database + ".public." + table,
		Location:  `"type":"relational","uri":"postgres://db.example.com:5432","database":"` + database + `","table":"` + table + `"`,
		RecordKey: "row", Record: "{" + key + "}", Column: column,
	}
}

func id(n int) string { return `"id":` + strconv.Itoa(n) }

// cell loads the i-th cell of a CSV file with five columns.
func (g generator) cell(at time.Time, file, table string, i int) Transaction {
	n, c := i/len(columns), i%len(columns)
	return Transaction{Time: at, Version: "a32f87cb", Source: csv(file, n+2, c+1), Target: row("app", table, id(g.firstID()+n), columns[c])}
}

func (g generator) copied(i int, sourceKey, targetKey string) Transaction {
	column := columns[g.random(3, i)%uint64(len(columns))]
	return Transaction{Time: g.time(i), Version: "a32f87cb", Source: row("crm", "contacts", sourceKey, column), Target: row("app", "users", targetKey, column)}
}

// The usual workloads.
var (
	// Consecutive loads CSV lines into ascending keys, five cells a row.
	Consecutive = Workload{"consecutive", func(g generator, i int) Transaction { return g.cell(g.time(i), "users.csv", "users", i) }}
	// Scattered copies cells between tables whose integer keys are drawn from a billion.
	Scattered = Workload{"scattered", func(g generator, i int) Transaction {
		return g.copied(i, id(int(g.random(1, i)%1e9)), id(int(g.random(2, i)%1e9)))
	}}
	// UUID does so with a different UUID on each side.
	UUID = Workload{"uuid", func(g generator, i int) Transaction {
		return g.copied(i, `"id":`+g.uuid(1, i), `"id":`+g.uuid(2, i))
	}}

	Usual = []Workload{Consecutive, Scattered, UUID}
)

const perDay = 1000

func day(g generator, i int) time.Time { return g.time(i%perDay).AddDate(0, 0, i/perDay) }

// The awkward workloads.
var (
	// Nightly rewrites the same 1,000 cells every night.
	Nightly = Workload{"nightly", func(g generator, i int) Transaction { return g.cell(day(g, i), "users.csv", "users", i%perDay) }}
	// Trickle takes turns between 500 jobs with a file and a table each.
	Trickle = Workload{"trickle", func(g generator, i int) Transaction {
		job := strconv.Itoa(i % 500)
		return g.cell(g.time(i), "feed"+job+".csv", "feed"+job, i/500)
	}}
	// OneTimestamp stamps all rows alike.
	OneTimestamp = Workload{"one-timestamp", func(g generator, i int) Transaction {
		return Transaction{Time: epoch, Version: "a32f87cb", Source: csv("users.csv", i+2, 0), Target: row("app", "users", id(g.firstID()+i), "")}
	}}
	// Columns logs one transaction a row, and maps its 20 columns.
	Columns = Workload{"columns", func(g generator, i int) Transaction {
		t := OneTimestamp.make(g, i)
		t.Time, t.Columns = g.time(i), mapping
		return t
	}}
	// DailyFiles loads 1,000 cells a day, from a file with a new name each day.
	DailyFiles = Workload{"daily-files", func(g generator, i int) Transaction {
		t := g.cell(day(g, i), "users-"+day(g, i).Format(time.DateOnly)+".csv", "users", i%perDay)
		t.Target = g.cell(t.Time, "", "users", i).Target
		return t
	}}
	// Composite has ascending orders with three lines each, in one of 20 regions.
	Composite = Workload{"composite", func(g generator, i int) Transaction {
		key := fmt.Sprintf(`"region":"r%d","order_id":%d,"line_no":%d`, g.random(1, i/3)%20, g.firstID()+i/3, i%3+1)
		return g.copied(i, key, key)
	}}

	Awkward = []Workload{Nightly, Trickle, OneTimestamp, Columns, DailyFiles, Composite}
)

// FileToUUID is OneTimestamp with UUIDs for keys.
var FileToUUID = Workload{"file-to-uuid", func(g generator, i int) Transaction {
	t := OneTimestamp.make(g, i)
	t.Target = row("app", "users", `"id":`+g.uuid(1, i), "")
	return t
}}

var mapping = func() string {
	entries := make([]string, 20)
	for i := range entries {
		entries[i] = fmt.Sprintf(`"field_%d":[%d]`, i+1, i+1)
	}
	return "{" + strings.Join(entries, ",") + "}"
}()
