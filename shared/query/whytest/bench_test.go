package whytest

import (
	"fmt"
	"testing"
	"time"
)

// logOrders logs a loader that wrote rows from the lines of a file.
func (s *service) logOrders(count int) {
	s.log(object{
		"timestamp": day(1), "run": "load", "ordinal": 0, "script": script("load.py"), "columns": object{"amount": []int{2}, "user_id": []int{3}},
		"source": object{"dataset": "s3://landing/orders.csv", "header": "id,amount,user_id"}, "target": whole("orders"),
		"each": object{"source": object{"line": fmt.Sprint("2-", count+1)}, "target": object{"row": object{"id": fmt.Sprint("1-", count)}}},
	})
}

// BenchmarkWhy explains cells on SQLite from the log alone.
func BenchmarkWhy(b *testing.B) {
	s := newService(b)
	s.logOrders(60_000)
	// Ten models, each of which joins a table and filters, are rebuilt on 30 nights.
	for night := range 30 {
		for hop := 1; hop <= 10; hop++ {
			source := whole(fmt.Sprint("model", hop-1))
			if hop == 1 {
				source = whole("orders")
			}
			s.log(object{
				"timestamp": day(2 + night).Add(time.Duration(hop) * 10 * time.Minute), "run": fmt.Sprint(night, "-", hop), "action": "replace",
				"script": script(fmt.Sprint("model", hop, ".sql")), "target": whole(fmt.Sprint("model", hop)),
				"source": []object{
					source.with(object{"matched_on": object{"id": "id", "amount": "amount", "user_id": "user_id"}}),
					whole(fmt.Sprint("users", hop)).with(object{"matched_on": object{"id": from(0, "user_id")}}),
				},
				"columns": object{
					"id": from(0, "id"), "amount": from(0, "amount"), "user_id": from(0, "user_id"),
					"*": []object{steering(0, "user_id"), steering(1, "id"), steering(1, "active")},
				},
			})
		}
	}
	s.log(object{
		"timestamp": day(2), "action": "replace", "script": script("totals.sql"), "columns": object{"total": "amount"},
		"source": whole("orders").with(object{"matched_on": object{"user_id": "user_id"}}), "target": whole("totals"),
	}, object{
		"timestamp": day(2), "script": script("sum.py"), "target": cellOf("revenue", 1, "total"),
		"source": object{"dataset": "s3://landing/orders.csv", "line": "2-60001", "column": "amount"},
	})
	for name, c := range map[string]struct {
		about object
		nodes int
	}{
		"a loaded cell":                    {cellOf("orders", 7, "amount"), 2},
		"a cell ten SQL hops deep":         {cellOf("model10", 7, "amount"), 43},
		"a sum of 60,000 lines":            {cellOf("revenue", 1, "total"), 2},
		"a sum by a column that is no key": {whole("totals").with(object{"row": object{"user_id": 7}, "column": "total"}), 3},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				a := s.ask("why", c.about)
				if len(a.Nodes) != c.nodes {
					b.Fatalf("%d nodes, want %d", len(a.Nodes), c.nodes)
				}
			}
		})
	}
}
