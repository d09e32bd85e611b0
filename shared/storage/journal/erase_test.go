package journal_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"etlog/shared/lineage"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/journal"
	"etlog/shared/storage/pack"
	"etlog/shared/storage/table"
	"etlog/shared/storage/table/meter"
	"etlog/shared/storage/table/tabletest"
	"etlog/shared/storage/trie"
	"etlog/shared/testing/must"
)

func isRow(id int) func(move) bool { return func(m move) bool { return m.job == 0 && m.id == id } }

// expectErased checks that no segment and no block of the targets' index holds a row.
func expectErased(t *testing.T, db table.DB, id int) {
	t.Helper()
	left := moveSet{}
	must.Succeed(t, journal.Sweep(t.Context(), db, left.collect(isRow(id))))
	if len(left) > 0 {
		t.Errorf("segments still hold %v", left)
	}
	for _, item := range indexOfRows(t, db) {
		var block trie.Block
		if len(item.Data) > 0 {
			must.Succeed(t, block.Decode(item.Data))
		}
		if slices.ContainsFunc(block.Entries, func(e trie.Entry) bool { return e.N <= uint64(id) && uint64(id) <= e.Last }) {
			t.Errorf("block %s still lists the row", item.Sort)
		}
	}
}

func TestWhateverAFailedWriterLeftIsErasedWithoutAScan(t *testing.T) {
	t.Parallel()
	for _, moves := range [][]move{load(1, 0, 40), trickle(7)} {
		atEveryCall(t, func() table.DB {
			db := tabletest.SQLite(t)
			write(t, db, load(0, 20, 30))
			return db
		}, func(db table.DB) error { return journal.Write(t.Context(), db, transactions(moves)) }, func(db table.DB) {
			metered := meter.New(db)
			must.Succeed(t, erase(t.Context(), metered, row(0, 7), isRow(7)))
			if metered.Take().Scans > 0 {
				t.Error("the erasure scanned")
			}
			expectErased(t, db, 7)
		})
	}
}

// The row is in a segment with others, in one of its own, and in the inbox.
func TestAnErasureCanBeRepeatedWhereverItIsKilled(t *testing.T) {
	onEachDriver(t, func(t *testing.T, open func(testing.TB) table.DB) {
		moves, logged := slices.Concat(load(0, 0, 40), load(1, 7, 8), trickle(7)), tabletest.SQLite(t)
		write(t, logged, moves[:40])
		write(t, logged, moves[40:41])
		write(t, logged, moves[41:])
		eraseRow := func(db table.DB) error { return erase(t.Context(), db, row(0, 7), isRow(7)) }
		atEveryCall(t, copies(t, logged, open), eraseRow, func(db table.DB) {
			must.Succeed(t, eraseRow(db))
			expectErased(t, db, 7)
			must.Succeed(t, readJob(t.Context(), db, 0, slices.DeleteFunc(slices.Clone(moves), isRow(7)), none))
		})
	})
}

func TestASegmentThatArrivesAfterItsKeyWasErasedIsFoundTheNextTime(t *testing.T) {
	t.Parallel()
	db, finished := tabletest.SQLite(t), tabletest.SQLite(t)
	write(t, db, load(0, 20, 30))
	write(t, finished, load(1, 0, 10))
	items := allItems(t, finished)
	must.Succeed(t, db.Put(t.Context(), itemsOf(items, pack.IndexBlock)))
	must.Succeed(t, erase(t.Context(), db, row(0, 7), isRow(7)))
	must.Succeed(t, db.Put(t.Context(), append(itemsOf(items, pack.Segment), itemsOf(items, pack.Reference)...)))
	must.Succeed(t, erase(t.Context(), db, row(0, 7), isRow(7)))
	expectErased(t, db, 7)
}

func itemsOf(items []table.Item, kind pack.Kind) []table.Item {
	return slices.DeleteFunc(slices.Clone(items), func(item table.Item) bool { return !strings.HasPrefix(item.Partition, kind.Partition) })
}

func TestALogOfFormat1IsScannedOnceForSegmentsThatNothingLists(t *testing.T) {
	t.Parallel()
	db, other := meter.New(readSample(t, everyKind).load(t)), tabletest.SQLite(t)
	write(t, other, load(0, 0, 10))
	must.Succeed(t, db.Put(t.Context(), itemsOf(allItems(t, other), pack.Segment)))
	write(t, db, load(1, 20, 30))
	blocks := countItems(t, db, pack.IndexBlock)

	must.Succeed(t, journal.PrepareErasure(t.Context(), db))
	// Two for that segment, and one for the sample's row that its release took for a summary.
	added := countItems(t, db, pack.IndexBlock) - blocks
	if added != 3 {
		t.Errorf("%d blocks were added", added)
	}
	found := moveSet{}
	must.Succeed(t, journal.NewReader(db).Search(t.Context(), row(0, 7), found.collect(isRow(7))))
	db.Take()
	must.Succeed(t, journal.PrepareErasure(t.Context(), db))
	scans := db.Take().Scans
	if len(found) != 1 || scans > 0 {
		t.Errorf("the index finds %v, and the second erasure scans %d times", found, scans)
	}
}

func TestErasureShrinksAFlowAndARunOfManySegmentsWithoutReadingThem(t *testing.T) {
	t.Parallel()
	const segments = 700
	db := meter.New(tabletest.SQLite(t))
	for id := range segments {
		write(t, db, []move{{second: 60 * id, line: id + 1, id: id, run: "long"}})
	}
	at := func(id int) lineage.Time { return transactions([]move{{second: 60 * id, line: 1}})[0].Time }
	for _, c := range []struct {
		id    int
		units float64
	}{{350, 100}, {0, 450}, {segments - 1, 450}} {
		db.Take()
		must.Succeed(t, erase(t.Context(), db, row(0, c.id), isRow(c.id)))
		units := db.Take().ReadUnits
		if units > c.units {
			t.Errorf("row %d takes %v read units", c.id, units)
		}
	}
	var windows []lineage.Window
	must.Succeed(t, journal.NewReader(db).Flows(t.Context(), lineage.Target, []string{tableOf(0)}, "", func(f *journal.Flow) (bool, error) {
		windows = append(windows, f.Window)
		return true, nil
	}))
	if len(windows) != 1 || windows[0].Has(at(0)) || !windows[0].Has(at(1)) || !windows[0].Has(at(segments-2)) || windows[0].Has(at(segments-1)) {
		t.Errorf("the flows have the windows %v", windows)
	}
	run := must.Value(catalog.Family(t.Context(), db, "long"))[0]
	if lineage.TimeOf(run.Started) != at(1) || lineage.TimeOf(run.Ended) != windows[0].Until {
		t.Errorf("the run lasts from %v to %v", run.Started, run.Ended)
	}
}

func TestADamagedSegmentIsNamedSkippedAndDropped(t *testing.T) {
	t.Parallel()
	for name, spoil := range map[string]func(table.Item) []table.Item{
		"flipped": func(item table.Item) []table.Item {
			item.Data[len(item.Data)/2] ^= 1
			return []table.Item{item}
		},
		"cut short": func(item table.Item) []table.Item { return []table.Item{{Key: item.Key, Data: item.Data[:9]}} },
		"emptied":   func(item table.Item) []table.Item { return []table.Item{{Key: item.Key}} },
		"lost":      func(table.Item) []table.Item { return nil },
	} {
		t.Run(name, func(t *testing.T) {
			db, intact := tabletest.SQLite(t), load(1, 5, 15)
			write(t, db, load(0, 0, 10))
			item := itemsOf(allItems(t, db), pack.Segment)[0]
			write(t, db, intact)
			must.Succeed(t, db.Delete(t.Context(), []table.Key{item.Key}))
			must.Succeed(t, db.Put(t.Context(), spoil(item)))

			damage, _ := errors.AsType[journal.Damage](journal.NewReader(db).Search(t.Context(), row(0, 7), func(journal.Pointer, []lineage.Transaction) {}))
			if pack.Segment.Partition+damage.Segment != item.Partition || !strings.Contains(damage.Error(), damage.Segment) {
				t.Fatalf("a search names %q", damage.Segment)
			}
			ctx := journal.SkipDamaged(t.Context(), func(d journal.Damage) {
				if d.Segment != damage.Segment {
					t.Errorf("%s is reported", d.Segment)
				}
			})
			must.Succeed(t, readJob(ctx, db, 0, intact, none))
			must.Value(journal.Reindex(ctx, db))
			must.Succeed(t, erase(ctx, db, row(0, 5), isRow(5)))

			for _, segment := range itemsOf(append(allItems(t, db), item), pack.Segment) {
				must.Succeed(t, journal.DropSegment(t.Context(), db, strings.TrimPrefix(segment.Partition, pack.Segment.Partition)))
			}
			must.Succeed(t, readJob(t.Context(), db, 0, intact[1:], none))
			expectErased(t, db, 2)
		})
	}
}

func TestADamagedItemOfTheInboxHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	db := tabletest.SQLite(t)
	write(t, db, trickle(0))
	item := itemsOf(allItems(t, db), pack.Inbox)[0]
	item.Data = item.Data[:20]
	must.Succeed(t, db.Put(t.Context(), []table.Item{item}))

	var name string
	done := must.Value(journal.Consolidate(journal.SkipDamaged(t.Context(), func(d journal.Damage) { name = d.Segment }), db, 0))
	must.Succeed(t, journal.DropSegment(t.Context(), db, name))
	left := countItems(t, db, pack.Inbox)
	if done.Drained < 7 || left > 0 {
		t.Errorf("%d transactions were drained, and %d items are left", done.Drained, left)
	}
}
