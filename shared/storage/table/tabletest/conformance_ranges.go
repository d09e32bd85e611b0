package tabletest

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"etlog/shared/storage/table"
	"etlog/shared/testing/must"
)

func between(from, to string) table.Range {
	r := whole
	r.From, r.To = from, to
	return r
}

func during(from, to string) table.Range {
	r := between(from, to)
	r.ByTime = true
	return r
}

// order uses keys that would sort otherwise as numbers, as UTF-16, by locale or as C strings.
func order(f fixture) {
	keys := []string{" ", "10", "9", "B", "a", "a\x00", "a\x00b", "a\x01", "a b", "ab", "é", "\uffee", "😀"}
	for _, key := range slices.Backward(keys) {
		f.put(item(key, key, ""))
	}
	for _, r := range []table.Range{whole, during("", "")} {
		for _, r.Limit = range []int{0, 1} {
			f.wantSorts(r, keys...)
		}
	}
	f.wantSorts(table.Prefix(whole.Table, whole.Partition, "a"), keys[4:10]...)
	f.wantSorts(table.Prefix(whole.Table, whole.Partition, "a\x00"), keys[5:7]...)
	f.wantSorts(table.Prefix(whole.Table, whole.Partition, ""), keys...)
}

func bounds(f fixture) {
	for _, key := range []string{"b", "d", "dd", "f"} {
		longer, elsewhere := item(key+"!", key, ""), item(key+"?", key, "")
		longer.Partition, elsewhere.Table = whole.Partition+"p", table.Sources
		f.put(item(key, key, ""), longer, elsewhere)
	}
	for _, test := range []struct{ from, to, want string }{
		{"", "", "b d dd f"},
		{"d", "", "d dd f"},
		{"", "d", "b d"},
		{"b", "f", "b d dd f"},
		{"c", "e", "d dd"},
		{"d", "d", "d"},
		{"e", "e", ""},
		{"g", "", ""},
		{"", "a", ""},
	} {
		consistent := between(test.from, test.to)
		consistent.Consistent = true
		for _, r := range []table.Range{between(test.from, test.to), consistent, during(test.from, test.to)} {
			f.wantSorts(r, strings.Fields(test.want)...)
		}
	}
}

func timeIndex(f fixture) {
	a, b, c := item("a", "3", "A"), item("b", "1", "B"), item("c", "2", "C")
	f.put(a, b, c, item("timeless", "", ""))
	f.wantItems(f.scan(during("", "")), []table.Item{b, c, a})

	// Entries follow their items: moved, dropped, deleted and swapped in.
	f.put(item("a", "0", ""), item("b", "", ""), item("timeless", "5", ""))
	f.delete(c)
	_, err := f.db.Swap(f.Context(), []table.Item{item("swapped", "4", "")})
	must.Succeed(f, err)
	f.wantSorts(during("", ""), "a", "swapped", "timeless")
}

// paging reads items that share times, in an order that is the driver's but the same for every Limit.
func paging(f fixture) {
	items := numbered(24, 1)
	for i := range items {
		items[i].Time = fmt.Sprint(i % 3)
	}
	f.put(items...)
	for _, r := range []table.Range{whole, during("", ""), during("0", "2")} {
		for _, r.Descending = range []bool{false, true} {
			r.Limit = 0
			want := f.scan(r)
			f.wantItems(sorted(want), items)
			for _, r.Limit = range []int{1, 5, 24, 25} {
				pages := f.pages(r)
				for _, page := range pages {
					if len(page) > r.Limit {
						f.Errorf("%+v: a page has %d items", r, len(page))
					}
				}
				f.wantItems(slices.Concat(pages...), want)
			}
		}
	}
}

// resume starts behind items that are stored, deleted, never written and out of bounds.
func resume(f fixture) {
	for _, key := range strings.Fields("a b c d e f g") {
		f.put(item(key, key, ""))
	}
	f.delete(item("d", "", ""))
	for _, test := range []struct{ after, up, down string }{
		{"c", "e f", "b"},
		{"d", "e f", "c b"},
		{"ee", "f", "e c b"},
		{"b", "c e f", ""},
		{"f", "", "e c b"},
		{"0", "b c e f", ""},
		{"z", "", "f e c b"},
	} {
		for _, r := range []table.Range{between("b", "f"), during("b", "f")} {
			r.After = new(item(test.after, test.after, "ignored"))
			for descending, want := range map[bool]string{false: test.up, true: test.down} {
				r.Descending = descending
				got := strings.Join(sorts(f.scan(r)), " ")
				if got != want {
					f.Errorf("%+v after %q: got %q, want %q", r, test.after, got, want)
				}
			}
		}
	}
}

func largePages(f fixture) {
	const size = 100 << 10
	items := numbered(25, size)
	f.put(items...)
	f.wantStored(items, items...)

	pages := f.pages(whole)
	for _, page := range pages {
		if (len(page)-1)*size >= table.MaxPage {
			f.Errorf("a page of %d items goes on after MaxPage", len(page))
		}
	}
	f.wantItems(slices.Concat(pages...), items)
}

func manyRanges(f fixture) {
	items := numbered(70, 1)
	ranges := make([]table.Range, len(items))
	for i := range items {
		items[i].Table, items[i].Partition = table.Names[i%len(table.Names)], fmt.Sprint(i)
		ranges[i] = table.Range{Table: items[i].Table, Partition: items[i].Partition}
	}
	f.put(items...)
	pages, err := f.db.Query(f.Context(), ranges...)
	must.Succeed(f, err)
	if len(pages) != len(ranges) {
		f.Fatalf("got %d pages for %d ranges", len(pages), len(ranges))
	}
	for i, page := range pages {
		if page.Rest != nil {
			page.Items = append(page.Items, f.scan(*page.Rest)...)
		}
		f.wantItems(page.Items, items[i:i+1])
	}
}

func badRanges(f fixture) {
	for name, test := range map[string]struct {
		spoil func(*table.Range)
		limit bool
	}{
		"unknown table":       {spoil: func(r *table.Range) { r.Table = "other" }},
		"reversed bounds":     {spoil: func(r *table.Range) { r.From, r.To = "b", "a" }},
		"consistent by time":  {spoil: func(r *table.Range) { r.ByTime, r.Consistent = true, true }},
		"negative limit":      {spoil: func(r *table.Range) { r.Limit = -1 }},
		"resume without time": {spoil: func(r *table.Range) { r.ByTime, r.After = true, new(item("a", "", "")) }},
		"no partition":        {spoil: func(r *table.Range) { r.Partition = "" }, limit: true},
		"long bound":          {spoil: func(r *table.Range) { r.To = strings.Repeat("x", table.MaxSort+1) }, limit: true},
	} {
		r := whole
		test.spoil(&r)
		if _, err := f.db.Query(f.Context(), whole, r); err == nil || errors.Is(err, table.ErrLimit) != test.limit {
			f.Errorf("%s: got error %v, want one that is ErrLimit: %t", name, err, test.limit)
		}
	}
}
