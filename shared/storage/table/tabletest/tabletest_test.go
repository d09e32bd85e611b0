package tabletest

import (
	"context"
	"slices"
	"testing"

	"etlog/shared/storage/table"
	"etlog/shared/testing/must"
)

// settled lets every write arrive before an eventual read.
type settled struct{ *LaggingDB }

func (db settled) Query(ctx context.Context, ranges ...table.Range) ([]table.Page, error) {
	db.Settle()
	return db.LaggingDB.Query(ctx, ranges...)
}

func (db settled) View(ctx context.Context, read func(table.Reader) error) error {
	db.Settle()
	return db.LaggingDB.View(ctx, read)
}

func TestSettledLaggingConforms(t *testing.T) {
	Conformance(t, func(t testing.TB) table.DB { return settled{Lagging(SQLite(t), 1)} })
}

// The emulator, unlike SQLite, does not order the items of one Time by sort key.
func TestSettledLaggingPagesOnDynamo(t *testing.T) {
	paging(fixture{t, settled{Lagging(Dynamo(t), 1)}})
}

func TestLagging(t *testing.T) {
	db := Lagging(SQLite(t), 1)
	f := fixture{t, db}
	items := numbered(90, 1)
	for i := range items {
		items[i].Time = "1"
	}
	created, changed, deleted := items[:30], items[30:60], items[60:]
	f.put(items[30:]...)
	db.Settle()
	for i := range changed {
		changed[i].Time = "2"
	}
	f.put(items[:60]...)
	f.delete(deleted...)

	consistent := whole
	consistent.Consistent = true
	f.wantItems(f.scan(consistent), items[:60])
	f.wantStored(items, items[:60]...)

	seen, err := db.Get(t.Context(), table.Keys(items), false)
	must.Succeed(t, err)
	for name, group := range map[string][]table.Item{"created": created, "changed": changed, "deleted": deleted} {
		n := 0
		for _, it := range group {
			if slices.ContainsFunc(seen, func(s table.Item) bool { return s.Key == it.Key && s.Time == it.Time }) {
				n++
			}
		}
		if n == 0 || n == len(group) {
			t.Errorf("%d of the %d %s items are seen, want some", n, len(group), name)
		}
	}
	for _, r := range []table.Range{whole, during("", "")} {
		for _, r.Limit = range []int{0, 7} {
			for _, r.Descending = range []bool{false, true} {
				slices.SortFunc(seen, func(a, b table.Item) int { return compare(r, a, b) })
				f.wantItems(f.scan(r), seen)
			}
		}
	}

	db.Settle()
	f.wantItems(f.scan(during("", "")), items[:60])
}

func TestRoughDynamoCutsPages(t *testing.T) {
	f := fixture{t, RoughDynamo(t, 1)}
	f.put(numbered(10, 1)...)
	var empty, short, full bool
	for range 50 {
		first := len(f.pages(whole)[0])
		empty, short, full = empty || first == 0, short || 0 < first && first < 10, full || first == 10
	}
	if !empty || !short || !full {
		t.Errorf("first pages were empty: %t, short: %t, full: %t; want each", empty, short, full)
	}
}
