package consumer_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	etlog "etlog/clients/go"
	"etlog/shared/ingest/consumer"
	it "etlog/shared/ingest/ingesttest"
	"etlog/shared/ingest/queue"
	"etlog/shared/storage/journal"
	"etlog/shared/storage/table"
	"etlog/shared/storage/table/tabletest"
	"etlog/shared/testing/must"
)

// A faultyDB asks before each call whether to fail it. Of a write that fails, it applies what is returned.
type faultyDB struct {
	table.DB
	fault func(items []table.Item) (applied []table.Item, err error)
}

func (db faultyDB) Get(ctx context.Context, keys []table.Key, consistent bool) ([]table.Item, error) {
	if _, err := db.fault(nil); err != nil {
		return nil, err
	}
	return db.DB.Get(ctx, keys, consistent)
}

func (db faultyDB) Put(ctx context.Context, items []table.Item) error {
	if applied, err := db.fault(items); err != nil {
		return errors.Join(err, db.DB.Put(ctx, applied))
	}
	return db.DB.Put(ctx, items)
}

func (db faultyDB) Swap(ctx context.Context, items []table.Item) ([]table.Key, error) {
	if applied, err := db.fault(items); err != nil {
		_, swapErr := db.DB.Swap(ctx, applied)
		return nil, errors.Join(err, swapErr)
	}
	return db.DB.Swap(ctx, items)
}

var errReset = errors.New("connection reset")

// consumeWithFault fails the storage call with this number, in part. If that kills the writer, no later
// call gets through and nothing is acknowledged. It returns the messages to deliver again.
func consumeWithFault(ctx context.Context, c consumer.Consumer, batch []queue.Message, call int, kill bool, seed uint64) (again []queue.Message, struck bool) {
	var calls atomic.Int64
	c.DB = faultyDB{c.DB, func(items []table.Item) ([]table.Item, error) {
		n := int(calls.Add(1))
		switch {
		case n == call:
			random := rand.New(rand.NewPCG(seed, 0))
			share := random.IntN(4) // none, some, most or all
			applied := slices.DeleteFunc(slices.Clone(items), func(table.Item) bool { return random.IntN(3) >= share })
			return applied, []error{table.ErrBusy, errReset}[random.IntN(2)]
		case n > call && kill:
			return nil, errReset
		}
		return nil, nil
	}}
	failed := c.Consume(ctx, batch).Failed
	struck = int(calls.Load()) >= call
	if struck && kill {
		return batch, true
	}
	return slices.DeleteFunc(slices.Clone(batch), func(m queue.Message) bool { return !slices.Contains(failed, m.ID) }), struck
}

// A workload is messages of every kind whose rows overlap.
type workload struct {
	messages []queue.Message
	rows     map[string][]int // by message
	all      []int
}

func newWorkload(t *testing.T, bucket it.Bucket, n int) workload {
	w := workload{rows: map[string][]int{}, all: it.Upto(2*n + 1)}
	var bodies []string
	for i := range n {
		rows := []int{2*i + 1, 2*i + 2, 2*i + 3}
		// The last row is the next message's first: the same transaction in another body.
		text := strings.ReplaceAll(it.Lines(rows...), `{"script"`, `{"timestamp":"2024-03-04T02:00:00Z","script"`) + "{broken\n"
		switch i % 4 {
		case 1:
			text = it.Packed(text)
		case 2:
			text = sns(text)
		case 3:
			text = bucket.Put(t, fmt.Sprint(i), strings.TrimSuffix(text, "{broken\n"))
		}
		bodies, w.rows[fmt.Sprint(i)] = append(bodies, text), rows
	}
	w.messages = messages(bodies...)
	return w
}

// expectOnce requires each of some rows exactly once in every answer, and no row twice.
func expectOnce(t *testing.T, db table.DB, rows []int) {
	t.Helper()
	type record struct {
		Record  it.Row
		Sources []any
	}
	answers := map[string][]int{"history": it.Stored(t, db)}
	for _, r := range it.Ask[record](t, db, etlog.Records, url.Values{"dataset": {it.Target}}) {
		for range r.Sources {
			answers["records"] = append(answers["records"], r.Record.ID())
		}
	}
	for _, r := range it.Ask[it.Row](t, db, etlog.Targets, url.Values{"dataset": {it.Source}, "line": {"1-1000"}}) {
		answers["targets"] = append(answers["targets"], r.ID())
	}
	for _, row := range rows {
		one := url.Values{"dataset": {it.Target}, "row": {fmt.Sprintf(`{"id":%d}`, row)}}
		for _, source := range it.Ask[struct{ Line int }](t, db, etlog.Sources, one) {
			answers["sources"] = append(answers["sources"], source.Line)
		}
	}
	for _, question := range []string{"history", "records", "targets", "sources"} {
		got := slices.Sorted(slices.Values(answers[question]))
		if len(slices.Compact(slices.Clone(got))) < len(got) || slices.ContainsFunc(rows, func(row int) bool { return !slices.Contains(got, row) }) {
			t.Fatalf("%s has rows %v; want each of %v once", question, got, rows)
		}
	}
	flows := it.Ask[any](t, db, etlog.Sources, url.Values{"dataset": {it.Target}})
	if len(rows) > 0 && len(flows) != 1 {
		t.Fatalf("the table has the sources %v; want one", flows)
	}
}

func (w workload) acknowledged(again []queue.Message) (rows []int) {
	for id, its := range w.rows {
		if !slices.ContainsFunc(again, func(m queue.Message) bool { return m.ID == id }) {
			rows = append(rows, its...)
		}
	}
	slices.Sort(rows)
	return slices.Compact(rows)
}

func (w workload) expectWhole(t *testing.T, c *consumer.Consumer) {
	t.Helper()
	it.Expect(t, c.DB, w.all...)
	expectOnce(t, c.DB, w.all)
	expectReject(t, c, "not valid JSON")
}

func TestFaultAtEveryCall(t *testing.T) {
	bucket := it.NewBucket(t, "")
	w := newWorkload(t, bucket, 8)
	for seed := range uint64(6) {
		for call, struck := 1, true; struck; call++ {
			t.Run(fmt.Sprintf("seed %d call %d", seed, call), func(t *testing.T) {
				c, random := reading(t, bucket), rand.New(rand.NewPCG(seed, uint64(call)))
				var again []queue.Message
				again, struck = consumeWithFault(t.Context(), *c, w.messages, call, seed%2 == 1, random.Uint64())
				if !struck && call < 8 {
					t.Fatal("the writer made too few calls for this test to mean much")
				}
				expectOnce(t, c.DB, w.acknowledged(again))

				again = append(slices.Clone(again), w.messages[random.IntN(len(w.messages))]) // SQS may repeat any
				random.Shuffle(len(again), func(i, j int) { again[i], again[j] = again[j], again[i] })
				for batch := range slices.Chunk(again, 1+random.IntN(3)) {
					failed := c.Consume(t.Context(), batch).Failed
					if failed != nil {
						t.Fatalf("messages %v failed again", failed)
					}
				}
				w.expectWhole(t, c)
			})
		}
	}
}

func TestEightFailingWriters(t *testing.T) {
	bucket := it.NewBucket(t, "")
	w := newWorkload(t, bucket, 60)
	for name, open := range map[string]func(testing.TB) table.DB{"sqlite": tabletest.SQLite, "dynamo": tabletest.Dynamo} {
		t.Run(name, func(t *testing.T) {
			c, random := reading(t, bucket), rand.New(rand.NewPCG(1, 2))
			c.DB = open(t)
			for left := slices.Clone(w.messages); len(left) > 0; {
				random.Shuffle(len(left), func(i, j int) { left[i], left[j] = left[j], left[i] })
				var writers sync.WaitGroup
				var again [8][]queue.Message
				for i := range again {
					batch := left[i*len(left)/len(again) : (i+1)*len(left)/len(again)]
					call, kill, seed := 1+random.IntN(12), random.IntN(2) == 0, random.Uint64()
					writers.Go(func() { again[i], _ = consumeWithFault(t.Context(), *c, batch, call, kill, seed) })
				}
				_, err := journal.Compact(t.Context(), c.DB, 0)
				writers.Wait()
				must.Succeed(t, err)
				left = slices.Concat(again[:]...)
				expectOnce(t, c.DB, w.acknowledged(left))
			}
			w.expectWhole(t, c)
		})
	}
}

func TestPoisonFailsAlone(t *testing.T) {
	poison := func(table string) string {
		return strings.Replace(it.Lines(1), "public.users", "public.poison"+table, 1)
	}
	for name, strike := range map[string]func() error{
		"limit":   func() error { return table.ErrLimit },
		"busy":    func() error { return table.ErrBusy },
		"unknown": func() error { return errReset },
	} {
		for _, at := range [][]int{{0}, {99}, {31, 32}, {5, 50, 70, 71, 90}} {
			t.Run(fmt.Sprint(name, at), func(t *testing.T) {
				db := tabletest.SQLite(t)
				c := &consumer.Consumer{DB: faultyDB{db, func(items []table.Item) ([]table.Item, error) {
					if slices.ContainsFunc(items, func(i table.Item) bool { return strings.Contains(i.Partition+i.Sort, "poison") }) {
						return nil, strike()
					}
					return nil, nil
				}}}
				var bodies, failed []string
				var good []int
				for i := range 100 {
					if slices.Contains(at, i) {
						bodies, failed = append(bodies, poison(fmt.Sprint(i%2))), append(failed, fmt.Sprint(i))
					} else {
						bodies, good = append(bodies, it.Lines(i+1)), append(good, i+1)
					}
				}
				consume(t, c, failed, bodies...)
				it.Expect(t, db, good...)
			})
		}
	}
}

func TestPanicFailsAlone(t *testing.T) {
	db := tabletest.SQLite(t)
	c := &consumer.Consumer{Buckets: []string{"b"}, DB: faultyDB{db, func(items []table.Item) ([]table.Item, error) {
		if len(items) > 0 && len(items[0].Data) > 2000 {
			panic("a long segment")
		}
		return nil, nil
	}}}
	noise := fmt.Sprint(rand.New(rand.NewPCG(1, 1)).Perm(5000))
	// The pointer panics as it is read, since the consumer has no client for it.
	consume(t, c, []string{"1", "3"}, it.Lines(1), `{"note":"`+noise+`",`+it.Lines(9)[1:], it.Lines(2), it.Pointer("b", "k"), it.Lines(3))
	it.Expect(t, db, 1, 2, 3)
}

func TestOutageDoesNotMultiplyCalls(t *testing.T) {
	for _, test := range []struct {
		fault           error
		datasets, calls int
	}{{table.ErrBusy, 1, 1}, {table.ErrBusy, 1000, 5}, {errReset, 1, 5}, {table.ErrNoTables, 1000, 1}} {
		calls := 0
		c := &consumer.Consumer{DB: faultyDB{tabletest.SQLite(t), func([]table.Item) ([]table.Item, error) { calls++; return nil, test.fault }}}
		var bodies []string
		for i := range 1000 {
			bodies = append(bodies, strings.Replace(it.Lines(i+1), "public.users", fmt.Sprint("public.t", i%test.datasets), 1))
		}
		outcome := c.Consume(t.Context(), messages(bodies...))
		if len(outcome.Failed) != len(bodies) || outcome.Accepted > 0 || calls > test.calls {
			t.Errorf("%+v: %d calls, and %d messages failed; want all to fail", test, calls, len(outcome.Failed))
		}
	}
}

func TestLongMessageOutOfTimeFailsAlone(t *testing.T) {
	db := tabletest.SQLite(t)
	ctx, timeUp := context.WithCancel(t.Context())
	defer timeUp()
	c := &consumer.Consumer{DB: faultyDB{db, func(items []table.Item) ([]table.Item, error) {
		if len(items) > 10 {
			timeUp()
			return nil, ctx.Err()
		}
		return nil, nil
	}}}
	long := it.Packed(it.Lines(it.Upto(20_000)...))
	got := c.Consume(ctx, messages(long, it.Lines(1), long, it.Lines(2))).Failed
	if !slices.Equal(got, []string{"0", "2"}) {
		t.Errorf("messages %v failed; want the long ones", got)
	}
	it.Expect(t, db, 1, 2)
}
