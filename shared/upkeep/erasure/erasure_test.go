package erasure_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	etlog "etlog/clients/go"
	"etlog/shared/ingest/ingesttest"
	"etlog/shared/lineage"
	"etlog/shared/query"
	"etlog/shared/storage/alias"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/journal"
	"etlog/shared/storage/pack"
	"etlog/shared/storage/table"
	"etlog/shared/storage/table/sqlite"
	"etlog/shared/storage/table/tabletest"
	"etlog/shared/storage/trie"
	"etlog/shared/testing/must"
	"etlog/shared/upkeep"
	"etlog/shared/upkeep/archive/archivetest"
	"etlog/shared/upkeep/erasure"
)

const (
	users  = "postgres://db:5432/app.public.users"
	mart   = "postgres://dw:5432/dw.mart.customers"
	report = "postgres://dw:5432/dw.mart.report"
	secret = "subject-7f3a@example.com"
)

var log = archivetest.Log

func row(dataset, key string) string {
	return fmt.Sprintf(`{"dataset":%q,"row":{"id":%q}}`, dataset, key)
}

func tx(sources, targets string, more ...string) string {
	return `{"script":{"uri":"job.py","version":"v1"},"source":[` + sources + `],"target":[` + targets + `]` + strings.Join(more, "") + "}"
}

func prepare(t *testing.T, db table.DB, downstream bool, stores ...string) (*erasure.Plan, error) {
	t.Helper()
	var regions []*lineage.Region
	for _, store := range stores {
		region, err := lineage.ParseRegion([]byte(store))
		must.Succeed(t, err)
		regions = append(regions, region)
	}
	return erasure.Prepare(t.Context(), db, regions, downstream)
}

func forget(t *testing.T, db table.DB, downstream bool, stores ...string) erasure.Receipt {
	t.Helper()
	plan, err := prepare(t, db, downstream, stores...)
	must.Succeed(t, err)
	must.Succeed(t, plan.Erase(t.Context()))
	return plan.Receipt
}

func ask(t *testing.T, db table.DB, list etlog.List, store string) (items []string) {
	t.Helper()
	parameters := url.Values{}
	if store != "" {
		parameters.Set("store", store)
	}
	for _, item := range ingesttest.Ask[json.RawMessage](t, db, list, parameters) {
		items = append(items, string(item))
	}
	return items
}

func expectGone(t *testing.T, db table.DB, text string) {
	t.Helper()
	if keys := archivetest.Holding(t, db, text); keys != nil {
		t.Errorf("%q is still in %v", text, keys)
	}
}

func expect[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// indexed counts the entries of the record index that have a key.
func indexed(t *testing.T, db table.DB, key string) (count int) {
	t.Helper()
	for _, name := range []table.Name{table.Sources, table.Targets} {
		must.Succeed(t, db.Sweep(t.Context(), name, "i:", func(item table.Item) (err error) {
			var block trie.Block
			if item.Data != nil {
				err = block.Decode(item.Data)
			}
			for _, e := range block.Entries {
				if k := lineage.KeyOf(key); e.Compare(k) <= 0 && k.Compare(e.End()) <= 0 {
					count++
				}
			}
			return err
		}))
	}
	return count
}

func copies(batch, count int) (lines []string) {
	for i := range count {
		key := fmt.Sprintf("user-%d-%d", batch, i)
		lines = append(lines, tx(row(users, key), row(mart, key)))
	}
	return lines
}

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

func (db *pausing) Put(ctx context.Context, items []table.Item) error {
	db.once.Do(db.meanwhile)
	return db.DB.Put(ctx, items)
}

func TestASplitUnderWayDoesNotBringTheKeyBack(t *testing.T) {
	db := tabletest.SQLite(t)
	for batch := range 10 {
		log(t, db, append(copies(batch, 900), tx(row(users, secret), row(mart, secret)))...)
	}
	done, err := journal.Compact(t.Context(), &pausing{DB: db, meanwhile: func() { forget(t, db, true, row(users, secret)) }}, 0)
	must.Succeed(t, err)
	if done.Split == 0 {
		t.Fatal("nothing was split")
	}
	expect(t, "index entries", indexed(t, db, secret), 0)
	expect(t, "records", len(ask(t, db, etlog.Records, `{"dataset":"`+mart+`"}`)), 9000)
}

func TestTheBytesLeaveTheFileAndItsLog(t *testing.T) {
	path := filepath.Join(t.TempDir(), "etlog.db")
	db, err := sqlite.Open(path)
	must.Succeed(t, err)
	defer db.Close()
	holding := func() (files []string) {
		all, _ := filepath.Glob(path + "*")
		for _, file := range all {
			if data, _ := os.ReadFile(file); bytes.Contains(data, []byte(secret)) {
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

func stopsOf(t *testing.T, receipt erasure.Receipt) (stops []string) {
	t.Helper()
	for _, stop := range receipt.Stopped {
		var to struct{ Dataset string }
		must.Succeed(t, json.Unmarshal(stop.To, &to))
		stops = append(stops, to.Dataset+": "+stop.Reason)
	}
	slices.Sort(stops)
	return stops
}

func TestTheReceiptNamesWhatNoSearchFinds(t *testing.T) {
	db := tabletest.SQLite(t)
	const line = `{"dataset":"s3://lake/in/a.csv","line":3}`
	log(t, db, tx(line, row(users, "1"), `,"timestamp":1600000000`), tx(`{"dataset":"s3://lake/in"}`, `{"dataset":"`+mart+`"}`))
	expire(t, db, 1650000000)
	log(t, db, tx(`{"dataset":"s3://lake/in/a.csv","bytes":"0-9"}`, row(report, "1")))
	receipt := forget(t, db, true, line)
	expect(t, "stops", stopsOf(t, receipt), []string{
		users + ": the detail of this hop has expired",
		mart + ": it was read together with other records",
	})
	expect(t, "unmatched", receipt.Unmatched, []erasure.Addressing{{Dataset: "s3://lake/in/a.csv", Records: "bytes"}})
}

func expire(t *testing.T, db table.DB, before int64) {
	t.Helper()
	must.Succeed(t, upkeep.SetRetention(t.Context(), db, time.Hour))
	_, _, err := upkeep.Expire(t.Context(), db, time.Unix(before, 0).Add(time.Hour))
	must.Succeed(t, err)
}

func TestTheKeyLeavesTheCodeThatExpiryKept(t *testing.T) {
	db := tabletest.SQLite(t)
	log(t, db, `{"run":"r","script":{"code":"delete where id = '`+secret+`'"},"source":[],"target":`+row(users, secret)+"}")
	expire(t, db, 1800000000)
	expect(t, "rewritten", forget(t, db, false, row(users, secret)).Rewritten, 1)
	expectGone(t, db, secret)
	expect(t, "outlines", len(ask(t, db, etlog.History, `{"dataset":"`+users+`"}`)), 1)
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

func TestRunsStayWhenTheirSegmentBecomesCrowded(t *testing.T) {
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
		if even = append(even, fmt.Sprint(2*i+2)); i%10 == 0 {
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

func TestDownstreamTakesOnlyExactHops(t *testing.T) {
	db := tabletest.SQLite(t)
	lines := func(file, ranges string) string {
		return `{"dataset":"s3://out/` + file + `","type":"text","line":"` + ranges + `"}`
	}
	log(t, db,
		tx(row(users, "38"), row(mart, "c38")), tx(row(users, "39"), row(mart, "c39")),
		tx(row(mart, "c38"), lines("a.txt", "3")), tx(lines("a.txt", "3"), row(users, "38")), // a loop
		tx(lines("a.txt", "1-4"), row(report, "sum")),
		tx(row(mart, "c38"), lines("b.txt", "1-100")),
		tx(row(mart, "c38"), `{"dataset":"s3://out/c.txt"}`),
		tx(`{"dataset":"`+mart+`"}`, row("postgres://x:5432/d.public.d", "1")),
	)
	receipt := forget(t, db, true, row(users, "38"))
	expect(t, "stops", stopsOf(t, receipt), []string{
		report + ": it was read together with other records",
		"postgres://x:5432/d.public.d: the hop does not say which records it read",
		"s3://out/b.txt: the hop does not say which records it wrote",
		"s3://out/c.txt: the hop does not say which records it wrote",
	})
	expect(t, "subjects, removed and rewritten", []int{receipt.Subjects, receipt.Removed, receipt.Rewritten}, []int{3, 5, 1})
	expect(t, "sources of the sum", ask(t, db, etlog.Sources, row(report, "sum")),
		[]string{`{"type":"text","dataset":"s3://out/a.txt","line":"1-2,4","exact":true}`})
	expect(t, "writes of the neighbor", len(ask(t, db, etlog.History, row(mart, "c39"))), 1)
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

func TestRejectsGoOnlyIfTheyMentionTheRecord(t *testing.T) {
	const file = `{"dataset":"s3://landing/people.csv","line":38}`
	for _, c := range []struct {
		subject, text string
		goes          bool
	}{
		{row(users, "38"), `{"target":{"table":"users","row":{"id": 38}}}`, true},
		{row(users, "38"), `{"target":{"table":"USERS","row":{"ID":"38"`, true},
		{row(users, "38"), `{"script":{"code":"delete from users where id=38"}}`, true},
		{row(users, "38"), `{"target":{"table":"orders","row":{"id":38}}}`, false},
		{row(users, "38"), `{"timestamp":"2024-01-01T00:38:00Z","target":{"table":"users","row":{"id":380}}}`, false},
		{row(users, "38"), `{"source":{"line":38},"target":{"table":"users","row":{"id":38.5}}}`, false},
		{row(users, "zoë/o'neil@example.com"), `{"anything":"zo\u00eb/o'neil@example.com"}`, true},
		{row(users, secret), `{"anything":"not` + secret + `"}`, false},
		{row(users, "zoë/o'neil@example.com"), `{"anything":"zo\u00EB/o'neil@example.com"}`, true},
		{row(users, secret), `{"anything":"first line\n` + secret + `"}`, true},
		{row(users, secret), `{"anything":"user_` + secret + `"}`, true},
		{row(users, "38"), `{"script":{"code":"delete from users where id in (7, 38)"}}`, true},
		{row(users, "38"), `{"target":{"table":"users","row":{"order_id":38}}}`, false},
		{row(users, "38"), `{"target":{"uri":"postgres://staging/app","table":"users","row":{"id":38}}}`, false},
		{`{"dataset":"redis://cache/0","key":"u38"}`, `{"target":{"uri":"redis://cache/0","key":["a","u38"]}}`, true},
		{`{"dataset":"redis://cache/0"}`, `{"target":{"uri":"redis://cache/0"}}`, true},
		{`{"dataset":"redis://cache/0"}`, `{"ordinal":0}`, false},
		{`{"dataset":"s3://landing"}`, `{"source":{"uri":"/home/people.csv"}}`, false},
		{`{"dataset":"s3://lake/jobs"}`, `{}`, false}, // the message has jobs/load.py
		{file, `{"source":{"uri":"s3://landing/people.csv","line":[3, 38]}}`, true},
		{file, `{"source":{"uri":"s3://landing/people.csv","line":"30-40"}}`, true},
		{file, `{"source":{"uri":"s3://landing/people.csv","line":3,"column":38}}`, false},
		{`{"dataset":"` + users + `"}`, `{"source":{"uri":"postgres://db/app","table":"users"}}`, true},
		{`{"dataset":"` + users + `"}`, `{"source":{"uri":"postgres://db/app","table":"users_old"}}`, false},
	} {
		db := tabletest.SQLite(t)
		log(t, db, tx(file+`,{"dataset":"redis://cache/0"},{"dataset":"s3://lake/jobs"}`, row(users, "1")), c.text)
		plan, err := prepare(t, db, false, c.subject)
		must.Succeed(t, err)
		_, err = plan.FindRejects(t.Context())
		must.Succeed(t, err)
		expect(t, c.text, plan.Rejects == 1, c.goes)
	}
}

func TestADatasetLeavesTransactionsAndOpenLineageRunsAlike(t *testing.T) {
	event := func(run int, kind, inputs, outputs string) string {
		return fmt.Sprintf(`{"eventType":%q,"eventTime":"2024-03-04T02:0%d:00Z","run":{"runId":"run-%d"},"job":{"namespace":"n","name":"j%[3]d"},`+
			`"inputs":[%s],"outputs":[%s]}`, kind, len(kind), run, inputs, outputs)
	}
	named := func(name string) string { return `{"namespace":"s3://lake","name":"` + name + `"}` }
	gone, other := named("patient-7f3a"), named("other")
	logAll := func(db table.DB, gone, comma string) {
		log(t, db, event(1, "START", gone+comma+other, named("joined")))
		log(t, db, event(1, "COMPLETE", gone+comma+other, named("joined")))
		log(t, db, event(2, "COMPLETE", other, gone+comma+named("copy")))
		log(t, db, tx(`{"dataset":"s3://lake/other"}`, row(mart, "2")))
	}
	db, never := tabletest.SQLite(t), tabletest.SQLite(t)
	logAll(db, gone, ",")
	logAll(never, "", "")
	log(t, db, tx(`{"dataset":"s3://lake/patient-7f3a/part-0.csv","line":2}`, row(mart, "1"), `,"run":"mine"`))

	forget(t, db, false, `{"dataset":"s3://lake/patient-7f3a"}`)
	expectGone(t, db, "patient-7f3a")
	expect(t, "export", archivetest.Export(t, db), archivetest.Export(t, never))
	for _, list := range []etlog.List{etlog.Targets, etlog.History, etlog.Sources} {
		for _, store := range []string{`{"dataset":"s3://lake"}`, `{"dataset":"` + mart + `"}`} {
			expect(t, string(list), ask(t, db, list, store), ask(t, never, list, store))
		}
	}
	expect(t, "datasets", ask(t, db, etlog.Datasets, ""), ask(t, never, etlog.Datasets, ""))
	expect(t, "runs", ask(t, db, etlog.Runs, ""), ask(t, never, etlog.Runs, ""))

	expect(t, "removed by a second erasure", forget(t, db, false, `{"dataset":"s3://lake/patient-7f3a"}`).Removed, 0)
	_, err := prepare(t, db, false, `{"dataset":"s3://lake/othre"}`)
	if unknown, ok := errors.AsType[*query.Unknown](err); !ok || !slices.Contains(unknown.Near, "s3://lake/other") {
		t.Errorf("a mistyped dataset gave %v", err)
	}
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

func TestADatasetLeavesTheCodeOfTheRunsThatNameIt(t *testing.T) {
	query := "select * from patients_7f3a --" + strings.Repeat("-", 400) // long code is stored apart, and shared
	event := func(run, host, inputs string) string {
		return fmt.Sprintf(`{"eventType":"COMPLETE","run":{"runId":%q},"job":{"namespace":"n","name":"j","facets":{"sql":{"query":%q}}},`+
			`"inputs":[{"namespace":%q,"name":"app.public.patients_7f3a"}%s],"outputs":[{"namespace":%[3]q,"name":"app.public.%[1]s"}]}`,
			run, query, "postgres://"+host, inputs)
	}
	const gone = `{"dataset":"postgres://db/app.public.patients_7f3a"}`
	db := tabletest.SQLite(t)
	log(t, db, event("joined", "db", `,{"namespace":"s3://lake","name":"other"}`), event("copied", "db", ""))
	forget(t, db, false, gone)
	expectGone(t, db, "patients_7f3a")

	log(t, db, event("again", "db", ""), event("elsewhere", "staging", ""))
	forget(t, db, false, gone)
	code := map[string]string{}
	for _, run := range ingesttest.Ask[catalog.Run](t, db, etlog.Runs, url.Values{}) {
		code[run.Name] = run.Script.Code
	}
	family, err := catalog.Family(t.Context(), db, "copied")
	must.Succeed(t, err)
	expect(t, "targets of a run whose only input is gone", family[0].Targets, nil)
	masked := strings.Replace(query, "patients_7f3a", "[forgotten]", 1)
	expect(t, "code", code, map[string]string{"joined": masked, "copied": masked, "again": masked, "elsewhere": query})
}

func TestTheReceiptNamesAHopThatWasLoggedMeanwhile(t *testing.T) {
	db := tabletest.SQLite(t)
	log(t, db, tx("", row(users, "38")))
	plan, err := prepare(t, db, true, row(users, "38"))
	must.Succeed(t, err)
	log(t, db, tx(row(users, "38"), row(mart, "c38")))
	must.Succeed(t, plan.Erase(t.Context()))
	expect(t, "stops", stopsOf(t, plan.Receipt), []string{mart + ": the hop was not listed when the erasure began"})
}
