package journal_test

import (
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"etlog/shared/lineage"
	"etlog/shared/storage/journal"
	"etlog/shared/storage/pack"
	"etlog/shared/storage/table"
	"etlog/shared/storage/table/tabletest"
	"etlog/shared/testing/must"
)

// changesOfALeaf returns batches that write some rows of one leaf again and again, each time from another line.
// Row 12 is written only at the start, and rows 0 and 6 never.
func changesOfALeaf(seed uint64, count int) (batches [][]move) {
	random := rand.New(rand.NewPCG(seed, 0))
	for second := range count {
		id := 1 + random.IntN(4)
		if second < 3 {
			id = 11
		}
		batches = append(batches, []move{{second: second, line: 1000 + second, id: id}, {second: second, line: 1000 + second, id: id + 1}})
	}
	return batches
}

func leafLog(t *testing.T, seed uint64, count int) (table.DB, []move) {
	db, batches := tabletest.SQLite(t), changesOfALeaf(seed, count)
	for _, batch := range batches {
		write(t, db, batch)
	}
	return db, slices.Concat(batches...)
}

func compact(ctx context.Context, db table.DB) error {
	_, err := journal.Compact(ctx, db, 0)
	return err
}

func indexOfRows(t *testing.T, db table.DB) (items []table.Item) {
	t.Helper()
	for item, err := range table.Scan(t.Context(), db, table.Range{Table: table.Targets, Partition: pack.IndexBlock.Partition + table.Digest(tableOf(0)), Consistent: true}) {
		must.Succeed(t, err)
		items = append(items, item)
	}
	return items
}

// expectEveryRow checks that a range of keys has a segment for each row before its past is read, and all of them after that.
// It returns how many it had before.
func expectEveryRow(t *testing.T, db table.DB, moves []move) (segments int) {
	t.Helper()
	all, found := func(move) bool { return true }, moveSet{}
	rows := func(moves moveSet) map[int]bool {
		ids := map[int]bool{}
		for m := range moves {
			ids[m.id] = true
		}
		return ids
	}
	reader := journal.NewReader(table.Consistent(db))
	search := journal.Search{Side: lineage.Target, Datasets: []string{tableOf(0)}, Window: lineage.Always, SkipRepeats: true}
	keys := must.Value(reader.KeyRange(t.Context(), search, journal.FirstRecord, 100))
	must.Succeed(t, reader.Read(t.Context(), keys.Pointers, found.collect(all)))
	if got, want := rows(found), rows(setOf(moves, all)); !maps.Equal(got, want) {
		t.Errorf("without its past, the index lists the rows %v, want %v", got, want)
	}
	must.Succeed(t, reader.Read(t.Context(), must.Value(reader.Past(t.Context(), &keys, nil)), found.collect(all)))
	if !maps.Equal(found, setOf(moves, all)) {
		t.Errorf("with its past, the index leads to %d of %d moves", len(found), len(moves))
	}
	return len(keys.Pointers)
}

func TestALeafKeepsOnlyTheLatestOfItsRowsAtHand(t *testing.T) {
	t.Parallel()
	for seed, every := range []int{1, 30, 300} {
		db, batches := tabletest.SQLite(t), changesOfALeaf(uint64(seed), 300)
		random := rand.New(rand.NewPCG(uint64(seed), 1))
		random.Shuffle(100, func(i, j int) { batches[3*i], batches[3*j] = batches[3*j], batches[3*i] }) // a third arrive out of order
		for i, batch := range batches {
			write(t, db, batch)
			if (i+1)%every == 0 {
				must.Succeed(t, compact(t.Context(), db))
			}
		}
		moves := slices.Concat(batches...)
		if segments := expectEveryRow(t, db, moves); segments > 150 {
			t.Errorf("compacted every %d writes, the leaf lists %d segments", every, segments)
		}
		must.Succeed(t, readJob(t.Context(), db, 0, moves, none))
		for id := range 14 {
			expectLatest(t, db, moves, id)
		}
	}
}

func TestASplitIntoAPastLosesNothingWhereverItIsKilled(t *testing.T) {
	onEachDriver(t, func(t *testing.T, open func(testing.TB) table.DB) {
		logged, moves := leafLog(t, 1, 70)
		atEveryCall(t, copies(t, logged, open), func(db table.DB) error { return compact(t.Context(), db) }, func(db table.DB) {
			expectEveryRow(t, db, moves)
			must.Succeed(t, compact(t.Context(), db))
			if segments := expectEveryRow(t, db, moves); segments > 50 {
				t.Errorf("the leaf still lists %d segments", segments)
			}
		})
	})
}

func TestErasingTheLatestWritesOfARowRecallsItsPast(t *testing.T) {
	t.Parallel()
	logged, moves := leafLog(t, 1, 70)
	must.Succeed(t, compact(t.Context(), logged))
	latest := func(m move) bool { return m.id == 12 && m.second > 0 }
	eraseLatest := func(db table.DB) error { return erase(t.Context(), db, row(0, 12), latest) }
	atEveryCall(t, copies(t, logged, tabletest.SQLite), eraseLatest, func(db table.DB) {
		must.Succeed(t, eraseLatest(db))
		expectEveryRow(t, db, slices.DeleteFunc(slices.Clone(moves), latest))
	})
}

// beforeSplit does something between a compaction's read of a node and its write of the children.
type beforeSplit struct {
	table.DB
	do func() error
}

func (db beforeSplit) Together(ctx context.Context, calls func(context.Context) error) error {
	if err := db.do(); err != nil {
		return err
	}
	return db.DB.Together(ctx, calls)
}

func TestNothingNamesALeafOnceItsRowsAreGone(t *testing.T) {
	t.Parallel()
	eraseAll := func(db table.DB) (err error) {
		for id := range 16 {
			err = errors.Join(err, erase(t.Context(), db, row(0, id), isRow(id)))
		}
		return err
	}
	for name, remove := range map[string]func(table.DB) error{
		"erased": eraseAll,
		"erased beside a split": func(db table.DB) error {
			return compact(t.Context(), beforeSplit{db, sync.OnceValue(func() error { return eraseAll(db) })})
		},
		"expired": func(db table.DB) error {
			expiry := journal.Expiry{DB: db, Horizon: lineage.TimeOf(time.Unix(1_800_000_000, 0)), InTime: journal.Timer(t.Context())}
			_, err := expiry.Prune(t.Context(), lineage.Target, tableOf(0), "")
			return err
		},
	} {
		db, _ := leafLog(t, 1, 70)
		must.Succeed(t, compact(t.Context(), db))
		for _, batch := range changesOfALeaf(1, 140)[70:] {
			write(t, db, batch)
		}
		must.Succeed(t, remove(db))
		if left := table.Keys(indexOfRows(t, db)); len(left) > 0 {
			t.Errorf("%s rows leave %v", name, left)
		}
	}
}

func TestANodeWithAPastStopsTheFirstRelease(t *testing.T) {
	t.Parallel()
	db, _ := leafLog(t, 1, 70)
	must.Succeed(t, compact(t.Context(), db))
	stops := func(item table.Item) bool {
		_, err := pack.IndexBlock.At(1).Open(item.Data)
		return errors.Is(err, pack.ErrNewer) && strings.HasPrefix(item.Sort, "20#")
	}
	if !slices.ContainsFunc(indexOfRows(t, db), stops) {
		t.Error("a reader of version 1 would miss the past in silence")
	}
}

func TestSplitsOfALeafBesideWritersReadersAndErasureChangeNoAnswer(t *testing.T) {
	onEachDriver(t, func(t *testing.T, open func(testing.TB) table.DB) {
		logged, moves := leafLog(t, 2, 70)
		db, ctx := copies(t, logged, open)(), t.Context()
		later := changesOfALeaf(2, 150)[70:]
		erased := func(m move) bool { return m.id == 12 && m.second > 0 || m.id == 3 && m.second < 70 }
		unsure := func(m move) bool { return erased(m) || m.second >= 70 }
		var work errgroup.Group
		repeat := func(times int, step func(i int) error) {
			work.Go(func() (err error) {
				for i := 0; i < times && err == nil; i++ {
					err = step(i)
				}
				return err
			})
		}
		repeat(len(later), func(i int) error { return journal.Write(ctx, db, transactions(later[i])) })
		repeat(2, func(i int) error { return erase(ctx, db, row(0, []int{12, 3}[i]), erased) })
		repeat(20, func(i int) error {
			search, found := row(0, 1+i%5), moveSet{}
			search.Descending = true
			sure := func(m move) bool { return m.id == 1+i%5 && !unsure(m) }
			err := db.View(ctx, func(r table.Reader) error { return journal.NewReader(r).Search(ctx, search, found.collect(sure)) })
			if want := setOf(moves, sure); !maps.Equal(found, want) {
				t.Errorf("row %d has %d moves, want %d", 1+i%5, len(found), len(want))
			}
			return err
		})
		compactions := 1
		if db.Atomic() { // elsewhere the lease keeps two apart
			compactions = 2
		}
		for range compactions {
			repeat(20, func(int) error {
				time.Sleep(5 * time.Millisecond)
				_, err := journal.Compact(ctx, db, db.Grace())
				return err
			})
		}
		must.Succeed(t, work.Wait())
		must.Succeed(t, compact(ctx, db))
		expectEveryRow(t, db, slices.DeleteFunc(slices.Concat(moves, slices.Concat(later...)), erased))
	})
}
