package tabletest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"golang.org/x/sync/errgroup"

	"etlog/shared/storage/table"
	"etlog/shared/testing/must"
)

// Conformance checks that the empty databases from open behave as package table says.
func Conformance(t *testing.T, open func(testing.TB) table.DB) {
	for _, test := range []struct {
		name string
		run  func(fixture)
	}{
		{"PutGetDelete", putGetDelete},
		{"Duplicates", duplicates},
		{"EmptyCalls", emptyCalls},
		{"BigBatches", bigBatches},
		{"Limits", limits},
		{"Swap", swap},
		{"SwapUnderContention", swapUnderContention},
		{"Order", order},
		{"Bounds", bounds},
		{"TimeIndex", timeIndex},
		{"Paging", paging},
		{"Resume", resume},
		{"LargePages", largePages},
		{"ManyRanges", manyRanges},
		{"BadRanges", badRanges},
		{"Sweep", sweep},
		{"View", view},
		{"Together", together},
		{"Cancellation", cancellation},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(fixture{t, open(t)}) })
	}
}

// fixture is one test and its database. Its methods fail the test on an error.
type fixture struct {
	*testing.T
	db table.DB
}

// whole is the partition that item puts things in.
var whole = table.Range{Table: table.Targets, Partition: "p"}

func item(sort, time, data string) table.Item {
	it := table.Item{Key: table.Key{Table: whole.Table, Partition: whole.Partition, Sort: sort}, Time: time}
	if data != "" {
		it.Data = []byte(data)
	}
	return it
}

// numbered returns n items in key order, each with size bytes of data.
func numbered(n, size int) []table.Item {
	items := make([]table.Item, n)
	for i := range items {
		items[i] = item(fmt.Sprintf("%05d", i), "", "")
		items[i].Data = bytes.Repeat([]byte{byte(i)}, size)
	}
	return items
}

func (f fixture) put(items ...table.Item) {
	f.Helper()
	must.Succeed(f, f.db.Put(f.Context(), items))
}

func (f fixture) delete(items ...table.Item) {
	f.Helper()
	must.Succeed(f, f.db.Delete(f.Context(), table.Keys(items)))
}

func (f fixture) pages(r table.Range) (pages [][]table.Item) {
	f.Helper()
	for next := &r; next != nil; {
		reply, err := f.db.Query(f.Context(), *next)
		must.Succeed(f, err)
		pages, next = append(pages, reply[0].Items), reply[0].Rest
	}
	return pages
}

func (f fixture) scan(r table.Range) []table.Item {
	f.Helper()
	return slices.Concat(f.pages(r)...)
}

// wantStored checks that a Get of the keys of asked finds exactly want.
func (f fixture) wantStored(asked []table.Item, want ...table.Item) {
	f.Helper()
	got, err := f.db.Get(f.Context(), table.Keys(asked), true)
	must.Succeed(f, err)
	f.wantItems(sorted(got), sorted(want))
}

func (f fixture) wantItems(got, want []table.Item) {
	f.Helper()
	if len(got) != len(want) {
		f.Fatalf("got %d items, want %d", len(got), len(want))
	}
	for i := range got {
		if !reflect.DeepEqual(got[i], want[i]) {
			f.Fatalf("item %d (-want +got):\n%s", i, gocmp.Diff(want[i], got[i]))
		}
	}
}

// wantSorts checks the sort keys of a range, read in both directions.
func (f fixture) wantSorts(r table.Range, want ...string) {
	f.Helper()
	for _, r.Descending = range []bool{false, true} {
		got := sorts(f.scan(r))
		if r.Descending {
			slices.Reverse(got)
		}
		if !slices.Equal(got, want) {
			f.Errorf("%+v: got %q, want %q", r, got, want)
		}
	}
}

func sorts(items []table.Item) (keys []string) {
	for _, item := range items {
		keys = append(keys, item.Sort)
	}
	return keys
}

func sorted(items []table.Item) []table.Item {
	return slices.SortedFunc(slices.Values(items), func(a, b table.Item) int {
		return cmp.Or(cmp.Compare(a.Table, b.Table), strings.Compare(a.Partition, b.Partition), strings.Compare(a.Sort, b.Sort))
	})
}

func view(f fixture) {
	items := numbered(3, 1)
	f.put(items...)
	must.Succeed(f, f.db.Init(f.Context())) // keeps what is there

	stop := errors.New("stop")
	err := f.db.View(f.Context(), func(r table.Reader) error {
		var group errgroup.Group
		for range 8 {
			group.Go(func() error {
				found, err := r.Get(f.Context(), table.Keys(items), false)
				for item, scanErr := range table.Scan(f.Context(), r, whole) {
					found, err = append(found, item), errors.Join(err, scanErr)
				}
				if len(found) != 2*len(items) {
					f.Errorf("a Get and a Scan found %q, want each item twice", sorts(found))
				}
				return err
			})
		}
		return cmp.Or(group.Wait(), stop)
	})
	if !errors.Is(err, stop) {
		f.Errorf("View returned %v, want its callback's error", err)
	}
}

func together(f fixture) {
	items := numbered(3, 1)
	f.put(items[0])
	must.Succeed(f, f.db.Together(f.Context(), func(ctx context.Context) error {
		must.Succeed(f, f.db.Delete(ctx, table.Keys(items[:1])))
		must.Succeed(f, f.db.Put(ctx, items[1:]))
		found, err := f.db.Get(ctx, table.Keys(items), true)
		f.wantItems(sorted(found), items[1:])
		return err
	}))
	f.wantStored(items, items[1:]...)

	stop := errors.New("stop")
	err := f.db.Together(f.Context(), func(ctx context.Context) error { return errors.Join(f.db.Put(ctx, items[:1]), stop) })
	if !errors.Is(err, stop) {
		f.Errorf("Together returned %v, want its callback's error", err)
	}
	if f.db.Atomic() {
		f.wantStored(items, items[1:]...)
	}
	f.put(items[0])
	f.wantStored(items, items...)
}

func cancellation(f fixture) {
	ctx, cancel := context.WithCancel(f.Context())
	cancel()
	items := numbered(1, 1)
	_, getErr := f.db.Get(ctx, table.Keys(items), true)
	_, queryErr := f.db.Query(ctx, whole)
	_, swapErr := f.db.Swap(ctx, items)
	for call, err := range map[string]error{
		"Get": getErr, "Query": queryErr, "Swap": swapErr,
		"Put": f.db.Put(ctx, items), "Delete": f.db.Delete(ctx, table.Keys(items)),
	} {
		if !errors.Is(err, context.Canceled) {
			f.Errorf("%s returned %v, want context.Canceled", call, err)
		}
	}
	f.wantStored(items)
}
