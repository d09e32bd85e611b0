package query_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"etlog/shared/storage/journal"
	"etlog/shared/storage/table"
	"etlog/shared/storage/table/sqlite"
	"etlog/shared/storage/table/tabletest"
	"etlog/shared/testing/must"
)

func row(key string) store {
	return store{kind: "relational", dataset: users, row: map[string]string{"id": key}}
}

func lines(lo, hi uint64) store {
	return store{kind: "delimited", dataset: people, unit: "line", spans: []span{{lo, hi}}}
}

func (g *generator) move(at time.Time, source, target store) *transaction {
	g.made++
	return &transaction{n: g.made, time: at, script: "jobs/load.py", version: "v1", sources: []store{source}, targets: []store{target}}
}

// scatter makes a batch a minute, each spread so widely that its index blocks land near the root.
// Every batch rewrites the same few rows, and reads ranges that can go no deeper.
func (g *generator) scatter(start time.Time, batches, size int) (all []model) {
	for b := range batches {
		var batch model
		for i := range size {
			line, key := 1+g.Uint64N(1<<40), strconv.FormatUint(g.Uint64N(1<<50), 10)
			source, target := lines(line, line), row(pick(g, key, key, key, "k"+key))
			next := line + 2 + g.Uint64N(1<<30)
			if i%2 == 1 { // so many lines that a child of the root splits too
				source.spans = append(source.spans, span{next, next})
			}
			switch i {
			case 0, 1:
				target = row(strconv.Itoa(7 + i))
			case 2:
				source = lines(line, line+1<<38)
			}
			batch = append(batch, g.move(start.Add(time.Duration(b)*time.Minute+time.Duration(i)*time.Millisecond), source, target))
		}
		all = append(all, batch)
	}
	return all
}

// overfill logs enough to make nodes of the record index split, at the root and at a leaf.
func (g *generator) overfill(t *testing.T, db table.DB, rewrites int) model {
	t.Helper()
	batches := g.scatter(epoch, 20, 200)
	for i := range rewrites {
		at := epoch.Add(time.Duration(i) * time.Second)
		batches = append(batches, model{g.move(at, lines(3, 3), row("7")), g.move(at, lines(4, 5), row("8"))})
	}
	for _, batch := range shuffled(g, batches) {
		must.Succeed(t, g.write(t.Context(), db, batch))
	}
	return slices.Concat(batches...)
}

// exams returns selections of what was logged before a time: some records, a rewritten row and a range.
func (g *generator) exams(t *testing.T, m model, until time.Time, samples int) (exams []*exam) {
	t.Helper()
	line := g.Uint64N(1 << 40)
	stores := []store{row("7"), lines(line, line+1<<33)}
	for range samples {
		tx := pick(g, m...)
		read := pick(g, tx.sources[0].spans...)
		stores = append(stores, lines(read.lo, read.hi), tx.targets[0])
	}
	for _, s := range stores {
		e := g.exam(t, m, selection{store: s, since: pick(g, time.Time{}, time.Time{}, epoch.Add(150*time.Second)), until: until})
		e.limit = max(e.limit, len(e.history)/2)
		exams = append(exams, e)
	}
	return exams
}

// checkAll runs exams. Given one about the whole dataset, it lists its records, and so reads every entry of its index.
func checkAll(ctx context.Context, db table.DB, exams []*exam, whole *exam) error {
	for _, e := range exams {
		if err := e.check(ctx, db); err != nil {
			return err
		}
	}
	if whole == nil {
		return nil
	}
	whole.limit = 1000
	return whole.checkRecords(ctx, db)
}

var allUsers = selection{store: store{kind: "relational", dataset: users}}

func openSQLite(t *testing.T, path string) table.DB {
	t.Helper()
	db, err := sqlite.Open(path)
	must.Succeed(t, err)
	t.Cleanup(func() { _ = db.Close() }) // a test may have closed it
	return db
}

func TestInterruptedCompactionChangesNoAnswer(t *testing.T) {
	t.Parallel()
	eachSeed(t, 0, 1, func(t *testing.T, g *generator) {
		path := filepath.Join(t.TempDir(), "overfull.db")
		db := openSQLite(t, path)
		m := g.overfill(t, db, 350)
		must.Succeed(t, db.Close())
		overfull, err := os.ReadFile(path)
		must.Succeed(t, err)
		exams, whole := g.exams(t, m, time.Time{}, 4), g.exam(t, m, allUsers)

		// With a grace, one run splits and a later one deletes.
		for _, graces := range [][]time.Duration{{0}, {time.Hour, time.Nanosecond}} {
			compact := func(db table.DB) (sum journal.Compaction, err error) {
				for _, grace := range graces {
					done, err := journal.Compact(t.Context(), db, grace)
					sum.Split, sum.Deleted = sum.Split+done.Split, sum.Deleted+done.Deleted
					if err != nil {
						return sum, err
					}
				}
				return sum, nil
			}
			for call, interrupted := 0, true; interrupted; call++ {
				path := filepath.Join(t.TempDir(), "copy.db")
				must.Succeed(t, os.WriteFile(path, overfull, 0o600))
				db := openSQLite(t, path)
				done, err := compact(g.breakAt(db, call))
				interrupted = errors.Is(err, errBroken)
				if !interrupted && (err != nil || done.Split < 3 || done.Deleted == 0) {
					t.Fatalf("graces %v: compaction did %+v, want several splits: %v", graces, done, err)
				}
				err = checkAll(t.Context(), db, some(g, exams), whole)
				if err == nil {
					_, err = compact(db)
				}
				if err == nil {
					err = checkAll(t.Context(), db, some(g, exams), whole)
				}
				if err != nil {
					t.Fatalf("graces %v, interrupted at call %d: %v", graces, call, err)
				}
				must.Succeed(t, db.Close())
			}
		}
	})
}

func TestCompactionBesideWritersAndReadersChangesNoAnswer(t *testing.T) {
	for name, open := range map[string]func(testing.TB) table.DB{
		"sqlite":  tabletest.SQLite,
		"lagging": func(t testing.TB) table.DB { return tabletest.Lagging(tabletest.SQLite(t), 1) },
		"dynamo":  tabletest.Dynamo,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			eachSeed(t, 0, 1, func(t *testing.T, g *generator) {
				db, ctx := open(t), t.Context()
				m := g.overfill(t, db, 0)
				settle(db)
				// Readers ask about the time before the writers' transactions, so their answers are fixed.
				now := epoch.Add(24 * time.Hour)
				exams, later := g.exams(t, m, now, 2), g.scatter(now, 20, 200)

				var work, compactors errgroup.Group
				for half := range slices.Chunk(later, len(later)/2) {
					g := newGenerator(g.Uint64())
					work.Go(func() (err error) {
						for _, batch := range append(half[:len(half):len(half)], m[:200]) {
							err = errors.Join(err, g.write(ctx, db, batch))
						}
						return err
					})
					work.Go(func() error { return checkAll(ctx, db, shuffled(newGenerator(uint64(half[0][0].n)), exams), nil) })
				}
				worked := make(chan struct{})
				var splits [2]int
				for i := range splits {
					compactors.Go(func() error {
						for {
							done, err := journal.Compact(ctx, db, 60*db.Grace())
							splits[i] += done.Split
							if err != nil {
								return fmt.Errorf("compacting: %w", err)
							}
							select {
							case <-worked:
								return nil
							case <-time.After(20 * time.Millisecond):
							}
						}
					})
				}
				err := work.Wait()
				close(worked)
				must.Succeed(t, errors.Join(err, compactors.Wait()))
				if splits[0]+splits[1] == 0 {
					t.Fatal("no node was split")
				}

				settle(db)
				_, err = journal.Compact(ctx, db, 0)
				must.Succeed(t, err)
				settle(db)
				m = slices.Concat(append(later, m)...)
				must.Succeed(t, checkAll(ctx, db, g.exams(t, m, time.Time{}, 2), g.exam(t, m, allUsers)))
			})
		})
	}
}
