package rows_test

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"etlog/shared/formats/rows"
	"etlog/shared/lineage"
)

// A page collects transactions as the body of a request.
type page struct {
	body    []byte
	rejects int
}

func (p *page) Transaction(_ int, text []byte) error {
	p.body = append(append(p.body, text...), '\n')
	return nil
}

func (p *page) Reject(int, string) error { p.rejects++; return nil }
func (p *page) Warn(int, string)         {}

func newWriter(t testing.TB, target string, p *page) *rows.Writer {
	template, err := rows.ParseTemplate(target)
	if err != nil {
		t.Fatal(err)
	}
	return rows.NewWriter(rows.Job{Target: template, Script: "load.sh", Version: "a32f87c", Time: time.Unix(1_700_000_000, 0)}, p)
}

// Whatever a table's columns are called, its rows are transactions.
func FuzzColumnNames(f *testing.F) {
	for _, name := range []string{"", "0", "0.0", "0\v", "0\u00a0", "5-3", "1 - 2", "a,b", `"\`, "\xff", " id", "ID", "/", "99999999999999999999999"} {
		f.Add(name, "\xfe")
	}
	f.Fuzz(func(t *testing.T, a, b string) {
		var p page
		w := newWriter(t, "snowflake://account/db.raw.t", &p)
		for line := range 2 {
			row := rows.Row{ColumnSet: rows.NewColumnSet([]string{"id", a, b}, []string{"id"}), Fields: func(string) []byte { return []byte("1") }, File: "/in.jsonl", FileLine: line}
			if err := w.Write(&row); err != nil || p.rejects > 0 {
				t.Fatal(err, p.rejects)
			}
		}
		for e := range new(lineage.Parser).Parse(p.body, 0) {
			if e.Err != nil {
				t.Errorf("%s: %v", e.Text, e.Err)
			}
		}
	})
}

// BenchmarkRow sets writing a row's transaction beside parsing it, as the columns grow.
func BenchmarkRow(b *testing.B) {
	for _, width := range []int{0, 8, 30, 100} {
		var (
			p       page
			columns []string
			id      []byte
		)
		for i := range width {
			columns = append(columns, fmt.Sprintf("column_%03d", i))
		}
		w := newWriter(b, "postgres://dw/dw.raw.users", &p)
		row := rows.Row{ColumnSet: rows.NewColumnSet(columns, []string{"id"}), Fields: func(string) []byte { return id }, File: "/in/users.avro"}
		const count = 1_000
		write := func() {
			for p.body, row.Line = p.body[:0], 1; row.Line <= count; row.Line++ {
				id = strconv.AppendInt(id[:0], int64(row.Line), 10)
				_ = w.Write(&row) // a page takes all
			}
		}
		var parser lineage.Parser
		parse := func() {
			for e := range parser.Parse(p.body, 0) {
				if e.Err != nil {
					b.Fatal(e.Err)
				}
			}
		}
		write()
		for i, step := range []func(){write, parse} {
			b.Run(fmt.Sprintf("%s/%d", []string{"write", "parse"}[i], width), func(b *testing.B) {
				for b.Loop() {
					step()
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*count), "ns/row")
				b.ReportMetric(float64(len(p.body))/count, "bytes/row")
			})
		}
	}
}

func (p *page) AddRow(line int, head []byte, paths []string, values [][]byte) error {
	return p.Transaction(line, rows.Spell(head, paths, values))
}
