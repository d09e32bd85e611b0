package ingest_test

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	etlog "etlog/clients/go"
	"etlog/shared/access"
	"etlog/shared/formats/openlineage/openlineagetest"
	"etlog/shared/ingest"
	it "etlog/shared/ingest/ingesttest"
	"etlog/shared/lineage"
	"etlog/shared/storage/pack"
	"etlog/shared/storage/table"
	"etlog/shared/storage/table/sqlite"
	"etlog/shared/storage/table/tabletest"
	"etlog/shared/testing/must"
	"etlog/shared/upkeep"
	"etlog/shared/upkeep/archive"
	"etlog/shared/upkeep/archive/archivetest"
	"etlog/shared/upkeep/erasure"
)

// A busyDB takes a while over each commit, so that senders meet.
type busyDB struct{ table.DB }

func (db busyDB) Together(ctx context.Context, calls func(context.Context) error) error {
	time.Sleep(10 * time.Millisecond)
	return db.DB.Together(ctx, calls)
}

// completion is the event of a run that wrote a bucket.
func completion(run, bucket string) string {
	return fmt.Sprintf(`{"eventType":"COMPLETE","eventTime":"1999-03-04T02:00:00Z","run":{"runId":%q},"job":{"namespace":"etl","name":"load"},`+
		`"outputs":[{"namespace":"s3://%s","name":"out"}]}`, run, bucket)
}

// others are the events that make a log busy. They are stored at once.
var others = []string{completion("other", "other"), completion("other", "other"), completion("other", "other")}

// sendUnderLoad leaves the log as a server does that is killed after its last reply.
func sendUnderLoad(t *testing.T, db table.DB, events ...string) {
	t.Helper()
	c := ingest.NewCommitter(busyDB{db})
	must.Succeed(t, errors.Join(sendTogether(t.Context(), c, others...)...))
	must.Succeed(t, errors.Join(sendTogether(t.Context(), c, events...)...))
}

func deferredIn(t *testing.T, db table.DB) (items []table.Item) {
	t.Helper()
	for item, err := range table.Scan(t.Context(), db, table.Range{Table: table.Catalog, Partition: pack.DeferredEvent.Partition}) {
		must.Succeed(t, err)
		items = append(items, item)
	}
	return items
}

// deferredLog returns a log in which all of some events are deferred.
func deferredLog(t *testing.T, events ...string) table.DB {
	t.Helper()
	db := tabletest.SQLite(t)
	sendUnderLoad(t, db, events...)
	if got := len(deferredIn(t, db)); got != len(events) {
		t.Fatalf("%d of %d events are deferred", got, len(events))
	}
	return db
}

func expectRuns(t *testing.T, db table.DB, want ...string) {
	t.Helper()
	var got []string
	for _, run := range it.Ask[struct{ Run string }](t, db, etlog.Runs, url.Values{}) {
		if run.Run != "other" {
			got = append(got, run.Run)
		}
	}
	slices.Sort(got)
	if !slices.Equal(got, want) {
		t.Errorf("the log has the runs %v, want %v", got, want)
	}
}

func TestAQuestionSeesEventsThatWereDeferred(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := deferredLog(t, completion("a", "a"), completion("b", "b"))
		expectRuns(t, db, "a", "b")
		if left := deferredIn(t, db); left != nil {
			t.Errorf("%d events are still deferred", len(left))
		}
	})
}

func TestDeferredEventsMakeTheSameLog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var events []string
		for _, e := range openlineagetest.Events(t) {
			events = append(events, string(e))
		}
		direct, deferred := tabletest.SQLite(t), tabletest.SQLite(t)
		archivetest.Log(t, direct, slices.Concat(others, events)...)
		for some := range slices.Chunk(events, 4) {
			sendUnderLoad(t, deferred, some...)
		}
		if got := len(deferredIn(t, deferred)); got < len(events)/2 {
			t.Fatalf("only %d of %d events are deferred", got, len(events))
		}
		var exports [][]string
		for _, db := range []table.DB{direct, deferred} {
			must.Value(upkeep.Run(t.Context(), db, 0))
			exports = append(exports, slices.Sorted(slices.Values(archivetest.Export(t, db))))
		}
		if diff := cmp.Diff(exports[0], exports[1]); diff != "" {
			t.Error(diff)
		}
	})
}

func TestFewEventsStayDeferredWithoutAnyQuestion(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const sent = 3000
		db := tabletest.SQLite(t)
		c := ingest.NewCommitter(busyDB{db})
		var events, runs []string
		for i := range sent {
			runs = append(runs, fmt.Sprintf("r%04d", i))
			events = append(events, completion(runs[i], "a"))
		}
		for some := range slices.Chunk(events, 50) {
			must.Succeed(t, errors.Join(sendTogether(t.Context(), c, some...)...))
		}
		if left := len(deferredIn(t, db)); left == 0 || left > sent/2 {
			t.Errorf("%d of %d events are deferred", left, sent)
		}
		expectRuns(t, db, runs...)
	})
}

// A faultyDB fails one write.
type faultyDB struct {
	table.DB
	left atomic.Int64
}

func (db *faultyDB) fault() error {
	if db.left.Add(-1) == 0 {
		return errors.New("the disk failed")
	}
	return nil
}

func (db *faultyDB) Put(ctx context.Context, items []table.Item) error {
	return errors.Join(db.DB.Put(ctx, items), db.fault())
}

func (db *faultyDB) Delete(ctx context.Context, keys []table.Key) error {
	return errors.Join(db.DB.Delete(ctx, keys), db.fault())
}

func (db *faultyDB) Swap(ctx context.Context, items []table.Item) ([]table.Key, error) {
	lost, err := db.DB.Swap(ctx, items)
	return lost, errors.Join(err, db.fault())
}

func TestNoFaultOfAWriteLosesADeferredEvent(t *testing.T) {
	for write, failed := int64(1), true; failed; write++ {
		synctest.Test(t, func(t *testing.T) {
			db := &faultyDB{DB: deferredLog(t, completion("a", "a"), completion("b", "b"))}
			db.left.Store(write)
			failed = ingest.StoreDeferred(t.Context(), db) != nil
			if !failed && write < 5 {
				t.Fatalf("write %d did not fail", write)
			}
			expectRuns(t, db.DB, "a", "b")
			if rejects := it.Rejects(t, db.DB); rejects != nil {
				t.Errorf("a fault of write %d left the rejects %v", write, rejects)
			}
		})
	}
}

func TestADeferredEventThatCannotBeStoredHoldsUpNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		events := []string{completion("a", "a"), completion("b", "poison"), completion("c", "c"), completion("d", "d")}
		db := &slowDB{DB: deferredLog(t, events...), fault: func(context.Context) error { return table.ErrLimit }}
		expectRuns(t, db, "a", "c", "d")
		rejects := it.Rejects(t, db)
		if len(rejects) != 1 || !strings.Contains(rejects[0].Text, poison) || !strings.Contains(rejects[0].Message, "limit") {
			t.Errorf("the rejects are %v", rejects)
		}
	})
}

func TestADeferredEventOfALaterReleaseIsKept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := deferredLog(t, completion("a", "a"))
		items := deferredIn(t, db)
		items[0].Data[0] = 77
		must.Succeed(t, db.Put(t.Context(), items))
		err := ingest.StoreDeferred(t.Context(), db)
		if !errors.Is(err, pack.ErrNewer) || len(deferredIn(t, db)) != 1 {
			t.Errorf("got %v, and %d events are left", err, len(deferredIn(t, db)))
		}
	})
}

// The first release opens only a file whose header has the layout 1.
func TestAFileStopsTheFirstReleaseJustWhileEventsAreDeferred(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "etlog.db")
		layoutAfter := func(work func(table.DB)) uint32 {
			db := must.Value(sqlite.Open(path))
			work(db)
			must.Succeed(t, db.Close())
			return binary.BigEndian.Uint32(must.Value(os.ReadFile(path))[60:])
		}
		if layout := layoutAfter(func(db table.DB) { sendUnderLoad(t, db, completion("a", "a")) }); layout == 1 {
			t.Error("the first release would miss a deferred event")
		}
		if layout := layoutAfter(func(db table.DB) { expectRuns(t, db, "a") }); layout != 1 {
			t.Errorf("the file keeps the layout %d", layout)
		}
	})
}

func TestDeferredEventsOutlastDamageUntilReindexingMendsIt(t *testing.T) {
	for kind, kept := range map[pack.Kind][]string{pack.Flow: {"a", "b"}, pack.RunRecord: {"b"}} { // which nothing can rebuild
		synctest.Test(t, func(t *testing.T) {
			db := tabletest.SQLite(t)
			archivetest.Log(t, db, completion("a", "a"))
			var damaged []table.Item
			for _, name := range table.Names {
				must.Succeed(t, db.Sweep(t.Context(), name, kind.Partition, func(item table.Item) error {
					damaged = append(damaged, table.Item{Key: item.Key, Data: []byte{1, 0xff}})
					return nil
				}))
			}
			sendUnderLoad(t, db, completion("a", "a"), completion("b", "a"))
			must.Succeed(t, db.Put(t.Context(), damaged))
			err := ingest.StoreDeferred(t.Context(), db)
			if err == nil || !strings.Contains(err.Error(), "etlog reindex") || len(deferredIn(t, db)) != 2 {
				t.Fatalf("with a damaged %s, got %v, and %d events are left", kind.Name, err, len(deferredIn(t, db)))
			}
			must.Value(archive.Reindex(t.Context(), db))
			if rejects := it.Rejects(t, db); len(rejects) != 2-len(kept) {
				t.Errorf("a damaged %s leaves the rejects %v", kind.Name, rejects)
			}
			expectRuns(t, db, "a", "b")
		})
	}
}

func TestAnEventTooLargeForAnItemIsStoredAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var outputs []string
		for output := range 40 {
			var fields []string
			for field := range 150 {
				fields = append(fields, fmt.Sprintf(`{"name":"c%d","description":%q}`, field, strings.Repeat(rand.Text()+" ", 2)+rand.Text()+rand.Text()+rand.Text()))
			}
			outputs = append(outputs, fmt.Sprintf(`{"namespace":"s3://b","name":"out%d","facets":{"schema":{"fields":[%s]}}}`, output, strings.Join(fields, ",")))
		}
		db := tabletest.SQLite(t)
		sendUnderLoad(t, db, `{"eventType":"COMPLETE","run":{"runId":"a"},"job":{"namespace":"etl","name":"load"},"outputs":[`+strings.Join(outputs, ",")+`]}`)
		expectRuns(t, db, "a")
	})
}

func TestAnErasureReachesDeferredEventsAndTheirReplays(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const forgotten = "s3://private/out"
		db := deferredLog(t, completion("a", "private"), completion("b", "b"))
		region := must.Value(new(lineage.Parser).Region([]byte(`{"dataset":"` + forgotten + `"}`)))
		plan := must.Value(erasure.PrepareToErase(t.Context(), db, erasure.Request{Regions: []*lineage.Region{region}}))
		sendUnderLoad(t, db, completion("c", "private"))
		must.Succeed(t, plan.Erase(t.Context()))
		sendUnderLoad(t, db, completion("a", "private"), completion("b", "b"))
		if keys := archivetest.Holding(t, db, forgotten); keys != nil {
			t.Errorf("the name is still in %v", keys)
		}
		expectRuns(t, db, "a", "b", "c")
	})
}

func TestALimitedKeyCannotTakeOverADeferredRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := deferredLog(t, completion("a", "theirs"))
		ctx := access.With(t.Context(), access.View{{Scope: access.Write, Datasets: []string{"s3://mine"}}})
		errs := sendTogether(ctx, ingest.NewCommitter(db), completion("a", "mine"))
		if !errors.Is(errs[0], access.ErrDenied) {
			t.Errorf("got %v", errs[0])
		}
	})
}

type readOnlyDB struct{ table.DB }

func (readOnlyDB) Together(context.Context, func(context.Context) error) error {
	return table.ErrReadOnly
}

func TestAReaderWhoMayNotWriteWaitsForTheServer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := deferredLog(t, completion("a", "a"))
		err := ingest.StoreDeferred(t.Context(), readOnlyDB{db})
		if !errors.Is(err, table.ErrReadOnly) || !strings.Contains(err.Error(), "must be stored first") {
			t.Errorf("without a server, the reader gets %v", err)
		}
		time.AfterFunc(2*time.Second, func() { must.Value(upkeep.Run(t.Context(), db, 0)) })
		expectRuns(t, readOnlyDB{db}, "a")
		time.Sleep(time.Minute)
	})
}
