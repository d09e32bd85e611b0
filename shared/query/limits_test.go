package query_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"etlog/shared/query"
	"etlog/shared/storage/table/tabletest"
	"etlog/shared/testing/must"
)

func TestAnswersAtTheLimitsAgreeWithTheModel(t *testing.T) {
	document := func(path string) store {
		return store{kind: "document", dataset: "s3://docs/people.json", fields: []string{path}}
	}
	column := func(name string) store { return allUsers.with(name) }
	second := func(i int) time.Time { return epoch.Add(time.Duration(i) * time.Second) }

	for name, c := range map[string]struct {
		count, batch int
		make         func(g *generator, i int) *transaction
		ask          []store
	}{
		"a flow with too many edges": {5200, 1300, func(g *generator, i int) *transaction {
			return g.move(second(i), document(fmt.Sprintf("items/%d/%d", i/10, i%10)), row(strconv.Itoa(i)).with(fmt.Sprint("c", i%200)))
		}, []store{column("c7"), column("none"), document("items/12"), document("items/519/9/x")}},

		"a flow with too large edges": {150, 20, func(g *generator, i int) *transaction {
			var path strings.Builder
			for range 50 {
				path.WriteString(strconv.FormatUint(g.Uint64(), 36))
			}
			return g.move(second(i), document(fmt.Sprintf("%d/%s", i%3, &path)), column(fmt.Sprint("c", i%5)))
		}, []store{column("c1"), document("2")}},

		"records with 99 to 102 sources": {402, 50, func(g *generator, i int) *transaction {
			return g.move(second(i), lines(uint64(i+1), uint64(i+1)), row(strconv.Itoa(min(i/99, 1)+min(i/199, 1)+min(i/300, 1))))
		}, []store{allUsers.store, row("2")}},

		"transactions too large for one page": {12, 5, func(g *generator, i int) *transaction {
			t := g.move(second(i/2), lines(1, 1), row("7"))
			t.padding = strings.Repeat("word ", 80_000)
			return t
		}, []store{row("7")}},

		"stores too large for one page": {40, 7, func(g *generator, i int) *transaction {
			return g.move(second(i), row("7"), row(strings.Repeat("word ", 20_000)+strconv.Itoa(i)))
		}, []store{row("7"), allUsers.store}},

		"many segments at one time": {2500, 2500, func(g *generator, i int) *transaction {
			return g.move(epoch, lines(uint64(i/2+1), uint64(i/2+1)), row(strconv.Itoa(i/2)))
		}, []store{allUsers.store, lines(400, 700)}},

		"a record with many consumers": {900, 60, func(g *generator, i int) *transaction {
			far, near := row(strconv.Itoa(i%4)), row(pick(g, "7", "7", "7", "8"))
			far.dataset = fmt.Sprint(orders, g.IntN(300))
			if i%2 == 0 {
				return g.move(second(i), near, far)
			}
			return g.move(second(i), far, near)
		}, []store{row("7"), row("8"), row("7").with("email")}},

		"names that differ where keys cut them off": {240, 1, func(g *generator, i int) *transaction {
			far := lines(1, 1)
			far.dataset = "s3://b/" + strings.Repeat("x", 190+i%4) + pick(g, "a", "é", "語", "z") + pick(g, "1", "é", "語")
			return g.move(second(i), row("7"), far)
		}, []store{row("7"), allUsers.store}},

		"a file a day": {150, 40, func(g *generator, i int) *transaction {
			file := lines(uint64(i%3+1), 4)
			file.dataset = fmt.Sprintf("%s/%d.csv", landing, i)
			at := epoch.AddDate(0, 0, i)
			if i%2 == 0 {
				return g.move(at, row("7"), file)
			}
			return g.move(epoch.AddDate(0, 0, i), file, row("7"))
		}, []store{allUsers.store, {kind: "file", dataset: landing}}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db, g := tabletest.SQLite(t), newGenerator(1)
			var m model
			for i := range c.count {
				m = append(m, c.make(g, i))
				if len(m)%c.batch == 0 || len(m) == c.count {
					must.Succeed(t, g.write(t.Context(), db, m[i-i%c.batch:]))
				}
			}
			for _, s := range c.ask {
				whole := g.exam(t, m, selection{store: s})
				whole.limit = query.MaxLimit
				cut := g.exam(t, m, selection{store: s, since: m[c.count/3].time, until: m[c.count/2].time})
				paged := g.exam(t, m, selection{store: s})
				paged.limit = max(3, c.count/40)
				must.Succeed(t, checkAll(t.Context(), db, []*exam{whole, cut, paged}, nil))
			}
		})
	}
}
