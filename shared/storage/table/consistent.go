package table

import (
	"context"
	"slices"
)

// Consistent returns db with every read consistent, but for those of the time index.
func Consistent(db DB) DB { return consistent{db} }

type consistent struct{ DB }

func (db consistent) Get(ctx context.Context, keys []Key, _ bool) ([]Item, error) {
	return consistentReader{db.DB}.Get(ctx, keys, true)
}

func (db consistent) Query(ctx context.Context, ranges ...Range) ([]Page, error) {
	return consistentReader{db.DB}.Query(ctx, ranges...)
}

func (db consistent) View(ctx context.Context, read func(Reader) error) error {
	return db.DB.View(ctx, func(r Reader) error { return read(consistentReader{r}) })
}

type consistentReader struct{ Reader }

func (r consistentReader) Get(ctx context.Context, keys []Key, _ bool) ([]Item, error) {
	return r.Reader.Get(ctx, keys, true)
}

func (r consistentReader) Query(ctx context.Context, ranges ...Range) ([]Page, error) {
	ranges = slices.Clone(ranges)
	for i := range ranges {
		ranges[i].Consistent = !ranges[i].ByTime
	}
	return r.Reader.Query(ctx, ranges...)
}
