package tabletest

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"etlog/shared/storage/table"
	"etlog/shared/testing/must"
)

func putGetDelete(f fixture) {
	full, bare := item("a", "noon", "\x00\xff binary"), item("b", "", "")
	otherTable, otherPartition := item("a", "", "catalog"), item("a", "", "q")
	otherTable.Table, otherPartition.Partition = table.Catalog, "q"
	all := []table.Item{full, bare, otherTable, otherPartition, item("missing", "", "")}
	f.put(all[:4]...)
	f.wantStored(all, all[:4]...)

	// A Put replaces the whole item, and stores neither a Version nor empty Data.
	f.put(table.Item{Key: full.Key, Version: 7, Data: []byte{}})
	f.wantStored(all[:1], item("a", "", ""))

	f.delete(full, bare, all[4])
	f.wantStored(all, otherTable, otherPartition)
}

func duplicates(f fixture) {
	items := numbered(60, 1)
	last := item(items[0].Sort, "", "last")
	f.put(slices.Concat(items[:1], items, []table.Item{last})...)
	f.wantStored(slices.Repeat(items[:1], 150), last)

	if _, err := f.db.Swap(f.Context(), []table.Item{item("x", "", "1"), item("x", "", "2")}); err == nil {
		f.Error("Swap took one key twice")
	}
	f.delete(slices.Concat(items[:1], items, items)...)
	f.wantSorts(whole)
}

func emptyCalls(f fixture) {
	f.put()
	f.delete()
	f.wantStored(nil)
	lost, swapErr := f.db.Swap(f.Context(), nil)
	pages, queryErr := f.db.Query(f.Context())
	if err := errors.Join(swapErr, queryErr); err != nil || len(lost)+len(pages) > 0 {
		f.Errorf("got %v, %v, %v, want nothing", lost, pages, err)
	}
}

func bigBatches(f fixture) {
	items := numbered(1203, 20)
	for i := range items {
		items[i].Table = table.Names[i%len(table.Names)]
	}
	f.put(items...)
	f.wantStored(items, items...)
	f.delete(items[:1100]...)
	f.wantStored(items, items[1100:]...)
}

func limits(f fixture) {
	sized := func(size int) table.Item {
		it := item("big", "", "x")
		it.Data = make([]byte, size-it.Size()+1)
		return it
	}
	inPartition := func(partition string) table.Item {
		return table.Item{Key: table.Key{Table: table.Sources, Partition: partition, Sort: "s"}}
	}
	longest := strings.Repeat("é", table.MaxSort/2)
	fitting := []table.Item{sized(table.MaxItem), item(longest, longest, ""), inPartition(longest + longest)}
	f.put(fitting...)
	f.wantStored(fitting, fitting...)

	badKeys := map[string]table.Item{
		"long sort key":        item(longest+"x", "", ""),
		"long partition key":   inPartition(longest + longest + "x"),
		"empty sort key":       item("", "", ""),
		"empty partition key":  inPartition(""),
		"sort key is not text": item("\xff", "", ""),
	}
	badItems := map[string]table.Item{"large item": sized(table.MaxItem + 1), "long time": item("s", longest+"x", "")}
	maps.Copy(badItems, badKeys)
	wantLimit := func(call, name string, err error) {
		if !errors.Is(err, table.ErrLimit) {
			f.Errorf("%s with a %s returned %v, want ErrLimit", call, name, err)
		}
	}
	good := numbered(30, 1)
	for name, bad := range badItems {
		batch := slices.Concat(good, []table.Item{bad})
		wantLimit("Put", name, f.db.Put(f.Context(), batch))
		_, err := f.db.Swap(f.Context(), batch)
		wantLimit("Swap", name, err)
	}
	for name, bad := range badKeys {
		keys := append(table.Keys(fitting), bad.Key)
		wantLimit("Delete", name, f.db.Delete(f.Context(), keys))
		_, err := f.db.Get(f.Context(), keys, true)
		wantLimit("Get", name, err)
	}
	_, err := f.db.Swap(f.Context(), []table.Item{sized(table.MaxItem)})
	wantLimit("Swap", "version that no longer fits", err)
	f.wantStored(slices.Concat(good, fitting), fitting...)
}

func swap(f fixture) {
	at := func(sort string, version int64, data string) table.Item {
		it := item(sort, "", data)
		it.Version = version
		return it
	}
	try := func(items []table.Item, wantLost ...table.Item) {
		f.Helper()
		lost, err := f.db.Swap(f.Context(), items)
		must.Succeed(f, err)
		slices.SortFunc(lost, func(a, b table.Key) int { return strings.Compare(a.Sort, b.Sort) })
		if !slices.Equal(lost, table.Keys(wantLost)) {
			f.Errorf("lost %v, want %q", lost, sorts(wantLost))
		}
	}
	f.put(item("put", "", "put"))
	try([]table.Item{at("a", 0, "a1"), at("b", 0, "b1"), at("c", 0, "c1")})
	second := []table.Item{at("a", 1, "a2"), at("b", 0, "exists"), at("c", 2, "ahead"), at("d", 1, "missing"), at("put", 0, "swapped")}
	try(second, second[1:4]...)
	try(second[:1], second[0])
	f.wantStored(second, at("a", 2, "a2"), at("b", 1, "b1"), at("c", 1, "c1"), at("put", 1, "swapped"))

	f.delete(second[0])
	try([]table.Item{at("a", 0, "again")})
	f.wantStored(second[:1], at("a", 1, "again"))
}

// swapUnderContention has writers append to one item: no append may be lost or made twice.
func swapUnderContention(f fixture) {
	const writers, appends = 6, 5
	counter := item("counter", "", "")
	var group errgroup.Group
	for writer := range byte(writers) {
		group.Go(func() error {
			for done := 0; done < appends; {
				found, err := f.db.Get(f.Context(), []table.Key{counter.Key}, true)
				if err != nil {
					return err
				}
				next := append(found, counter)[0]
				next.Data = append(next.Data, writer)
				lost, err := f.db.Swap(f.Context(), []table.Item{next})
				if err != nil {
					return fmt.Errorf("writer %d: %w", writer, err)
				}
				done += 1 - len(lost)
			}
			return nil
		})
	}
	must.Succeed(f, group.Wait())

	want := table.Item{Key: counter.Key, Version: writers * appends}
	for writer := range byte(writers) {
		want.Data = append(want.Data, slices.Repeat([]byte{writer}, appends)...)
	}
	got := f.scan(whole)
	for _, it := range got {
		slices.Sort(it.Data)
	}
	f.wantItems(got, []table.Item{want})
}

// sweep covers several pages and partitions, and deletes as it goes.
func sweep(f fixture) {
	want := numbered(40, 60<<10)
	for i := range want {
		want[i].Partition = []string{"s:", "s:a", "s:é"}[i%3]
	}
	want[0].Time = "indexed"
	others := numbered(3, 1)
	others[0].Partition, others[1].Partition = "s", "s;"
	others[2].Table, others[2].Partition = table.Sources, "s:"
	f.put(slices.Concat(want, others)...)

	var (
		browsed []table.Item
		after   table.Key
	)
	for more := true; more; more = after != (table.Key{}) {
		items, next, err := f.db.Browse(f.Context(), table.Targets, "s:", after)
		must.Succeed(f, err)
		browsed, after = append(browsed, items...), next
	}
	f.wantItems(sorted(browsed), sorted(want))

	var got []table.Item
	must.Succeed(f, f.db.Sweep(f.Context(), table.Targets, "s:", func(item table.Item) error {
		got = append(got, item)
		return f.db.Delete(f.Context(), []table.Key{item.Key})
	}))
	f.wantItems(sorted(got), sorted(want))
	must.Succeed(f, f.db.Scrub(f.Context()))
	f.wantStored(slices.Concat(want, others), others...)

	stop := errors.New("stop")
	if err := f.db.Sweep(f.Context(), table.Sources, "", func(table.Item) error { return stop }); !errors.Is(err, stop) {
		f.Errorf("Sweep ended with %v, want the visitor's error", err)
	}
}
