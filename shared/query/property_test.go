package query_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"

	"etlog/shared/storage/table"
	"etlog/shared/storage/table/tabletest"
	"etlog/shared/testing/must"
)

func TestAnswersAgreeWithTheModel(t *testing.T) {
	for i, c := range []struct {
		name               string
		seeds, jobs, exams int
		open               func(testing.TB, uint64) table.DB
	}{
		{"sqlite", 8, 25, 25, func(t testing.TB, _ uint64) table.DB { return tabletest.SQLite(t) }},
		{"lagging", 1, 25, 30, func(t testing.TB, seed uint64) table.DB { return tabletest.Lagging(tabletest.SQLite(t), seed) }},
		{"dynamo", 1, 10, 10, func(t testing.TB, _ uint64) table.DB { return tabletest.Dynamo(t) }},
		{"rough", 1, 8, 6, tabletest.RoughDynamo},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			eachSeed(t, 1000*i, c.seeds, func(t *testing.T, g *generator) {
				db, m := c.open(t, g.Uint64()), g.world(c.jobs)
				g.deliver(t, db, m)
				settle(db)
				for range c.exams {
					must.Succeed(t, g.exam(t, m, g.selection(m)).check(t.Context(), db))
				}
			})
		})
	}
}

// History and records page on when time runs out. The other answers are whole, or say that they are not.
func TestAnswersInAHurryAgreeWithTheModel(t *testing.T) {
	t.Parallel()
	eachSeed(t, 0, 4, func(t *testing.T, g *generator) {
		db, m := tabletest.SQLite(t), g.world(25)
		g.deliver(t, db, m)
		for range 20 {
			e := g.exam(t, m, g.selection(m))
			e.patience = 1 + g.IntN(8)
			must.Succeed(t, e.check(t.Context(), db))
		}
	})
}

func settle(db table.DB) {
	if lagging, ok := db.(*tabletest.LaggingDB); ok {
		lagging.Settle()
	}
}

// deliver logs transactions as a queue would: in any order and company, some twice, and some after a write that broke off.
func (g *generator) deliver(t *testing.T, db table.DB, m model) {
	t.Helper()
	queue := slices.Concat(m, shuffled(g, m)[:len(m)/3])
	if g.oneIn(2) {
		queue = shuffled(g, queue)
	}
	for len(queue) > 0 {
		n := min(len(queue), 1+g.IntN(pick(g, 3, 12, 12, 80)))
		batch, to := queue[:n], db
		queue = queue[n:]
		if g.oneIn(8) {
			to = g.breakAt(db, g.IntN(4))
		}
		if err := g.write(t.Context(), to, batch); errors.Is(err, errBroken) {
			queue = append(queue, shuffled(g, batch)...)
		} else {
			must.Succeed(t, err)
		}
	}
}

var errBroken = errors.New("the process was killed")

// A breakingDB fails from one of its calls on. If that call writes, some of it is applied.
type breakingDB struct {
	table.DB
	mu     sync.Mutex
	calls  int
	random *generator
}

func (g *generator) breakAt(db table.DB, call int) table.DB {
	return &breakingDB{DB: db, calls: call, random: newGenerator(g.Uint64())}
}

// admit returns the parts of a call that reach the database, and the error that the call ends in.
func admit[T any](db *breakingDB, parts []T) ([]T, error) {
	db.mu.Lock()
	defer db.mu.Unlock()
	db.calls--
	switch {
	case db.calls >= 0:
		return parts, nil
	case db.calls == -1:
		return shuffled(db.random, parts)[:(len(parts)+db.random.IntN(2))/2], errBroken
	}
	return nil, errBroken
}

func (db *breakingDB) Get(ctx context.Context, keys []table.Key, consistent bool) ([]table.Item, error) {
	if _, err := admit(db, keys); err != nil {
		return nil, err
	}
	return db.DB.Get(ctx, keys, consistent)
}

func (db *breakingDB) Query(ctx context.Context, ranges ...table.Range) ([]table.Page, error) {
	if _, err := admit(db, ranges); err != nil {
		return nil, err
	}
	return db.DB.Query(ctx, ranges...)
}

func (db *breakingDB) Put(ctx context.Context, items []table.Item) error {
	items, err := admit(db, items)
	return errors.Join(err, db.DB.Put(ctx, items))
}

func (db *breakingDB) Delete(ctx context.Context, keys []table.Key) error {
	keys, err := admit(db, keys)
	return errors.Join(err, db.DB.Delete(ctx, keys))
}

func (db *breakingDB) Swap(ctx context.Context, items []table.Item) ([]table.Key, error) {
	items, broken := admit(db, items)
	lost, err := db.DB.Swap(ctx, items)
	return lost, errors.Join(broken, err)
}
