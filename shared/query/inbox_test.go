package query_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"etlog/shared/storage/journal"
	"etlog/shared/storage/table"
	"etlog/shared/storage/table/tabletest"
	"etlog/shared/testing/must"
)

// amongManyJobs adds to a batch a row for each of so many other tables that its small groups go to the inbox.
func (g *generator) amongManyJobs(batch model) model {
	batch = slices.Clone(batch)
	for job := range 8 {
		other := store{kind: "relational", dataset: fmt.Sprint("postgres://other:5432/app.public.t", job), row: map[string]string{"id": "1"}}
		tx := g.move(epoch, other, other)
		tx.script = "other.py"
		batch = append(batch, tx)
	}
	return batch
}

func TestTheInboxAndRepeatedLoadsAgreeWithTheModel(t *testing.T) {
	for name, c := range map[string]struct {
		seeds, exams int
		open         func(testing.TB) table.DB
	}{
		"sqlite":  {2, 10, tabletest.SQLite},
		"lagging": {1, 6, func(t testing.TB) table.DB { return tabletest.Lagging(tabletest.SQLite(t), 1) }},
		"dynamo":  {1, 2, tabletest.Dynamo},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			eachSeed(t, 7000, c.seeds, func(t *testing.T, g *generator) {
				db, m := c.open(t), g.world(12)
				for batch := range slices.Chunk(shuffled(g, m), 12) {
					err := g.write(t.Context(), g.breakAt(db, g.IntN(16)), g.amongManyJobs(batch))
					if errors.Is(err, errBroken) {
						err = g.write(t.Context(), db, g.amongManyJobs(batch))
					}
					must.Succeed(t, err)
				}
				for night := range 24 {
					at := epoch.Add(time.Duration(night) * time.Hour)
					load := model{g.move(at, lines(3, 3), row("7")), g.move(at, lines(4, 5+uint64(night/10)), row("8"))}
					m = append(m, load...)
					must.Succeed(t, g.write(t.Context(), db, load))
				}

				drained := 0
				for _, grace := range []time.Duration{time.Hour, 0, 0} {
					settle(db)
					for _, s := range []store{row("8"), lines(3, 3)} {
						must.Succeed(t, g.exam(t, m, selection{store: s}).check(t.Context(), db))
					}
					for range c.exams {
						must.Succeed(t, g.exam(t, m, g.selection(m)).check(t.Context(), db))
					}
					drained += must.Value(journal.Consolidate(t.Context(), db, grace)).Drained
				}
				if drained < len(m)/2 {
					t.Errorf("only %d transactions went through the inbox", drained)
				}
			})
		})
	}
}
