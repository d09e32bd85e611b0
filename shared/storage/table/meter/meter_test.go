package meter_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/smithy-go/middleware"

	"etlog/shared/storage/table"
	"etlog/shared/storage/table/dynamo"
	"etlog/shared/storage/table/meter"
	"etlog/shared/storage/table/tabletest"
)

func TestConformance(t *testing.T) {
	tabletest.Conformance(t, func(t testing.TB) table.DB { return meter.New(tabletest.SQLite(t)) })
}

func key(sort string) table.Key { return table.Key{Table: table.Targets, Partition: "p", Sort: sort} }

// sized returns an item of exactly size bytes.
func sized(sort, time string, size int) table.Item {
	item := table.Item{Key: key(sort), Time: time, Data: []byte{0}}
	item.Data = make([]byte, size-item.Size()+1)
	return item
}

type call func(context.Context, table.DB) error

func put(items ...table.Item) call {
	return func(ctx context.Context, db table.DB) error { return db.Put(ctx, items) }
}

func remove(keys ...table.Key) call {
	return func(ctx context.Context, db table.DB) error { return db.Delete(ctx, keys) }
}

func swap(items ...table.Item) call {
	return func(ctx context.Context, db table.DB) error {
		_, err := db.Swap(ctx, items)
		return err
	}
}

func get(consistent bool, keys ...table.Key) call {
	return func(ctx context.Context, db table.DB) error {
		_, err := db.Get(ctx, keys, consistent)
		return err
	}
}

func query(ranges ...table.Range) call {
	return func(ctx context.Context, db table.DB) error {
		_, err := db.Query(ctx, ranges...)
		return err
	}
}

func TestPrices(t *testing.T) {
	all := table.Range{Table: table.Targets, Partition: "p"}
	consistent, byTime, first, empty := all, all, all, all
	consistent.Consistent, byTime.ByTime, first.Limit, empty.Partition = true, true, 1, "none"

	for _, test := range []struct {
		name        string
		call        call
		write, read float64
	}{
		{"1 KB", put(sized("new", "", 1024)), 1, 0},
		{"a byte more", put(sized("new", "", 1025)), 2, 0},
		{"rounded per item", put(sized("x", "", 100), sized("y", "", 100)), 2, 0},
		{"one key twice", put(sized("x", "", 5000), sized("x", "", 100)), 1, 0},
		{"shrinking", put(sized("plain", "", 100)), 5, 0},
		{"growing", put(sized("plain", "", 9000)), 9, 0},
		{"new in the index", put(sized("new", "1", 2000)), 2 + 2, 0},
		{"entering the index", put(sized("plain", "1", 100)), 5 + 1, 0},
		{"staying in the index", put(sized("timed", "1", 100)), 3 + 3, 0},
		{"moving in the index", put(sized("timed", "2", 100)), 3 + 3 + 1, 0},
		{"leaving the index", put(sized("timed", "", 100)), 3 + 3, 0},
		{"delete", remove(key("plain"), key("plain")), 5, 0},
		{"delete from the index", remove(key("timed")), 3 + 3, 0},
		{"delete of nothing", remove(key("missing")), 1, 0},
		{"the version counts", swap(sized("new", "1", 1024)), 2 + 2, 0},
		{"a failed condition spares the index", swap(table.Item{Key: key("timed"), Time: "2", Version: 7}), 3, 0},
		{"gets round per item", get(true, key("plain"), key("timed"), key("timed")), 0, 2 + 1},
		{"eventual get", get(false, key("plain"), key("timed")), 0, 1 + 0.5},
		{"miss", get(false, key("missing")), 0, 0.5},
		{"queries round per page", query(consistent), 0, 2},
		{"eventual query", query(all), 0, 1},
		{"several ranges", query(first, byTime, empty), 0, 1 + 0.5 + 0.5},
	} {
		t.Run(test.name, func(t *testing.T) {
			driver := tabletest.SQLite(t)
			db := meter.New(driver)
			err := driver.Put(t.Context(), []table.Item{sized("plain", "", 4097), sized("timed", "1", 3000)})
			if err := errors.Join(err, test.call(t.Context(), db)); err != nil {
				t.Fatal(err)
			}
			want := meter.Usage{WriteUnits: test.write, ReadUnits: test.read, RoundTrips: 1}
			got := db.Take()
			if got != want {
				t.Errorf("got %+v, want %+v", got, want)
			}
		})
	}
}

func TestRoundTrips(t *testing.T) {
	db, ctx := meter.New(tabletest.SQLite(t)), t.Context()
	err := db.View(ctx, func(r table.Reader) error {
		_, getErr := r.Get(ctx, []table.Key{key("a"), key("b")}, true)
		_, queryErr := r.Query(ctx, table.Prefix(table.Sources, "p", ""))
		return errors.Join(getErr, queryErr)
	})
	got, want := db.Take(), (meter.Usage{ReadUnits: 2.5, RoundTrips: 2})
	if got != want || err != nil {
		t.Errorf("a View cost %+v (error %v), want %+v", got, err, want)
	}
	err = errors.Join(db.Put(ctx, nil), get(true)(ctx, db))
	got = db.Take()
	if got != (meter.Usage{}) || err != nil {
		t.Errorf("empty calls cost %+v (error %v)", got, err)
	}
}

// receipts adds up the capacity that the emulator reports for calls to one table.
type receipts struct {
	mu    sync.Mutex
	usage meter.Usage
}

func (*receipts) ID() string { return "receipts" }

func (r *receipts) HandleInitialize(ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler) (middleware.InitializeOutput, middleware.Metadata, error) {
	ask := reflect.ValueOf(in.Parameters).Elem().FieldByName("ReturnConsumedCapacity")
	if ask.IsValid() {
		ask.SetString(string(types.ReturnConsumedCapacityTotal))
	}
	out, metadata, err := next.HandleInitialize(ctx, in)
	r.mu.Lock()
	defer r.mu.Unlock()
	switch reply := out.Result.(type) {
	case *dynamodb.BatchWriteItemOutput:
		r.usage.WriteUnits += *reply.ConsumedCapacity[0].CapacityUnits
	case *dynamodb.PutItemOutput:
		r.usage.WriteUnits += *reply.ConsumedCapacity.CapacityUnits
	case *dynamodb.BatchGetItemOutput:
		r.usage.ReadUnits += *reply.ConsumedCapacity[0].CapacityUnits
	case *dynamodb.QueryOutput:
		r.usage.ReadUnits += *reply.ConsumedCapacity.CapacityUnits
	}
	return out, metadata, err
}

// The emulator reports nothing for index writes, failed conditions and empty pages, so there are none here.
func TestAgreesWithTheEmulator(t *testing.T) {
	var reported receipts
	client := tabletest.Client(t, dynamodb.WithAPIOptions(func(stack *middleware.Stack) error {
		return stack.Initialize.Add(&reported, middleware.Before)
	}))
	db := meter.New(dynamo.New(client, strings.TrimPrefix(tabletest.DynamoLocation(t), dynamo.Scheme)))

	random := rand.New(rand.NewPCG(1, 1))
	for round := range 10 {
		// Sizes lie around the edges of units, where a miscounted byte shows.
		some := func(prefix string) (items []table.Item) {
			for range 30 {
				items = append(items, sized(fmt.Sprint(prefix, random.IntN(1000)), "", 1024*(1+random.IntN(9))+random.IntN(7)-4))
			}
			items, _ = table.AdmitPut(items)
			return items
		}
		written := some("")
		for i, call := range []call{
			put(written...),
			put(some("")...),
			swap(some(fmt.Sprint("swap", round, "-"))...),
			get(round%2 == 0, table.Keys(append(some(""), written...))...),
			query(table.Range{Table: table.Targets, Partition: "p", Limit: 7 * round, Consistent: round%2 == 0}),
			remove(table.Keys(append(some(""), written[:10]...))...),
		} {
			reported.usage = meter.Usage{RoundTrips: 1}
			err := call(t.Context(), db)
			if reported.usage.WriteUnits > 0 {
				reported.usage.ReadUnits = 0 // the meter's own look at the old items
			}
			got := db.Take()
			if err != nil || got != reported.usage {
				t.Errorf("round %d, call %d: metered %+v (error %v), the emulator says %+v", round, i, got, err, reported.usage)
			}
		}
	}
}
