package erasure_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	etlog "etlog/clients/go"
	"etlog/shared/ingest"
	"etlog/shared/ingest/ingesttest"
	"etlog/shared/storage/alias"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/journal"
	"etlog/shared/storage/pack"
	"etlog/shared/storage/table"
	"etlog/shared/storage/table/sqlite"
	"etlog/shared/storage/table/tabletest"
	"etlog/shared/testing/must"
	"etlog/shared/upkeep/archive/archivetest"
)

func TestNothingHoldsTheKeyAfterForgettingBesideAWriterAndCompaction(t *testing.T) {
	for name, open := range map[string]func(testing.TB) table.DB{"sqlite": tabletest.SQLite, "dynamo": tabletest.Dynamo} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db := open(t)
			const before, during, size = 12, 12, 400
			for batch := range before {
				log(t, db, append(copies(batch, size), tx(row(users, secret), row(mart, secret), fmt.Sprintf(`,"ordinal":%d`, batch)))...)
			}
			log(t, db, `{"source":`+row(users, secret)+`,"padding":"`+strings.Repeat(rand.Text(), 1000)+`"}`, `{"script":`+row(users, "other"))
			if len(archivetest.Holding(t, db, secret)) <= before || indexed(t, db, secret) == 0 {
				t.Fatal("the search does not see the key")
			}

			ctx, stop := context.WithCancel(t.Context())
			var others sync.WaitGroup
			others.Go(func() {
				for batch := range during {
					log(t, db, copies(before+batch, size)...)
				}
			})
			others.Go(func() {
				for ctx.Err() == nil {
					if _, err := journal.Compact(t.Context(), db, db.Grace()); err != nil {
						t.Error(err)
					}
				}
			})
			receipt := forget(t, db, true, row(users, secret))
			stop()
			others.Wait()

			expect(t, "removed, rejects and subjects", []int{receipt.Removed, receipt.Rejects, receipt.Subjects}, []int{before, 1, 2})
			expectGone(t, db, secret)
			expect(t, "index entries", indexed(t, db, secret), 0)
			expect(t, "records", len(ask(t, db, etlog.Records, `{"dataset":"`+mart+`"}`)), (before+during)*size)
			expect(t, "rejects", len(ask(t, db, etlog.Rejects, "")), 1)
		})
	}
}

// pausing lets something happen between a compaction's read of a node and its write of the children.
type pausing struct {
	table.DB
	once      sync.Once
	meanwhile func()
}

func (db *pausing) Together(ctx context.Context, calls func(context.Context) error) error {
	db.once.Do(db.meanwhile)
	return db.DB.Together(ctx, calls)
}

func TestASplitUnderWayDoesNotBringTheKeyBack(t *testing.T) {
	for _, overtaken := range []bool{false, true} { // by another compaction, which deletes the blocks
		db := tabletest.SQLite(t)
		for batch := range 10 {
			log(t, db, append(copies(batch, 900), tx(row(users, secret), row(mart, secret)))...)
		}
		meanwhile := func() {
			forget(t, db, true, row(users, secret))
			if overtaken {
				must.Value(journal.Compact(t.Context(), db, 0))
			}
		}
		done, err := journal.Compact(t.Context(), &pausing{DB: db, meanwhile: meanwhile}, 0)
		must.Succeed(t, err)
		if done.Split == 0 {
			t.Fatal("nothing was split")
		}
		expect(t, "index entries", indexed(t, db, secret), 0)
		expect(t, "records", len(ask(t, db, etlog.Records, `{"dataset":"`+mart+`"}`)), 9000)
	}
}

// cutOff fails after a number of puts.
type cutOff struct {
	table.DB
	puts int
}

func (db *cutOff) Put(ctx context.Context, items []table.Item) error {
	if db.puts--; db.puts < 0 {
		return errors.New("cut off")
	}
	return db.DB.Put(ctx, items)
}

func TestTheKeyLeavesTheIndexOfASegmentThatWasNeverStored(t *testing.T) {
	db := tabletest.SQLite(t)
	log(t, db, copies(0, 100)...)
	batch := ingest.NewBatch()
	defer batch.Release()
	batch.Add([]byte(strings.Join(append(copies(1, 100), tx(row(users, secret), row(mart, secret))), "\n")), time.Now())
	if batch.Store(t.Context(), &cutOff{db, 1}) == nil {
		t.Fatal("the writer was not cut off")
	}
	log(t, db, append(copies(2, 100), tx(row(users, secret), row(mart, secret)))...)
	expect(t, "index entries before", indexed(t, db, secret), 4)

	expect(t, "removed", forget(t, db, true, row(users, secret)).Removed, 1)
	expect(t, "index entries", indexed(t, db, secret), 0)
}

func TestTheBytesLeaveTheFileAndItsLog(t *testing.T) {
	path := filepath.Join(t.TempDir(), "etlog.db")
	db, err := sqlite.Open(path)
	must.Succeed(t, err)
	defer db.Close()
	holding := func() (files []string) {
		all, _ := filepath.Glob(path + "*")
		for _, file := range all {
			data, _ := os.ReadFile(file)
			if bytes.Contains(data, []byte(secret)) {
				files = append(files, file)
			}
		}
		return files
	}
	for i := range 200 { // short rejects are not compressed
		log(t, db, fmt.Sprintf(`{"n":%d,"target":%s}`, i, row(users, []string{secret, "other"}[i%2])))
	}
	log(t, db, tx("", row(users, secret)))
	if holding() == nil {
		t.Fatal("the search does not see the key")
	}
	forget(t, db, false, row(users, secret))
	expect(t, "files with the key", holding(), nil)
}

func TestATransactionThatNamesOthersIsRewritten(t *testing.T) {
	db := tabletest.SQLite(t)
	log(t, db, `{"timestamp":1700000000,"run":"r","script":{"code":"merge '`+secret+`', 'b'"},"note":"for `+secret+`","kept":1,`+
		`"source":[`+row(users, secret)+","+row(users, "b")+`],"target":`+row(report, "1")+
		`,"columns":{"a":[{"source":0,"column":"x"}],"b":[{"source":1,"column":"y"}]}}`)
	receipt := forget(t, db, false, row(users, secret))
	expect(t, "removed and rewritten", []int{receipt.Removed, receipt.Rewritten}, []int{0, 1})
	expectGone(t, db, secret)
	history := ask(t, db, etlog.History, row(report, "1"))
	_, got, _ := strings.Cut(strings.Join(history, "\n"), `"script":`)
	expect(t, "history", got, `{"code":"merge '[forgotten]', 'b'"},"columns":{"a":[],"b":[{"source":0,"column":"y"}]},`+
		`"source":{"type":"relational","dataset":"`+users+`","row":{"id":"b"}},`+
		`"target":{"type":"relational","dataset":"`+report+`","row":{"id":"1"}},"kept":1}`)
}

func TestLongCodeThatTellsTheKeyLeavesItsRunAndFlow(t *testing.T) {
	db := tabletest.SQLite(t)
	statement := func(second int, key string) string {
		return fmt.Sprintf(`{"timestamp":%d,"run":"r","script":{"code":"delete where id = '%s' --%s"},"source":[],"target":%s}`,
			1700000000+second, key, strings.Repeat("-", 400), row(users, key))
	}
	log(t, db, statement(0, secret))
	log(t, db, statement(1, "z"))
	forget(t, db, false, row(users, secret))
	expectGone(t, db, secret)
	runs := ingesttest.Ask[catalog.Run](t, db, etlog.Runs, url.Values{})
	if len(runs) != 1 || !strings.Contains(runs[0].Script.Code, "'z'") || runs[0].Started.Unix() != 1700000001 {
		t.Errorf("runs: %+v", runs)
	}
}

func TestASegmentInSeveralPartsLeavesNone(t *testing.T) {
	db := tabletest.SQLite(t)
	noise := func() string {
		random := make([]byte, 200<<10)
		_, _ = rand.Read(random)
		return fmt.Sprintf(`,"noise":"%x"`, random)
	}
	log(t, db, tx("", row(users, "a"), noise()), tx("", row(users, "b"), noise()), tx("", row(users, secret), noise()))
	parts := func() (count int) {
		must.Succeed(t, db.Sweep(t.Context(), table.Targets, "s:", func(table.Item) error { count++; return nil }))
		return count
	}
	before := parts()
	forget(t, db, false, row(users, secret))
	expectGone(t, db, secret)
	if after := parts(); after < 2 || after >= before {
		t.Errorf("%d parts became %d", before, after)
	}
	expect(t, "writes", len(ask(t, db, etlog.History, `{"dataset":"`+users+`"}`)), 2)
}

func TestTheKeyLeavesTheCodeThatExpiryKept(t *testing.T) {
	db := tabletest.SQLite(t)
	log(t, db, `{"run":"r","script":{"code":"delete where id = '`+secret+`'"},"source":[],"target":`+row(users, secret)+"}")
	expire(t, db, 1800000000)
	expect(t, "rewritten", forget(t, db, false, row(users, secret)).Rewritten, 1)
	expectGone(t, db, secret)
	expect(t, "summaries", len(ask(t, db, etlog.History, `{"dataset":"`+users+`"}`)), 1)
}

func TestTheKeyLeavesEveryPartOfARewrittenTransaction(t *testing.T) {
	db := tabletest.SQLite(t)
	log(t, db, `{"action":"merge `+secret+`","script":{"code":"f(user_`+secret+`, '\\n`+secret+`')","args":["`+secret+`"],"host":"a"},`+
		`"url":"/u?m=`+url.QueryEscape(secret)+`","note":"削除`+secret+`です","source":[`+row(users, secret)+","+row(users, "b")+`],`+
		`"target":{"dataset":"`+report+`","value":"a\t`+secret+`"}}`)
	forget(t, db, false, row(users, secret))
	_, got, _ := strings.Cut(strings.Join(ask(t, db, etlog.History, `{"dataset":"`+report+`"}`), "\n"), `"action":`)
	expect(t, "history", got, `"merge [forgotten]","script":{"code":"f(user_[forgotten], '\\n[forgotten]')","host":"a"},`+
		`"source":{"type":"relational","dataset":"`+users+`","row":{"id":"b"}},"target":{"type":"relational","dataset":"`+report+`"}}`)
}

func TestAnotherRecordKeepsAValueThatEqualsASmallKey(t *testing.T) {
	db := tabletest.SQLite(t)
	log(t, db, tx("", row(users, "1")+`,{"dataset":"`+users+`","row":{"id":2},"column":"orders","value":1}`))
	forget(t, db, false, row(users, "1"))
	if history := ask(t, db, etlog.History, row(users, "2")); len(history) != 1 || !strings.Contains(history[0], `"value":1`) {
		t.Errorf("history: %v", history)
	}
}

func TestNoNodeOfTheIndexSpellsAnIntegerKey(t *testing.T) {
	db := tabletest.SQLite(t)
	const key, digits = "123456789", "75bcd1" // in hex, but for the last
	log(t, db, tx(row(mart, key), row(users, key)))
	if archivetest.Holding(t, db, digits) == nil {
		t.Fatal("the search does not see the key")
	}
	forget(t, db, false, row(users, key))
	expectGone(t, db, digits)
}

func TestRunsStayWhenTheirSegmentHasTooManyToList(t *testing.T) {
	db := tabletest.SQLite(t)
	lines := []string{tx("", row(users, secret), `,"run":"slow","started":1600000000`)}
	for i := range 10 {
		lines = append(lines, tx("", row(users, fmt.Sprint(i)), fmt.Sprintf(`,"run":"r%d"`, i)))
	}
	log(t, db, lines...)
	forget(t, db, false, row(users, secret))
	expect(t, "runs", len(ask(t, db, etlog.Runs, "")), 10)
}

func TestManyRecordsAreForgottenTogether(t *testing.T) {
	db := tabletest.SQLite(t)
	const count = 3000
	lines := []string{tx(fmt.Sprintf(`{"dataset":"s3://out/a.txt","line":"1-%d"}`, 2*count), row(report, "sum"))}
	var even []string
	for i := range count {
		lines = append(lines, tx(row(users, "38"), fmt.Sprintf(`{"dataset":"s3://out/a.txt","line":%d}`, 2*i+1)),
			tx(row(users, "38"), row(mart, fmt.Sprint(i))))
		even = append(even, fmt.Sprint(2*i+2))
		if i%10 == 0 {
			lines = append(lines, `{"target":`+row(mart, fmt.Sprint(2*i))+"}")
		}
	}
	log(t, db, lines...)
	receipt := forget(t, db, true, row(users, "38"))
	expect(t, "subjects, removed, rewritten and rejects", []int{receipt.Subjects, receipt.Removed, receipt.Rewritten, receipt.Rejects},
		[]int{2*count + 1, 2 * count, 1, count / 20})
	expect(t, "sources of the sum", ask(t, db, etlog.Sources, row(report, "sum")),
		[]string{`{"type":"text","dataset":"s3://out/a.txt","line":"` + strings.Join(even, ",") + `","exact":true}`})
}

// failing refuses to delete rejects, which an erasure does only after it has amended the segments that it knows of.
type failing struct{ table.DB }

var errCutOff = errors.New("cut off")

func (db failing) Delete(ctx context.Context, keys []table.Key) error {
	if len(keys) > 0 && strings.HasPrefix(keys[0].Partition, pack.Reject.Partition) {
		return errCutOff
	}
	return db.DB.Delete(ctx, keys)
}

func TestARerunRemembersTheDescendants(t *testing.T) {
	db := tabletest.SQLite(t)
	log(t, db, tx(row(users, "38"), row(mart, secret)), `{"target":`+row(mart, secret)+"}")
	plan, err := prepare(t, failing{db}, true, row(users, "38"))
	must.Succeed(t, err)
	if err := plan.Erase(t.Context()); !errors.Is(err, errCutOff) {
		t.Fatal(err)
	}
	receipt := forget(t, db, true, row(users, "38"))
	expect(t, "resumed and rejects", []int{receipt.Resumed, receipt.Rejects}, []int{1, 1})
	expectGone(t, db, secret)
}

func TestARecordIsForgottenUnderEveryAlias(t *testing.T) {
	db := tabletest.SQLite(t)
	const replica = "postgres://replica:5432/app.public.users"
	log(t, db, tx("", row(users, secret)), tx(row(replica, secret), row(mart, "1")))
	_, err := alias.Add(t.Context(), db, replica, users)
	must.Succeed(t, err)
	expect(t, "removed", forget(t, db, false, row(users, secret)).Removed, 2)
	expectGone(t, db, secret)
}

func TestAClientsRunKeepsItsEndingWhenItsRowsAreForgotten(t *testing.T) {
	db := tabletest.SQLite(t)
	statement := func(second int, key string) string {
		return fmt.Sprintf(`{"timestamp":%d,"run":"r","script":{"uri":"load.py","code":"delete '%s'"},"source":[],"target":%s}`, 1700000000+second, key, row(users, key))
	}
	log(t, db, statement(0, secret), statement(1, "z"), `{"eventType":"FAIL","run":{"runId":"r"},"job":{"namespace":"","name":"load.py"}}`)
	for _, step := range [][2]string{{secret, "delete 'z'"}, {"z", ""}} {
		forget(t, db, false, row(users, step[0]))
		runs := ingesttest.Ask[catalog.Run](t, db, etlog.Runs, url.Values{})
		if len(runs) != 1 || runs[0].Status != catalog.Failed || runs[0].Script.Code != step[1] {
			t.Errorf("without %s, the runs are %+v", step[0], runs)
		}
	}
	expectGone(t, db, secret)
}
